/*-------------------------------------------------------------------------
 *
 * tuplesortradix.c
 *	  Sort an array of SortTuples by radix, on normalized keys.
 *
 * We put the word of the first key (see tuplesort_keys.h) in datum1, and sort
 * on that.  Each group of tuples with equal words is then sorted in the same
 * way on what follows: the next bytes of a string, the next key, or the heap
 * TID.  A key is thus fetched only for tuples that tie on all earlier keys, and
 * not once per comparison.  Values that words cannot order are replaced by
 * their ranks in a dictionary if they are few, and are otherwise quicksorted.
 *
 * A radix sort leaves tuples with equal keys in another order than quicksort.
 * SQL does not specify that order, but applications notice when it changes.
 * So unless we are sorting a run, whose boundaries depend on work_mem anyway,
 * we check for tuples that are equal but distinguishable.  If there are any,
 * we give each tuple its rank, restore the input order, and quicksort on the
 * ranks.  Every comparison then has the same outcome as with the comparators,
 * and the result is the same, but the comparisons are much cheaper.
 *
 * While we work, srctape holds the tuple's index in the input, complemented if
 * the tuple is equal to its predecessor in the output.  In a pass-by-value
 * Datum sort, the otherwise unused "tuple" field holds the value.
 *
 * Working memory is not counted against work_mem.  It is limited by
 * SCRATCH_TUPLES and MAX_DICTIONARY_SIZE, to less than 1.5MB.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/utils/sort/tuplesortradix.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn_unstable.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/guc.h"
#include "utils/tuplesort_keys.h"

/* Arrays up to this size are sorted by insertion. */
#define MAX_INSERTION_TUPLES	16

/* Arrays up to this size are distributed through a buffer, others in place. */
#define SCRATCH_TUPLES			8192

/* Bits of the word that one distribution pass uses */
#define MAX_RADIX_BITS			11
#define IN_PLACE_RADIX_BITS		8

/* Strings with a longer common prefix are left to the comparator. */
#define MAX_STRING_OFFSET		256

/* Limits on a dictionary: tuples in all, tuples per entry, and entries */
#define MIN_DICTIONARY_TUPLES	32
#define MIN_DICTIONARY_REPEATS	3
#define MAX_DICTIONARY_SIZE		32768

typedef struct RadixSortState
{
	TuplesortPublic *base;
	SortNormalizedKeys *keys;
	SortTuple  *scratch;		/* for Min(count, SCRATCH_TUPLES) tuples */
	bool		keep_tie_order; /* must ties be in quicksort's order? */
	bool		needs_quicksort;	/* found ties whose order matters */
	bool		has_duplicates; /* found a violation of uniqueness */
} RadixSortState;

static void sort_by_key(RadixSortState *state, SortTuple *tuples, int count,
						int keyno);
static void sort_word_groups(RadixSortState *state, SortTuple *tuples,
							 int count, int keyno, int offset, bool exact);

/* Quicksort on the words in datum1 */
#define ST_SORT qsort_words
#define ST_ELEMENT_TYPE SortTuple
#define ST_COMPARE(a, b) \
	((a)->datum1 < (b)->datum1 ? -1 : (a)->datum1 > (b)->datum1)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Quicksort on the values in datum1, none of which is NULL */
#define ST_SORT qsort_values
#define ST_ELEMENT_TYPE SortTuple
#define ST_COMPARE(a, b, ssup) \
	ApplySortComparator((a)->datum1, false, (b)->datum1, false, (ssup))
#define ST_COMPARE_ARG_TYPE SortSupportData
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static inline void
swap_tuples(SortTuple *a, SortTuple *b)
{
	SortTuple	saved = *a;

	*a = *b;
	*b = saved;
}

static inline void
insertion_sort_words(SortTuple *tuples, int count)
{
	for (int i = 1; i < count; i++)
	{
		SortTuple	tuple;
		int			j = i;

		if (tuples[i - 1].datum1 <= tuples[i].datum1)
			continue;
		tuple = tuples[i];
		do
			tuples[j] = tuples[j - 1];
		while (--j > 0 && tuples[j - 1].datum1 > tuple.datum1);
		tuples[j] = tuple;
	}
}

