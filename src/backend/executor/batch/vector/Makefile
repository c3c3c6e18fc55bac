#-------------------------------------------------------------------------
#
# Makefile--
#    Makefile for executor/batch/vector
#
# IDENTIFICATION
#    src/backend/executor/batch/vector/Makefile
#
#-------------------------------------------------------------------------

subdir = src/backend/executor/batch/vector
top_builddir = ../../../../..
include $(top_builddir)/src/Makefile.global

OBJS = \
	batch_deform.o \
	batch_vector.o

include $(top_srcdir)/src/backend/common.mk
