/*-------------------------------------------------------------------------
 *
 * batch_eval.c
 *	  Evaluate the expressions of a batch program.
 *
 * An expression is evaluated when its result is first asked for in a batch,
 * after its arguments.  Kernels have no side effects, so this may cover rows
 * for which the interpreter would not reach the expression.  What a kernel
 * cannot compute is a flag on its result, which matters only if it is used.
 *
 * A scalar expression is evaluated for one row, and the result copied to all.
 * It is kept until a parameter or the time zone that it depends on changes, so
 * kernels need no variants for constants.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_eval.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_kernel.h"
#include "utils/memutils.h"

/* Starting a scan costs the interpreter about as much as this many rows. */
#define SCAN_START_ROWS	64

/* The sizes of an arena's blocks, which double. */
#define MIN_ARENA_BLOCK_SIZE	(4 * 1024)
#define MAX_ARENA_BLOCK_SIZE	(256 * 1024)

typedef struct BatchArenaBlock
{
	struct BatchArenaBlock *older;	/* freed when the arena is reset */
	Size		size;			/* of the data, which follows */
} BatchArenaBlock;

#define ARENA_HEADER_SIZE	TYPEALIGN(8, sizeof(BatchArenaBlock))

const BatchKernel BatchKernels[] = {
#define BATCH_KERNEL(id, function, properties, cost) \
	[id] = {function, properties, cost},
#include "executor/batch_kernel_list.h"
#undef BATCH_KERNEL
};

/* Give a strict expression's rows the flags of all its arguments. */
static inline void
merge_flags(BatchExpr *expr, const SelectionVector *rows)
{
	const uint8 *flags = BatchNoFlags;

	for (int n = 0; n < BATCH_MAX_ARGS && expr->args[n] != NULL; n++)
	{
		const uint8 *more = expr->args[n]->result.flags;
		uint8	   *merged = expr->own_flags;

		if (flags == BatchNoFlags)
			flags = more;
		else if (more != BatchNoFlags && more != flags)
		{
			foreach_row(i, rows)
				merged[i] = flags[i] | more[i];
			flags = merged;
		}
	}
	expr->result.flags = flags;
}

/* Discard an expression's results, and keep only its largest block. */
static inline void
reset_arena(BatchArena *arena)
{
	BatchArenaBlock *block = arena->block;

	while (unlikely(block->older != NULL))
	{
		BatchArenaBlock *older = block->older;

		block->older = older->older;
		pfree(older);
	}
	arena->next = (char *) block + ARENA_HEADER_SIZE;
	arena->free_size = block->size;
#ifdef CLOBBER_FREED_MEMORY
	memset(arena->next, 0x7F, arena->free_size);
#endif
}

/*
 * The out-of-line part of BatchAllocate().  Returns whether it has added a block
 * of more than "size" bytes.
 */
bool
BatchGrowArena(BatchExpr *expr, Size size)
{
	BatchProgram *program = expr->program;
	BatchArena *arena = &expr->arena;
	Size		block_size = arena->block ? arena->block->size * 2 :
		expr->scalar ? BATCH_DATUM_BUFFER_SIZE : MIN_ARENA_BLOCK_SIZE;
	BatchArenaBlock *block;

	while (block_size <= size && block_size <= MAX_ARENA_BLOCK_SIZE)
		block_size *= 2;
	if (block_size > MAX_ARENA_BLOCK_SIZE ||
		!BatchMemoryIsAvailable(program->query_state, block_size))
		return false;
	program->has_grown = true;

	block = MemoryContextAllocZero(program->context, ARENA_HEADER_SIZE + block_size);
	block->older = arena->block;
	block->size = block_size;
	arena->block = block;
	arena->next = (char *) block + ARENA_HEADER_SIZE;
	arena->free_size = block_size;
	return true;
}

/* Run an expression's kernel, whose arguments have been evaluated. */
static inline void
run_kernel(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchKernel *kernel = &BatchKernels[expr->kernel];
	bool		needs_scratch = (kernel->properties & KERNEL_ALLOCATES) != 0;

	if (kernel->properties & KERNEL_IS_STRICT)
		merge_flags(expr, rows);
	if (expr->arena.block != NULL)
		reset_arena(&expr->arena);

	if (kernel->properties & KERNEL_IS_DECODER)
	{
		const BatchVector *input = &expr->args[0]->result;

		/* A column that the child has computed is decoded already. */
		if (input->kind != BATCH_RAW)
		{
			Assert(input->kind == expr->result.kind);
			expr->result.values = input->values;
			expr->result.sizes = input->sizes;
			expr->result.scale = input->scale;
			return;
		}
		expr->result.values = expr->own_values;
		expr->result.sizes = expr->own_sizes;
	}

#ifdef USE_ASSERT_CHECKING
	needs_scratch |= !(kernel->properties & KERNEL_IS_LEAF);
#endif
	if (needs_scratch)
	{
		MemoryContext scratch = expr->program->scratch_context;
		MemoryContext oldcontext = MemoryContextSwitchTo(scratch);

		kernel->function(expr, rows);
		Assert((kernel->properties & KERNEL_ALLOCATES) || MemoryContextIsEmpty(scratch));
		MemoryContextSwitchTo(oldcontext);
		MemoryContextReset(scratch);
	}
	else
		kernel->function(expr, rows);
}

