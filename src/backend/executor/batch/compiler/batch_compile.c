/*-------------------------------------------------------------------------
 *
 * batch_compile.c
 *	  Turn Expr trees into the expressions of a batch program.
 *
 * An expression compiles only if all its parts do.  If not, the compiler records
 * the reason.  Equal subexpressions are shared, so nothing is extracted or
 * computed twice.
 *
 * Compiling happens in mid-scan, when objects that the plan refers to may have
 * been dropped.  The interpreter would not notice, so no catalog lookup here may
 * raise an error.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/compiler/batch_compile.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/transam.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "executor/batch_compile.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"

/* Each expression takes a few kilobytes, and a stack frame when it is evaluated. */
#define MAX_EXPRS			500

/* Making an expression costs about as much as interpreting this many rows. */
#define ROWS_PER_EXPR		8

/* Up to this many comparisons are quicker than a hash table. */
#define SHORT_ARRAY			2

/* With more, the interpreter's hash table is quicker than a kernel for each. */
#define LONG_ARRAY			16

/*
 * Kernels compute every arm of an OR or a CASE for every row, while the
 * interpreter may need only the first.  If the others cost more than this many
 * simple kernels, it could be the quicker.
 */
#define MAX_SKIPPABLE		36

/* Each slow function that the interpreter cannot skip raises that by this much. */
#define SKIPPABLE_PER_FUNCTION	60

/* The interpreter reaches an expression only if "test" is, or is not, true. */
typedef struct BatchCondition
{
	BatchExpr  *test;
	bool		expected_result;
} BatchCondition;

/*
 * Prepare to add expressions to an empty program.  Unless that is eager, their
 * number is limited in proportion to the rows that have been interpreted.
 */
void
BatchCompilerInit(BatchCompiler *compiler, BatchProgram *program)
{
	Assert(CurrentMemoryContext == program->context);
	memset(compiler, 0, sizeof(BatchCompiler));
	compiler->program = program;
	compiler->max_skippable = MAX_SKIPPABLE;
	compiler->max_exprs = program->eager ? MAX_EXPRS :
		Min(program->row_count / ROWS_PER_EXPR, MAX_EXPRS);
}

/*
 * Return whether compiling ran into a limit that a higher row_count would raise.
 */
bool
BatchCompilerNeedsMoreRows(BatchCompiler *compiler)
{
	return list_length(compiler->program->exprs) == compiler->max_exprs &&
		compiler->max_exprs < MAX_EXPRS;
}

/*
 * Record why compiling fails, unless it has failed before, and return NULL.
 */
BatchExpr *
BatchCompileFail(BatchCompiler *compiler, BatchUnsupportedReason reason, Oid oid)
{
	if (compiler->reason == BATCH_SUPPORTED)
	{
		compiler->reason = reason;
		compiler->reason_oid = oid;
	}
	return NULL;
}

/* Compare two Const or Param nodes.  Large constants are taken to differ. */
static bool
scalars_are_equal(const Node *a, const Node *b)
{
	const Const *constant = (const Const *) a;

	if (IsA(a, Const) && constant->constlen == -1 && !constant->constisnull &&
		VARSIZE_ANY(DatumGetPointer(constant->constvalue)) > BLCKSZ)
		return a == b;
	return equal(a, b);
}

/* Return the program's expression that is like the given one, or NULL. */
static BatchExpr *
find_expr(BatchCompiler *compiler, const BatchExpr *like)
{
	foreach_ptr(BatchExpr, other, compiler->program->exprs)
	{
		if (other->kernel == like->kernel && other->kernel_arg == like->kernel_arg &&
			other->type == like->type && other->collation == like->collation &&
			memcmp(other->args, like->args, sizeof(like->args)) == 0 &&
			(like->kernel == KERNEL_SCALAR ?
			 scalars_are_equal(other->source, like->source) :
			 other->source == like->source))
			return other;
	}
	return NULL;
}

