/*-------------------------------------------------------------------------
 *
 * batch_kernel.h
 *	  Expressions that are evaluated for a batch of rows at once.
 *
 * See src/backend/executor/batch/README.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/batch_kernel.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef BATCH_KERNEL_H
#define BATCH_KERNEL_H

#include "executor/batch_vector.h"
#include "nodes/execnodes.h"

/* What kernels need to know about a type. */
typedef struct BatchType
{
	Oid			base_type;		/* the type itself, unless it is a domain */
	BatchKind	kind;
	int16		typlen;
	bool		typbyval;
	char		typalign;
	Oid			element_type;	/* InvalidOid unless it is an array */
	Oid			typinput;
	Oid			typoutput;
} BatchType;

/* Comparisons, as the set of outcomes for which they are true. */
#define BATCH_LT			0x01
#define BATCH_EQ			0x02
#define BATCH_GT			0x04

/* Properties of a kernel. */
#define KERNEL_IS_LEAF			0x0001	/* it reads "source", not arguments */
#define KERNEL_IS_SCALAR		0x0002	/* that is the same for all rows */
#define KERNEL_IS_STRICT		0x0004	/* its arguments' flags are set for it */
#define KERNEL_IS_DECODER		0x0008	/* it only converts a BATCH_RAW value */
#define KERNEL_IS_COSTLY		0x0010	/* it should skip rows that the
										 * interpreter would */
#define KERNEL_ALLOCATES		0x0020	/* it needs a short-lived context */
#define KERNEL_USES_TIMEZONE	0x0040	/* the result depends on TimeZone or
										 * timezone_abbreviations */
#define KERNEL_USES_COLLATION	0x0080	/* it needs a deterministic one */
#define KERNEL_USES_ORDERING	0x0100	/* and sorts or converts case by it */
#define KERNEL_RETURNS_DATUM	0x0200	/* a numeric or text result is
										 * BATCH_RAW, and a decoder follows */
#define KERNEL_PROJECTS_ROWS	0x0400	/* it is faster than the interpreter
										 * even if each result is put in a
										 * slot */
#define KERNEL_IS_ENCODER		0x0800	/* it only makes the Datum for a value
										 * of type internal */

typedef enum BatchKernelId
{
#define BATCH_KERNEL(id, function, properties, cost) id,
#include "executor/batch_kernel_list.h"
#undef BATCH_KERNEL
} BatchKernelId;

typedef struct BatchExpr BatchExpr;

/*
 * A kernel computes expr->result for the selected rows.  It must not raise an
 * error, run user code, fetch TOAST data or change anything else.  It may check
 * for interrupts.
 */
typedef void (*BatchKernelFunction) (BatchExpr *expr, const SelectionVector *rows);

typedef struct BatchKernel
{
	BatchKernelFunction function;
	uint16		properties;
	uint8		cost;
} BatchKernel;

/*
 * foreach_row() for a kernel that spends many cycles on each row.  Loading the next
 * page between its rows then takes no extra time.
 */
#define foreach_costly_row(i, rows) \
	foreach_row(i, rows) \
		if ((BatchPrefetchStep((rows)->prefetch), true))

/* What all the programs of a query share. */
typedef struct BatchQueryState
{
	MemoryContext context;		/* parent of the programs' contexts */
	Size		memory_limit;	/* for that context and its descendants */
	bool		uses_timezone;	/* has any of the programs done so? */
	int			param_count;
	uint64		param_versions[FLEXIBLE_ARRAY_MEMBER];	/* by PARAM_EXEC ID */
} BatchQueryState;

/* The expressions of one plan node, and all its memory for batches. */
typedef struct BatchProgram
{
	MemoryContext context;
	MemoryContext scratch_context;	/* reset after each use */
	EState	   *estate;
	BatchQueryState *query_state;
	List	   *exprs;			/* each comes after its arguments */
	uint64		row_count;		/* input rows of the plan node so far */
	bool		eager;			/* prepare operands whatever row_count is? */
	bool		has_grown;		/* since BatchProgramCanBeKept() last checked? */
	bool		uses_timezone;
	DateNameSettings timezone;	/* that the scalars were computed for */
} BatchProgram;

