
# Copyright (c) 2027, PostgreSQL Global Development Group

# A busy listener gets past what it was sent to in vain.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use NotifyClient;
use Test::More;

my $node = NotifyClient::start_node(
	injection_points => 1,
	conf => 'max_notify_queue_pages = 64');
my ($listener, $sender, $locker) = map { NotifyClient->new($node) } 1 .. 3;

# Send a few pages' worth on a channel, and return how much of the queue is in
# use then.
sub usage_after
{
	my ($channel) = @_;

	$sender->query(
		"SELECT count(pg_notify('$channel', rpad(i::text, 500)))
		 FROM generate_series(1, current_setting('block_size')::int / 200) i");

	return $sender->query('SELECT pg_notification_queue_usage()');
}

# Likewise, but test that the queue becomes empty.
sub empties_after
{
	my ($channel, $name) = @_;

	usage_after($channel);
	ok( $node->poll_query_until(
			'postgres', 'SELECT pg_notification_queue_usage() = 0'),
		$name);
	return;
}

# Have the listener run statements between a notifier's lookup and its commit.
sub race_with_notify
{
	$sender->start_and_park('NOTIFY b', 'notify-after-lookup');
	$_[0]->();
	$sender->release('notify-after-lookup');
	$sender->finish;
	return;
}

my $blocked = 'SELECT pg_advisory_lock(1), pg_advisory_unlock(1)';

# Put the listener into a long statement, with no pause after those given.
sub block_listener
{
	$locker->query('SELECT pg_advisory_lock(1)');
	$listener->start(join(';', @_, $blocked));
	$listener->wait_for_event('advisory');
	return;
}

sub unblock_listener
{
	$locker->query('SELECT pg_advisory_unlock(1)');
	$listener->finish;
	return;
}

# A notifier can rule out a LISTEN that overtook it, if the signatures differ.
my $unlike_b = $sender->query(
	"SELECT min(c) FROM unnest('{x,y,z}'::text[]) c
	 WHERE (hashtext(c) # hashtext('b')) & 63 <> 0");
race_with_notify(
	sub { $listener->start_and_park("LISTEN $unlike_b", 'listen-after-stage') }
);
is(usage_after('b'), 0, 'a LISTEN on another channel is left alone');
$listener->release('listen-after-stage');
$listener->finish;

# With this many channels it cannot.
my $listen = join(';', map { "LISTEN a$_" } '', 1 .. 1000);
race_with_notify(sub { $listener->query($_) for $listen, 'BEGIN' });
empties_after('b', 'a listener skips what is not for it, in a transaction');

# It must stop at a notification of its own.
$listener->query($_) for 'COMMIT', 'UNLISTEN *';
race_with_notify(
	sub {
		block_listener('BEGIN', $listen, 'COMMIT');
		$locker->query("NOTIFY a, 'kept'");
	});
cmp_ok(usage_after('b'), '>', 0, 'a waiting notification holds the queue');
unblock_listener();
is($listener->received, 'a:kept', '... and is delivered afterwards');

race_with_notify(sub { block_listener('BEGIN', 'LISTEN another', 'COMMIT') });
empties_after('b', 'a listener skips what is not for it, in a statement');
unblock_listener();

# A notifier finds a channel before the instant at which its LISTEN starts.
$locker->query('SELECT pg_advisory_lock(1)');
$listener->start_and_park("BEGIN; LISTEN early; COMMIT; $blocked",
	'listen-before-announce');
$sender->query('NOTIFY early');
$listener->release('listen-before-announce');
empties_after('b', '... and what came just before its LISTEN');
unblock_listener();

# This listener is never idle after its UNLISTEN.
$listener->query($_) for 'LISTEN b', 'BEGIN';
$sender->query('NOTIFY b');
cmp_ok(usage_after('c'), '>', 0, 'a notification waits on a second channel');
block_listener('UNLISTEN b', 'COMMIT');
empties_after('c', 'UNLISTEN lets go of it');
is(usage_after('b'), 0, '... and of the channel');
unblock_listener();

$listener->query('LISTEN b');
race_with_notify(sub { block_listener('BEGIN', 'UNLISTEN b', 'COMMIT') });
empties_after('c', '... even if a notifier has found it there');
unblock_listener();

# A listener that is about to commit a LISTEN must not skip the new channel.
race_with_notify(
	sub { $listener->start_and_park('LISTEN b', 'listen-after-stage') });
$listener->release('listen-after-stage');
$listener->finish;
is($listener->received, 'b:', 'a staged channel is not skipped');

# Other listeners don't read the queue in a transaction, as that could fail.
$listener->attach('notify-before-ring-read', 'error');
$listener->query('BEGIN');
$sender->query('NOTIFY b');
is($listener->error_of('SELECT 1'), '', 'a transaction is left undisturbed');

done_testing();
