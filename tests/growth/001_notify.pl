
# Copyright (c) 2027, PostgreSQL Global Development Group

# LISTEN and NOTIFY, with ten times the listeners, channels and notifications.

use strict;
use warnings FATAL => 'all';

use Growth;
use List::Util qw(max sum sum0);
use NotifyClient;
use Process;
use Test::More;

# With "mmap", shared memory segments are files that we can measure.
my $node = NotifyClient::start_node(
	conf => "max_connections = 250\ndynamic_shared_memory_type = mmap");
my $sender = NotifyClient->new($node);
$sender->query('CREATE EXTENSION pg_notifyinspect');

sub memory
{
	return $_[0]
	  ->query('SELECT sum(used_bytes) FROM pg_backend_memory_contexts');
}

sub cpu_ms
{
	return sum map { Process::cpu_ms($_->pid) } @_;
}

# A process sleeps once for each time that it is woken.
sub wakeups
{
	return sum map { Process::status($_->pid, 'voluntary_ctxt_switches') } @_;
}

sub queued { return $sender->query('SELECT sent_bytes FROM pg_notify_queue'); }

sub files
{
	return sum0 map { -s } glob $node->data_dir . "/$_[0]/*";
}

sub listen_on_channels
{
	my ($listener, $channel_count) = @_;

	$listener->query(
		"DO \$\$ BEGIN FOR i IN 1 .. $channel_count LOOP
		   EXECUTE 'LISTEN c' || 1000000 + i;
		 END LOOP; END \$\$");
	return;
}

# Ten notifications to each listener, one at a time.
for my $shared (0, 1)
{
	tenfold(
		'listeners on ' . ($shared ? 'one channel' : 'a channel each'),
		20,
		sub {
			my @listeners = map { NotifyClient->new($node) } 1 .. $_[0];
			my %audience;

			push @{ $audience{ sprintf('c%03d', $shared ? 0 : $_) } },
			  $listeners[$_]
			  for 0 .. $#listeners;
			for my $channel (keys %audience)
			{
				$_->query("LISTEN $channel") for @{ $audience{$channel} };
			}

			my ($cpu, $wakeups, $queued) =
			  (cpu_ms($sender, @listeners), wakeups(@listeners), queued());
			for my $channel ((keys %audience) x 10)
			{
				$sender->query("NOTIFY $channel");
				$_->receive(1) for @{ $audience{$channel} };
			}

			# On a busy machine a listener may not get to sleep in between.  In a
			# large audience it may also wake itself, depending on the time.
			my %result = (cpu_ms => cpu_ms($sender, @listeners) - $cpu);
			$result{linear}{wakeups} =
			  max(wakeups(@listeners) - $wakeups, 10 * @listeners)
			  unless $shared;
			$result{ $shared ? 'flat' : 'linear' }{'bytes queued'} =
			  queued() - $queued;
			$result{flat}{"a listener's memory"} = memory($listeners[0]);
			$result{flat}{"the sender's memory"} = memory($sender);
			$_->quit for @listeners;
			return \%result;
		});
}

# In each round, one session listens on many channels and exits, and another
# listens on one channel and stays idle.
tenfold(
	'rounds of transient channels',
	2,
	sub {
		my ($round_count) = @_;
		my ($peak_bytes, $cpu, @quiet_listeners) = (0, 0);

		for (1 .. $round_count)
		{
			my $bulk = NotifyClient->new($node);

			listen_on_channels($bulk, 100_000);
			push @quiet_listeners, NotifyClient->new($node);
			$quiet_listeners[-1]->query('LISTEN jobs');
			$peak_bytes = max($peak_bytes, files('pg_dynshmem'));
			$cpu += cpu_ms($bulk);
			$bulk->quit;
		}
		$_->quit for @quiet_listeners;
		return {
			flat => { 'peak size of segments' => $peak_bytes },
			cpu_ms => $cpu
		};
	});

tenfold(
	'channels',
	10_000,
	sub {
		my ($channels) = @_;
		my $listener = NotifyClient->new($node);
		my ($memory, $cpu) = (memory($listener), cpu_ms($sender, $listener));
		my ($segments, $queued) = (files('pg_dynshmem'), queued());

		listen_on_channels($listener, $channels);
		$sender->query(
			"SELECT count(pg_notify('c' || 1000000 + i, ''))
			 FROM generate_series(1, $channels) i");
		$listener->receive($channels);

		my %linear = (
			"the listener's memory" => memory($listener) - $memory,
			'shared memory' => files('pg_dynshmem') - $segments,
			'bytes queued' => queued() - $queued);
		$listener->query('UNLISTEN *');
		$listener->poll;
		$cpu = cpu_ms($sender, $listener) - $cpu;
		$listener->quit;
		return { linear => \%linear, cpu_ms => $cpu };
	});

tenfold(
	'rows of pg_notify_channels',
	10,
	sub {
		my ($listener_count) = @_;
		my @listeners = map { NotifyClient->new($node) } 1 .. $listener_count;
		my $reader = NotifyClient->new($node, work_mem => '64kB');

		listen_on_channels($_, 4000) for @listeners;
		is( $reader->query('SELECT count(*) FROM pg_notify_channels'),
			4000 * $listener_count,
			'pg_notify_channels has a row for each subscription');

		my %result = (
			flat => { 'peak RSS' => Process::status($reader->pid, 'VmHWM') },
			cpu_ms => cpu_ms($reader));
		$_->quit for $reader, @listeners;
		return \%result;
	});

tenfold(
	'notifications waiting',
	5_000,
	sub {
		my ($count) = @_;
		my $listener = NotifyClient->new($node);
		my $cpu = cpu_ms($sender, $listener);

		$listener->query($_) for 'LISTEN c', 'BEGIN';
		$sender->query(
			"SELECT count(pg_notify('c', rpad(i::text, 1000)))
			 FROM generate_series(1, 100) i") for 1 .. $count / 100;

		# The newest megabyte is in memory.
		my %result = (linear => { 'bytes held' => files('pg_notify') + 2**20 });
		$listener->query('COMMIT');
		$listener->receive($count);
		$result{cpu_ms} = cpu_ms($sender, $listener) - $cpu;
		$result{flat}{"the listener's memory"} = memory($listener);
		$result{flat}{"the sender's memory"} = memory($sender);
		$listener->quit;
		return \%result;
	});

done_testing();