static void
eval_scalar(BatchExpr *expr)
{
	uint16		first = 0;
	SelectionVector one = {.count = 1,.selected = &first};
	uint8		flags;

	run_kernel(expr, &one);
	flags = expr->result.flags[0];

	/* This may be done for each rescan, so copy in steps that double. */
	for (int done = 1; done < BATCH_MAX_ROWS; done *= 2)
	{
		Size		count = Min(done, BATCH_MAX_ROWS - done);

		memcpy(expr->result.values + done, expr->result.values, count * sizeof(BatchValue));
		memcpy(expr->result.sizes + done, expr->result.sizes, count * sizeof(int32));
	}
	memset(expr->own_flags, flags, BATCH_MAX_ROWS);
	expr->result.flags = flags ? expr->own_flags : BatchNoFlags;

	/* A parameter that has no value yet may have one for the next batch. */
	if (!(flags & BATCH_FALLBACK))
		expr->batch_id = PG_UINT64_MAX;
}

/*
 * The out-of-line part of BatchEval().
 */
void
BatchEvalExpr(BatchExpr *expr, const SelectionVector *rows)
{
	/* The limit on a program's size bounds this recursion. */
	for (int n = 0; n < BATCH_MAX_ARGS && expr->args[n] != NULL; n++)
		BatchEval(expr->args[n], rows);

	expr->batch_id = rows->batch_id;
	if (expr->scalar)
		eval_scalar(expr);
	else
	{
		if (expr->kernel != KERNEL_INPUT)
			BatchPrefetchStep(rows->prefetch);
		run_kernel(expr, rows);
	}
}

/* Return whether a PARAM_EXEC leaf was evaluated for an outdated value. */
static bool
param_has_changed(BatchExpr *expr)
{
	int			paramid = ((const Param *) expr->source)->paramid;
	BatchProgram *program = expr->program;
	ParamExecData *data = &program->estate->es_param_exec_vals[paramid];

	return data->execPlan != NULL || data->value != expr->param.value ||
		data->isnull != expr->param.isnull ||
		(!expr->typbyval &&
		 program->query_state->param_versions[paramid] != expr->param_version);
}

/*
 * Discard the scalars and caches that depend on a parameter or a time zone that
 * has changed.  Call this before the first batch after either may have.
 */
void
BatchRevalidateScalars(BatchProgram *program)
{
	bool		timezone_changed = !DateNameSettingsAreCurrent(program->timezone);

	program->timezone = GetDateNameSettings();

	foreach_ptr(BatchExpr, expr, program->exprs)
	{
		if (!expr->variable)
			continue;

		if (expr->kernel == KERNEL_SCALAR)
			expr->stale = param_has_changed(expr);
		else
			expr->stale = timezone_changed &&
				BatchKernelHas(expr->kernel, KERNEL_USES_TIMEZONE);
		for (int n = 0; n < BATCH_MAX_ARGS && expr->args[n] != NULL; n++)
			expr->stale |= expr->args[n]->stale;

		if (expr->stale)
		{
			expr->batch_id = 0;
			expr->first_row = program->row_count;
		}
		if (expr->cache_context != NULL && expr->args[1]->stale)
		{
			MemoryContextReset(expr->cache_context);
			expr->cache = NULL;
		}
	}
}

/*
 * Return whether work on a scalar's value that costs as much as interpreting
 * "cost" rows is justified by the rows that have been fetched since the value
 * last changed.  Until it is, the kernel must do without that work.
 */
bool
BatchCostIsAmortized(BatchExpr *scalar, uint64 cost)
{
	BatchProgram *program = scalar->program;

	Assert(scalar->scalar && program->row_count >= scalar->first_row);
	return program->eager ||
		cost <= SCAN_START_ROWS + program->row_count - scalar->first_row;
}

/*
 * Return the memory context for expr->cache, or NULL if "size" more bytes would
 * exceed the query's limit.  The context is reset when args[1] changes.
 */
