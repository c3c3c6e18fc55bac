--
-- The index of a time zone's transitions, which covers the years 1858 to 2141
--
SET DateStyle = ISO;
SET TimeZone = 'UTC';

-- Each side of a transition, in both directions
SELECT zone, utc AT TIME ZONE zone AS local,
       utc AT TIME ZONE zone AT TIME ZONE zone - utc AS round_trip_error
FROM (VALUES ('America/New_York', timestamptz '1883-11-18 17:00'),
             ('America/New_York', '2021-03-14 07:00'),
             ('America/New_York', '2021-11-07 06:00'),
             ('Australia/Lord_Howe', '2021-04-03 15:00'),
             ('Pacific/Apia', '2011-12-30 10:00')) v(zone, transition),
     LATERAL (VALUES (transition - interval '1 us'), (transition)) t(utc);

-- Skipped local times
SELECT local, local AT TIME ZONE zone AS utc
FROM (VALUES ('America/New_York', timestamp '2021-03-14 02:00'),
             ('America/New_York', '2021-03-14 02:59:59.999999'),
             ('Pacific/Apia', '2011-12-30 12:00')) v(zone, local);

-- The rules of a POSIX zone repeat after 400 years, which is outside the index.
CREATE FUNCTION count_index_errors(zone text, start timestamp) RETURNS bigint
LANGUAGE sql SET TimeZone = 'UTC' AS $$
  SELECT set_config('TimeZone', zone, true);
  SELECT count(*)
  FROM generate_series(start, start + interval '1 year', interval '5 hours') a,
       LATERAL (VALUES (a + interval '400 years')) v(b)
  WHERE to_char(a::timestamptz, 'MM-DD HH24:MI TZ OF') <>
        to_char(b::timestamptz, 'MM-DD HH24:MI TZ OF');
$$;

SELECT zone, sum(count_index_errors(zone, start))
FROM (VALUES ('AAA5BBB,M3.2.0,M11.1.0'),
             ('AAA-10BBB,M10.1.0,M4.1.0/3'),
             ('AAA0BBB,J100,J110'),     -- two transitions in one bucket
             ('AAA100BBB-100,J1,J200'), -- offsets of more than a day
             ('AAA-5:45')) z(zone),
     (VALUES (timestamp '1857-01-01'), ('2000-01-01'), ('2142-01-01')) s(start)
GROUP BY zone ORDER BY zone COLLATE "C";

DROP FUNCTION count_index_errors;