/*
 * Move each tuple to bucket (datum1 - min) >> shift.  next[] has the start of
 * each bucket on entry, and its end on return.
 *
 * Each swap puts one tuple in its bucket.  We leave the tuple that we get in
 * exchange to a later round, so that consecutive swaps are independent.
 */
static void
distribute_in_place(SortTuple *tuples, int count, int *next, int nbuckets,
					uint64 min, int shift)
{
	int			ends[1 << IN_PLACE_RADIX_BITS];
	int			remaining = count;

	Assert(nbuckets <= lengthof(ends));
	for (int bucket = 0; bucket < nbuckets; bucket++)
		ends[bucket] = bucket + 1 < nbuckets ? next[bucket + 1] : count;

	while (remaining > 0)
	{
		for (int bucket = 0; bucket < nbuckets; bucket++)
		{
			int			end = ends[bucket];

			remaining -= end - next[bucket];
			for (int i = next[bucket]; i < end; i++)
			{
				CHECK_FOR_INTERRUPTS();
				swap_tuples(&tuples[i],
							&tuples[next[(tuples[i].datum1 - min) >> shift]++]);
			}
		}
	}
}

/*
 * Sort more than MAX_INSERTION_TUPLES tuples on their words, starting with the
 * most significant bits in which they differ.
 */
static void
radix_sort_words(SortTuple *tuples, int count, SortTuple *scratch)
{
	int			next[1 << MAX_RADIX_BITS];
	uint64		min = tuples[0].datum1;
	uint64		max = min;
	int			descents = 0;
	int			bits;
	int			shift;
	int			nbuckets;
	int			start = 0;
	int			largest = 0;

	check_stack_depth();

	for (int i = 1; i < count; i++)
	{
		uint64		word = tuples[i].datum1;

		CHECK_FOR_INTERRUPTS();
		min = Min(min, word);
		max = Max(max, word);
		descents += word < tuples[i - 1].datum1;
	}
	if (descents == 0)
		return;
	if (descents == count - 1)
	{
		for (int i = 0; i < count / 2; i++)
		{
			CHECK_FOR_INTERRUPTS();
			swap_tuples(&tuples[i], &tuples[count - 1 - i]);
		}
		return;
	}

	bits = count > SCRATCH_TUPLES ? IN_PLACE_RADIX_BITS :
		Min(pg_leftmost_one_pos32(count) + 2, MAX_RADIX_BITS);
	shift = Max(pg_leftmost_one_pos64(max - min) + 1 - bits, 0);
	nbuckets = ((max - min) >> shift) + 1;

	memset(next, 0, nbuckets * sizeof(int));
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		next[(tuples[i].datum1 - min) >> shift]++;
	}
	for (int bucket = 0; bucket < nbuckets; bucket++)
	{
		int			size = next[bucket];

		next[bucket] = start;
		start += size;
		largest = Max(largest, size);
	}

	if (count > SCRATCH_TUPLES)
		distribute_in_place(tuples, count, next, nbuckets, min, shift);
	else
	{
		for (int i = 0; i < count; i++)
			scratch[next[(tuples[i].datum1 - min) >> shift]++] = tuples[i];
		memcpy(tuples, scratch, count * sizeof(SortTuple));
	}
	if (shift == 0)
		return;

	/* Recurse into large buckets.  Adjacent small ones are sorted together. */
	start = 0;
	for (int bucket = 0; largest > MAX_INSERTION_TUPLES && bucket < nbuckets; bucket++)
	{
		int			first = bucket > 0 ? next[bucket - 1] : 0;

		if (next[bucket] - first > MAX_INSERTION_TUPLES)
		{
			insertion_sort_words(tuples + start, first - start);
			radix_sort_words(tuples + first, next[bucket] - first, scratch);
			start = next[bucket];
		}
	}
	insertion_sort_words(tuples + start, count - start);
}

