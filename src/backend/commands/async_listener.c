/*-------------------------------------------------------------------------
 *
 * async_listener.c
 *	  Keep track of listening backends, and wake them.
 *
 * Each listening backend has a slot in shared memory, which says what part of
 * the queue it has yet to read and whether it needs waking.  README.async has
 * the whole picture.
 *
 * A listener is in one of three states:
 *
 * 				  notifier				  listener
 * 		IDLE  ------------->  SIGNALLED  ---------->  PROCESSING
 * 		  ^						  ^						 |  |
 * 		  |						  +------ notifier ------+  |
 * 		  +-------------------- listener -------------------+
 *
 * Only the notifier that finds a listener IDLE has to wake it.  In the other
 * states the listener is sure to look at the queue again before it sleeps, so
 * a busy one costs its notifiers no system call.
 *
 * A notifier's "targets" are the listeners on its channels.  Looking them up
 * can fail, so it is done before the commit, and may miss a LISTEN that
 * commits meanwhile.  Therefore each LISTEN takes a new generation number, and
 * after its commit the notifier adds all listeners whose generation is newer
 * than its lookup, unless a one-word signature of their channels rules them
 * out.  A target may thus have nothing to deliver, but no listener that has
 * something is left out.
 *
 * Such a listener must not hold the queue's tail.  One that changes its entries
 * in the table of channels takes a new generation afterwards, and flags the
 * marks that it has by then as "doubtful".  A later mark can be in vain only if
 * that generation is newer than the lookup, and then the notifier sets the flag.
 * Either way the listener is interrupted, and checks its marks even if busy.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/commands/async_listener.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/async.h"
#include "commands/async_internal.h"
#include "lib/ilist.h"
#include "miscadmin.h"
#include "port/atomics.h"
#include "port/pg_bitutils.h"
#include "storage/lwlock.h"
#include "storage/proc.h"
#include "storage/procsignal.h"
#include "storage/shmem.h"
#include "utils/injection_point.h"
#include "utils/memutils.h"

typedef enum ListenerState
{
	LISTENER_IDLE,
	LISTENER_SIGNALLED,
	LISTENER_PROCESSING,
} ListenerState;

/* The fields that are not atomic are changed under NotifyQueueLock. */
typedef struct ListenerSlot
{
	pg_atomic_uint32 state;		/* a ListenerState */
	int32		pid;			/* InvalidPid if not listening */
	bool		always_signal;	/* not a client backend? */
	Oid			dboid;

	/*
	 * The listener has to read from Max(wanted_start, read_end) up to
	 * wanted_end.  It alone sets read_end, and needs no lock.  Notifiers set
	 * the others under NotifyQueueLock, wanted_start only while the range is
	 * empty.
	 */
	pg_atomic_uint64 wanted_start;
	pg_atomic_uint64 wanted_end;
	pg_atomic_uint64 read_end;
	pg_atomic_uint32 doubtful;	/* might that start with nothing for it? */

	/* How many listeners it was last marked together with, itself included. */
	pg_atomic_uint32 audience;

	/* How often it has been marked; this wraps around. */
	pg_atomic_uint32 marks;

	/* The listener alone adds to the count, which is never reset. */
	pg_atomic_uint64 delivered;
	uint64		delivered_before;	/* its value when the slot was taken */

	/* These seldom change. */
	uint64		generation;		/* of its latest change of channels */
	uint64		signature;		/* of all channels since it took the slot */
	dlist_node	node;			/* link in ListenerControl.registered */
} ListenerSlot;

typedef union ListenerSlotPadded
{
	ListenerSlot slot;
	char		pad[PG_CACHE_LINE_SIZE];
} ListenerSlotPadded;

StaticAssertDecl(sizeof(ListenerSlot) <= PG_CACHE_LINE_SIZE,
				 "ListenerSlot is larger than its padding");

typedef struct ListenerControl
{
	pg_atomic_uint64 generation;	/* of the latest change of channels */
	dlist_head	registered;		/* slots in use, newest generation first */
} ListenerControl;

static ListenerControl *control;
static ListenerSlotPadded *slots;	/* indexed by ProcNumber */

/* Our slot, or NULL if we are not listening. */
static ListenerSlot *my_slot = NULL;

