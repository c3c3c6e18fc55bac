--
-- lower() and upper() have a shortcut for ASCII strings
--

-- Every ASCII character, at every position of strings of up to 20 bytes.
CREATE TEMP TABLE ascii_strings AS
SELECT overlay(left('aZbY@[`{cXdW09eVfUgI', length) PLACING chr(code) FROM position) AS s
FROM generate_series(1, 127) code, generate_series(1, 20) length,
	generate_series(1, length) position;

CREATE FUNCTION pg_temp.count_case_errors(collation_name name) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
	result bigint;
BEGIN
	EXECUTE format('SELECT count(*) FROM ascii_strings
		WHERE lower(s COLLATE %1$I) <> translate(s, $1, $2) OR
			upper(s COLLATE %1$I) <> translate(s, $2, $1)', collation_name)
	INTO result USING 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz';
	RETURN result;
END
$$;

-- Which of these collations can be used depends on the build and the encoding.
CREATE TEMP VIEW usable_collations AS
SELECT collname FROM pg_collation
WHERE collencoding IN (-1, pg_char_to_encoding(getdatabaseencoding())) AND
	(collname = 'C' OR getdatabaseencoding() = 'UTF8');

SELECT sum(pg_temp.count_case_errors(collname)) FROM usable_collations
WHERE collname IN ('C', 'pg_c_utf8', 'pg_unicode_fast', 'de-x-icu', 'en_US.utf8');

-- Turkish must not take the shortcut, so this returns no rows.
SELECT collname FROM usable_collations
WHERE CASE WHEN collname IN ('tr-x-icu', 'tr_TR.utf8')
	THEN pg_temp.count_case_errors(collname) = 0 END;

SELECT lower('' COLLATE "C"), upper('');
