/*-------------------------------------------------------------------------
 *
 * batch_logic.c
 *	  Kernels that are not strict: AND, OR, NULL tests and CASE.
 *
 * All arguments have been evaluated for all selected rows.  The result for a row
 * falls back only if the interpreter would reach an argument that does.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_logic.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/int.h"
#include "executor/batch_kernel.h"

/*
 * AND or OR.  kernel_arg is the value that ends the evaluation.
 */
void
batch_boolean_op(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *a = expr->args[0]->result.values;
	const BatchValue *b = expr->args[1]->result.values;
	const uint8 *aflags = expr->args[0]->result.flags;
	const uint8 *bflags = expr->args[1]->result.flags;
	BatchValue *values = expr->result.values;
	uint8	   *flags = expr->own_flags;
	int64		decisive = expr->kernel_arg;
	uint8		any = 0;

	if (aflags == BatchNoFlags && bflags == BatchNoFlags)
	{
		foreach_row(i, rows)
			values[i].i = (a[i].i + b[i].i + decisive) >> 1;
	}
	else
	{
		foreach_row(i, rows)
		{
			uint8		first = (a[i].i == decisive) & (aflags[i] == 0);
			uint8		second = (b[i].i == decisive) & (bflags[i] == 0);
			uint8		either = first | second;

			/* NULL does not end it, but is overridden by what does. */
			any |= flags[i] = (aflags[i] | bflags[i]) & (first - 1) & ~second;
			values[i].i = either ^ decisive ^ 1;
		}
	}

	expr->result.flags = any ? flags : BatchNoFlags;
}

/*
 * IS NULL, or if kernel_arg is set IS NOT NULL.
 */
void
batch_null_test(BatchExpr *expr, const SelectionVector *rows)
{
	const uint8 *argflags = expr->args[0]->result.flags;
	BatchValue *values = expr->result.values;
	uint8	   *flags = expr->own_flags;
	int64		negate = expr->kernel_arg;
	uint8		any = 0;

	foreach_row(i, rows)
	{
		values[i].i = (argflags[i] != 0) ^ negate;
		any |= flags[i] = argflags[i] & BATCH_FALLBACK;
	}

	expr->result.flags = any ? flags : BatchNoFlags;
}

/*
 * CASE WHEN args[0] THEN args[1] ELSE args[2] END.
 */
void
batch_case(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *condition = expr->args[0]->result.values;
	const uint8 *condflags = expr->args[0]->result.flags;
	BatchExpr  *arms[2] = {expr->args[2], expr->args[1]};
	BatchValue *values = expr->result.values;
	int32	   *sizes = expr->result.sizes;
	uint8	   *flags = expr->own_flags;
	uint8		any = 0;

	foreach_row(i, rows)
	{
		BatchExpr  *arm = arms[(condition[i].i != 0) & (condflags[i] == 0)];

		values[i] = arm->result.values[i];
		sizes[i] = arm->result.sizes[i];
		any |= flags[i] = arm->result.flags[i] | (condflags[i] & BATCH_FALLBACK);
	}
	expr->result.flags = any ? flags : BatchNoFlags;
	expr->result.condition = &expr->args[0]->result;
	expr->result.origin = &arms[1]->result;
	expr->result.else_origin = &arms[0]->result;

	expr->result.scale = Max(arms[0]->result.scale, arms[1]->result.scale);
	if (arms[0]->result.scale != arms[1]->result.scale)
	{
		int64		factors[2] = {BatchPowersOfTen[expr->result.scale - arms[0]->result.scale],
		BatchPowersOfTen[expr->result.scale - arms[1]->result.scale]};

		foreach_row(i, rows)
		{
			int64		factor = factors[(condition[i].i != 0) &
										 (condflags[i] == 0)];

			if (unlikely(pg_mul_s64_overflow(values[i].i, factor, &values[i].i)))
				BatchSetFallback(expr, i);
		}
	}
}

/*
 * args[1], where the interpreter evaluates args[0] whether it is needed or not.
 */
void
batch_sequence(BatchExpr *expr, const SelectionVector *rows)
{
	const uint8 *before = expr->args[0]->result.flags;
	BatchExpr  *value = expr->args[1];
	uint8	   *flags = expr->own_flags;

	expr->result.flags = value->result.flags;
	if (before != BatchNoFlags)
	{
		foreach_row(i, rows)
			flags[i] = value->result.flags[i] | (before[i] & BATCH_FALLBACK);
		expr->result.flags = flags;
	}

	expr->result.values = value->result.values;
	expr->result.sizes = value->result.sizes;
	expr->result.scale = value->result.scale;
	expr->result.origin = &value->result;
}

/*
 * Flag the rows for which the interpreter does not reach an expression: those for
 * which args[0] being true differs from kernel_arg, and those that an args[1] has
 * flagged.  The values mean nothing.
 */
void
batch_reached(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *test = expr->args[0]->result.values;
	const uint8 *test_flags = expr->args[0]->result.flags;
	const uint8 *outer_flags = expr->args[1] ? expr->args[1]->result.flags : BatchNoFlags;
	uint8	   *flags = expr->own_flags;
	bool		expected_result = expr->kernel_arg;

	StaticAssertDecl(BATCH_NULL == 1, "a boolean serves as BATCH_NULL");
	foreach_row(i, rows)
		flags[i] = outer_flags[i] | (((test[i].i != 0) & (test_flags[i] == 0)) != expected_result);
	expr->result.flags = flags;
}

/*
 * args[0], with the flags of args[1] added to its own.
 */
void
batch_mask(BatchExpr *expr, const SelectionVector *rows)
{
	const uint8 *flags = expr->result.flags;

	expr->result = expr->args[0]->result;
	expr->result.flags = flags;
}
