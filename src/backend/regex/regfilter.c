/*-------------------------------------------------------------------------
 *
 * regfilter.c
 *	  Skipping text that cannot match a regular expression.
 *
 * A "factor" is a sequence of characters that every match contains, such as a
 * literal part of the pattern.  We describe it by three "probes", each a range
 * of ASCII codes at a fixed offset, and test those at many positions at once
 * with SIMD instructions.  Text without a factor does not match.  If the factor
 * is near the start of the pattern, the text before it can be skipped too.
 *
 * Only ASCII text is ever skipped, so the encoding does not matter.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/regex/regfilter.c
 *
 *-------------------------------------------------------------------------
 */
#include "regex/regguts.h"

#include "nodes/bitmapset.h"
#include "port/pg_bitutils.h"
#include "port/simd.h"
#include "regex/regfilter.h"

#define NUM_PROBES		3
#define MAX_FACTORS		8
#define MAX_FACTOR_LENGTH 8		/* must not exceed sizeof(Vector8) */
#define MAX_LEAD		64		/* a longer lead counts as unbounded */
#define MAX_NFA_STATES	1024	/* larger NFAs are not analyzed */

/* A range of at least this many codes is assumed to match any character. */
#define MAX_WIDTH		32

/* Analyze the NFA after seeing this many bytes for each of its states. */
#define BYTES_PER_STATE 512

/*
 * A call fails if it neither rejects the text nor skips MIN_SKIP bytes.  After
 * every EPOCH_CALLS calls we switch to the factor with the fewest failures, or
 * to none if all have more than MAX_FAILURES.
 */
#define MIN_SKIP		32
#define EPOCH_CALLS		256
#define MAX_FAILURES	192

/* Accepts the bytes c for which low <= (c | fold) <= high. */
typedef struct RegexProbe
{
	uint8		offset;
	uint8		fold;			/* 0x20 to ignore case, else 0 */
	uint8		low;
	uint8		high;
} RegexProbe;

typedef struct RegexFactor
{
	RegexProbe	probes[NUM_PROBES]; /* by ascending offset, from 0 */
	int			width;			/* product of the probes' widths; 0 if unused */
	int			lead;			/* most characters of a match that can precede
								 * the factor, or -1 if unbounded */
	int			nfailures;		/* in its last epoch, less one for each since */
} RegexFactor;

struct RegexFilter
{
	struct cnfa *cnfa;
	struct colormap *cm;
	int64		bytes_until_analysis;	/* negative once analyzed */
	RegexFactor *current;		/* factor in use, or NULL */
	int			ncalls;			/* in this epoch */
	int			nfailures;		/* likewise */
	RegexFactor factors[MAX_FACTORS];

	/* The current factor's probes, with each field repeated to fill a vector */
	uint8		fold[NUM_PROBES][sizeof(Vector8)];
	uint8		low[NUM_PROBES][sizeof(Vector8)];
	uint8		high[NUM_PROBES][sizeof(Vector8)];
};

/*
 * pg_regfilter_create - make a filter in the current memory context
 */
RegexFilter *
pg_regfilter_create(struct guts *g)
{
	RegexFilter *filter = palloc0_object(RegexFilter);

	filter->cnfa = &g->tree->cnfa;
	filter->cm = &g->cmap;
	filter->bytes_until_analysis = (int64) filter->cnfa->nstates * BYTES_PER_STATE;
	return filter;
}

#ifndef USE_NO_SIMD

/*
 * Return the NFA states that one arc leads to from "states", which is freed.
 * Unless colors is NULL, the colors of those arcs are added to *colors, with
 * RAINBOW as the pseudocolor bos[0]: neither can be probed for.  Unless
 * has_loop is NULL, arcs from a state to itself only set *has_loop.
 */
static Bitmapset *
follow_arcs(struct cnfa *cnfa, Bitmapset *states, Bitmapset **colors,
			bool *has_loop)
{
	Bitmapset  *result = NULL;

	for (int s = -1; (s = bms_next_member(states, s)) >= 0;)
	{
		for (struct carc *ca = cnfa->states[s]; ca->co != COLORLESS; ca++)
		{
			if (has_loop != NULL && ca->to == s)
			{
				*has_loop = true;
				continue;
			}
			result = bms_add_member(result, ca->to);
			if (colors != NULL)
				*colors = bms_add_member(*colors,
										 ca->co == RAINBOW ? cnfa->bos[0] : ca->co);
		}
	}
	bms_free(states);
	return result;
}

