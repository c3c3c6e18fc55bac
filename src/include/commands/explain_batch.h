/*-------------------------------------------------------------------------
 *
 * explain_batch.h
 *	  EXPLAIN's BATCHING option.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/commands/explain_batch.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef EXPLAIN_BATCH_H
#define EXPLAIN_BATCH_H

#include "commands/explain_state.h"
#include "nodes/execnodes.h"

extern void ExplainBatching(PlanState *planstate, ExplainState *es);

#endif							/* EXPLAIN_BATCH_H */
