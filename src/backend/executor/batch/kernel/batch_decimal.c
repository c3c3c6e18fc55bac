/*-------------------------------------------------------------------------
 *
 * batch_decimal.c
 *	  Kernels for numeric division, and for what is done with its results.
 *
 * See batch_decimal.h.  An argument of these kernels may be a vector of Decimals,
 * of kind BATCH_NUMERIC, or of stored numerics.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_decimal.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/batch_decimal.h"
#include "utils/builtins.h"

/*
 * Return the array that holds an expression's Decimals, by row number.
 */
Decimal *
BatchGetDecimalSpace(BatchExpr *expr)
{
	Assert(expr->type == INTERNALOID);
	if (unlikely(expr->state == NULL))
		expr->state = MemoryContextAlloc(expr->program->context,
										 (expr->scalar ? 1 : BATCH_MAX_ROWS) * sizeof(Decimal));
	return expr->state;
}

/* Get argument n for a row.  Returns false if the row has flags, or it does not fit. */
static pg_always_inline bool
get_decimal(const BatchExpr *expr, int n, Size row, Decimal *result)
{
	return likely(expr->result.flags[row] == 0) && BatchGetDecimal(expr->args[n], row, result);
}

static pg_always_inline bool
apply_operator(char op, Decimal a, Decimal b, Decimal *result)
{
	if (op == '*')
	{
		if (decimal_count_digits(decimal_abs(a.value)) +
			decimal_count_digits(decimal_abs(b.value)) > DECIMAL_MAX_DIGITS)
			return false;
		result->value = a.value * b.value;
		result->scale = a.scale + b.scale;
	}
	else
	{
		if (!decimal_align(&a, &b) || (op == '%' && b.value == 0))
			return false;
		result->value = op == '+' ? a.value + b.value : op == '-' ? a.value - b.value :
			a.value % b.value;
		result->scale = a.scale;
	}
	return decimal_is_valid(*result);
}

/*
 * kernel_arg is the operator: '+', '-', '*', '/' or '%'.
 */
void
batch_decimal_arithmetic(BatchExpr *expr, const SelectionVector *rows)
{
	Decimal		a;
	Decimal		b;

	if (expr->kernel_arg == '/')
		BatchDecimalLoop(expr, rows, get_decimal(expr, 0, i, &a) && get_decimal(expr, 1, i, &b) &&
						 decimal_divide(&a, &b, result));
	else
		BatchDecimalLoop(expr, rows, get_decimal(expr, 0, i, &a) && get_decimal(expr, 1, i, &b) &&
						 apply_operator(expr->kernel_arg, a, b, result));
}

static inline bool
apply_sign(char op, Decimal *number)
{
	if (op == '-' || (op == '@' && number->value < 0))
		number->value = -number->value;
	return true;
}

/*
 * kernel_arg is '-' for negation, '@' for the absolute value, or 0 to convert.
 */
void
batch_decimal_unary(BatchExpr *expr, const SelectionVector *rows)
{
	BatchDecimalLoop(expr, rows, get_decimal(expr, 0, i, result) && apply_sign(expr->kernel_arg, result));
}

void
batch_float_to_decimal(BatchExpr *expr, const SelectionVector *rows)
{
	BatchDecimalLoop(expr, rows, decimal_from_float8(expr->args[0]->result.values[i].f, result));
}

/*
 * Parse digits, with an optional minus sign and an optional fraction.  The input
 * functions of numerics and floats give such a string this value, and so do those
 * of integers if its scale is zero.  Returns false for all other strings.
 */
bool
BatchParseDecimal(const char *data, int size, Decimal *result)
{
	int			start = size > 0 && data[0] == '-';
	DecimalUInt magnitude = 0;

	if (size == start || size > DECIMAL_MAX_DIGITS)
		return false;

	result->scale = 0;
	for (int n = start; n < size; n++)
	{
		uint8		digit = data[n] - '0';

		if (likely(digit < 10))
			magnitude = magnitude * 10 + digit;
		else if (data[n] == '.' && result->scale == 0 && n + 1 < size)
			result->scale = size - n - 1;
		else
			return false;
	}

	/* A float has a negative zero. */
	result->value = start ? -(DecimalInt) magnitude : (DecimalInt) magnitude;
	return !start || magnitude != 0;
}

void
batch_text_to_decimal(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchVector *text = &expr->args[0]->result;

	BatchDecimalLoop(expr, rows, BatchParseDecimal(text->values[i].p, text->sizes[i], result));
}

/*
 * Write a number as numeric_out() does, into DECIMAL_STRING_SIZE bytes.  Returns
 * the length, which does not include the terminator.
 */
