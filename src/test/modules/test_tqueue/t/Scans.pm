
# Copyright (c) 2027, PostgreSQL Global Development Group

# The parallel plans in which a scan can be cut short.

package Scans;

use strict;
use warnings FATAL => 'all';

# Add tables to a Gather's server, and return a list of cases.  Each has a name,
# a query, and options for start_query().  The query returns the numbers from 1
# to 100000 for which the function named $filter returns true, and a worker
# starts near 1.
sub cases
{
	my ($node, $filter) = @_;

	$node->safe_psql(
		'postgres', q{
		CREATE TABLE indexed AS SELECT i, i AS j FROM generate_series(1, 100000) i;
		CREATE INDEX ON indexed (i);
		CREATE TABLE parted (i int) PARTITION BY RANGE (i);
		CREATE TABLE part1 PARTITION OF parted FOR VALUES FROM (1) TO (60001);
		CREATE TABLE part2 PARTITION OF parted FOR VALUES FROM (60001) TO (100001);
		INSERT INTO parted SELECT generate_series(1, 100000);
		CREATE TABLE residues AS SELECT generate_series(0, 999) AS r;
		CREATE INDEX ON residues (r);
		CREATE VIEW fenced WITH (security_barrier) AS SELECT i FROM t WHERE i > 0;
		VACUUM ANALYZE;
	});

	my $where = "WHERE $filter(i)";
	my $join = "SELECT i FROM t LEFT JOIN residues ON r = i % 1000 $where";
	my $by_index = 'SET enable_seqscan = off; SET enable_bitmapscan = off';
	my $by_bitmap = 'SET enable_seqscan = off; SET enable_indexscan = off';
	my $by_hash = 'SET enable_nestloop = off; SET enable_mergejoin = off';

	return (
		[ 'a scan in batches', "SELECT i FROM t $where" ],
		[
			'a scan by rows',
			"SELECT i FROM t $where",
			settings => 'SET debug_batch_execution = off'
		],
		[
			'a scan whose kernels reject most rows',
			"SELECT i FROM t $where AND i % 100 <= 2",
			settings => 'SET debug_batch_execution = eager'
		],
		[
			'an index scan',
			"SELECT j AS i FROM indexed $where AND i > 0",
			settings => $by_index,
			plan => qr/Gather\n.*Parallel Index Scan/s
		],
		[
			'an index-only scan',
			"SELECT i FROM indexed $where AND i > 0",
			settings => $by_index,
			plan => qr/Gather\n.*Parallel Index Only Scan/s
		],
		[
			'a bitmap scan',
			"SELECT i FROM indexed $where AND i > 0",
			settings => $by_bitmap,
			plan => qr/Gather\n.*Parallel Bitmap Heap Scan/s
		],
		[
			'a bitmap scan whose kernels reject most rows',
			"SELECT i FROM indexed $where AND i > 0 AND j % 100 <= 2",
			settings => "$by_bitmap; SET debug_batch_execution = eager",
			plan => qr/Gather\n.*Parallel Bitmap Heap Scan/s
		],
		[
			'a partitioned table',
			"SELECT i FROM parted $where",
			plan => qr/Gather\n.*Parallel Append/s
		],
		[
			'a subquery',
			"SELECT i FROM fenced $where",
			plan => qr/Gather\n.*Subquery Scan/s
		],
		[
			'a set-returning function',
			"SELECT generate_series(i, i) AS i FROM t $where",
			plan => qr/Gather\n.*ProjectSet/s
		],
		[
			'a nested loop',
			$join,
			settings => 'SET enable_hashjoin = off; SET enable_mergejoin = off',
			plan => qr/Gather\n.*Nested Loop Left Join/s
		],
		[
			'a hash join',
			$join,
			settings => "$by_hash; SET enable_parallel_hash = off",
			plan => qr/Gather\n.*->  Hash Left Join/s
		],
		[
			'a parallel hash join',
			$join,
			settings => $by_hash,
			plan => qr/Gather\n.*Parallel Hash Left Join/s
		]);
}

1;
