-- Each paragraph is a transaction, which is rolled back.  Its first line names nodes that the plan of its
-- last statement must have, each somewhere above the next.  Those with a star must have handled batches.
-- A condition on now() has chunks excluded at run time, which takes one of TimescaleDB's nodes.

-- Aggregate* > Append > Seq Scan*
SELECT count(*), sum(v), avg(price), min(time), sum(late) FROM metrics WHERE v < 500;

-- Aggregate* > Append > Seq Scan*
SELECT tag, count(v), sum(price) FROM metrics WHERE device > 3 GROUP BY 1 ORDER BY 1;

-- Aggregate > Append > Seq Scan*
SELECT time_bucket('6 hours', time), first(v, time), last(tag, time), histogram(device, 0, 70, 4)
FROM events WHERE v > 100 GROUP BY 1 ORDER BY 1;

-- Aggregate > ChunkAppend > Seq Scan*
SELECT device, count(*), sum(v) FROM events WHERE v < 500 AND time < now() GROUP BY 1 ORDER BY 1;

-- Aggregate > ConstraintAwareAppend > Append > Seq Scan*
SET timescaledb.enable_chunk_append = off;
SELECT count(*), max(price) FROM events WHERE v < 500 AND time < now() AND time > date '2020-01-04';

-- ChunkAppend > Bitmap Heap Scan*
SET enable_seqscan = off;
SET enable_indexscan = off;
SELECT count(*), sum(price) FROM spread WHERE v < 700 AND device > 30 AND time < now();

-- ChunkAppend > Sample Scan*
SELECT count(*), sum(v) FROM events TABLESAMPLE system (70) REPEATABLE (1) WHERE v < 500 AND time < now();

-- Hash Join* > Append > Seq Scan*
SELECT site, count(*), sum(v) FROM metrics JOIN devices ON id = device WHERE v > 50 GROUP BY 1 ORDER BY 1;

-- Hash Join > ChunkAppend > Seq Scan*
SELECT site, count(*), sum(v) FROM events LEFT JOIN devices ON id = device
WHERE v > 50 AND time < now() GROUP BY 1 ORDER BY 1;

-- Aggregate* > Hash Join* > Hash > ChunkAppend > Seq Scan*
SET enable_mergejoin = off;
SET enable_nestloop = off;
SELECT count(*), sum(p.price), max(e.device) FROM plain p JOIN events e USING (time)
WHERE e.v < 20 AND e.time < now();

-- Nested Loop > Aggregate > ChunkAppend > Seq Scan*
SELECT id, n FROM devices, LATERAL
	(SELECT count(*) n FROM events WHERE device = id AND time >= since) s WHERE id % 6 = 0 ORDER BY 1;

-- Nested Loop > Limit > Sort > ChunkAppend > Seq Scan*
SELECT id, time, v FROM devices, LATERAL
	(SELECT * FROM events WHERE device = id AND time < since ORDER BY time DESC LIMIT 2) s
WHERE id % 6 = 0 ORDER BY 1, 2;

-- Limit > Sort* > Append > Seq Scan*
SELECT * FROM metrics ORDER BY v DESC NULLS LAST, time LIMIT 20;

-- Limit > Sort > ChunkAppend > Seq Scan*
SELECT * FROM events WHERE device < 40 AND time < now() ORDER BY v, time LIMIT 20;

-- Limit > ChunkAppend > Sort* > Seq Scan*
SET timescaledb.enable_deferred_chunk_append = off;
SELECT * FROM metrics WHERE v < 900 ORDER BY time LIMIT 30;

-- Limit > DeferredChunkAppend
SELECT * FROM events WHERE v < 5 ORDER BY time LIMIT 100;

-- Limit > ChunkAppend > Index Scan
SET timescaledb.enable_deferred_chunk_append = off;
SELECT * FROM metrics WHERE v < 30 ORDER BY time DESC LIMIT 300;

-- Limit > ChunkAppend > Merge Append
SELECT * FROM spread WHERE price < 90 ORDER BY time LIMIT 500;

-- Gather > ChunkAppend > Seq Scan*
WITH r AS MATERIALIZED (SELECT * FROM events WHERE v < 200 AND time < now()) SELECT * FROM r ORDER BY time;

-- Gather > Aggregate > ChunkAppend > Seq Scan*
SELECT count(*), sum(price), last(v, time) FROM events WHERE v < 500 AND time < now();

-- Gather > Aggregate* > Append > Seq Scan*
SELECT count(*), sum(price) FROM events WHERE v < 500;

-- Gather Merge > Sort > ChunkAppend > Seq Scan*
SELECT v, time FROM events WHERE device < 9 AND time < now() ORDER BY 1, 2;

-- Gather > Hash Join > ChunkAppend > Seq Scan*
SELECT count(*), sum(p.v) FROM events e JOIN plain p USING (time) WHERE e.v < 300 AND e.time < now();

-- Limit > Gather > ChunkAppend > Seq Scan*
SELECT v FROM events WHERE v = 500 AND time < now() LIMIT 1;

-- Nested Loop > Limit > Gather > ChunkAppend > Seq Scan*
SET enable_material = off;
SELECT id, count(v) FROM devices LEFT JOIN
	(SELECT v FROM events WHERE v < 9 AND time < now() LIMIT 40) s ON true WHERE id < 4 GROUP BY 1 ORDER BY 1;

-- ModifyHypertable > Seq Scan*
WITH r AS (UPDATE events SET v = v + 1 WHERE v < 50 RETURNING *) SELECT * FROM r ORDER BY time;

-- ModifyHypertable > Hash Join > Seq Scan*
WITH r AS (DELETE FROM events USING devices WHERE id = device AND v < 50 RETURNING time, site)
SELECT * FROM r ORDER BY time;

-- ModifyHypertable > Seq Scan*
WITH r AS (INSERT INTO events SELECT time + '8 days', device, v FROM plain WHERE v < 50 RETURNING *)
SELECT * FROM r ORDER BY time;

-- ModifyHypertable > Aggregate* > Seq Scan*
WITH r AS (
	INSERT INTO target SELECT min(time), device, sum(v) FROM plain WHERE device < 60 GROUP BY device
	ON CONFLICT (time, device) DO UPDATE SET total = -excluded.total RETURNING *)
SELECT * FROM r ORDER BY time;

-- ModifyHypertable > Sort* > Seq Scan*
WITH r AS (INSERT INTO events SELECT * FROM plain ORDER BY price, time LIMIT 25 RETURNING *)
SELECT * FROM r ORDER BY time;

-- MERGE, whose plan TimescaleDB does not give as valid JSON
WITH r AS (
	MERGE INTO target t USING (SELECT * FROM plain WHERE device = 0) p ON (t.time, t.device) = (p.time, p.device)
	WHEN MATCHED THEN UPDATE SET total = v WHEN NOT MATCHED THEN INSERT VALUES (p.time, p.device, -1)
	RETURNING merge_action(), t.*)
SELECT * FROM r ORDER BY time;
