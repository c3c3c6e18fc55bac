-- The kernels for dates, times and intervals, each compared with the interpreter.
SET max_parallel_workers_per_gather = 0;
SET TimeZone = 'UTC';
CREATE SCHEMA batch_time;
SET search_path = batch_time;
\pset format unaligned
\pset tuples_only on

-- The rows of a query, or its error.  Each run starts with the same settings.
CREATE FUNCTION get_outcome(query text, mode text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	result text;
BEGIN
	PERFORM set_config('debug_batch_execution', mode, true);
	EXECUTE format('SELECT string_agg(s::text, '' '') FROM (%s OFFSET 0) s', query) INTO result;
	RAISE '%', result;
EXCEPTION
	WHEN raise_exception THEN
		RETURN SQLERRM;
	WHEN OTHERS THEN
		RETURN 'ERROR: ' || SQLERRM;
END $$;

-- The error or the number of fallback rows if both ways agree, and what was not batched.
CREATE FUNCTION compare_query(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	expected text := get_outcome(query, 'off');
	plan jsonb;
BEGIN
	IF get_outcome(query, 'eager') <> expected THEN
		RETURN 'THE RESULTS DIFFER';
	ELSIF expected LIKE 'ERROR%' THEN
		RETURN expected;
	END IF;
	PERFORM set_config('debug_batch_execution', 'eager', true);
	EXECUTE 'EXPLAIN (ANALYZE, BATCHING, FORMAT JSON) ' || query INTO plan;
	RETURN concat_ws(', ',
		(SELECT max(n::int) FROM jsonb_path_query(plan, 'strict $.**."Undecided Rows"') n),
		jsonb_path_query_first(plan, 'strict $.**."Not Batched"'));
END $$;

-- The second column makes the scan fill its result slot from the kernels.
CREATE FUNCTION make_query(expr text, source text) RETURNS text
RETURN format('SELECT %s, extract(day FROM anchor) FROM %s', expr, source);

-- Compare on the ordinary rows, and on each row with values near the limits.
CREATE FUNCTION compare(expr text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	query text;
BEGIN
	FOR query IN SELECT make_query(expr, 'limits WHERE n = ' || n) FROM limits LOOP
		IF get_outcome(query, 'off') <> get_outcome(query, 'eager') THEN
			RETURN 'THE RESULTS DIFFER: ' || query;
		END IF;
	END LOOP;
	RETURN regexp_replace(compare_query(make_query(expr, 'ordinary')), '^ERROR.*', 'error');
END $$;

-- Times around transitions, the ends of months, and the ends of the zone index
CREATE TABLE ordinary AS
SELECT n, timestamp '2000-01-01' AS anchor, tz, tz::timestamp AS ts, tz::date AS d, tz::time AS t,
	coalesce(lag(tz, n % 9) OVER (ORDER BY n), tz) AS other,
	make_interval(months => n * 7 % 41 * (n % 3 - 1), days => n * 11 % 67 * (n % 5 - 2),
				  secs => n * 997.001 * (n % 7 - 3)) AS i,
	(n % 11 - 5) * CASE n % 2 WHEN 0 THEN 1 ELSE 0.37 END::float8 AS f,
	(ARRAY['second', 'ms', 'Hour', 'month'])[n / 2 % 4 + 1] AS unit,
	(ARRAY['UTC', 'Europe/Dublin', 'PDT', 'Asia/Kathmandu'])[n / 3 % 4 + 1] AS zone
FROM (SELECT row_number() OVER (ORDER BY base, step)::int, base + step * interval '37 min 7.100003 s'
	  FROM unnest('{0044-03-15, 1857-04-12, 1883-11-18 17:00, 1969-12-31 23:00, 2000-02-29, 2011-12-30 10:00,
					2021-01-03 23:00, 2021-01-31 12:00, 2021-03-14 07:00, 2021-03-13 07:00, 2021-11-07 06:00,
					2021-10-07 06:00, 2024-12-30, 2142-09-19, 9999-12-31}'::timestamptz[]) base,
		   generate_series(-3, 3) step
	  UNION ALL VALUES (106, NULL::timestamptz)) v(n, tz);

CREATE TABLE limits AS
SELECT n::int, timestamp '2000-01-01' AS anchor, tz, tz::timestamp AS ts, tz::date AS d,
	time '24:00' AS t, other, i, f, unit, zone
FROM unnest('{infinity, 4714-11-24 BC, 0001-12-31 23:00 BC, 294276-12-31 23:59:59, 2000-01-01, 2000-01-01}'::timestamptz[],
			'{infinity, 294276-01-01, 0002-01-01, -infinity, 4714-11-24 BC, 2000-01-01}'::timestamptz[],
			'{1 day, -1 day, -1 mon, 1 hour, infinity, -178956970 years -8 mons}'::interval[],
			'{NaN, 1e300, 0, 1e-300, Infinity, 2}'::float8[],
			'{day, week, century, day, "", eon}'::text[],
			'{UTC, Asia/Tokyo, MSK, Asia/Tokyo, "", Nowhere}'::text[])
	WITH ORDINALITY v(tz, other, i, f, unit, zone, n);
ANALYZE ordinary, limits;

SET TimeZone = 'America/New_York';

-- For each function, the units that do not fail, and any fallback rows.
SELECT template, string_agg(concat_ws(': ', unit, nullif(result, '0')), ', ' ORDER BY position)
	FILTER (WHERE result <> 'error')
FROM unnest(ARRAY[
		'date_trunc(%L, ts)', 'date_trunc(%L, tz)', 'date_trunc(%L, tz, ''Pacific/Apia'')', 'date_trunc(%L, i)',
		'pg_catalog.extract(%L, d)', 'pg_catalog.extract(%L, t)', 'pg_catalog.extract(%L, ts)',
		'pg_catalog.extract(%L, tz)', 'pg_catalog.extract(%L, i)',
		'date_part(%L, t)', 'date_part(%L, tz)', 'date_part(%L, i)']) WITH ORDINALITY t(template, n),
	unnest('{us, ms, second, minute, hour, day, week, month, quarter, year, decade, century, millennium,
			 dow, isodow, doy, isoyear, julian, epoch, timezone, timezone_h, timezone_m, now}'::text[])
		WITH ORDINALITY u(unit, position),
	compare(format(template, unit)) result
GROUP BY n, template ORDER BY n;

-- Only the expressions that have fallback rows are listed.
CREATE TABLE zoned_expressions(expr) AS VALUES
	('tz::date'), ('tz::time'), ('tz::timestamp'), ('ts::timestamptz'), ('d::timestamptz'),
	('tz AT LOCAL'), ('ts AT LOCAL'), ('tz + i'), ('tz - i'), ($$tz + interval '1 day'$$),
	($$tz + interval '1 month'$$), ('age(tz, other)'), ($$age(tz, tz + '40 min')$$), ($$date_trunc('day', tz)$$),
	($$date_trunc('hour', tz)$$), ($$to_char(tz, 'YYYY-MM-DD HH24:MI:SS.US TZ OF')$$);
SELECT expr, result FROM zoned_expressions, compare(expr) result WHERE result <> '0';
SET TimeZone = 'Pacific/Apia';
SELECT expr, result FROM zoned_expressions, compare(expr) result WHERE result <> '0';
SET TimeZone = 'AAA-5:45';
SELECT expr, result FROM zoned_expressions, compare(expr) result WHERE result <> '0';
SET TimeZone = 'America/New_York';

SELECT expr, compare(expr) FROM (VALUES
	('ts::date'), ('ts::time'), ('ts::timestamp(2)'), ('tz::timestamptz(0)'), ('d + t'),
	($$tz AT TIME ZONE 'Australia/Lord_Howe'$$), ($$ts AT TIME ZONE 'America/Los_Angeles'$$),
	($$tz AT TIME ZONE 'PDT'$$), ($$ts AT TIME ZONE 'PDT'$$), ($$tz AT TIME ZONE 'MSK'$$),
	($$tz AT TIME ZONE interval '-3:30'$$), ($$ts AT TIME ZONE i$$),
	($$date_trunc('day', tz, 'MSK')$$), ($$date_trunc('day', tz, 'PDT')$$),
	('tz AT TIME ZONE zone'), ('ts AT TIME ZONE zone'), ('date_trunc(unit, tz, zone)'),
	('pg_catalog.extract(unit, tz)'), ('date_part(unit, i)'), ('date_trunc(unit, i)'),
	('d + i'), ('d - i'), ('ts + i'), ('ts - i'), ('date_add(tz, i, zone)'), ('date_subtract(tz, i, zone)'),
	('tz - other'), ('age(ts, anchor)'), ('t + i'), ('t - i'), ($$t - time '12:00'$$), ('i::time'), ('t::interval'),
	($$date_bin('15 min', ts, anchor)$$), ($$date_bin('7 days -1 us', tz, other)$$),
	($$date_bin(n * interval '1 hour', tz, other)$$), ('date_bin(i, tz, other)'),
	($$i < interval '1 mon'$$), ($$i = interval '0'$$), ('i >= tz - other'), ('greatest(i, tz - other) + i'),
	('i + i'), ('i - (tz - other)'), ('-i'), ('i * f'), ('f * i'), ('i / nullif(f, 0)'), ('i / f'),
	('justify_interval(i)'), ('isfinite(tz)'), ('to_timestamp(f * 1e9)'),
	('make_date(n * 20, n % 12 + 1, n % 28 + 1)'), ('make_date(n - 200, 1, 31)'), ('make_date(2023, 2, n)'),
	($$to_char(tz, 'IYYY-IW Dy, FMDDth FMMonth YYYY BC')$$), ($$to_char(d, 'YYYY"Q"Q')$$),
	($$to_char(tz, 'MM-DD HH24')$$), ($$to_char(tz, 'DD HH:MI')$$), ($$to_char(tz, 'DD am')$$),
	($$to_char(ts + n % 2 * interval '4096 days', 'J')$$),
	($$to_char(ts, 'HH12:MI am TZ')$$), ($$to_char(ts, unit)$$), ($$to_char(ts, 'TMMonth')$$),
	($$to_char(ts, '')$$), ($$to_char(ts, repeat('J', 200))$$),
	($$to_char(i, 'YY-MM-DD HH24:MI:SS.MS')$$), ($$to_char(i, 'D')$$), ($$to_char(i, 'Mon')$$)
) v(expr);

-- A row that is never reached raises no error.
SELECT expr, compare_query(make_query(expr, 'limits WHERE n > 2 AND n <> 5 LIMIT 1')) FROM (VALUES
	('tz + i'), ('tz AT TIME ZONE zone'), ('date_trunc(unit, tz)'), ('-i'), ('i * f')
) v(expr);

-- Input
CREATE TABLE strings AS SELECT timestamp '2000-01-01' AS anchor, * FROM unnest(ARRAY[
	'2024-02-29', '0001-01-01', '9999-12-31 23:59:59.999999', '2021-03-14 02:30', '2021-11-07T01:30:00',
	'2021-01-02T03:04:05.6Z', '2021-01-02 23:04:05-08', '2021-01-02T03:04+0545', '2021-01-02T03:04:05-15:59',
	'2021-01-02T03:04:05.123456789Z', '2021-01-02T03:04:05.0000004Z',
	'2021-01-02 03:04:05.0000025', '2021-12-31 23:59:59.9999999', '2021-01-02 03:04:05.1234567891',
	'2021-01-02 24:00', '2021-01-02 03:04:60', '2021-01-02 03:04:05.', '2021-01-02 03:04.5', '2021-01-02 03:04 BC',
	'01-02-2003', 'infinity', '2021-01-02 03:04+05:45:30', '2023-02-29', '0000-01-01', '2021-13-01', '2021-01-0x',
	'2021-01-02T', '2021-01-02 03:60', '2021-01-02 03:04+16', '2021-01-02 03:04+01:60', '2021-01-02 03:04Zx', '']) s;
SET DateStyle = 'ISO, DMY';
SELECT s, string_agg(DISTINCT regexp_replace(result, '^ERROR.*', 'error'), ', ')
FROM strings, unnest('{date, timestamp, timestamptz}'::text[]) type,
	compare_query(make_query('s::' || type, format('strings WHERE s = %L', s))) result
GROUP BY s ORDER BY s COLLATE "C";

-- The session's zone can redefine "Z" and "T", or have a name that is too long for to_char().
SET TimeZone = '<Z>5';
SELECT compare_query(make_query('s::timestamptz', $$strings WHERE s LIKE '%6Z'$$));
SET TimeZone = '<T>5';
SELECT compare_query(make_query('s::timestamptz', $$strings WHERE s LIKE '%T01%'$$));
SET TimeZone = 'AAAAAAAAAAAAAAAAAAAAAAAAA5';
SELECT compare_query(make_query($$to_char(tz, CASE WHEN n = 1 THEN 'YYYY' ELSE 'TZ' END)$$, 'ordinary LIMIT 1')),
	compare_query(make_query($$to_char(tz, 'TZ')$$, 'ordinary'));
SET TimeZone = 'UTC';

-- The abbreviations change in the middle of a batch.  Kernels use only the zone names
-- that have been decoded, which the planner does for the constant clause.
CREATE FUNCTION set_abbreviations(n int) RETURNS bool LANGUAGE plpgsql COST 1000 AS $$
BEGIN
	RETURN n % 40 <> 0 OR
		set_config('timezone_abbreviations', CASE n WHEN 40 THEN 'India' ELSE 'Default' END, true) <> '';
END $$;
SELECT get_outcome(query, 'off') = get_outcome(query, 'eager') FROM (VALUES
	($$SELECT sum(extract(hour FROM tz AT TIME ZONE 'IST')) FROM ordinary WHERE set_abbreviations(n)$$),
	($$SELECT n FROM ordinary WHERE tz AT TIME ZONE 'IST' < ts + '3 hours' AND set_abbreviations(n)$$),
	($$SELECT n, set_abbreviations(n) FROM ordinary WHERE tz AT TIME ZONE 'IST' < ts + '3 hours'$$)
) v(prefix), concat(prefix, $$ AND timestamp 'epoch' AT TIME ZONE 'IST' IS NOT NULL$$) query;

-- Aggregates.  Of equal intervals, min() and max() return the last.
SET enable_sort = off;
CREATE TABLE spans AS SELECT * FROM (VALUES
	(1, interval '1 day', 0::float8), (1, '24 hours', 0), (1, NULL, 0), (1, '1 mon -29 days', 0),
	(2, '1 day', 0), (2, 'infinity', 0), (2, '1 day', 0), (3, '-infinity', 0), (3, 'infinity', 0),
	(4, '0', 0), (4, '100000000 years', 1e308), (4, '100000000 years', 0), (4, '0', 1e308),
	(5, '0', 0), (5, '100000000 years', 1e308), (5, '0', 1e308), (5, '100000000 years', 0)) v(k, i, f);
SELECT compare_query(query) FROM (VALUES
	('SELECT sum(i), avg(i), min(i), max(i), avg(tz - other) FROM ordinary'),
	('SELECT n % 5, sum(i), avg(i), min(i), max(tz - other), sum(f) FROM ordinary GROUP BY 1'),
	('SELECT k, sum(i), min(i), max(i) FROM spans WHERE k < 3 GROUP BY k'),
	('SELECT sum(i) FROM spans WHERE k = 3'),
	('SELECT sum(f), sum(i) FROM spans WHERE k = 4'),
	('SELECT sum(i), sum(f) FROM spans WHERE k = 5')
) v(query);

SET client_min_messages = warning;
DROP SCHEMA batch_time CASCADE;
