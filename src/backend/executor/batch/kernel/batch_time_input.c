/*-------------------------------------------------------------------------
 *
 * batch_time_input.c
 *	  The kernel for casts from text to date, timestamp and timestamptz.
 *
 * It parses only this subset of ISO 8601, whose meaning does not depend on
 * DateStyle.  Other rows fall back.
 *
 *		YYYY-MM-DD[{T| }HH:MM[:SS[.F...]][Z|{+|-}HH[[:]MM]]]
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_time_input.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/batch_time.h"

#define DATE_LENGTH			10	/* YYYY-MM-DD */
#define MAX_FRACTION_DIGITS	9

/* "T" and "Z" are looked up as time zone abbreviations, which can be redefined. */
typedef struct BatchTimeInputState
{
	DateNameSettings settings;	/* that the other fields are valid for */
	bool		t_is_separator;
	bool		z_is_utc;
} BatchTimeInputState;

static const BatchTimeInputState *
get_input_state(BatchExpr *expr)
{
	BatchTimeInputState *state = expr->state;

	if (state == NULL)
		expr->state = state = MemoryContextAllocZero(expr->program->context,
													 sizeof(BatchTimeInputState));
	if (!DateNameSettingsAreCurrent(state->settings))
	{
		DateTimeErrorExtra extra;
		pg_tz	   *tz;
		int			type;
		int			offset;

		state->settings = GetDateNameSettings();
		state->t_is_separator = DecodeTimezoneAbbrev(0, "t", &type, &offset, &tz, &extra) == 0 &&
			type == UNKNOWN_FIELD;
		state->z_is_utc = DecodeTimezoneAbbrev(0, "z", &type, &offset, &tz, &extra) == 0 &&
			type == TZ && offset == 0;
	}
	return state;
}

static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* Return the value of two digits, or else a value that is too large for any field. */
static inline int
parse_digit_pair(const char *p)
{
	return is_digit(p[0]) && is_digit(p[1]) ? (p[0] - '0') * 10 + (p[1] - '0') : 10000;
}

/*
 * Parse HH:MM[:SS[.F...]] at "p" into *time.  Returns the end of that, or NULL on
 * failure.
 */
static inline const char *
parse_time(const char *p, const char *end, int64 *time)
{
	int			hour;
	int			minute;
	int			second;
	int			nanoseconds = 0;
	int			digit_count = 0;

	if (end - p < 5 || (hour = parse_digit_pair(p)) >= HOURS_PER_DAY || p[2] != ':' ||
		(minute = parse_digit_pair(p + 3)) >= MINS_PER_HOUR)
		return NULL;
	*time = hour * USECS_PER_HOUR + minute * USECS_PER_MINUTE;
	p += 5;

	if (end - p < 3 || *p != ':')
		return p;
	if ((second = parse_digit_pair(p + 1)) >= SECS_PER_MINUTE)
		return NULL;
	*time += second * USECS_PER_SEC;
	p += 3;

	if (p == end || *p != '.')
		return p;
	for (p++; p < end && is_digit(*p) && digit_count < MAX_FRACTION_DIGITS; p++, digit_count++)
		nanoseconds = nanoseconds * 10 + (*p - '0');
	nanoseconds *= BatchPowersOfTen[MAX_FRACTION_DIGITS - digit_count];

	/*
	 * The input functions round a float, so a tie can go either way.  They
	 * also choose the date and the UTC offset before any carry.
	 */
	if (digit_count == 0 || nanoseconds % 1000 == 500 || nanoseconds > 999999500)
		return NULL;
	*time += (nanoseconds + 500) / 1000;
	return p;
}

/* Parse all from "p" to "end" as {+|-}HH[[:]MM], into microseconds east of UTC. */
static inline bool
parse_offset(const char *p, const char *end, int64 *offset)
{
	int			length = end - p;
	int			hour;
	int			minute;

	if (!(length == 3 || length == 5 || (length == 6 && p[3] == ':')) ||
		(*p != '+' && *p != '-'))
		return false;
	hour = parse_digit_pair(p + 1);
	minute = length == 3 ? 0 : parse_digit_pair(end - 2);
	*offset = (hour * USECS_PER_HOUR + minute * USECS_PER_MINUTE) * (*p == '-' ? -1 : 1);
	return hour <= MAX_TZDISP_HOUR && minute < MINS_PER_HOUR;
}

/*
 * Parse all from "p" to "end" into *local, and if there is a UTC offset also set
 * *has_offset, and *offset unless that is zero.  Returns false on failure.
 */
static inline bool
parse_timestamp(const char *p, const char *end, const BatchTimeInputState *state,
				Timestamp *local, int64 *offset, bool *has_offset)
{
	int			year;
	int			month;
	int			day;
	int64		time;

	if (end - p < DATE_LENGTH || p[4] != '-' || p[7] != '-')
		return false;
	year = parse_digit_pair(p) * 100 + parse_digit_pair(p + 2);
	month = parse_digit_pair(p + 5);
	day = parse_digit_pair(p + 8);
	if (!BatchDateFieldsAreValid(year, month, day))
		return false;
	*local = BatchGetMidnight(date2j(year, month, day));
	p += DATE_LENGTH;
	if (p == end)
		return true;

	if (!(*p == ' ' || (*p == 'T' && state->t_is_separator)) ||
		(p = parse_time(p + 1, end, &time)) == NULL)
		return false;
	*local += time;
	if (p == end)
		return true;

	*has_offset = true;
	return *p == 'Z' ? state->z_is_utc && p + 1 == end : parse_offset(p, end, offset);
}

/*
 * The input function of the result's type, on a text argument.
 */
void
batch_time_input(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchTimeInputState *state = get_input_state(expr);
	const BatchVector *strings = &expr->args[0]->result;
	BatchValue *values = expr->result.values;
	uint16		selected[BATCH_MAX_ROWS];
	SelectionVector local_rows = {.selected = selected};
	BatchZone	zone;

	foreach_row(i, rows)
	{
		const char *string = strings->values[i].p;
		Timestamp	local;
		int64		offset = 0;
		bool		has_offset = false;

		if (!parse_timestamp(string, string + strings->sizes[i], state, &local, &offset,
							 &has_offset))
			BatchSetFallback(expr, i);
		else if (has_offset && expr->type == TIMESTAMPTZOID)
			values[i].i = local - offset;
		else
		{
			/* The other types ignore an offset. */
			values[i].i = local;
			selected[local_rows.count++] = i;
		}
	}

	if (BatchGetSessionZone(&zone))
		BatchStoreLocalTimes(expr, zone, &local_rows);
	else
		BatchSetFallbackRows(expr, &local_rows);
}
