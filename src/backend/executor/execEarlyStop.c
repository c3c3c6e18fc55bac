/*-------------------------------------------------------------------------
 *
 * execEarlyStop.c
 *	  Work out whether a plan node will be read to its end.
 *
 * Some nodes stop reading their input early: a Limit, a semijoin at its first
 * match, a hash join that finds its hash table empty.  Others read all of their
 * input before they return anything, whatever is above them.  Work that is done
 * ahead of demand is harmless only if the demand is sure to come.
 *
 * Where in doubt, the answer is no.
 *
 * When demand does end early, the parallel workers below are told at once.
 * ExecShutdownNode() would tell them only when the whole query ends.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/execEarlyStop.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/execEarlyStop.h"
#include "executor/execParallel.h"
#include "miscadmin.h"

static bool find_in_list(List *plans, Plan *target, bool to_end);

/*
 * Once "plan" has started on its outer input, does it read all of it?  to_end
 * says whether the same is true of plan's own output.
 */
static bool
reads_all_outer(Plan *plan, bool to_end)
{
	switch (nodeTag(plan))
	{
		case T_Hash:
		case T_Sort:
			return true;

		case T_Agg:
			return to_end ||
				((Agg *) plan)->aggstrategy == AGG_PLAIN ||
				((Agg *) plan)->aggstrategy == AGG_HASHED;

		case T_SetOp:
			return to_end || ((SetOp *) plan)->strategy == SETOP_HASHED;

		case T_Limit:
			{
				Node	   *count = ((Limit *) plan)->limitCount;

				return to_end &&
					(count == NULL ||
					 (IsA(count, Const) && ((Const *) count)->constisnull));
			}

		case T_WindowAgg:
			return to_end && ((WindowAgg *) plan)->runCondition == NIL;

		case T_HashJoin:
		case T_MergeJoin:
			{
				/* Other kinds may give up when the inner side runs out. */
				JoinType	jointype = ((Join *) plan)->jointype;

				return to_end && (jointype == JOIN_LEFT ||
								  jointype == JOIN_ANTI ||
								  jointype == JOIN_FULL);
			}

		case T_Gather:
		case T_GatherMerge:
		case T_Group:
		case T_IncrementalSort:
		case T_LockRows:
		case T_Material:
		case T_NestLoop:
		case T_ProjectSet:
		case T_Result:
		case T_Unique:
			return to_end;

		default:
			return false;
	}
}

/*
 * Is "target" at or below "plan", and read to its end?
 */
static bool
find_in_plan(Plan *plan, Plan *target, bool to_end)
{
	if (plan == NULL)
		return false;
	if (plan == target)
		return to_end;

	check_stack_depth();

	switch (nodeTag(plan))
	{
		case T_Append:
			return find_in_list(((Append *) plan)->appendplans, target, to_end);
		case T_MergeAppend:
			return find_in_list(((MergeAppend *) plan)->mergeplans, target, to_end);
		case T_SubqueryScan:
			return find_in_plan(((SubqueryScan *) plan)->subplan, target, to_end);
		case T_CustomScan:
			return find_in_list(((CustomScan *) plan)->custom_plans, target, false);
		default:
			return find_in_plan(outerPlan(plan), target, reads_all_outer(plan, to_end)) ||
				find_in_plan(innerPlan(plan), target, false);
	}
}

static bool
find_in_list(List *plans, Plan *target, bool to_end)
{
	ListCell   *lc;

	foreach(lc, plans)
	{
		if (find_in_plan(lfirst(lc), target, to_end))
			return true;
	}
	return false;
}

/*
 * If "plan" is asked for one tuple, will it be asked for all of them, barring
 * errors?  The caller must know that the statement itself runs to its end, as
 * it does in parallel mode.
 */
bool
ExecPlanRunsToCompletion(PlannedStmt *stmt, Plan *plan)
{
	/* EXISTS and CTEs, among others, read only as much as they need. */
	return find_in_plan(stmt->planTree, plan, true) ||
		find_in_list(stmt->subplans, plan, false);
}

/*
 * Let go of the workers of a Gather or Gather Merge, if it has any.  They are
 * waited for, and their counts collected, at its rescan or shutdown.
 */
static void
stop_workers(ParallelExecutorInfo *pei)
{
	if (pei != NULL)
		ExecParallelDetachQueues(pei);
}

/*
 * The caller has done with the last tuple from "node", and will not ask for
 * another without rescanning it.  Stop the parallel workers that feed it.
 *
 * We descend only where a rescan is sure to start the child afresh.  Material
 * and CteScan, for instance, carry on from where they had got to.
 */
void
ExecStopWorkersBelow(PlanState *node)
{
	if (node == NULL || !node->state->es_use_parallel_mode)
		return;

	check_stack_depth();

	switch (nodeTag(node))
	{
		case T_GatherState:
			stop_workers(((GatherState *) node)->pei);
			break;

		case T_GatherMergeState:
			stop_workers(((GatherMergeState *) node)->pei);
			break;

		case T_AppendState:
			for (int i = 0; i < ((AppendState *) node)->as_nplans; i++)
				ExecStopWorkersBelow(((AppendState *) node)->appendplans[i]);
			break;

		case T_MergeAppendState:
			for (int i = 0; i < ((MergeAppendState *) node)->ms_nplans; i++)
				ExecStopWorkersBelow(((MergeAppendState *) node)->mergeplans[i]);
			break;

		case T_SubqueryScanState:
			ExecStopWorkersBelow(((SubqueryScanState *) node)->subplan);
			break;

		case T_AggState:
		case T_GroupState:
		case T_HashJoinState:
		case T_IncrementalSortState:
		case T_LimitState:
		case T_MergeJoinState:
		case T_NestLoopState:
		case T_ProjectSetState:
		case T_ResultState:
		case T_UniqueState:
		case T_WindowAggState:
			ExecStopWorkersBelow(outerPlanState(node));
			ExecStopWorkersBelow(innerPlanState(node));
			break;

		default:
			break;
	}
}
