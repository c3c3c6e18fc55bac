/*-------------------------------------------------------------------------
 *
 * batch_time_extract.c
 *	  The kernel for extract() and date_part().
 *
 * A field is first computed as an integer, which for seconds, milliseconds and
 * most epochs counts microseconds.  That is the value of extract() at the field's
 * scale.  For date_part() it is then converted to a float, by the same operations
 * in the same order as in the SQL functions, so that it is rounded alike.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_time_extract.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/batch_time.h"

/* The largest scale of any field. */
#define MAX_FIELD_SCALE		6

#define UNIX_EPOCH_TIMESTAMP	(-POSTGRES_EPOCH_TIME * USECS_PER_SEC)

/*
 * Replace each of values[], a signed number of microseconds, by a field of it.
 * Returns false if "unit" is not one for hours or less.
 */
static bool
extract_time_field(int unit, const SelectionVector *rows, BatchValue *values)
{
	switch (unit)
	{
		case DTK_MICROSEC:
		case DTK_MILLISEC:
		case DTK_SECOND:
			foreach_row(i, rows)
				values[i].i %= USECS_PER_MINUTE;
			return true;
		case DTK_MINUTE:
			foreach_row(i, rows)
				values[i].i = values[i].i / USECS_PER_MINUTE % MINS_PER_HOUR;
			return true;
		case DTK_HOUR:
			foreach_row(i, rows)
				values[i].i /= USECS_PER_HOUR;
			return true;
	}
	return false;
}

/* Return a field of a day, or -1 if that is left to the interpreter. */
static pg_always_inline int
get_date_field(int julian_day, int unit)
{
	int			year;
	int			month;
	int			day;

	/* Julian day 0 is a Monday. */
	if (unit == DTK_DOW)
		return (julian_day + 1) % DAYS_PER_WEEK;
	if (unit == DTK_ISODOW)
		return julian_day % DAYS_PER_WEEK + 1;

	/* An ISO week belongs to the year of its Thursday. */
	if (unit == DTK_WEEK || unit == DTK_ISOYEAR)
		julian_day += 3 - julian_day % DAYS_PER_WEEK;

	BatchSplitJulianDay(julian_day, &year, &month, &day);
	switch (unit)
	{
		case DTK_DAY:
			return day;
		case DTK_MONTH:
			return month;
		case DTK_QUARTER:
			return (month + 2) / 3;
		case DTK_DOY:
			return julian_day - date2j(year, 1, 0);
		case DTK_WEEK:
			return (julian_day - date2j(year, 1, 1)) / DAYS_PER_WEEK + 1;
		case DTK_YEAR:
		case DTK_ISOYEAR:
			return year > 0 ? year : -1;
		case DTK_DECADE:
			return year > 0 ? year / 10 : -1;
		case DTK_CENTURY:
			return year > 0 ? (year - 1) / 100 + 1 : -1;
		case DTK_MILLENNIUM:
			return year > 0 ? (year - 1) / 1000 + 1 : -1;
	}
	return -1;
}

/*
 * This and the next two functions set the result of "expr" to a field of args[1],
 * as an integer.  They return false if all the rows must fall back.
 */
static bool
extract_from_time(BatchExpr *expr, int unit, const SelectionVector *rows)
{
	BatchValue *values = expr->result.values;

	foreach_row(i, rows)
	{
		values[i].i = expr->args[1]->result.values[i].i;
		if (unlikely(values[i].i < 0 || values[i].i > USECS_PER_DAY))
		{
			values[i].i = 0;
			BatchSetFallback(expr, i);
		}
	}
	return unit == DTK_EPOCH || extract_time_field(unit, rows, values);
}

/* The argument can also be a date. */
static bool
extract_from_timestamp(BatchExpr *expr, int unit, const SelectionVector *rows)
{
	const BatchExpr *arg = expr->args[1];
	BatchValue *values = expr->result.values;
	BatchZone	zone = {0};

	if (arg->type == TIMESTAMPTZOID && unit != DTK_EPOCH && !BatchGetSessionZone(&zone))
		return false;
	BatchLoadLocalTimes(expr, arg, zone, rows, values);

	switch (unit)
	{
		case DTK_EPOCH:
			foreach_row(i, rows)
			{
				values[i].i -= UNIX_EPOCH_TIMESTAMP;
				if (arg->type == DATEOID)
					values[i].i /= USECS_PER_SEC;
			}
			return true;
		case DTK_JULIAN:
			/* As a numeric, a fraction of a day has too many digits. */
			if (arg->type != DATEOID)
				return expr->type == FLOAT8OID;
			foreach_row(i, rows)
				values[i].i = BatchGetJulianDay(values[i].i);
			return true;
		case DTK_TZ:
		case DTK_TZ_HOUR:
		case DTK_TZ_MINUTE:
			if (arg->type != TIMESTAMPTZOID)
				return false;
			foreach_row(i, rows)
			{
				values[i].i = expr->result.flags[i] != 0 ? 0 :
					values[i].i - arg->result.values[i].i;
				if (unit == DTK_TZ)
					values[i].i /= USECS_PER_SEC;
			}
			return unit == DTK_TZ ||
				extract_time_field(unit == DTK_TZ_HOUR ? DTK_HOUR : DTK_MINUTE, rows, values);
		case DTK_MICROSEC:
		case DTK_MILLISEC:
		case DTK_SECOND:
		case DTK_MINUTE:
		case DTK_HOUR:
			foreach_row(i, rows)
				values[i].i = BatchGetTimeWithin(values[i].i, USECS_PER_DAY);
			return arg->type != DATEOID && extract_time_field(unit, rows, values);
	}

	foreach_row(i, rows)
	{
		values[i].i = get_date_field(BatchGetJulianDay(values[i].i), unit);
		if (unlikely(values[i].i < 0))
			BatchSetFallback(expr, i);
	}
	return true;
}

