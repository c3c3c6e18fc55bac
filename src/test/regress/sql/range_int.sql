--
-- Range operators that compare integers in place agree with those on multiranges
--
CREATE TEMP TABLE typed_ranges AS
SELECT repeat('x', (row_number() OVER () % 8)::int) AS padding,
	int4range(low, high, bounds) AS narrow,
	tsrange(instants[low], instants[high], bounds) AS wide,
	low AS narrow_value, instants[low] AS wide_value
FROM unnest('{NULL, -1, 0, 1, 2}'::int[]) low, unnest('{NULL, -1, 0, 1, 2}'::int[]) high,
	unnest('{(), (], [), []}'::text[]) bounds,
	CAST('[-1:2]={-infinity, 1999-12-31, 2000-01-01, infinity}' AS timestamp[]) instants
WHERE (low <= high) IS NOT FALSE;

SELECT count(*) AS total,
	count(*) FILTER (WHERE a.wide && b.wide) AS overlap,
	count(*) FILTER (WHERE a.wide @> b.wide) AS contain,
	count(*) FILTER (WHERE
		(a.narrow && b.narrow, a.narrow @> b.narrow, a.narrow <@ b.narrow,
		 a.narrow @> b.narrow_value, b.narrow_value <@ a.narrow) <>
		(n && b.narrow, n @> b.narrow, n <@ b.narrow,
		 n @> b.narrow_value, b.narrow_value <@ n) OR
		(a.wide && b.wide, a.wide @> b.wide, a.wide <@ b.wide,
		 a.wide @> b.wide_value, b.wide_value <@ a.wide) <>
		(w && b.wide, w @> b.wide, w <@ b.wide,
		 w @> b.wide_value, b.wide_value <@ w)) AS wrong
FROM typed_ranges a, typed_ranges b, multirange(a.narrow) n, multirange(a.wide) w;
