/*-------------------------------------------------------------------------
 *
 * decimal.h
 *	  Numerics of moderate size, as scaled integers.
 *
 * Each function gives the value and the display scale that the corresponding
 * function of numeric.c does.  It returns false if that would fail, or if the
 * result does not fit.  None of them raises an error.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/utils/decimal.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef DECIMAL_H
#define DECIMAL_H

#include "port/pg_bitutils.h"

/* The sum of two values of DECIMAL_MAX_DIGITS digits does not overflow. */
#ifdef HAVE_INT128
typedef int128 DecimalInt;
typedef uint128 DecimalUInt;
#define DECIMAL_MAX_DIGITS	37
#else
typedef int64 DecimalInt;
typedef uint64 DecimalUInt;
#define DECIMAL_MAX_DIGITS	18
#endif

/* A Decimal as text also has a sign, a leading zero, a point and a terminator. */
#define DECIMAL_STRING_SIZE	(DECIMAL_MAX_DIGITS + 4)

/* The number value / 10^scale.  Neither has more than DECIMAL_MAX_DIGITS. */
typedef struct Decimal
{
	DecimalInt	value;
	int			scale;			/* also the display scale; not negative */
} Decimal;

typedef enum DecimalRounding
{
	DECIMAL_ROUND,				/* halves go away from zero */
	DECIMAL_TRUNC,
	DECIMAL_FLOOR,
	DECIMAL_CEIL,
} DecimalRounding;

/* numeric_decimal.c */
extern PGDLLIMPORT const DecimalUInt DecimalPowersOfTen[DECIMAL_MAX_DIGITS + 1];
extern bool decimal_from_payload(const char *payload, Size size, Decimal *result);
extern bool decimal_from_datum(Datum datum, Decimal *result);
extern bool decimal_from_float8(float8 value, Decimal *result);
extern bool decimal_divide(const Decimal *a, const Decimal *b, Decimal *result);
extern Datum decimal_to_datum(Decimal number);
extern bool decimal_to_float8(Decimal number, float8 *result);

static inline DecimalUInt
decimal_abs(DecimalInt value)
{
	return value < 0 ? -(DecimalUInt) value : (DecimalUInt) value;
}

/* Return whether a number is within the limits of a Decimal. */
static inline bool
decimal_is_valid(Decimal number)
{
	return decimal_abs(number.value) < DecimalPowersOfTen[DECIMAL_MAX_DIGITS] &&
		number.scale <= DECIMAL_MAX_DIGITS;
}

/* Return the number of digits, which is zero for zero. */
static inline int
decimal_count_digits(DecimalUInt value)
{
	uint64		high = value >> 32 >> 32;
	int			bits = high != 0 ? 65 + pg_leftmost_one_pos64(high) :
		1 + pg_leftmost_one_pos64(value | 1);

	/* 1233 / 4096 is just below log10(2). */
	int			count = bits * 1233 >> 12;

	return count + (value >= DecimalPowersOfTen[count]);
}

/* Divide, by one machine instruction if the operands allow. */
static inline DecimalUInt
decimal_quotient(DecimalUInt dividend, DecimalUInt divisor)
{
	return (dividend | divisor) <= PG_UINT64_MAX ? (uint64) dividend / (uint64) divisor :
		dividend / divisor;
}

/* Raise a number's scale to "scale", unless it is at least that. */
static inline bool
decimal_raise_scale(Decimal *number, int scale)
{
	int			extra_digits = scale - number->scale;

	if (extra_digits <= 0)
		return true;
	if (scale > DECIMAL_MAX_DIGITS ||
		decimal_abs(number->value) >= DecimalPowersOfTen[DECIMAL_MAX_DIGITS - extra_digits])
		return false;
	number->value *= (DecimalInt) DecimalPowersOfTen[extra_digits];
	number->scale = scale;
	return true;
}

/* Give two numbers the same scale. */
static inline bool
decimal_align(Decimal *a, Decimal *b)
{
	return decimal_raise_scale(a, b->scale) && decimal_raise_scale(b, a->scale);
}

/* Round to "scale" digits after the point.  That may be negative. */
static inline bool
decimal_round(Decimal *number, int scale, DecimalRounding mode)
{
	bool		is_negative = number->value < 0;
	DecimalUInt magnitude = decimal_abs(number->value);
	DecimalUInt unit;

	if (scale >= number->scale)
		return decimal_raise_scale(number, scale);
	if (scale < number->scale - DECIMAL_MAX_DIGITS)
		return false;

	unit = DecimalPowersOfTen[number->scale - scale];
	if (mode == DECIMAL_ROUND)
		magnitude += unit / 2;
	else if (mode == (is_negative ? DECIMAL_FLOOR : DECIMAL_CEIL))
		magnitude += unit - 1;
	magnitude = decimal_quotient(magnitude, unit);

	number->value = is_negative ? -(DecimalInt) magnitude : (DecimalInt) magnitude;
	number->scale = scale;
	return decimal_raise_scale(number, 0);
}

#endif							/* DECIMAL_H */
