--
-- Regular expressions that are executed many times: persistent DFA states, and
-- skipping to the characters that a match requires.
--
CREATE TEMP TABLE regex_subjects AS
  SELECT i, left(digest, i % 33) ||
         (ARRAY['needle', 'NeedLe', ' needle ', 'needl', E'\nneedle\n', 'haystack',
                'ab-123-4567', 'foobaz', 'barbaz', 'id=42;', ''])[1 + i % 11] ||
         left(reverse(digest), i % 29) || repeat('.', i % 7 / 6 * 300) ||
         CASE WHEN i % 5 = 0 THEN 'needle' ELSE '' END COLLATE "C" AS s
  FROM generate_series(1, 1500) i,
    LATERAL (SELECT left(encode(sha256(int4send(i)), 'hex'), 32)) h (digest);

-- Each pattern is used often enough for all its factors to be tried.
SELECT pattern, count(*) FILTER (WHERE s ~ pattern) AS matching,
       sum(regexp_count(s, pattern)) AS matches,
       sum(regexp_instr(s, pattern)) AS positions,
       sum(length(substring(s FROM pattern))) AS captured,
       sum(length(regexp_replace(s, pattern, '<\1\&>', 'g'))) AS replaced
FROM unnest(ARRAY[
       'needle', '(?i)needle', '\mneedle\M', 'needle$', '(?n)^needle$', '^needle',
       '^.*(needle).*$', '^.*(?:foo|bar)baz', 'a*(?:b-1|x-2)',
       '^[0-9a-f]*?(nee?dle)', '[0-9]{0,3}needle', '[a-f]+(needle)',
       '(foo|bar)baz', 'needle|haystack', '(?:needle)?haystack|foobaz',
       '\d{3}-(\d{4})', '(?<=id=)(\d+);', 'ne(?!x{2})edle', 'nee(?=dle)', '(e)\1dle',
       '([0-9a-f]{2})*needle', '(\d*)', '.{70,}', 'x\mx']) WITH ORDINALITY p (pattern, n),
  LATERAL (SELECT s FROM regex_subjects WHERE n > 0 OFFSET 0) subjects
GROUP BY n, pattern ORDER BY n;

-- A literal is found at every offset, up to the end of the string.
SELECT count(*) FILTER (WHERE s ~ 'x?needle') AS matching,
       count(*) FILTER (WHERE regexp_instr(s, 'x?needle') = greatest(before, 1)) AS located
FROM generate_series(0, 49) before, generate_series(0, 39) after,
  LATERAL (SELECT repeat('x', before) || 'needle' || repeat('y', after)) t (s);

-- These patterns have more DFA states than are kept, singly and together.
CREATE TEMP TABLE regex_bits AS
  SELECT i, string_agg(hashint4(i * 100 + j)::bit(32)::text, '') AS s
  FROM generate_series(1, 100) i, generate_series(1, 20) j GROUP BY i;
SELECT count(*) FILTER (WHERE (s ~ format('1[01]{%s}$', n)) <> (substr(s, 640 - n, 1) = '1'))
  AS mismatches
FROM generate_series(16, 27) n, LATERAL (SELECT s FROM regex_bits WHERE n > 0 OFFSET 0) bits;
SELECT count(*) FILTER (WHERE substring(s FROM '^[01]*(1[01]{20})') <>
                              reverse(substr(reverse(s), strpos(substr(reverse(s), 21), '1'), 21)))
  AS mismatches
FROM regex_bits;
SELECT max(total_bytes) < 2.5 * 1024 * 1024 AS each_is_bounded,
       sum(total_bytes) BETWEEN 1024 * 1024 AND 9 * 1024 * 1024 AS total_is_bounded
FROM pg_backend_memory_contexts WHERE name = 'RegexpStateContext';

-- Matching that needs no new states can be canceled, and the states stay valid.
SELECT regexp_count('aaab', 'a.*c|a');
BEGIN;
SET LOCAL statement_timeout = '100ms';
SELECT regexp_count(repeat('a', 5000000), 'a.*c|a');
ROLLBACK;
SELECT regexp_count('aaab', 'a.*c|a'), regexp_count('aaca', 'a.*c|a');

-- Multibyte characters, among ASCII text that can be skipped.
SELECT getdatabaseencoding() <> 'UTF8' AS skip_test \gset
\if :skip_test
\quit
\endif

SELECT pattern, count(*) FILTER (WHERE s ~ pattern) AS matching,
       sum(regexp_instr(s, pattern)) AS positions,
       sum(octet_length(substring(s FROM pattern))) AS captured,
       sum(octet_length(regexp_replace(s, pattern, '\1', 'g'))) AS replaced
FROM unnest(ARRAY['(..)needle', 'n(.)edle', '\mneedle', '(\w)edle', 'n(\u00e9)edle',
                  '(?i)(\u00c9)edle', '[\u4e00-\u9fff](.)', '\U0001F600(e+)'])
       WITH ORDINALITY p (pattern, n),
  LATERAL (SELECT (repeat('-', i % 40) || c || 'needle' || repeat('-', i % 23) ||
                   'n' || c || 'edle') COLLATE pg_c_utf8
           FROM generate_series(1, 200) i,
             unnest(ARRAY[U&'\00e9', U&'\4e2d', U&'\+01F600', ' ']) c
           WHERE n > 0 OFFSET 0) subjects (s)
GROUP BY n, pattern ORDER BY n;
