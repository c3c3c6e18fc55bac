/*-------------------------------------------------------------------------
 *
 * execScanPoll.c
 *	  Cut short the scans of a parallel plan.
 *
 * The processes of a parallel query attend to their tuple queues when a row
 * reaches the top of their plan.  A scan that rejects row after row keeps them
 * from that, so such scans poll the queues as they go.
 *
 * Stopping a worker
 *
 * Once the leader has detached from its queue, a worker's scan reports the end
 * of its data.  The worker then leaves as it would at the true end, handing
 * back its instrumentation and buffer counts.  A signal or an error would lose
 * those.
 *
 * Yielding the leader
 *
 * Gather runs its copy of the plan by ExecProcNodeSuspendable().  If rows from
 * the workers are waiting, that returns SCAN_FETCH_SUSPENDED.  Gather returns
 * those rows, and resumes the scan when there are no more.  Gather Merge does
 * not do this, as it can return nothing until it has a row from the leader's
 * scan.  See "Suspended Scans" in README.
 *
 * Which scans poll
 *
 * A false end must do nothing but remove rows from the plan's output.  Given
 * part of its input, an aggregate or a right join makes up rows, and though
 * nobody would read them, computing them can raise errors.  So a scan polls
 * only if every node above it passes a false end straight up, and fetches from
 * the same child when it is called again.  Those nodes that would move on to
 * other work, Append and HashJoin, first ask ExecScanIsSuspended().
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/execScanPoll.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/execParallel.h"
#include "executor/execScanPoll.h"
#include "executor/tqueue_send.h"
#include "miscadmin.h"

/* A node that a yield passes through, and the methods that it was given. */
typedef struct ScanPollNode
{
	PlanState  *node;
	ExecProcNodeMtd method;
	ExecProcNodeMtd real_method;
} ScanPollNode;

/* Does every row of this join's output come from a row of its outer input? */
static bool
join_follows_outer(PlanState *node)
{
	JoinType	jointype = ((JoinState *) node)->jointype;

	return jointype == JOIN_INNER || jointype == JOIN_LEFT ||
		jointype == JOIN_SEMI || jointype == JOIN_ANTI;
}

/* Give "poll" to the nodes, from this one down, that may be cut short. */
static void
attach_poll(PlanState *node, ScanPoll *poll)
{
	if (node == NULL)
		return;

	check_stack_depth();

	switch (nodeTag(node))
	{
		case T_SeqScanState:
			((SeqScanState *) node)->poll = poll;
			break;

		case T_IndexScanState:
			((IndexScanState *) node)->iss_Poll = poll;
			break;

		case T_IndexOnlyScanState:
			((IndexOnlyScanState *) node)->ioss_Poll = poll;
			break;

		case T_BitmapHeapScanState:
			((BitmapHeapScanState *) node)->poll = poll;
			break;

		case T_AppendState:
			{
				AppendState *append = (AppendState *) node;

				append->as_poll = poll;
				for (int i = 0; i < append->as_nplans; i++)
					attach_poll(append->appendplans[i], poll);
				break;
			}

		case T_HashJoinState:
			if (!join_follows_outer(node))
				return;
			((HashJoinState *) node)->hj_Poll = poll;
			attach_poll(outerPlanState(node), poll);
			break;

		case T_NestLoopState:
		case T_ProjectSetState:
		case T_ResultState:
			attach_poll(outerPlanState(node), poll);
			break;

		case T_SubqueryScanState:
			attach_poll(((SubqueryScanState *) node)->subplan, poll);
			break;

		default:
			return;
	}

	if (poll->gather != NULL)
	{
		ScanPollNode *entry = palloc_object(ScanPollNode);

		entry->node = node;
		entry->method = node->ExecProcNode;
		entry->real_method = node->ExecProcNodeReal;
		poll->unchecked_nodes = lappend(poll->unchecked_nodes, entry);

		/* As with an async node, the first call may not time the first row. */
		if (node->instrument != NULL)
			node->instrument->async_mode = true;
	}
}

/*
 * Have a worker's plan stop once the leader has detached from "sender", which
 * must come from CreateChunkedTupleQueueDestReceiver().
 */
void
ExecInitWorkerPoll(PlanState *top, DestReceiver *sender)
{
	ScanPoll   *poll = MemoryContextAllocZero(top->state->es_query_cxt, sizeof(ScanPoll));

	poll->sender = sender;
	attach_poll(top, poll);
}

/*
 * Let the leader's copy of a Gather's plan yield to the workers' rows.  Call
 * this as soon as that plan is initialized, before an extension can wrap it.
 */
ScanPoll *
ExecInitLeaderPoll(GatherState *gather)
{
	ScanPoll   *poll = palloc0_object(ScanPoll);

	poll->gather = gather;
	poll->yield_holdoff_count = 1;
	attach_poll(outerPlanState(gather), poll);
	return poll;
}

/*
 * Call this before the leader's plan is first run, or prepared for parallel
 * execution, as both change the methods of nodes.  If an extension has wrapped
 * one of the nodes, which would take a yield for the end, the plan never yields.
 */
void
ExecStartLeaderPoll(ScanPoll *poll)
{
	foreach_ptr(ScanPollNode, entry, poll->unchecked_nodes)
	{
		if (entry->node->ExecProcNode != entry->method ||
			entry->node->ExecProcNodeReal != entry->real_method)
		{
			ExecScanHoldYields(poll);
			break;
		}
	}
	list_free_deep(poll->unchecked_nodes);
	poll->unchecked_nodes = NIL;
}

static bool
rows_are_waiting(ParallelExecutorInfo *pei)
{
	/* The leader's scan can outlast the workers, or be rerun without them. */
	if (pei == NULL || pei->tqueue == NULL)
		return false;

	for (int i = 0; i < pei->pcxt->nworkers_launched; i++)
	{
		if (shm_mq_has_unread(pei->tqueue[i]))
			return true;
	}
	return false;
}

/*
 * The countdown has run out.  Returns true if the caller is to be cut short.
 */
bool
ExecScanPollNow(ScanPoll *poll)
{
	poll->countdown = SCAN_POLL_INTERVAL;

	if (poll->gather != NULL)
	{
		if (poll->yield_holdoff_count == 0 && rows_are_waiting(poll->gather->pei))
		{
			poll->state = SCAN_POLL_YIELDED;

			/* It may be half a row, so get something done before the next. */
			poll->countdown++;
		}
	}
	else if (!TupleSenderPoll(poll->sender))
	{
		poll->state = SCAN_POLL_STOPPED;
		poll->countdown = 0;
	}

	return poll->state != SCAN_POLL_RUNNING;
}
