/*-------------------------------------------------------------------------
 *
 * batch_filter.c
 *	  Apply a plan node's quals and projection to a batch.
 *
 * The output has the row numbers of the input.  Kernels evaluate the clauses that
 * they can for all rows at once.  What remains for a row is its "action": the
 * residual clauses, which have no kernel, or the whole qual if a kernel fell
 * back.  The interpreter runs the actions in row order, as rows are committed.
 *
 * A row that has an action stays selected, as ROW_UNVERIFIED, so later clauses and
 * the consumer's kernels can run ahead of it.  That is speculation: if a kernel
 * then drops the row, the residual clauses before that one are still evaluated,
 * for their errors and side effects.  When most such rows are rejected in the end,
 * we stop at the first residual clause and return rows singly.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_filter.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_operator.h"
#include "miscadmin.h"

/* An action from 1 to this evaluates so many of the residual clauses. */
#define MAX_RESIDUALS		8

#define ACTION_NONE			0
#define ACTION_REST			253 /* all clauses from the first residual one */
#define ACTION_EXEMPT		254 /* none, and the row passes */
#define ACTION_ALL			255

/* The most batches between two attempts at speculation. */
#define MAX_SPECULATION_DELAY	64

/* For EXPLAIN ANALYZE; a row that qual n rejects has COUNT_FILTERED + n. */
#define COUNT_NOTHING		0
#define COUNT_OUTPUT		1
#define COUNT_FILTERED		2

typedef struct BatchQual
{
	ExprState  *state;
	int			counter;		/* 1 for nfiltered1, 2 for nfiltered2 */
	int			first_row;		/* the rows before it are exempt */
	int			clause_count;
	BatchExpr **clauses;		/* NULL for a residual clause */
	int			residual_count;
	BatchRowReader *reader;		/* for the residual clauses, or NULL */

	/* By action, with ACTION_REST at index 0.  They are made on demand. */
	ExprState  *residuals[MAX_RESIDUALS + 1];

	bool		has_actions;	/* if not, actions[] is all ACTION_NONE */
	uint8		actions[BATCH_MAX_ROWS];
} BatchQual;

/* An output column is either computed, or a column of an input. */
typedef struct BatchOutputColumn
{
	BatchExpr  *expr;
	bool		is_inner;
	int			input_column;
} BatchOutputColumn;

struct BatchFilter
{
	RowBatch	output;			/* must be first */
	PlanState  *node;
	BatchProgram *program;
	TupleTableSlot **input_slot;	/* the field of the node's ExprContext */
	PlanState  *producer;
	RowBatch   *input;
	RowBatch  **inner;			/* a join's second input, or NULL */

	int			qual_count;
	BatchQual	quals[BATCH_MAX_QUALS];
	bool		has_residuals;
	bool		has_clauses;
	List	   *decoders;		/* of input columns, for those clauses */

	bool		can_project;	/* is the whole target list compiled? */
	bool		can_fill_slot;	/* can get_slot use the vectors? */
	bool		projects_rows;	/* is that worthwhile with no consumer? */
	int			column_count;
	BatchOutputColumn *columns; /* NULL if there is no projection */
	List	   *computed;		/* those of their expressions that exist */
	BatchUnsupportedReason projection_reason;
	Oid			projection_reason_oid;

	BatchBackoff speculation;	/* in batches */

	/* The current batch. */
	bool		returns_batch;
	int			next_index;		/* in output.rows, if rows are taken singly */
	int			loaded_row;		/* that the ExprContext has, or -1 */
	TupleTableSlot *projected;	/* the projection of loaded_row, or NULL */
	int			wasted_count;	/* rows that kernels saved no work for */
	int			rejected_count; /* unverified rows that were rejected */
	int			deferred_count; /* rows that have an action */
	int			next_deferred;
	uint16		deferred[BATCH_MAX_ROWS];
	uint16		selected[BATCH_MAX_ROWS];
	uint8		counters[BATCH_MAX_ROWS];
};

