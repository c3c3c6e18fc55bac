
# Copyright (c) 2027, PostgreSQL Global Development Group

# What notifications cost, and how the queue stores them.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use NotifyClient;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = NotifyClient::start_node();
my ($listener, $sender) = map { NotifyClient->new($node) } 1 .. 2;

sub files
{
	return scalar grep { !/^\./ } slurp_dir($node->data_dir . '/pg_notify');
}

# Notification number $i.  The lengths vary, so that entries straddle pages and
# the end of the ring in all sorts of ways.
sub expected
{
	return join(' ', map { "c:$_" . '.' x ($_ % 800) } $_[0] .. $_[1]);
}

$sender->query(
	q{
CREATE PROCEDURE send(first int, last int, per_commit int)
LANGUAGE plpgsql AS $$
BEGIN
  FOR i IN first .. last LOOP
    PERFORM pg_notify('c', i || repeat('.', i % 800));
    IF i % per_commit = 0 THEN COMMIT; END IF;
  END LOOP;
END $$;
});
$listener->query('LISTEN c');

# XIDs and WAL
{
	my $next_xid = 'SELECT pg_snapshot_xmax(pg_current_snapshot())';
	my $wal =
	  'SELECT wal_records FROM pg_stat_get_backend_wal(pg_backend_pid())';
	my $usage = sub {
		$sender->query('SELECT pg_stat_force_next_flush()');
		return $sender->query("$next_xid; $wal");
	};

	# Filling the caches may prune the catalogs.
	$usage->();
	my $before = $usage->();
	$sender->query("NOTIFY c, '$_'") for 1 .. 1000;
	is($usage->(), $before, 'NOTIFY takes no XID and writes no WAL');
	is( $listener->receive(1000),
		join(' ', map { "c:$_" } 1 .. 1000),
		'... and is delivered');

	my $lsn = $sender->query(
		"SELECT pg_logical_emit_message(false, 'test', 'message'); NOTIFY c");
	is($sender->query("SELECT pg_current_wal_flush_lsn() >= '$lsn'"),
		't', 'WAL written without an XID is flushed if the sender notifies');
	$listener->receive(1);
}

# A listener that keeps up
{
	my $intact = 0;

	for my $first (map { $_ * 100 + 1 } 0 .. 79)
	{
		my $last = $first + 99;

		$sender->query("CALL send($first, $last, 10)");
		$intact++ if $listener->receive(100) eq expected($first, $last);
	}
	is($intact, 80, 'several turns of the ring are delivered');
	is(files(), 0, '... without any file');
}

# A client that has stopped reading
{
	my $pid = $listener->pid;

	# With a backlog, it blocks in the middle of reading the queue.
	$listener->query('BEGIN');
	$sender->query('CALL send(1, 12000, 10)');
	$listener->start('COMMIT');
	$listener->wait_for_event('ClientWrite');
	is( $sender->query(
			"SELECT backend_xmin IS NULL AND xact_start IS NULL
			 FROM pg_stat_activity WHERE pid = $pid"),
		't',
		'a listener blocked on its client holds no xmin');
	cmp_ok(files(), '>', 1, 'what it has yet to read is spilled');

	$listener->cancel;
	ok( $listener->receive(12000) eq expected(1, 12000),
		'... and delivered, despite a query cancel');
	$listener->finish;

	$sender->query('CALL send(1, 800, 10)');
	$listener->receive(800);
	cmp_ok(files(), '<=', 1, 'later notifiers remove the files');
}

# Transactions too large for the ring, among small ones
for my $lagging (0, 1)
{
	$listener->query('BEGIN') if $lagging;
	$sender->query("CALL send($_)")
	  for '1, 10, 1', '11, 5000, 5000', '5001, 5010, 1', '5011, 6000, 500';
	$listener->query('COMMIT') if $lagging;
	ok( $listener->receive(6000) eq expected(1, 6000),
		'large transactions, to a listener that '
		  . ($lagging ? 'lags' : 'is idle'));
}

# A spill that fails.  Taking the directory away stands in for a full disk.
{
	my $directory = $node->data_dir . '/pg_notify';

	$listener->poll;
	$sender->query('SELECT pg_notification_queue_usage()');
	$listener->query('BEGIN');
	rename($directory, "$directory.away") or die "could not rename: $!";

	my $sent = 0;
	my $error;
	until ($error || $sent > 10_000)
	{
		$error = $sender->error_of(
			'CALL send(' . ($sent + 1) . ', ' . ($sent + 100) . ', 100)');
		$sent += 100 unless $error;
	}
	like($error, qr/Could not open file "pg_notify/, 'a spill can fail');

	rename("$directory.away", $directory) or die "could not rename: $!";
	$sender->query('CALL send(' . ($sent + 1) . ', 12000, 100)');
	$listener->query('COMMIT');
	ok($listener->received eq expected(1, 12000),
		'... which loses only the transaction that reported it');
}

$listener->query('BEGIN');
$sender->query('CALL send(1, 6000, 100)');
$node->stop('immediate');
$node->start;
is(files(), 0, 'a restart empties the queue');

done_testing();
