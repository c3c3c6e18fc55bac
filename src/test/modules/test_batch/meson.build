# Copyright (c) 2027, PostgreSQL Global Development Group

test_batch_sources = files(
  'test_batch.c',
)

if host_system == 'windows'
  test_batch_sources += rc_lib_gen.process(win32ver_rc, extra_args: [
    '--NAME', 'test_batch',
    '--FILEDESC', 'test_batch - test code for batched table scans',])
endif

test_install_libs += shared_module('test_batch',
  test_batch_sources,
  kwargs: pg_test_mod_args,
)

test_stock_abi_sources = files(
  'test_stock_abi.c',
)

if host_system == 'windows'
  test_stock_abi_sources += rc_lib_gen.process(win32ver_rc, extra_args: [
    '--NAME', 'test_stock_abi',
    '--FILEDESC', 'test_batch - test code for batched table scans',])
endif

test_install_libs += shared_module('test_stock_abi',
  test_stock_abi_sources,
  kwargs: pg_test_mod_args,
)

test_install_data += files(
  'test_batch.control',
  'test_batch--1.0.sql',
)

tests += {
  'name': 'test_batch',
  'sd': meson.current_source_dir(),
  'bd': meson.current_build_dir(),
  'regress': {
    'sql': [
      'index_all_visible',
      'batch_scan',
      'batch_am',
      'batch_explain',
      'batch_nodes',
      'batch_operands',
      'batch_calls',
      'batch_regex',
      'batch_traps',
      'batch_corners',
      'batch_sums',
      'batch_time',
      'batch_spill',
      'batch_compare',
      'batch_grouping',
      'batch_subplans',
    ],
  },
  'isolation': {
    'specs': [
      'batch_concurrency',
      'btree_rescan',
    ],
  },
  'tap': {
    'tests': [
      't/001_standby.pl',
      't/002_abi.pl',
      't/003_oracle.pl',
      't/004_scaling.pl',
    ],
  },
}
