--
-- The kernel for hashed subplans.
--
CREATE SCHEMA batch_subplans;
SET search_path = batch_subplans, public;
SET max_parallel_workers_per_gather = 0;
SET enable_mergejoin = off;
SET enable_nestloop = off;
SET jit = off;
\pset format unaligned
\pset tuples_only on

CREATE TABLE orders AS
  SELECT i AS id, nullif(i % 300, 7) AS customer, nullif(i % 11, 3)::int2 AS region,
         CASE WHEN i % 500 = 0 THEN repeat('x', 5000) WHEN i % 23 > 0 THEN 'c' || i % 40 END AS code,
         (i % 9)::text::char(3) AS padded, (i % 50 - 25) * 0.5 AS amount,
         CASE WHEN i % 100 = 0 THEN 'NaN' ELSE i % 16 / 4.0 END::float4 AS rating,
         '10.0.0.0'::inet + i % 64 AS address
  FROM generate_series(1, 5000) i;
CREATE TABLE blocked AS
  SELECT i AS id, nullif(i * 3, 30)::int8 AS customer, nullif(i % 5, 4) AS region,
         CASE WHEN i = 1 THEN repeat('x', 5000) ELSE 'c' || i * 2 END AS code,
         (i % 4)::text::char(5) AS padded, round(i % 9, 3) AS amount,
         CASE WHEN i = 1 THEN 'NaN'::float8 ELSE i % 3 END AS rating,
         '10.0.0.0'::inet + i * 5 AS address
  FROM generate_series(1, 60) i;
ANALYZE orders, blocked;

-- Subqueries with a NULL, with none, with nothing else, and with no rows
SELECT condition,
       compare_batch_modes(format('SELECT id FROM orders WHERE customer NOT IN (SELECT customer FROM blocked WHERE %s)', condition)),
       compare_batch_modes(format('SELECT id FROM orders WHERE id < 9 OR customer IN (SELECT customer FROM blocked WHERE %s)', condition)),
       compare_batch_modes(format('SELECT id FROM orders WHERE (customer IN (SELECT customer FROM blocked WHERE %s)) IS NULL', condition))
FROM unnest('{true, id <> 10, id = 10, id < 0}'::text[]) condition;

-- Types, and several keys
SELECT keys, compare_batch_modes(format('SELECT (%1$s) IN (SELECT %1$s FROM blocked WHERE %2$s), sum(id) FROM orders GROUP BY 1', keys, condition))
FROM (VALUES ('code', 'true'), ('padded', 'true'), ('amount', 'true'), ('rating', 'true'), ('address', 'true'),
             ('customer, region', 'true'), ('customer, region', 'id % 5 < 4 AND id <> 10'), ('customer, region, code', 'id % 5 < 4 AND id <> 10'),
             ('id, customer, region, code, amount', 'true')) v (keys, condition);

-- In an aggregate's argument, and in a join clause
SELECT compare_batch_modes('SELECT count(*) FILTER (WHERE customer IN (SELECT customer FROM blocked)) FROM orders');
SELECT compare_batch_modes('SELECT region, count(*) FILTER (WHERE customer IN (SELECT customer FROM blocked)) FROM orders GROUP BY 1');
SELECT compare_batch_modes('SELECT count(*) FROM orders o JOIN blocked b USING (customer) WHERE o.id + b.id NOT IN (SELECT id * 4 FROM blocked)');

-- The subquery runs only if a row reaches it, and the key only if it has rows.
SELECT compare_batch_modes('SELECT id FROM orders WHERE id > 0 OR customer IN (SELECT 1 / (id - 5) FROM blocked)');
SELECT compare_batch_modes('SELECT id FROM orders WHERE id < 4000 OR customer IN (SELECT 1 / (id - 5) FROM blocked)');
SELECT compare_batch_modes('SELECT id FROM orders WHERE 1 / (id - 4000) NOT IN (SELECT id FROM blocked WHERE id < 0)');
SELECT compare_batch_modes('SELECT id FROM orders WHERE 1 / (id - 4000) NOT IN (SELECT id FROM blocked)');
SELECT compare_batch_modes('SELECT id FROM orders WHERE customer NOT IN (SELECT (random() * 300)::int FROM blocked)');

-- The table is rebuilt when a parameter changes, here after the scan's first rows.
SELECT compare_batch_modes('SELECT (SELECT sum(id) FROM orders WHERE id < 1000 OR customer NOT IN (SELECT id * n FROM blocked)) FROM generate_series(1, 4) n');
SELECT compare_batch_modes('SELECT (SELECT sum(id) FROM orders WHERE id < 1000 OR 6 NOT IN (SELECT id * n FROM blocked)) FROM generate_series(1, 4) n');

SET client_min_messages = warning;
DROP SCHEMA batch_subplans CASCADE;
