--
-- The caches of the names of units and time zones
--
SET DateStyle = ISO;
SET TimeZone = 'UTC';

-- A name that only extract() knows stays unknown to date_trunc().
SELECT date_part('DOW', timestamp '1970-01-02');
SELECT date_trunc('DOW', timestamp '1970-01-02');

-- The error is the same when the name is cached.
SELECT date_part('Day', time '12:00');
SELECT date_part('Day', time '12:00');
SELECT date_part('', time '12:00');

-- More names than the cache holds, some too long for it.  Only the first ten
-- characters of a unit count.
SELECT count(*) FILTER (WHERE date_part(unit || repeat('x', n % 30) || n,
                                        timestamp '2001-02-03 04:05:06') <> expected)
FROM generate_series(1, 200) n,
     (VALUES ('microsecon', 6000000), ('millisecon', 6000), ('millennium', 3)) v(unit, expected);

-- Likewise for zones, with the 2048 spellings of each of two names
SELECT count(*) FILTER (WHERE timestamptz '2020-01-01' AT TIME ZONE spelling <> expected)
FROM (VALUES ('europe/lisbon', timestamp '2020-01-01 00:00'),
             ('europe/berlin', '2020-01-01 01:00')) v(zone, expected),
     generate_series(0, 2047) n,
     LATERAL (SELECT string_agg(CASE n >> (13 - i) & 1 WHEN 1 THEN upper(c COLLATE "C") ELSE c END,
                                '' ORDER BY i)
              FROM string_to_table(zone, NULL) WITH ORDINALITY t(c, i0), int4(i0) i) s(spelling);
SELECT timestamptz '2020-01-01' AT TIME ZONE 'AAAAAAAAAAAAAAAA5BBBBBBBBBBBBBBBB,M3.2.0,M11.1.0';

-- An abbreviation follows timezone_abbreviations and TimeZone.
CREATE FUNCTION use_zone(zone text, OUT local timestamp, OUT utc timestamp, OUT day timestamp)
LANGUAGE plpgsql AS $$
BEGIN
  local := timestamptz '2020-01-01 00:00+00' AT TIME ZONE zone;
  utc := timestamp '2020-01-01 00:00' AT TIME ZONE zone AT TIME ZONE interval '0';
  day := date_trunc('day', timestamptz '2020-01-01 00:00+00', zone) AT TIME ZONE interval '0';
END $$;

SELECT * FROM use_zone('IST');
BEGIN;
SET LOCAL timezone_abbreviations = 'India';
SELECT * FROM use_zone('IST');
ROLLBACK;
SELECT * FROM use_zone('IST');
SET TimeZone = 'IST-7';
SELECT * FROM use_zone('IST');
SELECT * FROM use_zone('MSK');

-- A name can cease to exist.
SET TimeZone = 'XYZ-7';
SELECT * FROM use_zone('XYZ');
SET TimeZone = 'UTC';
SELECT timestamptz '2020-01-01' AT TIME ZONE 'XYZ';

DROP FUNCTION use_zone;