/* Add an expression like the given one to the program, or find that it has one. */
static BatchExpr *
add_expr(BatchCompiler *compiler, BatchExpr *like)
{
	bool		leaf = BatchKernelHas(like->kernel, KERNEL_IS_LEAF);
	BatchType	type;
	BatchExpr  *compiled;

	if (!BatchLookUpType(like->type, &type))
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_EXPRESSION, InvalidOid);
	like->type = type.base_type;

	if ((compiled = find_expr(compiler, like)) != NULL)
		return compiled;
	if (list_length(compiler->program->exprs) >= compiler->max_exprs)
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_SIZE, InvalidOid);

	compiled = palloc_object(BatchExpr);
	*compiled = *like;
	compiled->program = compiler->program;
	compiled->typbyval = type.typbyval;
	compiled->input_kind = type.kind;
	compiled->result.flags = BatchNoFlags;
	compiled->result.typlen = type.typlen;
	compiled->result.kind = (leaf || BatchKernelHas(like->kernel, KERNEL_RETURNS_DATUM)) &&
		type.kind != BATCH_INT && type.kind != BATCH_FLOAT ? BATCH_RAW : type.kind;

	if (compiled->kernel == KERNEL_MASK)
		compiled->input_kind = compiled->result.kind = compiled->args[0]->result.kind;

	/* An input column's arrays are those of the batch. */
	if (compiled->kernel != KERNEL_INPUT)
	{
		compiled->result.values = compiled->own_values = palloc0_array(BatchValue, BATCH_MAX_ROWS);
		compiled->result.sizes = compiled->own_sizes = palloc0_array(int32, BATCH_MAX_ROWS);
		compiled->own_flags = palloc0_array(uint8, BATCH_MAX_ROWS);
	}
	if (BatchKernelHas(compiled->kernel, KERNEL_IS_DECODER))
		compiled->result.origin = &compiled->args[0]->result;

	compiled->scalar = !leaf || BatchKernelHas(compiled->kernel, KERNEL_IS_SCALAR);
	compiled->uses_timezone = BatchKernelHas(compiled->kernel, KERNEL_USES_TIMEZONE);
	compiled->variable = compiled->uses_timezone ||
		(compiled->kernel == KERNEL_SCALAR && IsA(compiled->source, Param) &&
		 ((const Param *) compiled->source)->paramkind == PARAM_EXEC);
	for (int n = 0; n < BATCH_MAX_ARGS && compiled->args[n] != NULL; n++)
	{
		compiled->scalar &= compiled->args[n]->scalar;
		compiled->uses_timezone |= compiled->args[n]->uses_timezone;
		compiled->variable |= compiled->args[n]->variable;
	}

	if (!compiled->scalar)
	{
		compiler->cost += BatchKernels[compiled->kernel].cost;
		if (compiler->conditions == NIL && BatchKernelHas(compiled->kernel, KERNEL_PROJECTS_ROWS))
			compiler->max_skippable += SKIPPABLE_PER_FUNCTION;
	}
	compiled->program->uses_timezone |= compiled->uses_timezone;
	compiled->program->exprs = lappend(compiled->program->exprs, compiled);
	return compiled;
}

/*
 * Make an expression with up to three arguments.
 */
static BatchExpr *
make_expr(BatchCompiler *compiler, BatchKernelId kernel, Oid type, int64 kernel_arg,
		  Oid collation, BatchExpr *a, BatchExpr *b, BatchExpr *c)
{
	BatchExpr	like = {
		.kernel = kernel,
		.args = {a, b, c},
		.kernel_arg = kernel_arg,
		.collation = collation,
		.type = type,
	};

	return add_expr(compiler, &like);
}

/* Return an expression, or if its type needs one an expression that decodes it. */
static BatchExpr *
add_decoder(BatchCompiler *compiler, BatchExpr *expr)
{
	if (expr == NULL || expr->input_kind == expr->result.kind)
		return expr;

	return make_expr(compiler, expr->input_kind == BATCH_NUMERIC ?
					 KERNEL_DECODE_NUMERIC : KERNEL_DECODE_BYTES,
					 expr->type, 0, InvalidOid, expr, NULL, NULL);
}

/*
 * Make an expression with no arguments, and its decoder.
 */
BatchExpr *
BatchMakeLeaf(BatchCompiler *compiler, BatchKernelId kernel, Oid type,
			  const void *source, int kernel_arg)
{
	BatchExpr	like = {
		.kernel = kernel,
		.kernel_arg = kernel_arg,
		.type = type,
		.source = source,
	};

	return add_decoder(compiler, add_expr(compiler, &like));
}

/*
 * Make an expression with the kernel, arguments, type, source and state of "like".
 */
BatchExpr *
BatchMakeExprLike(BatchCompiler *compiler, BatchExpr *like)
{
	return add_expr(compiler, like);
}

BatchExpr *
BatchMakeConst(BatchCompiler *compiler, Oid type, Datum value, bool isnull)
{
	BatchType	info;

	if (!BatchLookUpType(type, &info))
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_EXPRESSION, InvalidOid);
	return BatchMakeLeaf(compiler, KERNEL_SCALAR, type,
						 makeConst(type, -1, InvalidOid, info.typlen, value,
								   isnull, info.typbyval), 0);
}

/*
 * This and the functions below give NULL if an argument is NULL.
 */
