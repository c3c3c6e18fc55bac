/*-------------------------------------------------------------------------
 *
 * zoneindex.c
 *	  Build the index of a time zone's transitions.
 *
 * See utils/zoneindex.h.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/timezone/zoneindex.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "pgtz.h"
#include "utils/memutils.h"
#include "utils/zoneindex.h"

/*
 * The transitions between these times are copied.  The margin is for
 * zoneindex_find_local(), and exceeds the largest UTC offset, which is a week.
 */
#define FIRST_TIME \
	((ZONEINDEX_START - ZONEINDEX_BUCKET_USECS) / USECS_PER_SEC + POSTGRES_EPOCH_TIME)
#define LAST_TIME \
	((ZONEINDEX_END + ZONEINDEX_BUCKET_USECS) / USECS_PER_SEC + POSTGRES_EPOCH_TIME)

/*
 * Return whether the transition table alone determines local time from
 * FIRST_TIME to LAST_TIME.
 */
static bool
can_build_index(const struct state *sp)
{
	if (sp->leapcnt != 0)
		return false;
	if (sp->timecnt == 0)
		return true;
	if ((sp->goback && sp->ats[0] > FIRST_TIME) ||
		(sp->goahead && sp->ats[sp->timecnt - 1] < LAST_TIME))
		return false;

	/* The rules of a POSIX zone specification can overlap. */
	for (int i = 1; i < sp->timecnt; i++)
	{
		if (sp->ats[i] <= sp->ats[i - 1])
			return false;
	}
	return true;
}

/*
 * Set tz->index, to NULL if the zone cannot be indexed or memory is exhausted.
 * The index points into *tz, and is never freed.
 */
void
pg_build_timezone_index(pg_tz *tz)
{
	const struct state *sp = &tz->state;
	TimeZoneIndex *index;
	TimeZonePeriod *period;
	int			first = 0;
	int			last;

	tz->index = NULL;
	if (!can_build_index(sp))
		return;

	/* Period i is the one that precedes transition i. */
	while (first < sp->timecnt && sp->ats[first] <= FIRST_TIME)
		first++;
	last = first;
	while (last < sp->timecnt && sp->ats[last] <= LAST_TIME)
		last++;

	index = MemoryContextAllocExtended(TopMemoryContext,
									   offsetof(TimeZoneIndex, periods) +
									   (last - first + 2) * sizeof(TimeZonePeriod),
									   MCXT_ALLOC_NO_OOM);
	if (index == NULL)
		return;
	index->abbrevs = sp->chars;

	period = index->periods;
	for (int i = first; i <= last; i++, period++)
	{
		const struct ttinfo *type = &sp->ttis[i == 0 ? sp->defaulttype : sp->types[i - 1]];

		period->end = i == last ? DT_NOEND :
			(sp->ats[i] - POSTGRES_EPOCH_TIME) * USECS_PER_SEC;
		period->gmtoff = type->tt_utoff;
		period->abbrev_offset = type->tt_desigidx;
		period->isdst = type->tt_isdst;
	}
	period[0] = period[-1];

	period = index->periods;
	for (int bucket = 0; bucket < ZONEINDEX_BUCKET_COUNT; bucket++)
	{
		while (period->end <= ZONEINDEX_START + bucket * ZONEINDEX_BUCKET_USECS)
			period++;
		index->first_period[bucket] = period - index->periods;
	}

	tz->index = index;
}

/*
 * Return the index of a zone, or NULL if it has none.  A zone that has one does
 * not count leap seconds.
 */
const TimeZoneIndex *
pg_get_timezone_index(const pg_tz *tz)
{
	return tz->index;
}
