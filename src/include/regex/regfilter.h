/*-------------------------------------------------------------------------
 *
 * regfilter.h
 *	  Skipping text that cannot match a regular expression.
 *
 * This is internal to the regex library.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/regex/regfilter.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef REGFILTER_H
#define REGFILTER_H

struct guts;

typedef struct RegexFilter RegexFilter;

extern RegexFilter *pg_regfilter_create(struct guts *g);
extern int	pg_regfilter_skip(RegexFilter *filter, const char *data, int length,
							  int start, int *candidate);

#endif							/* REGFILTER_H */
