/*-------------------------------------------------------------------------
 *
 * batch_regex.c
 *	  Kernels for regular expressions.
 *
 * args[0] is the string and args[1] a scalar pattern.  kernel_arg has the compile
 * flags that the SQL function would use, and BATCH_REGEX_* bits.
 *
 * Compiling a pattern can fail or take long, so rows fall back unless it is in
 * regexp.c's cache.  The interpreter can evict it, so it is looked up for each
 * batch.  Matching can take exponential time, so rows also fall back if the work
 * exceeds a limit in proportion to their length.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_regex.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/batch_kernel.h"
#include "regex/regmatcher.h"
#include "utils/array.h"
#include "utils/builtins.h"

/* Longer strings fall back. */
#define MAX_STRING_LENGTH	BLCKSZ

/* The limit on work, in the units of regmatcher.h.  Later rows get what is left. */
#define WORK_PER_BATCH		65536
#define WORK_PER_ROW		256
#define WORK_PER_BYTE		64

/* regexp_match() falls back if it has more groups. */
#define MAX_GROUPS			32

/* Limit on the product of the lengths of a string and its replacement. */
#define MAX_REPLACE_SIZE	(256 * 1024)

/* The state of a kernel that extracts from one string at a time. */
typedef struct BatchRegexSearch
{
	BatchExpr  *expr;
	regex_t    *re;
	RegexSubject subject;		/* the current row's string */
	int			length;			/* its length in bytes */
	int			nmatch;			/* the length of pmatch[] */
	regmatch_t *pmatch;
} BatchRegexSearch;

/* Sets a row's result and returns REG_OKAY, or returns another regexec code. */
typedef int (*BatchRegexExtractor) (BatchRegexSearch *search, int row);

static inline int
get_compile_flags(BatchExpr *expr)
{
	return expr->kernel_arg & ~(BATCH_REGEX_NEGATE | BATCH_REGEX_GLOBAL);
}

/* Return the compiled pattern, or NULL if there is none. */
static regex_t *
look_up_pattern(BatchExpr *expr)
{
	const BatchVector *pattern = &expr->args[1]->result;

	Assert(expr->args[1]->scalar);
	if (pattern->flags[0] != 0)
		return NULL;
	return RE_lookup_cached(pattern->values[0].p, pattern->sizes[0],
							get_compile_flags(expr), expr->collation);
}

/*
 * The operators ~, ~*, !~ and !~*, and regexp_like().
 */
void
batch_regex_test(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchVector *strings = &expr->args[0]->result;
	regex_t    *re = look_up_pattern(expr);
	bool		negate = (expr->kernel_arg & BATCH_REGEX_NEGATE) != 0;
	RegexTest	tests[BATCH_MAX_ROWS];
	uint16		test_rows[BATCH_MAX_ROWS];
	int			count = 0;
	int64		work_limit = WORK_PER_BATCH;

	foreach_row(i, rows)
	{
		if (expr->result.flags[i] != 0)
			continue;
		if (unlikely(re == NULL || strings->sizes[i] > MAX_STRING_LENGTH))
		{
			BatchSetFallback(expr, i);
			continue;
		}
		tests[count].data = strings->values[i].p;
		tests[count].length = strings->sizes[i];
		test_rows[count++] = i;
		work_limit += WORK_PER_ROW + WORK_PER_BYTE * strings->sizes[i];
	}
	if (count == 0)
		return;

	pg_regmatcher_test_many(RE_get_matcher(re), tests, count, &work_limit);

	for (int n = 0; n < count; n++)
	{
		expr->result.values[test_rows[n]].i = (tests[n].result == REG_OKAY) ^ negate;
		if (unlikely(tests[n].result != REG_OKAY && tests[n].result != REG_NOMATCH))
			BatchSetFallback(expr, test_rows[n]);
	}
}

/*
 * Would the SQL functions extract the same bytes as get_group()?  Some convert the
 * characters back from pg_wchar, and some raise an error for an invalid one.
 */
static inline bool
can_extract_bytes(const BatchRegexSearch *search)
{
	return search->subject.is_ascii ||
		((GetDatabaseEncoding() == PG_UTF8 || pg_database_encoding_max_length() == 1) &&
		 pg_verifymbstr(search->subject.data, search->length, true));
}

/*
 * Call "extract" for each row that has no flags.  The row is NULL if that returns
 * REG_NOMATCH, and falls back if it returns an error code.
 */
static pg_attribute_always_inline void
extract_from_rows(BatchExpr *expr, const SelectionVector *rows,
				  BatchRegexExtractor extract)
{
	const BatchVector *strings = &expr->args[0]->result;
	BatchRegexSearch search;
	int64		work_limit = WORK_PER_BATCH;

	search.expr = expr;
	if ((search.re = look_up_pattern(expr)) != NULL)
	{
		search.nmatch = (expr->kernel_arg & REG_NOSUB) ? 1 : search.re->re_nsub + 1;
		search.pmatch = palloc_array(regmatch_t, search.nmatch);
	}

	foreach_costly_row(i, rows)
	{
		int			result = REG_ETOOBIG;

		if (expr->result.kind != BATCH_INT)
			BatchSetPlaceholder(expr, i);
		if (expr->result.flags[i] != 0)
			continue;

		search.length = strings->sizes[i];
		if (search.re != NULL && search.length <= MAX_STRING_LENGTH)
		{
			work_limit = Max(work_limit, 0) + WORK_PER_ROW + WORK_PER_BYTE * search.length;
			pg_regsubject_init(&search.subject, strings->values[i].p, search.length);
			search.subject.work_limit = &work_limit;
			if (can_extract_bytes(&search))
				result = extract(&search, i);
			pg_regsubject_free(&search.subject);
		}

		if (result == REG_NOMATCH)
			BatchSetNull(expr, i);
		else if (result != REG_OKAY)
			BatchSetFallback(expr, i);
	}
}

