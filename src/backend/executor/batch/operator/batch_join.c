/*-------------------------------------------------------------------------
 *
 * batch_join.c
 *	  The operator for the outer side of a hash join.
 *
 * This takes the place of fetching an outer tuple in nodeHashjoin.c.  It reads
 * batches from the outer plan or from a spill file, hashes their keys, and has
 * batch_join_pairs.c pair them with inner tuples.  The pairs go through the
 * join's filter, and are returned as a batch or row by row.
 *
 * An outer row that kernels cannot decide on is handed to nodeHashjoin.c when its
 * turn comes, so rows come out in the same order.  That file also builds the
 * table, moves between the join's batches, and returns unmatched inner tuples.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/backend/executor/batch/operator/batch_join.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/batch_join.h"
#include "executor/execExpr.h"
#include "executor/execScanPoll.h"
#include "executor/nodeHash.h"
#include "executor/nodeHashjoin.h"
#include "miscadmin.h"

/* With more tuples than this, prefetching repays probing a second time. */
#define LARGE_TABLE		50000

typedef struct BatchJoin
{
	BatchState	state;
	BatchJoinWork *work;		/* while there is a program */
	TupleTableSlot *file_slot;	/* for reading spill files; made on demand */
	bool		file_has_ended; /* after the current outer batch? */

	/* The filter's output for the current pairs, or NULL. */
	RowBatch   *output;
	bool		returns_rows;
} BatchJoin;

/*
 * Return the step of "hash" that hashes key number keyno.  The catalogs may no
 * longer have its function.
 */
static ExprEvalStep *
get_hash_step(ExprState *hash, int keyno)
{
	for (ExprEvalStep *step = hash->steps;; step++)
	{
		Assert(step < hash->steps + hash->steps_len);

		switch (ExecEvalStepOp(hash, step))
		{
			case EEOP_HASHDATUM_FIRST:
			case EEOP_HASHDATUM_FIRST_STRICT:
			case EEOP_HASHDATUM_NEXT32:
			case EEOP_HASHDATUM_NEXT32_STRICT:
				if (keyno-- == 0)
					return step;
				break;
			default:
				break;
		}
	}
}

/* Compile a list of clauses into *result.  Returns false if any fails. */
static bool
compile_clauses(BatchCompiler *compiler, List *clauses, List **result)
{
	foreach_ptr(Expr, clause, clauses)
	{
		BatchExpr  *expr = BatchCompile(compiler, clause);

		if (expr == NULL)
			return false;
		*result = lappend(*result, expr);
	}
	return true;
}

static bool
compile_join(BatchState *state, BatchCompiler *compiler)
{
	HashJoinState *node = castNode(HashJoinState, state->node);
	HashJoin   *plan = (HashJoin *) node->js.ps.plan;
	JoinType	jointype = node->js.jointype;
	BatchJoinWork *work = ((BatchJoin *) state)->work = palloc0_object(BatchJoinWork);

	state->input = &work->outer;
	work->node = node;
	work->fills_outer = node->hj_NullInnerTupleSlot != NULL;
	work->stops_at_match = node->js.single_match || jointype == JOIN_ANTI;
	work->takes_first_candidate = work->stops_at_match && node->js.joinqual == NULL;

	/* In these cases, a pair that fails the join filter is simply dropped. */
	work->checks_joinqual = jointype != JOIN_INNER &&
		!(jointype == JOIN_SEMI && work->takes_first_candidate);

	compiler->input = &work->outer.batch;
	work->key_count = list_length(plan->hashkeys);
	work->keys = palloc_array(BatchKey, work->key_count);
	for (int n = 0; n < work->key_count; n++)
	{
		ExprEvalStep *step = get_hash_step(node->hj_OuterHash, n);
		ExprEvalOp	opcode = ExecEvalStepOp(node->hj_OuterHash, step);

		/* We drop NULL keys, which an operator that is not strict can match. */
		if (!work->fills_outer &&
			(opcode == EEOP_HASHDATUM_FIRST || opcode == EEOP_HASHDATUM_NEXT32))
			return false;

		if (!BatchKeyInit(&work->keys[n], compiler,
						  BatchCompile(compiler, list_nth(plan->hashkeys, n)),
						  step->d.hashdatum.finfo,
						  list_nth_oid(plan->hashcollations, n)))
			return false;
	}

	/* Which pairs a right semijoin examines depends on the earlier ones. */
	BatchJoinInitPairs(work);
	compiler->input = &work->pairs_pointer;
	compiler->inner_input = &work->inner_pointer;
	if (jointype == JOIN_RIGHT_SEMI ||
		!compile_clauses(compiler, plan->hashclauses, &work->hashclauses) ||
		(work->checks_joinqual &&
		 !compile_clauses(compiler, plan->join.joinqual, &work->joinqual)))
	{
		/* We can still drop the rows that have no candidate. */
		work->hashclauses = NIL;
		return !work->fills_outer;
	}

	work->filter = BatchFilterCreate(&node->js.ps, compiler,
									 &node->js.ps.ps_ExprContext->ecxt_outertuple,
									 &work->inner_pointer);
	if (!work->checks_joinqual)
		BatchFilterAddQual(work->filter, compiler, plan->join.joinqual, node->js.joinqual, 1);
	BatchFilterAddQual(work->filter, compiler, plan->join.plan.qual, node->js.ps.qual, 2);
	BatchFilterAddProjection(work->filter, compiler);
	return true;
}