int
BatchFormatDecimal(Decimal number, char *buffer)
{
	DecimalUInt magnitude = decimal_abs(number.value);
	int			digit_count;
	int			length;
	char	   *next;

	if (number.scale == 0 && magnitude <= PG_INT64_MAX)
		return pg_lltoa(number.value, buffer);

	digit_count = Max(decimal_count_digits(magnitude), number.scale + 1);
	length = (number.value < 0) + digit_count + (number.scale > 0);
	next = buffer + length;
	*next = '\0';
	buffer[0] = '-';
	for (int n = 0; n < digit_count; n++)
	{
		if (n == number.scale && n > 0)
			*--next = '.';
		if (likely(magnitude <= PG_UINT64_MAX))
		{
			*--next = '0' + (uint64) magnitude % 10;
			magnitude = (uint64) magnitude / 10;
		}
		else
		{
			*--next = '0' + magnitude % 10;
			magnitude /= 10;
		}
	}
	return length;
}

void
batch_decimal_to_text(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_row(i, rows)
	{
		Decimal		number;
		char	   *buffer;

		if (get_decimal(expr, 0, i, &number) &&
			(buffer = BatchAllocate(expr, DECIMAL_STRING_SIZE)) != NULL)
		{
			expr->result.values[i].p = buffer;
			expr->result.sizes[i] = BatchFormatDecimal(number, buffer);
			continue;
		}
		BatchSetFallbackByRef(expr, i);
	}
}

void
batch_decimal_to_numeric(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_row(i, rows)
	{
		Decimal		number;

		if (get_decimal(expr, 0, i, &number))
			BatchStoreDatum(expr, i, decimal_to_datum(number));
		else
			BatchSetPlaceholder(expr, i);
	}
}

/*
 * A cast to an integer type.  If kernel_arg is set, the scale must be zero.
 */
void
batch_decimal_to_int(BatchExpr *expr, const SelectionVector *rows)
{
	int64		max = PG_INT64_MAX >> (64 - 8 * expr->result.typlen);

	foreach_row(i, rows)
	{
		Decimal		number;

		if (get_decimal(expr, 0, i, &number) &&
			(number.scale == 0 ||
			 (!expr->kernel_arg && decimal_round(&number, 0, DECIMAL_ROUND))) &&
			number.value <= max && number.value >= -max - 1)
			expr->result.values[i].i = number.value;
		else
			BatchSetFallback(expr, i);
	}
}

void
batch_decimal_to_float(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_row(i, rows)
	{
		char		buffer[DECIMAL_STRING_SIZE];
		Decimal		number;

		if (!get_decimal(expr, 0, i, &number))
			BatchSetFallback(expr, i);
		else if (!decimal_to_float8(number, &expr->result.values[i].f))
		{
			BatchFormatDecimal(number, buffer);
			expr->result.values[i].f = strtod(buffer, NULL);
		}
	}
}

/*
 * Round to the scale in args[1], which is a scalar, or else to an integer.
 * kernel_arg is the DecimalRounding.  If there is an args[2], that is the most
 * digits that the result may have.  The result is of kind BATCH_NUMERIC.
 */
void
batch_decimal_round(BatchExpr *expr, const SelectionVector *rows)
{
	int64		scale = expr->args[1] ? expr->args[1]->result.values[0].i : 0;
	int64		precision = expr->args[2] ? expr->args[2]->result.values[0].i : PG_INT32_MAX;
	DecimalUInt limit = precision <= BATCH_MAX_SCALE ? BatchPowersOfTen[precision] : PG_INT64_MAX;
	bool		fits = scale >= -BATCH_MAX_SCALE && scale <= BATCH_MAX_SCALE;

	expr->result.scale = fits ? Max(scale, 0) : 0;
	foreach_row(i, rows)
	{
		Decimal		number;

		expr->result.sizes[i] = expr->result.scale;
		if (fits && get_decimal(expr, 0, i, &number) &&
			decimal_round(&number, scale, expr->kernel_arg) && decimal_abs(number.value) < limit)
			expr->result.values[i].i = number.value;
		else
			BatchSetFallback(expr, i);
	}
}

/*
 * A comparison; kernel_arg has its outcomes.
 */
void
batch_decimal_compare(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_row(i, rows)
	{
		Decimal		a;
		Decimal		b;

		if (get_decimal(expr, 0, i, &a) && get_decimal(expr, 1, i, &b) && decimal_align(&a, &b))
			expr->result.values[i].i = BatchOutcomeIn((a.value > b.value) - (a.value < b.value),
													  expr->kernel_arg);
		else
			BatchSetFallback(expr, i);
	}
}
