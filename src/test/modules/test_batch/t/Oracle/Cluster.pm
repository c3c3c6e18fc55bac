
# Copyright (c) 2027, PostgreSQL Global Development Group

# Starts the servers that a differential test compares.  Each has an empty
# database "oracle".

package Oracle::Cluster;

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;

# Nothing may run in the background that could keep a page from being pruned,
# or the tables would come to differ between runs.
sub _start_node
{
	my ($name, $encoding, %options) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name, %options);

	$node->init(force_initdb => exists $options{install_path});
	$node->append_conf(
		'postgresql.conf', q{
autovacuum = off
bgwriter_lru_maxpages = 0
checkpoint_timeout = 1d
shared_buffers = 64MB
max_wal_size = 1GB
synchronize_seqscans = off
debug_parallel_query = off
max_parallel_workers = 0
max_parallel_workers_per_gather = 0
min_parallel_table_scan_size = 0
parallel_setup_cost = 0
parallel_tuple_cost = 0.001
jit = off
work_mem = 64MB
search_path = 'oracle, public'
timezone = 'UTC'
log_statement = none
log_min_messages = log
});
	$node->append_conf('postgresql.conf',
		"statement_timeout = ${PostgreSQL::Test::Utils::timeout_default}s");
	$node->start;
	$node->safe_psql('postgres',
			"CREATE DATABASE oracle TEMPLATE template0 ENCODING '$encoding' "
		  . "LOCALE_PROVIDER libc LOCALE 'C'");
	return $node;
}


# Returns the reference run, and then the runs by value of
# debug_batch_execution.  A run is a hash of name, node, settings (for
# PGOPTIONS) and options (to add to EXPLAIN's).  The reference is the
# installation in PG_TEST_BATCH_REFEREE, or else the run "off".
sub start_runs
{
	my ($encoding) = @_;
	my $referee = $ENV{PG_TEST_BATCH_REFEREE};
	my $node = _start_node('main', $encoding);
	my %runs = map {
		$_ => {
			name => $_,
			node => $node,
			settings => "-c debug_batch_execution=$_",
			options => ', BATCHING'
		}
	} qw(off eager on);
	my $reference =
	  $referee
	  ? {
		name => 'the referee',
		node => _start_node('referee', $encoding, install_path => $referee),
		settings => '',
		options => ''
	  }
	  : $runs{off};

	return $reference, %runs;
}

1;
