CREATE EXTENSION timescaledb;

CREATE TABLE devices AS
	SELECT id, 'site ' || id % 7 AS site, timestamptz '2020-01-01' + id * interval '3 hours' AS since
	FROM generate_series(1, 60) id;

-- Eight chunks, with the usual index on time.  The early ones have a dropped column that the late ones lack.
CREATE TABLE metrics (gone int, time timestamptz NOT NULL, device int, v int, price numeric(9, 2), tag text);
SELECT create_hypertable('metrics', by_range('time', interval '1 day'));
CREATE VIEW rows AS
	SELECT n, timestamptz '2020-01-01' + n * interval '20 seconds' AS time, n % 70 AS device,
		nullif(n * 7919 % 1000, 13) AS v, n * 31 % 10000 / 100.0 AS price, 'tag ' || n % 11 AS tag
	FROM generate_series(0, 33999) n;
INSERT INTO metrics SELECT 0, time, device, v, price, tag FROM rows WHERE n < 17000;
ALTER TABLE metrics DROP gone;
INSERT INTO metrics SELECT time, device, v, price, tag FROM rows WHERE n >= 17000;
ALTER TABLE metrics ADD late int DEFAULT 5;
-- An ordered scan has to sort the first.
DROP INDEX _timescaledb_internal._hyper_1_1_chunk_metrics_time_idx;

-- No index.
CREATE TABLE events (LIKE metrics);
SELECT create_hypertable('events', by_range('time', interval '2 days'), create_default_indexes => false);
INSERT INTO events SELECT * FROM metrics;

-- Two dimensions.
CREATE TABLE spread (LIKE metrics);
SELECT create_hypertable('spread', by_range('time', interval '3 days'));
SELECT add_dimension('spread', by_hash('device', 2));
INSERT INTO spread SELECT * FROM metrics;
CREATE INDEX ON spread (v);

CREATE TABLE plain AS SELECT * FROM metrics;

CREATE TABLE target (time timestamptz, device int, total bigint, PRIMARY KEY (time, device));
SELECT create_hypertable('target', by_range('time', interval '4 days'));
INSERT INTO target SELECT time, device, 0 FROM rows WHERE n % 500 = 0;

VACUUM ANALYZE;
DELETE FROM metrics WHERE v = 77;
