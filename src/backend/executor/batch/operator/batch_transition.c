/*-------------------------------------------------------------------------
 *
 * batch_transition.c
 *	  Kernels for the transition functions of aggregates.
 *
 * All these functions ignore NULL inputs, so a FILTER clause is compiled as a
 * CASE that gives NULL.  Rows are added in order, which floats need.
 *
 * In a node that combines partial states, an aggregate's transition function is
 * its combine function, and its argument is the partial state.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_transition.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "common/int.h"
#include "executor/batch_transition.h"
#include "utils/array.h"
#include "utils/float.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/varlena.h"

/*
 * Add a row by calling the transition function.
 */
void
BatchTransAdvanceRow(BatchTrans *trans, AggStatePerGroup state, int row)
{
	AggState   *aggstate = trans->aggstate;
	MemoryContext oldcontext =
		MemoryContextSwitchTo(aggstate->tmpcontext->ecxt_per_tuple_memory);

	if (trans->second_input != NULL)
	{
		NullableDatum *arg = &aggstate->pertrans[trans->transno].transfn_fcinfo->args[2];

		arg->value = BatchVectorGetDatum(&trans->second_input->result, row);
		arg->isnull = false;
	}
	ExecAggAdvanceValue(aggstate, trans->setno, trans->groups != NULL,
						&aggstate->pertrans[trans->transno], state,
						trans->input ? BatchVectorGetDatum(&trans->input->result, row) :
						(Datum) 0);
	MemoryContextSwitchTo(oldcontext);
}

/* This step leaves every row to the transition function. */
static inline bool
call_step(Datum *state, const BatchVector *input, Size row, const BatchTrans *trans)
{
	return false;
}

static inline bool
count_step(Datum *state, const BatchVector *input, Size row,
		   const BatchTrans *trans)
{
	*state = Int64GetDatum(DatumGetInt64(*state) + 1);
	return true;
}

static inline bool
int_sum_step(Datum *state, const BatchVector *input, Size row,
			 const BatchTrans *trans)
{
	*state = Int64GetDatum(DatumGetInt64(*state) + input->values[row].i);
	return true;
}

/* This combines the partial states of count() and of sums of integers. */
static inline bool
int8_add_step(Datum *state, const BatchVector *input, Size row,
			  const BatchTrans *trans)
{
	int64		sum;

	if (pg_add_s64_overflow(DatumGetInt64(*state), input->values[row].i, &sum))
		return false;
	*state = Int64GetDatum(sum);
	return true;
}

/* Here kernel_arg is the operator's character. */
static inline bool
bitwise_step(Datum *state, const BatchVector *input, Size row,
			 const BatchTrans *trans)
{
	Datum		value = input->typlen == 8 ? Int64GetDatum(input->values[row].i) :
		Int32GetDatum(input->values[row].i);

	*state = trans->kernel_arg == '&' ? *state & value :
		trans->kernel_arg == '|' ? *state | value : *state ^ value;
	return true;
}

static inline bool
any_value_step(Datum *state, const BatchVector *input, Size row,
			   const BatchTrans *trans)
{
	return true;
}

/* The elements of a state that is an array: one dimension, and no NULLs. */
static inline void *
get_elements(Datum state)
{
	return DatumGetPointer(state) + ARR_OVERHEAD_NONULLS(1);
}

static inline bool
int_avg_step(Datum *state, const BatchVector *input, Size row,
			 const BatchTrans *trans)
{
	int64	   *count_and_sum = get_elements(*state);

	count_and_sum[0]++;
	count_and_sum[1] += input->values[row].i;
	return true;
}

static inline bool
float4_sum_step(Datum *state, const BatchVector *input, Size row,
				const BatchTrans *trans)
{
	*state = Float4GetDatum(float4_pl(DatumGetFloat4(*state),
									  input->values[row].f));
	return true;
}

static inline bool
float8_sum_step(Datum *state, const BatchVector *input, Size row,
				const BatchTrans *trans)
{
	*state = Float8GetDatum(float8_pl(DatumGetFloat8(*state),
									  input->values[row].f));
	return true;
}

static inline bool
float_accum_step(Datum *state, const BatchVector *input, Size row,
				 const BatchTrans *trans)
{
	float8_accum_value(get_elements(*state), input->values[row].f);
	return true;
}

/*
 * For min and max, kernel_arg is -1 or 1: the result of comparing a better
 * value with the state.
 */
static inline bool
int_minmax_step(Datum *state, const BatchVector *input, Size row,
				const BatchTrans *trans)
{
	bool		wide = input->typlen == 8;
	int64		old = wide ? DatumGetInt64(*state) : DatumGetInt32(*state);
	int64		value = trans->kernel_arg > 0 ? Max(old, input->values[row].i) :
		Min(old, input->values[row].i);

	*state = wide ? Int64GetDatum(value) : Int32GetDatum(value);
	return true;
}

