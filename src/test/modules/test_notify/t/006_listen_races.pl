
# Copyright (c) 2027, PostgreSQL Global Development Group

# A LISTEN and a NOTIFY commit at the same time.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use NotifyClient;
use Test::More;

my $node = NotifyClient::start_node(injection_points => 1);
my ($listener, $sender) = map { NotifyClient->new($node) } 1 .. 2;

# The first round registers the listener, and the second adds a channel.
for my $channel (qw(first second))
{
	$sender->start_and_park("NOTIFY $channel", 'notify-after-lookup');
	$listener->query("LISTEN $channel");
	$listener->wait_for_event('ClientRead');
	$sender->release('notify-after-lookup');
	$sender->finish;
	is($listener->receive(1),
		"$channel:", "$channel LISTEN commits after the notifier's lookup");
}

$listener->query('UNLISTEN *');
for my $channel (qw(first second))
{
	$listener->start_and_park("LISTEN $channel", 'listen-after-stage');
	$sender->query("NOTIFY $channel");
	$listener->release('listen-after-stage');
	$listener->finish;
	is($listener->received, "$channel:",
		"NOTIFY commits while $channel LISTEN is staged");
}

# A LISTEN that fails after staging has no effect.
$listener->attach('listen-after-stage', 'error');
like(
	$listener->error_of('LISTEN failed'),
	qr/error triggered for injection point/,
	'LISTEN fails after staging');
$listener->detach('listen-after-stage');
$sender->query("NOTIFY failed, 'early'; NOTIFY first");
is($listener->receive(1), 'first:', '... and delivers nothing');
$listener->query('LISTEN failed');
$sender->query("NOTIFY failed, 'late'");
is($listener->receive(1), 'failed:late', '... until it is repeated');

# Two sessions create a segment for the shared table, and only one is needed.
my $other = NotifyClient->new($node);
my $listen_loop =
  q{DO $$ BEGIN FOR i IN 1 .. 10000 LOOP EXECUTE 'LISTEN %s' || i; END LOOP; END $$};
$listener->start_and_park(sprintf($listen_loop, 'a'),
	'listen-after-segment-create');
$other->query(sprintf($listen_loop, 'b'));
$listener->release('listen-after-segment-create');
$listener->finish;
$sender->query($_) for 'NOTIFY a1', 'NOTIFY a10000', 'NOTIFY b10000';
is( $listener->poll . ' ' . $other->poll,
	'a1: a10000: b10000:',
	'concurrent LISTENs extend the shared table');

done_testing();