static void
reset_join(BatchState *state)
{
	BatchJoin  *join = (BatchJoin *) state;

	join->output = NULL;
	join->file_has_ended = false;
}

/* Hash a batch from the outer plan.  Drop the rows that a NULL key excludes. */
static void
hash_outer_rows(BatchJoinWork *work)
{
	BatchInput *outer = &work->outer;

	for (int n = 0; n < work->key_count; n++)
		BatchInputEval(outer, work->keys[n].expr);

	for (int n = 0; n < work->key_count && !work->fills_outer; n++)
	{
		const BatchVector *key = &work->keys[n].expr->result;

		if (BatchHasFlags(key))
			BatchSelectIf(&outer->rows, outer->selected, i,
						  (key->flags[i] == 0) | outer->fallback[i]);
	}
	BatchHashKeys(work->keys, work->key_count, 0, &outer->rows, work->hashes);
}

/* Return whether a hash value belongs to a later batch of the join. */
static inline bool
is_in_other_batch(HashJoinTable table, uint32 hash)
{
	int			bucketno;
	int			batchno;

	ExecHashGetBucketAndBatch(table, hash, &bucketno, &batchno);
	return batchno != table->curbatch &&
		(!table->skewEnabled || ExecHashGetSkewBucket(table, hash) == INVALID_SKEW_BUCKET_NO);
}

/* Probe the table for an outer batch that has been hashed. */
static void
probe_table(BatchJoinWork *work)
{
	HashJoinTable table = work->node->hj_HashTable;
	BatchInput *outer = &work->outer;

	work->postponed_count = work->next_postponed = 0;
	if (table->nbatch > 1 && table->parallel_state == NULL)
	{
		bool		is_postponed[BATCH_MAX_ROWS];

		foreach_row(i, &outer->rows)
		{
			is_postponed[i] = !outer->fallback[i] && is_in_other_batch(table, work->hashes[i]);
			work->postponed[work->postponed_count] = i;
			work->postponed_count += is_postponed[i];
		}
		BatchSelectIf(&outer->rows, outer->selected, i, !is_postponed[i]);
	}
	BatchJoinFindCandidates(work);
}

/*
 * Make an outer batch from the current spill file.  Returns false at its end.
 */
static bool
read_spill_file(BatchJoin *join)
{
	BatchJoinWork *work = join->work;
	HashJoinState *node = work->node;
	TupleTableSlot *outer_slot = node->hj_OuterTupleSlot;
	int			count = 0;

	if (work->file_source == NULL)
	{
		MemoryContext oldcontext = MemoryContextSwitchTo(node->js.ps.state->es_query_cxt);

		if (join->file_slot == NULL)
			join->file_slot = ExecInitExtraTupleSlot(node->js.ps.state,
													 outer_slot->tts_tupleDescriptor,
													 &TTSOpsMinimalTuple);
		MemoryContextSwitchTo(join->state.program->context);
		work->file_source = BatchCopySourceCreate(join->file_slot, outer_slot);
		MemoryContextSwitchTo(oldcontext);
	}

	/*
	 * The usual slot is of the outer plan's kind, and would deform each
	 * tuple.
	 */
	node->hj_OuterTupleSlot = join->file_slot;
	while (!join->file_has_ended)
	{
		TupleTableSlot *slot = ExecHashJoinNextOuter(node, &work->hashes[count]);

		if ((join->file_has_ended = TupIsNull(slot)))
			break;
		count++;
		if (!BatchCopySourceAdd(work->file_source))
			break;
	}
	node->hj_OuterTupleSlot = outer_slot;

	if (count == 0)
		return join->file_has_ended = false;
	BatchInputStart(&join->state, NULL, BatchCopySourceFinish(work->file_source));
	return true;
}

