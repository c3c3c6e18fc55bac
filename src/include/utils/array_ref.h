/*-------------------------------------------------------------------------
 *
 * array_ref.h
 *	  Read the elements of a flat array in place, which need not be aligned.
 *
 * This is for element types whose values are equal only if their bytes are, and
 * whose alignment is at most their length.  Varlena elements must have int
 * alignment.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/utils/array_ref.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef ARRAY_REF_H
#define ARRAY_REF_H

#include "utils/array.h"
#include "varatt.h"

/* A position in an array. */
typedef struct ArrayRef
{
	const char *header;			/* where a four-byte varlena header would be */
	const bits8 *null_bitmap;	/* or NULL */
	int			element_count;
	int			typlen;
	int			index;			/* of the next element, from zero */
	int			offset;			/* of the next element that is not NULL */
} ArrayRef;

/* An element's bytes, without any varlena header.  "data" is NULL for a NULL. */
typedef struct ArrayRefElement
{
	const char *data;
	int			size;
} ArrayRefElement;

static inline int32
array_ref_load_int(const ArrayRef *array, Size offset)
{
	int32		value;

	memcpy(&value, array->header + offset, sizeof(value));
	return value;
}

static inline int
array_ref_get_ndim(const ArrayRef *array)
{
	return array_ref_load_int(array, offsetof(ArrayType, ndim));
}

static inline Oid
array_ref_get_element_type(const ArrayRef *array)
{
	return array_ref_load_int(array, offsetof(ArrayType, elemtype));
}

/* Return the length of dimension n, from zero. */
static inline int
array_ref_get_length(const ArrayRef *array, int n)
{
	return array_ref_load_int(array, sizeof(ArrayType) + n * sizeof(int));
}

static inline int
array_ref_get_lower_bound(const ArrayRef *array, int n)
{
	return array_ref_get_length(array, array_ref_get_ndim(array) + n);
}

/* Start to read a datum that is not compressed or external. */
static inline ArrayRef
array_ref_from_datum(const void *datum, int typlen)
{
	ArrayRef	array = {.header = VARDATA_ANY(datum) - VARHDRSZ,.typlen = typlen};
	int			ndim = array_ref_get_ndim(&array);

	array.element_count = ndim > 0;
	for (int n = 0; n < ndim; n++)
		array.element_count *= array_ref_get_length(&array, n);

	array.offset = array_ref_load_int(&array, offsetof(ArrayType, dataoffset));
	if (array.offset == 0)
		array.offset = ARR_OVERHEAD_NONULLS(ndim);
	else
		array.null_bitmap = (const bits8 *) array.header + sizeof(ArrayType) +
			2 * sizeof(int) * ndim;
	return array;
}

/* Return the next element, of which there must be one. */
static pg_attribute_always_inline ArrayRefElement
array_ref_next(ArrayRef *array)
{
	ArrayRefElement element = {array->header + array->offset, array->typlen};
	int			index = array->index++;

	Assert(index < array->element_count);
	if (unlikely(array->null_bitmap != NULL) &&
		!(array->null_bitmap[index / 8] & (1 << index % 8)))
		element.data = NULL;
	else if (array->typlen > 0)
		array->offset += array->typlen;
	else
	{
		varattrib_4b header;
		int			header_size = VARATT_IS_1B(element.data) ? VARHDRSZ_SHORT : VARHDRSZ;

		memcpy(&header, element.data, VARHDRSZ);
		element.data += header_size;
		element.size = VARSIZE_ANY(&header) - header_size;
		array->offset += INTALIGN(element.size + header_size);
	}
	return element;
}

/* Return whether two elements that are not NULL are equal. */
static pg_attribute_always_inline bool
array_ref_elements_are_equal(ArrayRefElement a, ArrayRefElement b, int typlen)
{
	if (typlen == 4)
		return memcmp(a.data, b.data, 4) == 0;
	if (typlen == 8)
		return memcmp(a.data, b.data, 8) == 0;
	return a.size == b.size &&
		(a.size == 0 || (a.data[0] == b.data[0] && memcmp(a.data, b.data, a.size) == 0));
}

/* Return whether an array has an element.  A NULL is equal to nothing. */
static pg_attribute_always_inline bool
array_ref_has_element(ArrayRef array, ArrayRefElement element)
{
	while (element.data != NULL && array.index < array.element_count)
	{
		ArrayRefElement candidate = array_ref_next(&array);

		if (candidate.data != NULL &&
			array_ref_elements_are_equal(candidate, element, array.typlen))
			return true;
	}
	return false;
}

/* Return whether all of the needles, or else any, are in the haystack. */
static pg_attribute_always_inline bool
array_ref_has_elements(ArrayRef haystack, ArrayRef needles, bool match_all)
{
	while (needles.index < needles.element_count)
	{
		if (array_ref_has_element(haystack, array_ref_next(&needles)) != match_all)
			return !match_all;
	}
	return match_all;
}

#endif							/* ARRAY_REF_H */
