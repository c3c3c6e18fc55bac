-- What is batched, and what EXPLAIN says of the rest.
SET debug_batch_execution = eager;
SET enable_mergejoin = off;
SET enable_nestloop = off;
SET max_parallel_workers_per_gather = 0;

CREATE FUNCTION batching(query text)
RETURNS TABLE (node text, "rows" int, batched int, undecided int, reason text)
LANGUAGE plpgsql AS $$
DECLARE
	plan jsonb;
BEGIN
	EXECUTE 'EXPLAIN (ANALYZE, BATCHING, FORMAT JSON) ' || query INTO plan;
	RETURN QUERY
	SELECT n ->> 'Node Type', (n -> 'Actual Rows')::int, (n -> 'Batched Rows')::int,
		(n -> 'Undecided Rows')::int, n ->> 'Not Batched'
	FROM jsonb_path_query(plan, 'strict $.** ? (exists (@."Batched Rows"))') n;
END $$;

CREATE TABLE facts AS
SELECT n AS id, n % 100 AS k, 'x' || n AS t, CASE WHEN n % 250 = 0 THEN 'NaN' ELSE n * 0.25 END AS d
FROM generate_series(1, 1000) n;
CREATE TABLE names AS SELECT n AS k, 'b' || n % 5 AS t, n AS v FROM generate_series(0, 49) n;
ANALYZE facts, names;

EXPLAIN (BATCHING) TABLE facts;
EXPLAIN (ANALYZE, BATCHING, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF)
SELECT id FROM facts WHERE k < 10 AND md5(t) < '8';

-- Filters
SELECT * FROM batching('SELECT FROM facts WHERE k < 10');
SELECT * FROM batching('SELECT FROM facts WHERE d > 100');
SELECT * FROM batching('SELECT FROM facts WHERE k = 7 LIMIT 2');
SELECT * FROM batching('SELECT FROM facts');
SELECT * FROM batching('SELECT FROM facts WHERE id < 10 AND t LIKE t');
SELECT * FROM batching('SELECT FROM facts WHERE xmin = xmax');
SELECT * FROM batching('SELECT FROM facts f WHERE k = (SELECT f.id)');
SELECT node, reason FROM batching('SELECT FROM pg_database WHERE datconnlimit = 7');

-- Aggregation
SELECT * FROM batching('SELECT count(*) FROM facts');
SELECT * FROM batching('SELECT array_agg(k) FROM facts');
SELECT * FROM batching('SELECT count(*) FROM generate_series(1, 10)');

-- A value that is chosen is the stored one, with its short header.
SELECT pg_column_size(max(t) FILTER (WHERE k > 0)), pg_column_size(max(coalesce(t, ''))) FROM facts;

-- Grouping
SELECT * FROM batching('SELECT k, sum(d) FROM facts GROUP BY k');
SELECT * FROM batching('SELECT k, count(*) FROM facts GROUP BY ROLLUP (k)');

-- Hash joins
SELECT node, rows, batched > 0 AS some, reason
FROM batching('SELECT n.t, sum(id) FROM facts JOIN names n USING (k) GROUP BY 1');
SELECT node, rows, batched > 0 AS some, reason
FROM batching('SELECT count(*) FROM facts f JOIN names n ON f.k = n.k AND f.t < md5(n.t)');

-- Only intermediate results have columns that end with a NUL.
SELECT count(c), sum(v) FROM facts JOIN (SELECT k, textout(t) AS c, v FROM names OFFSET 0) n USING (k);

-- Top-N sorts
SELECT node, batched > 0 AS some FROM batching('SELECT * FROM facts ORDER BY id LIMIT 3');

-- By default a scan compiles only once it has had some rows.
SET debug_batch_execution = on;
SELECT * FROM batching('SELECT FROM names WHERE k < 10');
SELECT batched BETWEEN 1 AND 999 AS some FROM batching('SELECT FROM facts WHERE k < 10');
-- Rescans that stay short are left to the interpreter.
SELECT n, batched > 0 AS some
FROM unnest('{25,200}'::int[]) n,
	batching(format('SELECT (SELECT id FROM facts WHERE id >= g * 0 + %s LIMIT 1)
					 FROM generate_series(1, 100) g', n));
SET debug_batch_execution = off;
SELECT * FROM batching('SELECT FROM facts WHERE k < 10');
SET debug_batch_execution = eager;

-- The interpreter could be quicker at many arms, or at a long list that it hashes.
SELECT n, kind, reason
FROM unnest('{8,40}'::int[]) n,
	LATERAL (SELECT 'CASE k ' || string_agg(format('WHEN %s THEN id', i), ' ') || ' END > 0',
				string_agg('k = ' || i, ' OR '),
				'd IN (' || string_agg(i::text, ',') || ')'
			 FROM generate_series(1, n) i) q (c, o, l),
	LATERAL (VALUES ('case', c), ('or', o), ('list', l)) v (kind, qual),
	batching('SELECT FROM facts WHERE ' || qual);

-- The argument of a CASE is compiled once, not for each WHEN.
SELECT * FROM batching('SELECT FROM facts WHERE ' || repeat('CASE ', 30) || 'k' ||
					   repeat(' WHEN 1 THEN 2 WHEN 2 THEN 3 WHEN 3 THEN 1 END', 30) || ' = 1');

DROP TABLE facts, names;
DROP FUNCTION batching;
