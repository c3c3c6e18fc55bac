# Copyright (c) 2027, PostgreSQL Global Development Group

test_notify_sources = files(
  'test_notify.c',
)

if host_system == 'windows'
  test_notify_sources += rc_lib_gen.process(win32ver_rc, extra_args: [
    '--NAME', 'test_notify',
    '--FILEDESC', 'test_notify - test code for LISTEN and NOTIFY',])
endif

test_install_libs += shared_module('test_notify',
  test_notify_sources,
  kwargs: pg_test_mod_args,
)

tests += {
  'name': 'test_notify',
  'sd': meson.current_source_dir(),
  'bd': meson.current_build_dir(),
  'regress': {
    'sql': [
      'listen',
      'pause',
    ],
  },
  'isolation': {
    'specs': [
      'delivery',
    ],
  },
  'tap': {
    'env': {
      'enable_injection_points': get_option('injection_points') ? 'yes' : 'no',
    },
    'tests': [
      't/001_delivery.pl',
      't/002_replication.pl',
      't/003_stress.pl',
      't/004_wakeup.pl',
      't/005_channels.pl',
      't/006_listen_races.pl',
      't/007_bystanders.pl',
      't/008_queue.pl',
      't/009_queue_races.pl',
      't/010_skim.pl',
      't/011_commit_order.pl',
      't/012_model.pl',
      't/013_audience.pl',
      't/014_channel_memory.pl',
    ],
  },
}
