/*-------------------------------------------------------------------------
 *
 * heapam_batch.c
 *	  Batched scans of heap tables.
 *
 * A batch is the visible tuples of the scan's current page, which the scan
 * keeps pinned.  Nothing is copied: the slot points to the scan, and stepping
 * through the batch points the slot at one element of rs_headers[] after
 * another.  The position is the scan's own rs_cindex, so tuple-at-a-time
 * fetches carry on from wherever batch_next got to.
 *
 * Pages are loaded by the same code and at the same moments as in a
 * tuple-at-a-time scan, so pruning, hint bits, predicate locks and statistics
 * come out the same.
 *
 * A scan that is not in page-at-a-time mode, or that has scan keys, returns
 * batches of one tuple.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/access/heap/heapam_batch.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/heapam_batch.h"
#include "access/tsmapi.h"
#include "access/xact.h"
#include "nodes/execnodes.h"
#include "pgstat.h"
#include "storage/buf_hint.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"

/* The smallest common cache line size. */
#define PREFETCH_STRIDE		64

/* The buffer descriptors of fewer blocks than this may well be in the cache. */
#define LARGE_TABLE			1024

/*
 * Start loading the next page's line pointers into the CPU's cache, supposing
 * that it has as many as this one.  The processor cannot foresee the jump to
 * another buffer.
 *
 * Its tuples are left to the code that reads this page's tuples.  That spreads
 * the loads out, and skips them if nobody reads any.
 */
void
heap_prefetch_next_page(HeapScanDesc scan, int lines)
{
	Buffer		next = InvalidBuffer;

	if (scan->rs_read_stream != NULL)
		next = read_stream_peek_buffer(scan->rs_read_stream);
	scan->rs_nextpage = BufferGetPage(BufferIsValid(next) ? next : scan->rs_cbuf);
	if (!BufferIsValid(next))
		return;

	for (Size off = 0; off < SizeOfPageHeaderData + lines * sizeof(ItemIdData);
		 off += PREFETCH_STRIDE)
		pg_prefetch(scan->rs_nextpage + off);

	/* The stream will next pin the block after that one. */
	if (!BufferIsLocal(next) && scan->rs_nblocks >= LARGE_TABLE &&
		!(scan->rs_base.rs_flags & SO_TYPE_BITMAPSCAN))
	{
		BufferTag	tag;
		Buffer		hinted;

		InitBufferTag(&tag, &scan->rs_base.rs_rd->rd_locator, MAIN_FORKNUM,
					  scan->rs_cblock + 2 * scan->rs_dir);
		hinted = BufHintLookup(&tag);
		if (BufferIsValid(hinted))
			pg_prefetch(GetBufferDescriptor(hinted - 1));

		tag.blockNum += 8 * scan->rs_dir;
		BufHintPrefetch(&tag);
	}
}

static inline uint64
load_word(const void *address)
{
	uint64		word;

	memcpy(&word, address, sizeof(word));
	return word;
}

/*
 * If every line pointer of an all-visible page has a tuple, as is usual, fill
 * rs_vistuples[] and return true.  This takes four at a time.
 */
bool
heap_collect_dense(HeapScanDesc scan, Page page, int lines)
{
	static const ItemIdData flags[2] = {{.lp_flags = 3}, {.lp_flags = 3}};
	static const ItemIdData normal[2] = {{.lp_flags = LP_NORMAL},
	{.lp_flags = LP_NORMAL}};
	static const OffsetNumber first[4] = {1, 2, 3, 4};
	ItemId		items = PageGetItemId(page, FirstOffsetNumber);
	uint64		expected = load_word(normal);
	uint64		offsets = load_word(first);
	uint64		different = 0;
	int			i;

	for (i = 0; i + 4 <= lines; i += 4)
	{
		different |= (load_word(&items[i]) ^ expected) |
			(load_word(&items[i + 2]) ^ expected);
		memcpy(&scan->rs_vistuples[i], &offsets, sizeof(offsets));
		offsets += UINT64CONST(0x0004000400040004);
	}
	for (; i < lines; i++)
	{
		if (!ItemIdIsNormal(&items[i]))
			return false;
		scan->rs_vistuples[i] = FirstOffsetNumber + i;
	}

	return (different & load_word(flags)) == 0;
}

