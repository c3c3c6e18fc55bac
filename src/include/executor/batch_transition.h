/*-------------------------------------------------------------------------
 *
 * batch_transition.h
 *	  Kernels for the transition functions of aggregates.
 *
 * See src/backend/executor/batch/README.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/batch_transition.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef BATCH_TRANSITION_H
#define BATCH_TRANSITION_H

#include "executor/batch_compile.h"
#include "executor/nodeAgg.h"

typedef struct BatchTrans BatchTrans;

/* Bits of may_fail. */
#define BATCH_FLOAT_OVERFLOW	0x01
#define BATCH_INTERVAL_OVERFLOW	0x02
#define BATCH_BIGINT_OVERFLOW	0x04

/*
 * A transition kernel adds rows to the aggregate's ordinary transition states.
 * Their input is never NULL.  The only errors that it may raise are those that
 * may_fail has bits for.
 */
typedef void (*BatchTransKernel) (BatchTrans *trans, const SelectionVector *rows);

struct BatchTrans
{
	BatchTransKernel kernel;
	int			kernel_arg;		/* defined by the kernel */
	uint8		may_fail;
	BatchExpr  *input;			/* NULL for count(*) */
	BatchExpr  *second_input;	/* NULL unless there are two arguments */
	AggState   *aggstate;
	int			transno;

	/* The grouping set to advance.  These are set before each call. */
	int			setno;
	AggStatePerGroup *groups;	/* by row number; NULL if it is not hashed */
};

/* Try to add a row to a state that is not NULL. */
typedef bool (*BatchTransStep) (Datum *state, const BatchVector *input, Size row,
								const BatchTrans *trans);

/* operator/batch_transition.c */
extern bool BatchTransCompile(BatchTrans *trans, BatchCompiler *compiler);
extern void BatchTransAdvanceRow(BatchTrans *trans, AggStatePerGroup state,
								 int row);

/* utils/adt/numeric_batch.c */
extern void batch_numeric_accum(BatchTrans *trans, const SelectionVector *rows);
extern void batch_decimal_accum(BatchTrans *trans, const SelectionVector *rows);
extern void batch_poly_accum(BatchTrans *trans, const SelectionVector *rows);

/* utils/adt/timestamp_batch.c */
extern void batch_interval_accum(BatchTrans *trans, const SelectionVector *rows);
extern void batch_interval_minmax(BatchTrans *trans, const SelectionVector *rows);

/* Return the transition state that a row is added to. */
static inline AggStatePerGroup
BatchTransGetState(BatchTrans *trans, int row)
{
	return &(trans->groups ? trans->groups[row] :
			 trans->aggstate->pergroups[trans->setno])[trans->transno];
}

/*
 * The loop of a transition kernel.  "step" should be a constant.  What that
 * cannot do is left to the transition function.
 */
static pg_always_inline void
BatchTransLoop(BatchTrans *trans, const SelectionVector *rows, BatchTransStep step)
{
	/* Local copies cannot be changed by the steps, so they stay in registers. */
	const BatchVector none = {0};
	const BatchVector input = trans->input ? trans->input->result : none;
	const BatchTrans copy = *trans;
	AggStatePerGroup *groups = copy.groups;
	int			transno = copy.transno;

	if (groups != NULL)
	{
		foreach_row(i, rows)
		{
			AggStatePerGroup state = &groups[i][transno];

			if (unlikely(state->transValueIsNull || !step(&state->transValue,
														  &input, i, &copy)))
				BatchTransAdvanceRow(trans, state, i);
		}
	}
	else
	{
		AggStatePerGroup state = &trans->aggstate->pergroups[copy.setno][transno];
		Datum		value = state->transValue;
		bool		isnull = state->transValueIsNull;

		foreach_row(i, rows)
		{
			if (unlikely(isnull || !step(&value, &input, i, &copy)))
			{
				state->transValue = value;
				BatchTransAdvanceRow(trans, state, i);
				value = state->transValue;
				isnull = state->transValueIsNull;
			}
		}
		state->transValue = value;
	}
}

#endif							/* BATCH_TRANSITION_H */
