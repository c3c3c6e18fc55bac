
# Copyright (c) 2027, PostgreSQL Global Development Group

# Many transactions notify at once, and clients check what they can observe.
#
# Each writer counts its commits in a row of its own, and its notifications
# say which counts it saw.  That makes every transaction a witness to the order
# in which the others became visible.
#
# PG_TEST_NOTIFY_SEED chooses the transactions, though not how they interleave.
# PG_TEST_NOTIFY_ROUNDS is how many each writer runs.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use NotifyClient;
use List::Util qw(max sum);
use Test::More;

my $seed = $ENV{PG_TEST_NOTIFY_SEED} // 1;
my $rounds = $ENV{PG_TEST_NOTIFY_ROUNDS} // 400;
my $writers = 8;

note "seed $seed, $rounds rounds";
srand($seed);

# Commits that need no flush get the chance to overtake those that do.
my $node = NotifyClient::start_node(conf => 'fsync = on');
my $control = NotifyClient->new($node);

# A payload is "writer count part parts counts-seen padding".  Even parts go to
# one channel, and odd parts to another.
$control->query(
	q{
CREATE TABLE counts (writer int, count int);
CREATE VIEW seen AS
  SELECT string_agg(count::text, ',' ORDER BY writer) AS counts FROM counts;

CREATE PROCEDURE run(me int, seed float8, rounds int) LANGUAGE plpgsql AS $$
DECLARE
  done int := 0;
  counts_seen text;
  parts int;
  padding int;
BEGIN
  PERFORM setseed(seed);
  WHILE done < rounds LOOP
    PERFORM set_config('synchronous_commit', (random() < 0.5)::text, true);
    SELECT counts INTO counts_seen FROM seen;
    UPDATE counts SET count = done + 1 WHERE writer = me;

    parts := random(1, 3);
    padding := random(0, 600);
    CASE random(1, 100)
      WHEN 1 THEN
        parts := 300;
      WHEN 2, 3 THEN
        parts := 40;
      WHEN 4 THEN
        CREATE TEMP TABLE scratch () ON COMMIT DROP;
      WHEN 5, 6, 7, 8 THEN
        BEGIN
          NOTIFY even, 'aborted';
          RAISE division_by_zero;
        EXCEPTION WHEN division_by_zero THEN
        END;
      ELSE
    END CASE;

    PERFORM pg_notify(CASE part % 2 WHEN 0 THEN 'even' ELSE 'odd' END,
                      concat_ws(' ', me, done + 1, part, parts, counts_seen,
                                repeat('x', padding)))
      FROM generate_series(0, parts - 1) part;

    IF random() < 0.05 THEN
      NOTIFY even, 'aborted';
      ROLLBACK;
    ELSE
      COMMIT;
      done := done + 1;
    END IF;
  END LOOP;
END $$;
});
$control->query(
	"INSERT INTO counts SELECT generate_series(0, $writers - 1), 0");

# The listeners: one that checks visibility as it goes, one that does not read
# its socket, one that stays in a transaction, one on fewer channels, and one
# that comes and goes.  The last announces each visit on the channel "odd".
my ($prompt, $deaf, $busy, $partial, $visitor) =
  map { NotifyClient->new($node) } 1 .. 5;
$_->query('LISTEN even; LISTEN odd') for $prompt, $deaf, $busy;
$partial->query('LISTEN odd');
$busy->query('BEGIN');

my @writers = map { NotifyClient->new($node) } 1 .. $writers;
$writers[$_]->start("CALL run($_, " . rand() . ", $rounds)")
  for 0 .. $#writers;

my (@stream, @visits, @partial_stream);
my @delivered = (0) x $writers;
my $invisible = 0;
my $visiting = 0;

sub toggle_visit
{
	my $visit = @visits;

	if ($visiting)
	{
		$visitor->query("NOTIFY odd, 'leave $visit'");
		$visitor->query('UNLISTEN odd');
		push @visits, [ $visitor->received ];
	}
	else
	{
		$visitor->query("LISTEN odd; NOTIFY odd, 'enter $visit'");
	}
	$visiting = !$visiting;
	return;
}

while (sum(@delivered) < $writers * $rounds)
{
	for ($prompt->receive(1))
	{
		push @stream, $_;
		$delivered[$1] = max($delivered[$1], $2) if /^\w+:(\d+) (\d+) /;
	}

	my @visible = split /,/, $prompt->query('TABLE seen');
	$invisible += grep { $visible[$_] < $delivered[$_] } 0 .. $#writers;

	push @partial_stream, $partial->poll;
	toggle_visit() if rand() < 0.5;
	if (rand() < 0.01)
	{
		$busy->query($_) for qw(COMMIT BEGIN);
	}
}
toggle_visit() if $visiting;
$_->finish for @writers;
push @stream, $prompt->poll;

is($invisible, 0, "a notification's rows are visible when it arrives");

# Take the stream apart into transactions.  $place[$w][$n] is where in their
# order writer $w's transaction number $n comes.
my @place = map { [0] } @writers;
my (@snapshots, @faults);
my $transactions = 0;
my @rest = grep { !/^odd:(enter|leave) / } @stream;

while (@rest && !@faults)
{
	my ($writer, $count, $parts, $seen) =
	  $rest[0] =~ /^even:(\d+) (\d+) 0 (\d+) (\S+) /;

	if (!defined $writer || $count != @{ $place[$writer] })
	{
		push @faults, 'unexpected ' . substr($rest[0], 0, 60);
		last;
	}
	for my $part (0 .. $parts - 1)
	{
		push @faults, "no part $part of $writer/$count"
		  unless (shift @rest // '') =~
		  /^\w+:$writer $count $part $parts $seen x*$/;
	}
	push @{ $place[$writer] }, ++$transactions;
	push @snapshots, [ split /,/, $seen ];
}
is("@faults", '',
	"each transaction's notifications are together and in order");
is($transactions, $writers * $rounds, 'each commit is delivered once');

# What a snapshot saw must be all that was delivered up to some point.
my $disordered = grep {
	my $seen = $_;
	max(map { $place[$_][ $seen->[$_] ] // 0 } 0 .. $#writers) != sum(@$seen)
} @snapshots;
is($disordered, 0, 'the order is that in which transactions became visible');

my @odd = grep { /^odd:/ } @stream;

$busy->query('COMMIT');
ok($busy->poll eq "@stream", 'a listener in a transaction gets the same');
ok($deaf->poll eq "@stream", 'a listener that read late gets the same');
push @partial_stream, $partial->poll;
ok("@partial_stream" eq "@odd", 'a listener on one channel gets its share');

# A visit may start a little early and end a little late, but has no holes.
my %index = map { $odd[$_] => $_ } 0 .. $#odd;
my $bad_visits = grep {
	my $got = $visits[$_];
	my $first = $index{ $got->[0] };
	my $last = $first + $#$got;

	$first > $index{"odd:enter $_"}
	  || $last < $index{"odd:leave $_"}
	  || "@$got" ne "@odd[$first .. $last]"
} 0 .. $#visits;
note scalar(@visits) . ' visits';
is($bad_visits, 0,
	'a listener that comes and goes misses nothing in between');

done_testing();
