--
-- Array operators that compare bytes in place agree with those on numerics
--
CREATE TEMP TABLE typed_arrays AS
SELECT repeat('x', n::int % 8) AS padding, literal::numeric[] AS reference,
	literal::int2[] AS int2s, literal::int4[] AS int4s, literal::int8[] AS int8s,
	literal::text[] AS texts, literal::varchar[] AS varchars,
	ARRAY(SELECT md5_like::uuid FROM unnest(literal::text[]) e, lpad(e, 32, '0') md5_like) AS uuids
FROM unnest(ARRAY['{}', '{1}', '{NULL}', '{1, NULL}', '{10, 1}', '{1, 10, 100, 1000, 10000}',
				  '{{1, 2}, {NULL, 10000}}', '[5:6]={10000, 2}', '{1, 1, 11}',
				  '{NULL, 3, 4, 5, 6, 7, 8, 9, NULL, 10000}',
				  ARRAY(SELECT generate_series(1, 100))::text]) WITH ORDINALITY u (literal, n);

SELECT count(*) AS total,
	count(*) FILTER (WHERE expected[1]) AS overlap,
	count(*) FILTER (WHERE expected[2]) AS contain,
	count(*) FILTER (WHERE
		expected <> ARRAY[a.int2s && b.int2s, a.int2s @> b.int2s, a.int2s <@ b.int2s] OR
		expected <> ARRAY[a.int4s && b.int4s, a.int4s @> b.int4s, a.int4s <@ b.int4s] OR
		expected <> ARRAY[a.int8s && b.int8s, a.int8s @> b.int8s, a.int8s <@ b.int8s] OR
		expected <> ARRAY[a.texts && b.texts, a.texts @> b.texts, a.texts <@ b.texts] OR
		expected <> ARRAY[a.uuids && b.uuids, a.uuids @> b.uuids, a.uuids <@ b.uuids] OR
		expected[1] <> (a.varchars && b.varchars)) AS wrong
FROM typed_arrays a, typed_arrays b,
	LATERAL (SELECT ARRAY[a.reference && b.reference, a.reference @> b.reference,
						  a.reference <@ b.reference] AS expected) e;