/* Of equal floats, such as the two zeroes, the later is kept. */
static inline bool
float_minmax_step(Datum *state, const BatchVector *input, Size row,
				  const BatchTrans *trans)
{
	bool		wide = input->typlen == 8;
	float8		old = wide ? DatumGetFloat8(*state) : DatumGetFloat4(*state);
	float8		value = input->values[row].f;

	if (!(trans->kernel_arg > 0 ? float8_gt(old, value) : float8_lt(old, value)))
		*state = wide ? Float8GetDatum(value) : Float4GetDatum(value);
	return true;
}

/* These four only find the rows that certainly change nothing. */
static inline bool
enum_minmax_step(Datum *state, const BatchVector *input, Size row,
				 const BatchTrans *trans)
{
	Oid			old = DatumGetObjectId(*state);
	Oid			value = input->values[row].i;

	return value == old || (((value | old) & 1) == 0 &&
							(value < old) == (trans->kernel_arg > 0));
}

static inline bool
inet_minmax_step(Datum *state, const BatchVector *input, Size row,
				 const BatchTrans *trans)
{
	Datum		comparison = DirectFunctionCall2(network_cmp,
												 BatchVectorGetDatum(input, row), *state);

	return BatchOutcomeIn(DatumGetInt32(comparison),
						  trans->kernel_arg > 0 ? BATCH_LT : BATCH_GT);
}

static inline bool
numeric_minmax_step(Datum *state, const BatchVector *input, Size row,
					const BatchTrans *trans)
{
	int64		value = input->values[row].i;
	int64		old;
	int			scale;

	/* The function expands a short header, whichever argument it returns. */
	if (VARATT_IS_SHORT(DatumGetPointer(*state)) ||
		!numeric_to_scaled(*state, &old, &scale) || scale > input->scale ||
		pg_mul_s64_overflow(old, BatchPowersOfTen[input->scale - scale], &old))
		return false;
	return value == old ? scale == input->sizes[row] :
		(value < old) == (trans->kernel_arg > 0);
}

/* Return whether BatchVectorGetDatum() would give a varlena with a short header. */
static inline bool
has_short_header(const BatchVector *vector, int row)
{
	vector = BatchVectorGetOrigin(vector, &row);
	return vector->kind == BATCH_RAW && VARATT_IS_SHORT(vector->values[row].p);
}

/* Here kernel_arg is doubled for char(n). */
static inline bool
text_minmax_step(Datum *state, const BatchVector *input, Size row,
				 const BatchTrans *trans)
{
	const char *value = input->values[row].p;
	int			length = input->sizes[row];
	const char *old = DatumGetPointer(*state);
	int			old_length;

	if (VARATT_IS_EXTERNAL(old) || VARATT_IS_COMPRESSED(old))
		return false;
	old_length = VARSIZE_ANY_EXHDR(old);
	old = VARDATA_ANY(old);

	/*
	 * Of equal texts the later is kept, whose header may be of the other
	 * size.
	 */
	if (BatchBytesEqual(value, length, old, old_length))
		return has_short_header(input, row) ==
			VARATT_IS_SHORT(DatumGetPointer(*state));

	if (abs(trans->kernel_arg) == 2)
	{
		length = BatchTrimmedLength(value, length);
		old_length = BatchTrimmedLength(old, old_length);
	}
	return BatchOutcomeIn(varstr_cmp(value, length, old, old_length,
									 trans->aggstate->pertrans[trans->transno].aggCollation),
						  trans->kernel_arg > 0 ? BATCH_LT : BATCH_GT);
}