/*
 * Set the range of *probe to cover the ASCII characters of the given colors.
 * Returns its width, from 1 to MAX_WIDTH.
 */
static int
make_probe(RegexFilter *filter, Bitmapset *colors, RegexProbe *probe)
{
	RegexProbe	exact = {0, 0, 0xFF, 0};
	RegexProbe	folded = {0, 0x20, 0xFF, 0};

	for (int co = -1; (co = bms_next_member(colors, co)) >= 0;)
	{
		if (filter->cm->cd[co].flags & PSEUDO)
			return MAX_WIDTH;
	}

	for (int c = 1; c < 0x80; c++)
	{
		if (bms_is_member(GETCOLOR(filter->cm, c), colors))
		{
			exact.low = Min(exact.low, c);
			exact.high = Max(exact.high, c);
			folded.low = Min(folded.low, c | folded.fold);
			folded.high = Max(folded.high, c | folded.fold);
		}
	}

	*probe = folded.high - folded.low < exact.high - exact.low ? folded : exact;
	return Min(Max(probe->high - probe->low + 1, 1), MAX_WIDTH);
}

/*
 * Return the most arcs that a path from the pre state can take before it first
 * reaches "target", or -1 if that may exceed MAX_LEAD.
 */
static int
compute_max_depth(struct cnfa *cnfa, int target)
{
	Bitmapset  *states = bms_make_singleton(cnfa->pre);

	for (int depth = 0; depth <= MAX_LEAD; depth++)
	{
		states = bms_del_member(states, target);
		if (bms_is_empty(states))
			return depth;
		states = follow_arcs(cnfa, states, NULL, NULL);
	}
	bms_free(states);
	return -1;
}

/*
 * Replace *factor with one for the characters that follow NFA state "origin",
 * if that is more selective.  Every match must pass through origin.
 */
static void
consider_factor(RegexFilter *filter, int origin, bool anchored,
				RegexFactor *factor)
{
	struct cnfa *cnfa = filter->cnfa;
	Bitmapset  *states = bms_make_singleton(origin);
	RegexProbe	probes[MAX_FACTOR_LENGTH];
	int			widths[MAX_FACTOR_LENGTH];
	int			length = 0;
	uint32		chosen = 0;
	int			width = 1;
	bool		has_loop = false;
	int			first;
	int			depth;

	while (length < MAX_FACTOR_LENGTH && !bms_is_member(cnfa->post, states))
	{
		Bitmapset  *colors = NULL;
		bool		has_lookaround;

		/* If origin has a loop, the factor begins where a match leaves it. */
		states = follow_arcs(cnfa, states, &colors, length == 0 ? &has_loop : NULL);
		has_lookaround = bms_next_member(colors, cnfa->ncolors - 1) >= 0;

		/* Arcs from the pre state consume the character before the match. */
		if (has_lookaround || (origin == cnfa->pre && length == 0))
			widths[length] = MAX_WIDTH;
		else
			widths[length] = make_probe(filter, colors, &probes[length]);
		bms_free(colors);

		/* A lookaround arc consumes nothing, so later offsets are unknown. */
		if (has_lookaround)
			break;
		length++;
	}
	bms_free(states);

	/* Choose the narrowest; on ties, alternate between the first and last. */
	for (int n = 0; n < NUM_PROBES; n++)
	{
		int			best = 0;
		int			best_width = MAX_WIDTH;

		for (int i = 0; i < length; i++)
		{
			int			offset = n % 2 == 0 ? i : length - 1 - i;

			if (!(chosen & (1 << offset)) && widths[offset] < best_width)
			{
				best = offset;
				best_width = widths[offset];
			}
		}
		if (best_width < MAX_WIDTH)
			chosen |= 1 << best;
		width *= best_width;
	}
	if (chosen == 0 || (factor->width > 0 && factor->width <= width))
		return;

	/* The DFA needs few steps to test the start of an anchored pattern. */
	depth = has_loop ? -1 : compute_max_depth(cnfa, origin);
	if (anchored && depth >= 0)
		return;

	first = pg_rightmost_one_pos32(chosen);
	factor->width = width;
	factor->lead = depth >= 0 ? depth - 1 + first : -1;
	for (int n = 0; n < NUM_PROBES; n++)
	{
		int			offset = pg_rightmost_one_pos32(chosen);

		factor->probes[n] = probes[offset];
		factor->probes[n].offset = offset - first;
		/* If too few were chosen, the last one is repeated. */
		if (chosen != 1 << offset)
			chosen &= ~(1 << offset);
	}
}

