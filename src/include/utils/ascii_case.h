/*-------------------------------------------------------------------------
 *
 * ascii_case.h
 *	  Convert the case of ASCII strings, eight bytes at a time.
 *
 * Copyright (c) 2027, PostgreSQL Global Development Group
 *
 * src/include/utils/ascii_case.h
 *
 *-------------------------------------------------------------------------
 */
#ifndef ASCII_CASE_H
#define ASCII_CASE_H

#include "utils/pg_locale.h"

/* Values of a locale's ascii_case. */
#define ASCII_CASE_UNKNOWN	0
#define ASCII_CASE_STANDARD	1
#define ASCII_CASE_SPECIAL	2	/* as for "I" and "i" in Turkish */

extern void pg_locale_probe_ascii_case(pg_locale_t locale);

/*
 * Return whether a locale converts the case of ASCII strings as the C locale does.
 */
static inline bool
pg_locale_has_ascii_case(pg_locale_t locale)
{
	if (unlikely(locale->ascii_case == ASCII_CASE_UNKNOWN))
		pg_locale_probe_ascii_case(locale);
	return locale->ascii_case == ASCII_CASE_STANDARD;
}

/*
 * Convert "size" bytes, at most eight.  first_letter is 'A' or 'a', whichever is to
 * change.  Returns false, and writes nothing, if a byte is zero or not ASCII.
 */
static pg_always_inline bool
ascii_convert_word(char *dest, const char *src, Size size, char first_letter)
{
	const uint64 ones = UINT64CONST(0x0101010101010101);
	uint64		word = ones;
	uint64		letters;

	memcpy(&word, src, size);
	if (((word - ones) | word) & (ones * 0x80))
		return false;

	/* The high bit of a byte's sum says whether the byte has reached a bound. */
	letters = (word + ones * (0x80 - first_letter)) ^
		(word + ones * (0x80 - first_letter - 26));
	word ^= (letters & (ones * 0x80)) >> 2;
	memcpy(dest, &word, size);
	return true;
}

/*
 * Copy "length" bytes to "dest" in upper or lower case, with no terminator.
 * Returns false if a byte is zero or not ASCII, having converted only some of
 * the bytes before it.
 */
static inline bool
ascii_convert_case(char *dest, const char *src, Size length, bool to_upper)
{
	char		first_letter = to_upper ? 'a' : 'A';

	/* The last word may overlap the one before. */
	if (length >= 8)
	{
		for (Size offset = 0; offset < length - 8; offset += 8)
		{
			if (!ascii_convert_word(dest + offset, src + offset, 8, first_letter))
				return false;
		}
		return ascii_convert_word(dest + length - 8, src + length - 8, 8, first_letter);
	}
	if (length >= 4)
		return ascii_convert_word(dest, src, 4, first_letter) &&
			ascii_convert_word(dest + length - 4, src + length - 4, 4, first_letter);

	for (Size offset = 0; offset < length; offset++)
	{
		if (!ascii_convert_word(dest + offset, src + offset, 1, first_letter))
			return false;
	}
	return true;
}

#endif							/* ASCII_CASE_H */
