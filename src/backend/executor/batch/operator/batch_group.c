/*-------------------------------------------------------------------------
 *
 * batch_group.c
 *	  Find the groups of a batch of rows, for one hashed grouping set.
 *
 * The hash table is the Agg node's own.  Groups come out in the order of its
 * buckets, and even a lookup that finds its key can make it grow.  So each row
 * goes through nodeAgg.c's lookup, in order, unless that would leave the table
 * unchanged.  We show that by finding the group in a read-only probe, with
 * hashes computed in bulk and keys compared in place, or in a cache of such
 * results.
 *
 * If the probe shows that the group does not exist, the tuple that starts it or
 * is spilled is formed from the batch's columns, without a slot.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_group.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/transam.h"
#include "executor/batch_form.h"
#include "executor/batch_group.h"
#include "executor/batch_group_cache.h"

/* A lookup that visits so few buckets does not make simplehash grow. */
#define MAX_PROBE_LENGTH	16

/* The most batches between two attempts to use the cache. */
#define MAX_CACHE_DELAY		64

struct BatchGrouping
{
	AggState   *aggstate;
	int			setno;
	TupleHashTable hashtable;
	int			key_count;
	BatchKey   *keys;
	BatchFormer *entry_former;	/* for the table's tuples, or NULL */
	BatchFormer *spill_former;	/* for spilled tuples, or NULL */

	BatchGroupCache *cache;		/* or NULL */
	BatchBackoff cache_backoff; /* in batches */
	uint64		cached_size;	/* the state of the table that it is for */
	uint32		cached_members;

	/* The current batch. */
	struct HashAggBatch *partition; /* that it is from, or NULL */
	bool		uses_cache;
	int			row_count;
	int			invalidation_count;
	BatchProbeResult probe_result;	/* of the last probe */
	uint32		hashes[BATCH_MAX_ROWS];
	uint64		prefetched_size;	/* of the table that distances[] is for */
	uint8		distances[BATCH_MAX_ROWS];
};

/* Create a former for the tuples that hashagg_spill_tuple() would write. */
static BatchFormer *
create_spill_former(AggState *aggstate)
{
	TupleDesc	desc = aggstate->hash_spill_wslot->tts_tupleDescriptor;
	AttrNumber *attnums = palloc_array(AttrNumber, desc->natts);

	for (int attnum = 1; attnum <= desc->natts; attnum++)
		attnums[attnum - 1] = bms_is_member(attnum, aggstate->colnos_needed) ?
			attnum : InvalidAttrNumber;

	/* If all columns are needed, a physical tuple is written unchanged. */
	return BatchFormerCreate(desc, attnums, !aggstate->all_cols_needed ||
							 (aggstate->ss.ps.outeropsfixed &&
							  aggstate->ss.ps.outerops == &TTSOpsVirtual));
}

/*
 * Compile the keys of a hashed grouping set.  Returns NULL on failure.
 */
BatchGrouping *
BatchGroupingCompile(AggState *aggstate, int setno, BatchCompiler *compiler)
{
	AggStatePerHash perhash = &aggstate->perhash[setno];
	TupleDesc	input_desc = ExecGetResultType(outerPlanState(aggstate));
	BatchGrouping *grouping = palloc0_object(BatchGrouping);

	if (perhash->numCols == 0)
	{
		BatchCompileFail(compiler, BATCH_UNSUPPORTED_AGGREGATION, InvalidOid);
		return NULL;
	}

	grouping->aggstate = aggstate;
	grouping->setno = setno;
	grouping->hashtable = perhash->hashtable;
	grouping->key_count = perhash->numCols;
	grouping->keys = palloc_array(BatchKey, perhash->numCols);

	for (int n = 0; n < perhash->numCols; n++)
	{
		if (perhash->eqfuncoids[n] >= FirstGenbkiObjectId)
		{
			BatchCompileFail(compiler, BATCH_UNSUPPORTED_FUNCTION, perhash->eqfuncoids[n]);
			return NULL;
		}
		if (!BatchKeyInit(&grouping->keys[n], compiler,
						  BatchMakeInput(compiler, input_desc,
										 perhash->hashGrpColIdxInput[n]),
						  &perhash->hashfunctions[n],
						  perhash->aggnode->grpCollations[n]))
			return NULL;
	}

	grouping->entry_former = BatchFormerCreate(perhash->hashslot->tts_tupleDescriptor,
											   perhash->hashGrpColIdxInput, true);
	grouping->spill_former = create_spill_former(aggstate);
	grouping->cache = BatchGroupCacheCreate(grouping->keys, grouping->key_count);
	return grouping;
}

/*
 * Call this when the hash table may have been emptied.
 */
void
BatchGroupingReset(BatchGrouping *grouping)
{
	grouping->cached_size = 0;
}

static inline void
hash_rows(BatchGrouping *grouping, const SelectionVector *rows)
{
	BatchHashForTable(grouping->hashtable, grouping->keys, rows, grouping->hashes);
}

/*
 * Evaluate the keys for a new input batch, and prepare to find its groups.
 * If it is read from a spilled partition, "hashes" has its hash values.  Otherwise
 * both arguments are NULL.
 */
void
BatchGroupingPrepare(BatchGrouping *grouping, BatchInput *input,
					 struct HashAggBatch *partition, const uint32 *hashes)
{
	tuplehash_hash *table = grouping->hashtable->hashtab;
	BatchBackoff *backoff = &grouping->cache_backoff;

	for (int n = 0; n < grouping->key_count; n++)
		BatchInputEval(input, grouping->keys[n].expr);