/* The targets of the committing transaction, and when they were looked up. */
static uint64 *targets = NULL;
static uint64 targets_generation;
static uint64 targets_signature;	/* of the channels looked up */

Size
asyncListenerShmemSize(void)
{
	return add_size(mul_size(MaxBackends, sizeof(ListenerSlotPadded)),
					sizeof(ListenerControl));
}

void
asyncListenerShmemInit(void)
{
	bool		found;

	slots = ShmemInitStruct("Async Listeners", asyncListenerShmemSize(), &found);
	control = (ListenerControl *) &slots[MaxBackends];
	if (found)
		return;

	pg_atomic_init_u64(&control->generation, 0);
	dlist_init(&control->registered);

	for (int i = 0; i < MaxBackends; i++)
	{
		ListenerSlot *slot = &slots[i].slot;

		pg_atomic_init_u32(&slot->state, LISTENER_IDLE);
		slot->pid = InvalidPid;
		slot->always_signal = false;
		pg_atomic_init_u64(&slot->wanted_start, 0);
		pg_atomic_init_u64(&slot->wanted_end, 0);
		pg_atomic_init_u64(&slot->read_end, 0);
		pg_atomic_init_u32(&slot->doubtful, 0);
		pg_atomic_init_u32(&slot->audience, 0);
		pg_atomic_init_u32(&slot->marks, 0);
		pg_atomic_init_u64(&slot->delivered, 0);
	}
}

/*
 * Announce a change that we have made to the shared table, with the signature
 * of any new channels.  The caller holds NotifyQueueLock exclusively.
 */
void
asyncListenerRegister(uint64 signature)
{
	NotifyPosition start;
	NotifyPosition end;

	Assert(LWLockHeldByMeInMode(NotifyQueueLock, LW_EXCLUSIVE));

	/* We may have been marked for a channel that is not ours, or was not yet. */
	if (asyncListenerGetUnread(&start, &end))
	{
		pg_atomic_write_u32(&my_slot->doubtful, 1);
		notifyInterruptPending = true;
		InterruptPending = true;
	}

	if (my_slot != NULL)
		dlist_delete(&my_slot->node);
	else
	{
		my_slot = &slots[MyProcNumber].slot;
		my_slot->pid = MyProcPid;
		my_slot->always_signal = (MyBackendType != B_BACKEND);
		my_slot->dboid = MyDatabaseId;
		my_slot->signature = 0;
		my_slot->delivered_before = pg_atomic_read_u64(&my_slot->delivered);
		pg_atomic_write_u32(&my_slot->state, LISTENER_IDLE);
		asyncListenerAdvance(pg_atomic_read_u64(&my_slot->wanted_end));
	}

	my_slot->signature |= signature;
	my_slot->generation = pg_atomic_add_fetch_u64(&control->generation, 1);
	dlist_push_head(&control->registered, &my_slot->node);
}

/*
 * Give up our slot.  The caller holds NotifyQueueLock exclusively.
 */
void
asyncListenerUnregister(void)
{
	Assert(LWLockHeldByMeInMode(NotifyQueueLock, LW_EXCLUSIVE));

	dlist_delete(&my_slot->node);
	my_slot->pid = InvalidPid;
	my_slot = NULL;
}

/*
 * Is there a reason to call ProcessNotifyInterrupt()?
 */
bool
NotifyInterruptIsPending(void)
{
	return notifyInterruptPending ||
		(my_slot != NULL && pg_atomic_read_u32(&my_slot->state) != LISTENER_IDLE);
}

/*
 * Call this before looking at the queue.
 */
void
asyncListenerBeginPass(void)
{
	if (my_slot != NULL)
		pg_atomic_exchange_u32(&my_slot->state, LISTENER_PROCESSING);

	/* A pass reads everything, which settles any doubt. */
	(void) asyncListenerTakeDoubt();
}

/*
 * Go idle, or return false if another pass is needed.
 *
 * This must come after anything that might reset our latch, such as writing to
 * the client: a wakeup that arrives once we are idle is not repeated.
 */
bool
asyncListenerEndPass(void)
{
	uint32		expected = LISTENER_PROCESSING;

	if (my_slot == NULL)
		return true;

	INJECTION_POINT("notify-before-idle", NULL);

	return pg_atomic_compare_exchange_u32(&my_slot->state, &expected, LISTENER_IDLE);
}

