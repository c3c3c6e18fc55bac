/*-------------------------------------------------------------------------
 *
 * batch_compile_jsonb.c
 *	  Compile the functions on jsonb.
 *
 * Kernels work on references to values; see kernel/batch_jsonb.c.  An argument that
 * ends with an encoder is replaced by what that encodes.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/compiler/batch_compile_jsonb.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/batch_compile.h"

static BatchExpr *
make_unary(BatchCompiler *compiler, BatchKernelId kernel, Oid type, int kernel_arg, BatchExpr *arg)
{
	return BatchMakeExpr(compiler, kernel, type, kernel_arg, InvalidOid, 1, &arg);
}

/* Return the references for an expression of type jsonb, which may be NULL. */
static BatchExpr *
make_refs(BatchCompiler *compiler, BatchExpr *jsonb)
{
	if (jsonb != NULL && jsonb->kernel == KERNEL_JSONB_BUILD)
		return jsonb->args[0];
	return make_unary(compiler, KERNEL_JSONB_ROOT, INTERNALOID, 0, jsonb);
}

/*
 * A function whose kernel takes references for its first argument, and for the
 * second if that is a jsonb too.
 */
BatchExpr *
BatchCompileJsonbCall(BatchCompiler *compiler, BatchCall *call)
{
	BatchKernelId kernel = call->function->kernel;
	bool		is_commuted = call->function->kernel_arg == BATCH_COMMUTED;
	BatchExpr  *second = call->args[!is_commuted];

	call->args[0] = make_refs(compiler, call->args[is_commuted]);
	if (kernel == KERNEL_JSONB_CONTAINS || kernel == KERNEL_JSONB_EQUAL)
		call->args[1] = make_refs(compiler, second);
	return BatchMakeKernelCall(compiler, call);
}

/*
 * A function whose kernel finds a value, which is returned as jsonb or as text.
 */
BatchExpr *
BatchCompileJsonbAccess(BatchCompiler *compiler, BatchCall *call)
{
	Oid			type = call->type;

	call->type = INTERNALOID;
	return make_unary(compiler, type == JSONBOID ? KERNEL_JSONB_BUILD : KERNEL_JSONB_TO_TEXT,
					  type, 0, BatchCompileJsonbCall(compiler, call));
}

/*
 * A cast to a number.  Its kernel converts the Decimals.
 */
BatchExpr *
BatchCompileJsonbCast(BatchCompiler *compiler, BatchCall *call)
{
	call->args[0] = make_unary(compiler, KERNEL_JSONB_TO_DECIMAL, INTERNALOID, false,
							   make_refs(compiler, call->args[0]));
	return BatchMakeKernelCall(compiler, call);
}

/*
 * The input function of boolean, which need not make the text of a JSON value.
 */
BatchExpr *
BatchCompileBoolInput(BatchCompiler *compiler, BatchCall *call)
{
	if (call->args[0]->kernel != KERNEL_JSONB_TO_TEXT)
		return BatchMakeKernelCall(compiler, call);
	return make_unary(compiler, KERNEL_JSONB_TO_BOOL, BOOLOID, true, call->args[0]->args[0]);
}

BatchExpr *
BatchCompileJsonbSubscript(BatchCompiler *compiler, SubscriptingRef *expr)
{
	BatchExpr  *args[2] = {make_refs(compiler, BatchCompile(compiler, expr->refexpr))};

	foreach_ptr(Expr, subscript, expr->refupperindexpr)
	{
		args[1] = BatchCompileAsText(compiler, subscript);
		args[0] = BatchMakeExpr(compiler, KERNEL_JSONB_SUBSCRIPT, INTERNALOID, 0, InvalidOid, 2, args);
	}
	return make_unary(compiler, KERNEL_JSONB_BUILD, JSONBOID, 0, args[0]);
}
