/*-------------------------------------------------------------------------
 *
 * batch_agg.c
 *	  The operator for aggregation.
 *
 * A batch is processed in slices, between the rows that nodeAgg.c must handle
 * itself.  Both update the same transition states in the order of the input, so
 * finalizing and partial aggregation need no change.  With sorted input, those
 * rows include each one that may start a group.
 *
 * Aggregates that have no kernel are "residual": the interpreter advances them a
 * row at a time, and each row is committed just before.  Kernels then advance the
 * others for the whole slice, which nobody can observe.  That does not hold for a
 * kernel that may fail, so it keeps to the order of rows whenever the interpreter
 * has work to do between them, or another kernel may raise a different error.
 *
 * Grouping sets share the vectors of their keys and of the aggregates' arguments.
 * A kernel is called once for each set.
 *
 * The same program aggregates the partitions that have been spilled, whose tuples
 * have the row type of the input.  Each partition is for one hashed set.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_agg.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/batch_group.h"
#include "executor/batch_tape_source.h"
#include "executor/batch_transition.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"

/* Each hashed grouping set takes some 25kB. */
#define MAX_HASHED_SETS		64

/* Sorted groups with fewer rows than about this are faster a row at a time. */
#define MIN_SORTED_GROUP_ROWS	3

/* How many versions of evaltrans nodeAgg.c can build; see evaltrans_cache. */
#define EVALTRANS_VERSIONS	4

typedef struct BatchHashedSet
{
	int			setno;
	BatchGrouping *grouping;

	/* Workspace of find_groups(). */
	int			next_index;
	BatchLookupResult result;

	/* By row number.  A row is done if it is spilled or aggregated already. */
	AggStatePerGroup groups[BATCH_MAX_ROWS];
	bool		any_done;
	bool		is_done[BATCH_MAX_ROWS];
} BatchHashedSet;

/* The residual parts of one version of evaltrans. */
typedef struct BatchResidualTrans
{
	ExprState  *evaltrans;		/* NULL if this is unused */
	ExprState  *residual;
} BatchResidualTrans;

typedef struct BatchAgg
{
	BatchState	state;

	/* These exist while the program does. */
	BatchHashedSet *hashed_sets;	/* aggstate->num_hashes of them */
	BatchGroupBoundaries *boundaries;	/* NULL unless there are sorted groups */
	int			trans_count;
	BatchTrans *trans;			/* the aggregates that have kernels */
	uint8		may_fail;		/* the errors that those may raise */
	bool		states_allocate;	/* does a group's first row take memory? */
	bool	   *is_residual;	/* by transno; NULL if none is */
	BatchResidualTrans residuals[EVALTRANS_VERSIONS];
	BatchRowReader *reader;		/* for those, or NULL */
	BatchTapeSource *tape_source;	/* NULL until it is needed */

	/* The spilled partition that is being read.  NULL while the child is. */
	struct HashAggBatch *partition;
	LogicalTape *tape;
	int			partition_setno;

	/* The grouping sets that the current input is for. */
	int			unhashed_count;
	BatchHashedSet *first_set;
	BatchHashedSet *end_set;
} BatchAgg;

#define foreach_hashed_set(set, agg) \
	for (BatchHashedSet *set = (agg)->first_set; set < (agg)->end_set; set++)

/* Return whether the node returns groups before it has read all its input. */
static inline bool
has_sorted_groups(AggState *aggstate)
{
	return aggstate->aggstrategy != AGG_HASHED && aggstate->phases[1].aggnode->numCols > 0;
}

static bool
compile_hashed_sets(BatchAgg *agg, BatchCompiler *compiler)
{
	AggState   *aggstate = (AggState *) agg->state.node;
	BatchHashedSet *sets;

	agg->hashed_sets = NULL;
	if (aggstate->num_hashes > MAX_HASHED_SETS)
	{
		BatchCompileFail(compiler, BATCH_UNSUPPORTED_SIZE, InvalidOid);
		return false;
	}

	sets = palloc0_array(BatchHashedSet, aggstate->num_hashes);
	for (int setno = 0; setno < aggstate->num_hashes; setno++)
	{
		sets[setno].setno = setno;
		sets[setno].grouping = BatchGroupingCompile(aggstate, setno, compiler);
		if (sets[setno].grouping == NULL)
			return false;
	}
	agg->hashed_sets = sets;
	return true;
}

