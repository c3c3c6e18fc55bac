-- Division, rounding and float casts of numerics that fit a scaled integer give
-- the bytes that the general code does.
CREATE TABLE decimals (x numeric);
INSERT INTO decimals
SELECT sign * x::numeric FROM (VALUES (1), (-1)) s (sign), unnest('{
	0, 0.00, 1, 1.0, 0.5, 1.5, 2.45, 3, 7, 0.0001, 0.00005, 0.999, 9999, 10000, 10001, 9999.9999,
	12345.678, 99999999, 1e8, 4294967296, 1e16, 18446744073709551616, 0.3333333333333333333,
	487.1234567890123456, 1e-16, 1e-30, 1e-40, 999999999999999999999999999999999999.5,
	9999999999999999999999999999999999999, 1e37, NaN, Infinity}'::text[]) x;

-- A jsonpath divides by the general code.
SELECT count(*) AS total,
	count(*) FILTER (WHERE numeric_send(a.x / b.x) =
		numeric_send(jsonb_path_query_first(jsonb_build_array(a.x, b.x), '$[0] / $[1]')::numeric)) AS divide
FROM decimals a, decimals b
WHERE b.x <> 0 AND abs(a.x) < 'Infinity' AND abs(b.x) < 'Infinity';

-- A display scale of 70 forces the general code too.
SELECT count(*) AS total,
	count(*) FILTER (WHERE numeric_send(round(x, n)) = numeric_send(round(long, n))) AS round,
	count(*) FILTER (WHERE numeric_send(trunc(x, n)) = numeric_send(trunc(long, n))) AS trunc,
	count(*) FILTER (WHERE numeric_send(floor(x)) = numeric_send(floor(long))) AS floor,
	count(*) FILTER (WHERE numeric_send(ceil(x)) = numeric_send(ceil(long))) AS ceil,
	count(*) FILTER (WHERE float8send(x::float8) = float8send(long::float8)) AS float
FROM decimals, LATERAL (SELECT x + 0e-70 AS long) l,
	unnest('{-2147483648, -40, -37, -4, -1, 0, 1, 2, 4, 18, 36, 37, 38, 100}'::int[]) n;

-- With no extra digits, a float is printed as the cast rounds it.
SET extra_float_digits = 0;
SELECT count(*) AS total,
	count(*) FILTER (WHERE numeric_send(f::numeric) = numeric_send(f::text::numeric)) AS cast
FROM (SELECT x::float8 FROM decimals
	  UNION ALL SELECT 10::float8 ^ e * (1 + n * 2::float8 ^ -52)
	  FROM generate_series(-6, 16) e, generate_series(-9, 9) n
	  UNION ALL SELECT 2::float8 ^ e * (1 + n / 7::float8)
	  FROM generate_series(-20, 55) e, generate_series(0, 6) n
	  UNION ALL SELECT 1e14::float8 + n / 4::float8 FROM generate_series(0, 20) n) floats (f);

DROP TABLE decimals;
