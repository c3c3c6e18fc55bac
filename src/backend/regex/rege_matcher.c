/*-------------------------------------------------------------------------
 *
 * rege_matcher.c
 *	  Matching with DFA states that persist across calls.
 *
 * This file is #included by regexec.c.
 *
 * The DFAs of rege_dfa.c last for one call, and on short strings most of the
 * time goes into building their states.  A RegexMatcher has a "persistent" DFA
 * for each NFA of the pattern instead.  Its states record nothing about the
 * string, and a state is linked in only when complete, so an error at any
 * point leaves them valid.  When memory is used up, all of them are discarded.
 *
 * An NFA with lookaround constraints has no persistent DFA, since its
 * transitions depend on the string.  Nor has one that is too large.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/regex/rege_matcher.c
 *
 *-------------------------------------------------------------------------
 */
#include "common/hashfn_unstable.h"
#include "port/pg_bitutils.h"
#include "regex/regfilter.h"
#include "utils/ascii.h"
#include "utils/memutils.h"

/* Size limit of an NFA with a persistent DFA, in 64-bit words of state bits */
#define MAX_STATE_WORDS 64

/* States are allocated in blocks that double in size up to this. */
#define MAX_BLOCK_SIZE	(32 * 1024)

/* The byte scan calls the filter and checks for interrupts at this interval. */
#define SEGMENT_LENGTH	128

/* Strings of this length are too long to convert to pg_wchar. */
#define MAX_SUBJECT_LENGTH ((int) (MaxAllocSize / sizeof(chr)))

/* What a new transition counts against a work limit, besides its arcs. */
#define TRANSITION_WORK 32

/* pg_regmatcher_test_many() reads this many bytes of this many strings at once. */
#define STEP_LENGTH		8
#define GROUP_SIZE		4

/* flags of a RegexState, besides POSTSTATE and NOPROGRESS */
#define DEADSTATE		020		/* has no NFA states */
#define UNKNOWNSTATE	040		/* stands for a transition not yet computed */

/* A state of a persistent DFA.  A bitmap of NFA states follows next[]. */
typedef struct RegexState
{
	struct RegexState *hash_next;	/* next in the same bucket */
	struct dfa *dfa;
	uint32		hash;
	int			flags;
	struct RegexState *next[FLEXIBLE_ARRAY_MEMBER]; /* by color, never NULL */
} RegexState;

/* Memory for states, which follow this header. */
typedef struct RegexBlock
{
	struct RegexBlock *next;
	Size		size;			/* including the header */
} RegexBlock;

struct RegexMatcher
{
	regex_t		re;
	struct guts *g;
	RegexFilter *filter;
	int64	   *work_limit;		/* valid only during a call; may be NULL */

	/*
	 * The color of each byte that is a character by itself.  Other bytes, and
	 * zero, have the extra color no_color, which always leads to "unknown".
	 */
	uint16		byte_colors[256];
	int			no_color;
	bool		is_utf8;

	/* States that all the DFAs share; each leads only to itself. */
	RegexState *unknown;
	RegexState *dead;
	RegexState *matched;		/* any POSTSTATE of the search DFA */

	/* The other states, in a hash table by DFA and bitmap. */
	MemoryContext state_context;
	RegexBlock *first_block;
	RegexBlock *current_block;	/* later ones are unused; NULL if none */
	Size		block_offset;	/* of its free space */
	RegexState **buckets;
	uint32		nbuckets;		/* zero or a power of 2 */
	uint32		nstates;
	uint32		generation;		/* incremented when they are discarded */
	Size		state_header_size;	/* offset of a state's bitmap */
	Size		reserved_size;	/* sum of the DFAs' minimum sizes */

	/* The search DFA, then those of subres by ID, then those of LACONs. */
	int			ndfas;
	struct dfa	dfas[FLEXIBLE_ARRAY_MEMBER];
};

static inline uint64 *
get_state_bitmap(RegexMatcher *matcher, RegexState *state)
{
	return (uint64 *) ((char *) state + matcher->state_header_size);
}

