/*-------------------------------------------------------------------------
 *
 * batch_time.c
 *	  Kernels for dates and timestamps.
 *
 * Comparisons within one type are those of integers.  Most other kernels make a
 * few passes over the rows: they convert their input to local time, compute with
 * that as a number of microseconds, and convert the result to its type.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_time.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/batch_time.h"
#include "utils/date.h"

/* Return whether two rows of "expr" differ in an argument that is text. */
static inline bool
text_arguments_differ(const BatchExpr *expr, Size a, Size b)
{
	for (int n = 0; n < BATCH_MAX_ARGS && expr->args[n] != NULL; n++)
	{
		const BatchVector *arg = &expr->args[n]->result;

		if (arg->kind == BATCH_BYTES && !expr->args[n]->scalar &&
			!BatchBytesEqual(arg->values[a].p, arg->sizes[a], arg->values[b].p, arg->sizes[b]))
			return true;
	}
	return false;
}

/*
 * Call "function" for each run of consecutive rows that have the same text
 * arguments, so that it can decode the unit, zone or format of the first row.
 */
void
BatchForEachRun(BatchExpr *expr, const SelectionVector *rows, BatchKernelFunction function)
{
	SelectionVector run = *rows;
	bool		is_constant = true;

	for (int n = 0; n < BATCH_MAX_ARGS && expr->args[n] != NULL; n++)
		is_constant &= expr->args[n]->scalar || expr->args[n]->result.kind != BATCH_BYTES;

	for (int remaining = rows->count; remaining > 0; remaining -= run.count)
	{
		run.count = is_constant ? remaining : 1;
		while (run.count < remaining &&
			   !text_arguments_differ(expr, run.selected[0], run.selected[run.count]))
			run.count++;
		function(expr, &run);
		run.selected += run.count;
	}
}

/*
 * For strict kernels: leave all of "rows" to the interpreter.
 */
void
BatchSetFallbackRows(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_row(i, rows)
	{
		if (!expr->typbyval)
			BatchSetPlaceholder(expr, i);
		BatchSetFallback(expr, i);
	}
}

/*
 * Return the DTK_* value of a unit's name, or -1 if it is none.  The kernel must
 * have KERNEL_ALLOCATES.
 */
int
BatchDecodeUnit(const char *name, int length, bool allow_special)
{
	char	   *lowunits;
	int			unit;
	int			type;

	if (length > MAX_CACHED_DATE_NAME_LEN)
		return -1;
	type = DecodeUnitName(name, length, allow_special, &unit, &lowunits);
	return type == UNITS || (type == RESERV && unit == DTK_EPOCH) ? unit : -1;
}

/* Set *zone to "tz".  Returns false if kernels cannot use that. */
static bool
init_zone(BatchZone *zone, pg_tz *tz)
{
	long		gmtoff;

	zone->index = pg_get_timezone_index(tz);
	zone->tz = tz;
	zone->fixed_offset = 0;
	if (zone->index == NULL)
		return false;
	if (pg_get_timezone_offset(tz, &gmtoff))
	{
		zone->index = NULL;
		zone->fixed_offset = gmtoff * USECS_PER_SEC;
	}
	return true;
}

/*
 * Set *zone to the session's time zone.  Returns false if kernels cannot use that.
 */
bool
BatchGetSessionZone(BatchZone *zone)
{
	return init_zone(zone, session_timezone);
}

/*
 * Set *zone to the time zone for a run of rows: the one that the argument "name"
 * specifies, or if that is NULL the session's, or UTC if the kernel uses none.  On
 * failure, the rows fall back and the result is false.
 *
 * Decoding a name can load a file and fail, so the interpreter must have done it.
 * A dynamic abbreviation stands for its zone only if allow_dynamic is set.
 */
static bool
get_zone(BatchExpr *expr, const BatchExpr *name, bool allow_dynamic,
		 const SelectionVector *rows, BatchZone *zone)
{
	bool		is_usable = true;

	memset(zone, 0, sizeof(BatchZone));
	if (name != NULL)
	{
		int			row = rows->selected[0];
		int			offset;
		pg_tz	   *tz;
		int			type = FindCachedTimezoneName(name->result.values[row].p,
												  name->result.sizes[row], &offset, &tz);

		if (type == TZNAME_FIXED_OFFSET)
			zone->fixed_offset = offset * USECS_PER_SEC;
		else
			is_usable = (type == TZNAME_ZONE || (type == TZNAME_DYNTZ && allow_dynamic)) &&
				init_zone(zone, tz);
	}
	else if (BatchKernelHas(expr->kernel, KERNEL_USES_TIMEZONE))
		is_usable = BatchGetSessionZone(zone);

	if (!is_usable)
		BatchSetFallbackRows(expr, rows);
	return is_usable;
}

