/*-------------------------------------------------------------------------
 *
 * tqueue_send.c
 *	  Send a parallel worker's tuples to the leader.
 *
 * Sending tuples one to a message costs two memory barriers and several reads
 * of shared counters each, which is more than producing a narrow tuple does.
 * So a worker collects its tuples in a private "chunk" and sends that as one
 * message.  A chunk is MinimalTuples end to end, each MAXALIGN'd, possibly
 * followed by zeroes.  A lone tuple is thus a chunk too, and the reader in
 * tqueue.c needs no other format.
 *
 * 	plan --> open chunk --> backlog --> shm_mq --> leader
 * 				 |						  ^
 * 				 +------------------------+  if the backlog is empty
 *
 * The backlog
 *
 * The queue is small, and a leader may leave it full for a long time.  Gather
 * Merge, for one, reads a run of equal keys from one worker while the others
 * stand still.  Instead of waiting, a worker keeps its chunks in a first-in,
 * first-out list, and waits only when that reaches its limit.  The list takes
 * no memory while the leader keeps up.
 *
 * A tuple that is longer than a chunk is never held.  It may pass through the
 * queue only in parts, and the leader would be idle while we were away from one
 * part to the next.  So the worker sends the backlog and then that tuple, and
 * waits as long as that takes.
 *
 * Running ahead
 *
 * A leader that stops early, as under LIMIT, never sees the remaining tuples,
 * but it does get any error raised while computing them.  The size of the queue
 * decides how far ahead a worker gets, and so which such queries fail.
 * Therefore a backlog is allowed only if the leader is sure to read everything.
 * Otherwise chunks must not add to that distance either: we pad them to the
 * size that their tuples would have as separate messages, and never let the
 * open one outgrow the queue's free space.
 *
 * Tuples do not wait
 *
 * The plan may take any time to produce its next tuple, while the leader is
 * waiting for the last one.  So the first tuple is sent at once, and a timer
 * pushes out whatever we hold after that.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/tqueue_send.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "executor/tqueue_send.h"
#include "lib/ilist.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timeout.h"

/*
 * The most that a chunk holds, if the leader may stop early.  Two of them make
 * a little over a quarter of the queue, which is when shm_mq wakes the receiver.
 */
#define SMALL_CHUNK_SIZE	8704

/* A longer tuple is a message of its own, which saves copying it. */
#define MAX_CHUNKED_TUPLE	(SMALL_CHUNK_SIZE / 2)

/* What shm_mq puts in front of a message. */
#define LENGTH_WORD			MAXALIGN(sizeof(Size))

/* The longest that a tuple should stay where the leader cannot see it. */
#define FLUSH_DELAY_MS		10

/* The delay while the leader is working through our backlog. */
#define REFILL_DELAY_MS		1

/* A chunk or a lone tuple.  The bytes follow the struct. */
typedef struct TupleMessage
{
	dlist_node	node;			/* link in the backlog */
	Size		length;			/* bytes to send */
	Size		space;			/* bytes charged against the limit */
} TupleMessage;

#define MESSAGE_HEADER		MAXALIGN(sizeof(TupleMessage))
#define MessageData(m)		((char *) (m) + MESSAGE_HEADER)

typedef struct TupleSender
{
	DestReceiver pub;			/* public fields */
	shm_mq_handle *queue;		/* NULL once we have shut down */
	MemoryContext context;		/* holds this struct and all it points to */
	bool		started;		/* has the first tuple gone? */
	bool		detached;		/* has the leader stopped reading? */
	bool		busy;			/* inside this file's code? */
	bool		timer_armed;	/* is a flush scheduled or pending? */

	/* The open chunk.  All of it beyond "used" is zero. */
	char	   *chunk;			/* NULL until there is a second tuple */
	Size		chunk_size;		/* the most that it can hold */
	Size		used;			/* bytes of tuples */
	Size		ntuples;
	Size		room;			/* bytes that further tuples may cost */
	Size		padding;		/* cost of a tuple beyond its length */

	/* Messages that are waiting for room in the queue, oldest first. */
	dlist_head	backlog;
	Size		backlog_space;
	Size		backlog_limit;	/* zero if we must not run ahead */

	TupleQueueStats *stats;

	/*
	 * If all columns are passed by value, all tuples without nulls have the
	 * same header and layout.  Otherwise fixed_length is zero.
	 */
	Size		fixed_length;
	MinimalTuple fixed_header;
	uint32	   *fixed_offsets;	/* where each column is in the tuple */
} TupleSender;

