/*-------------------------------------------------------------------------
 *
 * batch_jsonb.c
 *	  Kernels for jsonb.
 *
 * A chain of operators builds no intermediate datums.  An expression of type internal
 * holds a JsonbRef for each row that has no flags: the data in values[], and the
 * entry in sizes[].  Only an encoder at the end makes a jsonb of that.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/kernel/batch_jsonb.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/string.h"
#include "executor/batch_decimal.h"
#include "utils/array_ref.h"
#include "utils/builtins.h"
#include "utils/jsonb_ref.h"

/* A path element with more bytes than this is unlikely to be an array index. */
#define MAX_INDEX_LENGTH	31

static inline JsonbRef
get_ref(const BatchExpr *expr, int n, Size row)
{
	JsonbRef	ref = {expr->args[n]->result.values[row].p, expr->args[n]->result.sizes[row]};

	return ref;
}

/* Set a row's result to a value if "found", and else to NULL. */
static inline void
set_ref(BatchExpr *expr, Size row, bool found, const JsonbRef *ref)
{
	if (likely(found))
	{
		expr->result.values[row].p = ref->data;
		expr->result.sizes[row] = ref->entry;
	}
	else
		BatchSetNull(expr, row);
}

/* Loop over the selected rows of a strict kernel that have no flags. */
#define foreach_unflagged_row(i, expr, rows) \
	foreach_costly_row(i, rows) \
		if (likely((expr)->result.flags[i] == 0))

/*
 * Find the values of stored datums.
 */
void
batch_jsonb_root(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_row(i, rows)
	{
		const char *stored = BatchGetInlineArgument(expr, 0, i, 4 * BLCKSZ);
		JsonbRef	ref;

		if (stored == NULL)
			continue;
		ref = JsonbRefFromDatum(stored);
		set_ref(expr, i, true, &ref);
	}
}

/*
 * "->" with a key.
 */
void
batch_jsonb_field(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchVector *keys = &expr->args[1]->result;

	foreach_unflagged_row(i, expr, rows)
	{
		JsonbRef	ref;

		set_ref(expr, i, JsonbRefGetField(get_ref(expr, 0, i), keys->values[i].p, keys->sizes[i],
										  &ref), &ref);
	}
}

/*
 * "->" with an index.
 */
void
batch_jsonb_element(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchValue *indexes = expr->args[1]->result.values;

	foreach_unflagged_row(i, expr, rows)
	{
		JsonbRef	ref;

		set_ref(expr, i, JsonbRefGetElementOrScalar(get_ref(expr, 0, i), indexes[i].i, &ref), &ref);
	}
}

/*
 * Advance *ref by one element of a path, which is a key or an index.  Returns false
 * if there is no such value, or after making the row fall back.
 */
static inline bool
follow_step(BatchExpr *expr, Size row, JsonbRef *ref, const char *step, int length)
{
	char		buffer[MAX_INDEX_LENGTH + 1];
	char	   *end;
	int			index;

	if (!(JsonbRefGetHeader(*ref) & JB_FARRAY))
		return JsonbRefGetField(*ref, step, length, ref);
	if (length == 1 && step[0] >= '0' && step[0] <= '9')
		return JsonbRefGetElement(*ref, step[0] - '0', ref);
	if (length > MAX_INDEX_LENGTH)
	{
		BatchSetFallback(expr, row);
		return false;
	}

	memcpy(buffer, step, length);
	buffer[length] = '\0';
	errno = 0;
	index = strtoint(buffer, &end, 10);
	return end != buffer && *end == '\0' && errno == 0 && JsonbRefGetElement(*ref, index, ref);
}

/*
 * One subscript, as text.
 */
void
batch_jsonb_subscript(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchVector *steps = &expr->args[1]->result;

	foreach_unflagged_row(i, expr, rows)
	{
		JsonbRef	ref = get_ref(expr, 0, i);

		set_ref(expr, i, follow_step(expr, i, &ref, steps->values[i].p, steps->sizes[i]), &ref);
	}
}

/*
 * "#>".
 */