/*
 * Are our marks doubtful?  If so, the caller must go on to check them.
 */
bool
asyncListenerTakeDoubt(void)
{
	return my_slot != NULL &&
		pg_atomic_read_u32(&my_slot->doubtful) != 0 &&
		pg_atomic_exchange_u32(&my_slot->doubtful, 0) != 0;
}

/*
 * End a pass without going idle.  We must see to our own next wakeup.
 */
void
asyncListenerPostponePass(void)
{
	pg_atomic_write_u32(&my_slot->state, LISTENER_SIGNALLED);
}

/*
 * To about how many listeners did our latest notification go?
 */
uint32
asyncListenerAudience(void)
{
	return my_slot != NULL ? pg_atomic_read_u32(&my_slot->audience) : 0;
}

/*
 * Return a count that rises by one for each transaction that notifies us.
 */
uint32
asyncListenerMarks(void)
{
	return my_slot != NULL ? pg_atomic_read_u32(&my_slot->marks) : 0;
}

/*
 * Make sure that a listener looks at the queue again.  What it is to find must
 * have been stored before a memory barrier, such as releasing a lock.
 *
 * The slot may have changed hands by now, which only wastes a wakeup.
 */
static void
asyncListenerWake(ProcNumber procno)
{
	ListenerSlot *slot = &slots[procno].slot;
	uint32		state = pg_atomic_read_u32(&slot->state);

	INJECTION_POINT_CACHED("notify-before-wakeup", NULL);

	/*
	 * This has to be an exchange.  A compare-and-swap could lose to the
	 * listener going idle, and nobody would wake it.
	 */
	if (state != LISTENER_SIGNALLED)
		state = pg_atomic_exchange_u32(&slot->state, LISTENER_SIGNALLED);

	if (procno == MyProcNumber)
	{
		notifyInterruptPending = true;
		return;
	}

	if (state == LISTENER_IDLE && !slot->always_signal)
		SetLatch(&GetPGProcByNumber(procno)->procLatch);

	/*
	 * Background workers know only of notifyInterruptPending, and it takes a
	 * signal to set that, as it does to interrupt a statement.  The signal
	 * fails if the process has gone.
	 */
	if (slot->always_signal || pg_atomic_read_u32(&slot->doubtful) != 0)
		(void) SendProcSignal(slot->pid, PROCSIG_NOTIFY_INTERRUPT, procno);
}

/*
 * Start an empty set of targets.
 */
void
asyncTargetsReset(void)
{
	if (targets == NULL)
		targets = MemoryContextAlloc(TopMemoryContext, LISTENER_WORDS * sizeof(uint64));
	memset(targets, 0, LISTENER_WORDS * sizeof(uint64));
	targets_signature = 0;

	/* The lock that each lookup takes keeps it after this read. */
	targets_generation = pg_atomic_read_u64(&control->generation);
}

/*
 * Add the listeners on a channel.  This can fail.
 */
void
asyncTargetsAddChannel(const char *channel)
{
	asyncChannelHashGetListeners(channel, targets);
	targets_signature |= asyncChannelSignature(channel);
}

/*
 * Add the listeners whose LISTEN the lookups may have missed.  The caller
 * holds NotifyQueueLock.
 */
static void
asyncTargetsAddNewListeners(void)
{
	dlist_iter	iter;

	if (pg_atomic_read_u64(&control->generation) == targets_generation)
		return;

	dlist_foreach(iter, &control->registered)
	{
		ListenerSlot *slot = dlist_container(ListenerSlot, node, iter.cur);
		ProcNumber	procno = (ListenerSlotPadded *) slot - slots;

		if (slot->generation <= targets_generation)
			break;
		if (slot->dboid == MyDatabaseId && (slot->signature & targets_signature) != 0)
			targets[LISTENER_WORD(procno)] |= LISTENER_BIT(procno);
	}
}

/*
 * Tell the targets to read the batch that has just been published.  Everyone
 * else is left alone, and so stays caught up if it was.  The caller holds
 * NotifyQueueLock exclusively.
 */