BatchExpr *
BatchMakeCase(BatchCompiler *compiler, BatchExpr *condition, BatchExpr *then,
			  BatchExpr *otherwise)
{
	BatchExpr  *result;

	if (condition == NULL || then == NULL || otherwise == NULL)
		return NULL;
	if ((result = BatchMakeDecimalCase(compiler, condition, then, otherwise)) != NULL)
		return result;
	return make_expr(compiler, KERNEL_CASE, then->type, 0, InvalidOid,
					 condition, then, otherwise);
}

static BatchExpr *
make_sequence(BatchCompiler *compiler, BatchExpr *before, BatchExpr *result)
{
	if (before == NULL || result == NULL)
		return NULL;
	return make_expr(compiler, KERNEL_SEQUENCE, result->type, 0, InvalidOid,
					 BatchSkipConversions(before), result, NULL);
}

static BatchExpr *
make_boolean_op(BatchCompiler *compiler, bool is_or, BatchExpr *a, BatchExpr *b)
{
	if (a == NULL || b == NULL)
		return NULL;
	return make_expr(compiler, KERNEL_BOOLEAN_OP, BOOLOID, is_or, InvalidOid,
					 a, b, NULL);
}

static BatchExpr *
make_not(BatchCompiler *compiler, BatchExpr *arg)
{
	return arg ? make_expr(compiler, KERNEL_NOT, BOOLOID, 0, InvalidOid, arg,
						   NULL, NULL) : NULL;
}

BatchExpr *
BatchMakeNullTest(BatchCompiler *compiler, BatchExpr *arg, bool negate)
{
	if (arg == NULL)
		return NULL;
	return make_expr(compiler, KERNEL_NULL_TEST, BOOLOID, negate, InvalidOid,
					 BatchSkipConversions(arg), NULL, NULL);
}

static BatchExpr *
make_bool(BatchCompiler *compiler, bool value)
{
	return BatchMakeConst(compiler, BOOLOID, BoolGetDatum(value), false);
}

static BatchExpr *
make_test(BatchCompiler *compiler, Oid funcid, Oid collation, BatchExpr *a,
		  BatchExpr *b)
{
	BatchExpr  *args[2] = {a, b};

	return BatchMakeCall(compiler, funcid, BOOLOID, collation, 2, args);
}

/* Refuse an expression if the interpreter may skip too much of what it adds to "cost". */
static BatchExpr *
limit_skippable(BatchCompiler *compiler, BatchExpr *compiled, int cost)
{
	if (compiled != NULL && compiler->cost - cost > compiler->max_skippable)
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_SIZE, InvalidOid);
	return compiled;
}

/*
 * Compile an expression that the interpreter evaluates only for some rows.
 */
BatchExpr *
BatchCompileIf(BatchCompiler *compiler, Expr *expr,
			   BatchExpr *test, bool expected_result)
{
	BatchCondition condition = {test, expected_result};
	int			cost = compiler->cost;
	BatchExpr  *compiled;

	if (test == NULL)
		return NULL;

	compiler->conditions = lappend(compiler->conditions, &condition);
	compiled = BatchCompile(compiler, expr);
	compiler->conditions = list_delete_last(compiler->conditions);
	return limit_skippable(compiler, compiled, cost);
}

/*
 * Make a value NULL for the rows for which what is being compiled will not be
 * used.  That spares a costly kernel from doing more than the interpreter.
 */
BatchExpr *
BatchMakeNullUnlessReached(BatchCompiler *compiler, BatchExpr *compiled)
{
	BatchExpr  *reached = NULL;

	if (compiled == NULL || compiler->conditions == NIL)
		return compiled;

	foreach_ptr(BatchCondition, condition, compiler->conditions)
	{
		if ((reached = make_expr(compiler, KERNEL_REACHED, BOOLOID, condition->expected_result,
								 InvalidOid, condition->test, reached, NULL)) == NULL)
			return NULL;
	}
	return make_expr(compiler, KERNEL_MASK, compiled->type, 0, InvalidOid, compiled, reached, NULL);
}

/*
 * Make an expression that runs a kernel on "args", and its decoder.  Returns NULL
 * if an argument is NULL, or the kernel cannot use the collation.
 */
