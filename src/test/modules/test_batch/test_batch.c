/*-------------------------------------------------------------------------
 *
 * test_batch.c
 *	  Test code for batched table scans.
 *
 * Table AMs that are heap with a few callbacks replaced, to show which fetch
 * callback the executor uses, and a function that drives a scan step by step.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/test/modules/test_batch/test_batch.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/heapam_batch.h"
#include "access/table.h"
#include "executor/batch_compile.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "fmgr.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"

PG_MODULE_MAGIC;

/* calls of the replaced callbacks */
static int64 fetches = 0;

static bool
counting_getnextslot(TableScanDesc scan, ScanDirection direction,
					 TupleTableSlot *slot)
{
	fetches++;
	return heap_getnextslot(scan, direction, slot);
}

static bool
counting_getnextbatch(TableScanDesc scan, ScanDirection direction,
					  TupleTableSlot *slot)
{
	fetches++;
	return heap_getnextbatch(scan, direction, slot);
}

/* Return and reset the count of calls. */
PG_FUNCTION_INFO_V1(test_batch_fetches);
Datum
test_batch_fetches(PG_FUNCTION_ARGS)
{
	int64		result = fetches;

	fetches = 0;
	PG_RETURN_INT64(result);
}

/* An AM that counts its batches. */
PG_FUNCTION_INFO_V1(test_batch_counted_handler);
Datum
test_batch_counted_handler(PG_FUNCTION_ARGS)
{
	static TableAmRoutine am;

	am = *GetHeapamTableAmRoutine();
	am.scan_getnextbatch = counting_getnextbatch;
	PG_RETURN_POINTER(&am);
}

/* An AM that knows nothing of batches, and inherits heap's callbacks. */
PG_FUNCTION_INFO_V1(test_batch_overriding_handler);
Datum
test_batch_overriding_handler(PG_FUNCTION_ARGS)
{
	static TableAmRoutine am;

	am = *GetHeapamTableAmRoutine();
	am.scan_getnextslot = counting_getnextslot;
	PG_RETURN_POINTER(&am);
}

/* An AM without the batch callbacks. */
PG_FUNCTION_INFO_V1(test_batch_absent_handler);
Datum
test_batch_absent_handler(PG_FUNCTION_ARGS)
{
	static TableAmRoutine am;

	am = *GetHeapamTableAmRoutine();
	am.scan_getnextslot = counting_getnextslot;
	am.batch_slot_callbacks = NULL;
	am.scan_getnextbatch = NULL;
	PG_RETURN_POINTER(&am);
}

/*
 * test_batch_walk(table, steps, mvcc, at_least)
 *
 * Scan a table whose first column is an int4.  Each character of "steps" is
 * one call:
 *
 *	b, n, t		table_scan_getnextbatch, slot_batch_next, table_scan_getnextslot
 *	B, N, T		the same, backward
 *	c, m, r		clear the slot, materialize it, rescan
 *
 * The result lists the first column after each fetch, or "-" if it failed.
 * If at_least is not null, it is a scan key on that column.
 */
PG_FUNCTION_INFO_V1(test_batch_walk);
Datum
test_batch_walk(PG_FUNCTION_ARGS)
{
	Relation	rel = table_open(PG_GETARG_OID(0), AccessShareLock);
	char	   *steps = text_to_cstring(PG_GETARG_TEXT_PP(1));
	Snapshot	snapshot = PG_GETARG_BOOL(2) ? GetActiveSnapshot() : SnapshotSelf;
	TupleTableSlot *slot;
	TableScanDesc scan;
	ScanKeyData key;
	StringInfoData result;

	ScanKeyInit(&key, 1, InvalidStrategy, F_INT4GE, PG_GETARG_DATUM(3));
	scan = table_beginscan(rel, snapshot, PG_ARGISNULL(3) ? 0 : 1, &key);
	slot = MakeSingleTupleTableSlot(RelationGetDescr(rel),
									table_batch_slot_callbacks(rel));
	initStringInfo(&result);

	for (const char *step = steps; *step; step++)
	{
		ScanDirection direction;
		bool		found;
		bool		isnull;

		direction = strchr("BNT", *step) ? BackwardScanDirection : ForwardScanDirection;
		switch (pg_ascii_tolower(*step))
		{
			case 'b':
				found = table_scan_getnextbatch(scan, direction, slot);
				break;
			case 'n':
				found = slot_batch_next(slot, direction);
				break;
			case 't':
				found = table_scan_getnextslot(scan, direction, slot);
				break;
			case 'c':
				ExecClearTuple(slot);
				continue;
			case 'm':
				ExecMaterializeSlot(slot);
				continue;
			case 'r':
				table_rescan(scan, NULL);
				continue;
			default:
				elog(ERROR, "unrecognized step \"%c\"", *step);
		}

		if (result.len > 0)
			appendStringInfoChar(&result, ' ');
		if (found)
			appendStringInfo(&result, "%d",
							 DatumGetInt32(slot_getattr(slot, 1, &isnull)));
		else
			appendStringInfoChar(&result, '-');
	}

	ExecDropSingleTupleTableSlot(slot);
	table_endscan(scan);
	table_close(rel, AccessShareLock);

	PG_RETURN_TEXT_P(cstring_to_text(result.data));
}

/* what test_batch_watch() is to do, and has seen */
static int	watch_depth;
static bool watch_real;
static ExecProcNodeMtd watched;
static int64 watched_rows;

static TupleTableSlot *
watch_node(PlanState *node)
{
	TupleTableSlot *slot = watched(node);

	watched_rows += !TupIsNull(slot);
	return slot;
}

static void
watch_run(QueryDesc *query, ScanDirection direction, uint64 count)
{
	PlanState  *node = query->planstate;

	for (int n = 0; n < watch_depth; n++)
	{
		if ((node = outerPlanState(node)) == NULL)
			elog(ERROR, "plan has no node at depth %d", watch_depth);
	}

	watched = node->ExecProcNodeReal;
	if (watch_real)
		ExecSetExecProcNode(node, watch_node);
	else
		node->ExecProcNode = watch_node;
	standard_ExecutorRun(query, direction, count);
}

/*
 * test_batch_watch(query, depth, real)
 *
 * Run a query, and count the rows of the node that is "depth" below the top, as
 * an extension could: by replacing its ExecProcNodeReal, or its ExecProcNode.
 */
PG_FUNCTION_INFO_V1(test_batch_watch);
Datum
test_batch_watch(PG_FUNCTION_ARGS)
{
	ExecutorRun_hook_type previous = ExecutorRun_hook;

	watch_depth = PG_GETARG_INT32(1);
	watch_real = PG_GETARG_BOOL(2);
	watched_rows = 0;

	SPI_connect();
	ExecutorRun_hook = watch_run;
	PG_TRY();
	{
		SPI_execute(text_to_cstring(PG_GETARG_TEXT_PP(0)), true, 0);
	}
	PG_FINALLY();
	{
		ExecutorRun_hook = previous;
	}
	PG_END_TRY();
	SPI_finish();

	PG_RETURN_INT64(watched_rows);
}

/* Return whether an SQL function has a kernel, or may be called by the generic one. */
PG_FUNCTION_INFO_V1(test_batch_has_kernel);
Datum
test_batch_has_kernel(PG_FUNCTION_ARGS)
{
	Oid			funcid = PG_GETARG_OID(0);

	PG_RETURN_BOOL(BatchLookUpFunction(funcid) != NULL || BatchLookUpCallable(funcid) != NULL);
}