/*
 * chargework - count work against the limit, if there is one
 *
 * Returns false, and sets *err, if the limit has been exceeded.
 */
static inline bool
chargework(RegexMatcher *matcher, int64 amount, int *err)
{
	if (matcher->work_limit == NULL || (*matcher->work_limit -= amount) >= 0)
		return true;
	*err = REG_ETOOBIG;
	return false;
}

/* Make a state that leads only to itself. */
static RegexState *
make_absorbing_state(RegexMatcher *matcher, int flags)
{
	RegexState *state = palloc0(matcher->state_header_size);

	state->flags = flags;
	for (int co = 0; co <= matcher->no_color; co++)
		state->next[co] = state;
	return state;
}

/*
 * Return the persistent DFA with the given index, or NULL if it has none.
 */
static inline struct dfa *
get_persistent_dfa(RegexMatcher *matcher, int index, struct cnfa *cnfa)
{
	struct dfa *d = &matcher->dfas[index];

	assert(index < matcher->ndfas);
	if (unlikely(d->cnfa == NULL))
	{
		Size		min_size;

		d->cnfa = cnfa;
		d->cm = &matcher->g->cmap;
		d->wordsper = (cnfa->nstates + 63) / 64;
		d->backno = -1;

		/* With fewer states than newdfa() provides, we could be slower. */
		min_size = matcher->state_header_size + d->wordsper * sizeof(uint64);
		if (!(cnfa->flags & HASLACONS) && d->wordsper <= MAX_STATE_WORDS &&
			matcher->reserved_size + min_size * cnfa->nstates * 2 <=
			REGMATCHER_MAX_STATE_SIZE)
		{
			matcher->reserved_size += min_size * cnfa->nstates * 2;
			d->ispersistent = true;
		}
	}
	assert(d->cnfa == cnfa);
	return d->ispersistent ? d : NULL;
}

/*
 * getdfa - like newdfa(), but return a persistent DFA if possible
 *
 * index is 0 for the search NFA, the ID of a subre, or ntree plus the number
 * of a lookahead constraint.  freedfa() ignores a persistent DFA.
 */
static struct dfa *
getdfa(struct vars *v, int index, struct cnfa *cnfa, struct colormap *cm,
	   struct smalldfa *sml)
{
	struct dfa *d = NULL;

	if (v->matcher != NULL)
	{
		d = get_persistent_dfa(v->matcher, index, cnfa);

		/* The work of other DFAs, and of back references, is not counted. */
		if (v->matcher->work_limit != NULL &&
			(d == NULL || (v->g->info & REG_UBACKREF)))
		{
			ERR(REG_ETOOBIG);
			return NULL;
		}
	}
	return d != NULL ? d : newdfa(v, cnfa, cm, sml);
}

/*
 * pg_regmatcher_create - make a matcher in the current memory context
 *
 * *re may be moved afterwards, but must not be freed while the matcher is used.
 */
RegexMatcher *
pg_regmatcher_create(const regex_t *re)
{
	struct guts *g = (struct guts *) re->re_guts;
	int			ndfas = g->ntree + g->nlacons;
	int			nsingle = pg_database_encoding_max_length() == 1 ? 256 : 128;
	RegexMatcher *matcher;

	matcher = palloc0(offsetof(RegexMatcher, dfas) + ndfas * sizeof(struct dfa));
	matcher->re = *re;
	matcher->g = g;
	matcher->ndfas = ndfas;
	matcher->filter = pg_regfilter_create(g);
	matcher->is_utf8 = GetDatabaseEncoding() == PG_UTF8;

	StaticAssertStmt(sizeof(color) == sizeof(uint16), "colors are copied as uint16");
	matcher->no_color = g->cmap.max + 1;
	for (int c = 0; c < 256; c++)
		matcher->byte_colors[c] = matcher->no_color;
	memcpy(&matcher->byte_colors[1], &g->cmap.locolormap[1],
		   (nsingle - 1) * sizeof(color));

	matcher->state_header_size = MAXALIGN(offsetof(RegexState, next) +
										  (matcher->no_color + 1) * sizeof(RegexState *));
	matcher->unknown = make_absorbing_state(matcher, UNKNOWNSTATE);
	matcher->dead = make_absorbing_state(matcher, DEADSTATE);
	matcher->matched = make_absorbing_state(matcher, POSTSTATE);
	matcher->state_context = AllocSetContextCreate(CurrentMemoryContext,
												   "RegexpStateContext",
												   ALLOCSET_SMALL_SIZES);
	return matcher;
}