static bool
compile_agg(BatchState *state, BatchCompiler *compiler)
{
	BatchAgg   *agg = (BatchAgg *) state;
	AggState   *aggstate = castNode(AggState, state->node);
	bool	   *is_residual = palloc_array(bool, aggstate->numtrans);
	bool		has_residual = false;
	List	   *residuals = NIL;

	state->input = palloc0_object(BatchInput);
	compiler->input = &state->input->batch;
	agg->tape_source = NULL;
	agg->boundaries = NULL;
	if (!compile_hashed_sets(agg, compiler))
		return false;
	if (has_sorted_groups(aggstate) &&
		(agg->boundaries = BatchGroupBoundariesCompile(aggstate, compiler)) == NULL)
		return false;

	agg->trans = palloc0_array(BatchTrans, aggstate->numtrans);
	for (int transno = 0; transno < aggstate->numtrans; transno++)
	{
		BatchTrans *trans = &agg->trans[transno];

		trans->aggstate = aggstate;
		trans->transno = transno;
		has_residual |= is_residual[transno] = !BatchTransCompile(trans, compiler);
	}

	/* A residual aggregate can raise an error, or change the time zone. */
	agg->trans_count = 0;
	agg->may_fail = 0;
	agg->states_allocate = false;
	for (int transno = 0; transno < aggstate->numtrans; transno++)
	{
		AggStatePerTrans pertrans = &aggstate->pertrans[transno];
		BatchTrans *trans = &agg->trans[transno];

		if (has_residual && !is_residual[transno])
			is_residual[transno] = trans->may_fail ||
				(trans->input != NULL && trans->input->uses_timezone) ||
				(trans->second_input != NULL && trans->second_input->uses_timezone);
		if (is_residual[transno])
		{
			residuals = lappend(residuals, pertrans->aggref);
			continue;
		}
		agg->may_fail |= trans->may_fail;
		agg->states_allocate |= pertrans->aggtranstype == INTERNALOID ||
			(!pertrans->transtypeByVal && pertrans->initValueIsNull);
		agg->trans[agg->trans_count++] = *trans;
	}

	agg->is_residual = has_residual ? is_residual : NULL;
	memset(agg->residuals, 0, sizeof(agg->residuals));
	agg->reader = !has_residual ? NULL :
		BatchRowReaderCreate(compiler, residuals, ExecGetResultType(outerPlanState(aggstate)));
	return aggstate->num_hashes > 0 || agg->trans_count > 0 || !has_residual;
}

static void
reset_agg(BatchState *state)
{
	BatchAgg   *agg = (BatchAgg *) state;

	if (state->program == NULL || agg->hashed_sets == NULL)
		return;
	if (agg->tape_source != NULL)
		ExecClearTuple(((AggState *) state->node)->hash_spill_rslot);
	for (int setno = 0; setno < ((AggState *) state->node)->num_hashes; setno++)
		BatchGroupingReset(agg->hashed_sets[setno].grouping);
}

static inline void
select_not_null(BatchExpr *expr, SelectionVector *rows, uint16 *space)
{
	if (expr != NULL && BatchHasFlags(&expr->result))
	{
		const uint8 *flags = expr->result.flags;

		BatchSelectIf(rows, space, i, flags[i] == 0);
	}
}

/* Narrow "rows" down to those with no NULL input.  Returns whether there are any. */
static inline bool
select_inputs(BatchTrans *trans, SelectionVector *rows, uint16 *space)
{
	select_not_null(trans->input, rows, space);
	select_not_null(trans->second_input, rows, space);
	return rows->count > 0;
}