static inline void
sort_words(RadixSortState *state, SortTuple *tuples, int count)
{
	if (count <= MAX_INSERTION_TUPLES)
		insertion_sort_words(tuples, count);
	else
		radix_sort_words(tuples, count, state->scratch);
}

/* Fetch a key that is known not to be NULL. */
static pg_attribute_always_inline Datum
fetch_value(RadixSortState *state, int keyno, const SortTuple *tuple)
{
	bool		isnull;
	Datum		value = sortkey_fetch(state->keys, keyno, tuple, &isnull);

	Assert(!isnull);
	return value;
}

/*
 * datum1 holds values of "key", except in tuples whose isnull1 is set, if
 * check_nulls.  If few values are distinct, replace each with its rank, which
 * is an exact word.  Otherwise return false, with nothing changed.
 */
static bool
rank_values(SortNormalizedKey *key, SortTuple *tuples, int count, bool check_nulls)
{
	int			limit = Min(count / MIN_DICTIONARY_REPEATS, MAX_DICTIONARY_SIZE - 1);
	uint32		mask;
	uint16	   *slots;			/* hash table of indexes in entries[] */
	SortTuple  *entries;		/* distinct values from index 1, in datum1 */
	int			nentries = 0;
	int			done;

	if (count < MIN_DICTIONARY_TUPLES)
		return false;
	mask = pg_nextpower2_32(limit) * 4 - 1;
	slots = palloc0_array(uint16, mask + 1);
	entries = palloc_array(SortTuple, limit + 1);

	/* Replace each value with the index of its entry. */
	for (done = 0; done < count; done++)
	{
		Datum		value = tuples[done].datum1;
		uint32		slot;

		CHECK_FOR_INTERRUPTS();
		if (check_nulls && tuples[done].isnull1)
			continue;

		slot = key->typbyval ? fasthash32((char *) &value, sizeof(value), 0) :
			fasthash32(DatumGetPointer(value), sortkey_get_size(key, value), 0);
		for (slot &= mask; slots[slot] != 0; slot = (slot + 1) & mask)
		{
			if (sortkey_is_identical(key, entries[slots[slot]].datum1, value))
				break;
		}
		if (slots[slot] == 0)
		{
			if (nentries == limit)
				break;
			slots[slot] = ++nentries;
			entries[nentries].datum1 = value;
			entries[nentries].srctape = nentries;
		}
		tuples[done].datum1 = slots[slot];
	}

	if (done == count)
	{
		uint16		rank = 1;

		/* Reuse slots[] for ranks.  Distinct values can still be equal. */
		qsort_values(entries + 1, nentries, &key->ssup);
		for (int i = 1; i <= nentries; i++)
		{
			CHECK_FOR_INTERRUPTS();
			if (i > 1 && key->ssup.comparator(entries[i - 1].datum1,
											  entries[i].datum1, &key->ssup) != 0)
				rank++;
			slots[entries[i].srctape] = rank;
		}
	}

	/* On failure, an identical value serves as well as the tuple's own. */
	for (int i = 0; i < done; i++)
	{
		Datum		index = tuples[i].datum1;

		CHECK_FOR_INTERRUPTS();
		if (!(check_nulls && tuples[i].isnull1))
			tuples[i].datum1 = done == count ? slots[index] : entries[index].datum1;
	}

	pfree(slots);
	pfree(entries);
	return done == count;
}

/*
 * Sort tuples from key "keyno" on, using the comparator for that key.  datum1
 * holds its values, none of which is NULL.
 */