/*
 * pg_regmatcher_get_state_size - return the bytes allocated for DFA states
 */
Size
pg_regmatcher_get_state_size(RegexMatcher *matcher)
{
	return MemoryContextMemAllocated(matcher->state_context, false);
}

/* Discard the states, but keep their memory for reuse. */
static void
forget_states(RegexMatcher *matcher)
{
	for (int i = 0; i < matcher->ndfas; i++)
		matcher->dfas[i].prestate = NULL;
	for (uint32 i = 0; i < matcher->nbuckets; i++)
		matcher->buckets[i] = NULL;
	matcher->nstates = 0;
	matcher->generation++;
	matcher->current_block = matcher->first_block;
	matcher->block_offset = MAXALIGN(sizeof(RegexBlock));
}

/*
 * pg_regmatcher_discard_states - free the DFA states
 */
void
pg_regmatcher_discard_states(RegexMatcher *matcher)
{
	matcher->buckets = NULL;
	matcher->nbuckets = 0;
	matcher->first_block = NULL;
	forget_states(matcher);
	MemoryContextReset(matcher->state_context);
}

/*
 * Allocate a state.  At the size limit, this reuses the memory of all the
 * others, which is much cheaper than getting it from the kernel again.
 * Returns NULL if out of memory.
 */
static RegexState *
allocate_state(RegexMatcher *matcher, Size size)
{
	RegexBlock *block = matcher->current_block;

	if (block == NULL || matcher->block_offset + size > block->size)
	{
		/* Every block is large enough for a state of any DFA. */
		Size		min_size = MAXALIGN(sizeof(RegexBlock)) +
			matcher->state_header_size + MAX_STATE_WORDS * sizeof(uint64);

		if (block != NULL && block->next != NULL)
			block = block->next;
		else if (block != NULL &&
				 pg_regmatcher_get_state_size(matcher) >= REGMATCHER_MAX_STATE_SIZE)
		{
			forget_states(matcher);
			block = matcher->first_block;
		}
		else
		{
			Size		block_size = block ? Min(block->size * 2, MAX_BLOCK_SIZE) : 0;

			block_size = Max(block_size, min_size);
			block = MemoryContextAllocExtended(matcher->state_context, block_size,
											   MCXT_ALLOC_NO_OOM);
			if (block == NULL)
				return NULL;
			block->next = NULL;
			block->size = block_size;
			if (matcher->current_block == NULL)
				matcher->first_block = block;
			else
				matcher->current_block->next = block;
		}
		matcher->current_block = block;
		matcher->block_offset = MAXALIGN(sizeof(RegexBlock));
	}

	matcher->block_offset += size;
	assert(matcher->block_offset <= block->size);
	return (RegexState *) ((char *) block + matcher->block_offset - size);
}

static inline void
link_state(RegexState **buckets, uint32 nbuckets, RegexState *state)
{
	state->hash_next = buckets[state->hash & (nbuckets - 1)];
	buckets[state->hash & (nbuckets - 1)] = state;
}

