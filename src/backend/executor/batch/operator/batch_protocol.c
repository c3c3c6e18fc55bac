/*-------------------------------------------------------------------------
 *
 * batch_protocol.c
 *	  Calls from a plan node to the batches of its child.
 *
 * See "Batches" in src/backend/executor/README.  The functions here also do the
 * child's instrumentation, as ExecProcNodeInstr() does for single rows.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_protocol.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_operator.h"
#include "miscadmin.h"

/* A batch that stands for a child's batch, so that both nodes count its rows. */
typedef struct BatchProxy
{
	BatchState	state;
	RowBatch	batch;
	PlanState  *child;
	RowBatch   *input;
} BatchProxy;

#define GetProxy(pointer) \
	((BatchProxy *) ((char *) (pointer) - offsetof(BatchProxy, batch)))

/*
 * Return a node's next row or batch of rows.  request->read_all must be set.
 */
BatchResult
ExecProcBatch(PlanState *node, BatchRequest *request)
{
	BatchResult result;

	/* An extension that wraps a node expects to see each row. */
	if (node->ExecProcBatch == NULL ||
		(node->ExecProcNode != node->ExecProcNodeReal && ExecProcNodeIsWrapped(node)))
	{
		request->slot = ExecProcNode(node);
		return TupIsNull(request->slot) ? BATCH_RESULT_END : BATCH_RESULT_ROW;
	}

	if (node->chgParam != NULL)
		ExecReScan(node);

	/* Until the node has been run by ExecProcNode(), do as that would. */
	if (node->ExecProcNode != node->ExecProcNodeReal)
		check_stack_depth();
	if (node->instrument == NULL)
		return node->ExecProcBatch(node, request);

	InstrStartNode(node->instrument);
	result = node->ExecProcBatch(node, request);
	InstrStopNode(node->instrument, result == BATCH_RESULT_ROW ? 1.0 : 0.0);
	return result;
}

/*
 * For ExecProcBatch methods: answer a request by the node's row method.
 */
BatchResult
ExecBatchSingleRow(PlanState *node, BatchRequest *request)
{
	request->slot = node->ExecProcNodeReal(node);
	return TupIsNull(request->slot) ? BATCH_RESULT_END : BATCH_RESULT_ROW;
}

/*
 * Likewise, for this and all later requests.
 */
BatchResult
ExecBatchDecline(PlanState *node, BatchRequest *request)
{
	node->ExecProcBatch = NULL;
	return ExecBatchSingleRow(node, request);
}

/*
 * The part of BatchCommit() for a producer that is instrumented.
 */
void
BatchCommitInstrumented(PlanState *producer, RowBatch *batch, int end)
{
	int			start = batch->committed;
	int			row_count = 0;

	InstrStartNode(producer->instrument);
	batch->ops->commit(batch, end);
	foreach_row(i, &batch->rows)
	{
		if (i >= batch->committed)
			break;
		row_count += i >= start && !(batch->status[i] & ROW_REJECTED);
	}
	InstrStopNode(producer->instrument, row_count);
}

/*
 * Call a batch's get_slot callback.  "producer" is as for BatchCommit().
 */
TupleTableSlot *
BatchGetSlot(PlanState *producer, RowBatch *batch, int row)
{
	TupleTableSlot *slot;

	Assert(row < batch->committed && !(batch->status[row] & ROW_REJECTED));
	if (likely(producer == NULL || producer->instrument == NULL))
		return batch->ops->get_slot(batch, row);

	InstrStartNode(producer->instrument);
	slot = batch->ops->get_slot(batch, row);
	InstrStopNode(producer->instrument, 0);
	return slot;
}

/*
 * Commit and return the next of "rows" that is not rejected, starting from
 * *next_index.  Returns NULL once the whole batch is committed, or must be
 * abandoned.
 */
TupleTableSlot *
BatchNextRow(PlanState *producer, RowBatch *batch, const SelectionVector *rows,
			 int *next_index)
{
	while (*next_index < rows->count)
	{
		int			row = rows->selected[(*next_index)++];

		if (!BatchCommit(producer, batch, row + 1))
			return NULL;
		if (!(batch->status[row] & ROW_REJECTED))
			return BatchGetSlot(producer, batch, row);
	}

	BatchCommit(producer, batch, batch->end);
	return NULL;
}

static const BatchVector *
proxy_get_column(RowBatch *batch, int column, BatchKind kind,
				 const SelectionVector *rows)
{
	RowBatch   *input = GetProxy(batch)->input;

	return input->ops->get_column(input, column, kind, rows);
}

static void
proxy_commit(RowBatch *batch, int end)
{
	BatchProxy *proxy = GetProxy(batch);
	RowBatch   *input = proxy->input;

	BatchCommit(proxy->child, input, end);
	for (; batch->committed < input->committed; batch->committed++)
		BatchSetStatus(batch, batch->committed, input->status[batch->committed]);
}

static TupleTableSlot *
proxy_get_slot(RowBatch *batch, int row)
{
	return BatchGetSlot(GetProxy(batch)->child, GetProxy(batch)->input, row);
}

/*
 * For an instrumented node that passes on its child's batch unchanged: replace
 * request->batch with one that keeps the child's instrumentation up to date.
 */
void
ExecBatchInterpose(PlanState *node, PlanState *child, BatchRequest *request)
{
	static const RowBatchOps batch_ops = {proxy_get_column, proxy_commit, proxy_get_slot};
	static const BatchOperatorOps operator_ops = {0};
	BatchProxy *proxy = (BatchProxy *) node->batch_state;

	if (proxy == NULL)
		proxy = BatchCreateState(node, sizeof(BatchProxy), &operator_ops, 0);

	proxy->child = child;
	proxy->input = request->batch;
	proxy->batch = *request->batch;
	proxy->batch.ops = &batch_ops;
	request->batch = &proxy->batch;
}