volatile sig_atomic_t TupleQueueFlushPending = false;

/*
 * The sender that the timer serves.  An error does not reset this, because
 * the worker then exits without processing any more interrupts.
 */
static TupleSender *active_sender = NULL;
static TimeoutId flush_timeout;

static void
flush_timeout_handler(void)
{
	TupleQueueFlushPending = true;
	InterruptPending = true;
}

static void
arm_timer(TupleSender *sender, int delay_ms)
{
	sender->timer_armed = true;
	enable_timeout_after(flush_timeout, delay_ms);
}

/* Can the queue take a message of this length without waiting? */
static inline bool
queue_has_room(TupleSender *sender, Size length)
{
	return length <= shm_mq_send_capacity(sender->queue);
}

/* Send a message.  Once the leader has detached, it is dropped. */
static void
send_message(TupleSender *sender, const void *data, Size length)
{
	if (!queue_has_room(sender, length))
		sender->stats->waits++;

	if (shm_mq_send(sender->queue, length, data, false, false) == SHM_MQ_DETACHED)
		sender->detached = true;
	else
		sender->stats->messages++;
}

/* Send the oldest message of the backlog, waiting if need be. */
static void
backlog_send_oldest(TupleSender *sender)
{
	TupleMessage *message = dlist_head_element(TupleMessage, node, &sender->backlog);

	send_message(sender, MessageData(message), message->length);
	sender->backlog_space -= message->space;
	dlist_delete(&message->node);
	pfree(message);
}

/*
 * Move what we can from the backlog to the queue, without waiting.  Returns
 * true if anything moved.
 */
static bool
flush_backlog(TupleSender *sender)
{
	bool		moved = false;

	/* No message in the backlog is longer than a chunk. */
	while (!dlist_is_empty(&sender->backlog) &&
		   queue_has_room(sender, sender->chunk_size))
	{
		backlog_send_oldest(sender);
		moved = true;
	}

	return moved;
}

/*
 * Decide the way for a message that takes "space" to store.  If we return
 * true, the backlog can take it.  If false, the backlog is empty, and the
 * message is to be sent directly.  At the limit, this waits for the leader.
 */
static bool
reserve_backlog_space(TupleSender *sender, Size length, Size space)
{
	Size		limit = length <= sender->chunk_size ? sender->backlog_limit : 0;

	flush_backlog(sender);

	while (!dlist_is_empty(&sender->backlog))
	{
		if (sender->backlog_space + space <= limit)
			return true;
		backlog_send_oldest(sender);
	}

	return space <= limit && !queue_has_room(sender, length);
}

static void
backlog_append(TupleSender *sender, TupleMessage *message, Size length, Size space)
{
	message->length = length;
	message->space = space;
	dlist_push_tail(&sender->backlog, &message->node);

	sender->backlog_space += space;
	sender->stats->peak_backlog = Max(sender->stats->peak_backlog,
									  sender->backlog_space);
}

/* The length of the open chunk as a message.  It must not be empty. */
static inline Size
chunk_length(TupleSender *sender)
{
	return sender->used + (sender->ntuples - 1) * sender->padding;
}

/* Send the open chunk, waiting if need be, and reuse its memory. */
static void
chunk_send(TupleSender *sender)
{
	Assert(dlist_is_empty(&sender->backlog));

	send_message(sender, sender->chunk, chunk_length(sender));
	memset(sender->chunk, 0, sender->used);
	sender->used = sender->ntuples = sender->room = 0;
}

