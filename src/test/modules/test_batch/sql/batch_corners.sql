-- Rare paths, each compared with the interpreter.
SET max_parallel_workers_per_gather = 0;
CREATE SCHEMA batch_corners;
SET search_path = batch_corners;
\pset format unaligned
\pset tuples_only on

CREATE FUNCTION outcome(query text, mode text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
	r record;
	result text[] := '{}';
BEGIN
	PERFORM set_config('debug_batch_execution', mode, true);
	FOR r IN EXECUTE query LOOP
		result := result || r::text;
	END LOOP;
	RETURN ARRAY(SELECT unnest(result) ORDER BY 1);
END $$;

-- The number of rows if both ways agree, and what was not batched.
CREATE FUNCTION compare(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	expected text[] := outcome(query, 'off');
	plan jsonb;
BEGIN
	IF outcome(query, 'eager') <> expected THEN
		RETURN 'the results differ';
	END IF;
	EXECUTE 'EXPLAIN (ANALYZE, BATCHING, FORMAT JSON) ' || query INTO plan;
	RETURN concat_ws(', ', cardinality(expected),
		jsonb_path_query_first(plan, 'strict $.**."Not Batched"'));
END $$;

CREATE TABLE t AS
SELECT n, (ARRAY['', 'a', 'abc', 'abcdef', 'a' || chr(CASE getdatabaseencoding() WHEN 'UTF8' THEN 233 ELSE 120 END) || 'c', NULL])[n % 6 + 1] AS s,
	CASE n WHEN 1 THEN 'infinity' WHEN 2 THEN NULL ELSE date '2000-01-01' + n * 37 END AS d,
	timestamp '1999-12-01' + n * interval '1000 hours 7 minutes' AS ts,
	(n / 7.0)::float4 AS r, n * 0.0000000001 AS tiny, n * 150000000000000001::numeric AS huge,
	n::text::xid AS x
FROM generate_series(1, 60) n;
ANALYZE t;

SELECT condition, compare('SELECT n FROM t WHERE ' || condition) FROM (VALUES
	($$substr(s, 2, 2) = 'bc'$$),
	($$substring(s, n % 4 - 1, n % 5) = 'a'$$),
	($$substr(s, 3, 2147483647) = 'c'$$),
	($$length(s) = 3$$),
	($$s LIKE 'a%%c'$$),
	($$s LIKE (SELECT 'a_c')$$),
	($$CASE WHEN n > 1 THEN d - date '2001-01-01' > 0 END$$),
	($$extract(year FROM d) > 2003$$),
	($$extract(dow FROM d) = 3$$),
	($$extract(hour FROM ts) < 9$$),
	($$extract(minute FROM ts::timestamptz) < 9$$),
	($$date_trunc('month', ts) = '2000-01-01'$$),
	($$date_trunc('week', ts::timestamptz) < '2001-01-01'$$),
	($$d < CURRENT_DATE AND ts < LOCALTIMESTAMP AND ts < CURRENT_TIMESTAMP AND ts < now()$$),
	($$ts < LOCALTIMESTAMP(0)$$),
	($$r::float8 > 3$$),
	($$tiny * tiny > 0.000000000000000001$$),
	($$huge::float8 > 1e18$$),
	($$CASE WHEN n > 5 THEN huge ELSE tiny END > 1$$),
	($$coalesce(x, '1') IS NOT NULL$$),
	($$CASE WHEN n > 5 THEN t END IS NULL$$),
	($$make_interval(n, 1, 1, 1) > '9 years'$$)) v (condition);

-- Errors are the interpreter's.
SET debug_batch_execution = eager;
SELECT count(*) FROM t WHERE substr(s, 1, 30 - n) = 'a';
SELECT count(*) FROM t WHERE d - date '2001-01-01' > 0;
SELECT count(*) FROM t WHERE extract(hour FROM d) = 0;
RESET debug_batch_execution;

-- Patterns and sets that change at each rescan
SELECT compare($$SELECT (SELECT count(*) FROM t WHERE s LIKE p) FROM unnest('{a%,%c,a_c,z\\}'::text[]) p$$);
SELECT compare($$SELECT (SELECT count(*) FROM t WHERE n = ANY (a))
	FROM (VALUES ('{1,2}'::int[]), ('{3,70}')) v (a)$$);

-- A variable of PL/pgSQL, in a generic plan
CREATE FUNCTION below(bound int) RETURNS bigint LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET debug_batch_execution = eager
AS $$ BEGIN RETURN (SELECT count(*) FROM t WHERE n < bound); END $$;
SELECT below(10), below(20), below(NULL);

-- A state that is made from computed text
SELECT compare('SELECT max(substr(s, 2, 2)) FROM t WHERE n % 6 < 4');

-- A parameter that is stored out of line
CREATE TABLE toasted (s text STORAGE EXTERNAL);
INSERT INTO toasted VALUES (repeat('a', 50000));
SELECT compare('SELECT (SELECT count(*) FROM t WHERE t.s < toasted.s) FROM toasted');
SELECT compare('SELECT length(min(s)) FROM (TABLE toasted UNION ALL SELECT s FROM t) u');

-- Too much to compile
SELECT compare('SELECT n FROM t WHERE ' || string_agg(format('n + %s = 70', i), ' OR '))
FROM generate_series(1, 300) i;
SELECT compare(format('SELECT n FROM t WHERE r > ANY (%L::float4[])', array_agg(i)))
FROM generate_series(1, 600) i;

SET enable_sort = off;
SELECT compare('SELECT count(*) FROM t GROUP BY n % 2, n % 3, n % 4, n % 5, n % 6, s');
SELECT compare('SELECT count(*) FROM t GROUP BY x');

-- Sizes at which we prefetch
CREATE TABLE pages (n int, pad text STORAGE PLAIN) WITH (fillfactor = 10);
INSERT INTO pages SELECT i * 7 % 1100, repeat('x', current_setting('block_size')::int / 10)
FROM generate_series(1, 1100) i;
CREATE INDEX ON pages (n);
ANALYZE pages;
SELECT count(*), sum(n) FROM pages WHERE pad <> '';
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT count(pad), sum(n) FROM pages WHERE n >= 100;
RESET enable_seqscan;
CREATE TABLE many AS SELECT generate_series(1, 51000) AS n;
ANALYZE many;
SET work_mem = '64MB';
SELECT compare('SELECT count(*), sum(a) FROM (SELECT avg(n) AS a FROM many GROUP BY n % 10000) g');
SELECT compare('SELECT count(*) FROM many a JOIN many b USING (n)');

SET client_min_messages = warning;
DROP SCHEMA batch_corners CASCADE;
