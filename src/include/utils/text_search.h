/*-------------------------------------------------------------------------
 *
 * text_search.h
 *	  Examine and search strings, eight bytes at a time.
 *
 * None of these functions reads outside the strings that it is given.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/utils/text_search.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef TEXT_SEARCH_H
#define TEXT_SEARCH_H

#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"
#include "port/simd.h"

/* A word with the given value in each byte. */
#define TEXT_REPEAT_BYTE(byte)	(UINT64CONST(0x0101010101010101) * (uint8) (byte))

/* Load eight bytes, with the first in the lowest bits. */
static inline uint64
text_load_word(const char *data)
{
	uint64		word;

	memcpy(&word, data, sizeof(word));
#ifdef WORDS_BIGENDIAN
	word = pg_bswap64(word);
#endif
	return word;
}

/*
 * Return whether all of "length" bytes are ASCII and not zero.  In every server
 * encoding, each of them is then a character.
 */
static inline bool
text_is_ascii(const char *data, int length)
{
	uint64		word;

	if (length < 8)
	{
		int			bits = 0;

		for (int n = 0; n < length; n++)
			bits |= data[n] | (data[n] - 1);
		return !IS_HIGHBIT_SET(bits);
	}

	for (int offset = 0; offset < length - 8; offset += 8)
	{
		word = text_load_word(data + offset);
		if (((word - TEXT_REPEAT_BYTE(1)) | word) & TEXT_REPEAT_BYTE(0x80))
			return false;
	}
	word = text_load_word(data + length - 8);
	return (((word - TEXT_REPEAT_BYTE(1)) | word) & TEXT_REPEAT_BYTE(0x80)) == 0;
}

/*
 * Return the first occurrence of a needle, which must not be empty, that starts at
 * or after "start" and ends by "end".  Returns NULL if there is none.
 * The bytes from "readable" on may be read; that must not be after "start".
 *
 * This tests the needle's first and last bytes at many positions at once.  Unlike
 * Boyer-Moore-Horspool it needs no preparation, which short strings cannot repay.
 */
static inline const char *
text_find_bytes(const char *readable, const char *start, const char *end,
				const char *needle, int length)
{
	const uint64 low_bits = TEXT_REPEAT_BYTE(0x7F);
	uint64		first = TEXT_REPEAT_BYTE(needle[0]);
	uint64		last = TEXT_REPEAT_BYTE(needle[length - 1]);
	ptrdiff_t	position_count = end - start - length + 1;

	Assert(length > 0 && readable <= start);

#ifndef USE_NO_SIMD
	for (; position_count >= (int) sizeof(Vector8); position_count -= sizeof(Vector8),
		 start += sizeof(Vector8))
	{
		Vector8		firsts;
		Vector8		lasts;
		uint32		matches;

		vector8_load(&firsts, (const uint8 *) start);
		vector8_load(&lasts, (const uint8 *) start + length - 1);
		matches = vector8_highbit_mask(vector8_min(vector8_eq(firsts, vector8_broadcast(first)),
												   vector8_eq(lasts, vector8_broadcast(last))));
		for (; matches != 0; matches &= matches - 1)
		{
			const char *candidate = start + pg_rightmost_one_pos32(matches);

			if (length <= 2 || memcmp(candidate, needle, length) == 0)
				return candidate;
		}
	}
#endif

	if (position_count + (start - readable) < 8)
	{
		for (; position_count > 0; position_count--, start++)
		{
			if (start[0] == needle[0] && (length == 1 || memcmp(start, needle, length) == 0))
				return start;
		}
		return NULL;
	}

	for (; position_count > 0; position_count -= 8, start += 8)
	{
		/* The last words are loaded from further back, to stay before "end". */
		int			overlap = Max(8 - position_count, 0);
		uint64		difference = (text_load_word(start - overlap) ^ first) |
			(text_load_word(start - overlap + length - 1) ^ last);

		/* This has the high bit of each byte of "difference" that is zero. */
		uint64		matches = ~(((difference & low_bits) + low_bits) | difference | low_bits);

		for (matches >>= 8 * overlap; matches != 0; matches &= matches - 1)
		{
			const char *candidate = start + pg_rightmost_one_pos64(matches) / 8;

			if (length <= 2 || memcmp(candidate, needle, length) == 0)
				return candidate;
		}
	}
	return NULL;
}

#endif							/* TEXT_SEARCH_H */