	if (grouping->uses_cache)
		BatchBackoffRecord(backoff, grouping->invalidation_count <= 1 + grouping->row_count / 8,
						   8, MAX_CACHE_DELAY);
	grouping->row_count = input->rows.count;
	grouping->invalidation_count = 0;
	grouping->prefetched_size = 0;

	grouping->partition = partition;
	grouping->uses_cache = grouping->cache != NULL && partition == NULL &&
		--backoff->countdown <= 0;
	if (grouping->uses_cache)
	{
		if (BatchGroupCachePrepare(grouping->cache, &input->rows, table->members))
			return;
		BatchBackoffRecord(backoff, false, 8, MAX_CACHE_DELAY);
		grouping->uses_cache = false;
	}

	if (partition != NULL)
		memcpy(grouping->hashes, hashes, input->batch->end * sizeof(uint32));
	else
		hash_rows(grouping, &input->rows);
	BatchPrefetchEntries(grouping->hashtable, &input->rows, grouping->hashes,
						 grouping->distances);
	grouping->prefetched_size = table->size;
}

/*
 * Set *group for a row that has been hashed, and return true, if the group exists
 * and nodeAgg.c's lookup would leave the table unchanged.
 */
static pg_always_inline bool
find_existing_group(BatchGrouping *grouping, Size row, AggStatePerGroup *group)
{
	tuplehash_hash *table = grouping->hashtable->hashtab;
	uint32		hash = grouping->hashes[row];
	uint32		distance = table->size == grouping->prefetched_size ? grouping->distances[row] : 0;
	TupleHashEntry entry;

	grouping->probe_result = BatchProbeTable(grouping->hashtable, grouping->keys,
											 row, hash, distance, &entry);
	if (grouping->probe_result != BATCH_PROBE_FOUND)
		return false;
	if (unlikely(table->members >= table->grow_threshold ||
				 ((uint32) (entry - table->data - hash) & table->sizemask) >= MAX_PROBE_LENGTH) &&
		!grouping->aggstate->hash_spill_mode)
		return false;

	*group = TupleHashEntryGetAdditional(grouping->hashtable, entry);
	return true;
}

/* Empty the cache if the table has changed, and return whether it had. */
static inline bool
revalidate_cache(BatchGrouping *grouping)
{
	tuplehash_hash *table = grouping->hashtable->hashtab;

	if (likely(grouping->cached_members == table->members &&
			   grouping->cached_size == table->size))
		return false;

	BatchGroupCacheReset(grouping->cache);
	grouping->cached_members = table->members;
	grouping->cached_size = table->size;
	return true;
}

/*
 * Set groups[] for the selected rows from "index" on, for as long as that has no
 * effect on the table.  Returns the index of the first row that needs
 * BatchGroupingLookUp(), or rows->count.
 */
int
BatchGroupingFindExisting(BatchGrouping *grouping, const SelectionVector *rows,
						  int index, AggStatePerGroup *groups)
{
	const uint16 *selected = rows->selected;

	if (!grouping->uses_cache)
	{
		while (index < rows->count &&
			   find_existing_group(grouping, selected[index], &groups[selected[index]]))
			index++;
		return index;
	}

	revalidate_cache(grouping);
	while ((index = BatchGroupCacheLookup(grouping->cache, rows, index,
										  (void **) groups)) < rows->count)
	{
		SelectionVector one = {.count = 1,.selected = &rows->selected[index]};
		int			row = selected[index];

		hash_rows(grouping, &one);
		if (!find_existing_group(grouping, row, &groups[row]))
			break;
		BatchGroupCacheInsert(grouping->cache, row, groups[row]);
		index++;
	}
	return index;
}

/* Have nodeAgg.c look up the row that was probed last. */
static inline BatchLookupResult
look_up_row(BatchGrouping *grouping, BatchInput *input, int row)
{
	AggState   *aggstate = grouping->aggstate;
	bool		spills = aggstate->hash_spill_mode;
	BatchFormer *former = spills ? grouping->spill_former : grouping->entry_former;
	uint32		hash = grouping->hashes[row];
	MinimalTuple tuple;
	bool		isnew;

	if (grouping->probe_result == BATCH_PROBE_ABSENT && former != NULL &&
		(tuple = BatchFormTuple(former, input, row)) != NULL)
	{
		ExecAggAddAbsentGroup(aggstate, grouping->partition, grouping->setno, tuple, hash);
		return spills ? BATCH_LOOKUP_SPILLED : BATCH_LOOKUP_CREATED;
	}

	if (!ExecAggLookupGroup(aggstate, grouping->partition, grouping->setno,
							BatchGetSlot(input->producer, input->batch, row),
							hash, &isnew))
		return BATCH_LOOKUP_SPILLED;
	return isnew ? BATCH_LOOKUP_CREATED : BATCH_LOOKUP_FOUND;
}

/*
 * Find or create the group of the committed row at which
 * BatchGroupingFindExisting() has stopped, or spill that row and set *group to
 * NULL.
 */
BatchLookupResult
BatchGroupingLookUp(BatchGrouping *grouping, BatchInput *input, int row,
					AggStatePerGroup *group)
{
	BatchLookupResult result = look_up_row(grouping, input, row);

	*group = grouping->aggstate->hash_pergroup[grouping->setno];
	if (grouping->uses_cache)
	{
		if (revalidate_cache(grouping) || result != BATCH_LOOKUP_FOUND)
			grouping->invalidation_count++;
		else
			BatchGroupCacheInsert(grouping->cache, row, *group);
	}
	return result;
}