/* Put a committed row into the node's ExprContext. */
static inline void
load_row(BatchFilter *filter, int row)
{
	ExprContext *econtext = filter->node->ps_ExprContext;

	if (filter->loaded_row == row)
		return;
	filter->loaded_row = row;
	filter->projected = NULL;

	ResetExprContext(econtext);
	*filter->input_slot = filter->producer == NULL ?
		filter->input->ops->get_slot(filter->input, row) :
		BatchGetSlot(filter->producer, filter->input, row);
	if (filter->inner != NULL)
		econtext->ecxt_innertuple = (*filter->inner)->ops->get_slot(*filter->inner, row);
}

/* Make the ExprState for an action that runs part of a qual. */
static pg_noinline ExprState *
make_residual(BatchFilter *filter, BatchQual *qual, int action)
{
	MemoryContext oldcontext = MemoryContextSwitchTo(filter->program->context);
	bool	   *included = palloc_array(bool, qual->clause_count);
	int			residual_count = 0;
	ExprState  *state;

	for (int n = 0; n < qual->clause_count; n++)
	{
		residual_count += qual->clauses[n] == NULL;
		included[n] = action == ACTION_REST ? residual_count > 0 :
			qual->clauses[n] == NULL && residual_count <= action;
	}
	state = BatchCopyExprParts(qual->state, included);
	MemoryContextSwitchTo(oldcontext);
	return state;
}

/* Run a row's action for a qual, and return whether the row passes. */
static inline bool
run_action(BatchFilter *filter, BatchQual *qual, int row)
{
	ExprContext *econtext = filter->node->ps_ExprContext;
	int			action = qual->actions[row];
	TupleTableSlot *slot = NULL;
	ExprState **residual;
	bool		isnull;

	if (action == ACTION_NONE || action == ACTION_EXEMPT)
		return true;

	if (action <= MAX_RESIDUALS && qual->reader != NULL && filter->loaded_row != row)
	{
		ResetExprContext(econtext);
		*filter->input_slot = slot = BatchRowReaderGetSlot(qual->reader, row, econtext);
	}
	if (slot == NULL)
		load_row(filter, row);
	if (action == ACTION_ALL)
		return ExecQual(qual->state, econtext);

	residual = &qual->residuals[action == ACTION_REST ? 0 : action];
	if (unlikely(*residual == NULL))
		*residual = make_residual(filter, qual, action);
	ExecEvalExprSwitchContext(*residual, econtext, &isnull);
	return DatumGetBool(qual->state->resvalue);
}

static inline bool
has_action(BatchFilter *filter, int row)
{
	bool		result = false;

	for (int n = 0; n < BATCH_MAX_QUALS; n++)
		result |= filter->quals[n].actions[row] != ACTION_NONE &&
			filter->quals[n].actions[row] != ACTION_EXEMPT;
	return result;
}

/* Update the instrumentation for rows that have just been committed. */
static pg_noinline void
count_rows(BatchFilter *filter, int start, int end)
{
	Instrumentation *instrument = filter->node->instrument;

	for (int row = start; row < end; row++)
	{
		int			counter = filter->counters[row];

		if (counter == COUNT_NOTHING || (filter->input->status[row] & ROW_REJECTED))
			continue;
		if (counter >= COUNT_FILTERED && filter->quals[counter - COUNT_FILTERED].counter == 1)
			instrument->nfiltered1++;
		else if (counter >= COUNT_FILTERED)
			instrument->nfiltered2++;

		/* A join counts its outer rows. */
		if (filter->inner != NULL)
			continue;
		if (has_action(filter, row) || (filter->output.status[row] & ROW_FALLBACK))
			instrument->nfallback++;
		else
			instrument->nbatched++;
	}
}

