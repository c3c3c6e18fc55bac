/*-------------------------------------------------------------------------
 *
 * batch_scan.c
 *	  The operator for nodes that fetch rows, filter them and project them.
 *
 * This replaces ExecScan() and its equivalents.  It fetches a row by the node's own
 * method, and then tries to extend that to a batch:
 *
 * - A table scan takes the rest of the page; see batch_page_source.c.
 * - Other nodes copy the rows that they can fetch ahead; see batch_copy_source.c.
 * - A CTE scan can also copy rows from a batch of the CTE's plan, its "producer".
 * - A node that has a child takes that child's batch.
 *
 * The batch goes through the node's filter.  The result is returned whole if the
 * parent has asked for a batch, and otherwise row by row.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_scan.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/catalog.h"
#include "executor/batch_operator.h"
#include "executor/execScanPoll.h"
#include "miscadmin.h"

/*
 * The parent may stop at any row.  So each scan interprets a few, and then its
 * batches start at this size and double.
 */
#define FIRST_ROWS			16

/* With no qual to compile, a program costs as much as this many rows. */
#define NO_QUAL_WARM_UP_ROWS	128

/* A batch with fewer rows than this is extended to the next page. */
#define SPAN_PAGES_BELOW	32

/* The indexes of the filter's quals. */
#define RECHECK_QUAL		0

typedef struct BatchScan
{
	BatchState	state;
	BatchScanMethods methods;
	PlanState  *child;			/* if there is no fetch method */
	TupleTableSlot *slot;		/* that the fetch methods use */
	TupleTableSlot **input_slot;	/* see BatchFilterCreate() */
	bool		is_table_scan;
	bool		batches_single_rows;	/* even if the parent asks for rows? */
	int			warm_up_rows;
	int			max_rows;		/* for the next batch */

	/* These exist while the program does. */
	BatchFilter *filter;
	BatchPageSource *page_source;
	BatchCopySource *copy_source;
	bool		has_row_kernels;	/* do any help with single rows? */

	/* The current batch. */
	RowBatch   *source_batch;	/* NULL if it is the child's */
	RowBatch   *output;			/* NULL if there is none */
	int			input_count;
	bool		was_requested;	/* did ExecProcBatch() start it? */
	bool		returns_rows;
	bool		reached_end;	/* has fetching ahead found the end? */

	/* Between a fetch and copy_rows(), what can be fetched ahead. */
	PlanState  *producer;
	RowBatch   *producer_batch; /* or NULL */
	int			producer_index; /* in its selection */
} BatchScan;

static TupleTableSlot *ExecBatchScanRow(PlanState *node);

/* Replace a node's row method, but leave any wrapper around it in place. */
static inline void
replace_row_method(PlanState *node, ExecProcNodeMtd from, ExecProcNodeMtd to)
{
	if (node->ExecProcNodeReal == from)
		node->ExecProcNodeReal = to;
	if (node->ExecProcNode == from)
		node->ExecProcNode = to;
}

static inline ScanPoll *
get_scan_poll(PlanState *node)
{
	if (IsA(node, SeqScanState))
		return ((SeqScanState *) node)->poll;
	if (IsA(node, BitmapHeapScanState))
		return ((BitmapHeapScanState *) node)->poll;
	return NULL;
}

static bool
compile_scan(BatchState *state, BatchCompiler *compiler)
{
	BatchScan  *scan = (BatchScan *) state;
	PlanState  *node = state->node;
	Plan	   *plan = node->plan;
	bool		is_bitmap = IsA(plan, BitmapHeapScan);
	int			recheck_count = 0;
	bool		can_project;

	scan->page_source = NULL;
	scan->copy_source = NULL;
	if (scan->is_table_scan)
		scan->page_source =
			BatchPageSourceCreate(((ScanState *) node)->ss_currentRelation, scan->slot);
	else if (scan->child == NULL &&
			 (scan->copy_source = BatchCopySourceCreate(scan->slot, scan->slot)) == NULL)
	{
		BatchCompileFail(compiler, BATCH_UNSUPPORTED_SIZE, InvalidOid);
		return false;
	}

	scan->filter = BatchFilterCreate(node, compiler, scan->input_slot, NULL);
	if (scan->child == NULL)
		compiler->scan_desc = scan->slot->tts_tupleDescriptor;
	if (is_bitmap)
		recheck_count = BatchFilterAddQual(scan->filter, compiler,
										   ((BitmapHeapScan *) plan)->bitmapqualorig,
										   ((BitmapHeapScanState *) node)->bitmapqualorig, 2);
	scan->has_row_kernels =
		BatchFilterAddQual(scan->filter, compiler, plan->qual, node->qual, 1) > 0;
	can_project = BatchFilterAddProjection(scan->filter, compiler);
	scan->has_row_kernels |= BatchFilterProjectsRows(scan->filter);

	return can_project || scan->has_row_kernels || recheck_count > 0;
}