BatchExpr *
BatchMakeExpr(BatchCompiler *compiler, BatchKernelId kernel, Oid type,
			  int64 kernel_arg, Oid collation, int nargs, BatchExpr *const *args)
{
	BatchExpr	like = {.kernel = kernel,.kernel_arg = kernel_arg,.type = type};
	bool		needs_mask = BatchKernelHas(kernel, KERNEL_IS_COSTLY);

	Assert(nargs <= BATCH_MAX_ARGS);
	for (int n = 0; n < nargs; n++)
	{
		if ((like.args[n] = args[n]) == NULL)
			return NULL;
	}

	if (BatchKernelHas(kernel, KERNEL_USES_COLLATION))
	{
		like.collation = collation;
		if (!BatchCollationIsUsable(compiler, collation,
									BatchKernelHas(kernel, KERNEL_USES_ORDERING)))
			return NULL;
	}

	/* A function takes any numeric, not only those that can be decoded. */
	for (int n = 0; n < nargs && kernel == KERNEL_CALL; n++)
	{
		if (like.args[n]->type == NUMERICOID)
			like.args[n] = BatchSkipDecoder(like.args[n]);
	}

	/*
	 * One NULL argument is enough to make the kernel skip a row.  That is of
	 * no use if the program computes the expression for all rows anyway.
	 */
	needs_mask &= find_expr(compiler, &like) == NULL;
	for (int n = 0; n < nargs && needs_mask; n++)
	{
		needs_mask = args[n]->scalar;
		if (!needs_mask &&
			(like.args[n] = BatchMakeNullUnlessReached(compiler, like.args[n])) == NULL)
			return NULL;
	}

	return add_decoder(compiler, add_expr(compiler, &like));
}

/*
 * Can kernels test strings for equality, or if "ordering" also sort them and
 * convert their case, under this collation?  ICU has to convert strings that are
 * not in UTF-8, which can fail.
 */
bool
BatchCollationIsUsable(BatchCompiler *compiler, Oid collation, bool ordering)
{
	/* If the interpreter has had no need of it by now, it may never. */
	pg_locale_t locale = pg_locale_if_open(collation);

	if (locale != NULL && locale->deterministic &&
		(!ordering || locale->provider != COLLPROVIDER_ICU ||
		 GetDatabaseEncoding() == PG_UTF8))
		return true;

	BatchCompileFail(compiler, BATCH_UNSUPPORTED_COLLATION, collation);
	return false;
}

static BatchExpr *
convert_argument(BatchCompiler *compiler, BatchExpr *arg, BatchConversion conversion)
{
	Oid			funcid = InvalidOid;
	Oid			type = arg->type;

	if (conversion == BATCH_TRIMMED)
		funcid = F_TEXT_BPCHAR, type = TEXTOID;
	else if (conversion == BATCH_AS_TIMESTAMP && type == DATEOID)
		funcid = F_TIMESTAMP_DATE, type = TIMESTAMPOID;
	else if (conversion == BATCH_AS_TIMESTAMPTZ && type == DATEOID)
		funcid = F_TIMESTAMPTZ_DATE, type = TIMESTAMPTZOID;
	else if (conversion == BATCH_AS_TIMESTAMPTZ && type == TIMESTAMPOID)
		funcid = F_TIMESTAMPTZ_TIMESTAMP, type = TIMESTAMPTZOID;

	return OidIsValid(funcid) ? BatchMakeCall(compiler, funcid, type,
											  InvalidOid, 1, &arg) : arg;
}

/*
 * Make the expression for a call that is one kernel, as its table entry says.
 */
BatchExpr *
BatchMakeKernelCall(BatchCompiler *compiler, BatchCall *call)
{
	const BatchFunction *function = call->function;

	return BatchMakeExpr(compiler, function->kernel, call->type, function->kernel_arg,
						 call->collation, call->nargs, call->args);
}

/*
 * Make the expression for a function that has no kernel of its own.
 */
BatchExpr *
BatchMakeGenericCall(BatchCompiler *compiler, Oid funcid, const BatchCall *call)
{
	const BatchCallable *callable = BatchLookUpCallable(funcid);

	if (callable == NULL)
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_FUNCTION, funcid);

	/* A polymorphic function could run the code of a user's type. */
	for (int n = 0; n < call->nargs; n++)
	{
		BatchExpr  *arg = call->args[n];

		if (arg->type >= FirstGenbkiObjectId ||
			(arg->result.kind == BATCH_RAW && arg->typbyval))
			return BatchCompileFail(compiler, BATCH_UNSUPPORTED_TYPE, arg->type);
	}

	return BatchMakeExpr(compiler,
						 callable->uses_collation ? KERNEL_COLLATED_CALL : KERNEL_CALL,
						 call->type, funcid, call->collation, call->nargs, call->args);
}

/*
 * Make the expression for a call of a function that returns "type".  Returns NULL
 * if an argument is NULL.  Text takes the place of an I/O function's cstring.
 */
