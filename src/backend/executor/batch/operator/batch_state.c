/*-------------------------------------------------------------------------
 *
 * batch_state.c
 *	  The life cycle of the batch operator of a plan node.
 *
 * An operator starts out interpreting rows, compiles its program once that has
 * cost as much, backs off when batches turn out slower than single rows, and
 * releases the program at the end of its input.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_state.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/tableam.h"
#include "executor/batch_operator.h"
#include "utils/memutils.h"

/* GUC parameter */
int			debug_batch_execution = BATCH_MODE_ON;

/* The most rows that are interpreted between two attempts at a batch. */
#define MAX_DELAY_ROWS		20000

/*
 * Return whether a query may use batches.
 */
bool
BatchIsEnabled(EState *estate)
{
	/* EvalPlanQual replaces the scans' tuples, so it has no use for them. */
	return debug_batch_execution != BATCH_MODE_OFF && estate->es_epq_active == NULL;
}

/*
 * Return the slot implementation for a batched scan of a table, or NULL if it
 * is to be scanned a tuple at a time.
 */
const TupleTableSlotOps *
ExecBatchSlotOps(EState *estate, Relation rel)
{
	return BatchIsEnabled(estate) ? table_batch_slot_callbacks(rel) : NULL;
}

/*
 * Set node->batch_state to a zeroed struct that starts with a BatchState, and
 * return that.  The operator first interprets warm_up_rows rows.
 */
void *
BatchCreateState(PlanState *node, Size size, const BatchOperatorOps *ops,
				 int warm_up_rows)
{
	BatchState *state = MemoryContextAllocZero(node->state->es_query_cxt, size);

	Assert(node->batch_state == NULL && size >= sizeof(BatchState));
	state->node = node;
	state->ops = ops;
	state->eager = debug_batch_execution == BATCH_MODE_EAGER;
	if (!state->eager)
		BatchDelay(state, warm_up_rows);
	return node->batch_state = state;
}

/*
 * Record for EXPLAIN why a node is not batched, or not entirely.
 */
void
BatchNoteUnsupported(PlanState *node, BatchUnsupportedReason reason, Oid oid)
{
	if (node->instrument != NULL)
	{
		node->instrument->batch_reason = reason;
		node->instrument->batch_reason_oid = oid;
	}
}

/*
 * Record the outcome of an attempt, and return the new backoff->countdown.
 * After the first failure that is zero.  It then grows from "cost" to max_delay.
 */
int
BatchBackoffRecord(BatchBackoff *backoff, bool success, int cost, int max_delay)
{
	backoff->countdown = success ? 0 : backoff->delay;
	backoff->delay = success ? 0 : Min(backoff->delay * 2 + Max(cost, 1), max_delay);
	return backoff->countdown;
}

/*
 * Record whether a batch of row_count rows was faster than the row path.  The
 * operator must have no rows buffered that its node's ordinary code would miss.
 */
void
BatchRecordOutcome(BatchState *state, int row_count, bool success)
{
	state->row_count += BatchBackoffRecord(&state->backoff, success || state->eager,
										   row_count, MAX_DELAY_ROWS);
}

void
BatchReleaseProgram(BatchState *state)
{
	if (state->ops->reset != NULL)
		state->ops->reset(state);
	MemoryContextDelete(state->program->context);
	state->program = NULL;
	state->input = NULL;
}

/*
 * Compile the operator's program, and return true.  On failure, the countdown
 * says when to try again, which is never if state->unsupported is set.
 */
bool
BatchCompileProgram(BatchState *state)
{
	BatchCompiler compiler;
	MemoryContext oldcontext;
	bool		useful;

	Assert(state->program == NULL);
	state->program = BatchProgramCreate(state->node->state, state->row_count,
										state->eager);
	oldcontext = MemoryContextSwitchTo(state->program->context);
	BatchCompilerInit(&compiler, state->program);
	compiler.node = state->node;
	useful = state->ops->compile(state, &compiler);
	MemoryContextSwitchTo(oldcontext);
	state->program->query_state->uses_timezone |= state->program->uses_timezone;

	if (!BatchCompilerNeedsMoreRows(&compiler))
	{
		BatchNoteUnsupported(state->node, compiler.reason, compiler.reason_oid);
		if (!useful)
			state->unsupported = true;
		else if (!BatchMemoryIsAvailable(state->program->query_state, 0))
			BatchNoteUnsupported(state->node, BATCH_UNSUPPORTED_MEMORY, InvalidOid);
		else
			return true;
	}

	BatchReleaseProgram(state);
	BatchDelay(state, state->unsupported ? PG_INT64_MAX / 2 :
			   Max(state->row_count, 1) * 3);
	return false;
}

/*
 * Call this when a node has had all its input.  It releases the program unless
 * the node is being rescanned, since a query can have thousands of partitions.
 */
void
BatchEndOfInput(BatchState *state, int warm_up_rows)
{
	if (state->program == NULL ||
		(state->rescanned && BatchProgramCanBeKept(state->program)))
		return;

	BatchReleaseProgram(state);
	state->row_count = state->backoff.countdown = 0;
	if (!state->eager)
		BatchDelay(state, warm_up_rows);
}

void
ExecReScanBatch(PlanState *node)
{
	BatchState *state = node->batch_state;

	state->rescanned = state->needs_revalidation = true;
	if (state->input != NULL)
		state->input->batch = NULL;
	if (state->ops->reset != NULL)
		state->ops->reset(state);
}

void
ExecEndBatch(PlanState *node)
{
	BatchState *state = node->batch_state;

	/* The memory goes with the query's, but there may be buffer pins. */
	if (state->program != NULL && state->ops->reset != NULL)
		state->ops->reset(state);
}