static void
sort_by_comparator(RadixSortState *state, SortTuple *tuples, int count, int keyno)
{
	SortNormalizedKey *key = &state->keys->keys[keyno];
	int			start = 0;

	if (rank_values(key, tuples, count, false))
	{
		sort_word_groups(state, tuples, count, keyno, 0, true);
		return;
	}

	qsort_values(tuples, count, &key->ssup);
	if (keyno == state->keys->nkeys - 1 && !state->keep_tie_order &&
		state->keys->layout.format != SORT_FORMAT_BTREE)
		return;

	for (int i = 1; i <= count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (i < count &&
			key->ssup.comparator(tuples[i - 1].datum1, tuples[i].datum1, &key->ssup) == 0)
			continue;
		if (i - start > 1)
			sort_by_key(state, tuples + start, i - start, keyno + 1);
		start = i;
	}
}

/*
 * datum1 holds strings that are equal before "offset".  Return the length of
 * their common prefix, or -1 if that is too long or any of them is toasted.
 */
static int
find_common_prefix(SortTuple *tuples, int count, int offset)
{
	const char *first = NULL;
	int			length = MAX_STRING_OFFSET;

	for (int i = 0; i < count; i++)
	{
		Pointer		string = DatumGetPointer(tuples[i].datum1);
		const char *bytes;
		int			common = offset;

		CHECK_FOR_INTERRUPTS();
		if (VARATT_IS_EXTERNAL(string) || VARATT_IS_COMPRESSED(string))
			return -1;
		bytes = VARDATA_ANY(string);
		if (i == 0)
			first = bytes;
		length = Min(length, (int) VARSIZE_ANY_EXHDR(string));
		while (common < length && bytes[common] == first[common])
			common++;
		length = common;
	}
	return length < MAX_STRING_OFFSET ? length : -1;
}

/*
 * Sort tuples whose key "keyno" has the same inexact word at "offset".
 */
static void
sort_inexact_group(RadixSortState *state, SortTuple *tuples, int count,
				   int keyno, int offset)
{
	SortNormalizedKey *key = &state->keys->keys[keyno];
	int			nidentical = 1;

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		tuples[i].datum1 = fetch_value(state, keyno, &tuples[i]);
	}
	while (nidentical < count &&
		   sortkey_is_identical(key, tuples[0].datum1, tuples[nidentical].datum1))
	{
		CHECK_FOR_INTERRUPTS();
		nidentical++;
	}
	if (nidentical == count)
	{
		sort_by_key(state, tuples, count, keyno + 1);
		return;
	}

	if (key->kind == SORT_KEY_UUID)
		offset = sizeof(uint64);
	else if (key->kind == SORT_KEY_BYTES)
		offset = find_common_prefix(tuples, count, offset + SORT_WORD_STRING_BYTES);
	else
		offset = -1;
	if (offset < 0)
	{
		sort_by_comparator(state, tuples, count, keyno);
		return;
	}

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		tuples[i].datum1 = sortkey_normalize(key, tuples[i].datum1, offset);
	}
	sort_word_groups(state, tuples, count, keyno, offset, false);
}

/*
 * Sort tuples from key "keyno" on.  datum1 holds that key's words at "offset",
 * and still does on return.  "exact" is true if they are ranks.
 */
static void
sort_word_groups(RadixSortState *state, SortTuple *tuples, int count,
				 int keyno, int offset, bool exact)
{
	SortNormalizedKey *key = &state->keys->keys[keyno];

	check_stack_depth();
	sort_words(state, tuples, count);

	if ((exact || key->kind <= SORT_KEY_LAST_EXACT) &&
		keyno == state->keys->nkeys - 1 && !state->keep_tie_order &&
		state->keys->layout.format != SORT_FORMAT_BTREE)
		return;

	for (int start = 0, end; start < count; start = end)
	{
		Datum		word = tuples[start].datum1;

		CHECK_FOR_INTERRUPTS();
		for (end = start + 1; end < count && tuples[end].datum1 == word; end++)
			CHECK_FOR_INTERRUPTS();
		if (end - start == 1)
			continue;

		if (exact || sortkey_word_is_exact(key, word, offset))
			sort_by_key(state, tuples + start, end - start, keyno + 1);
		else
			sort_inexact_group(state, tuples + start, end - start, keyno, offset);

		for (int i = start; i < end; i++)
		{
			CHECK_FOR_INTERRUPTS();
			tuples[i].datum1 = word;
		}
	}
}

