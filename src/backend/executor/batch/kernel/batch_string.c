/*-------------------------------------------------------------------------
 *
 * batch_string.c
 *	  Kernels for the functions that cut, search and build strings.
 *
 * A result that is a part of its argument points into that.  Strings that are not
 * ASCII are measured by mbutils.c, and fall back if they are not validly encoded,
 * as that would be an error.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_string.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <limits.h>

#include "executor/batch_kernel.h"
#include "mb/pg_wchar.h"
#include "utils/ascii_case.h"
#include "utils/builtins.h"
#include "utils/text_search.h"

/* No character's case mapping has more than this many times its bytes. */
#define MAX_CASE_GROWTH		3

/* The value of a BATCH_BYTES argument. */
typedef struct BatchString
{
	const char *data;
	int			size;
} BatchString;

static inline BatchString
get_string(const BatchExpr *expr, int n, Size row)
{
	BatchString string = {expr->args[n]->result.values[row].p, expr->args[n]->result.sizes[row]};

	return string;
}

static inline int64
get_int(const BatchExpr *expr, int n, Size row)
{
	return expr->args[n]->result.values[row].i;
}

static inline bool
set_string(BatchExpr *expr, Size row, const char *data, int size)
{
	expr->result.values[row].p = data;
	expr->result.sizes[row] = size;
	return true;
}

/* Return the number of characters, or -1 if the string is not valid. */
static inline int
count_characters(BatchString string)
{
	if (likely(text_is_ascii(string.data, string.size)))
		return string.size;
	return pg_verifymbstr(string.data, string.size, true) ?
		pg_mbstrlen_with_len(string.data, string.size) : -1;
}

/* Return whether a string is validly encoded, as far as character count + 1. */
static bool
has_valid_prefix(BatchString string, int64 count)
{
	int			max_length = pg_database_encoding_max_length();
	int			size = Min(string.size, (count + 1) * max_length);
	int			valid_size = pg_encoding_verifymbstr(GetDatabaseEncoding(), string.data, size);

	return valid_size == string.size || valid_size > count * max_length;
}

/* Return whether each match of bytes in a string is one of whole characters. */
static inline bool
can_search_bytes(BatchString string, int encoding)
{
	return encoding == PG_UTF8 || pg_encoding_max_length(encoding) == 1 ||
		text_is_ascii(string.data, string.size);
}

static inline const char *
find_string(const char *start, BatchString haystack, BatchString needle)
{
	return text_find_bytes(haystack.data - sizeof(uint64), start, haystack.data + haystack.size,
						   needle.data, needle.size);
}

/* Return the number of matches of a needle that do not overlap. */
static inline int
count_matches(BatchString haystack, BatchString needle)
{
	int			count = 0;

	for (const char *match = haystack.data;
		 (match = find_string(match, haystack, needle)) != NULL; match += needle.size)
		count++;
	return count;
}

/*
 * Define a kernel by a function that computes one row which has no flags, and
 * returns false if that falls back.  It is given the database encoding.
 */
