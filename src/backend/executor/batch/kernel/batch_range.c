/*-------------------------------------------------------------------------
 *
 * batch_range.c
 *	  Kernels for ranges of integers and times, and for networks.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_range.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_kernel.h"
#include "utils/inet.h"
#include "utils/range_int.h"

/* Get argument n, a range or an element, for a row that has no flags. */
static pg_always_inline bool
get_range(const BatchExpr *expr, int n, Size row, IntRange *range)
{
	const BatchVector *vector = &expr->args[n]->result;

	if (vector->kind == BATCH_INT)
		*range = int_range_from_value(vector->values[row].i);
	else
		return int_range_from_datum(vector->values[row].p, range) != 0;
	return true;
}

/*
 * args[0] @> args[1], or if kernel_arg is set args[0] && args[1].
 */
void
batch_range_compare(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_row(i, rows)
	{
		IntRange	a;
		IntRange	b;

		if (expr->result.flags[i] == 0 && get_range(expr, 0, i, &a) && get_range(expr, 1, i, &b))
			expr->result.values[i].i = expr->kernel_arg ? int_range_overlaps(a, b) :
				int_range_contains(a, b);
		else
			BatchSetFallback(expr, i);
	}
}

/*
 * A constructor with two arguments, each of which may be NULL for no bound.  Empty
 * ranges fall back.
 */
void
batch_range_construct(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchVector *bounds[2] = {&expr->args[0]->result, &expr->args[1]->result};
	int			bound_size = int_range_get_bound_size(expr->type);
	uint8	   *flags = expr->own_flags;

	expr->result.flags = flags;
	foreach_row(i, rows)
	{
		RangeType  *range = (RangeType *) BatchAllocate(expr, sizeof(RangeType) + 2 * bound_size + 1);
		uint8		any_flags = bounds[0]->flags[i] | bounds[1]->flags[i];
		char	   *end;

		flags[i] = any_flags & BATCH_FALLBACK;
		if (range == NULL || (any_flags == 0 && bounds[0]->values[i].i >= bounds[1]->values[i].i))
			flags[i] = BATCH_FALLBACK;
		if (flags[i] != 0)
		{
			BatchSetPlaceholder(expr, i);
			continue;
		}

		end = (char *) (range + 1);
		for (int n = 0; n < 2; n++)
		{
			if (bounds[n]->flags[i] != 0)
				continue;
			if (bound_size == sizeof(int32))
				*(int32 *) end = bounds[n]->values[i].i;
			else
				*(int64 *) end = bounds[n]->values[i].i;
			end += bound_size;
		}
		*end++ = (bounds[0]->flags[i] ? RANGE_LB_INF : RANGE_LB_INC) |
			(bounds[1]->flags[i] ? RANGE_UB_INF : 0);
		range->rangetypid = expr->type;
		SET_VARSIZE(range, end - (char *) range);
		expr->result.values[i].p = (const char *) range;
	}
}

/*
 * The containment operators of inet.  kernel_arg has the outcomes of comparing the
 * mask lengths for which they can be true.
 */
void
batch_network_compare(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_row(i, rows)
	{
		const inet *a = (const inet *) BatchGetInlineArgument(expr, 0, i, BLCKSZ);
		const inet *b = (const inet *) BatchGetInlineArgument(expr, 1, i, BLCKSZ);

		if (a != NULL && b != NULL)
			expr->result.values[i].i = BatchOutcomeIn(ip_bits(a) - ip_bits(b), expr->kernel_arg) &
				inet_prefixes_match(a, b, Min(ip_bits(a), ip_bits(b)));
	}
}