/*
 * Batches use the ordinary buffer slot, which the executor and JIT already
 * know how to deform.
 *
 * Some AMs copy heap's TableAmRoutine, these callbacks included, and replace
 * a few others.  Batching would bypass those, so decline unless scans are
 * entirely heap's.
 */
const TupleTableSlotOps *
heap_batch_slot_callbacks(Relation rel)
{
	const TableAmRoutine *am = rel->rd_tableam;
	const TableAmRoutine *heap = GetHeapamTableAmRoutine();

	if (am->scan_begin != heap_beginscan ||
		am->scan_rescan != heap_rescan ||
		am->scan_getnextslot != heap_getnextslot ||
		am->scan_set_tidrange != heap_set_tidrange ||
		am->scan_getnextslot_tidrange != heap_getnextslot_tidrange ||
		am->scan_bitmap_next_tuple != heap->scan_bitmap_next_tuple ||
		am->scan_sample_next_block != heap->scan_sample_next_block ||
		am->scan_sample_next_tuple != heap->scan_sample_next_tuple ||
		am->slot_callbacks(rel) != &TTSOpsBufferHeapTuple)
		return NULL;

	return &TTSOpsBufferHeapTuple;
}

/*
 * Move to the next page that has a visible tuple.
 */
bool
heap_getnextbatch(TableScanDesc sscan, ScanDirection direction,
				  TupleTableSlot *slot)
{
	HeapScanDesc scan = (HeapScanDesc) sscan;
	BufferHeapTupleTableSlot *bslot = (BufferHeapTupleTableSlot *) slot;
	bool		whole_pages;

	Assert(TTS_IS_BUFFERTUPLE(slot));

	whole_pages = (sscan->rs_flags & SO_ALLOW_PAGEMODE) && sscan->rs_nkeys == 0;
	bslot->batch_scan = whole_pages ? scan : NULL;

	/* Go to the far end of this page; the tuple after that opens a batch. */
	if (whole_pages && scan->rs_ntuples > 0)
		scan->rs_cindex = ScanDirectionIsForward(direction) ?
			scan->rs_ntuples - 1 : 0;

	return heap_getnextslot(sscan, direction, slot);
}

/* Point a header that has the right block number at a tuple of the page. */
static inline void
point_at(HeapTuple tuple, Page page, OffsetNumber offset)
{
	ItemId		item = PageGetItemId(page, offset);

	tuple->t_data = (HeapTupleHeader) PageGetItem(page, item);
	tuple->t_len = ItemIdGetLength(item);
	ItemPointerSetOffsetNumber(&tuple->t_self, offset);
}

/* Build the headers of the page's visible tuples. */
static pg_noinline void
build_headers(HeapScanDesc scan)
{
	Page		page = BufferGetPage(scan->rs_cbuf);
	uint32		count = scan->rs_ntuples;
	HeapTupleData header = scan->rs_ctup;
	HeapTuple	headers;

	if (unlikely(count > scan->rs_maxheaders))
	{
		/* This is a new page, so no slot points to the old array. */
		heap_release_headers(scan);
		scan->rs_headers = MemoryContextAlloc(GetMemoryChunkContext(scan),
											  count * sizeof(HeapTupleData));
		scan->rs_maxheaders = count;
	}

	headers = scan->rs_headers;
	for (uint32 i = 0; i < count; i++)
	{
		headers[i] = header;
		point_at(&headers[i], page, scan->rs_vistuples[i]);
	}
	scan->rs_nheaders = count;
}

/* The cases that heap_batch_next() keeps out of its main path. */
static pg_noinline bool
batch_next_slow(HeapScanDesc scan, uint32 index, TupleTableSlot *slot)
{
	if (index >= scan->rs_ntuples)
		return false;

	/*
	 * Headers do not pay for a few tuples, or early on the first page, where
	 * many scans stop.  A parallel scan has no rs_startblock.
	 */
	if (scan->rs_nheaders == 0 && scan->rs_ntuples > 4 &&
		(index >= 64 || scan->rs_base.rs_parallel != NULL ||
		 scan->rs_cblock != scan->rs_startblock))
		build_headers(scan);

	scan->rs_cindex = index;
	pgstat_count_heap_getnext(scan->rs_base.rs_rd);
	point_at(&scan->rs_ctup, BufferGetPage(scan->rs_cbuf),
			 scan->rs_vistuples[index]);
	ExecStoreBufferHeapTuple(&scan->rs_ctup, slot, scan->rs_cbuf);
	return true;
}

