-- Tables for SQLsmith.  Each spans pages, but is small enough that most joins
-- end within the second that SQLsmith allows.

CREATE ROLE smith LOGIN;
ALTER ROLE smith SET log_statement = 'all';
GRANT CREATE ON SCHEMA public TO smith;
SET ROLE smith;

CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad');

-- Every type that has kernels, with NULLs, extremes and TOAST.
CREATE TABLE wide AS
SELECT i AS id,
       nullif(i % 40, 7) AS k,
       (i % 9 - 4)::int2 AS i2,
       CASE i % 97 WHEN 0 THEN 9223372036854775807 ELSE i % 50 END AS i8,
       nullif(i % 3, 2) = 0 AS flag,
       CASE i % 89 WHEN 0 THEN repeat('abc', 2000)
                   WHEN 1 THEN (SELECT string_agg(md5(j::text), '') FROM generate_series(1, 150) j)
                   WHEN 2 THEN NULL
                   ELSE 'wörd ' || i % 30 END AS words,
       i AS dropped,
       (i % 11 / 4.0)::float4 AS f4,
       CASE i % 83 WHEN 0 THEN 'NaN' ELSE i / 7::float8 END AS f8,
       CASE i % 79 WHEN 0 THEN 92233720368547758.07
                   WHEN 1 THEN 'Infinity'
                   ELSE round(i % 60 / 7.0, i % 4) END AS amount,
       date '2024-03-01' + i % 20 AS day,
       timestamp '2024-03-01' + i % 50 * interval '12 hours' AS moment,
       timestamptz '2024-03-01 UTC' + i % 50 * interval '12 hours' AS instant,
       md5((i % 25)::text)::uuid AS token,
       (enum_range(NULL::mood))[i % 4] AS mood,
       (i % 12)::char(4) AS code,
       (i % 15)::varchar(8) AS label,
       ARRAY[i % 5, i % 7] AS list
FROM generate_series(1, 400) i;
ALTER TABLE wide DROP dropped, ADD missing int DEFAULT 5, ADD PRIMARY KEY (id),
    ADD twice int8 GENERATED ALWAYS AS (k * 2) VIRTUAL;
CREATE INDEX ON wide (k);

CREATE TABLE narrow AS
SELECT i AS id, i * 7 % 100 AS k, (i % 30 / 4.0)::numeric(9, 2) AS amount
FROM generate_series(1, 1500) i;
CREATE INDEX ON narrow (k);
CREATE INDEX ON narrow USING brin (id) WITH (pages_per_range = 1);

CREATE TABLE parted (id int, k int, day date, words text) PARTITION BY RANGE (id);
CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (1) TO (150);
CREATE TABLE parted_rest (words text, day date, k int, id int);
ALTER TABLE parted ATTACH PARTITION parted_rest DEFAULT;
INSERT INTO parted SELECT id, k, day, words FROM wide;

CREATE TABLE secured AS SELECT id, k, i8, flag, f8, label FROM wide;
CREATE POLICY some_rows ON secured USING (k < 30 OR flag);
ALTER TABLE secured ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;

CREATE TABLE small AS SELECT * FROM wide WHERE id <= 12;

-- SQLsmith writes no GROUP BY or ORDER BY, and few joins on keys.
CREATE VIEW totals AS
SELECT count(*), sum(amount), avg(f8), min(day), max(i8) FROM wide WHERE k > 3;
CREATE VIEW groups AS
SELECT k, label, count(*), sum(amount), max(moment) FROM wide GROUP BY k, label;
CREATE VIEW spilled_groups AS
SELECT id, avg(amount), sum(k) FROM narrow GROUP BY id HAVING sum(k) < 9;
CREATE VIEW sorted_groups AS
SELECT day, count(DISTINCT k), min(words) FROM parted GROUP BY day;
CREATE VIEW joined AS
SELECT n.id, n.amount, s.k, s.words, s.day FROM narrow n JOIN small s ON n.k = s.id;
CREATE VIEW spilled_join AS
SELECT a.id, a.amount, b.k, b.amount AS other FROM narrow a JOIN narrow b ON a.id = b.id * 9;
CREATE VIEW top AS
SELECT id, k, amount, words FROM wide ORDER BY amount DESC, k LIMIT 20;

RESET ROLE;
VACUUM ANALYZE;

-- SQLsmith picks any operator, and gives it NULLs if no column has its types.
-- Most conditions would be folded away or be refused, so leave it only those
-- operators that our columns and its own catalog queries have a use for.
WITH used AS (
    SELECT atttypid FROM pg_attribute WHERE attrelid = 'wide'::regclass AND attnum > 0
    UNION SELECT unnest(ARRAY['oid', 'tid', 'name', '"char"', 'anyenum', 'anyarray']::regtype[])
)
DELETE FROM pg_operator
WHERE oprright NOT IN (TABLE used) OR oprleft NOT IN (TABLE used);
