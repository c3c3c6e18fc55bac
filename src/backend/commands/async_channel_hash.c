/*-------------------------------------------------------------------------
 *
 * async_channel_hash.c
 *	  Shared hash table from a database and a channel to a set of listeners.
 *
 * Any role can LISTEN on any number of channels, so the table's memory has to
 * shrink when they are removed.  That rules out dshash: its bucket array only
 * grows, and a single surviving entry keeps a whole DSA segment allocated.
 *
 * The table is a dense array of slots.  Slot i consists of entry i and the head
 * of bucket i.  An insertion appends a slot and splits one bucket (linear
 * hashing).  A deletion moves the last entry into the gap and merges the last
 * bucket.  So there is no fragmentation and no bulk rehashing, and a deletion
 * allocates nothing.
 *
 * The array is stored in segments.  Segment 0 is in the main shared memory.
 * Each of the others is a DSM segment that doubles the capacity.  For locality,
 * a segment has all of its bucket heads first, and then its entries.
 *
 * The operating system frees a segment only when no process maps it.  Backends
 * keep their mappings between lookups, so the one that frees a segment signals
 * the others, which detach even if they are idle or blocked on their client.
 *
 * Attaching a segment can fail.  A backend therefore attaches all of them
 * before it modifies the table.  If it exits without having removed its
 * subscriptions, it marks its ProcNumber as orphaned, which needs only the main
 * shared memory.  Orphaned subscriptions are purged before any other
 * modification, so the next backend with that ProcNumber cannot inherit them.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/commands/async_channel_hash.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/async.h"
#include "commands/async_internal.h"
#include "common/hashfn.h"
#include "common/pg_prng.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "port/atomics.h"
#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"
#include "storage/dsm.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/proc.h"
#include "storage/procsignal.h"
#include "storage/shmem.h"
#include "utils/injection_point.h"
#include "utils/resowner.h"

/* Upper limit on the size of segment 0, in bytes. */
#define MAIN_SEGMENT_SIZE	(512 * 1024)

/* Slot counts must be valid arguments of pg_nextpower2_32(). */
#define MAX_SLOT_BITS		31

/* Entry 0 is unused, so that its index can terminate a chain. */
#define INVALID_ENTRY		0

/* Number of entries that a purge examines without releasing the lock. */
#define PURGE_BATCH_SIZE	256

/*
 * Attempts that a lookup makes to get the lock before it sleeps.  A LISTEN or
 * UNLISTEN of many channels takes the lock for each, for much less time than a
 * context switch.
 */
#define LOOKUP_SPIN_COUNT	100

typedef struct ChannelHashEntry
{
	uint32		next;			/* next entry of its bucket */
	uint32		hash;
	Oid			dboid;
	char		name[NAMEDATALEN];
	uint64		listeners[FLEXIBLE_ARRAY_MEMBER];	/* LISTENER_WORDS of them */
} ChannelHashEntry;

/* In shared memory, this is followed by orphans, attached_pids and segment 0. */
typedef struct ChannelHashControl
{
	LWLock		lock;			/* protects the other fields and all slots */
	uint64		hash_seed;		/* random, as users choose the keys */
	uint32		slot_count;		/* number of entries, plus one */
	uint32		purge_index;	/* no later entry has an orphaned listener */
	uint32		freed_count;	/* segments ever freed; wraps around */
	int			segment_count;
	dsm_handle	handles[MAX_SLOT_BITS + 1]; /* handles[0] is unused */
} ChannelHashControl;

static ChannelHashControl *control;

/* Set of the ProcNumbers whose subscriptions are yet to be purged. */
static uint64 *orphans;

/* By ProcNumber: the PID to signal when a segment is freed, or 0. */
static pid_t *attached_pids;

static Size entry_size;
static Size slot_size;			/* entry_size plus a bucket head */
static int	main_slot_bits;		/* log2 of the number of slots in segment 0 */

/* This backend's mappings, which are NULL for segments not attached. */
static dsm_segment *segments[MAX_SLOT_BITS + 1];
static char *segment_addresses[MAX_SLOT_BITS + 1];
static bool has_mappings = false;
static uint32 seen_freed_count; /* control->freed_count, if has_mappings */

/* Number of entries that have this backend as a listener. */
static uint32 subscription_count = 0;
static bool exit_callback_registered = false;