#define BATCH_MAX_ARGS		4

/* Memory for the by-reference results of one batch; see BatchAllocate(). */
typedef struct BatchArena
{
	struct BatchArenaBlock *block;	/* the newest and largest, or NULL */
	char	   *next;
	Size		free_size;
} BatchArena;

struct BatchExpr
{
	uint64		batch_id;		/* that "result" is valid for */
	BatchVector result;			/* may point to other vectors' arrays */
	uint8	   *own_flags;

	/* What it computes.  No two expressions of a program are alike in these. */
	BatchKernelId kernel;
	BatchExpr  *args[BATCH_MAX_ARGS];
	int64		kernel_arg;		/* defined by the kernel */
	Oid			collation;
	Oid			type;			/* never a domain */
	const void *source;			/* for a leaf; defined by the kernel */

	BatchKind	input_kind;		/* for KERNEL_INPUT, the kind of "type" */
	bool		typbyval;
	bool		scalar;			/* is it the same for all rows? */
	bool		uses_timezone;	/* itself or through an argument? */
	bool		variable;		/* that, or does it use a PARAM_EXEC? */
	bool		stale;			/* workspace of BatchRevalidateScalars() */
	BatchProgram *program;
	BatchValue *own_values;
	int32	   *own_sizes;
	void	   *state;			/* defined by the kernel */
	BatchArena	arena;

	/* For a scalar, the program's row_count when its value last changed. */
	uint64		first_row;

	/* For a PARAM_EXEC, the value that it was evaluated for. */
	NullableDatum param;
	uint64		param_version;

	/* What the kernel has prepared from a scalar args[1], and its memory. */
	void	   *cache;
	MemoryContext cache_context;
};

/* Flags for the kernel_arg of batch_trim_set(). */
#define BATCH_TRIM_LEFT		0x01
#define BATCH_TRIM_RIGHT	0x02

/* Flags for the kernel_arg of batch_in_set(). */
#define BATCH_SET_NEGATE	0x01	/* <> ALL */
#define BATCH_SET_HASHED	0x02	/* the interpreter uses a hash table too */

/* Flags for the kernel_arg of batch_regex.c's kernels, above the compile flags. */
#define BATCH_REGEX_NEGATE	0x10000 /* !~ or !~* */
#define BATCH_REGEX_GLOBAL	0x20000 /* replace all matches */

#define BATCH_KERNEL(id, function, properties, cost) \
	extern void function(BatchExpr *expr, const SelectionVector *rows);
#include "executor/batch_kernel_list.h"
#undef BATCH_KERNEL

/* A built-in function that batch_call() can call. */
typedef struct BatchCallable
{
	Oid			funcid;

	/* Returns whether a call cannot fail.  If this is NULL, none can. */
	bool		(*guard) (const NullableDatum *args);
	bool		uses_collation;
} BatchCallable;

/* batch_bounds.c */
extern bool BatchTrySelect(BatchExpr *clause, SelectionVector *rows, uint16 *space);

/* batch_call.c */
extern void BatchStoreDatum(BatchExpr *expr, int row, Datum datum);
extern void BatchStoreBytes(BatchExpr *expr, int row, const char *data, Size length);
extern void BatchCallInputFunction(BatchExpr *expr, int row);

/* batch_callables.c */
extern PGDLLIMPORT const BatchCallable BatchCallables[];
extern const BatchCallable *BatchLookUpCallable(Oid funcid);

/* batch_eval.c */
extern PGDLLIMPORT const BatchKernel BatchKernels[];
extern void BatchEvalExpr(BatchExpr *expr, const SelectionVector *rows);
extern void BatchRevalidateScalars(BatchProgram *program);
extern bool BatchCostIsAmortized(BatchExpr *scalar, uint64 cost);
extern MemoryContext BatchReserveCache(BatchExpr *expr, uint64 size);
extern void BatchSetFallback(BatchExpr *expr, int row);
extern void BatchSetFallbackByRef(BatchExpr *expr, int row);
extern void BatchSetNull(BatchExpr *expr, int row);
extern bool BatchGrowArena(BatchExpr *expr, Size size);

