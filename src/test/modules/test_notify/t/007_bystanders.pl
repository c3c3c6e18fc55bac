
# Copyright (c) 2027, PostgreSQL Global Development Group

# A listener that cannot read does not hold the queue for others' channels.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use NotifyClient;
use Test::More;

my $node = NotifyClient::start_node(conf => 'max_notify_queue_pages = 64');
my ($sender, $idle, $failed, $running) =
  map { NotifyClient->new($node) } 1 .. 4;
my $elsewhere = NotifyClient->new($node, database => 'template1');
my $payload = 'x' x ($sender->query('SHOW block_size') / 2 - 96);

$_->query('LISTEN a') for $idle, $failed, $running;
$elsewhere->query('LISTEN b');

$_->query('BEGIN') for $idle, $failed, $elsewhere;
$failed->error_of('SELECT 1 / 0');
$sender->query('SELECT pg_advisory_lock(1)');
$running->start('SELECT pg_advisory_xact_lock(1)');
$running->wait_for_event('advisory');

is(scalar(grep { $sender->error_of("NOTIFY b, '$payload'") } 1 .. 1000),
	0, "many times the queue's size can be sent on another channel");
is($sender->notices, '', '... without a warning');
is($sender->query('SELECT pg_notification_queue_usage()'),
	0, '... and none of it is kept');

$sender->query("NOTIFY a, 'at last'");
$sender->query('SELECT pg_advisory_unlock(1)');
$running->finish;
$_->query('ROLLBACK') for $idle, $failed, $elsewhere;
is($_->received, 'a:at last', 'a bystander still gets its own notification')
  for $idle, $failed, $running;
is($elsewhere->received, '', '... and none from another database');

done_testing();
