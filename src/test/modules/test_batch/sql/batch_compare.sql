--
-- A function for the tests that follow.
--

-- Check that a query's rows or error, and the row counts of its plan, do not
-- depend on batching.  With "exact", that includes the order of rows and the
-- number of spilled partitions.  Returns the error, or else the nodes whose kernels
-- handled over a thousand rows with the default thresholds.
CREATE FUNCTION compare_batch_modes(query text, exact bool DEFAULT true) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  mode text;
  outcome text;
  expected text;
  plan jsonb;
BEGIN
  FOREACH mode IN ARRAY '{off,eager,on}'::text[] LOOP
    PERFORM set_config('debug_batch_execution', mode, true);
    PERFORM setseed(0);
    BEGIN
      EXECUTE format('SELECT hashtextextended(array_agg(q::text %s)::text, 0) FROM (%s OFFSET 0) q',
                     CASE WHEN NOT exact THEN 'ORDER BY q::text' END, query) INTO outcome;
      EXECUTE 'EXPLAIN (ANALYZE, BATCHING, TIMING OFF, FORMAT JSON) ' || query INTO plan;
      outcome := concat(outcome,
                        jsonb_path_query_array(plan, 'strict $.**."Actual Rows"'),
                        jsonb_path_query_array(plan, 'strict $.**."Actual Loops"'),
                        CASE WHEN exact THEN
                          jsonb_path_query_array(plan, 'strict $.**."HashAgg Batches"') END);
    EXCEPTION WHEN data_exception THEN
      outcome := SQLERRM;
      plan := NULL;
    END;
    expected := coalesce(expected, outcome);
    ASSERT outcome = expected, format('mode %s gives %s, expected %s', mode, outcome, expected);
  END LOOP;

  IF plan IS NULL THEN
    RETURN outcome;
  END IF;
  RETURN coalesce(string_agg(concat_ws(' ', nullif(n ->> 'Partial Mode', 'Simple'),
                                       n ->> 'Strategy', n ->> 'Node Type',
                                       CASE WHEN n @? '$."HashAgg Batches" ? (@ > 1)' THEN '(spilled)' END,
                                       '(' || (n ->> 'Not Batched') || ')'), ', '), 'none')
    FROM jsonb_path_query(plan, 'strict $.** ? (@."Batched Rows" > 1000)') n;
END $$;
