/*-------------------------------------------------------------------------
 *
 * batch_compile_numeric.c
 *	  Compile the functions on numerics.
 *
 * An expression of type numeric is normally of kind BATCH_NUMERIC.  One that needs
 * more digits is computed as Decimals, and ends with an encoder and a decoder.  The
 * functions here look through those two, which are then never evaluated.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/compiler/batch_compile_numeric.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/batch_compile.h"
#include "executor/batch_decimal.h"

/*
 * Return the expression that has the Decimals of a numeric, or NULL if it has none.
 */
BatchExpr *
BatchGetDecimals(BatchExpr *expr)
{
	expr = BatchSkipDecoder(expr);
	return expr->kernel == KERNEL_DECIMAL_TO_NUMERIC ? expr->args[0] : NULL;
}

/*
 * Make a numeric from an expression that has Decimals, or is NULL.
 */
BatchExpr *
BatchMakeNumeric(BatchCompiler *compiler, BatchExpr *decimals)
{
	return BatchMakeExpr(compiler, KERNEL_DECIMAL_TO_NUMERIC, NUMERICOID, 0, InvalidOid,
						 1, &decimals);
}

/* Return a numeric in the form that has the most digits at no extra cost. */
static BatchExpr *
get_operand(BatchExpr *expr)
{
	BatchExpr  *source = BatchSkipConversions(expr);

	return expr->scalar || source->kernel != KERNEL_INPUT ? source : expr;
}

static bool
has_decimal_argument(const BatchCall *call)
{
	for (int n = 0; n < call->nargs; n++)
	{
		if (BatchGetDecimals(call->args[n]) != NULL)
			return true;
	}
	return false;
}

/* Make an expression that runs a kernel of batch_decimal.c on a call's arguments. */
static BatchExpr *
make_decimal_call(BatchCompiler *compiler, BatchCall *call, BatchKernelId kernel, Oid type)
{
	for (int n = 0; n < call->nargs; n++)
	{
		if (call->args[n] == NULL)
			return NULL;
		if (call->args[n]->type == NUMERICOID)
			call->args[n] = get_operand(call->args[n]);
	}
	return BatchMakeExpr(compiler, kernel, type, call->function->kernel_arg, InvalidOid,
						 call->nargs, call->args);
}

/*
 * A function whose kernel takes numerics of any form, or makes Decimals.
 */
BatchExpr *
BatchCompileDecimalCall(BatchCompiler *compiler, BatchCall *call)
{
	BatchKernelId kernel = call->function->kernel;

	if (kernel == KERNEL_DECIMAL_ROUND && call->nargs > 1 && !call->args[1]->scalar)
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_FUNCTION, call->function->funcid);
	if (call->type != NUMERICOID || kernel == KERNEL_DECIMAL_ROUND)
		return make_decimal_call(compiler, call, kernel, call->type);
	return BatchMakeNumeric(compiler, make_decimal_call(compiler, call, kernel, INTERNALOID));
}

/*
 * A function whose kernel takes only BATCH_NUMERIC, and has a slower twin that
 * takes Decimals.
 */
BatchExpr *
BatchCompileNumericCall(BatchCompiler *compiler, BatchCall *call)
{
	BatchKernelId kernel = call->function->kernel;

	if (!has_decimal_argument(call))
		return BatchMakeKernelCall(compiler, call);
	if (kernel == KERNEL_NUMERIC_TO_FLOAT)
		return make_decimal_call(compiler, call, KERNEL_DECIMAL_TO_FLOAT, call->type);
	kernel = call->nargs == 1 ? KERNEL_DECIMAL_UNARY : KERNEL_DECIMAL_ARITHMETIC;
	return BatchMakeNumeric(compiler, make_decimal_call(compiler, call, kernel, INTERNALOID));
}

