
# Copyright (c) 2027, PostgreSQL Global Development Group

# Notifications reach a listener that only waits, wherever they are sent from.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use NotifyClient;
use Test::More;

my $node = NotifyClient::start_node(
	extra => [ '--encoding=UTF8', '--no-locale' ],
	conf => q{
max_notify_queue_pages = 64
max_prepared_transactions = 1
log_min_messages = info
});
my ($listener, $sender) = map { NotifyClient->new($node) } 1 .. 2;
my $block_size = $sender->query('SHOW block_size');

$listener->query('LISTEN c');
$sender->query("NOTIFY c, 'hello'");
is($listener->receive(1), 'c:hello', 'an idle listener is woken');
is($listener->sender, $sender->pid, "... and told the sender's PID");

# Limits
{
	my $channel = 'x' x 63;
	my $payload = 'y' x ($block_size - 193);

	$listener->query("LISTEN $channel");
	$sender->query("SELECT pg_notify('$channel', '$payload')");
	is($listener->receive(1), "$channel:$payload", 'longest notification');
	like(
		$sender->error_of("NOTIFY c, '${payload}y'"),
		qr/payload string too long/,
		'a longer payload is refused');
	like(
		$sender->error_of("BEGIN; $_ c; PREPARE TRANSACTION 'p'"),
		qr/cannot PREPARE a transaction that has executed/,
		"$_ cannot be prepared") for qw(LISTEN NOTIFY);
}

# Triggers
$sender->query(
	q{
CREATE TABLE t (i int);
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS
  $$ BEGIN PERFORM pg_notify('c', TG_NAME || NEW.i); RETURN NULL; END $$;
CREATE CONSTRAINT TRIGGER deferred AFTER INSERT ON t INITIALLY DEFERRED
  FOR EACH ROW EXECUTE FUNCTION announce();
CREATE TRIGGER plain AFTER INSERT ON t
  FOR EACH ROW EXECUTE FUNCTION announce();
});
$sender->query('INSERT INTO t VALUES (1), (2)');
is( $listener->receive(4),
	'c:plain1 c:plain2 c:deferred1 c:deferred2',
	'notifications from triggers');

# Procedures
$sender->query(
	q{
LISTEN c;
CREATE PROCEDURE steps() LANGUAGE plpgsql AS $$
BEGIN
  NOTIFY c, 'first';
  COMMIT;
  NOTIFY c, 'undone';
  ROLLBACK;
  PERFORM pg_advisory_xact_lock(1);
  NOTIFY c, 'last';
END $$;
});
$listener->query('SELECT pg_advisory_lock(1)');
$sender->start('CALL steps()');
is($listener->receive(1),
	'c:first', "a procedure's commit delivers while it still runs");
$listener->query('SELECT pg_advisory_unlock(1)');
is($listener->receive(1), 'c:last', '... and so does its end');
$sender->finish;
is($sender->received, 'c:first c:last', '... also to its own client');
$sender->query('UNLISTEN c');

# Background workers
{
	$listener->query('LISTEN from_worker');
	my $pid = $sender->query(
		q{
CREATE FUNCTION start_worker() RETURNS int
  LANGUAGE c AS 'test_notify', 'test_notify_start_worker';
SELECT start_worker();
});
	is($listener->receive(1), 'from_worker:listening', 'a worker notifies');

	for my $round (1, 2)
	{
		$sender->query("NOTIFY to_worker, 'round $round'");
		ok( $node->wait_for_log(
				qq{NOTIFY for "to_worker" payload "round $round"}),
			"a worker receives, round $round");
	}

	$listener->query('UNLISTEN from_worker');
	$sender->query("SELECT pg_terminate_backend($pid)");
	$sender->wait_until(
		"NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = $pid)");
}

# Databases
{
	my $other = NotifyClient->new($node, database => 'template1');

	$other->query("LISTEN c; NOTIFY c, 'there'");
	$sender->query("NOTIFY c, 'here'");
	$other->query("NOTIFY c, 'there again'");
	is($listener->receive(1), 'c:here', 'channels belong to a database');
	is($other->received, 'c:there c:there again', '... in both directions');
	$other->quit;
}

# Encodings
{
	my $latin1 = NotifyClient->new($node, client_encoding => 'LATIN1');

	$latin1->query('LISTEN encoded');
	$sender->query(q{NOTIFY encoded, U&'\00E9'});
	is($latin1->receive(1), "encoded:\xE9", 'the payload is converted');
	$sender->query(q{NOTIFY encoded, U&'\20AC'});
	like(
		$latin1->wait_for_exit,
		qr/^FATAL: .* has no equivalent in encoding "LATIN1"/,
		'a payload that cannot be converted ends the connection');
}

# A backend's own notification comes before ReadyForQuery, whatever others do.
{
	my @clients = map { NotifyClient->new($node) } 0 .. 5;
	my $late = 0;

	$clients[$_]->query("LISTEN own$_; LISTEN shared") for 0 .. $#clients;
	for my $round (1 .. 200)
	{
		my @own = map { ($round % 2 ? "own$_" : 'shared') } 0 .. $#clients;

		$clients[$_]->start("NOTIFY $own[$_], '$round.$_'")
		  for 0 .. $#clients;
		for my $i (0 .. $#clients)
		{
			$clients[$i]->finish;
			$late++
			  unless grep { $_ eq "$own[$i]:$round.$i" }
			  $clients[$i]->received;
		}
	}
	is($late, 0, "a backend's own notification precedes ReadyForQuery");
	$_->quit for @clients;
}

# A full queue
{
	my $payload = 'x' x ($block_size / 2 - 100);
	my $pid = $listener->pid;
	my ($sent, $error) = (0, '');

	$sender->query('CREATE TABLE sent (i int)');
	$listener->query('BEGIN');
	while (!$error && $sent < 200)
	{
		$error = $sender->error_of(
			"INSERT INTO sent VALUES ($sent); NOTIFY c, '$sent$payload'");
		$sent++ unless $error;
	}
	like(
		$error,
		qr/too many notifications in the NOTIFY queue/,
		'a listener in a transaction lets the queue fill up');
	cmp_ok($sent, '>=', 120, '... but not early');
	like(
		$sender->notices,
		qr/^WARNING: NOTIFY queue is 5\d% full\n.* PID $pid /,
		'... after a warning that names it');
	is($sender->query('SELECT count(*) FROM sent'),
		$sent, 'the refused transaction is rolled back');

	$listener->query('COMMIT');
	ok( $listener->received eq
		  join(' ', map { "c:$_$payload" } 0 .. $sent - 1),
		'all the others are delivered');
	is($sender->query('SELECT pg_notification_queue_usage()'),
		0, '... which empties the queue');

	$listener->query('BEGIN');
	$sender->query("NOTIFY c, '$_$payload'") for 1 .. 10;
	cmp_ok($sender->query('SELECT pg_notification_queue_usage()'),
		'>', 0, 'the queue is usable again');
	$listener->quit;
	is($sender->query('SELECT pg_notification_queue_usage()'),
		0, "a listener's exit empties it too");
}

done_testing();
