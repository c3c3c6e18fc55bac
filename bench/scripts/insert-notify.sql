-- Needs: CREATE TABLE events (client integer, note text)
-- pgbench -n -f insert-notify.sql -c 64 -j 2 -T 10
-- Both statements go in one message, so this is one transaction and one round trip, like insert.sql.
INSERT INTO events VALUES (:client_id, 'something happened') \; NOTIFY channel_1;
