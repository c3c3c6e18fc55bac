/*-------------------------------------------------------------------------
 *
 * batch_compile.h
 *	  Compile Expr trees into batch programs.
 *
 * See src/backend/executor/batch/README.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/batch_compile.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef BATCH_COMPILE_H
#define BATCH_COMPILE_H

#include "executor/batch_kernel.h"

/* Why a node does some or all of its work a row at a time. */
typedef enum BatchUnsupportedReason
{
	BATCH_SUPPORTED,
	BATCH_UNSUPPORTED_FUNCTION, /* has no kernel; comes with its OID */
	BATCH_UNSUPPORTED_TYPE,		/* likewise */
	BATCH_UNSUPPORTED_COLLATION,	/* likewise */
	BATCH_UNSUPPORTED_PATTERN,
	BATCH_UNSUPPORTED_SUBPLAN,
	BATCH_UNSUPPORTED_COLUMN,
	BATCH_UNSUPPORTED_EXPRESSION,
	BATCH_UNSUPPORTED_SIZE,
	BATCH_UNSUPPORTED_MEMORY,
	BATCH_UNSUPPORTED_INPUT,
	BATCH_UNSUPPORTED_AGGREGATION,
} BatchUnsupportedReason;

/* The state of compiling one program, whose context must be current. */
typedef struct BatchCompiler
{
	BatchProgram *program;
	PlanState  *node;			/* that the program is for */

	/* The caller sets these, for the Vars of the expressions that follow. */
	RowBatch  **input;			/* where the batch will be, at run time */
	RowBatch  **inner_input;	/* likewise for INNER_VAR */
	TupleDesc	scan_desc;		/* to check Vars against, or NULL */

	int			max_exprs;
	int			cost;			/* of all expressions, in simple kernels */
	int			max_skippable;	/* of what an OR or a CASE may not need */
	BatchExpr  *case_value;		/* while compiling a CASE */
	List	   *conditions;		/* on what is being compiled */

	/* The first failure. */
	BatchUnsupportedReason reason;
	Oid			reason_oid;
} BatchCompiler;

/* batch_compile.c: functions that return a BatchExpr give NULL on failure */
extern void BatchCompilerInit(BatchCompiler *compiler, BatchProgram *program);
extern bool BatchCompilerNeedsMoreRows(BatchCompiler *compiler);
extern BatchExpr *BatchCompileFail(BatchCompiler *compiler,
								   BatchUnsupportedReason reason, Oid oid);
extern bool BatchVarIsValid(BatchCompiler *compiler, Var *var);
extern BatchExpr *BatchCompile(BatchCompiler *compiler, Expr *expr);
extern BatchExpr *BatchCompileIf(BatchCompiler *compiler, Expr *expr,
								 BatchExpr *test, bool expected_result);
extern BatchExpr *BatchCompileAsText(BatchCompiler *compiler, Expr *expr);
extern BatchExpr *BatchMakeExprLike(BatchCompiler *compiler, BatchExpr *like);
extern BatchExpr *BatchMakeInput(BatchCompiler *compiler, TupleDesc desc,
								 AttrNumber attnum);
extern BatchExpr *BatchMakeLeaf(BatchCompiler *compiler, BatchKernelId kernel,
								Oid type, const void *source, int kernel_arg);
extern BatchExpr *BatchMakeExpr(BatchCompiler *compiler, BatchKernelId kernel,
								Oid type, int64 kernel_arg, Oid collation,
								int nargs, BatchExpr *const *args);
extern BatchExpr *BatchMakeConst(BatchCompiler *compiler, Oid type, Datum value,
								 bool isnull);
extern BatchExpr *BatchMakeCase(BatchCompiler *compiler, BatchExpr *condition,
								BatchExpr *then, BatchExpr *otherwise);
extern BatchExpr *BatchMakeNullUnlessReached(BatchCompiler *compiler, BatchExpr *compiled);
extern BatchExpr *BatchMakeNullTest(BatchCompiler *compiler, BatchExpr *arg,
									bool negate);
extern BatchExpr *BatchMakeCall(BatchCompiler *compiler, Oid funcid, Oid type,
								Oid collation, int nargs, BatchExpr **args);
extern bool BatchCollationIsUsable(BatchCompiler *compiler, Oid collation,
								   bool ordering);