/*
 * Move to the next visible tuple of the page.
 */
bool
heap_batch_next(TupleTableSlot *slot, ScanDirection direction)
{
	BufferHeapTupleTableSlot *bslot = (BufferHeapTupleTableSlot *) slot;
	HeapScanDesc scan = bslot->batch_scan;
	Relation	rel;
	HeapTuple	tuple;
	uint32		index;

	if (unlikely(scan == NULL))
		return false;

	/* Stepping back from the first tuple wraps around, to beyond the last. */
	index = scan->rs_cindex + direction;

	/*
	 * A slot that was cleared or materialized needs a pin again, and the
	 * table's statistics entry may have to be looked up.  Without those
	 * cases, this function needs no stack frame.
	 */
	rel = scan->rs_base.rs_rd;
	if (unlikely(index >= scan->rs_nheaders || bslot->buffer != scan->rs_cbuf ||
				 (rel->pgstat_info == NULL && rel->pgstat_enabled)))
		return batch_next_slow(scan, index, slot);

	pgstat_count_heap_getnext(rel);

	Assert(!TTS_EMPTY(slot) && !TTS_SHOULDFREE(slot));
	scan->rs_cindex = index;
	tuple = &scan->rs_headers[index];
	heap_prefetch_tuple(scan, PageGetItemId(BufferGetPage(scan->rs_cbuf),
											scan->rs_vistuples[scan->rs_ntuples - 1 - index]));
	slot->tts_nvalid = 0;
	slot->tts_tid = tuple->t_self;
	slot->tts_tableOid = tuple->t_tableOid;
	bslot->base.tuple = tuple;
	bslot->base.off = 0;

	return true;
}

/* Where is the tuple fetched last?  A bitmap scan's rs_cindex is one ahead. */
static inline uint32
current_index(HeapScanDesc scan)
{
	return scan->rs_cindex - ((scan->rs_base.rs_flags & SO_TYPE_BITMAPSCAN) != 0);
}

/*
 * Describe the slot's tuple and those after it on the page.
 */
int
heap_batch_peek(TupleTableSlot *slot, int max, SlotBatchPage *page)
{
	HeapScanDesc scan = ((BufferHeapTupleTableSlot *) slot)->batch_scan;
	TableScanDesc sscan = (TableScanDesc) scan;
	int			count;

	if (scan == NULL || !(sscan->rs_flags & SO_ALLOW_PAGEMODE) ||
		sscan->rs_nkeys > 0)
		return 0;

	/* A bitmap scan does not go through heap_prepare_pagescan(). */
	if (sscan->rs_flags & SO_TYPE_BITMAPSCAN)
		heap_prefetch_next_page(scan, 0);

	page->buffer = scan->rs_cbuf;
	page->offsets = &scan->rs_vistuples[current_index(scan)];
	page->visible_count = scan->rs_ntuples;
	page->next_page = scan->rs_nextpage == BufferGetPage(scan->rs_cbuf) ? NULL :
		scan->rs_nextpage;
	count = Min(scan->rs_ntuples - current_index(scan), max);

	if ((sscan->rs_flags & SO_TYPE_TIDRANGESCAN) &&
		scan->rs_cblock ==
		ItemPointerGetBlockNumberNoCheck(&sscan->st.tidrange.rs_maxtid))
	{
		ItemPointer last = &sscan->st.tidrange.rs_maxtid;

		while (page->offsets[count - 1] > ItemPointerGetOffsetNumberNoCheck(last))
			count--;
	}

	return count;
}

/*
 * Advance the slot's scan by "count" tuples of the page.
 */
void
heap_batch_skip(TupleTableSlot *slot, int count)
{
	HeapScanDesc scan = ((BufferHeapTupleTableSlot *) slot)->batch_scan;
	Relation	rel = scan->rs_base.rs_rd;

	scan->rs_cindex += count;
	Assert(current_index(scan) < scan->rs_ntuples);

	if (pgstat_should_count_relation(rel))
	{
		if (scan->rs_base.rs_flags & SO_TYPE_BITMAPSCAN)
			rel->pgstat_info->counts.tuples_fetched += count;
		else
			rel->pgstat_info->counts.tuples_returned += count;
	}
}

