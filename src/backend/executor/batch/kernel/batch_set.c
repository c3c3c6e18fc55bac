/*-------------------------------------------------------------------------
 *
 * batch_set.c
 *	  The kernel for "= ANY" and "<> ALL" with a scalar array.
 *
 * This is for types whose values are equal only if their integers or bytes are.
 *
 * The array may be long and change at each rescan, and a search may end within
 * its first few elements.  So the kernel starts by searching linearly, as the
 * interpreter does, and builds a hash table only once the searches have cost as
 * much as that will.  The table is kept until the array changes.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_set.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "common/hashfn_unstable.h"
#include "executor/batch_kernel.h"
#include "miscadmin.h"
#include "utils/arrayaccess.h"

/*
 * Comparing this many elements costs about as much as hashing one, or as
 * interpreting a row.
 */
#define COMPARISONS_PER_ROW		16

/* So does hashing this many bytes. */
#define BYTES_PER_ROW			128

typedef struct BatchSetKey
{
	BatchValue	value;
	int32		size;			/* -1 for an integer */
} BatchSetKey;

typedef struct BatchSetEntry
{
	BatchSetKey key;
	uint32		hash;
	char		status;
} BatchSetEntry;

static inline uint32
key_hash(BatchSetKey key)
{
	return key.size < 0 ? murmurhash64(key.value.i) :
		fasthash32(key.value.p, key.size, 0);
}

static inline bool
key_equal(BatchSetKey a, BatchSetKey b)
{
	return a.size < 0 ? a.value.i == b.value.i :
		BatchBytesEqual(a.value.p, a.size, b.value.p, b.size);
}

#define SH_PREFIX batchset
#define SH_ELEMENT_TYPE BatchSetEntry
#define SH_KEY_TYPE BatchSetKey
#define SH_KEY key
#define SH_HASH_KEY(tb, key) key_hash(key)
#define SH_EQUAL(tb, a, b) key_equal(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(tb, entry) entry->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

typedef struct BatchSet
{
	ArrayType  *array;			/* detoasted; NULL if that is not possible */
	int			element_count;
	BatchType	element_type;
	bool		has_null;
	uint64		comparison_count;	/* of all linear searches */
	batchset_hash *table;		/* NULL until it is built */
	bool		table_too_large;
} BatchSet;

/* Make the set for the expression's array, with no hash table. */
static BatchSet *
create_set(BatchExpr *expr)
{
	Datum		datum = BatchVectorGetDatum(&expr->args[1]->result, 0);
	const char *stored = DatumGetPointer(datum);
	MemoryContext oldcontext = MemoryContextSwitchTo(BatchReserveCache(expr, 0));
	BatchSet   *set = palloc0_object(BatchSet);

	if ((!VARATT_IS_EXTERNAL(stored) || VARATT_IS_EXTERNAL_EXPANDED(stored)) &&
		(!VARATT_IS_EXTENDED(stored) ||
		 BatchReserveCache(expr, toast_raw_datum_size(datum)) != NULL))
	{
		ArrayType  *array = DatumGetArrayTypeP(datum);

		if (BatchLookUpType(ARR_ELEMTYPE(array), &set->element_type))
		{
			set->array = array;
			set->element_count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
			set->has_null = array_contains_nulls(array);
		}
	}

	MemoryContextSwitchTo(oldcontext);
	return set;
}

/* Get the key for element n, which is next in "iterator".  False means NULL. */
static pg_always_inline bool
get_element_key(const BatchSet *set, array_iter *iterator, int n,
				BatchSetKey *key)
{
	const BatchType *type = &set->element_type;
	bool		isnull;
	Datum		datum = array_iter_next(iterator, &isnull, n, type->typlen,
										type->typbyval, type->typalign);

	if (isnull)
		return false;

	if (type->kind == BATCH_INT)
	{
		key->value.i = BatchIntFromDatum(datum, type->typlen);
		key->size = -1;
	}
	else if (type->typlen > 0)
	{
		key->value.p = DatumGetPointer(datum);
		key->size = type->typlen;
	}
	else
	{
		/* The elements of an array are never compressed or external. */
		key->value.p = VARDATA_ANY(DatumGetPointer(datum));
		key->size = VARSIZE_ANY_EXHDR(DatumGetPointer(datum));
		if (type->base_type == BPCHAROID)
			key->size = BatchTrimmedLength(key->value.p, key->size);
	}
	return true;
}

