/*-------------------------------------------------------------------------
 *
 * tqueue_send.h
 *	  Send a parallel worker's tuples to the leader.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/tqueue_send.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef TQUEUE_SEND_H
#define TQUEUE_SEND_H

#include <signal.h>

#include "storage/shm_mq.h"
#include "tcop/dest.h"

/* What one worker did with its queue. */
typedef struct TupleQueueStats
{
	uint64		messages;		/* chunks and lone tuples sent */
	uint64		waits;			/* times it had to wait for room */
	Size		peak_backlog;	/* in bytes */
} TupleQueueStats;

/* The same for all workers of a Gather or Gather Merge. */
typedef struct SharedTupleQueueStats
{
	Size		backlog_limit;	/* of each worker, in bytes */
	int			num_workers;
	TupleQueueStats worker[FLEXIBLE_ARRAY_MEMBER];
} SharedTupleQueueStats;

extern PGDLLIMPORT volatile sig_atomic_t TupleQueueFlushPending;

extern DestReceiver *CreateChunkedTupleQueueDestReceiver(shm_mq_handle *handle,
														 Size backlog_limit,
														 TupleQueueStats *stats);
extern bool TupleSenderPoll(DestReceiver *self);
extern void ProcessTupleQueueFlush(void);

#endif							/* TQUEUE_SEND_H */