/* Enlarge the hash table.  Returns false if out of memory. */
static bool
grow_buckets(RegexMatcher *matcher)
{
	uint32		nbuckets = Max(matcher->nbuckets * 2, 16);
	RegexState **buckets;

	buckets = MemoryContextAllocExtended(matcher->state_context,
										 nbuckets * sizeof(RegexState *),
										 MCXT_ALLOC_NO_OOM | MCXT_ALLOC_ZERO);
	if (buckets == NULL)
		return false;

	for (uint32 i = 0; i < matcher->nbuckets; i++)
	{
		RegexState *next;

		for (RegexState *state = matcher->buckets[i]; state != NULL; state = next)
		{
			next = state->hash_next;
			link_state(buckets, nbuckets, state);
		}
	}
	if (matcher->buckets != NULL)
		pfree(matcher->buckets);
	matcher->buckets = buckets;
	matcher->nbuckets = nbuckets;
	return true;
}

/*
 * Find or add the state of d for a bitmap of NFA states.  This may discard all
 * other states.  Returns NULL if out of memory.
 */
static RegexState *
intern_state(RegexMatcher *matcher, struct dfa *d, const uint64 *bitmap,
			 int flags)
{
	Size		bitmap_size = d->wordsper * sizeof(uint64);
	uint32		hashcode = fasthash32((const char *) bitmap, bitmap_size,
									  d - matcher->dfas);
	RegexState *state = NULL;

	if (matcher->nbuckets > 0)
		state = matcher->buckets[hashcode & (matcher->nbuckets - 1)];
	for (; state != NULL; state = state->hash_next)
	{
		if (state->hash == hashcode && state->dfa == d &&
			memcmp(get_state_bitmap(matcher, state), bitmap, bitmap_size) == 0)
			return state;
	}

	if (matcher->nstates >= matcher->nbuckets && !grow_buckets(matcher))
		return NULL;
	state = allocate_state(matcher, matcher->state_header_size + bitmap_size);
	if (state == NULL)
		return NULL;

	state->dfa = d;
	state->hash = hashcode;
	state->flags = flags;
	for (int co = 0; co <= matcher->no_color; co++)
		state->next[co] = matcher->unknown;
	memcpy(get_state_bitmap(matcher, state), bitmap, bitmap_size);
	link_state(matcher->buckets, matcher->nbuckets, state);
	matcher->nstates++;
	return state;
}

/*
 * Compute and record the transition from a state on color co.  Afterwards,
 * only the returned state is known to exist.  On failure, sets *err and returns
 * the dead state.
 */
static pg_noinline RegexState *
compute_transition(RegexMatcher *matcher, RegexState *from, color co, int *err)
{
	struct dfa *d = from->dfa;
	struct cnfa *cnfa = d->cnfa;
	const uint64 *sources = get_state_bitmap(matcher, from);
	color		wildcard = (d->cm->cd[co].flags & PSEUDO) ? co : RAINBOW;
	uint32		generation = matcher->generation;
	uint64		targets[MAX_STATE_WORDS];
	int			flags = DEADSTATE | NOPROGRESS;
	int			narcs = 0;
	RegexState *to;

	assert(co < matcher->no_color);
	INTERRUPT(&matcher->re);
	if (!chargework(matcher, TRANSITION_WORK + d->wordsper + matcher->no_color, err))
		return matcher->dead;

	memset(targets, 0, d->wordsper * sizeof(uint64));
	for (int i = 0; i < d->wordsper; i++)
	{
		for (uint64 word = sources[i]; word != 0; word &= word - 1)
		{
			struct carc *ca = cnfa->states[i * 64 + pg_rightmost_one_pos64(word)];

			for (; ca->co != COLORLESS; ca++, narcs++)
			{
				if (ca->co != co && ca->co != wildcard)
					continue;
				targets[ca->to / 64] |= UINT64CONST(1) << (ca->to % 64);
				flags &= ~DEADSTATE;
				if (ca->to == cnfa->post)
					flags |= POSTSTATE;
				if (!(cnfa->stflags[ca->to] & CNFA_NOPROGRESS))
					flags &= ~NOPROGRESS;
			}
		}
	}

	if (!chargework(matcher, narcs, err))
		return matcher->dead;

	if (flags & DEADSTATE)
		to = matcher->dead;
	else if ((flags & POSTSTATE) && cnfa == &matcher->g->search)
		to = matcher->matched;
	else if ((to = intern_state(matcher, d, targets, flags)) == NULL)
	{
		*err = REG_ESPACE;
		return matcher->dead;
	}

	if (matcher->generation == generation)
		from->next[co] = to;
	return to;
}

