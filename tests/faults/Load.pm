
# Copyright (c) 2027, PostgreSQL Global Development Group

# A server under load, for a test to strike with one kind of fault.
#
# The load comes in rounds.  After each the faults pause, every query has to
# end, every listener has to catch up unprompted, and memory is measured.  That
# goes on for FAULT_SECONDS, and until each expected error has been seen.

package Load;

use strict;
use warnings FATAL => 'all';

use Checker;
use IO::Select;
use List::Util qw(all any max sum0);
use PostgreSQL::Test::Utils;
use Roles;
use Session;
use Test::More;
use Workload;

my $WRITERS = 4;
my $MIN_ROUNDS = 4;

# What a backend may gain in the second half of its life.
my $MEMORY_SLACK = 64 * 1024;

my $timeout = $PostgreSQL::Test::Utils::timeout_default;

# The names are the sessions' application_name.
my %roles = (
	(map { ("writer $_" => Roles::writer($_)) } 0 .. $WRITERS - 1),
	(map { ("reader $_" => Roles::reader()) } 0 .. 1),
	'listener 0' => Roles::idle_listener(0),
	'listener 1' => Roles::idle_listener(1),
	'listener 2' => Roles::prompt_listener(),
	'listener 3' => Roles::slow_listener(),
	'subscriber 0' => Roles::subscriber());

sub new
{
	my ($class, $conf) = @_;

	# With "mmap", shared memory segments are files that we can count.
	my $node = NotifyClient::start_node(
		injection_points => 1,
		conf => "$Workload::conf
			dynamic_shared_memory_type = mmap
			shared_buffers = 16MB
			notify_buffers = 16
			" . ($conf // ''));
	my $self = bless {
		node => $node,
		control => Session->new($node),
		checker => Checker->new($WRITERS),
		attempts => 0,
		round => 400,    # in attempts, each of which sends about 7kB
		sessions => {},
		errors => {},
		answered => {},
		memory => {},
	}, $class;
	my $control = $self->{control};

	$control->query($_)
	  for 'CREATE EXTENSION pg_notifyinspect', $Checker::schema,
	  $Roles::schema,
	  "INSERT INTO counts SELECT generate_series(0, $WRITERS - 1), 0",
	  "CREATE VIEW victims AS SELECT * FROM pg_stat_activity
	   WHERE application_name ~ '^[a-z]+ [0-9]\$' ORDER BY random()";
	Workload::create($control);
	Workload::plans_ok($control, 'before the faults');
	$self->{expected} = Workload::answers($control,
		"$Workload::serially SET LOCAL debug_batch_execution = off;");

	return $self;
}

sub node { return $_[0]->{node}; }
sub query { return $_[0]->{control}->query($_[1]); }

# The PID of some client's backend or worker that meets an SQL condition, or ''.
sub victim
{
	my ($self, $condition) = @_;

	return $self->query("SELECT pid FROM victims WHERE $condition LIMIT 1");
}

sub wait_for_restart
{
	my ($self) = @_;

	$self->{control}->wait_for_exit;
	$self->{control} = Session->new($self->{node});
	return;
}

sub _sessions { return values %{ $_[0]->{sessions} }; }

# Replace the sessions that have ended, and give the idle ones their turn.
sub _take_turns
{
	my ($self) = @_;

	for my $name (keys %roles)
	{
		my $session = $self->{sessions}{$name} //= Session->new($self->{node},
			application_name => $name);

		$session->{name} = $name;
		$session->{turn} //= $roles{$name}->($self, $session);
		$session->{turn}->() unless $session->is_busy;
	}
	return;
}

