-- Needs: CREATE TABLE events (client integer, note text)
-- pgbench -n -f insert.sql -c 64 -j 2 -T 10
INSERT INTO events VALUES (:client_id, 'something happened');
