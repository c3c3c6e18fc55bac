-- Two clients pass a notification back and forth; each transaction is a round trip.
-- Needs the patched pgbench, for \waitnotify.
-- pgbench -n -f ping-pong.sql -D listening=false -c 2 -T 10
\set peer 1 - :client_id
\if not :listening
  \set listening true
  LISTEN player_:client_id;
  -- Whoever fails to get the lock knows that the other is listening, and serves.
  SELECT pg_try_advisory_lock(0) AS receives \gset
\endif
\if :receives
  \waitnotify 10 s
  NOTIFY player_:peer;
\else
  NOTIFY player_:peer;
  \waitnotify 10 s
\endif