sub _read
{
	my ($self) = @_;
	my %by_handle =
	  map { $_->handle => $_ } grep { !$_->{deaf} } $self->_sessions;

	for (IO::Select->new(map { $_->handle } values %by_handle)->can_read(1))
	{
		my $session = $by_handle{$_};
		my ($open, @errors) = $session->advance;
		my ($role) = split ' ', $session->{name};

		$self->{errors}{ "$role: " . s/\n.*//sr =~ s/\d+/N/gr }++ for @errors;
		delete $self->{sessions}{ $session->{name} } unless $open;
	}
	return;
}

sub _run_until
{
	my ($self, $what, $condition) = @_;
	my $deadline = time + $timeout;

	for ($self->_take_turns; !$condition->(); $self->_take_turns)
	{
		die "timed out waiting for $what:\n",
		  $self->query(
			"SELECT a::text FROM pg_stat_activity a; SELECT l::text FROM pg_notify_listeners l"
		  ), "\n"
		  if time > $deadline;
		$self->_read;
	}
	return;
}

sub _run_until_idle
{
	my ($self) = @_;

	$self->_run_until('queries to end',
		sub { all { !$_->is_busy } $self->_sessions });
	return;
}

sub _rest
{
	my ($self) = @_;
	my $checker = $self->{checker};

	local $self->{resting} = 1;
	$self->_run_until_idle;

	$checker->expect_state->(my $state = $self->query('TABLE state'));
	$self->_run_until(
		"listeners to reach $state",
		sub {
			all { $_->{stream} && $checker->has_reached($_->{stream}, $state) }
			  grep { $_->{name} =~ /listener/ } $self->_sessions;
		});
	$self->_run_until_idle;

	for my $session ($self->_sessions)
	{
		my $samples = $self->{memory}{ "$session->{name}, PID " . $session->pid } //= [];

		$session->ask('SELECT sum(used_bytes) FROM pg_backend_memory_contexts',
			sub { push @$samples, @_ });
	}
	$self->_run_until_idle;
	return;
}

sub _round
{
	my ($self, $fault) = @_;
	my $end = $self->{attempts} + $self->{round};

	while ($self->{attempts} < $end)
	{
		my $next = $self->{attempts} + 1 + rand(2 * $fault->{every});
		my $undo = $fault->{strike}->();

		$self->_run_until('writers', sub { $self->{attempts} >= $next });
		$undo->() if $undo;
	}
	$self->_rest;
	return;
}

sub _errors_like
{
	my ($self, $pattern) = @_;

	return sum0 map { $self->{errors}{$_} }
	  grep { $_ =~ $pattern } keys %{ $self->{errors} };
}

# Stock's "mmap" leaves an empty file behind if it runs out of memory.
sub _files
{
	my ($self, $directory) = @_;

	return scalar grep { -s } glob $self->{node}->data_dir . "/$directory/*";
}

sub _check_memory
{
	my ($self) = @_;

	while (my ($who, $samples) = each %{ $self->{memory} })
	{
		next if @$samples < $MIN_ROUNDS;
		cmp_ok(
			$samples->[-1] - max(@$samples[ 0 .. $#$samples / 2 ]),
			'<=', $MEMORY_SLACK, "$who does not grow") or diag "@$samples";
	}
	return;
}

sub _check_leftovers
{
	my ($self) = @_;

	$_->quit for $self->_sessions;

	# Pass the files that a fault kept from being removed.
	$self->query(
		"SELECT count(pg_notify('none', rpad(i::text, 1000)))
		 FROM generate_series(1, 300) i");
	is( $self->query(
			'SELECT pg_notification_queue_usage(), count(*) FROM pg_notify_listeners'
		),
		'0|0',
		'the queue is empty, and has no listeners');
	cmp_ok($self->_files('pg_notify'), '<=', 1, 'its files are removed');

	# Statistics, our session and the control segment keep a few.
	cmp_ok($self->_files('pg_dynshmem'),
		'<=', 8, 'shared memory segments are freed');
	return;
}

# Run the test.  The parameters are:
#
# strike: a function that causes a fault, and may return another to end it
# every: how many transactions come between strikes, on average
# errors: patterns for "role: error", each of which has to be seen
# tolerated: patterns for other errors that the fault may cause
# log: a pattern for the crashes and warnings that it may cause
sub run
{
	my ($self, %given) = @_;
	my %quiet = (strike => sub { }, every => 20);
	my %fault = (%quiet, tolerated => [], log => qr/(*FAIL)/, %given);
	my $end = time + $ENV{FAULT_SECONDS};
	my $rounds = 0;
	my $has_covered_all = sub {
		return (all { $self->_errors_like($_) } @{ $fault{errors} })
		  && all { $self->{answered}{$_} } keys %Workload::queries;
	};

	local $SIG{PIPE} = 'IGNORE';

	# The first round has no strikes, and fills the caches.
	$self->_round(\%quiet);
	while ($rounds < $MIN_ROUNDS
		|| time < $end + ($has_covered_all->() ? 0 : $timeout))
	{
		$self->_round(\%fault);
		$rounds++;
	}

	my $errors = $self->{errors};
	my @allowed = map { @$_ } @fault{qw(errors tolerated)};

	note "$errors->{$_} times $_" for sort keys %$errors;
	ok($self->_errors_like($_), "faults struck: $_") for @{ $fault{errors} };
	is( join("\n",
			grep { my $error = $_; !any { $error =~ $_ } @allowed }
			  keys %$errors),
		'',
		'there were no other errors');
	ok($self->{answered}{$_}, "query \"$_\" was answered")
	  for sort keys %Workload::queries;

	$self->_check_memory;
	$self->_check_leftovers;
	$self->{node}->stop;

	my @alarms = slurp_file($self->{node}->logfile) =~
	  /^.*(?:TRAP:|PANIC:|WARNING:|terminated by signal).*$/mg;
	is(join("\n", grep { $_ !~ $fault{log} } @alarms),
		'', 'the log has no other crash or warning');

	note sprintf(
		'result: %s: %d errors in %d attempted transactions; %d notifications and %d answers checked',
		$0 =~ /\d+_(\w+)\.pl$/, sum0(values %$errors),
		$self->{attempts}, $self->{checker}->checked,
		sum0(values %{ $self->{answered} }));
	return;
}

1;
