/*-------------------------------------------------------------------------
 *
 * batch_join.h
 *	  State of the batch operator of a hash join.
 *
 * Only batch_join.c and batch_join_pairs.c use this.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/batch_join.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef BATCH_JOIN_H
#define BATCH_JOIN_H

#include "executor/batch_hash.h"
#include "executor/batch_operator.h"
#include "executor/hashjoin.h"

/* What a hash join does with a pair of rows. */
#define PAIR_FILTERED		0x01	/* it counts as removed by the join filter */
#define PAIR_MATCHED		0x02	/* it passes the join's conditions */

/* An outer column, with the row numbers of the pairs. */
typedef struct BatchGatheredColumn
{
	uint64		batch_id;
	BatchVector vector;
	int32		sizes[BATCH_MAX_ROWS];
	uint8		flags[BATCH_MAX_ROWS];
} BatchGatheredColumn;

/* The part of the state that is in the program's memory. */
typedef struct BatchJoinWork
{
	RowBatch	pairs;			/* must be first; has the outer columns */
	HashJoinState *node;
	BatchInput	outer;

	bool		fills_outer;	/* are unmatched outer rows returned? */
	bool		stops_at_match; /* does one match finish an outer row? */
	bool		takes_first_candidate;	/* and is the first sure to be it? */
	bool		checks_joinqual;	/* is that done before the filter? */
	int			key_count;
	BatchKey   *keys;
	List	   *hashclauses;	/* NIL if pairs cannot be evaluated */
	List	   *joinqual;		/* if checks_joinqual */
	BatchFilter *filter;
	BatchCopySource *file_source;

	/* By outer row number. */
	uint32		hashes[BATCH_MAX_ROWS];
	HashJoinTuple first_candidates[BATCH_MAX_ROWS]; /* or NULL */
	bool		has_more_candidates[BATCH_MAX_ROWS];

	/* Outer rows that belong to later batches of the join. */
	int			postponed_count;
	int			next_postponed;
	uint16		postponed[BATCH_MAX_ROWS];

	/* If not NULL, the next outer row is done up to this inner tuple. */
	HashJoinTuple resume_after;
	bool		resume_matched;

	/* By pair number. */
	uint16		outer_rows[BATCH_MAX_ROWS];
	HeapTupleHeader inner_tuples[BATCH_MAX_ROWS];
	uint8		pair_flags[BATCH_MAX_ROWS];
	uint16		selected[BATCH_MAX_ROWS];

	/* Where the current pairs started; see BatchJoinRewind(). */
	int			start_index;
	HashJoinTuple start_resume_after;

	/* For the columns of the pairs. */
	RowBatch   *pairs_pointer;
	RowBatch	inner;
	RowBatch   *inner_pointer;
	BatchDeformer *inner_deformer;
	BatchGatheredColumn **outer_columns;
	SelectionVector outer_selection;	/* the rows to get outer columns for */
	int			narrowed_for_count; /* or -1 if it must not be narrowed */
	uint16		outer_selected[BATCH_MAX_ROWS];
} BatchJoinWork;

/* batch_join_pairs.c */
extern void BatchJoinInitPairs(BatchJoinWork *work);
extern void BatchJoinFindCandidates(BatchJoinWork *work);
extern bool BatchJoinMakePairs(BatchJoinWork *work);
extern void BatchJoinRewind(BatchJoinWork *work);
extern bool BatchJoinCommitOuter(BatchJoinWork *work, int end);

#endif							/* BATCH_JOIN_H */
