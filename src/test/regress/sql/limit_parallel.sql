--
-- A LIMIT that changes between rescans of a parallel plan
--
CREATE TABLE limit_numbers WITH (parallel_workers = 2) AS
  SELECT generate_series(1, 1000) AS i;
ANALYZE limit_numbers;

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
-- The leader's copy of the plan must not supply the rows that workers omit.
SET parallel_leader_participation = off;

-- Gather
PREPARE unsorted AS
  SELECT n, (SELECT count(*) FROM (SELECT FROM limit_numbers WHERE i > 0 LIMIT n) q)
  FROM (VALUES (1), (900), (NULL), (5)) v (n);
EXPLAIN (COSTS OFF) EXECUTE unsorted;
EXECUTE unsorted;

-- Gather Merge, whose workers also use the bound for a top-N sort
PREPARE sorted AS
  SELECT n, (SELECT max(i) FROM (SELECT i FROM limit_numbers ORDER BY i LIMIT n) q)
  FROM (VALUES (1), (900), (NULL), (5)) v (n);
EXPLAIN (COSTS OFF) EXECUTE sorted;
EXECUTE sorted;

DROP TABLE limit_numbers;