void
batch_jsonb_path(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_costly_row(i, rows)
	{
		const char *stored = BatchGetInlineArgument(expr, 1, i, BLCKSZ);
		JsonbRef	ref = get_ref(expr, 0, i);
		bool		found = true;
		ArrayRef	path;

		if (stored == NULL)
			continue;

		/* For an empty path, the function returns its argument. */
		path = array_ref_from_datum(stored, -1);
		if (path.element_count == 0)
			BatchSetFallback(expr, i);
		while (found && path.index < path.element_count)
		{
			ArrayRefElement step = array_ref_next(&path);

			found = step.data != NULL && follow_step(expr, i, &ref, step.data, step.size);
		}
		set_ref(expr, i, found, &ref);
	}
}

/*
 * "?".
 */
void
batch_jsonb_has_key(BatchExpr *expr, const SelectionVector *rows)
{
	const BatchVector *keys = &expr->args[1]->result;

	foreach_unflagged_row(i, expr, rows)
		expr->result.values[i].i = JsonbRefHasKey(get_ref(expr, 0, i), keys->values[i].p,
												  keys->sizes[i]);
}

/*
 * "?|", or if kernel_arg is set "?&".  Both ignore NULL keys.
 */
void
batch_jsonb_has_keys(BatchExpr *expr, const SelectionVector *rows)
{
	bool		match_all = expr->kernel_arg;

	foreach_costly_row(i, rows)
	{
		const char *stored = BatchGetInlineArgument(expr, 1, i, BLCKSZ);
		bool		result = match_all;
		ArrayRef	keys;

		if (stored == NULL)
			continue;
		keys = array_ref_from_datum(stored, -1);
		while (result == match_all && keys.index < keys.element_count)
		{
			ArrayRefElement key = array_ref_next(&keys);

			if (key.data != NULL)
				result = JsonbRefHasKey(get_ref(expr, 0, i), key.data, key.size);
		}
		expr->result.values[i].i = result;
	}
}

/*
 * "@>".
 */
void
batch_jsonb_contains(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_unflagged_row(i, expr, rows)
	{
		JsonbRef	pattern = get_ref(expr, 1, i);

		if (JBE_OFFLENFLD(pattern.entry) <= JSONB_REF_MAX_PATTERN_SIZE)
			expr->result.values[i].i = JsonbRefContains(get_ref(expr, 0, i), pattern);
		else
			BatchSetFallback(expr, i);
	}
}

/*
 * "=", or if kernel_arg is set "<>".  Two containers fall back, unless they have
 * the same bytes or different headers.
 */
void
batch_jsonb_equal(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_unflagged_row(i, expr, rows)
	{
		JsonbRef	a = get_ref(expr, 0, i);
		JsonbRef	b = get_ref(expr, 1, i);
		bool		is_equal = JsonbRefGetHeader(a) == JsonbRefGetHeader(b);

		if (is_equal && !JBE_ISCONTAINER(a.entry))
			is_equal = JsonbRefEquals(a, b);
		else if (is_equal && !BatchBytesEqual(a.data, JBE_OFFLENFLD(a.entry),
											  b.data, JBE_OFFLENFLD(b.entry)))
			BatchSetFallback(expr, i);
		expr->result.values[i].i = is_equal ^ expr->kernel_arg;
	}
}

/* Decode a number.  Its varlena header need not be aligned. */
static inline bool
get_number(JsonbRef ref, Decimal *result)
{
	int			header_size = VARATT_IS_1B(ref.data) ? VARHDRSZ_SHORT : VARHDRSZ;

	Assert(JBE_ISNUMERIC(ref.entry));
	return decimal_from_payload(ref.data + header_size, JBE_OFFLENFLD(ref.entry) - header_size,
								result);
}

/*
 * The last step of "->>".
 */
