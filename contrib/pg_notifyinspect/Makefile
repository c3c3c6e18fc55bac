# contrib/pg_notifyinspect/Makefile

MODULE_big = pg_notifyinspect
OBJS = \
	$(WIN32RES) \
	pg_notifyinspect.o
PGFILEDESC = "pg_notifyinspect - views of LISTEN and NOTIFY activity"

EXTENSION = pg_notifyinspect
DATA = pg_notifyinspect--1.0.sql

TAP_TESTS = 1

ifdef USE_PGXS
PG_CONFIG = pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
else
subdir = contrib/pg_notifyinspect
top_builddir = ../..
include $(top_builddir)/src/Makefile.global
include $(top_srcdir)/contrib/contrib-global.mk
endif
