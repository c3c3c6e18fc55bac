
# Copyright (c) 2027, PostgreSQL Global Development Group

# Tables, and queries on them that go through batches, tuple queues and LIMIT.
# The functions take a NotifyClient.

package Workload;

use strict;
use warnings FATAL => 'all';

use Test::More;

# For postgresql.conf: even small tables are scanned in parallel.
our $conf = q{
parallel_setup_cost = 0
parallel_tuple_cost = 0
min_parallel_table_scan_size = 0
jit = off
};

our $serially = 'SET LOCAL max_parallel_workers_per_gather = 0;';

our $tables = q{
CREATE TABLE facts (id int, k int, g int, t text, d numeric, day date);
CREATE TABLE names (k int, name text);
};

our $names =
  "INSERT INTO names SELECT k, 'name ' || k % 7 FROM generate_series(0, 79) k";

# The statement that adds these rows to "facts".
sub facts
{
	my ($first, $last) = @_;

	return "INSERT INTO facts
			SELECT i, i % 100, i * 37 % 2003, 'row ' || i, i * 0.25,
			       date '2000-01-01' + i % 365
			FROM generate_series($first, $last) i";
}

# Each has one right answer, but for the order of its rows.  An OFFSET keeps
# what is above it in the leader.
our %queries = (
	filter => q{
		SELECT count(*), sum(d), max(day) FROM facts
		WHERE k < 40 AND t LIKE 'row 1%'},
	groups => q{
		SELECT count(*), sum(hashtext(s::text))
		FROM (SELECT g, count(*), sum(d) FROM facts WHERE k <> 3 GROUP BY g) s},
	join => q{
		SELECT name, count(*), sum(id) FROM facts JOIN names USING (k)
		WHERE g > 100 GROUP BY name},
	top => q{SELECT id FROM facts WHERE k <> 3 ORDER BY g DESC, id LIMIT 10},
	rows => q{SELECT id, t FROM facts WHERE k < 5},
	gather => q{
		SELECT count(*), sum(hashtext(t))
		FROM (SELECT t FROM facts WHERE k <> 3 OFFSET (SELECT 0)) s},
	merge => q{
		SELECT md5(string_agg(t, ','))
		FROM (SELECT t FROM facts WHERE k <> 3 ORDER BY k, id OFFSET (SELECT 0)) s},
	limit => q{SELECT id FROM facts WHERE t = 'row 12345' LIMIT 1},
	inner_limit => q{
		SELECT count(DISTINCT id), min(k), max(k)
		FROM (SELECT id, k FROM facts WHERE k = 7 LIMIT 150) s},
	exists => q{SELECT EXISTS (SELECT FROM facts WHERE t = 'row 15001')});

sub create
{
	my ($client) = @_;

	$client->query($_) for $tables, $names, facts(1, 20_000), 'ANALYZE';
	return;
}

# Rows in a form that does not depend on their order.
sub sorted
{
	my ($rows) = @_;

	return join("\n", sort split /\n/, $rows);
}

# Run the queries, each after the given statements, and return a hash.
sub answers
{
	my ($client, $before) = @_;

	$before //= '';
	return {
		map { $_ => sorted($client->query("$before $queries{$_}")) }
		  keys %queries
	};
}

# Test that the queries are run in the ways that they are there to cover.
sub plans_ok
{
	my ($client, $where) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;

	my @missed = grep {
		my $explain = "SET LOCAL synchronize_seqscans = off;
					   EXPLAIN (ANALYZE, BATCHING) $queries{$_}";

		$client->query($explain) !~ /Workers Launched: [1-9]/
		  || $client->query("$serially $explain") !~ /Batched Rows: [1-9]/
	} sort keys %queries;

	return is("@missed", '', "$where: queries run in parallel and in batches");
}

1;