BatchExpr *
BatchMakeCall(BatchCompiler *compiler, Oid funcid, Oid type, Oid collation,
			  int nargs, BatchExpr **args)
{
	const BatchFunction *function = BatchLookUpFunction(funcid);
	BatchCall	call = {function, type, collation, nargs};

	Assert(nargs <= BATCH_MAX_ARGS);
	for (int n = 0; n < nargs; n++)
	{
		if (args[n] == NULL)
			return NULL;
		if (type == CSTRINGOID || args[n]->type == CSTRINGOID)
			return BatchCompileFail(compiler, BATCH_UNSUPPORTED_FUNCTION, funcid);
		call.args[n] = function == NULL ? args[n] :
			convert_argument(compiler, args[n], function->conversion);
		if (call.args[n] == NULL)
			return NULL;
	}

	if (function == NULL)
		return BatchMakeGenericCall(compiler, funcid, &call);
	return function->compile ? function->compile(compiler, &call) :
		BatchMakeKernelCall(compiler, &call);
}

/*
 * Return whether a Var is a user column that has the type that the plan expects.
 * The interpreter reports a stale plan.
 */
bool
BatchVarIsValid(BatchCompiler *compiler, Var *var)
{
	Form_pg_attribute attr;

	if (var->varattno < 1 || var->varreturningtype != VAR_RETURNING_DEFAULT)
		return false;
	if (compiler->scan_desc == NULL)
		return true;
	if (var->varattno > compiler->scan_desc->natts)
		return false;

	attr = TupleDescAttr(compiler->scan_desc, var->varattno - 1);
	return !attr->attisdropped && attr->atttypid == var->vartype &&
		attr->attgenerated != ATTRIBUTE_GENERATED_VIRTUAL;
}

/*
 * Make the expression for a column of the input, whose row type is "desc".
 */
BatchExpr *
BatchMakeInput(BatchCompiler *compiler, TupleDesc desc, AttrNumber attnum)
{
	return BatchMakeLeaf(compiler, KERNEL_INPUT,
						 TupleDescAttr(desc, attnum - 1)->atttypid,
						 compiler->input, attnum - 1);
}

static BatchExpr *
compile_var(BatchCompiler *compiler, Var *var)
{
	if (!BatchVarIsValid(compiler, var))
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_COLUMN, InvalidOid);
	return BatchMakeLeaf(compiler, KERNEL_INPUT, var->vartype,
						 var->varno == INNER_VAR ? compiler->inner_input :
						 compiler->input, var->varattno - 1);
}

static BatchExpr *
compile_call(BatchCompiler *compiler, Oid funcid, Oid type,
			 Oid collation, List *args)
{
	BatchExpr  *nodes[BATCH_MAX_ARGS];

	if (list_length(args) > BATCH_MAX_ARGS)
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_FUNCTION, funcid);

	foreach_ptr(Expr, arg, args)
	{
		if ((nodes[foreach_current_index(arg)] = BatchCompile(compiler,
															  arg)) == NULL)
			return NULL;
	}
	return BatchMakeCall(compiler, funcid, type, collation, list_length(args),
						 nodes);
}

/* The elements of an array, as expressions, unless they are unknown or many. */
static List *
array_elements(Expr *expr)
{
	List	   *elements = NIL;

	if (IsA(expr, ArrayExpr) && !((ArrayExpr *) expr)->multidims)
		return ((ArrayExpr *) expr)->elements;

	if (IsA(expr, Const) && !((Const *) expr)->constisnull &&
		toast_raw_datum_size(((Const *) expr)->constvalue) <= BLCKSZ)
	{
		ArrayType  *array = DatumGetArrayTypeP(((Const *) expr)->constvalue);
		BatchType	type;
		Datum	   *values;
		bool	   *nulls;
		int			count;

		if (ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) > LONG_ARRAY ||
			!BatchLookUpType(ARR_ELEMTYPE(array), &type))
			return NIL;
		deconstruct_array(array, ARR_ELEMTYPE(array), type.typlen, type.typbyval,
						  type.typalign, &values, &nulls, &count);
		for (int n = 0; n < count; n++)
			elements = lappend(elements,
							   makeConst(ARR_ELEMTYPE(array), -1, InvalidOid,
										 type.typlen, values[n], nulls[n],
										 type.typbyval));
	}

	return elements;
}

/* Can batch_in_set() do this comparison with the elements of an array? */
static bool
is_set_comparison(BatchExpr *test, bool any, BatchExpr *element)
{
	BatchKernelId conversion = test->args[1]->kernel;

	if (test->kernel_arg != (any ? BATCH_EQ : BATCH_LT | BATCH_GT))
		return false;

	/* The only conversion that it does is to trim char(n). */
	if (test->kernel == KERNEL_BYTES_COMPARE || test->kernel == KERNEL_TEXT_EQUAL)
		return (conversion == KERNEL_TRIM) == (element->type == BPCHAROID);
	return conversion == KERNEL_SCALAR &&
		(test->kernel == KERNEL_INT_COMPARE || test->kernel == KERNEL_ENUM_COMPARE);
}

