# Copyright (c) 2027, PostgreSQL Global Development Group

test_tqueue_sources = files(
  'test_tqueue.c',
)

if host_system == 'windows'
  test_tqueue_sources += rc_lib_gen.process(win32ver_rc, extra_args: [
    '--NAME', 'test_tqueue',
    '--FILEDESC', 'test_tqueue - test code for tuple queues',])
endif

test_install_libs += shared_module('test_tqueue',
  test_tqueue_sources,
  kwargs: pg_test_mod_args,
)

test_tqueue_fdw_sources = files(
  'test_tqueue_fdw.c',
)

if host_system == 'windows'
  test_tqueue_fdw_sources += rc_lib_gen.process(win32ver_rc, extra_args: [
    '--NAME', 'test_tqueue_fdw',
    '--FILEDESC', 'test_tqueue - test code for tuple queues',])
endif

test_install_libs += shared_module('test_tqueue_fdw',
  test_tqueue_fdw_sources,
  kwargs: pg_test_mod_args,
)

test_install_data += files(
  'test_tqueue.control',
  'test_tqueue--1.0.sql',
)

tests += {
  'name': 'test_tqueue',
  'sd': meson.current_source_dir(),
  'bd': meson.current_build_dir(),
  'regress': {
    'sql': [
      'shm_mq_sender',
      'rows',
      'backlog',
      'rescan',
    ],
  },
  'tap': {
    'tests': [
      't/001_running_ahead.pl',
      't/002_flush.pl',
      't/003_backlog.pl',
      't/004_stop.pl',
      't/005_yield.pl',
    ],
  },
}
