
# Copyright (c) 2027, PostgreSQL Global Development Group

# pg_upgrade, from each build to the other.

use strict;
use warnings FATAL => 'all';

use Builds;
use Test::More;
use Workload;

for (both_ways())
{
	my ($from, $to) = @$_;
	my $where = "upgraded to $to";
	my $old = init_node(new_node($from, 'old'));
	my $new = init_node(new_node($to, 'new'));

	$old->start;
	my $client = connect_to($old, $from);
	$client->query('CREATE EXTENSION amcheck');
	Workload::create($client);
	change_rows($client);
	my $expected = Workload::answers($client);
	$old->stop;

	$new->command_ok(
		[
			'pg_upgrade', '--no-sync',
			'--old-bindir' => prefix($from) . '/bin',
			'--new-bindir' => prefix($to) . '/bin',
			'--old-datadir' => $old->data_dir,
			'--new-datadir' => $new->data_dir,
			'--old-port' => $old->port,
			'--new-port' => $new->port,
			'--socketdir' => $new->host
		],
		"$where: pg_upgrade");

	$new->start;
	$client = connect_to($new, $to);
	is_deeply(Workload::answers($client), $expected, "$where: answers");
	Workload::plans_ok($client, $where) if $to eq 'patched';
	change_rows($client);
	notify_ok($new, $where);
	amcheck_ok($new, $where);
	$new->stop;
}

done_testing();