/* ANY or ALL becomes a lookup in a set if it can, or else an OR or AND. */
static BatchExpr *
compile_array_op(BatchCompiler *compiler,
				 ScalarArrayOpExpr *expr)
{
	Expr	   *array = lsecond(expr->args);
	List	   *elements = array_elements(array);
	BatchExpr  *arg = BatchCompile(compiler, linitial(expr->args));
	BatchExpr  *result = NULL;

	if (!IsA(array, ArrayExpr) && (elements == NIL ||
								   list_length(elements) > SHORT_ARRAY))
	{
		Oid			type = get_base_element_type(exprType((Node *) array));
		BatchExpr  *set = BatchCompile(compiler, array);
		BatchExpr  *element = BatchMakeConst(compiler, type, (Datum) 0, true);
		BatchExpr  *test = make_test(compiler, expr->opfuncid,
									 expr->inputcollid, arg, element);

		if (set == NULL || test == NULL)
			return NULL;

		if (!set->scalar && is_set_comparison(test, expr->useOr, element))
		{
			result = BatchMakeArraySearch(compiler, test->args[0], set);
			return expr->useOr ? result : make_not(compiler, result);
		}
		if (is_set_comparison(test, expr->useOr, element))
		{
			BatchExpr  *key = test->args[0];
			bool		hashed = OidIsValid(expr->hashfuncid);

			/* A linear search is costly. */
			if (!hashed && elements == NIL &&
				(key = BatchMakeNullUnlessReached(compiler, key)) == NULL)
				return NULL;
			return make_expr(compiler, KERNEL_IN_SET, BOOLOID,
							 (expr->useOr ? 0 : BATCH_SET_NEGATE) |
							 (hashed ? BATCH_SET_HASHED : 0),
							 InvalidOid, key, set, NULL);
		}
	}

	if (elements == NIL)
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_EXPRESSION, InvalidOid);

	foreach_ptr(Expr, element, elements)
	{
		BatchExpr  *value = BatchCompile(compiler, element);
		BatchExpr  *test = make_test(compiler, expr->opfuncid,
									 expr->inputcollid, arg, value);

		result = result ? make_boolean_op(compiler, expr->useOr, result, test) :
			test;

		/* The interpreter builds the whole array first. */
		if (!IsA(element, Const))
			result = make_sequence(compiler, value, result);
		if (result == NULL)
			break;
	}
	return result;
}

static BatchExpr *
compile_bool(BatchCompiler *compiler, BoolExpr *expr)
{
	BatchExpr  *result = BatchCompile(compiler, linitial(expr->args));
	int			cost = compiler->cost;

	if (expr->boolop == NOT_EXPR)
		return make_not(compiler, result);

	for (int n = 1; n < list_length(expr->args) && result != NULL; n++)
	{
		bool		is_or = expr->boolop == OR_EXPR;
		BatchExpr  *done = is_or ? result : make_not(compiler, result);
		Expr	   *arm = list_nth(expr->args, n);

		result = make_boolean_op(compiler, is_or, result,
								 BatchCompileIf(compiler, arm, done, false));
	}
	return limit_skippable(compiler, result, cost);
}

static BatchExpr *
compile_bool_test(BatchCompiler *compiler, BooleanTest *expr)
{
	BoolTestType type = expr->booltesttype;
	BatchExpr  *arg = BatchCompile(compiler, expr->arg);
	bool		negate = type == IS_NOT_TRUE || type == IS_NOT_FALSE ||
		type == IS_NOT_UNKNOWN;

	if (type == IS_UNKNOWN || type == IS_NOT_UNKNOWN)
		return BatchMakeNullTest(compiler, arg, negate);
	if (type == IS_FALSE || type == IS_NOT_FALSE)
		arg = make_not(compiler, arg);
	return BatchMakeCase(compiler, arg, make_bool(compiler, !negate),
						 make_bool(compiler, negate));
}

/* A CASE from its nth WHEN on.  "value" is what those compare with, if any. */
static BatchExpr *
compile_when(BatchCompiler *compiler, CaseExpr *expr, int n,
			 BatchExpr *value)
{
	BatchExpr  *outer_value = compiler->case_value;
	BatchCondition condition = {.expected_result = false};
	CaseWhen   *when;
	BatchExpr  *then;
	BatchExpr  *otherwise;

	if (n == list_length(expr->args))
		return BatchCompile(compiler, expr->defresult);

	when = list_nth(expr->args, n);
	compiler->case_value = value;
	condition.test = BatchCompile(compiler, when->expr);
	compiler->case_value = outer_value;

	then = BatchCompileIf(compiler, when->result, condition.test, true);
	if (then == NULL)
		return NULL;

	compiler->conditions = lappend(compiler->conditions, &condition);
	otherwise = compile_when(compiler, expr, n + 1, value);
	compiler->conditions = list_delete_last(compiler->conditions);
	return BatchMakeCase(compiler, condition.test, then, otherwise);
}

