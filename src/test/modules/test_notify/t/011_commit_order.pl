
# Copyright (c) 2027, PostgreSQL Global Development Group

# Notifying transactions commit together, and yet in order.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use NotifyClient;
use Test::More;

my $node = NotifyClient::start_node(
	injection_points => 1,
	allows_streaming => 1,
	conf => q{
max_notify_queue_pages = 64
synchronous_standby_names = absent
synchronous_commit = local
});
my ($listener, $one, $two) = map { NotifyClient->new($node) } 1 .. 3;

sub is_visible
{
	return $listener->query("SELECT count(*) FROM t WHERE i = $_[0]");
}

$one->query('CREATE TABLE t (i int)');
$listener->query('LISTEN c');

# A transaction that has committed, but is not visible yet, can be overtaken.
$one->start_and_park("INSERT INTO t VALUES (1); NOTIFY c, 'one'",
	'notify-before-publish');
$two->query("NOTIFY c, 'two'");
is($listener->receive(1), 'c:two',
	'a stalled commit does not hold up others');
is(is_visible(1), 0, '... and is not visible');
$one->release('notify-before-publish');
$one->finish;
is($listener->receive(1), 'c:one', '... and is delivered after them');

# One that is visible cannot.
$one->start_and_park("INSERT INTO t VALUES (2); NOTIFY c, 'one'",
	'notify-after-visible');
$two->start("SELECT pg_notify('c', 'two saw ' || i) FROM t WHERE i = 2");
$two->wait_for_event('NotifyQueue');
$one->release('notify-after-visible');
$_->finish for $one, $two;
is( $listener->receive(2),
	'c:one c:two saw 2',
	'a transaction comes after one whose rows it saw');

# Waiting for a standby holds up nobody else.
$one->start(
	"SET LOCAL synchronous_commit = on; INSERT INTO t VALUES (3); NOTIFY c, 'one'"
);
$one->wait_for_event('SyncRep');
$two->query("INSERT INTO t VALUES (4); NOTIFY c, 'two'");
is($listener->poll, 'c:two', 'a commit that awaits its standby is overtaken');
$one->cancel;
is($listener->receive(1), 'c:one', '... and delivered when the wait ends');
is(is_visible(3), 1, '... with its row visible');
$one->finish;

# Nobody may prompt a listener to act before catalog changes have reached it.
$one->start_and_park("CREATE TABLE u (); NOTIFY c, 'one'",
	'transaction-end-process-inval');
is($listener->poll, '', 'nothing is delivered before invalidations are sent');
$two->start("NOTIFY c, 'two'");
$two->wait_for_event('object');
$one->release('transaction-end-process-inval');
$_->finish for $one, $two;
is($listener->receive(2), 'c:one c:two', '... and other notifiers wait');

my $block_size = $one->query('SHOW block_size');

SKIP:
{
	skip 'the sizes below are for 8kB pages', 9 if $block_size != 8192;

	# A query that sends 8000 bytes, of the queue's 524288, so many times.
	my $batch = sub {
		"SELECT count(pg_notify('c', rpad('$_[0]' || i, 7985)))
		 FROM generate_series(1, $_[1]) i";
	};
	my $senders = sub {
		join('', map { /^c:(\D)/ } $listener->received);
	};

	# A large batch has its place in the queue before it commits.
	$one->start_and_park($batch->('a', 20), 'notify-after-reserve');
	$two->start($batch->('b', 1));
	$two->wait_for_event('object');
	$one->release('notify-after-reserve');
	$_->finish for $one, $two;
	$listener->query('');
	is($senders->(), 'a' x 20 . 'b',
		'other notifiers wait for a large batch');

	# Whether the last of the queue is free depends on an unfinished commit.
	my $contend = sub {
		$listener->query('BEGIN');
		$one->query($batch->('f', 10)) for 1 .. 5;
		$one->start_and_park($batch->('a', 10), 'notify-after-reserve');
		$two->start('INSERT INTO t VALUES (5); ' . $batch->('b', 10));
		$two->wait_for_event('NotifyQueueSpace');
	};

	$contend->();
	$two->cancel;
	like(
		$two->finish_with_error,
		qr/canceling statement/,
		'the wait for queue space can be cancelled');

	is( $two->error_of('SET LOCAL lock_timeout = 10; ' . $batch->('b', 10)),
		'ERROR: canceling statement due to lock timeout',
		'... and is subject to lock_timeout');

	# statement_timeout covers only a commit that is within a statement.
	$two->query('SET statement_timeout = 100');
	is( $two->error_of(
			"DO \$\$ BEGIN EXECUTE \$q\$" . $batch->('b', 10)
			  . "\$q\$; COMMIT; END \$\$"),
		'ERROR: canceling statement due to statement timeout',
		'... and to statement_timeout in a procedure');
	$two->quit;
	$two = NotifyClient->new($node);

	$two->start('INSERT INTO t VALUES (5); ' . $batch->('b', 10));
	$two->wait_for_event('NotifyQueueSpace');
	$one->release('notify-after-reserve');
	$one->finish;
	like(
		$two->finish_with_error,
		qr/too many notifications in the NOTIFY queue/,
		'the waiter fails if the other commits');
	$listener->query('COMMIT');
	is($senders->(), 'f' x 50 . 'a' x 10, '... and only that is delivered');
	is(is_visible(5), 0, '... and the waiter is rolled back');

	$contend->();
	$one->cancel;
	$one->finish_with_error;
	$one->detach('notify-after-reserve');
	is($two->finish_with_error, '',
		'the waiter succeeds if the other aborts');
	$listener->query('COMMIT');
	is($senders->(), 'f' x 50 . 'b' x 10, '... and is delivered');
}

done_testing();
