# A B-tree scan that keeps restarting on one leaf tries that leaf first.  The
# leaf may have been split or deleted since.

setup
{
  CREATE TABLE t (k int, v int) WITH (autovacuum_enabled = off);
  INSERT INTO t SELECT i, i FROM generate_series(1, 12000) i;
  CREATE INDEX t_k ON t (k) WITH (deduplicate_items = off);
  DELETE FROM t WHERE k BETWEEN 4001 AND 10000;

  CREATE FUNCTION neighbors(VARIADIC keys int[])
  RETURNS TABLE (key int, below int, above int) LANGUAGE sql STABLE AS $$
    SELECT o,
      (SELECT v FROM t WHERE k < o ORDER BY k DESC LIMIT 1),
      (SELECT v FROM t WHERE k > o ORDER BY k LIMIT 1)
    FROM unnest(keys) o
  $$;
}

# Leave the index entries, and nothing that needs a cleanup lock on the heap.
setup { VACUUM (INDEX_CLEANUP off) t; }

teardown { DROP TABLE t; DROP FUNCTION neighbors; }

session reader
setup { BEGIN; SET LOCAL debug_parallel_query = off; }

# Each cursor stops once both of its scans have settled on a leaf.
step at_live
{
  DECLARE c CURSOR FOR
    SELECT * FROM neighbors(20, 20, 20, 20, 20, 20, 30, 10, 3000, 20);
  MOVE 5 IN c;
}
step at_dead
{
  DECLARE c CURSOR FOR
    SELECT * FROM neighbors(7000, 7000, 7000, 7000, 7000, 7000, 7001, 20);
  MOVE 5 IN c;
}
step moving
{
  DECLARE c CURSOR FOR
    SELECT * FROM neighbors(3000, 3000, 3000, 3000, 3000, 20, 20, 3000);
  MOVE 5 IN c;
}
step count_blocks
{
  DO $$
  DECLARE
    before bigint := pg_stat_get_xact_blocks_fetched('t_k'::regclass);
  BEGIN
    EXECUTE 'MOVE 1 IN c';
    RAISE NOTICE 'two searches read % blocks',
      pg_stat_get_xact_blocks_fetched('t_k'::regclass) - before;
  END $$;
}
step fetch		{ FETCH ALL FROM c; }
teardown		{ COMMIT; }

session writer
step split		{ INSERT INTO t SELECT 15, 0 FROM generate_series(1, 5000); }
step vacuum		{ VACUUM (INDEX_CLEANUP on) t; }

# With no change, there is no descent.
permutation at_live count_blocks fetch

# A key before the leaf's first one needs a descent.
permutation moving fetch

# The keys that are wanted move to the right.
permutation at_live split fetch

# The leaf is deleted.  Splits would then reuse it, but for the reader's snapshot.
permutation at_dead vacuum fetch
permutation at_dead vacuum split vacuum split fetch
