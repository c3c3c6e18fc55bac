# src/test/modules/test_tqueue/Makefile

MODULES = test_tqueue test_tqueue_fdw
PGFILEDESC = "test_tqueue - test code for tuple queues"

EXTENSION = test_tqueue
DATA = test_tqueue--1.0.sql

REGRESS = shm_mq_sender rows backlog rescan
TAP_TESTS = 1

ifdef USE_PGXS
PG_CONFIG = pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
else
subdir = src/test/modules/test_tqueue
top_builddir = ../../../..
include $(top_builddir)/src/Makefile.global
include $(top_srcdir)/contrib/contrib-global.mk
endif
