/*-------------------------------------------------------------------------
 *
 * async_deliver.c
 *	  Read the queue, and send a listener's notifications to its client.
 *
 * The queue holds only committed notifications, so reading it takes no
 * transaction and no snapshot.  A client that stops reading its socket thus
 * holds back nothing but the queue's tail.
 *
 * A listener can be sent to a part of the queue that has nothing for it; see
 * async_listener.c.  That must not hold the tail for as long as it stays in a
 * transaction.  So if its marks are in doubt it "skims", at the next check for
 * interrupts: it reads on, but stops at the first notification that it would
 * deliver.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/commands/async_deliver.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/async.h"
#include "commands/async_internal.h"
#include "miscadmin.h"
#include "utils/memutils.h"

/* We read the queue in pieces of this size, which any entry fits into. */
#define PIECE_SIZE	(4 * BLCKSZ)

static char *piece = NULL;

/* For what sending allocates. */
static MemoryContext send_context = NULL;

/*
 * Go through the complete entries among the first "length" bytes of the piece,
 * advance *position past them, and add those sent to *delivered.
 *
 * Returns false if we are skimming and have stopped at one.
 */
static bool
process_piece(NotifyPosition *position, Size length, bool skim, uint64 *delivered)
{
	char	   *next = piece;

	while (length >= offsetof(NotifyEntry, data))
	{
		NotifyEntry *entry = (NotifyEntry *) next;
		Size		size = NotifyEntrySize(entry->channel_len, entry->payload_len);

		if (size > length)
			break;

		if (entry->dboid == MyDatabaseId && asyncChannelIsWanted(entry->data, *position))
		{
			if (skim)
				return false;
			NotifyMyFrontEnd(entry->data, entry->data + entry->channel_len + 1, entry->pid);
			(*delivered)++;
		}

		*position += size;
		next += size;
		length -= size;
	}

	/* Don't go round for ever if a file was damaged. */
	if (next == piece)
		elog(ERROR, "invalid entry at position " UINT64_FORMAT " of the NOTIFY queue",
			 *position);

	return true;
}

/*
 * Deliver or skim all that we have been marked for.  Was anything sent?
 */
static bool
read_unread(bool skim)
{
	bool		save_ExitOnAnyError = ExitOnAnyError;
	MemoryContext oldcontext;
	NotifyPosition position;
	NotifyPosition end;
	bool		complete = true;
	bool		sent = false;

	if (!asyncListenerGetUnread(&position, &end))
		return false;

	/*
	 * If a notification cannot be sent, say because it has no equivalent in
	 * the client's encoding, we may neither retry nor skip it.  Closing the
	 * connection is how the client learns that it has missed something.  A
	 * query cancel would close it too, so don't check for interrupts.
	 */
	ExitOnAnyError = true;

	if (piece == NULL)
	{
		piece = MemoryContextAlloc(TopMemoryContext, PIECE_SIZE);
		send_context = AllocSetContextCreate(TopMemoryContext, "Notify delivery",
											 ALLOCSET_DEFAULT_SIZES);
	}
	oldcontext = MemoryContextSwitchTo(send_context);

	while (complete && position < end)
	{
		Size		length = Min(end - position, PIECE_SIZE);
		uint64		delivered = 0;

		asyncQueueRead(position, piece, length);
		complete = process_piece(&position, length, skim, &delivered);
		asyncListenerCountDelivered(delivered);
		sent |= delivered > 0;
		asyncListenerAdvance(position);
		MemoryContextReset(send_context);
	}

	MemoryContextSwitchTo(oldcontext);
	ExitOnAnyError = save_ExitOnAnyError;

	return sent;
}

/*
 * Send the client all that we have been marked for.  Was there anything?
 */
bool
asyncDeliver(void)
{
	return read_unread(false);
}

/*
 * Move on to the first notification that we would deliver.
 */
void
asyncSkim(void)
{
	(void) read_unread(true);
}
