/*-------------------------------------------------------------------------
 *
 * batch_form.c
 *	  Form minimal tuples from the columns of a batch.
 *
 * Getting a row as a slot deforms it a second time, and heap_form_minimal_tuple()
 * then makes three passes over all attributes, including the omitted ones.  Here
 * one pass over the included columns writes into a buffer of fixed size.  That
 * covers fixed-length values and varlenas with short headers.  For any other row
 * the caller must use the slot.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_form.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_form.h"

typedef struct BatchFormedColumn
{
	int			attnum;			/* in the tuple, from zero */
	int			input_column;
	BatchKind	kind;
	CompactAttribute attr;
	bool		packs_datums;
	const BatchVector *vector;	/* for the current batch */
} BatchFormedColumn;

struct BatchFormer
{
	TupleDesc	desc;
	uint64		batch_id;		/* that the vectors are for */
	bool		has_flags;		/* may any of those have flags? */
	bits8	   *bitmap;			/* of the attributes that are included */
	MinimalTuple tuple;
	int			column_count;
	BatchFormedColumn columns[FLEXIBLE_ARRAY_MEMBER];
};

/*
 * Create a former of tuples of type "desc".  Their attribute n, from zero, is the
 * input's attribute input_attnums[n], or NULL if that is InvalidAttrNumber.
 * If packs_datums is false, no tuple is formed in which a Datum's header would be
 * shortened.  Returns NULL if vectors do not hold the values of one of the types.
 */
BatchFormer *
BatchFormerCreate(TupleDesc desc, const AttrNumber *input_attnums, bool packs_datums)
{
	BatchFormer *former = palloc0(offsetof(BatchFormer, columns) +
								  desc->natts * sizeof(BatchFormedColumn));
	Size		max_size = MAXALIGN(SizeofMinimalTupleHeader + BITMAPLEN(desc->natts));

	former->desc = desc;
	former->bitmap = palloc0(BITMAPLEN(desc->natts));
	for (int attnum = 0; attnum < desc->natts; attnum++)
	{
		BatchFormedColumn *column = &former->columns[former->column_count];
		BatchType	type;

		if (input_attnums[attnum] == InvalidAttrNumber)
			continue;
		if (!BatchLookUpType(TupleDescAttr(desc, attnum)->atttypid, &type) ||
			(type.kind == BATCH_RAW && type.typbyval) || type.typlen < -1)
			return NULL;

		column->attnum = attnum;
		column->input_column = input_attnums[attnum] - 1;
		column->kind = type.kind;
		column->attr = *TupleDescCompactAttr(desc, attnum);
		column->packs_datums = packs_datums;
		former->bitmap[attnum / 8] |= 1 << attnum % 8;
		former->column_count++;
		max_size += MAXIMUM_ALIGNOF + (type.typlen > 0 ? type.typlen : VARATT_SHORT_MAX);
	}
	former->tuple = palloc0(max_size);
	return former;
}

/* Write a fixed-length value after its padding, and return its end. */
static inline char *
write_fixed(char *data, const BatchFormedColumn *column, Size row)
{
	BatchValue	value = column->vector->values[row];
	int			attlen = column->attr.attlen;

	memset(data, 0, MAXIMUM_ALIGNOF);
	data = (char *) att_nominal_alignby(data, column->attr.attalignby);

	if (column->kind == BATCH_FLOAT && attlen == 4)
		*(float4 *) data = value.f;
	else if (column->kind != BATCH_INT && column->kind != BATCH_FLOAT)
		memcpy(data, value.p, attlen);
	else if (attlen == 8)
		memcpy(data, &value, sizeof(int64));
	else
		store_att_byval(data, Int32GetDatum(value.i), attlen);
	return data + attlen;
}

/* Write a varlena, and return its end, or NULL unless it gets a short header. */
static inline char *
write_varlena(char *data, const BatchFormedColumn *column, int row)
{
	const BatchVector *vector = column->vector;
	const char *value;
	Size		size;

	if (vector->origin != NULL)
		vector = BatchVectorGetOrigin(vector, &row);
	value = vector->values[row].p;

	if (vector->kind == BATCH_RAW && VARATT_IS_1B(value) && !VARATT_IS_1B_E(value))
	{
		size = VARSIZE_1B(value);
		memcpy(data, value, size);
		return data + size;
	}

	if (vector->kind == BATCH_BYTES)
		size = vector->sizes[row];
	else if (vector->kind == BATCH_RAW && column->packs_datums && VARATT_IS_4B_U(value))
	{
		size = VARSIZE_4B(value) - VARHDRSZ;
		value = VARDATA_4B(value);
	}
	else
		return NULL;

	if (!column->attr.attispackable || size + VARHDRSZ_SHORT > VARATT_SHORT_MAX)
		return NULL;
	SET_VARSIZE_SHORT(data, size + VARHDRSZ_SHORT);
	memcpy(data + VARHDRSZ_SHORT, value, size);
	return data + VARHDRSZ_SHORT + size;
}