/* Commit the rows before "end" that have actions, and run those. */
static pg_noinline void
commit_deferred(BatchFilter *filter, int end)
{
	RowBatch   *output = &filter->output;
	RowBatch   *input = filter->input;

	for (; filter->next_deferred < filter->deferred_count; filter->next_deferred++)
	{
		int			row = filter->deferred[filter->next_deferred];

		if (row >= end)
			return;
		filter->loaded_row = -1;
		if (!BatchCommit(filter->producer, input, row + 1))
			return;
		if (input->status[row] & ROW_REJECTED)
			continue;

		CHECK_FOR_INTERRUPTS();
		for (int n = 0; n < filter->qual_count; n++)
		{
			if (!run_action(filter, &filter->quals[n], row))
			{
				filter->rejected_count += (output->status[row] & ROW_UNVERIFIED) != 0;
				BatchSetStatus(output, row, ROW_REJECTED);
				filter->counters[row] = COUNT_FILTERED + n;
				break;
			}
		}
	}
}

static inline void
filter_commit(RowBatch *output, int end)
{
	BatchFilter *filter = (BatchFilter *) output;
	RowBatch   *input = filter->input;
	int			start = output->committed;

	if (filter->next_deferred < filter->deferred_count)
		commit_deferred(filter, end);
	if (input->committed < end)
	{
		filter->loaded_row = -1;
		BatchCommit(filter->producer, input, end);
	}
	output->committed = input->committed;

	if (unlikely(input->any_status & ROW_REJECTED))
	{
		for (int row = start; row < output->committed; row++)
			BatchSetStatus(output, row, input->status[row] & ROW_REJECTED);
	}
	if (unlikely(filter->node->instrument != NULL))
		count_rows(filter, start, output->committed);
}

/* Project the loaded row, taking computed columns from their vectors. */
static pg_noinline TupleTableSlot *
fill_result_slot(BatchFilter *filter, int row)
{
	ExprContext *econtext = filter->node->ps_ExprContext;
	TupleTableSlot *slot = filter->node->ps_ProjInfo->pi_state.resultslot;
	MemoryContext oldcontext = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);

	ExecClearTuple(slot);
	for (int n = 0; n < filter->column_count; n++)
	{
		BatchOutputColumn *column = &filter->columns[n];

		if (column->expr == NULL)
			slot->tts_values[n] =
				slot_getattr(column->is_inner ? econtext->ecxt_innertuple : *filter->input_slot,
							 column->input_column + 1, &slot->tts_isnull[n]);
		else if ((slot->tts_isnull[n] = column->expr->result.flags[row] != 0))
			slot->tts_values[n] = (Datum) 0;
		else
			slot->tts_values[n] = BatchVectorGetDatum(&column->expr->result, row);
	}
	MemoryContextSwitchTo(oldcontext);
	return ExecStoreVirtualTuple(slot);
}

static inline TupleTableSlot *
filter_get_slot(RowBatch *output, int row)
{
	BatchFilter *filter = (BatchFilter *) output;
	ProjectionInfo *projection = filter->node->ps_ProjInfo;

	/* A node that has no expressions may have no ExprContext. */
	if (filter->input_slot == NULL)
		return BatchGetSlot(filter->producer, filter->input, row);

	load_row(filter, row);
	if (projection == NULL)
		return *filter->input_slot;

	/* A join asks for its outer row once for each match. */
	if (filter->projected != NULL)
		return filter->projected;
	if (filter->can_fill_slot && (filter->returns_batch || filter->projects_rows) &&
		!(output->status[row] & ROW_FALLBACK))
		filter->projected = fill_result_slot(filter, row);
	else
		filter->projected = ExecProject(projection);
	return filter->projected;
}