/*
 * Cut the visible tuples of a sample scan's new page down to the sample, so
 * that they form a batch.
 *
 * That runs the sampling method ahead of the tuples that are fetched, which is
 * known to be harmless only for the built-in ones.
 */
void
heap_sample_page(HeapScanDesc scan, SampleScanState *scanstate)
{
	Oid			method =
		((SampleScan *) scanstate->ss.ps.plan)->tablesample->tsmhandler;
	OffsetNumber lines = PageGetMaxOffsetNumber(BufferGetPage(scan->rs_cbuf));
	OffsetNumber offset;
	uint32		next = 0;
	uint32		count = 0;

	scan->rs_sampled = (method == F_SYSTEM || method == F_BERNOULLI);
	if (!scan->rs_sampled)
		return;

	/* Both methods go through the page in order. */
	while ((offset = scanstate->tsmroutine->NextSampleTuple(scanstate,
															scan->rs_cblock,
															lines)) !=
		   InvalidOffsetNumber)
	{
		while (next < scan->rs_ntuples && scan->rs_vistuples[next] < offset)
			next++;
		if (next < scan->rs_ntuples && scan->rs_vistuples[next] == offset)
			scan->rs_vistuples[count++] = scan->rs_vistuples[next++];
	}
	scan->rs_ntuples = count;
	scan->rs_cindex = -1;
}

/*
 * Fetch the next tuple of such a page.
 */
bool
heap_sample_next(HeapScanDesc scan, TupleTableSlot *slot)
{
	if (scan->rs_cindex + 1 >= scan->rs_ntuples)
	{
		ExecClearTuple(slot);
		return false;
	}

	heap_attach_batch(scan, slot);
	heap_batch_skip(slot, 1);
	ItemPointerSetBlockNumber(&scan->rs_ctup.t_self, scan->rs_cblock);
	point_at(&scan->rs_ctup, BufferGetPage(scan->rs_cbuf),
			 scan->rs_vistuples[scan->rs_cindex]);
	ExecStoreBufferHeapTuple(&scan->rs_ctup, slot, scan->rs_cbuf);
	return true;
}

/* The most bytes of a tuple that heap_prefetch_tuples() loads. */
#define MAX_PREFETCH_LENGTH	256

/* Return the address of the line pointer for "tid", which may be unused. */
static inline ItemId
get_line_pointer(Page page, const ItemPointerData *tid)
{
	return PageGetItemId(page, Min(ItemPointerGetOffsetNumber(tid), MaxHeapTuplesPerPage));
}

/*
 * Load some tuples into the CPU's cache, with all that leads to them.
 *
 * Fetching one takes a chain of cache misses: in the buffer hints, the buffer
 * descriptor, the page header, the line pointer and the tuple.  Here all the
 * tuples take each link together.  Blocks that have no hint are skipped.
 */
