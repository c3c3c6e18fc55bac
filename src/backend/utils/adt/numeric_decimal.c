/*-------------------------------------------------------------------------
 *
 * numeric_decimal.c
 *	  Convert between numerics and scaled integers, and divide those.
 *
 * This file is included by numeric.c, whose storage format it needs to know.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/utils/adt/numeric_decimal.c
 *
 *-------------------------------------------------------------------------
 */
#include "utils/decimal.h"

/* Enough NBASE digits for any DecimalInt at any scale. */
#define DECIMAL_NDIGITS		((DECIMAL_MAX_DIGITS + 2) / DEC_DIGITS + 2)

#define POWERS_FROM(first) \
	(first), (first) * 10, (first) * 100, (first) * 1000, (first) * 10000, \
	(first) * 100000, (first) * 1000000, (first) * 10000000, (first) * 100000000
#define BILLION		((DecimalUInt) 1000000000)

const DecimalUInt DecimalPowersOfTen[DECIMAL_MAX_DIGITS + 1] = {
	POWERS_FROM((DecimalUInt) 1),
	POWERS_FROM(BILLION),
#ifdef HAVE_INT128
	POWERS_FROM(BILLION * BILLION),
	POWERS_FROM(BILLION * BILLION * BILLION),
	BILLION * BILLION * BILLION * BILLION,
	BILLION * BILLION * BILLION * BILLION * 10,
#else
	BILLION * BILLION,
#endif
};

/*
 * Decode a numeric from the "size" bytes after its varlena header, which need not
 * be aligned.
 */
bool
decimal_from_payload(const char *payload, Size size, Decimal *result)
{
	Size		offset = Min(size, SMALL_MAX_SIZE);
	SmallNumeric small;
	DecimalUInt magnitude;
	int			extra_digits;

	if (!small_from_payload(payload, offset, &small) || small.dscale > DECIMAL_MAX_DIGITS)
		return false;
	magnitude = pg_abs_s64(small.value);

	for (; offset < size; offset += sizeof(NumericDigit), small.exponent--)
	{
		NumericDigit digit;

		if (magnitude >= DecimalPowersOfTen[DECIMAL_MAX_DIGITS - DEC_DIGITS])
			return false;
		memcpy(&digit, payload + offset, sizeof(digit));
		magnitude = magnitude * NBASE + digit;
	}

	/* The last digit may reach beyond the display scale, with zeroes. */
	extra_digits = small.exponent * DEC_DIGITS + small.dscale;
	if (extra_digits < 0 && extra_digits > -DEC_DIGITS)
		magnitude = decimal_quotient(magnitude, DecimalPowersOfTen[-extra_digits]);
	else if (extra_digits >= 0 && extra_digits <= DECIMAL_MAX_DIGITS &&
			 magnitude < DecimalPowersOfTen[DECIMAL_MAX_DIGITS - extra_digits])
		magnitude *= DecimalPowersOfTen[extra_digits];
	else
		return false;

	result->value = small.value < 0 ? -(DecimalInt) magnitude : (DecimalInt) magnitude;
	result->scale = small.dscale;
	return true;
}

/*
 * Decode a numeric, unless it would have to be detoasted.
 */
bool
decimal_from_datum(Datum datum, Decimal *result)
{
	const char *stored = DatumGetPointer(datum);

	return !VARATT_IS_EXTERNAL(stored) && !VARATT_IS_COMPRESSED(stored) &&
		decimal_from_payload(VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored), result);
}

/*
 * Set "var" to a number, which may exceed the limits of a Decimal.  "digits" has
 * space for DECIMAL_NDIGITS.
 */
static inline void
decimal_to_var(Decimal number, NumericVar *var, NumericDigit *digits)
{
	DecimalUInt wide = decimal_abs(number.value);
	int			extra_digits = number.scale % DEC_DIGITS;
	NumericDigit *first = digits + DECIMAL_NDIGITS;

	/* The last digit may have fewer decimal places than the others. */
	if (extra_digits > 0)
	{
		DecimalUInt rest = decimal_quotient(wide, DecimalPowersOfTen[extra_digits]);

		*--first = (wide - rest * DecimalPowersOfTen[extra_digits]) *
			DecimalPowersOfTen[DEC_DIGITS - extra_digits];
		wide = rest;
	}
	for (; wide > PG_UINT64_MAX; wide /= NBASE)
		*--first = wide % NBASE;
	for (uint64 rest = wide; rest != 0; rest /= NBASE)
		*--first = rest % NBASE;

	init_var(var);
	var->digits = first;
	var->ndigits = digits + DECIMAL_NDIGITS - first;
	var->weight = var->ndigits - 1 - number.scale / DEC_DIGITS - (extra_digits > 0);
	var->sign = number.value < 0 ? NUMERIC_NEG : NUMERIC_POS;
	var->dscale = number.scale;
}

/*
 * Return a number as a newly allocated numeric.
 */
