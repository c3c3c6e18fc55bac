--
-- The table AM's batch interface, and the executor's choice of it
--
CREATE EXTENSION test_batch;

-- Whatever the block size, three of these rows fill a page.
CREATE FUNCTION fill(rel regclass, nrows int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('INSERT INTO %s SELECT i, repeat(''x'', %s) FROM generate_series(1, %s) i',
                 rel, current_setting('block_size')::int * 2 / 7, nrows);
END $$;

-- The pages hold {1 2 3}, no visible row, {7 9} and {10}.
CREATE TABLE pages (i int, pad text STORAGE PLAIN);
SELECT fill('pages', 10);
DELETE FROM pages WHERE i IN (4, 5, 6, 8);

SELECT what, steps, test_batch_walk('pages', steps) FROM (VALUES
  ('forward', 'nbnnnbnnbnbn'),
  ('backward', 'NBNBNNBNNNBN'),
  ('leaving batches early', 'bbbb'),
  ('leaving them early, backward', 'BBBB'),
  ('turning within a batch', 'bnnNNNn'),
  ('turning at its edge', 'bbNBnb'),
  ('turning at the end of the scan', 'bbbbNBB'),
  ('mixed with tuple fetches', 'btntnTNT'),
  ('ended by a tuple fetch', 'bTnN'),
  ('cleared or materialized', 'bcnmnmbcn'),
  ('rescanned', 'bnrnNbn')) AS v (what, steps);

-- Without page mode, or with scan keys, a batch is one tuple.
SELECT test_batch_walk('pages', 'bnbnbbB', mvcc => false);
SELECT test_batch_walk('pages', 'bnbnbbbb', at_least => 2);

CREATE TABLE counted (i int, pad text STORAGE PLAIN) USING batch_counted;
CREATE TABLE overriding (i int, pad text STORAGE PLAIN) USING batch_overriding;
CREATE TABLE absent (i int, pad text STORAGE PLAIN) USING batch_absent;
SELECT fill('counted', 12), fill('overriding', 12), fill('absent', 12);
SET debug_parallel_query = off;

-- Each variant of the scan node makes one call per page, and one at the end.
SELECT count(*), test_batch_fetches() FROM counted;
SELECT count(*), test_batch_fetches() FROM counted WHERE i > 2;
SELECT sum(j), test_batch_fetches() FROM (SELECT i + 1 AS j FROM counted OFFSET 0);
SELECT sum(j), test_batch_fetches() FROM (SELECT i + 1 AS j FROM counted WHERE i > 2 OFFSET 0);

-- No page is read before it is needed.
SELECT count(*), test_batch_fetches() FROM (SELECT FROM counted LIMIT 3);

SET debug_batch_execution = off;
SELECT count(*), test_batch_fetches() FROM counted;
RESET debug_batch_execution;

-- Other AMs get one call per row, and one at the end.
SELECT count(*), test_batch_fetches() FROM overriding;
SELECT count(*), test_batch_fetches() FROM absent;
SELECT sum(i), test_batch_fetches() FROM absent WHERE i > 2;

-- An extension that has taken a node over sees each of its rows.
CREATE TABLE plain AS SELECT generate_series(1, 2000) AS i;
SET enable_mergejoin = off;
SELECT query, test_batch_watch(query, 1, true) AS "real",
  test_batch_watch(query, 1, false) AS wrapper
FROM (VALUES
  ('SELECT count(*) FROM plain WHERE i > 10'),
  ('SELECT count(*) FROM plain WHERE md5(i::text) IS NOT NULL'),
  ('SELECT count(*) FROM plain a JOIN plain b USING (i)'),
  ('SELECT count(*) FROM (TABLE plain UNION ALL TABLE plain)')) v (query);
