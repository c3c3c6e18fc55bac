/*-------------------------------------------------------------------------
 *
 * batch_callables.c
 *	  The built-in functions that the generic kernel may call.
 *
 * A function is listed only if its source shows that it is strict, has no side
 * effect, depends on no setting, and raises no error for the arguments that its
 * guard accepts.  Nor may its result be much larger than those.  A guard may assume
 * that the arguments are of built-in types, are not compressed or external, have at
 * most BLCKSZ bytes, and if they are text are valid in the encoding.
 *
 * test_batch's batch_calls.sql runs every entry on boundary values.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_callables.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "executor/batch_time.h"
#include "mb/pg_wchar.h"
#include "utils/fmgroids.h"

/* The most characters that a function may pad or repeat a string to. */
#define MAX_RESULT_LENGTH	1000

/* Matching a tsquery recurses for each of its items. */
#define MAX_TSQUERY_SIZE	1000

/* A float that is zero, or whose products and quotients with another are normal. */
static bool
is_moderate(float8 value)
{
	return value == 0 || (fabs(value) > 1e-30 && fabs(value) < 1e30);
}

static bool
has_moderate_float(const NullableDatum *args)
{
	return is_moderate(DatumGetFloat8(args[0].value));
}

static bool
has_nonnegative_float(const NullableDatum *args)
{
	return DatumGetFloat8(args[0].value) >= 0;
}

static bool
has_positive_float(const NullableDatum *args)
{
	return DatumGetFloat8(args[0].value) > 0;
}

static bool
has_unit_float(const NullableDatum *args)
{
	return has_moderate_float(args) && fabs(DatumGetFloat8(args[0].value)) <= 1;
}

static bool
can_exponentiate(const NullableDatum *args)
{
	return fabs(DatumGetFloat8(args[0].value)) < 700;
}

static bool
can_raise_to_power(const NullableDatum *args)
{
	float8		base = DatumGetFloat8(args[0].value);
	float8		exponent = DatumGetFloat8(args[1].value);

	return is_moderate(base) && fabs(exponent) <= 10 &&
		(base > 0 || (base == 0 ? exponent >= 0 : exponent == floor(exponent)));
}

static bool
can_find_bucket(const NullableDatum *args)
{
	float8		low = DatumGetFloat8(args[1].value);
	float8		high = DatumGetFloat8(args[2].value);
	int32		count = DatumGetInt32(args[3].value);

	return !isnan(DatumGetFloat8(args[0].value)) && isfinite(low) && isfinite(high) &&
		low != high && count > 0 && count < PG_INT32_MAX;
}

#define FITS_GUARD(name, get_float, limit) \
static bool \
name(const NullableDatum *args) \
{ \
	return fabs(get_float(args[0].value)) < (limit); \
} \
extern int no_such_variable

FITS_GUARD(float4_fits_int4, DatumGetFloat4, 2e9);
FITS_GUARD(float4_fits_int8, DatumGetFloat4, 9e18);
FITS_GUARD(float8_fits_int2, DatumGetFloat8, 32767);
FITS_GUARD(float8_fits_int4, DatumGetFloat8, PG_INT32_MAX);
FITS_GUARD(float8_fits_int8, DatumGetFloat8, 9e18);

/* Return the sign of a numeric that has few digits, or else -2. */
static int
get_small_numeric_sign(Datum datum)
{
	int64		value;
	int			scale;

	return numeric_to_scaled(datum, &value, &scale) ? (value > 0) - (value < 0) : -2;
}

static bool
has_small_numeric(const NullableDatum *args)
{
	return get_small_numeric_sign(args[0].value) >= -1;
}

static bool
has_nonnegative_numeric(const NullableDatum *args)
{
	return get_small_numeric_sign(args[0].value) >= 0;
}

static bool
has_positive_numeric(const NullableDatum *args)
{
	return get_small_numeric_sign(args[0].value) > 0;
}

static bool
has_numeric_divisor(const NullableDatum *args)
{
	return has_small_numeric(args) && abs(get_small_numeric_sign(args[1].value)) == 1;
}

/* Converting the case of other text can fail in ICU and in the C library. */
static bool
is_in_utf8(const NullableDatum *args)
{
	return GetDatabaseEncoding() == PG_UTF8;
}

static bool
can_pad(const NullableDatum *args)
{
	return DatumGetInt32(args[1].value) <= MAX_RESULT_LENGTH;
}

static bool
can_repeat(const NullableDatum *args)
{
	return (int64) DatumGetInt32(args[1].value) *
		VARSIZE_ANY(DatumGetPointer(args[0].value)) <= MAX_RESULT_LENGTH;
}

