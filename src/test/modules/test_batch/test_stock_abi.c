/*-------------------------------------------------------------------------
 *
 * test_stock_abi.c
 *	  A library that claims to be built for a server without batched scans.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * IDENTIFICATION
 *	  src/test/modules/test_batch/test_stock_abi.c
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"

#undef FMGR_ABI_EXTRA
#define FMGR_ABI_EXTRA "PostgreSQL"

PG_MODULE_MAGIC;
