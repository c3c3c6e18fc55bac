
# Copyright (c) 2027, PostgreSQL Global Development Group

# The views show the whole server, so they are tested on one of their own.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(
	extra => [ '--encoding=UTF8', '--no-locale' ],
	auth_extra => [ '--create-role' => 'alice,bob' ]);
$node->start;

sub query
{
	return $node->safe_psql('postgres', @_);
}

sub session
{
	my ($database, $role) = @_;
	my $session = $node->background_psql($database,
		connstr => $node->connstr($database) . " user=$role");

	return ($session, $session->query_safe('SELECT pg_backend_pid()'));
}

query(
	q{
CREATE EXTENSION pg_notifyinspect;
CREATE ROLE alice LOGIN;
CREATE ROLE bob LOGIN;
CREATE ROLE stranger;
CREATE ROLE deputy IN ROLE alice;
CREATE ROLE watcher IN ROLE pg_read_all_stats;
CREATE DATABASE latin1 ENCODING LATIN1 TEMPLATE template0;
});

is(query('TABLE pg_notify_channels; TABLE pg_notify_listeners'),
	'', 'nobody listens at first');
is( query('TABLE pg_notify_queue'),
	query('SHOW block_size') * query('SHOW max_notify_queue_pages')
	  . '|0|0|0|0|0|0|0',
	'... and nothing has been sent');

my ($alice, $alice_pid) = session('postgres', 'alice');
my ($bob, $bob_pid) = session('postgres', 'bob');
my $who =
  "CASE pid WHEN $alice_pid THEN 'alice' WHEN $bob_pid THEN 'bob' END";

# Channels
sub channels_seen_by
{
	return query(
		"SET ROLE $_[0];
		 SELECT string_agg($who || ':' || coalesce(channel, '?'), ' '
						   ORDER BY $who, channel)
		 FROM pg_notify_channels");
}

$alice->query_safe('LISTEN a; LISTEN common; LISTEN gone; UNLISTEN gone');
$bob->query_safe('LISTEN b; LISTEN common');

is( channels_seen_by($_),
	'alice:a alice:common bob:b bob:common',
	"role $_ sees all channels") for qw(NONE watcher);
is( channels_seen_by($_),
	'alice:a alice:common bob:? bob:?',
	"role $_ sees only alice's") for qw(alice deputy);
is( channels_seen_by('stranger'),
	'alice:? alice:? bob:? bob:?',
	'another role sees no names');
is( query(
		'SET ROLE stranger;
		 SELECT count(*) FROM pg_notify_listeners, pg_notify_queue'),
	2,
	'... but can use the other views');

my ($foreign, $foreign_pid) = session('latin1', 'bob');
$foreign->query_safe('LISTEN U&"caf\00E9"');
is( query(
		"SELECT datname, channel FROM pg_notify_channels WHERE pid = $foreign_pid"
	),
	'latin1|caf\xe9',
	'a name that is invalid in this encoding is escaped');
$foreign->quit;
ok( $node->poll_query_until(
		'postgres', 'SELECT count(*) = 4 FROM pg_notify_channels'),
	"a listener's channels go with it");

# Listeners.  An entry with a one-letter channel and payload takes 16 bytes.
sub listeners
{
	return query(
		"SELECT $who, state, unread_bytes, lag_bytes, pins_queue, delivered
		 FROM pg_notify_listeners WHERE datname = 'postgres' ORDER BY 1");
}

sub queue
{
	return query("SELECT $_[0] FROM pg_notify_queue");
}

$_->query_safe('BEGIN') for $alice, $bob;
query("NOTIFY z, '0'");
is( listeners(),
	"alice|idle|0|0|f|0\nbob|idle|0|0|f|0",
	'other channels put nobody behind');

query(
	"BEGIN; NOTIFY a, '1'; NOTIFY a, '2'; COMMIT; NOTIFY b, '3'; NOTIFY z, '4'"
);
query("BEGIN; NOTIFY a, 'x'; ROLLBACK");
$_->query_safe('SELECT 1') for $alice, $bob;
is( listeners(),
	"alice|signaled|32|64|t|0\nbob|signaled|16|32|f|0",
	'the listener that is furthest behind pins the queue');
is(queue('used_bytes, transactions, sent, sent_bytes, delivered'),
	'64|4|5|80|0', '... and the totals agree');

$alice->query_safe('COMMIT');
is( listeners(),
	"alice|idle|0|0|f|2\nbob|signaled|16|32|t|0",
	'the next takes over when it has caught up');

# Spilling.  These 2 MB are for nobody, but come after what bob waits for.
is(queue('used_file_bytes, spilled_bytes'), '0|0', 'nothing is spilled yet');
query(
	q{
DO $$ BEGIN
  FOR i IN 1 .. 4000 LOOP
    PERFORM pg_notify('z', repeat('x', 497));
    COMMIT;
  END LOOP;
END $$});
is( queue(
		'used_bytes, used_file_bytes = spilled_bytes,
		 spilled_bytes BETWEEN used_bytes - 1024 * 1024 AND used_bytes'),
	(32 + 4000 * 512) . '|t|t',
	'what does not fit into memory is spilled');

$bob->query_safe('COMMIT');
is(queue('used_bytes, used_file_bytes, spilled_bytes > 0, delivered'),
	'0|0|t|3', 'the queue empties, and the totals remain');

$alice->query_safe('UNLISTEN *');
is(listeners(), 'bob|idle|0|0|f|1', 'UNLISTEN removes a listener');
$alice->query_safe('LISTEN a; NOTIFY a');
is( listeners(),
	"alice|idle|0|0|f|1\nbob|idle|0|0|f|1",
	'... whose count starts again');
is(queue('delivered'), 4, '... while the total goes on');

$_->quit for $alice, $bob;

done_testing();