/* Pass the open chunk on, to the queue or to the backlog. */
static void
chunk_seal(TupleSender *sender)
{
	Size		space = MESSAGE_HEADER + sender->chunk_size;

	if (sender->ntuples == 0)
		sender->room = 0;
	else if (reserve_backlog_space(sender, chunk_length(sender), space))
	{
		backlog_append(sender, (TupleMessage *) (sender->chunk - MESSAGE_HEADER),
					   chunk_length(sender), space);
		sender->chunk = NULL;
		sender->used = sender->ntuples = sender->room = 0;
	}
	else
		chunk_send(sender);
}

/*
 * Seal the open chunk, and open another for a tuple of the given size.
 * Returns false if that tuple has to travel alone.
 */
static pg_noinline bool
chunk_renew(TupleSender *sender, Size size)
{
	Size		length = sender->chunk_size;

	chunk_seal(sender);

	if (!sender->started || size > MAX_CHUNKED_TUPLE)
		return false;

	/* Hold no more than the queue could; see "Running ahead", above. */
	if (sender->backlog_limit == 0)
		length = shm_mq_send_capacity(sender->queue);
	length = Min(length, sender->chunk_size);
	if (size > length)
		return false;

	if (sender->chunk == NULL)
		sender->chunk = MessageData(MemoryContextAllocZero(sender->context,
														   MESSAGE_HEADER + sender->chunk_size));

	/* The message's own length word stands in for one tuple's padding. */
	sender->room = length + sender->padding;
	return true;
}

/*
 * Return zeroed space in the open chunk for a tuple, or NULL if the tuple has
 * to travel alone.
 */
static inline MinimalTuple
chunk_reserve(TupleSender *sender, Size length)
{
	Size		size = MAXALIGN(length);
	Size		cost = size + sender->padding;
	char	   *space;

	if (unlikely(cost > sender->room || size > MAX_CHUNKED_TUPLE) &&
		!chunk_renew(sender, size))
		return NULL;

	space = sender->chunk + sender->used;
	sender->used += size;
	sender->room -= cost;
	sender->ntuples++;
	return (MinimalTuple) space;
}

/* Pass on a tuple as a message of its own.  There is no open chunk. */
static void
put_lone_tuple(TupleSender *sender, MinimalTuple tuple)
{
	Size		space = MESSAGE_HEADER + tuple->t_len;

	if (reserve_backlog_space(sender, tuple->t_len, space))
	{
		TupleMessage *message = MemoryContextAlloc(sender->context, space);

		memcpy(MessageData(message), tuple, tuple->t_len);
		backlog_append(sender, message, tuple->t_len, space);
	}
	else
		send_message(sender, tuple, tuple->t_len);

	/* The leader may be unable to start without a tuple from us. */
	if (!sender->started)
	{
		shm_mq_flush(sender->queue);
		sender->started = true;
	}
}

/* Pass on a tuple from any kind of slot. */
static pg_noinline void
put_tuple(TupleSender *sender, TupleTableSlot *slot)
{
	bool		should_free;
	MinimalTuple tuple = ExecFetchSlotMinimalTuple(slot, &should_free);
	MinimalTuple space = chunk_reserve(sender, tuple->t_len);

	if (space != NULL)
		memcpy(space, tuple, tuple->t_len);
	else
		put_lone_tuple(sender, tuple);

	if (should_free)
		pfree(tuple);
}

/*
 * Form the slot's tuple directly in the open chunk.  Returns false if that
 * cannot be done.
 */
