
# Copyright (c) 2027, PostgreSQL Global Development Group

# Batching scales as the interpreter does.  Each query runs at one size and at
# ten times it, where the size is that of a parameter, the number of partitions
# or the number of rescans.  Its answer, its memory and its counts of work are
# compared with those of debug_batch_execution = off, or of the installation in
# PG_TEST_BATCH_REFEREE (see 003_oracle.pl).

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use JSON::PP   qw(decode_json);
use List::Util qw(sum0);
use Oracle::Cluster;
use Test::More;

# The limit on all the batch state of a query, at work_mem = 4MB.
my $MEMORY_LIMIT_KB = 8192;

# How much more memory ten times as many rescans may add.
my $RESCAN_GROWTH_KB = 16;

my $schema = q{
CREATE FUNCTION get_memory_kb() RETURNS bigint LANGUAGE sql VOLATILE AS $$
  WITH contexts AS (SELECT * FROM pg_backend_memory_contexts)
  SELECT sum(used_bytes) / 1024 FROM contexts
  WHERE NOT path @> (SELECT path FROM contexts WHERE name = 'CacheMemoryContext')
$$;

-- This has no kernel.
CREATE FUNCTION is_positive(n int) RETURNS bool LANGUAGE plpgsql STABLE
  AS 'BEGIN RETURN n > 0; END';

-- An InitPlan has no value until the interpreter has run it for a row, so the
-- table needs more than one batch, or page.
CREATE TABLE items WITH (fillfactor = 25) AS
  SELECT id, id % 20 + 1 AS k, 'k' || id AS label, id * 0.25 AS price
  FROM generate_series(1, 120) id;
CREATE TABLE indexed_items AS TABLE items;
CREATE INDEX ON indexed_items (id);
CREATE TABLE matches AS SELECT id, id % 10 + 1 AS k FROM generate_series(1, 40) id;
CREATE TABLE numbers AS SELECT generate_series(1, 5000) AS id;

CREATE TABLE arrays (size int, ids int[] STORAGE EXTERNAL);
INSERT INTO arrays
  SELECT size, ARRAY(SELECT generate_series(1, size)) FROM unnest('{1000,10000}'::int[]) size;

SELECT format('CREATE TABLE parted_%s (LIKE items) PARTITION BY RANGE (id)', size)
FROM unnest('{8,80}'::int[]) size \gexec
SELECT format('CREATE TABLE parted_%s_%s PARTITION OF parted_%1$s FOR VALUES FROM (%3$s) TO (%4$s)',
              size, n, n * 120 + 1, n * 120 + 121)
FROM unnest('{8,80}'::int[]) size, generate_series(0, size - 1) n \gexec
SELECT format('INSERT INTO parted_%s SELECT id + n * 120, k, label, price FROM items, generate_series(0, %1$s - 1) n', size)
FROM unnest('{8,80}'::int[]) size \gexec
VACUUM ANALYZE;
};

# The programs for this qual, one for each of 80 partitions, exceed the limit.
my $large_qual = join ' AND ', 'k + 1 = g + 2', map { "id + $_ > g" } 1 .. 40;

