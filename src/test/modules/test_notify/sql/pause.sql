--
-- When a listener pauses, and for how many milliseconds
--
CREATE FUNCTION pass(audience int, transactions int, usecs int) RETURNS int
  AS 'test_notify', 'test_notify_pass' LANGUAGE C STRICT;
-- Of so many like passes, those that end in a pause.
CREATE FUNCTION pauses(passes int, audience int, transactions int, usecs int)
  RETURNS int[] LANGUAGE sql
  RETURN ARRAY(SELECT i FROM generate_series(1, passes) i
               WHERE pass(audience, transactions, usecs) > 0);

-- A small audience never pauses, nor does one that gets a slow stream.
SELECT pauses(100, 31, 10, 1) AS small, pauses(100, 32, 10, 1600) AS slow;

-- A quick stream starts the pauses, which go on while they gather enough.
SELECT pass(32, 1, 1599) AS first, pauses(5, 32, 6, 2000) AS rest;

-- They grow with the audience, up to a limit.
SELECT audience, pass(audience, 6, 2000)
  FROM unnest('{39, 40, 100, 5000}'::int[]) audience;

-- A pass that sends nothing ends them.
SELECT pass(0, 6, 2000) AS empty, pass(32, 6, 2000) AS next;

-- A stream that is slowed only by 30us for each wakeup is a quick one.
SELECT pass(500, 1, 15000) AS saturated, pass(0, 6, 10000) AS empty;

-- If the sender waits for answers, they become rarer, up to a limit.  Each try
-- is at a multiple of the period, however long the one before it took.
SELECT pass(32, 1, 815301) AS at_a_multiple;
SELECT pauses(4000, 32, 1, 1000);

-- One that pays makes the listener forget that.
SELECT pauses(97, 32, 6, 1000) AS paying, pauses(100, 32, 5, 1000) AS waiting;
