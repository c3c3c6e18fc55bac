/*-------------------------------------------------------------------------
 *
 * test_buffer_lookup.c
 *	  Test code for finding blocks in shared buffers.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/test/modules/test_buffer_lookup/test_buffer_lookup.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/relation.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "storage/buf_hint.h"
#include "utils/rel.h"

PG_MODULE_MAGIC;

/* Return the tag for a function's first two arguments, "rel" and "block". */
static BufferTag
get_tag_argument(FunctionCallInfo fcinfo)
{
	Relation	rel = relation_open(PG_GETARG_OID(0), AccessShareLock);
	BufferTag	tag;

	InitBufferTag(&tag, &rel->rd_locator, MAIN_FORKNUM, PG_GETARG_UINT32(1));
	relation_close(rel, NoLock);
	return tag;
}

static Buffer
get_buffer_argument(FunctionCallInfo fcinfo, int argno)
{
	Buffer		buffer = PG_GETARG_INT32(argno);

	if (buffer < 1 || buffer > NBuffers)
		elog(ERROR, "%d is not a shared buffer", buffer);
	return buffer;
}

/* Read a block, and return the buffer that it was in. */
PG_FUNCTION_INFO_V1(read_buffer);
Datum
read_buffer(PG_FUNCTION_ARGS)
{
	Relation	rel = relation_open(PG_GETARG_OID(0), AccessShareLock);
	Buffer		buffer = ReadBuffer(rel, PG_GETARG_UINT32(1));

	ReleaseBuffer(buffer);
	relation_close(rel, NoLock);
	PG_RETURN_INT32(buffer);
}

PG_FUNCTION_INFO_V1(read_recent_buffer);
Datum
read_recent_buffer(PG_FUNCTION_ARGS)
{
	BufferTag	tag = get_tag_argument(fcinfo);
	Buffer		buffer = get_buffer_argument(fcinfo, 2);

	if (!ReadRecentBuffer(BufTagGetRelFileLocator(&tag), MAIN_FORKNUM, tag.blockNum, buffer))
		PG_RETURN_BOOL(false);
	ReleaseBuffer(buffer);
	PG_RETURN_BOOL(true);
}

PG_FUNCTION_INFO_V1(get_usage_count);
Datum
get_usage_count(PG_FUNCTION_ARGS)
{
	BufferDesc *desc = GetBufferDescriptor(get_buffer_argument(fcinfo, 0) - 1);

	PG_RETURN_INT32(BUF_STATE_GET_USAGECOUNT(pg_atomic_read_u32(&desc->state)));
}

/* Evict a valid buffer, waiting for any pin of a background process. */
PG_FUNCTION_INFO_V1(evict_buffer);
Datum
evict_buffer(PG_FUNCTION_ARGS)
{
	bool		flushed;

	while (!EvictUnpinnedBuffer(get_buffer_argument(fcinfo, 0), &flushed))
		CHECK_FOR_INTERRUPTS();
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(get_buffer_hint);
Datum
get_buffer_hint(PG_FUNCTION_ARGS)
{
	BufferTag	tag = get_tag_argument(fcinfo);

	PG_RETURN_INT32(BufHintLookup(&tag));
}

/* Make the hint for a block name any buffer. */
PG_FUNCTION_INFO_V1(set_buffer_hint);
Datum
set_buffer_hint(PG_FUNCTION_ARGS)
{
	BufferTag	tag = get_tag_argument(fcinfo);
	Buffer		buffer = get_buffer_argument(fcinfo, 2);

	while (BufHintLookup(&tag) != buffer)
		BufHintRemember(&tag, buffer);
	PG_RETURN_VOID();
}
