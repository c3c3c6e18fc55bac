
# Copyright (c) 2027, PostgreSQL Global Development Group

# A dsm_attach() that fails without a resource owner can be retried.  The DSA
# area of the cumulative statistics attaches its segments that way.

use strict;
use warnings FATAL => 'all';

use Config;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'this test needs file permissions'
  if $windows_os || $Config{osname} eq 'cygwin';

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf(
	'postgresql.conf', q{
autovacuum = off
dynamic_shared_memory_type = mmap
track_functions = all
});
$node->start;

# In a transaction, the session does not flush statistics, which might attach.
my $session = $node->background_psql('postgres', on_error_stop => 0);
$session->query_safe('BEGIN; SAVEPOINT before_attach');

# Each function that is called gets a statistics entry, in a new segment.
my $function_count = 15_000;
my $pattern = $node->data_dir . '/pg_dynshmem/*';
my %initial_segments = map { $_ => 1 } glob $pattern;
$node->safe_psql(
	'postgres', qq{
DO \$\$ BEGIN
  FOR i IN 1 .. $function_count LOOP
    EXECUTE format('CREATE FUNCTION f%s() RETURNS int SECURITY DEFINER RETURN 1', i);
  END LOOP;
  COMMIT;
  FOR i IN 1 .. $function_count LOOP
    EXECUTE format('SELECT f%s()', i);
  END LOOP;
END \$\$});
my @new_segments = grep { !$initial_segments{$_} } glob $pattern;

my $query = q{
SELECT count(pg_stat_get_function_calls(oid)) FROM pg_proc
WHERE pronamespace = 'public'::regnamespace};

chmod(0, @new_segments) or die "could not chmod new segments: $!";
$session->query($query);
chmod(0600, @new_segments) or die "could not chmod new segments: $!";
like(
	$session->{stderr},
	qr/ERROR:  could not open shared memory segment/,
	'attaching an inaccessible segment fails');

$session->{stderr} = '';
my $row_count = $session->query("ROLLBACK TO before_attach; $query");
is($session->{stderr}, '', 'the retry raises no error');
is($row_count, $function_count, 'the retry reads all entries');

$session->quit;
$node->stop;

done_testing();