/* Sort index tuples with equal keys on their heap TIDs. */
static void
sort_by_heap_tid(RadixSortState *state, SortTuple *tuples, int count)
{
	SortTupleLayout *layout = &state->keys->layout;

	if (layout->enforce_unique)
	{
		bool		isnull = false;

		for (int keyno = 0; keyno < state->keys->nkeys && !isnull; keyno++)
			(void) sortkey_fetch(state->keys, keyno, &tuples[0], &isnull);
		if (!isnull || layout->nulls_not_distinct)
			state->has_duplicates = true;
	}

	for (int i = 0; i < count; i++)
	{
		ItemPointer tid = &((IndexTuple) tuples[i].tuple)->t_tid;

		CHECK_FOR_INTERRUPTS();
		tuples[i].datum1 = (uint64) ItemPointerGetBlockNumber(tid) << 16 |
			ItemPointerGetOffsetNumber(tid);
	}
	sort_words(state, tuples, count);
}

/* Could the caller tell apart two tuples whose keys are equal? */
static bool
tuples_differ(RadixSortState *state, SortTuple *a, SortTuple *b)
{
	MinimalTuple atuple = a->tuple;
	MinimalTuple btuple = b->tuple;

	if (state->keys->layout.format == SORT_FORMAT_DATUM)
		return !a->isnull1 &&
			!sortkey_is_identical(&state->keys->keys[0], PointerGetDatum(a->tuple),
								  PointerGetDatum(b->tuple));

	Assert(state->keys->layout.format == SORT_FORMAT_MINIMAL);
	return atuple->t_len != btuple->t_len ||
		memcmp((char *) atuple + MINIMAL_TUPLE_DATA_OFFSET,
			   (char *) btuple + MINIMAL_TUPLE_DATA_OFFSET,
			   atuple->t_len - MINIMAL_TUPLE_DATA_OFFSET) != 0;
}

/* Record that all keys of these tuples are equal. */
static void
mark_ties(RadixSortState *state, SortTuple *tuples, int count)
{
	for (int i = 1; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		Assert(tuples[i].srctape >= 0);
		tuples[i].srctape = ~tuples[i].srctape;
		if (!state->needs_quicksort)
			state->needs_quicksort = tuples_differ(state, &tuples[0], &tuples[i]);
	}
}

/*
 * The first "nnulls" tuples have NULL in key "keyno".  Move them to the end if
 * they belong there, sort them on the later keys, and return the other tuples.
 */
static SortTuple *
sort_nulls(RadixSortState *state, SortTuple *tuples, int count, int nnulls,
		   int keyno)
{
	SortNormalizedKey *key = &state->keys->keys[keyno];
	SortTuple  *nulls = tuples;

	if (!key->ssup.ssup_nulls_first)
	{
		for (int i = 0; i < Min(nnulls, count - nnulls); i++)
		{
			CHECK_FOR_INTERRUPTS();
			swap_tuples(&tuples[i], &tuples[count - 1 - i]);
		}
		nulls += count - nnulls;
	}
	if (nnulls > 1)
		sort_by_key(state, nulls, nnulls, keyno + 1);
	return key->ssup.ssup_nulls_first ? tuples + nnulls : tuples;
}

/*
 * Sort two or more tuples that are equal on all keys before "keyno", which is
 * not the first.  datum1 is overwritten.
 */
