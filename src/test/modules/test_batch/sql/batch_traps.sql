--
-- Inputs on which a batched executor is apt to differ from the row-at-a-time
-- one.  The expected output is the same with debug_batch_execution = off.
--
SET debug_batch_execution = eager;
SET max_parallel_workers_per_gather = 0;
SET enable_sort = off;
CREATE SCHEMA batch_traps;
SET search_path = batch_traps;
\pset format unaligned
\pset null NULL
\set VERBOSITY terse

--
-- Floats
--

-- NaN equals itself and sorts highest; -0 equals 0.
CREATE TABLE floats (id int, f float8, r float4);
INSERT INTO floats SELECT id, v, v
  FROM unnest('{NaN,-Infinity,0,-0,Infinity,NULL,1}'::float8[])
       WITH ORDINALITY u (v, id);
SELECT array_agg(f) FROM floats WHERE f <> 'NaN';
SELECT array_agg(f) FROM floats WHERE f = 'NaN';
SELECT array_agg(r) FROM floats WHERE r > 'Infinity'::float8;
SELECT array_agg(f) FROM floats WHERE f IN ('-0', 'NaN');
SELECT min(f), max(f), min(r), max(r) FROM floats WHERE id <= 2;
SELECT min(f), max(f), sum(f) FROM floats WHERE id = 1;
-- Of equal values, min and max keep the later, and a group the earlier.
SELECT min(f), max(f), min(r), max(r) FROM floats WHERE f = 0;
SELECT f, count(*) FROM floats WHERE f = 0 GROUP BY f;
-- A sum starts from its first input, and an average from 0.
SELECT sum(f), sum(r), avg(f) FROM floats WHERE id = 4;

-- A sum is never reassociated.
CREATE TABLE addends (g int, f float8);
INSERT INTO addends SELECT 1, unnest('{1e16,1,1,1,1,1,1,1,-1e16,1,1,1,1,1,1,1}'::float8[]);
SELECT sum(f), sum(f::float4), avg(f) FROM addends;
SELECT g, sum(f) FROM addends GROUP BY g;

-- avg overflows in a sum of squares that it does not use.
SELECT sum(f * 1e150) FROM addends;
SELECT avg(f * 1e150) FROM addends;
SELECT sum(f * 1e-200 * 1e-200) FROM addends;

--
-- Numerics
--

CREATE TABLE numerics (id int, pad text, n numeric);
INSERT INTO numerics SELECT id, repeat('x', id::int), v
  FROM unnest('{1.0,1.000,1.00,-2.5,0.00001,9223372036854775807,1e40,NULL,
                Infinity,-Infinity,NaN}'::numeric[]) WITH ORDINALITY u (v, id);
-- The digits lie at every alignment, and the scale is each row's own.
SELECT n, n + 0.10, n * 2.0, n * n FROM numerics WHERE n * n > 0;
SELECT min(n), max(n), sum(n), avg(n) FROM numerics WHERE n = 1;
SELECT n, count(*) FROM numerics WHERE n = 1 GROUP BY n;
-- A sum's scale is the largest among the rows that were added.
SELECT sum(n) FILTER (WHERE id = 1) AS one, sum(n) FILTER (WHERE id < 5) AS four,
       sum(CASE WHEN id = 3 THEN n ELSE 0 END) AS one_arm,
       sum(CASE WHEN id = 0 THEN n ELSE 0 END) AS other_arm
  FROM numerics;
SELECT sum(n) FILTER (WHERE id <= 8) AS finite, sum(n) FILTER (WHERE id <= 9) AS infinite,
       sum(n) FILTER (WHERE id <= 10) AS both_infinities, min(n), max(n)
  FROM numerics;

--
-- Aggregates
--

