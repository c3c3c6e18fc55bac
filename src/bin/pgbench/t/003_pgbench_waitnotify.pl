
# Copyright (c) 2025, PostgreSQL Global Development Group

# Test the \waitnotify meta-command.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->start;

my $nruns = 0;

# Start pgbench in the background, under a timer so that a wait that never
# ends fails the test.
sub start_pgbench
{
	my ($opts, $script) = @_;
	my $name = 'waitnotify_' . ++$nruns;
	my $file = $node->basedir . "/$name";
	my $run = {
		name => $name,
		stdout => '',
		stderr => '',
		timer => IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default)
	};

	append_to_file($file, $script);
	$run->{harness} = IPC::Run::start(
		[
			'pgbench', '--no-vacuum', split(/\s+/, $opts),
			'--file' => $file,
			$node->connstr('postgres') . " application_name=$name"
		],
		'>' => \$run->{stdout},
		'2>' => \$run->{stderr},
		$run->{timer});
	return $run;
}

# Wait for pgbench to exit, and check its exit status and output.
sub finish_pgbench
{
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	my ($run, $name, $status, $stdout, $stderr) = @_;

	$run->{harness}->finish;
	is($?, $status << 8, "$name: exit status");
	like($run->{stdout}, $stdout, "$name: stdout");
	like($run->{stderr}, $stderr, "$name: stderr");
	return;
}

sub check_pgbench
{
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	my ($name, $opts, $script, @expected) = @_;

	finish_pgbench(start_pgbench($opts, $script), $name, @expected);
	return;
}

# Wait until the run's only client has completed a LISTEN, and return the
# FROM and WHERE clauses that find its backend.
sub wait_for_listener
{
	my ($run) = @_;
	my $backend = "FROM pg_stat_activity
		WHERE application_name = '$run->{name}'
		AND state = 'idle' AND query LIKE 'LISTEN%'";

	$node->poll_query_until('postgres', "SELECT count(*) = 1 $backend")
	  or die 'timed out waiting for pgbench to listen';
	return $backend;
}

# Notifications that arrived during earlier commands are consumed one at a
# time, oldest first, and not by a \waitnotify in a skipped branch.
$node->safe_psql('postgres',
	'CREATE TABLE seen (id serial, channel text, payload text, own bool)');
for my $mode (qw(simple extended prepared))
{
	my $q = $mode eq 'simple' ? "'" : '';
	my $insert = "INSERT INTO seen (channel, payload, own) VALUES
		($q:notify_channel$q, $q:notify_payload$q,
		 :notify_pid = pg_backend_pid());";

	check_pgbench(
		"pending, $mode", "-t 1 -r -M $mode", qq{
LISTEN a;
LISTEN b;
NOTIFY b, 'one two';
NOTIFY a;
NOTIFY a, '3';
\\if false
  \\waitnotify
\\else
  \\waitnotify
\\endif
$insert
\\waitnotify 0
$insert
BEGIN;
\\waitnotify 1ms
$insert
COMMIT;
}, 0, qr{processed: 1/1.*\d\.\d+ +0 +\\waitnotify 1ms}s, qr{^$});
	is( $node->safe_psql(
			'postgres',
			'SELECT channel, payload, own FROM seen ORDER BY id; TRUNCATE seen'
		),
		"b|one two|t\na||t\na|3|t",
		"pending, $mode: variables");
}

# The example in the documentation, with a more patient timeout.  With one
# thread, it only completes if a waiting client lets its peer run.
my $pingpong = q{
\set peer :client_id # 1
\if not :listening
  \set listening true
  LISTEN player_:client_id;
  SELECT pg_try_advisory_lock(:client_id / 2) AS first \gset
\endif
\if :first
  \waitnotify :timeout s
  NOTIFY player_:peer;
\else
  NOTIFY player_:peer;
  \waitnotify :timeout s
\endif
};
for my $threads (1, 4)
{
	check_pgbench(
		"ping-pong, $threads threads",
		"-c 4 -j $threads -t 20 -D listening=false -D timeout=3600",
		$pingpong, 0, qr{processed: 80/80}, qr{^$});
	$node->poll_query_until('postgres',
		"SELECT count(*) = 0 FROM pg_locks WHERE locktype = 'advisory'")
	  or die 'timed out waiting for advisory locks to be released';
}