void
heap_prefetch_tuples(Relation rel, const ItemPointerData *tids, int ntids)
{
	BufferTag	tags[TABLE_MAX_PREFETCH_TUPLES];
	Buffer		buffers[TABLE_MAX_PREFETCH_TUPLES];
	int			first_tids[TABLE_MAX_PREFETCH_TUPLES + 1];
	int			count = 0;

	Assert(ntids <= TABLE_MAX_PREFETCH_TUPLES);
	if (rel->rd_rel->relpages < LARGE_TABLE || RelationUsesLocalBuffers(rel))
		return;

	/* Consecutive tuples on one page share a lookup. */
	for (int i = 0; i < ntids; i++)
	{
		BlockNumber block = ItemPointerGetBlockNumber(&tids[i]);

		if (count > 0 && block == tags[count - 1].blockNum)
			continue;
		InitBufferTag(&tags[count], &rel->rd_locator, MAIN_FORKNUM, block);
		BufHintPrefetch(&tags[count]);
		first_tids[count++] = i;
	}
	first_tids[count] = ntids;

	/* This computes addresses in the pages, but reads nothing from them. */
	for (int n = 0; n < count; n++)
	{
		Page		page;

		buffers[n] = BufHintLookup(&tags[n]);
		if (!BufferIsValid(buffers[n]))
			continue;
		page = BufferGetPage(buffers[n]);
		pg_prefetch(GetBufferDescriptor(buffers[n] - 1));
		pg_prefetch(page);
		for (int i = first_tids[n]; i < first_tids[n + 1]; i++)
			pg_prefetch(get_line_pointer(page, &tids[i]));
	}

	/*
	 * A pin keeps tuples from moving, so it suffices for reading their line
	 * pointers, as in heapgettup_pagemode().  If a line pointer is unused or
	 * being reused, we prefetch the wrong address.
	 */
	for (int n = 0; n < count; n++)
	{
		Page		page;

		if (!BufferIsValid(buffers[n]) || !PinBufferForPrefetch(buffers[n], &tags[n]))
			continue;
		page = BufferGetPage(buffers[n]);
		for (int i = first_tids[n]; i < first_tids[n + 1]; i++)
		{
			ItemIdData	item = *get_line_pointer(page, &tids[i]);
			const char *tuple = page + ItemIdGetOffset(&item);
			int			length = Min(ItemIdGetLength(&item), MAX_PREFETCH_LENGTH);

			for (int off = 0; off < length; off += PREFETCH_STRIDE)
				pg_prefetch(tuple + off);
			pg_prefetch(tuple + length - 1);
		}
		ReleaseBuffer(buffers[n]);
	}
}

/*
 * If an index scan's current page is all-visible, record which line pointers
 * have tuples.  The caller must hold the buffer's content lock.
 */
void
heap_note_all_visible(IndexFetchHeapData *scan)
{
	Page		page = BufferGetPage(scan->xs_cbuf);
	int			lines = Min(PageGetMaxOffsetNumber(page), MaxHeapTuplesPerPage);

	/* A serializable transaction has to lock each tuple that it reads. */
	if (!PageIsAllVisible(page) || IsolationIsSerializable())
		return;

	for (int i = 0; i < lines; i++)
		scan->xs_visible[i] = ItemIdIsNormal(PageGetItemId(page, FirstOffsetNumber + i));
	memset(scan->xs_visible + lines, false, MaxHeapTuplesPerPage - lines);
	scan->xs_all_visible = true;
}

/*
 * Store the tuple at "tid" in "slot" without locking the buffer, if it is one
 * that heap_note_all_visible() has recorded.  Returns false if the caller has to
 * search for it as usual.
 *
 * As in a page-at-a-time scan, our pin keeps those tuples in place, and what
 * other transactions do to them later is invisible to an MVCC snapshot.  We test
 * the page's flag again for changes by our own transaction, and for those that a
 * newer snapshot could see.  A standby cannot trust the flag; see
 * heap_prepare_pagescan().
 */
bool
heap_fetch_all_visible(IndexFetchHeapData *scan, ItemPointer tid,
					   Snapshot snapshot, TupleTableSlot *slot)
{
	Page		page = BufferGetPage(scan->xs_cbuf);
	OffsetNumber offset = ItemPointerGetOffsetNumber(tid);
	HeapTuple	tuple = &((BufferHeapTupleTableSlot *) slot)->base.tupdata;

	Assert(scan->xs_all_visible);
	Assert(BufferGetBlockNumber(scan->xs_cbuf) == ItemPointerGetBlockNumber(tid));

	if (offset < FirstOffsetNumber || offset > MaxHeapTuplesPerPage ||
		!scan->xs_visible[offset - FirstOffsetNumber] || !PageIsAllVisible(page) ||
		snapshot->snapshot_type != SNAPSHOT_MVCC || snapshot->takenDuringRecovery)
		return false;

	tuple->t_self = *tid;
	tuple->t_tableOid = RelationGetRelid(scan->xs_base.rel);
	point_at(tuple, page, offset);

	/* An index entry cannot lead directly to such a tuple. */
	if (unlikely(HeapTupleIsHeapOnly(tuple)))
		return false;

	slot->tts_tableOid = tuple->t_tableOid;
	ExecStoreBufferHeapTuple(tuple, slot, scan->xs_cbuf);
	return true;
}
