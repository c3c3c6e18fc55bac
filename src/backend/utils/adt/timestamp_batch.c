/*-------------------------------------------------------------------------
 *
 * timestamp_batch.c
 *	  Kernels for intervals and their aggregates.
 *
 * This file is included by timestamp.c, whose static functions it calls.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/utils/adt/timestamp_batch.c
 *
 *-------------------------------------------------------------------------
 */
#include "executor/batch_time.h"
#include "executor/batch_transition.h"

/*
 * A comparison of intervals, which is true for the outcomes in kernel_arg.
 */
void
batch_interval_compare(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *a = expr->args[0]->result.values;
	const BatchValue *b = expr->args[1]->result.values;
	const uint8 *flags = expr->result.flags;
	BatchValue *values = expr->result.values;
	int			outcomes = expr->kernel_arg;

	/* The value of a row that has flags need not be aligned. */
	foreach_row(i, rows)
		values[i].i = flags[i] == 0 &&
		BatchOutcomeIn(interval_cmp_internal((const Interval *) a[i].p,
											 (const Interval *) b[i].p), outcomes);
}

/*
 * An interval plus kernel_arg, 1 or -1, times another.
 */
void
batch_interval_add(BatchExpr *expr, const SelectionVector *rows)
{
	Interval   *results = BatchAllocateIntervals(expr, rows);

	if (results == NULL)
		return;
	foreach_row(i, rows)
	{
		Interval	a = BatchGetInterval(expr, expr->args[0], i);
		Interval	b = BatchGetInterval(expr, expr->args[1], i);

		if (expr->kernel_arg > 0)
			finite_interval_pl(&a, &b, &results[i]);
		else
			finite_interval_mi(&a, &b, &results[i]);
	}
}

/*
 * The product of an interval, which is args[kernel_arg], and a float8.
 */
void
batch_interval_multiply(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchExpr *spans = expr->args[expr->kernel_arg];
	const BatchValue *factors = expr->args[1 - expr->kernel_arg]->result.values;
	Interval   *results = BatchAllocateIntervals(expr, rows);

	if (results == NULL)
		return;
	foreach_row(i, rows)
	{
		Interval	span = BatchGetInterval(expr, spans, i);
		float8		factor = factors[i].f;

		/* With a whole factor, interval_mul() is exact below 2^53. */
		if (expr->result.flags[i] != 0 || !BatchIntervalCanBeScaled(&span, factor))
			BatchSetFallback(expr, i);
		else if (factor == (int64) factor && fabs(span.time * factor) < 9e15)
		{
			results[i].month = span.month * (int64) factor;
			results[i].day = span.day * (int64) factor;
			results[i].time = span.time * (int64) factor;
		}
		else
			results[i] = *DatumGetIntervalP(DirectFunctionCall2(interval_mul,
																IntervalPGetDatum(&span),
																Float8GetDatum(factor)));
	}
}

static inline bool
interval_accum_step(Datum *state, const BatchVector *input, Size row,
					const BatchTrans *trans)
{
	Interval	value = *(const Interval *) input->values[row].p;

	do_interval_accum((IntervalAggState *) DatumGetPointer(*state), &value);
	return true;
}

/*
 * The transition kernel of sum() and avg().  It raises the error of an overflow.
 */
void
batch_interval_accum(BatchTrans *trans, const SelectionVector *rows)
{
	BatchTransLoop(trans, rows, interval_accum_step);
}

/* Of equal intervals, such as 1 day and 24 hours, the later is kept. */
static inline bool
interval_minmax_step(Datum *state, const BatchVector *input, Size row,
					 const BatchTrans *trans)
{
	const Interval *value = (const Interval *) input->values[row].p;
	Interval   *old = DatumGetIntervalP(*state);

	/* The state is a copy that belongs to the group. */
	if (interval_cmp_internal(value, old) * trans->kernel_arg >= 0)
		*old = *value;
	return true;
}

/*
 * The transition kernel of min() and max(), for which kernel_arg is -1 and 1.
 */
void
batch_interval_minmax(BatchTrans *trans, const SelectionVector *rows)
{
	BatchTransLoop(trans, rows, interval_minmax_step);
}
