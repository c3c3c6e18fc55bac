/*-------------------------------------------------------------------------
 *
 * batch_group.h
 *	  Find the groups of a batch of rows, for aggregation.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/batch_group.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef BATCH_GROUP_H
#define BATCH_GROUP_H

#include "executor/batch_operator.h"
#include "executor/nodeAgg.h"

typedef struct BatchGrouping BatchGrouping;

typedef enum BatchLookupResult
{
	BATCH_LOOKUP_FOUND,
	BATCH_LOOKUP_CREATED,
	BATCH_LOOKUP_SPILLED,
} BatchLookupResult;

/* batch_group.c */
extern BatchGrouping *BatchGroupingCompile(AggState *aggstate, int setno,
										   BatchCompiler *compiler);
extern void BatchGroupingReset(BatchGrouping *grouping);
extern void BatchGroupingPrepare(BatchGrouping *grouping, BatchInput *input,
								 struct HashAggBatch *partition,
								 const uint32 *hashes);
extern int	BatchGroupingFindExisting(BatchGrouping *grouping,
									  const SelectionVector *rows, int index,
									  AggStatePerGroup *groups);
extern BatchLookupResult BatchGroupingLookUp(BatchGrouping *grouping,
											 BatchInput *input, int row,
											 AggStatePerGroup *group);

/* The rows of sorted input that may be in another group than the row before. */
typedef struct BatchGroupBoundaries
{
	List	   *keys;			/* BatchExprs */
	int			count;
	bool		is_boundary[BATCH_MAX_ROWS];
} BatchGroupBoundaries;

/* batch_group_boundary.c */
extern BatchGroupBoundaries *BatchGroupBoundariesCompile(AggState *aggstate,
														 BatchCompiler *compiler);
extern void BatchGroupBoundariesFind(BatchGroupBoundaries *boundaries,
									 BatchInput *input);

#endif							/* BATCH_GROUP_H */
