# Copyright (c) 2027, PostgreSQL Global Development Group

test_buffer_lookup_sources = files(
  'test_buffer_lookup.c',
)

if host_system == 'windows'
  test_buffer_lookup_sources += rc_lib_gen.process(win32ver_rc, extra_args: [
    '--NAME', 'test_buffer_lookup',
    '--FILEDESC', 'test_buffer_lookup - test code for finding blocks in shared buffers',])
endif

test_install_libs += shared_module('test_buffer_lookup',
  test_buffer_lookup_sources,
  kwargs: pg_test_mod_args,
)

test_install_data += files(
  'test_buffer_lookup.control',
  'test_buffer_lookup--1.0.sql',
)

tests += {
  'name': 'test_buffer_lookup',
  'sd': meson.current_source_dir(),
  'bd': meson.current_build_dir(),
  'regress': {
    'sql': [
      'test_buffer_lookup',
    ],
    # Other sessions could evict the buffers that the test examines.
    'runningcheck': false,
  },
}
