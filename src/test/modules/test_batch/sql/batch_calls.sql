--
-- Run every function that has a kernel on boundary values.  A kernel must raise
-- no error, and must agree with the interpreter wherever that succeeds.
--
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS test_batch;
RESET client_min_messages;
SET max_parallel_workers_per_gather = 0;
SET jit = off;
SET TimeZone = 'America/New_York';
CREATE SCHEMA batch_calls;
SET search_path = batch_calls, public;
\pset format unaligned

CREATE TABLE boundaries (type regtype, literals text[]);
INSERT INTO boundaries VALUES
	('bool', '{t, f}'),
	('int2', '{0, 1, -1, 7, 32767, -32768}'),
	('int4', '{0, 1, -1, 2, -3, 18, 33, 1000, 2147483647, -2147483648}'),
	('int8', '{0, 1, -1, 7, 4294967296, 9223372036854775807, -9223372036854775808}'),
	('oid', '{0, 1, 4294967295}'),
	('float4', '{0, -0, 1.5, -2.5, 1e-45, 3e38, 2147483600, NaN, -Infinity}'),
	('float8', '{0, -0, 1, -2.5, 0.1, 10, 32767.5, 2147483647.5, 710, -746, 5e-324, 1e308, NaN, Infinity}'),
	('numeric', '{0, 1.0, -1, 2.50, -0.005, 32767.5, 1e18, 487.1234567890123456789, 1e-30, 1e400, NaN, -Infinity}'),
	('text', ARRAY['', 'a', ' Ab,c,,aab ', 'a%', '%_B%', '\', ',', '1', 'day', 'UTC', '(a+)b', 'YYYY-MM',
				   repeat('ab,', 1000), repeat('Xa,', 50)]),
	('varchar', '{"", a, "abc  "}'),
	('bpchar', '{"", a, "a  ", "A%"}'),
	('name', '{"", a, Ab}'),
	('bytea', '{"", a, ab}'),
	('uuid', '{00000000000000000000000000000000, ffffffffffffffffffffffffffffffff}'),
	('date', '{2000-01-01, 2024-02-29, 4713-01-01 BC, 5874897-12-31, infinity, -infinity}'),
	('time', '{00:00, 12:34:56.789, 24:00}'),
	('timestamp', '{2024-03-10 02:30, 1999-12-31 23:59:59.999999, 4713-01-01 BC, 294276-12-31, infinity}'),
	('timestamptz', '{2024-11-03 05:30 UTC, 1883-01-01, 4713-01-01 BC, 294276-12-30, -infinity}'),
	('interval', '{0, 1 hour, -1 day, 1 mon 2 days 00:00:03.5, 178000000 years, 2562047788 hours, infinity}'),
	('inet', '{0.0.0.0/0, 10.1.2.3, 10.1.0.0/16, ::1, ffff::/16}'),
	('macaddr', '{00:00:00:00:00:00, ff:ff:ff:ff:ff:ff}'),
	('tsvector', '{"", "a:1 b:2"}'),
	('tsquery', '{a, !c, a<->b}'),
	('jsonb', ARRAY['null', 'true', '1', '1.0', '2.5', '1e100', '"a"', '[]', '{}', '["a", [1], null]',
					'{"a": {"1": [1, "a"]}, "1": null, "": 40000}', '{"a": {}}',
					(SELECT jsonb_object_agg(n, n) FROM generate_series(1, 60) n)::text,
					to_jsonb(repeat('a', 5000))::text]),
	('text[]', ARRAY['{}', '{a}', '{NULL}', '{a, 1, -1}', '{1, NULL, ""}', '{{a, b}, {1, 0}}', '[0:1]={" 1", 0}']),
	('int4[]', ARRAY['{}', '{1}', '{NULL, 2, 1}', '{{1}, {2}}', array_fill(1, '{1000}')::text]),
	('int4range', ARRAY['empty', '(,)', '[1,2)', '[-1,)', '(,2)', '[2,33)']),
	('numrange', ARRAY['empty', '(,)', '[1,2.5]', '(1,NaN]']),
	('tstzrange', ARRAY['empty', '(,)', '[-infinity,1883-01-01]', '(1883-01-01,)']);
