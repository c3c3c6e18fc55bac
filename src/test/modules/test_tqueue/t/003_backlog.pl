
# Copyright (c) 2027, PostgreSQL Global Development Group

# A worker carries on into its backlog while the leader is not reading.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use Gather;
use PostgreSQL::Test::Utils;
use Test::More;

my $gather = Gather->new;
my $node = $gather->node;

# Count the rows that arrive in order, out of more than 2MB.  The leader is held
# at the first, and the worker at the one given.
sub query
{
	my ($worker_stop) = @_;
	my $rows =
	  gathered("SELECT i FROM t WHERE in_worker(i, $worker_stop) > 0");

	return "SELECT count(*) FILTER (WHERE i = n) FROM
		(SELECT in_leader(i, 1) AS i, row_number() OVER () AS n FROM $rows s) w";
}

sub counters
{
	my ($plan) = @_;
	my @counters =
	  $plan =~ /Queue 0:  Messages: (\d+)  Peak Backlog: (\d+)kB  Waits: (\d+)/
	  or die "no queue counters in: $plan";
	return @counters;
}

my @explain = (explain => 'ANALYZE, QUEUES');
my ($messages, $peak, $waits);

($messages, $peak, $waits) =
  counters($gather->run_query('SELECT * FROM t WHERE i <= 2', @explain));
is("$messages $peak $waits", '2 0 0', 'two rows need no backlog');

$gather->close_gate($_) for qw(worker leader);
$gather->start_query(query(100000));
$gather->wait_for($_) for qw(worker leader);
$gather->open_gate($_) for qw(worker leader);
is($gather->finish_query, '100000',
	'the worker reaches its last row, and all rows arrive in order');

# The same, with rows that are messages of their own among the rest.
my $text = 'repeat(chr(65 + i % 26), (i % 10 = 0)::int * (5000 + i * 10))';
my $rows = gathered(
	"SELECT i, $text AS s FROM t WHERE i <= 300 AND in_worker(i, 300) > 0");
$gather->close_gate($_) for qw(worker leader);
$gather->start_query(
	"SELECT count(*) FILTER (WHERE i = n AND s = $text) FROM
		(SELECT in_leader(i, 1) AS i, s, row_number() OVER () AS n FROM $rows s) w"
);
$gather->wait_for($_) for qw(worker leader);
$gather->open_gate($_) for qw(worker leader);
is($gather->finish_query, '300', 'long rows keep their place and content');

# The leader could not get on with a longer row while the worker was busy with
# the next, so that is sent before the worker goes on.
$rows = gathered("SELECT i, repeat('x', 100000 + i) FROM t WHERE i <= 10");
$gather->close_gate('leader');
$gather->start_query("SELECT in_leader(i, 1), repeat FROM $rows s", @explain);
$gather->wait_for('leader');
$gather->wait_for('worker', 'MessageQueueSend');
$gather->open_gate('leader');
($messages, $peak, $waits) = counters($gather->finish_query);
is("$messages $peak", '10 0', 'rows longer than a chunk are not held');

# Only the timer can empty this backlog.  The leader fails on the last row.
$rows = gathered('SELECT i FROM t WHERE in_worker(i, 50001) > 0');
$gather->close_gate($_) for qw(worker leader);
$gather->start_query(
	"SELECT sum(in_leader(i, 1) / (i - 50000)) FROM $rows s");
$gather->wait_for($_) for qw(worker leader);
$gather->open_gate('leader');
like(
	$gather->finish_query,
	qr/division by zero/,
	'the leader gets to the end of the backlog of a stalled worker');
$gather->open_gate('worker');

# The worker takes a backlog into the build of a parallel hash join.  The leader
# is in that build too, and reads no rows until both have finished it, so the
# timer must not wait for room.
$node->safe_psql(
	'postgres', q{
	CREATE TABLE undivided WITH (parallel_workers = 0) AS
		SELECT generate_series(1, 100000) AS i;
	CREATE TABLE hashed AS SELECT generate_series(1, 10000) AS i;
	ANALYZE undivided, hashed;

	-- The leader takes the first page, and leaves the last to the worker.
	CREATE FUNCTION in_build(i int) RETURNS bool
	LANGUAGE plpgsql PARALLEL SAFE AS $$
	BEGIN
		PERFORM in_leader(i, 1);
		IF i = 10000 THEN PERFORM wait_for_flush_timer(); END IF;
		RETURN true;
	END $$;
});
$rows = gathered(
	'SELECT i FROM undivided WHERE in_worker(i, 1) > 0 UNION ALL
	 SELECT i FROM t JOIN hashed USING (i)
	 WHERE in_build(hashed.i) IS NOT NULL');
$gather->close_gate($_) for qw(worker leader);
$gather->start_query(
	"SELECT count(*) FROM $rows s",
	settings => 'SET parallel_leader_participation = on',
	plan =>
	  qr/Parallel Append\n *->  Seq Scan on undivided.*Parallel Hash\n.* on hashed/s
);
$gather->wait_for($_) for qw(worker leader);
$gather->open_gate('worker');
$gather->wait_for('worker', 'HashBuildHashInner');
$gather->open_gate('leader');
is($gather->finish_query, '110000', 'the timer does not hold up a hash join');

$gather->close_gate('leader');
$gather->start_query(query(0), @explain, settings => "SET work_mem = '64kB'");
$gather->wait_for('leader');
$gather->wait_for('worker', 'MessageQueueSend');
$gather->open_gate('leader');
($messages, $peak, $waits) = counters($gather->finish_query);
cmp_ok($peak, '<=', 64, 'the backlog stays within work_mem');
cmp_ok($peak, '>', 48, 'and uses most of it');
cmp_ok($waits, '>', 0, 'at the limit, the worker waits');
cmp_ok($messages, '<', 50000, 'rows share messages');

# Whatever ends the query with rows in the backlog, it fails, and does not
# return short.  The first case is in mid-scan, the others in the final drain.
$gather->close_gate($_) for qw(worker leader);
$gather->start_query(query(50000));
$gather->wait_for($_) for qw(worker leader);
$gather->signal('worker', 'pg_cancel_backend');
like(
	$gather->finish_query,
	qr/^ERROR:  canceling statement/,
	'an error in the worker fails the query');
$gather->open_gate('worker');

for my $case (
	[ 'worker', 'pg_terminate_backend', qr/^ERROR:  terminating/ ],
	[ 'leader', 'pg_cancel_backend', qr/^ERROR:  canceling statement/ ],
	[ 'leader', 'pg_terminate_backend', qr/^FATAL:  terminating/ ])
{
	my ($who, $function, $expected) = @$case;

	$gather->start_query(query(0));
	$gather->wait_for('leader');
	$gather->wait_for('worker', 'MessageQueueSend');
	$gather->signal($who, $function);
	like($gather->finish_query, $expected, "$function on the $who");
	ok($gather->worker_exits, 'the worker exits');
}
$gather->open_gate('leader');

is($node->safe_psql('postgres', query(0)), '100000', 'the next query works');

done_testing();