static void
reset_scan(BatchState *state)
{
	BatchScan  *scan = (BatchScan *) state;

	/* If the last scan had no second batch, this one may not repay a first. */
	bool		was_short = scan->max_rows <= 2 * FIRST_ROWS;

	if (scan->output != NULL && scan->page_source != NULL)
		BatchPageSourceReset(scan->page_source);
	scan->output = NULL;
	scan->reached_end = false;

	if (state->eager || scan->child != NULL)
		scan->max_rows = BATCH_MAX_ROWS;
	else
	{
		scan->max_rows = (was_short ? 2 : 1) * FIRST_ROWS;
		BatchDelay(state, (was_short ? 3 : 1) * FIRST_ROWS);
	}
}

/* Fetch the first row of a table scan's next page, with no recheck. */
static bool
fetch_next_page(BatchScan *scan)
{
	BitmapHeapScanState *bitmap = (BitmapHeapScanState *) scan->state.node;

	if (!IsA(bitmap, BitmapHeapScanState))
	{
		TupleTableSlot *slot = scan->methods.fetch(scan->state.node);

		return !TupIsNull(slot);
	}
	return table_scan_bitmap_next_tuple(bitmap->ss.ss_currentScanDesc, scan->slot,
										&bitmap->recheck, &bitmap->stats.lossy_pages,
										&bitmap->stats.exact_pages);
}

/* Make a batch of the pages of a table scan.  Returns NULL if that fails. */
static RowBatch *
read_pages(BatchScan *scan, bool read_ahead)
{
	PlanState  *node = scan->state.node;
	bool	   *recheck = IsA(node, BitmapHeapScanState) ?
		&((BitmapHeapScanState *) node)->recheck : NULL;
	RowBatch   *batch = BatchPageSourceAdd(scan->page_source, scan->max_rows);

	/* The fetch method has rechecked the first row. */
	int			page_start = 1;

	if (batch == NULL)
		return NULL;

	/* A sampling method can run user code. */
	while (read_ahead && !IsA(node, SampleScanState) &&
		   batch->end < Min(SPAN_PAGES_BELOW, scan->max_rows) &&
		   !(recheck != NULL && *recheck) &&
		   BatchPageSourceLeavePage(scan->page_source))
	{
		page_start = batch->end;
		if ((scan->reached_end = !fetch_next_page(scan)))
			break;
		BatchPageSourceAdd(scan->page_source, scan->max_rows);
	}

	if (recheck != NULL)
		BatchFilterLimitQual(scan->filter, RECHECK_QUAL,
							 *recheck ? page_start : BATCH_MAX_ROWS);

	/* Unless the scan has been advanced, the batch can still be dropped. */
	if (batch->end < BATCH_MIN_ROWS && !read_ahead && !scan->state.eager)
	{
		BatchPageSourceReset(scan->page_source);
		return NULL;
	}
	return batch;
}

/* Return whether rows may be fetched before the earlier ones are committed. */
static inline bool
can_read_ahead(BatchRequest *request)
{
	/* Under SERIALIZABLE, reading a row can raise an error. */
	return request != NULL && request->read_all && !IsolationIsSerializable();
}

/* Fetch the next row of producer_batch.  Returns NULL if there is none. */
static TupleTableSlot *
fetch_from_producer_batch(BatchScan *scan)
{
	RowBatch   *batch = scan->producer_batch;
	TupleTableSlot *slot = BatchNextRow(scan->producer, batch, &batch->rows,
										&scan->producer_index);

	return slot == NULL ? NULL : scan->methods.store_row(scan->state.node, slot);
}

/*
 * Fetch the next row of a node that has a get_producer method.  If it is from a
 * batch whose other rows can be stored with no visible effect, set producer_batch.
 */
