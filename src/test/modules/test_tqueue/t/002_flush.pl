
# Copyright (c) 2027, PostgreSQL Global Development Group

# Rows reach the leader while their worker is busy with something else.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use Gather;
use PostgreSQL::Test::Utils;
use Test::More;

my $gather = Gather->new;

# The worker is held just after the row at which the leader is to arrive.
for my $last (3, 1000)
{
	my $rows = gathered("SELECT i FROM t WHERE in_worker(i, $last + 1) > 0");

	$gather->close_gate($_) for qw(worker leader);
	$gather->start_query("SELECT count(in_leader(i, $last)) FROM $rows s");
	$gather->wait_for($_) for qw(worker leader);
	$gather->open_gate($_) for qw(worker leader);
	is($gather->finish_query, '100000',
		"the leader gets $last rows from a stalled worker");
}

# Waking a worker that waits for a lock does not log the wait again.
my $node = $gather->node;
my $offset = -s $node->logfile;

$gather->close_gate('worker');
$gather->start_query('SELECT i FROM t WHERE in_worker(i, 1) = 1',
	settings => 'SET log_lock_waits = on; SET deadlock_timeout = 1');
$node->wait_for_log(qr/still waiting/, $offset);
for (1 .. 2)
{
	my $before = -s $node->logfile;

	$gather->signal('worker', 'pg_log_backend_memory_contexts');
	$node->wait_for_log(qr/Grand total/, $before);
}
$gather->open_gate('worker');
$gather->finish_query;
is_deeply(
	[
		slurp_file($node->logfile, $offset) =~
		  /process \d+ (still waiting|acquired)/g
	],
	[ 'still waiting', 'acquired' ],
	'a lock wait and its end are each logged once');

done_testing();
