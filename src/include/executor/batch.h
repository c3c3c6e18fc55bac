/*-------------------------------------------------------------------------
 *
 * batch.h
 *	  What the rest of the executor sees of batch execution.
 *
 * See "Batches" in src/backend/executor/README.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/batch.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef BATCH_H
#define BATCH_H

#include "executor/executor.h"

typedef enum BatchMode
{
	BATCH_MODE_OFF,
	BATCH_MODE_ON,
	BATCH_MODE_EAGER,			/* even where the row path is faster */
} BatchMode;

/* GUC parameter */
extern PGDLLIMPORT int debug_batch_execution;

/* The arguments and results of ExecProcBatch(). */
typedef struct BatchRequest
{
	bool		read_all;		/* will the caller read to the end, barring
								 * errors? */
	TupleTableSlot *slot;		/* set for BATCH_RESULT_ROW */
	struct RowBatch *batch;		/* set for BATCH_RESULT_BATCH */
} BatchRequest;

/* Exponential backoff from work that was slower than the row path. */
typedef struct BatchBackoff
{
	int64		countdown;		/* the caller tries again when this is <= 0 */
	int			delay;			/* the next failure adds this to countdown */
} BatchBackoff;

/* The common start of every node's batch_state. */
typedef struct BatchState
{
	BatchBackoff backoff;		/* in rows, until the next batch */
	PlanState  *node;
	const struct BatchOperatorOps *ops;
	struct BatchProgram *program;	/* NULL while it is not compiled */
	struct BatchInput *input;	/* in a consumer, while there is a program */
	int			single_row_count;	/* consecutive ones from the child */
	uint64		row_count;		/* input rows, once the countdown has ended */
	bool		eager;
	bool		rescanned;
	bool		needs_revalidation; /* rescanned since the last batch? */
	bool		unsupported;	/* has compiling failed for good? */
} BatchState;

/* operator/batch_protocol.c */
extern BatchResult ExecProcBatch(PlanState *node, BatchRequest *request);
extern BatchResult ExecBatchSingleRow(PlanState *node, BatchRequest *request);
extern BatchResult ExecBatchDecline(PlanState *node, BatchRequest *request);
extern void ExecBatchInterpose(PlanState *node, PlanState *child,
							   BatchRequest *request);

/* execProcnode.c */
extern bool ExecProcNodeIsWrapped(PlanState *node);

/* operator/batch_state.c */
extern const TupleTableSlotOps *ExecBatchSlotOps(EState *estate, Relation rel);
extern void ExecReScanBatch(PlanState *node);
extern void ExecEndBatch(PlanState *node);

/* kernel/batch_program.c */
extern void ExecBatchInvalidateParams(EState *estate, Bitmapset *changed);

/* Returns a node's next row before its qual and projection, or an empty slot. */
typedef TupleTableSlot *(*BatchFetchMtd) (PlanState *node);

/* Does the rest of a BatchFetchMtd's work, given another plan's next row. */
typedef TupleTableSlot *(*BatchStoreMtd) (PlanState *node, TupleTableSlot *slot);

/* How ExecBatchScan() runs one type of node. */
typedef struct BatchScanMethods
{
	ExecProcNodeMtd exec_row;	/* the node's own ExecProcNode method */

	/* If this is NULL, the rows come from the node's only child. */
	BatchFetchMtd fetch;

	/*
	 * Like fetch, into the same slot, but with no effect that could be
	 * noticed by a caller that reads all rows.  It returns NULL if that is
	 * not possible.  If it is the same function as fetch, that means the end.
	 */
	BatchFetchMtd fetch_ahead;

	/*
	 * Optional, for a node that stores the rows of a plan that it shares with
	 * others.  If get_producer returns that plan, a forward fetch is
	 * equivalent to passing the plan's next row, or NULL, to store_row.
	 */
	PlanState  *(*get_producer) (PlanState *node);
	BatchStoreMtd store_row;
} BatchScanMethods;

/* operator/batch_scan.c */
extern void ExecInitBatchTableScan(ScanState *node, ExecScanAccessMtd fetch);
extern BatchResult ExecBatchScan(PlanState *node, const BatchScanMethods *methods,
								 BatchRequest *request);

/* operator/batch_index.c */
extern bool ExecIndexCanReadAhead(Relation index, struct ScanKeyData *keys,
								  int key_count);

/* operator/batch_agg.c */
extern bool ExecBatchAggIsSupported(AggState *aggstate);
extern void ExecInitBatchAgg(AggState *aggstate);
extern TupleTableSlot *ExecBatchAggNext(AggState *aggstate);

typedef enum BatchJoinResult
{
	BATCH_JOIN_OUTPUT,			/* *slot or request->batch is the output */
	BATCH_JOIN_OUTER,			/* *slot is the next outer tuple, or empty */
	BATCH_JOIN_RESUME,			/* continue scanning from hj_CurTuple */
} BatchJoinResult;

/* operator/batch_join.c */
extern void ExecInitBatchJoin(HashJoinState *node);
extern BatchJoinResult ExecBatchJoinNext(HashJoinState *node,
										 BatchRequest *request,
										 TupleTableSlot **slot, uint32 *hashvalue);
extern TupleTableSlot *ExecBatchJoinNextToPartition(HashJoinState *node);

/* operator/batch_sort.c */
extern void ExecInitBatchSort(SortState *node);
extern TupleTableSlot *ExecBatchSortNext(SortState *node);

/*
 * Call this before each fetch in a node that can consume batches.  It returns
 * false while the node is to call ExecProcNode() instead of its operator.
 */
static inline bool
ExecBatchInputIsActive(PlanState *node)
{
	return node->batch_state != NULL &&
		--node->batch_state->backoff.countdown <= 0;
}

#endif							/* BATCH_H */