static pg_noinline TupleTableSlot *
fetch_from_producer(BatchScan *scan, BatchRequest *request)
{
	BatchState *state = &scan->state;
	PlanState  *node = state->node;
	TupleTableSlot *slot = NULL;

	/* A stored row would not follow a later change of the time zone. */
	if (state->program == NULL || state->program->query_state->uses_timezone ||
		state->backoff.countdown > 1 || !can_read_ahead(request) ||
		!ScanDirectionIsForward(node->state->es_direction) ||
		(scan->producer = scan->methods.get_producer(node)) == NULL)
		return scan->methods.fetch(node);

	while (slot == NULL)
	{
		BatchRequest producer_request = {.read_all = true};
		BatchResult result = BatchFetchInput(state, scan->producer, &producer_request);

		Assert(result != BATCH_RESULT_SUSPENDED);
		scan->producer_batch = NULL;
		if (result != BATCH_RESULT_BATCH)
		{
			/* Make no batch of this row, but ask for one again next time. */
			BatchDelay(state, 2);
			return scan->methods.store_row(node, producer_request.slot);
		}

		scan->producer_batch = producer_request.batch;
		scan->producer_index = 0;
		slot = fetch_from_producer_batch(scan);
	}

	if (scan->producer_batch->runs_interpreter || scan->producer_batch->any_status != 0 ||
		state->program->query_state->uses_timezone)
		scan->producer_batch = NULL;
	return slot;
}

/* Make a batch of the row in the slot, and of those that can be fetched ahead. */
static RowBatch *
copy_rows(BatchScan *scan)
{
	PlanState  *node = scan->state.node;
	BatchFetchMtd fetch_ahead = scan->methods.fetch_ahead;

	while (BatchCopySourceAdd(scan->copy_source))
	{
		TupleTableSlot *slot = scan->producer_batch != NULL ?
			fetch_from_producer_batch(scan) : fetch_ahead(node);

		if (TupIsNull(slot))
		{
			scan->reached_end = fetch_ahead == scan->methods.fetch;
			break;
		}
		Assert(slot == scan->slot);
	}
	return BatchCopySourceFinish(scan->copy_source);
}

/*
 * Try to make a batch that starts with the row that has just been fetched into
 * "slot".  "request" is NULL if the parent wants a row.
 */
static RowBatch *
read_source(BatchScan *scan, BatchRequest *request, TupleTableSlot *slot)
{
	BatchState *state = &scan->state;
	PlanState  *node = state->node;
	RowBatch   *batch = NULL;
	bool		read_ahead = can_read_ahead(request);

	if (!ScanDirectionIsForward(node->state->es_direction) || slot != scan->slot ||
		(!scan->is_table_scan && !read_ahead))
		return NULL;
	if (state->program == NULL && !BatchCompileProgram(state))
	{
		scan->batches_single_rows &= !state->unsupported;
		return NULL;
	}

	if (request == NULL && !scan->has_row_kernels && !IsA(node, BitmapHeapScanState))
	{
		scan->batches_single_rows = false;
		BatchReleaseProgram(state);
		return NULL;
	}

	if (BatchFilterChooseMode(scan->filter, request != NULL) ||
		scan->has_row_kernels ||
		(IsA(node, BitmapHeapScanState) && ((BitmapHeapScanState *) node)->recheck))
		batch = scan->is_table_scan ? read_pages(scan, read_ahead) : copy_rows(scan);
	scan->max_rows = Min(scan->max_rows * 2, BATCH_MAX_ROWS);

	if (batch == NULL)
		BatchRecordOutcome(state, 1, false);
	return batch;
}

/* Run the filter on a new input batch. */
static inline void
start_batch(BatchScan *scan, RowBatch *input, BatchRequest *request)
{
	PlanState  *node = scan->state.node;

	BatchPrepareProgram(&scan->state, input->rows.count);
	scan->source_batch = scan->child == NULL ? input : NULL;
	scan->input_count = input->rows.count;
	scan->output = BatchFilterApply(scan->filter, scan->child, input,
									&scan->returns_rows);
	scan->was_requested = request != NULL;

	/* The parent may ask for the rest of these rows singly. */
	replace_row_method(node, scan->methods.exec_row, ExecBatchScanRow);
}

/*
 * End the current batch.  If some of its source's rows are not committed, start
 * another with those.
 */