/* Return the offset in seconds west of Greenwich, without the zone's index. */
static pg_noinline int
search_offset(pg_tz *tz, Timestamp timestamp, bool is_local)
{
	struct pg_tm tm;
	fsec_t		fsec;
	int			offset = 0;

	if (timestamp2tm(timestamp, is_local ? NULL : &offset, &tm, &fsec, NULL, tz) != 0)
		Assert(false);
	return is_local ? DetermineTimeZoneOffset(&tm, tz) : offset;
}

static inline Timestamp
convert_to_local(BatchZone zone, TimestampTz utc)
{
	if (zone.index == NULL)
		return utc + zone.fixed_offset;
	if (likely(zoneindex_covers_utc(utc)))
		return utc + zoneindex_find_utc(zone.index, utc)->gmtoff * USECS_PER_SEC;
	return utc - search_offset(zone.tz, utc, false) * USECS_PER_SEC;
}

static inline TimestampTz
convert_to_utc(BatchZone zone, Timestamp local)
{
	if (zone.index == NULL)
		return local - zone.fixed_offset;
	if (likely(zoneindex_covers_local(local)))
		return local - zoneindex_find_local(zone.index, local)->gmtoff * USECS_PER_SEC;
	return local + search_offset(zone.tz, local, true) * USECS_PER_SEC;
}

/* Return a timestamp if it is safe.  If not, the row falls back and gets zero. */
static inline Timestamp
check_timestamp(BatchExpr *expr, Size row, Timestamp timestamp)
{
	if (likely(BatchTimestampIsSafe(timestamp)))
		return timestamp;
	BatchSetFallback(expr, row);
	return 0;
}

/* Likewise for a date, which is returned as a timestamp. */
static inline Timestamp
check_date(BatchExpr *expr, Size row, int64 date)
{
	return check_timestamp(expr, row,
						   likely(BatchDateIsSafe(date)) ? date * USECS_PER_DAY : DT_NOEND);
}

/*
 * Set local[] to the local times of "arg", which is a date, timestamp or
 * timestamptz argument of "expr".  Each is within a week of the safe range, even if
 * its row has flags.
 */
void
BatchLoadLocalTimes(BatchExpr *expr, const BatchExpr *arg, BatchZone zone,
					const SelectionVector *rows, BatchValue *local)
{
	const BatchValue *values = arg->result.values;

	if (arg->type == DATEOID)
	{
		foreach_row(i, rows)
			local[i].i = check_date(expr, i, values[i].i);
	}
	else if (arg->type == TIMESTAMPOID || zone.index == NULL)
	{
		int64		offset = arg->type == TIMESTAMPOID ? 0 : zone.fixed_offset;

		foreach_row(i, rows)
			local[i].i = check_timestamp(expr, i, values[i].i) + offset;
	}
	else
	{
		Assert(arg->type == TIMESTAMPTZOID);
		foreach_row(i, rows)
			local[i].i = convert_to_local(zone, check_timestamp(expr, i, values[i].i));
	}
}

/*
 * Convert the local times in the result of "expr" to its type.
 */
void
BatchStoreLocalTimes(BatchExpr *expr, BatchZone zone, const SelectionVector *rows)
{
	BatchValue *values = expr->result.values;

	if (expr->type == DATEOID)
	{
		foreach_row(i, rows)
			values[i].i = BatchGetJulianDay(values[i].i) - POSTGRES_EPOCH_JDATE;
	}
	else if (expr->type == TIMEOID)
	{
		foreach_row(i, rows)
			values[i].i = BatchGetTimeWithin(values[i].i, USECS_PER_DAY);
	}
	else if (expr->type == TIMESTAMPTZOID && (zone.index != NULL || zone.fixed_offset != 0))
	{
		foreach_row(i, rows)
			values[i].i = convert_to_utc(zone, values[i].i);
	}
}