static void
sort_by_key(RadixSortState *state, SortTuple *tuples, int count, int keyno)
{
	SortNormalizedKey *key = &state->keys->keys[keyno];
	int			nnulls = 0;

	Assert(count > 1 && keyno > 0);
	if (keyno == state->keys->nkeys)
	{
		if (state->keys->layout.format == SORT_FORMAT_BTREE)
			sort_by_heap_tid(state, tuples, count);
		else if (state->keep_tie_order)
			mark_ties(state, tuples, count);
		return;
	}

	for (int i = 0; i < count; i++)
	{
		bool		isnull;
		Datum		value = sortkey_fetch(state->keys, keyno, &tuples[i], &isnull);

		CHECK_FOR_INTERRUPTS();
		if (isnull)
			swap_tuples(&tuples[nnulls++], &tuples[i]);
		else
			tuples[i].datum1 = key->kind == SORT_KEY_OPAQUE ? value :
				sortkey_normalize(key, value, 0);
	}
	if (nnulls > 0)
		tuples = sort_nulls(state, tuples, count, nnulls, keyno);
	count -= nnulls;

	if (count > 1 && key->kind == SORT_KEY_OPAQUE)
		sort_by_comparator(state, tuples, count, keyno);
	else if (count > 1)
		sort_word_groups(state, tuples, count, keyno, 0, false);
}

/*
 * Check for sorted input.  These are the comparisons that quicksort starts
 * with, so they raise the same error if a unique index has duplicates.
 */
static bool
is_presorted(Tuplesortstate *sortstate, SortNormalizedKey *key, SortTuple *tuples,
			 int count)
{
	TuplesortPublic *base = TuplesortstateGetPublic(sortstate);
	bool		use_words = key->kind <= SORT_KEY_LAST_EXACT &&
		base->sortKeys->abbrev_converter == NULL;
	bool		use_abbrevs = base->sortKeys->comparator == ssup_datum_unsigned_cmp;
	uint64		previous = 0;

	for (int i = 0; i < count; i++)
	{
		SortTuple  *tuple = &tuples[i];
		uint64		word = tuple->isnull1 ? key->null_word :
			use_words ? sortkey_normalize(key, tuple->datum1, 0) :
			use_abbrevs ? tuple->datum1 ^ key->reverse_mask : 1;

		CHECK_FOR_INTERRUPTS();
		if (word < previous)
			return false;
		if (word == previous && i > 0)
		{
			if (!use_words || tuple[-1].isnull1 != tuple->isnull1)
			{
				if (base->comparetup(tuple - 1, tuple, sortstate) > 0)
					return false;
			}
			else if (base->onlyKey == NULL &&
					 base->comparetup_tiebreak(tuple - 1, tuple, sortstate) > 0)
				return false;
		}
		previous = word;
	}
	return true;
}

/*
 * Replace datum1 with the word of the first key, or its null_word.  Sets *exact
 * if all words are exact.  Returns false if the key has no useful words.
 */
static bool
load_first_words(RadixSortState *state, SortTuple *tuples, int count, bool *exact)
{
	SortNormalizedKey *key = &state->keys->keys[0];
	SortSupport ssup = state->base->sortKeys;
	bool		abbreviated = ssup->abbrev_converter != NULL;
	bool		ranked = false;

	/* A collation's abbreviations take precedence over its comparator. */
	if (key->kind == SORT_KEY_OPAQUE && abbreviated &&
		ssup->comparator != ssup_datum_unsigned_cmp)
		return false;

	/* Other abbreviations are kept only if our words are made from them. */
	if (abbreviated && key->kind != SORT_KEY_OPAQUE &&
		!(key->kind == SORT_KEY_NUMERIC &&
		  ssup->abbrev_converter == key->abbreviator->abbrev_converter))
	{
		state->base->removeabbrev((Tuplesortstate *) state->base, tuples, count);
		abbreviated = false;
	}

	if (key->kind == SORT_KEY_OPAQUE && !abbreviated)
	{
		if (!rank_values(key, tuples, count, true))
			return false;
		ranked = true;
	}

	for (int i = 0; i < count; i++)
	{
		SortTuple  *tuple = &tuples[i];

		CHECK_FOR_INTERRUPTS();
		tuple->srctape = i;
		if (tuple->isnull1)
			tuple->datum1 = key->null_word;
		else if (abbreviated && key->kind == SORT_KEY_NUMERIC)
			tuple->datum1 = sortkey_normalize_numeric_abbrev(tuple->datum1) ^ key->reverse_mask;
		else if (abbreviated)
			tuple->datum1 ^= key->reverse_mask;
		else if (!ranked)
			tuple->datum1 = sortkey_normalize(key, tuple->datum1, 0);
	}
	*exact = ranked || key->kind <= SORT_KEY_LAST_EXACT;
	return true;
}