static inline void
run_trans_kernel(BatchTrans *trans, int setno, AggStatePerGroup *groups,
				 const SelectionVector *rows)
{
	trans->setno = setno;
	trans->groups = groups;
	trans->kernel(trans, rows);
}

/* Advance one aggregate by "rows", in all grouping sets. */
static void
advance_trans(BatchAgg *agg, BatchTrans *trans, SelectionVector rows)
{
	uint16		present[BATCH_MAX_ROWS];
	uint16		selected[BATCH_MAX_ROWS];

	if (!select_inputs(trans, &rows, present))
		return;

	for (int setno = 0; setno < agg->unhashed_count; setno++)
		run_trans_kernel(trans, setno, NULL, &rows);

	foreach_hashed_set(set, agg)
	{
		SelectionVector pending = rows;

		if (set->any_done)
			BatchSelectIf(&pending, selected, i, !set->is_done[i]);
		if (pending.count > 0)
			run_trans_kernel(trans, set->setno, set->groups, &pending);
	}
}

/* Run all the kernels for the row that has created a group. */
static void
advance_new_group(BatchAgg *agg, BatchHashedSet *set, uint16 row)
{
	for (int n = 0; n < agg->trans_count; n++)
	{
		SelectionVector one = {.count = 1,.selected = &row};

		if (select_inputs(&agg->trans[n], &one, &row))
			run_trans_kernel(&agg->trans[n], set->setno, set->groups, &one);
	}
	set->any_done = set->is_done[row] = true;
}

/*
 * Find the groups of some committed rows in each hashed set.
 *
 * The tables share one memory limit, so the lookups that can change a table are
 * done in nodeAgg.c's order: by row, and then by set.  Between those, each set
 * advances on its own.
 */
static void
find_groups(BatchAgg *agg, const SelectionVector *rows)
{
	int			index = rows->count;

	foreach_hashed_set(set, agg)
	{
		set->next_index = BatchGroupingFindExisting(set->grouping, rows, 0, set->groups);
		index = Min(index, set->next_index);
	}

	while (index < rows->count)
	{
		int			row = rows->selected[index];
		int			next_index = rows->count;

		foreach_hashed_set(set, agg)
		{
			if (set->next_index == index)
				set->result = BatchGroupingLookUp(set->grouping, agg->state.input,
												  row, &set->groups[row]);
		}

		foreach_hashed_set(set, agg)
		{
			if (set->next_index == index)
			{
				/* States must be allocated before the next memory check. */
				if (set->result == BATCH_LOOKUP_CREATED && agg->states_allocate)
					advance_new_group(agg, set, row);
				else if (set->result == BATCH_LOOKUP_SPILLED)
					set->any_done = set->is_done[row] = true;
				set->next_index = BatchGroupingFindExisting(set->grouping, rows,
															index + 1, set->groups);
			}
			next_index = Min(next_index, set->next_index);
		}
		index = next_index;
	}
}

/* Return the residual parts of the evaltrans that nodeAgg.c would use now. */
static ExprState *
get_residual(BatchAgg *agg)
{
	AggState   *aggstate = (AggState *) agg->state.node;
	BatchResidualTrans *version = agg->residuals;

	while (version->evaltrans != aggstate->phase->evaltrans)
	{
		if (version->evaltrans == NULL)
		{
			MemoryContext oldcontext = MemoryContextSwitchTo(agg->state.program->context);
			int			set_count = agg->unhashed_count + aggstate->num_hashes;
			bool	   *included = palloc_array(bool, aggstate->numtrans * set_count);

			for (int part = 0; part < aggstate->numtrans * set_count; part++)
				included[part] = agg->is_residual[part / set_count];
			version->evaltrans = aggstate->phase->evaltrans;
			version->residual = BatchCopyExprParts(version->evaltrans, included);
			MemoryContextSwitchTo(oldcontext);
			break;
		}
		version++;
		Assert(version < agg->residuals + EVALTRANS_VERSIONS);
	}
	return version->residual;
}

/*
 * Advance the residual aggregates by a row whose groups have been found.  As in
 * nodeAgg.c, their arguments are evaluated for a row that has just been spilled,
 * unless it is from a spilled partition.
 */
