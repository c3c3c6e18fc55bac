# Copyright (c) 2027, PostgreSQL Global Development Group

backend_sources += files(
  'batch_agg.c',
  'batch_copy_source.c',
  'batch_filter.c',
  'batch_form.c',
  'batch_group.c',
  'batch_group_boundary.c',
  'batch_group_cache.c',
  'batch_index.c',
  'batch_input.c',
  'batch_join.c',
  'batch_join_pairs.c',
  'batch_page_source.c',
  'batch_protocol.c',
  'batch_residual.c',
  'batch_scan.c',
  'batch_sort.c',
  'batch_state.c',
  'batch_tape_source.c',
  'batch_transition.c',
)