CREATE TABLE ints (i int, b bigint, z int);
INSERT INTO ints SELECT i, 9223372036854775807, nullif(i % 3, 2) FROM generate_series(1, 10) i;
-- Aggregates that look alike, or share a state
SELECT count(*), count(*) FILTER (WHERE i > 7), count(z) FROM ints;
SELECT avg(i), stddev(i), avg(i::numeric), stddev(i::numeric) FROM ints;
SELECT avg(i::float8), stddev(i::float8), var_pop(i::float8) FROM ints;
SELECT sum(b), avg(b), variance(b) FROM ints;
SELECT count(*), sum(i), min(i), bool_and(z = 0) FROM ints WHERE i < 0;
-- A row that FILTER rejects cannot fail in the arguments, yet makes a group.
SELECT z, count(*), sum(6 / z) FILTER (WHERE z <> 0) FROM ints GROUP BY z ORDER BY z;
-- These take rows one at a time, from a batched scan.
SELECT count(DISTINCT z), array_agg(i ORDER BY -i) FROM ints WHERE i > 6;
SELECT z, sum(i) FROM ints WHERE i > 6 GROUP BY ROLLUP (z) ORDER BY 2, 1;

-- Of equal texts the later is kept, with its header.  A numeric's header is
-- expanded once there is a second row.
CREATE TABLE labels AS SELECT i, 'k9'::text AS s, 'k9'::char(3) AS c, (500 - i)::numeric AS n
  FROM generate_series(1, 200) i;
SELECT pg_column_size(max(CASE WHEN i = 200 THEN 'k9' ELSE s END)) AS constant_last,
       pg_column_size(min(CASE WHEN i < 200 THEN 'k9' ELSE s END)) AS stored_last,
       pg_column_size(max(CASE WHEN i = 200 THEN substr(s, 1, 2) ELSE s END)) AS computed_last,
       pg_column_size(max(CASE WHEN i = 200 THEN 'k9'::char(3) ELSE c END)) AS padded,
       pg_column_size(max(n)) AS first_of_many,
       pg_column_size(max(n) FILTER (WHERE i = 7)) AS only_row
  FROM labels;
SELECT i % 2, pg_column_size(max(CASE WHEN i = 200 THEN 'k9' ELSE s END)), pg_column_size(max(n))
  FROM labels GROUP BY 1;

-- Kernels and JIT-compiled code put groups in the same table.
BEGIN;
SET LOCAL debug_batch_execution = on;
SET LOCAL jit_above_cost = 0;
CREATE TABLE fractions AS SELECT (i % 9 + 1) * 0.1 AS a, (i % 9 + 1) * 0.1 AS b
  FROM generate_series(1, 9000) i;
ANALYZE fractions;
SELECT count(*) FROM (SELECT a, b FROM fractions GROUP BY a, b) g;
SELECT count(*) FROM fractions JOIN (SELECT DISTINCT a, b FROM fractions) d USING (a, b);
COMMIT;

--
-- Arrays and three-valued logic
--

SELECT count(*) FROM ints WHERE z = ALL ('{}');
SELECT count(*) FROM ints WHERE NOT z = ANY ('{}');
SELECT count(*) FROM ints WHERE (z = ALL (NULL::int[])) IS NULL;
SELECT z, count(*) FILTER (WHERE z IN (1, NULL)) AS "in",
       count(*) FILTER (WHERE z NOT IN (1, NULL)) AS not_in,
       count(*) FILTER (WHERE (z NOT IN (1, 3, 4, 5, 6, 7, 8, 9, NULL)) IS NULL) AS unknown
  FROM ints GROUP BY z ORDER BY z;

--
-- Which error is raised, and whether one is
--

