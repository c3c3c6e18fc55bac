# Which notifications a listener gets, and in what order.

setup		{ CREATE TABLE t (i int); }
teardown	{ DROP TABLE t; }

session a
step a_begin	{ BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_write	{ INSERT INTO t SELECT count(*) FROM t; }
step a_x		{ NOTIFY x, 'from a'; }
step a_y		{ NOTIFY y, 'from a'; }
step a_commit	{ COMMIT; }
step a_rollback	{ ROLLBACK; }
step a_subxacts
{
	DO $$
	BEGIN
		NOTIFY x, 'before';
		BEGIN
			NOTIFY x, 'failed';
			RAISE division_by_zero;
		EXCEPTION WHEN division_by_zero THEN
			NOTIFY x, 'handler';
		END;
		BEGIN
			NOTIFY x, 'before';
			NOTIFY x, 'succeeded';
		EXCEPTION WHEN division_by_zero THEN
		END;
	END $$;
}

session b
step b_begin	{ BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_write	{ INSERT INTO t SELECT count(*) FROM t; }
step b_x		{ NOTIFY x, 'from b'; }
step b_listen	{ LISTEN x; }
step b_commit	{ COMMIT; }
step b_channels	{ SELECT pg_listening_channels(); }
teardown		{ UNLISTEN *; }

session l
step l_x		{ LISTEN x; }
step l_y		{ LISTEN y; }
step l_not_x	{ UNLISTEN x; }
step l_begin	{ BEGIN; }
step l_commit	{ COMMIT; }
step l_rollback	{ ROLLBACK; }
step l_check	{ DO 'BEGIN END'; }
teardown		{ UNLISTEN *; }

# The order is that of the commits, and a transaction's own stay together.
permutation l_x l_y a_begin a_x b_begin b_x a_y b_commit a_commit l_check

# Duplicates are not folded across transactions.
permutation l_x a_x a_x l_check

# Nothing comes from what was rolled back.
permutation l_x a_begin a_x a_rollback a_subxacts l_check

# A serialization failure at commit undoes both NOTIFY and LISTEN.
permutation l_x a_begin b_begin a_write b_write b_listen b_x a_commit b_commit
	a_x b_channels l_check

# Each listener gets its own channels only.
permutation l_y b_listen a_x a_y l_check b_channels

# Delivery waits for the end of the listener's transaction, however it ends.
permutation l_x l_begin a_x l_check l_commit
permutation l_x l_begin a_x l_not_x l_rollback

# UNLISTEN drops what is waiting, unless a LISTEN cancels it.
permutation l_x l_y l_begin a_x a_y l_not_x l_commit
permutation l_x l_begin l_not_x a_x l_x l_commit

# What counts is that LISTEN commits before NOTIFY does.
permutation a_begin a_x l_x a_commit l_check
permutation l_x l_not_x a_x l_x b_x l_check