Size
asyncChannelHashShmemSize(void)
{
	entry_size = offsetof(ChannelHashEntry, listeners) + LISTENER_WORDS * sizeof(uint64);
	slot_size = entry_size + sizeof(uint32);
	main_slot_bits = pg_leftmost_one_pos32(MAIN_SEGMENT_SIZE / slot_size);

	return MAXALIGN(sizeof(ChannelHashControl)) + LISTENER_WORDS * sizeof(uint64) +
		MAXALIGN(MaxBackends * sizeof(pid_t)) + (slot_size << main_slot_bits);
}

void
asyncChannelHashShmemInit(void)
{
	Size		size = asyncChannelHashShmemSize();
	bool		found;

	control = ShmemInitStruct("Async Channels", size, &found);
	orphans = (uint64 *) ((char *) control + MAXALIGN(sizeof(ChannelHashControl)));
	attached_pids = (pid_t *) (orphans + LISTENER_WORDS);
	segment_addresses[0] = (char *) attached_pids + MAXALIGN(MaxBackends * sizeof(pid_t));
	if (found)
		return;

	memset(control, 0, size);
	LWLockInitialize(&control->lock, LWTRANCHE_NOTIFY_CHANNEL_HASH);
	control->hash_seed = pg_prng_uint64(&pg_global_prng_state);
	control->slot_count = 1;
	control->segment_count = 1;
}

/*
 * Return the index of a DSM segment's first slot.  That is also its number of
 * slots, and the capacity of the segments before it.
 */
static inline uint32
get_segment_start(int segno)
{
	Assert(segno > 0);
	return (uint32) 1 << (main_slot_bits + segno - 1);
}

/* Keep a mapping beyond the transaction.  The caller holds the lock. */
static void
remember_segment(int segno, dsm_segment *segment)
{
	Assert(segments[segno] == NULL);

	dsm_pin_mapping(segment);
	segments[segno] = segment;
	segment_addresses[segno] = dsm_segment_address(segment);
	seen_freed_count = control->freed_count;
	attached_pids[MyProcNumber] = MyProcPid;
	has_mappings = true;
}

/* Drop our reference to a mapping, and return it for dsm_detach(). */
static dsm_segment *
forget_segment(int segno)
{
	dsm_segment *segment = segments[segno];

	segments[segno] = NULL;
	segment_addresses[segno] = NULL;
	return segment;
}

/* Attach a segment.  The caller holds the lock. */
static pg_noinline void
attach_segment(int segno)
{
	dsm_segment *segment;

	Assert(segno > 0 && segno < control->segment_count);

	/* During exit, a FATAL error in dsm_attach() may have left a descriptor. */
	if ((segment = dsm_find_mapping(control->handles[segno])) != NULL)
		dsm_detach(segment);

	if ((segment = dsm_attach(control->handles[segno])) == NULL)
		elog(ERROR, "segment %d of the LISTEN channel table does not exist", segno);
	remember_segment(segno, segment);
}

/* If another backend has freed a segment, drop all of our mappings. */
static void
detach_stale_segments(void)
{
	if (likely(!has_mappings || seen_freed_count == control->freed_count))
		return;

	HOLD_INTERRUPTS();
	has_mappings = false;
	attached_pids[MyProcNumber] = 0;
	for (int segno = 1; segno < lengthof(segments); segno++)
	{
		if (segments[segno] != NULL)
			dsm_detach(forget_segment(segno));
	}
	RESUME_INTERRUPTS();
}

/*
 * Release the memory of segments that other backends have freed.
 *
 * This is called when processing interrupts, including those during client I/O,
 * and raises no error.  The signal orders the unlocked read of freed_count.
 */
void
ProcessNotifyDetach(void)
{
	if (InterruptHoldoffCount == 0 && CritSectionCount == 0)
		detach_stale_segments();
}

/* Acquire the lock, and drop mappings that may be of freed segments. */
static inline void
lock_table(LWLockMode mode)
{
	int			spins = mode == LW_SHARED ? LOOKUP_SPIN_COUNT : 0;

	while (spins > 0 && !LWLockConditionalAcquire(&control->lock, mode))
	{
		pg_spin_delay();
		spins--;
	}
	if (spins == 0)
		LWLockAcquire(&control->lock, mode);
	detach_stale_segments();
}

