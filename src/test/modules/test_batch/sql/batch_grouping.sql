--
-- Grouping sets, spilled groups, sorted groups, and types of keys.
--
CREATE SCHEMA batch_grouping;
SET search_path = batch_grouping, public;
SET max_parallel_workers_per_gather = 0;
SET work_mem = '16MB';
SET jit = off;
\pset format unaligned
\pset tuples_only on

-- Some prices are NaN, and some notes are long or compressed.
CREATE TABLE sales AS
  SELECT i AS id, i * 7919 % 3001 AS customer, nullif(i % 7, 0)::int2 AS quantity,
         i % 5 = 0 AS is_gift, (i % 11)::int8 << 33 AS region,
         CASE WHEN i % 997 = 0 THEN 'NaN' WHEN i % 17 > 0 THEN (i % 2000 - 500) * 0.25 END AS price,
         i / 3.0::float8 AS weight, (i % 90 / 8.0)::float4 AS rating,
         CASE WHEN i % 1009 = 0 THEN repeat('z', 5000) WHEN i % 101 = 0 THEN repeat('y', 200)
              WHEN i % 19 > 0 THEN 'n' || i % 13 END AS note,
         lpad((i % 2500)::text, 32, '0')::uuid AS session
  FROM generate_series(1, 8000) i;
VACUUM ANALYZE sales;

CREATE SEQUENCE calls;
CREATE FUNCTION count_call(value int) RETURNS int LANGUAGE plpgsql
  AS $$ BEGIN PERFORM nextval('calls'); RETURN value; END $$;

--
-- Hashed grouping sets
--
SET enable_sort = off;
SELECT compare_batch_modes('SELECT note, quantity, grouping(note, quantity), count(*), sum(price), avg(weight), max(note) FROM sales GROUP BY ROLLUP (1, 2)');
SELECT compare_batch_modes('SELECT region, is_gift, quantity, sum(weight), sum(price / 7), min(price) FILTER (WHERE id > 4000) FROM sales GROUP BY CUBE (1, 2, 3)');
SELECT compare_batch_modes('SELECT customer, session, sum(price) FROM sales GROUP BY GROUPING SETS (1, 2, (1, 2), 1)');
SELECT compare_batch_modes('SELECT customer, region FROM sales GROUP BY GROUPING SETS (1, 2, ())');
SELECT compare_batch_modes('SELECT count(*), sum(price), sum(price / 7) FROM sales GROUP BY GROUPING SETS ((), ())');
SELECT compare_batch_modes('SELECT region, sum(price) FROM sales WHERE id < 0 GROUP BY ROLLUP (1)');

