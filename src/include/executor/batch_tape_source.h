/*-------------------------------------------------------------------------
 *
 * batch_tape_source.h
 *	  Batches of the tuples that hashed aggregation has spilled.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/batch_tape_source.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef BATCH_TAPE_SOURCE_H
#define BATCH_TAPE_SOURCE_H

#include "executor/batch_operator.h"
#include "utils/logtape.h"

typedef struct BatchTapeSource BatchTapeSource;

extern BatchTapeSource *BatchTapeSourceCreate(TupleTableSlot *slot);
extern RowBatch *BatchTapeSourceRead(BatchTapeSource *source, LogicalTape *tape);
extern const uint32 *BatchTapeSourceGetHashes(BatchTapeSource *source);

#endif							/* BATCH_TAPE_SOURCE_H */