/* Only an explicit cast truncates a string silently. */
static bool
is_explicit_cast(const NullableDatum *args)
{
	return can_pad(args) && DatumGetBool(args[2].value);
}

static bool
has_ipv4_mask_length(const NullableDatum *args)
{
	return DatumGetInt32(args[1].value) >= 0 && DatumGetInt32(args[1].value) <= 32;
}

static bool
has_short_tsquery(const NullableDatum *args)
{
	return VARSIZE_ANY(DatumGetPointer(args[1].value)) <= MAX_TSQUERY_SIZE;
}

static bool
has_safe_interval(const NullableDatum *args)
{
	return BatchIntervalIsSafe(DatumGetIntervalP(args[0].value));
}

static bool
has_safe_second_interval(const NullableDatum *args)
{
	return has_safe_interval(args + 1);
}

static bool
can_divide_interval(const NullableDatum *args)
{
	float8		divisor = DatumGetFloat8(args[1].value);

	return has_safe_interval(args) && divisor != 0 &&
		BatchIntervalCanBeScaled(DatumGetIntervalP(args[0].value), 1 / divisor);
}

static bool
can_truncate_interval(const NullableDatum *args)
{
	const char *name = DatumGetPointer(args[0].value);
	int			unit = BatchDecodeUnit(VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name), false);

	return unit >= DTK_SECOND && unit <= DTK_MICROSEC && unit != DTK_WEEK &&
		has_safe_second_interval(args);
}

static bool
can_shift_by_interval(const NullableDatum *args)
{
	const Interval *offset = DatumGetIntervalP(args[0].value);

	return offset->month == 0 && offset->day == 0 &&
		BatchIsWithin(offset->time, USECS_PER_DAY) &&
		BatchTimestampIsSafe(DatumGetTimestamp(args[1].value));
}

static bool
can_add_time_to_date(const NullableDatum *args)
{
	return BatchDateIsSafe(DatumGetInt32(args[0].value)) &&
		BatchIsWithin(DatumGetInt64(args[1].value), USECS_PER_DAY);
}

static bool
has_timestamp_precision(const NullableDatum *args)
{
	return DatumGetInt32(args[1].value) >= 0 &&
		DatumGetInt32(args[1].value) <= MAX_TIMESTAMP_PRECISION;
}

FITS_GUARD(float8_fits_timestamp, DatumGetFloat8, 1e11);

