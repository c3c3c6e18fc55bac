--
-- Rows reach the leader unchanged and in order
--
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET min_parallel_index_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
SET parallel_leader_participation = off;
SET cpu_tuple_cost = 1;
SET jit = off;
SET debug_parallel_query = off;

-- Run a query with and without workers, and compare the rows; in order, if
-- the plan has a Gather Merge.  Both ways of sending are tried: a LIMIT tells
-- the workers that the leader may stop early.  Either clause also keeps the
-- digest from being computed in the workers.
CREATE FUNCTION compare(query text, OUT plans text[], OUT nrows bigint, OUT same bool)
LANGUAGE plpgsql AS $$
DECLARE
  summary text := 'SELECT count(*), md5(string_agg(md5(q::text), '''' %s)) FROM (%s %s) q';
  clause text;
  workers text;
  plan jsonb;
  shape text;
  digest text;
  digests text[];
BEGIN
  FOREACH clause IN ARRAY ARRAY['OFFSET (SELECT 0)', 'LIMIT (SELECT 1000000000)'] LOOP
    EXECUTE format('EXPLAIN (FORMAT JSON) ' || summary, '', query, clause) INTO plan;
    plan := jsonb_path_query_first(plan, 'strict $.** ? (exists (@."Workers Planned"))');
    shape := concat(plan->>'Node Type', ' of ', plan#>>'{Plans,0,Node Type}');
    plans := array_remove(plans, shape) || shape;
    FOREACH workers IN ARRAY ARRAY['0', '8'] LOOP
      PERFORM set_config('max_parallel_workers', workers, true);
      EXECUTE format(summary, CASE plan->>'Node Type' WHEN 'Gather' THEN 'ORDER BY md5(q::text)' END,
                     query, clause) INTO nrows, digest;
      digests := digests || digest;
    END LOOP;
  END LOOP;
  same := digest = ALL (digests);
END $$;

-- A vacuum would make index-only scans attractive.
CREATE TABLE mixed (i int, b bool, big bigint, s text, small smallint, f float8, u uuid)
  WITH (autovacuum_enabled = off);
INSERT INTO mixed
SELECT i, i % 2 = 0, nullif(i % 5, 0) * 10000000000, repeat('x', nullif(i % 150, 7)),
       i % 1000, i / 3.0, md5(i::text)::uuid
FROM generate_series(1, 20000) i;
CREATE INDEX ON mixed (i);
ALTER TABLE mixed SET (parallel_workers = 2);

CREATE TABLE toasted (i int, s text STORAGE EXTERNAL, c text) WITH (parallel_workers = 2);
INSERT INTO toasted SELECT i, repeat(md5(i::text), 300), repeat('c', 10000 + i) FROM generate_series(1, 100) i;
ALTER TABLE toasted ADD added text DEFAULT 'added';
ANALYZE mixed, toasted;

CREATE FUNCTION expanded(n int) RETURNS int[] LANGUAGE plpgsql PARALLEL SAFE AS $$
DECLARE
  a int[] := '{}';
BEGIN
  FOR i IN 1 .. n LOOP a[i] := i; END LOOP;
  RETURN a;
END $$;

SELECT c.*, what FROM (VALUES
  ('heap tuples', 'SELECT * FROM mixed'),
  ('no columns', 'SELECT FROM mixed'),
  ('columns passed by value', 'SELECT b, f, small, i, b AS b2, big FROM mixed'),
  ('short varlenas after padding', 'SELECT b, s, small, s || ''y'' AS s2, u, big FROM mixed'),
  ('minimal tuples', 'SELECT * FROM mixed ORDER BY s, i'),
  ('toast and an added column', 'SELECT * FROM toasted'),
  ('records', 'SELECT ROW(i, s), mixed FROM mixed'),
  ('expanded arrays', 'SELECT i, expanded(i % 30) FROM mixed')) AS v (what, query), compare(query) c;

SET enable_sort = off;
SELECT * FROM compare('SELECT i, s FROM mixed ORDER BY i');

-- Every length around the longest in a chunk, both sizes of chunk, the queue
-- and work_mem, with short rows in between
SET work_mem = '128kB';
CREATE TABLE lengths (i serial PRIMARY KEY, n int) WITH (parallel_workers = 2);
INSERT INTO lengths (n)
SELECT CASE WHEN short THEN 3 ELSE around + d END
FROM unnest('{2900, 4330, 8680, 32700, 65440, 131020}'::int[]) around,
     generate_series(-40, 40) d, unnest('{t, f, f, t}'::bool[]) short
ORDER BY around, d;
ANALYZE lengths;
CREATE FUNCTION filler(i int, n int) RETURNS text LANGUAGE plpgsql PARALLEL SAFE COST 10000
  AS $$ BEGIN RETURN rpad('', n, i::text); END $$;
SELECT * FROM compare('SELECT i, filler(i, n) FROM lengths ORDER BY i');

-- Gather Merge on a key with ties, where a row can fill the queue
RESET work_mem;
CREATE TABLE ties WITH (parallel_workers = 2) AS
SELECT rpad((n / 100)::text, 400) AS k, n / 100 AS n FROM lengths WHERE i % 7 = 0;
CREATE INDEX ON ties (k) WITH (deduplicate_items = off);
ANALYZE ties;
SELECT * FROM compare('SELECT k, filler(n, n * 100) FROM ties ORDER BY k');

-- Rescans, some of them abandoned early
SET enable_material = off;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
PREPARE rescans AS
SELECT k FROM (VALUES (5), (19000), (0), (300)) v (k)
WHERE EXISTS (SELECT FROM (SELECT i, s FROM mixed ORDER BY i OFFSET 1) m
              WHERE m.i - k = 0 AND m.s = repeat('x', k % 150));
EXPLAIN (COSTS OFF) EXECUTE rescans;
EXECUTE rescans;

-- A plan that is fetched from a row at a time runs without its workers.
CREATE FUNCTION piecemeal() RETURNS SETOF int LANGUAGE sql STABLE
  AS 'SELECT i FROM mixed WHERE s IS NOT NULL ORDER BY i';
EXPLAIN (COSTS OFF) SELECT i FROM mixed WHERE s IS NOT NULL ORDER BY i;
SELECT piecemeal() LIMIT 3;

-- More columns than a tuple can have are an error only once there is a row.
RESET enable_hashjoin;
SELECT string_agg('c' || i || ' int', ', ') AS definitions,
       string_agg(format('a.c%1$s, b.c%1$s', i), ', ') AS columns
FROM generate_series(1, 900) i \gset
CREATE TABLE broad (:definitions) WITH (parallel_workers = 2);
CREATE VIEW too_broad AS
SELECT ARRAY[pg_backend_pid(), :columns] FROM broad a JOIN broad b ON a.c1 = b.c2;
EXPLAIN (COSTS OFF) TABLE too_broad;
TABLE too_broad;

-- Heap tuples that are not from a table, into a sort that reads them in place
CREATE FUNCTION formed_handler() RETURNS fdw_handler
  AS '$libdir/test_tqueue_fdw', 'test_tqueue_fdw_handler' LANGUAGE C;
CREATE FOREIGN DATA WRAPPER formed HANDLER formed_handler;
CREATE SERVER formed FOREIGN DATA WRAPPER formed;
CREATE FOREIGN TABLE formed (a int, b int) SERVER formed;
RESET enable_sort;
SET enable_gathermerge = off;
SET cpu_tuple_cost = DEFAULT;
PREPARE formed AS
SELECT * FROM (TABLE formed UNION ALL TABLE formed) u ORDER BY a, b OFFSET 1996;
EXPLAIN (COSTS OFF) EXECUTE formed;
EXECUTE formed;
