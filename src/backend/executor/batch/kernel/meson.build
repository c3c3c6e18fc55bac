# Copyright (c) 2027, PostgreSQL Global Development Group

backend_sources += files(
  'batch_array.c',
  'batch_call.c',
  'batch_callables.c',
  'batch_decimal.c',
  'batch_eval.c',
  'batch_jsonb.c',
  'batch_like.c',
  'batch_logic.c',
  'batch_numbers.c',
  'batch_program.c',
  'batch_range.c',
  'batch_set.c',
  'batch_string.c',
  'batch_text.c',
  'batch_time.c',
  'batch_time_extract.c',
  'batch_time_input.c',
)