static void
convert_run(BatchExpr *expr, const SelectionVector *rows)
{
	bool		has_zone = expr->args[1] != NULL;
	BatchZone	zone;

	if (!get_zone(expr, has_zone ? expr->args[0] : NULL, false, rows, &zone))
		return;
	BatchLoadLocalTimes(expr, expr->args[has_zone ? 1 : 0], zone, rows, expr->result.values);
	BatchStoreLocalTimes(expr, zone, rows);
}

/*
 * A cast between types of date and time, or timezone(zone, value).
 */
void
batch_time_convert(BatchExpr *expr, const SelectionVector *rows)
{
	BatchForEachRun(expr, rows, convert_run);
}

/*
 * Return the Julian day on which the month or longer "unit" that contains a day
 * begins, or -1 if that is left to the interpreter.
 */
static inline int
truncate_to_months(int julian_day, int unit)
{
	int			year;
	int			month;
	int			day;

	BatchSplitJulianDay(julian_day, &year, &month, &day);
	if (unit == DTK_MONTH)
		return julian_day - (day - 1);
	if (unit == DTK_QUARTER)
		return date2j(year, month - (month - 1) % 3, 1);
	if (unit == DTK_YEAR)
		return date2j(year, 1, 1);
	if (year <= 0)
		return -1;
	return date2j(unit == DTK_DECADE ? year - year % 10 :
				  year - (year - 1) % (unit == DTK_CENTURY ? 100 : 1000), 1, 1);
}

/*
 * Truncate to a unit that is shorter than a day.  The result keeps the UTC offset
 * of the input, whether or not that applies to it.
 */
static pg_always_inline void
truncate_time(BatchExpr *expr, const SelectionVector *rows, int64 unit)
{
	const BatchValue *input = expr->args[1]->result.values;
	BatchValue *values = expr->result.values;

	foreach_row(i, rows)
		values[i].i = (uint64) input[i].i - BatchGetTimeWithin(values[i].i, unit);
}

static void
truncate_run(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchVector *units = &expr->args[0]->result;
	BatchValue *values = expr->result.values;
	int			first = rows->selected[0];
	int			unit = BatchDecodeUnit(units->values[first].p, units->sizes[first], false);
	BatchZone	zone;

	if (!get_zone(expr, expr->args[2], true, rows, &zone))
		return;
	BatchLoadLocalTimes(expr, expr->args[1], zone, rows, values);

	switch (unit)
	{
		case DTK_MICROSEC:
			truncate_time(expr, rows, 1);
			return;
		case DTK_MILLISEC:
			truncate_time(expr, rows, 1000);
			return;
		case DTK_SECOND:
			truncate_time(expr, rows, USECS_PER_SEC);
			return;
		case DTK_MINUTE:
			truncate_time(expr, rows, USECS_PER_MINUTE);
			return;
		case DTK_HOUR:
			truncate_time(expr, rows, USECS_PER_HOUR);
			return;
		case DTK_DAY:
			foreach_row(i, rows)
				values[i].i -= BatchGetTimeWithin(values[i].i, USECS_PER_DAY);
			break;
		case DTK_WEEK:
			foreach_row(i, rows)
				values[i].i -= BatchGetTimeWithin(values[i].i, DAYS_PER_WEEK * USECS_PER_DAY);
			break;
		case DTK_MONTH:
		case DTK_QUARTER:
		case DTK_YEAR:
		case DTK_DECADE:
		case DTK_CENTURY:
		case DTK_MILLENNIUM:
			foreach_row(i, rows)
			{
				int			start = truncate_to_months(BatchGetJulianDay(values[i].i), unit);

				if (likely(start >= 0))
					values[i].i = BatchGetMidnight(start);
				else
					BatchSetFallback(expr, i);
			}
			break;
		default:
			BatchSetFallbackRows(expr, rows);
			return;
	}
	BatchStoreLocalTimes(expr, zone, rows);
}

/*
 * date_trunc(unit, timestamp [, zone]).
 */
void
batch_time_truncate(BatchExpr *expr, const SelectionVector *rows)
{
	BatchForEachRun(expr, rows, truncate_run);
}

/*
 * date_bin(stride, timestamp, origin).
 */
