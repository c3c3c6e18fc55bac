#-------------------------------------------------------------------------
#
# Makefile--
#    Makefile for executor/batch/kernel
#
# IDENTIFICATION
#    src/backend/executor/batch/kernel/Makefile
#
#-------------------------------------------------------------------------

subdir = src/backend/executor/batch/kernel
top_builddir = ../../../../..
include $(top_builddir)/src/Makefile.global

OBJS = \
	batch_array.o \
	batch_bounds.o \
	batch_call.o \
	batch_callables.o \
	batch_decimal.o \
	batch_eval.o \
	batch_hash.o \
	batch_jsonb.o \
	batch_like.o \
	batch_logic.o \
	batch_numbers.o \
	batch_program.o \
	batch_range.o \
	batch_regex.o \
	batch_set.o \
	batch_string.o \
	batch_subplan.o \
	batch_text.o \
	batch_time.o \
	batch_time_extract.o \
	batch_time_input.o

include $(top_srcdir)/src/backend/common.mk
