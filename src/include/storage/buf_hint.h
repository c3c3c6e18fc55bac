/*-------------------------------------------------------------------------
 *
 * buf_hint.h
 *	  Hints that say which shared buffer probably holds a block.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/storage/buf_hint.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef BUF_HINT_H
#define BUF_HINT_H

#include "storage/buf_internals.h"

extern Size BufHintShmemSize(void);
extern void BufHintShmemInit(void);
extern Buffer BufHintLookup(const BufferTag *tag);
extern void BufHintPrefetch(const BufferTag *tag);
extern void BufHintRemember(const BufferTag *tag, Buffer buffer);
extern void BufHintForget(const BufferTag *tag);

#endif							/* BUF_HINT_H */