static inline void
advance_residuals(BatchAgg *agg, int row)
{
	AggState   *aggstate = (AggState *) agg->state.node;
	ExprContext *econtext = aggstate->tmpcontext;
	BatchInput *input = agg->state.input;
	TupleTableSlot *slot = NULL;

	if (agg->partition != NULL && agg->first_set->groups[row] == NULL)
		return;
	foreach_hashed_set(set, agg)
		aggstate->hash_pergroup[set->setno] = set->groups[row];

	if (agg->reader != NULL)
		slot = BatchRowReaderGetSlot(agg->reader, row, econtext);
	econtext->ecxt_outertuple = slot ? slot : BatchGetSlot(input->producer, input->batch, row);
	ExecEvalExprNoReturnSwitchContext(get_residual(agg), econtext);
	ResetExprContext(econtext);
}

/*
 * Commit "rows" one by one, and do for each the work that could be observed.
 * Narrows them down to those that the other kernels have yet to aggregate.
 */
static void
advance_in_order(BatchAgg *agg, SelectionVector *rows, uint16 *space)
{
	BatchInput *input = agg->state.input;
	RowBatch   *batch = input->batch;
	int			count = 0;

	foreach_row(i, rows)
	{
		uint16		row = i;
		SelectionVector one = {.count = 1,.selected = &row};

		CHECK_FOR_INTERRUPTS();
		if (!BatchCommit(input->producer, batch, i + 1))
			break;
		if (batch->status[i] & ROW_REJECTED)
			continue;
		find_groups(agg, &one);
		space[count++] = i;

		if (agg->is_residual != NULL)
		{
			advance_residuals(agg, i);
			continue;
		}
		for (int n = 0; n < agg->trans_count; n++)
		{
			if (agg->trans[n].may_fail)
				advance_trans(agg, &agg->trans[n], one);
		}
	}

	rows->selected = space;
	rows->count = count;
}

/*
 * Aggregate "rows", none of which is a fallback row, and commit the input up to
 * "end".  Returns false if the input must be abandoned.
 */
static bool
advance_slice(BatchAgg *agg, SelectionVector rows, int end)
{
	BatchInput *input = agg->state.input;
	RowBatch   *batch = input->batch;
	bool		in_order = agg->is_residual != NULL ||
		(agg->may_fail && batch->runs_interpreter) ||
		pg_number_of_ones[agg->may_fail] > 1;
	uint16		selected[BATCH_MAX_ROWS];
	bool		is_complete;

	if (in_order)
		advance_in_order(agg, &rows, selected);
	is_complete = BatchCommit(input->producer, batch, end);

	if (!in_order)
	{
		if (unlikely(!is_complete || (batch->any_status & ROW_REJECTED)))
			BatchSelectIf(&rows, selected, i,
						  i < batch->committed && !(batch->status[i] & ROW_REJECTED));
		find_groups(agg, &rows);
	}

	for (int n = 0; n < agg->trans_count; n++)
	{
		if (!in_order || !agg->trans[n].may_fail)
			advance_trans(agg, &agg->trans[n], rows);
	}
	ResetExprContext(((AggState *) agg->state.node)->tmpcontext);
	return is_complete;
}

/*
 * Aggregate the input batch up to its next fallback row or group boundary.  Returns
 * that row, or NULL.
 */
static TupleTableSlot *
advance_to_fallback(BatchAgg *agg)
{
	BatchInput *input = agg->state.input;
	RowBatch   *batch = input->batch;
	bool		is_sorted = agg->boundaries != NULL && agg->partition == NULL;
	const bool *ends_slice = is_sorted ? agg->boundaries->is_boundary : input->fallback;

	for (;;)
	{
		SelectionVector slice = input->rows;
		int			index = is_sorted || input->fallback_count > 0 ?
			input->next_index : slice.count;
		int			row;

		while (index < slice.count && !ends_slice[slice.selected[index]])
			index++;
		row = index < slice.count ? slice.selected[index] : batch->end;
		slice.selected += input->next_index;
		slice.count = index - input->next_index;
		input->next_index = index + 1;

		if (!advance_slice(agg, slice, row) || row == batch->end ||
			!BatchCommit(input->producer, batch, row + 1))
			return NULL;
		if (!(batch->status[row] & ROW_REJECTED))
			return BatchGetSlot(input->producer, batch, row);
	}
}

