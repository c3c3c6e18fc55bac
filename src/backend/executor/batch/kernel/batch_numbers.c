/*-------------------------------------------------------------------------
 *
 * batch_numbers.c
 *	  Kernels for integers, floats and numerics.
 *
 * Where the SQL function would raise an error, or the result is out of the
 * ordinary in a way that would take code to match, the row falls back.
 *
 * Each loop is written once, as an inline function that takes the operation as
 * a constant argument.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_numbers.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "common/int.h"
#include "executor/batch_kernel.h"

typedef bool (*BatchRelation) (BatchValue a, BatchValue b);

/* These return true if they fail, like those in common/int.h. */
typedef bool (*BatchIntOperation) (int64 a, int64 b, int64 *result);
typedef bool (*BatchFloatOperation) (float8 a, float8 b, float8 *result);

/* A comparison; kernel_arg has its outcomes. */
static pg_always_inline void
compare(BatchExpr *expr, const SelectionVector *rows, const BatchValue *a,
		const BatchValue *b,
		BatchRelation less, BatchRelation equal)
{
	BatchValue *values = expr->result.values;
	int			outcome = expr->kernel_arg;
	bool		negate = (outcome & (outcome - 1)) != 0;

	if (negate)
		outcome ^= BATCH_LT | BATCH_EQ | BATCH_GT;

	if (outcome == BATCH_EQ)
	{
		foreach_row(i, rows)
			values[i].i = equal(a[i], b[i]) ^ negate;
	}
	else
	{
		const BatchValue *low = outcome == BATCH_LT ? a : b;
		const BatchValue *high = outcome == BATCH_LT ? b : a;

		foreach_row(i, rows)
			values[i].i = less(low[i], high[i]) ^ negate;
	}
}

static inline bool
int_less(BatchValue a, BatchValue b)
{
	return a.i < b.i;
}

static inline bool
int_equal(BatchValue a, BatchValue b)
{
	return a.i == b.i;
}

static inline bool
oid_less(BatchValue a, BatchValue b)
{
	return (Oid) a.i < (Oid) b.i;
}

/* As float8_lt() and float8_eq(), but with no branches. */
static inline bool
float_less(BatchValue a, BatchValue b)
{
	return !(a.f >= b.f) & !isnan(a.f);
}

static inline bool
float_equal(BatchValue a, BatchValue b)
{
	return (a.f == b.f) | ((isnan(a.f) != 0) & (isnan(b.f) != 0));
}

void
batch_not(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *a = expr->args[0]->result.values;
	BatchValue *values = expr->result.values;

	foreach_row(i, rows)
		values[i].i = !a[i].i;
}

void
batch_int_compare(BatchExpr *expr, const SelectionVector *rows)
{
	compare(expr, rows, expr->args[0]->result.values, expr->args[1]->result.values, int_less,
			int_equal);
}

/* Only even OIDs are in the order of their labels; see enum.c. */
void
batch_enum_compare(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *a = expr->args[0]->result.values;
	const BatchValue *b = expr->args[1]->result.values;

	compare(expr, rows, a, b, oid_less, int_equal);
	if (expr->kernel_arg == BATCH_EQ || expr->kernel_arg == (BATCH_LT | BATCH_GT))
		return;

	foreach_row(i, rows)
	{
		if (unlikely(((a[i].i | b[i].i) & 1) && a[i].i != b[i].i))
			BatchSetFallback(expr, i);
	}
}

void
batch_float_compare(BatchExpr *expr, const SelectionVector *rows)
{
	compare(expr, rows, expr->args[0]->result.values, expr->args[1]->result.values,
			float_less, float_equal);
}

/* Integer arithmetic, also for numerics.  The result must fit the result type. */
static pg_always_inline void
int_arithmetic(BatchExpr *expr, const SelectionVector *rows, const BatchValue *a,
			   const BatchValue *b,
			   BatchIntOperation operation)
{
	BatchValue *values = expr->result.values;
	uint64		max = expr->result.typlen == 2 ? PG_INT16_MAX : expr->result.typlen == 4 ?
		PG_INT32_MAX : PG_INT64_MAX;

	foreach_row(i, rows)
	{
		int64		result = 0;

		if (unlikely(operation(a[i].i, b[i].i, &result) ||
					 result + max + 1 > 2 * max + 1))
			BatchSetFallback(expr, i);
		values[i].i = result;
	}
}

