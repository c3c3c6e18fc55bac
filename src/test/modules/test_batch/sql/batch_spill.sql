-- Hash joins with several batches filter their outer side.
CREATE TABLE probe AS
SELECT n, CASE WHEN n % 10 = 0 THEN 20 WHEN n % 97 > 0 THEN n END AS k, repeat('p', 100) AS pad
FROM generate_series(1, 60000) n;
CREATE TABLE build AS SELECT n * 13 + 7 AS k, repeat('b', 100) AS pad FROM generate_series(1, 5000) n;
ANALYZE probe, build;

-- The planner expects few rows of this, so the join starts with one batch.
CREATE VIEW unexpected AS SELECT * FROM build WHERE k * 0 = 0;

CREATE FUNCTION check_join(kind text, inner_table text,
	OUT method text, OUT spilled bool, OUT filtered bool, OUT correct bool)
LANGUAGE plpgsql AS $$
DECLARE
	query text := format('SELECT ROW(count(*), sum(n), sum(b.k), max(p.pad), max(b.pad))::text '
						 'FROM probe p %s JOIN %I b USING (k)', kind, inner_table);
	plan jsonb;
	got text;
	expected text;
BEGIN
	SET LOCAL enable_mergejoin = off;
	SET LOCAL enable_hashjoin = on;
	EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ' || query INTO plan;
	EXECUTE query INTO got;
	SET LOCAL enable_mergejoin = on;
	SET LOCAL enable_hashjoin = off;
	EXECUTE query INTO expected;

	method := CASE WHEN plan @? '$.** ? (@."Node Type" == "Hash" && @."Parallel Aware" == true)'
		THEN 'shared' ELSE 'private' END;
	spilled := plan @? '$.** ? (@."Hash Batches" > 1)';
	filtered := (plan -> 0 -> 'Plan' -> 'Temp Written Blocks')::int * current_setting('block_size')::int <
		pg_relation_size('probe') * 0.6;
	correct := got = expected;
END $$;

CREATE VIEW joins AS
SELECT kind, inner_table, c.*
FROM unnest('{INNER, RIGHT, LEFT}'::text[]) kind, unnest('{build, unexpected}'::text[]) inner_table,
	check_join(kind, inner_table) c
ORDER BY 1, 2;

SET enable_nestloop = off;
SET work_mem = '128kB';
SET hash_mem_multiplier = 1;
SET max_parallel_workers_per_gather = 0;
TABLE joins;

SET debug_batch_execution = off;
TABLE joins;
RESET debug_batch_execution;

SET max_parallel_workers_per_gather = 1;
SET min_parallel_table_scan_size = 0;
SET parallel_setup_cost = 0;
TABLE joins;

-- A parallel right join finds the end of a spill file while it reads ahead.  If
-- it or its parent then backs off, that must not end the next file too.  The
-- files are smaller than a batch of rows, and numerics this long fall back.
CREATE TABLE long_outer WITH (autovacuum_enabled = off) AS
  SELECT n, 1e40 + n AS long, repeat('o', 40) AS pad FROM generate_series(1, 12000) n;
CREATE TABLE long_inner AS SELECT n, 1e40 + n AS long, repeat('i', 900) AS pad FROM generate_series(1, 6000) n;
ANALYZE long_outer, long_inner;

-- Leave too few rows for the join to back off while it partitions them.
DELETE FROM long_outer WHERE n > 100;
CREATE VIEW parent_backs_off AS
  SELECT count(o.n), sum(i.long), max(i.pad) > '' AS has_pad FROM long_outer o RIGHT JOIN long_inner i ON o.n = i.n;
CREATE VIEW join_backs_off AS
  SELECT count(o.n), max(i.pad) > '' AS has_pad FROM long_outer o RIGHT JOIN long_inner i ON o.long = i.long;

SET max_parallel_workers = 0;
SET debug_batch_execution = on;
EXPLAIN (COSTS OFF) TABLE parent_backs_off;
TABLE parent_backs_off;
EXPLAIN (COSTS OFF) TABLE join_backs_off;
TABLE join_backs_off;
DROP VIEW parent_backs_off, join_backs_off;
DROP TABLE long_outer, long_inner;

DROP VIEW joins, unexpected;
DROP FUNCTION check_join;
DROP TABLE probe, build;
