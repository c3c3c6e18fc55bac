--
-- Batches that pass between plan nodes, with the default thresholds.
--
CREATE SCHEMA batch_nodes;
SET search_path = batch_nodes;
SET max_parallel_workers_per_gather = 0;
SET enable_mergejoin = off;
SET enable_nestloop = off;
SET work_mem = '16MB';
SET jit = off;
\pset format unaligned
\pset tuples_only on

-- Check that a query's rows do not depend on batching, and list the nodes whose
-- kernels handled over a thousand rows.
CREATE FUNCTION check_query(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  mode text;
  digests text[];
  digest text;
  plan jsonb;
BEGIN
  FOREACH mode IN ARRAY '{off,on}'::text[] LOOP
    PERFORM set_config('debug_batch_execution', mode, true);
    EXECUTE format('SELECT md5(array_agg(q)::text) FROM (%s OFFSET 0) q', query) INTO digest;
    digests := digests || digest;
  END LOOP;
  ASSERT digests[1] = digests[2], 'the rows differ';

  EXECUTE 'EXPLAIN (ANALYZE, BATCHING, FORMAT JSON) ' || query INTO plan;
  RETURN string_agg(n ->> 'Node Type', ', ')
    FROM jsonb_path_query(plan, 'strict $.** ? (@."Batched Rows" > 1000)') n;
END $$;

CREATE TABLE sales WITH (parallel_workers = 2) AS
  SELECT i AS id, i % 100 AS customer, i % 7 AS quantity, i * 0.25 AS price, 'n' || i % 13 AS note
  FROM generate_series(1, 12000) i;
CREATE INDEX ON sales (id);
CREATE TABLE segments AS SELECT i % 100 AS customer, i % 9 AS segment FROM generate_series(1, 400) i;
CREATE TABLE popular AS SELECT i % 2 AS customer, i AS rank FROM generate_series(1, 700) i;
VACUUM ANALYZE sales, segments, popular;

CREATE SEQUENCE calls;
CREATE FUNCTION count_call(value int) RETURNS bool LANGUAGE plpgsql COST 0.1
  AS $$ BEGIN RETURN nextval('calls') > 0 AND value % 10 <> 0; END $$;

-- A clause with no kernel is called once for each row that reaches it, and the
-- aggregate above still gets batches.
SELECT check_query('SELECT note, sum(price) FROM sales WHERE count_call(id) AND quantity > 1 GROUP BY 1');
SELECT currval('calls') / 3;
SELECT check_query('SELECT sum(price) FROM sales WHERE quantity > 1 AND ascii(note) > 0');

-- An aggregate with no kernel leaves the others theirs.
SELECT check_query('SELECT note, sum(price), array_agg(id) FROM sales GROUP BY 1');
SELECT check_query('SELECT sum(price), count(DISTINCT quantity), string_agg(note, note ORDER BY id DESC) FROM sales');

-- Joins with several matches for a row, and with more than a batch holds
SELECT check_query('SELECT segment, sum(price) FROM sales JOIN segments USING (customer) GROUP BY 1');
SELECT check_query('SELECT sum(price * rank), count(*) FROM sales s JOIN popular p ON p.customer = s.customer % 20');
SELECT check_query('SELECT sum(price), count(rank) FROM sales s LEFT JOIN popular p ON p.customer = s.customer % 20 AND rank < id');

-- Other sources
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT check_query('SELECT sum(price) FROM sales WHERE id > 100 AND quantity > 1');
SELECT check_query('SELECT sum(id) FROM sales WHERE id > 100');
RESET enable_seqscan;
RESET enable_bitmapscan;
SELECT check_query('WITH kept AS (SELECT note, price FROM sales) SELECT note, count(*) FROM kept WHERE price > (SELECT max(price) - 2000 FROM kept) GROUP BY 1');
SELECT check_query('SELECT sum(i) FROM generate_series(1, 12000) i');
SELECT check_query('SELECT sum(price) FROM (SELECT price, quantity FROM sales ORDER BY note, id OFFSET 0) s WHERE quantity > 1');
SELECT check_query('SELECT max(label) FROM (SELECT note AS label FROM sales UNION ALL SELECT substr(note, 2, 2) FROM sales) u');

-- The first reader of a CTE takes the batches of the CTE's plan.
SELECT check_query('WITH kept AS MATERIALIZED (SELECT note, price * 2 AS p FROM sales WHERE quantity > 1) SELECT note, sum(p) FROM kept GROUP BY 1');
SELECT check_query('WITH kept AS MATERIALIZED (SELECT segment, price FROM sales JOIN segments USING (customer)) SELECT segment, sum(price) FROM kept GROUP BY 1');

-- Another reader overtakes it.
SELECT check_query('WITH kept AS (SELECT id, price FROM sales) SELECT sum(price) FROM kept k WHERE CASE WHEN id % 3000 = 0 THEN EXISTS (SELECT FROM kept WHERE id = k.id + 700 OFFSET 0) ELSE true END AND price > 0');

-- The CTE's plan neither fails nor calls a function ahead of its reader.
WITH kept AS MATERIALIZED (SELECT id, id / (id - 9002) AS ratio FROM sales)
  SELECT sum(ratio) FROM kept WHERE id > 0 AND sqrt(9000 - id) >= 0;
SELECT setval('calls', 1, false);
WITH kept AS MATERIALIZED (SELECT id FROM sales WHERE id > 0 AND count_call(id))
  SELECT count(*), count(*) FILTER (WHERE currval('calls') = id) FROM kept WHERE id > 0;

-- It does not compute rows ahead of a change of the time zone.
BEGIN;
SET LOCAL timezone = 'UTC';
WITH kept AS MATERIALIZED
    (SELECT id, (timestamptz '2020-01-01 23:00 UTC')::date + id * 0 AS day FROM sales)
  SELECT count(*) FROM kept
  WHERE day = '2020-01-01' AND (id <> 9001 OR set_config('timezone', 'Asia/Tokyo', true) <> '');
COMMIT;

-- Nothing is read ahead under SERIALIZABLE.
BEGIN ISOLATION LEVEL SERIALIZABLE;
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
SELECT check_query('SELECT sum(price) FROM sales WHERE id > 100') IS NULL;
COMMIT;

-- A Gather batches the rows that it has received.  If no worker can be launched,
-- it has none.
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL parallel_leader_participation = off;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL cpu_tuple_cost = 1;
SELECT check_query('SELECT sum(price), max(note), sum(quantity + pg_backend_pid() * 0) FROM sales WHERE id > 0')
  IN ('Aggregate, Gather, Seq Scan', 'Seq Scan');
COMMIT;

-- Three of these rows fill a page, so they are batched only across pages.
CREATE TABLE wide (id int, padding text STORAGE PLAIN);
INSERT INTO wide SELECT i, repeat('x', current_setting('block_size')::int * 2 / 7)
  FROM generate_series(1, 5000) i;
ANALYZE wide;
SELECT check_query('SELECT sum(id) FROM wide WHERE id % 50 > 0');
SELECT check_query('SELECT id FROM wide WHERE id % 50 > 0') IS NULL;

-- The time zone changes between two matches of one outer row.
CREATE FUNCTION read_across_zones(mode text) RETURNS text LANGUAGE plpgsql
SET timezone = 'UTC' AS $$
DECLARE
  item record;
  items text[];
BEGIN
  PERFORM set_config('debug_batch_execution', mode, true);
  FOR item IN EXECUTE $q$
    SELECT id, rank FROM sales s JOIN popular p ON p.customer = s.customer % 20
    WHERE id < 200 AND (timestamptz '2020-01-01 23:00 UTC')::date + rank % 2 > date '2020-01-01' + id * 0 $q$
  LOOP
    items := items || item::text;
    IF cardinality(items) % 1000 = 0 THEN
      PERFORM set_config('timezone', (ARRAY['UTC', 'Asia/Tokyo'])[cardinality(items) / 1000 % 2 + 1], true);
    END IF;
  END LOOP;
  RETURN cardinality(items) || ' ' || md5(items::text);
END $$;
SELECT read_across_zones('eager') = read_across_zones('off');

-- A hash operator that is not strict matches NULL keys.
CREATE FUNCTION is_same(a int, b int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
  AS 'BEGIN RETURN a IS NOT DISTINCT FROM b; END';
CREATE OPERATOR === (FUNCTION = is_same, LEFTARG = int, RIGHTARG = int, COMMUTATOR = ===, HASHES);
CREATE OPERATOR CLASS same_ops FOR TYPE int USING hash AS OPERATOR 1 ===, FUNCTION 1 hashint4(int);
CREATE TABLE nullable AS SELECT id, nullif(id % 100, 0) AS k FROM generate_series(1, 20000) id;
CREATE TABLE null_key AS SELECT k FROM (VALUES (NULL), (1)) v (k);
ANALYZE nullable, null_key;
SELECT count(*) FROM nullable a JOIN null_key b ON a.k === b.k;

-- Semijoins and antijoins whose rows have few or many candidates.
CREATE TABLE candidates AS
  SELECT k, n FROM generate_series(1, 99) k, generate_series(1, CASE WHEN k % 9 = 0 THEN k ELSE k % 9 END) n;
ANALYZE candidates;
SELECT check_query('SELECT id FROM nullable a WHERE EXISTS (SELECT FROM candidates c WHERE c.k = a.k AND c.n > a.id % 13)');
SELECT check_query('SELECT id FROM nullable a WHERE NOT EXISTS (SELECT FROM candidates c WHERE c.k = a.k AND c.n > a.id % 13)');

-- An outer row is projected once, however many matches it has.  Its memory is
-- not freed until the next outer row.  The planner expects few inner rows.
CREATE FUNCTION get_expr_memory_kb() RETURNS bigint LANGUAGE sql VOLATILE
  AS $$ SELECT max(used_bytes) / 1024 FROM pg_backend_memory_contexts WHERE name = 'ExprContext' $$;
BEGIN;
SET LOCAL debug_batch_execution = eager;
CREATE VIEW memory_in_join AS
  SELECT CASE WHEN n % 5000 = 0 AND doubled > 0 THEN get_expr_memory_kb() END AS kb
  FROM (SELECT price * 2 AS doubled, id FROM sales OFFSET 0) s
    JOIN unnest((SELECT array_fill(100, ARRAY[50000]))) WITH ORDINALITY m (k, n) ON k = id;
EXPLAIN (COSTS OFF) SELECT max(kb) FROM memory_in_join;
SELECT max(kb) < 200 FROM memory_in_join;
COMMIT;

-- An index scan sees the locks that were taken while it ran.
CREATE INDEX ON nullable (id);
CREATE FUNCTION lock_row(row_id int) RETURNS bool LANGUAGE sql
  AS 'SELECT count(*) >= 0 FROM (SELECT FROM nullable WHERE id = row_id FOR UPDATE) s';
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT count(*) FROM nullable WHERE id > 0 AND xmax::text = '0' AND lock_row(id + 1);

SET client_min_messages = warning;
DROP SCHEMA batch_nodes CASCADE;