MemoryContext
BatchReserveCache(BatchExpr *expr, uint64 size)
{
	BatchProgram *program = expr->program;

	Assert(expr->args[1]->scalar);

	/* Like the expression's vectors, a small cache is not checked separately. */
	if (size > ALLOCSET_DEFAULT_INITSIZE)
	{
		if (!BatchMemoryIsAvailable(program->query_state, size))
			return NULL;
		program->has_grown = true;
	}

	if (expr->cache_context == NULL)
		expr->cache_context = AllocSetContextCreate(program->context,
													"Batch operand",
													ALLOCSET_SMALL_SIZES);
	return expr->cache_context;
}

/* Set a flag on a row of a strict kernel's result, unless it has one. */
static inline void
set_flag(BatchExpr *expr, int row, uint8 flag)
{
	if (expr->result.flags[row] != 0)
		return;

	if (expr->result.flags != expr->own_flags)
	{
		memcpy(expr->own_flags, expr->result.flags, BATCH_MAX_ROWS);
		expr->result.flags = expr->own_flags;
	}
	expr->own_flags[row] = flag;
}

/*
 * For strict kernels: leave a row to the interpreter, unless it is NULL anyway.
 */
void
BatchSetFallback(BatchExpr *expr, int row)
{
	set_flag(expr, row, BATCH_FALLBACK);
}

/*
 * Like BatchSetFallback(), for a kernel whose result may be a pointer.
 */
void
BatchSetFallbackByRef(BatchExpr *expr, int row)
{
	BatchSetPlaceholder(expr, row);
	BatchSetFallback(expr, row);
}

/*
 * For strict kernels: make a row NULL, unless it falls back.
 */
void
BatchSetNull(BatchExpr *expr, int row)
{
	set_flag(expr, row, BATCH_NULL);
}

/*
 * The kernel for a Var.  "source" points to the pointer to the current input
 * batch, and kernel_arg is the column number, from zero.
 */
void
batch_input_column(BatchExpr *expr, const SelectionVector *rows)
{
	RowBatch   *input = *(RowBatch *const *) expr->source;

	expr->result = *input->ops->get_column(input, expr->kernel_arg,
										   expr->input_kind, rows);
}

/* Convert a Datum to a value for a leaf. */
static BatchValue
get_leaf_value(BatchExpr *expr, Datum datum)
{
	if (!expr->typbyval && expr->state == NULL)
		expr->state = MemoryContextAllocZero(expr->program->context,
											 BATCH_DATUM_BUFFER_SIZE);
	return BatchValueFromDatum(&expr->result, datum, expr->typbyval, expr->state);
}

/*
 * The kernel for a value that an operator changes from batch to batch.  "source"
 * points to its Datum, which is not NULL.
 */
void
batch_variable(BatchExpr *expr, const SelectionVector *rows)
{
	BatchValue	value = get_leaf_value(expr, *(const Datum *) expr->source);

	foreach_row(i, rows)
		expr->result.values[i] = value;
}

/* Get a parameter's value, if that takes no work that could be noticed. */
static bool
fetch_param(BatchExpr *expr, NullableDatum *result)
{
	const Param *param = expr->source;
	EState	   *estate = expr->program->estate;

	if (param->paramkind == PARAM_EXEC)
	{
		ParamExecData *data = &estate->es_param_exec_vals[param->paramid];

		result->value = data->value;
		result->isnull = data->isnull;
		expr->param = *result;
		expr->param_version =
			expr->program->query_state->param_versions[param->paramid];
		return data->execPlan == NULL;
	}
	else
	{
		ParamListInfo list = estate->es_param_list_info;
		ParamExternData space;
		ParamExternData *data;

		if (list == NULL || param->paramid < 1 ||
			param->paramid > list->numParams)
			return false;
		data = list->paramFetch ? list->paramFetch(list, param->paramid, true,
												   &space) :
			&list->params[param->paramid - 1];
		result->value = data->value;
		result->isnull = data->isnull;
		return data->ptype == param->paramtype;
	}
}

/*
 * The kernel for a Const or Param.  Like a column, the value is not detoasted.
 */
void
batch_scalar(BatchExpr *expr, const SelectionVector *rows)
{
	NullableDatum datum;

	expr->result.flags = expr->own_flags;
	expr->own_flags[0] = BATCH_FALLBACK;
	expr->result.values[0].p = BatchPlaceholder;

	if (IsA(expr->source, Const))
	{
		datum.value = ((const Const *) expr->source)->constvalue;
		datum.isnull = ((const Const *) expr->source)->constisnull;
	}
	else if (!fetch_param(expr, &datum))
		return;

	expr->own_flags[0] = datum.isnull ? BATCH_NULL : 0;
	if (!datum.isnull)
		expr->result.values[0] = get_leaf_value(expr, datum.value);
}