#define TRANS_KERNEL(name) \
static void \
name##_kernel(BatchTrans *trans, const SelectionVector *rows) \
{ \
	BatchTransLoop(trans, rows, name##_step); \
} \
extern int no_such_variable

TRANS_KERNEL(call);
TRANS_KERNEL(int_sum);
TRANS_KERNEL(int8_add);
TRANS_KERNEL(bitwise);
TRANS_KERNEL(any_value);
TRANS_KERNEL(int_avg);
TRANS_KERNEL(float4_sum);
TRANS_KERNEL(float8_sum);
TRANS_KERNEL(float_accum);
TRANS_KERNEL(int_minmax);
TRANS_KERNEL(float_minmax);
TRANS_KERNEL(enum_minmax);
TRANS_KERNEL(inet_minmax);
TRANS_KERNEL(text_minmax);

static void
count_kernel(BatchTrans *trans, const SelectionVector *rows)
{
	if (trans->groups == NULL)
	{
		Datum	   *count =
			&trans->aggstate->pergroups[trans->setno][trans->transno].transValue;

		*count = Int64GetDatum(DatumGetInt64(*count) + rows->count);
	}
	else
		BatchTransLoop(trans, rows, count_step);
}

/*
 * With only one state, only the rows that are the best of the batch matter, and
 * the last row, after which the state has no short header.
 */
static void
numeric_minmax_kernel(BatchTrans *trans, const SelectionVector *rows)
{
	const BatchValue *values = trans->input->result.values;
	uint16		selected[BATCH_MAX_ROWS];
	SelectionVector best = {.selected = selected};

	if (trans->groups == NULL)
	{
		int64		min = PG_INT64_MAX;
		int64		max = PG_INT64_MIN;

		foreach_row(i, rows)
		{
			min = Min(min, values[i].i);
			max = Max(max, values[i].i);
		}
		foreach_row(i, rows)
		{
			selected[best.count] = i;
			best.count += values[i].i == (trans->kernel_arg > 0 ? max : min) ||
				i == rows->selected[rows->count - 1];
		}
		rows = &best;
	}

	BatchTransLoop(trans, rows, numeric_minmax_step);
}

typedef struct BatchTransFunction
{
	Oid			funcid;
	BatchTransKernel kernel;
	int			kernel_arg;
	uint8		may_fail;
} BatchTransFunction;

#define MINMAX(prefix, kernel, kernel_arg) \
	{F_##prefix##SMALLER, kernel, -(kernel_arg)}, \
	{F_##prefix##LARGER, kernel, kernel_arg}

#define BITWISE(prefix) \
	{F_##prefix##AND, bitwise_kernel, '&'}, \
	{F_##prefix##OR, bitwise_kernel, '|'}, \
	{F_##prefix##XOR, bitwise_kernel, '^'}

static const BatchTransFunction functions[] = {
	{F_INT8INC, count_kernel},
	{F_INT8INC_ANY, count_kernel},
	{F_INT8INC_FLOAT8_FLOAT8, count_kernel},
	{F_ANY_VALUE_TRANSFN, any_value_kernel},
	{F_INT2_SUM, int_sum_kernel},
	{F_INT4_SUM, int_sum_kernel},
	{F_INT8PL, int8_add_kernel,.may_fail = BATCH_BIGINT_OVERFLOW},
	{F_INT2_AVG_ACCUM, int_avg_kernel},
	{F_INT4_AVG_ACCUM, int_avg_kernel},
	{F_INT8_AVG_ACCUM, batch_poly_accum},
	{F_INT2_ACCUM, batch_poly_accum},
	{F_INT4_ACCUM, batch_poly_accum},
	{F_INT8_ACCUM, batch_numeric_accum},
	{F_NUMERIC_ACCUM, batch_numeric_accum},
	{F_NUMERIC_AVG_ACCUM, batch_numeric_accum},
	{F_FLOAT4PL, float4_sum_kernel,.may_fail = BATCH_FLOAT_OVERFLOW},
	{F_FLOAT8PL, float8_sum_kernel,.may_fail = BATCH_FLOAT_OVERFLOW},
	{F_FLOAT4_ACCUM, float_accum_kernel,.may_fail = BATCH_FLOAT_OVERFLOW},
	{F_FLOAT8_ACCUM, float_accum_kernel,.may_fail = BATCH_FLOAT_OVERFLOW},
	{F_FLOAT8_REGR_ACCUM, call_kernel,.may_fail = BATCH_FLOAT_OVERFLOW},
	BITWISE(INT2),
	BITWISE(INT4),
	BITWISE(INT8),
	{F_BOOLAND_STATEFUNC, int_minmax_kernel, -1},
	{F_BOOLOR_STATEFUNC, int_minmax_kernel, 1},
	MINMAX(INT2, int_minmax_kernel, 1),
	MINMAX(INT4, int_minmax_kernel, 1),
	MINMAX(INT8, int_minmax_kernel, 1),
	MINMAX(DATE_, int_minmax_kernel, 1),
	MINMAX(TIME_, int_minmax_kernel, 1),
	MINMAX(TIMESTAMP_, int_minmax_kernel, 1),
	MINMAX(TIMESTAMPTZ_, int_minmax_kernel, 1),
	MINMAX(FLOAT4, float_minmax_kernel, 1),
	MINMAX(FLOAT8, float_minmax_kernel, 1),
	MINMAX(ENUM_, enum_minmax_kernel, 1),
	MINMAX(NUMERIC_, numeric_minmax_kernel, 1),
	MINMAX(OID, call_kernel, 1),
	MINMAX(NETWORK_, inet_minmax_kernel, 1),
	MINMAX(TEXT_, text_minmax_kernel, 1),
	MINMAX(BPCHAR_, text_minmax_kernel, 2),
	MINMAX(INTERVAL_, batch_interval_minmax, 1),
	{F_INTERVAL_AVG_ACCUM, batch_interval_accum,.may_fail = BATCH_INTERVAL_OVERFLOW},
};

/* Find the kernel for a transition, or note that there is none. */
static bool
find_kernel(BatchTrans *trans, BatchCompiler *compiler, AggStatePerTrans pertrans)
{
	if (pertrans->aggref->aggorder != NIL || pertrans->aggref->aggdistinct != NIL)
	{
		BatchCompileFail(compiler, BATCH_UNSUPPORTED_AGGREGATION, InvalidOid);
		return false;
	}

	/* A user's aggregate could start these functions off with any state. */
	for (int n = 0;
		 n < lengthof(functions) &&
		 pertrans->aggref->aggfnoid < FirstGenbkiObjectId; n++)
	{
		if (functions[n].funcid == pertrans->transfn_oid)
		{
			trans->kernel = functions[n].kernel;
			trans->kernel_arg = functions[n].kernel_arg;
			trans->may_fail = functions[n].may_fail;

			/* The kernels take 64-bit states to be passed by value. */
			if (pertrans->transtypeLen == 8 && !pertrans->transtypeByVal)
				trans->kernel = call_kernel;
			return true;
		}
	}

	BatchCompileFail(compiler, BATCH_UNSUPPORTED_FUNCTION, pertrans->aggref->aggfnoid);
	return false;
}

/* Compile an aggregate's argument n, for the rows that pass "filter" if it is set. */
static BatchExpr *
compile_argument(BatchCompiler *compiler, Aggref *aggref, int n, BatchExpr *filter)
{
	Expr	   *expr = list_nth_node(TargetEntry, aggref->args, n)->expr;

	return filter ? BatchCompileIf(compiler, expr, filter, true) :
		BatchCompile(compiler, expr);
}

/*
 * Choose the kernel and compile the input.  Returns false if that fails.
 */
bool
BatchTransCompile(BatchTrans *trans, BatchCompiler *compiler)
{
	AggStatePerTrans pertrans = &trans->aggstate->pertrans[trans->transno];
	Aggref	   *aggref = pertrans->aggref;
	BatchExpr  *filter = NULL;
	BatchExpr  *input;

	if (!find_kernel(trans, compiler, pertrans))
		return false;
	if (aggref->args == NIL && aggref->aggfilter == NULL)
		return true;

	if (aggref->aggfilter != NULL &&
		(filter = BatchCompile(compiler, aggref->aggfilter)) == NULL)
		return false;

	if (aggref->args == NIL)
		input = BatchMakeConst(compiler, BOOLOID, BoolGetDatum(true), false);
	else
		input = compile_argument(compiler, aggref, 0, filter);
	if (input == NULL)
		return false;

	/* The first value becomes the state, so the vector must hold it. */
	if (pertrans->transfn_oid == F_ANY_VALUE_TRANSFN && input->result.kind == BATCH_RAW)
	{
		BatchCompileFail(compiler, BATCH_UNSUPPORTED_TYPE, input->type);
		return false;
	}

	Assert(list_length(aggref->args) <= 2);
	if (list_length(aggref->args) == 2 &&
		(trans->second_input = compile_argument(compiler, aggref, 1, filter)) == NULL)
		return false;

	if (pertrans->transfn_oid == F_INT8INC_ANY)
	{
		/* Only whether the argument is NULL matters, even if it is toasted. */
		input = BatchSkipConversions(input);
		if (filter != NULL)
			input = BatchMakeCase(compiler,
								  BatchMakeNullTest(compiler, input, true),
								  BatchMakeConst(compiler, BOOLOID,
												 BoolGetDatum(true), false),
								  BatchMakeConst(compiler, BOOLOID, (Datum) 0,
												 true));
	}

	if (filter != NULL && input != NULL)
		input = BatchMakeCase(compiler, filter, input,
							  BatchMakeConst(compiler, input->type, (Datum) 0,
											 true));

	/* Decimals rarely fit the vectors that the other kernels take. */
	if (input != NULL && BatchGetDecimals(input) != NULL)
	{
		bool		is_sum = pertrans->transfn_oid == F_NUMERIC_AVG_ACCUM;

		trans->kernel = is_sum ? batch_decimal_accum : call_kernel;
		input = is_sum ? BatchGetDecimals(input) : BatchSkipDecoder(input);
	}

	trans->input = input;
	return input != NULL && (trans->kernel != text_minmax_kernel ||
							 BatchCollationIsUsable(compiler,
													pertrans->aggCollation,
													true));
}
