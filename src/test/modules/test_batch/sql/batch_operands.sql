--
-- Preparing constants and parameters: when that happens, how long the result
-- is kept, and how much memory it can take.
--
SET max_parallel_workers_per_gather = 0;
SET work_mem = '4MB';
SET jit = off;
CREATE SCHEMA batch_operands;
SET search_path = batch_operands;

-- Called from a query's target list, this sees the state of that query.
CREATE FUNCTION get_memory_kb(context_name text) RETURNS bigint
LANGUAGE sql VOLATILE AS $$
  WITH contexts AS (SELECT * FROM pg_backend_memory_contexts)
  SELECT coalesce(sum(child.total_bytes), 0) / 1024
  FROM contexts parent JOIN contexts child
    ON child.path[parent.level] = parent.path[parent.level]
  WHERE parent.name = context_name
$$;

CREATE FUNCTION get_batched_rows(query text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  plan jsonb;
BEGIN
  EXECUTE 'EXPLAIN (ANALYZE, BATCHING, FORMAT JSON) ' || query INTO plan;
  RETURN sum(n::bigint) FROM jsonb_path_query(plan,
    'strict $.** ? (@."Node Type" == "Seq Scan")."Batched Rows"') n;
END $$;

CREATE TABLE items AS
  SELECT i, i % 20 + 1 AS id, 'k' || i AS label FROM generate_series(1, 200) i;
ANALYZE items;

-- An unchanged array is hashed once the searches have cost as much.  No single
-- scan here would justify that.
SELECT sum((SELECT count(*) FROM items WHERE i <> g AND
            id = ANY (ARRAY(SELECT generate_series(1, 10000))))),
       max(get_memory_kb('Batch operand')) > 100 AS hashed
FROM generate_series(1, 200) g;

-- An array that changes at each rescan is not hashed for searches that end early.
SELECT sum(n), max(kb) > 100 AS hashed
FROM generate_series(1, 20) g,
  LATERAL (SELECT ARRAY(SELECT generate_series(g, 10000)) OFFSET 0) a (ids),
  LATERAL (SELECT count(*), get_memory_kb('Batch operand') FROM items
           WHERE id + g = ANY (ids)) s (n, kb);

-- It is if they do not.
SELECT sum(n), max(kb) > 100 AS hashed
FROM generate_series(1, 20) g,
  LATERAL (SELECT ARRAY(SELECT generate_series(g + 20, 10000)) OFFSET 0) a (ids),
  LATERAL (SELECT count(*), get_memory_kb('Batch operand') FROM items
           WHERE id + g = ANY (ids)) s (n, kb);

-- A long text is not copied, and is left to the interpreter for a long time.
SELECT sum((SELECT count(*) FROM items WHERE i <> g AND
            label <> (SELECT repeat('x', 2000000)))),
       max(get_memory_kb('Batch execution')) < 500 AS small
FROM generate_series(1, 20) g;
SELECT length, get_batched_rows(format($$
    SELECT (SELECT count(*) FROM items
            WHERE length((SELECT repeat('x', %s))) > i + g)
    FROM generate_series(1, 20) g $$, length)) > 0 AS batched
FROM unnest('{2000,200000}'::int[]) length;

-- A new value is noticed even if it has the old one's address and length.
SELECT g,
  (SELECT count(*) FROM items WHERE i * 2 = ANY (ARRAY(SELECT generate_series(g * 50, g * 50 + 99)))) AS in_array,
  (SELECT count(*) FROM items WHERE label LIKE (SELECT 'k' || g % 3 || '%')) AS matching
FROM generate_series(1, 9) g;

-- So is one that only the aggregate above the scan uses.
SELECT g, (SELECT count(*) FILTER (WHERE label LIKE (SELECT 'k' || g % 3 || '%')) FROM items)
FROM generate_series(1, 9) g;

-- Expanded and compressed arrays, and ones that are stored out of line.
CREATE TABLE arrays (ids int[]);
INSERT INTO arrays SELECT array_agg(i % 7) FROM generate_series(1, 5000) i;
INSERT INTO arrays SELECT array_agg(hashint4(i)) || 3 FROM generate_series(1, 5000) i;
SELECT (SELECT count(*) FROM items WHERE id = ANY (ids)), count(*)
FROM arrays, generate_series(1, 5) GROUP BY 1 ORDER BY 1;
SET plan_cache_mode = force_generic_plan;
DO $$
DECLARE
  ids int[] := '{}';
BEGIN
  FOR n IN 1..1000 LOOP
    ids := ids || n * 2;
  END LOOP;
  RAISE NOTICE '%', (SELECT sum((SELECT count(*) FROM items WHERE i + g = ANY (ids)))
                     FROM generate_series(1, 20) g);
END $$;
RESET plan_cache_mode;

-- The limit on memory, 8MB here, holds for all partitions together.
CREATE TABLE parted (id int) PARTITION BY HASH (id);
SELECT format('CREATE TABLE parted_%s PARTITION OF parted FOR VALUES WITH (MODULUS 16, REMAINDER %1$s)', n)
FROM generate_series(0, 15) n \gexec
INSERT INTO parted SELECT i % 200 + 1 FROM generate_series(1, 3200) i;
ANALYZE parted;

SET debug_batch_execution = eager;
SELECT length, sum(n), max(kb) BETWEEN 1 AND 8192 AS bounded
FROM unnest('{40000,1000000}'::int[]) length,
  LATERAL (SELECT (SELECT count(*) FROM parted
                   WHERE id + g = ANY (ARRAY(SELECT generate_series(1, length)))),
             get_memory_kb('Batch execution')
           FROM generate_series(1, 3) g) s (n, kb)
GROUP BY 1 ORDER BY 1;

-- It holds for programs too, whether their scans finish or not.
SELECT string_agg('id + ' || n || ' > g', ' AND ') AS large_qual FROM generate_series(1, 150) n \gset
SELECT sum(n), max(kb) BETWEEN 1 AND 8192 AS bounded
FROM (SELECT (SELECT count(*) FROM parted WHERE :large_qual), get_memory_kb('Batch execution')
      FROM generate_series(0, 2) g) s (n, kb);
SELECT count(*) FILTER (WHERE found), max(kb) BETWEEN 1 AND 8192 AS bounded
FROM (SELECT EXISTS (SELECT FROM parted WHERE id = g AND :large_qual OFFSET 0),
        get_memory_kb('Batch execution')
      FROM generate_series(1, 100) g) s (found, kb);
RESET debug_batch_execution;

-- A large program waits for more rows than a small one.
SELECT copies, get_batched_rows(format(
    'SELECT (SELECT count(*) FROM items WHERE %s) FROM generate_series(1, %s) g',
    :'large_qual', copies)) > 0 AS batched
FROM unnest('{5,100}'::int[]) copies;

-- Compiling in mid-scan tolerates objects that have been dropped.
CREATE TABLE numbers AS SELECT generate_series(1, 2000) i;
BEGIN;
CREATE TYPE dropped_enum AS ENUM ('x');
CREATE DOMAIN dropped_domain AS int;
DECLARE in_constant CURSOR FOR SELECT i FROM numbers
  WHERE CASE WHEN i % 1000 = 1 THEN 'x'::dropped_enum END IS NOT NULL;
DECLARE in_array CURSOR FOR SELECT i FROM numbers
  WHERE i % 1000 = ANY ('{1,-2,-3}'::dropped_domain[]::int[]) AND 'x'::dropped_enum = ANY ((SELECT '{x}')::text[]::dropped_enum[]);
DECLARE in_cast CURSOR FOR SELECT i FROM numbers WHERE i::dropped_domain % 1000 = 1;
FETCH 1 FROM in_constant;
FETCH 1 FROM in_array;
FETCH 1 FROM in_cast;
DROP TYPE dropped_enum;
DROP DOMAIN dropped_domain;
FETCH ALL FROM in_constant;
FETCH ALL FROM in_array;
FETCH ALL FROM in_cast;
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA batch_operands CASCADE;
