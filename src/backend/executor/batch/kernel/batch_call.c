/*-------------------------------------------------------------------------
 *
 * batch_call.c
 *	  Kernels that call built-in functions through the function manager.
 *
 * These are no faster than the interpreter's calls.  They let the rest of a clause,
 * and the nodes above it, stay in batches.  batch_callables.c lists the functions,
 * and the arguments for which they cannot fail.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_call.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/batch_kernel.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/miscnodes.h"
#include "utils/datum.h"
#include "utils/text_search.h"

/* Calls on longer values could take long, for rows that are never needed. */
#define MAX_ARGUMENT_SIZE	BLCKSZ

/* Verifying longer text that is not ASCII could take longer than the call. */
#define MAX_VERIFIED_SIZE	128

/* No valid input for the types that batch_call_input() parses need be longer. */
#define MAX_INPUT_LENGTH	127

/* The state of these kernels. */
typedef struct BatchCallState
{
	FmgrInfo	function;
	const BatchCallable *callable;	/* for batch_call() */
} BatchCallState;

/* Look up the function whose OID is kernel_arg, on first use. */
static BatchCallState *
get_call_state(BatchExpr *expr)
{
	BatchCallState *state = expr->state;

	if (unlikely(state == NULL))
	{
		MemoryContext context = expr->program->context;

		state = MemoryContextAlloc(context, sizeof(BatchCallState));
		fmgr_info_cxt(expr->kernel_arg, &state->function, context);
		Assert(state->function.fn_strict && !state->function.fn_retset);
		state->callable = BatchLookUpCallable(expr->kernel_arg);
		expr->state = state;
	}
	return state;
}

/*
 * Set a row's result, which is not decoded, to a copy of a Datum.  The row falls
 * back if there is no memory for that.
 */
void
BatchStoreDatum(BatchExpr *expr, int row, Datum datum)
{
	Size		size;
	char	   *copy;

	if (expr->result.kind != BATCH_RAW)
	{
		expr->result.values[row] = BatchValueFromDatum(&expr->result, datum, true, NULL);
		return;
	}

	Assert(!expr->typbyval);
	size = datumGetSize(datum, false, expr->result.typlen);
	if ((copy = BatchAllocate(expr, size)) != NULL)
		expr->result.values[row].p = memcpy(copy, DatumGetPointer(datum), size);
	else
		BatchSetFallbackByRef(expr, row);
}

/*
 * Get an argument for a row that has no flags.  Returns false unless a function
 * can use the value without fetching it, or finding it invalid in the encoding.
 */
static inline bool
get_argument(const BatchExpr *arg, int row, Datum *datum)
{
	const BatchVector *vector = &arg->result;
	const char *stored;

	if (vector->kind == BATCH_FLOAT && vector->typlen == sizeof(float8))
	{
		*datum = Float8GetDatum(vector->values[row].f);
		return true;
	}

	*datum = vector->kind == BATCH_RAW && vector->origin == NULL ?
		PointerGetDatum(vector->values[row].p) : BatchVectorGetDatum(vector, row);
	if (vector->typlen != -1)
		return true;

	stored = DatumGetPointer(*datum);
	if (VARATT_IS_EXTERNAL(stored) || VARATT_IS_COMPRESSED(stored) ||
		VARSIZE_ANY(stored) > MAX_ARGUMENT_SIZE)
		return false;
	if (vector->kind != BATCH_BYTES || text_is_ascii(vector->values[row].p, vector->sizes[row]))
		return true;
	return vector->sizes[row] <= MAX_VERIFIED_SIZE &&
		pg_verifymbstr(vector->values[row].p, vector->sizes[row], true);
}

/*
 * Call the function whose OID is kernel_arg, which is in BatchCallables[].
 */