static const BatchVector *
filter_get_column(RowBatch *output, int column, BatchKind kind,
				  const SelectionVector *rows)
{
	BatchFilter *filter = (BatchFilter *) output;
	RowBatch   *input = filter->input;

	Assert(filter->returns_batch && column < filter->column_count);
	if (filter->columns != NULL && column >= 0)
	{
		BatchOutputColumn *definition = &filter->columns[column];

		if (definition->expr != NULL)
			return &definition->expr->result;
		if (definition->is_inner)
			input = *filter->inner;
		column = definition->input_column;
	}

	/* A clause may have decoded the column already. */
	if (kind == BATCH_NUMERIC && input == filter->input)
	{
		foreach_ptr(BatchExpr, decoder, filter->decoders)
		{
			if (decoder->args[0]->kernel_arg == column && decoder->batch_id == rows->batch_id)
				return &decoder->result;
		}
	}
	return input->ops->get_column(input, column, kind, rows);
}

/*
 * Create a filter for "node", with no quals, and point the compiler at its input.
 *
 * input_slot is the field of the node's ExprContext for the input row, or NULL if
 * there is no ExprContext.  A join passes its inner columns in *inner, with the
 * input's row numbers.  Of that batch only get_column and get_slot are used.
 */
BatchFilter *
BatchFilterCreate(PlanState *node, BatchCompiler *compiler,
				  TupleTableSlot **input_slot, RowBatch **inner)
{
	static const RowBatchOps ops = {filter_get_column, filter_commit, filter_get_slot};
	BatchFilter *filter = palloc0_object(BatchFilter);

	filter->output.ops = &ops;
	filter->node = node;
	filter->program = compiler->program;
	filter->input_slot = input_slot;
	filter->inner = inner;
	compiler->input = &filter->input;
	compiler->inner_input = inner;
	return filter;
}

/*
 * Add a qual, whose ExprState is "state" and whose rejected rows go into the
 * instrumentation counter 1 or 2.  Returns how many of its leading clauses have
 * kernels.
 */
int
BatchFilterAddQual(BatchFilter *filter, BatchCompiler *compiler, List *clauses,
				   ExprState *state, int counter)
{
	BatchQual  *qual = &filter->quals[filter->qual_count++];
	List	   *residuals = NIL;
	int			leading_count = 0;

	Assert(filter->qual_count <= BATCH_MAX_QUALS);
	Assert((clauses == NIL) == (state == NULL));
	qual->state = state;
	qual->counter = counter;
	qual->clause_count = list_length(clauses);
	qual->clauses = palloc0_array(BatchExpr *, qual->clause_count);

	foreach_ptr(Expr, clause, clauses)
	{
		BatchExpr  *expr = qual->residual_count > MAX_RESIDUALS ? NULL :
			BatchCompile(compiler, clause);

		qual->clauses[foreach_current_index(clause)] = expr;
		if (expr == NULL)
			residuals = lappend(residuals, clause);
		qual->residual_count = list_length(residuals);
		leading_count += residuals == NIL;
	}

	if (residuals != NIL && compiler->scan_desc != NULL)
		qual->reader = BatchRowReaderCreate(compiler, residuals, compiler->scan_desc);
	filter->has_residuals |= residuals != NIL;
	filter->has_clauses |= clauses != NIL;

	foreach_ptr(BatchExpr, expr, filter->program->exprs)
	{
		if (expr->kernel == KERNEL_DECODE_NUMERIC && expr->args[0]->source == &filter->input)
			filter->decoders = list_append_unique_ptr(filter->decoders, expr);
	}
	return leading_count;
}

/*
 * Return whether an expression has a kernel with KERNEL_PROJECTS_ROWS.  The graph
 * can have very many paths, so only the first levels are searched.
 */
static bool
is_faster_than_row_path(BatchExpr *expr, int depth)
{
	bool		result = BatchKernelHas(expr->kernel, KERNEL_PROJECTS_ROWS);

	for (int n = 0; n < BATCH_MAX_ARGS && expr->args[n] != NULL && depth < 6; n++)
		result = result || is_faster_than_row_path(expr->args[n], depth + 1);
	return result && !expr->scalar;
}

