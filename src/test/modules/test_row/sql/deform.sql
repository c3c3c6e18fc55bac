-- Slots find the same values as heap_deform_tuple(), which record_out() uses.
CREATE TABLE mixed (n int4, c "char", i8 int8, short text, i2 int2, gone timetz,
	long text, u uuid, b bool, packed text, nm name, f4 float4, outside text,
	m macaddr, a float8[]);
ALTER TABLE mixed ALTER outside SET STORAGE EXTERNAL;

-- Each bit of n makes some columns NULL, so the rest get every alignment.
INSERT INTO mixed
SELECT n,
	CASE WHEN n & 1 = 0 THEN (n % 256 - 128)::"char" END,
	CASE WHEN n & 2 = 0 THEN n * -12345678901 END,
	CASE WHEN n & 4 = 0 THEN repeat('s', n % 9) END,
	CASE WHEN n & 8 = 0 THEN -n END,
	CASE WHEN n & 16 = 0 THEN timetz '12:00+02' END,
	CASE WHEN n & 32 = 0 THEN repeat('l', 120 + n % 140) END,
	CASE WHEN n & 64 = 0 THEN lpad(n::text, 32, '0')::uuid END,
	CASE WHEN n & 128 = 0 THEN n % 3 = 0 END,
	CASE WHEN n & 1 = 0 THEN repeat('p', 3000 + n) END,
	CASE WHEN n & 2 = 0 THEN 'name' || n END,
	CASE WHEN n & 4 = 0 THEN n / -4.0 END,
	CASE WHEN n & 8 = 0 THEN repeat('o', 3000 + n) END,
	CASE WHEN n & 16 = 0 THEN macaddr '08:00:2b:01:02:03' END,
	CASE WHEN n & 32 = 0 THEN ARRAY[n, -n] END
FROM generate_series(0, 1023) n;
ALTER TABLE mixed DROP gone, ADD later int2 DEFAULT 7;
INSERT INTO mixed (n, later) VALUES (1024, 8), (1025, NULL);

-- The filter deforms some columns, and the projection carries on from there.
SELECT count(*) AS total, count(*) FILTER (WHERE by_column = whole) AS same
FROM (SELECT ROW(n, c, i8, short, i2, long, u, b, packed, nm, f4, outside, m, a, later)::text AS by_column,
		mixed::text AS whole
	  FROM mixed WHERE coalesce(length(short), 0) >= 0 OFFSET 0) s;

-- Only intermediate results have cstrings.
SELECT textin(s), n, textin(t)
FROM (SELECT textout(short) AS s, n::int8, textout(nm::text) AS t
	  FROM mixed WHERE n IN (0, 1, 2, 4, 8) ORDER BY n + 0 OFFSET 0) sorted;

DROP TABLE mixed;