/* Return the seconds in the years, in the other months, and in the days. */
static inline void
get_interval_seconds(Interval span, int64 seconds[3])
{
	seconds[0] = (int64) (span.month / MONTHS_PER_YEAR) * SECS_PER_YEAR;
	seconds[1] = (int64) (span.month % MONTHS_PER_YEAR) * DAYS_PER_MONTH * SECS_PER_DAY;
	seconds[2] = (int64) span.day * SECS_PER_DAY;
}

static bool
extract_from_interval(BatchExpr *expr, int unit, const SelectionVector *rows)
{
	BatchValue *values = expr->result.values;
	bool		is_time_field = false;

	foreach_row(i, rows)
	{
		Interval	span = BatchGetInterval(expr, expr->args[1], i);
		int64		seconds[3];

		switch (unit)
		{
			case DTK_EPOCH:
				get_interval_seconds(span, seconds);
				values[i].i = (seconds[0] + seconds[1] + seconds[2]) * USECS_PER_SEC + span.time;
				break;
			case DTK_DAY:
				values[i].i = span.day;
				break;
			case DTK_WEEK:
				values[i].i = span.day / DAYS_PER_WEEK;
				break;
			case DTK_MONTH:
				values[i].i = span.month % MONTHS_PER_YEAR;
				break;
			case DTK_QUARTER:
				values[i].i = span.month % MONTHS_PER_YEAR / 3 + (span.month < 0 ? -1 : 1);
				break;
			case DTK_YEAR:
				values[i].i = span.month / MONTHS_PER_YEAR;
				break;
			case DTK_DECADE:
				values[i].i = span.month / (10 * MONTHS_PER_YEAR);
				break;
			case DTK_CENTURY:
				values[i].i = span.month / (100 * MONTHS_PER_YEAR);
				break;
			case DTK_MILLENNIUM:
				values[i].i = span.month / (1000 * MONTHS_PER_YEAR);
				break;
			default:
				values[i].i = span.time;
				is_time_field = true;
				break;
		}
	}
	return !is_time_field || extract_time_field(unit, rows, values);
}

/* Convert the integer for a row's field to the result of date_part(). */
static inline float8
convert_to_float(BatchExpr *expr, int unit, Size row)
{
	int64		value = expr->result.values[row].i;

	if (unit == DTK_SECOND)
		return value / USECS_PER_SEC + value % USECS_PER_SEC / 1000000.0;
	if (unit == DTK_MILLISEC)
		return value / USECS_PER_SEC * 1000.0 + value % USECS_PER_SEC / 1000.0;
	if (unit == DTK_JULIAN)
	{
		int64		time = BatchGetTimeWithin(value, USECS_PER_DAY);

		return BatchGetJulianDay(value) +
			(time / USECS_PER_SEC + time % USECS_PER_SEC / 1000000.0) / SECS_PER_DAY;
	}
	if (unit == DTK_EPOCH && expr->args[1]->type == INTERVALOID)
	{
		Interval	span = BatchGetInterval(expr, expr->args[1], row);
		int64		seconds[3];

		get_interval_seconds(span, seconds);
		return span.time / 1000000.0 + seconds[0] + seconds[1] + seconds[2];
	}
	return unit == DTK_EPOCH ? value / 1000000.0 : value;
}

static void
extract_run(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchVector *units = &expr->args[0]->result;
	BatchValue *values = expr->result.values;
	int			first = rows->selected[0];
	int			unit = BatchDecodeUnit(units->values[first].p, units->sizes[first], true);
	Oid			type = expr->args[1]->type;
	int			scale = unit == DTK_MILLISEC ? 3 :
		unit == DTK_SECOND || (unit == DTK_EPOCH && type != DATEOID) ? 6 : 0;

	if (!(type == INTERVALOID ? extract_from_interval(expr, unit, rows) :
		  type == TIMEOID ? extract_from_time(expr, unit, rows) :
		  extract_from_timestamp(expr, unit, rows)))
		BatchSetFallbackRows(expr, rows);
	else if (expr->type == FLOAT8OID)
	{
		foreach_row(i, rows)
			values[i].f = convert_to_float(expr, unit, i);
	}
	else
	{
		int32	   *sizes = expr->result.sizes;
		int64		factor;

		if (expr->args[0]->scalar)
			expr->result.scale = scale;
		factor = BatchPowersOfTen[expr->result.scale - scale];
		foreach_row(i, rows)
		{
			values[i].i *= factor;
			sizes[i] = scale;
		}
	}
}

/*
 * extract(unit, value) or date_part(unit, value), by the type of the result.
 */
void
batch_time_extract(BatchExpr *expr, const SelectionVector *rows)
{
	/* If the unit varies, all rows still need the same scale. */
	if (expr->type == NUMERICOID)
		expr->result.scale = expr->args[0]->scalar ? 0 : MAX_FIELD_SCALE;
	BatchForEachRun(expr, rows, extract_run);
}
