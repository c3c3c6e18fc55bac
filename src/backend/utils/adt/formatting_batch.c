/*-------------------------------------------------------------------------
 *
 * formatting_batch.c
 *	  The kernel for to_char() of timestamps and intervals.
 *
 * This file is included by formatting.c, whose parsed formats it uses.
 *
 * A format such as YYYY-MM-DD gives the same text throughout a day.  The results
 * of a constant format are therefore cached by local day, hour or minute.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/utils/adt/formatting_batch.c
 *
 *-------------------------------------------------------------------------
 */
#include "executor/batch_time.h"

/* The cache is direct-mapped, and holds the days of eleven years. */
#define DCH_RESULT_CACHE_ENTRIES	4096

/* Allocating it costs at most as much as interpreting this many rows. */
#define DCH_RESULT_CACHE_COST		1024

typedef struct DCHResultEntry
{
	uint64		period;			/* since Julian day 0; 0 if unused */
	char		string[23];
	uint8		length;
} DCHResultEntry;

/* Return whether a parsed format can neither fail nor depend on lc_time. */
static bool
DCH_format_is_safe(const FormatNode *format, bool is_interval)
{
	for (const FormatNode *n = format; n->type != NODE_TYPE_END; n++)
	{
		if (n->type != NODE_TYPE_ACTION)
			continue;
		if (S_TM(n->suffix))
			return false;

		/*
		 * Of the fields that are digits, only these are invalid for
		 * intervals.
		 */
		if (is_interval &&
			(!n->key->is_digit || n->key->id == DCH_D || n->key->id == DCH_ID ||
			 n->key->id == DCH_TZM))
			return false;
	}
	return true;
}

/* Return a row's format in parsed form, or NULL if the row must fall back. */
static FormatNode *
DCH_get_batch_format(const BatchVector *formats, int row, bool is_interval)
{
	int			length = formats->sizes[row];
	char		string[DCH_CACHE_SIZE + 1];
	FormatNode *format;

	/*
	 * DCH_to_char() loads the names of lc_time for any format, which can
	 * fail.
	 */
	if (length == 0 || length > DCH_CACHE_SIZE || !locale_time_is_cached() ||
		!pg_verifymbstr(formats->values[row].p, length, true))
		return NULL;

	memcpy(string, formats->values[row].p, length);
	string[length] = '\0';
	format = DCH_cache_fetch(string, false)->format;
	return DCH_format_is_safe(format, is_interval) ? format : NULL;
}

/*
 * Return the length of the periods of local time within which a format gives the
 * same result, or 0 if that is less than a minute or depends on the zone.
 */
static int64
DCH_get_resolution(FormatNode *format)
{
	int64		resolution = USECS_PER_DAY;

	for (FormatNode *n = format; n->type != NODE_TYPE_END; n++)
	{
		FormatNode	field[2] = {*n, {.type = NODE_TYPE_END}};

		if ((DCH_datetime_type(field) & (DCH_TIMED | DCH_ZONED)) == 0)
			continue;
		if (n->key->id == DCH_MI)
			resolution = USECS_PER_MINUTE;
		else if (n->key->id == DCH_HH || n->key->id == DCH_HH12 || n->key->id == DCH_HH24)
			resolution = Min(resolution, USECS_PER_HOUR);
		else
			return 0;
	}
	return resolution;
}

/* Return the cache of results, after creating it if that is justified, or NULL. */
static DCHResultEntry *
DCH_get_result_cache(BatchExpr *expr)
{
	Size		size = DCH_RESULT_CACHE_ENTRIES * sizeof(DCHResultEntry);
	MemoryContext context;

	if (expr->cache == NULL && BatchCostIsAmortized(expr->args[1], DCH_RESULT_CACHE_COST) &&
		(context = BatchReserveCache(expr, size)) != NULL)
		expr->cache = MemoryContextAllocZero(context, size);
	return expr->cache;
}

/* Set the result for one row, or make it fall back. */
static void
DCH_format_row(BatchExpr *expr, FormatNode *format, Size row)
{
	BatchValue	value = expr->args[0]->result.values[row];
	Oid			type = expr->args[0]->type;
	bool		is_safe = expr->result.flags[row] == 0;
	char		buffer[DCH_CACHE_SIZE * DCH_MAX_ITEM_SIZ + 1];
	TmToChar	tmtc;

	if (type == INTERVALOID)
	{
		is_safe = is_safe && BatchIntervalIsSafe((const Interval *) value.p);
		if (is_safe)
			interval_to_tmtc((const Interval *) value.p, &tmtc);
	}
	else
	{
		/* The field TZ fails on a long abbreviation. */
		is_safe = is_safe && BatchTimestampIsSafe(value.i) &&
			timestamp_to_tmtc(value.i, type == TIMESTAMPTZOID, &tmtc) &&
			(tmtc.tzn == NULL || strlen(tmtc.tzn) <= DCH_MAX_ITEM_SIZ);
	}

	if (is_safe)
	{
		DCH_to_char(format, type == INTERVALOID, &tmtc, buffer, InvalidOid);
		BatchStoreBytes(expr, row, buffer, strlen(buffer));
	}
	else
		BatchSetFallbackByRef(expr, row);
}

static void
DCH_format_run(BatchExpr *expr, const SelectionVector *rows)
{
	bool		is_interval = expr->args[0]->type == INTERVALOID;
	FormatNode *format = DCH_get_batch_format(&expr->args[1]->result, rows->selected[0],
											  is_interval);
	BatchValue	local[BATCH_MAX_ROWS];
	DCHResultEntry *cache;
	int64		resolution;
	BatchZone	zone;

	if (format == NULL)
	{
		BatchSetFallbackRows(expr, rows);
		return;
	}

	if (is_interval || expr->scalar || !expr->args[1]->scalar ||
		(resolution = DCH_get_resolution(format)) == 0 ||
		!BatchGetSessionZone(&zone) || (cache = DCH_get_result_cache(expr)) == NULL)
	{
		foreach_row(i, rows)
			DCH_format_row(expr, format, i);
		return;
	}

	BatchLoadLocalTimes(expr, expr->args[0], zone, rows, local);
	foreach_row(i, rows)
	{
		uint64		period = (uint64) (local[i].i - MIN_TIMESTAMP) / resolution;
		DCHResultEntry *entry = &cache[period % DCH_RESULT_CACHE_ENTRIES];
		char	   *copy;

		/* A later row may replace the entry, so the text is copied. */
		Assert(period > 0);
		if (entry->period == period && (copy = BatchAllocate(expr, sizeof(entry->string))) != NULL)
		{
			expr->result.values[i].p = memcpy(copy, entry->string, sizeof(entry->string));
			expr->result.sizes[i] = entry->length;
			continue;
		}

		DCH_format_row(expr, format, i);
		if (expr->result.flags[i] == 0 && expr->result.sizes[i] <= sizeof(entry->string))
		{
			entry->period = period;
			entry->length = expr->result.sizes[i];
			memcpy(entry->string, expr->result.values[i].p, entry->length);
		}
	}
}

/*
 * to_char(value, format), for a timestamp, timestamptz or interval.
 */
void
batch_time_format(BatchExpr *expr, const SelectionVector *rows)
{
	BatchForEachRun(expr, rows, DCH_format_run);
}