-- z is NULL where i is 2.  A filter stops at NULL, but a nested AND goes on.
SELECT count(*) FROM ints WHERE z >= 0 AND 10 / (i - 2) > 0;
SELECT count(*) FROM ints WHERE (z >= 0 AND 10 / (i - 2) > 0) IS TRUE;
SELECT count(*) FROM ints WHERE 10 % (i - 2) > 0;
SELECT count(*) FROM ints WHERE i = 2 OR 10 / (i - 2) > 0;
SELECT sum(CASE WHEN i <> 2 THEN 10 / (i - 2) END), sum(coalesce(i, i / 0)) FROM ints;
-- A failing row just after the LIMIT, and just before it
SELECT i FROM ints WHERE 10 / (3 - i) > 0 LIMIT 2;
SELECT i FROM ints WHERE 10 / (3 - i) > 0 LIMIT 3;
-- Of two errors, the earlier row's wins, not the earlier expression's.
SELECT count(*) FROM ints WHERE 10 / (i - 5) < 99 AND i + 2147483644 + 0 > 0;
SELECT sum(10 / (i - 5)), sum(i + 2147483644) FROM ints;
SELECT sum(10 / (i - 5)), sum((i * 0 + 1) * 1e308::float8) FROM ints;
SELECT count(*) FROM ints WHERE (-b - 1) / (i - 2) < 0;
-- An InitPlan runs only if a row needs it.
SELECT count(*) FROM ints WHERE i > 0 OR i = (SELECT i FROM ints);
SELECT count(*) FROM ints WHERE i > 1 OR i = (SELECT i FROM ints);

-- A later clause does not hide rows from an earlier function, and none is
-- called ahead of the LIMIT.
CREATE FUNCTION seen(i int) RETURNS bool LANGUAGE plpgsql IMMUTABLE COST 0.1
  AS $$ BEGIN RAISE NOTICE 'saw %', i; RETURN true; END $$;
SELECT i FROM ints WHERE i > 2 AND seen(i) LIMIT 1;
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF)
SELECT i FROM ints WHERE z = 0 LIMIT 2;

-- Rows that a policy hides reach no function and raise no error.
CREATE ROLE regress_batch_traps IN ROLE pg_read_all_data;
ALTER TABLE ints ENABLE ROW LEVEL SECURITY;
CREATE POLICY p ON ints USING (i > 8);
SET ROLE regress_batch_traps;
SELECT sum(i) FROM ints WHERE seen(i) AND 10 / (i - 2) > 0;
RESET ROLE;
DROP ROLE regress_batch_traps;

--
-- Row layouts
--

CREATE TABLE layout (t text, gone1 int8, gone2 text, id int2, c "char", d int8);
INSERT INTO layout SELECT repeat('t', i * 50), i, 'gone', i, 'c', nullif(i, 2)
  FROM generate_series(1, 4) i;
ALTER TABLE layout DROP gone1, DROP gone2, ADD added int DEFAULT 7,
  ADD label text DEFAULT 'old', ADD empty int,
  ADD twice int8 GENERATED ALWAYS AS (id * 2) VIRTUAL NOT NULL;
UPDATE layout SET added = NULL, label = NULL WHERE id = 3;
INSERT INTO layout (id, d, added, label) VALUES (5, 5, 100, 'new');
ALTER TABLE layout ADD NOT NULL d NOT VALID;
-- A missing value is not NULL, nor is a NULL the missing value.
SELECT count(added), sum(added), count(empty), sum(twice) FROM layout;
SELECT id FROM layout WHERE added IS NULL;
SELECT label, count(*) FROM layout WHERE added = 7 OR d > 0 GROUP BY label ORDER BY label;
-- NOT NULL may be untrue.
SELECT count(d), sum(d), min(d) FROM layout WHERE twice > 0;
-- System columns and whole rows, after only some columns were read
SELECT ctid, tableoid::regclass, layout FROM layout WHERE id = 5 AND ctid > '(0,1)';

-- Compressed and external values, read, skipped, and tested for NULL
CREATE TABLE toasted (inline text, outside text STORAGE EXTERNAL, id int);
INSERT INTO toasted VALUES ('ab', 'ab', 1), (repeat('ab', 2000), NULL, 2),
  (NULL, repeat('ab', 2000), 3), (repeat('ab', 2000), repeat('ab', 2000), 4);