/*
 * Fill in filter->factors, with the best from each section of the pattern.
 *
 * The states that every match passes through all lie on any one path from pre
 * to post.  They are those that no detour from an earlier state bypasses.
 */
static pg_noinline void
find_factors(RegexFilter *filter)
{
	struct cnfa *cnfa = filter->cnfa;
	int16		parents[MAX_NFA_STATES];	/* -1 if not visited */
	int16		queue[MAX_NFA_STATES];
	int16		path[MAX_NFA_STATES];	/* from post back to pre */
	int16		distances[MAX_NFA_STATES];	/* index in path, or -1 */
	bool		visited[MAX_NFA_STATES] = {0};
	int			nqueued = 0;
	int			path_length = 0;
	int			nearest;
	bool		anchored = true;

	if (cnfa->nstates > MAX_NFA_STATES)
		return;

	for (struct carc *ca = cnfa->states[cnfa->pre]; ca->co != COLORLESS; ca++)
		anchored &= ca->co == cnfa->bos[0] || ca->co == cnfa->bos[1];

	/* Find a path by breadth-first search. */
	memset(parents, -1, sizeof(parents));
	memset(distances, -1, sizeof(distances));
	queue[nqueued++] = cnfa->pre;
	for (int i = 0; i < nqueued; i++)
	{
		for (struct carc *ca = cnfa->states[queue[i]]; ca->co != COLORLESS; ca++)
		{
			assert(ca->to != cnfa->pre);
			if (parents[ca->to] < 0)
			{
				parents[ca->to] = queue[i];
				queue[nqueued++] = ca->to;
			}
		}
	}
	if (parents[cnfa->post] < 0)
		return;
	for (int s = cnfa->post; s >= 0; s = parents[s])
	{
		distances[s] = path_length;
		path[path_length++] = s;
	}

	/* nearest is the least distance that the states before path[d] lead to. */
	nearest = path_length - 1;
	for (int d = path_length - 1; d > 0; d--)
	{
		CHECK_FOR_INTERRUPTS();

		assert(nearest <= d);
		if (nearest == d)
			consider_factor(filter, path[d], anchored,
							&filter->factors[d * MAX_FACTORS / path_length]);

		nqueued = 0;
		queue[nqueued++] = path[d];
		while (nqueued > 0)
		{
			for (struct carc *ca = cnfa->states[queue[--nqueued]];
				 ca->co != COLORLESS; ca++)
			{
				if (distances[ca->to] >= 0)
					nearest = Min(nearest, distances[ca->to]);
				else if (!visited[ca->to])
				{
					visited[ca->to] = true;
					queue[nqueued++] = ca->to;
				}
			}
		}
	}
}

/* Choose the factor for the next epoch. */
static pg_noinline void
begin_epoch(RegexFilter *filter)
{
	RegexFactor *best = NULL;

	for (int i = 0; i < MAX_FACTORS; i++)
	{
		RegexFactor *factor = &filter->factors[i];

		/* Old counts decay, since the text may have changed. */
		if (factor == filter->current)
			factor->nfailures = filter->nfailures;
		else if (factor->nfailures > 0)
			factor->nfailures--;

		if (factor->width > 0 && factor->nfailures <= MAX_FAILURES &&
			(best == NULL || factor->nfailures < best->nfailures ||
			 (factor->nfailures == best->nfailures && factor->width < best->width)))
			best = factor;
	}
	filter->current = best;
	filter->ncalls = 0;
	filter->nfailures = 0;

	for (int n = 0; n < NUM_PROBES && best != NULL; n++)
	{
		memset(filter->fold[n], best->probes[n].fold, sizeof(Vector8));
		memset(filter->low[n], best->probes[n].low, sizeof(Vector8));
		memset(filter->high[n], best->probes[n].high, sizeof(Vector8));
	}
}

