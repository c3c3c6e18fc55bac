
# Copyright (c) 2027, PostgreSQL Global Development Group

# One data directory goes from stock to patched and back, first after clean
# shutdowns and then after crashes.  Each build must answer as the other did.

use strict;
use warnings FATAL => 'all';

use Builds;
use NotifyClient;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Workload;

# This node has no installation of its own, so PATH decides.
my $node = PostgreSQL::Test::Cluster->new('shared');

sub use_build
{
	$ENV{PATH} = prefix($_[0]) . "/bin:$ENV{PATH}";
	return;
}

sub queue_files
{
	return scalar grep { !/^\./ } slurp_dir($node->data_dir . '/pg_notify');
}

use_build('stock');
init_node($node);
$node->append_conf('postgresql.conf',
	"max_prepared_transactions = 1\nwal_consistency_checking = 'heap,heap2,btree'"
);
$node->start;

my $client = connect_to($node, 'stock');
$client->query('CREATE EXTENSION amcheck');
Workload::create($client);

for my $mode (qw(fast immediate))
{
	for (both_ways())
	{
		my ($from, $to) = @$_;
		my $where = "$from to $to, $mode shutdown";

		# Stop with a queue in files, and open and prepared transactions.
		my $open = connect_to($node, $from);
		$open->query($_) for 'LISTEN changes', 'BEGIN';
		change_rows($client) for 1 .. 2;
		$open->query('DELETE FROM facts WHERE k = 4; NOTIFY changes');
		$client->query(
			"BEGIN; UPDATE names SET name = name || '+'; PREPARE TRANSACTION 'p'"
		);
		my $expected = Workload::answers($client);
		cmp_ok(queue_files(), '>', 0, "$where: the queue has files");
		$node->stop($mode);

		my $offset = -s $node->logfile;
		use_build($to);
		$node->start;
		$client = connect_to($node, $to);

		is( !!$node->log_contains('redo starts', $offset),
			$mode eq 'immediate',
			"$where: WAL is replayed only after a crash");
		is_deeply(Workload::answers($client), $expected, "$where: answers");
		Workload::plans_ok($client, $where) if $to eq 'patched';
		$client->query("COMMIT PREPARED 'p'");
		isnt(Workload::answers($client)->{join},
			$expected->{join}, "$where: the prepared transaction commits");
		is(queue_files(), 0, "$where: the old queue is gone");
		notify_ok($node, $where);
		amcheck_ok($node, $where);
	}
}

$node->stop;
command_ok([ 'pg_checksums', '--check', $node->data_dir ],
	'page checksums are right');

done_testing();