void
batch_time_bin(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *timestamps = expr->args[1]->result.values;
	const BatchValue *origins = expr->args[2]->result.values;
	BatchValue *values = expr->result.values;
	bool		stride_is_scalar = expr->args[0]->scalar;
	int64		stride = 0;

	foreach_row(i, rows)
	{
		Timestamp	timestamp = check_timestamp(expr, i, timestamps[i].i);
		int64		excess;

		if (!stride_is_scalar || stride <= 0)
		{
			Interval	interval = BatchGetInterval(expr, expr->args[0], i);

			stride = interval.month != 0 ? 0 : interval.day * USECS_PER_DAY + interval.time;
			if (stride <= 0)
			{
				BatchSetFallback(expr, i);
				continue;
			}
		}

		excess = (timestamp - check_timestamp(expr, i, origins[i].i)) % stride;
		values[i].i = check_timestamp(expr, i, timestamp - (excess < 0 ? excess + stride : excess));
	}
}

/*
 * Add months to a local time, and limit the day to the length of the new month.
 * Returns DT_NOEND if the result is BC.
 */
static inline Timestamp
add_months(Timestamp local, int month_count)
{
	int			year;
	int			month;
	int			day;

	BatchSplitJulianDay(BatchGetJulianDay(local), &year, &month, &day);
	month_count += year * MONTHS_PER_YEAR + month - 1;
	if (unlikely(month_count < MONTHS_PER_YEAR))
		return DT_NOEND;

	year = month_count / MONTHS_PER_YEAR;
	month = month_count % MONTHS_PER_YEAR + 1;
	day = Min(day, BatchGetDaysInMonth(year, month));
	return BatchGetMidnight(date2j(year, month, day)) + BatchGetTimeWithin(local, USECS_PER_DAY);
}

static void
add_interval_run(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *input = expr->args[0]->result.values;
	BatchValue *values = expr->result.values;
	bool		is_date = expr->args[0]->type == DATEOID;
	int			sign = expr->kernel_arg;
	BatchZone	zone;

	if (!get_zone(expr, expr->args[2], true, rows, &zone))
		return;

	foreach_row(i, rows)
	{
		Interval	span = BatchGetInterval(expr, expr->args[1], i);
		Timestamp	result = is_date ? check_date(expr, i, input[i].i) :
			check_timestamp(expr, i, input[i].i);

		/* Months and days are added in local time, each in a step of its own. */
		if (span.month != 0)
		{
			result = add_months(convert_to_local(zone, result), sign * span.month);
			result = convert_to_utc(zone, check_timestamp(expr, i, result));
		}
		if (span.day != 0)
		{
			result = convert_to_local(zone, result) + sign * span.day * USECS_PER_DAY;
			result = convert_to_utc(zone, check_timestamp(expr, i, result));
		}
		values[i].i = check_timestamp(expr, i, result + sign * span.time);
	}
}

/*
 * A date or timestamp plus kernel_arg, 1 or -1, times an interval.  An optional
 * third argument names the time zone.
 */
void
batch_time_add_interval(BatchExpr *expr, const SelectionVector *rows)
{
	BatchForEachRun(expr, rows, add_interval_run);
}

/*
 * The difference of two timestamps.
 */
void
batch_time_difference(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *a = expr->args[0]->result.values;
	const BatchValue *b = expr->args[1]->result.values;
	Interval   *results = BatchAllocateIntervals(expr, rows);

	if (results == NULL)
		return;
	foreach_row(i, rows)
	{
		int64		usecs = check_timestamp(expr, i, a[i].i) - check_timestamp(expr, i, b[i].i);

		results[i].month = 0;
		results[i].day = usecs / USECS_PER_DAY;
		results[i].time = usecs % USECS_PER_DAY;
	}
}