/* End the outer batch, unless it is from a file and has uncommitted rows. */
static void
finish_outer_batch(BatchJoin *join)
{
	BatchJoinWork *work = join->work;
	BatchInput *outer = &work->outer;
	RowBatch   *batch = outer->batch;
	bool		is_from_file = outer->producer == NULL;
	bool		has_more = is_from_file && batch->committed < batch->end;

	BatchInputFinish(&join->state, !has_more && !join->file_has_ended,
					 work->node->hj_HashTable->totalTuples > LARGE_TABLE &&
					 work->hashclauses == NIL ? 0 : outer->fallback_count * 3 / 2);
	if (has_more)
	{
		BatchInputStart(&join->state, NULL, BatchRestartSource(batch));
		probe_table(work);
	}
}

/* Set up nodeHashjoin.c to go on with the last committed outer row. */
static BatchJoinResult
resume_outer_row(BatchJoinWork *work)
{
	HashJoinState *node = work->node;
	BatchInput *outer = &work->outer;
	int			row = outer->batch->committed - 1;
	int			batchno;

	Assert(work->resume_after->hashvalue == work->hashes[row]);
	node->js.ps.ps_ExprContext->ecxt_outertuple = BatchGetSlot(outer->producer, outer->batch, row);
	node->hj_MatchedOuter = work->resume_matched;
	node->hj_CurHashValue = work->hashes[row];
	ExecHashGetBucketAndBatch(node->hj_HashTable, node->hj_CurHashValue,
							  &node->hj_CurBucketNo, &batchno);
	node->hj_CurSkewBucketNo = ExecHashGetSkewBucket(node->hj_HashTable, node->hj_CurHashValue);
	node->hj_CurTuple = work->resume_after;
	work->resume_after = NULL;
	return BATCH_JOIN_RESUME;
}

/* Return whether there is a partly joined outer row that was not rejected. */
static bool
must_resume(BatchJoinWork *work)
{
	RowBatch   *batch = work->outer.batch;

	if (work->resume_after != NULL && (batch->status[batch->committed - 1] & ROW_REJECTED))
		work->resume_after = NULL;
	return work->resume_after != NULL;
}

/* Have the interpreter hash an outer row.  Returns false if it cannot match. */
static bool
hash_single_row(HashJoinState *node, TupleTableSlot *slot, uint32 *hashvalue)
{
	ExprContext *econtext = node->js.ps.ps_ExprContext;
	bool		isnull;

	econtext->ecxt_outertuple = slot;
	ResetExprContext(econtext);
	*hashvalue = DatumGetUInt32(ExecEvalExprSwitchContext(node->hj_OuterHash, econtext, &isnull));
	node->hj_OuterNotEmpty |= !isnull;
	return !isnull;
}

/*
 * Go on with the current outer batch.  Returns true if there is a result for
 * ExecBatchJoinNext(), and false if the caller is to try again.
 */
static inline bool
continue_outer_batch(BatchJoin *join, BatchRequest *request, TupleTableSlot **slot,
					 uint32 *hashvalue, BatchJoinResult *result)
{
	BatchJoinWork *work = join->work;
	BatchInput *outer = &work->outer;
	RowBatch   *batch = outer->batch;
	int			row;

	/* Kernels have assumed the time zone, and abandoned pairs are not remade. */
	if (unlikely(!DateNameSettingsAreCurrent(batch->timezone)))
	{
		if (must_resume(work))
		{
			*result = resume_outer_row(work);
			finish_outer_batch(join);
			return true;
		}
		finish_outer_batch(join);
		return false;
	}

	if (BatchJoinMakePairs(work))
	{
		BatchFilterChooseMode(work->filter, request != NULL);
		join->output = BatchFilterApply(work->filter, NULL, &work->pairs, &join->returns_rows);
		if (join->returns_rows)
			return false;

		request->batch = join->output;
		*slot = NULL;
		*result = BATCH_JOIN_OUTPUT;
		return true;
	}

	if (outer->next_index == outer->rows.count)
	{
		BatchJoinCommitOuter(work, batch->end);
		finish_outer_batch(join);
		return false;
	}

	row = outer->rows.selected[outer->next_index++];
	Assert(outer->fallback[row]);
	if (must_resume(work))
	{
		*result = resume_outer_row(work);
		return true;
	}

	/* Saving postponed rows must not come between this row's commit and slot. */
	if (!BatchJoinCommitOuter(work, row) || !BatchJoinCommitOuter(work, row + 1))
	{
		finish_outer_batch(join);
		return false;
	}
	if (batch->status[row] & ROW_REJECTED)
		return false;

	*slot = BatchGetSlot(outer->producer, batch, row);
	*hashvalue = work->hashes[row];
	*result = BATCH_JOIN_OUTER;
	return outer->producer == NULL || hash_single_row(work->node, *slot, hashvalue);
}