/* batch_compile_hash.c */
extern BatchExpr *BatchCompileSubPlan(BatchCompiler *compiler, SubPlan *subplan);

/* Conversions of a function's arguments, before its kernel sees them. */
typedef enum BatchConversion
{
	BATCH_AS_GIVEN,
	BATCH_TRIMMED,				/* all lose their trailing blanks */
	BATCH_AS_TIMESTAMP,			/* a date becomes a timestamp */
	BATCH_AS_TIMESTAMPTZ,		/* a date or timestamp becomes a timestamptz */
} BatchConversion;

/* A call of an SQL function, whose arguments have been compiled. */
typedef struct BatchCall
{
	const struct BatchFunction *function;
	Oid			type;			/* of the result */
	Oid			collation;
	int			nargs;
	BatchExpr  *args[BATCH_MAX_ARGS];
} BatchCall;

/* A kernel_arg that tells a "compile" function to exchange the two arguments. */
#define BATCH_COMMUTED	(-1)

/* How to compute an SQL function. */
typedef struct BatchFunction
{
	Oid			funcid;
	BatchKernelId kernel;
	int			kernel_arg;
	BatchConversion conversion;

	/* If set, this makes the expression, which need not be one kernel. */
	BatchExpr  *(*compile) (BatchCompiler *compiler, BatchCall *call);
} BatchFunction;

/* batch_compile.c */
extern BatchExpr *BatchMakeKernelCall(BatchCompiler *compiler, BatchCall *call);
extern BatchExpr *BatchMakeGenericCall(BatchCompiler *compiler, Oid funcid,
									   const BatchCall *call);

/* batch_compile_array.c */
extern BatchExpr *BatchCompileArrayCompare(BatchCompiler *compiler, BatchCall *call);
extern BatchExpr *BatchMakeArraySearch(BatchCompiler *compiler, BatchExpr *key,
									   BatchExpr *array);
extern BatchExpr *BatchCompileArraySubscript(BatchCompiler *compiler, SubscriptingRef *expr);
extern BatchExpr *BatchCompileRangeCompare(BatchCompiler *compiler, BatchCall *call);

/* batch_compile_jsonb.c */
extern BatchExpr *BatchCompileJsonbCall(BatchCompiler *compiler, BatchCall *call);
extern BatchExpr *BatchCompileJsonbAccess(BatchCompiler *compiler, BatchCall *call);
extern BatchExpr *BatchCompileJsonbCast(BatchCompiler *compiler, BatchCall *call);
extern BatchExpr *BatchCompileBoolInput(BatchCompiler *compiler, BatchCall *call);
extern BatchExpr *BatchCompileJsonbSubscript(BatchCompiler *compiler, SubscriptingRef *expr);

/* batch_compile_numeric.c */
extern BatchExpr *BatchGetDecimals(BatchExpr *expr);
extern BatchExpr *BatchMakeNumeric(BatchCompiler *compiler, BatchExpr *decimals);
extern BatchExpr *BatchMakeDecimalCase(BatchCompiler *compiler, BatchExpr *condition,
									   BatchExpr *then, BatchExpr *otherwise);
extern BatchExpr *BatchCompileDecimalCall(BatchCompiler *compiler, BatchCall *call);
extern BatchExpr *BatchCompileNumericCall(BatchCompiler *compiler, BatchCall *call);
extern BatchExpr *BatchCompileNumericCompare(BatchCompiler *compiler, BatchCall *call);
extern BatchExpr *BatchCompileNumericTypmod(BatchCompiler *compiler, BatchCall *call);
extern BatchExpr *BatchCompileNumberInput(BatchCompiler *compiler, BatchCall *call);

/* batch_compile_regex.c */
extern BatchExpr *BatchCompileRegex(BatchCompiler *compiler, BatchCall *call);

/* batch_compile_text.c */
extern BatchExpr *BatchCompileLike(BatchCompiler *compiler, BatchCall *call);
extern BatchExpr *BatchCompileILike(BatchCompiler *compiler, BatchCall *call);
extern BatchExpr *BatchCompileTextCat(BatchCompiler *compiler, BatchCall *call);
extern BatchExpr *BatchCompileConcat(BatchCompiler *compiler, FuncExpr *call);

/* batch_functions.c */
extern const BatchFunction *BatchLookUpFunction(Oid funcid);
extern Oid	BatchLookUpLessThan(Oid type);

#endif							/* BATCH_COMPILE_H */
