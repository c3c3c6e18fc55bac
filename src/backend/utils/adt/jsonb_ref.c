/*-------------------------------------------------------------------------
 *
 * jsonb_ref.c
 *	  Compare and convert the values in a jsonb datum, in place.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/utils/adt/jsonb_ref.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/jsonb_ref.h"

/* Space to align a value that is part of a datum with a short header. */
typedef union JsonbRefBuffer
{
	uint32		word;
	char		data[VARATT_SHORT_MAX];
} JsonbRefBuffer;

/* Return the data of a numeric or a container, copied to "buffer" if not aligned. */
static inline void *
get_aligned_data(JsonbRef ref, JsonbRefBuffer *buffer)
{
	if (PointerIsAligned(ref.data, uint32))
		return unconstify(char *, ref.data);

	if (unlikely(JBE_OFFLENFLD(ref.entry) > sizeof(buffer->data)))
		elog(ERROR, "invalid jsonb value length: %u", JBE_OFFLENFLD(ref.entry));
	return memcpy(buffer->data, ref.data, JBE_OFFLENFLD(ref.entry));
}

static pg_noinline bool
numerics_are_equal(JsonbRef a, JsonbRef b)
{
	JsonbRefBuffer a_buffer;
	JsonbRefBuffer b_buffer;

	return DatumGetBool(DirectFunctionCall2(numeric_eq,
											PointerGetDatum(get_aligned_data(a, &a_buffer)),
											PointerGetDatum(get_aligned_data(b, &b_buffer))));
}

static inline bool
scalars_are_equal(JsonbRef a, JsonbRef b)
{
	Assert(!JBE_ISCONTAINER(a.entry) || !JBE_ISCONTAINER(b.entry));
	if (JBE_ISNUMERIC(a.entry) && JBE_ISNUMERIC(b.entry))
		return numerics_are_equal(a, b);
	return a.entry == b.entry && JsonbRefBytesEqual(a.data, b.data, JBE_OFFLENFLD(a.entry));
}

/*
 * Return whether two values are equal.  At least one must be a scalar.
 */
bool
JsonbRefEquals(JsonbRef a, JsonbRef b)
{
	return scalars_are_equal(a, b);
}

/*
 * Return whether an array has an element that is equal to a scalar.
 */
bool
JsonbRefHasElement(JsonbRef array, JsonbRef scalar)
{
	uint32		count = JsonbRefGetWord(array, 0) & JB_CMASK;
	uint32		offset = 0;

	Assert(JsonbRefGetHeader(array) & JB_FARRAY);
	for (uint32 index = 0; index < count; index++)
	{
		if (scalars_are_equal(JsonbRefNextChild(array, count, index, &offset), scalar))
			return true;
	}
	return false;
}

static bool container_contains(JsonbRef value, JsonbRef pattern);

/* Containment below the top level, where a scalar is only in an equal scalar. */
static inline bool
child_contains(JsonbRef value, JsonbRef pattern)
{
	return JBE_ISCONTAINER(pattern.entry) ? container_contains(value, pattern) :
		scalars_are_equal(value, pattern);
}

static bool
container_contains(JsonbRef value, JsonbRef pattern)
{
	uint32		value_header = JsonbRefGetHeader(value);
	uint32		pattern_header = JsonbRefGetWord(pattern, 0);
	uint32		value_count = value_header & JB_CMASK;
	uint32		count = pattern_header & JB_CMASK;
	uint32		offset = 0;

	if (value_header & pattern_header & JB_FOBJECT)
	{
		uint32		key_offset = 0;

		for (uint32 index = 0; index < count; index++)
			JBE_ADVANCE_OFFSET(offset, JsonbRefGetWord(pattern, 1 + index));
		for (uint32 index = 0; index < count; index++)
		{
			JsonbRef	key = JsonbRefNextChild(pattern, 2 * count, index, &key_offset);
			JsonbRef	field;

			if (!JsonbRefGetField(value, key.data, JBE_OFFLENFLD(key.entry), &field) ||
				!child_contains(field, JsonbRefNextChild(pattern, 2 * count, count + index,
														 &offset)))
				return false;
		}
		return true;
	}

	if (!(value_header & pattern_header & JB_FARRAY))
		return false;
	for (uint32 index = 0; index < count; index++)
	{
		JsonbRef	element = JsonbRefNextChild(pattern, count, index, &offset);
		uint32		value_offset = 0;
		bool		found = false;

		for (uint32 n = 0; n < value_count && !found; n++)
			found = child_contains(JsonbRefNextChild(value, value_count, n, &value_offset),
								   element);
		if (!found)
			return false;
	}
	return true;
}

