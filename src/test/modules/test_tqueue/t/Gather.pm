
# Copyright (c) 2027, PostgreSQL Global Development Group

# A server on which tests can hold the leader or a worker at a chosen row.
#
# A process is held by making it wait for an advisory lock, a "gate", that a
# controlling session has closed.

package Gather;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;

our @EXPORT = qw(gathered);

# Make a query into a subquery that has a Gather of its own.  The planner moves
# nothing past the OFFSET, and a LIMIT above it passes no bound to the workers.
sub gathered
{
	my ($query) = @_;
	return "($query OFFSET (SELECT 0))";
}

# Start a server that runs every scan of "t" in one worker.  It plans for two,
# since one that replaces the leader would seem to gain nothing.
sub new
{
	my ($class) = @_;
	my $node = PostgreSQL::Test::Cluster->new('node');

	$node->init;
	$node->append_conf(
		'postgresql.conf', q{
		parallel_setup_cost = 0
		parallel_tuple_cost = 0
		min_parallel_table_scan_size = 0
		parallel_leader_participation = off
		max_parallel_workers_per_gather = 2
		max_parallel_workers = 1
		cpu_tuple_cost = 1
		jit = off
		debug_parallel_query = off
	});
	$node->start;
	$node->safe_psql(
		'postgres', q{
		CREATE EXTENSION test_tqueue;
		CREATE TABLE t AS SELECT generate_series(1, 100000) AS i;
		ANALYZE t;

		-- Each returns i, and waits at its gate if i is "stop".
		CREATE FUNCTION in_worker(i int, stop int) RETURNS int
		LANGUAGE plpgsql PARALLEL SAFE AS $$
		BEGIN
			IF i = stop THEN PERFORM pg_advisory_xact_lock_shared(1); END IF;
			RETURN i;
		END $$;
		CREATE FUNCTION in_leader(i int, stop int) RETURNS int
		LANGUAGE plpgsql PARALLEL RESTRICTED AS $$
		BEGIN
			IF i = stop THEN PERFORM pg_advisory_xact_lock_shared(2); END IF;
			RETURN i;
		END $$;
	});

	my $control = $node->background_psql('postgres');
	$control->set_query_timer_restart;

	return bless { node => $node, control => $control }, $class;
}

my %gate = (worker => 1, leader => 2, later => 3);
my %backend_type = (worker => 'parallel worker', leader => 'client backend');

sub node { return $_[0]->{node}; }

sub close_gate
{
	my ($self, $who) = @_;
	$self->{control}->query_safe("SELECT pg_advisory_lock($gate{$who})");
	return;
}

sub open_gate
{
	my ($self, $who) = @_;
	$self->{control}->query_safe("SELECT pg_advisory_unlock($gate{$who})");
	return;
}

# Wait until the process is at its gate, or else in the given wait event.
sub wait_for
{
	my ($self, $who, $event) = @_;

	if (defined $event)
	{
		$self->{node}->wait_for_event($backend_type{$who}, $event);
		return;
	}
	$self->{node}->poll_query_until('postgres',
		"SELECT count(*) > 0 FROM pg_locks
		 WHERE locktype = 'advisory' AND objid = $gate{$who} AND NOT granted")
	  or die "timed out waiting at the gate \"$who\"";
	return;
}

# Wait until there is no worker.  Returns false if that times out.
sub worker_exits
{
	my ($self) = @_;

	return $self->{node}->poll_query_until('postgres',
		"SELECT count(*) = 0 FROM pg_stat_activity
		 WHERE backend_type = 'parallel worker'");
}

# Call a function such as pg_cancel_backend on the query's leader or worker.
sub signal
{
	my ($self, $who, $function) = @_;
	$self->{control}->query_safe(
		"SELECT $function(pid) FROM pg_stat_activity
		 WHERE backend_type = '$backend_type{$who}' AND state = 'active'
		   AND pid <> pg_backend_pid()");
	return;
}

# Send a query in a new session, without waiting for it.  The options are:
#
# settings	SQL to run first
# explain	options with which to EXPLAIN the query, in place of its result
# plan		a pattern for the plan, if it is not a Gather of a scan
sub start_query
{
	my ($self, $query, %options) = @_;
	my $settings = $options{settings} // '';
	my $explain = $options{explain} ? "EXPLAIN ($options{explain})" : '';
	my ($stdout, $stderr) = ('', '');

	my $plan = $self->{node}
	  ->safe_psql('postgres', "$settings; EXPLAIN (COSTS OFF) $query");
	$plan =~ ($options{plan} // qr/Gather\n.*\n *->  Parallel Seq Scan/)
	  or die "unexpected plan:\n$plan";

	$self->{output} = [ \$stdout, \$stderr ];
	$self->{psql} = IPC::Run::start(
		[
			'psql', '--no-psqlrc', '--no-align', '--tuples-only', '--quiet',
			'--dbname' => $self->{node}->connstr('postgres'),
			'--command' => "$settings; $explain $query"
		],
		'>' => \$stdout,
		'2>' => \$stderr,
		IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
	return;
}

# Wait for that query, and return its output followed by its errors.
sub finish_query
{
	my ($self) = @_;

	$self->{psql}->finish;
	my $output = join('', map { $$_ } @{ $self->{output} });
	$output =~ s/\r//g;
	chomp $output;
	return $output;
}

# Both of the above.
sub run_query
{
	my ($self, @args) = @_;

	$self->start_query(@args);
	return $self->finish_query;
}

1;