void
asyncTargetsMark(NotifyPosition start, NotifyPosition end)
{
	uint32		audience = pg_popcount((char *) targets, LISTENER_WORDS * sizeof(uint64));

	asyncTargetsAddNewListeners();

	/* Listeners take no lock, so the batch must be visible before a mark. */
	pg_write_barrier();

	for (int i = 0; i < LISTENER_WORDS; i++)
	{
		for (uint64 word = targets[i]; word != 0; word &= word - 1)
		{
			ProcNumber	procno = i * 64 + pg_rightmost_one_pos64(word);
			ListenerSlot *slot = &slots[procno].slot;

			if (slot->pid == InvalidPid || slot->dboid != MyDatabaseId)
			{
				targets[i] &= ~LISTENER_BIT(procno);
				continue;
			}

			if (pg_atomic_read_u64(&slot->read_end) >= pg_atomic_read_u64(&slot->wanted_end))
			{
				pg_atomic_write_u64(&slot->wanted_start, start);
				pg_write_barrier();
			}
			pg_atomic_write_u32(&slot->audience, audience);
			pg_atomic_write_u32(&slot->marks, pg_atomic_read_u32(&slot->marks) + 1);
			pg_atomic_write_u64(&slot->wanted_end, end);

			/* Whoever takes the flag must see the mark. */
			if (slot->generation > targets_generation)
				pg_atomic_write_membarrier_u32(&slot->doubtful, 1);
		}
	}
}

/*
 * Wake the targets that were marked.
 */
void
asyncTargetsWake(void)
{
	for (int i = 0; i < LISTENER_WORDS; i++)
	{
		for (uint64 word = targets[i]; word != 0; word &= word - 1)
			asyncListenerWake(i * 64 + pg_rightmost_one_pos64(word));
	}
}

static bool
slot_get_unread(ListenerSlot *slot, NotifyPosition *start, NotifyPosition *end)
{
	NotifyPosition read_end = pg_atomic_read_u64(&slot->read_end);

	/* This pairs with both barriers in asyncTargetsMark(). */
	*end = pg_atomic_read_u64(&slot->wanted_end);
	pg_read_barrier();
	*start = pg_atomic_read_u64(&slot->wanted_start);
	*start = Max(*start, read_end);

	return *start < *end;
}

/*
 * Get the part of the queue that we have to read.  Returns false if none.
 */
bool
asyncListenerGetUnread(NotifyPosition *start, NotifyPosition *end)
{
	return my_slot != NULL && slot_get_unread(my_slot, start, end);
}

/*
 * Note that we need nothing before this position any more.
 */
void
asyncListenerAdvance(NotifyPosition position)
{
	pg_atomic_write_u64(&my_slot->read_end, position);
}

/*
 * Count notifications that we have sent to our client.
 */
void
asyncListenerCountDelivered(uint64 count)
{
	pg_atomic_write_u64(&my_slot->delivered, pg_atomic_read_u64(&my_slot->delivered) + count);
}

/*
 * Return the oldest position that any listener has to read, and set *pid to
 * such a listener; or else return "head".  The caller holds NotifyQueueLock.
 */
NotifyPosition
asyncListenersOldestUnread(NotifyPosition head, int32 *pid)
{
	NotifyPosition oldest = head;
	dlist_iter	iter;

	*pid = InvalidPid;
	dlist_foreach(iter, &control->registered)
	{
		ListenerSlot *slot = dlist_container(ListenerSlot, node, iter.cur);
		NotifyPosition start;
		NotifyPosition end;

		if (slot_get_unread(slot, &start, &end) && start < oldest)
		{
			oldest = start;
			*pid = slot->pid;
		}
	}

	return oldest;
}

/*
 * Describe a slot.  The caller holds NotifyQueueLock.
 */
void
asyncListenerInspect(ProcNumber procno, NotifyListenerInfo *info)
{
	static const char *const state_names[] = {
		[LISTENER_IDLE] = "idle",
		[LISTENER_SIGNALLED] = "signaled",
		[LISTENER_PROCESSING] = "processing",
	};
	ListenerSlot *slot = &slots[procno].slot;

	*info = (NotifyListenerInfo)
	{
		0
	};
	info->pid = slot->pid;
	info->slot_delivered = pg_atomic_read_u64(&slot->delivered);
	if (slot->pid == InvalidPid)
		return;

	info->dboid = slot->dboid;
	info->state = state_names[pg_atomic_read_u32(&slot->state)];
	info->has_unread = slot_get_unread(slot, &info->unread_start, &info->unread_end);
	info->delivered = info->slot_delivered - slot->delivered_before;
}