static BatchExpr *
compile_case(BatchCompiler *compiler, CaseExpr *expr)
{
	BatchExpr  *value = compiler->case_value;
	BatchExpr  *result;
	int			cost;

	if (expr->arg != NULL &&
		(value = BatchCompile(compiler, expr->arg)) == NULL)
		return NULL;

	cost = compiler->cost;
	result = limit_skippable(compiler,
							 compile_when(compiler, expr, 0, value), cost);
	return expr->arg ? make_sequence(compiler, value, result) : result;
}

/* A COALESCE from its nth argument on. */
static BatchExpr *
compile_coalesce(BatchCompiler *compiler, CoalesceExpr *expr,
				 int n)
{
	BatchExpr  *first = BatchCompile(compiler, list_nth(expr->args, n));
	BatchCondition condition = {.expected_result = false};
	BatchExpr  *rest;
	int			cost;

	if (n + 1 == list_length(expr->args))
		return first;
	if ((condition.test = BatchMakeNullTest(compiler, first, true)) == NULL)
		return NULL;

	cost = compiler->cost;
	compiler->conditions = lappend(compiler->conditions, &condition);
	rest = compile_coalesce(compiler, expr, n + 1);
	compiler->conditions = list_delete_last(compiler->conditions);
	return BatchMakeCase(compiler, condition.test, first,
						 limit_skippable(compiler, rest, cost));
}

/* IS DISTINCT FROM and NULLIF. */
static BatchExpr *
compile_null_op(BatchCompiler *compiler, OpExpr *expr)
{
	BatchExpr  *a = BatchCompile(compiler, linitial(expr->args));
	BatchExpr  *b = BatchCompile(compiler, lsecond(expr->args));
	BatchExpr  *same = make_test(compiler, expr->opfuncid, expr->inputcollid, a,
								 b);

	if (same == NULL)
		return NULL;
	if (IsA(expr, NullIfExpr))
		return BatchMakeCase(compiler, same, BatchMakeConst(compiler, a->type,
															(Datum) 0, true), a);

	return BatchMakeCase(compiler, same, make_bool(compiler, false),
						 make_boolean_op(compiler, true,
										 BatchMakeNullTest(compiler, a, true),
										 BatchMakeNullTest(compiler, b, true)));
}

/* GREATEST and LEAST, which keep the first of equal values. */
static BatchExpr *
compile_min_max(BatchCompiler *compiler, MinMaxExpr *expr)
{
	Oid			less_than = BatchLookUpLessThan(expr->minmaxtype);
	BatchExpr  *result = NULL;

	if (!OidIsValid(less_than))
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_TYPE, expr->minmaxtype);

	foreach_ptr(Expr, arg, expr->args)
	{
		BatchExpr  *value = BatchCompile(compiler, arg);
		bool		is_least = expr->op == IS_LEAST;

		if (result != NULL)
		{
			BatchExpr  *is_better = make_test(compiler, less_than, expr->inputcollid,
											  is_least ? value : result,
											  is_least ? result : value);

			value = BatchMakeCase(compiler,
								  make_boolean_op(compiler, true,
												  BatchMakeNullTest(compiler, result, false),
												  is_better),
								  value, result);
		}
		if ((result = value) == NULL)
			break;
	}
	return result;
}

/*
 * Return an expression as the text that its type's output function makes.
 */
BatchExpr *
BatchCompileAsText(BatchCompiler *compiler, Expr *expr)
{
	BatchExpr  *value = BatchCompile(compiler, expr);
	BatchType	type;

	if (!BatchLookUpType(exprType((Node *) expr), &type))
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_EXPRESSION, InvalidOid);
	if (type.kind == BATCH_BYTES && type.typlen == -1)
		return value;
	return BatchMakeCall(compiler, type.typoutput, TEXTOID, InvalidOid, 1, &value);
}

/* A cast through text. */
static BatchExpr *
compile_io_cast(BatchCompiler *compiler, CoerceViaIO *expr)
{
	BatchExpr  *string = BatchCompileAsText(compiler, expr->arg);
	BatchType	type;

	/* A domain has an input function of its own. */
	if (!BatchLookUpType(expr->resulttype, &type) || type.base_type != expr->resulttype)
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_EXPRESSION, InvalidOid);

	/* The result must be a new value, not the stored one. */
	if (type.kind == BATCH_BYTES && type.typlen == -1)
		return string == NULL || string->kernel != KERNEL_DECODE_BYTES ? string :
			BatchCompileFail(compiler, BATCH_UNSUPPORTED_EXPRESSION, InvalidOid);
	return BatchMakeCall(compiler, type.typinput, type.base_type, InvalidOid, 1, &string);
}

