/*-------------------------------------------------------------------------
 *
 * batch_tape_source.c
 *	  Batches of the tuples that hashed aggregation has spilled.
 *
 * A tape holds what hashagg_spill_write() has written: for each row a hash value,
 * and then a minimal tuple.  Between batches the tape is positioned at the start
 * of a row, so nodeAgg.c can read single rows from it too.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_tape_source.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_tape_source.h"

/* The space for tuples, which should stay in the CPU's cache. */
#define ARENA_SIZE			(32 * 1024)

/* Kernels and the deformer read a little before and after a tuple. */
#define ARENA_PADDING		32

/* The start of a row on tape. */
typedef struct BatchTapeRowHeader
{
	uint32		hash;
	uint32		t_len;			/* the first field of the tuple */
} BatchTapeRowHeader;

struct BatchTapeSource
{
	RowBatch	batch;			/* must be first */
	MemoryContext context;
	TupleTableSlot *slot;
	BatchDeformer *deformer;
	char	   *arena;
	char	   *large_tuple;	/* the last row, if it is not in the arena */
	HeapTupleHeader headers[BATCH_MAX_ROWS];
	uint32		hashes[BATCH_MAX_ROWS];
};

static const BatchVector *
tape_get_column(RowBatch *batch, int column, BatchKind kind,
				const SelectionVector *rows)
{
	return BatchDeformColumn(((BatchTapeSource *) batch)->deformer, column, kind, rows);
}

static void
tape_commit(RowBatch *batch, int end)
{
	batch->committed = end;
}

static TupleTableSlot *
tape_get_slot(RowBatch *batch, int row)
{
	BatchTapeSource *source = (BatchTapeSource *) batch;

	return ExecStoreMinimalTuple((MinimalTuple) ((char *) source->headers[row] +
												 MINIMAL_TUPLE_OFFSET),
								 source->slot, false);
}

/*
 * Create a source that returns single rows in "slot".  That must be cleared or
 * reused before the source's memory is freed.
 */
BatchTapeSource *
BatchTapeSourceCreate(TupleTableSlot *slot)
{
	static const RowBatchOps ops = {tape_get_column, tape_commit, tape_get_slot};
	BatchTapeSource *source = palloc0_object(BatchTapeSource);

	source->batch.ops = &ops;
	source->context = CurrentMemoryContext;
	source->slot = slot;
	source->deformer = BatchDeformerCreate(slot->tts_tupleDescriptor, source->headers);
	source->arena = palloc0(ARENA_SIZE + 2 * ARENA_PADDING);
	return source;
}

static pg_noinline void
report_unexpected_eof(LogicalTape *tape, Size requested, Size nread)
{
	ereport(ERROR,
			(errcode_for_file_access(),
			 errmsg_internal("unexpected EOF for tape %p: requested %zu bytes, read %zu bytes",
							 tape, requested, nread)));
}

/*
 * Read the next batch, which invalidates the previous one.  Returns NULL at the
 * end of the tape.
 */
RowBatch *
BatchTapeSourceRead(BatchTapeSource *source, LogicalTape *tape)
{
	BatchTapeRowHeader header;
	Size		nread = LogicalTapeRead(tape, &header, sizeof(header));
	Size		arena_used = 0;
	int			row_count = 0;

	ExecClearTuple(source->slot);
	if (source->large_tuple != NULL)
		pfree(source->large_tuple);
	source->large_tuple = NULL;

	if (nread == 0)
		return NULL;
	if (nread != sizeof(header))
		report_unexpected_eof(tape, sizeof(header), nread);

	for (;;)
	{
		char	   *tuple = source->arena + ARENA_PADDING + arena_used;
		Size		rest = header.t_len - sizeof(header.t_len);
		Size		requested = rest;

		if (header.t_len > ARENA_SIZE - arena_used)
		{
			source->large_tuple = MemoryContextAllocHuge(source->context,
														 (Size) header.t_len + 2 * ARENA_PADDING);
			tuple = source->large_tuple + ARENA_PADDING;
		}
		else
		{
			/* One call reads this tuple, and the next row's header behind it. */
			arena_used += MAXALIGN(header.t_len);
			if (row_count + 1 < BATCH_MAX_ROWS && arena_used <= ARENA_SIZE - BLCKSZ / 4)
				requested += sizeof(header);
		}

		((MinimalTuple) tuple)->t_len = header.t_len;
		source->hashes[row_count] = header.hash;
		source->headers[row_count++] = (HeapTupleHeader) (tuple - MINIMAL_TUPLE_OFFSET);

		nread = LogicalTapeRead(tape, tuple + sizeof(header.t_len), requested);
		if (nread == rest)
			break;
		if (nread != requested)
			report_unexpected_eof(tape, requested, nread);
		memcpy(&header, tuple + header.t_len, sizeof(header));
	}

	source->batch.committed = 0;
	source->batch.end = row_count;
	return BatchRestartSource(&source->batch);
}

/*
 * Return the hash values of the current batch, by row number.
 */
const uint32 *
BatchTapeSourceGetHashes(BatchTapeSource *source)
{
	return source->hashes;
}
