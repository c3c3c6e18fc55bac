/*-------------------------------------------------------------------------
 *
 * batch_program.c
 *	  Batch programs, and the state that all those of a query share.
 *
 * A query can have a program for each of thousands of partitions, and each can
 * have large operands.  They all allocate below one memory context, which has
 * one limit.  Work that does not fit is left to the interpreter.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_program.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/batch.h"
#include "executor/batch_kernel.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

/* The memory limit if work_mem is lower, in kilobytes. */
#define MIN_MEMORY_LIMIT_KB		8192

/*
 * Return the query's shared state, creating it on the first call.
 */
static BatchQueryState *
get_query_state(EState *estate)
{
	if (estate->es_batch_state == NULL)
	{
		int			param_count = list_length(estate->es_plannedstmt->paramExecTypes);
		BatchQueryState *state =
			MemoryContextAllocZero(estate->es_query_cxt,
								   offsetof(BatchQueryState, param_versions) +
								   param_count * sizeof(uint64));

		state->context = AllocSetContextCreate(estate->es_query_cxt,
											   "Batch execution",
											   ALLOCSET_SMALL_SIZES);
		state->memory_limit = Max(work_mem, MIN_MEMORY_LIMIT_KB) * (Size) 1024;
		state->param_count = param_count;
		estate->es_batch_state = state;
	}
	return estate->es_batch_state;
}

/*
 * Create an empty program, in a memory context of its own.
 */
BatchProgram *
BatchProgramCreate(EState *estate, uint64 row_count, bool eager)
{
	BatchQueryState *query_state = get_query_state(estate);
	MemoryContext context = AllocSetContextCreate(query_state->context,
												  "Batch program",
												  ALLOCSET_DEFAULT_MINSIZE,
												  ALLOCSET_DEFAULT_INITSIZE,
												  64 * 1024);
	BatchProgram *program = MemoryContextAllocZero(context, sizeof(BatchProgram));

	program->context = context;
	program->scratch_context = AllocSetContextCreate(context, "Batch scratch",
													 ALLOCSET_DEFAULT_SIZES);
	program->estate = estate;
	program->query_state = query_state;
	program->has_grown = true;
	program->row_count = row_count;
	program->eager = eager;
	program->timezone = GetDateNameSettings();
	return program;
}

/*
 * Return whether "size" more bytes would fit within the query's limit.
 */
bool
BatchMemoryIsAvailable(BatchQueryState *state, uint64 size)
{
	return MemoryContextMemAllocated(state->context, true) + size <=
		state->memory_limit;
}

/*
 * Return whether a program that has finished a scan may be kept for the next
 * one.  Such programs must leave memory for those that are running.
 */
bool
BatchProgramCanBeKept(BatchProgram *program)
{
	BatchQueryState *state = program->query_state;

	if (!program->has_grown)
		return true;
	program->has_grown = false;
	return MemoryContextMemAllocated(state->context, true) -
		MemoryContextMemAllocated(program->context, true) <=
		state->memory_limit / 2;
}

/*
 * Record that the PARAM_EXEC parameters in "changed" may have new values.
 *
 * A new value can have the address of the old one, so programs cannot detect
 * the change by comparing Datums.  They compare these counters too.
 */
void
ExecBatchInvalidateParams(EState *estate, Bitmapset *changed)
{
	BatchQueryState *state = estate->es_batch_state;
	int			paramid = -1;

	while ((paramid = bms_next_member(changed, paramid)) >= 0)
	{
		Assert(paramid < state->param_count);
		state->param_versions[paramid]++;
	}
}

static BatchKind
get_type_kind(Form_pg_type type)
{
	switch (type->oid)
	{
		case BOOLOID:
		case INT2OID:
		case INT4OID:
		case INT8OID:
		case OIDOID:
		case DATEOID:
		case TIMEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
		case ANYENUMOID:
			return BATCH_INT;
		case FLOAT4OID:
		case FLOAT8OID:
			return BATCH_FLOAT;
		case NUMERICOID:
			return BATCH_NUMERIC;
		case TEXTOID:
		case VARCHAROID:
		case BPCHAROID:
		case UUIDOID:
			return BATCH_BYTES;
	}
	return type->typtype == TYPTYPE_ENUM ? BATCH_INT : BATCH_RAW;
}

/*
 * Look up a type, or the base type of a domain.  Unlike the functions in
 * lsyscache.c, this returns false if the type does not exist.
 */
bool
BatchLookUpType(Oid type, BatchType *result)
{
	while (OidIsValid(type))
	{
		HeapTuple	tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
		Form_pg_type form;

		if (!HeapTupleIsValid(tuple))
			break;

		form = (Form_pg_type) GETSTRUCT(tuple);
		result->base_type = type;
		result->kind = get_type_kind(form);
		result->typlen = form->typlen;
		result->typbyval = form->typbyval;
		result->typalign = form->typalign;
		result->element_type = IsTrueArrayType(form) ? form->typelem : InvalidOid;
		result->typinput = form->typinput;
		result->typoutput = form->typoutput;
		type = form->typtype == TYPTYPE_DOMAIN ? form->typbasetype : InvalidOid;
		ReleaseSysCache(tuple);

		if (!OidIsValid(type))
			return true;
	}
	return false;
}