/* Make a batch the current input, and evaluate the keys and arguments for it. */
static void
start_batch(BatchAgg *agg, PlanState *producer, RowBatch *batch)
{
	BatchInput *input = agg->state.input;

	BatchInputStart(&agg->state, producer, batch);
	for (int n = 0; n < agg->trans_count; n++)
	{
		if (agg->trans[n].input != NULL)
			BatchInputEval(input, agg->trans[n].input);
		if (agg->trans[n].second_input != NULL)
			BatchInputEval(input, agg->trans[n].second_input);
	}
	if (agg->reader != NULL)
		BatchRowReaderPrepare(agg->reader, &input->rows);

	foreach_hashed_set(set, agg)
	{
		if (set->any_done)
			memset(set->is_done, false, sizeof(set->is_done));
		set->any_done = false;
		BatchGroupingPrepare(set->grouping, input, agg->partition,
							 agg->partition ? BatchTapeSourceGetHashes(agg->tape_source) : NULL);
	}
	if (agg->boundaries != NULL && agg->partition == NULL)
		BatchGroupBoundariesFind(agg->boundaries, input);
}

/*
 * Aggregate batches until there is a row that the caller must aggregate, and
 * return that.  Returns NULL at the end of the input.
 */
TupleTableSlot *
ExecBatchAggNext(AggState *aggstate)
{
	BatchAgg   *agg = (BatchAgg *) aggstate->ss.ps.batch_state;
	BatchState *state = &agg->state;
	PlanState  *child = outerPlanState(aggstate);

	for (;;)
	{
		/* See ExecBatchAggIsSupported() for the case of sorted groups. */
		BatchRequest request = {.read_all = true};
		BatchResult result;

		if (state->input != NULL && state->input->batch != NULL)
		{
			TupleTableSlot *slot = advance_to_fallback(agg);

			if (slot != NULL)
				return slot;
			BatchInputFinish(state, true, agg->boundaries != NULL ?
							 agg->boundaries->count * MIN_SORTED_GROUP_ROWS :
							 state->input->fallback_count);
			if (state->backoff.countdown > 0)
				return ExecProcNode(child);
		}

		result = BatchFetchInput(state, child, &request);
		Assert(result != BATCH_RESULT_SUSPENDED);
		if (result == BATCH_RESULT_END)
			BatchEndOfInput(state, 0);
		if (result != BATCH_RESULT_BATCH)
			return request.slot;

		agg->partition = NULL;
		agg->unhashed_count = aggstate->aggstrategy == AGG_HASHED ? 0 :
			Max(aggstate->phase->numsets, 1);
		agg->first_set = agg->hashed_sets;
		agg->end_set = agg->hashed_sets + aggstate->num_hashes;
		start_batch(agg, child, request.batch);
	}
}

static const BatchOperatorOps agg_ops = {compile_agg, reset_agg};

/*
 * Call this before reading a spilled partition for aggstate->current_set.  That
 * can be done in batches whether or not the child has returned any.
 */
void
ExecBatchAggBeginRefill(AggState *aggstate, struct HashAggBatch *batch,
						LogicalTape *tape)
{
	PlanState  *node = &aggstate->ss.ps;
	BatchAgg   *agg = (BatchAgg *) node->batch_state;

	if (agg == NULL)
	{
		if (!ExecBatchAggIsSupported(aggstate) || !BatchIsEnabled(node->state))
			return;
		agg = BatchCreateState(node, sizeof(BatchAgg), &agg_ops, 0);
	}

	/* Only a delay that is due to the child's input is canceled. */
	if (agg->partition == NULL && !agg->state.unsupported)
		BatchBackoffRecord(&agg->state.backoff, true, 0, 0);
	agg->partition = batch;
	agg->tape = tape;
	agg->partition_setno = aggstate->current_set;
	reset_agg(&agg->state);
}

