/*-------------------------------------------------------------------------
 *
 * batch_array.c
 *	  Kernels for arrays that are read in place.
 *
 * The compiler passes the length of the element type in kernel_arg, and has checked
 * that equal elements have equal bytes.  batch_set.c searches scalar arrays.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_array.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_kernel.h"
#include "utils/array_ref.h"
#include "utils/memutils.h"

/* Comparing two arrays takes the product of their lengths, so limit those. */
#define MAX_ARRAY_SIZE		BLCKSZ

static pg_always_inline void
compare_arrays(BatchExpr *expr, const SelectionVector *rows, int typlen, bool match_all)
{
	foreach_costly_row(i, rows)
	{
		const char *haystack = BatchGetInlineArgument(expr, 0, i, MAX_ARRAY_SIZE);
		const char *needles = BatchGetInlineArgument(expr, 1, i, MAX_ARRAY_SIZE);
		ArrayRef	a;
		ArrayRef	b;

		if (haystack == NULL || needles == NULL)
			continue;
		a = array_ref_from_datum(haystack, typlen);
		b = array_ref_from_datum(needles, typlen);
		if (likely(array_ref_get_element_type(&a) == array_ref_get_element_type(&b)))
			expr->result.values[i].i = array_ref_has_elements(a, b, match_all);
		else
			BatchSetFallback(expr, i);
	}
}

/*
 * args[0] @> args[1], or if that is the kernel args[0] && args[1].
 */
void
batch_array_compare(BatchExpr *expr, const SelectionVector *rows)
{
	bool		match_all = expr->kernel == KERNEL_ARRAY_CONTAINS;

	if (expr->kernel_arg == -1)
		compare_arrays(expr, rows, -1, match_all);
	else if (expr->kernel_arg == sizeof(int32))
		compare_arrays(expr, rows, sizeof(int32), match_all);
	else
		compare_arrays(expr, rows, expr->kernel_arg, match_all);
}

/* Return an element of a type of kind BATCH_INT. */
static inline int64
get_int_element(ArrayRefElement element)
{
	int16		short_value;
	int32		int_value;
	int64		long_value;

	switch (element.size)
	{
		case sizeof(int16):
			memcpy(&short_value, element.data, sizeof(int16));
			return short_value;
		case sizeof(int32):
			memcpy(&int_value, element.data, sizeof(int32));
			return int_value;
		case sizeof(int64):
			memcpy(&long_value, element.data, sizeof(int64));
			return long_value;
	}
	return element.data[0];
}

/*
 * args[1] = ANY (args[0]).
 */
void
batch_array_search(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchVector *key = &expr->args[1]->result;
	uint8	   *flags = expr->own_flags;

	/* Nothing is in an empty array, not even NULL, so this is not strict. */
	foreach_row(i, rows)
		flags[i] = expr->args[0]->result.flags[i] | (key->flags[i] & BATCH_FALLBACK);
	expr->result.flags = flags;

	foreach_costly_row(i, rows)
	{
		const char *stored = BatchGetInlineArgument(expr, 0, i, MAX_ARRAY_SIZE);
		ArrayRefElement bytes = {key->values[i].p, key->sizes[i]};
		bool		has_null = false;
		bool		found = false;
		ArrayRef	array;

		if (stored == NULL)
			continue;
		array = array_ref_from_datum(stored, expr->kernel_arg);
		while (array.index < array.element_count && !found)
		{
			ArrayRefElement element = array_ref_next(&array);

			if (element.data == NULL || key->flags[i] != 0)
				has_null = true;
			else
				found = key->kind == BATCH_INT ? get_int_element(element) == key->values[i].i :
					array_ref_elements_are_equal(element, bytes, -1);
		}
		expr->result.values[i].i = found;
		flags[i] = has_null && !found ? BATCH_NULL : 0;
	}
}

/*
 * args[0][args[1]], for elements of kind BATCH_INT or BATCH_BYTES.
 */
void
batch_array_element(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_costly_row(i, rows)
	{
		const char *stored = BatchGetInlineArgument(expr, 0, i, MAX_ARRAY_SIZE);
		ArrayRefElement element = {0};

		if (stored != NULL)
		{
			ArrayRef	array = array_ref_from_datum(stored, expr->kernel_arg);
			int64		index = array_ref_get_ndim(&array) != 1 ? -1 :
				expr->args[1]->result.values[i].i - array_ref_get_lower_bound(&array, 0);

			if (array.typlen > 0 && array.null_bitmap == NULL && index > 0 &&
				index < array.element_count)
			{
				array.offset += index * array.typlen;
				array.index = index;
			}
			while (index < array.element_count && array.index <= index)
				element = array_ref_next(&array);
		}

		if (element.data == NULL)
		{
			BatchSetPlaceholder(expr, i);
			BatchSetNull(expr, i);
		}
		else if (expr->result.kind == BATCH_INT)
			expr->result.values[i].i = get_int_element(element);
		else
		{
			expr->result.values[i].p = element.data;
			expr->result.sizes[i] = element.size;
		}
	}
}

/*
 * array_length(), or with one argument cardinality().
 */
void
batch_array_length(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_row(i, rows)
	{
		const char *stored = BatchGetInlineArgument(expr, 0, i, MaxAllocSize);
		ArrayRef	array;
		int64		dimension;

		if (stored == NULL)
			continue;
		array = array_ref_from_datum(stored, 0);
		if (expr->args[1] == NULL)
			expr->result.values[i].i = array.element_count;
		else if ((dimension = expr->args[1]->result.values[i].i) >= 1 &&
				 dimension <= array_ref_get_ndim(&array))
			expr->result.values[i].i = array_ref_get_length(&array, dimension - 1);
		else
			BatchSetNull(expr, i);
	}
}