SELECT array_agg(id) FROM toasted WHERE inline = outside;
SELECT array_agg(id) FROM toasted WHERE inline LIKE '%ba%' OR outside LIKE '%bab';
SELECT count(inline), count(outside), sum(id) FROM toasted WHERE outside IS NOT NULL;
SELECT count(*) FROM toasted GROUP BY coalesce(inline, outside) ORDER BY 1;

-- Partitions with their columns in different orders
CREATE TABLE parted (k int, t text, v int8) PARTITION BY LIST (k);
CREATE TABLE parted1 (v int8, t text, k int);
ALTER TABLE parted ATTACH PARTITION parted1 FOR VALUES IN (1);
CREATE TABLE parted2 PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT i % 2, 't' || i % 3, i FROM generate_series(1, 12) i;
SELECT t, sum(k), sum(v) FROM parted WHERE v > 1 GROUP BY t ORDER BY t;

--
-- Strings and dates
--

CREATE TABLE strings (c bpchar, padded char(4), t text);
INSERT INTO strings SELECT v, v, v FROM unnest('{"ab ",ab,aba,a%,""}'::text[]) v;
-- LIKE sees the padding that equality ignores.
SELECT count(*) FILTER (WHERE padded = 'ab') AS equal,
       count(*) FILTER (WHERE padded LIKE 'ab') AS "like",
       count(*) FILTER (WHERE padded LIKE '%b  ') AS like_padded,
       count(*) FILTER (WHERE t = 'ab') AS text_equal,
       count(*) FILTER (WHERE t = padded) AS mixed
  FROM strings;