static inline bool
int_divide(int64 a, int64 b, int64 *result)
{
	if (b == 0 || (b == -1 && a == PG_INT64_MIN))
		return true;
	*result = a / b;
	return false;
}

static inline bool
int_modulo(int64 a, int64 b, int64 *result)
{
	if (b == 0)
		return true;
	*result = b == -1 ? 0 : a % b;
	return false;
}

static inline bool
int_same(int64 a, int64 unused, int64 *result)
{
	*result = a;
	return false;
}

static inline bool
int_negate(int64 a, int64 unused, int64 *result)
{
	return pg_sub_s64_overflow(0, a, result);
}

static inline bool
int_absolute(int64 a, int64 unused, int64 *result)
{
	return pg_mul_s64_overflow(a, a < 0 ? -1 : 1, result);
}

#define INT_KERNEL(name, operation) \
void \
name(BatchExpr *expr, const SelectionVector *rows) \
{ \
	int_arithmetic(expr, rows, expr->args[0]->result.values, expr->args[1]->result.values, operation); \
} \
extern int no_such_variable

INT_KERNEL(batch_int_add, pg_add_s64_overflow);
INT_KERNEL(batch_int_subtract, pg_sub_s64_overflow);
INT_KERNEL(batch_int_multiply, pg_mul_s64_overflow);
INT_KERNEL(batch_int_divide, int_divide);
INT_KERNEL(batch_int_modulo, int_modulo);

/*
 * kernel_arg is '-' for negation, '@' for the absolute value, or 0 for a cast.
 */
void
batch_int_unary(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *a = expr->args[0]->result.values;

	if (expr->kernel_arg == '-')
		int_arithmetic(expr, rows, a, a, int_negate);
	else if (expr->kernel_arg == '@')
		int_arithmetic(expr, rows, a, a, int_absolute);
	else
		int_arithmetic(expr, rows, a, a, int_same);
}

/*
 * Float arithmetic.  For float4, computing in double precision and rounding
 * gives the same bits, as double has over twice the digits.
 */
static pg_always_inline void
float_arithmetic(BatchExpr *expr, const SelectionVector *rows,
				 BatchFloatOperation operation)
{
	const BatchValue *a = expr->args[0]->result.values;
	const BatchValue *b = expr->args[1]->result.values;
	BatchValue *values = expr->result.values;
	bool		single = expr->result.typlen == sizeof(float4);

	foreach_row(i, rows)
	{
		float8		result = 0;
		bool		failed = operation(a[i].f, b[i].f, &result);

		values[i].f = single ? (float4) result : result;
		if (unlikely(failed | !isfinite(values[i].f) |
					 ((values[i].f == 0) & (result != 0))))
			BatchSetFallback(expr, i);
	}
}

static inline bool
float_add(float8 a, float8 b, float8 *result)
{
	*result = a + b;
	return false;
}

static inline bool
float_subtract(float8 a, float8 b, float8 *result)
{
	*result = a - b;
	return false;
}

static inline bool
float_multiply(float8 a, float8 b, float8 *result)
{
	*result = a * b;
	return (*result == 0) & (a != 0) & (b != 0);
}

static inline bool
float_divide(float8 a, float8 b, float8 *result)
{
	if (b == 0)
		return true;
	*result = a / b;
	return (*result == 0) & (a != 0);
}

/*
 * kernel_arg is the operator.
 */
void
batch_float_arithmetic(BatchExpr *expr, const SelectionVector *rows)
{
	if (expr->kernel_arg == '+')
		float_arithmetic(expr, rows, float_add);
	else if (expr->kernel_arg == '-')
		float_arithmetic(expr, rows, float_subtract);
	else if (expr->kernel_arg == '*')
		float_arithmetic(expr, rows, float_multiply);
	else
		float_arithmetic(expr, rows, float_divide);
}

/*
 * kernel_arg is as for batch_int_unary().  The only cast is to float8.
 */
void
batch_float_unary(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *a = expr->args[0]->result.values;
	BatchValue *values = expr->result.values;
	int64		kernel_arg = expr->kernel_arg;

	foreach_row(i, rows)
		values[i].f = kernel_arg == '-' ? -a[i].f : kernel_arg == '@' ? fabs(a[i].f) :
		a[i].f;
}