/* batch_program.c */
extern BatchProgram *BatchProgramCreate(EState *estate, uint64 row_count, bool eager);
extern bool BatchMemoryIsAvailable(BatchQueryState *state, uint64 size);
extern bool BatchProgramCanBeKept(BatchProgram *program);
extern bool BatchLookUpType(Oid type, BatchType *result);

/* batch_like.c */
extern bool BatchPatternIsUsable(const char *pattern, int length);

/* batch_text.c */
extern int	BatchTrimmedLength(const char *data, int length);

static inline bool
BatchKernelHas(BatchKernelId kernel, int property)
{
	return (BatchKernels[kernel].properties & property) != 0;
}

/*
 * Return an expression's result for the selected rows.  Within a batch, the
 * selection may only shrink from one call to the next.
 */
static inline const BatchVector *
BatchEval(BatchExpr *expr, const SelectionVector *rows)
{
	if (expr->batch_id < rows->batch_id)
		BatchEvalExpr(expr, rows);
	return &expr->result;
}

/*
 * Return MAXALIGNed memory for a result, which is valid until the expression is
 * next evaluated.  The size is rounded up to a multiple of eight, and the eight
 * bytes before it are readable.  Returns NULL if the batch has used up its limit.
 */
static inline char *
BatchAllocate(BatchExpr *expr, Size size)
{
	BatchArena *arena = &expr->arena;
	char	   *result;

	size = TYPEALIGN(8, size);
	if (unlikely(size >= arena->free_size) && !BatchGrowArena(expr, size))
		return NULL;
	result = arena->next;
	arena->next += size;
	arena->free_size -= size;
	return result;
}

/*
 * Give a row that has flags, or is about to get some, a value that is safe to
 * follow.  Kernels with by-reference results must leave no older pointer there.
 */
static inline void
BatchSetPlaceholder(BatchExpr *expr, int row)
{
	expr->result.values[row].p = BatchPlaceholder;
	expr->result.sizes[row] = 0;
}

/*
 * If an expression only decodes another, return that.  It is NULL for the same
 * rows, and has a value even where decoding falls back.
 */
static inline BatchExpr *
BatchSkipDecoder(BatchExpr *expr)
{
	return BatchKernelHas(expr->kernel, KERNEL_IS_DECODER) ? expr->args[0] : expr;
}

/*
 * If an expression only decodes or encodes another, return the innermost such.
 * That is NULL for the same rows.
 */
static inline BatchExpr *
BatchSkipConversions(BatchExpr *expr)
{
	expr = BatchSkipDecoder(expr);
	return BatchKernelHas(expr->kernel, KERNEL_IS_ENCODER) ? expr->args[0] : expr;
}

/*
 * Return the stored varlena that is argument n of a strict kernel.  Returns NULL,
 * and makes the row fall back unless it has flags, if that cannot be read in place
 * or has more than max_size bytes.
 */
static inline const char *
BatchGetInlineArgument(BatchExpr *expr, int n, Size row, Size max_size)
{
	const char *stored = expr->args[n]->result.values[row].p;

	if (unlikely(expr->result.flags[row] != 0))
		return NULL;
	if (likely(VARATT_IS_1B(stored) ? !VARATT_IS_1B_E(stored) :
			   VARATT_IS_4B_U(stored) && VARSIZE_4B(stored) <= max_size))
		return stored;
	BatchSetFallback(expr, row);
	return NULL;
}

/* Is the result of a three-way comparison among these outcomes? */
static inline bool
BatchOutcomeIn(int comparison, int outcomes)
{
	return (outcomes >> (1 + (comparison > 0) - (comparison < 0))) & 1;
}

#endif							/* BATCH_KERNEL_H */
