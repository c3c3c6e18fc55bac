#-------------------------------------------------------------------------
#
# Makefile--
#    Makefile for executor/batch/compiler
#
# IDENTIFICATION
#    src/backend/executor/batch/compiler/Makefile
#
#-------------------------------------------------------------------------

subdir = src/backend/executor/batch/compiler
top_builddir = ../../../../..
include $(top_builddir)/src/Makefile.global

OBJS = \
	batch_compile.o \
	batch_compile_array.o \
	batch_compile_hash.o \
	batch_compile_jsonb.o \
	batch_compile_numeric.o \
	batch_compile_regex.o \
	batch_compile_text.o \
	batch_functions.o

include $(top_srcdir)/src/backend/common.mk
