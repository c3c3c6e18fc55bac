/*-------------------------------------------------------------------------
 *
 * batch_deform.c
 *	  Extract columns from a batch of heap tuples.
 *
 * Finding a column means stepping over those before it, and each step depends
 * on the last.  We therefore take one step in all tuples before the next, which
 * lets the processor overlap them.  The walk goes only as far as the column that
 * is asked for, and later carries on with the rows that are still selected.
 *
 * The position in tuple i is next[i] + offset.  A fixed-width column that no
 * selected row lacks only adds to the offset, and so costs nothing per row,
 * unless it needs more alignment than next[] is known to have.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/vector/batch_deform.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_vector.h"

/* A column that has been asked for. */
typedef struct BatchColumn
{
	/* Once the walk has passed it, its values are at start[i] + offset. */
	BatchValue *start;
	int			offset;
	bool		any_absent;
	uint8		absent[BATCH_MAX_ROWS]; /* valid if any_absent */

	BatchValue	space[BATCH_MAX_ROWS];	/* for use as start[] or next[] */

	uint64		batch_id;		/* that "vector" is valid for */
	BatchVector vector;
} BatchColumn;

struct BatchDeformer
{
	MemoryContext context;
	TupleDesc	desc;
	int			max_attnum;		/* the walk cannot pass this attribute */
	HeapTupleHeader *headers;
	BatchColumn **columns;		/* for each attribute, or NULL */

	/* The state of the walk through one batch. */
	uint64		batch_id;
	int			attnum;			/* the next attribute, from zero */
	BatchValue *next;
	int			offset;
	int			alignment;		/* of next[] */
	BatchValue *free;			/* where a new next[] can go */

	/* Attributes are absent if they are NULL, or the tuple is too old. */
	bool		any_nulls;
	int			min_natts;
	uint8		any_absent;		/* for a group of eight attributes */
	uint8		absent[BATCH_MAX_ROWS];

	BatchValue	space[BATCH_MAX_ROWS];
};

/*
 * Create a deformer in the current memory context.  The caller puts the tuples
 * of each batch in headers[], which must be MAXALIGNed.
 */
BatchDeformer *
BatchDeformerCreate(TupleDesc desc, HeapTupleHeader *headers)
{
	BatchDeformer *deformer = palloc0_object(BatchDeformer);

	deformer->context = CurrentMemoryContext;
	deformer->desc = desc;
	deformer->headers = headers;
	deformer->columns = palloc0_array(BatchColumn *, desc->natts);

	/* We cannot step over a cstring, which only intermediate results have. */
	while (deformer->max_attnum < desc->natts &&
		   TupleDescCompactAttr(desc, deformer->max_attnum)->attlen >= -1)
		deformer->max_attnum++;
	return deformer;
}

/* Start to track an attribute, which the current walk may have passed. */
static pg_noinline BatchColumn *
add_column(BatchDeformer *deformer, int attnum, BatchKind kind)
{
	MemoryContext oldcontext = MemoryContextSwitchTo(deformer->context);
	BatchColumn *column = palloc0_object(BatchColumn);
	int			attlen = TupleDescCompactAttr(deformer->desc, attnum)->attlen;

	BatchVectorInit(&column->vector,
					kind == BATCH_INT || kind == BATCH_FLOAT ? kind : BATCH_RAW,
					attlen);
	if (attlen < 0)
	{
		pfree(column->vector.values);
		column->vector.values = column->space;
	}
	MemoryContextSwitchTo(oldcontext);

	deformer->columns[attnum] = column;
	if (deformer->attnum > attnum)
		deformer->batch_id = 0;
	return column;
}

/* Load the eight bytes of a header that end with t_hoff. */
static inline uint64
load_layout_word(const HeapTupleHeaderData *header)
{
	uint64		word;

	memcpy(&word, (const char *) header + SizeofHeapTupleHeader - sizeof(word), sizeof(word));
	return word;
}

/*
 * Return whether the tuples have no NULLs, and all have the same header length
 * and number of attributes.
 */
static inline bool
have_same_layout(HeapTupleHeader *headers, const SelectionVector *rows)
{
	static const HeapTupleHeaderData layout_bits = {
		.t_infomask2 = HEAP_NATTS_MASK,.t_infomask = HEAP_HASNULL,.t_hoff = 0xFF
	};
	HeapTupleHeader first = headers[rows->selected[0]];
	uint64		expected = load_layout_word(first);
	uint64		different = 0;

	if (first->t_infomask & HEAP_HASNULL)
		return false;

	/* Going backwards, we come to the tuples in the order of prefetching. */
	for (int n = rows->count - 1; n > 0; n--)
		different |= load_layout_word(headers[rows->selected[n]]) ^ expected;
	return (different & load_layout_word(&layout_bits)) == 0;
}

