/* contrib/pg_notifyinspect/pg_notifyinspect--1.0.sql */

-- complain if script is sourced in psql, rather than via CREATE EXTENSION
\echo Use "CREATE EXTENSION pg_notifyinspect" to load this file. \quit

CREATE FUNCTION pg_notify_get_channels(
    OUT pid integer,
    OUT datid oid,
    OUT channel text)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C PARALLEL SAFE;

CREATE FUNCTION pg_notify_get_listeners(
    OUT pid integer,
    OUT datid oid,
    OUT state text,
    OUT unread_bytes bigint,
    OUT lag_bytes bigint,
    OUT pins_queue boolean,
    OUT delivered bigint)
RETURNS SETOF record
AS 'MODULE_PATHNAME'
LANGUAGE C PARALLEL SAFE;

CREATE FUNCTION pg_notify_get_queue(
    OUT max_bytes bigint,
    OUT used_bytes bigint,
    OUT used_file_bytes bigint,
    OUT transactions bigint,
    OUT sent bigint,
    OUT delivered bigint,
    OUT sent_bytes bigint,
    OUT spilled_bytes bigint)
RETURNS record
AS 'MODULE_PATHNAME'
LANGUAGE C PARALLEL SAFE;

CREATE VIEW pg_notify_channels AS
    SELECT c.pid, c.datid, d.datname, c.channel
    FROM pg_notify_get_channels() c
         LEFT JOIN pg_catalog.pg_database d ON d.oid = c.datid;

CREATE VIEW pg_notify_listeners AS
    SELECT l.pid, l.datid, d.datname, l.state, l.unread_bytes, l.lag_bytes,
           l.pins_queue, l.delivered
    FROM pg_notify_get_listeners() l
         LEFT JOIN pg_catalog.pg_database d ON d.oid = l.datid;

CREATE VIEW pg_notify_queue AS
    SELECT * FROM pg_notify_get_queue();

-- pg_notify_get_channels() itself hides the names that a role may not see.
GRANT SELECT ON pg_notify_channels, pg_notify_listeners, pg_notify_queue
    TO PUBLIC;
