/*-------------------------------------------------------------------------
 *
 * datenames.h
 *	  Cached decoding of the names of units and time zones.
 *
 * These are for SQL functions that take such a name as an argument.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/utils/datenames.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef DATENAMES_H
#define DATENAMES_H

#include "pgtime.h"

/* Longer names are decoded on every call. */
#define MAX_CACHED_DATE_NAME_LEN	31

/* The settings on which the meaning of a time zone's name depends. */
typedef struct DateNameSettings
{
	pg_tz	   *zone;			/* TimeZone */
	uint64		abbrevs_version;	/* timezone_abbreviations */
} DateNameSettings;

/* Incremented whenever a table of abbreviations is installed. */
extern PGDLLIMPORT uint64 timezone_abbrevs_version;

extern int	DecodeUnitName(const char *name, int length, bool allow_special,
						   int *val, char **lowunits);
extern int	DecodeTimezoneNameCached(const char *tzname, int *offset, pg_tz **tz);
extern pg_tz *DecodeTimezoneNameToTzCached(const char *tzname);
extern int	FindCachedTimezoneName(const char *name, int length, int *offset, pg_tz **tz);

static inline DateNameSettings
GetDateNameSettings(void)
{
	DateNameSettings settings = {session_timezone, timezone_abbrevs_version};

	return settings;
}

static inline bool
DateNameSettingsAreCurrent(DateNameSettings settings)
{
	return settings.zone == session_timezone &&
		settings.abbrevs_version == timezone_abbrevs_version;
}

#endif							/* DATENAMES_H */
