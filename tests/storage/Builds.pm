
# Copyright (c) 2027, PostgreSQL Global Development Group

# Servers of both builds, whose prefixes are in STOCK and PATCHED.

package Builds;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use NotifyClient;
use PostgreSQL::Test::Cluster;
use Test::More;
use Workload;

our @EXPORT =
  qw(both_ways prefix new_node init_node connect_to change_rows amcheck_ok notify_ok);

sub both_ways { return ([qw(stock patched)], [qw(patched stock)]); }

sub prefix { return $ENV{ uc $_[0] }; }

sub new_node
{
	my ($build, $role) = @_;

	return PostgreSQL::Test::Cluster->new("${build}_$role",
		install_path => prefix($build));
}

# The parameters go to init().
sub init_node
{
	my ($node, %params) = @_;

	$node->init(%params);
	$node->append_conf('postgresql.conf', $Workload::conf);
	return $node;
}

# Connect, and make sure that the server is of the given build.
sub connect_to
{
	my ($node, $build) = @_;
	my $client = NotifyClient->new($node);
	my $bindir =
	  $client->query("SELECT setting FROM pg_config WHERE name = 'BINDIR'");

	die "the server is $bindir, not $build"
	  if $bindir ne prefix($build) . '/bin';
	return $client;
}

# Change the queries' answers, in every kind of transaction that NOTIFY treats
# in a way of its own.  Leave dead, locked and all-visible rows behind.
sub change_rows
{
	my ($client) = @_;
	my $last = $client->query('SELECT max(id) FROM facts');
	my $k = 10 + $last / 1000;

	$client->query($_)
	  for (
		'CREATE INDEX IF NOT EXISTS by_day ON facts (day, d)',
		Workload::facts($last + 1, $last + 1000) . '; NOTIFY changes',
		"DELETE FROM facts WHERE k = $k; CREATE TABLE t$k (); NOTIFY changes",
		'VACUUM facts',
		"UPDATE facts SET d = d + 1, g = g + 1 WHERE id % 53 = 0;
		 SELECT count(pg_notify('changes', repeat('x', i)))
		 FROM generate_series(1, 1000) i",
		'SELECT FROM facts WHERE k = 1 FOR SHARE',
		'BEGIN; DELETE FROM facts WHERE k = 2; NOTIFY changes; ROLLBACK');
	return;
}

# Check every table and B-tree, the catalogs' too.  The extension must exist.
sub amcheck_ok
{
	my ($node, $where) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return $node->command_checks_all(
		[ 'pg_amcheck', '--heapallindexed', 'postgres' ],
		0, [qr/\A\z/], [qr/\A\z/], "$where: amcheck");
}

sub notify_ok
{
	my ($node, $where) = @_;
	my $listener = NotifyClient->new($node);

	local $Test::Builder::Level = $Test::Builder::Level + 1;

	$listener->query('LISTEN changes');
	$node->safe_psql('postgres', "NOTIFY changes, 'new'");
	return is($listener->receive(1), 'changes:new', "$where: NOTIFY works");
}

1;
