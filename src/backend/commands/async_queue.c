/*-------------------------------------------------------------------------
 *
 * async_queue.c
 *	  Store notifications until their listeners have read them.
 *
 * The queue is a stream of NotifyEntries, with no regard for page boundaries.
 * Its newest bytes are in a ring in shared memory.  Older ones that a listener
 * still needs have been spilled to the pg_notify SLRU.
 *
 * 		 tail			ring_start			 head		   claimed
 * 	   ----+-----------------+-----------------+--------------+---->
 * 		   |	  SLRU		 |		ring	   |   reserved	  |
 *
 * If listeners keep up, the tail is within the ring and the SLRU is not used.
 *
 * A transaction's notifications are a "batch".  Before the commit it reserves
 * room for that, but not a place; whatever can fail happens then.  After the
 * commit it publishes the batch at the head, which cannot fail.  A batch that
 * is too large for the ring is written to the SLRU, beyond the head, before the
 * commit.  Its sender must keep other notifiers out until it has published.
 *
 * NotifyQueueLock protects the head.  NotifyQueueTailLock protects the tail,
 * ring_start and all writing to the SLRU, except that publishing a large batch,
 * when there is no other notifier, moves ring_start too.  Readers take neither.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/commands/async_queue.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/async.h"
#include "commands/async_internal.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "port/atomics.h"
#include "storage/condition_variable.h"
#include "storage/proc.h"
#include "storage/shmem.h"
#include "utils/injection_point.h"
#include "utils/memutils.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#define RING_SIZE			(1024 * 1024)

/* The most that a batch may take of the ring. */
#define MAX_RING_BATCH		(RING_SIZE / 8)

/* While there are spilled bytes, look for a new tail this often. */
#define TRIM_INTERVAL		(4 * BLCKSZ)

/* The least time between two warnings that the queue is filling up. */
#define WARNING_INTERVAL_MS	5000

#define QUEUE_LIMIT			((uint64) max_notify_queue_pages * BLCKSZ)

#define PageOf(position)	((int64) ((position) / BLCKSZ))
#define SegmentOf(page)		((page) / SLRU_PAGES_PER_SEGMENT)

typedef struct NotifyQueue
{
	/*
	 * "tail" is brought up to date only when that matters.  "claimed" can go
	 * back, the others cannot.  claimed - ring_start <= RING_SIZE.
	 */
	pg_atomic_uint64 tail;
	pg_atomic_uint64 ring_start;
	char		pad[PG_CACHE_LINE_SIZE];	/* listeners read only the above */
	pg_atomic_uint64 head;
	pg_atomic_uint64 claimed;

	/* These change with the head, and share its lock and cache line. */
	uint64		batches;
	uint64		entries;

	/* Pages before first_page are gone, and those from end_page on are new. */
	int64		first_page;
	int64		end_page;
	pg_atomic_uint64 spilled;	/* bytes ever put into the SLRU */

	pg_atomic_uint64 last_warning;	/* a TimestampTz */

	/* For notifiers that wait for the reservations of others to end. */
	pg_atomic_uint32 room_wanted;
	ConditionVariable room_cv;

	char		ring[RING_SIZE];
} NotifyQueue;

/* The batch of the committing transaction. */
typedef struct NotifyBatch
{
	uint64		size;			/* zero unless reserved, and not yet published */
	uint64		added;			/* bytes added so far */
	uint64		entries;		/* and entries */
	char	   *buffer;			/* those that are not in the SLRU */
	Size		buffered;
} NotifyBatch;

static NotifyQueue *queue;
static SlruCtl slru;
static NotifyBatch batch;

Size
asyncQueueShmemSize(void)
{
	return sizeof(NotifyQueue);
}

