/*-------------------------------------------------------------------------
 *
 * batch_join_pairs.c
 *	  Pair a batch of outer rows with the tuples of a hash table.
 *
 * An inner tuple with an outer row's hash value is a "candidate".  Finding one is
 * a chain of cache misses, so all the rows of a batch take each link together.
 *
 * The pairs of outer rows and their candidates form a batch of their own, in the
 * order in which nodeHashjoin.c would examine them.  An outer batch can make many
 * such batches.  Kernels evaluate the join's conditions for the pairs, and outer
 * columns are gathered as they are asked for.  An unmatched row of an outer join
 * is paired with a tuple that has only NULLs.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_join_pairs.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_join.h"
#include "executor/nodeHash.h"
#include "executor/nodeHashjoin.h"

/* How many links of a bucket's chain all rows follow together. */
#define MAX_INTERLEAVED_LINKS	32

/*
 * If one match finishes an outer row, its other candidates are wasted work.  A
 * row with more than this many is left to nodeHashjoin.c, which stops early.
 */
#define MAX_SINGLE_MATCH_CANDIDATES 8

/* A tuple with no attributes, whose columns are therefore all NULL. */
static union
{
	HeapTupleHeaderData header;
	int64		space[8];
}			null_tuple = {.header.t_hoff = MAXALIGN(SizeofHeapTupleHeader)};

#define HeaderOfTuple(tuple) \
	((HeapTupleHeader) ((char *) HJTUPLE_MINTUPLE(tuple) - MINIMAL_TUPLE_OFFSET))
#define MinimalTupleOfHeader(header) \
	((MinimalTuple) ((char *) (header) + MINIMAL_TUPLE_OFFSET))
#define TupleOfHeader(header) \
	((HashJoinTuple) ((char *) MinimalTupleOfHeader(header) - HJTUPLE_OVERHEAD))

static pg_always_inline HashJoinTuple
get_next_tuple(HashJoinTable table, HashJoinTuple tuple, bool shared)
{
	return shared ? dsa_get_address(table->area, tuple->next.shared) :
		tuple->next.unshared;
}

/* Return the first tuple from "tuple" on that has a hash value, or NULL. */
static inline HashJoinTuple
find_candidate(HashJoinTable table, HashJoinTuple tuple, uint32 hash)
{
	while (tuple != NULL && tuple->hashvalue != hash)
		tuple = get_next_tuple(table, tuple, table->parallel_state != NULL);
	return tuple;
}

static pg_always_inline void
find_candidates(BatchJoinWork *work, bool shared)
{
	HashJoinTable table = work->node->hj_HashTable;
	const uint32 *hashes = work->hashes;
	HashJoinTuple *firsts = work->first_candidates;
	bool	   *has_more = work->has_more_candidates;
	bool		first_only = work->takes_first_candidate;
	uint32		mask = table->nbuckets - 1;
	HashJoinTuple tuples[BATCH_MAX_ROWS];
	uint16		searching[BATCH_MAX_ROWS];
	SelectionVector active = work->outer.rows;

	if (shared)
	{
		foreach_row(i, &active)
			pg_prefetch(&table->buckets.shared[hashes[i] & mask]);
	}

	foreach_row(i, &active)
	{
		uint32		bucketno = hashes[i] & mask;

		tuples[i] = !shared ? table->buckets.unshared[bucketno] :
			dsa_get_address(table->area,
							dsa_pointer_atomic_read(&table->buckets.shared[bucketno]));
		pg_prefetch(tuples[i]);
		firsts[i] = NULL;
		has_more[i] = false;
	}

	if (!shared && table->skewEnabled)
	{
		foreach_row(i, &active)
		{
			int			skew_bucketno = ExecHashGetSkewBucket(table, hashes[i]);

			if (skew_bucketno != INVALID_SKEW_BUCKET_NO)
				tuples[i] = table->skewBucket[skew_bucketno]->tuples;
		}
	}
	BatchSelectIf(&active, searching, i, tuples[i] != NULL);

	for (int link = 0; link < MAX_INTERLEAVED_LINKS && active.count > 0; link++)
	{
		Size		count = 0;

		foreach_row(i, &active)
		{
			HashJoinTuple tuple = tuples[i];
			HashJoinTuple first = firsts[i];
			HashJoinTuple choice[2] = {first, tuple};
			bool		equal = tuple->hashvalue == hashes[i];

			has_more[i] |= equal & (first != NULL);
			firsts[i] = choice[equal & (first == NULL)];
			pg_prefetch((char *) HeaderOfTuple(tuple) + 48);
			pg_prefetch(tuples[i] = get_next_tuple(table, tuple, shared));
			searching[count] = i;
			count += (tuples[i] != NULL) & !(equal & first_only);
		}
		active.count = count;
	}

	foreach_row(i, &active)
	{
		if (firsts[i] == NULL)
			firsts[i] = find_candidate(table, tuples[i], hashes[i]);
		has_more[i] = !first_only;
	}
}