static void
finish_batch(BatchScan *scan, BatchRequest *request)
{
	RowBatch   *source = scan->source_batch;
	int			wasted_count = BatchFilterFinish(scan->filter);

	/* A scan that changes direction has not been read ahead. */
	if (source != NULL && source->committed < source->end &&
		ScanDirectionIsForward(scan->state.node->state->es_direction))
	{
		BatchFilterChooseMode(scan->filter, request != NULL);
		start_batch(scan, BatchRestartSource(source), request);
		return;
	}

	if (scan->page_source != NULL)
		BatchPageSourceReset(scan->page_source);
	scan->output = NULL;
	BatchRecordOutcome(&scan->state, scan->input_count,
					   (scan->input_count >= BATCH_MIN_ROWS || scan->child != NULL) &&
					   wasted_count <= scan->input_count * 3 / 4);
}

/* Return the result for a scan that has no row. */
static BatchResult
end_scan(BatchScan *scan, TupleTableSlot **result)
{
	PlanState  *node = scan->state.node;
	ProjectionInfo *projection = node->ps_ProjInfo;

	*result = projection ? ExecClearTuple(projection->pi_state.resultslot) : NULL;
	if (ExecScanIsSuspended(get_scan_poll(node)))
		return BATCH_RESULT_SUSPENDED;

	if (scan->state.program != NULL)
	{
		/* The slot may point into the program's memory. */
		if (scan->slot != NULL)
			ExecClearTuple(scan->slot);
		scan->reached_end = false;
		BatchEndOfInput(&scan->state, scan->warm_up_rows);
	}
	return BATCH_RESULT_END;
}

/*
 * Return the node's next row in *result, or if "request" is not NULL perhaps its
 * next batch in request->batch.
 */
static pg_always_inline BatchResult
scan_next(BatchScan *scan, BatchRequest *request, TupleTableSlot **result)
{
	BatchState *state = &scan->state;
	PlanState  *node = state->node;
	ExprContext *econtext = node->ps_ExprContext;

	for (;;)
	{
		TupleTableSlot *slot;
		RowBatch   *input = NULL;

		CHECK_FOR_INTERRUPTS();

		if (scan->output != NULL)
		{
			if (scan->returns_rows && (request == NULL || scan->was_requested) &&
				likely(ScanDirectionIsForward(node->state->es_direction)) &&
				(*result = BatchFilterNextRow(scan->filter)) != NULL)
				return BATCH_RESULT_ROW;

			finish_batch(scan, request);
			if (scan->output != NULL && !scan->returns_rows)
				break;
			if (scan->output == NULL &&
				(scan->reached_end || ExecScanPollBatch(get_scan_poll(node))))
				return end_scan(scan, result);
			continue;
		}

		if (request == NULL && unlikely(!scan->batches_single_rows))
		{
			/* For single rows, the node's own method is faster. */
			replace_row_method(node, ExecBatchScanRow, scan->methods.exec_row);
			*result = scan->methods.exec_row(node);
			return TupIsNull(*result) ? BATCH_RESULT_END : BATCH_RESULT_ROW;
		}

		if (request == NULL || econtext != NULL)
			ResetExprContext(econtext);
		if (request == NULL || scan->child == NULL)
		{
			slot = request != NULL && scan->methods.get_producer != NULL ?
				fetch_from_producer(scan, request) : scan->methods.fetch(node);
			if (TupIsNull(slot))
				return end_scan(scan, result);
			if (--state->backoff.countdown <= 0)
			{
				input = read_source(scan, request, slot);

				/* Another scan may call the producer before we next do. */
				scan->producer_batch = NULL;
			}
			Assert(scan->producer_batch == NULL);
		}
		else if (--state->backoff.countdown > 0)
			slot = ExecProcNode(scan->child);
		else
		{
			BatchResult fetched = BatchFetchInput(state, scan->child, request);

			if (fetched == BATCH_RESULT_SUSPENDED)
				return fetched;
			if (fetched == BATCH_RESULT_BATCH)
			{
				BatchFilterChooseMode(scan->filter, true);
				input = request->batch;
			}
			slot = request->slot;
		}

		if (input != NULL)
		{
			start_batch(scan, input, request);
			if (!scan->returns_rows)
				break;
			continue;
		}
		if (TupIsNull(slot))
			return end_scan(scan, result);

		if (request == NULL || econtext != NULL)
			*scan->input_slot = slot;
		if (node->qual == NULL || ExecQual(node->qual, econtext))
		{
			*result = node->ps_ProjInfo ? ExecProject(node->ps_ProjInfo) : slot;
			return BATCH_RESULT_ROW;
		}
		InstrCountFiltered1(node, 1);
	}

	Assert(request != NULL);
	if (request != NULL)
		request->batch = scan->output;
	return BATCH_RESULT_BATCH;
}

