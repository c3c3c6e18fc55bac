/*-------------------------------------------------------------------------
 *
 * execScanPoll.h
 *	  Cut short the scans of a parallel plan.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/execScanPoll.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef EXECSCANPOLL_H
#define EXECSCANPOLL_H

#include "executor/executor.h"
#include "tcop/dest.h"

/* The number of rows that are fetched from one poll to the next. */
#define SCAN_POLL_INTERVAL 64

typedef enum ScanPollState
{
	SCAN_POLL_RUNNING,
	SCAN_POLL_STOPPED,			/* the leader wants no more rows */
	SCAN_POLL_YIELDED,			/* the leader has its workers' rows to read */
} ScanPollState;

/* The result of ExecProcNodeSuspendable(). */
typedef enum ScanFetchResult
{
	SCAN_FETCH_ROW,
	SCAN_FETCH_END,
	SCAN_FETCH_SUSPENDED,		/* no row for now; the next call resumes */
} ScanFetchResult;

/* The nodes of one process's copy of a parallel plan share one of these. */
typedef struct ScanPoll
{
	int			countdown;		/* rows until the next poll */
	ScanPollState state;
	DestReceiver *sender;		/* in a worker, its way to the leader */
	GatherState *gather;		/* in the leader, the node above the plan */
	int			yield_holdoff_count;	/* scans may yield only if this is 0 */
	List	   *unchecked_nodes;	/* for ExecStartLeaderPoll() */
} ScanPoll;

extern void ExecInitWorkerPoll(PlanState *top, DestReceiver *sender);
extern ScanPoll *ExecInitLeaderPoll(GatherState *gather);
extern void ExecStartLeaderPoll(ScanPoll *poll);
extern bool ExecScanPollNow(ScanPoll *poll);

/*
 * Call this before fetching a row.  If it returns true, report the end of the
 * data instead, but be ready to carry on if called again.  "poll" is NULL in
 * nodes that must not be cut short.
 */
static inline bool
ExecScanPollRow(ScanPoll *poll)
{
	return unlikely(poll != NULL) && --poll->countdown <= 0 &&
		ExecScanPollNow(poll);
}

/* The same, before fetching many rows at once. */
static inline bool
ExecScanPollBatch(ScanPoll *poll)
{
	return poll != NULL && (poll->countdown -= SCAN_POLL_INTERVAL) <= 0 &&
		ExecScanPollNow(poll);
}

/*
 * Call this when a child returns no row.  If it returns true, the child was
 * cut short: return no row either, and do not move on.
 */
static inline bool
ExecScanIsSuspended(ScanPoll *poll)
{
	return poll != NULL && poll->state != SCAN_POLL_RUNNING;
}

/*
 * Keep the scans that share "poll", which may be NULL, from yielding until the
 * matching call of ExecScanAllowYields().  They can still be stopped.
 */
static inline void
ExecScanHoldYields(ScanPoll *poll)
{
	if (poll != NULL)
		poll->yield_holdoff_count++;
}

static inline void
ExecScanAllowYields(ScanPoll *poll)
{
	Assert(poll == NULL || poll->yield_holdoff_count > 0);
	if (poll != NULL)
		poll->yield_holdoff_count--;
}

/*
 * Fetch the next row of the leader's copy of a parallel plan into *slot, unless
 * the workers' rows are waiting.  "poll" is from ExecInitLeaderPoll().  The plan
 * yields only during this call, and never to a plain ExecProcNode().
 */
static inline ScanFetchResult
ExecProcNodeSuspendable(PlanState *node, ScanPoll *poll, TupleTableSlot **slot)
{
	Assert(node == outerPlanState(poll->gather) && poll->unchecked_nodes == NIL);
	Assert(poll->state == SCAN_POLL_RUNNING);

	ExecScanAllowYields(poll);
	*slot = ExecProcNode(node);
	ExecScanHoldYields(poll);

	if (poll->state == SCAN_POLL_RUNNING)
		return TupIsNull(*slot) ? SCAN_FETCH_END : SCAN_FETCH_ROW;

	Assert(poll->state == SCAN_POLL_YIELDED && TupIsNull(*slot));
	poll->state = SCAN_POLL_RUNNING;
	return SCAN_FETCH_SUSPENDED;
}

#endif							/* EXECSCANPOLL_H */
