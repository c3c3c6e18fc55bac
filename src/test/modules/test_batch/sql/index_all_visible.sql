--
-- Index scans that fetch from an all-visible page without locking it
--
-- A temporary table, so that no other session can keep VACUUM from marking it.
CREATE TEMP TABLE items (id int, version int) WITH (fillfactor = 50);
INSERT INTO items SELECT i, 0 FROM generate_series(1, 1000) i;
CREATE INDEX ON items (id);

-- Leave redirected and unused line pointers among the normal ones.
UPDATE items SET version = 1 WHERE id % 7 = 0;
DELETE FROM items WHERE id % 10 = 0;
VACUUM items;
SELECT relallvisible = relpages FROM pg_class WHERE oid = 'items'::regclass;

SET enable_seqscan = off;
SET enable_bitmapscan = off;
EXPLAIN (COSTS OFF) SELECT count(*), sum(id), sum(version) FROM items WHERE id > 0;
SELECT count(*), sum(id), sum(version) FROM items WHERE id > 0;
SELECT ARRAY(SELECT (ctid, tableoid, id) FROM items WHERE id > 0 ORDER BY id DESC) =
  ARRAY(SELECT (ctid, tableoid, id) FROM items ORDER BY -id);

-- A cursor that a command has opened sees that command's later changes.  The
-- command's first call fetches 20 rows, and its later ones delete rows after them.
CREATE FUNCTION open_cursor(id int) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
  ids refcursor := 'ids';
BEGIN
  IF id = 1 THEN
    OPEN ids FOR SELECT i.id, version FROM items i WHERE i.id < 40 ORDER BY i.id;
    MOVE 20 IN ids;
  END IF;
  RETURN id BETWEEN 24 AND 37;
END $$;
BEGIN;
DELETE FROM items WHERE id < 40 AND open_cursor(id);
FETCH ALL FROM ids;
COMMIT;
