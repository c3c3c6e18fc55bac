/*
 * wakeup.pml
 *	  A model, for spin, of how notifiers find, mark and wake a listener.
 *
 * Two notifiers publish one entry at a time.  One listener, which may or may
 * not have a channel already, adds another; or it has two and gives up one; or
 * it keeps the one that it has, and may pause as a large audience does.  It
 * then goes idle, or stays busy in a transaction.  The names are those of
 * src/backend/commands/async*.c, and each access to shared memory that can race
 * is a step of its own.
 *
 * An entry is "owed" if it is published after its channel was announced, until
 * that channel is given up.  We check that
 *
 * - what is owed, and nothing else, is delivered, once and in order;
 * - the tail never goes back, and never passes an entry yet to be read;
 * - a listener left in a transaction holds the tail only for what it is owed.
 *
 * Memory is sequentially consistent here, so this says nothing about barriers.
 * Nor are the ring and reservations modelled.
 *
 * Run it with "spin -run wakeup.pml".  Each of the macros tested below
 * breaks the protocol in one way; define it with -D before -run.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/test/modules/test_notify/wakeup.pml
 */

#ifndef ENTRIES
#define ENTRIES		2			/* 3 takes gigabytes of memory */
#endif
#define MAX_PASSES	2

#define OLD			0			/* channels */
#define NEW			1

#define Max(a, b)	((a) > (b) -> (a) : (b))

mtype = {IDLE, SIGNALLED, PROCESSING};

/* Shared memory */
bool	queue_lock;
byte	head, tail;
bit		channel_at[ENTRIES];
bool	in_shared_table[2];
byte	generation;

/* The listener's slot and latch */
bool	registered;
byte	slot_generation;
mtype	state = IDLE;
byte	wanted_start, wanted_end, read_end;
bool	doubtful;
bool	latch;

/* The listener's own memory */
bool	listening[2];
byte	since[2];
bool	interrupt_pending;		/* notifyInterruptPending */
bool	must_check;				/* InterruptPending */
bool	in_transaction;
bool	timer;					/* is going to set the latch */

/* What only the checks know */
byte	started;
bool	announced[2];
byte	owed;					/* a bit for each entry not delivered yet */

#define OwedBefore(position)	(owed & ((1 << (position)) - 1))

/* What advance_tail() would make of the tail */
#define Unread		Max(wanted_start, read_end)
#define NewTail		(Unread < wanted_end -> Unread : head)
#define TailIsSafe	(NewTail >= tail && !OwedBefore(NewTail))

/* Assume the worst: that the tail was advanced just before. */
inline lock()
{
	atomic { !queue_lock -> queue_lock = true; tail = NewTail }
}

inline unlock()
{
	queue_lock = false
}

proctype notifier()
{
	bit		channel;
	byte	targets_generation;
	bool	target, in_doubt, caught_up;
	mtype	seen;

end:
	do
	:: atomic {
		started < ENTRIES -> started++;
		if :: channel = OLD :: channel = NEW fi
	   }

		/* FindTargets() */
		targets_generation = generation;
#ifdef SKIP_STAGED
		target = in_shared_table[channel] && listening[channel];
#else
		target = in_shared_table[channel];
#endif

		atomic {
			/* asyncBatchPublish() */
			lock();
			channel_at[head] = channel;
			owed = owed | (announced[channel] << head);
			head++;

			/* asyncTargetsMark().  Different channels' signatures may overlap. */
#ifndef NO_GENERATION
			if
			:: slot_generation > targets_generation -> target = true
			:: slot_generation <= targets_generation || !announced[channel]
			fi;
#endif
			target = target && registered;
			in_doubt = target && slot_generation > targets_generation;
			caught_up = target && read_end >= wanted_end;
			channel = 0; targets_generation = 0
		}
		if
		:: caught_up -> atomic { wanted_start = head - 1; caught_up = false }
		:: else
		fi;
		if
		:: target -> wanted_end = head
		:: else
		fi;
		atomic { doubtful = doubtful || in_doubt; in_doubt = false; unlock() }

		/* asyncListenerWake() */
		if
		:: target ->
			seen = state;
			atomic {
				if
#ifdef WAKE_WITH_CAS
				:: seen != SIGNALLED && state != seen -> seen = SIGNALLED
				:: seen != SIGNALLED && state == seen -> state = SIGNALLED
#else
				:: seen != SIGNALLED -> seen = state; state = SIGNALLED
#endif
				:: else
				fi
			}
			atomic { latch = latch || seen == IDLE; seen = 0 }
#ifndef NO_SIGNAL
			if
			:: doubtful ->
				d_step { interrupt_pending = true; must_check = true; latch = true }
			:: else
			fi;
#endif
			skip
		:: else
		fi;
		target = false
	od
}

/* The tail could be advanced whenever the lock is free. */
proctype tail_check()
{
end:
	atomic { !queue_lock && !TailIsSafe -> assert(TailIsSafe) }
}