#ifdef USE_ASSERT_CHECKING
/* Return whether former->tuple is what the row's slot would give. */
static bool
tuple_matches_slot(BatchFormer *former, BatchInput *input, int row)
{
	TupleTableSlot *slot = BatchGetSlot(input->producer, input->batch, row);
	int			natts = former->desc->natts;
	Datum	   *values = palloc0_array(Datum, natts);
	bool	   *isnull = memset(palloc_array(bool, natts), true, natts);
	MinimalTuple expected;
	bool		result;

	for (int n = 0; n < former->column_count; n++)
	{
		BatchFormedColumn *column = &former->columns[n];

		values[column->attnum] = slot_getattr(slot, column->input_column + 1,
											  &isnull[column->attnum]);
	}
	expected = heap_form_minimal_tuple(former->desc, values, isnull, 0);
	result = expected->t_len == former->tuple->t_len &&
		memcmp(expected, former->tuple, expected->t_len) == 0;
	pfree(expected);
	pfree(isnull);
	pfree(values);
	return result;
}
#endif

/*
 * Return the tuple for a committed row of the input that is no fallback row, or
 * NULL if it must be formed from the row's slot.  It is valid until the next call.
 */
MinimalTuple
BatchFormTuple(BatchFormer *former, BatchInput *input, int row)
{
	BatchFormedColumn *end = former->columns + former->column_count;
	MinimalTuple tuple = former->tuple;
	int			natts = former->desc->natts;
	uint16		infomask = former->column_count < natts ? HEAP_HASNULL : 0;
	Size		header_size = MAXALIGN(SizeofMinimalTupleHeader);
	char	   *data;

	/* Many batches need no tuple, so their columns are extracted only now. */
	if (unlikely(former->batch_id != input->rows.batch_id))
	{
		former->batch_id = input->rows.batch_id;
		former->has_flags = false;
		for (BatchFormedColumn *column = former->columns; column < end; column++)
		{
			column->vector = input->batch->ops->get_column(input->batch, column->input_column,
														   column->kind, &input->rows);
			former->has_flags |= BatchHasFlags(column->vector);
		}
	}

	for (BatchFormedColumn *column = former->columns; former->has_flags && column < end; column++)
	{
		if (column->vector->flags[row] & BATCH_FALLBACK)
			return NULL;
		if (column->vector->flags[row] & BATCH_NULL)
			infomask = HEAP_HASNULL;
	}

	tuple->t_bits[0] = 0;
	if (infomask & HEAP_HASNULL)
	{
		header_size = MAXALIGN(SizeofMinimalTupleHeader + BITMAPLEN(natts));
		if (natts > BITS_PER_BYTE)
		{
			memset((char *) tuple + header_size - MAXIMUM_ALIGNOF, 0, MAXIMUM_ALIGNOF);
			memcpy(tuple->t_bits, former->bitmap, BITMAPLEN(natts));
		}
		else
			tuple->t_bits[0] = former->bitmap[0];
	}

	data = (char *) tuple + header_size;
	for (BatchFormedColumn *column = former->columns; column < end; column++)
	{
		if (column->vector->flags[row] != 0)
			tuple->t_bits[column->attnum / 8] &= ~(1 << column->attnum % 8);
		else if (column->attr.attlen > 0)
			data = write_fixed(data, column, row);
		else if ((data = write_varlena(data, column, row)) != NULL)
			infomask |= HEAP_HASVARWIDTH;
		else
			return NULL;
	}

	tuple->t_len = data - (char *) tuple;
	tuple->t_infomask2 = natts;
	tuple->t_infomask = infomask;
	tuple->t_hoff = header_size + MINIMAL_TUPLE_OFFSET;
	Assert(tuple_matches_slot(former, input, row));
	return tuple;
}
