/*-------------------------------------------------------------------------
 *
 * tuplesortmerge.c
 *	  Merge sorted runs with a tournament tree on normalized keys.
 *
 * This is a tree of losers (Knuth, section 5.4.1).  With k inputs, nodes 1 to
 * k - 1 hold the loser of the match between their subtrees, input i is the leaf
 * k + i, and node 0 holds the overall winner.  Replacing the winner takes one
 * comparison for each level, where a heap takes two.  Nodes include the word of
 * the first key, so most matches need no other memory and no branch.  Later
 * keys are fetched when a match first needs them, and at most once per tuple.
 *
 * If one input keeps winning, as it does when keys repeat or the runs hardly
 * overlap, we find the runner-up.  Each following tuple of the winning input
 * then takes a single comparison, with the runner-up.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/utils/sort/tuplesortmerge.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/tuplesort_keys.h"

/* Consecutive wins of one input after which we look for the runner-up */
#define MIN_WIN_STREAK	3

typedef struct MergeKey
{
	uint64		word;
	Datum		value;
	bool		isnull;
} MergeKey;

typedef struct MergeInput
{
	SortTuple	tuple;			/* its current tuple, unless exhausted */
	bool		exhausted;
	int			nloaded;		/* number of valid entries in keys[] */
	MergeKey   *keys;
} MergeInput;

typedef struct MergeNode
{
	uint64		word;			/* of the first key; all ones if exhausted */
	uint64		input;			/* index in MergeTree.inputs */
} MergeNode;

struct MergeTree
{
	SortNormalizedKeys *keys;
	bool		single_word;	/* is one exact word the whole sort key? */
	int			max_inputs;
	int			ninputs;
	MergeInput *inputs;
	MergeNode  *nodes;
	int			win_streak;		/* counted only while matches are played */
	MergeNode	runner_up;		/* valid if win_streak >= MIN_WIN_STREAK */
};

/*
 * Create a tree for up to max_inputs runs, in the current memory context.
 */
MergeTree *
mergetree_create(SortNormalizedKeys *keys, int max_inputs)
{
	MergeTree  *tree = palloc0_object(MergeTree);
	MergeKey   *cache = palloc_array(MergeKey, max_inputs * keys->nkeys);

	/* We don't call comparetup, which is what enforces uniqueness. */
	Assert(!keys->layout.enforce_unique);

	tree->keys = keys;
	tree->single_word = keys->nkeys == 1 &&
		keys->keys[0].kind <= SORT_KEY_LAST_EXACT &&
		keys->layout.format != SORT_FORMAT_BTREE;
	tree->max_inputs = max_inputs;
	tree->inputs = palloc_array(MergeInput, max_inputs);
	tree->nodes = palloc_array(MergeNode, max_inputs);
	for (int i = 0; i < max_inputs; i++)
		tree->inputs[i].keys = cache + i * keys->nkeys;
	return tree;
}

static pg_attribute_always_inline void
cache_key(MergeTree *tree, MergeInput *input, int keyno, Datum value, bool isnull)
{
	SortNormalizedKey *key = &tree->keys->keys[keyno];

	input->keys[keyno].value = value;
	input->keys[keyno].isnull = isnull;
	input->keys[keyno].word = isnull ? key->null_word : sortkey_normalize(key, value, 0);
	input->nloaded = keyno + 1;
}

static pg_noinline void
load_key(MergeTree *tree, MergeInput *input, int keyno)
{
	bool		isnull;
	Datum		value = sortkey_fetch(tree->keys, keyno, &input->tuple, &isnull);

	Assert(input->nloaded == keyno);
	cache_key(tree, input, keyno, value, isnull);
}

/* Set an input's current tuple, or NULL at its end, and return its leaf. */
static pg_attribute_always_inline MergeNode
load_input(MergeTree *tree, int index, const SortTuple *tuple)
{
	MergeInput *input = &tree->inputs[index];
	MergeNode	leaf = {PG_UINT64_MAX, index};

	input->exhausted = (tuple == NULL);
	if (tuple != NULL)
	{
		/* Tuples that were read from tape are never abbreviated. */
		input->tuple = *tuple;
		cache_key(tree, input, 0, tuple->datum1, tuple->isnull1);
		leaf.word = input->keys[0].word;
	}
	return leaf;
}