UPDATE boundaries SET literals = literals || convert_from('\xc3896c616ec39f2c61', 'UTF8')
WHERE type = 'text'::regtype AND getdatabaseencoding() = 'UTF8';

-- Each row has the types that replace the polymorphic ones.
CREATE TABLE instances (anyarray regtype, anyrange regtype, anyelement regtype);
INSERT INTO instances VALUES ('text[]', 'int4range', 'int4'), ('int4[]', 'numrange', 'numeric'),
	('text[]', 'tstzrange', 'timestamptz');

-- An Agg node takes batches once it has one row.  The first has only NULLs.
CREATE FUNCTION is_first_row(id int) RETURNS bool LANGUAGE plpgsql COST 1 AS 'BEGIN RETURN id = 1; END';

-- Return the name of a table whose columns a, b, ... have combinations of the types' values.
CREATE FUNCTION get_argument_table(types regtype[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	result text := 'arguments_' || array_to_string(types::oid[], '_');
BEGIN
	IF to_regclass(result) IS NULL THEN
		EXECUTE format('CREATE TABLE %I AS SELECT row_number() OVER ()::int AS id, * FROM
						(SELECT %s FROM %s ORDER BY num_nonnulls(%s) > 0, hashtext(concat_ws(%L, %s))
						 LIMIT 250) s', result,
			string_agg(format('%1$s.v::%2$s AS %1$s', name, format_type(type, -1)), ', '),
			string_agg(format('unnest(%L::text[]) %s (v)', literals || NULL::text, name), ', '),
			string_agg(name || '.v', ', '),
			'|', string_agg(format('quote_nullable(%s.v)', name), ', '))
		FROM (SELECT *, chr(96 + n::int) AS name
			  FROM unnest(types) WITH ORDINALITY u (type, n) JOIN boundaries USING (type) ORDER BY n) t;
	END IF;
	RETURN result;
END
$$;

-- Return the problem with an expression on a table's columns, or NULL if it has none.
CREATE FUNCTION check_expression(expression text, tablename text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	-- An aggregate that has a kernel makes the scan compute its target list in batches.
	query text := format('SELECT array_agg(quote_nullable(v)), count(*)
		FROM (SELECT id, %s AS v FROM %I WHERE id <> ALL ($1) OFFSET 0) s', expression, tablename);
	failing_ids int[] := '{}';
	expected text[];
	actual text[];
	row_id int;
	plan jsonb;
BEGIN
	SET LOCAL debug_batch_execution = off;
	BEGIN
		EXECUTE query INTO expected USING failing_ids;
	EXCEPTION WHEN OTHERS THEN
		FOR row_id IN EXECUTE format('SELECT id FROM %I', tablename) LOOP
			BEGIN
				EXECUTE format('SELECT %s FROM %I WHERE id = %s', expression, tablename, row_id);
			EXCEPTION WHEN OTHERS THEN
				failing_ids := failing_ids || row_id;
			END;
		END LOOP;
		EXECUTE query INTO expected USING failing_ids;
	END;

	-- Here the kernels run for all rows, and the interpreter only for the first.
	SET LOCAL debug_batch_execution = eager;
	EXECUTE format('SELECT count(%s) FROM %I WHERE is_first_row(id)', expression, tablename);

	EXECUTE format('EXPLAIN (ANALYZE, BATCHING, FORMAT JSON) SELECT count(%s) FROM %I WHERE id <> ALL ($1)',
				   expression, tablename) INTO plan USING failing_ids;
	EXECUTE query INTO actual USING failing_ids;

	RETURN (SELECT format('%s instead of %s', left(a, 50), left(e, 50))
			FROM unnest(actual, expected) u (a, e) WHERE a IS DISTINCT FROM e
			UNION ALL SELECT plan #>> '{0, Plan, Not Batched}' LIMIT 1);
EXCEPTION WHEN OTHERS THEN
	RETURN SQLERRM;
END
$$;

CREATE TABLE calls AS
SELECT DISTINCT p.oid::regprocedure AS function, types, format('pg_catalog.%I(%s)', proname, args) AS expression
FROM pg_proc p, instances i,
	LATERAL (SELECT array_agg(CASE type WHEN 'anyarray'::regtype THEN i.anyarray
								WHEN 'anyrange'::regtype THEN i.anyrange
								WHEN 'anyelement'::regtype THEN i.anyelement
								ELSE type::regtype END ORDER BY n) AS types,
					string_agg(CASE WHEN provariadic <> 0 AND n = pronargs THEN 'VARIADIC ' ELSE '' END ||
							   chr(96 + n::int), ', ' ORDER BY n) AS args
			 FROM unnest(proargtypes) WITH ORDINALITY u (type, n)) a
WHERE test_batch_has_kernel(p.oid) AND pronargs > 0 AND prorettype <> 'cstring'::regtype;

-- The oracle tests enums, and casts below test the input functions.
SELECT DISTINCT type FROM calls, unnest(types) type EXCEPT SELECT type FROM boundaries ORDER BY 1;
DELETE FROM calls WHERE NOT types <@ (SELECT array_agg(type) FROM boundaries);
SELECT count(*) > 500 AS has_many FROM calls;

-- The interpreter would make strings of a gigabyte with these, so only kernels get such counts.
SELECT get_argument_table('{text, int4, text}') AS tablename \gset
SET debug_batch_execution = eager;
SELECT count(repeat(a, b)), count(lpad(a, b, c)), count(rpad(a, b, c)), count(bpchar(a::bpchar, b, true))
FROM :tablename WHERE is_first_row(id);
UPDATE calls SET expression = replace(expression, ', b', ', b % 2000')
WHERE function::text ~ '^(repeat|lpad|rpad|bpchar)\(';

-- A few have a kernel only for a scalar argument.  There must be no other problem.
CREATE TABLE problems AS
SELECT * FROM (SELECT *, check_expression(expression, get_argument_table(types)) AS problem FROM calls) c
WHERE problem IS NOT NULL;
SELECT function, problem FROM problems WHERE problem !~ '^no kernel' ORDER BY 1, 2;
SELECT count(*) < 50 AS are_few FROM problems;

-- Give them each value as a constant last argument.
SELECT function, literal, problem
FROM (SELECT function, types, expression FROM problems
	  UNION SELECT function, types, expression FROM calls WHERE types = '{numeric, numeric}') c,
	boundaries, unnest(literals) literal,
	check_expression(regexp_replace(expression, '.\)$', '') || format('%L::%s)', literal, type),
					 get_argument_table(types[:cardinality(types) - 1])) problem
WHERE type = types[cardinality(types)] AND cardinality(types) = 2 AND
	problem !~ '^(no kernel|too few rows)'
ORDER BY 1, 2;

-- Expressions that are not one call, and calls that are compiled together.
UPDATE boundaries SET literals = literals ||
	'{0, -0, 007, -12, 1., .5, -.5, 2.50, 32768, 2147483648, 1e3, " 1", 0x10, 1_0, -, ., 1.2.3, NaN, o, on, t,
	  0.12345678901234567891, 9223372036854775808, 10.1.2.3, 00000000000000000000000000000000}'
WHERE type = 'varchar'::regtype;
UPDATE boundaries SET literals = literals || ARRAY['["1", "true"]', '["-2.5", "o", "n"]', '[-0.0, false]']
WHERE type = 'jsonb'::regtype;
SET client_min_messages = warning;
DROP TABLE IF EXISTS arguments_1043, arguments_3802;
RESET client_min_messages;

SELECT expression, problem
FROM (VALUES
	('{varchar}', ARRAY['a::int2', 'a::int4', 'a::int8', 'a::float4', 'a::float8', 'a::numeric', 'a::bool',
		'a::uuid', 'a::inet', 'a::numeric::text', 'a::numeric(3, 1)', 'a::varchar(2)', 'a::char(3)']),
	('{jsonb}', ARRAY['(a ->> 0)::int2', '(a ->> 0)::float8', '(a ->> 0)::numeric', '(a ->> 1)::bool',
		'(a -> 0)::int', $$a -> 'a' -> '1' ->> -1$$, $$a['a'][1]['0']$$, 'a[-1]', $$a -> 'a' IS NULL$$,
		$$a -> 'a' @> '{"1": [1.0]}'$$, $$coalesce(a -> 'a', a) ->> '1'$$, $$a -> 0 = '"a"'$$]),
	('{jsonb, text}', ARRAY['a[b]', $$a ->> b || '!'$$]),
	('{text, int4, numeric}', ARRAY['concat(a, b, c)', $$concat_ws(a, b, NULL, c, 'x', a, b, c)$$,
		$$a || '-' || b || a || c || a$$, 'concat_ws(NULL, a)']),
	('{text, text}', ARRAY['greatest(a, b)', $$lower(a) LIKE 'x_,%a_x%_'$$, $$a ILIKE '%A__,%'$$,
		$$a NOT ILIKE ANY ('{%B, _}')$$, $$replace(a, b, '')$$, 'split_part(a, b, -2)',
		'CASE WHEN a < b THEN concat_ws(a, b, b, b, b) END']),
	('{text[], text}', ARRAY['b = ANY (a)', 'b <> ALL (a)', $$'a' = ANY (a)$$]),
	('{int4[], int4}', ARRAY['b = ANY (a)', 'b::int8 <> ALL (a)', 'a[b]']),
	('{text[], int4}', ARRAY['a[b]']),
	('{int4, int4}', ARRAY['int4range(a, b) @> 2', 'least(a, b, 5)', 'a::numeric / b']),
	('{float8, float8}', ARRAY['greatest(a, b)', 'least(a, b)', 'round(a::numeric, 2)', 'a::numeric < b::numeric']),
	('{numeric, numeric}', ARRAY['round(a / b, 2)', 'trunc(a / b, -1)', 'floor(a / b) * b', 'ceil(-(a / b))',
		'abs(a / b) - a', 'a / b * 100.0 + 1', 'a / b > 0.4', '(a / b)::float8', '(a / b)::int', '(a / b)::text',
		'(a / b)::numeric(4, 2)', 'coalesce(a / nullif(b, 0), 0)', 'CASE WHEN b > 0 THEN a / b ELSE a END',
		'greatest(a / b, 1.0)', 'least(a, b)', '1.0 / 3 < a', $$'NaN' > a$$, 'a / b / b']))
	v (types, expressions), unnest(expressions) expression,
	check_expression(expression, get_argument_table(types::regtype[])) problem
WHERE problem IS NOT NULL;

-- A CASE returns a stored value with its header, even beside a quotient.
SET debug_batch_execution = eager;
SELECT get_argument_table('{numeric, numeric}') AS tablename \gset
SELECT count(*), max(pg_column_size(v)) AS size
FROM (SELECT CASE WHEN a < 0 THEN a / b ELSE coalesce(a, 0) END AS v, lower(a::text)
	  FROM :tablename WHERE a = 1 OFFSET 0) s;

-- Aggregates of quotients.
CREATE TABLE quotients AS
SELECT n % 3 AS g, (n * 7919 % 100003) / 100.0 AS x, nullif(n % 1000 - 300, 0) / 8.0 AS y
FROM generate_series(1, 3000) n;
CREATE VIEW quotient_sums AS
SELECT g, sum(x / y), avg(x / y) FILTER (WHERE x > 500), min(x / y), stddev(x / y), count(x / y),
	sum(x::float8::numeric) AS cast_sum
FROM quotients GROUP BY g;
SET enable_sort = off;
SET debug_batch_execution = off;
CREATE TABLE expected_sums AS TABLE quotient_sums;
SET debug_batch_execution = eager;
SELECT count(*) FROM quotient_sums actual, expected_sums expected WHERE actual::text = expected::text;

SET client_min_messages = warning;
DROP SCHEMA batch_calls CASCADE;
