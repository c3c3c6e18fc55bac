/*-------------------------------------------------------------------------
 *
 * batch_group_cache.h
 *	  A cache of the groups that were looked up recently.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/batch_group_cache.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef BATCH_GROUP_CACHE_H
#define BATCH_GROUP_CACHE_H

#include "executor/batch_hash.h"

typedef struct BatchGroupCache BatchGroupCache;

extern BatchGroupCache *BatchGroupCacheCreate(BatchKey *keys, int nkeys);
extern void BatchGroupCacheReset(BatchGroupCache *cache);
extern bool BatchGroupCachePrepare(BatchGroupCache *cache, const SelectionVector *rows,
								   uint32 groups);
extern int	BatchGroupCacheLookup(BatchGroupCache *cache, const SelectionVector *rows, int next,
								  void **groups);
extern void BatchGroupCacheInsert(BatchGroupCache *cache, int row, void *group);

#endif							/* BATCH_GROUP_CACHE_H */
