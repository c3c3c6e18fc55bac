# Copyright (c) 2027, PostgreSQL Global Development Group

backend_sources += files(
  'batch_compile.c',
  'batch_compile_array.c',
  'batch_compile_hash.c',
  'batch_compile_jsonb.c',
  'batch_compile_numeric.c',
  'batch_compile_regex.c',
  'batch_compile_text.c',
  'batch_functions.c',
)
