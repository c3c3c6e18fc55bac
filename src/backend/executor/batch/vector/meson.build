# Copyright (c) 2027, PostgreSQL Global Development Group

backend_sources += files(
  'batch_deform.c',
  'batch_vector.c',
)