#define STRING_KERNEL(name) \
void \
batch_##name(BatchExpr *expr, const SelectionVector *rows) \
{ \
	int			encoding = GetDatabaseEncoding(); \
	\
	foreach_costly_row(i, rows) \
	{ \
		if (unlikely(expr->result.flags[i] != 0 || !compute_##name(expr, i, encoding))) \
			BatchSetFallbackByRef(expr, i); \
	} \
} \
extern int no_such_variable

/* lower(), or if kernel_arg is set upper().  "state" is the locale. */
static inline bool
compute_convert_case(BatchExpr *expr, Size row, int encoding)
{
	BatchString string = get_string(expr, 0, row);
	pg_locale_t locale = expr->state;
	char	   *result = BatchAllocate(expr, string.size);
	Size		size = string.size * (Size) MAX_CASE_GROWTH + 1;
	char	   *buffer;
	Size		length;

	if (unlikely(locale == NULL))
		locale = expr->state = pg_newlocale_from_collation(expr->collation);
	if (result == NULL)
		return false;
	if (likely(pg_locale_has_ascii_case(locale) &&
			   ascii_convert_case(result, string.data, string.size, expr->kernel_arg)))
		return set_string(expr, row, result, string.size);

	/* In other encodings, the provider could fail to convert the string. */
	if (encoding != PG_UTF8 || !pg_verifymbstr(string.data, string.size, true))
		return false;
	buffer = palloc(size);
	length = (expr->kernel_arg ? pg_strupper : pg_strlower)
		(buffer, size, string.data, string.size, locale);
	if (length >= size || (length > string.size && (result = BatchAllocate(expr, length)) == NULL))
		return false;
	memcpy(result, buffer, length);
	pfree(buffer);
	return set_string(expr, row, result, length);
}

STRING_KERNEL(convert_case);

/* length(), or if kernel_arg is set octet_length(). */
static inline bool
compute_length(BatchExpr *expr, Size row, int encoding)
{
	BatchString string = get_string(expr, 0, row);

	expr->result.values[row].i = expr->kernel_arg ? string.size : count_characters(string);
	return expr->result.values[row].i >= 0;
}

STRING_KERNEL(length);

/*
 * Set the result to the characters of a string from "start" up to "end", counted
 * from zero.  Either may be out of range.
 */
static inline bool
set_substring(BatchExpr *expr, Size row, BatchString string, int64 start, int64 end)
{
	end = Max(Min(end, string.size), 0);
	start = Max(Min(start, end), 0);
	if (unlikely(!text_is_ascii(string.data, end)))
	{
		if (!has_valid_prefix(string, end))
			return false;
		start = pg_mbcharcliplen(string.data, string.size, start);
		end = pg_mbcharcliplen(string.data, string.size, end);
	}
	return set_string(expr, row, string.data + start, end - start);
}

/* substring(text, start [, count]). */
static inline bool
compute_substring(BatchExpr *expr, Size row, int encoding)
{
	int64		start = get_int(expr, 1, row) - 1;
	int64		count = expr->args[2] ? get_int(expr, 2, row) : PG_UINT32_MAX;

	/* Where the end overflows, the function examines the whole string. */
	return count >= 0 && (expr->args[2] == NULL || start + count < PG_INT32_MAX / 4) &&
		set_substring(expr, row, get_string(expr, 0, row), start, start + count);
}

STRING_KERNEL(substring);

/* left(), or if kernel_arg is set right(). */
static inline bool
compute_string_end(BatchExpr *expr, Size row, int encoding)
{
	BatchString string = get_string(expr, 0, row);
	int64		count = get_int(expr, 1, row);
	int			length;

	if (count >= 0 && count < PG_INT32_MAX / 4 && !expr->kernel_arg)
		return set_substring(expr, row, string, 0, count);
	if (count == PG_INT32_MIN || (length = count_characters(string)) < 0)
		return false;
	if (count < 0)
		count += length;
	return expr->kernel_arg ? set_substring(expr, row, string, length - count, length) :
		set_substring(expr, row, string, 0, count);
}

STRING_KERNEL(string_end);

/* strpos(). */
static inline bool
compute_position(BatchExpr *expr, Size row, int encoding)
{
	BatchString haystack = get_string(expr, 0, row);
	BatchString needle = get_string(expr, 1, row);
	const char *match = needle.size == 0 ? haystack.data :
		find_string(haystack.data, haystack, needle);

	expr->result.values[row].i = 0;
	if (!can_search_bytes(haystack, encoding))
		return false;
	if (match == NULL)
		return true;
	haystack.size = match - haystack.data;
	return (expr->result.values[row].i = count_characters(haystack) + 1) > 0;
}

STRING_KERNEL(position);

static inline bool
compute_starts_with(BatchExpr *expr, Size row, int encoding)
{
	BatchString string = get_string(expr, 0, row);
	BatchString prefix = get_string(expr, 1, row);
	int			size = Min(string.size, prefix.size);

	/* The function counts off as many characters as the prefix has bytes. */
	expr->result.values[row].i = BatchBytesEqual(string.data, size, prefix.data, prefix.size);
	return text_is_ascii(string.data, size) || has_valid_prefix(string, size);
}

STRING_KERNEL(starts_with);

/* Set has_byte[] for the bytes of a set.  Returns false unless those are ASCII. */
static bool
make_byte_set(BatchString set, bool *has_byte)
{
	memset(has_byte, false, UCHAR_MAX + 1);
	for (int n = 0; n < set.size; n++)
		has_byte[(uint8) set.data[n]] = true;
	return text_is_ascii(set.data, set.size);
}

/*
 * btrim(), ltrim() and rtrim(), for a set of ASCII characters.  kernel_arg has
 * the BATCH_TRIM_* flags.
 */
void
batch_trim_set(BatchExpr *expr, const SelectionVector *rows)
{
	bool		set_varies = expr->args[1] != NULL && !expr->args[1]->scalar;
	bool		has_byte[UCHAR_MAX + 1];
	BatchString space = {" ", 1};
	bool		is_ascii = !set_varies &&
		make_byte_set(expr->args[1] ? get_string(expr, 1, 0) : space, has_byte);

	foreach_costly_row(i, rows)
	{
		BatchString string = get_string(expr, 0, i);

		if (set_varies)
			is_ascii = make_byte_set(get_string(expr, 1, i), has_byte);
		if (unlikely(expr->result.flags[i] != 0 || !is_ascii || count_characters(string) < 0))
		{
			BatchSetFallbackByRef(expr, i);
			continue;
		}

		while ((expr->kernel_arg & BATCH_TRIM_LEFT) && string.size > 0 &&
			   has_byte[(uint8) string.data[0]])
			string.data++, string.size--;
		while ((expr->kernel_arg & BATCH_TRIM_RIGHT) && string.size > 0 &&
			   has_byte[(uint8) string.data[string.size - 1]])
			string.size--;
		set_string(expr, i, string.data, string.size);
	}
}

/* Note that a function returns its first argument itself if nothing changes. */
static inline bool
set_unchanged(BatchExpr *expr, Size row, BatchString string)
{
	expr->result.origin = &expr->args[0]->result;
	expr->result.origin_if_same = true;
	return set_string(expr, row, string.data, string.size);
}

static inline bool
compute_split_part(BatchExpr *expr, Size row, int encoding)
{
	BatchString string = get_string(expr, 0, row);
	BatchString separator = get_string(expr, 1, row);
	int64		field = get_int(expr, 2, row);
	const char *start = string.data;
	const char *end;

	if (field == 0 || separator.size == 0 || !can_search_bytes(string, encoding))
		return false;
	if (field < 0)
		field += count_matches(string, separator) + 2;

	for (end = find_string(start, string, separator); field > 1 && end != NULL; field--)
	{
		start = end + separator.size;
		end = find_string(start, string, separator);
	}

	if (field != 1 || string.size == 0)
		return set_string(expr, row, BatchPlaceholder, 0);
	if (end == NULL && start == string.data)
		return set_unchanged(expr, row, string);
	return set_string(expr, row, start, (end ? end : string.data + string.size) - start);
}

STRING_KERNEL(split_part);

static inline char *
append_bytes(char *end, const char *data, int size)
{
	/* Two words that overlap are quicker than a call of memcpy(). */
	if (size >= 8 && size <= 16)
	{
		memcpy(end, data, 8);
		memcpy(end + size - 8, data + size - 8, 8);
	}
	else if (size == 1)
		*end = *data;
	else
		memcpy(end, data, size);
	return end + size;
}

static inline bool
compute_replace(BatchExpr *expr, Size row, int encoding)
{
	BatchString string = get_string(expr, 0, row);
	BatchString from = get_string(expr, 1, row);
	BatchString to = get_string(expr, 2, row);
	const char *start = string.data;
	const char *match = from.size > 0 ? find_string(start, string, from) : NULL;
	int64		size = string.size;
	char	   *result;
	char	   *end;

	if (!can_search_bytes(string, encoding))
		return false;
	if (match == NULL)
		return set_unchanged(expr, row, string);

	if (to.size > from.size)
		size += (int64) count_matches(string, from) * (to.size - from.size);
	if (size > PG_INT32_MAX || (result = end = BatchAllocate(expr, size)) == NULL)
		return false;
	for (; match != NULL; match = find_string(start, string, from))
	{
		end = append_bytes(end, start, match - start);
		end = append_bytes(end, to.data, to.size);
		start = match + from.size;
	}
	end = append_bytes(end, start, string.data + string.size - start);
	return set_string(expr, row, result, end - result);
}

STRING_KERNEL(replace);

/*
 * Set the result to those of the arguments from "first" on that are not NULL,
 * with a separator between them.
 */
static pg_always_inline bool
set_concatenation(BatchExpr *expr, Size row, int first, BatchString separator)
{
	BatchString parts[BATCH_MAX_ARGS];
	int			count = 0;
	int64		size = 0;
	char	   *result;
	char	   *end;

	for (int n = first; n < BATCH_MAX_ARGS && expr->args[n] != NULL; n++)
	{
		parts[count] = get_string(expr, n, row);
		if (expr->args[n]->result.flags[row] == 0)
			size += parts[count++].size + (int64) separator.size;
	}
	if (size > PG_INT32_MAX || (result = end = BatchAllocate(expr, size)) == NULL)
		return false;

	for (int n = 0; n < count; n++)
	{
		if (n > 0 && separator.size > 0)
			end = append_bytes(end, separator.data, separator.size);
		end = append_bytes(end, parts[n].data, parts[n].size);
	}
	return set_string(expr, row, result, end - result);
}

/* The operator "||", applied to all the arguments. */
static inline bool
compute_concat(BatchExpr *expr, Size row, int encoding)
{
	BatchString no_separator = {0};

	return set_concatenation(expr, row, 0, no_separator);
}

STRING_KERNEL(concat);

/*
 * concat_ws().  If kernel_arg is set, the result is NULL if all the parts are, so
 * that it can be a part of another call.
 */
void
batch_concat_ws(BatchExpr *expr, const SelectionVector *rows)
{
	uint8	   *flags = expr->own_flags;

	expr->result.flags = flags;
	foreach_row(i, rows)
	{
		uint8		common_flags = expr->kernel_arg ? BATCH_NULL : 0;

		flags[i] = expr->args[0]->result.flags[i];
		for (int n = 1; n < BATCH_MAX_ARGS && expr->args[n] != NULL; n++)
		{
			flags[i] |= expr->args[n]->result.flags[i] & BATCH_FALLBACK;
			common_flags &= expr->args[n]->result.flags[i];
		}
		flags[i] |= common_flags;

		if (flags[i] == 0 && !set_concatenation(expr, i, 1, get_string(expr, 0, i)))
			flags[i] = BATCH_FALLBACK;
		if (flags[i] != 0)
			BatchSetPlaceholder(expr, i);
	}
}

/* The output function of an integer type. */
static inline bool
compute_int_to_text(BatchExpr *expr, Size row, int encoding)
{
	char	   *result = BatchAllocate(expr, MAXINT8LEN + 1);

	return result != NULL && set_string(expr, row, result, pg_lltoa(get_int(expr, 0, row), result));
}

STRING_KERNEL(int_to_text);
