/*-------------------------------------------------------------------------
 *
 * jsonb_ref.h
 *	  References to the values in a jsonb datum, which need not be aligned.
 *
 * Most stored jsonb values have a short varlena header.  The functions in jsonb.h
 * must copy those to align them.  The ones here read them in place.
 *
 * A container with more than JB_OFFSET_STRIDE elements is too large for a short
 * header, so it is aligned.  The functions in jsonb.h are faster for those.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/utils/jsonb_ref.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef JSONB_REF_H
#define JSONB_REF_H

#include "utils/jsonb.h"
#include "varatt.h"

/* A JSON value.  A container is never the pseudo-array of a raw scalar. */
typedef struct JsonbRef
{
	const char *data;			/* after any alignment padding */
	JEntry		entry;			/* the type and the length, never an offset */
} JsonbRef;

/* JsonbRefContains() recurses at most once for each eight bytes of a pattern. */
#define JSONB_REF_MAX_PATTERN_SIZE	512

extern bool JsonbRefEquals(JsonbRef a, JsonbRef b);
extern bool JsonbRefHasElement(JsonbRef array, JsonbRef scalar);
extern bool JsonbRefContains(JsonbRef value, JsonbRef pattern);
extern bool JsonbRefSearchLargeObject(JsonbRef object, const char *key, int length,
									  JsonbRef *result);
extern void JsonbRefWriteDatum(JsonbRef ref, Jsonb *result);
extern Jsonb *JsonbRefToJsonb(JsonbRef ref);
extern text *JsonbRefToText(JsonbRef ref);

/* Return word n of a container.  Word 0 is its header, and the JEntrys follow. */
static inline uint32
JsonbRefGetWord(JsonbRef container, uint32 n)
{
	uint32		word;

	memcpy(&word, container.data + n * sizeof(uint32), sizeof(word));
	return word;
}

/* Return the bits in which four bytes of two strings differ. */
static inline uint32
JsonbRefXorWords(const char *a, const char *b, uint32 offset)
{
	uint32		a_word;
	uint32		b_word;

	memcpy(&a_word, a + offset, sizeof(a_word));
	memcpy(&b_word, b + offset, sizeof(b_word));
	return a_word ^ b_word;
}

/* Compare two keys or scalars.  Most are too short to repay a call of memcmp(). */
static inline bool
JsonbRefBytesEqual(const char *a, const char *b, uint32 length)
{
	if (length < 4)
		return length == 0 ||
			((a[0] == b[0]) & (a[length / 2] == b[length / 2]) & (a[length - 1] == b[length - 1]));

	/* These three words cover up to 12 bytes. */
	return (JsonbRefXorWords(a, b, 0) | JsonbRefXorWords(a, b, (length - 4) / 2) |
			JsonbRefXorWords(a, b, length - 4)) == 0 &&
		(length <= 12 || memcmp(a, b, length) == 0);
}

/* Return a container's header, or zero for a scalar. */
static inline uint32
JsonbRefGetHeader(JsonbRef ref)
{
	return JBE_ISCONTAINER(ref.entry) ? JsonbRefGetWord(ref, 0) : 0;
}

/*
 * Return child "index" of a container that has entry_count JEntrys.  *offset must
 * be that of the child, and is advanced to that of the next.
 */
static inline JsonbRef
JsonbRefNextChild(JsonbRef container, uint32 entry_count, uint32 index, uint32 *offset)
{
	JEntry		entry = JsonbRefGetWord(container, 1 + index);
	uint32		start = *offset;
	JsonbRef	child;

	JBE_ADVANCE_OFFSET(*offset, entry);
	if (JBE_ISNUMERIC(entry) || JBE_ISCONTAINER(entry))
		start = INTALIGN(start);
	child.data = container.data + (1 + entry_count) * sizeof(JEntry) + start;
	child.entry = (entry & JENTRY_TYPEMASK) | (*offset - start);
	return child;
}

