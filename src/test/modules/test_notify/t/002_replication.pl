
# Copyright (c) 2027, PostgreSQL Global Development Group

# NOTIFY with synchronous and with logical replication.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use NotifyClient;
use PostgreSQL::Test::Cluster;
use Test::More;

my $node = NotifyClient::start_node(
	allows_streaming => 'logical',
	conf => q{
synchronous_standby_names = standby
synchronous_commit = local
});
my ($listener, $sender) = map { NotifyClient->new($node) } 1 .. 2;

$sender->query('CREATE TABLE t (i int)');
$listener->query('LISTEN c');

# A commit that waits for its standby has not notified yet.
$node->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'backup', has_streaming => 1);

$sender->query('SET synchronous_commit = on');
$sender->start("INSERT INTO t VALUES (1); NOTIFY c, 'cancelled'");
$sender->wait_for_event('SyncRep');
is($listener->poll, '', 'nothing is delivered while the standby is awaited');
$sender->cancel;
is($listener->receive(1), 'c:cancelled', 'cancelling the wait delivers');
$sender->finish;

my $doomed = NotifyClient->new($node, synchronous_commit => 'on');
$doomed->start("INSERT INTO t VALUES (2); NOTIFY c, 'terminated'");
$doomed->wait_for_event('SyncRep');
$sender->query('SELECT pg_terminate_backend(' . $doomed->pid . ')');
is($listener->receive(1), 'c:terminated', 'so does terminating the sender');

$sender->start("INSERT INTO t VALUES (3); NOTIFY c, 'confirmed'");
$sender->wait_for_event('SyncRep');
$standby->start;
is($listener->receive(1), 'c:confirmed', "so does the standby's reply");
$sender->finish;
is($listener->query('SELECT count(*) FROM t'), 3, 'all three committed');
$standby->stop;

# Triggers that logical replication workers fire can notify.
my $subscriber = PostgreSQL::Test::Cluster->new('subscriber');
$subscriber->init;
$subscriber->start;

$sender->query('RESET synchronous_commit');
$sender->query('CREATE PUBLICATION p FOR TABLE t');

my $remote = NotifyClient->new($subscriber);
$remote->query(
	q{
LISTEN applied;
CREATE TABLE t (i int);
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS
  $$ BEGIN PERFORM pg_notify('applied', NEW.i::text); RETURN NULL; END $$;
CREATE TRIGGER announce AFTER INSERT ON t
  FOR EACH ROW EXECUTE FUNCTION announce();
ALTER TABLE t ENABLE REPLICA TRIGGER announce;
});
my $connstr = $node->connstr . ' dbname=postgres';
$remote->query("CREATE SUBSCRIPTION s CONNECTION '$connstr' PUBLICATION p");
is( $remote->receive(3),
	'applied:1 applied:2 applied:3',
	'notifications from a table synchronization worker');

$remote->wait_until("SELECT srsubstate = 'r' FROM pg_subscription_rel");
$sender->query('INSERT INTO t VALUES (4)');
is($remote->receive(1), 'applied:4', 'a notification from an apply worker');

$subscriber->stop;

done_testing();