BatchExpr *
BatchCompileNumericCompare(BatchCompiler *compiler, BatchCall *call)
{
	bool		is_commuted = call->args[0]->scalar;
	BatchExpr  *args[2] = {call->args[is_commuted], get_operand(call->args[!is_commuted])};
	int			outcomes = call->function->kernel_arg;

	if (args[0]->scalar || !args[1]->scalar || BatchGetDecimals(args[0]) != NULL)
		return has_decimal_argument(call) ?
			make_decimal_call(compiler, call, KERNEL_DECIMAL_COMPARE, BOOLOID) :
			BatchMakeKernelCall(compiler, call);

	if (is_commuted)
		outcomes = (outcomes & BATCH_EQ) | (outcomes & BATCH_LT ? BATCH_GT : 0) |
			(outcomes & BATCH_GT ? BATCH_LT : 0);
	return BatchMakeExpr(compiler, KERNEL_NUMERIC_COMPARE_SCALAR, BOOLOID, outcomes,
						 InvalidOid, 2, args);
}

/*
 * A cast to numeric(precision, scale).
 */
BatchExpr *
BatchCompileNumericTypmod(BatchCompiler *compiler, BatchCall *call)
{
	const Const *typmod = call->args[1]->source;
	int			precision;
	int			scale;

	if (call->args[1]->kernel != KERNEL_SCALAR || !IsA(typmod, Const) || typmod->constisnull ||
		!numeric_parse_typmod(DatumGetInt32(typmod->constvalue), &precision, &scale) || scale < 0)
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_FUNCTION, call->function->funcid);

	call->args[1] = BatchMakeConst(compiler, INT4OID, Int32GetDatum(scale), false);
	call->args[2] = BatchMakeConst(compiler, INT4OID, Int32GetDatum(precision), false);
	call->nargs = 3;
	return make_decimal_call(compiler, call, KERNEL_DECIMAL_ROUND, NUMERICOID);
}

/*
 * The input function of a number.  Its kernel, if any, converts the Decimals.
 */
BatchExpr *
BatchCompileNumberInput(BatchCompiler *compiler, BatchCall *call)
{
	BatchExpr  *string = call->args[0];

	/* A JSON number need not be converted to text and back. */
	if (string->kernel == KERNEL_JSONB_TO_TEXT)
		call->args[0] = BatchMakeExpr(compiler, KERNEL_JSONB_TO_DECIMAL, INTERNALOID, true,
									  InvalidOid, 1, string->args);
	else
		call->args[0] = BatchMakeExpr(compiler, KERNEL_TEXT_TO_DECIMAL, INTERNALOID, 0,
									  InvalidOid, 1, &string);
	return BatchMakeKernelCall(compiler, call);
}

/*
 * Return whether an expression could give a stored Datum, with a short header.  The
 * arms of a CASE are not examined.
 */
static bool
may_be_stored(BatchExpr *expr)
{
	expr = BatchSkipDecoder(expr);
	return expr->kernel == KERNEL_INPUT || expr->kernel == KERNEL_CASE ||
		expr->kernel == KERNEL_SEQUENCE ||
		(expr->kernel == KERNEL_SCALAR && IsA(expr->source, Param));
}

/*
 * If an arm of a numeric CASE has Decimals, return a CASE on Decimals.  Returns
 * NULL if not, or if the other arm may be a stored value, which must be kept as it is.
 */
BatchExpr *
BatchMakeDecimalCase(BatchCompiler *compiler, BatchExpr *condition, BatchExpr *then,
					 BatchExpr *otherwise)
{
	BatchExpr  *arms[2] = {then, otherwise};

	if (BatchGetDecimals(then) == NULL && BatchGetDecimals(otherwise) == NULL)
		return NULL;

	for (int n = 0; n < 2; n++)
	{
		if (may_be_stored(arms[n]))
			return NULL;
		arms[n] = get_operand(arms[n]);
		if (arms[n]->type != INTERNALOID)
			arms[n] = BatchMakeExpr(compiler, KERNEL_DECIMAL_UNARY, INTERNALOID, 0, InvalidOid,
									1, &arms[n]);
	}
	return BatchMakeNumeric(compiler, BatchMakeCase(compiler, condition, arms[0], arms[1]));
}