/*
 * The words in datum1 are exact, and are the whole sort key.  Is it best to
 * quicksort on them at once, because a radix sort would probably find ties?
 *
 * We sample the words that hash to one value, so that a word is sampled
 * together with its duplicates.  A wrong answer costs only time.
 */
static bool
prefer_quicksort(RadixSortState *state, SortTuple *tuples, int count)
{
	uint64		null_word = state->keys->keys[0].null_word;
	int			bits = Max(pg_ceil_log2_32(count / (SCRATCH_TUPLES / 2) + 1), 4);
	int			capacity = Min(count / 8, SCRATCH_TUPLES);
	SortTuple  *sample = state->scratch;
	int			nsampled = 0;
	int			nnulls = 0;
	uint64		min = PG_UINT64_MAX;
	uint64		max = 0;
	double		expected_ties;

	for (int i = 0; i < count; i++)
	{
		uint64		word = tuples[i].datum1;

		CHECK_FOR_INTERRUPTS();
		if (tuples[i].isnull1)
		{
			nnulls++;
			continue;
		}

		/* qsort_words() could not tell this value from NULL. */
		if (word == null_word)
			return false;
		min = Min(min, word);
		max = Max(max, word);
		if ((word * UINT64CONST(0x9E3779B97F4A7C15)) >> (64 - bits) == 0 &&
			nsampled < capacity)
			sample[nsampled++].datum1 = word;
	}
	if (nnulls > 1 || nsampled == capacity || nsampled < (count >> bits) / 2)
		return true;

	/* Uniformly random words might have ties, but too few for the sample. */
	expected_ties = (double) count * count / 2 / ((double) (max - min) + 1);
	if (expected_ties > 0.3 && expected_ties < (3 << bits))
		return true;

	qsort_words(sample, nsampled);
	for (int i = 1; i < nsampled; i++)
	{
		if (sample[i - 1].datum1 == sample[i].datum1)
			return true;
	}
	return false;
}

/*
 * Move each tuple back to the index in its srctape.  The first passes don't
 * follow the cycles of the permutation, so that their cache misses overlap.
 */
static void
restore_input_order(SortTuple *tuples, int count)
{
	for (int passes_left = 3; passes_left >= 0; passes_left--)
	{
		for (int i = 0; i < count; i++)
		{
			do
			{
				CHECK_FOR_INTERRUPTS();
				swap_tuples(&tuples[i], &tuples[tuples[i].srctape]);
			} while (passes_left == 0 && tuples[i].srctape != i);
		}
	}
}

/*
 * Put sorted tuples in the order that quicksort gives to their ties.  As on
 * entry, tuples with equal first keys have equal datum1 on return.
 */
static void
quicksort_by_rank(SortTuple *tuples, int count)
{
	Datum		previous_word = 0;
	uint64		word_rank = 0;
	uint64		tuple_rank = 0;

	for (int i = 0; i < count; i++)
	{
		SortTuple  *tuple = &tuples[i];

		CHECK_FOR_INTERRUPTS();
		if (tuple->srctape < 0)
			tuple->srctape = ~tuple->srctape;
		else
		{
			tuple_rank++;
			word_rank += tuple->datum1 != previous_word;
		}
		previous_word = tuple->datum1;
		tuple->datum1 = word_rank << 32 | tuple_rank;
	}

	restore_input_order(tuples, count);
	qsort_words(tuples, count);

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		tuples[i].datum1 = (uint64) tuples[i].datum1 >> 32;
	}
}