void
batch_int_to_float(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *a = expr->args[0]->result.values;
	BatchValue *values = expr->result.values;
	bool		single = expr->result.typlen == sizeof(float4);

	foreach_row(i, rows)
		values[i].f = single ? (float4) a[i].i : (float8) a[i].i;
}

/*
 * Return the values of a numeric argument at a scale no less than its own.
 * Rows that overflow fall back in "expr".
 */
static const BatchValue *
rescale_argument(BatchExpr *expr, BatchExpr *arg, int scale, const SelectionVector *rows,
				 BatchValue *space)
{
	const BatchValue *a = arg->result.values;
	int64		factor = BatchPowersOfTen[scale - arg->result.scale];

	if (factor == 1)
		return a;

	foreach_row(i, rows)
	{
		if (unlikely(pg_mul_s64_overflow(a[i].i, factor, &space[i].i)))
			BatchSetFallback(expr, i);
	}
	return space;
}

void
batch_numeric_compare(BatchExpr *expr, const SelectionVector *rows)
{
	int			scale = Max(expr->args[0]->result.scale, expr->args[1]->result.scale);

	/* At most one of them needs the space. */
	const BatchValue *a = rescale_argument(expr, expr->args[0], scale, rows, expr->result.values);
	const BatchValue *b = rescale_argument(expr, expr->args[1], scale, rows, expr->result.values);

	compare(expr, rows, a, b, int_less, int_equal);
}

/*
 * kernel_arg is '+' or '-'.
 */
void
batch_numeric_add(BatchExpr *expr, const SelectionVector *rows)
{
	int			scale = Max(expr->args[0]->result.scale, expr->args[1]->result.scale);
	const BatchValue *a = rescale_argument(expr, expr->args[0], scale, rows, expr->result.values);
	const BatchValue *b = rescale_argument(expr, expr->args[1], scale, rows, expr->result.values);
	const int32 *ascales = expr->args[0]->result.sizes;
	const int32 *bscales = expr->args[1]->result.sizes;
	int32	   *dscales = expr->result.sizes;

	expr->result.scale = scale;
	if (expr->kernel_arg == '+')
		int_arithmetic(expr, rows, a, b, pg_add_s64_overflow);
	else
		int_arithmetic(expr, rows, a, b, pg_sub_s64_overflow);

	foreach_row(i, rows)
		dscales[i] = Max(ascales[i], bscales[i]);
}

void
batch_numeric_multiply(BatchExpr *expr, const SelectionVector *rows)
{
	const int32 *ascales = expr->args[0]->result.sizes;
	const int32 *bscales = expr->args[1]->result.sizes;
	int32	   *dscales = expr->result.sizes;

	expr->result.scale = expr->args[0]->result.scale + expr->args[1]->result.scale;
	if (expr->result.scale > BATCH_MAX_SCALE)
	{
		expr->result.scale = 0;
		foreach_row(i, rows)
			BatchSetFallback(expr, i);
		return;
	}

	batch_int_multiply(expr, rows);
	foreach_row(i, rows)
		dscales[i] = ascales[i] + bscales[i];
}

/*
 * kernel_arg is as for batch_int_unary().  Casts are from integers, whose
 * scale and sizes[] are zero.
 */
void
batch_numeric_unary(BatchExpr *expr, const SelectionVector *rows)
{
	batch_int_unary(expr, rows);
	expr->result.scale = expr->args[0]->result.scale;
	expr->result.sizes = expr->args[0]->result.sizes;
}

/*
 * numeric_float8() goes through text, and so rounds correctly.  So does one
 * division of two numbers that are exact.
 */
void
batch_numeric_to_float(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *a = expr->args[0]->result.values;
	BatchValue *values = expr->result.values;
	float8		divisor = BatchPowersOfTen[expr->args[0]->result.scale];

	foreach_row(i, rows)
	{
		values[i].f = a[i].i / divisor;
		if (unlikely(FLT_EVAL_METHOD != 0 ||
					 pg_abs_s64(a[i].i) > UINT64CONST(1) << DBL_MANT_DIG))
			BatchSetFallback(expr, i);
	}
}
