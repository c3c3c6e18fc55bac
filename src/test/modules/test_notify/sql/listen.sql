CREATE VIEW channels AS
  SELECT string_agg(c, ' ') AS channels FROM pg_listening_channels() c;

-- Channels are listed in LISTEN order, and a repeated LISTEN changes nothing.
LISTEN c;
LISTEN a;
LISTEN b;
LISTEN c;
TABLE channels;

-- Actions take effect at commit, in order.
BEGIN;
UNLISTEN c;
LISTEN d;
LISTEN c;
LISTEN e;
UNLISTEN e;
UNLISTEN never_listened;
TABLE channels;
COMMIT;
TABLE channels;

BEGIN;
LISTEN e;
UNLISTEN *;
LISTEN b;
LISTEN a;
COMMIT;
TABLE channels;

-- Those of an aborted transaction or subtransaction do not.
BEGIN;
UNLISTEN *;
LISTEN aborted;
ROLLBACK;
BEGIN;
SAVEPOINT outer_one;
LISTEN released;
SAVEPOINT inner_one;
UNLISTEN a;
LISTEN aborted;
ROLLBACK TO inner_one;
RELEASE outer_one;
COMMIT;
TABLE channels;

-- A held cursor outlives the channels that it lists.
BEGIN;
DECLARE held CURSOR WITH HOLD FOR SELECT pg_listening_channels();
FETCH held;
UNLISTEN *;
COMMIT;
FETCH ALL held;
TABLE channels;

-- Names are case-sensitive, and all 63 bytes count.
LISTEN "A";
LISTEN a;
SELECT format('LISTEN %I', repeat('x', 62) || i) FROM generate_series(1, 2) i \gexec
SELECT length(c), right(c, 2) FROM pg_listening_channels() c;
DISCARD ALL;
TABLE channels;

DROP VIEW channels;