/*
 * Find the first candidate of each selected outer row.  Drop the rows that have
 * none, unless they are returned all the same.
 */
void
BatchJoinFindCandidates(BatchJoinWork *work)
{
	BatchInput *outer = &work->outer;

	if (work->node->hj_HashTable->parallel_state != NULL)
		find_candidates(work, true);
	else
		find_candidates(work, false);

	if (!work->fills_outer)
		BatchSelectIf(&outer->rows, outer->selected, i,
					  (work->first_candidates[i] != NULL) | outer->fallback[i]);
	if (work->hashclauses == NIL)
	{
		foreach_row(i, &outer->rows)
			BatchInputSetFallback(outer, i);
	}
	work->resume_after = NULL;
}

/*
 * List the pairs from outer.next_index on, up to the next fallback row or until
 * the batch is full.  Returns their number.
 */
static int
list_pairs(BatchJoinWork *work)
{
	HashJoinTable table = work->node->hj_HashTable;
	BatchInput *outer = &work->outer;
	bool		shared = table->parallel_state != NULL;
	int			index = outer->next_index;
	int			count = 0;

	for (; index < outer->rows.count && count < BATCH_MAX_ROWS; index++)
	{
		int			row = outer->rows.selected[index];
		HashJoinTuple tuple = work->first_candidates[row];
		int			row_start = count;
		int			limit = BATCH_MAX_ROWS;

		if (unlikely(outer->fallback[row]))
			break;
		if (likely(!work->has_more_candidates[row] || tuple == NULL))
		{
			work->outer_rows[count] = row;
			work->inner_tuples[count++] = tuple ? HeaderOfTuple(tuple) : &null_tuple.header;
			continue;
		}

		if (work->resume_after != NULL)
			tuple = find_candidate(table, get_next_tuple(table, work->resume_after, shared),
								   work->hashes[row]);
		work->resume_after = NULL;
		if (work->stops_at_match)
			limit = Min(limit, row_start + MAX_SINGLE_MATCH_CANDIDATES);
		for (; tuple != NULL && count < limit; count++)
		{
			work->outer_rows[count] = row;
			work->inner_tuples[count] = HeaderOfTuple(tuple);
			tuple = find_candidate(table, get_next_tuple(table, tuple, shared),
								   work->hashes[row]);
		}
		if (tuple == NULL)
			continue;

		/* If a row's pairs depend on each other, they must be in one batch. */
		if (!work->fills_outer && !work->stops_at_match)
			work->resume_after = TupleOfHeader(work->inner_tuples[count - 1]);
		else if ((count = row_start) == 0 || limit < BATCH_MAX_ROWS)
			BatchInputSetFallback(outer, row);
		break;
	}

	outer->next_index = index;
	return count;
}

/* Drop the pairs that fail a list of clauses, or for which it falls back. */
static void
select_pairs(BatchJoinWork *work, List *clauses, SelectionVector *rows)
{
	foreach_ptr(BatchExpr, clause, clauses)
	{
		const BatchVector *result;

		if (rows->count == 0)
			return;
		result = BatchEval(clause, rows);
		if (!BatchHasFlags(result))
		{
			const BatchValue *values = result->values;

			BatchSelectIf(rows, work->selected, i, values[i].i & 1);
			continue;
		}

		foreach_row(i, rows)
		{
			if (unlikely(result->flags[i] & BATCH_FALLBACK))
				BatchInputSetFallback(&work->outer, work->outer_rows[i]);
		}
		BatchSelectIf(rows, work->selected, i, result->values[i].i & (result->flags[i] == 0));
	}
}

/*
 * Given the pairs that pass the hash clauses, make fallback rows of the outer rows
 * whose one match could be another candidate than we have assumed.
 */
