/*-------------------------------------------------------------------------
 *
 * regmatcher.h
 *	  Repeated matching of one compiled regular expression.
 *
 * A RegexMatcher gives the same results as pg_regexec(), but keeps DFA states
 * from one call to the next, and takes strings in the database encoding.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/regex/regmatcher.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef REGMATCHER_H
#define REGMATCHER_H

#include "regex/regex.h"

/* A matcher discards its DFA states when they reach this many bytes. */
#define REGMATCHER_MAX_STATE_SIZE	(2 * 1024 * 1024)

typedef struct RegexMatcher RegexMatcher;

/*
 * Where a work_limit is not NULL, matching subtracts from *work_limit about one
 * for each character that a DFA reads.  It fails with REG_ETOOBIG once that is
 * negative, or if it needs a DFA whose work is not counted.
 */

/* One string for pg_regmatcher_test_many(). */
typedef struct RegexTest
{
	const char *data;			/* the 8 bytes before its end must be readable */
	int			length;
	int			result;			/* output: a regexec code */

	/* workspace */
	struct RegexState *state;
	int			offset;
} RegexTest;

/* A string to be searched, possibly several times. */
typedef struct RegexSubject
{
	const char *data;			/* in the database encoding */
	int			nchars;			/* length in characters */
	bool		is_ascii;		/* if so, character indexes are byte offsets */
	pg_wchar   *chars;			/* wide form; if is_ascii, NULL until needed,
								 * and otherwise always palloc'd */
	int64	   *work_limit;		/* NULL unless the caller sets it */
	pg_wchar	buffer[256];	/* holds chars for a short ASCII string */
} RegexSubject;

/* in rege_matcher.c */
extern RegexMatcher *pg_regmatcher_create(const regex_t *re);
extern Size pg_regmatcher_get_state_size(RegexMatcher *matcher);
extern void pg_regmatcher_discard_states(RegexMatcher *matcher);
extern int	pg_regmatcher_test(RegexMatcher *matcher,
							   const char *data, int length,
							   int64 *work_limit);
extern void pg_regmatcher_test_many(RegexMatcher *matcher, RegexTest *tests,
									int count, int64 *work_limit);
extern int	pg_regmatcher_exec(RegexMatcher *matcher, RegexSubject *subject,
							   int search_start,
							   int nmatch, regmatch_t *pmatch);
extern void pg_regsubject_init(RegexSubject *subject,
							   const char *data, int length);
extern void pg_regsubject_free(RegexSubject *subject);

/* in regexp.c */
extern RegexMatcher *RE_get_matcher(regex_t *re);
extern regex_t *RE_lookup_cached(const char *text_re_val, int text_re_len,
								 int cflags, Oid collation);
extern bool RE_parse_flags(text *opts, int *cflags, bool *glob);

/* in varlena.c */
extern text *replace_text_regexp_limited(text *src_text, text *pattern_text,
										 text *replace_text,
										 int cflags, Oid collation,
										 int search_start, int n,
										 int64 *work_limit);

#endif							/* REGMATCHER_H */
