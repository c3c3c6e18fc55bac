CREATE EXTENSION test_buffer_lookup;
\pset format unaligned
\pset tuples_only on

CREATE TABLE t WITH (autovacuum_enabled = off, fillfactor = 10) AS
  SELECT generate_series(1, 500) AS i;
SELECT evict_buffer(read_buffer('t', 0));
SELECT read_buffer('t', 0) AS first, read_buffer('t', 1) AS second \gset

-- ReadRecentBuffer() raises the usage count, but only of the right buffer.
SELECT get_usage_count(:first);
SELECT read_recent_buffer('t', 0, :first);
SELECT get_usage_count(:first);
SELECT read_recent_buffer('t', 1, :first);
SELECT get_usage_count(:first);

-- It counts hits in pg_stat_io.
CREATE VIEW hits AS
  SELECT sum(hits) AS hit_count FROM pg_stat_get_backend_io(pg_backend_pid());
SELECT FROM pg_stat_force_next_flush();
TABLE hits \gset
SELECT bool_and(read_recent_buffer('t', 1, :second)) FROM generate_series(1, 10000);
SELECT FROM pg_stat_force_next_flush();
SELECT hit_count - :hit_count >= 10000 FROM hits;

-- It fails once the block is evicted.
SELECT evict_buffer(:first);
SELECT read_recent_buffer('t', 0, :first);

-- Evicting a block removes its hint, and loading it sets one.
SELECT get_buffer_hint('t', 0);
SELECT read_buffer('t', 0) AS first \gset
SELECT get_buffer_hint('t', 0) = :first;

-- A read through the hint raises the usage count.
SELECT read_buffer('t', 0) = :first;
SELECT get_usage_count(:first);

-- A hint that names another block's buffer is ignored, and corrected.
SELECT set_buffer_hint('t', 1, :first);
SELECT read_buffer('t', 1) = :second;
SELECT get_buffer_hint('t', 1) = :second, get_usage_count(:first);

-- So is one that names an invalid buffer.
SELECT set_buffer_hint('t', 1, :first), evict_buffer(:first);
SELECT read_buffer('t', 1) = :second;
SELECT get_buffer_hint('t', 1) = :second;
