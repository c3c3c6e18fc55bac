/*-------------------------------------------------------------------------
 *
 * batch_compile_text.c
 *	  Compile the text functions that are not just one kernel.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/compiler/batch_compile_text.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "executor/batch_compile.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

static BatchExpr *
make_text(BatchCompiler *compiler, const char *string)
{
	return BatchMakeConst(compiler, TEXTOID, CStringGetTextDatum(string), false);
}

/* Return false, and record the reason, if a pattern is known to be of no use. */
static bool
check_pattern(BatchCompiler *compiler, BatchExpr *expr)
{
	const Const *pattern = BatchSkipDecoder(expr)->source;
	bool		is_usable = expr->scalar;

	if (is_usable && pattern != NULL && IsA(pattern, Const) && !pattern->constisnull &&
		toast_raw_datum_size(pattern->constvalue) <= BLCKSZ)
	{
		text	   *value = DatumGetTextPP(pattern->constvalue);

		is_usable = BatchPatternIsUsable(VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));
	}
	if (!is_usable)
		BatchCompileFail(compiler, BATCH_UNSUPPORTED_PATTERN, InvalidOid);
	return is_usable;
}

BatchExpr *
BatchCompileLike(BatchCompiler *compiler, BatchCall *call)
{
	return check_pattern(compiler, call->args[1]) ? BatchMakeKernelCall(compiler, call) : NULL;
}

/*
 * ILIKE is LIKE on both arguments in lower case.
 */
BatchExpr *
BatchCompileILike(BatchCompiler *compiler, BatchCall *call)
{
	if (!check_pattern(compiler, call->args[1]))
		return NULL;
	for (int n = 0; n < 2; n++)
		call->args[n] = BatchMakeCall(compiler, F_LOWER_TEXT, TEXTOID, call->collation,
									  1, &call->args[n]);
	return BatchMakeKernelCall(compiler, call);
}

/*
 * A chain of "||" takes one kernel for as many operands as that can have.
 */
BatchExpr *
BatchCompileTextCat(BatchCompiler *compiler, BatchCall *call)
{
	BatchExpr  *left = call->args[0];
	BatchExpr  *right = call->args[1];

	if (left->kernel == KERNEL_CONCAT && left->args[BATCH_MAX_ARGS - 1] == NULL &&
		!left->scalar)
	{
		for (call->nargs = 0; left->args[call->nargs] != NULL; call->nargs++)
			call->args[call->nargs] = left->args[call->nargs];
		call->args[call->nargs++] = right;
	}
	return BatchMakeKernelCall(compiler, call);
}

/*
 * concat() and concat_ws(), which take any number of arguments of any type.
 */
BatchExpr *
BatchCompileConcat(BatchCompiler *compiler, FuncExpr *call)
{
	BatchExpr  *args[BATCH_MAX_ARGS];
	int			nargs = 0;

	if (call->funcvariadic)
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_FUNCTION, call->funcid);
	if (call->funcid == F_CONCAT)
		args[nargs++] = make_text(compiler, "");

	foreach_ptr(Const, arg, call->args)
	{
		if (nargs == BATCH_MAX_ARGS)
		{
			args[1] = BatchMakeExpr(compiler, KERNEL_CONCAT_WS, TEXTOID, true, InvalidOid,
									nargs, args);
			nargs = 2;
		}

		if (!IsA(arg, Const) || arg->consttype != UNKNOWNOID)
			args[nargs++] = BatchCompileAsText(compiler, (Expr *) arg);
		else if (arg->constisnull)
			args[nargs++] = BatchMakeConst(compiler, TEXTOID, (Datum) 0, true);
		else
			args[nargs++] = make_text(compiler, DatumGetCString(arg->constvalue));

		/* Only a NULL separator makes the kernel skip a row. */
		if (foreach_current_index(arg) == 0)
			args[0] = BatchMakeNullUnlessReached(compiler, args[0]);
	}
	return BatchMakeExpr(compiler, KERNEL_CONCAT_WS, TEXTOID, false, InvalidOid, nargs, args);
}
