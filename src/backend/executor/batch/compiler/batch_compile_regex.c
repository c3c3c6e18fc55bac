/*-------------------------------------------------------------------------
 *
 * batch_compile_regex.c
 *	  Compile the functions on regular expressions.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/compiler/batch_compile_regex.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/batch_compile.h"
#include "regex/regmatcher.h"

/* Return an expression's Const, if it is one, is not NULL, and is not toasted. */
static const Const *
get_plain_const(BatchExpr *expr)
{
	BatchExpr  *leaf = BatchSkipDecoder(expr);
	const Const *constant = leaf->source;

	if (leaf->kernel != KERNEL_SCALAR || !IsA(constant, Const) || constant->constisnull ||
		(constant->constlen == -1 &&
		 (VARATT_IS_EXTERNAL(DatumGetPointer(constant->constvalue)) ||
		  VARATT_IS_COMPRESSED(DatumGetPointer(constant->constvalue)))))
		return NULL;
	return constant;
}

/*
 * Does a pattern seem to have a back reference or lookaround constraint?  Then all
 * rows would fall back, and a residual clause is faster.  The answer may be wrong.
 */
static bool
regex_needs_interpreter(const text *pattern)
{
	const char *p = VARDATA_ANY(pattern);
	const char *end = p + Min(VARSIZE_ANY_EXHDR(pattern), BLCKSZ);

	for (; end - p >= 2; p += *p == '\\' ? 2 : 1)
	{
		if (p[0] == '\\' && p[1] >= '1' && p[1] <= '9')
			return true;
		if (end - p >= 3 && p[0] == '(' && p[1] == '?' &&
			(p[2] == '=' || p[2] == '!' || p[2] == '<'))
			return true;
	}
	return false;
}

/*
 * Make a call of a regular expression function.  The pattern must be a scalar.
 * Optional flags must be constant, and a start position or match number must be 1.
 */
BatchExpr *
BatchCompileRegex(BatchCompiler *compiler, BatchCall *call)
{
	const BatchFunction *function = call->function;
	int			nargs = function->kernel == KERNEL_REGEX_REPLACE ? 3 : 2;
	const Const *pattern = get_plain_const(call->args[1]);
	bool		is_supported = call->args[1]->scalar;
	int			cflags = REG_ADVANCED;
	bool		is_global = false;

	if (pattern != NULL && regex_needs_interpreter(DatumGetTextPP(pattern->constvalue)))
		is_supported = false;

	for (int n = nargs; n < call->nargs && is_supported; n++)
	{
		const Const *option = get_plain_const(call->args[n]);

		if (option == NULL)
			is_supported = false;
		else if (call->args[n]->type == INT4OID)
			is_supported = DatumGetInt32(option->constvalue) == 1;
		else
			is_supported = RE_parse_flags(DatumGetTextPP(option->constvalue),
										  &cflags, &is_global);
	}

	if (!is_supported || (is_global && function->kernel != KERNEL_REGEX_REPLACE))
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_FUNCTION, function->funcid);

	return BatchMakeExpr(compiler, function->kernel, call->type,
						 function->kernel_arg | cflags | (is_global ? BATCH_REGEX_GLOBAL : 0),
						 call->collation, nargs, call->args);
}
