
# Copyright (c) 2027, PostgreSQL Global Development Group

# The shared table of channels grows and shrinks with the number of channels.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use List::Util qw(sum0);
use NotifyClient;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(usleep);

# With "mmap", a segment is a file that exists until its last mapping is gone.
my $node = NotifyClient::start_node(
	conf => "max_connections = 30\ndynamic_shared_memory_type = mmap");
my $segment_directory = $node->data_dir . '/pg_dynshmem';
my $sender = NotifyClient->new($node);
my %initial_segments = map { $_ => 1 } glob "$segment_directory/*";

sub get_segment_bytes
{
	return sum0 map { -s || 0 }
	  grep { !$initial_segments{$_} } glob "$segment_directory/*";
}

# Other backends detach asynchronously.  Returns false on timeout.
sub wait_for_segment_bytes
{
	my ($max_bytes) = @_;

	for (1 .. 100 * $PostgreSQL::Test::Utils::timeout_default)
	{
		return 1 if get_segment_bytes() <= $max_bytes;
		usleep(10_000);
	}
	return 0;
}

# Return SQL that runs LISTEN or UNLISTEN on c$i, for $i in a PL/pgSQL range.
sub build_loop
{
	my ($command, $range) = @_;

	return
	  "DO \$\$ BEGIN FOR i IN $range LOOP EXECUTE '$command c' || i; END LOOP; END \$\$";
}

sub connect_listener
{
	my ($sql) = @_;
	my $listener = NotifyClient->new($node);

	$listener->query($sql);
	return $listener;
}

# One transaction for each channel, so that each needs its own table entry.
sub notify_channels
{
	my ($range) = @_;

	$sender->query(
		"DO \$\$ BEGIN FOR i IN $range LOOP PERFORM pg_notify('c' || i, ''); COMMIT; END LOOP; END \$\$"
	);
	return;
}

# Each of these backends attaches all segments, and runs no further command.
my @quiet_listeners;
$sender->query('CREATE TABLE t (i int); SELECT pg_advisory_lock(1)');
for my $case (
	[ 'idle', '', 'ClientRead' ],
	[ 'idle in a transaction', 'BEGIN', 'ClientRead' ],
	[ 'waiting for a lock', 'SELECT pg_advisory_lock(1)', 'advisory' ],
	[ 'waiting for COPY data', 'COPY t FROM STDIN', 'ClientRead' ],
	[ 'blocked on output', "SELECT repeat('x', 10000000)", 'ClientWrite' ])
{
	my ($state, $sql, $wait_event) = @$case;
	my $bulk = connect_listener(build_loop('LISTEN', '1 .. 20000'));
	my $quiet = connect_listener('LISTEN jobs');

	$quiet->start($sql);
	$sender->wait_until(
		"SELECT query = \$\$$sql\$\$ AND wait_event = '$wait_event'
		 FROM pg_stat_activity WHERE pid = " . $quiet->pid);
	cmp_ok(get_segment_bytes(), '>', 0, '20000 channels need DSM segments');
	$bulk->quit;
	ok(wait_for_segment_bytes(0), "... which are freed with a listener $state");
	push @quiet_listeners, $quiet;
}
$sender->query('NOTIFY jobs');
is($quiet_listeners[0]->receive(1), 'jobs:', 'a quiet listener still listens');

# The remaining channels were spread over all segments.
my $bulk = connect_listener(build_loop('LISTEN', '1 .. 60000'));
my $sparse = connect_listener(build_loop('LISTEN', '60 .. 60000 BY 60'));
my $peak_bytes = get_segment_bytes();

notify_channels('1 .. 100');
$bulk->query(build_loop('UNLISTEN', '1 .. 50000'));
ok(wait_for_segment_bytes($peak_bytes / 3),
	'UNLISTEN of most channels frees most memory, with an idle notifier');
$bulk->query('UNLISTEN *');
ok(wait_for_segment_bytes(0), 'scattered channels keep no segment');
$sparse->poll;
notify_channels('60 .. 60000 BY 60');
is( $sparse->poll,
	join(' ', map { 'c' . 60 * $_ . ':' } 1 .. 1000),
	'... and are all delivered');
$sparse->quit;

# A LISTEN that cannot create a segment has no effect.
chmod(0500, $segment_directory) or die "$segment_directory: $!";
my $error = $bulk->error_of(build_loop('LISTEN', '1 .. 20000'));
chmod(0700, $segment_directory) or die "$segment_directory: $!";
like(
	$error,
	qr/^ERROR: could not open shared memory segment/,
	'LISTEN fails if the table cannot grow');
is($bulk->query('SELECT count(*) FROM pg_listening_channels()'),
	0, '... and the session continues without those channels');
$bulk->quit;

# Concurrent sessions resize the table, and have channels in common.
my @listeners = map { NotifyClient->new($node) } 0 .. 2;
for my $round (1 .. 4)
{
	my @steps = map { 1 + ($_ + $round) % 3 } 0 .. 2;

	$listeners[$_]->start(
		build_loop('LISTEN', "1 .. 20000 BY $steps[$_]") . '; '
		  . build_loop('UNLISTEN', '1 .. ' . ($round % 2 ? 19000 : 9000)))
	  for 0 .. 2;
	$_->finish for @listeners;
	notify_channels('8001 .. 20000');

	for my $listener (@listeners)
	{
		my $expected = $listener->query(
			"SELECT string_agg(c || ':', ' ' ORDER BY substr(c, 2)::int)
			 FROM pg_listening_channels() c");

		ok($listener->poll eq $expected,
			"round $round: a listener receives exactly its channels");
	}
}
$_->quit for @listeners;
ok(wait_for_segment_bytes(0), 'all segments are freed at exit');

# A backend that cannot attach a segment at exit leaves its channels to others.
my $failing = connect_listener(build_loop('LISTEN', '1 .. 10000'));
my %attached = map { $_ => 1 } glob "$segment_directory/*";
$bulk = connect_listener(build_loop('LISTEN', '10001 .. 40000'));
my @unattached = grep { !$attached{$_} } glob "$segment_directory/*";
chmod(0, @unattached) or die "chmod: $!";
$failing->quit;
chmod(0600, @unattached) or die "chmod: $!";
$bulk->query('UNLISTEN c10001');
notify_channels('10001 .. 40000');
ok( $bulk->poll eq join(' ', map { "c$_:" } 10002 .. 40000),
	'a purge of orphaned channels keeps all others');
$bulk->quit;
ok(wait_for_segment_bytes(0), '... and frees their memory');

# A scan of the table is exact, although the table is resized at every step.
$sender->query(
	"CREATE FUNCTION scan_next() RETURNS text LANGUAGE C
	 AS 'test_notify', 'test_notify_scan_next'");
my $stable = connect_listener(build_loop('LISTEN', '1 .. 200'));
my $resizer = NotifyClient->new($node);
my @scanned;
for (my $step = 0;; $step++)
{
	$resizer->query(
		$step % 2 ? 'UNLISTEN *' : build_loop('LISTEN', '1001 .. 1400'));
	my $names = $sender->query("SELECT coalesce(scan_next(), 'end')");

	last if $names eq 'end';
	push @scanned, grep { $_ <= 200 } $names =~ /c(\d+)/g;
}
is( join(' ', sort { $a <=> $b } @scanned),
	join(' ', 1 .. 200),
	'a scan returns each unchanged channel once');

done_testing();
