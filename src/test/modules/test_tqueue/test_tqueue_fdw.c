/*-------------------------------------------------------------------------
 *
 * test_tqueue_fdw.c
 *	  A parallel-safe foreign data wrapper that returns heap tuples.
 *
 * Its tuples come from heap_form_tuple(), so unlike those of a table they have
 * the header of a composite Datum.  A foreign table must have two integer
 * columns.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/test/modules/test_tqueue/test_tqueue_fdw.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "foreign/fdwapi.h"
#include "optimizer/pathnode.h"
#include "optimizer/planmain.h"
#include "optimizer/restrictinfo.h"

PG_MODULE_MAGIC;

#define ROW_COUNT 1000

static void
estimate_size(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
	rel->rows = ROW_COUNT;
}

static void
add_paths(PlannerInfo *root, RelOptInfo *rel, Oid relid)
{
	add_path(rel, (Path *) create_foreignscan_path(root, rel, NULL, rel->rows, 0,
												   0, ROW_COUNT, NIL, NULL,
												   NULL, NIL, NIL));
}

static ForeignScan *
make_plan(PlannerInfo *root, RelOptInfo *rel, Oid relid, ForeignPath *path,
		  List *tlist, List *clauses, Plan *outer_plan)
{
	return make_foreignscan(tlist, extract_actual_clauses(clauses, false),
							rel->relid, NIL, NIL, NIL, NIL, outer_plan);
}

static bool
is_parallel_safe(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *rte)
{
	return true;
}

static void
begin_scan(ForeignScanState *node, int eflags)
{
	node->fdw_state = palloc0_object(int);
}

static TupleTableSlot *
iterate_scan(ForeignScanState *node)
{
	TupleTableSlot *slot = node->ss.ss_ScanTupleSlot;
	int		   *row_count = node->fdw_state;
	Datum		values[] = {Int32GetDatum(*row_count % 10), Int32GetDatum(*row_count)};
	bool		nulls[] = {false, false};

	if (slot->tts_tupleDescriptor->natts != lengthof(values))
		elog(ERROR, "the foreign table must have two columns");
	if (*row_count == ROW_COUNT)
		return ExecClearTuple(slot);

	(*row_count)++;
	return ExecStoreHeapTuple(heap_form_tuple(slot->tts_tupleDescriptor, values, nulls),
							  slot, false);
}

static void
reset_scan(ForeignScanState *node)
{
	*(int *) node->fdw_state = 0;
}

PG_FUNCTION_INFO_V1(test_tqueue_fdw_handler);
Datum
test_tqueue_fdw_handler(PG_FUNCTION_ARGS)
{
	FdwRoutine *routine = makeNode(FdwRoutine);

	routine->GetForeignRelSize = estimate_size;
	routine->GetForeignPaths = add_paths;
	routine->GetForeignPlan = make_plan;
	routine->IsForeignScanParallelSafe = is_parallel_safe;
	routine->BeginForeignScan = begin_scan;
	routine->IterateForeignScan = iterate_scan;
	routine->ReScanForeignScan = reset_scan;
	routine->EndForeignScan = reset_scan;

	PG_RETURN_POINTER(routine);
}
