/*-------------------------------------------------------------------------
 *
 * async_channel.c
 *	  Keep track of who listens on which channel.
 *
 * A shared hash table maps a database and a channel name to the set of its
 * listeners, so that a notifier can leave the others alone; it is implemented
 * in async_channel_hash.c.  Each listener also has a local table of its own
 * channels, which decides what it delivers.
 *
 * Nothing may fail after a commit, but any access to the shared table can, as
 * it may have to map a segment.  So a LISTEN is "staged" before its commit, by
 * entering the channel in both tables, and the commit only moves the local
 * entry to the list of those listened to.  An UNLISTEN moves it off that list.
 * Entries that are not on the list are removed from both tables later, by a
 * "sweep".  Until then notifiers take us for a listener, which does no harm.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/commands/async_channel.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/async.h"
#include "commands/async_internal.h"
#include "common/hashfn.h"
#include "lib/ilist.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/hsearch.h"

typedef struct LocalChannel
{
	char		name[NAMEDATALEN];	/* hash key */
	bool		listening;
	bool		subscribed;		/* are we in the shared table for it? */
	NotifyPosition since;		/* older notifications are not for us */
	dlist_node	node;			/* link in one of the lists below */
} LocalChannel;

/* This is NULL while we have no channels. */
static HTAB *local_channels = NULL;

/* The channels that we listen to, in LISTEN order. */
static dlist_head listened = DLIST_STATIC_INIT(listened);

/* The others: staged during a commit, and otherwise waiting for the sweep. */
static dlist_head unlistened = DLIST_STATIC_INIT(unlistened);

static LocalChannel *
find_local(const char *channel)
{
	return local_channels ? hash_search(local_channels, channel, HASH_FIND, NULL) : NULL;
}

static void
set_listening(LocalChannel *local, bool listening)
{
	if (local->listening == listening)
		return;

	local->listening = listening;
	dlist_delete(&local->node);
	dlist_push_tail(listening ? &listened : &unlistened, &local->node);
}

/*
 * Do the part of a LISTEN that can fail.  A sweep must come first.
 */
void
asyncChannelStage(const char *channel)
{
	LocalChannel *local;

	if (local_channels == NULL)
	{
		HASHCTL		info = {.keysize = NAMEDATALEN,.entrysize = sizeof(LocalChannel)};

		local_channels = hash_create("Listen channels", 16, &info,
									 HASH_ELEM | HASH_STRINGS);
	}

	if (find_local(channel) != NULL)
		return;

	local = hash_search(local_channels, channel, HASH_ENTER, NULL);
	local->listening = false;
	local->subscribed = false;
	dlist_push_tail(&unlistened, &local->node);

	asyncChannelHashSubscribe(channel);
	local->subscribed = true;
}

/*
 * A channel's signature is one bit, and that of a set is the OR of its
 * members'.  Two sets whose signatures do not overlap share no channel.
 */
uint64
asyncChannelSignature(const char *channel)
{
	return UINT64CONST(1) << (string_hash(channel, NAMEDATALEN) % 64);
}

/*
 * The signature of the staged channels that we do not listen to yet.
 */
uint64
asyncChannelsStagedSignature(void)
{
	uint64		signature = 0;
	dlist_iter	iter;

	dlist_foreach(iter, &unlistened)
		signature |= asyncChannelSignature(dlist_container(LocalChannel, node, iter.cur)->name);

	return signature;
}

/*
 * Say where in the queue those channels start.
 *
 * Without this, we would deliver those of their older notifications that we
 * happen to pass on the way to something else, and not the others.
 */
void
asyncChannelsStartAt(NotifyPosition position)
{
	dlist_iter	iter;

	dlist_foreach(iter, &unlistened)
		dlist_container(LocalChannel, node, iter.cur)->since = position;
}

/*
 * Carry out a staged LISTEN, an UNLISTEN or an UNLISTEN *.  These cannot fail.
 */
void
asyncChannelListen(const char *channel)
{
	set_listening(find_local(channel), true);
}

void
asyncChannelUnlisten(const char *channel)
{
	LocalChannel *local = find_local(channel);

	if (local != NULL)
		set_listening(local, false);
}

void
asyncChannelUnlistenAll(void)
{
	while (!dlist_is_empty(&listened))
		set_listening(dlist_head_element(LocalChannel, node, &listened), false);
}

/*
 * At the end of a transaction, ask for a sweep if one is needed.
 */
void
asyncChannelsSettle(void)
{
	if (!dlist_is_empty(&unlistened))
	{
		notifyInterruptPending = true;
		InterruptPending = true;
	}
}

/*
 * Forget the channels that we do not listen to.  Returns false if none.
 */
bool
asyncChannelSweep(void)
{
	if (dlist_is_empty(&unlistened))
		return false;

	HOLD_INTERRUPTS();
	while (!dlist_is_empty(&unlistened))
	{
		LocalChannel *local = dlist_head_element(LocalChannel, node, &unlistened);

		if (local->subscribed)
			asyncChannelHashUnsubscribe(local->name);
		dlist_delete(&local->node);
		hash_search(local_channels, local->name, HASH_REMOVE, NULL);
	}
	RESUME_INTERRUPTS();

	/* A dynahash table does not shrink. */
	if (dlist_is_empty(&listened))
	{
		hash_destroy(local_channels);
		local_channels = NULL;
	}

	return true;
}

/*
 * Do we listen to any channel?
 */
bool
asyncChannelsAreListenedTo(void)
{
	return !dlist_is_empty(&listened);
}

/*
 * Should we deliver the notification at this position, on this channel?
 */
bool
asyncChannelIsWanted(const char *channel, NotifyPosition position)
{
	LocalChannel *local;

	if (dlist_is_empty(&listened))
		return false;

	/* Most listeners have one channel, and it is quicker to compare that. */
	local = dlist_head_element(LocalChannel, node, &listened);
	if (strcmp(local->name, channel) != 0)
		local = dlist_has_next(&listened, &local->node) ? find_local(channel) : NULL;

	return local != NULL && local->listening && position >= local->since;
}

/*
 * List the names of our channels.  They stay valid until the transaction ends.
 */
List *
asyncChannelNames(void)
{
	List	   *names = NIL;
	dlist_iter	iter;

	dlist_foreach(iter, &listened)
		names = lappend(names, dlist_container(LocalChannel, node, iter.cur)->name);

	return names;
}
