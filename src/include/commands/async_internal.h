/*-------------------------------------------------------------------------
 *
 * async_internal.h
 *	  What the files that implement LISTEN and NOTIFY share.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/commands/async_internal.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef ASYNC_INTERNAL_H
#define ASYNC_INTERNAL_H

#include "access/slru.h"
#include "datatype/timestamp.h"
#include "storage/procnumber.h"

/* An offset in the stream of all that has been queued since server start. */
typedef uint64 NotifyPosition;

/* Sets of listeners are bitmaps of ProcNumbers. */
#define LISTENER_WORDS			((MaxBackends + 63) / 64)
#define LISTENER_WORD(procno)	((procno) / 64)
#define LISTENER_BIT(procno)	(UINT64CONST(1) << ((procno) % 64))

/* A notification in the queue.  It is shorter than BLCKSZ. */
typedef struct NotifyEntry
{
	Oid			dboid;			/* the sender's database */
	int32		pid;			/* the sender's PID */
	uint16		channel_len;
	uint16		payload_len;
	char		data[FLEXIBLE_ARRAY_MEMBER];	/* both, each with a NUL */
} NotifyEntry;

static inline Size
NotifyEntrySize(Size channel_len, Size payload_len)
{
	return INTALIGN(offsetof(NotifyEntry, data) + channel_len + payload_len + 2);
}

/* What a listener remembers to decide on pauses.  It starts as all zeroes. */
typedef struct NotifyPauseState
{
	bool		pausing;		/* did the latest pass end in a pause? */
	uint32		marks;			/* asyncListenerMarks() at that pass */
	TimestampTz delivered;		/* the latest delivery to a large audience */
	TimestampTz gave_up;		/* the end of the latest pause that failed */
	int			hold_off;		/* period, in usecs; 0 once a pause pays */
} NotifyPauseState;

/* The rest of the types are for monitoring. */
typedef struct NotifyChannelInfo
{
	int32		pid;			/* of one listener on the channel */
	Oid			dboid;
	Oid			roleid;			/* the role that logged in */
	char		name[NAMEDATALEN];
} NotifyChannelInfo;

typedef struct NotifyListenerInfo
{
	int32		pid;			/* InvalidPid if the slot is free */
	Oid			dboid;
	const char *state;
	bool		has_unread;
	NotifyPosition unread_start;
	NotifyPosition unread_end;
	uint64		delivered;		/* since it took the slot */
	uint64		slot_delivered; /* by all who have had the slot */
} NotifyListenerInfo;

typedef struct NotifyQueueInfo
{
	NotifyPosition ring_start;
	NotifyPosition head;
	uint64		batches;		/* published */
	uint64		entries;		/* likewise */
	uint64		spilled;		/* bytes put into the SLRU */
} NotifyQueueInfo;

/* async_channel.c */
extern void asyncChannelStage(const char *channel);
extern uint64 asyncChannelSignature(const char *channel);
extern uint64 asyncChannelsStagedSignature(void);
extern void asyncChannelsStartAt(NotifyPosition position);
extern void asyncChannelListen(const char *channel);
extern void asyncChannelUnlisten(const char *channel);
extern void asyncChannelUnlistenAll(void);
extern void asyncChannelsSettle(void);
extern bool asyncChannelSweep(void);
extern bool asyncChannelsAreListenedTo(void);
extern bool asyncChannelIsWanted(const char *channel, NotifyPosition position);
extern struct List *asyncChannelNames(void);

/* async_channel_hash.c */
extern Size asyncChannelHashShmemSize(void);
extern void asyncChannelHashShmemInit(void);
extern void asyncChannelHashSubscribe(const char *channel);
extern void asyncChannelHashUnsubscribe(const char *channel);
extern void asyncChannelHashGetListeners(const char *channel, uint64 *listeners);
extern bool asyncChannelHashScanNext(uint64 *cursor, struct List **subscriptions);

/* async_deliver.c */
extern bool asyncDeliver(void);
extern void asyncSkim(void);

/* async_listener.c */
extern Size asyncListenerShmemSize(void);
extern void asyncListenerShmemInit(void);
extern void asyncListenerRegister(uint64 signature);
extern void asyncListenerUnregister(void);
extern void asyncListenerBeginPass(void);
extern bool asyncListenerEndPass(void);
extern bool asyncListenerTakeDoubt(void);
extern void asyncListenerPostponePass(void);
extern uint32 asyncListenerAudience(void);
extern uint32 asyncListenerMarks(void);
extern void asyncTargetsReset(void);
extern void asyncTargetsAddChannel(const char *channel);
extern void asyncTargetsMark(NotifyPosition start, NotifyPosition end);
extern void asyncTargetsWake(void);
extern bool asyncListenerGetUnread(NotifyPosition *start, NotifyPosition *end);
extern void asyncListenerAdvance(NotifyPosition position);
extern void asyncListenerCountDelivered(uint64 count);
extern NotifyPosition asyncListenersOldestUnread(NotifyPosition head, int32 *pid);
extern void asyncListenerInspect(ProcNumber procno, NotifyListenerInfo *info);

/* async_pause.c */
extern int	asyncPauseChoose(NotifyPauseState *state, uint32 audience,
							 uint32 marks, TimestampTz now);
extern bool asyncPause(bool sent);

/* async_queue.c */
extern Size asyncQueueShmemSize(void);
extern void asyncQueueShmemInit(SlruCtl slru);
extern NotifyPosition asyncQueueHead(void);
extern void asyncQueueRead(NotifyPosition position, char *buffer, Size length);
extern double asyncQueueUsage(void);
extern bool asyncQueueShouldWarn(uint64 size, double *usage, int32 *pid);
extern void asyncQueueInspect(NotifyQueueInfo *info);
extern bool asyncBatchIsLarge(uint64 size);
extern bool asyncBatchReserve(uint64 size);
extern void asyncBatchAdd(const char *data, Size channel_len, Size payload_len);
extern void asyncBatchPublish(void);
extern void asyncBatchEnd(void);

#endif							/* ASYNC_INTERNAL_H */