/*
 * Advance the join from the state in which it needs a new outer tuple.  "request"
 * is NULL if the join's parent wants a row.  For BATCH_JOIN_OUTER, *hashvalue is
 * that of *slot.
 */
BatchJoinResult
ExecBatchJoinNext(HashJoinState *node, BatchRequest *request, TupleTableSlot **slot,
				  uint32 *hashvalue)
{
	BatchJoin  *join = (BatchJoin *) node->js.ps.batch_state;
	BatchState *state = &join->state;
	HashJoinTable table = node->hj_HashTable;

	for (;;)
	{
		BatchJoinWork *work = join->work;
		BatchRequest outer_request = {.read_all = request != NULL && request->read_all};
		BatchJoinResult result;
		BatchResult fetched;

		if (join->output != NULL)
		{
			if (join->returns_rows &&
				(*slot = BatchFilterNextRow(work->filter)) != NULL)
				return BATCH_JOIN_OUTPUT;

			BatchFilterFinish(work->filter);
			join->output = NULL;
			work->resume_matched = false;
			if (unlikely(work->pairs.committed < work->pairs.end))
			{
				bool		resumes;

				BatchJoinRewind(work);
				if ((resumes = must_resume(work)))
					resume_outer_row(work);
				finish_outer_batch(join);
				if (resumes)
					return BATCH_JOIN_RESUME;
			}
		}

		CHECK_FOR_INTERRUPTS();
		if (state->input != NULL && state->input->batch != NULL)
		{
			if (continue_outer_batch(join, request, slot, hashvalue, &result))
				return result;
			continue;
		}

		if (state->backoff.countdown > 0 || !TupIsNull(node->hj_FirstOuterTupleSlot))
			break;

		if (table->curbatch > 0 || (table->parallel_state != NULL && table->nbatch > 1))
		{
			/*
			 * Other processes take the end of the file for that of the
			 * probing.
			 */
			if (table->parallel_state != NULL && node->hj_NullOuterTupleSlot != NULL &&
				!outer_request.read_all && !join->file_has_ended)
				break;

			state->row_count = Max(state->row_count, BATCH_WARM_UP_ROWS);
			if (state->program == NULL && !BatchCompileProgram(state))
				break;
			if (!read_spill_file(join))
			{
				*slot = NULL;
				return BATCH_JOIN_OUTER;
			}
			probe_table(join->work);
			continue;
		}

		fetched = BatchFetchInput(state, outerPlanState(node), &outer_request);
		if (fetched == BATCH_RESULT_BATCH)
		{
			BatchInputStart(state, outerPlanState(node), outer_request.batch);
			hash_outer_rows(join->work);
			probe_table(join->work);
			continue;
		}

		*slot = outer_request.slot;
		if (fetched == BATCH_RESULT_ROW && !hash_single_row(node, *slot, hashvalue))
			continue;
		if (fetched != BATCH_RESULT_ROW && !ExecScanIsSuspended(node->hj_Poll))
		{
			if (table->parallel_state != NULL)
				table->batches[0].outer_eof = true;
			if (table->nbatch == 1)
				BatchEndOfInput(state, 0);
		}
		return BATCH_JOIN_OUTER;
	}

	*slot = ExecHashJoinNextOuter(node, hashvalue);
	return BATCH_JOIN_OUTER;
}

/* Drop the rows of an outer batch that the join's Bloom filter rejects. */
static void
drop_filtered_rows(BatchState *state)
{
	BatchJoinWork *work = ((BatchJoin *) state)->work;
	BatchInput *outer = &work->outer;

	hash_outer_rows(work);
	BatchSelectIf(&outer->rows, outer->selected, i,
				  outer->fallback[i] || !HashJoinCanDiscard(work->node, work->hashes[i], 0));
}

/*
 * Return the next row of the outer plan that a Parallel Hash join has to
 * partition, or NULL as ExecProcNode() would.
 */
TupleTableSlot *
ExecBatchJoinNextToPartition(HashJoinState *node)
{
	return BatchInputNextRow(node->js.ps.batch_state, false, drop_filtered_rows);
}

/*
 * Call this once the hash table has been built.
 */
void
ExecInitBatchJoin(HashJoinState *node)
{
	static const BatchOperatorOps ops = {compile_join, reset_join};
	PlanState  *outer = outerPlanState(node);

	if (node->js.ps.batch_state == NULL && BatchIsEnabled(node->js.ps.state) &&
		(outer->ExecProcBatch != NULL || node->hj_HashTable->nbatch > 1))
		BatchCreateState(&node->js.ps, sizeof(BatchJoin), &ops, BatchGetInputWarmUp(outer));
}
