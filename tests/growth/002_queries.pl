
# Copyright (c) 2027, PostgreSQL Global Development Group

# Batched and parallel queries, on ten times the rows and groups.

use strict;
use warnings FATAL => 'all';

use Growth;
use List::Util qw(sum0);
use NotifyClient;
use Process;
use Test::More;
use Workload;

my $ROWS = 50_000;

my $node = NotifyClient::start_node(conf => $Workload::conf);
my $control = NotifyClient->new($node);

$control->query(
	"CREATE SCHEMA rows$_; SET search_path = rows$_; $Workload::tables
	 $Workload::names; " . Workload::facts(1, $_)) for $ROWS, $ROWS * 10;
$control->query('VACUUM ANALYZE');

# Run a query in a new backend, and return what it took.  Its memory is the most
# address space that it added, which misses nothing that EXPLAIN does not count.
sub measure
{
	my ($rows, $settings, $query) = @_;
	my $client = NotifyClient->new($node);
	my $pid = $client->pid;

	$client->query("SET search_path = rows$rows");
	my ($size, $cpu) = (Process::status($pid, 'VmSize'), Process::cpu_ms($pid));
	my $plan = $client->query(
		"$settings EXPLAIN (ANALYZE, BATCHING, QUEUES, TIMING OFF) $query");
	my %took = (
		plan => $plan,
		cpu_ms => Process::cpu_ms($pid) - $cpu,
		memory => Process::status($pid, 'VmPeak') - $size,
		buffers => sum0(($plan =~ /Buffers: (.*)/)[0] =~ /\d+/g),
		'batched rows' => sum0($plan =~ /Batched Rows: (\d+)/g));

	note $plan;
	$client->quit;
	return \%took;
}

# What goes through a query in a stream must not build up in memory.
for my $name (qw(filter groups join top gather))
{
	tenfold(
		"rows, in query \"$name\"",
		$ROWS,
		sub {
			my $took =
			  measure(@_, $Workload::serially, $Workload::queries{$name});

			return {
				linear => { %$took{ 'buffers', 'batched rows' } },
				flat => { %$took{memory} },
				%$took{cpu_ms}
			};
		});
}

my $in_memory = "$Workload::serially SET work_mem = '1GB'; SET enable_sort = off;";
my $spilling = "$Workload::serially SET work_mem = '1MB'; SET enable_sort = off;";
my $groups = 'SELECT t, count(*), sum(id) FROM facts GROUP BY t';

for (
	[ 'groups', linear => $in_memory, $groups ],
	[ 'groups that spill', flat => $spilling, $groups ],
	[
		'rows on both sides of a join',
		linear => $in_memory,
		'SELECT sum(b.g) FROM facts a JOIN facts b USING (id)'
	])
{
	my ($name, $kind, @query) = @$_;

	tenfold(
		$name, $ROWS,
		sub {
			my $took = measure(@_, @query);
			my %result =
			  (linear => { %$took{'batched rows'} }, %$took{cpu_ms});

			$result{$kind}{memory} = $took->{memory};
			return \%result;
		});
}

tenfold(
	'rows, after those that a LIMIT needs',
	$ROWS,
	sub {
		my $took = measure(@_, $Workload::serially, $Workload::queries{limit});

		return {
			flat => { %$took{ 'buffers', 'batched rows', 'memory' } },
			%$took{cpu_ms}
		};
	});

# The leader stops at the first row until the worker has filled its backlog.
$control->query(
	q{
	CREATE FUNCTION public.behind(id int) RETURNS int
	LANGUAGE plpgsql PARALLEL RESTRICTED AS $$
	BEGIN
	  WHILE id = 1 AND NOT EXISTS (SELECT FROM pg_stat_activity
	                               WHERE wait_event = 'MessageQueueSend') LOOP
	    PERFORM pg_sleep(0.01), pg_stat_clear_snapshot();
	  END LOOP;
	  RETURN id;
	END $$});

tenfold(
	'rows, for a leader that falls behind',
	$ROWS,
	sub {
		my $took = measure(
			@_, "SET work_mem = '256kB'; SET max_parallel_workers = 1;
			     SET parallel_leader_participation = off; SET cpu_tuple_cost = 1;
			     SET synchronize_seqscans = off;
			     SET statement_timeout = '${PostgreSQL::Test::Utils::timeout_default}s';",
			'SELECT CASE id WHEN 1 THEN public.behind(id) END, t FROM facts');
		my ($backlog) = $took->{plan} =~ /Peak Backlog: (\d+)kB/;

		return {
			flat => { backlog => $backlog, %$took{memory} },
			%$took{cpu_ms}
		};
	});

done_testing();
