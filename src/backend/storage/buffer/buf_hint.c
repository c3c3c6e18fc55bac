/*-------------------------------------------------------------------------
 *
 * buf_hint.c
 *	  Hints that say which shared buffer probably holds a block.
 *
 * This is a lossy, set-associative cache in front of the buffer mapping table.
 * Each hint is one atomic variable, which holds a buffer number and, in the
 * remaining bits, part of the hash of the block's tag.  There are no links to
 * follow and no invariants between hints, so no lock is needed.
 *
 * A hint can be missing or wrong at any time: concurrent updates of a set can
 * overwrite each other, and two tags can have the same hash bits.  Whoever uses
 * one must pin the buffer and then check its tag.  See "Buffer Hints" in README.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/storage/buffer/buf_hint.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "storage/buf_hint.h"
#include "storage/shmem.h"

/* With these, about 3% of the blocks in a full buffer pool have no hint. */
#define HINTS_PER_SET		2
#define SETS_PER_BUFFER		2

/* So many consecutive blocks use consecutive sets, and share cache lines. */
#define BLOCKS_PER_GROUP	64

/*
 * Only one in so many attempts replaces a hint in a full set.  Otherwise blocks
 * that compete for a set would write to its cache line on each access.
 */
#define REPLACEMENT_INTERVAL 8

typedef struct BufHintSet
{
	pg_atomic_uint32 hints[HINTS_PER_SET];	/* zero if unused */
} BufHintSet;

static BufHintSet *BufHintSets;

/* The bits of a hint that hold the buffer number. */
static uint32 BufHintBufferMask;

static Size
get_set_count(void)
{
	return (Size) NBuffers * SETS_PER_BUFFER + BLOCKS_PER_GROUP;
}

/*
 * Return the size of the hints in shared memory.
 */
Size
BufHintShmemSize(void)
{
	return mul_size(get_set_count(), sizeof(BufHintSet));
}

/*
 * Create the hints in shared memory, or attach to them.
 */
void
BufHintShmemInit(void)
{
	bool		found;

	BufHintSets = ShmemInitStruct("Buffer Hints", BufHintShmemSize(), &found);
	BufHintBufferMask = pg_nextpower2_32(NBuffers + 1) - 1;
	if (found)
		return;

	for (Size set = 0; set < get_set_count(); set++)
	{
		for (int n = 0; n < HINTS_PER_SET; n++)
			pg_atomic_init_u32(&BufHintSets[set].hints[n], 0);
	}
}

/* Return the set for "tag", and in *hash_bits what its hint has to contain. */
static inline BufHintSet *
get_set(const BufferTag *tag, uint32 *hash_bits)
{
	uint64		file = (uint64) tag->dbOid << 32 | BufTagGetRelNumber(tag);
	uint64		group = (uint64) (tag->blockNum / BLOCKS_PER_GROUP) * (MAX_FORKNUM + 1) +
		BufTagGetForkNum(tag);
	uint64		hash = murmurhash64(file * UINT64CONST(0x9E3779B97F4A7C15) + group);

	/* Scale the high half of the hash to the range, without a division. */
	Size		set = ((hash >> 32) * NBuffers * SETS_PER_BUFFER >> 32) +
		tag->blockNum % BLOCKS_PER_GROUP;

	Assert(set < get_set_count());
	*hash_bits = (uint32) hash & ~BufHintBufferMask;
	return &BufHintSets[set];
}

/*
 * Return the hint in "set" that has hash_bits, and its buffer in *buffer.  If
 * there is none, return NULL and set *buffer to InvalidBuffer.
 */
static inline pg_atomic_uint32 *
find_hint(BufHintSet *set, uint32 hash_bits, Buffer *buffer)
{
	for (int n = 0; n < HINTS_PER_SET; n++)
	{
		uint32		value = pg_atomic_read_u32(&set->hints[n]);

		if (value != 0 && (value & ~BufHintBufferMask) == hash_bits)
		{
			*buffer = value & BufHintBufferMask;
			Assert(*buffer > 0 && *buffer <= NBuffers);
			return &set->hints[n];
		}
	}
	*buffer = InvalidBuffer;
	return NULL;
}

/*
 * Return the shared buffer that probably has "tag", or InvalidBuffer.
 */
Buffer
BufHintLookup(const BufferTag *tag)
{
	uint32		hash_bits;
	BufHintSet *set = get_set(tag, &hash_bits);
	Buffer		buffer;

	find_hint(set, hash_bits, &buffer);
	return buffer;
}

/*
 * Start loading what BufHintLookup() will read into the CPU's cache.
 */
void
BufHintPrefetch(const BufferTag *tag)
{
	uint32		hash_bits;

	pg_prefetch(get_set(tag, &hash_bits));
}

/*
 * Record that the shared buffer "buffer" has "tag", if there is space.
 */
void
BufHintRemember(const BufferTag *tag, Buffer buffer)
{
	static uint32 full_set_count = 0;
	uint32		hash_bits;
	BufHintSet *set = get_set(tag, &hash_bits);
	Buffer		old_buffer;
	pg_atomic_uint32 *hint = find_hint(set, hash_bits, &old_buffer);

	Assert(buffer > 0 && buffer <= NBuffers);
	if (old_buffer == buffer)
		return;

	for (int n = 0; hint == NULL && n < HINTS_PER_SET; n++)
	{
		if (pg_atomic_read_u32(&set->hints[n]) == 0)
			hint = &set->hints[n];
	}
	if (hint == NULL)
	{
		if (++full_set_count % REPLACEMENT_INTERVAL != 0)
			return;
		hint = &set->hints[full_set_count / REPLACEMENT_INTERVAL % HINTS_PER_SET];
	}
	pg_atomic_write_u32(hint, hash_bits | buffer);
}

/*
 * Remove the hint for "tag", if there is one.
 */
void
BufHintForget(const BufferTag *tag)
{
	uint32		hash_bits;
	BufHintSet *set = get_set(tag, &hash_bits);
	Buffer		buffer;
	pg_atomic_uint32 *hint = find_hint(set, hash_bits, &buffer);

	if (hint != NULL)
		pg_atomic_write_u32(hint, 0);
}
