/*-------------------------------------------------------------------------
 *
 * batch_form.h
 *	  Form minimal tuples from the columns of a batch.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/executor/batch_form.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef BATCH_FORM_H
#define BATCH_FORM_H

#include "executor/batch_operator.h"

typedef struct BatchFormer BatchFormer;

extern BatchFormer *BatchFormerCreate(TupleDesc desc, const AttrNumber *input_attnums,
									  bool packs_datums);
extern MinimalTuple BatchFormTuple(BatchFormer *former, BatchInput *input, int row);

#endif							/* BATCH_FORM_H */
