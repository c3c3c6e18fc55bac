--
-- Which plans may have a backlog, and EXPLAIN (QUEUES)
--
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET min_parallel_index_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
SET parallel_leader_participation = off;
SET cpu_tuple_cost = 1;
SET jit = off;
SET work_mem = '1MB';
SET debug_parallel_query = off;

CREATE TABLE t WITH (parallel_workers = 2) AS SELECT generate_series(1, 1000) AS i;
ANALYZE t;

-- The planner cannot move anything below this view's Gather.
CREATE VIEW gathered AS SELECT * FROM t OFFSET 1;

CREATE FUNCTION backlog_limits(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  plan jsonb;
BEGIN
  EXECUTE 'EXPLAIN (ANALYZE, QUEUES, FORMAT JSON) ' || query INTO plan;
  RETURN jsonb_path_query_array(plan, 'strict $.**."Backlog Limit"');
END $$;

-- The leader reads every row.
SELECT backlog_limits(query), query FROM (VALUES
  ('SELECT * FROM t'),
  ('SELECT * FROM t ORDER BY i'),
  ('SELECT * FROM t OFFSET 5'),
  ('SELECT * FROM t OFFSET 5 LIMIT ALL'),
  ('SELECT count(*) FROM gathered LIMIT 1'),
  ('SELECT * FROM gathered ORDER BY i LIMIT 1'),
  ('SELECT i % 3 FROM gathered GROUP BY 1 LIMIT 1'),
  ('SELECT row_number() OVER () FROM gathered'),
  ('SELECT generate_series(1, i % 2) FROM gathered UNION ALL SELECT i FROM gathered'),
  ('SELECT * FROM gathered LEFT JOIN (VALUES (1), (2)) v (i) USING (i)'),
  ('SELECT * FROM gathered EXCEPT SELECT 1 LIMIT 1'),
  ('(SELECT * FROM gathered ORDER BY i) UNION ALL (SELECT * FROM t ORDER BY i) ORDER BY i'),
  ('SELECT (SELECT max(i) FROM gathered)')) AS v (query);

-- It might not.
SELECT backlog_limits(query), query FROM (VALUES
  ('SELECT * FROM t LIMIT 900'),
  ('SELECT * FROM gathered WHERE i > 5 LIMIT 1'),
  ('SELECT * FROM gathered LIMIT (SELECT 900)'),
  ('SELECT EXISTS (SELECT FROM gathered WHERE i > 5)'),
  ('WITH w AS MATERIALIZED (SELECT * FROM t) SELECT * FROM w LIMIT 1'),
  ('SELECT * FROM (SELECT row_number() OVER () AS n FROM gathered) w WHERE n < 3'),
  ('SELECT * FROM gathered JOIN (VALUES (1), (2)) v (i) USING (i)')) AS v (query);

SET debug_tuple_queue_backlog = '100kB';
SELECT backlog_limits('SELECT * FROM t');
SET debug_tuple_queue_backlog = 0;
SELECT backlog_limits('SELECT * FROM t');
RESET debug_tuple_queue_backlog;

-- The counters are zero without workers, which makes the output stable.
SET max_parallel_workers = 0;
EXPLAIN (ANALYZE, QUEUES, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) SELECT * FROM t;
EXPLAIN (QUEUES) SELECT * FROM t;
