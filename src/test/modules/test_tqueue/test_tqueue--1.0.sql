/* src/test/modules/test_tqueue/test_tqueue--1.0.sql */

-- complain if script is sourced in psql, rather than via CREATE EXTENSION
\echo Use "CREATE EXTENSION test_tqueue" to load this file. \quit

CREATE FUNCTION test_shm_mq_sender(OUT step text, OUT result bool)
	RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE FUNCTION wait_for_flush_timer()
	RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL SAFE;

CREATE FUNCTION is_parallel_worker()
	RETURNS bool AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL SAFE;

CREATE FUNCTION wrap_gather_input(replace_real bool)
	RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
