/*-------------------------------------------------------------------------
 *
 * execEarlyStop.h
 *	  Work out whether a plan node will be read to its end.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/execEarlyStop.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef EXECEARLYSTOP_H
#define EXECEARLYSTOP_H

#include "nodes/execnodes.h"

extern bool ExecPlanRunsToCompletion(PlannedStmt *stmt, Plan *plan);
extern void ExecStopWorkersBelow(PlanState *node);

#endif							/* EXECEARLYSTOP_H */
