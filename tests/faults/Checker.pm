
# Copyright (c) 2027, PostgreSQL Global Development Group

# Checks notifications as they arrive, whoever fails or dies meanwhile.
#
# Each writer counts its commits in a row of its own.  A "state" is all the
# counts, joined by commas.  If there is one order of commits, there is only one
# state with any given sum.  That must hold for what snapshots see, and for the
# states that each listener goes through by counting what it is sent.
#
# A payload is "writer count part parts state-seen padding".  Even parts go to
# the channel "even", and odd ones to "odd".  There are at least two.

package Checker;

use strict;
use warnings FATAL => 'all';

use List::Util qw(max sum);

our $schema = q{
CREATE TABLE counts (writer int, count int);
CREATE VIEW state AS
  SELECT string_agg(count::text, ',' ORDER BY writer) AS state FROM counts;

CREATE FUNCTION send(me int, parts int, padding int, ddl bool) RETURNS int
LANGUAGE plpgsql AS $$
DECLARE
  seen text := state FROM state;
  n int;
BEGIN
  UPDATE counts SET count = count + 1 WHERE writer = me RETURNING count INTO n;
  IF ddl THEN
    EXECUTE format('CREATE OR REPLACE FUNCTION f%s() RETURNS int RETURN 1', me);
  END IF;
  PERFORM pg_notify(CASE part % 2 WHEN 0 THEN 'even' ELSE 'odd' END,
                    concat_ws(' ', me, n, part, parts, seen, repeat('x', padding)))
    FROM generate_series(0, parts - 1) part;
  RETURN n;
END $$;
};

sub new
{
	my ($class, $writers) = @_;

	return bless { states => {}, committed => [ (0) x $writers ], checked => 0 },
	  $class;
}

# How many notifications have been checked.
sub checked { return $_[0]->{checked}; }

sub _record
{
	my ($self, $state) = @_;
	my $known = $self->{states}{ sum(split /,/, $state) } //= $state;

	die "no order of commits has both $known and $state\n" if $known ne $state;
	return;
}

# Note that a client has been told of a commit.
sub committed
{
	my ($self, $writer, $count) = @_;

	$self->{committed}[$writer] = max($self->{committed}[$writer], $count);
	return;
}

# Call this before asking for the state.  Returns a function to check the answer.
sub expect_state
{
	my ($self) = @_;
	my @least = @{ $self->{committed} };

	return sub {
		my ($state) = @_;
		my @counts = split /,/, $state;

		die "a snapshot has $state after clients were told of @least\n"
		  if grep { $counts[$_] < $least[$_] } 0 .. $#least;
		$self->_record($state);
	};
}

# Follow a listener that saw this state after its LISTEN.  It listens on both
# channels, or only on "odd".
sub stream
{
	my ($self, $state, $only_odd) = @_;

	return {
		counts => [ split /,/, $state ],
		first_part => $only_odd ? 1 : 0,
		step => $only_odd ? 2 : 1,
	};
}

# Has the listener had all of every transaction up to this state?
sub has_reached
{
	my ($self, $stream, $state) = @_;

	return !$stream->{due} && join(',', @{ $stream->{counts} }) eq $state;
}

sub _start_transaction
{
	my ($self, $stream, $writer, $count, $seen) = @_;
	my $counts = $stream->{counts};

	# The first few may be from between the LISTEN and the snapshot.
	return if !$stream->{advanced} && $count <= $counts->[$writer];

	die "writer $writer: got commit $count after $counts->[$writer]\n"
	  if $count != $counts->[$writer] + 1;
	$counts->[$writer]++;
	$stream->{advanced} = 1;
	$self->_record($_) for $seen, join(',', @$counts);
	$self->committed($writer, $count);
	return;
}

sub notified
{
	my ($self, $stream, $notification) = @_;
	my ($channel, $writer, $count, $part, $parts, $seen) =
	  $notification =~ /^(even|odd):(\d+) (\d+) (\d+) (\d+) (\S+) x*$/
	  or die 'garbled: ' . substr($notification, 0, 80) . "\n";
	my $due = $stream->{due} // "$writer/$count/$stream->{first_part}";

	die "got $writer/$count/$part on $channel in place of $due\n"
	  if "$writer/$count/$part" ne $due || $part % 2 != ($channel eq 'odd');
	$self->_start_transaction($stream, $writer, $count, $seen)
	  unless $stream->{due};

	$part += $stream->{step};
	$stream->{due} = $part < $parts ? "$writer/$count/$part" : undef;
	$self->{checked}++;
	return;
}

1;
