/* src/test/modules/test_batch/test_batch--1.0.sql */

-- complain if script is sourced in psql, rather than via CREATE EXTENSION
\echo Use "CREATE EXTENSION test_batch" to load this file. \quit

CREATE FUNCTION test_batch_fetches() RETURNS bigint
	AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION test_batch_walk(rel regclass, steps text,
								mvcc bool DEFAULT true, at_least int DEFAULT NULL)
	RETURNS text AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION test_batch_watch(query text, depth int, "real" bool)
	RETURNS bigint AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION test_batch_counted_handler(internal) RETURNS table_am_handler
	AS 'MODULE_PATHNAME' LANGUAGE C;
CREATE ACCESS METHOD batch_counted TYPE TABLE HANDLER test_batch_counted_handler;

CREATE FUNCTION test_batch_overriding_handler(internal) RETURNS table_am_handler
	AS 'MODULE_PATHNAME' LANGUAGE C;
CREATE ACCESS METHOD batch_overriding TYPE TABLE HANDLER test_batch_overriding_handler;

CREATE FUNCTION test_batch_absent_handler(internal) RETURNS table_am_handler
	AS 'MODULE_PATHNAME' LANGUAGE C;
CREATE ACCESS METHOD batch_absent TYPE TABLE HANDLER test_batch_absent_handler;

CREATE FUNCTION test_batch_has_kernel(oid) RETURNS bool
	AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