Datum
decimal_to_datum(Decimal number)
{
	NumericDigit digits[DECIMAL_NDIGITS];
	NumericVar	var;

	decimal_to_var(number, &var, digits);
	return NumericGetDatum(make_result(&var));
}

/* Set "var" to a number's first NBASE digit, which is stored in *digit. */
static inline void
decimal_to_leading_var(Decimal number, NumericVar *var, NumericDigit *digit)
{
	DecimalUInt magnitude = decimal_abs(number.value);
	int			count = decimal_count_digits(magnitude);

	/* The bias makes the division round down. */
	int			biased_exponent = count - 1 - number.scale + 64 * DEC_DIGITS;
	int			leading_count = biased_exponent % DEC_DIGITS + 1;

	*digit = decimal_quotient(magnitude, DecimalPowersOfTen[Max(count - leading_count, 0)]) *
		DecimalPowersOfTen[Max(leading_count - count, 0)];
	var->digits = digit;
	var->ndigits = 1;
	var->weight = biased_exponent / DEC_DIGITS - 64;
	var->dscale = number.scale;
}

bool
decimal_divide(const Decimal *a, const Decimal *b, Decimal *result)
{
	DecimalUInt dividend = decimal_abs(a->value);
	DecimalUInt divisor = decimal_abs(b->value);
	NumericVar	vars[2];
	NumericDigit digits[2];
	DecimalUInt quotient;
	int			extra_digits;

	decimal_to_leading_var(*a, &vars[0], &digits[0]);
	decimal_to_leading_var(*b, &vars[1], &digits[1]);
	result->scale = select_div_scale(&vars[0], &vars[1]);

	extra_digits = result->scale - a->scale + b->scale;
	Assert(extra_digits >= 0);
	if (divisor == 0 || Max(extra_digits, result->scale) > DECIMAL_MAX_DIGITS ||
		dividend >= DecimalPowersOfTen[DECIMAL_MAX_DIGITS - extra_digits])
		return false;

	quotient = decimal_quotient(dividend * DecimalPowersOfTen[extra_digits] + divisor / 2, divisor);
	result->value = (a->value < 0) != (b->value < 0) ? -(DecimalInt) quotient :
		(DecimalInt) quotient;
	return true;
}

/*
 * Round a float to DBL_DIG significant digits, exactly as printf() does.
 */
bool
decimal_from_float8(float8 value, Decimal *result)
{
#ifdef HAVE_INT128
	uint64		bits;
	uint64		mantissa;
	int			shift;
	int			scale;
	uint128		product;
	uint64		digits;

	result->value = result->scale = 0;
	if (!(fabs(value) >= 1e-5 && fabs(value) < 1e15))
		return value == 0;

	/* The magnitude is mantissa / 2^shift. */
	memcpy(&bits, &value, sizeof(bits));
	mantissa = (bits & ((UINT64CONST(1) << 52) - 1)) | UINT64CONST(1) << 52;
	shift = 1075 - (bits >> 52 & 0x7FF);

	/* This estimate of the scale is right, or too high by one. */
	scale = DBL_DIG - 1 - (((52 - shift) * 1233 + 8 * 4096) / 4096 - 8);
	product = mantissa * DecimalPowersOfTen[scale];
	if (product >> shift >= DecimalPowersOfTen[DBL_DIG])
		product = mantissa * DecimalPowersOfTen[--scale];
	Assert(product >> shift >= DecimalPowersOfTen[DBL_DIG - 1] &&
		   product >> shift < DecimalPowersOfTen[DBL_DIG]);

	/* Halves go to the even neighbor. */
	digits = (product + ((uint128) 1 << (shift - 1)) - 1 + (product >> shift & 1)) >> shift;
	for (; scale >= 4 && digits % 10000 == 0; scale -= 4)
		digits /= 10000;
	for (; scale >= 1 && digits % 10 == 0; scale--)
		digits /= 10;

	result->value = value < 0 ? -(int64) digits : (int64) digits;
	result->scale = scale;
	return true;
#else
	return false;
#endif
}

/*
 * numeric_float8() goes through text, and so rounds correctly.  So does one
 * division of two numbers that are exact.
 */
bool
decimal_to_float8(Decimal number, float8 *result)
{
	if (FLT_EVAL_METHOD != 0 || number.scale > 18 ||
		decimal_abs(number.value) > UINT64CONST(1) << DBL_MANT_DIG)
		return false;
	*result = (float8) (int64) number.value / (int64) DecimalPowersOfTen[number.scale];
	return true;
}

/* Round a numeric, if it is a Decimal. */
static inline bool
try_decimal_round(Datum datum, int scale, DecimalRounding mode, Datum *result)
{
	Decimal		number;

	if (!decimal_from_datum(datum, &number) || !decimal_round(&number, scale, mode))
		return false;
	*result = decimal_to_datum(number);
	return true;
}