-- A group's key is the first spelling seen.
SELECT octet_length(c), count(*) FROM strings WHERE c = 'ab' GROUP BY c;
-- A pattern's pieces do not overlap, and a bad escape fails only if reached.
SELECT count(*) FILTER (WHERE t LIKE 'ab%ba') AS ends,
       count(*) FILTER (WHERE t LIKE '%ab%ba%') AS pieces,
       count(*) FILTER (WHERE t LIKE 'a\%') AS escaped,
       count(*) FILTER (WHERE t LIKE '%%') AS anything,
       count(*) FILTER (WHERE t LIKE 'z\') AS unreached
  FROM strings;
SELECT count(*) FROM strings WHERE t LIKE 'a\';

-- Dates beyond the range of timestamps, and a change of time zone
CREATE TABLE dates (d date);
INSERT INTO dates VALUES ('-infinity'), ('2000-01-01'), ('2000-01-02'), ('300000-01-01'), ('infinity');
SELECT count(*) FILTER (WHERE d < '2000-01-01 00:00:00.000001'::timestamp) AS before,
       count(*) FILTER (WHERE d = '2000-01-01 12:00'::timestamp) AS noon,
       count(*) FILTER (WHERE d < 'infinity'::timestamp) AS finite,
       count(*) FILTER (WHERE d > '294276-12-31 23:59'::timestamp) AS beyond
  FROM dates;
SELECT count(*) FROM dates WHERE d::timestamp > '2000-01-01';
SELECT count(*) FROM dates WHERE extract(year FROM d) > 2000;
SELECT count(*) FROM dates WHERE d + interval '1 day' > '2000-01-01';
SELECT d + interval '1 day' < '2000-01-03' AS soon FROM dates WHERE d + interval '1 day' > '1999-01-01' LIMIT 2;
PREPARE early AS SELECT count(*) FROM dates WHERE d < '2000-01-02 00:00+00'::timestamptz;
SET TimeZone = 'UTC';
EXECUTE early;
SET TimeZone = 'Asia/Tokyo';
EXECUTE early;

-- A user's cast can make a date or a timestamp of an integer.
BEGIN;
CREATE CAST (int4 AS date) WITHOUT FUNCTION;
CREATE CAST (int8 AS timestamp) WITHOUT FUNCTION;
SELECT count(*) FROM ints WHERE i::date < '2000-01-05'::timestamp;
SELECT count(*) FROM ints WHERE i::int8::timestamp < '2000-01-01 00:00+00'::timestamptz;
ROLLBACK;

--
-- Scans that restart, turn around, or outlive a page
--

CREATE TABLE pages (i int, t text) WITH (fillfactor = 10);
INSERT INTO pages SELECT i, 'key ' || i % 2 || ' row ' || i FROM generate_series(1, 200) i;
SELECT substr(t, 1, 5) AS key, min(t), max(t) FROM pages GROUP BY 1 ORDER BY 1;
-- A rescan forgets the parameters, the rest of the page, groups and bounds.
SELECT o, (SELECT count(*) FROM pages WHERE i > o),
       (SELECT i FROM pages WHERE i > o LIMIT 1) AS first,
       (SELECT sum(i) FROM pages WHERE i > o GROUP BY i > 0),
       (SELECT i FROM pages WHERE i > o ORDER BY i + 0 LIMIT 1) AS least
  FROM (VALUES (3), (198), (1), (NULL)) v (o);
BEGIN;
DECLARE c SCROLL CURSOR FOR SELECT i FROM pages WHERE i % 7 = 0;
FETCH 3 FROM c;
FETCH BACKWARD 2 FROM c;
FETCH 2 FROM c;
UPDATE pages SET t = 'current' WHERE CURRENT OF c RETURNING i;
FETCH c;
FETCH LAST FROM c;
FETCH BACKWARD FROM c;
COMMIT;
-- A statement does not see the rows that it adds.
INSERT INTO pages SELECT * FROM pages WHERE i > 190;
SELECT count(*), sum(i) FROM pages WHERE i > 190;

-- A product's scale comes from its own row, not from others on the page.
CREATE TABLE products AS
  SELECT * FROM (VALUES (0, 1.125, 2.25), (1, 1.5, 2), (1, 3, 4), (2, 0.001, 0.5)) v (k, a, b);
SELECT sum(a * b) FILTER (WHERE k = 1), max(a * b), sum(a + b) FILTER (WHERE k = 1) FROM products;

-- A right join has no rows matched ahead of a change of time zone.
CREATE TABLE evenings AS
  SELECT timestamptz '2020-01-01 20:00+00' + i * interval '2 days' AS at FROM generate_series(0, 999) i;
CREATE TABLE days AS SELECT date '2020-01-01' + i AS day FROM generate_series(0, 5) i;
ANALYZE evenings, days;
BEGIN;
SET LOCAL debug_batch_execution = eager;
SET LOCAL enable_mergejoin = off;
SET LOCAL enable_nestloop = off;
SET LOCAL cursor_tuple_fraction = 1;
SET LOCAL timezone = 'UTC';
DECLARE c CURSOR FOR
  SELECT day - date '2020-01-01' AS n, at IS NOT NULL AS matched FROM evenings RIGHT JOIN days ON at::date = day;
MOVE 1 IN c;
SET LOCAL timezone = 'Asia/Tokyo';
FETCH ALL FROM c;
COMMIT;

-- A join that is compiled in mid-scan hashes as it did when it started.
BEGIN;
SET LOCAL debug_batch_execution = on;
SET LOCAL enable_mergejoin = off;
SET LOCAL enable_nestloop = off;
CREATE OPERATOR === (FUNCTION = int4eq, LEFTARG = int, RIGHTARG = int, COMMUTATOR = ===, HASHES);
CREATE OPERATOR CLASS dropped_ops FOR TYPE int USING hash AS OPERATOR 1 ===, FUNCTION 1 hashint4(int);
CREATE TABLE probes AS SELECT generate_series(1, 2000) i;
CREATE TABLE builds AS SELECT generate_series(1, 2000, 1000) i;
ANALYZE probes, builds;
DECLARE joined CURSOR FOR SELECT p.i FROM probes p JOIN builds b ON p.i === b.i;
FETCH 1 FROM joined;
DROP OPERATOR FAMILY dropped_ops USING hash;
FETCH ALL FROM joined;
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA batch_traps CASCADE;
