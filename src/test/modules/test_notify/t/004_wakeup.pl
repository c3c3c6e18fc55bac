
# Copyright (c) 2027, PostgreSQL Global Development Group

# A wakeup is not lost, wherever in its cycle the listener is.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use NotifyClient;
use Test::More;

my $node = NotifyClient::start_node(injection_points => 1);
my ($listener, $sender) = map { NotifyClient->new($node) } 1 .. 2;

$listener->query('LISTEN c');

# Wake the listener with a notification, and stop it at an injection point.
sub park_listener
{
	my ($point) = @_;

	$listener->attach($point);
	$listener->wait_for_event('ClientRead');
	$sender->query("NOTIFY c, 'first'");
	$listener->wait_for_event($point);
	return;
}

# The listener goes idle just after the notifier has seen it busy.
park_listener('notify-before-idle');
$sender->start_and_park("NOTIFY c, 'second'", 'notify-before-wakeup');
$listener->release('notify-before-idle');
$listener->wait_for_event('ClientRead');
$sender->release('notify-before-wakeup');
$sender->finish;
is($listener->receive(2), 'c:first c:second', 'wakeup while going idle');

# The notifier is done before the listener tries to go idle.
park_listener('notify-before-idle');
$sender->query("NOTIFY c, 'second'");
$listener->release('notify-before-idle');
is($listener->receive(2), 'c:first c:second', 'wakeup before going idle');

# Waiting here resets the latch, as waiting for the socket would.
park_listener('notify-before-flush');
$sender->query("NOTIFY c, 'second'");
$listener->release('notify-before-flush');
is($listener->receive(2), 'c:first c:second', 'wakeup while flushing');

# So does waiting for a lock.
$sender->query('SELECT pg_advisory_lock(1)');
$listener->start('SELECT pg_advisory_xact_lock(1)');
$listener->wait_for_event('advisory');
$sender->query("NOTIFY c, '$_'") for qw(first second);
$sender->query('SELECT pg_advisory_unlock(1)');
$listener->finish;
is($listener->received, 'c:first c:second', 'wakeup during a statement');

done_testing();