void
asyncQueueShmemInit(SlruCtl ctl)
{
	bool		found;

	slru = ctl;
	queue = ShmemInitStruct("Async Queue", asyncQueueShmemSize(), &found);
	if (found)
		return;

	pg_atomic_init_u64(&queue->tail, 0);
	pg_atomic_init_u64(&queue->ring_start, 0);
	pg_atomic_init_u64(&queue->head, 0);
	pg_atomic_init_u64(&queue->claimed, 0);
	queue->batches = queue->entries = 0;
	queue->first_page = queue->end_page = 0;
	pg_atomic_init_u64(&queue->spilled, 0);
	pg_atomic_init_u64(&queue->last_warning, 0);
	pg_atomic_init_u32(&queue->room_wanted, 0);
	ConditionVariableInit(&queue->room_cv);
}

/*
 * Where the next batch will go.  To keep it so, hold NotifyQueueLock.
 */
NotifyPosition
asyncQueueHead(void)
{
	return pg_atomic_read_u64(&queue->head);
}

/* How many of these bytes come before the next multiple of "unit"? */
static inline Size
contiguous(NotifyPosition position, uint64 length, Size unit)
{
	return Min(length, unit - position % unit);
}

/* The caller holds NotifyQueueTailLock. */
static void
slru_write(NotifyPosition position, const char *data, Size length)
{
	while (length > 0)
	{
		int64		page = PageOf(position);
		Size		count = contiguous(position, length, BLCKSZ);
		LWLock	   *lock = SimpleLruGetBankLock(slru, page);
		int			slotno;

		LWLockAcquire(lock, LW_EXCLUSIVE);
		if (page >= queue->end_page)
		{
			slotno = SimpleLruZeroPage(slru, page);
			queue->end_page = page + 1;
		}
		else
			slotno = SimpleLruReadPage(slru, page, true, InvalidTransactionId);
		slru->shared->page_dirty[slotno] = true;
		memcpy(slru->shared->page_buffer[slotno] + position % BLCKSZ, data, count);
		LWLockRelease(lock);

		pg_atomic_fetch_add_u64(&queue->spilled, count);
		position += count;
		data += count;
		length -= count;
	}
}

/*
 * Copy published bytes that our listener slot keeps the tail from passing.
 */
void
asyncQueueRead(NotifyPosition position, char *buffer, Size length)
{
	while (length > 0)
	{
		NotifyPosition ring_start = pg_atomic_read_u64(&queue->ring_start);
		Size		count;

		if (position >= ring_start)
		{
			INJECTION_POINT("notify-before-ring-read", NULL);

			count = contiguous(position, length, RING_SIZE);
			memcpy(buffer, queue->ring + position % RING_SIZE, count);

			/* Bytes are overwritten only after ring_start has passed them. */
			pg_read_barrier();
			if (position < pg_atomic_read_u64(&queue->ring_start))
				continue;
		}
		else
		{
			int64		page = PageOf(position);
			int			slotno = SimpleLruReadPage_ReadOnly(slru, page, InvalidTransactionId);

			count = contiguous(position, Min(length, ring_start - position), BLCKSZ);
			memcpy(buffer, slru->shared->page_buffer[slotno] + position % BLCKSZ, count);
			LWLockRelease(SimpleLruGetBankLock(slru, page));
		}

		position += count;
		buffer += count;
		length -= count;
	}
}

/*
 * Bring the tail up to date, and remove the files before it.  Returns the head
 * as of the same moment, and in *pid a listener that holds the tail back.  The
 * caller holds NotifyQueueTailLock.
 */
static NotifyPosition
advance_tail(int32 *pid)
{
	NotifyPosition head;
	NotifyPosition tail;
	int64		cutoff;

	LWLockAcquire(NotifyQueueLock, LW_SHARED);
	head = asyncQueueHead();
	tail = asyncListenersOldestUnread(head, pid);
	LWLockRelease(NotifyQueueLock);

	Assert(tail >= pg_atomic_read_u64(&queue->tail));
	pg_atomic_write_u64(&queue->tail, tail);

	/* slru.c does not let us remove the newest page that it knows of. */
	cutoff = Min(PageOf(tail), queue->end_page - 1);
	if (SegmentOf(cutoff) > SegmentOf(queue->first_page))
	{
		SimpleLruDiscardPages(slru, 0, cutoff);
		SimpleLruTruncate(slru, cutoff);
		queue->first_page = cutoff;
	}

	return head;
}

