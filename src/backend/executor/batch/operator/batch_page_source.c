/*-------------------------------------------------------------------------
 *
 * batch_page_source.c
 *	  Batches of tuples that are read in place, on pinned heap pages.
 *
 * The batch is the rest of the page that a table scan is on.  Committing rows
 * advances the scan over them, so a scan that stops early leaves the same
 * statistics as one that fetched them singly.
 *
 * If the caller will read all rows, it can add further pages to a small batch.
 * The scan has then passed the earlier ones, on which we keep pins of our own.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_page_source.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_operator.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

/* More pins than this would overflow bufmgr.c's array of reference counts. */
#define MAX_PAGES			6

/* With fewer tuples than this, most of a page is never read. */
#define DENSE_PAGE_TUPLES	(BLCKSZ / 400)

struct BatchPageSource
{
	RowBatch	batch;			/* must be first */
	TupleTableSlot *slot;
	BatchDeformer *deformer;
	int			max_pages;

	int			page_count;		/* zero if there is no batch */
	int			pinned_count;	/* the first so many have pins of ours */
	Buffer		buffers[MAX_PAGES];
	int			first_rows[MAX_PAGES + 1];	/* ends with batch.end */
	SlotBatchPage last_page;
	int			scan_row;		/* the row that the table scan is on */
	const OffsetNumber *offsets;	/* by row number */

	bool		has_headers;
	BatchPrefetch prefetch;
	HeapTupleData tuple;		/* for the slot */
	Buffer		tuple_buffer;	/* that its block number is of, if valid */
	OffsetNumber own_offsets[BATCH_MAX_ROWS];
	HeapTupleHeader headers[BATCH_MAX_ROWS];
};

/* Fill headers[], and prepare to prefetch the page that comes next. */
static void
find_headers(BatchPageSource *source)
{
	BatchPrefetch *prefetch = &source->prefetch;
	const char *next_page = source->last_page.next_page;
	const OffsetNumber *offsets = source->offsets;
	HeapTupleHeader *headers = source->headers;
	Page		page = NULL;

	for (int n = 0; n < source->page_count; n++)
	{
		int			end = source->first_rows[n + 1];

		page = BufferGetPage(source->buffers[n]);
		for (int row = source->first_rows[n]; row < end; row++)
			headers[row] = (HeapTupleHeader)
				PageGetItem(page, PageGetItemId(page, offsets[row]));
	}
	source->has_headers = true;

	prefetch->page = next_page;
	prefetch->offset = BLCKSZ;
	prefetch->bytes_per_step = BLCKSZ / Max(prefetch->step_count, 1);
	prefetch->step_count = 0;
	if (next_page == NULL)
		return;

	if (source->last_page.visible_count >= DENSE_PAGE_TUPLES)
		prefetch->offset = 0;
	else
	{
		/* Its tuples are likely to be at the same offsets as these. */
		for (int row = source->batch.end - 1;
			 row >= source->first_rows[source->page_count - 1]; row--)
			pg_prefetch(next_page + ((char *) headers[row] - page));
	}
}

static const BatchVector *
page_get_column(RowBatch *batch, int column, BatchKind kind,
				const SelectionVector *rows)
{
	BatchPageSource *source = (BatchPageSource *) batch;

	if (!source->has_headers)
		find_headers(source);
	return BatchDeformColumn(source->deformer, column, kind, rows);
}

/* Advance the table scan to a row, unless it is past that already. */
static inline void
advance_scan(BatchPageSource *source, int row)
{
	if (row > source->scan_row)
	{
		source->slot->tts_ops->batch_skip(source->slot, row - source->scan_row);
		source->scan_row = row;
	}
}

static void
page_commit(RowBatch *batch, int end)
{
	batch->committed = end;
	advance_scan((BatchPageSource *) batch, end - 1);
}