# Each test is a name, the smaller size, a number of rescans and a subquery.  In
# the subquery, g numbers the rescans and :size is the size.  If the number of
# rescans is undef, it is the size.
my @tests = (
	[
		'array parameter',
		20_000,
		6,
		'SELECT count(*) FROM parted_8 WHERE k + g = ANY (ARRAY(SELECT generate_series(1, :size)))'
	],
	[
		'array parameter that changes',
		2_000,
		10,
		'SELECT count(*) FROM items WHERE k + g = ANY (ARRAY(SELECT generate_series(g, :size)))'
	],
	[
		'TOASTed array parameter',
		1_000,
		6,
		'SELECT count(*) FROM items WHERE k + g = ANY ((SELECT ids FROM arrays WHERE size = :size)::int[])'
	],
	[
		'text parameter',
		1_000_000,
		6,
		q{SELECT count(*) FROM parted_8 WHERE k <> g AND label <> (SELECT repeat(repeat('x', 1000), :size / 1000))}
	],

	[
		'partitions with a large qual',
		8, 6, "SELECT sum(price) FROM parted_:size WHERE $large_qual"
	],
	[
		'partitions whose scans stop early',
		8,
		6,
		"SELECT sum(id) FROM (SELECT id FROM parted_:size WHERE $large_qual LIMIT :size * 5) s"
	],
	[
		'partitions under a join and a grouping',
		8,
		6,
		'SELECT sum(n * k) FROM (SELECT m.k, sum(price) AS n FROM parted_:size p JOIN matches m ON p.id % 90 = m.k WHERE p.k <> g GROUP BY 1) s'
	],
	[
		'partitions under a top-N sort',
		8,
		6,
		'SELECT ARRAY(SELECT id FROM parted_:size WHERE k <> g ORDER BY k, id LIMIT 3)'
	],

	[
		'rescans of an aggregate',
		100,
		undef,
		q{SELECT row(sum(price), max(label || g), array_agg(k)) FROM items WHERE label LIKE (SELECT 'k' || g % 9 || '%') AND is_positive(id)}
	],
	[
		'rescans of a grouping',
		30,
		undef,
		'SELECT sum(n) FROM (SELECT avg(price) AS n FROM items WHERE id <> g GROUP BY substr(label, 1, 2)) s'
	],
	[
		'rescans of a hash join',
		30,
		undef,
		'SELECT sum(i.id * m.id) FROM items i JOIN matches m USING (k) WHERE m.id <> g AND i.id > 2'
	],
	[
		'rescans of an index scan',
		30,
		undef,
		'SELECT sum(price) FROM (SELECT * FROM indexed_items WHERE id > g % 9 ORDER BY id DESC) s'
	],
	[
		'rescans of a CTE',
		30,
		undef,
		'WITH c AS MATERIALIZED (SELECT * FROM items WHERE id <> g) SELECT sum(price) + (SELECT max(k) FROM c) FROM c'
	],
	[
		'rescans of a function scan and a sort',
		30,
		undef,
		'SELECT sum(n * g) FROM (SELECT * FROM generate_series(1, 60) n UNION ALL (SELECT id FROM items WHERE id <> g ORDER BY k)) s'
	],
	[
		'rescans that stop early',
		30, undef, 'SELECT id FROM numbers WHERE id > 90 + g % 9 LIMIT 1'
	]);

# The sum of a property over $plan and its descendants.  $get_count takes a
# node, and may return undef.
sub sum_over_plan
{
	my ($plan, $get_count) = @_;
	return sum0 $get_count->($plan) // 0,
	  map { sum_over_plan($_, $get_count) } @{ $plan->{Plans} // [] };
}

# The rows that $node returned or rejected, over all its loops.
sub count_node_rows
{
	my ($node) = @_;
	return $node->{'Actual Loops'} * sum0 map { $node->{$_} }
	  grep { /^(Actual Rows|Rows Removed)/ } keys %$node;
}

# The statements that measure $test at $size.  They print the plan, and then a
# line with a digest of the answers, the memory in kB and the number of calls of
# is_positive().
sub make_script
{
	my ($run, $test, $size) = @_;
	my (undef, undef, $rescan_count, $subquery) = @$test;

	$rescan_count //= $size;
	$subquery =~ s/:size/$size/g;

	# get_memory_kb() runs while the subquery's executor state exists.  The
	# first call loads its plan, so that every later one reads the same buffers.
	return qq{
SELECT get_memory_kb() AS initial_kb \\gset
SELECT FROM pg_stat_force_next_flush();
BEGIN;
EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON$run->{options})
SELECT set_config('scaling.result',
  md5(string_agg(answer::text, ',')) || ' ' || max(kb) - :initial_kb, true)
FROM (SELECT ($subquery),
        CASE WHEN g IN ($rescan_count / 2, $rescan_count) THEN get_memory_kb() END
      FROM generate_series(1, $rescan_count) g OFFSET 0) s (answer, kb);
SELECT current_setting('scaling.result'),
  coalesce(pg_stat_get_xact_function_calls('is_positive'::regproc), 0);
COMMIT;
};
}

