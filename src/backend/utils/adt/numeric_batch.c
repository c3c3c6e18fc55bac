/*-------------------------------------------------------------------------
 *
 * numeric_batch.c
 *	  Numerics as scaled integers, for batch execution.
 *
 * This file is included by numeric.c, whose storage format it needs to know.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/utils/adt/numeric_batch.c
 *
 *-------------------------------------------------------------------------
 */
#include "executor/batch_decimal.h"
#include "executor/batch_kernel.h"
#include "executor/batch_transition.h"
#include "executor/batch_vector.h"
#include "port/pg_bswap.h"

/*
 * Get the value of a numeric as *value / 10^*scale, where *scale is its display
 * scale.  Returns false if it does not fit, is not finite, or would have to be
 * detoasted.
 */
bool
numeric_to_scaled(Datum datum, int64 *value, int *scale)
{
	Decimal		number;

	if (!decimal_from_datum(datum, &number) || number.scale > BATCH_MAX_SCALE ||
		decimal_abs(number.value) > PG_INT64_MAX)
		return false;
	*value = number.value;
	*scale = number.scale;
	return true;
}

/*
 * Make the numeric for value / 10^scale, which has no digits beyond "dscale".
 */
Datum
numeric_from_scaled(int64 value, int scale, int dscale)
{
	Decimal		number = {value, dscale};

	if (scale != dscale)
		number.value = value / BatchPowersOfTen[scale - dscale];
	return decimal_to_datum(number);
}

/*
 * Return 1 for NaN or infinity, -1 for minus infinity, and 0 for other values.
 */
int
numeric_get_special_sign(Datum datum)
{
	const char *stored = DatumGetPointer(datum);
	struct NumericData header = {0};

	if (VARATT_IS_EXTERNAL(stored) || VARATT_IS_COMPRESSED(stored))
		return 0;
	memcpy(&header.choice.n_header, VARDATA_ANY(stored), sizeof(uint16));
	return !NUMERIC_IS_SPECIAL(&header) ? 0 : NUMERIC_IS_NINF(&header) ? -1 : 1;
}

/*
 * Get the precision and scale of a typmod, and return whether it has any.
 */
bool
numeric_parse_typmod(int32 typmod, int *precision, int *scale)
{
	if (!is_valid_numeric_typmod(typmod))
		return false;
	*precision = numeric_typmod_precision(typmod);
	*scale = numeric_typmod_scale(typmod);
	return true;
}

/*
 * The quick way of decoding is for numerics with short headers and at most four
 * digits.  Their number varies at random, and must not cost a branch.  So we
 * load the last eight bytes of the datum, whatever precedes it included, and
 * look up what to do with those by its three header bytes.
 */
typedef struct NumericDecoder
{
	uint32		key;			/* the header bytes; zero if unused */
	uint8		dscale;
	uint8		shift;
	uint64		mask;			/* selects the digits */
	uint64		factor;			/* has the sign */
} NumericDecoder;

#define DECODER_CACHE_BITS		7

typedef struct NumericDecoderCache
{
	int			scale;			/* of their results */
	int			next_scale;		/* largest display scale of the last batch */
	NumericDecoder decoders[1 << DECODER_CACHE_BITS];
} NumericDecoderCache;

/* Work out a decoder, unless the quick way does not apply. */
static pg_noinline bool
init_decoder(NumericDecoder *decoder, uint32 key, const char *stored, int scale)
{
	int			ndigits = ((int) VARSIZE_1B(stored) - (int) (VARHDRSZ_SHORT +
															 sizeof(uint16))) / 2;
	struct NumericData header = {0};
	uint16		mask[4] = {0};
	int			places;
	int			exponent;

	if (DEC_DIGITS != 4 || !VARATT_IS_1B(stored) || VARATT_IS_1B_E(stored) ||
		ndigits > 4)
		return false;
	memcpy(&header.choice.n_header, stored + VARHDRSZ_SHORT, sizeof(uint16));
	if (!NUMERIC_IS_SHORT(&header) || NUMERIC_DSCALE(&header) > scale)
		return false;

	/* The result has at most this many places, and so cannot overflow. */
	places = (NUMERIC_WEIGHT(&header) + 1) * DEC_DIGITS + scale;
	exponent = places - ndigits * DEC_DIGITS;
	if (ndigits > 0 && (places > BATCH_MAX_SCALE || exponent <= -DEC_DIGITS))
		return false;

	memset(mask + 4 - ndigits, 0xFF, ndigits * sizeof(uint16));
	memcpy(&decoder->mask, mask, sizeof(mask));
	decoder->key = key;
	decoder->dscale = NUMERIC_DSCALE(&header);
	decoder->factor = NUMERIC_SIGN(&header) == NUMERIC_NEG ? -1 : 1;
	decoder->shift = 0;

	/*
	 * The last digit may reach beyond the scale, with zeroes.  Dividing those
	 * off leaves no remainder, and can thus be done by a shift and a
	 * multiplication by the inverse of 5 modulo 2^64.
	 */
	for (; ndigits > 0 && exponent > 0; exponent--)
		decoder->factor *= 10;
	for (; ndigits > 0 && exponent < 0; exponent++, decoder->shift++)
		decoder->factor *= UINT64CONST(0xCCCCCCCCCCCCCCCD);

	return true;
}

