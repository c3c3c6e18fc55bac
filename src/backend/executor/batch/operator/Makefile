#-------------------------------------------------------------------------
#
# Makefile--
#    Makefile for executor/batch/operator
#
# IDENTIFICATION
#    src/backend/executor/batch/operator/Makefile
#
#-------------------------------------------------------------------------

subdir = src/backend/executor/batch/operator
top_builddir = ../../../../..
include $(top_builddir)/src/Makefile.global

OBJS = \
	batch_agg.o \
	batch_copy_source.o \
	batch_filter.o \
	batch_form.o \
	batch_group.o \
	batch_group_boundary.o \
	batch_group_cache.o \
	batch_index.o \
	batch_input.o \
	batch_join.o \
	batch_join_pairs.o \
	batch_page_source.o \
	batch_protocol.o \
	batch_residual.o \
	batch_scan.o \
	batch_sort.o \
	batch_state.o \
	batch_tape_source.o \
	batch_transition.o

include $(top_srcdir)/src/backend/common.mk