static void
begin_walk(BatchDeformer *deformer, const SelectionVector *rows)
{
	HeapTupleHeader *headers = deformer->headers;
	BatchValue *next = deformer->space;
	uint32		infomask = 0;
	int			min_natts = deformer->desc->natts;

	deformer->batch_id = rows->batch_id;
	deformer->attnum = deformer->offset = 0;
	deformer->next = deformer->free = next;
	deformer->alignment = MAXIMUM_ALIGNOF;

	/* In the usual case for a table without NULLs, headers[] can be next[]. */
	if (sizeof(BatchValue) == sizeof(HeapTupleHeader) && !deformer->any_nulls &&
		rows->count > 0 && have_same_layout(headers, rows))
	{
		HeapTupleHeader header = headers[rows->selected[0]];

		deformer->next = (BatchValue *) headers;
		deformer->offset = header->t_hoff;
		deformer->min_natts = Min(min_natts, HeapTupleHeaderGetNatts(header));
		return;
	}

	for (int n = rows->count - 1; n >= 0; n--)
	{
		Size		i = rows->selected[n];
		HeapTupleHeader header = headers[i];

		next[i].p = (char *) header + header->t_hoff;
		infomask |= header->t_infomask;
		min_natts = Min(min_natts, HeapTupleHeaderGetNatts(header));
	}

	deformer->any_nulls = (infomask & HEAP_HASNULL) != 0;
	deformer->min_natts = min_natts;
}

/* Find out which of the next eight attributes each tuple lacks. */
static void
find_absent(BatchDeformer *deformer, const SelectionVector *rows)
{
	HeapTupleHeader *headers = deformer->headers;
	uint8	   *absent = deformer->absent;
	int			first = deformer->attnum;
	uint8		any = 0;

	if (deformer->min_natts < Min(first + 8, deformer->desc->natts))
	{
		foreach_row(i, rows)
		{
			int			count = HeapTupleHeaderGetNatts(headers[i]) - first;
			uint8		present = count >= 8 ? 0xFF : (1 << Max(count, 0)) - 1;

			if (count > 0 && (headers[i]->t_infomask & HEAP_HASNULL))
				present &= headers[i]->t_bits[first / 8];
			any |= absent[i] = ~present;
		}
	}
	else if (deformer->any_nulls)
	{
		/* A tuple without a bitmap has data where that byte would be. */
		foreach_row(i, rows)
			any |= absent[i] = ~headers[i]->t_bits[first / 8] &
			-((headers[i]->t_infomask & HEAP_HASNULL) != 0);
	}

	deformer->any_absent = any;
}

/*
 * Step over a variable-width attribute.  "bit" is its bit in absent[], or zero
 * if no tuple lacks it.  NULLs come at random, so they must not cost a branch.
 */
static pg_always_inline void
step_varlena(BatchDeformer *deformer, const SelectionVector *rows, int alignby, uint8 bit,
			 BatchValue *start)
{
	const BatchValue *from = deformer->next;
	BatchValue *to = deformer->free;
	const uint8 *absent = deformer->absent;
	const char *placeholder = BatchPlaceholder;
	int			offset = deformer->offset;

	foreach_row(i, rows)
	{
		const char *position = from[i].p + offset;
		uintptr_t	lacking = -(uintptr_t) ((absent[i] & bit) != 0);
		const char *value = (const char *) (((uintptr_t) position & ~lacking) |
											((uintptr_t) placeholder & lacking));

		if (likely(VARATT_IS_1B(value) && !VARATT_IS_1B_E(value)))
			position += VARSIZE_1B(value) & ~lacking;
		else
		{
			value = (const char *) att_pointer_alignby((uintptr_t) value,
													   alignby, -1, value);
			position = value + VARSIZE_ANY(value);
		}

		to[i].p = position;
		if (start != NULL)
			start[i].p = value;
	}
}