void
batch_jsonb_to_text(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_row(i, rows)
	{
		JsonbRef	ref = get_ref(expr, 0, i);
		char	   *buffer;
		Decimal		number;

		if (expr->result.flags[i] != 0 || JBE_ISNULL(ref.entry))
		{
			BatchSetPlaceholder(expr, i);
			BatchSetNull(expr, i);
		}
		else if (likely(JBE_ISSTRING(ref.entry)))
		{
			expr->result.values[i].p = ref.data;
			expr->result.sizes[i] = JBE_OFFLENFLD(ref.entry);
		}
		else if (JBE_ISBOOL_TRUE(ref.entry))
			BatchStoreBytes(expr, i, "true", 4);
		else if (JBE_ISBOOL_FALSE(ref.entry))
			BatchStoreBytes(expr, i, "false", 5);
		else if (JBE_ISNUMERIC(ref.entry) && get_number(ref, &number) &&
				 (buffer = BatchAllocate(expr, DECIMAL_STRING_SIZE)) != NULL)
		{
			expr->result.values[i].p = buffer;
			expr->result.sizes[i] = BatchFormatDecimal(number, buffer);
		}
		else
		{
			/* A few bytes can stand for a number with 100,000 digits. */
			BatchSetFallbackByRef(expr, i);
		}
	}
}

/* Compute one row of batch_jsonb_to_decimal(). */
static inline bool
get_decimal(BatchExpr *expr, Size row, Decimal *result)
{
	JsonbRef	ref = get_ref(expr, 0, row);

	if (likely(JBE_ISNUMERIC(ref.entry)))
		return get_number(ref, result);
	if (JBE_ISNULL(ref.entry))
		BatchSetNull(expr, row);
	return expr->kernel_arg && JBE_ISSTRING(ref.entry) &&
		BatchParseDecimal(ref.data, JBE_OFFLENFLD(ref.entry), result);
}

/*
 * The first step of a cast to a number.  If kernel_arg is set, the cast is from
 * the result of "->>", and so takes strings too.
 */
void
batch_jsonb_to_decimal(BatchExpr *expr, const SelectionVector *rows)
{
	BatchDecimalLoop(expr, rows, get_decimal(expr, i, result));
}

/*
 * A cast to boolean.  kernel_arg is as for batch_jsonb_to_decimal().  Of a string
 * with one byte, parse_bool_with_len() may read two.
 */
void
batch_jsonb_to_bool(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_unflagged_row(i, expr, rows)
	{
		JsonbRef	ref = get_ref(expr, 0, i);
		bool		value = JBE_ISBOOL_TRUE(ref.entry);

		if (JBE_ISNULL(ref.entry))
			BatchSetNull(expr, i);
		else if (!JBE_ISBOOL(ref.entry) &&
				 !(expr->kernel_arg && JBE_ISSTRING(ref.entry) && JBE_OFFLENFLD(ref.entry) > 1 &&
				   parse_bool_with_len(ref.data, JBE_OFFLENFLD(ref.entry), &value)))
			BatchSetFallback(expr, i);
		expr->result.values[i].i = value;
	}
}

void
batch_jsonb_typeof(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_row(i, rows)
	{
		JsonbRef	ref = get_ref(expr, 0, i);
		JsonbValue	value;
		const char *name;

		if (expr->result.flags[i] != 0)
		{
			BatchSetPlaceholder(expr, i);
			continue;
		}
		value.type = JBE_ISSTRING(ref.entry) ? jbvString : JBE_ISNUMERIC(ref.entry) ? jbvNumeric :
			JBE_ISBOOL(ref.entry) ? jbvBool : JBE_ISNULL(ref.entry) ? jbvNull :
			JsonbRefGetHeader(ref) & JB_FOBJECT ? jbvObject : jbvArray;
		name = JsonbTypeName(&value);
		BatchStoreBytes(expr, i, name, strlen(name));
	}
}

void
batch_jsonb_array_length(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_unflagged_row(i, expr, rows)
	{
		uint32		header = JsonbRefGetHeader(get_ref(expr, 0, i));

		expr->result.values[i].i = header & JB_CMASK;
		if (!(header & JB_FARRAY))
			BatchSetFallback(expr, i);
	}
}

/*
 * The encoder.
 */
void
batch_jsonb_build(BatchExpr *expr, const SelectionVector *rows)
{
	foreach_row(i, rows)
	{
		JsonbRef	ref = get_ref(expr, 0, i);
		char	   *result;

		if (expr->result.flags[i] == 0 &&
			(result = BatchAllocate(expr, JsonbRefGetDatumSize(ref))) != NULL)
		{
			JsonbRefWriteDatum(ref, (Jsonb *) result);
			expr->result.values[i].p = result;
			continue;
		}
		BatchSetFallbackByRef(expr, i);
	}
}
