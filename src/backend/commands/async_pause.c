/*-------------------------------------------------------------------------
 *
 * async_pause.c
 *	  Let a large audience take a stream of notifications in batches.
 *
 * Waking a large audience for every notification of a steady stream takes all
 * the time of its senders.  So while notifications to many listeners come in
 * quick succession, each of those "pauses" after a pass.  It stays signalled,
 * which keeps senders from waking it, and has a timer do that.  Whatever else
 * wakes it meanwhile leads to a pass too.
 *
 * A sender may be waiting for the listeners' clients to answer, and then nothing
 * comes during a pause.  Each time that happens we wait longer before another.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/commands/async_pause.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/async_internal.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#define MIN_PAUSE_AUDIENCE	32

/*
 * Pauses start when deliveries are less than this far apart, for each listener,
 * and last about that long.  A wakeup takes 5 to 15us.  This must be well above
 * that, or on a slow machine the wakeups alone would keep a stream from looking
 * quick, and the timers would leave the senders no time.
 */
#define USECS_PER_LISTENER	50
#define MAX_PAUSE_MS		10

/* A pause that gathers fewer transactions has not paid. */
#define MIN_GATHERED		6

/*
 * The next one is then held off until the clock reaches a multiple of a period,
 * which grows fourfold each time.  A pause pays only if most of the audience
 * pauses too, and this has them all try again together.
 */
#define MIN_HOLD_OFF_USECS	4000
#define MAX_HOLD_OFF_USECS	1024000

static NotifyPauseState my_state;
static TimeoutId pause_timeout = MAX_TIMEOUTS;

/*
 * Return how many milliseconds to pause for after a pass, or 0 to go idle.
 *
 * "audience" is 0 if the pass sent nothing.  This is exported for tests.
 */
int
asyncPauseChoose(NotifyPauseState *state, uint32 audience, uint32 marks,
				 TimestampTz now)
{
	uint32		gathered = marks - state->marks;
	int64		allowance = (int64) audience * USECS_PER_LISTENER;

	state->marks = marks;
	if (state->pausing && gathered >= MIN_GATHERED)
		state->hold_off = 0;
	else if (state->pausing)
	{
		state->pausing = false;
		state->gave_up = now;
		state->hold_off = Min(Max(4 * state->hold_off, MIN_HOLD_OFF_USECS),
							  MAX_HOLD_OFF_USECS);
	}

	if (audience < MIN_PAUSE_AUDIENCE)
		state->pausing = false;
	else
	{
		if (now - state->delivered < allowance &&
			(state->hold_off == 0 ||
			 now / state->hold_off != state->gave_up / state->hold_off))
			state->pausing = true;
		state->delivered = now;
	}

	return state->pausing ? Min(1 + allowance / 1000, MAX_PAUSE_MS) : 0;
}

static void
pause_timeout_handler(void)
{
	SetLatch(MyLatch);
}

/*
 * End a pass by pausing, if that is better than going idle.  "sent" says
 * whether the pass has sent anything.
 *
 * As with going idle, nothing that might reset our latch may come after this.
 */
bool
asyncPause(bool sent)
{
	int			pause_ms;

	if (MyBackendType != B_BACKEND)
		return false;

	pause_ms = asyncPauseChoose(&my_state, sent ? asyncListenerAudience() : 0,
								asyncListenerMarks(), GetCurrentTimestamp());
	if (pause_ms == 0)
		return false;

	if (pause_timeout == MAX_TIMEOUTS)
		pause_timeout = RegisterTimeout(USER_TIMEOUT, pause_timeout_handler);
	asyncListenerPostponePass();
	enable_timeout_after(pause_timeout, pause_ms);
	return true;
}