/* Like compute_transition(), but fast if the transition is known. */
static inline RegexState *
follow_transition(RegexMatcher *matcher, RegexState *from, color co, int *err)
{
	RegexState *to = from->next[co];

	if (unlikely(to->flags & UNKNOWNSTATE))
		to = compute_transition(matcher, from, co, err);
	return to;
}

/* Make d->prestate.  Returns false if out of memory. */
static pg_noinline bool
make_prestate(RegexMatcher *matcher, struct dfa *d)
{
	uint64		bitmap[MAX_STATE_WORDS];

	memset(bitmap, 0, d->wordsper * sizeof(uint64));
	bitmap[d->cnfa->pre / 64] = UINT64CONST(1) << (d->cnfa->pre % 64);
	d->prestate = intern_state(matcher, d, bitmap, NOPROGRESS);
	return d->prestate != NULL;
}

/*
 * Return the state in which d starts if the preceding character has color co.
 * Failure is reported as in compute_transition().
 */
static inline RegexState *
get_start_state(RegexMatcher *matcher, struct dfa *d, color co, int *err)
{
	if (unlikely(d->prestate == NULL) && !make_prestate(matcher, d))
	{
		*err = REG_ESPACE;
		return matcher->dead;
	}
	return follow_transition(matcher, d->prestate, co, err);
}

/*
 * scanpersistent - longest() and shortest() for a persistent DFA
 *
 * Returns the end of the longest or shortest match that begins at start and
 * ends from min to max, or NULL if there is none or v->err has been set.
 * If coldp isn't NULL, it receives the last point without progress.
 */
static pg_attribute_always_inline chr *
scanpersistent(struct vars *v, struct dfa *d, chr *start, chr *min, chr *max,
			   bool want_shortest, chr **coldp)
{
	RegexMatcher *matcher = v->matcher;
	struct colormap *cm = d->cm;
	chr		   *stop = (max == v->stop) ? max : max + 1;
	chr		   *cold = start;
	chr		   *end = NULL;
	chr		   *cp;
	RegexState *state;

	assert(v->eflags == 0);

	/* Callers may try very many ranges, without any new transition. */
	INTERRUPT(v->re);

	state = get_start_state(matcher, d,
							start == v->start ? d->cnfa->bos[1] : GETCOLOR(cm, start[-1]),
							&v->err);

	/* Reaching a POSTSTATE consumes the character after the match. */
	for (cp = start; cp < stop; cp++)
	{
		state = follow_transition(matcher, state, GETCOLOR(cm, *cp), &v->err);
		if (state->flags & DEADSTATE)
			break;
		if (coldp != NULL)
			cold = (state->flags & NOPROGRESS) ? cp + 1 : cold;
		if (!want_shortest)
			end = (state->flags & POSTSTATE) ? cp : end;
		else if ((state->flags & POSTSTATE) && cp >= min)
		{
			end = cp;
			break;
		}
	}

	if (cp == v->stop && max == v->stop &&
		(follow_transition(matcher, state, d->cnfa->eos[1], &v->err)->flags & POSTSTATE))
		end = cp;

	if (coldp != NULL)
		*coldp = cold;
	(void) chargework(matcher, cp - start, &v->err);
	return ISERR() ? NULL : end;
}

/*
 * Run the search DFA d over a string in the database encoding.  Returns a
 * regexec code; REG_MIXED means that the string must be converted to pg_wchar.
 */