/* Step over the next attribute, and note where it is if it is in use. */
static void
step_attribute(BatchDeformer *deformer, const SelectionVector *rows)
{
	CompactAttribute *attr = TupleDescCompactAttr(deformer->desc, deformer->attnum);
	BatchColumn *column = deformer->columns[deformer->attnum];
	const BatchValue *from = deformer->next;
	BatchValue *to = deformer->free;
	const uint8 *absent = deformer->absent;
	int			offset = deformer->offset;
	int			length = attr->attlen;
	int			alignby = attr->attalignby;
	uint8		bit;

	/* A walk that has restarted must not change what was returned earlier. */
	if (column != NULL && column->batch_id == rows->batch_id)
		column = NULL;

	if (deformer->attnum % 8 == 0)
		find_absent(deformer, rows);
	bit = deformer->any_absent & (1 << deformer->attnum % 8);
	deformer->attnum++;

	if (length < 0)
	{
		Assert(length == -1);
		if (bit != 0)
			step_varlena(deformer, rows, alignby, bit,
						 column ? column->space : NULL);
		else if (column != NULL)
			step_varlena(deformer, rows, alignby, 0, column->space);
		else
			step_varlena(deformer, rows, alignby, 0, NULL);
		deformer->next = to;
		deformer->offset = 0;
		deformer->alignment = 1;
	}
	else if (bit != 0)
	{
		foreach_row(i, rows)
		{
			const char *position = from[i].p + offset;
			Size		size = (-(uintptr_t) position & (alignby - 1)) + length;

			to[i].p = position + (size & -(Size) ((absent[i] & bit) == 0));
		}
		deformer->next = to;
		deformer->offset = 0;
		deformer->alignment = 1;
	}
	else if (alignby > deformer->alignment)
	{
		foreach_row(i, rows)
			to[i].p = (const char *) TYPEALIGN(alignby, from[i].p + offset);
		deformer->next = to;
		deformer->offset = length;
		deformer->alignment = alignby;
	}
	else
		deformer->offset = TYPEALIGN(alignby, offset) + length;

	if (column == NULL)
		return;

	column->any_absent = (bit != 0);
	if (bit != 0)
	{
		uint8	   *lacking = column->absent;

		foreach_row(i, rows)
			lacking[i] = (absent[i] & bit) ? BATCH_NULL : 0;
	}

	if (length < 0)
	{
		column->start = column->space;
		column->offset = 0;
	}
	else
	{
		/* It ends at the position, so keep that from being overwritten. */
		column->start = deformer->next;
		column->offset = deformer->offset - length;
		deformer->free = column->space;
	}
}

/* Fill in the default for tuples that are older than the column. */
static void
fill_missing(BatchDeformer *deformer, int attnum, const SelectionVector *rows)
{
	BatchColumn *column = deformer->columns[attnum];
	bool		isnull;
	Datum		missing = getmissingattr(deformer->desc, attnum + 1, &isnull);
	BatchValue	value;

	if (isnull)
		return;

	/* A by-reference value is a palloc'd chunk that is never freed. */
	value = BatchValueFromDatum(&column->vector, missing,
								TupleDescCompactAttr(deformer->desc, attnum)->attbyval,
								NULL);
	foreach_row(i, rows)
	{
		if (HeapTupleHeaderGetNatts(deformer->headers[i]) <= attnum)
		{
			column->vector.values[i] = value;
			column->absent[i] = 0;
		}
	}
}

/*
 * Where a tuple lacks the column, this reads the bytes before its place.  They
 * are in the tuple, but may not be aligned.
 */
#define LOAD_COLUMN(type, field) \
	foreach_row(i, rows) \
	{ \
		type		value; \
		\
		memcpy(&value, start[i].p + offset, sizeof(type)); \
		values[i].field = value; \
	}

/*
 * Return the attribute with number attnum, from zero, for the selected rows.
 * This has the contract of a RowBatch's get_column callback.
 */
const BatchVector *
BatchDeformColumn(BatchDeformer *deformer, int attnum, BatchKind kind,
				  const SelectionVector *rows)
{
	BatchColumn *column;
	BatchVector *vector;
	BatchValue *values;
	const BatchValue *start;
	int			offset;

	if (unlikely(attnum < 0 || attnum >= deformer->max_attnum))
		return BatchGetFallbackVector();
	if (unlikely((column = deformer->columns[attnum]) == NULL))
		column = add_column(deformer, attnum, kind);
	vector = &column->vector;
	if (column->batch_id == rows->batch_id)
		return vector;

	if (deformer->batch_id != rows->batch_id)
		begin_walk(deformer, rows);
	while (deformer->attnum <= attnum)
	{
		if (TupleDescCompactAttr(deformer->desc, deformer->attnum)->attlen < 0)
			BatchPrefetchStep(rows->prefetch);
		step_attribute(deformer, rows);
	}
	BatchPrefetchStep(rows->prefetch);
	column->batch_id = rows->batch_id;
	values = vector->values;
	start = column->start;
	offset = column->offset;

	if (vector->typlen < 0)
		Assert(values == start);
	else if (vector->kind == BATCH_RAW)
	{
		foreach_row(i, rows)
			values[i].p = start[i].p + offset;
	}
	else if (vector->kind == BATCH_FLOAT && vector->typlen == 4)
	{
		LOAD_COLUMN(float4, f);
	}
	else if (vector->kind == BATCH_FLOAT)
	{
		LOAD_COLUMN(float8, f);
	}
	else if (vector->typlen == 8)
	{
		LOAD_COLUMN(int64, i);
	}
	else if (vector->typlen == 4)
	{
		LOAD_COLUMN(int32, i);
	}
	else if (vector->typlen == 2)
	{
		LOAD_COLUMN(int16, i);
	}
	else
	{
		LOAD_COLUMN(uint8, i);
	}

	vector->flags = column->any_absent ? column->absent : BatchNoFlags;
	if (deformer->min_natts <= attnum && column->any_absent &&
		TupleDescCompactAttr(deformer->desc, attnum)->atthasmissing)
		fill_missing(deformer, attnum, rows);
	return vector;
}