/*
 * Free the ring up to "end", spilling what is still needed.  The caller holds
 * NotifyQueueTailLock.
 */
static void
free_ring(NotifyPosition end)
{
	NotifyPosition tail = pg_atomic_read_u64(&queue->tail);
	NotifyPosition position = pg_atomic_read_u64(&queue->ring_start);

	position = Max(position, tail);
	while (position < end)
	{
		Size		count = contiguous(position, end - position, RING_SIZE);

		slru_write(position, queue->ring + position % RING_SIZE, count);
		position += count;
	}

	pg_atomic_write_membarrier_u64(&queue->ring_start, position);
}

/*
 * Make room in the ring for a batch, or empty it for a large one.  Returns
 * false if the queue is full.
 */
static bool
make_room(uint64 size)
{
	NotifyPosition head;
	NotifyPosition tail;
	NotifyPosition wanted;
	int32		pid;
	bool		fits;

	LWLockAcquire(NotifyQueueTailLock, LW_EXCLUSIVE);
	head = advance_tail(&pid);
	tail = pg_atomic_read_u64(&queue->tail);
	wanted = pg_atomic_read_u64(&queue->claimed) + size;
	fits = (head + size - tail <= QUEUE_LIMIT);

	/* If we must spill, spill enough that we are not soon back here. */
	if (fits && asyncBatchIsLarge(size))
		free_ring(head);
	else if (fits && wanted - Max(tail, pg_atomic_read_u64(&queue->ring_start)) > RING_SIZE / 2)
		free_ring(Min(head, wanted - RING_SIZE / 4));
	else
		free_ring(tail);
	LWLockRelease(NotifyQueueTailLock);

	return fits;
}

/* The share of the queue that is in use, in whole pages, if it ends at "end". */
static double
usage_up_to(NotifyPosition end)
{
	int64		pages = PageOf(end) - PageOf(pg_atomic_read_u64(&queue->tail));

	return (double) Min(pages, max_notify_queue_pages) / max_notify_queue_pages;
}

/*
 * Return the share of the queue that is in use.
 */
double
asyncQueueUsage(void)
{
	double		usage;
	int32		pid;

	LWLockAcquire(NotifyQueueTailLock, LW_EXCLUSIVE);
	usage = usage_up_to(advance_tail(&pid));
	LWLockRelease(NotifyQueueTailLock);

	return usage;
}

/*
 * Is it time to warn that, with "size" more bytes, the queue is half full?  If
 * so, also give its usage and the listener to blame, if any.
 */
bool
asyncQueueShouldWarn(uint64 size, double *usage, int32 *pid)
{
	uint64		last_warning;
	TimestampTz now;

	if (usage_up_to(asyncQueueHead() + size) < 0.5)
		return false;

	last_warning = pg_atomic_read_u64(&queue->last_warning);
	now = GetCurrentTimestamp();
	if (!TimestampDifferenceExceeds(last_warning, now, WARNING_INTERVAL_MS))
		return false;

	LWLockAcquire(NotifyQueueTailLock, LW_EXCLUSIVE);
	*usage = usage_up_to(advance_tail(pid) + size);
	LWLockRelease(NotifyQueueTailLock);

	return *usage >= 0.5 &&
		pg_atomic_compare_exchange_u64(&queue->last_warning, &last_warning, now);
}

/*
 * Describe the queue.  The caller holds NotifyQueueLock.
 */