#define BIT_OPERATORS(type) \
	{F_##type##AND}, {F_##type##OR}, {F_##type##XOR}, {F_##type##NOT}

#define COMPARISONS(prefix) \
	{F_##prefix##EQ}, {F_##prefix##NE}, {F_##prefix##LT}, {F_##prefix##LE}, \
	{F_##prefix##GT}, {F_##prefix##GE}

/* This ends with InvalidOid. */
const BatchCallable BatchCallables[] = {
	BIT_OPERATORS(INT2),
	BIT_OPERATORS(INT4),
	BIT_OPERATORS(INT8),
	{F_BOOL_INT4},
	{F_TEXT_BOOL},
	{F_TO_HEX_INT4},
	{F_TO_HEX_INT8},

	{F_ROUND_FLOAT8},
	{F_TRUNC_FLOAT8},
	{F_FLOOR_FLOAT8},
	{F_CEIL_FLOAT8},
	{F_CEILING_FLOAT8},
	{F_SIGN_FLOAT8},
	{F_CBRT},
	{F_ATAN},
	{F_ATAN2},
	{F_SQRT_FLOAT8, has_nonnegative_float},
	{F_DSQRT, has_nonnegative_float},
	{F_LN_FLOAT8, has_positive_float},
	{F_LOG_FLOAT8, has_positive_float},
	{F_LOG10_FLOAT8, has_positive_float},
	{F_EXP_FLOAT8, can_exponentiate},
	{F_DPOW, can_raise_to_power},
	{F_POW_FLOAT8_FLOAT8, can_raise_to_power},
	{F_POWER_FLOAT8_FLOAT8, can_raise_to_power},
	{F_SIN, has_moderate_float},
	{F_COS, has_moderate_float},
	{F_TAN, has_moderate_float},
	{F_ASIN, has_unit_float},
	{F_ACOS, has_unit_float},
	{F_DEGREES, has_moderate_float},
	{F_RADIANS, has_moderate_float},
	{F_WIDTH_BUCKET_FLOAT8_FLOAT8_FLOAT8_INT4, can_find_bucket},
	{F_FLOAT4_FLOAT8, has_moderate_float},
	{F_INT4_FLOAT4, float4_fits_int4},
	{F_INT8_FLOAT4, float4_fits_int8},
	{F_INT2_FLOAT8, float8_fits_int2},
	{F_INT4_FLOAT8, float8_fits_int4},
	{F_INT8_FLOAT8, float8_fits_int8},

	{F_SIGN_NUMERIC},
	{F_SCALE},
	{F_TRIM_SCALE},
	{F_NUMERIC_FLOAT4},
	{F_FLOAT4_NUMERIC, has_small_numeric},
	{F_SQRT_NUMERIC, has_nonnegative_numeric},
	{F_LN_NUMERIC, has_positive_numeric},
	{F_DIV, has_numeric_divisor},

	{F_REVERSE_TEXT},
	{F_TRANSLATE},
	{F_LENGTH_BPCHAR},
	{F_LPAD_TEXT_INT4_TEXT, can_pad},
	{F_RPAD_TEXT_INT4_TEXT, can_pad},
	{F_REPEAT, can_repeat},
	{F_VARCHAR_VARCHAR_INT4_BOOL, is_explicit_cast},
	{F_BPCHAR_BPCHAR_INT4_BOOL, is_explicit_cast},
	{F_ASCII, is_in_utf8},
	{F_INITCAP, is_in_utf8,.uses_collation = true},
	{F_TS_MATCH_VQ, has_short_tsquery},

	{F_ISFINITE_DATE},
	{F_ISFINITE_TIMESTAMP},
	{F_ISFINITE_TIMESTAMPTZ},
	{F_ISFINITE_INTERVAL},
	{F_TO_TIMESTAMP_FLOAT8, float8_fits_timestamp},
	{F_TIMESTAMP_TIMESTAMP_INT4, has_timestamp_precision},
	{F_TIMESTAMPTZ_TIMESTAMPTZ_INT4, has_timestamp_precision},
	{F_TIMEZONE_INTERVAL_TIMESTAMP, can_shift_by_interval},
	{F_TIMEZONE_INTERVAL_TIMESTAMPTZ, can_shift_by_interval},
	{F_DATETIME_PL, can_add_time_to_date},
	{F_TIME_MI_TIME},
	{F_TIME_PL_INTERVAL, has_safe_second_interval},
	{F_TIME_MI_INTERVAL, has_safe_second_interval},
	{F_INTERVAL_TIME},
	{F_TIME_INTERVAL, has_safe_interval},
	{F_INTERVAL_UM, has_safe_interval},
	{F_INTERVAL_DIV, can_divide_interval},
	{F_JUSTIFY_HOURS, has_safe_interval},
	{F_JUSTIFY_DAYS, has_safe_interval},
	{F_JUSTIFY_INTERVAL, has_safe_interval},
	{F_DATE_TRUNC_TEXT_INTERVAL, can_truncate_interval},

	COMPARISONS(BYTEA),
	{F_LENGTH_BYTEA},
	{F_OCTET_LENGTH_BYTEA},

	COMPARISONS(MACADDR_),
	COMPARISONS(NETWORK_),
	{F_NETWORK},
	{F_BROADCAST},
	{F_NETMASK},
	{F_MASKLEN},
	{F_FAMILY},
	{F_HOST},
	{F_TEXT_INET},
	{F_SET_MASKLEN_INET_INT4, has_ipv4_mask_length},

	{F_RANGE_CONTAINS_ELEM},
	{F_ELEM_CONTAINED_BY_RANGE},
	{F_RANGE_CONTAINS},
	{F_RANGE_CONTAINED_BY},
	{F_RANGE_OVERLAPS},
	{F_LOWER_ANYRANGE},
	{F_UPPER_ANYRANGE},
	{F_RANGE_EQ},
	{F_RANGE_NE},
	{F_RANGE_BEFORE},
	{F_RANGE_AFTER},
	{F_ISEMPTY_ANYRANGE},
	{F_LOWER_INC_ANYRANGE},
	{F_UPPER_INC_ANYRANGE},
	{F_LOWER_INF_ANYRANGE},
	{F_UPPER_INF_ANYRANGE},

	{F_ARRAY_NDIMS},
	{F_ARRAY_LOWER},
	{F_ARRAY_UPPER},

	{InvalidOid}
};

/*
 * Return the entry for a function, or NULL if it has none.
 */
const BatchCallable *
BatchLookUpCallable(Oid funcid)
{
	for (const BatchCallable *callable = BatchCallables; OidIsValid(callable->funcid);
		 callable++)
	{
		if (callable->funcid == funcid)
			return callable;
	}
	return NULL;
}