static inline int64
run_decoder(const NumericDecoder *decoder, const char *stored)
{
	const uint64 lanes = UINT64CONST(0x0000FFFF0000FFFF);
	uint64		digits;

	memcpy(&digits, stored + VARSIZE_1B(stored) - sizeof(digits), sizeof(digits));
	digits &= decoder->mask;
#ifdef WORDS_BIGENDIAN
	digits = ((digits >> 16) & lanes) * NBASE + (digits & lanes);
	digits = (digits >> 32) * NBASE_SQR + (uint32) digits;
#else
	digits = (digits & lanes) * NBASE + ((digits >> 16) & lanes);
	digits = (uint64) (uint32) digits * NBASE_SQR + (digits >> 32);
#endif
	return (digits >> decoder->shift) * decoder->factor;
}

/* The slow way.  Returns a larger scale if the row needs that. */
static pg_noinline int
decode_any_numeric(BatchExpr *expr, int row, int scale)
{
	int64		value;
	int			dscale;

	expr->result.sizes[row] = 0;
	if (!numeric_to_scaled(PointerGetDatum(expr->args[0]->result.values[row].p),
						   &value, &dscale))
		BatchSetFallback(expr, row);
	else if (dscale > scale)
		return dscale;
	else if (pg_mul_s64_overflow(value, BatchPowersOfTen[scale - dscale],
								 &expr->result.values[row].i))
		BatchSetFallback(expr, row);
	else
		expr->result.sizes[row] = dscale;
	return scale;
}

/*
 * The kernel that decodes stored numerics.
 *
 * All values of a batch get the same scale.  We try the largest display scale
 * of the previous batch, and start again if one turns out to be larger.
 */
void
batch_decode_numeric(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *raw = expr->args[0]->result.values;
	BatchValue *values = expr->result.values;
	int32	   *dscales = expr->result.sizes;
	NumericDecoderCache *cache = expr->state;
	int			scale;
	int			largest = 0;

	if (expr->scalar)
	{
		expr->result.scale = decode_any_numeric(expr, 0, decode_any_numeric(expr, 0, 0));
		return;
	}
	if (cache == NULL)
		cache = expr->state = MemoryContextAllocZero(expr->program->context,
													 sizeof(NumericDecoderCache));
	scale = cache->next_scale;

restart:
	if (cache->scale != scale)
		memset(cache, 0, sizeof(NumericDecoderCache));
	cache->scale = scale;

	foreach_row(i, rows)
	{
		const char *stored = raw[i].p;
		NumericDecoder *decoder;
		uint32		key;

		/* The datum may be three bytes long, but there is a byte before it. */
		memcpy(&key, stored - 1, sizeof(key));
		key |= pg_hton32(0xFF000000);
		decoder = &cache->decoders[key * 0x9E3779B1 >> (32 - DECODER_CACHE_BITS)];

		if (unlikely(decoder->key != key) &&
			!init_decoder(decoder, key, stored, scale))
		{
			if ((scale = decode_any_numeric(expr, i, scale)) != cache->scale)
				goto restart;
		}
		else
		{
			values[i].i = run_decoder(decoder, stored);
			dscales[i] = decoder->dscale;
		}
		largest = Max(largest, dscales[i]);
	}

	expr->result.scale = scale;
	cache->next_scale = largest;
}

/* Get an accumulator's pending part.  It leaves the display scale alone. */
static void
accum_sum_get_pending(NumericSumAccum *accum, NumericVar *var,
					  NumericDigit *digits)
{
	Decimal		pending = {accum->pending, accum->pending_scale};

	decimal_to_var(pending, var, digits);
	var->dscale = 0;
}

/*
 * Given the sum of an accumulator's digits, make it the whole sum.
 */
static void
accum_sum_include_pending(NumericSumAccum *accum, NumericVar *result)
{
	NumericVar	pending;
	NumericDigit digits[DECIMAL_NDIGITS];

	if (accum->pending != 0)
	{
		accum_sum_get_pending(accum, &pending, digits);
		add_var(result, &pending, result);
	}
	result->dscale = accum->dscale;
}

