/*-------------------------------------------------------------------------
 *
 * batch_text.c
 *	  Kernels that decode and compare text, varchar, char and uuid.
 *
 * Values are used where they lie, so those that are compressed or out of line
 * fall back.  Collations are deterministic; batch_functions.c sees to that.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_text.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_kernel.h"
#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"
#include "utils/varlena.h"

/* Reading this many bytes costs about as much as interpreting a row. */
#define BYTES_PER_ROW	16

/*
 * Find the bytes of stored values.
 */
void
batch_decode_bytes(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *raw = expr->args[0]->result.values;
	BatchValue *values = expr->result.values;
	int32	   *sizes = expr->result.sizes;
	int			typlen = expr->result.typlen;

	foreach_row(i, rows)
	{
		const char *value = raw[i].p;

		if (typlen > 0)
			sizes[i] = typlen;
		else if (likely(VARATT_IS_1B(value) && !VARATT_IS_1B_E(value)))
		{
			sizes[i] = VARSIZE_1B(value) - VARHDRSZ_SHORT;
			value = VARDATA_1B(value);
		}
		else if (VARATT_IS_4B_U(value))
		{
			sizes[i] = VARSIZE_4B(value) - VARHDRSZ;
			value = VARDATA_4B(value);
		}
		else
		{
			sizes[i] = 0;
			BatchSetFallback(expr, i);
		}
		values[i].p = value;
	}

	/*
	 * Kernels may read all of a scalar, to measure, trim or parse it, even if
	 * the interpreter never would.
	 */
	if (expr->scalar && !BatchCostIsAmortized(expr, sizes[0] / BYTES_PER_ROW))
	{
		sizes[0] = 0;
		BatchSetFallback(expr, 0);
	}
}

/*
 * The length of a string without its trailing blanks.
 */
int
BatchTrimmedLength(const char *data, int length)
{
	for (; length >= 8; length -= 8)
	{
		uint64		others = pg_ntoh64(BatchLastBytes(data, length)) ^
			UINT64CONST(0x2020202020202020);

		if (others != 0)
			return length - pg_rightmost_one_pos64(others) / 8;
	}

	while (length > 0 && data[length - 1] == ' ')
		length--;
	return length;
}

/*
 * Remove the padding of char(n).
 */
void
batch_trim(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *values = expr->result.values = expr->args[0]->result.values;
	const int32 *padded = expr->args[0]->result.sizes;
	int32	   *sizes = expr->result.sizes;

	foreach_row(i, rows)
		sizes[i] = BatchTrimmedLength(values[i].p, padded[i]);
}

/*
 * A comparison; kernel_arg has its outcomes.  uuid has no collation.
 */
void
batch_bytes_compare(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *a = expr->args[0]->result.values;
	const BatchValue *b = expr->args[1]->result.values;
	const int32 *asizes = expr->args[0]->result.sizes;
	const int32 *bsizes = expr->args[1]->result.sizes;
	BatchValue *values = expr->result.values;
	int			outcomes = expr->kernel_arg;

	if (outcomes == BATCH_EQ || outcomes == (BATCH_LT | BATCH_GT))
	{
		bool		negate = outcomes != BATCH_EQ;

		foreach_row(i, rows)
		{
			bool		equal = (asizes[i] == bsizes[i]) &
				(BatchLastBytes(a[i].p, asizes[i]) ==
				 BatchLastBytes(b[i].p, bsizes[i]));

			if (bsizes[i] > 8 && equal)
				equal = memcmp(a[i].p, b[i].p, bsizes[i] - 8) == 0;
			values[i].i = equal ^ negate;
		}
		return;
	}

	foreach_row(i, rows)
	{
		/* A flagged row may not be valid in the encoding. */
		if (expr->result.flags[i] == 0)
			values[i].i = BatchOutcomeIn(OidIsValid(expr->collation) ?
										 varstr_cmp(a[i].p, asizes[i], b[i].p,
													bsizes[i], expr->collation) :
										 memcmp(a[i].p, b[i].p, asizes[i]),
										 outcomes);
	}
}
