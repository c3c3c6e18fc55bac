/*-------------------------------------------------------------------------
 *
 * tuplesortkeys.c
 *	  Decide how the keys of a sort can be normalized.
 *
 * A key is recognized by its comparator, since that defines the order whatever
 * the column's type, operator class and collation are.
 *
 * Algorithms that use normalized keys compare other pairs of values than
 * quicksort and the merge heap do.  They are therefore used only if every key
 * has a built-in comparator that is a total order, and that neither has side
 * effects nor fails on particular values, as those of records and arrays can.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/utils/sort/tuplesortkeys.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/tuplesort_keys.h"

/* Limits the recursion of a radix sort, and the keys that a merge caches. */
#define MAX_NORMALIZED_KEYS		32

/* A sort support function, and the kind of the comparator that it installs */
typedef struct SortKnownComparator
{
	PGFunction	sortsupport;
	Oid			collation;		/* InvalidOid to use the key's */
	SortKeyKind kind;
} SortKnownComparator;

static const SortKnownComparator known_comparators[] = {
	{btint4sortsupport, C_COLLATION_OID, SORT_KEY_INT32},
	{btint8sortsupport, C_COLLATION_OID, SORT_KEY_INT64},
	{btint2sortsupport, C_COLLATION_OID, SORT_KEY_INT16},
	{btoidsortsupport, C_COLLATION_OID, SORT_KEY_UINT32},
	{btfloat4sortsupport, C_COLLATION_OID, SORT_KEY_FLOAT4},
	{btfloat8sortsupport, C_COLLATION_OID, SORT_KEY_FLOAT8},
	{uuid_sortsupport, C_COLLATION_OID, SORT_KEY_UUID},
	{numeric_sortsupport, C_COLLATION_OID, SORT_KEY_NUMERIC},
	{network_sortsupport, C_COLLATION_OID, SORT_KEY_OPAQUE},
	{bttextsortsupport, C_COLLATION_OID, SORT_KEY_BYTES},
	{bpchar_sortsupport, C_COLLATION_OID, SORT_KEY_OPAQUE},
	{bttextsortsupport, InvalidOid, SORT_KEY_OPAQUE},
	{btnamesortsupport, InvalidOid, SORT_KEY_OPAQUE},
};

/*
 * Set key->kind from key->ssup, or return false if the comparator is unknown.
 */
static bool
classify_key(SortNormalizedKey *key)
{
	switch (GetSortSupportShimFunction(&key->ssup))
	{
		case F_BTBOOLCMP:
		case F_BTCHARCMP:
			key->kind = SORT_KEY_UINT8;
			return true;
		case F_CASH_CMP:
		case F_TIME_CMP:
			key->kind = SORT_KEY_INT64;
			return true;
		case F_ENUM_CMP:
		case F_INTERVAL_CMP:
			key->kind = SORT_KEY_OPAQUE;
			return true;
	}

	for (int i = 0; i < lengthof(known_comparators); i++)
	{
		SortSupportData known = {
			.ssup_cxt = CurrentMemoryContext,
			.ssup_collation = known_comparators[i].collation,
		};

		if (!OidIsValid(known.ssup_collation))
			known.ssup_collation = key->ssup.ssup_collation;
		if (!OidIsValid(known.ssup_collation))
			continue;

		DirectFunctionCall1(known_comparators[i].sortsupport,
							PointerGetDatum(&known));
		if (known.comparator == key->ssup.comparator)
		{
			key->kind = known_comparators[i].kind;
			return true;
		}
	}
	return false;
}

/*
 * Describe the keys of a sort, in the current memory context.  Returns NULL if
 * any of them is not supported.
 */
SortNormalizedKeys *
sortkeys_create(TuplesortPublic *base, const SortTupleLayout *layout)
{
	SortNormalizedKeys *keys;

	/* Words are stored in SortTuple.datum1. */
	if (SIZEOF_DATUM < sizeof(uint64) || layout->format == SORT_FORMAT_OTHER ||
		base->nKeys > MAX_NORMALIZED_KEYS)
		return NULL;

	keys = palloc0(offsetof(SortNormalizedKeys, keys) +
				   base->nKeys * sizeof(SortNormalizedKey));
	keys->layout = *layout;
	keys->nkeys = base->nKeys;

	for (int keyno = 0; keyno < keys->nkeys; keyno++)
	{
		SortNormalizedKey *key = &keys->keys[keyno];

		key->ssup = base->sortKeys[keyno];
		if (key->ssup.abbrev_converter != NULL)
		{
			key->ssup.comparator = key->ssup.abbrev_full_comparator;
			key->ssup.abbrev_converter = NULL;
		}
		if (!classify_key(key))
		{
			pfree(keys);
			return NULL;
		}

		key->reverse_mask = key->ssup.ssup_reverse ? PG_UINT64_MAX : 0;
		key->null_word = key->ssup.ssup_nulls_first ? 0 : PG_UINT64_MAX;
		if (layout->format == SORT_FORMAT_DATUM)
		{
			key->typlen = layout->datum_typlen;
			key->typbyval = !base->tuples;
		}
		else
		{
			CompactAttribute *attr = TupleDescCompactAttr(layout->tupdesc,
														  key->ssup.ssup_attno - 1);

			key->typlen = attr->attlen;
			key->typbyval = attr->attbyval;
		}

		if (key->kind == SORT_KEY_NUMERIC)
		{
			key->abbreviator = palloc0_object(SortSupportData);
			key->abbreviator->ssup_cxt = CurrentMemoryContext;
			key->abbreviator->abbreviate = true;
			DirectFunctionCall1(numeric_sortsupport,
								PointerGetDatum(key->abbreviator));
		}
	}
	return keys;
}

/*
 * Compute the ascending word of a string, from byte "offset" on.
 *
 * The high bytes are the string's, padded with zeroes.  The low byte is the
 * remaining length, or SORT_WORD_STRING_BYTES + 1 if the string continues after
 * this word.  It orders strings that differ only in trailing zero bytes.
 */
uint64
sortkey_normalize_bytes(Datum value, int offset)
{
	struct varlena *string = (struct varlena *) DatumGetPointer(value);
	const uint8 *bytes;
	int			length;
	uint64		word = 0;

	if (VARATT_IS_EXTERNAL(string) || VARATT_IS_COMPRESSED(string))
		string = pg_detoast_datum_packed(string);
	bytes = (const uint8 *) VARDATA_ANY(string) + offset;
	length = (int) VARSIZE_ANY_EXHDR(string) - offset;
	Assert(length >= 0);

	if (length > SORT_WORD_STRING_BYTES)
	{
		memcpy(&word, bytes, sizeof(word));
		word = (pg_ntoh64(word) & ~UINT64CONST(0xFF)) | (SORT_WORD_STRING_BYTES + 1);
	}
	else
	{
		for (int i = 0; i < length; i++)
			word |= (uint64) bytes[i] << ((SORT_WORD_STRING_BYTES - i) * BITS_PER_BYTE);
		word |= length;
	}

	if ((Pointer) string != DatumGetPointer(value))
		pfree(string);
	return word;
}
