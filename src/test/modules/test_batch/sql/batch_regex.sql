--
-- Kernels for regular expressions, compared with the interpreter.
--
SET max_parallel_workers_per_gather = 0;
SET jit = off;
CREATE SCHEMA batch_regex;
SET search_path = batch_regex;
\pset format unaligned
\set VERBOSITY terse

CREATE TABLE strings AS
  SELECT i, CASE WHEN i % 97 <> 0 THEN
           left(digest, i % 33) ||
           (ARRAY['needle', 'NeedLe', ' needle ', 'needl', E'\nneedle\n', 'ab-123-4567',
                  'foobaz', 'barbaz', '', 'a',
                  CASE getdatabaseencoding() WHEN 'UTF8'
                    THEN convert_from('\x6ec3a9e4b8ad646c65', getdatabaseencoding())
                    ELSE 'nudle' END])[1 + i % 11] ||
           left(reverse(digest), i % 29) ||
           CASE WHEN i % 500 = 0 THEN repeat('compressed needle', 1000) ELSE '' END
         END COLLATE "C" AS s
  FROM generate_series(0, 2000) i,
    LATERAL (SELECT left(encode(sha256(int4send(i)), 'hex'), 32)) h (digest)
  UNION ALL VALUES (-1, '');
ANALYZE strings;

-- Report whether both executors give the same values for an expression, and how
-- many of the rows are computed by kernels.
CREATE FUNCTION compare(expression text, OUT same bool, OUT batched text)
LANGUAGE plpgsql AS $$
DECLARE
  query text := format('SELECT i, %s AS v FROM strings WHERE (%s) IS NOT NULL',
                       expression, expression);
  summary text := format('SELECT array_agg(q) FROM (%s OFFSET 0) q', query);
  expected text;
  actual text;
  scan jsonb;
BEGIN
  SET LOCAL debug_batch_execution = off;
  EXECUTE summary INTO expected;
  SET LOCAL debug_batch_execution = eager;
  EXECUTE summary INTO actual;
  same := actual IS NOT DISTINCT FROM expected;

  EXECUTE 'EXPLAIN (ANALYZE, BATCHING, FORMAT JSON) ' || query INTO scan;
  scan := scan -> 0 -> 'Plan';
  batched := CASE WHEN coalesce((scan ->> 'Batched Rows')::int, 0) = 0 THEN 'none'
                  WHEN (scan ->> 'Undecided Rows')::int * 4 <
                       (scan ->> 'Batched Rows')::int THEN 'most'
                  ELSE 'some' END;
END $$;

-- Every kernel, on patterns of each kind.
SELECT call, bool_and(same) AS same, string_agg(DISTINCT batched, ', ') AS batched
FROM unnest(ARRAY[
       's ~ %L', 's !~ %L', 's ~* %L', 's !~* %L', 's::bpchar ~ %L',
       'regexp_like(s, %L)', 'regexp_like(s, %L, ''in'')',
       'substring(s FROM %L)', 'regexp_substr(s, %L)', 'regexp_substr(s, %L, 1, 1)',
       'regexp_match(s, %L)', 'regexp_match(s, %L, ''i'')',
       'regexp_count(s, %L)', 'regexp_count(s, %L, 1, ''i'')',
       'regexp_replace(s, %L, ''-'')', 'regexp_replace(s, %L, ''<\1\&>'', ''gi'')',
       'regexp_replace(s, %L, substr(s, 1, 3), ''g'')']) WITH ORDINALITY c (call, n),
  unnest(ARRAY['needle', '\mneedle\M', '^[0-9]', '[a-f]{2}$', 'n(.)(.)dle', '(foo|bar)(x)?baz',
               '(x)?ne+?', '\d{3}-(\d{4})', '(\d*)', '^$']) pattern,
  compare(format(call, pattern))
GROUP BY n, call ORDER BY n;

SELECT expression, same, batched
FROM unnest(ARRAY[
       $$ s SIMILAR TO '%(foo|bar)baz%' $$,
       $$ substring(s SIMILAR '%#"ne+dle#"%' ESCAPE '#') $$,
       $$ substring(s FROM 'n..dle') = 'needle' $$,
       $$ regexp_replace(s, '\d', '', 'g') ~ '^[a-f]{4}n' $$,
       $$ s ~ (SELECT 'ne+dle') $$,
       -- The interpreter takes these.
       $$ s ~ '(e)\1' $$,
       $$ s ~ 'ne(?=edle)' $$,
       $$ s ~ (SELECT '([0-9a-f])\1') $$,
       $$ regexp_count(s, (SELECT '(?<!ab)[0-9]')) $$,
       $$ s ~ ('e{' || i % 3 || '}') $$,
       $$ regexp_count(s, 'e', 2) $$]) expression,
  compare(expression);

SET debug_batch_execution = eager;

-- Errors are raised only if a row reaches the call.
SELECT count(*) FROM strings WHERE CASE WHEN i < -1 THEN regexp_like(s, '(') END;
SELECT count(*) FROM strings WHERE CASE WHEN i > 1000 THEN regexp_like(s, '(') END;
SELECT count(*) FROM strings WHERE CASE WHEN i < -1 THEN regexp_like(s, 'a', 'z') END;
SELECT count(*) FROM strings WHERE regexp_like(s, 'a', 'z');
SELECT count(*) FROM strings WHERE regexp_count(s, 'a', 1, 'g') > 0;
SELECT count(*) FROM strings WHERE regexp_count(s, 'a', 0) > 0;

-- A kernel compiles no pattern.
SELECT i FROM strings WHERE i = 0 OR regexp_like(s, 'never compiled') LIMIT 1;
SELECT count(*) FROM pg_backend_memory_contexts WHERE ident = 'never compiled';

-- The interpreter evicts the kernel's pattern from the cache between batches.
SELECT count(*), sum(regexp_count(s, 'e|' || i)) FROM strings WHERE s ~ 'ne+dle';

-- A row that a LIMIT never reaches would take exponential time.
CREATE TABLE slow_strings AS
  SELECT i, CASE WHEN i = 10 THEN repeat('a', 201) || 'b' ELSE 'aab' END AS s
  FROM generate_series(1, 10) i;
SELECT '^(a*)(a*)(a*)(a*)(a*)(a*)\1\2\3\4\5\6b$' AS pattern \gset
SELECT 'aab' ~ :'pattern' AS compiled;
SET plan_cache_mode = force_generic_plan;
PREPARE search AS SELECT i FROM slow_strings WHERE s ~ $1 LIMIT 2;
EXECUTE search(:'pattern');

-- Rows that take quadratic time fall back.
TRUNCATE strings;
INSERT INTO strings SELECT i, repeat('a', 1500) FROM generate_series(1, 10) i;
SELECT expression, same, batched
FROM unnest(ARRAY[$$ regexp_count(s, 'a.*c|a') $$, $$ regexp_count(s, 'ac|a') $$]) expression,
  compare(expression);

SET client_min_messages = warning;
DROP SCHEMA batch_regex CASCADE;