static void
check_single_matches(BatchJoinWork *work, const SelectionVector *rows, int pair_count)
{
	int			previous = -1;
	int			index = 0;

	if (work->takes_first_candidate && rows->count < pair_count)
	{
		for (int pair = 0; pair < pair_count; pair++)
		{
			if (index < rows->count && rows->selected[index] == pair)
				index++;
			else if (work->inner_tuples[pair] != &null_tuple.header)
				BatchInputSetFallback(&work->outer, work->outer_rows[pair]);
		}
	}
	else if (work->stops_at_match && !work->takes_first_candidate && !work->checks_joinqual)
	{
		foreach_row(i, rows)
		{
			if (work->outer_rows[i] == previous)
				BatchInputSetFallback(&work->outer, previous);
			previous = work->outer_rows[i];
		}
	}
}

/* Remove the pairs from the first fallback row on.  Returns how many remain. */
static int
truncate_pairs(BatchJoinWork *work, SelectionVector *rows, int pair_count)
{
	BatchInput *outer = &work->outer;
	int			count = 0;

	while (count < pair_count && !outer->fallback[work->outer_rows[count]])
		count++;
	if (count == pair_count)
		return count;

	outer->next_index = work->start_index;
	while (outer->rows.selected[outer->next_index] != work->outer_rows[count])
		outer->next_index++;
	work->resume_after = count == 0 ? work->start_resume_after : NULL;
	while (rows->count > 0 && rows->selected[rows->count - 1] >= count)
		rows->count--;
	return count;
}

/*
 * Given pair_flags[], select the pairs that the type of join returns.  That can
 * include some that were dropped before.
 */
static void
apply_join_type(BatchJoinWork *work, SelectionVector *rows, int pair_count)
{
	JoinType	jointype = work->node->js.jointype;
	bool		returns_matches = jointype != JOIN_ANTI && jointype != JOIN_RIGHT_ANTI;
	bool		matched = false;

	rows->selected = work->selected;
	rows->count = 0;
	for (int pair = 0; pair < pair_count; pair++)
	{
		if (matched && work->stops_at_match)
			work->pair_flags[pair] = 0;
		else if (work->pair_flags[pair] == PAIR_MATCHED)
		{
			matched = true;
			if (returns_matches)
				work->selected[rows->count++] = pair;
		}

		if (pair + 1 < pair_count && work->outer_rows[pair + 1] == work->outer_rows[pair])
			continue;

		/* The NULL-extended row takes the place of its last candidate. */
		if (!matched && work->fills_outer)
		{
			work->inner_tuples[pair] = &null_tuple.header;
			work->selected[rows->count++] = pair;
			rows->batch_id = BatchNextId();
		}
		matched = false;
	}
}

/*
 * Make work->pairs from the next outer rows.  Returns false if that gives none,
 * as the next outer row is a fallback row, or there is no next.
 */
bool
BatchJoinMakePairs(BatchJoinWork *work)
{
	BatchInput *outer = &work->outer;
	int			old_fallback_count = outer->fallback_count;
	SelectionVector rows = {.prefetch = outer->rows.prefetch};
	int			pair_count;

	work->start_index = outer->next_index;
	work->start_resume_after = work->resume_after;
	if ((pair_count = list_pairs(work)) == 0)
		return false;

	/* Later pairs of this outer batch will need the same columns. */
	work->outer_selection = outer->rows;
	work->outer_selection.selected += work->start_index;
	work->outer_selection.count -= work->start_index;
	work->narrowed_for_count = -1;

	rows.batch_id = BatchNextId();
	BatchSelectRange(&rows, 0, pair_count);
	select_pairs(work, work->hashclauses, &rows);
	check_single_matches(work, &rows, pair_count);

	if (work->checks_joinqual)
	{
		memset(work->pair_flags, 0, pair_count);
		foreach_row(i, &rows)
			work->pair_flags[i] = PAIR_FILTERED;
		select_pairs(work, work->joinqual, &rows);
		foreach_row(i, &rows)
			work->pair_flags[i] = PAIR_MATCHED;
	}

	if (unlikely(outer->fallback_count > old_fallback_count) &&
		(pair_count = truncate_pairs(work, &rows, pair_count)) == 0)
		return false;
	if (work->checks_joinqual)
		apply_join_type(work, &rows, pair_count);

	BatchStart(&work->pairs, &rows, 0, pair_count, outer->batch->timezone);
	work->pairs.runs_interpreter = outer->batch->runs_interpreter;
	if (unlikely(outer->batch->any_status & ROW_UNVERIFIED))
	{
		foreach_row(i, &rows)
			BatchSetStatus(&work->pairs, i,
						   outer->batch->status[work->outer_rows[i]] & ROW_UNVERIFIED);
	}

	if (outer->next_index == outer->rows.count)
		work->narrowed_for_count = work->outer_selection.count;
	return true;
}

