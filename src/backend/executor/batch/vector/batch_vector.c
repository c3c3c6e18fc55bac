/*-------------------------------------------------------------------------
 *
 * batch_vector.c
 *	  Vectors, and conversion between their values and Datums.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/vector/batch_vector.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_vector.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/uuid.h"

/* How far before a value kernels may read, to load a word at once. */
#define FRONT_PADDING	8

const uint8 BatchNoFlags[BATCH_MAX_ROWS];

/* sizes[] for vectors that have none.  It is never written. */
int32		BatchZeroSizes[BATCH_MAX_ROWS];

const int64 BatchPowersOfTen[BATCH_MAX_SCALE + 1] = {
	1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000,
	INT64CONST(10000000000), INT64CONST(100000000000), INT64CONST(1000000000000),
	INT64CONST(10000000000000), INT64CONST(100000000000000),
	INT64CONST(1000000000000000), INT64CONST(10000000000000000),
	INT64CONST(100000000000000000), INT64CONST(1000000000000000000)
};

/* What NULLs point to.  It passes for a short text or numeric, or a uuid. */
static const struct
{
	char		padding[FRONT_PADDING + 1];
	uint8		header;
	uint16		data[UUID_LEN / 2];
}			placeholder =

{
#ifdef WORDS_BIGENDIAN
	.header = 0x80 | 3,
#else
	.header = 3 << 1 | 0x01,
#endif
	.data = {0x8000}
};

const char *const BatchPlaceholder = (const char *) &placeholder.header;

/*
 * Return a batch ID that is greater than all earlier ones.
 */
uint64
BatchNextId(void)
{
	static uint64 last_id;

	return ++last_id;
}

/*
 * Select the rows from "start" up to "end".  rows->selected is then read-only.
 */
void
BatchSelectRange(SelectionVector *rows, int start, int end)
{
	static uint16 all_rows[BATCH_MAX_ROWS];

	Assert(start <= end && end <= BATCH_MAX_ROWS);
	if (unlikely(all_rows[1] == 0))
	{
		for (int row = 0; row < BATCH_MAX_ROWS; row++)
			all_rows[row] = row;
	}
	rows->selected = all_rows + start;
	rows->count = end - start;
}

/*
 * Allocate a vector's arrays in the current memory context.
 */
void
BatchVectorInit(BatchVector *vector, BatchKind kind, int typlen)
{
	memset(vector, 0, sizeof(BatchVector));
	vector->values = palloc0_array(BatchValue, BATCH_MAX_ROWS);
	vector->sizes = BatchZeroSizes;
	vector->flags = BatchNoFlags;
	vector->kind = kind;
	vector->typlen = typlen;
}

/*
 * Return a vector that can stand for any column, as all its rows fall back.
 */
const BatchVector *
BatchGetFallbackVector(void)
{
	static BatchValue values[BATCH_MAX_ROWS];
	static uint8 flags[BATCH_MAX_ROWS];
	static const BatchVector vector = {
		.values = values,
		.sizes = BatchZeroSizes,
		.flags = flags,
		.kind = BATCH_RAW,
		.typlen = -1,
	};

	if (flags[0] == 0)
	{
		for (int row = 0; row < BATCH_MAX_ROWS; row++)
		{
			values[row].p = BatchPlaceholder;
			flags[row] = BATCH_FALLBACK;
		}
	}
	return &vector;
}

/*
 * Convert a Datum to a value for a vector that is not decoded.
 *
 * Kernels read a few bytes before a value, so a short by-reference Datum is
 * copied to "buffer", of BATCH_DATUM_BUFFER_SIZE bytes.  A longer one follows a
 * chunk header or a tuple header, and is used in place.  So is any Datum if
 * "buffer" is NULL.
 */
BatchValue
BatchValueFromDatum(const BatchVector *vector, Datum datum, bool typbyval,
					char *buffer)
{
	BatchValue	value;

	Assert(vector->kind != BATCH_NUMERIC && vector->kind != BATCH_BYTES);

	if (vector->kind == BATCH_FLOAT)
		value.f = vector->typlen == 4 ? DatumGetFloat4(datum) :
			DatumGetFloat8(datum);
	else if (vector->kind == BATCH_INT)
		value.i = BatchIntFromDatum(datum, vector->typlen);
	else if (typbyval || vector->typlen == -2)
		value.p = BatchPlaceholder; /* only its being NULL can matter */
	else
	{
		Size		size = buffer ? datumGetSize(datum, false, vector->typlen) : 0;

		value.p = DatumGetPointer(datum);
		if (buffer != NULL && size <= BATCH_DATUM_BUFFER_SIZE - FRONT_PADDING)
			value.p = memcpy(buffer + FRONT_PADDING, value.p, size);
	}

	return value;
}

/*
 * Return the vector that a row's value originates from, and set *row to its row
 * number there.  The vector's kind is BATCH_RAW if the value is a stored one.
 */
const BatchVector *
BatchVectorGetOrigin(const BatchVector *vector, int *row)
{
	while (vector->origin != NULL)
	{
		const BatchVector *condition = vector->condition;

		if (vector->origin_if_same &&
			(vector->values[*row].p != vector->origin->values[*row].p ||
			 vector->sizes[*row] != vector->origin->sizes[*row]))
			break;
		if (condition != NULL &&
			(condition->flags[*row] != 0 || !condition->values[*row].i))
			vector = vector->else_origin;
		else
		{
			if (vector->origin_rows != NULL)
				*row = vector->origin_rows[*row];
			vector = vector->origin;
		}
	}
	return vector;
}

/*
 * Return the Datum for a row that has no flags.  It may be allocated in the
 * current memory context, or be valid only until the next batch.  A by-value
 * type must not be of kind BATCH_RAW.
 */
Datum
BatchVectorGetDatum(const BatchVector *vector, int row)
{
	BatchValue	value;

	Assert(vector->flags[row] == 0);
	if (vector->kind != BATCH_INT && vector->kind != BATCH_FLOAT)
		vector = BatchVectorGetOrigin(vector, &row);
	value = vector->values[row];

	switch (vector->kind)
	{
		case BATCH_INT:
			return vector->typlen == 8 ? Int64GetDatum(value.i) :
				Int32GetDatum(value.i);
		case BATCH_FLOAT:
			return vector->typlen == 8 ? Float8GetDatum(value.f) :
				Float4GetDatum(value.f);
		case BATCH_NUMERIC:
			return numeric_from_scaled(value.i, vector->scale, vector->sizes[row]);
		case BATCH_BYTES:
			if (vector->typlen == -1)
				return PointerGetDatum(cstring_to_text_with_len(value.p,
																vector->sizes[row]));
			break;
		case BATCH_RAW:
			break;
	}

	return PointerGetDatum(value.p);
}