static TupleTableSlot *
page_get_slot(RowBatch *batch, int row)
{
	BatchPageSource *source = (BatchPageSource *) batch;
	HeapTuple	tuple = &source->tuple;
	int			n = source->page_count - 1;
	Buffer		buffer;
	Page		page;
	ItemId		item;

	while (source->first_rows[n] > row)
		n--;
	buffer = source->buffers[n];
	page = BufferGetPage(buffer);
	item = PageGetItemId(page, source->offsets[row]);

	if (source->tuple_buffer != buffer)
	{
		ItemPointerSetBlockNumber(&tuple->t_self, BufferGetBlockNumber(buffer));
		source->tuple_buffer = buffer;
	}
	ItemPointerSetOffsetNumber(&tuple->t_self, source->offsets[row]);
	tuple->t_data = (HeapTupleHeader) PageGetItem(page, item);
	tuple->t_len = ItemIdGetLength(item);
	return ExecStoreBufferHeapTuple(tuple, source->slot, buffer);
}

/*
 * Create a source for the scan of "rel" that fetches into "slot".  The slot must
 * be cleared or reused before the source's memory is freed.
 */
BatchPageSource *
BatchPageSourceCreate(Relation rel, TupleTableSlot *slot)
{
	static const RowBatchOps ops = {page_get_column, page_commit, page_get_slot};
	BatchPageSource *source = palloc0_object(BatchPageSource);
	uint32		pin_limit = RelationUsesLocalBuffers(rel) ?
		GetAdditionalLocalPinLimit() : GetAdditionalPinLimit();

	Assert(slot->tts_ops->batch_peek != NULL);
	source->batch.ops = &ops;
	source->batch.rows.prefetch = &source->prefetch;
	source->slot = slot;
	source->deformer = BatchDeformerCreate(slot->tts_tupleDescriptor, source->headers);
	source->max_pages = Min(pin_limit / 2 + 1, MAX_PAGES);
	source->prefetch.offset = BLCKSZ;
	source->tuple.t_tableOid = RelationGetRelid(rel);
	return source;
}

/*
 * Add the slot's tuple and those after it on its page, until the batch has
 * max_rows rows.  Returns the batch, or NULL if the scan has no batches.
 */
RowBatch *
BatchPageSourceAdd(BatchPageSource *source, int max_rows)
{
	RowBatch   *batch = &source->batch;
	int			start = source->first_rows[source->page_count];
	int			count;

	Assert(start < max_rows && source->pinned_count == source->page_count);
	count = source->slot->tts_ops->batch_peek(source->slot, max_rows - start,
											  &source->last_page);
	Assert(count > 0 || start == 0);
	if (count == 0)
		return NULL;

	if (start == 0)
		source->offsets = source->last_page.offsets;
	else
		memcpy(source->own_offsets + start, source->last_page.offsets,
			   count * sizeof(OffsetNumber));
	source->buffers[source->page_count++] = source->last_page.buffer;
	source->first_rows[source->page_count] = batch->end = start + count;
	source->scan_row = start;
	batch->committed = 0;
	return BatchRestartSource(batch);
}

/*
 * Advance the scan to the batch's last row, and keep the batch valid when the
 * caller fetches the next.  Returns false if no more pages can be pinned.
 */
bool
BatchPageSourceLeavePage(BatchPageSource *source)
{
	if (source->page_count == source->max_pages)
		return false;

	if (source->page_count == 1)
		source->offsets = memcpy(source->own_offsets, source->offsets,
								 source->batch.end * sizeof(OffsetNumber));
	advance_scan(source, source->batch.end - 1);
	IncrBufferRefCount(source->buffers[source->pinned_count++]);
	return true;
}

/*
 * End the batch, if there is one.
 */
void
BatchPageSourceReset(BatchPageSource *source)
{
	BatchPrefetch *prefetch = &source->prefetch;

	while (source->pinned_count > 0)
		ReleaseBuffer(source->buffers[--source->pinned_count]);
	source->page_count = 0;
	source->has_headers = false;
	source->tuple_buffer = InvalidBuffer;

	for (; prefetch->offset < BLCKSZ; prefetch->offset += 64)
		pg_prefetch(prefetch->page + prefetch->offset);
}
