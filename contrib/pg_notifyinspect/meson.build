# Copyright (c) 2027, PostgreSQL Global Development Group

pg_notifyinspect_sources = files('pg_notifyinspect.c')

if host_system == 'windows'
  pg_notifyinspect_sources += rc_lib_gen.process(win32ver_rc, extra_args: [
    '--NAME', 'pg_notifyinspect',
    '--FILEDESC', 'pg_notifyinspect - views of LISTEN and NOTIFY activity',])
endif

pg_notifyinspect = shared_module('pg_notifyinspect',
  pg_notifyinspect_sources,
  kwargs: contrib_mod_args,
)
contrib_targets += pg_notifyinspect

install_data(
  'pg_notifyinspect.control',
  'pg_notifyinspect--1.0.sql',
  kwargs: contrib_data_args,
)

tests += {
  'name': 'pg_notifyinspect',
  'sd': meson.current_source_dir(),
  'bd': meson.current_build_dir(),
  'tap': {
    'tests': [
      't/001_views.pl',
    ],
  },
}
