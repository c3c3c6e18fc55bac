
# Copyright (c) 2027, PostgreSQL Global Development Group

# A worker that finds no more rows stops scanning once the leader has enough.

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

$node->safe_psql(
	'postgres', q{
	CREATE FUNCTION only_first(i int) RETURNS bool
	LANGUAGE plpgsql PARALLEL SAFE AS $$ BEGIN RETURN in_worker(i, 2) = 1; END $$;
});

# Ask for one row of the query.  Its worker is held until the leader has that.
sub first_row
{
	my ($query, @options) = @_;
	my $rows = gathered($query);

	$gather->close_gate($_) for qw(worker leader);
	$gather->start_query("SELECT in_leader(i, 1) FROM $rows s LIMIT 1",
		@options);
	$gather->wait_for($_) for qw(worker leader);
	$gather->open_gate('leader');
	$gather->wait_for('leader', 'ParallelFinish');
	$gather->open_gate('worker');
	return $gather->finish_query;
}

for my $case (Scans::cases($node, 'only_first'))
{
	my ($name, @query) = @$case;
	my $plan = first_row(@query, explain => 'ANALYZE');
	my ($rejected) = $plan =~ /Rows Removed by Filter: (\d+)\n.*Buffers: /s;

	ok($rejected && $rejected < 2000, "$name stops, and reports its work")
	  or diag $plan;
}

# In these, the row comes from the first branch of an Append.
my $in_order = 'SET enable_parallel_append = off';
my $by_hash = 'SET enable_nestloop = off; SET enable_mergejoin = off';

is( first_row(
		'SELECT i FROM t WHERE only_first(i) UNION ALL
		 SELECT i FROM t LEFT JOIN residues ON r = i AND 1 / r > 0',
		settings => "$in_order; $by_hash",
		plan => qr/Gather\n.*->  Append.*Parallel Hash Left Join/s),
	'1',
	'Append does not start on its next child');

for my $parallel_hash (qw(off on))
{
	my $join = $parallel_hash eq 'on' ? 'Parallel Hash Left' : 'Hash Left';
	my $plan = first_row(
		'SELECT i FROM t WHERE i = 1 UNION ALL
		 SELECT t.i FROM t LEFT JOIN indexed ON j = t.i AND j <= 50000
		 WHERE in_worker(t.i, 10000) IS NOT NULL AND coalesce(j, 0) = -1',
		settings => "$in_order; $by_hash; SET work_mem = '64kB';
			SET parallel_tuple_cost = 10; SET enable_parallel_hash = $parallel_hash",
		plan => qr/Gather\n.*->  Append.*->  $join Join/s,
		explain => 'ANALYZE');
	my ($joined) = $plan =~ /Filter: \(COALESCE.*\n *Rows Removed by Filter: (\d+)/;
	my ($batches) = $plan =~ /Batches: (\d+)/;

	cmp_ok($batches, '>=', 8, 'the hash join has many batches');

	# A parallel-aware join puts off even its first batch until the scan ends.
	cmp_ok($joined // 0, '<=', $parallel_hash eq 'on' ? 0 : 5000,
		"it joins no later batch, with enable_parallel_hash = $parallel_hash");
}

# Every row of "residues" has a match, unless the scan of "t" ends too soon.
is( first_row(
		'SELECT i FROM (SELECT i FROM t WHERE in_worker(i, 2) IS NOT NULL) t
		 FULL JOIN residues ON r + 99001 = i WHERE 1 / coalesce(i, 0) = 1',
		settings => $by_hash,
		plan => qr/Gather\n.*Hash Full Join.* on t\n.* on residues/s),
	'1',
	'a full join does not make up unmatched rows');

# The worker exits while the leader is held in a later part of the query.
# Had it gone on, it would have divided by zero.
my $rows = gathered('SELECT i FROM t WHERE in_worker(i, 2) + 0 / (i - 5000) = 1');
my $merged = gathered(
	'SELECT i FROM indexed WHERE in_worker(i, 3) + 0 / (i - 5000) <= 2 ORDER BY i'
);
my $held = 'WHERE in_leader(i, 1) > 0';
my @merge = (
	settings => 'SET enable_sort = off',
	plan => qr/Gather Merge\n.*Parallel Index/s);
for my $case (
	[ 'EXISTS', "EXISTS (SELECT FROM $rows s $held)::int" ],
	[ 'LIMIT', "(SELECT i FROM $rows s $held LIMIT 1)" ],
	[
		'LIMIT over Append',
		"(SELECT i FROM (SELECT i FROM $rows s $held UNION ALL SELECT 0) u LIMIT 1)",
		plan => qr/ Append\n.*Gather\n/s
	],
	[
		'LIMIT over Merge Append',
		"((SELECT i FROM $merged s $held ORDER BY i) UNION ALL
		  (SELECT r + 9 FROM residues ORDER BY 1) ORDER BY i LIMIT 1)",
		plan => qr/Merge Append\n.*Gather Merge\n.*Parallel Index/s,
		settings => 'SET enable_sort = off'
	],
	[
		'WITH TIES',
		"(SELECT i FROM $merged s $held ORDER BY i FETCH FIRST ROW WITH TIES)", @merge
	])
{
	my ($name, $expression, @options) = @$case;

	$gather->close_gate($_) for qw(worker leader later);
	$gather->start_query(
		"SELECT $expression, pg_advisory_xact_lock_shared(3) IS NULL", @options);
	$gather->wait_for($_) for qw(worker leader);
	$gather->open_gate('leader');
	$gather->wait_for('later');
	$gather->open_gate('worker');
	ok($gather->worker_exits, "the worker of an inner $name exits");
	$gather->open_gate('later');
	is($gather->finish_query, '1|f', 'and has not scanned on');
}

done_testing();
