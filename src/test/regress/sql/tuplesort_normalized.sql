--
-- Sorts on normalized keys
--
-- A sort uses normalized keys only if it knows the comparators of all its keys.
-- A leading xid8 key that is the same in every row thus gives the ordinary
-- quicksort and merge heap to compare with.
--
SET max_parallel_workers_per_gather = 0;
SET jit = off;

CREATE TYPE normsort_color AS ENUM ('red', 'blue');
ALTER TYPE normsort_color ADD VALUE 'green' BEFORE 'blue';

-- a pseudo-random number from 0 to range - 1, or NULL
CREATE FUNCTION normsort_hash(id int, seed int, range int) RETURNS int
RETURN nullif((hashint4extended(id, seed) & 2147483647) % (range + 1), range);

CREATE TEMP TABLE normsort AS
SELECT id, '0'::xid8 AS constant,
  (normsort_hash(id, 1, 9) - 4)::int2 AS few,
  hashint8extended(id, 2) AS wide,
  ('{-9223372036854775808, 0, 9223372036854775807}'::int8[])[1 + normsort_hash(id, 3, 3)] AS extreme,
  hashint4(id / 2)::oid AS unsigned,
  ('{0, -0, NaN, -1.5, 2, Infinity, -Infinity}'::float8[])[1 + normsort_hash(id, 4, 7)] AS float,
  round(normsort_hash(id, 5, 50) - 25, id % 3) AS scaled,
  1e20 + normsort_hash(id, 6, 4000) / 100.0 AS long_numeric,
  ('00000000000000ff' || lpad(to_hex(normsort_hash(id, 7, 900)), 16, '0'))::uuid AS uuid,
  ('a common prefix ' || normsort_hash(id, 8, 40) || ' and another one ' || id % 97) COLLATE "C" AS string,
  (repeat('ab', CASE WHEN id % 900 = 0 THEN 5000 ELSE 6 END) || id % 7) COLLATE "C" AS toasted,
  decode(repeat('00', normsort_hash(id, 9, 18)), 'hex') AS zeroes,
  ('x' || normsort_hash(id, 10, 5) || repeat(' ', id % 3))::bpchar AS padded,
  normsort_hash(id, 11, 20000) * interval '1 hour' AS span,
  (enum_range(NULL::normsort_color))[1 + normsort_hash(id, 12, 3)] AS color
FROM generate_series(1, 10000) id;

CREATE TEMP VIEW normsort_keys AS
SELECT format(pattern, name, direction) AS keys, format(pattern, name, '') AS columns
FROM unnest('{few, wide, extreme, unsigned, float, scaled, long_numeric, uuid,
              string, toasted, zeroes, padded, span, color}'::text[]) name,
     (VALUES ('%s %s', ''), ('%s %s', 'DESC NULLS LAST'), ('%s %s, id %% 3', 'NULLS FIRST'),
             ('id %% 3, %s %s', 'DESC')) v(pattern, direction);

-- Does "query" give the same rows, in the same order, with the extra key?
CREATE FUNCTION normsort_matches(query text, columns text, keys text) RETURNS bool
LANGUAGE plpgsql AS $$
DECLARE
  template text := 'SELECT array_agg(s::text) FROM (' || query || ' OFFSET 0) s';
  actual text[];
  expected text[];
BEGIN
  EXECUTE format(template, columns, keys) INTO actual;
  EXECUTE format(template, columns, 'constant, ' || keys) INTO expected;
  RETURN actual = expected;
END $$;

-- In memory, even ties are in quicksort's order.
SET work_mem = '64MB';
SELECT keys FROM normsort_keys
WHERE NOT normsort_matches('SELECT id FROM normsort ORDER BY %2$s', columns, keys);

-- That includes sorts of only the keys, which can be equal and yet differ.
SELECT name FROM unnest('{few, float, scaled, string, padded}'::text[]) name
WHERE NOT normsort_matches('SELECT %s FROM normsort ORDER BY %s', name, name);

-- On disk, the order of ties is unspecified, so compare ranks.
SET work_mem = '100kB';
SELECT keys FROM normsort_keys
WHERE NOT normsort_matches('SELECT rank() OVER (ORDER BY %2$s) FROM normsort ORDER BY id',
                           columns, keys);

-- Vary the number of runs from one to several per tape.
SET work_mem = '64kB';
SELECT row_count FROM generate_series(500, 10000, 500) row_count
WHERE NOT normsort_matches('SELECT id FROM normsort WHERE id <= ' || row_count || ' ORDER BY %2$s',
                           '', 'wide');
RESET work_mem;

-- Index entries with equal keys are in TID order, in memory and on disk.
SET enable_seqscan = off;
SET enable_bitmapscan = off;
CREATE INDEX normsort_index ON normsort (few DESC, color);
SELECT ARRAY(SELECT id FROM normsort ORDER BY few DESC, color) =
       ARRAY(SELECT id FROM normsort ORDER BY constant, few DESC, color, ctid) AS matches;
SET maintenance_work_mem = '64kB';
REINDEX INDEX normsort_index;
SELECT ARRAY(SELECT id FROM normsort ORDER BY few DESC, color) =
       ARRAY(SELECT id FROM normsort ORDER BY constant, few DESC, color, ctid) AS matches;
RESET enable_seqscan;
RESET enable_bitmapscan;

-- Duplicates are found across runs and within one; NULLs are distinct by default.
CREATE UNIQUE INDEX ON normsort ((-id % 9999));
RESET maintenance_work_mem;
CREATE UNIQUE INDEX ON normsort ((-id % 9999));
CREATE UNIQUE INDEX ON normsort (nullif(-id % 9999, -1)) NULLS NOT DISTINCT;
CREATE UNIQUE INDEX ON normsort (nullif(-id % 9999, -1));

DROP VIEW normsort_keys;
DROP TABLE normsort;
DROP FUNCTION normsort_hash, normsort_matches;
DROP TYPE normsort_color;