/* Does the tuple of input "a" sort strictly before that of input "b"? */
static bool
input_precedes(MergeTree *tree, MergeInput *a, MergeInput *b)
{
	if (a->exhausted || b->exhausted)
		return !a->exhausted;

	for (int keyno = 0; keyno < tree->keys->nkeys; keyno++)
	{
		SortNormalizedKey *key = &tree->keys->keys[keyno];
		MergeKey   *akey = &a->keys[keyno];
		MergeKey   *bkey = &b->keys[keyno];
		int			result;

		if (a->nloaded == keyno)
			load_key(tree, a, keyno);
		if (b->nloaded == keyno)
			load_key(tree, b, keyno);

		if (akey->word != bkey->word)
			return akey->word < bkey->word;
		if (!akey->isnull && !bkey->isnull &&
			(sortkey_word_is_exact(key, akey->word, 0) ||
			 (key->kind == SORT_KEY_NUMERIC &&
			  sortkey_is_identical(key, akey->value, bkey->value))))
			continue;

		result = ApplySortComparator(akey->value, akey->isnull,
									 bkey->value, bkey->isnull, &key->ssup);
		if (result != 0)
			return result < 0;
	}

	return tree->keys->layout.format == SORT_FORMAT_BTREE &&
		ItemPointerCompare(&((IndexTuple) a->tuple.tuple)->t_tid,
						   &((IndexTuple) b->tuple.tuple)->t_tid) < 0;
}

static pg_attribute_always_inline bool
node_precedes(MergeTree *tree, MergeNode a, MergeNode b)
{
	if (likely(a.word != b.word))
		return a.word < b.word;

	/* The two extreme words can also stand for NULL, or an exhausted input. */
	if (tree->single_word && a.word != 0 && a.word != PG_UINT64_MAX)
		return false;
	return input_precedes(tree, &tree->inputs[a.input], &tree->inputs[b.input]);
}

/* Play all the matches of the subtree at "node", and return its winner. */
static MergeNode
build_subtree(MergeTree *tree, const SortTuple *tuples, int node)
{
	MergeNode	left;
	MergeNode	right;
	bool		right_wins;

	if (node >= tree->ninputs)
		return load_input(tree, node - tree->ninputs, &tuples[node - tree->ninputs]);

	CHECK_FOR_INTERRUPTS();
	left = build_subtree(tree, tuples, 2 * node);
	right = build_subtree(tree, tuples, 2 * node + 1);
	right_wins = node_precedes(tree, right, left);
	tree->nodes[node] = right_wins ? left : right;
	return right_wins ? right : left;
}

/*
 * Start a merge.  "tuples" has the first tuple of each run.  On return,
 * tuples[0] is the smallest, and the other elements are no longer needed.
 */
void
mergetree_build(MergeTree *tree, SortTuple *tuples, int count)
{
	Assert(count > 0 && count <= tree->max_inputs);

	tree->ninputs = count;
	tree->win_streak = 0;
	tree->nodes[0] = build_subtree(tree, tuples, 1);
	tuples[0] = tree->inputs[tree->nodes[0].input].tuple;
}

/* The runner-up is the best of those that lost directly to the winner. */
static void
find_runner_up(MergeTree *tree)
{
	int			node = (tree->ninputs + tree->nodes[0].input) / 2;

	Assert(node > 0);
	tree->runner_up = tree->nodes[node];
	while ((node /= 2) > 0)
	{
		if (node_precedes(tree, tree->nodes[node], tree->runner_up))
			tree->runner_up = tree->nodes[node];
	}
}

/*
 * Replace the smallest tuple with the next one of its run, or with NULL if the
 * run has ended.  The old tuple is not accessed, so it may have been freed.
 * *top is set to the new smallest tuple; it is undefined if none is left.
 */
void
mergetree_replace_top(MergeTree *tree, const SortTuple *tuple, SortTuple *top)
{
	MergeNode  *nodes = tree->nodes;
	uint64		previous_input = nodes[0].input;
	MergeNode	winner = load_input(tree, previous_input, tuple);

	CHECK_FOR_INTERRUPTS();

	if (tree->win_streak < MIN_WIN_STREAK ||
		node_precedes(tree, tree->runner_up, winner))
	{
		for (unsigned node = (tree->ninputs + previous_input) / 2; node > 0; node /= 2)
		{
			/* The outcome is unpredictable, so swap without a branch. */
			MergeNode	other = nodes[node];
			uint64		mask = -(uint64) node_precedes(tree, other, winner);
			uint64		word_change = (other.word ^ winner.word) & mask;
			uint64		input_change = (other.input ^ winner.input) & mask;

			nodes[node].word = other.word ^ word_change;
			nodes[node].input = other.input ^ input_change;
			winner.word ^= word_change;
			winner.input ^= input_change;
		}
		nodes[0].input = winner.input;

		tree->win_streak = (tree->win_streak + 1) *
			((winner.input == previous_input) & (tree->ninputs > 1));
		if (tree->win_streak >= MIN_WIN_STREAK)
			find_runner_up(tree);
	}

	*top = tree->inputs[winner.input].tuple;
}
