
# Copyright (c) 2027, PostgreSQL Global Development Group

# Failures after reserving queue space, and a reader that is overtaken.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use NotifyClient;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = NotifyClient::start_node(injection_points => 1);
my ($listener, $sender) = map { NotifyClient->new($node) } 1 .. 2;

# A query that sends about 500 bytes for each number, and what it delivers.
sub batch
{
	my ($first, $last) = @_;

	return "SELECT count(pg_notify('c', rpad(i::text, 500, '.')))
			FROM generate_series($first, $last) i";
}

sub expected
{
	return join(' ', map { "c:$_" . '.' x (500 - length) } $_[0] .. $_[1]);
}

sub files
{
	return scalar grep { !/^\./ } slurp_dir($node->data_dir . '/pg_notify');
}

$listener->query('LISTEN c');

# If these kept their reservations, they would soon have used up the ring.
$sender->attach('notify-after-reserve', 'error');
is( scalar(
		grep { $sender->error_of(batch(1, 200)) =~ /error triggered/ }
		  1 .. 30),
	30,
	'transactions fail after reserving');
$sender->detach('notify-after-reserve');
$sender->query("NOTIFY c, 'last'");
is($listener->receive(1), 'c:last', '... and leave nothing in the queue');

# A large batch is in files by the time it fails.  It shares its first page
# with notifications that are still wanted.
$listener->query('BEGIN');
$sender->query(batch(1, 5));
$sender->start_and_park(batch(10_001, 20_000), 'notify-after-reserve');
cmp_ok(files(), '>', 1, 'a large batch is written before the commit');
$sender->cancel;
like($sender->finish_with_error, qr/canceling statement/,
	'... can fail then');
$sender->detach('notify-after-reserve');
cmp_ok(files(), '<=', 1, '... and takes its files with it');

$sender->query(batch(6, 10));
$sender->query(batch(11, 3000));
$listener->query('COMMIT');
ok($listener->received eq expected(1, 3000), 'its place is used again');

# The sender is terminated while it holds a reservation.
my $doomed = NotifyClient->new($node);
$doomed->start_and_park(batch(1, 200), 'notify-after-reserve');
$sender->query('SELECT pg_terminate_backend(' . $doomed->pid . ')');
$doomed->wait_for_exit;
$sender->query(batch(1001, 2000));
ok( $listener->receive(1000) eq expected(1001, 2000),
	'a terminated sender leaves nothing in the queue');

# The ring goes round several times while a listener is about to copy from it.
$listener->attach('notify-before-ring-read');
$sender->query(batch(1, 100));
$listener->wait_for_event('notify-before-ring-read');
$sender->query(batch($_ * 100 + 1, $_ * 100 + 100)) for 1 .. 69;
$listener->release('notify-before-ring-read');
ok( $listener->receive(7000) eq expected(1, 7000),
	'a listener notices that the ring was overwritten');

done_testing();
