
# Copyright (c) 2027, PostgreSQL Global Development Group

# pg_cron's own tests run no job.  Here jobs run in its background workers,
# which commit without a client and exit at once, and send notifications.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $number = 0;

foreach my $install (split ' ', $ENV{INSTALLS})
{
	my $node = PostgreSQL::Test::Cluster->new('node' . $number++,
		install_path => $install);
	$node->init;
	$node->append_conf(
		'postgresql.conf', q{
		shared_preload_libraries = 'pg_cron'
		cron.use_background_workers = on
	});
	$node->start;

	my $listener = $node->background_psql('postgres');
	$listener->query_safe('LISTEN runs');

	# The job does its work three times, however often it is started.
	$node->safe_psql(
		'postgres', q{
		CREATE EXTENSION pg_cron;
		CREATE TABLE counter AS SELECT 0 AS n;
		SELECT cron.schedule('1 seconds', $$
			WITH run AS (UPDATE counter SET n = n + 1 WHERE n < 3 RETURNING n)
			SELECT pg_notify('runs', n::text) FROM run$$);
	});

	# A job's runs do not overlap, so the third is over once a fourth is.
	ok( $node->poll_query_until(
			'postgres',
			"SELECT count(*) > 3 FROM cron.job_run_details WHERE status = 'succeeded'"
		),
		"jobs run on $install");
	my @payloads = $listener->query_safe('SELECT') =~ /with payload "(\d+)"/g;
	is("@payloads", '1 2 3', 'their notifications arrive once, in order');

	$listener->quit;
	$node->stop;
}

done_testing();
