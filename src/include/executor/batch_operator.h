/*-------------------------------------------------------------------------
 *
 * batch_operator.h
 *	  Building blocks for the plan nodes that produce or consume batches.
 *
 * See src/backend/executor/batch/README.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/batch_operator.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef BATCH_OPERATOR_H
#define BATCH_OPERATOR_H

#include "executor/batch.h"
#include "executor/batch_compile.h"

/* Compiling costs about as much as interpreting this many rows. */
#define BATCH_WARM_UP_ROWS	500

/* Smaller batches are slower than the row path. */
#define BATCH_MIN_ROWS		4

typedef struct BatchOperatorOps
{
	/* Fill the new program, and return false if that would be of no use. */
	bool		(*compile) (BatchState *state, BatchCompiler *compiler);

	/* Discard the current batch.  There may be no program.  Optional. */
	void		(*reset) (BatchState *state);
} BatchOperatorOps;

/* batch_state.c */
extern bool BatchIsEnabled(EState *estate);
extern void *BatchCreateState(PlanState *node, Size size,
							  const BatchOperatorOps *ops, int warm_up_rows);
extern void BatchNoteUnsupported(PlanState *node, BatchUnsupportedReason reason,
								 Oid oid);
extern int	BatchBackoffRecord(BatchBackoff *backoff, bool success, int cost,
							   int max_delay);
extern void BatchRecordOutcome(BatchState *state, int row_count, bool success);
extern bool BatchCompileProgram(BatchState *state);
extern void BatchReleaseProgram(BatchState *state);
extern void BatchEndOfInput(BatchState *state, int warm_up_rows);

/* batch_protocol.c */
extern void BatchCommitInstrumented(PlanState *producer, RowBatch *batch, int end);
extern TupleTableSlot *BatchGetSlot(PlanState *producer, RowBatch *batch, int row);
extern TupleTableSlot *BatchNextRow(PlanState *producer, RowBatch *batch,
									const SelectionVector *rows, int *next_index);

/* A consumer's view of the batch that it is working on. */
typedef struct BatchInput
{
	RowBatch   *batch;			/* or NULL */
	PlanState  *producer;		/* NULL if the batch is the node's own */
	SelectionVector rows;		/* those that the consumer has not dropped */
	int			next_index;		/* in "rows" */

	/* Rows that the node's ordinary code must process.  They stay selected. */
	int			fallback_count;
	bool		fallback[BATCH_MAX_ROWS];

	uint16		selected[BATCH_MAX_ROWS];
} BatchInput;

/* batch_input.c */
extern int	BatchGetInputWarmUp(PlanState *child);
extern BatchResult BatchFetchInput(BatchState *state, PlanState *child,
								   BatchRequest *request);
extern void BatchInputStart(BatchState *state, PlanState *producer, RowBatch *batch);
extern const BatchVector *BatchInputEval(BatchInput *input, BatchExpr *expr);
extern void BatchInputFinish(BatchState *state, bool may_back_off, int wasted_count);
extern TupleTableSlot *BatchInputNextRow(BatchState *state, bool read_all,
										 void (*drop_rows) (BatchState *state));

/* batch_page_source.c */
typedef struct BatchPageSource BatchPageSource;
extern BatchPageSource *BatchPageSourceCreate(Relation rel, TupleTableSlot *slot);
extern RowBatch *BatchPageSourceAdd(BatchPageSource *source, int max_rows);
extern bool BatchPageSourceLeavePage(BatchPageSource *source);
extern void BatchPageSourceReset(BatchPageSource *source);

/* batch_copy_source.c */
typedef struct BatchCopySource BatchCopySource;
extern BatchCopySource *BatchCopySourceCreate(TupleTableSlot *input_slot,
											  TupleTableSlot *output_slot);
extern bool BatchCopySourceAdd(BatchCopySource *source);
extern RowBatch *BatchCopySourceFinish(BatchCopySource *source);

/* batch_residual.c */
typedef struct BatchRowReader BatchRowReader;
extern ExprState *BatchCopyExprParts(ExprState *original, const bool *included);
extern BatchRowReader *BatchRowReaderCreate(BatchCompiler *compiler, List *exprs,
											TupleDesc desc);
extern void BatchRowReaderPrepare(BatchRowReader *reader, const SelectionVector *rows);
extern TupleTableSlot *BatchRowReaderGetSlot(BatchRowReader *reader, int row,
											 ExprContext *econtext);

/* The most quals of a node. */
#define BATCH_MAX_QUALS		2

/* batch_filter.c */
typedef struct BatchFilter BatchFilter;
extern BatchFilter *BatchFilterCreate(PlanState *node, BatchCompiler *compiler,
									  TupleTableSlot **input_slot, RowBatch **inner);
extern int	BatchFilterAddQual(BatchFilter *filter, BatchCompiler *compiler,
							   List *clauses, ExprState *state, int counter);
extern bool BatchFilterAddProjection(BatchFilter *filter, BatchCompiler *compiler);
extern bool BatchFilterProjectsRows(BatchFilter *filter);
extern void BatchFilterLimitQual(BatchFilter *filter, int qual_index, int first_row);
extern bool BatchFilterChooseMode(BatchFilter *filter, bool consumer_is_waiting);
extern RowBatch *BatchFilterApply(BatchFilter *filter, PlanState *producer,
								  RowBatch *input, bool *returns_rows);
extern TupleTableSlot *BatchFilterNextRow(BatchFilter *filter);
extern int	BatchFilterFinish(BatchFilter *filter);

/* Make a node interpret at least row_count rows before its next batch. */
static inline void
BatchDelay(BatchState *state, int64 row_count)
{
	int64		remaining = Max(state->backoff.countdown, 0);

	if (row_count > remaining)
	{
		state->row_count += row_count - remaining;
		state->backoff.countdown = row_count;
	}
}

/* Call this before running a node's kernels on row_count new rows. */
static inline void
BatchPrepareProgram(BatchState *state, int row_count)
{
	BatchProgram *program = state->program;

	program->row_count = state->row_count;
	state->row_count += row_count;
	if (unlikely(state->needs_revalidation ||
				 !DateNameSettingsAreCurrent(program->timezone)))
	{
		BatchRevalidateScalars(program);
		state->needs_revalidation = false;
	}
}

/*
 * Commit the rows of a batch before "end".  "producer" is the node that returned
 * it, or NULL if it is the caller's own.
 *
 * Returns false if that stopped short, because the time zone has changed.  The
 * caller must then abandon the rows that are not committed.
 */
static inline bool
BatchCommit(PlanState *producer, RowBatch *batch, int end)
{
	Assert(end <= batch->end);
	if (batch->committed >= end)
		return true;
	if (unlikely(!DateNameSettingsAreCurrent(batch->timezone)))
		return false;

	if (unlikely(producer != NULL && producer->instrument != NULL))
		BatchCommitInstrumented(producer, batch, end);
	else
		batch->ops->commit(batch, end);
	Assert(batch->committed == end || !DateNameSettingsAreCurrent(batch->timezone));
	return batch->committed == end;
}

/* Make the uncommitted rows of a source's batch a new batch, and return it. */
static inline RowBatch *
BatchRestartSource(RowBatch *batch)
{
	Assert(batch->any_status == 0);
	BatchSelectRange(&batch->rows, batch->committed, batch->end);
	batch->rows.batch_id = BatchNextId();
	batch->timezone = GetDateNameSettings();
	return batch;
}

static inline void
BatchInputSetFallback(BatchInput *input, int row)
{
	input->fallback_count += !input->fallback[row];
	input->fallback[row] = true;
}

#endif							/* BATCH_OPERATOR_H */