void
asyncQueueInspect(NotifyQueueInfo *info)
{
	info->ring_start = pg_atomic_read_u64(&queue->ring_start);
	info->head = asyncQueueHead();
	info->batches = queue->batches;
	info->entries = queue->entries;
	info->spilled = pg_atomic_read_u64(&queue->spilled);
}

/*
 * Must a batch of this size bypass the ring?
 */
bool
asyncBatchIsLarge(uint64 size)
{
	return size > MAX_RING_BATCH;
}

/* Reserve room in the ring, if there is some.  Stale positions are safe. */
static bool
try_reserve(uint64 size)
{
	uint64		claimed = pg_atomic_read_u64(&queue->claimed);

	do
	{
		if (claimed + size > pg_atomic_read_u64(&queue->ring_start) + RING_SIZE ||
			claimed + size > pg_atomic_read_u64(&queue->tail) + QUEUE_LIMIT)
			return false;
	} while (!pg_atomic_compare_exchange_u64(&queue->claimed, &claimed, claimed + size));

	return true;
}

/*
 * Make room and reserve it.  Returns false if the queue is full.
 *
 * What others have reserved can be neither spilled nor counted as used, since
 * they may yet abort.  If that is all that is in our way, wait for them.  They
 * can be blocked indefinitely, for example on a synchronous standby, so this is
 * subject to lock_timeout like the wait for the lock on "database 0".
 */
static bool
reserve_slowly(uint64 size)
{
	volatile bool timeout_enabled = false;
	bool		fits;

	ConditionVariablePrepareToSleep(&queue->room_cv);
	PG_TRY();
	{
		for (;;)
		{
			pg_atomic_write_membarrier_u32(&queue->room_wanted, 1);
			fits = make_room(size);
			if (!fits || try_reserve(size))
				break;

			if (LockTimeout > 0 && !timeout_enabled)
			{
				enable_timeout_after(LOCK_TIMEOUT, LockTimeout);
				timeout_enabled = true;
			}
			ConditionVariableSleep(&queue->room_cv, WAIT_EVENT_NOTIFY_QUEUE_SPACE);
		}
	}
	PG_FINALLY();
	{
		/* ProcessInterrupts() needs the indicator to report the right error. */
		if (timeout_enabled)
			disable_timeout(LOCK_TIMEOUT, true);
	}
	PG_END_TRY();
	ConditionVariableCancelSleep();

	return fits;
}

/*
 * Start a batch whose entries take "size" bytes.  Returns false if the queue
 * is full.  Whatever happens next, the transaction must call asyncBatchEnd().
 */
bool
asyncBatchReserve(uint64 size)
{
	NotifyPosition head = asyncQueueHead();

	Assert(batch.size == 0);

	batch.buffer = MemoryContextAlloc(TopTransactionContext, Min(size, MAX_RING_BATCH));
	batch.added = batch.entries = batch.buffered = 0;

	/* Don't keep files for a whole turn of the ring after they are read. */
	if (head % TRIM_INTERVAL + size >= TRIM_INTERVAL &&
		pg_atomic_read_u64(&queue->tail) < pg_atomic_read_u64(&queue->ring_start))
		(void) asyncQueueUsage();

	if (asyncBatchIsLarge(size) ? !make_room(size) :
		!try_reserve(size) && !reserve_slowly(size))
		return false;

	batch.size = size;

	/* If lock_timeout expired as the wait ended, report it before the commit. */
	if (get_timeout_indicator(LOCK_TIMEOUT, false))
		CHECK_FOR_INTERRUPTS();

	return true;
}

/* Move the buffered part of a large batch to the SLRU. */
static void
flush_large_batch(void)
{
	CHECK_FOR_INTERRUPTS();

	LWLockAcquire(NotifyQueueTailLock, LW_EXCLUSIVE);
	slru_write(asyncQueueHead() + batch.added - batch.buffered, batch.buffer, batch.buffered);
	LWLockRelease(NotifyQueueTailLock);
	batch.buffered = 0;
}

