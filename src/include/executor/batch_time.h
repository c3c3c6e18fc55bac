/*-------------------------------------------------------------------------
 *
 * batch_time.h
 *	  Definitions shared by the kernels for dates, times and intervals.
 *
 * These kernels compute only with "safe" values, which are so far from the limits
 * of their types that no step can overflow.  Other rows, infinities included, fall
 * back.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/batch_time.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef BATCH_TIME_H
#define BATCH_TIME_H

#include <math.h>

#include "executor/batch_kernel.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"
#include "utils/zoneindex.h"

/* Safe dates are from about 4000 BC to AD 100000. */
#define BATCH_MIN_DATE			(-6000 * 365)
#define BATCH_MAX_DATE			(98000 * 365)

/* Each field of a safe interval is at most about 10000 years. */
#define BATCH_MAX_MONTHS		(10000 * MONTHS_PER_YEAR)
#define BATCH_MAX_DAYS			(10000 * 365)
#define BATCH_MAX_USECS			(BATCH_MAX_DAYS * USECS_PER_DAY)

/* A time zone.  If it is all zeroes, it is UTC. */
typedef struct BatchZone
{
	const TimeZoneIndex *index; /* NULL if the offset is fixed */
	pg_tz	   *tz;				/* for times that the index does not cover */
	int64		fixed_offset;	/* microseconds east of Greenwich */
} BatchZone;

/* batch_time.c */
extern void BatchForEachRun(BatchExpr *expr, const SelectionVector *rows,
							BatchKernelFunction function);
extern void BatchSetFallbackRows(BatchExpr *expr, const SelectionVector *rows);
extern int	BatchDecodeUnit(const char *name, int length, bool allow_special);
extern bool BatchGetSessionZone(BatchZone *zone);
extern void BatchLoadLocalTimes(BatchExpr *expr, const BatchExpr *arg, BatchZone zone,
								const SelectionVector *rows, BatchValue *local);
extern void BatchStoreLocalTimes(BatchExpr *expr, BatchZone zone,
								 const SelectionVector *rows);

static inline bool
BatchIsWithin(int64 value, int64 limit)
{
	return value >= -limit && value <= limit;
}

static inline bool
BatchDateIsSafe(int64 date)
{
	return date >= BATCH_MIN_DATE && date <= BATCH_MAX_DATE;
}

static inline bool
BatchTimestampIsSafe(Timestamp timestamp)
{
	return timestamp >= BATCH_MIN_DATE * USECS_PER_DAY &&
		timestamp <= BATCH_MAX_DATE * USECS_PER_DAY;
}

static inline bool
BatchIntervalIsSafe(const Interval *interval)
{
	return BatchIsWithin(interval->month, BATCH_MAX_MONTHS) &&
		BatchIsWithin(interval->day, BATCH_MAX_DAYS) &&
		BatchIsWithin(interval->time, BATCH_MAX_USECS);
}

/* Return whether the product of a finite interval and "factor" cannot overflow. */
static inline bool
BatchIntervalCanBeScaled(const Interval *interval, float8 factor)
{
	/* These are false for NaN. */
	return fabs(factor) < 1e18 &&
		fabs(interval->month * factor) <= BATCH_MAX_MONTHS &&
		fabs(interval->day * factor) <= BATCH_MAX_DAYS &&
		fabs(interval->time * factor) <= BATCH_MAX_USECS;
}

static inline int
BatchGetDaysInMonth(int year, int month)
{
	return day_tab[month == 2 && isleap(year)][month - 1];
}

/* Return whether these are the fields of a date in the years 1 to 9999. */
static inline bool
BatchDateFieldsAreValid(int64 year, int64 month, int64 day)
{
	return year >= 1 && year <= 9999 && month >= 1 && month <= MONTHS_PER_YEAR &&
		day >= 1 && (day <= 28 || day <= BatchGetDaysInMonth(year, month));
}

/*
 * Return a row of "arg", an interval argument of the strict expression "expr".
 * If that has flags or is not safe, the row falls back and the result is zero.
 */
static inline Interval
BatchGetInterval(BatchExpr *expr, const BatchExpr *arg, Size row)
{
	const char *value = arg->result.values[row].p;
	const Interval zero = {0};

	if (likely(arg->result.flags[row] == 0 && BatchIntervalIsSafe((const Interval *) value)))
		return *(const Interval *) value;
	BatchSetFallback(expr, row);
	return zero;
}

/*
 * Point the selected rows of an interval result at an array, which is indexed by
 * row number, and return that.  If there is no memory for it, the rows fall back
 * and the result is NULL.
 */
static inline Interval *
BatchAllocateIntervals(BatchExpr *expr, const SelectionVector *rows)
{
	int			end = rows->count > 0 ? rows->selected[rows->count - 1] + 1 : 0;
	Interval   *intervals = (Interval *) BatchAllocate(expr, end * sizeof(Interval));

	if (intervals == NULL)
	{
		BatchSetFallbackRows(expr, rows);
		return NULL;
	}
	foreach_row(i, rows)
		expr->result.values[i].p = (const char *) &intervals[i];
	return intervals;
}

/*
 * Return the time since the start of the week, day, hour or other period of "unit"
 * microseconds.  Counting from Julian day 0, a Monday, allows unsigned division.
 */
static inline int64
BatchGetTimeWithin(Timestamp local, int64 unit)
{
	Assert(local >= MIN_TIMESTAMP);
	return (uint64) (local - MIN_TIMESTAMP) % (uint64) unit;
}

static inline int
BatchGetJulianDay(Timestamp local)
{
	Assert(local >= MIN_TIMESTAMP);
	return (uint64) (local - MIN_TIMESTAMP) / (uint64) USECS_PER_DAY;
}

/*
 * Same as j2date(), for a safe date.  A year is counted from March here, so that
 * the leap day is its last, and the lengths of its months fit a linear function.
 */
static inline void
BatchSplitJulianDay(int julian_day, int *year, int *month, int *day)
{
	/* In quarters of a day, from March 1 of the year -4800. */
	uint32		quarter_days = 4 * (julian_day + 32044) + 3;
	uint32		within_century = quarter_days % 146097 | 3;
	uint32		day_of_year = within_century % 1461 / 4;
	uint32		month_and_fraction = 2141 * day_of_year + 197913;	/* 16.16 bits */
	bool		is_next_year = day_of_year >= 306;

	*year = (int) (quarter_days / 146097 * 100 + within_century / 1461) - 4800 + is_next_year;
	*month = (month_and_fraction >> 16) - is_next_year * MONTHS_PER_YEAR;
	*day = (month_and_fraction & 0xFFFF) / 2141 + 1;
	Assert(date2j(*year, *month, *day) == julian_day &&
		   *day <= BatchGetDaysInMonth(*year, *month));
}

static inline Timestamp
BatchGetMidnight(int julian_day)
{
	return (julian_day - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
}

#endif							/* BATCH_TIME_H */