/*
 * Compile the node's projection, and return whether it can return batches.
 *
 * All of the target list counts, whether the consumer uses it or not, because a
 * row cannot be dropped if projecting it would fail.
 */
bool
BatchFilterAddProjection(BatchFilter *filter, BatchCompiler *compiler)
{
	List	   *targetlist = filter->node->plan->targetlist;
	BatchUnsupportedReason reason = compiler->reason;
	Oid			reason_oid = compiler->reason_oid;
	bool		can_fill_slot = true;

	filter->column_count = list_length(targetlist);
	if (filter->node->ps_ProjInfo == NULL)
		return filter->can_project = true;

	/* A failure matters only if a consumer asks for batches. */
	compiler->reason = BATCH_SUPPORTED;
	filter->columns = palloc0_array(BatchOutputColumn, filter->column_count);
	foreach_node(TargetEntry, entry, targetlist)
	{
		BatchOutputColumn *column = &filter->columns[foreach_current_index(entry)];
		Var		   *var = (Var *) entry->expr;

		if (IsA(var, Var) && var->varattno == SelfItemPointerAttributeNumber)
		{
			column->input_column = -1;
			can_fill_slot = false;
		}
		else if (IsA(var, Var) && BatchVarIsValid(compiler, var))
		{
			column->is_inner = var->varno == INNER_VAR;
			column->input_column = var->varattno - 1;
		}
		else if ((column->expr = BatchCompile(compiler, entry->expr)) != NULL)
		{
			/* Any other such value may be passed by value, or be expanded. */
			can_fill_slot &= column->expr->result.kind != BATCH_RAW ||
				BatchKernelHas(column->expr->kernel, KERNEL_IS_STRICT);
			column->expr = BatchSkipDecoder(column->expr);
			filter->computed = list_append_unique_ptr(filter->computed, column->expr);
		}
		else
			break;
	}

	filter->can_project = compiler->reason == BATCH_SUPPORTED;
	filter->can_fill_slot = can_fill_slot && filter->computed != NIL;
	foreach_ptr(BatchExpr, expr, filter->computed)
		filter->projects_rows |= is_faster_than_row_path(expr, 0);
	filter->projects_rows &= filter->can_project && can_fill_slot && !filter->has_residuals;
	filter->projection_reason = compiler->reason;
	filter->projection_reason_oid = compiler->reason_oid;
	compiler->reason = reason;
	compiler->reason_oid = reason_oid;
	return filter->can_project;
}

/*
 * Return whether the filter runs the kernels of its projection even for rows that
 * are returned singly.
 */
bool
BatchFilterProjectsRows(BatchFilter *filter)
{
	return filter->projects_rows;
}

/*
 * Exempt the rows before first_row from a qual, in the batches that follow.
 */
void
BatchFilterLimitQual(BatchFilter *filter, int qual_index, int first_row)
{
	filter->quals[qual_index].first_row = first_row;
}

/*
 * Decide whether the next output goes to a consumer as a batch, or else is taken
 * row by row.  If the node can never return batches, this unsets its method.
 */
bool
BatchFilterChooseMode(BatchFilter *filter, bool consumer_is_waiting)
{
	if (consumer_is_waiting && !filter->can_project)
	{
		filter->node->ExecProcBatch = NULL;
		BatchNoteUnsupported(filter->node, filter->projection_reason,
							 filter->projection_reason_oid);
	}
	filter->returns_batch = consumer_is_waiting && filter->can_project &&
		--filter->speculation.countdown <= 0;
	return filter->returns_batch;
}

/* Set the action of each selected row whose whole qual is not decided yet. */
static void
set_actions(BatchQual *qual, const SelectionVector *rows, uint8 action)
{
	foreach_row(i, rows)
		qual->actions[i] = Max(qual->actions[i], action);
	qual->has_actions = true;
}

