/*-------------------------------------------------------------------------
 *
 * tuplesort_keys.h
 *	  Normalized sort keys, and the algorithms of tuplesort.c that use them.
 *
 * A "word" is an unsigned 64-bit integer derived from a key's value, such that
 * a smaller word means that the value sorts earlier, and equal values have
 * equal words.  The sort direction is already applied.  A word is "exact" if
 * equal words also imply equal values.
 *
 * This header is private to src/backend/utils/sort.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/include/utils/tuplesort_keys.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef TUPLESORT_KEYS_H
#define TUPLESORT_KEYS_H

#include <math.h>

#include "access/htup_details.h"
#include "access/itup.h"
#include "port/pg_bswap.h"
#include "utils/tuplesort.h"

#define SORT_WORD_SIGN_BIT		(UINT64CONST(1) << 63)

/* Bytes of a string in each word.  The low byte is for the length. */
#define SORT_WORD_STRING_BYTES	7

/* What SortTuple.tuple points to */
typedef enum SortTupleFormat
{
	SORT_FORMAT_OTHER = 0,		/* keys are not normalized */
	SORT_FORMAT_MINIMAL,		/* MinimalTuple */
	SORT_FORMAT_BTREE,			/* IndexTuple, whose TID is the last key */
	SORT_FORMAT_DATUM,			/* the only key's value */
} SortTupleFormat;

/* How a sort variant stores its keys; see tuplesort_set_layout() */
typedef struct SortTupleLayout
{
	SortTupleFormat format;
	TupleDesc	tupdesc;		/* unless SORT_FORMAT_DATUM */
	int16		datum_typlen;	/* if SORT_FORMAT_DATUM */
	bool		enforce_unique; /* does comparetup fail on equal keys? */
	bool		nulls_not_distinct; /* even on those that include a NULL? */
} SortTupleLayout;

typedef enum SortKeyKind
{
	/* pass-by-value types, whose words are exact */
	SORT_KEY_INT16,
	SORT_KEY_INT32,
	SORT_KEY_INT64,
	SORT_KEY_UINT8,
	SORT_KEY_UINT32,
	SORT_KEY_FLOAT4,
	SORT_KEY_FLOAT8,
#define SORT_KEY_LAST_EXACT SORT_KEY_FLOAT8

	SORT_KEY_UUID,				/* two words */
	SORT_KEY_BYTES,				/* varlena in memcmp() order; many words */
	SORT_KEY_NUMERIC,			/* one word, from the abbreviated key */
	SORT_KEY_OPAQUE,			/* no words; only the comparator applies */
} SortKeyKind;

typedef struct SortNormalizedKey
{
	SortKeyKind kind;
	int16		typlen;
	bool		typbyval;
	uint64		reverse_mask;	/* all ones if descending, else zero */
	uint64		null_word;		/* zero or all ones; a value can have it too */
	SortSupportData ssup;		/* the key's, with abbreviation turned off */
	SortSupport abbreviator;	/* if SORT_KEY_NUMERIC */
} SortNormalizedKey;

typedef struct SortNormalizedKeys
{
	SortTupleLayout layout;
	int			nkeys;
	SortNormalizedKey keys[FLEXIBLE_ARRAY_MEMBER];
} SortNormalizedKeys;

/* sortsupport.c */
extern Oid	GetSortSupportShimFunction(SortSupport ssup);

/* tuplesort.c */
extern void tuplesort_set_layout(Tuplesortstate *state,
								 const SortTupleLayout *layout);

/* tuplesortkeys.c */
extern SortNormalizedKeys *sortkeys_create(TuplesortPublic *base,
										   const SortTupleLayout *layout);
extern uint64 sortkey_normalize_bytes(Datum value, int offset);

/* tuplesortradix.c */
#define RADIX_SORT_MIN_TUPLES	256

extern bool tuplesort_radix_sort(Tuplesortstate *state, SortNormalizedKeys *keys,
								 SortTuple *tuples, int count, bool is_run);

/* tuplesortmerge.c */
typedef struct MergeTree MergeTree;

extern MergeTree *mergetree_create(SortNormalizedKeys *keys, int max_inputs);
extern void mergetree_build(MergeTree *tree, SortTuple *tuples, int count);
extern void mergetree_replace_top(MergeTree *tree, const SortTuple *tuple,
								  SortTuple *top);

/*
 * Fetch key number "keyno" from the tuple proper; datum1 is not used.
 */
