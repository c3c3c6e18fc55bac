/*-------------------------------------------------------------------------
 *
 * batch_sort.c
 *	  Drop the rows of a batch that a top-N sort would discard.
 *
 * Once such a sort holds N rows, the worst of them is a cutoff.  We drop the rows
 * whose first key sorts strictly after its first key.  Ties and all others go to
 * the sort singly, so it ends up with the same rows in the same order.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_sort.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/batch_operator.h"
#include "utils/lsyscache.h"
#include "utils/tuplesort.h"

typedef struct BatchSort
{
	BatchState	state;
	NullableDatum cutoff;
	BatchExpr  *key;
	BatchExpr  *is_after_cutoff;
} BatchSort;

static bool
compile_sort(BatchState *state, BatchCompiler *compiler)
{
	BatchSort  *sort = (BatchSort *) state;
	Sort	   *plan = (Sort *) state->node->plan;
	BatchExpr  *args[2];

	state->input = palloc0_object(BatchInput);
	compiler->input = &state->input->batch;
	sort->key = BatchMakeInput(compiler, ExecGetResultType(outerPlanState(state->node)),
							   plan->sortColIdx[0]);
	if (sort->key == NULL)
		return false;
	if (sort->key->result.kind == BATCH_RAW)
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_TYPE, sort->key->type) != NULL;

	args[0] = BatchMakeLeaf(compiler, KERNEL_VARIABLE, sort->key->type,
							&sort->cutoff.value, 0);
	args[1] = sort->key;
	sort->is_after_cutoff = args[0] == NULL ? NULL :
		BatchMakeCall(compiler, get_opcode(plan->sortOperators[0]), BOOLOID,
					  plan->collations[0], 2, args);
	return sort->is_after_cutoff != NULL;
}

static void
drop_rows_after_cutoff(BatchState *state)
{
	BatchSort  *sort = (BatchSort *) state;
	BatchInput *input = state->input;
	bool		nulls_first = ((Sort *) state->node->plan)->nullsFirst[0];
	const BatchVector *result;

	if (!tuplesort_get_cutoff(((SortState *) state->node)->tuplesortstate, &sort->cutoff))
		return;

	if (sort->cutoff.isnull)
	{
		if (!nulls_first)
			return;
		result = BatchInputEval(input, sort->key);
		BatchSelectIf(&input->rows, input->selected, i,
					  input->fallback[i] | (result->flags[i] != 0));
		return;
	}

	result = BatchInputEval(input, sort->is_after_cutoff);
	BatchSelectIf(&input->rows, input->selected, i,
				  input->fallback[i] |
				  (result->flags[i] == 0 ? !result->values[i].i : nulls_first));
}

/*
 * Return the next input row that may be among the first N, or NULL.
 */
TupleTableSlot *
ExecBatchSortNext(SortState *node)
{
	BatchState *state = node->ss.ps.batch_state;
	TupleTableSlot *slot = BatchInputNextRow(state, true, drop_rows_after_cutoff);

	Assert(state->ops->compile == compile_sort);
	if (TupIsNull(slot))
		BatchEndOfInput(state, 0);
	return slot;
}

/*
 * Call this before a bounded sort fetches its input.
 */
void
ExecInitBatchSort(SortState *node)
{
	static const BatchOperatorOps ops = {compile_sort};
	PlanState  *child = outerPlanState(node);

	if (node->ss.ps.batch_state == NULL && child->ExecProcBatch != NULL &&
		BatchIsEnabled(node->ss.ps.state))
		BatchCreateState(&node->ss.ps, sizeof(BatchSort), &ops,
						 BatchGetInputWarmUp(child));
}
