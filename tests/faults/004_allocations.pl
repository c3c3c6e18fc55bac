
# Copyright (c) 2027, PostgreSQL Global Development Group

# Backends and parallel workers run out of memory, wherever they happen to be.
# Injection points add failures at the worst moments of a commit.

use strict;
use warnings FATAL => 'all';

use Load;
use PostgreSQL::Test::Utils;
use Process;
use Test::More;

# Have malloc() keep nothing in reserve, so that small requests can fail too.
$ENV{GLIBC_TUNABLES} =
  'glibc.malloc.top_pad=0:glibc.malloc.trim_threshold=0:glibc.malloc.mmap_threshold=4096';

my $load = Load->new;

# A stack that cannot grow crashes its process, so have it grow beforehand.
$load->query(
	q{
CREATE FUNCTION grow_stack() RETURNS event_trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM repeat('[', 100000)::json;
EXCEPTION WHEN statement_too_complex THEN
END $$;
CREATE EVENT TRIGGER grow_stack ON login EXECUTE FUNCTION grow_stack();
});

# Leave a process up to 4MB.  A limit on address space covers shared memory as
# well, but also the stack, which a worker has not grown.
sub starve
{
	my $pid = $load->victim('true') or return;
	my ($limit, $field) =
	  $load->victim("pid = $pid AND leader_pid IS NULL")
	  ? qw(as VmSize)
	  : qw(data VmData);

	# All this fails if the process has gone.
	my $size = eval { Process::status($pid, $field) } or return;
	my $set = sub { run_log([ 'prlimit', "--pid=$pid", "--$limit=$_[0]:" ]) };

	$set->($size + int(2**(12 + rand(10))) - 16384);
	return sub { $set->('unlimited') if $load->victim("pid = $pid") };
}

sub inject
{
	my @points = qw(listen-after-stage notify-after-lookup notify-after-reserve);
	my $point = $points[ rand @points ];

	$load->query("SELECT injection_points_attach('$point', 'error')");
	return sub { $load->query("SELECT injection_points_detach('$point')") };
}

sub strike
{
	my @undo = rand() < 0.1 ? inject() : map { starve() } 1 .. 4;

	return sub { $_->() for @undo };
}

$load->run(
	strike => \&strike,
	every => 20,
	errors => [
		qr/^writer: ERROR: out of memory/,
		qr/^reader: ERROR: out of memory/,
		qr/^subscriber: ERROR: out of memory/,
		qr/^writer: ERROR: error triggered .* notify-after-reserve/,
	],
	tolerated => [
		qr/out of memory|Cannot allocate memory/,
		qr/ERROR: error triggered/,
	]);

done_testing();
