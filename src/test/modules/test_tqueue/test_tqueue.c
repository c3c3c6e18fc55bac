/*-------------------------------------------------------------------------
 *
 * test_tqueue.c
 *	  Test code for tuple queues.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/test/modules/test_tqueue/test_tqueue.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/parallel.h"
#include "executor/executor.h"
#include "executor/tqueue_send.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "storage/proc.h"
#include "storage/shm_mq.h"
#include "utils/builtins.h"
#include "utils/wait_event.h"

PG_MODULE_MAGIC;

#define QUEUE_SIZE 1024

static void
report(FunctionCallInfo fcinfo, const char *step, bool result)
{
	ReturnSetInfo *rsinfo = (ReturnSetInfo *) fcinfo->resultinfo;
	Datum		values[] = {CStringGetTextDatum(step), BoolGetDatum(result)};
	bool		nulls[] = {false, false};

	tuplestore_putvalues(rsinfo->setResult, rsinfo->setDesc, values, nulls);
}

static bool
try_send(shm_mq_handle *sender, Size length)
{
	return shm_mq_send(sender, length, palloc0(length), true, false) == SHM_MQ_SUCCESS;
}

static bool
try_receive(shm_mq_handle *receiver)
{
	Size		length;
	void	   *data;

	return shm_mq_receive(receiver, &length, &data, true) == SHM_MQ_SUCCESS;
}

/*
 * Exercise the calls for buffering senders, with this process at both ends of
 * a queue.  Returns a row for each step.
 */
PG_FUNCTION_INFO_V1(test_shm_mq_sender);
Datum
test_shm_mq_sender(PG_FUNCTION_ARGS)
{
	shm_mq	   *mq = shm_mq_create(palloc(QUEUE_SIZE), QUEUE_SIZE);
	shm_mq_handle *sender;
	shm_mq_handle *receiver;
	Size		whole;

	InitMaterializedSRF(fcinfo, 0);

	shm_mq_set_sender(mq, MyProc);
	shm_mq_set_receiver(mq, MyProc);
	sender = shm_mq_attach(mq, NULL, NULL);
	receiver = shm_mq_attach(mq, NULL, NULL);
	whole = shm_mq_send_capacity(sender);

	report(fcinfo, "send a short message", try_send(sender, 10));
	report(fcinfo, "capacity is less", shm_mq_send_capacity(sender) < whole - 10);
	report(fcinfo, "receive it before a flush", try_receive(receiver));
	shm_mq_flush(sender);
	report(fcinfo, "receive it after a flush", try_receive(receiver));

	report(fcinfo, "send an exact fit", try_send(sender, shm_mq_send_capacity(sender)));
	report(fcinfo, "capacity is zero", shm_mq_send_capacity(sender) == 0);
	report(fcinfo, "receive it", try_receive(receiver));
	report(fcinfo, "receive another", try_receive(receiver));
	report(fcinfo, "capacity is whole again", shm_mq_send_capacity(sender) == whole);
	report(fcinfo, "send one byte more than that", try_send(sender, whole + 1));

	report(fcinfo, "detached before the receiver leaves", shm_mq_is_detached(sender));
	shm_mq_detach(receiver);
	report(fcinfo, "detached after it leaves", shm_mq_is_detached(sender));
	shm_mq_detach(sender);

	return (Datum) 0;
}

/*
 * In a worker that is holding tuples, wait for the flush timer and serve it.
 */
PG_FUNCTION_INFO_V1(wait_for_flush_timer);
Datum
wait_for_flush_timer(PG_FUNCTION_ARGS)
{
	while (!TupleQueueFlushPending)
	{
		if (ProcDiePending || QueryCancelPending)
			CHECK_FOR_INTERRUPTS();
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH, 0,
						 PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
	}
	CHECK_FOR_INTERRUPTS();

	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(is_parallel_worker);
Datum
is_parallel_worker(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(IsParallelWorker());
}

/* The state of wrap_gather_input() */
static bool replaces_real_method;
static ExecProcNodeMtd wrapped_method;
static bool input_has_ended;

static TupleTableSlot *
fetch_wrapped_row(PlanState *node)
{
	TupleTableSlot *slot;

	if (input_has_ended)
		elog(ERROR, "plan node was called again after it returned no row");
	slot = wrapped_method(node);
	input_has_ended = TupIsNull(slot);
	return slot;
}

static bool
wrap_input_walker(PlanState *node, void *context)
{
	PlanState  *input = outerPlanState(node);

	if (!IsA(node, GatherState))
		return planstate_tree_walker(node, wrap_input_walker, context);

	wrapped_method = input->ExecProcNodeReal;
	input_has_ended = false;
	if (replaces_real_method)
		ExecSetExecProcNode(input, fetch_wrapped_row);
	else
		input->ExecProcNode = fetch_wrapped_row;
	return true;
}

static void
run_wrapped_plan(QueryDesc *query, ScanDirection direction, uint64 count)
{
	wrap_input_walker(query->planstate, NULL);
	standard_ExecutorRun(query, direction, count);
}

/*
 * For the rest of the session, wrap the child of each query's first Gather as
 * an extension could: by replacing its ExecProcNodeReal, or its ExecProcNode.
 */
PG_FUNCTION_INFO_V1(wrap_gather_input);
Datum
wrap_gather_input(PG_FUNCTION_ARGS)
{
	replaces_real_method = PG_GETARG_BOOL(0);
	ExecutorRun_hook = run_wrapped_plan;

	PG_RETURN_VOID();
}
