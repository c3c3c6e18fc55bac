-- Numeric sums keep a part in an integer.  Adding a value that has many digits
-- to each input, and taking it off again, gives a sum that does not.
CREATE TABLE addends AS
SELECT n, ('{1, -2.50, 0.000000000000000001, 9223372036854775807, 0.000,
			 -922337203685477.5807, 1e30, 1e-30, NULL, 17.125}'::numeric[])[1 + n * n % 101 % 10] AS x
FROM generate_series(1, 2000) n;

\set k 1000000000000000000000000000000000000001

SELECT size, count(*), bool_and(same) AS same
FROM unnest('{1, 2, 3, 7, 500}'::int[]) size,
	LATERAL (SELECT sum(x)::text IS NOT DISTINCT FROM (sum(x + :k) - count(x) * :k)::text AS same
			 FROM addends GROUP BY n / size) s
GROUP BY 1 ORDER BY 1;

-- A moving sum takes values out again, and its scale follows them.
SELECT count(*), bool_and(same) AS same
FROM (SELECT (sum(x) OVER w)::text IS NOT DISTINCT FROM
			(sum(x + :k) OVER w - count(x) OVER w * :k)::text AS same
	  FROM addends WINDOW w AS (ORDER BY n ROWS 3 PRECEDING)) s;

DROP TABLE addends;