/*
 * Return the address of the segment that has a slot, and its number of slots.
 * This can fail, unless called after begin_modification().
 */
static inline char *
locate_slot(uint32 index, uint32 *capacity)
{
	int			segno = 0;

	*capacity = get_segment_start(1);
	if (index >= *capacity)
	{
		segno = pg_leftmost_one_pos32(index) - main_slot_bits + 1;
		*capacity = get_segment_start(segno);
		if (unlikely(segments[segno] == NULL))
			attach_segment(segno);
	}

	return segment_addresses[segno];
}

static inline uint32 *
get_bucket(uint32 index)
{
	uint32		capacity;
	uint32	   *buckets = (uint32 *) locate_slot(index, &capacity);

	return &buckets[index & (capacity - 1)];
}

static inline ChannelHashEntry *
get_entry(uint32 index)
{
	uint32		capacity;
	char	   *address = locate_slot(index, &capacity);

	return (ChannelHashEntry *) (address + capacity * sizeof(uint32) +
								 (index & (capacity - 1)) * entry_size);
}

static inline uint32
hash_channel(const char *channel)
{
	return (uint32) hash_bytes_extended((const unsigned char *) channel, strlen(channel),
										control->hash_seed ^ MyDatabaseId);
}

/* Return the mask of the bits of a hash value that select its bucket. */
static inline uint32
get_bucket_mask(uint32 hash)
{
	uint32		limit = pg_nextpower2_32(control->slot_count);
	uint32		mask = limit - 1;

	/* The top bit counts only if the bucket has been split already. */
	return ((hash & mask) | (limit >> 1)) < control->slot_count ? mask : mask >> 1;
}

static inline uint32 *
find_bucket(uint32 hash)
{
	return get_bucket(hash & get_bucket_mask(hash));
}

/* Return the index of the entry for a channel of our database, if any. */
static inline uint32
find_entry(const char *channel, uint32 hash)
{
	uint32		index = *find_bucket(hash);

	while (index != INVALID_ENTRY)
	{
		ChannelHashEntry *entry = get_entry(index);

		if (entry->hash == hash && entry->dboid == MyDatabaseId &&
			strcmp(entry->name, channel) == 0)
			break;
		index = entry->next;
	}

	return index;
}

static void
link_entry(uint32 index)
{
	ChannelHashEntry *entry = get_entry(index);
	uint32	   *head = find_bucket(entry->hash);

	entry->next = *head;
	*head = index;
}

static void
unlink_entry(uint32 index)
{
	ChannelHashEntry *entry = get_entry(index);
	uint32	   *link = find_bucket(entry->hash);

	while (*link != index)
	{
		Assert(*link != INVALID_ENTRY);
		link = &get_entry(*link)->next;
	}
	*link = entry->next;
}

/* Redistribute the entries of a bucket after slot_count has changed. */
static void
rehash_bucket(uint32 bucket)
{
	uint32		index = *get_bucket(bucket);

	*get_bucket(bucket) = INVALID_ENTRY;
	while (index != INVALID_ENTRY)
	{
		uint32		next = get_entry(index)->next;

		link_entry(index);
		index = next;
	}
}

/* Append an entry with no listeners, and return its index. */
static uint32
insert_entry(const char *channel, uint32 hash)
{
	uint32		index = control->slot_count++;
	ChannelHashEntry *entry = get_entry(index);

	*get_bucket(index) = INVALID_ENTRY;
	rehash_bucket(index - pg_prevpower2_32(index));

	memset(entry, 0, entry_size);
	entry->hash = hash;
	entry->dboid = MyDatabaseId;
	strlcpy(entry->name, channel, NAMEDATALEN);
	link_entry(index);

	return index;
}

/* Delete an entry if it has no listeners.  The last entry takes its index. */
static void
delete_entry_if_unused(uint32 index)
{
	ChannelHashEntry *entry = get_entry(index);
	uint32		last = control->slot_count - 1;

	for (int i = 0; i < LISTENER_WORDS; i++)
	{
		if (entry->listeners[i] != 0)
			return;
	}

	unlink_entry(index);
	if (index != last)
	{
		unlink_entry(last);
		memcpy(entry, get_entry(last), entry_size);
		link_entry(index);
	}

	control->slot_count--;
	rehash_bucket(last);
}

