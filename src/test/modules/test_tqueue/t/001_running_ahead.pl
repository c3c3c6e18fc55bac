
# Copyright (c) 2027, PostgreSQL Global Development Group

# When the leader may stop early, a worker gets no further ahead than the
# queue would let it with one tuple to a message.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use Gather;
use PostgreSQL::Test::Utils;
use Test::More;

my $gather = Gather->new;

# As a message, a row with one integer takes 32 bytes, or 20 with 4-byte
# alignment.  The row after a queueful of them divides by zero.
my $message = check_pg_config('#define MAXIMUM_ALIGNOF 8') ? 32 : 20;
my $fatal = int(65536 / $message) + 3;
my $rows = gathered("SELECT i FROM t WHERE 0 / (i - $fatal) = 0");
my $held = "SELECT * FROM $rows s WHERE in_leader(i, 1) > 0";

# In each of these, the leader is held at its first row while the worker
# runs, and then needs no more.
my @cases = (
	[ 'LIMIT', "$held LIMIT 1", '1' ],
	[ 'EXISTS', "SELECT EXISTS ($held)", 't' ],
	[
		'LIMIT over a join',
		"SELECT s.i FROM ($held) s, generate_series(1, s.i) LIMIT 1", '1'
	],
	[
		'a window run condition',
		"SELECT i FROM (SELECT i, row_number() OVER () AS n FROM ($held) h) w
		 WHERE n <= 1",
		'1'
	]);

for my $case (@cases)
{
	my ($name, $query, $expected) = @$case;

	$gather->close_gate('leader');
	$gather->start_query($query);
	$gather->wait_for('leader');
	$gather->wait_for('worker', 'MessageQueueSend');
	$gather->open_gate('leader');
	is($gather->finish_query, $expected, "$name does not reach a far row");
}

$gather->close_gate('leader');
$gather->start_query("$held LIMIT 1", explain => 'ANALYZE, QUEUES');
$gather->wait_for('leader');
$gather->wait_for('worker', 'MessageQueueSend');
$gather->open_gate('leader');
like(
	$gather->finish_query,
	qr/Queue 0:  Messages: [1-9]\d* .* Waits: [1-9]/,
	'EXPLAIN shows that the worker waited');

# A worker stops at its next row once the leader has gone, not at its next
# chunk.  It is held at row 2, which it finishes; row 4 would fail.
$rows = gathered('SELECT i FROM t WHERE in_worker(i, 2) / (4 - i) >= 0');
$gather->close_gate($_) for qw(worker leader);
$gather->start_query("SELECT in_leader(i, 1) FROM $rows s LIMIT 1");
$gather->wait_for($_) for qw(worker leader);
$gather->open_gate('leader');
$gather->wait_for('leader', 'ParallelFinish');
$gather->open_gate('worker');
is($gather->finish_query, '1',
	'the first row is sent at once, and a detach is seen');

done_testing();
