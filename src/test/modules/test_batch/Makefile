# src/test/modules/test_batch/Makefile

MODULES = test_batch test_stock_abi
PGFILEDESC = "test_batch - test code for batched table scans"

EXTENSION = test_batch
DATA = test_batch--1.0.sql

REGRESS = \
	index_all_visible \
	batch_scan \
	batch_am \
	batch_explain \
	batch_nodes \
	batch_operands \
	batch_calls \
	batch_regex \
	batch_traps \
	batch_corners \
	batch_sums \
	batch_time \
	batch_spill \
	batch_compare \
	batch_grouping \
	batch_subplans
ISOLATION = \
	batch_concurrency \
	btree_rescan
TAP_TESTS = 1

ifdef USE_PGXS
PG_CONFIG = pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
else
subdir = src/test/modules/test_batch
top_builddir = ../../../..
include $(top_builddir)/src/Makefile.global
include $(top_srcdir)/contrib/contrib-global.mk
endif
