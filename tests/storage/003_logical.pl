
# Copyright (c) 2027, PostgreSQL Global Development Group

# Each build subscribes to the other's tables.

use strict;
use warnings FATAL => 'all';

use Builds;
use Test::More;
use Workload;

for (both_ways())
{
	my ($from, $to) = @$_;
	my $where = "$to subscriber";

	my $publisher =
	  init_node(new_node($from, 'publisher'), allows_streaming => 'logical');
	my $subscriber = init_node(new_node($to, 'subscriber'));
	$_->start for $publisher, $subscriber;
	my $writer = connect_to($publisher, $from);
	my $reader = connect_to($subscriber, $to);

	# Rows of "facts" are found by an index, and those of "names" by a scan.
	Workload::create($writer);
	$writer->query(
		q{
		ALTER TABLE facts ADD PRIMARY KEY (id);
		ALTER TABLE names REPLICA IDENTITY FULL;
		CREATE PUBLICATION p FOR TABLE facts, names;
	});
	$reader->query(
		$Workload::tables . q{
		ALTER TABLE facts ADD PRIMARY KEY (id);
		CREATE EXTENSION amcheck;
		CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS
		  $$ BEGIN PERFORM pg_notify('names', NEW.name); RETURN NULL; END $$;
		CREATE TRIGGER announce AFTER UPDATE ON names
		  FOR EACH ROW EXECUTE FUNCTION announce();
		ALTER TABLE names ENABLE ALWAYS TRIGGER announce;
		LISTEN names;
	});
	$subscriber->safe_psql('postgres',
			"CREATE SUBSCRIPTION s CONNECTION '"
		  . $publisher->connstr
		  . " dbname=postgres' PUBLICATION p");
	$subscriber->wait_for_subscription_sync($publisher, 's');
	$reader->query('ANALYZE facts, names');
	is_deeply(
		Workload::answers($reader),
		Workload::answers($writer),
		"$where: answers after the first copy");

	change_rows($writer);
	$writer->query("UPDATE names SET name = 'new $_' WHERE k = $_")
	  for 1 .. 20;
	is( $reader->receive(20),
		join(' ', map { "names:new $_" } 1 .. 20),
		"$where: the apply worker's notifications arrive in order");
	is_deeply(
		Workload::answers($reader),
		Workload::answers($writer),
		"$where: answers after changes");
	amcheck_ok($subscriber, $where);

	$_->stop for $subscriber, $publisher;
}

done_testing();