/* Return the next batch of the spilled partition, or NULL. */
static RowBatch *
read_partition(BatchAgg *agg)
{
	AggState   *aggstate = (AggState *) agg->state.node;
	BatchState *state = &agg->state;
	RowBatch   *batch;

	if (state->backoff.countdown > 0)
		return NULL;
	state->row_count = Max(state->row_count, BATCH_WARM_UP_ROWS);
	if (state->program == NULL && !BatchCompileProgram(state))
		return NULL;
	if (agg->tape_source == NULL)
	{
		MemoryContext oldcontext = MemoryContextSwitchTo(state->program->context);

		agg->tape_source = BatchTapeSourceCreate(aggstate->hash_spill_rslot);
		state->program->has_grown = true;
		MemoryContextSwitchTo(oldcontext);
	}

	batch = BatchTapeSourceRead(agg->tape_source, agg->tape);
	if (batch == NULL && aggstate->hash_batches == NIL)
		BatchEndOfInput(state, 0);
	return batch;
}

/*
 * Like ExecBatchAggNext(), for the spilled partition.  Returns a palloc'd tuple
 * and sets *hash, or returns NULL if the caller is to read the tape itself.
 *
 * EXPLAIN has counted these rows once, and does not count them again.
 */
MinimalTuple
ExecBatchAggNextSpilled(AggState *aggstate, uint32 *hash)
{
	BatchAgg   *agg = (BatchAgg *) aggstate->ss.ps.batch_state;
	BatchState *state = &agg->state;

	Assert(agg->partition != NULL);
	for (;;)
	{
		RowBatch   *batch = state->input ? state->input->batch : NULL;

		CHECK_FOR_INTERRUPTS();
		if (batch != NULL)
		{
			TupleTableSlot *slot = advance_to_fallback(agg);

			if (slot != NULL)
			{
				*hash = BatchTapeSourceGetHashes(agg->tape_source)[batch->committed - 1];
				return ExecCopySlotMinimalTuple(slot);
			}
			state->input->batch = NULL;
		}

		/* Rows that were abandoned cannot be read from the tape again. */
		if (batch != NULL && batch->committed < batch->end)
			BatchRestartSource(batch);
		else
		{
			if (batch != NULL)
				BatchRecordOutcome(state, batch->rows.count,
								   state->input->fallback_count <= batch->rows.count / 2);
			if ((batch = read_partition(agg)) == NULL)
				return NULL;
		}

		agg->unhashed_count = 0;
		agg->first_set = &agg->hashed_sets[agg->partition_setno];
		agg->end_set = agg->first_set + 1;
		start_batch(agg, NULL, batch);
	}
}

/*
 * Let an Agg node consume batches, if it is of a kind that can.
 */
void
ExecInitBatchAgg(AggState *aggstate)
{
	PlanState  *node = &aggstate->ss.ps;
	PlanState  *child = outerPlanState(aggstate);

	if (ExecBatchAggIsSupported(aggstate) && child->ExecProcBatch != NULL &&
		BatchIsEnabled(node->state))
		BatchCreateState(node, sizeof(BatchAgg), &agg_ops, BatchGetInputWarmUp(child));
}

/*
 * Return whether an Agg node is of a kind that can consume batches.
 */
bool
ExecBatchAggIsSupported(AggState *aggstate)
{
	PlanState  *child = outerPlanState(aggstate);

	/* With a second sorted phase, each input row must go into a tuplesort. */
	if (aggstate->numphases > 2)
		return false;

	/*
	 * The parent may stop after any sorted group.  A Sort has run its child
	 * to the end by then, so reading it ahead has no visible effect.  Copying
	 * the rows of a Datum sort into batches costs more than those would save.
	 */
	return !has_sorted_groups(aggstate) ||
		(IsA(child, SortState) && !((SortState *) child)->datumSort);
}