static pg_attribute_always_inline Datum
sortkey_fetch(SortNormalizedKeys *keys, int keyno, const SortTuple *tuple,
			  bool *isnull)
{
	AttrNumber	attno = keys->keys[keyno].ssup.ssup_attno;
	HeapTupleData htup;

	if (keys->layout.format == SORT_FORMAT_DATUM)
	{
		*isnull = tuple->isnull1;
		return PointerGetDatum(tuple->tuple);
	}
	if (keys->layout.format == SORT_FORMAT_BTREE)
		return index_getattr(tuple->tuple, attno, keys->layout.tupdesc, isnull);

	Assert(keys->layout.format == SORT_FORMAT_MINIMAL);
	htup.t_len = ((MinimalTuple) tuple->tuple)->t_len + MINIMAL_TUPLE_OFFSET;
	htup.t_data = (HeapTupleHeader) ((char *) tuple->tuple - MINIMAL_TUPLE_OFFSET);
	return heap_getattr(&htup, attno, keys->layout.tupdesc, isnull);
}

/* As in float8_cmp_internal(), -0 equals 0, and NaNs are equal and last. */
static inline uint64
sortkey_normalize_float(float8 value)
{
	uint64		bits;

	if (unlikely(isnan(value)))
		return PG_UINT64_MAX;
	if (unlikely(value == 0))
		return SORT_WORD_SIGN_BIT;
	memcpy(&bits, &value, sizeof(bits));
	return bits ^ (-(bits >> 63) | SORT_WORD_SIGN_BIT);
}

/* Abbreviated numerics are signed, and in descending order. */
static inline uint64
sortkey_normalize_numeric_abbrev(Datum abbrev)
{
	return ~((uint64) abbrev ^ SORT_WORD_SIGN_BIT);
}

/*
 * Compute the word of a value that is not NULL.  For a uuid or a string it
 * starts at byte "offset", and orders values whose earlier bytes are equal.
 */
static pg_attribute_always_inline uint64
sortkey_normalize(SortNormalizedKey *key, Datum value, int offset)
{
	uint64		word = 1;

	switch (key->kind)
	{
		case SORT_KEY_INT16:
			word = (int64) DatumGetInt16(value) ^ SORT_WORD_SIGN_BIT;
			break;
		case SORT_KEY_INT32:
			word = (int64) DatumGetInt32(value) ^ SORT_WORD_SIGN_BIT;
			break;
		case SORT_KEY_INT64:
			word = DatumGetInt64(value) ^ SORT_WORD_SIGN_BIT;
			break;
		case SORT_KEY_UINT8:
			word = DatumGetUInt8(value);
			break;
		case SORT_KEY_UINT32:
			word = DatumGetUInt32(value);
			break;
		case SORT_KEY_FLOAT4:
			word = sortkey_normalize_float(DatumGetFloat4(value));
			break;
		case SORT_KEY_FLOAT8:
			word = sortkey_normalize_float(DatumGetFloat8(value));
			break;
		case SORT_KEY_UUID:
			memcpy(&word, DatumGetPointer(value) + offset, sizeof(word));
			word = pg_ntoh64(word);
			break;
		case SORT_KEY_BYTES:
			word = sortkey_normalize_bytes(value, offset);
			break;
		case SORT_KEY_NUMERIC:
			value = key->abbreviator->abbrev_converter(value, key->abbreviator);
			word = sortkey_normalize_numeric_abbrev(value);
			break;
		case SORT_KEY_OPAQUE:
			break;
	}
	return word ^ key->reverse_mask;
}

/* Are values equal if they are equal before "offset", and have this word? */
static inline bool
sortkey_word_is_exact(SortNormalizedKey *key, uint64 word, int offset)
{
	if (key->kind == SORT_KEY_BYTES)
		return (uint8) (word ^ key->reverse_mask) <= SORT_WORD_STRING_BYTES;
	if (key->kind == SORT_KEY_UUID)
		return offset > 0;
	return key->kind <= SORT_KEY_LAST_EXACT;
}

/* The size of a pass-by-reference value, without detoasting it */
static inline Size
sortkey_get_size(SortNormalizedKey *key, Datum value)
{
	if (key->typlen == -1)
		return VARSIZE_ANY(DatumGetPointer(value));
	return key->typlen > 0 ? key->typlen : strlen(DatumGetCString(value));
}

/* Do two values that are not NULL have the same representation? */
static inline bool
sortkey_is_identical(SortNormalizedKey *key, Datum a, Datum b)
{
	Size		size;

	if (key->typbyval)
		return a == b;
	size = sortkey_get_size(key, a);
	return size == sortkey_get_size(key, b) &&
		memcmp(DatumGetPointer(a), DatumGetPointer(b), size) == 0;
}

#endif							/* TUPLESORT_KEYS_H */