/* The start of asyncListenerRegister() */
inline doubt_own_marks()
{
	if
#ifndef NO_OWN_DOUBT
	:: Unread < wanted_end ->
		doubtful = true; interrupt_pending = true; must_check = true
#endif
	:: else
	fi
}

/* PreCommit_Notify() and AtCommit_Notify(), for a LISTEN */
inline listen(channel)
{
	in_shared_table[channel] = true;

	atomic {
		lock();
		doubt_own_marks();
		registered = true;
		generation++;
		slot_generation = generation;
		since[channel] = head;
		announced[channel] = true;
		unlock()
	}

	listening[channel] = true
}

/* AtCommit_Notify(), for an UNLISTEN of the old channel */
inline unlisten()
{
	d_step {
		listening[OLD] = false;
		announced[OLD] = false;
		for (position : 0 .. ENTRIES - 1) {
			owed = owed & ~((channel_at[position] == OLD) << position)
		}
		position = 0;
		interrupt_pending = true;
		must_check = true
	}
}

/* SweepChannels() */
inline sweep()
{
	if
	:: in_shared_table[OLD] && !listening[OLD] ->
		in_shared_table[OLD] = false;
		atomic {
			lock();
			doubt_own_marks();
#ifndef SWEEP_KEEPS_GENERATION
			generation++;
			slot_generation = generation;
#endif
			unlock()
		}
	:: else
	fi
}

/* read_unread() */
inline read_unread(skim)
{
	stop = wanted_end;
	position = Unread;
	do
	:: position < stop ->
		atomic {
			assert(position >= tail);
			if
			:: listening[channel_at[position]] && position >= since[channel_at[position]] ->
				if
				:: skim -> break
				:: else
				fi;
				assert(OwedBefore(position + 1) == 1 << position);
				owed = owed & ~(1 << position)
			:: else
			fi;
			position++
		}
		read_end = position
	:: else -> break
	od;
	atomic { position = 0; stop = 0 }
}

/* asyncListenerEndPass() */
inline end_pass()
{
	atomic {
		if
		:: state == PROCESSING -> state = IDLE; done = true
		:: else -> done = false
		fi
	}
}

/* The same, unless asyncPause() decides to pause */
inline pause_or_end_pass()
{
	if
	:: d_step { may_pause -> state = SIGNALLED; timer = true; done = true }
	:: end_pass()
	fi
}

/* A write that has to wait for the socket resets the latch, whoever set it. */
inline flush()
{
	if
	:: latch = false
	:: d_step { timer = false; latch = false }
	:: skip
	fi
}

/* ProcessInterrupts(), and ProcessNotifySkim() */
inline check_for_interrupts()
{
	if
	:: atomic { must_check && interrupt_pending -> must_check = false }
		sweep();
		if
		:: atomic { doubtful -> doubtful = false }
			read_unread(true)
		:: else
		fi
	:: atomic { !(must_check && interrupt_pending) -> must_check = false }
	fi
}

/* ProcessNotifyInterrupt() */
inline process_interrupt()
{
	if
	:: in_transaction
	:: else ->
		sweep();
		do
		:: !done && passes < MAX_PASSES ->
			interrupt_pending = false;
			state = PROCESSING;
			doubtful = false;
			read_unread(false);
#ifdef IDLE_BEFORE_FLUSH
			end_pass();
			flush();
#elif defined(PAUSE_BEFORE_FLUSH)
			state = SIGNALLED;
			d_step { timer = true; done = true }
			flush();
#else
			flush();
			pause_or_end_pass();
#endif
			passes++
		:: !done && passes == MAX_PASSES ->
			interrupt_pending = true;
			latch = true;
			break
		:: done -> break
		od
	fi;
	atomic { passes = 0; done = false }
}

proctype listener()
{
	byte	position, stop, passes;
	bool	done, will_commit, may_pause;

	if
	:: if :: listen(OLD) :: skip fi;
		listen(NEW)
	:: atomic { started == 0 -> listen(OLD); listen(NEW) }
		unlisten()
	:: atomic { started == 0 -> listen(OLD); may_pause = true }
	fi;
	atomic {
		if
		:: in_transaction = true; will_commit = true
		:: in_transaction = true
		:: skip
		fi
	}

	/* secure_read(), which looks before it first sleeps, or a long statement */
	do
	:: check_for_interrupts();
		if
		:: interrupt_pending || state != IDLE -> process_interrupt()
		:: else
		fi;
end:
		if
		:: latch -> latch = false
		:: d_step { timer -> timer = false; latch = false }
		:: will_commit ->
			d_step { will_commit = false; in_transaction = false };
			flush()
		fi
	od
}

init
{
	atomic { run notifier(); run notifier(); run listener(); run tail_check() }

	/* When nothing can move any more, the listener is asleep for good. */
	timeout;
	if
	:: in_transaction -> assert(owed || NewTail == head)
	:: else -> assert(!owed)
	fi
}
