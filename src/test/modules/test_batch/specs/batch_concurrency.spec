# Batched sequential scans beside concurrent writers

setup
{
  CREATE TABLE t (i int, v int) WITH (autovacuum_enabled = off);
  INSERT INTO t SELECT i, 0 FROM generate_series(1, 5) i;
  CREATE TABLE other AS SELECT generate_series(1, 5) AS i;
}

teardown { DROP TABLE t, other; }

session a
step a_begin		{ BEGIN; }
step a_serializable	{ BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_update		{ UPDATE t SET v = v + 1 WHERE i IN (2, 4); }
step a_delete		{ DELETE FROM t WHERE i = 3; }
step a_sum			{ SELECT sum(v) FROM t; }
step a_vacuum		{ VACUUM t; }
step a_commit		{ COMMIT; }

session b
step b_begin		{ BEGIN; }
step b_serializable	{ BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_update		{ UPDATE t SET v = v + 10 FROM other o WHERE t.i = o.i RETURNING t.*; }
step b_lock			{ SELECT * FROM t WHERE v = 0 FOR UPDATE; }
step b_sum			{ SELECT sum(v) FROM t; }
step b_insert		{ INSERT INTO t VALUES (6, 1); }
step b_declare		{ DECLARE c SCROLL CURSOR FOR SELECT * FROM t; FETCH 2 FROM c; }
step b_forward		{ FETCH 2 FROM c; }
step b_backward		{ FETCH BACKWARD ALL FROM c; }
step b_commit		{ COMMIT; }

# EvalPlanQual runs in the middle of a batch, and the scan then carries on.
permutation a_begin a_update a_delete b_update a_commit
permutation a_begin a_update b_lock a_commit

# A batch stays valid while its rows are changed and its page is vacuumed.
permutation a_delete b_begin b_declare a_update a_vacuum b_forward b_backward b_commit

# Rows that a batch leaves out as invisible still count as conflicts.
permutation a_serializable b_serializable a_update b_insert a_sum b_sum a_commit b_commit
