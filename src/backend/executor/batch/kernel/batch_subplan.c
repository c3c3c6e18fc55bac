/*-------------------------------------------------------------------------
 *
 * batch_subplan.c
 *	  The kernel for a hashed subplan: IN or NOT IN with a subquery.
 *
 * The hash table is the SubPlanState's own, and running the subquery is visible
 * work.  So all rows fall back until the interpreter has built the table, and
 * again whenever a parameter of the subquery has changed.
 *
 * ExecHashSubPlan() defines the results.  Where it would search the tables for a
 * partial match, which takes several keys and a NULL, the row falls back.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_subplan.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_hash.h"

/* Return whether the interpreter would build a subplan's hash table again. */
static inline bool
table_is_stale(const SubPlanState *node)
{
#if PG_VERSION_NUM >= 180007
	return node->hashtablestale;
#else
	return node->planstate->chgParam != NULL;
#endif
}

/* Return the flags of the result for a row that has a flagged key. */
static uint8
get_flags_without_probe(BatchExpr *expr, const SubPlanState *node, Size row)
{
	uint8		any_flags = 0;
	uint8		common_flags = BATCH_NULL;

	for (int n = 0; n < node->numCols; n++)
	{
		any_flags |= expr->args[n]->result.flags[row];
		common_flags &= expr->args[n]->result.flags[row];
	}

	if (any_flags & BATCH_FALLBACK)
		return BATCH_FALLBACK;
	if (node->subplan->unknownEqFalse)
		return 0;
	return common_flags != 0 ? BATCH_NULL : BATCH_FALLBACK;
}

void
batch_subplan(BatchExpr *expr, const SelectionVector *rows)
{
	BatchSubPlan *state = expr->state;
	SubPlanState *node = state->node;
	TupleHashTable hashtable = node->hashtable;
	BatchValue *values = expr->result.values;
	uint8	   *flags = expr->own_flags;
	bool		is_built = hashtable != NULL && !table_is_stale(node);
	SelectionVector probed = *rows;
	uint16		selected[BATCH_MAX_ROWS];
	uint32		hashes[BATCH_MAX_ROWS];
	uint8		distances[BATCH_MAX_ROWS];
	uint8		absent_flags;

	expr->result.flags = flags;
	foreach_row(i, rows)
	{
		values[i].i = false;
		flags[i] = is_built ? 0 : BATCH_FALLBACK;
	}

	/* If the subquery has no rows, the keys are not even evaluated. */
	if (!is_built || (!node->havehashrows && !node->havenullrows))
		return;

	for (int n = 0; n < node->numCols; n++)
	{
		const uint8 *key_flags = expr->args[n]->result.flags;

		if (!BatchHasFlags(&expr->args[n]->result))
			continue;
		foreach_row(i, &probed)
		{
			if (key_flags[i] != 0)
				flags[i] = get_flags_without_probe(expr, node, i);
		}
		BatchSelectIf(&probed, selected, i, key_flags[i] == 0);
	}

	absent_flags = !node->havenullrows ? 0 :
		node->numCols == 1 ? BATCH_NULL : BATCH_FALLBACK;

	BatchHashForTable(hashtable, state->keys, &probed, hashes);
	BatchPrefetchEntries(hashtable, &probed, hashes, distances);
	foreach_row(i, &probed)
	{
		TupleHashEntry entry;
		BatchProbeResult result = BatchProbeTable(hashtable, state->keys, i,
												  hashes[i], distances[i], &entry);

		if (result == BATCH_PROBE_FOUND)
			values[i].i = true;
		else
			flags[i] = result == BATCH_PROBE_ABSENT ? absent_flags : BATCH_FALLBACK;
	}
}
