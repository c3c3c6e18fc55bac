
# Copyright (c) 2027, PostgreSQL Global Development Group

# Each build is the other's standby, and takes over from it.

use strict;
use warnings FATAL => 'all';

use Builds;
use Test::More;
use Workload;

for (both_ways())
{
	my ($from, $to) = @$_;
	my $where = "$to standby";

	my $primary =
	  init_node(new_node($from, 'primary'), allows_streaming => 1);
	$primary->append_conf(
		'postgresql.conf', q{
		wal_consistency_checking = 'heap,heap2,btree'
		hot_standby_feedback = on
		max_standby_streaming_delay = -1
	});
	$primary->start;
	my $writer = connect_to($primary, $from);
	$writer->query('CREATE EXTENSION amcheck');
	Workload::create($writer);
	change_rows($writer);

	$primary->backup('backup');
	my $standby = new_node($to, 'standby');
	$standby->init_from_backup($primary, 'backup', has_streaming => 1);
	$standby->start;
	$primary->wait_for_replay_catchup($standby);

	my $reader = connect_to($standby, $to);
	my $old = Workload::answers($writer);
	is_deeply(Workload::answers($reader), $old, "$where: answers");

	# Once the primary knows of the snapshot, it keeps the rows that that needs.
	$reader->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT');
	$writer->wait_until(
		'(SELECT backend_xmin IS NOT NULL FROM pg_stat_replication)');
	change_rows($writer);
	$primary->wait_for_replay_catchup($standby);
	is_deeply(Workload::answers($reader),
		$old, "$where: an old snapshot's answers");
	$reader->query('COMMIT');

	my $new = Workload::answers($writer);
	isnt($new->{gather}, $old->{gather}, "$where: the rows have changed");
	is_deeply(Workload::answers($reader), $new, "$where: later answers");
	Workload::plans_ok($reader, $where) if $to eq 'patched';
	amcheck_ok($standby, $where);

	$primary->stop('immediate');
	$standby->promote;
	is_deeply(Workload::answers($reader), $new, "$where: after promotion");
	change_rows($reader);
	notify_ok($standby, "$where, promoted");
	amcheck_ok($standby, "$where, promoted");
	$standby->stop;
}

done_testing();
