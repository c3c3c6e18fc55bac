/*-------------------------------------------------------------------------
 *
 * test_notify.c
 *	  A background worker that listens and notifies, as an extension's would.
 *
 * The worker listens on "to_worker".  Having no client, it delivers to the
 * server log.  It notifies "from_worker" once it is listening.
 *
 * There is also a listener's choice of pauses, on a made-up clock.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/test/modules/test_notify/test_notify.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/async.h"
#include "commands/async_internal.h"
#include "fmgr.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "postmaster/bgworker.h"
#include "storage/latch.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/wait_event.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(test_notify_pass);
PG_FUNCTION_INFO_V1(test_notify_scan_next);
PG_FUNCTION_INFO_V1(test_notify_start_worker);

pg_noreturn PGDLLEXPORT void test_notify_worker_main(Datum dboid);

void
test_notify_worker_main(Datum dboid)
{
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnectionByOid(DatumGetObjectId(dboid), InvalidOid, 0);

	StartTransactionCommand();
	Async_Listen("to_worker");
	Async_Notify("from_worker", "listening");
	CommitTransactionCommand();

	for (;;)
	{
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();

		if (notifyInterruptPending)
			ProcessNotifyInterrupt(false);
		else
			(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH, -1,
							 PG_WAIT_EXTENSION);
	}
}

/*
 * Return the channel names in the next bucket of this session's scan of the
 * shared table, or NULL at its end.
 */
Datum
test_notify_scan_next(PG_FUNCTION_ARGS)
{
	static uint64 cursor = 0;
	List	   *channels;
	StringInfoData names;

	if (!asyncChannelHashScanNext(&cursor, &channels))
		PG_RETURN_NULL();

	initStringInfo(&names);
	foreach_ptr(NotifyChannelInfo, channel, channels)
		appendStringInfo(&names, "%s ", channel->name);

	PG_RETURN_TEXT_P(cstring_to_text(names.data));
}

/*
 * Start a worker in the current database, and return its PID.
 */
Datum
test_notify_start_worker(PG_FUNCTION_ARGS)
{
	BackgroundWorker worker = {
		.bgw_name = "test_notify",
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = BGW_NEVER_RESTART,
		.bgw_library_name = "test_notify",
		.bgw_function_name = "test_notify_worker_main",
		.bgw_main_arg = ObjectIdGetDatum(MyDatabaseId),
		.bgw_notify_pid = MyProcPid,
	};
	BackgroundWorkerHandle *handle;
	pid_t		pid;

	if (!RegisterDynamicBackgroundWorker(&worker, &handle) ||
		WaitForBackgroundWorkerStartup(handle, &pid) != BGWH_STARTED)
		elog(ERROR, "could not start background worker");

	PG_RETURN_INT32(pid);
}

/*
 * Return the pause that would follow a pass.  The arguments are its audience,
 * and the transactions and microseconds since this session's last call.
 */
Datum
test_notify_pass(PG_FUNCTION_ARGS)
{
	static NotifyPauseState state;
	static uint32 marks = 0;
	static TimestampTz now = USECS_PER_DAY;

	marks += PG_GETARG_INT32(1);
	now += PG_GETARG_INT32(2);

	PG_RETURN_INT32(asyncPauseChoose(&state, PG_GETARG_INT32(0), marks, now));
}
