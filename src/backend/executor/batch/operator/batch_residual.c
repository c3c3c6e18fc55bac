/*-------------------------------------------------------------------------
 *
 * batch_residual.c
 *	  Run only some of the clauses of a qual, or some of the aggregates.
 *
 * The interpreter evaluates the parts that have no kernel.  Initializing them a
 * second time could raise errors in mid-query, and would duplicate the state of
 * their subplans and functions.  So we copy the steps of the node's ExprState,
 * which share all that state, and jump over the other parts.
 *
 * A row reader gives those steps their Vars from the batch's columns, which is
 * cheaper than storing each tuple in a slot and deforming it again.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_residual.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_operator.h"
#include "executor/execExpr.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

struct BatchRowReader
{
	TupleTableSlot *slot;		/* virtual; the other columns are NULL */
	List	   *columns;		/* BatchExprs with KERNEL_INPUT */
};

/* Return whether a step is the last of a clause, or of an aggregate. */
static bool
is_end_of_part(ExprEvalOp opcode)
{
	switch (opcode)
	{
		case EEOP_QUAL:
		case EEOP_AGG_PLAIN_TRANS_INIT_STRICT_BYVAL:
		case EEOP_AGG_PLAIN_TRANS_STRICT_BYVAL:
		case EEOP_AGG_PLAIN_TRANS_BYVAL:
		case EEOP_AGG_PLAIN_TRANS_INIT_STRICT_BYREF:
		case EEOP_AGG_PLAIN_TRANS_STRICT_BYREF:
		case EEOP_AGG_PLAIN_TRANS_BYREF:
		case EEOP_AGG_ORDERED_TRANS_DATUM:
		case EEOP_AGG_ORDERED_TRANS_TUPLE:
			return true;
		default:
			return false;
	}
}

static bool
is_fetch_step(ExprEvalOp opcode)
{
	return opcode == EEOP_INNER_FETCHSOME || opcode == EEOP_OUTER_FETCHSOME ||
		opcode == EEOP_SCAN_FETCHSOME || opcode == EEOP_OLD_FETCHSOME ||
		opcode == EEOP_NEW_FETCHSOME;
}

/*
 * Return an ExprState that evaluates part n of "original" only if included[n].
 *
 * If "original" is from ExecInitQual(), the parts are the clauses, and the result
 * is left in original->resvalue.  If it is from ExecBuildAggTrans(), each
 * aggregate has one part for each grouping set.  Those must be included or
 * excluded together, since the first evaluates the arguments.
 */
ExprState *
BatchCopyExprParts(ExprState *original, const bool *included)
{
	ExprState  *copy = palloc_object(ExprState);
	int			part = 0;
	int			part_start = 0;
	int			jump_index = -1;

	*copy = *original;
	copy->flags &= ~(EEO_FLAG_INTERPRETER_INITIALIZED | EEO_FLAG_DIRECT_THREADED);
	copy->evalfunc_private = NULL;
	copy->steps_alloc = copy->steps_len;
	copy->steps = palloc_array(ExprEvalStep, copy->steps_len);

	for (int n = 0; n < copy->steps_len; n++)
	{
		ExprEvalOp	opcode = ExecEvalStepOp(original, &original->steps[n]);

		copy->steps[n] = original->steps[n];
		copy->steps[n].opcode = opcode;
		if (n == part_start && is_fetch_step(opcode))
		{
			/* The slot may be a row reader's. */
			copy->steps[n].d.fetch.fixed = false;
			part_start++;
		}
		if (!is_end_of_part(opcode))
			continue;

		/* One jump skips consecutive parts. */
		if (included[part++])
			jump_index = -1;
		else
		{
			if (jump_index < 0)
				jump_index = part_start;
			copy->steps[jump_index].opcode = EEOP_JUMP;
			copy->steps[jump_index].d.jump.jumpdone = n + 1;
		}
		part_start = n + 1;
	}

	/* Only the final EEOP_DONE_* step is in no part. */
	Assert(part_start == copy->steps_len - 1);
	ExecReadyInterpretedExpr(copy);
	return copy;
}

/*
 * Create a reader for the Vars in "exprs", which refer to the compiler's input of
 * row type "desc".  Returns NULL if the expressions need the input's own slot.
 */
BatchRowReader *
BatchRowReaderCreate(BatchCompiler *compiler, List *exprs, TupleDesc desc)
{
	BatchRowReader *reader = palloc0_object(BatchRowReader);

	/* A subplan's ExprStates expect that kind of slot. */
	if (contain_subplans((Node *) exprs))
		return NULL;

	foreach_node(Var, var, pull_var_clause((Node *) exprs, PVC_RECURSE_AGGREGATES))
	{
		BatchExpr  *column = BatchVarIsValid(compiler, var) ?
			BatchMakeInput(compiler, desc, var->varattno) : NULL;

		if (column == NULL || (column->result.kind == BATCH_RAW &&
							   (column->typbyval || column->result.typlen < -1)))
			return NULL;
		reader->columns = list_append_unique_ptr(reader->columns, BatchSkipDecoder(column));
	}

	/* A copy of the descriptor has no reference count to release. */
	reader->slot = MakeSingleTupleTableSlot(CreateTupleDescCopy(desc), &TTSOpsVirtual);
	ExecStoreAllNullTuple(reader->slot);
	return reader;
}

/*
 * Extract the columns for the rows of a batch that may be read.
 */
void
BatchRowReaderPrepare(BatchRowReader *reader, const SelectionVector *rows)
{
	foreach_ptr(BatchExpr, column, reader->columns)
		BatchEval(column, rows);
}

/*
 * Return a slot with a row's columns, or NULL if one of them falls back.  They
 * may be allocated in econtext's per-tuple memory.
 */
TupleTableSlot *
BatchRowReaderGetSlot(BatchRowReader *reader, int row, ExprContext *econtext)
{
	TupleTableSlot *slot = reader->slot;

	foreach_ptr(BatchExpr, column, reader->columns)
	{
		const BatchVector *vector = &column->result;
		uint8		flags = vector->flags[row];
		Datum	   *value = &slot->tts_values[column->kernel_arg];

		if (unlikely(flags & BATCH_FALLBACK))
			return NULL;
		if ((slot->tts_isnull[column->kernel_arg] = flags != 0))
			*value = (Datum) 0;
		else
		{
			MemoryContext oldcontext = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);

			*value = BatchVectorGetDatum(vector, row);
			MemoryContextSwitchTo(oldcontext);
		}
	}
	return slot;
}
