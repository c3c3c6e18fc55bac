/*-------------------------------------------------------------------------
 *
 * batch_index.c
 *	  Decide whether an index scan can be read ahead.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_index.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/skey.h"
#include "access/transam.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "executor/batch_operator.h"
#include "utils/rel.h"

/*
 * Return whether fetching from a scan of "index" runs no user code and no
 * recheck, so that it can be done for later rows before earlier ones are used.
 */
bool
ExecIndexCanReadAhead(Relation index, ScanKey keys, int key_count)
{
	if (index->rd_rel->relam != BTREE_AM_OID)
		return false;

	/* Containers are compared by the functions of their elements' types. */
	for (int n = 0; n < IndexRelationGetNumberOfKeyAttributes(index); n++)
	{
		Oid			type = index->rd_opcintype[n];

		if (index->rd_opfamily[n] >= FirstGenbkiObjectId || type == RECORDOID ||
			(IsPolymorphicType(type) && type != ANYENUMOID))
			return false;
	}

	for (int n = 0; n < key_count; n++)
	{
		if ((keys[n].sk_flags & SK_ROW_HEADER) ||
			keys[n].sk_func.fn_oid >= FirstGenbkiObjectId)
			return false;
	}
	return true;
}
