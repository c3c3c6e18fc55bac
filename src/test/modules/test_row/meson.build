# Copyright (c) 2027, PostgreSQL Global Development Group

tests += {
  'name': 'test_row',
  'sd': meson.current_source_dir(),
  'bd': meson.current_build_dir(),
  'regress': {
    'sql': [
      'deform',
      'small_numeric',
      'decimal',
    ],
  },
}
