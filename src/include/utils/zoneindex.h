/*-------------------------------------------------------------------------
 *
 * zoneindex.h
 *	  Find a time zone's UTC offset in constant time.
 *
 * The index divides the years 1858 to 2141 into buckets of about 100 days, and
 * maps each to the period between two transitions in which it begins.  It is
 * built when the zone is loaded and never changes.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/utils/zoneindex.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef ZONEINDEX_H
#define ZONEINDEX_H

#include "datatype/timestamp.h"
#include "pgtime.h"

/* The pg_time_t of timestamp zero. */
#define POSTGRES_EPOCH_TIME \
	((pg_time_t) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY)

#define ZONEINDEX_BUCKET_COUNT	1024
#define ZONEINDEX_BUCKET_USECS	(INT64CONST(1) << 43)
#define ZONEINDEX_END				(ZONEINDEX_BUCKET_COUNT / 2 * ZONEINDEX_BUCKET_USECS)
#define ZONEINDEX_START			(-ZONEINDEX_END)

/* The time between two consecutive transitions. */
typedef struct TimeZonePeriod
{
	TimestampTz end;			/* exclusive */
	int32		gmtoff;			/* seconds east of Greenwich */
	uint16		abbrev_offset;	/* into TimeZoneIndex.abbrevs */
	bool		isdst;
} TimeZonePeriod;

typedef struct TimeZoneIndex
{
	const char *abbrevs;
	uint16		first_period[ZONEINDEX_BUCKET_COUNT];

	/* In ascending order.  The last two both end at DT_NOEND. */
	TimeZonePeriod periods[FLEXIBLE_ARRAY_MEMBER];
} TimeZoneIndex;

extern const TimeZoneIndex *pg_get_timezone_index(const pg_tz *tz);

static inline bool
zoneindex_covers_utc(TimestampTz utc)
{
	return utc >= ZONEINDEX_START && utc < ZONEINDEX_END;
}

static inline bool
zoneindex_covers_local(Timestamp local)
{
	return local >= ZONEINDEX_START + USECS_PER_DAY && local < ZONEINDEX_END;
}

/*
 * Return the period that contains "utc", with the values that pg_localtime()
 * gives for it.
 */
static inline const TimeZonePeriod *
zoneindex_find_utc(const TimeZoneIndex *index, TimestampTz utc)
{
	const TimeZonePeriod *period;

	Assert(zoneindex_covers_utc(utc));
	period = &index->periods[index->first_period[(uint64) (utc - ZONEINDEX_START) /
												 ZONEINDEX_BUCKET_USECS]];

	/* The first step is unpredictable, so it has no branch. */
	period += utc >= period->end;
	while (unlikely(utc >= period->end))
		period++;
	return period;
}

/*
 * Return the period whose offset DetermineTimeZoneOffset() chooses for "local".
 *
 * That function considers the first transition after local - 24 hours.  Its
 * rules for skipped and repeated times reduce to one: the later offset applies
 * if it maps "local" to an instant at or after the transition.
 */
static inline const TimeZonePeriod *
zoneindex_find_local(const TimeZoneIndex *index, Timestamp local)
{
	const TimeZonePeriod *period;

	Assert(zoneindex_covers_local(local));
	period = zoneindex_find_utc(index, local - USECS_PER_DAY);
	return period + (local - period[1].gmtoff * USECS_PER_SEC >= period->end);
}

#endif							/* ZONEINDEX_H */