static inline bool
form_in_chunk(TupleSender *sender, TupleTableSlot *slot)
{
	MinimalTuple tuple;

	if (TTS_IS_VIRTUAL(slot))
	{
		TupleDesc	desc = slot->tts_tupleDescriptor;
		int			natts = desc->natts;
		const Datum *values = slot->tts_values;
		bool		hasnull = false;
		Size		length;

		for (int i = 0; i < natts; i++)
			hasnull |= slot->tts_isnull[i];

		if (sender->fixed_length > 0 && !hasnull)
		{
			if ((tuple = chunk_reserve(sender, sender->fixed_length)) == NULL)
				return false;
			memcpy(tuple, sender->fixed_header, SizeofMinimalTupleHeader);
			for (int i = 0; i < natts; i++)
				store_att_byval((char *) tuple + sender->fixed_offsets[i], values[i],
								TupleDescCompactAttr(desc, i)->attlen);
			return true;
		}

		length = heap_minimal_tuple_size(desc, values, slot->tts_isnull, hasnull);
		if ((tuple = chunk_reserve(sender, length)) == NULL)
			return false;
		heap_fill_minimal_tuple(tuple, length, desc, values, slot->tts_isnull, hasnull);
		return true;
	}

	if (TTS_IS_BUFFERTUPLE(slot) || TTS_IS_HEAPTUPLE(slot))
	{
		HeapTuple	source = ((HeapTupleTableSlot *) slot)->tuple;
		Size		length;

		if (source == NULL)
			return false;
		length = source->t_len - MINIMAL_TUPLE_OFFSET;
		if ((tuple = chunk_reserve(sender, length)) == NULL)
			return false;
		minimal_tuple_fill_from_heap_tuple((char *) tuple, source, 0);
		return true;
	}

	return false;
}

/* Work out the layout that tuples without nulls share, if there is one. */
static void
find_fixed_layout(TupleSender *sender, TupleDesc desc)
{
	MemoryContext oldcontext;
	Size		offset = MAXALIGN(SizeofMinimalTupleHeader);

	/* This is an error, but only once there is a tuple. */
	if (desc->natts > MaxTupleAttributeNumber)
		return;

	for (int i = 0; i < desc->natts; i++)
	{
		if (!TupleDescCompactAttr(desc, i)->attbyval)
			return;
	}

	oldcontext = MemoryContextSwitchTo(sender->context);
	sender->fixed_header = heap_form_minimal_tuple(desc,
												   palloc0_array(Datum, desc->natts),
												   palloc0_array(bool, desc->natts),
												   0);
	sender->fixed_length = sender->fixed_header->t_len;
	sender->fixed_offsets = palloc_array(uint32, desc->natts);
	MemoryContextSwitchTo(oldcontext);

	for (int i = 0; i < desc->natts; i++)
	{
		CompactAttribute *attr = TupleDescCompactAttr(desc, i);

		sender->fixed_offsets[i] = att_nominal_alignby(offset, attr->attalignby);
		offset = sender->fixed_offsets[i] + attr->attlen;
	}
	Assert(offset == sender->fixed_length);
}

/*
 * Take a tuple from the executor.  Returns false if the leader wants no more.
 */
static bool
sender_receive_slot(TupleTableSlot *slot, DestReceiver *self)
{
	TupleSender *sender = (TupleSender *) self;
	bool		first = !sender->started;

	sender->busy = true;

	if (!form_in_chunk(sender, slot))
		put_tuple(sender, slot);

	/*
	 * Tuples may be slow to come, so don't wait for a full chunk to see what
	 * the leader has done.  If it has promised to read everything, it will
	 * not detach early.
	 */
	if (!dlist_is_empty(&sender->backlog))
		flush_backlog(sender);
	else if (sender->backlog_limit == 0 && shm_mq_is_detached(sender->queue))
		sender->detached = true;

	sender->busy = false;
	if (unlikely(!sender->timer_armed) && !(first && dlist_is_empty(&sender->backlog)))
		arm_timer(sender, FLUSH_DELAY_MS);

	return !sender->detached;
}

/*
 * Attend to the queue while the plan is looking for its next tuple.  Does not
 * wait.  Returns false if the leader wants no more.
 */
bool
TupleSenderPoll(DestReceiver *self)
{
	TupleSender *sender = (TupleSender *) self;

	Assert(sender == active_sender && !sender->busy);

	flush_backlog(sender);
	return !shm_mq_is_detached(sender->queue);
}

