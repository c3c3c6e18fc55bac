
# Copyright (c) 2027, PostgreSQL Global Development Group

# What the clients do while faults strike.
#
# A role is a function that is given the Load and a new Session, and returns
# a function to call whenever that session has no query running.  A client that
# gets a wrong answer dies.

package Roles;

use strict;
use warnings FATAL => 'all';

use Workload;

# How many transactions a writer runs at a time.
my $BURST = 5;

# Enough to outgrow the main shared memory segment.
my $MANY_CHANNELS = 6000;

our $schema = q{
CREATE PROCEDURE burst(me int, transactions int, warm bool, committed OUT int)
LANGUAGE plpgsql AS $$
DECLARE
  dice int;
  n int;
BEGIN
  committed := 0;
  FOR i IN 1 .. transactions LOOP
    dice := CASE WHEN warm THEN random(1, 100) ELSE i END;
    n := CASE WHEN dice = 1 THEN send(me, 80, 2000, false)
              WHEN dice <= 3 THEN send(me, 2, 0, true)
              WHEN dice <= 6 THEN send(me, 30, random(0, 3000), false)
              ELSE send(me, random(2, 4), random(0, 3000), false) END;
    IF random() < 0.05 THEN
      ROLLBACK;
    ELSE
      COMMIT;
      committed := n;
    END IF;
  END LOOP;
END $$;

CREATE PROCEDURE subscribe(channels int) LANGUAGE plpgsql AS $$
BEGIN
  UNLISTEN *;
  FOR i IN 1 .. channels LOOP EXECUTE 'LISTEN c' || i; END LOOP;
  PERFORM pg_notify('c' || channels + 1, ''), pg_notify('c' || channels, '');
END $$;
};

# Sends transactions of all kinds: small, too large for the ring, with
# invalidations, and rolled back.  The first burst has the rare ones, so that
# the backend's caches are soon full.
sub writer
{
	my ($me) = @_;

	return sub {
		my ($load, $session) = @_;
		my $warm = 0;

		return sub {
			return if $load->{resting};

			$load->{attempts} += $BURST;
			$session->ask("CALL burst($me, $BURST, '$warm', NULL)",
				sub { $warm = 1; $load->{checker}->committed($me, @_) });
		};
	};
}

# Starts to listen, and from then on leaves it to $habit whether to do anything.
sub _listener
{
	my ($only_odd, $habit) = @_;

	return sub {
		my ($load, $session) = @_;
		my $checker = $load->{checker};
		my $listening = 0;

		return sub {
			if (!$listening)
			{
				$session->ask($only_odd ? 'LISTEN odd' : 'LISTEN odd; LISTEN even',
					sub { $listening = 1 });
			}
			elsif (!$session->{stream})
			{
				my $check = $checker->expect_state;

				$session->ask(
					'TABLE state',
					sub {
						$check->(@_);
						$session->{stream} = $checker->stream(@_, $only_odd);
					});
			}
			else
			{
				my @new = $session->received;

				$checker->notified($session->{stream}, $_) for @new;
				$habit->($load, $session, scalar @new);
			}
		};
	};
}

# Sends nothing, so that nothing makes up for a lost wakeup.
sub idle_listener
{
	my ($only_odd) = @_;

	return _listener($only_odd, sub { });
}

# Looks for the rows of what it has been notified of.
sub prompt_listener
{
	return _listener(
		0,
		sub {
			my ($load, $session, $new) = @_;

			$session->ask('TABLE state', $load->{checker}->expect_state)
			  if $new;
		});
}

# Keeps falling behind by up to a round, in a transaction or by not reading.
sub slow_listener
{
	return _listener(
		0,
		sub {
			my ($load, $session) = @_;

			return
			  if !$load->{resting}
			  && $load->{attempts} < ($session->{until} // 0);

			$session->{deaf} = 0;
			if ($session->{in_block})
			{
				$session->ask('ROLLBACK', sub { $session->{in_block} = 0 });
			}
			elsif (!$load->{resting})
			{
				$session->{until} = $load->{attempts} + rand($load->{round});
				if (rand() < 0.5) { $session->{deaf} = 1; }
				else { $session->{in_block} = 1; $session->ask('BEGIN'); }
			}
		});
}

# Keeps changing its channels, which nobody else has, and notifies itself.
sub subscriber
{
	return sub {
		my ($load, $session) = @_;
		my $warm = 0;

		return sub {
			return if $load->{resting};

			my $channels =
			  !$warm || rand() < 0.02 ? $MANY_CHANNELS : 1 + int rand(100);

			$session->received;
			$session->ask(
				"CALL subscribe($channels)",
				sub {
					my $got = $session->received;

					die "got \"$got\" on $channels channels\n"
					  if $got ne "c$channels:";
					$warm = 1;
				});
		};
	};
}

# Runs each query in turn, mostly in parallel.  On a busy machine, a leader that
# takes part may finish before its workers start.
sub reader
{
	my @ways = (
		$Workload::serially, '',
		('SET LOCAL parallel_leader_participation = off;') x 2);

	return sub {
		my ($load, $session) = @_;
		my @names = sort keys %Workload::queries;
		my $turn = int rand(@names);

		return sub {
			return if $load->{resting};

			my $name = $names[ $turn++ % @names ];
			my $how = $ways[ rand @ways ];

			$session->ask(
				"$how $Workload::queries{$name}",
				sub {
					die "wrong answer to \"$name\": $_[0]\n"
					  if Workload::sorted(@_) ne $load->{expected}{$name};
					$load->{answered}{$name}++;
				});
		};
	};
}

1;