# Progress reports keep coming during a wait, which another session ends.
my $run = start_pgbench(
	'-t 1 -P 1', q{
LISTEN a;
\waitnotify
\set x debug(:notify_payload)
\set x debug(:notify_pid)
});
wait_for_listener($run);
ok( pump_until(
		$run->{harness}, $run->{timer},
		\$run->{stderr}, qr{progress: .*progress: }s),
	'progress is reported while waiting');
my $pid =
  $node->safe_psql('postgres', "NOTIFY a, '42'; SELECT pg_backend_pid()");
finish_pgbench(
	$run, 'other session',
	0, qr{processed: 1/1},
	qr{: int 42\n.*: int $pid\n}s);

# The end of the run ends the wait in every thread, timeout or not.
check_pgbench(
	'end of run', '-T 1 -c 4 -j 2', q{
\if :client_id % 2
  \waitnotify
\else
  \waitnotify 2147483647 ms
\endif
}, 0, qr{processed: 0\n}, qr{^$});

$run = start_pgbench('-t 1', "LISTEN a;\n\\waitnotify");
$node->safe_psql('postgres',
	'SELECT pg_terminate_backend(pid) ' . wait_for_listener($run));
finish_pgbench(
	$run, 'lost connection',
	2, qr{processed: 0/1},
	qr{\(waitnotify\).*connection lost while waiting for a notification});

# Errors that abort the client: name, options, script, message
my $timed_out = qr{\(waitnotify\).*timed out waiting for a notification};
for my $test (
	[ 'timeout', '-t 1', '\waitnotify 10 ms', $timed_out ],
	[ 'timeout before end of run', '-T 3600', '\waitnotify 1us', $timed_out ],
	[ 'variable timeout', '-t 1 -D n=10', '\waitnotify :n us', $timed_out ],
	[ 'negative timeout', '-t 1', '\waitnotify -1', $timed_out ],
	[
		'consumed only once', '-t 1',
		"LISTEN a;\nNOTIFY a;\n\\waitnotify\n\\waitnotify 0",
		qr{command 3 $timed_out}
	],
	[
		'transaction block', '-t 1',
		"BEGIN;\n\\waitnotify",
		qr{cannot wait for a notification inside a transaction block}
	],
	[
		'pipeline',
		'-t 1 -M extended',
		"LISTEN a;\nNOTIFY a;\n\\startpipeline\n\\waitnotify\n\\endpipeline",
		qr{\\waitnotify is not allowed in pipeline mode}
	],
	[
		'undefined variable', '-t 1',
		'\waitnotify :n', qr{waitnotify: undefined variable "n"}
	],
	[
		'non-numeric variable', '-t 1 -D n=soon',
		'\waitnotify :n', qr{value "soon" of variable "n": invalid timeout}
	],
	[
		'floating-point variable', '-t 1',
		"\\set n 1e20\n\\waitnotify :n us",
		qr{value "1e\+0?20" of variable "n": invalid timeout}
	],
	[ 'minimum timeout', '-t 1', '\waitnotify -2147483648', $timed_out ],
	map {
		[
			"variable $_", "-t 1 -D n=$_",
			'\waitnotify :n us',
			qr{value "$_" of variable "n": timeout is out of range}
		]
	} qw(2147483648 4294967297 -2147483649 99999999999999999999))
{
	my ($name, $opts, $script, $message) = @$test;

	check_pgbench($name, $opts, $script, 2, qr{processed: 0\b}, $message);
}

# Syntax errors: arguments, message
for my $test (
	[ 'soon', qr{invalid timeout, must be an integer} ],
	[ '1.5 s', qr{invalid timeout, must be an integer} ],
	[ '-', qr{invalid timeout, must be an integer} ],
	[ '3000000000', qr{timeout is out of range} ],
	[ '2147483648ms', qr{timeout is out of range} ],
	[ '-2147483649 us', qr{timeout is out of range} ],
	[ '99999999999999999999', qr{timeout is out of range} ],
	[ '1 week', qr{unrecognized time unit} ],
	[ '1 s more', qr{too many arguments} ])
{
	my ($args, $message) = @$test;

	check_pgbench("arguments \"$args\"",
		'-t 1', "\\waitnotify $args", 1, qr{^$}, $message);
}

$node->stop;

done_testing();
