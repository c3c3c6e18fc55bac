
# Copyright (c) 2027, PostgreSQL Global Development Group

# Listeners that pause during a stream of notifications to many get all of it,
# to the last, with nothing else to wake them.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use NotifyClient;
use Test::More;

my $count = 2000;
my $node = NotifyClient::start_node(conf => 'max_connections = 80');
my ($sender, @listeners) = map { NotifyClient->new($node) } 0 .. 70;
my $expected = join ' ', map { "c:$_" } 1 .. $count;

$_->query('LISTEN c') for @listeners;

foreach my $round (1 .. 2)
{
	$sender->query(
		qq{DO \$\$ BEGIN
			FOR i IN 1 .. $count LOOP
				PERFORM pg_notify('c', i::text);
				COMMIT;
			END LOOP;
		END \$\$});
	is( scalar(grep { $_->receive($count) eq $expected } @listeners),
		scalar(@listeners),
		"every listener gets all of stream $round");
}

$sender->query("NOTIFY c, 'later'");
is( scalar(grep { $_->receive(1) eq 'c:later' } @listeners),
	scalar(@listeners), 'and then a lone notification');

done_testing();
