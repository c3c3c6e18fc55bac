
# Copyright (c) 2027, PostgreSQL Global Development Group

# A table has one half on a server of each build, and each reaches the other's
# through postgres_fdw.  They must answer as stock does for a plain table.

use strict;
use warnings FATAL => 'all';

use Builds;
use Test::More;
use Workload;

my %bounds = (stock => 'FROM (0) TO (50)', patched => 'FROM (50) TO (100)');
my %node = map { $_ => init_node(new_node($_, 'shard')) } keys %bounds;
$_->start for values %node;
my %client = map { $_ => connect_to($node{$_}, $_) } keys %node;

my $plain = connect_to($node{stock}, 'stock');
$plain->query('CREATE SCHEMA plain; SET search_path = plain');
Workload::create($plain);

for (both_ways())
{
	my ($here, $there) = @$_;
	my ($host, $port) = ($node{$there}->host, $node{$there}->port);

	$client{$here}->query(
		qq{
		CREATE EXTENSION postgres_fdw;
		CREATE SERVER other FOREIGN DATA WRAPPER postgres_fdw
		  OPTIONS (host '$host', port '$port', dbname 'postgres',
		           async_capable 'on', batch_size '100');
		CREATE USER MAPPING FOR CURRENT_USER SERVER other;
		$Workload::tables
		$Workload::names;
		ALTER TABLE facts RENAME TO on_$here;
		CREATE TABLE facts (LIKE on_$here) PARTITION BY RANGE (k);
		ALTER TABLE facts ATTACH PARTITION on_$here FOR VALUES $bounds{$here};
		CREATE FOREIGN TABLE on_$there PARTITION OF facts
		  FOR VALUES $bounds{$there} SERVER other;
		SET enable_partitionwise_aggregate = on;
	});
}
$client{stock}->query(Workload::facts(1, 10_000));
$client{patched}->query(Workload::facts(10_001, 20_000));
$_->query('ANALYZE facts, names') for values %client;

# The shard that is asked for these does the aggregation.
$Workload::queries{pushed} =
  'SELECT k, count(*), sum(d) FROM facts WHERE g > 100 GROUP BY k';

for my $writer (sort keys %client)
{
	# A condition that cannot be sent makes the shard update row by row.
	for my $change (
		'UPDATE facts SET d = d + 1 WHERE g < 300',
		'UPDATE facts SET g = g + 1 WHERE id % 97 = 0 AND random() < 2',
		'DELETE FROM facts WHERE g = (SELECT max(g) FROM facts)')
	{
		$_->query($change) for $plain, $client{$writer};
	}

	my $expected = Workload::answers($plain);
	is_deeply(Workload::answers($client{$_}),
		$expected, "written through $writer, and read through $_")
	  for sort keys %client;
}

my ($remote) =
  $client{stock}->query("EXPLAIN (VERBOSE) $Workload::queries{pushed}") =~
  /Remote SQL: (.* GROUP BY .*)/;
like(
	$client{patched}
	  ->query("$Workload::serially EXPLAIN (ANALYZE, BATCHING) $remote"),
	qr/HashAggregate[^>]*Batched Rows: [1-9]/,
	'what stock sends to the patched shard is batched');

$client{patched}->query(
	q{
	CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS
	  $$ BEGIN PERFORM pg_notify('shard', NEW.id::text); RETURN NULL; END $$;
	CREATE TRIGGER announce AFTER INSERT ON on_patched
	  FOR EACH ROW EXECUTE FUNCTION announce();
	LISTEN shard;
});
$client{stock}->query($_)
  for 'BEGIN', Workload::facts(30_050, 30_051), 'ROLLBACK',
  Workload::facts(40_049, 40_051);
is( $client{patched}->receive(2),
	'shard:40050 shard:40051',
	'a shard notifies of the rows that the other commits on it');

done_testing();