/* Drop the rows that fail a clause.  Returns whether any are kept regardless. */
static bool
apply_clause(BatchFilter *filter, BatchQual *qual, BatchExpr *clause,
			 bool keeps_rows)
{
	SelectionVector *rows = &filter->output.rows;
	const BatchVector *result = BatchEval(clause, rows);
	const BatchValue *values = result->values;
	const uint8 *flags = result->flags;
	uint8	   *actions = qual->actions;
	uint8		any_flags = 0;

	if (BatchHasFlags(result))
	{
		foreach_row(i, rows)
			any_flags |= flags[i];
	}
	if (unlikely(any_flags & BATCH_FALLBACK))
	{
		foreach_row(i, rows)
		{
			if ((flags[i] & BATCH_FALLBACK) && actions[i] != ACTION_EXEMPT)
				actions[i] = ACTION_ALL;
		}
		keeps_rows = qual->has_actions = true;
	}

	if (unlikely(keeps_rows))
		BatchSelectIf(rows, filter->selected, i,
					  (values[i].i & (flags[i] == 0)) | (actions[i] >= ACTION_EXEMPT));
	else if (any_flags != 0)
		BatchSelectIf(rows, filter->selected, i, values[i].i & (flags[i] == 0));
	else
		BatchSelectIf(rows, filter->selected, i, values[i].i & 1);
	return keeps_rows;
}

static void
apply_qual(BatchFilter *filter, BatchQual *qual)
{
	RowBatch   *output = &filter->output;
	SelectionVector *rows = &output->rows;
	bool		uses_timezone = filter->program->uses_timezone;
	bool		keeps_rows = false;
	int			residual_count = 0;

	/* The action for an earlier qual could change the time zone. */
	uint8		fallback_status = ROW_FALLBACK | (uses_timezone ? ROW_UNVERIFIED : 0);

	if (unlikely((output->any_status & fallback_status) ||
				 qual->first_row > rows->selected[0]))
	{
		foreach_row(i, rows)
			qual->actions[i] = i < qual->first_row ? ACTION_EXEMPT :
			(output->status[i] & fallback_status) ? ACTION_ALL : ACTION_NONE;
		keeps_rows = qual->has_actions = true;
	}

	for (int n = 0; n < qual->clause_count && rows->count > 0; n++)
	{
		if (qual->clauses[n] != NULL)
		{
			if (keeps_rows || !BatchTrySelect(qual->clauses[n], rows, filter->selected))
				keeps_rows = apply_clause(filter, qual, qual->clauses[n], keeps_rows);
		}
		else if (filter->returns_batch && !uses_timezone &&
				 qual->residual_count <= MAX_RESIDUALS)
		{
			if (residual_count == 0 && qual->reader != NULL)
				BatchRowReaderPrepare(qual->reader, rows);
			set_actions(qual, rows, ++residual_count);
		}
		else
		{
			set_actions(qual, rows, ACTION_REST);
			break;
		}
	}

	if (qual->has_actions)
	{
		foreach_row(i, rows)
		{
			uint8		action = qual->actions[i];

			if (action == ACTION_NONE || action == ACTION_EXEMPT)
				continue;
			BatchSetStatus(output, i, ROW_UNVERIFIED);
			filter->wasted_count += action == ACTION_ALL || !filter->returns_batch;
		}
	}
}

/* Compute the output columns, and mark the rows for which that falls back. */
static void
apply_projection(BatchFilter *filter)
{
	RowBatch   *output = &filter->output;

	foreach_ptr(BatchExpr, expr, filter->computed)
	{
		const BatchVector *result = BatchEval(expr, &output->rows);
		uint8		fallback_status = expr->uses_timezone ? ROW_UNVERIFIED : 0;

		if (!BatchHasFlags(result) && !(output->any_status & fallback_status))
			continue;
		foreach_row(i, &output->rows)
		{
			if (unlikely((result->flags[i] & BATCH_FALLBACK) ||
						 (output->status[i] & fallback_status)))
			{
				filter->wasted_count += !(output->status[i] & ROW_FALLBACK);
				BatchSetStatus(output, i, ROW_FALLBACK);
			}
		}
	}
}

