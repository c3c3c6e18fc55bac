-- Arithmetic on numerics with few digits gives the bytes that the general code
-- does.  An operand with many digits forces that code.
CREATE TABLE small (x numeric);
INSERT INTO small
SELECT sign * x::numeric FROM (VALUES (1), (-1)) s (sign), unnest('{
	0, 0.00, 1, 1.0, 0.5, 0.0001, 0.00001, 9999, 10000, 10001, 9999.9999, 12345.678,
	99999999, 1e8, 3037000499, 3037000500, 2147483648, 4294967296, 1e12, 1e16,
	999999999999.9999, 9999999999999999, 10000000000000001, 1e-16, 1e-40, 1e-63, 1e-64,
	1e252, 1e256, NaN, Infinity}'::text[]) x;

\set k 1000000000000000000000000000000000000000000000001

-- Values from the table have short varlena headers, and computed ones do not.
SELECT count(*) AS total,
	count(*) FILTER (WHERE numeric_send(x + y) = numeric_send(x + :k + y - :k)) AS add,
	count(*) FILTER (WHERE numeric_send(x - y) = numeric_send(x + :k - y - :k)) AS subtract,
	count(*) FILTER (WHERE numeric_send(x * y * :k) = numeric_send(x * :k * y)) AS multiply,
	count(*) FILTER (WHERE (x < y, x <= y, x = y, x <> y, x >= y, x > y) =
					 (c < 0, c <= 0, c = 0, c <> 0, c >= 0, c > 0)) AS compare
FROM small, (SELECT x FROM small UNION ALL SELECT x + 0 FROM small) other (y),
	numeric_cmp(x + :k, y + :k) c;

SELECT i::numeric FROM unnest('{0, -1, 10000, 9223372036854775807, -9223372036854775808}'::int8[]) i;

DROP TABLE small;
