-- Needs a table t.
-- pgbench -n -f limit-1.sql -M prepared -c 4 -j 2 -T 10
SELECT * FROM t LIMIT 1;