/* Kernels tell these from others of their kind by the type of the expression. */
static bool
is_time_type(Oid type)
{
	return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID ||
		type == TIMEOID || type == INTERVALOID;
}

/* The expression keeps its type, so mind the casts that users can make. */
static BatchExpr *
compile_relabel(BatchCompiler *compiler, RelabelType *expr)
{
	BatchExpr  *arg = BatchCompile(compiler, expr->arg);
	BatchType	type;

	if (!BatchLookUpType(expr->resulttype, &type))
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_EXPRESSION, InvalidOid);
	if (arg != NULL && arg->type != type.base_type &&
		(arg->result.kind != type.kind || is_time_type(type.base_type)))
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_TYPE, arg->type);
	return arg;
}

/*
 * Compile an expression, whose Vars refer to the compiler's inputs.
 */
BatchExpr *
BatchCompile(BatchCompiler *compiler, Expr *expr)
{
	CHECK_FOR_INTERRUPTS();
	if (stack_is_too_deep())
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_SIZE, InvalidOid);

	switch (nodeTag(expr))
	{
		case T_Var:
			return compile_var(compiler, (Var *) expr);
		case T_Const:
		case T_Param:
			return BatchMakeLeaf(compiler, KERNEL_SCALAR,
								 exprType((Node *) expr), expr, 0);
		case T_FuncExpr:
			{
				FuncExpr   *call = (FuncExpr *) expr;

				if (call->funcid == F_CONCAT || call->funcid == F_CONCAT_WS)
					return BatchCompileConcat(compiler, call);
				return compile_call(compiler, call->funcid,
									call->funcresulttype,
									call->inputcollid, call->args);
			}
		case T_OpExpr:
			{
				OpExpr	   *call = (OpExpr *) expr;

				return compile_call(compiler, call->opfuncid,
									call->opresulttype,
									call->inputcollid, call->args);
			}
		case T_DistinctExpr:
		case T_NullIfExpr:
			return compile_null_op(compiler, (OpExpr *) expr);
		case T_ScalarArrayOpExpr:
			return compile_array_op(compiler, (ScalarArrayOpExpr *) expr);
		case T_BoolExpr:
			return compile_bool(compiler, (BoolExpr *) expr);
		case T_BooleanTest:
			return compile_bool_test(compiler, (BooleanTest *) expr);
		case T_NullTest:
			if (((NullTest *) expr)->argisrow)
				break;
			return BatchMakeNullTest(compiler, BatchCompile(compiler,
															((NullTest *) expr)->arg),
									 ((NullTest *) expr)->nulltesttype ==
									 IS_NOT_NULL);
		case T_CaseExpr:
			return compile_case(compiler, (CaseExpr *) expr);
		case T_CaseTestExpr:
			if (compiler->case_value == NULL)
				break;
			return compiler->case_value;
		case T_CoalesceExpr:
			return compile_coalesce(compiler, (CoalesceExpr *) expr, 0);
		case T_SubscriptingRef:
			{
				SubscriptingRef *subscript = (SubscriptingRef *) expr;

				if (subscript->refassgnexpr != NULL || subscript->reflowerindexpr != NIL)
					break;
				if (subscript->refcontainertype == JSONBOID)
					return BatchCompileJsonbSubscript(compiler, subscript);
				return BatchCompileArraySubscript(compiler, subscript);
			}
		case T_MinMaxExpr:
			return compile_min_max(compiler, (MinMaxExpr *) expr);
		case T_CoerceViaIO:
			return compile_io_cast(compiler, (CoerceViaIO *) expr);
		case T_RelabelType:
			return compile_relabel(compiler, (RelabelType *) expr);
		case T_SQLValueFunction:
			{
				SQLValueFunction *call = (SQLValueFunction *) expr;

				if (call->op != SVFOP_CURRENT_DATE &&
					call->op != SVFOP_CURRENT_TIMESTAMP &&
					call->op != SVFOP_LOCALTIMESTAMP)
					break;
				return make_expr(compiler, KERNEL_NOW, call->type, 0,
								 InvalidOid, NULL, NULL, NULL);
			}
		case T_SubPlan:
			return BatchCompileSubPlan(compiler, (SubPlan *) expr);
		default:
			break;
	}

	return BatchCompileFail(compiler, BATCH_UNSUPPORTED_EXPRESSION, InvalidOid);
}