static int
search_bytes(RegexMatcher *matcher, struct dfa *d, const char *data, int length)
{
	const unsigned char *bytes = (const unsigned char *) data;
	const int	no_color = matcher->no_color;
	bool		is_collation_set = false;
	int			err = REG_OKAY;
	int			candidate = -1;
	int			offset = 0;
	RegexState *state = get_start_state(matcher, d, d->cnfa->bos[1], &err);

	while (offset < length && !(state->flags & (DEADSTATE | POSTSTATE)))
	{
		int			segment_end;

		INTERRUPT(&matcher->re);

		/* Without progress, no match can have begun before offset. */
		if (offset > candidate && (state->flags & NOPROGRESS))
		{
			int			start = pg_regfilter_skip(matcher->filter, data, length,
												  offset, &candidate);

			if (start < 0)
				return REG_NOMATCH;
			if (start > offset)
			{
				offset = start;
				state = get_start_state(matcher, d,
										matcher->byte_colors[bytes[start - 1]], &err);
			}
		}

		segment_end = Min(offset + SEGMENT_LENGTH, length);
		while (offset < segment_end && !(state->flags & (DEADSTATE | POSTSTATE)))
		{
			unsigned char lead = bytes[offset];
			int			co = matcher->byte_colors[lead];

			if (likely(co != no_color))
				offset++;
			else
			{
				int			char_length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
				chr			c;

				if (!matcher->is_utf8 || lead < 0xC0 || lead >= 0xF8 ||
					char_length > length - offset)
					return REG_MIXED;
				c = utf8_to_unicode(bytes + offset);
				offset += char_length;

				if (c > MAX_SIMPLE_CHR && !is_collation_set)
				{
					pg_set_regex_collation(matcher->re.re_collation);
					is_collation_set = true;
				}
				co = GETCOLOR(d->cm, c);
			}
			state = follow_transition(matcher, state, co, &err);
		}
	}

	state = follow_transition(matcher, state, d->cnfa->eos[1], &err);
	if (err != REG_OKAY)
		return err;
	return (state->flags & POSTSTATE) ? REG_OKAY : REG_NOMATCH;
}

/* Return the search DFA if it is persistent and decides whether we match. */
static inline struct dfa *
get_exact_search_dfa(RegexMatcher *matcher)
{
	if ((matcher->g->info & REG_UBACKREF) || (matcher->g->cflags & REG_EXPECT))
		return NULL;
	return get_persistent_dfa(matcher, 0, &matcher->g->search);
}

/*
 * pg_regmatcher_test - test whether a string in the database encoding matches
 *
 * Returns a regexec code.
 */
int
pg_regmatcher_test(RegexMatcher *matcher, const char *data, int length,
				   int64 *work_limit)
{
	struct dfa *d = get_exact_search_dfa(matcher);
	int			result = REG_MIXED;

	matcher->work_limit = work_limit;
	if (d != NULL && length < MAX_SUBJECT_LENGTH)
		result = search_bytes(matcher, d, data, length);

	if (result == REG_MIXED)
	{
		RegexSubject subject;

		pg_regsubject_init(&subject, data, length);
		subject.work_limit = work_limit;
		result = pg_regmatcher_exec(matcher, &subject, 0, 0, NULL);
		pg_regsubject_free(&subject);
	}
	return result;
}

/*
 * Advance the tests whose indexes are in group[] by STEP_LENGTH bytes, or if
 * is_last by the fewer bytes that they have left.  An index may be repeated.
 *
 * Each transition must wait for the one before, so we interleave those of
 * several strings, with no branch that depends on the data.
 */
