/*-------------------------------------------------------------------------
 *
 * pg_notifyinspect.c
 *	  Show who listens on which channel, and the state of the NOTIFY queue.
 *
 * Each function copies what it needs from shared memory, holding up notifiers
 * no longer than that takes, and changes nothing there.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  contrib/pg_notifyinspect/pg_notifyinspect.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_authid.h"
#include "commands/async.h"
#include "commands/async_internal.h"
#include "common/string.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/lwlock.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

PG_MODULE_MAGIC_EXT(
					.name = "pg_notifyinspect",
					.version = PG_VERSION
);

PG_FUNCTION_INFO_V1(pg_notify_get_channels);
PG_FUNCTION_INFO_V1(pg_notify_get_listeners);
PG_FUNCTION_INFO_V1(pg_notify_get_queue);

/* The queue and its listeners, between two notifying commits. */
typedef struct NotifySnapshot
{
	NotifyQueueInfo queue;
	NotifyListenerInfo *listeners;	/* indexed by ProcNumber */
	NotifyPosition tail;		/* the oldest position still to be read */
	uint64		delivered;		/* by all listeners, past and present */
} NotifySnapshot;

static NotifySnapshot
take_snapshot(void)
{
	NotifySnapshot snapshot = {.listeners = palloc_array(NotifyListenerInfo, MaxBackends)};

	LWLockAcquire(NotifyQueueLock, LW_SHARED);
	asyncQueueInspect(&snapshot.queue);
	for (ProcNumber procno = 0; procno < MaxBackends; procno++)
		asyncListenerInspect(procno, &snapshot.listeners[procno]);
	LWLockRelease(NotifyQueueLock);

	snapshot.tail = snapshot.queue.head;
	for (ProcNumber procno = 0; procno < MaxBackends; procno++)
	{
		NotifyListenerInfo *listener = &snapshot.listeners[procno];

		if (listener->has_unread)
			snapshot.tail = Min(snapshot.tail, listener->unread_start);
		snapshot.delivered += listener->slot_delivered;
	}

	return snapshot;
}

/* A name from another database need not be valid in the encoding of ours. */
static Datum
channel_datum(const char *name)
{
	if (!pg_verifymbstr(name, strlen(name), true))
		name = pg_clean_ascii(name, 0);

	return CStringGetTextDatum(name);
}

/*
 * Return a row for each channel of each listener.
 *
 * Only one hash bucket is in memory at a time, apart from the tuplestore, which
 * spills to disk at work_mem.
 */
Datum
pg_notify_get_channels(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *rsinfo = (ReturnSetInfo *) fcinfo->resultinfo;
	bool		sees_all = has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
	MemoryContext bucket_context;
	MemoryContext oldcontext;
	uint64		cursor = 0;
	List	   *channels;

	InitMaterializedSRF(fcinfo, 0);

	bucket_context = AllocSetContextCreate(CurrentMemoryContext, "pg_notify_get_channels",
										   ALLOCSET_DEFAULT_SIZES);
	oldcontext = MemoryContextSwitchTo(bucket_context);

	while (asyncChannelHashScanNext(&cursor, &channels))
	{
		foreach_ptr(NotifyChannelInfo, channel, channels)
		{
			Datum		values[3] = {0};
			bool		nulls[3] = {0};

			values[0] = Int32GetDatum(channel->pid);
			values[1] = ObjectIdGetDatum(channel->dboid);
			if (sees_all || has_privs_of_role(GetUserId(), channel->roleid))
				values[2] = channel_datum(channel->name);
			else
				nulls[2] = true;

			tuplestore_putvalues(rsinfo->setResult, rsinfo->setDesc, values, nulls);
		}

		MemoryContextReset(bucket_context);
		CHECK_FOR_INTERRUPTS();
	}

	MemoryContextSwitchTo(oldcontext);
	MemoryContextDelete(bucket_context);

	return (Datum) 0;
}

/*
 * Return a row for each listener.
 */
Datum
pg_notify_get_listeners(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *rsinfo = (ReturnSetInfo *) fcinfo->resultinfo;
	NotifySnapshot snapshot = take_snapshot();

	InitMaterializedSRF(fcinfo, 0);

	for (ProcNumber procno = 0; procno < MaxBackends; procno++)
	{
		NotifyListenerInfo *listener = &snapshot.listeners[procno];
		bool		behind = listener->has_unread;
		Datum		values[7];
		bool		nulls[7] = {0};

		if (listener->pid == InvalidPid)
			continue;

		values[0] = Int32GetDatum(listener->pid);
		values[1] = ObjectIdGetDatum(listener->dboid);
		values[2] = CStringGetTextDatum(listener->state);
		values[3] = Int64GetDatum(behind ? listener->unread_end - listener->unread_start : 0);
		values[4] = Int64GetDatum(behind ? snapshot.queue.head - listener->unread_start : 0);
		values[5] = BoolGetDatum(behind && listener->unread_start == snapshot.tail);
		values[6] = Int64GetDatum(listener->delivered);

		tuplestore_putvalues(rsinfo->setResult, rsinfo->setDesc, values, nulls);
	}

	return (Datum) 0;
}

/*
 * Return the size of the queue, and the totals since the server started.
 */
Datum
pg_notify_get_queue(PG_FUNCTION_ARGS)
{
	NotifySnapshot snapshot = take_snapshot();
	NotifyQueueInfo *queue = &snapshot.queue;
	TupleDesc	tupdesc;
	Datum		values[8];
	bool		nulls[8] = {0};

	if (get_call_result_type(fcinfo, NULL, &tupdesc) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");

	values[0] = Int64GetDatum((int64) max_notify_queue_pages * BLCKSZ);
	values[1] = Int64GetDatum(queue->head - snapshot.tail);
	values[2] = Int64GetDatum(Max(queue->ring_start, snapshot.tail) - snapshot.tail);
	values[3] = Int64GetDatum(queue->batches);
	values[4] = Int64GetDatum(queue->entries);
	values[5] = Int64GetDatum(snapshot.delivered);
	values[6] = Int64GetDatum(queue->head);
	values[7] = Int64GetDatum(queue->spilled);

	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(tupdesc, values, nulls)));
}
