/*-------------------------------------------------------------------------
 *
 * explain_batch.c
 *	  EXPLAIN's BATCHING option.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/commands/explain_batch.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/explain_batch.h"
#include "commands/explain_format.h"
#include "executor/batch.h"
#include "executor/batch_compile.h"
#include "utils/builtins.h"
#include "utils/regproc.h"
#include "utils/ruleutils.h"

static const char *
describe_reason(BatchUnsupportedReason reason, Oid oid)
{
	switch (reason)
	{
		case BATCH_SUPPORTED:
			break;
		case BATCH_UNSUPPORTED_FUNCTION:
			return psprintf("no kernel for function %s", format_procedure(oid));
		case BATCH_UNSUPPORTED_TYPE:
			return psprintf("no kernel for type %s", format_type_be(oid));
		case BATCH_UNSUPPORTED_COLLATION:
			if (!OidIsValid(oid))
				return "indeterminate collation";
			return psprintf("no kernel for collation %s", generate_collation_name(oid));
		case BATCH_UNSUPPORTED_PATTERN:
			return "no kernel for this LIKE pattern";
		case BATCH_UNSUPPORTED_SUBPLAN:
			return "subplan";
		case BATCH_UNSUPPORTED_COLUMN:
			return "system column or whole-row reference";
		case BATCH_UNSUPPORTED_EXPRESSION:
			return "no kernel for this kind of expression";
		case BATCH_UNSUPPORTED_SIZE:
			return "expressions too large";
		case BATCH_UNSUPPORTED_MEMORY:
			return "memory limit reached";
		case BATCH_UNSUPPORTED_INPUT:
			return "input does not come in batches";
		case BATCH_UNSUPPORTED_AGGREGATION:
			return "not supported for this kind of aggregation";
	}
	return NULL;
}

/* Return why a node got no batches, or NULL if there were only too few rows. */
static const char *
describe_input(PlanState *planstate)
{
	PlanState  *child = outerPlanState(planstate);

	if (child->ExecProcBatch != NULL && child->instrument->batch_reason == BATCH_SUPPORTED)
		return NULL;
	return describe_reason(BATCH_UNSUPPORTED_INPUT, InvalidOid);
}

/*
 * Show how much of a node's work was done by kernels, and why not more.
 */
void
ExplainBatching(PlanState *planstate, ExplainState *es)
{
	Instrumentation *instrument = planstate->instrument;
	const char *reason = describe_reason(instrument->batch_reason,
										 instrument->batch_reason_oid);
	bool		batched = instrument->nbatched + instrument->nfallback > 0;

	switch (nodeTag(planstate))
	{
		case T_SeqScanState:
		case T_BitmapHeapScanState:
		case T_TidRangeScanState:
		case T_SampleScanState:
			if (planstate->batch_state == NULL)
				reason = "not supported for this table";
			else if (!batched && reason == NULL && planstate->qual == NULL)
				reason = "no filter";
			break;
		case T_AggState:
			if (!ExecBatchAggIsSupported((AggState *) planstate))
				reason = describe_reason(BATCH_UNSUPPORTED_AGGREGATION, InvalidOid);
			else if (!batched && reason == NULL)
				reason = describe_input(planstate);
			break;
		case T_HashJoinState:
			if (!batched && reason == NULL)
				reason = describe_input(planstate);
			break;
		case T_SortState:
			if (!batched && !((SortState *) planstate)->bounded)
				return;
			if (!batched && reason == NULL)
				reason = describe_input(planstate);
			break;
		default:
			/* Other nodes batch only for a parent that asks them to. */
			if (!batched && reason == NULL)
				return;
			break;
	}

	if (!batched && debug_batch_execution == BATCH_MODE_OFF)
		reason = "debug_batch_execution is off";
	else if (!batched && reason == NULL)
		reason = "too few rows";

	if (batched || es->format != EXPLAIN_FORMAT_TEXT)
	{
		ExplainPropertyFloat("Batched Rows", NULL, instrument->nbatched, 0, es);
		ExplainPropertyFloat("Undecided Rows", NULL, instrument->nfallback, 0, es);
	}
	if (reason != NULL)
		ExplainPropertyText("Not Batched", reason, es);
}
