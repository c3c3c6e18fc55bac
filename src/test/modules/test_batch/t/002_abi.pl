
# Copyright (c) 2027, PostgreSQL Global Development Group

# Libraries built against headers without the batch callbacks are refused.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $refusal = qr/incompatible library ".*test_stock_abi.*": ABI mismatch
.*library has "PostgreSQL"\.
.*Rebuild the library against this server's header files/;

my $node = PostgreSQL::Test::Cluster->new('node');
$node->init;
$node->start;

my (undef, undef, $stderr) = $node->psql('postgres', "LOAD 'test_stock_abi'");
like($stderr, $refusal, 'LOAD is refused');

$node->stop;
my $offset = -s $node->logfile;
$node->append_conf('postgresql.conf',
	"shared_preload_libraries = 'test_stock_abi'");
ok(!$node->start(fail_ok => 1), 'the server does not start with it preloaded');
like(slurp_file($node->logfile, $offset), $refusal, 'and logs why');

done_testing();