/*
 * Create the segment with this number, unless another backend does so first.
 * The caller must not hold the lock, as allocating a large segment is slow.
 */
static void
add_segment(int segno)
{
	dsm_segment *segment;
	bool		is_needed;

	if (main_slot_bits + segno > MAX_SLOT_BITS)
		ereport(ERROR,
				(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				 errmsg("too many channels are being listened on")));

	segment = dsm_create(mul_size(get_segment_start(segno), slot_size), 0);
	INJECTION_POINT("listen-after-segment-create", NULL);

	lock_table(LW_EXCLUSIVE);
	is_needed = (control->segment_count == segno &&
				 control->slot_count == get_segment_start(segno));
	if (is_needed)
	{
		dsm_pin_segment(segment);
		control->handles[control->segment_count++] = dsm_segment_handle(segment);
		remember_segment(segno, segment);
	}
	LWLockRelease(&control->lock);

	if (!is_needed)
		dsm_detach(segment);
}

/*
 * Release the lock, after freeing the last segment if the others would then be
 * at most three quarters full.  The margin amortizes the cost of a segment.
 */
static void
end_modification(void)
{
	int			segno = control->segment_count - 1;
	dsm_segment *segment;

	if (segno == 0 || control->slot_count > get_segment_start(segno) / 4 * 3)
	{
		LWLockRelease(&control->lock);
		return;
	}

	control->segment_count--;
	seen_freed_count = ++control->freed_count;
	segment = forget_segment(segno);
	LWLockRelease(&control->lock);

	HOLD_INTERRUPTS();
	dsm_unpin_segment(dsm_segment_handle(segment));
	dsm_detach(segment);

	/* The signal is not sent if that process has exited. */
	for (ProcNumber procno = 0; procno < MaxBackends; procno++)
	{
		pid_t		pid = ((volatile pid_t *) attached_pids)[procno];

		if (pid != 0 && procno != MyProcNumber)
			(void) SendProcSignal(pid, PROCSIG_NOTIFY_INTERRUPT, procno);
	}
	RESUME_INTERRUPTS();
}

/*
 * Remove the orphaned listeners from a batch of entries.
 *
 * This goes backwards, so that a deletion moves only an entry that is done.
 */
static void
purge_orphans(void)
{
	Assert(control->purge_index < control->slot_count);

	for (int count = 0; count < PURGE_BATCH_SIZE && control->purge_index != INVALID_ENTRY; count++)
	{
		uint32		index = control->purge_index--;
		ChannelHashEntry *entry = get_entry(index);

		for (int i = 0; i < LISTENER_WORDS; i++)
			entry->listeners[i] &= ~orphans[i];
		delete_entry_if_unused(index);
	}

	if (control->purge_index == INVALID_ENTRY)
		memset(orphans, 0, LISTENER_WORDS * sizeof(uint64));
}

/*
 * Lock the table exclusively, with all segments attached and no orphans left.
 * Nothing can fail between this and end_modification().
 */
static void
begin_modification(void)
{
	for (;;)
	{
		lock_table(LW_EXCLUSIVE);
		for (int segno = 1; segno < control->segment_count; segno++)
		{
			if (segments[segno] == NULL)
				attach_segment(segno);
		}

		if (control->purge_index == INVALID_ENTRY)
			return;

		purge_orphans();
		end_modification();
	}
}

/* Exit callback: leave any remaining subscriptions for others to purge. */
static void
orphan_subscriptions(int code, Datum arg)
{
	if (subscription_count == 0)
		return;

	/* Our DSM segments have been detached by now. */
	LWLockAcquire(&control->lock, LW_EXCLUSIVE);
	orphans[LISTENER_WORD(MyProcNumber)] |= LISTENER_BIT(MyProcNumber);
	control->purge_index = control->slot_count - 1;
	LWLockRelease(&control->lock);
}

/*
 * Add this backend to a channel's listeners, which must not include it yet.
 * On error it has not been added.  This must be called in a transaction.
 */