/*
 * Add an entry to the batch.  "data" is as in NotifyEntry.
 */
void
asyncBatchAdd(const char *data, Size channel_len, Size payload_len)
{
	Size		size = NotifyEntrySize(channel_len, payload_len);
	NotifyEntry *entry;

	Assert(size < BLCKSZ && batch.added + size <= batch.size);

	if (batch.buffered + size > MAX_RING_BATCH)
		flush_large_batch();

	/* The padding may reach a file, so don't leave it undefined. */
	entry = (NotifyEntry *) (batch.buffer + batch.buffered);
	memset((char *) entry + size - ALIGNOF_INT, 0, ALIGNOF_INT);
	entry->dboid = MyDatabaseId;
	entry->pid = MyProcPid;
	entry->channel_len = channel_len;
	entry->payload_len = payload_len;
	memcpy(entry->data, data, channel_len + payload_len + 2);
	batch.buffered += size;
	batch.added += size;
	batch.entries++;

	if (batch.added == batch.size && asyncBatchIsLarge(batch.size))
		flush_large_batch();
}

/*
 * Append the batch to the queue, and mark its targets.  The caller holds
 * NotifyQueueLock exclusively.
 *
 * The transaction has committed, so this must not allocate, report or do I/O.
 */
void
asyncBatchPublish(void)
{
	NotifyPosition start = asyncQueueHead();
	NotifyPosition end = start + batch.size;

	Assert(LWLockHeldByMeInMode(NotifyQueueLock, LW_EXCLUSIVE));
	Assert(batch.size > 0 && batch.added == batch.size);

	if (asyncBatchIsLarge(batch.size))
	{
		Assert(pg_atomic_read_u64(&queue->claimed) == start);
		pg_atomic_write_u64(&queue->ring_start, end);
		pg_atomic_write_u64(&queue->claimed, end);
	}
	else
	{
		Size		count = contiguous(start, batch.size, RING_SIZE);

		memcpy(queue->ring + start % RING_SIZE, batch.buffer, count);
		memcpy(queue->ring, batch.buffer + count, batch.size - count);

		/* pg_stat_slru shows the queue's growth, wherever it is stored. */
		for (int64 page = PageOf(start); page < PageOf(end); page++)
			pgstat_count_slru_page_zeroed(slru->shared->slru_stats_idx);
	}

	pg_atomic_write_u64(&queue->head, end);
	queue->batches++;
	queue->entries += batch.entries;
	batch.size = 0;

	asyncTargetsMark(start, end);
}

/*
 * Remove what an aborted large batch wrote.  It may have filled the disk, so
 * this must not write.
 */
static void
discard_large_batch(void)
{
	int64		first = PageOf(asyncQueueHead() + BLCKSZ - 1);

	LWLockAcquire(NotifyQueueTailLock, LW_EXCLUSIVE);
	if (queue->end_page > first)
	{
		SimpleLruDiscardPages(slru, first, queue->end_page);
		for (int64 segment = SegmentOf(first + SLRU_PAGES_PER_SEGMENT - 1);
			 segment <= SegmentOf(queue->end_page - 1); segment++)
			SlruDeleteSegment(slru, segment);
		queue->end_page = first;
	}
	LWLockRelease(NotifyQueueTailLock);
}

/*
 * At the end of the transaction, give back whatever was not published.
 */
void
asyncBatchEnd(void)
{
	uint64		size = batch.size;

	batch.size = 0;
	if (asyncBatchIsLarge(size))
		discard_large_batch();
	else if (size > 0)
		pg_atomic_fetch_sub_u64(&queue->claimed, size);

	/* Publishing and giving back both end with a memory barrier. */
	if (pg_atomic_read_u32(&queue->room_wanted) != 0 &&
		pg_atomic_exchange_u32(&queue->room_wanted, 0) != 0)
		ConditionVariableBroadcast(&queue->room_cv);
}