/*
 * The operator "@>", for a pattern of at most JSONB_REF_MAX_PATTERN_SIZE bytes.
 */
bool
JsonbRefContains(JsonbRef value, JsonbRef pattern)
{
	Assert(JBE_OFFLENFLD(pattern.entry) <= JSONB_REF_MAX_PATTERN_SIZE);
	if (!JBE_ISCONTAINER(pattern.entry) && (JsonbRefGetHeader(value) & JB_FARRAY))
		return JsonbRefHasElement(value, pattern);
	return child_contains(value, pattern);
}

/*
 * The part of JsonbRefGetField() for objects that are worth a binary search.
 */
bool
JsonbRefSearchLargeObject(JsonbRef object, const char *key, int length, JsonbRef *result)
{
	JsonbValue	value;

	Assert(PointerIsAligned(object.data, uint32));
	if (getKeyJsonValueFromContainer((JsonbContainer *) unconstify(char *, object.data),
									 key, length, &value) == NULL)
		return false;

	result->data = object.data;
	switch (value.type)
	{
		case jbvString:
			result->data = value.val.string.val;
			result->entry = JENTRY_ISSTRING | value.val.string.len;
			break;
		case jbvNumeric:
			result->data = (const char *) value.val.numeric;
			result->entry = JENTRY_ISNUMERIC | VARSIZE_ANY(value.val.numeric);
			break;
		case jbvBinary:
			result->data = (const char *) value.val.binary.data;
			result->entry = JENTRY_ISCONTAINER | value.val.binary.len;
			break;
		case jbvBool:
			result->entry = value.val.boolean ? JENTRY_ISBOOL_TRUE : JENTRY_ISBOOL_FALSE;
			break;
		default:
			Assert(value.type == jbvNull);
			result->entry = JENTRY_ISNULL;
			break;
	}
	return true;
}

/*
 * Store a value as a datum, in JsonbRefGetDatumSize() bytes at "result".
 */
void
JsonbRefWriteDatum(JsonbRef ref, Jsonb *result)
{
	void	   *data = &result->root;

	SET_VARSIZE(result, JsonbRefGetDatumSize(ref));
	if (!JBE_ISCONTAINER(ref.entry))
	{
		/* The first JEntry has its end offset, which is also its length. */
		result->root.header = JB_FARRAY | JB_FSCALAR | 1;
		result->root.children[0] = ref.entry | JENTRY_HAS_OFF;
		data = &result->root.children[1];
	}
	memcpy(data, ref.data, JBE_OFFLENFLD(ref.entry));
}

/*
 * Return a value as a newly allocated datum.
 */
Jsonb *
JsonbRefToJsonb(JsonbRef ref)
{
	Jsonb	   *result = palloc(JsonbRefGetDatumSize(ref));

	JsonbRefWriteDatum(ref, result);
	return result;
}

/*
 * Return a value other than null as newly allocated text, as "->>" does.
 */
text *
JsonbRefToText(JsonbRef ref)
{
	JsonbRefBuffer buffer;

	Assert(!JBE_ISNULL(ref.entry));
	if (JBE_ISSTRING(ref.entry))
		return cstring_to_text_with_len(ref.data, JBE_OFFLENFLD(ref.entry));
	if (JBE_ISBOOL(ref.entry))
		return cstring_to_text(JBE_ISBOOL_TRUE(ref.entry) ? "true" : "false");
	if (JBE_ISCONTAINER(ref.entry))
		return cstring_to_text(JsonbToCString(NULL, get_aligned_data(ref, &buffer),
											  JBE_OFFLENFLD(ref.entry)));
	return cstring_to_text(DatumGetCString(DirectFunctionCall1(numeric_out,
															   PointerGetDatum(get_aligned_data(ref, &buffer)))));
}
