/*-------------------------------------------------------------------------
 *
 * batch_copy_source.c
 *	  Batches of rows that are copied from a slot, one after the other.
 *
 * This serves the nodes whose rows do not stay in place when the next is
 * fetched: index scans, sorts, tuplestores, tuple queues and spill files.  A heap
 * tuple or minimal tuple is copied whole, and deformed on demand.  The values in
 * a virtual slot are copied column by column.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_copy_source.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_operator.h"
#include "utils/datum.h"

/* The space for copies, which should stay in the CPU's cache. */
#define ARENA_SIZE			(32 * 1024)

/* Kernels and the deformer read a little before and after a copy. */
#define ARENA_PADDING		32

/* A virtual slot with more columns than this costs too much to copy. */
#define MAX_VIRTUAL_COLUMNS 16

typedef struct BatchCopiedColumn
{
	BatchVector vector;			/* values is NULL until it is asked for */
	bool		has_nulls;
	uint8		flags[BATCH_MAX_ROWS];
	Datum		datums[BATCH_MAX_ROWS];
} BatchCopiedColumn;

struct BatchCopySource
{
	RowBatch	batch;			/* must be first */
	MemoryContext context;
	TupleTableSlot *input_slot;
	TupleTableSlot *output_slot;
	int			row_count;		/* added since the last batch was finished */

	char	   *arena;
	Size		arena_used;
	List	   *large_copies;	/* that did not fit in the arena */

	/* for tuples */
	BatchDeformer *deformer;
	HeapTupleHeader headers[BATCH_MAX_ROWS];

	/* for heap tuples, and otherwise NULL */
	HeapTupleData *heap_tuples;

	/* for virtual slots, and otherwise NULL */
	BatchCopiedColumn *columns;
};

static const BatchVector *
copy_get_column(RowBatch *batch, int column, BatchKind kind,
				const SelectionVector *rows)
{
	BatchCopySource *source = (BatchCopySource *) batch;
	CompactAttribute *attr;
	BatchCopiedColumn *copied;
	BatchVector *vector;

	if (source->columns == NULL)
		return BatchDeformColumn(source->deformer, column, kind, rows);
	if (column < 0)
		return BatchGetFallbackVector();

	attr = TupleDescCompactAttr(source->input_slot->tts_tupleDescriptor, column);
	copied = &source->columns[column];
	vector = &copied->vector;
	if (vector->values == NULL)
	{
		MemoryContext oldcontext = MemoryContextSwitchTo(source->context);

		BatchVectorInit(vector, kind == BATCH_INT || kind == BATCH_FLOAT ?
						kind : BATCH_RAW, attr->attlen);
		MemoryContextSwitchTo(oldcontext);
	}

	vector->flags = copied->has_nulls ? copied->flags : BatchNoFlags;
	foreach_row(i, rows)
	{
		if (copied->flags[i] != 0)
			vector->values[i].p = BatchPlaceholder;
		else if (vector->kind == BATCH_INT)
			vector->values[i].i = BatchIntFromDatum(copied->datums[i], attr->attlen);
		else
			vector->values[i] = BatchValueFromDatum(vector, copied->datums[i],
													attr->attbyval, NULL);
	}
	return vector;
}

static void
copy_commit(RowBatch *batch, int end)
{
	batch->committed = end;
}

static TupleTableSlot *
copy_get_slot(RowBatch *batch, int row)
{
	BatchCopySource *source = (BatchCopySource *) batch;
	TupleTableSlot *slot = source->output_slot;

	if (source->heap_tuples != NULL)
	{
		ExecForceStoreHeapTuple(&source->heap_tuples[row], slot, false);
		slot->tts_tid = source->heap_tuples[row].t_self;
	}
	else if (source->columns == NULL)
		ExecForceStoreMinimalTuple((MinimalTuple) ((char *) source->headers[row] +
												   MINIMAL_TUPLE_OFFSET),
								   slot, false);
	else
	{
		ExecClearTuple(slot);
		for (int n = 0; n < slot->tts_tupleDescriptor->natts; n++)
		{
			slot->tts_values[n] = source->columns[n].datums[row];
			slot->tts_isnull[n] = source->columns[n].flags[row] != 0;
		}
		ExecStoreVirtualTuple(slot);
	}
	return slot;
}

/*
 * Create a source that copies rows from input_slot, and returns them in
 * output_slot.  Returns NULL if it cannot.  output_slot must be cleared or
 * reused before the source's memory is freed.
 */
