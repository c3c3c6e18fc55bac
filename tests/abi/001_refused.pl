
# Copyright (c) 2027, PostgreSQL Global Development Group

# An operator moves a database to a server that has the scan series, and has
# not rebuilt its extensions.  Every way to load one fails with the same
# advice, and going back to stock works.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

sub refusal
{
	my ($library) = @_;
	return qr/incompatible library "\S*\b$library\.so": ABI mismatch
.*library has "PostgreSQL"\.
.*Rebuild the library against this server's header files/s;
}

my $stock =
  PostgreSQL::Test::Cluster->new('stock', install_path => $ENV{STOCK});
my $scan = PostgreSQL::Test::Cluster->new('scan', install_path => $ENV{SCAN});

# Hand the data directory over, with the port of the node that takes it.
sub move_data
{
	my ($from, $to) = @_;
	rename $from->data_dir, $to->data_dir or die "could not move the data: $!";
	$to->append_conf('postgresql.conf', 'port = ' . $to->port);
}

my $nearest = "SELECT id FROM items ORDER BY v <-> '[3,3]' LIMIT 1";

$stock->init;
$stock->start;
$stock->safe_psql(
	'postgres', q{
	CREATE EXTENSION vector;
	CREATE TABLE items AS
		SELECT id, ARRAY[id, id]::vector(2) AS v FROM generate_series(1, 9) id;
	CREATE INDEX ON items USING hnsw (v vector_l2_ops);
});
$stock->stop;

move_data($stock, $scan);
$scan->start;

foreach my $case (
	[ vector => $nearest ],
	[ vector => "INSERT INTO items VALUES (0, NULL)" ],
	[ hypopg => 'CREATE EXTENSION hypopg' ],
	[ pg_hint_plan => "LOAD 'pg_hint_plan'" ])
{
	my ($library, $sql) = @$case;
	my (undef, $stdout, $stderr) =
	  $scan->psql('postgres', "$sql; SELECT 'alive'", on_error_stop => 0);
	like($stderr, refusal($library), "refused: $sql");
	is($stdout, 'alive', 'the session goes on');
}
$scan->stop;

foreach my $library (qw(pg_cron timescaledb))
{
	my $offset = -s $scan->logfile;
	$scan->append_conf('postgresql.conf',
		"shared_preload_libraries = $library");
	ok(!$scan->start(fail_ok => 1), "no start with $library preloaded");
	like(slurp_file($scan->logfile, $offset),
		refusal($library), 'the log says why');
}
$scan->adjust_conf('postgresql.conf', 'shared_preload_libraries', undef);

move_data($scan, $stock);
$stock->start;
is($stock->safe_psql('postgres', $nearest), 3, 'back on stock, it works');
$stock->stop;

done_testing();