static pg_attribute_always_inline void
advance_group(const uint16 *colors, RegexTest *tests, const uint16 *group,
			  bool is_last)
{
	unsigned char padded[GROUP_SIZE][2 * STEP_LENGTH] = {{0}};
	const unsigned char *bytes[GROUP_SIZE];
	int			offsets[GROUP_SIZE];
	RegexState *states[STEP_LENGTH + 1][GROUP_SIZE];
	RegexState *a = states[0][0] = tests[group[0]].state;
	RegexState *b = states[0][1] = tests[group[1]].state;
	RegexState *c = states[0][2] = tests[group[2]].state;
	RegexState *d = states[0][3] = tests[group[3]].state;

	StaticAssertStmt(GROUP_SIZE == 4, "the loop is unrolled for four strings");

	for (int n = 0; n < GROUP_SIZE; n++)
	{
		RegexTest  *test = &tests[group[n]];

		offsets[n] = test->offset;
		bytes[n] = (const unsigned char *) test->data + test->offset;
		if (is_last)
		{
			memcpy(padded[n], test->data + test->length - STEP_LENGTH, STEP_LENGTH);
			bytes[n] = padded[n] + STEP_LENGTH - (test->length - test->offset);
		}
	}

	for (int i = 0; i < STEP_LENGTH; i++)
	{
		a = a->next[colors[bytes[0][i]]];
		b = b->next[colors[bytes[1][i]]];
		c = c->next[colors[bytes[2][i]]];
		d = d->next[colors[bytes[3][i]]];
		states[is_last ? i + 1 : 0][0] = a;
		states[is_last ? i + 1 : 0][1] = b;
		states[is_last ? i + 1 : 0][2] = c;
		states[is_last ? i + 1 : 0][3] = d;
	}

	for (int n = 0; n < GROUP_SIZE; n++)
	{
		RegexTest  *test = &tests[group[n]];

		test->state = states[is_last ? test->length - offsets[n] : 0][n];
		test->offset = offsets[n] + STEP_LENGTH;
	}
}

/* Call advance_group() for "count" indexes, which are padded to whole groups. */
static pg_attribute_always_inline void
advance_groups(const uint16 *colors, RegexTest *tests, uint16 *indexes,
			   int count, bool is_last)
{
	for (int n = count; n % GROUP_SIZE != 0; n++)
		indexes[n] = indexes[count - 1];
	for (int n = 0; n < count; n += GROUP_SIZE)
		advance_group(colors, tests, &indexes[n], is_last);
}

/*
 * Advance some tests to the ends of their strings, by known transitions only.
 * running[] holds their indexes and GROUP_SIZE spare entries; it is overwritten.
 */
static void
advance_tests(RegexMatcher *matcher, RegexTest *tests, uint16 *running,
			  int nrunning)
{
	uint16	   *ending = palloc_array(uint16, nrunning + GROUP_SIZE);
	int			nending = 0;

	while (nrunning > 0)
	{
		int			nkept = 0;

		for (int n = 0; n < nrunning; n++)
		{
			uint16		index = running[n];
			RegexTest  *test = &tests[index];
			bool		is_running = !(test->state->flags & (DEADSTATE | POSTSTATE | UNKNOWNSTATE));
			bool		is_ending = test->length - test->offset <= STEP_LENGTH;

			running[nkept] = index;
			nkept += is_running & !is_ending;
			ending[nending] = index;
			nending += is_running & is_ending;
		}
		nrunning = nkept;
		advance_groups(matcher->byte_colors, tests, running, nrunning, false);
	}
	advance_groups(matcher->byte_colors, tests, ending, nending, true);
	pfree(ending);
}

/*
 * pg_regmatcher_test_many - pg_regmatcher_test() for many short strings
 */
