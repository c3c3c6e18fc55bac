/*-------------------------------------------------------------------------
 *
 * batch_compile_array.c
 *	  Compile the operators on arrays and ranges.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/compiler/batch_compile_array.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/batch_compile.h"
#include "utils/range_int.h"

/* Look up an array's element type.  Returns false unless kernels can read it. */
static bool
get_element_type(BatchCompiler *compiler, BatchExpr *array, BatchType *element)
{
	BatchType	type;

	if (BatchLookUpType(array->type, &type) && BatchLookUpType(type.element_type, element) &&
		(element->kind == BATCH_INT || element->kind == BATCH_BYTES))
		return true;
	BatchCompileFail(compiler, BATCH_UNSUPPORTED_TYPE, array->type);
	return false;
}

/* Exchange a call's two arguments, if its table entry says so. */
static void
commute_arguments(BatchCall *call)
{
	BatchExpr  *first = call->args[0];

	if (call->function->kernel_arg == BATCH_COMMUTED)
	{
		call->args[0] = call->args[1];
		call->args[1] = first;
	}
}

/*
 * "&&", "@>" and "<@" on arrays.
 */
BatchExpr *
BatchCompileArrayCompare(BatchCompiler *compiler, BatchCall *call)
{
	BatchType	element;

	if (!get_element_type(compiler, call->args[0], &element) ||
		(element.typlen == -1 && !BatchCollationIsUsable(compiler, call->collation, false)))
		return NULL;
	if (element.base_type == BPCHAROID)
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_TYPE, call->args[0]->type);

	commute_arguments(call);
	return BatchMakeExpr(compiler, call->function->kernel, BOOLOID, element.typlen, InvalidOid,
						 2, call->args);
}

/*
 * Make the expression for key = ANY (array), where equal values have equal bytes.
 */
BatchExpr *
BatchMakeArraySearch(BatchCompiler *compiler, BatchExpr *key, BatchExpr *array)
{
	BatchExpr  *args[2] = {array, key};
	BatchType	element;

	if (!get_element_type(compiler, array, &element))
		return NULL;
	if (element.base_type == BPCHAROID)
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_TYPE, array->type);
	return BatchMakeExpr(compiler, KERNEL_ARRAY_SEARCH, BOOLOID, element.typlen, InvalidOid,
						 2, args);
}

/*
 * Fetch one element of an array by one subscript.
 */
BatchExpr *
BatchCompileArraySubscript(BatchCompiler *compiler, SubscriptingRef *expr)
{
	BatchExpr  *args[2];
	BatchType	element;

	if (list_length(expr->refupperindexpr) != 1)
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_EXPRESSION, InvalidOid);
	if ((args[0] = BatchCompile(compiler, expr->refexpr)) == NULL ||
		!get_element_type(compiler, args[0], &element))
		return NULL;

	args[1] = BatchCompile(compiler, linitial(expr->refupperindexpr));
	return BatchMakeExpr(compiler, KERNEL_ARRAY_ELEMENT, element.base_type, element.typlen,
						 InvalidOid, 2, args);
}

/*
 * "&&", "@>" and "<@" on ranges and their elements.
 */
BatchExpr *
BatchCompileRangeCompare(BatchCompiler *compiler, BatchCall *call)
{
	Oid			first_type = call->args[call->function->kernel_arg == BATCH_COMMUTED]->type;

	if (int_range_get_bound_size(first_type) == 0)
		return BatchMakeGenericCall(compiler, call->function->funcid, call);

	commute_arguments(call);
	return BatchMakeExpr(compiler, KERNEL_RANGE_COMPARE, BOOLOID, call->function->kernel_arg == 1,
						 InvalidOid, 2, call->args);
}
