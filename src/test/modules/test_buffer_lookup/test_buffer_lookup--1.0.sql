/* src/test/modules/test_buffer_lookup/test_buffer_lookup--1.0.sql */

-- complain if script is sourced in psql, rather than via CREATE EXTENSION
\echo Use "CREATE EXTENSION test_buffer_lookup" to load this file. \quit

CREATE FUNCTION read_buffer(rel regclass, block int)
	RETURNS int AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION read_recent_buffer(rel regclass, block int, buffer int)
	RETURNS bool AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION get_usage_count(buffer int)
	RETURNS int AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION evict_buffer(buffer int)
	RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION get_buffer_hint(rel regclass, block int)
	RETURNS int AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION set_buffer_hint(rel regclass, block int, buffer int)
	RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
