/*-------------------------------------------------------------------------
 *
 * batch_input.c
 *	  Code that all consumers of batches share.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_input.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_operator.h"

/* A child with a higher estimated cost than this may have thousands of rows. */
#define LARGE_INPUT_COST	100.0

/* After this many consecutive single rows, asking for batches is a failure. */
#define MAX_SINGLE_ROWS		1024

/*
 * Return how many rows a consumer should fetch before it asks for batches.
 *
 * Asking costs little, and the child does its own warming up.  But a child with
 * a selective filter returns few rows for much work, which it can batch only if
 * it is asked.
 */
int
BatchGetInputWarmUp(PlanState *child)
{
	return child->plan->total_cost > LARGE_INPUT_COST ? 0 : BATCH_WARM_UP_ROWS;
}

/*
 * Call ExecProcBatch() for a node's child.  If the result is a batch, the node's
 * program has been compiled.  If it is not a row, request->slot is NULL.
 */
BatchResult
BatchFetchInput(BatchState *state, PlanState *child, BatchRequest *request)
{
	BatchResult result = ExecProcBatch(child, request);

	if (result == BATCH_RESULT_BATCH)
	{
		state->single_row_count = 0;
		request->slot = NULL;
		if (state->program != NULL)
			return result;

		state->row_count = Max(state->row_count, BATCH_WARM_UP_ROWS);
		if (BatchCompileProgram(state))
			return result;

		/* Abandon the batch. */
		request->slot = ExecProcNode(child);
		result = TupIsNull(request->slot) ? BATCH_RESULT_END : BATCH_RESULT_ROW;
	}
	else if (result == BATCH_RESULT_ROW &&
			 ++state->single_row_count == MAX_SINGLE_ROWS)
	{
		state->single_row_count = 0;
		state->row_count += MAX_SINGLE_ROWS;
		BatchRecordOutcome(state, 4 * MAX_SINGLE_ROWS, false);
	}

	if (result != BATCH_RESULT_ROW)
		request->slot = NULL;
	return result;
}

/*
 * Make a batch the operator's current input.
 */
void
BatchInputStart(BatchState *state, PlanState *producer, RowBatch *batch)
{
	BatchInput *input = state->input;

	/* Committing an unverified row runs code that may change the time zone. */
	uint8		fallback_status = ROW_FALLBACK |
		(state->program->uses_timezone ? ROW_UNVERIFIED : 0);

	Assert(input->batch == NULL);
	input->batch = batch;
	input->producer = producer;
	input->rows = batch->rows;
	input->next_index = 0;
	if (input->fallback_count > 0)
		memset(input->fallback, false, sizeof(input->fallback));
	input->fallback_count = 0;

	if (unlikely(batch->any_status & fallback_status))
	{
		foreach_row(i, &input->rows)
		{
			if (batch->status[i] & fallback_status)
				BatchInputSetFallback(input, i);
		}
	}
	BatchPrepareProgram(state, batch->rows.count);
}

/*
 * Evaluate an expression for the input's rows.  Those for which it falls back
 * become fallback rows.
 */
const BatchVector *
BatchInputEval(BatchInput *input, BatchExpr *expr)
{
	const BatchVector *result = BatchEval(expr, &input->rows);
	const uint8 *flags = result->flags;
	uint8		any_flags = 0;

	if (!BatchHasFlags(result))
		return result;

	foreach_row(i, &input->rows)
		any_flags |= flags[i];
	if (unlikely(any_flags & BATCH_FALLBACK))
	{
		foreach_row(i, &input->rows)
		{
			if (flags[i] & BATCH_FALLBACK)
				BatchInputSetFallback(input, i);
		}
	}
	return result;
}

/*
 * End the current input batch, whether it is committed or abandoned.
 * wasted_count is the number of its rows for which batching saved no work.
 */
void
BatchInputFinish(BatchState *state, bool may_back_off, int wasted_count)
{
	BatchInput *input = state->input;
	RowBatch   *batch = input->batch;
	Instrumentation *instrument = state->node->instrument;

	if (unlikely(instrument != NULL))
	{
		foreach_row(i, &batch->rows)
		{
			if (i >= batch->committed || (batch->status[i] & ROW_REJECTED))
				continue;
			instrument->nfallback += input->fallback[i];
			instrument->nbatched += !input->fallback[i];
		}
	}

	if (may_back_off)
		BatchRecordOutcome(state, batch->rows.count,
						   wasted_count <= batch->rows.count * 3 / 4);
	input->batch = NULL;
}

/*
 * For an operator that only drops rows: return the next row of the outer child
 * that it does not drop, or NULL.  drop_rows narrows the selection of each new
 * input batch, in which it must leave the fallback rows.
 */
TupleTableSlot *
BatchInputNextRow(BatchState *state, bool read_all,
				  void (*drop_rows) (BatchState *state))
{
	PlanState  *child = outerPlanState(state->node);

	for (;;)
	{
		BatchInput *input = state->input;
		BatchRequest request = {.read_all = read_all};

		if (input != NULL && input->batch != NULL)
		{
			TupleTableSlot *slot = BatchNextRow(child, input->batch, &input->rows,
												&input->next_index);

			if (slot != NULL)
				return slot;
			BatchInputFinish(state, true, input->rows.count);
		}

		if (state->backoff.countdown > 0)
			return ExecProcNode(child);
		if (BatchFetchInput(state, child, &request) != BATCH_RESULT_BATCH)
			return request.slot;
		BatchInputStart(state, child, request.batch);
		drop_rows(state);
	}
}
