/*-------------------------------------------------------------------------
 *
 * batch_group_cache.c
 *	  A cache of the groups that were looked up recently.
 *
 * With few groups, most of the cost of a lookup is in the types' hash functions,
 * and in taking the stored key apart.  So we pack the keys of each row into a few
 * words, and keep a small table from those to the group.  Keys that are equal but
 * spelled differently simply get an entry each.
 *
 * Each key has one word, or for text as many as the longest value so far needs.
 * A last word has the keys' lengths and NULL flags, and the table's generation,
 * so that starting a new generation empties the table.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_group_cache.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_group_cache.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#define MAX_KEYS		5
#define MAX_WORDS		8
#define TABLE_BYTES		(256 * 1024)

#define GENERATION		(UINT64CONST(1) << (8 * MAX_KEYS))

struct BatchGroupCache
{
	int			nkeys;
	BatchKey   *keys;
	int			widths[MAX_KEYS];	/* in words */
	int			width;			/* of all, with the last word */

	/* An entry is a row's words, followed by the group. */
	BatchValue *table;
	int			bits;			/* log2 of the number of entries */
	int			used;
	uint64		generation;

	BatchValue	words[BATCH_MAX_ROWS * MAX_WORDS];
};

/*
 * Returns NULL if there are too many keys.
 */
BatchGroupCache *
BatchGroupCacheCreate(BatchKey *keys, int nkeys)
{
	BatchGroupCache *cache;

	if (nkeys > MAX_KEYS)
		return NULL;

	cache = palloc(sizeof(BatchGroupCache));
	memset(cache, 0, offsetof(BatchGroupCache, words));
	cache->keys = keys;
	cache->nkeys = nkeys;
	return cache;
}

void
BatchGroupCacheReset(BatchGroupCache *cache)
{
	cache->used = 0;
	if ((cache->generation += GENERATION) == 0 && cache->table != NULL)
	{
		memset(cache->table, 0,
			   (cache->width + 1) * sizeof(BatchValue) << cache->bits);
		cache->generation = GENERATION;
	}
}

/* Make the table fit these keys and this many groups, if it can. */
static bool
resize_table(BatchGroupCache *cache, const SelectionVector *rows, uint32 groups)
{
	int			bits = pg_ceil_log2_64((uint64) groups + 4) + 2;
	int			width = 1;

	for (int n = 0; n < cache->nkeys; n++)
	{
		BatchExpr  *expr = cache->keys[n].expr;
		int			longest = 1;

		if (expr->result.kind == BATCH_BYTES)
		{
			foreach_row(i, rows)
				longest = Max(longest, expr->result.sizes[i]);
		}
		cache->widths[n] = Max(cache->widths[n], (longest + 7) / 8);
		width += Min(cache->widths[n], MAX_WORDS);
	}

	/* A quarter full is best, but half will do. */
	if (bits > 16 || (width + 1) * sizeof(BatchValue) << bits > TABLE_BYTES)
		bits--;
	if (width > MAX_WORDS || bits > 16 ||
		(width + 1) * sizeof(BatchValue) << bits > TABLE_BYTES)
		return false;

	if (width != cache->width || bits > cache->bits)
	{
		BatchProgram *program = cache->keys[0].expr->program;

		if (!BatchMemoryIsAvailable(program->query_state,
									(width + 1) * sizeof(BatchValue) << bits))
			return false;
		program->has_grown = true;

		if (cache->table != NULL)
			pfree(cache->table);
		cache->table = MemoryContextAllocZero(GetMemoryChunkContext(cache),
											  (width + 1) * sizeof(BatchValue) << bits);
		cache->width = width;
		cache->bits = bits;
		cache->used = 0;
		cache->generation = GENERATION;
	}
	return true;
}

/*
 * Get ready to look up some rows, given how many groups there are.  Returns
 * false if those are too many, or the keys too long.
 */