BatchCopySource *
BatchCopySourceCreate(TupleTableSlot *input_slot, TupleTableSlot *output_slot)
{
	static const RowBatchOps ops = {copy_get_column, copy_commit, copy_get_slot};
	TupleDesc	desc = input_slot->tts_tupleDescriptor;
	BatchCopySource *source;

	if (TTS_IS_VIRTUAL(input_slot) ? desc->natts > MAX_VIRTUAL_COLUMNS :
		!TTS_IS_MINIMALTUPLE(input_slot) && !TTS_IS_BUFFERTUPLE(input_slot))
		return NULL;

	source = palloc0_object(BatchCopySource);
	source->batch.ops = &ops;
	source->context = CurrentMemoryContext;
	source->input_slot = input_slot;
	source->output_slot = output_slot;
	source->arena = palloc0(ARENA_SIZE + 2 * ARENA_PADDING);

	if (TTS_IS_VIRTUAL(input_slot))
		source->columns = palloc0_array(BatchCopiedColumn, desc->natts);
	else
		source->deformer = BatchDeformerCreate(desc, source->headers);
	if (TTS_IS_BUFFERTUPLE(input_slot))
		source->heap_tuples = palloc_array(HeapTupleData, BATCH_MAX_ROWS);
	return source;
}

/* Return a MAXALIGNed copy that lasts until the next batch is begun. */
static inline char *
copy_bytes(BatchCopySource *source, const void *data, Size size)
{
	char	   *copy = source->arena + source->arena_used;

	if (unlikely(size > ARENA_SIZE - source->arena_used))
	{
		MemoryContext oldcontext = MemoryContextSwitchTo(source->context);

		copy = palloc_extended(size + 2 * ARENA_PADDING, MCXT_ALLOC_HUGE);
		source->large_copies = lappend(source->large_copies, copy);
		MemoryContextSwitchTo(oldcontext);
	}
	else
		source->arena_used += MAXALIGN(size);
	return memcpy(copy + ARENA_PADDING, data, size);
}

static inline void
copy_virtual_slot(BatchCopySource *source, int row)
{
	TupleTableSlot *slot = source->input_slot;
	TupleDesc	desc = slot->tts_tupleDescriptor;

	for (int n = 0; n < desc->natts; n++)
	{
		CompactAttribute *attr = TupleDescCompactAttr(desc, n);
		BatchCopiedColumn *column = &source->columns[n];
		Datum		datum = slot->tts_values[n];
		bool		isnull = slot->tts_isnull[n];

		if (!attr->attbyval && !isnull)
			datum = PointerGetDatum(copy_bytes(source, DatumGetPointer(datum),
											   datumGetSize(datum, false, attr->attlen)));
		column->datums[row] = datum;
		column->flags[row] = isnull ? BATCH_NULL : 0;
		column->has_nulls = isnull || (row > 0 && column->has_nulls);
	}
}

/*
 * Add the row in the input slot, and return whether there is space for another.
 * The first call after BatchCopySourceFinish() invalidates that batch.
 */
bool
BatchCopySourceAdd(BatchCopySource *source)
{
	TupleTableSlot *slot = source->input_slot;
	int			row = source->row_count++;

	Assert(!TTS_EMPTY(slot) && row < BATCH_MAX_ROWS);
	if (row == 0)
	{
		source->arena_used = 0;
		list_free_deep(source->large_copies);
		source->large_copies = NIL;
	}

	if (source->columns != NULL)
		copy_virtual_slot(source, row);
	else if (source->heap_tuples != NULL)
	{
		HeapTuple	tuple = &source->heap_tuples[row];

		*tuple = *((HeapTupleTableSlot *) slot)->tuple;
		source->headers[row] = tuple->t_data =
			(HeapTupleHeader) copy_bytes(source, tuple->t_data, tuple->t_len);
	}
	else
	{
		MinimalTuple tuple = ((MinimalTupleTableSlot *) slot)->mintuple;

		/* A function scan's slot can hold values in place of a tuple. */
		if (unlikely(tuple == NULL))
			tuple = ExecFetchSlotMinimalTuple(slot, NULL);
		source->headers[row] = (HeapTupleHeader)
			(copy_bytes(source, tuple, tuple->t_len) - MINIMAL_TUPLE_OFFSET);
	}

	return source->row_count < BATCH_MAX_ROWS && source->large_copies == NIL &&
		source->arena_used <= ARENA_SIZE - BLCKSZ / 4;
}

/*
 * Return the rows that have been added, as a batch.
 */
RowBatch *
BatchCopySourceFinish(BatchCopySource *source)
{
	source->batch.committed = 0;
	source->batch.end = source->row_count;
	source->row_count = 0;
	return BatchRestartSource(&source->batch);
}
