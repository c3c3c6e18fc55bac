/*-------------------------------------------------------------------------
 *
 * hashjoin_filter.h
 *	  A Bloom filter on the hash values of a hash join's inner tuples.
 *
 * A join that needs several batches writes outer tuples to files, and later
 * reads them back to look for partners.  One whose hash value no inner tuple has
 * can be discarded at once, whatever the join's operators are.
 *
 * All the bits for a hash value are in one word, so a test misses the cache once
 * at most.  lib/bloomfilter.c would miss it several times, and cannot be shared.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/hashjoin_filter.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef HASHJOIN_FILTER_H
#define HASHJOIN_FILTER_H

#include "miscadmin.h"
#include "port/atomics.h"
#include "port/pg_bitutils.h"

/* A discarded tuple saves about as much as this many tests cost. */
#define HASH_FILTER_REWARD		16

/* If so many more tests have been made than paid off, there is a pause. */
#define HASH_FILTER_CREDIT		2048
#define HASH_FILTER_PAUSE		32768

typedef struct HashFilterBits
{
	int			log2_nwords;
	pg_atomic_uint32 words[FLEXIBLE_ARRAY_MEMBER];
} HashFilterBits;

/* One process's view of a filter. */
typedef struct HashFilter
{
	HashFilterBits *bits;		/* NULL if there is no filter */
	int			credit;			/* negative during a pause */
} HashFilter;

/*
 * A filter takes an eighth as much again as the hash table may, up to 16MB.  It
 * is not counted, so that batches are split as they would be without it.
 */
static inline int
HashFilterLog2Words(void)
{
	return Min(pg_leftmost_one_pos64(get_hash_memory_limit() / 8 / sizeof(uint32)), 22);
}

static inline Size
HashFilterSize(void)
{
	return offsetof(HashFilterBits, words) +
		(sizeof(pg_atomic_uint32) << HashFilterLog2Words());
}

/* Make an empty filter in HashFilterSize() bytes. */
static inline HashFilterBits *
HashFilterInit(void *space)
{
	HashFilterBits *bits = (HashFilterBits *) space;

	bits->log2_nwords = HashFilterLog2Words();
	for (int i = 0; i < 1 << bits->log2_nwords; i++)
		pg_atomic_init_u32(&bits->words[i], 0);
	return bits;
}

/* Find the word for a hash value, and its bits in that. */
static inline pg_atomic_uint32 *
HashFilterLocate(HashFilterBits *bits, uint32 hashvalue, uint32 *mask)
{
	uint64		mixed = hashvalue * UINT64CONST(0x9E3779B97F4A7C15);

	*mask = 1U << (mixed >> 27 & 31) | 1U << (mixed >> 32 & 31) |
		1U << (mixed >> 37 & 31);
	return &bits->words[mixed >> (64 - bits->log2_nwords)];
}

static inline void
HashFilterAdd(HashFilter *filter, uint32 hashvalue, bool shared)
{
	uint32		mask;
	pg_atomic_uint32 *word = HashFilterLocate(filter->bits, hashvalue, &mask);
	uint32		old = pg_atomic_read_u32(word);

	if (!shared)
		pg_atomic_unlocked_write_u32(word, old | mask);
	else if ((old & mask) != mask)
		pg_atomic_fetch_or_u32(word, mask);
}

/*
 * Is it certain that a hash value was not added?  While the answer is seldom
 * yes, most calls do not look.
 */
static inline bool
HashFilterRejects(HashFilter *filter, uint32 hashvalue)
{
	uint32		mask;
	uint32		word;
	bool		rejected;

	if (filter->credit <= 0)
	{
		if (++filter->credit > 0)
			filter->credit = HASH_FILTER_CREDIT;
		return false;
	}

	word = pg_atomic_read_u32(HashFilterLocate(filter->bits, hashvalue, &mask));
	rejected = (word & mask) != mask;
	filter->credit = Min(filter->credit - 1 + rejected * HASH_FILTER_REWARD,
						 HASH_FILTER_CREDIT);
	if (filter->credit == 0)
		filter->credit = -HASH_FILTER_PAUSE;
	return rejected;
}

#endif							/* HASHJOIN_FILTER_H */
