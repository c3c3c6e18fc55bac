# src/test/modules/test_buffer_lookup/Makefile

MODULES = test_buffer_lookup
PGFILEDESC = "test_buffer_lookup - test code for finding blocks in shared buffers"

EXTENSION = test_buffer_lookup
DATA = test_buffer_lookup--1.0.sql

REGRESS = test_buffer_lookup

# Other sessions could evict the buffers that the test examines.
NO_INSTALLCHECK = 1

ifdef USE_PGXS
PG_CONFIG = pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
else
subdir = src/test/modules/test_buffer_lookup
top_builddir = ../../../..
include $(top_builddir)/src/Makefile.global
include $(top_srcdir)/contrib/contrib-global.mk
endif