void
asyncChannelHashSubscribe(const char *channel)
{
	uint32		hash = hash_channel(channel);
	uint32		index;
	uint64	   *word;

	if (!exit_callback_registered)
	{
		on_shmem_exit(orphan_subscriptions, 0);
		exit_callback_registered = true;
	}

	for (;;)
	{
		int			segment_count;

		begin_modification();
		if ((index = find_entry(channel, hash)) != INVALID_ENTRY)
			break;

		segment_count = control->segment_count;
		if (control->slot_count < get_segment_start(segment_count))
		{
			index = insert_entry(channel, hash);
			break;
		}

		end_modification();
		add_segment(segment_count);
	}

	word = &get_entry(index)->listeners[LISTENER_WORD(MyProcNumber)];
	Assert((*word & LISTENER_BIT(MyProcNumber)) == 0);
	*word |= LISTENER_BIT(MyProcNumber);
	subscription_count++;
	end_modification();
}

/*
 * Remove this backend from a channel's listeners, which must include it.
 *
 * This needs no transaction or resource owner, so any error is FATAL.
 */
void
asyncChannelHashUnsubscribe(const char *channel)
{
	bool		save_ExitOnAnyError = ExitOnAnyError;
	ResourceOwner save_owner = CurrentResourceOwner;
	uint32		hash = hash_channel(channel);
	uint32		index;

	ExitOnAnyError = true;
	CurrentResourceOwner = NULL;

	begin_modification();
	index = find_entry(channel, hash);
	Assert(index != INVALID_ENTRY && subscription_count > 0);
	get_entry(index)->listeners[LISTENER_WORD(MyProcNumber)] &= ~LISTENER_BIT(MyProcNumber);
	subscription_count--;
	delete_entry_if_unused(index);
	end_modification();

	CurrentResourceOwner = save_owner;
	ExitOnAnyError = save_ExitOnAnyError;
}

/*
 * Add the listeners on a channel of our database to a set.  This can fail, and
 * must be called in a transaction.
 */
void
asyncChannelHashGetListeners(const char *channel, uint64 *listeners)
{
	uint32		hash = hash_channel(channel);
	uint32		index;

	lock_table(LW_SHARED);
	if ((index = find_entry(channel, hash)) != INVALID_ENTRY)
	{
		ChannelHashEntry *entry = get_entry(index);

		for (int i = 0; i < LISTENER_WORDS; i++)
			listeners[i] |= entry->listeners[i] & ~orphans[i];
	}
	LWLockRelease(&control->lock);
}

static uint32
reverse_bits(uint32 value)
{
	value = ((value & 0x55555555) << 1) | ((value >> 1) & 0x55555555);
	value = ((value & 0x33333333) << 2) | ((value >> 2) & 0x33333333);
	value = ((value & 0x0F0F0F0F) << 4) | ((value >> 4) & 0x0F0F0F0F);
	return pg_bswap32(value);
}

/*
 * Set *subscriptions to a list of NotifyChannelInfo for the next bucket, or
 * return false at the end of the table.  *cursor must be 0 at first.
 *
 * No lock is held between calls.  The cursor is a bit-reversed hash value, in
 * which order each bucket is a contiguous range at any size of the table.  So
 * a subscription that exists throughout the scan is returned exactly once.
 */
bool
asyncChannelHashScanNext(uint64 *cursor, List **subscriptions)
{
	uint32		hash = reverse_bits((uint32) *cursor);
	ChannelHashEntry *entry;

	*subscriptions = NIL;
	if (*cursor > PG_UINT32_MAX)
		return false;

	lock_table(LW_SHARED);
	for (uint32 index = *find_bucket(hash); index != INVALID_ENTRY; index = entry->next)
	{
		entry = get_entry(index);

		/* Skip what was returned before it was merged into this bucket. */
		if (reverse_bits(entry->hash) < *cursor)
			continue;

		for (int i = 0; i < LISTENER_WORDS; i++)
		{
			for (uint64 word = entry->listeners[i] & ~orphans[i]; word != 0; word &= word - 1)
			{
				/* The lock keeps the listener from releasing its PGPROC. */
				PGPROC	   *proc = GetPGProcByNumber(i * 64 + pg_rightmost_one_pos64(word));
				NotifyChannelInfo *info = palloc_object(NotifyChannelInfo);

				info->pid = proc->pid;
				info->dboid = entry->dboid;
				info->roleid = proc->roleId;
				memcpy(info->name, entry->name, NAMEDATALEN);
				*subscriptions = lappend(*subscriptions, info);
			}
		}
	}
	*cursor = (*cursor | reverse_bits(~get_bucket_mask(hash))) + 1;
	LWLockRelease(&control->lock);

	return true;
}