sub parse_measurement
{
	my ($output) = @_;
	my ($json, $answer, $memory_kb, $call_count) =
	  $output =~ /^(\[.*^\])\n(\w+) (-?\d+)\|(\d+)$/ms
	  or die "could not parse output: $output";
	my $plan = decode_json($json)->[0]{Plan};

	return {
		answer => $answer,
		memory_kb => $memory_kb,
		call_count => $call_count,
		row_count => sum_over_plan($plan, \&count_node_rows),
		batched_row_count =>
		  sum_over_plan($plan, sub { $_[0]{'Batched Rows'} }),
		buffer_count => sum0 map { $plan->{$_} }
		  grep { /(Hit|Read|Written) Blocks$/ } keys %$plan
	};
}

# Returns the measurements of $test at its two sizes, from a new session.
sub measure_test
{
	my ($run, $test) = @_;
	my @scripts = map { make_script($run, $test, $test->[1] * $_) } 1, 10;

	local $ENV{PGOPTIONS} =
	  "$run->{settings} -c work_mem=4MB -c track_functions=pl -c enable_mergejoin=off -c enable_nestloop=off -c enable_sort=off -c enable_bitmapscan=off";
	my $output =
	  $run->{node}->safe_psql('oracle', join "\\echo \@next\n", @scripts);

	return map { parse_measurement($_) } split /^\@next\n/m, $output;
}

sub compare_measurements
{
	my ($mode, $label, $expected, $got) = @_;
	my @exact_keys = qw(answer row_count call_count);

	is_deeply(
		{ %$got{@exact_keys} },
		{ %$expected{@exact_keys} },
		"$label: same answer, row count and function calls");
	cmp_ok($got->{memory_kb} - $expected->{memory_kb},
		'<=', $MEMORY_LIMIT_KB,
		"$label: additional memory is within the limit");
	cmp_ok(
		$got->{buffer_count}, '<=',
		$expected->{buffer_count} * 1.1 + 20,
		"$label: at most 10% more buffer accesses");

	# Eager mode starts with full batches, even in a scan that stops early.
	cmp_ok(
		$got->{batched_row_count},
		'<=',
		$expected->{row_count} * 3,
		"$label: batches hold at most 3 times the rows that are needed"
	) if $mode eq 'on';
	return;
}

my ($reference, %runs) = Oracle::Cluster::start_runs('UTF8');

$runs{off}{node}->safe_psql('oracle', $schema);
$reference->{node}->safe_psql('oracle', $schema) if $reference != $runs{off};

foreach my $test (@tests)
{
	my ($name, $size, $rescan_count) = @$test;
	my @expected = measure_test($reference, $test);

	foreach my $mode (qw(on eager))
	{
		my @got = measure_test($runs{$mode}, $test);
		my @extra_kb =
		  map { $got[$_]{memory_kb} - $expected[$_]{memory_kb} } 0, 1;

		note
		  "$name, $mode: $extra_kb[0] and $extra_kb[1] kB more than $reference->{name}";
		compare_measurements($mode, "$name, $mode, size " . $size * 10**$_,
			$expected[$_], $got[$_])
		  for 0, 1;
		cmp_ok($extra_kb[1] - $extra_kb[0],
			'<=', $RESCAN_GROWTH_KB,
			"$name, $mode: additional memory does not grow with rescans")
		  unless defined $rescan_count;

		# The bounds prove nothing about a query that cannot be batched.
		cmp_ok($got[1]{batched_row_count},
			'>', 0, "$name, $mode: rows are batched")
		  if $mode eq 'eager';
	}
}

done_testing();