static bool
search_array(BatchSet *set, BatchSetKey key)
{
	array_iter	iterator;
	BatchSetKey element;
	int			n;

	array_iter_setup(&iterator, (AnyArrayType *) set->array);
	for (n = 0; n < set->element_count; n++)
	{
		if (get_element_key(set, &iterator, n, &element) &&
			key_equal(key, element))
			break;
	}
	set->comparison_count += n;
	return n < set->element_count;
}

/* Build the hash table if that is amortized and fits.  Returns whether it did. */
static bool
try_build_table(BatchExpr *expr, BatchSet *set)
{
	uint64		count = set->element_count;
	uint64		build_cost = count + ARR_SIZE(set->array) / BYTES_PER_ROW;
	uint64		search_cost = set->comparison_count / COMPARISONS_PER_ROW;
	uint64		capacity;
	array_iter	iterator;

	if (set->table_too_large ||
		!BatchCostIsAmortized(expr->args[1],
							  build_cost - Min(build_cost, search_cost)))
		return false;

	/*
	 * A sparse table makes the probes' branches predictable, and will not
	 * grow.  simplehash adds a ninth, and rounds up to a power of 2.
	 */
	capacity = count + Max(count / 2, 3 * Min(count, 1024));
	set->table_too_large = capacity > MaxAllocSize / sizeof(BatchSetEntry) ||
		BatchReserveCache(expr, pg_nextpower2_64(capacity * 10 / 9 + 2) *
						  sizeof(BatchSetEntry)) == NULL;
	if (set->table_too_large)
		return false;

	set->table = batchset_create(expr->cache_context, capacity, NULL);
	array_iter_setup(&iterator, (AnyArrayType *) set->array);
	for (int n = 0; n < set->element_count; n++)
	{
		BatchSetKey key;
		bool		found;

		CHECK_FOR_INTERRUPTS();
		if (get_element_key(set, &iterator, n, &key))
			batchset_insert(set->table, key, &found);
	}
	return true;
}

static pg_always_inline bool
search_table(BatchSet *set, BatchValue value, int32 size)
{
	BatchSetKey key = {value, size};

	return batchset_lookup(set->table, key) != NULL;
}

/* Return whether any selected row has no flags. */
static bool
has_unflagged_row(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_row(i, rows)
	{
		if (expr->result.flags[i] == 0)
			return true;
	}
	return false;
}

/*
 * args[0] = ANY (args[1]), or with BATCH_SET_NEGATE its negation.
 */
void
batch_in_set(BatchExpr *expr, const SelectionVector *rows)
{
	BatchExpr  *arg = expr->args[0];
	BatchValue *values = expr->result.values;
	bool		negate = (expr->kernel_arg & BATCH_SET_NEGATE) != 0;
	bool		hashed = (expr->kernel_arg & BATCH_SET_HASHED) != 0;
	BatchSet   *set;

	if (BatchHasFlags(&expr->args[1]->result))
		return;

	/* For one such row, the interpreter detoasts the array too. */
	if (expr->cache == NULL && has_unflagged_row(expr, rows))
		expr->cache = create_set(expr);
	set = expr->cache;

	/* A linear search would be slower than the interpreter's hash table. */
	if (set == NULL || set->array == NULL ||
		(hashed && set->table == NULL && !try_build_table(expr, set)))
	{
		memset(expr->own_flags, BATCH_FALLBACK, BATCH_MAX_ROWS);
		expr->result.flags = expr->own_flags;
		return;
	}

	if (set->table == NULL)
	{
		foreach_row(i, rows)
		{
			BatchSetKey key = {arg->result.values[i],
			arg->result.kind == BATCH_INT ? -1 : arg->result.sizes[i]};

			CHECK_FOR_INTERRUPTS();
			if (try_build_table(expr, set))
				break;
			if (expr->result.flags[i] == 0)
				values[i].i = search_array(set, key) ^ negate;
		}
	}

	if (set->table != NULL && arg->result.kind == BATCH_INT)
	{
		foreach_row(i, rows)
			values[i].i = search_table(set, arg->result.values[i], -1) ^ negate;
	}
	else if (set->table != NULL)
	{
		foreach_row(i, rows)
			values[i].i = search_table(set, arg->result.values[i], arg->result.sizes[i]) ^ negate;
	}

	/* Nothing is in an empty array, not even NULL. */
	if (set->has_null || set->element_count == 0)
	{
		foreach_row(i, rows)
		{
			if (!set->has_null)
			{
				values[i].i = negate;
				expr->own_flags[i] = arg->result.flags[i] & BATCH_FALLBACK;
			}
			else
				expr->own_flags[i] = arg->result.flags[i] |
					(values[i].i == negate ? BATCH_NULL : 0);
		}
		expr->result.flags = expr->own_flags;
	}
}