void
batch_call(BatchExpr *expr, const SelectionVector *rows)
{
	LOCAL_FCINFO(fcinfo, BATCH_MAX_ARGS);
	BatchCallState *state = get_call_state(expr);
	int			nargs = state->function.fn_nargs;
	int			varying[BATCH_MAX_ARGS];
	int			varying_count = 0;
	bool		scalars_are_usable = true;

	InitFunctionCallInfoData(*fcinfo, &state->function, nargs, expr->collation,
							 NULL, NULL);
	for (int n = 0; n < nargs; n++)
	{
		BatchExpr  *arg = expr->args[n];

		fcinfo->args[n].isnull = false;
		if (!arg->scalar)
			varying[varying_count++] = n;
		else
			scalars_are_usable &= arg->result.flags[0] == 0 &&
				get_argument(arg, 0, &fcinfo->args[n].value);
	}

	foreach_costly_row(i, rows)
	{
		bool		is_safe = scalars_are_usable && expr->result.flags[i] == 0;
		Datum		result;

		for (int n = 0; n < varying_count && is_safe; n++)
			is_safe = get_argument(expr->args[varying[n]], i,
								   &fcinfo->args[varying[n]].value);
		if (!is_safe ||
			(state->callable->guard != NULL && !state->callable->guard(fcinfo->args)))
		{
			BatchSetFallbackByRef(expr, i);
			continue;
		}

		CHECK_FOR_INTERRUPTS();
		fcinfo->isnull = false;
		result = FunctionCallInvoke(fcinfo);
		if (unlikely(fcinfo->isnull))
		{
			BatchSetPlaceholder(expr, i);
			BatchSetNull(expr, i);
		}
		else if (expr->type == FLOAT8OID)
			expr->result.values[i].f = DatumGetFloat8(result);
		else
			BatchStoreDatum(expr, i, result);
	}
}

/*
 * Set a row's result by the input function whose OID is kernel_arg, from the text
 * in args[0].  The row falls back on a soft error.
 */
void
BatchCallInputFunction(BatchExpr *expr, int row)
{
	const BatchVector *string = &expr->args[0]->result;
	ErrorSaveContext escontext = {T_ErrorSaveContext};
	char		buffer[MAX_INPUT_LENGTH + 1];
	Datum		result;

	if (expr->result.flags[row] == 0 && string->sizes[row] <= MAX_INPUT_LENGTH)
	{
		memcpy(buffer, string->values[row].p, string->sizes[row]);
		buffer[string->sizes[row]] = '\0';
		if (InputFunctionCallSafe(&get_call_state(expr)->function, buffer, expr->type, -1,
								  (Node *) &escontext, &result))
		{
			BatchStoreDatum(expr, row, result);
			return;
		}
	}
	BatchSetFallbackByRef(expr, row);
}

/*
 * A cast from text, by the input function whose OID is kernel_arg.
 */
void
batch_call_input(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_costly_row(i, rows)
		BatchCallInputFunction(expr, i);
}

/*
 * Set a row's BATCH_BYTES result to a copy of a string.  The row falls back if
 * there is no memory for that.
 */
void
BatchStoreBytes(BatchExpr *expr, int row, const char *data, Size length)
{
	char	   *copy = BatchAllocate(expr, length);

	Assert(expr->result.kind == BATCH_BYTES);
	if (copy == NULL)
	{
		BatchSetFallbackByRef(expr, row);
		return;
	}
	expr->result.values[row].p = memcpy(copy, data, length);
	expr->result.sizes[row] = length;
}

/*
 * A cast to text, by the output function whose OID is kernel_arg.
 */
void
batch_call_output(BatchExpr *expr, const SelectionVector *rows)
{
	FmgrInfo   *function = &get_call_state(expr)->function;

	foreach_costly_row(i, rows)
	{
		const char *string;

		if (expr->result.flags[i] != 0)
		{
			BatchSetPlaceholder(expr, i);
			continue;
		}
		string = OutputFunctionCall(function, BatchVectorGetDatum(&expr->args[0]->result, i));
		BatchStoreBytes(expr, i, string, strlen(string));
	}
}