/* Return a vector that is zero for the bytes of chunk that probe n accepts. */
static inline Vector8
apply_probe(const RegexFilter *filter, int n, Vector8 chunk)
{
	Vector8		fold;
	Vector8		low;
	Vector8		high;

	vector8_load(&fold, filter->fold[n]);
	vector8_load(&low, filter->low[n]);
	vector8_load(&high, filter->high[n]);
	chunk = vector8_or(chunk, fold);
	return vector8_or(vector8_ssub(chunk, high), vector8_ssub(low, chunk));
}

/*
 * Return the first offset from "start" to "last" + sizeof(Vector8) - 1 at which
 * the current factor may occur, or -1 if there is none.  It may occur wherever the
 * text is not ASCII or has a zero byte.
 */
static inline int
find_candidate(const RegexFilter *filter, const uint8 *data, int start, int last)
{
	const RegexProbe *probes = filter->current->probes;
	const Vector8 zero = vector8_broadcast(0);

	StaticAssertStmt(NUM_PROBES == 3, "the loop is unrolled for three probes");

	for (int offset = start;; offset = Min(offset + (int) sizeof(Vector8), last))
	{
		Vector8		head;
		Vector8		middle;
		Vector8		tail;
		Vector8		rejected;
		Vector8		non_ascii;
		uint32		mask;

		vector8_load(&head, data + offset);
		vector8_load(&middle, data + offset + probes[1].offset);
		vector8_load(&tail, data + offset + probes[2].offset);

		rejected = apply_probe(filter, 0, head);
		rejected = vector8_or(rejected, apply_probe(filter, 1, middle));
		rejected = vector8_or(rejected, apply_probe(filter, 2, tail));

		/* head and tail cover all the bytes between them. */
		non_ascii = vector8_or(vector8_or(head, tail),
							   vector8_eq(vector8_min(head, tail), zero));
		if (vector8_is_highbit_set(non_ascii))
			return offset;

		mask = vector8_highbit_mask(vector8_eq(rejected, zero));
		if (mask != 0)
			return offset + pg_rightmost_one_pos32(mask);
		if (offset == last)
			return -1;
	}
}

#endif							/* !USE_NO_SIMD */

/*
 * pg_regfilter_skip - find where to search for matches at or after "start"
 *
 * start is the byte offset of a character.  Returns -1 if no match begins at
 * or after it.  Otherwise no match begins from start up to the returned offset,
 * and all the bytes in between are nonzero ASCII.  *candidate is then set to
 * an offset up to which calling again is useless.
 */
int
pg_regfilter_skip(RegexFilter *filter, const char *data, int length,
				  int start, int *candidate)
{
	int			result = start;

#ifndef USE_NO_SIMD
	RegexFactor *factor;
	int			last;
#endif

	*candidate = start;

#ifndef USE_NO_SIMD
	if (unlikely(filter->bytes_until_analysis >= 0))
	{
		/* A search may stop early, so a long text does not count in full. */
		filter->bytes_until_analysis -= Min(length - start, BYTES_PER_STATE);
		if (filter->bytes_until_analysis >= 0)
			return start;
		find_factors(filter);
		begin_epoch(filter);
	}
	else if (unlikely(++filter->ncalls == EPOCH_CALLS))
		begin_epoch(filter);

	factor = filter->current;
	if (factor == NULL)
		return start;

	last = length - factor->probes[NUM_PROBES - 1].offset - (int) sizeof(Vector8);
	if (last >= start)
	{
		*candidate = find_candidate(filter, (const uint8 *) data, start, last);
		if (*candidate < 0)
			return -1;
		if (factor->lead >= 0)
			result = Max(start, *candidate - factor->lead);
	}
	filter->nfailures += result - start < MIN_SKIP;
#endif

	return result;
}
