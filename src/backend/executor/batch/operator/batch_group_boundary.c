/*-------------------------------------------------------------------------
 *
 * batch_group_boundary.c
 *	  Find where groups may end in a batch of sorted rows.
 *
 * A row whose keys are identical to those of the row before is in the same group.
 * Any other row is a "boundary", which nodeAgg.c compares with the group's first
 * row as usual.  So keys that are equal but not identical need no code here.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_group_boundary.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/transam.h"
#include "executor/batch_group.h"
#include "executor/batch_hash.h"
#include "utils/lsyscache.h"

/*
 * Compile the keys of an Agg node's sorted phase.  Returns NULL on failure.
 */
BatchGroupBoundaries *
BatchGroupBoundariesCompile(AggState *aggstate, BatchCompiler *compiler)
{
	Agg		   *plan = aggstate->phases[1].aggnode;
	TupleDesc	input_desc = ExecGetResultType(outerPlanState(aggstate));
	BatchGroupBoundaries *boundaries = palloc0_object(BatchGroupBoundaries);

	for (int n = 0; n < plan->numCols; n++)
	{
		BatchExpr  *column = BatchMakeInput(compiler, input_desc, plan->grpColIdx[n]);
		RegProcedure function_oid;
		FmgrInfo	function;
		BatchKey	key;

		if (column == NULL)
			return NULL;

		/* Nothing is hashed, but the same types are known to be safe. */
		if (plan->grpOperators[n] >= FirstGenbkiObjectId ||
			!get_op_hash_functions(plan->grpOperators[n], &function_oid, NULL) ||
			function_oid >= FirstGenbkiObjectId)
		{
			BatchCompileFail(compiler, BATCH_UNSUPPORTED_TYPE, column->type);
			return NULL;
		}
		fmgr_info(function_oid, &function);
		if (!BatchKeyInit(&key, compiler, column, &function, plan->grpCollations[n]))
			return NULL;
		boundaries->keys = lappend(boundaries->keys, key.expr);
	}
	return boundaries;
}

/* Mark the rows whose key differs from that of the previous selected row. */
static pg_always_inline void
mark_changes(const BatchVector key, bool is_bytes, const SelectionVector *rows,
			 bool *is_boundary)
{
	Size		previous = rows->selected[0];

	foreach_row(i, rows)
	{
		if ((key.flags[i] | key.flags[previous]) != 0)
			is_boundary[i] |= key.flags[i] != key.flags[previous];
		else if (is_bytes)
			is_boundary[i] |= !BatchBytesEqual(key.values[i].p, key.sizes[i],
											   key.values[previous].p, key.sizes[previous]);
		else
			is_boundary[i] |= key.values[i].i != key.values[previous].i;
		previous = i;
	}
}

/*
 * Find the boundaries of a new input batch.  They include its first row, and each
 * fallback row or unverified row together with the next.  The caller must have
 * evaluated all its other expressions.
 */
void
BatchGroupBoundariesFind(BatchGroupBoundaries *boundaries, BatchInput *input)
{
	bool	   *is_boundary = boundaries->is_boundary;
	bool		previous_is_unknown = true;

	boundaries->count = 0;
	if (input->rows.count == 0)
		return;
	memset(is_boundary, false, input->batch->end);

	foreach_ptr(BatchExpr, expr, boundaries->keys)
	{
		const BatchVector *key = BatchInputEval(input, expr);

		if (key->kind == BATCH_BYTES)
			mark_changes(*key, true, &input->rows, is_boundary);
		else
			mark_changes(*key, false, &input->rows, is_boundary);
	}

	foreach_row(i, &input->rows)
	{
		bool		is_unknown = input->fallback[i] | (input->batch->status[i] != 0);

		is_boundary[i] |= is_unknown | previous_is_unknown;
		boundaries->count += is_boundary[i];
		previous_is_unknown = is_unknown;
	}
}