/* Find the first match at or after character index "start". */
static inline int
find_match(BatchRegexSearch *search, int start)
{
	return pg_regmatcher_exec(RE_get_matcher(search->re), &search->subject, start,
							  search->nmatch, search->pmatch);
}

/* Return the bytes of pmatch[index] and set *length, or return NULL if unset. */
static inline const char *
get_group(BatchRegexSearch *search, int index, int32 *length)
{
	const char *data = search->subject.data;
	int			start = search->pmatch[index].rm_so;

	*length = 0;
	if (start < 0)
		return NULL;

	*length = search->pmatch[index].rm_eo - start;
	if (!search->subject.is_ascii)
	{
		start = pg_mbcharcliplen(data, search->length, start);
		*length = pg_mbcharcliplen(data + start, search->length - start, *length);
	}
	return data + start;
}

static int
extract_substring(BatchRegexSearch *search, int row)
{
	BatchVector *vector = &search->expr->result;
	int			result = find_match(search, 0);
	const char *group;

	if (result != REG_OKAY)
		return result;
	if ((group = get_group(search, search->nmatch > 1, &vector->sizes[row])) == NULL)
		return REG_NOMATCH;
	vector->values[row].p = group;
	return REG_OKAY;
}

/*
 * substring(text, text), or with REG_NOSUB regexp_substr().
 */
void
batch_regex_substring(BatchExpr *expr, const SelectionVector *rows)
{
	extract_from_rows(expr, rows, extract_substring);
}

static int
extract_groups(BatchRegexSearch *search, int row)
{
	int			result = find_match(search, 0);
	int			first = search->nmatch > 1;
	int			count = search->nmatch - first;
	int			lower_bound = 1;
	Datum		elements[MAX_GROUPS];
	bool		nulls[MAX_GROUPS];
	ArrayType  *array;

	if (result != REG_OKAY)
		return result;
	if (count > MAX_GROUPS)
		return REG_ETOOBIG;

	for (int n = 0; n < count; n++)
	{
		int32		length;
		const char *group = get_group(search, first + n, &length);

		nulls[n] = group == NULL;
		elements[n] = PointerGetDatum(group ? cstring_to_text_with_len(group, length) : NULL);
	}
	array = construct_md_array(elements, nulls, 1, &count, &lower_bound,
							   TEXTOID, -1, false, TYPALIGN_INT);
	BatchStoreDatum(search->expr, row, PointerGetDatum(array));

	pfree(array);
	for (int n = 0; n < count; n++)
	{
		if (!nulls[n])
			pfree(DatumGetPointer(elements[n]));
	}
	return REG_OKAY;
}

/*
 * regexp_match().
 */
void
batch_regex_groups(BatchExpr *expr, const SelectionVector *rows)
{
	extract_from_rows(expr, rows, extract_groups);
}

static int
extract_count(BatchRegexSearch *search, int row)
{
	const regmatch_t *match = search->pmatch;
	int			count = 0;
	int			result;

	/* After an empty match, the search resumes one character later. */
	for (int start = 0; (result = find_match(search, start)) == REG_OKAY; count++)
		start = match->rm_eo + (match->rm_so == match->rm_eo);

	search->expr->result.values[row].i = count;
	return result == REG_NOMATCH ? REG_OKAY : result;
}

/*
 * regexp_count().
 */
void
batch_regex_count(BatchExpr *expr, const SelectionVector *rows)
{
	extract_from_rows(expr, rows, extract_count);
}

/*
 * regexp_replace(), with the replacement in args[2].  The compile flags depend on
 * that, so replace_text_regexp_limited() looks up the pattern for each row.
 */
void
batch_regex_replace(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchVector *strings = &expr->args[0]->result;
	const BatchVector *replacements = &expr->args[2]->result;
	text	   *pattern = NULL;
	int64		work_limit = WORK_PER_BATCH;

	foreach_costly_row(i, rows)
	{
		int64		length = strings->sizes[i];
		text	   *result = NULL;

		BatchSetPlaceholder(expr, i);
		if (expr->result.flags[i] != 0)
			continue;

		if (length <= MAX_STRING_LENGTH &&
			(length + 1) * replacements->sizes[i] <= MAX_REPLACE_SIZE)
		{
			if (pattern == NULL)
				pattern = DatumGetTextPP(BatchVectorGetDatum(&expr->args[1]->result, i));
			work_limit = Max(work_limit, 0) + WORK_PER_ROW + WORK_PER_BYTE * length;
			result = replace_text_regexp_limited(DatumGetTextPP(BatchVectorGetDatum(strings, i)),
												 pattern,
												 DatumGetTextPP(BatchVectorGetDatum(replacements, i)),
												 get_compile_flags(expr), expr->collation, 0,
												 (expr->kernel_arg & BATCH_REGEX_GLOBAL) ? 0 : 1,
												 &work_limit);
		}

		if (result == NULL)
			BatchSetFallback(expr, i);
		else
		{
			BatchStoreBytes(expr, i, VARDATA(result), VARSIZE(result) - VARHDRSZ);
			pfree(result);
		}
	}
}
