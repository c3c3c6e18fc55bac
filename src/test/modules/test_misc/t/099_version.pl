
# Copyright (c) 2027, PostgreSQL Global Development Group

# version() names the patch stack, where that upsets no client.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->start;

my $release = $node->safe_psql('postgres', 'SHOW server_version');

unlike($release, qr/pgstack/, 'server_version is the plain release');
like(
	$node->safe_psql('postgres', 'SELECT version()'),
	qr/^PostgreSQL \Q$release\E \(pgstack\) on .+, compiled by .+-bit$/,
	'version() has the name after the release');

done_testing();
