--
-- Operators that read jsonb in place agree with those that do not
--
CREATE TEMP TABLE leaves (j jsonb);
INSERT INTO leaves VALUES ('null'), ('true'), ('false'), ('1'), ('1.00'), ('-2.5'), ('""'),
	('"a"'), ('"bb"'), ('[]'), ('{}'), ('[1]'), ('["a", [1, "bb"], {"a": 1}]'), ('[[1]]'),
	('{"a": 1.0}'), ('{"": null, "a": {"a": 1}, "bb": [1]}');

-- "padding" gives the values every alignment.  The large ones have stored offsets.
CREATE TEMP TABLE documents (padding text, j jsonb);
INSERT INTO documents
SELECT repeat('x', (row_number() OVER () % 4)::int), j FROM (
	SELECT j FROM leaves
	UNION ALL SELECT jsonb_build_array('a', j) FROM leaves
	UNION ALL SELECT jsonb_build_object('a', j, 'bb', 'a') FROM leaves
	UNION ALL SELECT jsonb_object_agg(lpad('a', n, 'b'), j)
		FROM leaves, generate_series(1, 40) n, unnest('{20, 32, 33}'::int[]) size
		WHERE n <= size GROUP BY j::text, j, size
	UNION ALL SELECT jsonb_agg(CASE WHEN n = size THEN j ELSE to_jsonb(n + 1) END ORDER BY n)
		FROM leaves, generate_series(1, 70) n, unnest('{32, 70}'::int[]) size
		WHERE n <= size GROUP BY j::text, j, size) d;

SELECT count(*) AS total, count(j -> key) AS found,
	count(*) FILTER (WHERE (j -> key)::text IS DISTINCT FROM (j #> ARRAY[key])::text OR
					 pg_column_size(j -> key) <> pg_column_size(j #> ARRAY[key]) OR
					 j ->> key IS DISTINCT FROM j #>> ARRAY[key] OR
					 j ? key <> j ?| ARRAY[key]) AS wrong
FROM documents, unnest(ARRAY['', 'a', 'bb', 'ba', 'bbbbbbbbbbbbbbbbbbba', 'c']) key;

SELECT count(*) AS total, count(j -> index) AS found,
	count(*) FILTER (WHERE (j -> index)::text IS DISTINCT FROM (j #> path)::text OR
					 j ->> index IS DISTINCT FROM j #>> path) AS wrong
FROM documents, unnest('{0, 1, 31, 32, 69, 70, -1, -2, -71, -2147483648}'::int[]) index,
	LATERAL (SELECT CASE WHEN jsonb_typeof(j) NOT IN ('array', 'object') AND index IN (0, -1)
						 THEN '{}' ELSE ARRAY[index::text] END AS path) p;

-- A long string in the pattern makes "@>" use iterators.
SELECT count(*) AS total, count(*) FILTER (WHERE a.j @> b.j) AS contained,
	count(*) FILTER (WHERE jsonb_build_array(a.j) @> jsonb_build_array(b.j) <>
					 jsonb_build_array(a.j, long) @> jsonb_build_array(b.j, long) OR
					 a.j @> b.j <> b.j <@ a.j) AS wrong
FROM documents a, documents b, repeat('x', 600) long;