/*
 * Show the leader as much of what we hold as the queue can take.
 *
 * This is called from ProcessInterrupts(), so the plan may be in any state;
 * other processes may even be waiting for us at a barrier.  It must not wait,
 * allocate or raise an error.
 */
void
ProcessTupleQueueFlush(void)
{
	TupleSender *sender = active_sender;
	bool		moved;

	TupleQueueFlushPending = false;
	if (sender == NULL)
		return;

	/* If we interrupted a wait of our own, the timer is armed after it. */
	sender->timer_armed = false;
	if (sender->busy || shm_mq_is_detached(sender->queue))
		return;

	moved = flush_backlog(sender);
	if (dlist_is_empty(&sender->backlog) && sender->ntuples > 0 &&
		queue_has_room(sender, chunk_length(sender)))
		chunk_send(sender);
	shm_mq_flush(sender->queue);

	if (!dlist_is_empty(&sender->backlog) || sender->ntuples > 0)
		arm_timer(sender, moved ? REFILL_DELAY_MS : FLUSH_DELAY_MS);
}

static void
sender_startup(DestReceiver *self, int operation, TupleDesc typeinfo)
{
	static bool timeout_registered = false;

	if (!timeout_registered)
	{
		flush_timeout = RegisterTimeout(USER_TIMEOUT, flush_timeout_handler);
		timeout_registered = true;
	}

	Assert(active_sender == NULL);
	active_sender = (TupleSender *) self;

	find_fixed_layout(active_sender, typeinfo);
}

/*
 * Send all that we hold, and detach.
 *
 * The plan has been shut down, so nobody can be waiting for us at one of its
 * barriers, and it is safe to wait for the leader.
 */
static void
sender_shutdown(DestReceiver *self)
{
	TupleSender *sender = (TupleSender *) self;

	active_sender = NULL;
	if (sender->timer_armed)
		disable_timeout(flush_timeout, false);

	while (!dlist_is_empty(&sender->backlog))
		backlog_send_oldest(sender);
	if (sender->ntuples > 0)
		chunk_send(sender);

	shm_mq_detach(sender->queue);
	sender->queue = NULL;
}

static void
sender_destroy(DestReceiver *self)
{
	TupleSender *sender = (TupleSender *) self;

	if (sender->queue != NULL)
		shm_mq_detach(sender->queue);
	MemoryContextDelete(sender->context);
}

/*
 * Create a DestReceiver that sends tuples to the leader in chunks.  It serves
 * for one run of the executor.
 *
 * backlog_limit is in bytes, and must be zero unless the leader will read
 * every tuple.  The counters in *stats are added to.
 */
DestReceiver *
CreateChunkedTupleQueueDestReceiver(shm_mq_handle *handle, Size backlog_limit,
									TupleQueueStats *stats)
{
	MemoryContext context;
	TupleSender *sender;

	context = AllocSetContextCreate(CurrentMemoryContext, "Tuple queue sender",
									ALLOCSET_SMALL_SIZES);
	sender = MemoryContextAllocZero(context, sizeof(TupleSender));

	sender->pub.receiveSlot = sender_receive_slot;
	sender->pub.rStartup = sender_startup;
	sender->pub.rShutdown = sender_shutdown;
	sender->pub.rDestroy = sender_destroy;
	sender->pub.mydest = DestTupleQueue;
	sender->queue = handle;
	sender->context = context;
	sender->padding = backlog_limit == 0 ? LENGTH_WORD : 0;
	dlist_init(&sender->backlog);
	sender->backlog_limit = backlog_limit;
	sender->stats = stats;

	/*
	 * Waking the leader costs as much as sending hundreds of tuples.  If it
	 * is going to read them all, wake it as seldom as we can while still
	 * filling one half of the queue as it reads the other.
	 */
	sender->chunk_size = SMALL_CHUNK_SIZE;
	if (backlog_limit > 0)
		sender->chunk_size = MAXALIGN_DOWN((shm_mq_send_capacity(handle) - LENGTH_WORD) / 2);
	Assert(sender->chunk_size >= MAX_CHUNKED_TUPLE);

	return &sender->pub;
}
