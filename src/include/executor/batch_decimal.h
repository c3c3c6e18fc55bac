/*-------------------------------------------------------------------------
 *
 * batch_decimal.h
 *	  Vectors of numerics that have up to DECIMAL_MAX_DIGITS digits.
 *
 * A quotient has at least 16 significant digits, and a scale that depends on its
 * size, so it rarely fits a BATCH_NUMERIC vector.  An expression of type internal
 * then has a pointer to a Decimal for each row that has no flags.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/batch_decimal.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef BATCH_DECIMAL_H
#define BATCH_DECIMAL_H

#include "catalog/pg_type_d.h"
#include "executor/batch_kernel.h"
#include "utils/decimal.h"

/*
 * The loop of a kernel that makes Decimals.  "compute" sets *result for row i,
 * which has no flags, and is false if that falls back.
 */
#define BatchDecimalLoop(expr, rows, compute) \
	do { \
		Decimal    *space_ = BatchGetDecimalSpace(expr); \
		\
		foreach_costly_row(i, rows) \
		{ \
			Decimal    *result = &space_[i]; \
			\
			expr->result.values[i].p = (const char *) result; \
			if (unlikely(expr->result.flags[i] != 0 || !(compute))) \
				BatchSetFallback(expr, i); \
		} \
	} while (0)

/*
 * Get a row that has no flags from Decimals, or from a numeric of any kind.  Returns
 * false if it does not fit.
 */
static pg_always_inline bool
BatchGetDecimal(const BatchExpr *expr, Size row, Decimal *result)
{
	const BatchVector *vector = &expr->result;
	int64		value = vector->values[row].i;

	if (expr->type == INTERNALOID)
	{
		*result = *(const Decimal *) vector->values[row].p;
		return true;
	}
	if (vector->kind == BATCH_RAW)
		return decimal_from_datum(PointerGetDatum(vector->values[row].p), result);

	result->scale = vector->sizes[row];
	result->value = likely(result->scale == vector->scale) ? value :
		value / BatchPowersOfTen[vector->scale - result->scale];
	return decimal_is_valid(*result);
}

/* kernel/batch_decimal.c */
extern Decimal *BatchGetDecimalSpace(BatchExpr *expr);
extern bool BatchParseDecimal(const char *data, int size, Decimal *result);
extern int	BatchFormatDecimal(Decimal number, char *buffer);

/* utils/adt/numeric_batch.c */
extern int	numeric_get_special_sign(Datum datum);
extern bool numeric_parse_typmod(int32 typmod, int *precision, int *scale);

#endif							/* BATCH_DECIMAL_H */