/* Sort tuples whose datum1 was set by load_first_words(). */
static void
sort_by_first_key(RadixSortState *state, SortTuple *tuples, int count, bool exact)
{
	SortTuple  *not_null = tuples;
	int			nnulls = 0;

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (tuples[i].isnull1)
			swap_tuples(&tuples[nnulls++], &tuples[i]);
	}
	if (nnulls > 0)
		not_null = sort_nulls(state, tuples, count, nnulls, 0);
	if (count - nnulls > 1)
		sort_word_groups(state, not_null, count - nnulls, 0, 0, exact);
}

/* Undo all changes to tuples that sort_by_first_key() has sorted. */
static void
restore_input(RadixSortState *state, SortTuple *tuples, int count)
{
	SortSupport ssup = state->base->sortKeys;

	restore_input_order(tuples, count);
	state->base->removeabbrev((Tuplesortstate *) state->base, tuples, count);
	for (int i = 0; i < count && ssup->abbrev_converter != NULL; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!tuples[i].isnull1)
			tuples[i].datum1 = ssup->abbrev_converter(tuples[i].datum1, ssup);
	}
}

/*
 * Sort "tuples", or return false if the caller should quicksort them instead.
 * Tuples with equal keys end up in quicksort's order, unless is_run.
 *
 * In sorted tuples, datum1 is the value in a pass-by-value Datum sort.  In any
 * other sort it is good only for the inequality test that abbreviated keys
 * allow; see tuplesort_gettupleslot().
 */
bool
tuplesort_radix_sort(Tuplesortstate *sortstate, SortNormalizedKeys *keys,
					 SortTuple *tuples, int count, bool is_run)
{
	TuplesortPublic *base = TuplesortstateGetPublic(sortstate);
	RadixSortState state = {
		.base = base,
		.keys = keys,
		.keep_tie_order = !is_run && keys->layout.format != SORT_FORMAT_BTREE,
	};
	bool		sorted;
	bool		exact;

	Assert(count >= RADIX_SORT_MIN_TUPLES);
	if (is_presorted(sortstate, &keys->keys[0], tuples, count))
		return true;

	if (!base->tuples)
	{
		for (int i = 0; i < count; i++)
		{
			CHECK_FOR_INTERRUPTS();
			tuples[i].tuple = DatumGetPointer(tuples[i].datum1);
		}

		/* Integers that are equal are indistinguishable. */
		if (keys->keys[0].kind < SORT_KEY_FLOAT4)
			state.keep_tie_order = false;
	}

	sorted = load_first_words(&state, tuples, count, &exact);
	if (sorted)
	{
		state.scratch = palloc_array(SortTuple, Min(count, SCRATCH_TUPLES));
		if (state.keep_tie_order && exact && keys->nkeys == 1 &&
			keys->layout.format == SORT_FORMAT_MINIMAL &&
			prefer_quicksort(&state, tuples, count))
			qsort_words(tuples, count);
		else
			sort_by_first_key(&state, tuples, count, exact);
		pfree(state.scratch);

		/* Let quicksort pick the duplicate to report, as it always has. */
		if (state.has_duplicates)
		{
			restore_input(&state, tuples, count);
			return false;
		}
		if (state.needs_quicksort)
			quicksort_by_rank(tuples, count);
		if (trace_sort)
			elog(LOG, "sorted %d tuples on normalized keys", count);
	}

	/* Only these sorts use datum1 from here on, and need zero for NULL. */
	if (keys->layout.format == SORT_FORMAT_DATUM ||
		base->sortKeys->abbrev_converter != NULL)
	{
		for (int i = 0; i < count; i++)
		{
			CHECK_FOR_INTERRUPTS();
			if (!base->tuples)
			{
				tuples[i].datum1 = PointerGetDatum(tuples[i].tuple);
				tuples[i].tuple = NULL;
			}
			else if (tuples[i].isnull1)
				tuples[i].datum1 = (Datum) 0;
		}
	}
	return sorted;
}