/* Return the value of a datum that is not compressed or external. */
static inline JsonbRef
JsonbRefFromDatum(const void *datum)
{
	JsonbRef	root = {VARDATA_ANY(datum), JENTRY_ISCONTAINER | VARSIZE_ANY_EXHDR(datum)};
	uint32		offset = 0;

	return JsonbRefGetWord(root, 0) & JB_FSCALAR ?
		JsonbRefNextChild(root, 1, 0, &offset) : root;
}

#define PG_GETARG_JSONB_REF(n)	JsonbRefFromDatum(PG_DETOAST_DATUM_PACKED(PG_GETARG_DATUM(n)))

/* Return the size of the datum for a value, with its varlena header. */
static inline Size
JsonbRefGetDatumSize(JsonbRef ref)
{
	return VARHDRSZ + JBE_OFFLENFLD(ref.entry) +
		(JBE_ISCONTAINER(ref.entry) ? 0 : sizeof(uint32) + sizeof(JEntry));
}

/* Get the value of a key.  Returns false if it is absent, or "object" is none. */
static inline bool
JsonbRefGetField(JsonbRef object, const char *key, int length, JsonbRef *result)
{
	uint32		header = JsonbRefGetHeader(object);
	uint32		count = header & JB_CMASK;
	uint32		offset = 0;
	const char *keys;

	if (!(header & JB_FOBJECT))
		return false;
	if (unlikely(count > JB_OFFSET_STRIDE))
		return JsonbRefSearchLargeObject(object, key, length, result);

	keys = object.data + (1 + 2 * count) * sizeof(JEntry);
	for (uint32 index = 0; index < count; index++)
	{
		uint32		start = offset;

		JBE_ADVANCE_OFFSET(offset, JsonbRefGetWord(object, 1 + index));
		if (offset - start != length || !JsonbRefBytesEqual(keys + start, key, length))
			continue;

		for (uint32 skipped = index + 1; skipped < count + index; skipped++)
			JBE_ADVANCE_OFFSET(offset, JsonbRefGetWord(object, 1 + skipped));
		*result = JsonbRefNextChild(object, 2 * count, count + index, &offset);
		return true;
	}
	return false;
}

/*
 * Get an element, counting from the end if "index" is negative.  Returns false if
 * it is absent, or "array" is none.
 */
static inline bool
JsonbRefGetElement(JsonbRef array, int64 index, JsonbRef *result)
{
	uint32		header = JsonbRefGetHeader(array);
	uint32		count = header & JB_CMASK;
	uint32		offset = 0;

	if (index < 0)
		index += count;
	if (!(header & JB_FARRAY) || index < 0 || index >= count)
		return false;

	if (unlikely(count > JB_OFFSET_STRIDE))
		offset = getJsonbOffset((const JsonbContainer *) array.data, index);
	else
	{
		for (uint32 skipped = 0; skipped < index; skipped++)
			JBE_ADVANCE_OFFSET(offset, JsonbRefGetWord(array, 1 + skipped));
	}
	*result = JsonbRefNextChild(array, count, index, &offset);
	return true;
}

/* The operator "->" for an integer, which takes a scalar for an array of one. */
static inline bool
JsonbRefGetElementOrScalar(JsonbRef value, int32 index, JsonbRef *result)
{
	if (JBE_ISCONTAINER(value.entry))
		return JsonbRefGetElement(value, index, result);
	*result = value;
	return index == 0 || index == -1;
}

/* The operator "?". */
static inline bool
JsonbRefHasKey(JsonbRef value, const char *key, int length)
{
	uint32		header = JsonbRefGetHeader(value);
	JsonbRef	string = {key, JENTRY_ISSTRING | length};

	if (header & JB_FOBJECT)
		return JsonbRefGetField(value, key, length, &value);
	return length <= JENTRY_OFFLENMASK &&
		(header & JB_FARRAY ? JsonbRefHasElement(value, string) : JsonbRefEquals(value, string));
}

#endif							/* JSONB_REF_H */
