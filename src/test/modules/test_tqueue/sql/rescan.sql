--
-- A Limit or EXISTS that has dismissed its workers can be run again
--
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
SET parallel_leader_participation = off;
SET cpu_tuple_cost = 1;
SET jit = off;
SET debug_parallel_query = off;

CREATE TABLE numbers AS SELECT generate_series(1, 20000) AS i;
ANALYZE numbers;
CREATE VIEW unsorted AS SELECT * FROM numbers OFFSET 1;
CREATE VIEW sorted AS SELECT * FROM numbers ORDER BY i OFFSET 1;
CREATE VIEW counts (n) AS VALUES (1), (15000), (3), (30000);

PREPARE direct AS
SELECT n, (SELECT count(DISTINCT i) FROM (SELECT * FROM unsorted LIMIT n) s),
       (SELECT max(i) FROM (SELECT * FROM sorted LIMIT n) s),
       (SELECT EXISTS (SELECT FROM unsorted WHERE i - n > 5000))
FROM counts;
EXPLAIN (COSTS OFF) EXECUTE direct;
EXECUTE direct;

-- These resume their Gather after a rescan, so its workers have to stay.
PREPARE resumed AS
WITH w AS MATERIALIZED (SELECT * FROM unsorted)
SELECT n, (SELECT count(*) FROM (SELECT * FROM w LIMIT n) s),
       (SELECT count(*) FROM (SELECT FROM counts LEFT JOIN unsorted ON true LIMIT c.n) s)
FROM counts c;
EXPLAIN (COSTS OFF) EXECUTE resumed;
EXECUTE resumed;
