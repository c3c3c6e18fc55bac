/*-------------------------------------------------------------------------
 *
 * batch_compile_hash.c
 *	  Compile the keys of hash tables, and hashed subplans.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/compiler/batch_compile_hash.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "executor/batch_compile.h"
#include "executor/batch_hash.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

/*
 * Return a BATCH_BYTES expression for the stored bytes of a by-reference value,
 * or NULL.  It falls back if the value is compressed or external.
 */
static BatchExpr *
make_stored_bytes(BatchCompiler *compiler, BatchExpr *expr)
{
	BatchExpr	like = {.kernel = KERNEL_DECODE_BYTES,.args = {expr},.type = expr->type};

	if (expr->result.kind == BATCH_BYTES)
		return expr;
	if (expr->result.kind != BATCH_RAW || expr->typbyval || expr->result.typlen < -1)
		return NULL;

	if ((expr = BatchMakeExprLike(compiler, &like)) != NULL)
		expr->result.kind = BATCH_BYTES;
	return expr;
}

/*
 * Set up a key that is hashed by "function".  Returns false if it cannot be.
 *
 * The functions listed here cannot fail for a value that is not toasted, and
 * their types' values are equal if their bytes are.  The converse need not hold.
 */
bool
BatchKeyInit(BatchKey *key, BatchCompiler *compiler, BatchExpr *expr,
			 FmgrInfo *function, Oid collation)
{
	if (expr == NULL)
		return false;

	key->expr = expr;
	key->function = function;
	key->collation = collation;
	key->method = BATCH_HASH_CALL;

	switch (function->fn_oid)
	{
		case F_HASHBOOL:
		case F_HASHINT2:
		case F_HASHINT4:
		case F_HASHOID:
		case F_HASHENUM:
		case F_HASHDATE:
			key->method = BATCH_HASH_INT32;
			break;
		case F_HASHINT8:
		case F_TIME_HASH:
		case F_TIMESTAMP_HASH:
		case F_TIMESTAMPTZ_HASH:
			key->method = BATCH_HASH_INT64;
			break;
		case F_UUID_HASH:
			key->method = BATCH_HASH_BYTES;
			break;
		case F_HASHTEXT:
		case F_HASHBPCHAR:
			if (!BatchCollationIsUsable(compiler, collation, false))
				return false;
			key->method = function->fn_oid == F_HASHTEXT ? BATCH_HASH_BYTES :
				BATCH_HASH_TRIMMED;
			break;
		case F_HASHFLOAT4:
		case F_HASHFLOAT8:
			key->method = BATCH_HASH_FLOAT;
			break;
		case F_HASH_NUMERIC:
			key->method = BATCH_HASH_NUMERIC;
			break;
		case F_HASHBYTEA:
		case F_HASHMACADDR:
		case F_HASHMACADDR8:
			key->method = BATCH_HASH_BYTES;
			expr = make_stored_bytes(compiler, expr);
			break;
		case F_HASHNAME:
			if (!BatchCollationIsUsable(compiler, collation, false))
				return false;
			expr = make_stored_bytes(compiler, expr);
			break;
		case F_HASHINET:
		case F_INTERVAL_HASH:
		case F_JSONB_HASH:
		case F_TIMETZ_HASH:
			expr = make_stored_bytes(compiler, expr);
			break;
		default:
			expr = NULL;
			break;
	}

	/* Types such as regclass borrow a hash function, but have no kernels. */
	if (expr == NULL || expr->result.kind == BATCH_RAW)
	{
		BatchCompileFail(compiler, BATCH_UNSUPPORTED_TYPE, key->expr->type);
		return false;
	}
	key->expr = expr;
	return true;
}

/*
 * Return the state that the interpreter uses for a subplan, or NULL if there can
 * be several.  Each would run the subplan, perhaps with different results.
 */
static SubPlanState *
find_subplan_state(PlanState *node, SubPlan *subplan)
{
	SubPlanState *result = NULL;

	/* Hashed aggregation initializes its expressions again when it spills. */
	if (IsA(node, AggState) && ((AggState *) node)->num_hashes > 0)
		return NULL;

	foreach_node(SubPlanState, state, node->subPlan)
	{
		if (state->subplan != subplan)
			continue;
		if (result != NULL)
			return NULL;
		result = state;
	}
	return result;
}

/* Compile the left argument of one of the operators of a hashed subplan. */
static bool
compile_subplan_key(BatchCompiler *compiler, OpExpr *test, BatchKey *key)
{
	BatchExpr  *left = BatchCompile(compiler, linitial(test->args));
	BatchType	right;
	Oid			left_function;
	Oid			right_function;
	FmgrInfo   *function;

	if (left == NULL)
		return false;

	/* Only integers and floats can be compared across types. */
	if (test->opno >= FirstGenbkiObjectId ||
		!get_op_hash_functions(test->opno, &left_function, &right_function) ||
		left_function >= FirstGenbkiObjectId ||
		!BatchLookUpType(exprType(lsecond(test->args)), &right) ||
		right.kind != left->result.kind ||
		(left_function != right_function &&
		 right.kind != BATCH_INT && right.kind != BATCH_FLOAT))
	{
		BatchCompileFail(compiler, BATCH_UNSUPPORTED_FUNCTION, test->opfuncid);
		return false;
	}

	function = palloc_object(FmgrInfo);
	fmgr_info(left_function, function);
	return BatchKeyInit(key, compiler, left, function, test->inputcollid);
}

/*
 * Compile a subplan, if it is hashed.  Returns NULL on failure.
 */
BatchExpr *
BatchCompileSubPlan(BatchCompiler *compiler, SubPlan *subplan)
{
	SubPlanState *node = find_subplan_state(compiler->node, subplan);
	BatchExpr	like = {.kernel = KERNEL_SUBPLAN,.type = BOOLOID,.source = subplan};
	BatchSubPlan *state;
	List	   *tests;
	bool		is_scalar = true;

	if (!subplan->useHashTable || node == NULL || node->numCols > BATCH_MAX_ARGS)
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_SUBPLAN, InvalidOid);

	like.state = state = palloc0_object(BatchSubPlan);
	state->node = node;
	tests = is_andclause(subplan->testexpr) ? ((BoolExpr *) subplan->testexpr)->args :
		list_make1(subplan->testexpr);
	Assert(list_length(tests) == node->numCols);

	for (int n = 0; n < node->numCols; n++)
	{
		if (!compile_subplan_key(compiler, list_nth_node(OpExpr, tests, n), &state->keys[n]))
			return NULL;
		like.args[n] = state->keys[n].expr;
		is_scalar &= like.args[n]->scalar;
	}

	/* A scalar result would be kept when the table is rebuilt. */
	if (is_scalar)
		return BatchCompileFail(compiler, BATCH_UNSUPPORTED_SUBPLAN, InvalidOid);
	return BatchMakeExprLike(compiler, &like);
}
