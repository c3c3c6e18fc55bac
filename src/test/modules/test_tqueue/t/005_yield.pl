
# Copyright (c) 2027, PostgreSQL Global Development Group

# A leader that is busy in its own scan returns a worker's row, and then takes
# up the scan where it left off.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use Gather;
use PostgreSQL::Test::Utils;
use Scans;
use Test::More;

my $gather = Gather->new;
my $node = $gather->node;

# Both processes are held at their first row.  The worker goes on to find row
# 10000, and is held again.  Those far beyond are for the leader to scan.
$node->safe_psql(
	'postgres', q{
	ALTER DATABASE postgres SET parallel_leader_participation = on;

	CREATE FUNCTION rare(i int) RETURNS bool
	LANGUAGE plpgsql PARALLEL SAFE AS $$
	BEGIN
		IF NOT is_parallel_worker() THEN
			PERFORM pg_advisory_xact_lock_shared(2);
		ELSIF i > 30000 THEN
			RAISE 'the leader gave up its scan';
		ELSE
			PERFORM pg_advisory_xact_lock_shared(CASE WHEN i < 15000 THEN 1 ELSE 3 END);
		END IF;
		RETURN i % 10000 = 0;
	END $$;
});

# Run the query so that the leader is in its scan when the worker's row comes.
# The worker is held until the leader has nothing left but the given wait.
sub run
{
	my ($last_wait, @query) = @_;

	$gather->close_gate($_) for qw(worker leader later);
	$gather->start_query(@query);
	$gather->wait_for($_) for qw(worker leader);
	$gather->open_gate('worker');
	$gather->wait_for('later');
	$gather->open_gate('leader');
	$gather->wait_for('leader', $last_wait);
	$gather->open_gate('later');
	return $gather->finish_query;
}

for my $case (Scans::cases($node, 'rare'))
{
	my ($name, $query, @options) = @$case;
	my $rows = gathered($query);

	is( run('ExecuteGather',
			"SELECT (array_agg(i))[1], count(*), sum(i) FROM $rows s", @options),
		'10000|10|550000',
		"$name yields and resumes");
}

is(run('ParallelFinish', 'SELECT i FROM t WHERE rare(i) LIMIT 2'),
	"10000\n20000", 'a LIMIT is met by the worker and the leader together');

for my $replace_real (qw(true false))
{
	is( run('ExecuteGather',
			'SELECT count(*), sum(i) FROM '
			  . gathered('SELECT i FROM t WHERE rare(i)') . ' s',
			settings =>
			  "DO 'BEGIN PERFORM wrap_gather_input($replace_real); END'"),
		'10|550000',
		"a wrapped node does not yield, with replace_real = $replace_real");
}

# The worker's row comes from another branch, while the leader is dividing the
# outer side of a join into batches.
$node->safe_psql(
	'postgres', q{
	CREATE TABLE undivided WITH (parallel_workers = 0) AS
		SELECT generate_series(1, 20000) AS i;
	ANALYZE undivided;
});
my $rows = gathered(
	'SELECT i FROM undivided WHERE rare(i) UNION ALL
	 SELECT t.i FROM t LEFT JOIN indexed ON j = t.i AND j <= 50000
	 WHERE nullif(rare(t.i), false) IS NOT NULL');
is( run('ExecuteGather',
		"SELECT count(*), sum(i) FROM $rows s",
		settings => "SET enable_nestloop = off; SET enable_mergejoin = off;
			SET work_mem = '64kB'",
		plan =>
		  qr/Parallel Append\n *->  Seq Scan on undivided.*Parallel Hash Left Join/s
	),
	'12|580000',
	'a parallel hash join in batches loses no rows');

done_testing();
