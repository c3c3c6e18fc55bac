/*-------------------------------------------------------------------------
 *
 * batch_like.c
 *	  The kernel for LIKE.
 *
 * Percent signs divide a pattern into pieces.  Each piece matches a fixed number
 * of characters, so it is right to take the first match of each, with no
 * backtracking.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_like.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_kernel.h"
#include "mb/pg_wchar.h"
#include "utils/fmgrprotos.h"
#include "utils/text_search.h"

/* textlike() recurses for each percent sign, so it gets no longer patterns. */
#define MAX_RECURSIVE_LENGTH	100

typedef struct BatchPatternPiece
{
	const char *data;			/* a zero byte stands for an underscore */
	int			length;

	/* Its longest run of literal bytes, which is what is searched for. */
	int			literal_start;
	int			literal_length;
} BatchPatternPiece;

typedef struct BatchPattern
{
	bool		needs_ascii;	/* do its underscores match more than a byte? */
	int			count;			/* zero if the pattern is not usable; the
								 * outer pieces may be empty */
	BatchPatternPiece pieces[FLEXIBLE_ARRAY_MEMBER];
} BatchPattern;

/*
 * Can a LIKE pattern be matched with no risk of an error?
 */
bool
BatchPatternIsUsable(const char *pattern, int length)
{
	/* In other encodings, a match could start in the middle of a character. */
	if (pg_database_encoding_max_length() > 1 && GetDatabaseEncoding() != PG_UTF8)
		return false;

	for (int i = 0; i < length; i++)
	{
		if ((pattern[i] == '\\' && ++i == length) || pattern[i] == '\0')
			return false;
	}
	return length <= MAX_RECURSIVE_LENGTH || memchr(pattern, '_', length) == NULL;
}

/* Parse the pattern of a batch_like() expression into its cache context. */
static BatchPattern *
parse_pattern(BatchExpr *expr)
{
	const char *string = expr->args[1]->result.values[0].p;
	int			length = expr->args[1]->result.sizes[0];
	uint64		size = offsetof(BatchPattern, pieces);
	MemoryContext context;
	BatchPattern *pattern;
	char	   *data;

	for (int i = 0; i <= length; i++)
		size += i == length || string[i] == '%' ? sizeof(BatchPatternPiece) : 0;

	if (!BatchPatternIsUsable(string, length) ||
		(context = BatchReserveCache(expr, size + length)) == NULL)
		return MemoryContextAllocZero(BatchReserveCache(expr, 0),
									  offsetof(BatchPattern, pieces));

	pattern = MemoryContextAllocExtended(context, size + length,
										 MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	data = (char *) pattern + size;
	for (int i = 0; i <= length; i++)
	{
		BatchPatternPiece *piece = &pattern->pieces[pattern->count++];
		int			run_length = 0;

		for (piece->data = data; i < length && string[i] != '%'; i++)
		{
			bool		is_underscore = string[i] == '_';

			i += string[i] == '\\';
			data[piece->length++] = is_underscore ? '\0' : string[i];
			pattern->needs_ascii |= is_underscore && GetDatabaseEncoding() == PG_UTF8;
			run_length = is_underscore ? 0 : run_length + 1;
			if (run_length > piece->literal_length)
			{
				piece->literal_start = piece->length - run_length;
				piece->literal_length = run_length;
			}
		}
		data += piece->length;
	}

	return pattern;
}

/* Return whether a piece matches the piece->length bytes at "string". */
static inline bool
piece_matches(const BatchPatternPiece *piece, const char *string)
{
	if (piece->literal_length == piece->length)
		return BatchBytesEqual(string, piece->length, piece->data, piece->length);

	for (int n = 0; n < piece->length; n++)
	{
		if (piece->data[n] != '\0' && piece->data[n] != string[n])
			return false;
	}
	return true;
}

/* Return where the first match of a piece ends, or NULL if there is none. */
static inline const char *
find_piece(const BatchPatternPiece *piece, const char *string, const char *end)
{
	int			tail_length = piece->length - piece->literal_start - piece->literal_length;

	for (; end - string >= piece->length; string++)
	{
		if (piece->literal_length == 0)
			return string + piece->length;

		string = text_find_bytes(string - sizeof(uint64), string + piece->literal_start, end - tail_length,
								 piece->data + piece->literal_start, piece->literal_length);
		if (string == NULL)
			break;
		string -= piece->literal_start;
		if (piece->literal_length == piece->length || piece_matches(piece, string))
			return string + piece->length;
	}
	return NULL;
}

static inline bool
match_pattern(const BatchPattern *pattern, const char *string, int length)
{
	const BatchPatternPiece *head = &pattern->pieces[0];
	const BatchPatternPiece *tail = &pattern->pieces[pattern->count - 1];
	const char *end;

	if (head == tail)
		return length == head->length && piece_matches(head, string);
	if (length < head->length + tail->length)
		return false;

	end = string + length - tail->length;
	if (!piece_matches(head, string) || !piece_matches(tail, end))
		return false;

	string += head->length;
	for (const BatchPatternPiece *piece = head + 1; piece < tail && string != NULL; piece++)
		string = find_piece(piece, string, end);
	return string != NULL;
}

static bool
call_like(BatchExpr *expr, int row)
{
	Datum		string = BatchVectorGetDatum(&expr->args[0]->result, row);
	Datum		pattern = BatchVectorGetDatum(&expr->args[1]->result, row);

	return DatumGetBool(DirectFunctionCall2Coll(textlike, expr->collation,
												string, pattern));
}

/*
 * LIKE with a scalar pattern, or if kernel_arg is set NOT LIKE.
 */
void
batch_like(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *strings = expr->args[0]->result.values;
	const int32 *sizes = expr->args[0]->result.sizes;
	BatchValue *values = expr->result.values;
	bool		negate = expr->kernel_arg;
	const BatchPattern *pattern;

	if (BatchHasFlags(&expr->args[1]->result))
		return;

	if (expr->cache == NULL)
		expr->cache = parse_pattern(expr);
	pattern = expr->cache;

	foreach_costly_row(i, rows)
	{
		if (expr->result.flags[i] != 0)
			continue;
		if (pattern->count == 0)
			BatchSetFallback(expr, i);
		else if (pattern->needs_ascii && !text_is_ascii(strings[i].p, sizes[i]))
			values[i].i = call_like(expr, i) ^ negate;
		else
			values[i].i = match_pattern(pattern, strings[i].p, sizes[i]) ^ negate;
	}
}
