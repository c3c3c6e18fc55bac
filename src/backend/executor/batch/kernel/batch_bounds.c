/*-------------------------------------------------------------------------
 *
 * batch_bounds.c
 *	  Comparisons of integers and numerics with a scalar.
 *
 * Each becomes a test of whether an integer is between two bounds.  That is simple
 * enough to be done while narrowing a selection, with no vector of results.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_bounds.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/batch_decimal.h"

/* The test is true for the integers from low to low + span, unless "negate". */
typedef struct BatchBounds
{
	int64		low;
	uint64		span;
	bool		negate;
} BatchBounds;

static inline bool
test_bounds(BatchBounds bounds, int64 value)
{
	return ((uint64) value - bounds.low <= bounds.span) ^ bounds.negate;
}

static inline BatchBounds
make_bounds(int64 low, int64 high, bool negate)
{
	BatchBounds bounds = {low, (uint64) high - low, negate};

	return bounds;
}

/*
 * Return the test for a comparison with a number that lies between the integers
 * "lower" and "upper", which are equal or adjacent.
 */
static BatchBounds
get_bounds(int outcomes, int64 lower, int64 upper)
{
	/* Two outcomes are the negation of the third. */
	bool		negate = (outcomes & (outcomes - 1)) != 0;
	int			outcome = negate ? outcomes ^ (BATCH_LT | BATCH_EQ | BATCH_GT) : outcomes;

	if (outcome == BATCH_LT)
		return make_bounds(upper, PG_INT64_MAX, !negate);
	if (outcome == BATCH_GT)
		return make_bounds(PG_INT64_MIN, lower, !negate);
	return lower == upper ? make_bounds(lower, upper, negate) :
		make_bounds(PG_INT64_MIN, PG_INT64_MAX, !negate);
}

/*
 * Get the test for a KERNEL_NUMERIC_COMPARE_SCALAR, whose scalar has no flags.
 * Returns false if that has too many digits.
 */
static bool
get_numeric_bounds(BatchExpr *expr, BatchBounds *bounds)
{
	BatchExpr  *scalar = expr->args[1];
	int			scale = expr->args[0]->result.scale;
	int			sign = 0;		/* of the scalar, if it is beyond all values */
	Decimal		lower;
	Decimal		upper;

	if (scalar->type != INTERNALOID && scalar->result.kind == BATCH_RAW)
		sign = numeric_get_special_sign(PointerGetDatum(scalar->result.values[0].p));
	if (sign == 0)
	{
		if (!BatchGetDecimal(scalar, 0, &lower))
			return false;
		upper = lower;
		if (!decimal_round(&lower, scale, DECIMAL_FLOOR) ||
			!decimal_round(&upper, scale, DECIMAL_CEIL))
			return false;
		if (upper.value <= PG_INT64_MAX && lower.value >= PG_INT64_MIN)
		{
			*bounds = get_bounds(expr->kernel_arg, lower.value, upper.value);
			return true;
		}
		sign = upper.value > 0 ? 1 : -1;
	}
	*bounds = make_bounds(PG_INT64_MIN, PG_INT64_MAX, !BatchOutcomeIn(-sign, expr->kernel_arg));
	return true;
}

/*
 * Compare a vector of kind BATCH_NUMERIC with a scalar, which may be NaN, infinite,
 * or more precise than the vector.  kernel_arg has the outcomes.
 */
void
batch_numeric_compare_scalar(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *a = expr->args[0]->result.values;
	BatchValue *values = expr->result.values;
	BatchBounds bounds;

	if (expr->args[1]->result.flags[0] == 0 && get_numeric_bounds(expr, &bounds))
	{
		foreach_row(i, rows)
			values[i].i = test_bounds(bounds, a[i].i);
	}
	else
	{
		foreach_row(i, rows)
			BatchSetFallback(expr, i);
	}
}

/*
 * If a clause compares a vector that has no flags with a scalar, narrow "rows" down
 * to those for which it is true, as BatchSelectIf() does, and return true.  The
 * clause itself is not evaluated.
 */
bool
BatchTrySelect(BatchExpr *clause, SelectionVector *rows, uint16 *space)
{
	const BatchVector *vector;
	const BatchVector *scalar;
	const BatchValue *values;
	BatchBounds bounds;

	if ((clause->kernel != KERNEL_INT_COMPARE && clause->kernel != KERNEL_NUMERIC_COMPARE_SCALAR) ||
		!clause->args[1]->scalar)
		return false;

	vector = BatchEval(clause->args[0], rows);
	scalar = BatchEval(clause->args[1], rows);
	if (BatchHasFlags(vector) || BatchHasFlags(scalar))
		return false;
	if (clause->kernel == KERNEL_INT_COMPARE)
		bounds = get_bounds(clause->kernel_arg, scalar->values[0].i, scalar->values[0].i);
	else if (!get_numeric_bounds(clause, &bounds))
		return false;

	values = vector->values;
	BatchPrefetchStep(rows->prefetch);
	if (bounds.negate)
		BatchSelectIf(rows, space, i, (uint64) values[i].i - bounds.low > bounds.span);
	else
		BatchSelectIf(rows, space, i, (uint64) values[i].i - bounds.low <= bounds.span);
	return true;
}