/*
 * The ExecProcNode method of a table scan that has a qual, and of any node that
 * may have buffered rows.
 */
static TupleTableSlot *
ExecBatchScanRow(PlanState *node)
{
	TupleTableSlot *slot = NULL;

	scan_next((BatchScan *) node->batch_state, NULL, &slot);
	return slot;
}

/* Create the operator for a node. */
static BatchScan *
create_scan(PlanState *node, const BatchScanMethods *methods)
{
	static const BatchOperatorOps ops = {compile_scan, reset_scan};
	ExprContext *econtext = node->ps_ExprContext;
	int			warm_up_rows = methods->fetch == NULL ? 0 :
		node->qual != NULL ? BATCH_WARM_UP_ROWS : NO_QUAL_WARM_UP_ROWS;
	BatchScan  *scan = BatchCreateState(node, sizeof(BatchScan), &ops, warm_up_rows);

	scan->methods = *methods;
	scan->warm_up_rows = warm_up_rows;

	switch (nodeTag(node))
	{
		case T_ResultState:
			scan->child = outerPlanState(node);
			scan->input_slot = &econtext->ecxt_outertuple;
			break;
		case T_SubqueryScanState:
			scan->child = ((SubqueryScanState *) node)->subplan;
			scan->input_slot = &econtext->ecxt_scantuple;
			break;
		case T_GatherState:
			scan->slot = ((GatherState *) node)->funnel_slot;
			scan->input_slot = &econtext->ecxt_outertuple;
			break;
		case T_SortState:
			scan->slot = node->ps_ResultTupleSlot;
			break;
		default:
			scan->slot = ((ScanState *) node)->ss_ScanTupleSlot;
			scan->input_slot = &econtext->ecxt_scantuple;
			break;
	}
	Assert((scan->child == NULL) == (methods->fetch != NULL));
	Assert((scan->input_slot == NULL) == (econtext == NULL));

	reset_scan(&scan->state);
	return scan;
}

/*
 * The body of the ExecProcBatch method of a node that "methods" describes.
 */
BatchResult
ExecBatchScan(PlanState *node, const BatchScanMethods *methods,
			  BatchRequest *request)
{
	BatchScan  *scan = (BatchScan *) node->batch_state;

	/* An extension that has replaced the row method expects to see each row. */
	if ((node->ExecProcNodeReal != methods->exec_row &&
		 node->ExecProcNodeReal != ExecBatchScanRow) ||
		(scan != NULL ? scan->state.unsupported : !BatchIsEnabled(node->state)))
		return ExecBatchDecline(node, request);

	if (unlikely(scan == NULL))
		scan = create_scan(node, methods);
	return scan_next(scan, request, &request->slot);
}

static BatchResult
ExecBatchTableScan(PlanState *node, BatchRequest *request)
{
	return ExecBatchScan(node, &((BatchScan *) node->batch_state)->methods, request);
}

static bool
has_computed_column(Plan *plan)
{
	foreach_node(TargetEntry, entry, plan->targetlist)
	{
		if (!IsA(entry->expr, Var) && !IsA(entry->expr, Const))
			return true;
	}
	return false;
}

/*
 * Let a sequential, bitmap, TID range or sample scan use batches, if its table
 * allows.  Call this once the node is otherwise initialized.  "fetch" is the
 * access method that it has for ExecScan().
 */
void
ExecInitBatchTableScan(ScanState *node, ExecScanAccessMtd fetch)
{
	Relation	rel = node->ss_currentRelation;
	const TupleTableSlotOps *slot_ops = node->ss_ScanTupleSlot->tts_ops;
	BatchScanMethods methods = {
		.exec_row = node->ps.ExecProcNode,
		.fetch = (BatchFetchMtd) fetch,
	};
	BatchScan  *scan;

	/* Some catalogs are updated in place, and could change under a batch. */
	if (ExecBatchSlotOps(node->ps.state, rel) != slot_ops ||
		slot_ops->batch_peek == NULL || IsInplaceUpdateRelation(rel))
		return;

	scan = create_scan(&node->ps, &methods);
	scan->is_table_scan = true;
	scan->batches_single_rows = node->ps.qual != NULL || IsA(node, BitmapHeapScanState) ||
		has_computed_column(node->ps.plan);
	node->ps.ExecProcBatch = ExecBatchTableScan;
	if (scan->batches_single_rows)
		node->ps.ExecProcNode = ExecBatchScanRow;
}
