/*-------------------------------------------------------------------------
 *
 * batch_vector.h
 *	  Columns of a batch of rows, and the interface between plan nodes.
 *
 * See src/backend/executor/batch/README.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/batch_vector.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef BATCH_VECTOR_H
#define BATCH_VECTOR_H

#include "access/htup_details.h"
#include "executor/tuptable.h"
#include "utils/datenames.h"

/* The most rows in a batch. */
#define BATCH_MAX_ROWS		MaxHeapTuplesPerPage

/*
 * Loading the next page into the CPU's cache all at once would stall, so it is
 * spread over as many steps as the previous batch took.
 */
typedef struct BatchPrefetch
{
	const char *page;
	int			offset;			/* next to load; BLCKSZ or more if none */
	int			bytes_per_step;
	int			step_count;
} BatchPrefetch;

/* A subset of the rows of a batch. */
typedef struct SelectionVector
{
	uint64		batch_id;		/* from BatchNextId() */
	int			count;
	uint16	   *selected;		/* "count" row numbers, ascending */
	BatchPrefetch *prefetch;	/* or NULL */
} SelectionVector;

#define foreach_row(i, rows) \
	for (const uint16 *i##_next = (rows)->selected, *i##_end = i##_next + (rows)->count; \
		 i##_next != NULL; i##_next = NULL) \
		for (Size i; i##_next < i##_end && (i = *i##_next, true); i##_next++)

typedef union BatchValue
{
	int64		i;
	float8		f;
	const char *p;
} BatchValue;

/*
 * Narrow a selection down to the rows for which "condition" is 1, without a
 * branch.  The row numbers go into "space", which they may already be in.
 *
 * The address of each store depends on the conditions before it.  A processor
 * that has seen one selection read the stores of the last makes the loads wait
 * for those addresses, so we do the loads for four rows before their stores.
 */
#define BatchSelectIf(rows, space, i, condition) \
	do { \
		const uint16 *next_ = (rows)->selected; \
		int			remaining_ = (rows)->count; \
		uint16	   *kept_ = (space); \
		Size		count_ = 0; \
		Size		i; \
		\
		for (; remaining_ >= 4; remaining_ -= 4, next_ += 4) \
		{ \
			Size		row0_ = next_[0]; \
			Size		row1_ = next_[1]; \
			Size		row2_ = next_[2]; \
			Size		row3_ = next_[3]; \
			Size		index1_ = (i = row0_, count_ + (condition)); \
			Size		index2_ = (i = row1_, index1_ + (condition)); \
			Size		index3_ = (i = row2_, index2_ + (condition)); \
			Size		index4_ = (i = row3_, index3_ + (condition)); \
			\
			kept_[count_] = row0_; \
			kept_[index1_] = row1_; \
			kept_[index2_] = row2_; \
			kept_[index3_] = row3_; \
			count_ = index4_; \
		} \
		for (; remaining_ > 0; remaining_--) \
		{ \
			i = *next_++; \
			kept_[count_] = i; \
			count_ += (condition); \
		} \
		(rows)->selected = kept_; \
		(rows)->count = count_; \
	} while (0)

/* How a vector's values are represented. */
typedef enum BatchKind
{
	BATCH_INT,					/* i: integers, bool, enums, dates and times */
	BATCH_FLOAT,				/* f: float4 and float8 */
	BATCH_NUMERIC,				/* i / 10^scale; sizes[] has the display scale */
	BATCH_BYTES,				/* p, and sizes[] has the length: text, uuid */
	BATCH_RAW,					/* p: anything else, as it is stored */
} BatchKind;

/*
 * Flags of a value.  If any is set the value means nothing, but may be computed
 * with; a pointer is still safe to follow.
 */
#define BATCH_NULL			0x01
#define BATCH_FALLBACK		0x02	/* only the interpreter can compute it;
									 * overrides BATCH_NULL */

/* The largest scale of a BATCH_NUMERIC vector. */
#define BATCH_MAX_SCALE		18

/*
 * One value for each row of a batch.  The arrays are indexed by row number, and
 * are valid only for the rows that were selected when it was computed.
 */
typedef struct BatchVector
{
	BatchValue *values;
	int32	   *sizes;			/* see BatchKind; zero for integers */
	const uint8 *flags;			/* BatchNoFlags if it is known that all are 0 */
	int			scale;
	BatchKind	kind;
	int16		typlen;

	/*
	 * If "origin" is set, the values are taken from that vector, and a Datum
	 * must be too, so that a stored value keeps its header.
	 */
	const struct BatchVector *origin;
	const uint16 *origin_rows;	/* its row numbers; NULL if they are ours */
	const struct BatchVector *condition;	/* if set, and not true for a row, */
	const struct BatchVector *else_origin;	/* this replaces "origin" */
	bool		origin_if_same; /* only for rows with its pointer and size? */
} BatchVector;

/* Status bits of a row of a RowBatch. */
#define ROW_UNVERIFIED		0x01	/* committing it may reject it */
#define ROW_REJECTED		0x02	/* committing it has done so */
#define ROW_FALLBACK		0x04	/* it must be taken with get_slot */

typedef struct RowBatch RowBatch;

typedef struct RowBatchOps
{
	/*
	 * Return a column, numbered from zero, for a subset of batch->rows.  This
	 * has no visible effect.  Within a batch, the subset may only shrink from
	 * one call to the next.  A column of kind BATCH_NUMERIC or BATCH_BYTES
	 * may be returned as BATCH_RAW.
	 */
	const BatchVector *(*get_column) (RowBatch *batch, int column, BatchKind kind,
									  const SelectionVector *rows);

	/*
	 * Do all the visible work for the rows from batch->committed up to "end",
	 * selected or not, and advance batch->committed.  It stops short of "end"
	 * only if that work has changed the time zone.
	 */
	void		(*commit) (RowBatch *batch, int end);

	/*
	 * Return a committed row that was not rejected, as ExecProcNode() would
	 * have.  It is valid until the next call of commit or get_slot.  For a
	 * ROW_FALLBACK row this must be called exactly once, before a later row
	 * is committed.
	 */
	TupleTableSlot *(*get_slot) (RowBatch *batch, int row);
} RowBatchOps;

/*
 * Candidates for the next rows of a plan node.  It is valid until the node is
 * next called, which resumes after the last committed row.
 */
struct RowBatch
{
	const RowBatchOps *ops;
	SelectionVector rows;		/* the other rows are never output */
	int			committed;		/* rows before this one are committed */
	int			end;			/* one more than the last row number */
	DateNameSettings timezone;	/* that kernels have assumed */
	bool		runs_interpreter;	/* can commit evaluate expressions? */
	uint8		any_status;		/* union of status[] */
	uint8		status[BATCH_MAX_ROWS];
};

/* Room to copy a short by-reference Datum to; see BatchValueFromDatum(). */
#define BATCH_DATUM_BUFFER_SIZE 256

typedef struct BatchDeformer BatchDeformer;

/* batch_vector.c */
extern PGDLLIMPORT const uint8 BatchNoFlags[BATCH_MAX_ROWS];
extern PGDLLIMPORT int32 BatchZeroSizes[BATCH_MAX_ROWS];
extern PGDLLIMPORT const int64 BatchPowersOfTen[BATCH_MAX_SCALE + 1];
extern PGDLLIMPORT const char *const BatchPlaceholder;
extern uint64 BatchNextId(void);
extern void BatchSelectRange(SelectionVector *rows, int start, int end);
extern void BatchVectorInit(BatchVector *vector, BatchKind kind, int typlen);
extern const BatchVector *BatchGetFallbackVector(void);
extern BatchValue BatchValueFromDatum(const BatchVector *vector, Datum datum,
									  bool typbyval, char *buffer);
extern const BatchVector *BatchVectorGetOrigin(const BatchVector *vector, int *row);
extern Datum BatchVectorGetDatum(const BatchVector *vector, int row);

/* batch_deform.c */
extern BatchDeformer *BatchDeformerCreate(TupleDesc desc, HeapTupleHeader *headers);
extern const BatchVector *BatchDeformColumn(BatchDeformer *deformer, int attnum,
											BatchKind kind,
											const SelectionVector *rows);

/* utils/adt/numeric_batch.c */
extern bool numeric_to_scaled(Datum datum, int64 *value, int *scale);
extern Datum numeric_from_scaled(int64 value, int scale, int dscale);

static inline bool
BatchHasFlags(const BatchVector *vector)
{
	return vector->flags != BatchNoFlags;
}

/* Begin a RowBatch with the given rows, and no status bits. */
static inline void
BatchStart(RowBatch *batch, const SelectionVector *rows, int start, int end,
		   DateNameSettings timezone)
{
	Assert(start <= end && end <= BATCH_MAX_ROWS);
	if (batch->any_status != 0)
		memset(batch->status, 0, batch->end);
	batch->any_status = 0;
	batch->rows = *rows;
	batch->committed = start;
	batch->end = end;
	batch->timezone = timezone;
	batch->runs_interpreter = false;
}

static inline void
BatchSetStatus(RowBatch *batch, int row, uint8 status)
{
	Assert(row < batch->end);
	batch->status[row] |= status;
	batch->any_status |= status;
}

/* Call this before each loop over a batch that has work to do. */
static inline void
BatchPrefetchStep(BatchPrefetch *prefetch)
{
	int			end;
	int			offset;

	if (prefetch == NULL)
		return;
	end = Min(prefetch->offset + prefetch->bytes_per_step, BLCKSZ);
	for (offset = prefetch->offset; offset < end; offset += 64)
		pg_prefetch(prefetch->page + offset);
	prefetch->offset = offset;
	prefetch->step_count++;
}

/* Convert a Datum of a BATCH_INT type. */
static inline int64
BatchIntFromDatum(Datum datum, int typlen)
{
	return typlen == 1 ? DatumGetBool(datum) :
		typlen == 2 ? DatumGetInt16(datum) :
		typlen == 4 ? DatumGetInt32(datum) : DatumGetInt64(datum);
}

/*
 * Get the last eight bytes of a BATCH_BYTES value, padded in front with zeroes.  A
 * value always has something readable before it, such as a tuple header.
 */
static inline uint64
BatchLastBytes(const char *data, int length)
{
	static const uint8 masks[16] = {0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 255, 255,
	255, 255, 255, 255};
	uint64		word;
	uint64		mask;

	memcpy(&word, data + length - sizeof(word), sizeof(word));
	memcpy(&mask, masks + Min(length, 8), sizeof(mask));
	return word & mask;
}

/* Are two strings of bytes the same?  Most that differ do so at once. */
static inline bool
BatchBytesEqual(const char *a, int alength, const char *b, int blength)
{
	return alength == blength &&
		(alength == 0 ||
		 (a[0] == b[0] && (alength == 1 || memcmp(a, b, alength) == 0)));
}

#endif							/* BATCH_VECTOR_H */
