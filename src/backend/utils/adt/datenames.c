/*-------------------------------------------------------------------------
 *
 * datenames.c
 *	  Cached decoding of the names of units and time zones.
 *
 * The caches are hash tables of fixed size, keyed by the name as it was given.
 * They belong to the backend, not to a call site, so they need no setup and also
 * serve calls that have no FmgrInfo, and names that vary from row to row.  Names
 * that are not recognized are not cached.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/utils/adt/datenames.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "parser/scansup.h"
#include "utils/datenames.h"
#include "utils/datetime.h"

/* Powers of two.  The IANA database has about 600 names. */
#define UNIT_CACHE_SIZE		64
#define ZONE_CACHE_SIZE		1024

/* A name is in one of this many consecutive entries. */
#define MAX_PROBE_COUNT		8

/* The first field of an entry. */
typedef struct DateNameKey
{
	uint8		length;			/* 0 if the entry is unused */
	char		name[MAX_CACHED_DATE_NAME_LEN];
} DateNameKey;

typedef struct DateNameUnit
{
	DateNameKey key;
	char		lowunits[MAX_CACHED_DATE_NAME_LEN + 1];
	bool		is_special;		/* is it from DecodeSpecial()? */
	int			type;
	int			val;
} DateNameUnit;

typedef struct DateNameZone
{
	DateNameKey key;
	DateNameSettings settings;	/* that it was decoded under */
	int			type;			/* TZNAME_* */
	int			offset;			/* for TZNAME_FIXED_OFFSET */
	pg_tz	   *tz;				/* for that type, NULL until it is needed */
} DateNameZone;

uint64		timezone_abbrevs_version = 0;

static DateNameUnit unit_cache[UNIT_CACHE_SIZE];
static DateNameZone zone_cache[ZONE_CACHE_SIZE];

/*
 * Return the entry that has "name" and set *found, or else return the entry to
 * store it in.  Returns NULL if a name of this length cannot be cached.
 */
static inline void *
find_entry(void *cache, Size entry_size, uint32 entry_count,
		   const char *name, Size length, bool *found)
{
	uint32		hash;

	*found = false;
	if (length == 0 || length > MAX_CACHED_DATE_NAME_LEN)
		return NULL;

	hash = hash_bytes((const unsigned char *) name, length);
	for (uint32 probe = 0;; probe++)
	{
		DateNameKey *key = (DateNameKey *)
			((char *) cache + (hash + probe) % entry_count * entry_size);

		*found = key->length == length && memcmp(key->name, name, length) == 0;
		if (*found || key->length == 0 || probe == MAX_PROBE_COUNT - 1)
			return key;
	}
}

static void
set_key(DateNameKey *key, const char *name, Size length)
{
	Assert(length > 0 && length <= MAX_CACHED_DATE_NAME_LEN);
	key->length = length;
	memcpy(key->name, name, length);
}

/*
 * Downcase "name", which need not be null-terminated, and decode it with
 * DecodeUnits(), or failing that and if allow_special with DecodeSpecial().
 *
 * *lowunits receives the downcased name, which is valid until the next call.
 */
int
DecodeUnitName(const char *name, int length, bool allow_special,
			   int *val, char **lowunits)
{
	bool		found;
	DateNameUnit *entry = find_entry(unit_cache, sizeof(DateNameUnit), UNIT_CACHE_SIZE,
									 name, length, &found);
	bool		is_special;
	int			type;

	if (found && (allow_special || !entry->is_special))
	{
		*lowunits = entry->lowunits;
		*val = entry->val;
		return entry->type;
	}

	*lowunits = downcase_truncate_identifier(name, length, false);
	type = DecodeUnits(0, *lowunits, val);
	is_special = type == UNKNOWN_FIELD && allow_special;
	if (is_special)
		type = DecodeSpecial(0, *lowunits, val);

	if (entry != NULL && type != UNKNOWN_FIELD)
	{
		set_key(&entry->key, name, length);
		strlcpy(entry->lowunits, *lowunits, sizeof(entry->lowunits));
		entry->is_special = is_special;
		entry->type = type;
		entry->val = *val;
	}
	return type;
}

/*
 * Return the entry for "tzname", after filling it if necessary, or NULL if the
 * name cannot be cached.  Raises an error if it is not recognized.
 */
static DateNameZone *
get_zone_entry(const char *tzname)
{
	Size		length = strlen(tzname);
	bool		found;
	DateNameZone *entry = find_entry(zone_cache, sizeof(DateNameZone), ZONE_CACHE_SIZE,
									 tzname, length, &found);

	if (entry != NULL && !(found && DateNameSettingsAreCurrent(entry->settings)))
	{
		/* An error must leave the entry unchanged. */
		DateNameZone decoded = {.settings = GetDateNameSettings()};

		decoded.type = DecodeTimezoneName(tzname, &decoded.offset, &decoded.tz);
		Assert((decoded.tz == NULL) == (decoded.type == TZNAME_FIXED_OFFSET));
		set_key(&decoded.key, tzname, length);
		*entry = decoded;
	}
	return entry;
}

/*
 * Same as DecodeTimezoneName().
 */
int
DecodeTimezoneNameCached(const char *tzname, int *offset, pg_tz **tz)
{
	DateNameZone *entry = get_zone_entry(tzname);

	if (entry == NULL)
		return DecodeTimezoneName(tzname, offset, tz);
	*offset = entry->offset;
	*tz = entry->tz;
	return entry->type;
}

/*
 * Same as DecodeTimezoneNameToTz().
 */
pg_tz *
DecodeTimezoneNameToTzCached(const char *tzname)
{
	DateNameZone *entry = get_zone_entry(tzname);

	if (entry == NULL)
		return DecodeTimezoneNameToTz(tzname);
	if (entry->tz == NULL)
		entry->tz = DecodeTimezoneNameToTz(tzname);
	return entry->tz;
}

/*
 * Like DecodeTimezoneNameCached(), but return -1 unless the name is in the cache.
 * This cannot fail, and "name" need not be null-terminated.
 */
int
FindCachedTimezoneName(const char *name, int length, int *offset, pg_tz **tz)
{
	bool		found;
	DateNameZone *entry = find_entry(zone_cache, sizeof(DateNameZone), ZONE_CACHE_SIZE,
									 name, length, &found);

	if (!found || !DateNameSettingsAreCurrent(entry->settings))
		return -1;
	*offset = entry->offset;
	*tz = entry->tz;
	return entry->type;
}
