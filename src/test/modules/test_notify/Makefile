# src/test/modules/test_notify/Makefile

MODULES = test_notify
PGFILEDESC = "test_notify - test code for LISTEN and NOTIFY"

REGRESS = listen pause
ISOLATION = delivery
TAP_TESTS = 1

EXTRA_INSTALL = src/test/modules/injection_points
export enable_injection_points

ifdef USE_PGXS
PG_CONFIG = pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
else
subdir = src/test/modules/test_notify
top_builddir = ../../../..
include $(top_builddir)/src/Makefile.global
include $(top_srcdir)/contrib/contrib-global.mk
endif
