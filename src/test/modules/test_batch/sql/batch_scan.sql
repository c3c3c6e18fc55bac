--
-- Batched sequential scans give what tuple-at-a-time scans give
--
CREATE TABLE t (i int, gone int, s text, n numeric) WITH (autovacuum_enabled = off);
INSERT INTO t SELECT i, i, repeat('s', i % 40), nullif(i % 7, 0) FROM generate_series(1, 3000) i;
ALTER TABLE t DROP gone, ADD added int DEFAULT 42;
-- Pages of very different numbers of rows, whole dead pages, and updates
INSERT INTO t (i) SELECT generate_series(3001, 5000);
DELETE FROM t WHERE i BETWEEN 500 AND 1500 OR i % 11 = 0;
VACUUM t;
UPDATE t SET added = NULL WHERE i % 13 = 0;

-- Compare a query's rows, in order, with batching off and on.
CREATE FUNCTION compare(query text, OUT nrows bigint, OUT same bool) LANGUAGE plpgsql AS $$
DECLARE
  summary text := format('SELECT count(*), string_agg(q::text, '','') FROM (%s) q', query);
  batched text;
  unbatched text;
BEGIN
  SET LOCAL debug_batch_execution = off;
  EXECUTE summary INTO nrows, unbatched;
  SET LOCAL debug_batch_execution = on;
  EXECUTE summary INTO nrows, batched;
  same := batched = unbatched;
END $$;

SELECT c.*, query FROM (VALUES
  ('SELECT * FROM t'),
  ('SELECT ctid, tableoid, xmin, t FROM t'),
  ('SELECT * FROM t WHERE n > 3'),
  ('SELECT added, s FROM t WHERE s LIKE ''sss%'''),
  ('SELECT i FROM t OFFSET 700 LIMIT 300'),
  ('SELECT (SELECT i FROM t WHERE i > g LIMIT 1) FROM generate_series(0, 5000, 250) g'),
  ('SELECT a.ctid, b.ctid FROM t a JOIN t b ON a.i = b.i + 1'),
  ('SELECT * FROM t ORDER BY n, i'),
  ('SELECT * FROM t FOR SHARE')) AS v (query), compare(query) c;

-- A scrolling cursor, taking random steps over the edges of pages
DO $$
DECLARE
  expected int[] := ARRAY(SELECT i FROM t TABLESAMPLE SYSTEM (100));
  c SCROLL CURSOR FOR SELECT i FROM t;
  pos int := 0;
  step int;
  got int;
BEGIN
  PERFORM setseed(0.5);
  OPEN c;
  FOR n IN 1 .. 2000 LOOP
    step := random(-300, 310);
    FETCH RELATIVE step FROM c INTO got;
    pos := greatest(0, least(pos + step, cardinality(expected) + 1));
    IF got IS DISTINCT FROM expected[pos] THEN
      RAISE 'row % is %, but the cursor returned %', pos, expected[pos], got;
    END IF;
  END LOOP;
END $$;

-- WHERE CURRENT OF finds the row in the scan's slot.
BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT i FROM t;
MOVE 4 IN c;
UPDATE t SET s = 'updated' WHERE CURRENT OF c RETURNING i;
FETCH BACKWARD 2 FROM c;
DELETE FROM t WHERE CURRENT OF c RETURNING i;
FETCH 3 FROM c;
ROLLBACK;

-- Statistics count the rows that were asked for, not whole batches.
BEGIN;
SET LOCAL debug_parallel_query = off;
SELECT pg_stat_get_xact_tuples_returned('t'::regclass) AS before \gset
SELECT i FROM t WHERE i % 3 = 0 LIMIT 2;
SELECT pg_stat_get_xact_tuples_returned('t'::regclass) - :before AS returned;
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF)
SELECT i FROM t WHERE i % 3 = 0 LIMIT 2;
COMMIT;

-- A row that is never reached raises no error.
SELECT i FROM t WHERE 1 / (3 - i) >= 0 LIMIT 2;

-- A rescan finds the blocks that an outer command has added since the last one.
CREATE TABLE growing (n bigint) WITH (fillfactor = 10);
CREATE FUNCTION count_growing(call_number int) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  counts refcursor := 'counts';
  row_count bigint;
BEGIN
  IF call_number = 1 THEN
    OPEN counts FOR SELECT (SELECT count(*) FROM growing WHERE n < g) FROM generate_series(1, 500) g;
  END IF;
  FETCH counts INTO row_count;
  RETURN row_count;
END $$;
INSERT INTO growing SELECT count_growing(g) FROM generate_series(1, 500) g;
SELECT max(n) FROM growing;

-- Temporary tables use local buffers.
CREATE TEMP TABLE temporary_t AS TABLE t;
SELECT * FROM compare('SELECT ctid, * FROM temporary_t');

-- A parallel scan sees each row once.
SELECT count(*), sum(i) FROM t;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
EXPLAIN (COSTS OFF) SELECT count(*), sum(i) FROM t;
SELECT count(*), sum(i) FROM t;
