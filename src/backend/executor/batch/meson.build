# Copyright (c) 2027, PostgreSQL Global Development Group

subdir('compiler')
subdir('kernel')
subdir('operator')
subdir('vector')
