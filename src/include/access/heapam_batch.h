/*-------------------------------------------------------------------------
 *
 * heapam_batch.h
 *	  Batched scans of heap tables.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/access/heapam_batch.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef HEAPAM_BATCH_H
#define HEAPAM_BATCH_H

#include "access/heapam.h"

/* table AM callbacks */
extern const TupleTableSlotOps *heap_batch_slot_callbacks(Relation rel);
extern bool heap_getnextbatch(TableScanDesc sscan, ScanDirection direction,
							  TupleTableSlot *slot);
extern void heap_prefetch_tuples(Relation rel, const ItemPointerData *tids,
								 int ntids);

/* callbacks of TTSOpsBufferHeapTuple */
extern bool heap_batch_next(TupleTableSlot *slot, ScanDirection direction);
extern int	heap_batch_peek(TupleTableSlot *slot, int max, SlotBatchPage *page);
extern void heap_batch_skip(TupleTableSlot *slot, int count);

/* for heapam_index_fetch_tuple() */
#define HEAP_LOCKED_INDEX_FETCHES	4	/* before heap_note_all_visible() */
extern void heap_note_all_visible(IndexFetchHeapData *scan);
extern bool heap_fetch_all_visible(IndexFetchHeapData *scan, ItemPointer tid,
								   Snapshot snapshot, TupleTableSlot *slot);

/* for sample scans */
extern void heap_sample_page(HeapScanDesc scan,
							 struct SampleScanState *scanstate);
extern bool heap_sample_next(HeapScanDesc scan, TupleTableSlot *slot);

/* for heap_prepare_pagescan() */
extern void heap_prefetch_next_page(HeapScanDesc scan, int lines);
extern bool heap_collect_dense(HeapScanDesc scan, Page page, int lines);

/*
 * Make the scan's current page the batch of a buffer slot.
 */
static inline void
heap_attach_batch(HeapScanDesc scan, TupleTableSlot *slot)
{
	Assert(TTS_IS_BUFFERTUPLE(slot));
	((BufferHeapTupleTableSlot *) slot)->batch_scan = scan;
}

/*
 * Free rs_headers[], which no slot may use any more.  A query can have
 * thousands of finished scans.
 */
static inline void
heap_release_headers(HeapScanDesc scan)
{
	if (scan->rs_headers != NULL)
		pfree(scan->rs_headers);
	scan->rs_headers = NULL;
	scan->rs_nheaders = scan->rs_maxheaders = 0;
}

/*
 * Prefetch from the next page, at the offset of a tuple on this one.  Callers
 * go through the line pointers backwards, as ascending addresses load faster.
 */
static inline void
heap_prefetch_tuple(HeapScanDesc scan, ItemId item)
{
	pg_prefetch(scan->rs_nextpage + ItemIdGetOffset(item));
}

/*
 * HeapTupleSatisfiesVisibility(), with the usual case inline: the hint bits
 * say that the tuple was inserted and never deleted, and the snapshot is known
 * to see its inserter.  *visible_xmin remembers one such transaction.
 */
static inline bool
heap_tuple_is_visible(HeapTupleData tuple, Snapshot snapshot, Buffer buffer,
					  TransactionId *visible_xmin)
{
	const uint16 hints = HEAP_XMIN_COMMITTED | HEAP_XMAX_INVALID;
	TransactionId xmin = HeapTupleHeaderGetXmin(tuple.t_data);
	bool		hinted = (tuple.t_data->t_infomask & hints) == hints &&
		snapshot->snapshot_type == SNAPSHOT_MVCC;

	if (hinted && (xmin == *visible_xmin || !TransactionIdIsNormal(xmin) ||
				   (int32) (xmin - snapshot->xmin) < 0))
	{
		Assert(HeapTupleSatisfiesVisibility(&tuple, snapshot, buffer));
		return true;
	}
	if (!HeapTupleSatisfiesVisibility(&tuple, snapshot, buffer))
		return false;
	if (hinted)
		*visible_xmin = xmin;
	return true;
}

#endif							/* HEAPAM_BATCH_H */
