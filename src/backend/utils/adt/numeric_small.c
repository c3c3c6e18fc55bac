/*-------------------------------------------------------------------------
 *
 * numeric_small.c
 *	  Arithmetic on numerics that have few digits.
 *
 * Most numerics in a table have a short varlena header and a few digits.  The
 * general code copies each argument to align it, and allocates digits for the
 * result before making a copy of those too.  Here we read the digits where they
 * lie, as one integer, and allocate only the result.
 *
 * Each operation returns false unless it can give the exact answer.
 *
 * This file is included by numeric.c, whose storage format it needs to know.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/utils/adt/numeric_small.c
 *
 *-------------------------------------------------------------------------
 */
/* So many digits make an integer that can be added to another. */
#define SMALL_NDIGITS	4

/* The number is value * NBASE^exponent. */
typedef struct SmallNumeric
{
	int64		value;
	int			exponent;
	int			ndigits;		/* that value has, at most */
	int			dscale;
} SmallNumeric;

/* The size of the largest such numeric, without its varlena header. */
#define SMALL_MAX_SIZE	(sizeof(uint16) + SMALL_NDIGITS * sizeof(NumericDigit))

/* Decode the "size" bytes after a varlena header, which need not be aligned. */
static pg_attribute_always_inline bool
small_from_payload(const char *stored, Size size, SmallNumeric *small)
{
	struct NumericData header = {0};
	int64		value = 0;

	memcpy(&header.choice.n_header, stored, sizeof(uint16));
	if (size > SMALL_MAX_SIZE || !NUMERIC_IS_SHORT(&header))
		return false;

	small->ndigits = (size - sizeof(uint16)) / sizeof(NumericDigit);
	for (int n = 0; n < small->ndigits; n++)
	{
		NumericDigit digit;

		memcpy(&digit, stored + sizeof(uint16) + n * sizeof(digit), sizeof(digit));
		value = value * NBASE + digit;
	}

	small->value = NUMERIC_SIGN(&header) == NUMERIC_NEG ? -value : value;
	small->exponent = NUMERIC_WEIGHT(&header) + 1 - small->ndigits;
	small->dscale = NUMERIC_DSCALE(&header);
	return true;
}

static pg_attribute_always_inline bool
small_from_datum(Datum datum, SmallNumeric *small)
{
	const char *stored = DatumGetPointer(datum);

	return !VARATT_IS_EXTERNAL(stored) && !VARATT_IS_COMPRESSED(stored) &&
		small_from_payload(VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored), small);
}

/* Make the numeric for value * NBASE^exponent. */
static Datum
make_small_result(int64 value, int exponent, int dscale)
{
	NumericDigit digits[20 / DEC_DIGITS];
	NumericVar	var = {.dscale = dscale,.digits = digits + lengthof(digits)};

	for (uint64 rest = pg_abs_s64(value); rest != 0; rest /= NBASE)
	{
		*--var.digits = rest % NBASE;
		var.ndigits++;
	}
	var.weight = exponent + var.ndigits - 1;
	var.sign = value < 0 ? NUMERIC_NEG : NUMERIC_POS;
	return NumericGetDatum(make_result(&var));
}

/* Bring a number down to an exponent, unless it is lower already. */
static pg_attribute_always_inline bool
small_rescale(SmallNumeric *small, int exponent)
{
	if (small->ndigits + small->exponent - exponent > SMALL_NDIGITS)
		return false;
	for (; small->exponent > exponent; small->exponent--)
		small->value *= NBASE;
	return true;
}

/* Read two numbers, and give them the same exponent. */
static pg_attribute_always_inline bool
decode_small_pair(Datum x, Datum y, SmallNumeric *a, SmallNumeric *b)
{
	return small_from_datum(x, a) && small_from_datum(y, b) &&
		small_rescale(a, b->exponent) && small_rescale(b, a->exponent);
}

static inline bool
small_compare(Datum x, Datum y, int *result)
{
	SmallNumeric a;
	SmallNumeric b;

	/* Without a copy to make, the general code is as quick. */
	if ((!VARATT_IS_SHORT(DatumGetPointer(x)) && !VARATT_IS_SHORT(DatumGetPointer(y))) ||
		!decode_small_pair(x, y, &a, &b))
		return false;
	*result = pg_cmp_s64(a.value, b.value);
	return true;
}

/* Subtracts if "sign" is -1. */
static pg_attribute_always_inline bool
small_add(Datum x, Datum y, int sign, Datum *result)
{
	SmallNumeric a;
	SmallNumeric b;

	if (!decode_small_pair(x, y, &a, &b))
		return false;
	*result = make_small_result(a.value + sign * b.value, a.exponent,
								Max(a.dscale, b.dscale));
	return true;
}

static inline bool
small_multiply(Datum x, Datum y, Datum *result)
{
	SmallNumeric a;
	SmallNumeric b;
	int64		product;

	if (!small_from_datum(x, &a) || !small_from_datum(y, &b) ||
		pg_mul_s64_overflow(a.value, b.value, &product))
		return false;
	*result = make_small_result(product, a.exponent + b.exponent, a.dscale + b.dscale);
	return true;
}
