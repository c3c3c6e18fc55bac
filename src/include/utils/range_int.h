/*-------------------------------------------------------------------------
 *
 * range_int.h
 *	  Ranges whose bounds are compared as integers.
 *
 * These are int4range, int8range, daterange, tsrange and tstzrange.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/utils/range_int.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef RANGE_INT_H
#define RANGE_INT_H

#include "catalog/pg_type_d.h"
#include "utils/rangetypes.h"
#include "varatt.h"

/*
 * A bound is ordered by its value and then by "side", which is 0 if it includes
 * the value, 1 or -1 if it is just above or below, and 2 or -2 if it is infinite.
 */
typedef struct IntRangeBound
{
	int64		value;
	int			side;
} IntRangeBound;

/* The lower bound of an empty range is above all others, and the upper below. */
typedef struct IntRange
{
	IntRangeBound lower;
	IntRangeBound upper;
} IntRange;

/* Return the size of the bounds of a range type, or 0 if they are no integers. */
static inline int
int_range_get_bound_size(Oid type)
{
	if (type == INT4RANGEOID || type == DATERANGEOID)
		return sizeof(int32);
	if (type == INT8RANGEOID || type == TSRANGEOID || type == TSTZRANGEOID)
		return sizeof(int64);
	return 0;
}

static inline int64
int_range_load_value(const char *data, int size)
{
	int32		narrow;
	int64		wide;

	if (size == sizeof(narrow))
	{
		memcpy(&narrow, data, sizeof(narrow));
		return narrow;
	}
	memcpy(&wide, data, sizeof(wide));
	return wide;
}

/*
 * Decode a range, which need not be aligned.  Returns the size of its bounds, or 0
 * if it is of another type, compressed or external.
 */
static pg_attribute_always_inline int
int_range_from_datum(const void *datum, IntRange *range)
{
	const char *data = VARDATA_ANY(datum);
	int			size;
	char		flags;

	if (VARATT_IS_EXTERNAL(datum) || VARATT_IS_COMPRESSED(datum) ||
		(size = int_range_get_bound_size(int_range_load_value(data, sizeof(Oid)))) == 0)
		return 0;
	flags = data[VARSIZE_ANY_EXHDR(datum) - 1];
	data += sizeof(Oid);

	if (RANGE_HAS_LBOUND(flags))
	{
		range->lower.value = int_range_load_value(data, size);
		range->lower.side = flags & RANGE_LB_INC ? 0 : 1;
		data += size;
	}
	else
	{
		range->lower.value = flags & RANGE_EMPTY ? PG_INT64_MAX : PG_INT64_MIN;
		range->lower.side = flags & RANGE_EMPTY ? 3 : -2;
	}

	if (RANGE_HAS_UBOUND(flags))
	{
		range->upper.value = int_range_load_value(data, size);
		range->upper.side = flags & RANGE_UB_INC ? 0 : -1;
	}
	else
	{
		range->upper.value = flags & RANGE_EMPTY ? PG_INT64_MIN : PG_INT64_MAX;
		range->upper.side = flags & RANGE_EMPTY ? -3 : 2;
	}
	return size;
}

/* Return the range that has only one value. */
static inline IntRange
int_range_from_value(int64 value)
{
	IntRange	range = {{value, 0}, {value, 0}};

	return range;
}

static inline bool
int_range_bound_le(IntRangeBound a, IntRangeBound b)
{
	return (a.value < b.value) | ((a.value == b.value) & (a.side <= b.side));
}

static inline bool
int_range_contains(IntRange outer, IntRange inner)
{
	return int_range_bound_le(outer.lower, inner.lower) &
		int_range_bound_le(inner.upper, outer.upper);
}

static inline bool
int_range_overlaps(IntRange a, IntRange b)
{
	return int_range_bound_le(a.lower, b.upper) & int_range_bound_le(b.lower, a.upper);
}

#endif							/* RANGE_INT_H */
