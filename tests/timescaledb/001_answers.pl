
# Copyright (c) 2027, PostgreSQL Global Development Group

# Queries on hypertables give stock's answers, with TimescaleDB's nodes above
# and below those that work in batches or in parallel.

use strict;
use warnings FATAL => 'all';

use FindBin;
use JSON::PP;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my (undef, @paragraphs) = split /\n\n/,
  slurp_file("$FindBin::RealBin/queries.sql");
my $number = 0;

sub start_node
{
	my ($install) = @_;
	my $node = PostgreSQL::Test::Cluster->new('node' . $number++,
		install_path => $install);

	$node->init;
	$node->append_conf(
		'postgresql.conf', q{
		shared_preload_libraries = 'timescaledb'
		timescaledb.max_background_workers = 0
		shared_buffers = 32MB
		autovacuum = off
		timezone = UTC
		max_parallel_workers_per_gather = 0
		parallel_setup_cost = 0
		parallel_tuple_cost = 0
		min_parallel_table_scan_size = 0
	});
	$node->start;
	$node->safe_psql('postgres', slurp_file("$FindBin::RealBin/schema.sql"));
	return $node;
}

# Run a paragraph, with some text before its last statement.
sub run_paragraph
{
	my ($node, $paragraph, $prefix) = @_;
	my ($shape, $settings, $query) =
	  $paragraph =~ /\A(.*\n)((?:SET .*\n)*)((?s).*)/;

	$settings .= 'SET max_parallel_workers_per_gather = 2;'
	  if $shape =~ /Gather/;
	return $node->safe_psql('postgres',
		"BEGIN; $settings $prefix $query ROLLBACK;");
}

# A line for each way from the top of a plan to its bottom.
sub paths
{
	my ($plan) = @_;
	my $name = $plan->{'Custom Plan Provider'} // $plan->{'Node Type'};

	$name .= '*' if $plan->{'Batched Rows'};
	return "<$name>\n" unless $plan->{Plans};
	return map { "<$name>$_" } map { paths($_) } @{ $plan->{Plans} };
}

my $stock = start_node($ENV{STOCK});
my %answers = map { $_ => run_paragraph($stock, $_, '') } @paragraphs;
$stock->stop;
is(scalar(grep { $_ eq '' } values %answers), 0, 'every query returns rows');

foreach my $install (split ' ', $ENV{INSTALLS})
{
	my $node = start_node($install);
	my $batches = $node->safe_psql('postgres',
		"SELECT current_setting('debug_batch_execution', true)");
	my $explain =
	  'EXPLAIN (ANALYZE, FORMAT JSON' . ($batches ? ', BATCHING)' : ')');

	note $install;
	foreach my $paragraph (@paragraphs)
	{
		my ($shape) = $paragraph =~ /\A-- (.*)/;
		$shape =~ tr/*//d unless $batches;

		is(run_paragraph($node, $paragraph, ''),
			$answers{$paragraph}, "answer: $shape");
		is( run_paragraph(
				$node, $paragraph, 'SET debug_batch_execution = eager;'),
			$answers{$paragraph},
			'the same with eager batches') if $batches;

		next unless $shape =~ / > /;
		my $plan = decode_json(run_paragraph($node, $paragraph, $explain));
		my $pattern = join '.*', map { "<\Q$_\E\\*?>" } split / > /, $shape;
		like(join('', paths($plan->[0]{Plan})), qr/$pattern/, 'its plan');
	}
	$node->stop;
}

done_testing();