/* Return "sign" times the age at the local time "end" of what began at "start". */
static inline Interval
compute_age(Timestamp start, Timestamp end, int sign)
{
	int64		time = BatchGetTimeWithin(end, USECS_PER_DAY) -
		BatchGetTimeWithin(start, USECS_PER_DAY);
	int			year[2];
	int			month[2];
	int			day[2];
	int			day_count;
	int			month_count;
	Interval	age;

	Assert(start <= end);
	BatchSplitJulianDay(BatchGetJulianDay(start), &year[0], &month[0], &day[0]);
	BatchSplitJulianDay(BatchGetJulianDay(end), &year[1], &month[1], &day[1]);

	/* A borrowed month has the length of the one that "start" is in. */
	day_count = day[1] - day[0] - (time < 0);
	month_count = (year[1] - year[0]) * MONTHS_PER_YEAR + month[1] - month[0] - (day_count < 0);
	age.month = sign * month_count;
	age.day = sign * (day_count + (day_count < 0) * BatchGetDaysInMonth(year[0], month[0]));
	age.time = sign * (time + (time < 0) * USECS_PER_DAY);
	return age;
}

/*
 * age(timestamp, timestamp).
 */
void
batch_time_age(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *a = expr->args[0]->result.values;
	const BatchValue *b = expr->args[1]->result.values;
	BatchValue	local_a[BATCH_MAX_ROWS];
	BatchValue	local_b[BATCH_MAX_ROWS];
	BatchZone	zone;
	Interval   *results;

	if (!get_zone(expr, NULL, false, rows, &zone) ||
		(results = BatchAllocateIntervals(expr, rows)) == NULL)
		return;
	BatchLoadLocalTimes(expr, expr->args[0], zone, rows, local_a);
	BatchLoadLocalTimes(expr, expr->args[1], zone, rows, local_b);

	foreach_row(i, rows)
	{
		bool		is_negative = local_a[i].i < local_b[i].i;

		results[i] = compute_age(Min(local_a[i].i, local_b[i].i), Max(local_a[i].i, local_b[i].i),
								 is_negative ? -1 : 1);

		/* In an hour that is repeated, local time can have the other order. */
		if (unlikely(is_negative != (a[i].i < b[i].i)))
			BatchSetFallback(expr, i);
	}
}

/*
 * make_date(year, month, day).
 */
void
batch_date_make(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *years = expr->args[0]->result.values;
	const BatchValue *months = expr->args[1]->result.values;
	const BatchValue *days = expr->args[2]->result.values;

	foreach_row(i, rows)
	{
		if (likely(BatchDateFieldsAreValid(years[i].i, months[i].i, days[i].i)))
			expr->result.values[i].i = date2j(years[i].i, months[i].i, days[i].i) -
				POSTGRES_EPOCH_JDATE;
		else
			BatchSetFallback(expr, i);
	}
}

/*
 * A date plus kernel_arg, 1 or -1, times a number of days.
 */
void
batch_date_add(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *dates = expr->args[0]->result.values;
	const BatchValue *days = expr->args[1]->result.values;

	foreach_row(i, rows)
	{
		expr->result.values[i].i = (DateADT) dates[i].i +
			expr->kernel_arg * (int32) days[i].i;
		if (unlikely(DATE_NOT_FINITE(dates[i].i) ||
					 !IS_VALID_DATE(expr->result.values[i].i)))
			BatchSetFallback(expr, i);
	}
}

void
batch_date_difference(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *a = expr->args[0]->result.values;
	const BatchValue *b = expr->args[1]->result.values;

	batch_int_subtract(expr, rows);
	foreach_row(i, rows)
	{
		if (unlikely(DATE_NOT_FINITE(a[i].i) || DATE_NOT_FINITE(b[i].i)))
			BatchSetFallback(expr, i);
	}
}

void
batch_date_to_timestamp(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *dates = expr->args[0]->result.values;
	BatchValue *values = expr->result.values;

	foreach_row(i, rows)
	{
		int			overflow = 0;

		if (likely(BatchDateIsSafe(dates[i].i)))
			values[i].i = dates[i].i * USECS_PER_DAY;
		else if (expr->result.flags[i] == 0)
			values[i].i = date2timestamp_opt_overflow(dates[i].i, &overflow);
		if (unlikely(overflow))
			BatchSetFallback(expr, i);
	}
}

/*
 * CURRENT_DATE, LOCALTIMESTAMP, or CURRENT_TIMESTAMP and its synonyms.
 */
void
batch_time_now(BatchExpr *expr, const SelectionVector *rows)
{
	expr->result.values[0].i = expr->type == DATEOID ? GetSQLCurrentDate() :
		expr->type == TIMESTAMPOID ? GetSQLLocalTimestamp(-1) :
		GetSQLCurrentTimestamp(-1);
}