-- Residual aggregates and clauses
SELECT compare_batch_modes('SELECT region, quantity, sum(price), array_agg(id), count(*), string_agg(note, '''') FILTER (WHERE is_gift), sum(weight) FROM sales GROUP BY ROLLUP (1, 2)');
SELECT compare_batch_modes('SELECT region, quantity, sum(price), sum(weight) FROM sales WHERE count_call(id) % 9 > 0 GROUP BY ROLLUP (1, 2)');

-- The first error is raised, even if only the grand total overflows.
SELECT compare_batch_modes('SELECT customer, sum(weight * 1e302), sum(1 / (id - 7000)) FROM sales GROUP BY ROLLUP (1)');
SELECT compare_batch_modes('SELECT customer, sum(weight * 1e302), sum(1 / (id - 3000)) FROM sales GROUP BY ROLLUP (1)');

-- Rescans
SELECT compare_batch_modes('SELECT * FROM generate_series(1, 3) n, LATERAL (SELECT region, sum(price * n) FROM sales WHERE id > n * 500 GROUP BY ROLLUP (1)) s');

--
-- Spills.  States that are passed by value spill at exactly the same rows.
--
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
SELECT compare_batch_modes('SELECT customer, count(*), sum(weight), max(quantity) FROM sales GROUP BY 1');
SELECT compare_batch_modes('SELECT id, is_gift, rating, note, session, price FROM sales GROUP BY 1, 2, 3, 4, 5, 6');
SELECT compare_batch_modes('SELECT substring(note, 1, 2), id % 1500, weight * 2, count(*) FROM sales GROUP BY 1, 2, 3');
SELECT compare_batch_modes('SELECT session, sum(price), min(note), max(pg_column_size(note)) FROM sales GROUP BY 1', false);
SELECT compare_batch_modes('SELECT * FROM generate_series(1, 3) n, LATERAL (SELECT customer, sum(id * n) FROM sales WHERE id > n GROUP BY 1 LIMIT n * 1200) s');

-- Spilled values keep the size of their headers.
CREATE TABLE unpacked (id int, note text STORAGE PLAIN);
INSERT INTO unpacked SELECT id, 'n' || id FROM sales;
UPDATE unpacked SET note = note || 'x';
ANALYZE unpacked;
SELECT compare_batch_modes('SELECT id, max(pg_column_size(note)) FROM unpacked GROUP BY 1');
SELECT compare_batch_modes('SELECT upper(note), reverse(note), max(id) FROM unpacked GROUP BY 1, 2');

-- The planner hashes grouping sets only if it expects them to fit.
CREATE TABLE misestimated WITH (autovacuum_enabled = off) AS TABLE sales;
ALTER TABLE misestimated ALTER id SET (n_distinct = 5), ALTER customer SET (n_distinct = 5),
  ALTER session SET (n_distinct = 5);
ANALYZE misestimated;
SELECT compare_batch_modes('SELECT customer, session, quantity, count(*), sum(weight) FROM misestimated GROUP BY GROUPING SETS (1, 2, (1, 3))');
SELECT compare_batch_modes('SELECT customer, session, count(*), sum(weight) FROM misestimated GROUP BY CUBE (1, 2)');
SELECT compare_batch_modes('SELECT customer, session, sum(price), sum(count_call(id)) FROM misestimated GROUP BY ROLLUP (1, 2)', false);

-- A residual argument is evaluated as often as without batches.
SET debug_batch_execution = off;
SELECT FROM setval('calls', 1);
SELECT count(sum) FROM (SELECT sum(count_call(id)) FROM misestimated GROUP BY ROLLUP (customer, id)) s;
SELECT currval('calls') AS expected_calls \gset
RESET debug_batch_execution;
SELECT FROM setval('calls', 1);
SELECT count(sum) FROM (SELECT sum(count_call(id)) FROM misestimated GROUP BY ROLLUP (customer, id)) s;
SELECT currval('calls') = :expected_calls;

-- Partitions are read in batches even if the child returns none.
SELECT compare_batch_modes('SELECT customer, sum(weight) FROM (SELECT * FROM sales LIMIT 7000) s GROUP BY 1');

-- A spilled tuple can be larger than a batch's memory.
SELECT compare_batch_modes('SELECT customer, max(wide) FROM (SELECT customer, CASE WHEN id % 200 = 0 THEN repeat(id::text, 10000) ELSE note END AS wide FROM sales OFFSET 0) s GROUP BY 1', false);

-- The time zone changes in the middle of a batch from a partition.
CREATE FUNCTION change_timezone(value int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
  IF value % 50 = 0 THEN
    PERFORM set_config('timezone', CASE WHEN value % 100 = 0 THEN 'UTC' ELSE 'Asia/Tokyo' END, true);
  END IF;
  RETURN value;
END $$;
SELECT compare_batch_modes('SELECT customer, count(*), sum(change_timezone(id)) FROM sales GROUP BY 1');

RESET hash_mem_multiplier;
SET work_mem = '16MB';

--
-- Types of keys, with values that are equal but not identical
--
CREATE TABLE keys AS
  SELECT i AS id,
         CASE WHEN i % 9 = 0 THEN '::1'::inet + i % 20 WHEN i % 31 > 0 THEN '10.0.0.0/8'::inet + i % 700 END AS address,
         set_masklen('10.0.0.0'::cidr, 8 + i % 20) AS network,
         ('08:00:2b:01:02:' || lpad((i % 70)::text, 2, '0'))::macaddr AS mac,
         ('08:00:2b:01:02:' || lpad((i % 70)::text, 2, '0'))::macaddr8 AS mac8,
         CASE WHEN i % 500 = 0 THEN repeat('ab', 4000) ELSE repeat('c', i % 40) END::bytea AS bytes,
         CASE WHEN i % 2 = 0 THEN interval '1 day' ELSE interval '24 hours' END * nullif(i % 15, 0) AS duration,
         ('12:00+0' || i % 9)::timetz AS time,
         nullif('name' || i % 60, 'name7')::name AS name,
         jsonb_build_object('k', round(i % 25, i % 2), 'a', array_fill(1, ARRAY[CASE WHEN i % 800 = 0 THEN 900 ELSE 1 END])) AS document,
         round((i % 41 - 20) * 10.0 ^ (i % 13 - 6), 7 + i % 3) AS number,
         (ARRAY['0', '-0', 'NaN', 'Infinity', '1.5', '-1.5', '1e-30', NULL])[i % 8 + 1]::float4 AS float
  FROM generate_series(1, 4000) i;
ANALYZE keys;

SELECT key, compare_batch_modes(format('SELECT %1$s, count(*) FROM keys GROUP BY 1', key)),
       compare_batch_modes(format('SELECT %1$s, id %% 3, sum(id) FROM keys GROUP BY 1, 2', key))
FROM unnest('{address, network, mac, mac8, bytes, duration, time, name, document, number, network(address), number * 0.001, float, float::float8}'::text[]) key;

SET enable_mergejoin = off;
SELECT compare_batch_modes('SELECT a.id, b.id FROM keys a JOIN (SELECT * FROM keys WHERE id < 10) b USING (address)');
SET work_mem = '64kB';
SELECT compare_batch_modes('SELECT address, mac, bytes, duration, name, document, count(*) FROM keys GROUP BY 1, 2, 3, 4, 5, 6');
SET work_mem = '16MB';

--
-- Transition kernels
--
SELECT compare_batch_modes(format('SELECT %s FROM %s %s', aggregates, source, grouping))
FROM (VALUES
  ('bit_and(quantity), bit_or(-quantity), bit_xor(quantity), bit_and(-id), bit_or(id), bit_xor(id), bit_and(-region), bit_or(region), bit_xor(region)', 'sales'),
  ('any_value(note), any_value(price), any_value(quantity), any_value(session), every(is_gift)', 'sales'),
  ('corr(weight, quantity), regr_slope(quantity, rating) FILTER (WHERE is_gift), regr_count(weight, quantity), regr_count(quantity, weight)', 'sales'),
  ('regr_count(1 / (id - 7000), quantity)', 'sales'),
  ('regr_count(quantity, 1 / (id - 7000))', 'sales'),
  ('min(address), max(address), min(network), max(network) FILTER (WHERE id % 20 < 9), min((id - 99)::oid), max((id - 99)::oid)', 'keys')) v (aggregates, source),
  unnest('{"", GROUP BY id % 50}'::text[]) grouping;

--
-- Combining partial aggregates
--

-- How many of the workers' rows come in batches depends on timing.
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET parallel_leader_participation = off;
SET debug_batch_execution = eager;
ALTER TABLE misestimated SET (parallel_workers = 2);
\set query 'SELECT customer, count(*), sum(quantity) AS quantity, max(note), max(price) AS price FROM misestimated GROUP BY 1'
EXPLAIN (COSTS OFF) :query;
CREATE TABLE combined AS :query;
SET max_parallel_workers_per_gather = 0;
SET debug_batch_execution = off;
(TABLE combined EXCEPT ALL :query) UNION ALL (:query EXCEPT ALL TABLE combined);
RESET debug_batch_execution;

--
-- Sorted groups
--
RESET enable_sort;
SET enable_hashagg = off;
SELECT compare_batch_modes('SELECT region, quantity, count(*), sum(price), avg(weight), min(note) FROM sales GROUP BY 1, 2');
SELECT compare_batch_modes('SELECT note, is_gift, sum(price), array_agg(id), count(DISTINCT quantity) FROM sales GROUP BY 1, 2');
SELECT compare_batch_modes('SELECT region, quantity, sum(weight), count(*), percentile_disc(0.5) WITHIN GROUP (ORDER BY id) FROM sales GROUP BY ROLLUP (1, 2)');
SELECT compare_batch_modes('SELECT region, sum(id / (region - (9::int8 << 33))) FROM sales GROUP BY 1 ORDER BY 1 LIMIT 8');
SELECT compare_batch_modes('SELECT region, sum(id / (region - (9::int8 << 33))) FROM sales GROUP BY 1 ORDER BY 1 LIMIT 10');
SELECT compare_batch_modes('SELECT * FROM generate_series(1, 3) n, LATERAL (SELECT region, sum(id * n) FROM sales GROUP BY 1 LIMIT n * 3) s');
SELECT key, compare_batch_modes(format('SELECT %1$s, count(*), sum(id) FROM keys GROUP BY 1', key))
FROM unnest('{network, bytes, duration, name, number, float}'::text[]) key;

-- Groups of one row are left to the row path, and so are several sorted phases.
SELECT compare_batch_modes('SELECT weight, count(*) FROM (SELECT * FROM sales LIMIT 1200) s GROUP BY 1');
SELECT compare_batch_modes('SELECT region, quantity, count(*) FROM sales GROUP BY CUBE (1, 2)');

-- Sorted sets beside hashed ones, which can spill
RESET enable_hashagg;
SET work_mem = '64kB';
SELECT compare_batch_modes('SELECT customer, rating, region, is_gift, count(*), sum(weight) FROM misestimated GROUP BY GROUPING SETS ((2, 3, 4), 2, 1, ())');

SET client_min_messages = warning;
DROP SCHEMA batch_grouping CASCADE;