void
pg_regmatcher_test_many(RegexMatcher *matcher, RegexTest *tests, int count,
						int64 *work_limit)
{
	struct dfa *d = get_exact_search_dfa(matcher);
	RegexState *prestate = (d && d->prestate) ? d->prestate : matcher->unknown;
	color		bos = d ? d->cnfa->bos[1] : WHITE;
	color		eos = d ? d->cnfa->eos[1] : WHITE;
	uint16	   *running = palloc_array(uint16, count + GROUP_SIZE);
	int			nrunning = 0;

	assert(count <= PG_UINT16_MAX);
	for (int n = 0; n < count; n++)
	{
		RegexTest  *test = &tests[n];
		int			candidate;

		assert(test->length < MAX_SUBJECT_LENGTH);
		test->offset = pg_regfilter_skip(matcher->filter, test->data, test->length,
										 0, &candidate);
		if (test->offset < 0)
			test->state = matcher->dead;
		else
		{
			const unsigned char *bytes = (const unsigned char *) test->data;

			test->state = prestate->next[test->offset == 0 ? bos :
										 matcher->byte_colors[bytes[test->offset - 1]]];
			running[nrunning++] = n;
		}
	}

	advance_tests(matcher, tests, running, nrunning);

	nrunning = 0;
	for (int n = 0; n < count; n++)
	{
		int			flags = tests[n].state->next[eos]->flags;

		tests[n].result = (flags & POSTSTATE) ? REG_OKAY : REG_NOMATCH;
		running[nrunning] = n;
		nrunning += (flags & UNKNOWNSTATE) != 0;
	}

	/* This can discard states, so it must come after we are done with them. */
	for (int n = 0; n < nrunning; n++)
	{
		RegexTest  *test = &tests[running[n]];

		test->result = pg_regmatcher_test(matcher, test->data, test->length,
										  work_limit);
	}
	pfree(running);
}

/* Are all the bytes from 1 to 127? */
static inline bool
is_ascii_string(const unsigned char *bytes, int length)
{
	const int	chunk_size = sizeof(Vector8);

	if (length >= chunk_size)
		return is_valid_ascii(bytes, length - length % chunk_size) &&
			is_valid_ascii(bytes + length - chunk_size, chunk_size);

	for (int i = 0; i < length; i++)
	{
		if (bytes[i] == 0 || IS_HIGHBIT_SET(bytes[i]))
			return false;
	}
	return true;
}

/* Convert ASCII to chrs, in blocks of a fixed size that compilers vectorize. */
static void
widen_ascii(const unsigned char *pg_restrict bytes, chr *pg_restrict chars,
			int length)
{
	const int	block_size = 16;

	if (length < block_size)
	{
		for (int i = 0; i < length; i++)
			chars[i] = bytes[i];
		return;
	}

	for (int done = 0; done < length; done += block_size)
	{
		size_t		offset = Min(done, length - block_size);

		for (int i = 0; i < block_size; i++)
			chars[offset + i] = bytes[offset + i];
	}
}

/*
 * pg_regsubject_init - prepare to search a string in the database encoding
 */
void
pg_regsubject_init(RegexSubject *subject, const char *data, int length)
{
	subject->data = data;
	subject->nchars = length;
	subject->chars = NULL;
	subject->work_limit = NULL;
	subject->is_ascii = length < MAX_SUBJECT_LENGTH &&
		is_ascii_string((const unsigned char *) data, length);

	if (!subject->is_ascii)
	{
		subject->chars = palloc_array(chr, length + 1);
		subject->nchars = pg_mb2wchar_with_len(data, subject->chars, length);
	}
}

/*
 * pg_regsubject_free - free what was allocated for a subject
 */
void
pg_regsubject_free(RegexSubject *subject)
{
	if (subject->chars != NULL && subject->chars != subject->buffer)
		pfree(subject->chars);
}

/*
 * pg_regmatcher_exec - like pg_regexec() with no details and no flags
 *
 * search_start and the results are character indexes.
 */
int
pg_regmatcher_exec(RegexMatcher *matcher, RegexSubject *subject,
				   int search_start, int nmatch, regmatch_t *pmatch)
{
	if (subject->is_ascii && search_start < subject->nchars)
	{
		int			candidate;

		search_start = pg_regfilter_skip(matcher->filter, subject->data,
										 subject->nchars, search_start,
										 &candidate);
		if (search_start < 0)
			return REG_NOMATCH;
	}

	if (subject->chars == NULL)
	{
		subject->chars = subject->nchars <= lengthof(subject->buffer) ?
			subject->buffer : palloc_array(chr, subject->nchars + 1);
		widen_ascii((const unsigned char *) subject->data, subject->chars,
					subject->nchars);
	}

	matcher->work_limit = subject->work_limit;
	return execregex(&matcher->re, matcher, subject->chars, subject->nchars,
					 search_start, NULL, nmatch, pmatch, 0);
}