/* Add value / 10^scale, where the pending part has another scale or is full. */
static pg_noinline void
accum_sum_add_scaled_slow(NumericAggState *state, NumericSumAccum *accum,
						  int64 value, int scale)
{
	int			difference = accum->pending_scale - scale;
	int64		sum = 0;

	if (difference > 0 && difference <= BATCH_MAX_SCALE &&
		!pg_mul_s64_overflow(value, BatchPowersOfTen[difference], &sum) &&
		!pg_add_s64_overflow(accum->pending, sum, &sum))
	{
		accum->pending = sum;
		return;
	}

	if (accum->pending != 0)
	{
		MemoryContext oldcontext = MemoryContextSwitchTo(state->agg_context);
		NumericVar	pending;
		NumericDigit digits[DECIMAL_NDIGITS];

		accum_sum_get_pending(accum, &pending, digits);
		accum_sum_add(accum, &pending);
		MemoryContextSwitchTo(oldcontext);
	}
	accum->pending = value;
	accum->pending_scale = scale;
}

static inline void
accum_sum_add_scaled(NumericAggState *state, NumericSumAccum *accum,
					 int64 value, int scale, int dscale)
{
	int64		sum = 0;

	if (likely(scale == accum->pending_scale &&
			   !pg_add_s64_overflow(accum->pending, value, &sum)))
		accum->pending = sum;
	else
		accum_sum_add_scaled_slow(state, accum, value, scale);

	if (unlikely(dscale > accum->dscale))
		accum->dscale = dscale;
}

/*
 * Add one stored value to a state that has no sum of squares, if it is small.
 * A state that only ever takes such values allocates no digits.
 */
static bool
numeric_accum_small(NumericAggState *state, Datum datum)
{
	int64		value;
	int			scale;

	/* Larger values would fill the pending part too often. */
	if (!numeric_to_scaled(datum, &value, &scale) ||
		pg_abs_s64(value) > PG_INT64_MAX / 16)
		return false;

	Assert(!state->calcSumX2);
	update_max_scale(state, scale);
	state->N++;
	accum_sum_add_scaled(state, &state->sumX, value, scale, scale);
	return true;
}

/* maxScale is not kept up, since only window functions use it. */
static inline bool
numeric_accum_step(Datum *datum, const BatchVector *input, Size row,
				   const BatchTrans *trans)
{
	NumericAggState *state = (NumericAggState *) DatumGetPointer(*datum);
	int64		value = input->values[row].i;
	int			dscale = input->sizes[row];
	int64		square = 0;

	if (state->calcSumX2)
	{
		if (pg_mul_s64_overflow(value, value, &square))
			return false;
		accum_sum_add_scaled(state, &state->sumX2, square, 2 * input->scale,
							 2 * dscale);
	}
	accum_sum_add_scaled(state, &state->sumX, value, input->scale, dscale);
	state->N++;
	return true;
}

/*
 * The kernel for transition functions that have a NumericAggState.  An integer
 * input passes for a numeric, as its scale and sizes[] are zero.
 */
void
batch_numeric_accum(BatchTrans *trans, const SelectionVector *rows)
{
	BatchTransLoop(trans, rows, numeric_accum_step);
}

/*
 * The kernel for numeric_avg_accum() on a vector of Decimals.
 */
void
batch_decimal_accum(BatchTrans *trans, const SelectionVector *rows)
{
	AggState   *aggstate = trans->aggstate;
	const BatchValue *values = trans->input->result.values;
	MemoryContext oldcontext = CurrentMemoryContext;

	foreach_row(i, rows)
	{
		AggStatePerGroup group = BatchTransGetState(trans, i);
		NumericAggState *state = (NumericAggState *) DatumGetPointer(group->transValue);
		Decimal		number = *(const Decimal *) values[i].p;
		NumericDigit digits[DECIMAL_NDIGITS];
		NumericVar	var;

		if (unlikely(group->transValueIsNull))
		{
			MemoryContextSwitchTo(aggstate->tmpcontext->ecxt_per_tuple_memory);
			ExecAggAdvanceValue(aggstate, trans->setno, trans->groups != NULL,
								&aggstate->pertrans[trans->transno], group,
								decimal_to_datum(number));
			continue;
		}

		Assert(!state->calcSumX2);
		state->N++;
		if (number.scale <= BATCH_MAX_SCALE && decimal_abs(number.value) <= PG_INT64_MAX / 1024)
			accum_sum_add_scaled(state, &state->sumX, number.value, number.scale, number.scale);
		else
		{
			decimal_to_var(number, &var, digits);
			MemoryContextSwitchTo(state->agg_context);
			accum_sum_add(&state->sumX, &var);
		}
	}
	MemoryContextSwitchTo(oldcontext);
}

static inline bool
poly_accum_step(Datum *datum, const BatchVector *input, Size row,
				const BatchTrans *trans)
{
#ifdef HAVE_INT128
	do_int128_accum((PolyNumAggState *) DatumGetPointer(*datum),
					input->values[row].i);
	return true;
#else
	return numeric_accum_step(datum, input, row, trans);
#endif
}

/*
 * The kernel for those that have a PolyNumAggState.
 */
void
batch_poly_accum(BatchTrans *trans, const SelectionVector *rows)
{
	BatchTransLoop(trans, rows, poly_accum_step);
}
