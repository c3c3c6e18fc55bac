#-------------------------------------------------------------------------
#
# Makefile--
#    Makefile for executor/batch
#
# IDENTIFICATION
#    src/backend/executor/batch/Makefile
#
#-------------------------------------------------------------------------

subdir = src/backend/executor/batch
top_builddir = ../../../..
include $(top_builddir)/src/Makefile.global

SUBDIRS = \
	compiler \
	kernel \
	operator \
	vector

include $(top_srcdir)/src/backend/common.mk