bool
BatchGroupCachePrepare(BatchGroupCache *cache, const SelectionVector *rows, uint32 groups)
{
	BatchValue *words = cache->words;
	BatchValue *last;
	Size		width;

	if (!resize_table(cache, rows, groups))
		return false;
	width = cache->width;
	last = words + width - 1;

	for (int n = 0; n < cache->nkeys; n++)
	{
		const BatchVector key = cache->keys[n].expr->result;

		if (key.kind != BATCH_BYTES)
		{
			foreach_row(i, rows)
			{
				words[i * width].i = key.values[i].i &
					-(int64) (key.flags[i] == 0);
				last[i * width].i = (n == 0 ? 0 : last[i * width].i << 8) |
					key.scale << 1 | key.flags[i];
			}
			words++;
			continue;
		}

		foreach_row(i, rows)
		{
			int			length = key.sizes[i] & -(key.flags[i] == 0);

			words[i * width].i = BatchLastBytes(key.values[i].p, length);
			last[i * width].i = (n == 0 ? 0 : last[i * width].i << 8) |
				length << 1 | key.flags[i];
		}
		words++;
		for (int end = 8; end < 8 * cache->widths[n]; end += 8, words++)
		{
			foreach_row(i, rows)
				words[i * width].i = BatchLastBytes(key.values[i].p,
													Min(key.sizes[i], end) &
													-(key.flags[i] == 0));
		}
	}

	return true;
}

/* Find a row's entry, or the free one where it would go. */
static pg_always_inline BatchValue *
find_entry(const BatchGroupCache *cache, Size row, Size width, bool *found)
{
	const BatchValue *words = &cache->words[row * width];
	uint64		last = words[width - 1].i | cache->generation;
	uint64		hash = 0;

	for (Size w = width; w-- > 0;)
		hash = ((hash >> 32 | hash << 32) +
				words[w].i) * UINT64CONST(0x9E3779B97F4A7C15);

	for (Size slot = hash >> (64 - cache->bits);;
		 slot = (slot + 1) & ((1 << cache->bits) - 1))
	{
		BatchValue *entry = &cache->table[slot * (width + 1)];
		uint64		difference = entry[width - 1].i ^ last;
		bool		stale = difference >= GENERATION;

		for (Size w = 0; w < width - 1; w++)
			difference |= entry[w].i ^ words[w].i;
		if (likely(*found = (difference == 0)) || stale)
			return entry;
	}
}

static pg_always_inline int
look_up_rows(const BatchGroupCache *cache, const SelectionVector *rows, int next, void **groups,
			 Size width)
{
	for (; next < rows->count; next++)
	{
		bool		found;
		BatchValue *entry = find_entry(cache, rows->selected[next], width, &found);

		if (!found)
			break;
		groups[rows->selected[next]] = unconstify(char *, entry[width].p);
	}
	return next;
}

/*
 * Set groups[] for the selected rows from the one with index "next" on, as long
 * as they are cached.  Returns the index of the first that is not.
 */
int
BatchGroupCacheLookup(BatchGroupCache *cache, const SelectionVector *rows, int next, void **groups)
{
	switch (cache->width)
	{
		case 2:
			return look_up_rows(cache, rows, next, groups, 2);
		case 3:
			return look_up_rows(cache, rows, next, groups, 3);
		case 4:
			return look_up_rows(cache, rows, next, groups, 4);
	}
	return look_up_rows(cache, rows, next, groups, cache->width);
}

/*
 * Cache the group of a row that was not found.
 */
void
BatchGroupCacheInsert(BatchGroupCache *cache, int row, void *group)
{
	BatchValue *entry;
	bool		found;

	if (cache->used >= 1 << (cache->bits - 1))
		return;
	cache->used++;

	entry = find_entry(cache, row, cache->width, &found);
	memcpy(entry, &cache->words[row * cache->width],
		   cache->width * sizeof(BatchValue));
	entry[cache->width - 1].i |= cache->generation;
	entry[cache->width].p = group;
}
