/*-------------------------------------------------------------------------
 *
 * batch_hash.h
 *	  Hash keys for a batch of rows, and look them up in a TupleHashTable.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/batch_hash.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef BATCH_HASH_H
#define BATCH_HASH_H

#include "common/int.h"
#include "executor/batch_kernel.h"

typedef enum BatchHashMethod
{
	BATCH_HASH_INT32,
	BATCH_HASH_INT64,
	BATCH_HASH_FLOAT,
	BATCH_HASH_NUMERIC,
	BATCH_HASH_BYTES,
	BATCH_HASH_TRIMMED,
	BATCH_HASH_CALL,
} BatchHashMethod;

typedef struct BatchKey
{
	BatchExpr  *expr;
	BatchHashMethod method;
	FmgrInfo   *function;
	Oid			collation;
} BatchKey;

typedef enum BatchProbeResult
{
	BATCH_PROBE_FOUND,
	BATCH_PROBE_ABSENT,			/* no entry has the hash value */
	BATCH_PROBE_UNKNOWN,		/* the equality functions must decide */
} BatchProbeResult;

/* The state of a KERNEL_SUBPLAN, whose arguments are the keys' expressions. */
typedef struct BatchSubPlan
{
	SubPlanState *node;
	BatchKey	keys[BATCH_MAX_ARGS];
} BatchSubPlan;

struct BatchCompiler;

/* compiler/batch_compile_hash.c */
extern bool BatchKeyInit(BatchKey *key, struct BatchCompiler *compiler,
						 BatchExpr *expr, FmgrInfo *function, Oid collation);

/* kernel/batch_hash.c */
extern void BatchHashKeys(BatchKey *keys, int nkeys, uint32 initial,
						  const SelectionVector *rows, uint32 *hashes);
extern void BatchHashForTable(TupleHashTable hashtable, BatchKey *keys,
							  const SelectionVector *rows, uint32 *hashes);
extern void BatchPrefetchEntries(TupleHashTable hashtable,
								 const SelectionVector *rows, const uint32 *hashes,
								 uint8 *distances);

/*
 * Return true if a key is equal to a stored value of the same BatchKind, whose
 * attribute has length attlen, or false if in doubt.
 */
static pg_always_inline bool
BatchKeyEqualsStored(const BatchVector *key, Size row, const char *stored, int attlen)
{
	BatchValue	value = key->values[row];

	switch (key->kind)
	{
		case BATCH_INT:
			return value.i == (attlen == 4 ? *(const int32 *) stored :
							   attlen == 8 ? *(const int64 *) stored :
							   attlen == 2 ? *(const int16 *) stored :
							   *stored);
		case BATCH_FLOAT:
			return value.f == (attlen == 4 ? *(const float4 *) stored :
							   *(const float8 *) stored);
		case BATCH_BYTES:
			if (attlen > 0)
				return memcmp(value.p, stored, attlen) == 0;
			return !VARATT_IS_EXTERNAL(stored) && !VARATT_IS_COMPRESSED(stored) &&
				BatchBytesEqual(value.p, key->sizes[row], VARDATA_ANY(stored),
								VARSIZE_ANY_EXHDR(stored));
		default:
			{
				int64		scaled;
				int			scale;

				Assert(key->kind == BATCH_NUMERIC);
				return numeric_to_scaled(PointerGetDatum(stored), &scaled,
										 &scale) &&
					scale <= key->scale &&
					!pg_mul_s64_overflow(scaled, BatchPowersOfTen[key->scale - scale], &scaled) &&
					scaled == value.i;
			}
	}
}

/* Likewise for all the keys of a row, and a tuple of the table. */
static pg_always_inline bool
BatchKeysEqualTuple(TupleHashTable hashtable, const BatchKey *keys, Size row,
					MinimalTuple tuple)
{
	TupleDesc	desc = hashtable->tableslot->tts_tupleDescriptor;
	const char *stored = (char *) tuple + tuple->t_hoff - MINIMAL_TUPLE_OFFSET;
	bool		has_nulls = (tuple->t_infomask & HEAP_HASNULL) != 0;

	for (int n = 0;;)
	{
		const BatchVector *key = &keys[n].expr->result;
		CompactAttribute *attr = TupleDescCompactAttr(desc, n);
		bool		isnull = has_nulls && att_isnull(n, tuple->t_bits);

		Assert(hashtable->keyColIdx[n] == n + 1);
		if (isnull != (key->flags[row] != 0))
			return false;

		if (!isnull)
		{
			if (n > 0)
				stored = (const char *)
					att_pointer_alignby((uintptr_t) stored, attr->attalignby,
										attr->attlen, stored);
			if (!BatchKeyEqualsStored(key, row, stored, attr->attlen))
				return false;
		}

		if (++n == hashtable->numCols)
			return true;
		if (!isnull)
			stored += attr->attlen > 0 ? attr->attlen : VARSIZE_ANY(stored);
	}
}

/*
 * Starting *distance buckets after the optimal one for "hash", advance *distance
 * to the next entry with that hash value, and return it.  Returns NULL if there is
 * none.
 *
 * simplehash.h keeps each run of entries in the order of their optimal buckets,
 * so the search ends at an entry whose optimal bucket is after that of "hash".
 */
static inline TupleHashEntry
BatchFindHash(const tuplehash_hash *table, uint32 hash, uint32 *distance)
{
	for (;; ++*distance)
	{
		uint32		bucket = (hash + *distance) & table->sizemask;
		TupleHashEntry entry = &table->data[bucket];

		if (entry->status != tuplehash_SH_IN_USE)
			return NULL;
		if (entry->hash == hash)
			return entry;
		if (((bucket - entry->hash) & table->sizemask) < *distance)
			return NULL;
	}
}

/*
 * Look up a row's keys without changing the table, whose tuples must start with
 * their keys.  *found is set for BATCH_PROBE_FOUND.  "distance" is zero, or from
 * BatchPrefetchEntries().
 */
static pg_always_inline BatchProbeResult
BatchProbeTable(TupleHashTable hashtable, const BatchKey *keys, Size row,
				uint32 hash, uint32 distance, TupleHashEntry *found)
{
	BatchProbeResult result = BATCH_PROBE_ABSENT;

	for (; (*found = BatchFindHash(hashtable->hashtab, hash, &distance)) != NULL; distance++)
	{
		if (likely(BatchKeysEqualTuple(hashtable, keys, row, (*found)->firstTuple)))
			return BATCH_PROBE_FOUND;
		result = BATCH_PROBE_UNKNOWN;
	}
	return result;
}

#endif							/* BATCH_HASH_H */
