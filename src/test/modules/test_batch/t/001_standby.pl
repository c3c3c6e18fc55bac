
# Copyright (c) 2027, PostgreSQL Global Development Group

# On a standby, a batch holds what the snapshot sees, and replay does not
# move its rows.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $primary = PostgreSQL::Test::Cluster->new('primary');
$primary->init(allows_streaming => 1);
$primary->append_conf('postgresql.conf',
	"autovacuum = off\nmax_standby_streaming_delay = -1");
$primary->start;
$primary->safe_psql(
	'postgres', q{
	CREATE TABLE t AS SELECT generate_series(1, 20) AS i;
	DELETE FROM t WHERE i % 2 = 0;
});
$primary->backup('backup');

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'backup', has_streaming => 1);
$standby->start;
$primary->wait_for_replay_catchup($standby);

my $reader = $standby->background_psql('postgres');
is( $reader->query_safe(
		'BEGIN; DECLARE c SCROLL CURSOR FOR SELECT i FROM t; FETCH 2 FROM c'),
	"1\n3",
	'the cursor stops within a batch');

# Pruning the page would move the rows that the batch points to.
$primary->safe_psql('postgres',
	'VACUUM t; INSERT INTO t SELECT generate_series(101, 110)');
$standby->wait_for_event('startup', 'BufferPin');

is($reader->query_safe('FETCH 3 FROM c'),
	"5\n7\n9", 'the batch is intact while replay waits');
is($reader->query_safe('FETCH BACKWARD 2 FROM c'),
	"7\n5", 'and can be read backward');
$reader->query_safe('COMMIT');

$primary->wait_for_replay_catchup($standby);
is($reader->query_safe('SELECT count(*), sum(i) FROM t'),
	'20|1155', 'a new scan sees the replayed page');
$reader->quit;

done_testing();