static void
set_counters(BatchFilter *filter, uint8 counter)
{
	if (unlikely(filter->node->instrument != NULL))
	{
		foreach_row(i, &filter->output.rows)
			filter->counters[i] = counter;
	}
}

/*
 * Run the kernels on "input", which "producer" has returned, and return the
 * node's output.  *returns_rows is set if that must not go to a consumer, but be
 * taken by BatchFilterNextRow().  BatchFilterChooseMode() must be called first.
 */
RowBatch *
BatchFilterApply(BatchFilter *filter, PlanState *producer, RowBatch *input,
				 bool *returns_rows)
{
	RowBatch   *output = &filter->output;
	bool		has_actions = false;

	if (filter->returns_batch && !filter->has_clauses && filter->columns == NULL &&
		filter->node->instrument == NULL)
	{
		filter->wasted_count = 0;
		*returns_rows = false;
		return input;
	}

	for (int n = 0; n < filter->qual_count; n++)
	{
		if (unlikely(filter->quals[n].has_actions))
			memset(filter->quals[n].actions, ACTION_NONE, output->end);
		filter->quals[n].has_actions = false;
	}
	BatchStart(output, &input->rows, input->committed, input->end, input->timezone);
	filter->producer = producer;
	filter->input = input;
	filter->loaded_row = -1;
	filter->wasted_count = filter->rejected_count = 0;
	filter->deferred_count = filter->next_deferred = filter->next_index = 0;

	if (unlikely(input->any_status != 0))
	{
		foreach_row(i, &input->rows)
			BatchSetStatus(output, i, input->status[i]);
	}
	if (unlikely(filter->node->instrument != NULL))
		memset(filter->counters, COUNT_NOTHING, input->end);

	for (int n = 0; n < filter->qual_count && output->rows.count > 0; n++)
	{
		BatchQual  *qual = &filter->quals[n];

		if (qual->clause_count == 0 || qual->first_row >= input->end)
			continue;
		set_counters(filter, COUNT_FILTERED + n);
		apply_qual(filter, qual);
		has_actions |= qual->has_actions;
	}
	set_counters(filter, COUNT_OUTPUT);

	if (has_actions)
	{
		SelectionVector deferred = input->rows;

		BatchSelectIf(&deferred, filter->deferred, i, has_action(filter, i));
		filter->deferred_count = deferred.count;
	}
	output->runs_interpreter = input->runs_interpreter || filter->deferred_count > 0;

	if ((filter->returns_batch || filter->projects_rows) && output->rows.count > 0)
		apply_projection(filter);
	*returns_rows = !filter->returns_batch || output->rows.count == 0;
	return output;
}

/*
 * Return the next row of the output, as BatchNextRow() does.
 */
TupleTableSlot *
BatchFilterNextRow(BatchFilter *filter)
{
	RowBatch   *output = &filter->output;

	/* In the usual case, call our own callbacks directly. */
	if (likely(filter->next_index < output->rows.count && !output->runs_interpreter &&
			   DateNameSettingsAreCurrent(output->timezone)))
	{
		int			row = output->rows.selected[filter->next_index++];

		filter_commit(output, row + 1);
		Assert(output->committed == row + 1 && !(output->status[row] & ROW_REJECTED));
		return filter_get_slot(output, row);
	}
	return BatchNextRow(NULL, output, &output->rows, &filter->next_index);
}

/*
 * Call this when the output has been committed or abandoned.  Returns the number
 * of rows for which kernels saved no work.
 */
int
BatchFilterFinish(BatchFilter *filter)
{
	if (filter->has_residuals && filter->returns_batch && !filter->program->eager)
		BatchBackoffRecord(&filter->speculation,
						   filter->rejected_count <= 4 + filter->output.rows.count * 3 / 4,
						   2, MAX_SPECULATION_DELAY);
	return filter->wasted_count;
}
