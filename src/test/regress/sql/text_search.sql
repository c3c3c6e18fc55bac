--
-- Shortcuts for searching, cutting and trimming strings
--

-- A needle of each length, at each position, after a near miss.
CREATE TEMP TABLE haystacks AS
SELECT needle, prefix, prefix || needle || suffix AS haystack, suffix
FROM generate_series(1, 18) needle_length, generate_series(0, 26) prefix_length,
	generate_series(0, 9) suffix_length,
	LATERAL (SELECT left('abcdefghijklmnopqr', needle_length) AS needle) n,
	LATERAL (SELECT rpad(overlay(needle PLACING '-' FROM needle_length / 2 + 1),
						 prefix_length, '.') AS prefix,
					repeat('+', suffix_length) AS suffix) p;

SELECT count(*) AS total,
	count(*) FILTER (WHERE strpos(haystack, needle) = octet_length(prefix) + 1) AS found,
	count(*) FILTER (WHERE strpos(prefix || suffix, needle) = 0) AS not_found,
	count(*) FILTER (WHERE replace(haystack || haystack, needle, '!') =
					 repeat(prefix || '!' || suffix, 2)) AS replaced,
	count(*) FILTER (WHERE split_part(haystack, needle, 1) = prefix AND
					 split_part(haystack, needle, -1) = suffix) AS split,
	count(*) FILTER (WHERE haystack LIKE '%' || needle || suffix AND
					 prefix NOT LIKE '%' || needle || '%') AS matched
FROM haystacks;

-- One character that is not ASCII, at each position, counts like any other.
CREATE TEMP TABLE accented AS
SELECT plain, replace(plain, '#', letter) AS string, letter
FROM (SELECT CASE WHEN getdatabaseencoding() = 'UTF8'
				  THEN chr(233 + 0 * random()::int) ELSE '#' END AS letter) l,
	generate_series(1, 20) position,
	LATERAL (SELECT overlay('  cdefghijklmnopqr  ' PLACING '#' FROM position) AS plain) p;

SELECT count(*) AS total,
	count(*) FILTER (WHERE substr(string, start, count) =
					 replace(substr(plain, start, count), '#', letter)) AS substr,
	count(*) FILTER (WHERE right(string, start) || left(string, start) =
					 replace(right(plain, start) || left(plain, start), '#', letter)) AS ends,
	count(*) FILTER (WHERE btrim(string, letter || ' ') =
					 replace(btrim(plain, '# '), '#', letter)) AS btrim,
	count(*) FILTER (WHERE length(string) = 20) AS length
FROM accented, generate_series(-2, 22) start, unnest('{0, 1, 2, 9, 2147483647}'::int[]) count;