/*
 * Set work->resume_after and resume_matched for pairs that are abandoned.  If the
 * former is not NULL, the last committed outer row has further candidates.
 */
void
BatchJoinRewind(BatchJoinWork *work)
{
	int			last = work->pairs.committed - 1;

	Assert(work->pairs.committed < work->pairs.end);
	work->resume_matched = false;
	if (last < 0)
	{
		work->resume_after = work->start_resume_after;
		return;
	}

	for (int pair = last;
		 work->checks_joinqual && pair >= 0 && work->outer_rows[pair] == work->outer_rows[last];
		 pair--)
		work->resume_matched |= work->pair_flags[pair] == PAIR_MATCHED;

	if (work->outer_rows[last + 1] != work->outer_rows[last] ||
		(work->resume_matched && work->stops_at_match))
		work->resume_after = NULL;
	else
		work->resume_after = TupleOfHeader(work->inner_tuples[last]);
}

/* The join remembers whether it has seen a row that could match. */
static void
note_outer_rows(BatchJoinWork *work, int start)
{
	RowBatch   *batch = work->outer.batch;

	foreach_row(i, &batch->rows)
	{
		uint8		flags = 0;

		if (i < start || i >= batch->committed || (batch->status[i] & ROW_REJECTED) ||
			work->outer.fallback[i])
			continue;
		for (int n = 0; n < work->key_count; n++)
			flags |= work->keys[n].expr->result.flags[i];
		if (flags == 0 || work->fills_outer)
		{
			work->node->hj_OuterNotEmpty = true;
			return;
		}
	}
}

/*
 * BatchCommit() for the outer batch, which also saves the postponed rows.
 */
bool
BatchJoinCommitOuter(BatchJoinWork *work, int end)
{
	HashJoinState *node = work->node;
	BatchInput *outer = &work->outer;
	RowBatch   *batch = outer->batch;
	int			start = batch->committed;
	bool		is_complete = BatchCommit(outer->producer, batch, end);

	if (unlikely(!node->hj_OuterNotEmpty) && outer->producer != NULL)
		note_outer_rows(work, start);

	for (; work->next_postponed < work->postponed_count; work->next_postponed++)
	{
		int			row = work->postponed[work->next_postponed];
		int			bucketno;
		int			batchno;

		if (row >= batch->committed)
			break;
		ExecHashGetBucketAndBatch(node->hj_HashTable, work->hashes[row], &bucketno, &batchno);
		if (!(batch->status[row] & ROW_REJECTED) &&
			!HashJoinCanDiscard(node, work->hashes[row], batchno))
			ExecHashJoinPostponeOuter(node->hj_HashTable,
									  BatchGetSlot(outer->producer, batch, row),
									  work->hashes[row], batchno);
	}
	return is_complete;
}

/*
 * Outer rows after the last pair's are not committed here, since the consumer may
 * have yet to process that pair.
 */
static void
pairs_commit(RowBatch *pairs, int end)
{
	BatchJoinWork *work = (BatchJoinWork *) pairs;
	HashJoinState *node = work->node;
	RowBatch   *outer = work->outer.batch;
	int			start = pairs->committed;

	if (unlikely(!BatchJoinCommitOuter(work, work->outer_rows[end - 1] + 1)))
	{
		while (end > start && work->outer_rows[end - 1] >= outer->committed)
			end--;
	}
	pairs->committed = end;

	if (likely(!(outer->any_status & ROW_REJECTED)) &&
		(!work->checks_joinqual ||
		 (node->hj_NullOuterTupleSlot == NULL && node->js.ps.instrument == NULL)))
		return;

	for (int pair = start; pair < end; pair++)
	{
		MinimalTuple tuple = MinimalTupleOfHeader(work->inner_tuples[pair]);

		if (outer->status[work->outer_rows[pair]] & ROW_REJECTED)
			BatchSetStatus(pairs, pair, ROW_REJECTED);
		else if (!work->checks_joinqual)
			continue;
		else if (work->pair_flags[pair] == PAIR_FILTERED)
			InstrCountFiltered1(node, 1);
		else if (work->pair_flags[pair] == PAIR_MATCHED && !HeapTupleHeaderHasMatch(tuple))
			HeapTupleHeaderSetMatch(tuple);
	}
}

