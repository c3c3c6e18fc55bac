/*-------------------------------------------------------------------------
 *
 * batch_hash.c
 *	  Hash keys for a batch of rows.
 *
 * Hash values decide the order in which groups come out and where tuples spill,
 * so these must be exactly those of the types' hash functions.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_hash.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "common/hashfn.h"
#include "executor/batch_hash.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

/* Tables with more buckets than this are unlikely to be in the CPU's cache. */
#define PREFETCH_BUCKETS	8192

static uint32
call_hash_function(BatchKey *key, Size row)
{
	if (key->expr->result.flags[row] != 0)
		return 0;
	return DatumGetUInt32(FunctionCall1Coll(key->function, key->collation,
											BatchVectorGetDatum(&key->expr->result, row)));
}

/*
 * Compute hash_numeric() of value / 10^scale.  That hashes the base-10000 digits
 * from the first to the last that is not zero, and the weight of the first.  Hash
 * indexes store its results, so they cannot change.
 */
static inline uint32
hash_scaled_numeric(int64 value, int scale)
{
	int16		digits[6];
	int			start = lengthof(digits);
	int			end = lengthof(digits);
	int			weight = -1 - scale / 4;
	uint64		rest = pg_abs_s64(value);

	if (rest == 0)
		return (uint32) -1;

	/* The last digit may have fewer than four decimal places. */
	if (scale % 4 != 0)
	{
		digits[--start] = rest % BatchPowersOfTen[scale % 4] * BatchPowersOfTen[4 - scale % 4];
		rest /= BatchPowersOfTen[scale % 4];
	}
	for (; rest != 0; rest /= 10000, weight++)
		digits[--start] = rest % 10000;
	while (digits[end - 1] == 0)
		end--;

	return hash_bytes((const unsigned char *) &digits[start],
					  (end - start) * sizeof(int16)) ^ (uint32) weight;
}

static pg_always_inline uint32
hash_value(BatchKey *key, BatchHashMethod method, Size row)
{
	BatchExpr  *expr = key->expr;
	BatchValue	value = expr->result.values[row];
	int			size;

	switch (method)
	{
		case BATCH_HASH_INT32:
			return hash_bytes_uint32(value.i);
		case BATCH_HASH_INT64:
			/* Folding must leave alone what fits 32 bits; see hashint8(). */
			return hash_bytes_uint32(value.i ^ (value.i >> 32) ^ (value.i >> 63));
		case BATCH_HASH_FLOAT:
			/* Zeroes and NaNs have several representations. */
			if (value.f == 0 || isnan(value.f))
				break;
			return hash_bytes((const unsigned char *) &value.f, sizeof(float8));
		case BATCH_HASH_NUMERIC:
			return hash_scaled_numeric(value.i, expr->result.scale);
		case BATCH_HASH_BYTES:
		case BATCH_HASH_TRIMMED:
			size = expr->result.sizes[row];
			if (method == BATCH_HASH_TRIMMED)
				size = BatchTrimmedLength(value.p, size);
			return hash_bytes((const unsigned char *) value.p, size);
		case BATCH_HASH_CALL:
			break;
	}

	return call_hash_function(key, row);
}

static pg_always_inline void
combine_hashes(BatchKey *key, BatchHashMethod method, const SelectionVector *rows,
			   uint32 *hashes)
{
	const uint8 *flags = key->expr->result.flags;

	foreach_row(i, rows)
	{
		uint32		hash = hash_value(key, method, i) & -(flags[i] == 0);

		Assert(hash == call_hash_function(key, i));
		hashes[i] = pg_rotate_left32(hashes[i], 1) ^ hash;
	}
}

/*
 * Compute what an expression from ExecBuildHash32FromAttrs() would, for keys
 * that have been evaluated.
 */
void
BatchHashKeys(BatchKey *keys, int nkeys, uint32 initial, const SelectionVector *rows,
			  uint32 *hashes)
{
	MemoryContext scratch = keys[0].expr->program->scratch_context;
	MemoryContext oldcontext = MemoryContextSwitchTo(scratch);

	BatchPrefetchStep(rows->prefetch);
	foreach_row(i, rows)
		hashes[i] = initial;

	for (BatchKey *key = keys; key < keys + nkeys; key++)
	{
		if (key->method == BATCH_HASH_INT32)
			combine_hashes(key, BATCH_HASH_INT32, rows, hashes);
		else if (key->method == BATCH_HASH_INT64)
			combine_hashes(key, BATCH_HASH_INT64, rows, hashes);
		else
			combine_hashes(key, key->method, rows, hashes);
	}

	MemoryContextSwitchTo(oldcontext);
	MemoryContextReset(scratch);
}

/*
 * Compute the hash values that a TupleHashTable has for these keys.
 */
void
BatchHashForTable(TupleHashTable hashtable, BatchKey *keys,
				  const SelectionVector *rows, uint32 *hashes)
{
	BatchHashKeys(keys, hashtable->numCols, hashtable->hash_iv, rows, hashes);
	foreach_row(i, rows)
		hashes[i] = murmurhash32(hashes[i]);
}

/*
 * If a table is large, prefetch the buckets of some hash values, and then the
 * entries that those most likely lead to.
 *
 * Sets distances[] to the number of buckets that each row's probe can skip.  An
 * insertion only moves entries forward, so that holds until the table grows.
 */
void
BatchPrefetchEntries(TupleHashTable hashtable, const SelectionVector *rows,
					 const uint32 *hashes, uint8 *distances)
{
	const tuplehash_hash table = *hashtable->hashtab;
	Size		additional_size = hashtable->additionalsize;

	if (table.size <= PREFETCH_BUCKETS)
	{
		memset(distances, 0, BATCH_MAX_ROWS);
		return;
	}

	foreach_row(i, rows)
	{
		pg_prefetch(&table.data[hashes[i] & table.sizemask]);
		pg_prefetch(&table.data[(hashes[i] + 3) & table.sizemask]);
	}

	foreach_row(i, rows)
	{
		uint32		distance = 0;
		TupleHashEntry entry = BatchFindHash(&table, hashes[i], &distance);

		distances[i] = Min(distance, PG_UINT8_MAX);
		if (entry != NULL)
		{
			/* The additional data is before the tuple, whose keys come first. */
			pg_prefetch((char *) entry->firstTuple - additional_size);
			pg_prefetch((char *) entry->firstTuple + MAXALIGN(SizeofMinimalTupleHeader) + sizeof(Datum));
		}
	}
}
