
# Copyright (c) 2027, PostgreSQL Global Development Group

# Only the listeners on a channel are woken, however many channels there are.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use NotifyClient;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = NotifyClient::start_node(conf => 'max_connections = 100');
my $sender = NotifyClient->new($node);

# A listener that reports each time it looks at the queue.
sub traced_listener
{
	my ($sql, %params) = @_;
	my $client = NotifyClient->new($node, trace_notify => 'on', %params);

	$client->query($sql);
	$client->query('SET client_min_messages = debug1');
	return $client;
}

sub is_woken
{
	my ($client, $channel) = @_;

	$client->poll;
	$client->notices;
	$sender->query("NOTIFY $channel");
	$client->poll;
	return scalar($client->notices =~ /ProcessIncomingNotify/);
}

my $listener = traced_listener('LISTEN a; LISTEN b');
ok(is_woken($listener, 'a'), 'a listener is woken for its channel');
ok(!is_woken($listener, 'c'), '... but not for another');
$listener->query('UNLISTEN a');
ok(!is_woken($listener, 'a'), '... nor after UNLISTEN');
ok(is_woken($listener, 'b'), '... which leaves its other channels alone');
$listener->quit;

$listener = traced_listener('LISTEN a', database => 'template1');
ok(!is_woken($listener, 'a'), '... nor from another database');
$listener->quit;

# A new channel brings no old notifications, although the listener has yet to
# pass them.
$listener = NotifyClient->new($node);
$listener->query('LISTEN a');
$listener->query('BEGIN');
$sender->query("NOTIFY a, '1'; NOTIFY b, 'old'; NOTIFY a, '2'");
$listener->query('LISTEN b; COMMIT');
$sender->query("NOTIFY b, 'new'");
is($listener->poll, 'a:1 a:2 b:new', 'a channel starts at its LISTEN');
$listener->quit;

# More listeners than fit into one word of a bitmap, half of which leave.
my @crowd = map { NotifyClient->new($node) } 1 .. 70;
$_->query('LISTEN crowd') for @crowd;
$sender->query("NOTIFY crowd, 'all'");
is(scalar(grep { $_->receive(1) eq 'crowd:all' } @crowd),
	70, 'many listeners on one channel');
$_->quit for splice(@crowd, 0, 35);
$sender->query("NOTIFY crowd, 'rest'");
is(scalar(grep { $_->receive(1) eq 'crowd:rest' } @crowd),
	35, '... are not affected when others leave');
$_->quit for @crowd;

# With this many channels, a step that took quadratic time would not end.  The
# shared table also outgrows the main shared memory segment.
my $channels = 300_000;

sub for_all_channels
{
	my ($command, $range) = @_;

	$listener->query(
		"DO \$\$ BEGIN FOR i IN $range LOOP EXECUTE '$command c' || i; END LOOP; END \$\$"
	);
	return $listener->query('SELECT count(*) FROM pg_listening_channels()');
}

$listener = NotifyClient->new($node);
is(for_all_channels('LISTEN', "1 .. $channels"),
	$channels, 'LISTEN on many channels');
$sender->query(
	"SELECT count(pg_notify('c' || i, '')) FROM generate_series(1, $channels) i"
);
ok( $listener->receive($channels) eq join(' ', map { "c$_:" } 1 .. $channels),
	'delivery on many channels');
is( for_all_channels('UNLISTEN', "REVERSE $channels .. $channels / 2 + 1"),
	$channels / 2,
	'UNLISTEN of many channels');
$listener->quit;

# Whoever gets a departed listener's slot does not inherit its channels.  All
# slots have been used once this many have come and gone.
my $woken = 0;
for (1 .. 100)
{
	$listener = traced_listener('LISTEN other');
	$woken += is_woken($listener, 'c1');
	$listener->quit;
}
is($woken, 0, 'exit with many channels leaves nothing behind');

# A session that cannot map a part of the table changes none of it, and can
# try again.
SKIP:
{
	skip 'this needs file permissions', 7 if $windows_os;

	$node->append_conf('postgresql.conf', 'dynamic_shared_memory_type = mmap');
	$node->restart;

	my $pattern = $node->data_dir . '/pg_dynshmem/*';
	my %older = map { $_ => 1 } glob $pattern;
	$listener = NotifyClient->new($node);
	for_all_channels('LISTEN', '1 .. 20000');
	my ($segment) = grep { !$older{$_} } glob $pattern;

	my $late = NotifyClient->new($node);
	chmod(0, $segment) or die "$segment: $!";
	my @errors = map { $late->error_of("LISTEN late$_") } 1 .. 20;
	chmod(0600, $segment) or die "$segment: $!";
	is(scalar(grep { /could not open shared memory segment/ } @errors),
		20, 'LISTEN fails while a segment cannot be mapped');

	$late->query('LISTEN late');
	$late->query(
		"SELECT pg_notify('late', ''), count(pg_notify('c' || i, '')) "
		  . 'FROM generate_series(1, 20000) i');
	is($late->receive(1), 'late:', '... and works afterwards');
	ok($listener->receive(20000) eq join(' ', map { "c$_:" } 1 .. 20000),
		'... and other channels are all there');
	$_->quit for $listener, $late;

	# A session that cannot map the table to remove its channels leaves none to
	# the next backend with its ProcNumber.
	my $proc_number_query = 'SELECT id FROM pg_stat_get_backend_idset() id '
	  . 'WHERE pg_stat_get_backend_pid(id) = pg_backend_pid()';
	$sender = NotifyClient->new($node);
	for my $action ('UNLISTEN', 'exit')
	{
		my $failing = NotifyClient->new($node);
		my $proc_number = $failing->query($proc_number_query);
		my $log_offset = -s $node->logfile;

		$failing->query('LISTEN orphaned');
		$listener = NotifyClient->new($node);
		for_all_channels('LISTEN', '1 .. 20000');

		my @segments = grep { !$older{$_} } glob $pattern;
		chmod(0, @segments) or die "chmod: $!";
		if ($action eq 'exit')
		{
			$failing->quit;
		}
		else
		{
			$failing->start('UNLISTEN orphaned');
			$failing->wait_for_exit;
		}
		chmod(0600, @segments) or die "chmod: $!";
		ok( $node->log_contains(
				qr/FATAL:  could not open shared memory segment/, $log_offset),
			"$action cannot map the table");

		my $successor = NotifyClient->new($node, trace_notify => 'on');
		while ($successor->query($proc_number_query) != $proc_number)
		{
			$successor->quit;
			$successor = NotifyClient->new($node, trace_notify => 'on');
		}
		$successor->query('LISTEN other; SET client_min_messages = debug1');
		ok( !is_woken($successor, 'orphaned') && is_woken($successor, 'other'),
			'... and its successor is woken only for its own channel');
		$_->quit for $listener, $successor;
	}
}

done_testing();