/* Narrow work->outer_selection down to the outer rows of some pairs. */
static void
narrow_outer_selection(BatchJoinWork *work, const SelectionVector *rows)
{
	uint16	   *selected = work->outer_selected;
	int			previous = -1;
	Size		count = 0;

	foreach_row(i, rows)
	{
		int			row = work->outer_rows[i];

		selected[count] = row;
		count += row != previous;
		previous = row;
	}
	work->outer_selection.selected = selected;
	work->outer_selection.count = count;
	work->narrowed_for_count = rows->count;
}

static const BatchVector *
pairs_get_column(RowBatch *pairs, int column, BatchKind kind,
				 const SelectionVector *rows)
{
	BatchJoinWork *work = (BatchJoinWork *) pairs;
	RowBatch   *outer = work->outer.batch;
	const uint16 *outer_rows = work->outer_rows;
	BatchGatheredColumn *gathered;
	BatchVector *vector;
	const BatchVector *input;
	const BatchValue *from;
	BatchValue *to;

	if (column < 0)
		return BatchGetFallbackVector();
	if (unlikely((gathered = work->outer_columns[column]) == NULL))
	{
		MemoryContext oldcontext = MemoryContextSwitchTo(GetMemoryChunkContext(work));

		gathered = work->outer_columns[column] = palloc0_object(BatchGatheredColumn);
		BatchVectorInit(&gathered->vector, kind, 0);
		gathered->vector.origin_rows = outer_rows;
		MemoryContextSwitchTo(oldcontext);
	}
	vector = &gathered->vector;
	if (gathered->batch_id == rows->batch_id)
		return vector;
	gathered->batch_id = rows->batch_id;

	if (rows->count < work->narrowed_for_count)
		narrow_outer_selection(work, rows);
	input = outer->ops->get_column(outer, column, kind, &work->outer_selection);

	vector->kind = input->kind;
	vector->typlen = input->typlen;
	vector->scale = input->scale;
	vector->origin = input;
	vector->sizes = BatchZeroSizes;
	vector->flags = BatchNoFlags;

	from = input->values;
	to = vector->values;
	foreach_row(i, rows)
		to[i] = from[outer_rows[i]];
	if (input->kind == BATCH_NUMERIC || input->kind == BATCH_BYTES)
	{
		foreach_row(i, rows)
			gathered->sizes[i] = input->sizes[outer_rows[i]];
		vector->sizes = gathered->sizes;
	}
	if (BatchHasFlags(input))
	{
		foreach_row(i, rows)
			gathered->flags[i] = input->flags[outer_rows[i]];
		vector->flags = gathered->flags;
	}
	return vector;
}

static TupleTableSlot *
pairs_get_slot(RowBatch *pairs, int row)
{
	BatchJoinWork *work = (BatchJoinWork *) pairs;

	return BatchGetSlot(work->outer.producer, work->outer.batch, work->outer_rows[row]);
}

#define GetWorkOfInner(batch) \
	((BatchJoinWork *) ((char *) (batch) - offsetof(BatchJoinWork, inner)))

static const BatchVector *
inner_get_column(RowBatch *inner, int column, BatchKind kind,
				 const SelectionVector *rows)
{
	return BatchDeformColumn(GetWorkOfInner(inner)->inner_deformer, column, kind, rows);
}

static TupleTableSlot *
inner_get_slot(RowBatch *inner, int row)
{
	BatchJoinWork *work = GetWorkOfInner(inner);

	if (work->inner_tuples[row] == &null_tuple.header)
		return work->node->hj_NullInnerTupleSlot;
	return ExecStoreMinimalTuple(MinimalTupleOfHeader(work->inner_tuples[row]),
								 work->node->hj_HashTupleSlot, false);
}

/*
 * Set up the batches through which the columns of pairs are read.
 */
void
BatchJoinInitPairs(BatchJoinWork *work)
{
	static const RowBatchOps pairs_ops = {pairs_get_column, pairs_commit, pairs_get_slot};
	static const RowBatchOps inner_ops = {inner_get_column, NULL, inner_get_slot};
	HashJoinState *node = work->node;

	work->pairs.ops = &pairs_ops;
	work->pairs_pointer = &work->pairs;
	work->inner.ops = &inner_ops;
	work->inner_pointer = &work->inner;
	work->inner_deformer =
		BatchDeformerCreate(node->hj_HashTupleSlot->tts_tupleDescriptor, work->inner_tuples);
	work->outer_columns = palloc0_array(BatchGatheredColumn *,
										ExecGetResultType(outerPlanState(node))->natts);
}
