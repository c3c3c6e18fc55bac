
# Copyright (c) 2027, PostgreSQL Global Development Group

=pod

=head1 NAME

NotifyClient - a connection for testing LISTEN and NOTIFY

=head1 SYNOPSIS

  my $node = NotifyClient::start_node();
  my ($listener, $sender) = map { NotifyClient->new($node) } 1 .. 2;

  $listener->query('LISTEN c');
  $sender->query("NOTIFY c, 'hello'");
  is($listener->receive(1), 'c:hello');

=head1 DESCRIPTION

psql reports notifications only after a command, and a command would make up
for a lost wakeup.  This client speaks the protocol itself, so that it can wait
without sending anything.  It reads no further than the message it waits for.

Notifications are given as "channel:payload".  Where there are several, they
are a list in list context, and otherwise joined by spaces.  Every wait dies
after the default timeout.

=cut

package NotifyClient;

use strict;
use warnings FATAL => 'all';

use Carp;
use IO::Select;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(usleep);

=pod

=head1 FUNCTIONS

=over

=item NotifyClient::start_node(%params)

Start a server, or skip the test if this client could not connect to it.
C<conf> is added to its configuration.  C<injection_points> installs that
extension, or skips the test.  The other parameters go to C<init>.

=cut

sub start_node
{
	my (%params) = @_;
	my $conf = delete $params{conf} // '';
	my $injection_points = delete $params{injection_points};

	plan skip_all => 'this test needs Unix-domain sockets'
	  if $windows_os || !$use_unix_sockets;
	plan skip_all => 'this test needs injection points'
	  if $injection_points && $ENV{enable_injection_points} ne 'yes';

	my $node = PostgreSQL::Test::Cluster->new('main');
	$node->init(%params);
	$node->append_conf('postgresql.conf',
		"autovacuum = off\nlog_statement = none\n$conf");
	$node->append_conf('postgresql.conf',
		'shared_preload_libraries = injection_points')
	  if $injection_points;
	$node->start;
	$node->safe_psql('postgres', 'CREATE EXTENSION injection_points')
	  if $injection_points;

	return $node;
}

=pod

=item NotifyClient->new($node, %params)

Connect.  The parameters, such as C<database>, go into the startup packet.

=cut

sub new
{
	my ($class, $node, %params) = @_;
	my $self = bless {
		node => $node,
		socket => $node->raw_connect,
		input => '',
		notifications => [],
		notices => [],
	}, $class;

	%params = (
		database => 'postgres',
		user => scalar getpwuid($>),
		%params);
	$self->_send('', pack('nn(Z*)*x', 3, 0, %params));
	$self->finish;

	return $self;
}

sub _send
{
	my ($self, $type, $body) = @_;

	$self->{socket}->print($type . pack('N', length($body) + 4) . $body)
	  or croak "could not send: $!";
	return;
}

# Take that many bytes from the socket, or return undef if it was closed.
sub _read
{
	my ($self, $length) = @_;

	while (length $self->{input} < $length)
	{
		IO::Select->new($self->{socket})
		  ->can_read($PostgreSQL::Test::Utils::timeout_default)
		  or croak 'timed out waiting for the server';
		sysread($self->{socket}, $self->{input}, 65536, length $self->{input})
		  or return;
	}
	return substr($self->{input}, 0, $length, '');
}

# Handle one message, and return its type, or '' if the socket was closed.
sub _next_message
{
	my ($self) = @_;
	my ($type, $length) = unpack('aN', $self->_read(5) // return '');
	my $body = $self->_read($length - 4) // return '';

	if ($type eq 'A')
	{
		my ($pid, $channel, $payload) = unpack('NZ*Z*', $body);
		push @{ $self->{notifications} }, "$channel:$payload";
		$self->{sender} = $pid;
	}
	elsif ($type eq 'D')
	{
		my @values = unpack('n/(l>/a)', $body);
		push @{ $self->{rows} }, join('|', @values);
	}
	elsif ($type eq 'E' || $type eq 'N')
	{
		my %fields = unpack('(aZ*)*', $body);
		my $text = join("\n", "$fields{V}: $fields{M}", $fields{D} // ());
		if   ($type eq 'E') { $self->{error} = $text; }
		else                { push @{ $self->{notices} }, $text; }
	}
	elsif ($type eq 'K')
	{
		$self->{pid} = unpack('N', $body);
	}

	return $type;
}

sub _next_message_or_die
{
	my ($self) = @_;

	return $self->_next_message
	  || croak 'connection closed: ' . ($self->{error} // 'no error');
}

=pod

=item $client->pid, $client->sender

The PID of the client's backend, and that in the latest notification.

=cut

sub pid    { return $_[0]->{pid}; }
sub sender { return $_[0]->{sender}; }

=pod

=item $client->start($sql)

Send a query, and don't wait.

=cut

sub start
{
	my ($self, $sql) = @_;

	$self->_send('Q', "$sql\0");
	return;
}

=pod

=item $client->finish_with_error

Wait for ReadyForQuery, and return the query's error message, or ''.

=cut

sub finish_with_error
{
	my ($self) = @_;

	$self->{rows} = [];
	1 until $self->_next_message_or_die eq 'Z';
	return delete $self->{error} // '';
}

=pod

=item $client->finish

Wait for ReadyForQuery, and return the rows, which may hold no nulls, as
C<safe_psql> would.  Die if the query failed.

=cut

sub finish
{
	my ($self) = @_;
	my $error = $self->finish_with_error;

	croak $error if $error;
	return join("\n", @{ $self->{rows} });
}

=pod

=item $client->query($sql), $client->error_of($sql)

C<start>, followed by C<finish> or C<finish_with_error>.

=cut

sub query
{
	my ($self, $sql) = @_;

	$self->start($sql);
	return $self->finish;
}

sub error_of
{
	my ($self, $sql) = @_;

	$self->start($sql);
	return $self->finish_with_error;
}

=pod

=item $client->received

Take the notifications that have been read so far.

=cut

sub received
{
	my ($self) = @_;
	my @taken = splice @{ $self->{notifications} };

	return wantarray ? @taken : "@taken";
}

=pod

=item $client->receive($count)

Wait until there are at least that many notifications, and take them all.

=cut

sub receive
{
	my ($self, $count) = @_;

	$self->_next_message_or_die while @{ $self->{notifications} } < $count;
	return $self->received;
}

=pod

=item $client->poll

Make a round trip, and take the notifications that have arrived by then.

=cut

sub poll
{
	my ($self) = @_;

	$self->query('');
	return $self->received;
}

=pod

=item $client->notices

Take the notices and warnings that have been read so far, one on each line.

=cut

sub notices
{
	my ($self) = @_;

	return join("\n", splice @{ $self->{notices} });
}

=pod

=item $client->wait_for_exit

Wait until the backend has gone, and return its last error message, or ''.

=cut

sub wait_for_exit
{
	my ($self) = @_;

	1 while $self->_next_message;
	return delete $self->{error} // '';
}

=pod

=item $client->quit

Disconnect, and wait until the backend has gone.

=cut

sub quit
{
	my ($self) = @_;

	$self->_send('X', '');
	$self->wait_for_exit;
	return;
}

=pod

=item $client->wait_until($condition)

Evaluate an SQL expression until it is true.

=cut

sub wait_until
{
	my ($self, $condition) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	until ($self->query("SELECT ($condition) IS TRUE") eq 't')
	{
		croak "timed out waiting until $condition" if time > $deadline;
		usleep(10_000);
	}
	return;
}

# The connection from which this client's backend is watched and steered.
sub _monitor
{
	my ($self) = @_;

	return $self->{node}->{notify_monitor} //=
	  NotifyClient->new($self->{node});
}

=pod

=item $client->wait_for_event($wait_event)

Wait until the client's backend is in that wait event.

=cut

sub wait_for_event
{
	my ($self, $wait_event) = @_;

	$self->_monitor->wait_until(
		"SELECT wait_event = '$wait_event' FROM pg_stat_activity WHERE pid = $self->{pid}"
	);
	return;
}

=pod

=item $client->cancel

Cancel the client's query.

=cut

sub cancel
{
	my ($self) = @_;

	$self->_monitor->query("SELECT pg_cancel_backend($self->{pid})");
	return;
}

=pod

=item $client->attach($point, $action), $client->detach($point)

Attach an injection point for this client's backend alone, or detach it.  The
default action is to wait.

=cut

sub attach
{
	my ($self, $point, $action) = @_;

	$action //= 'wait';
	$self->query(
		"SELECT injection_points_set_local(), injection_points_attach('$point', '$action')"
	);
	return;
}

sub detach
{
	my ($self, $point) = @_;

	$self->_monitor->query("SELECT injection_points_detach('$point')");
	return;
}

=pod

=item $client->start_and_park($sql, $point)

Start a query, and wait until it has stopped at an injection point.

=cut

sub start_and_park
{
	my ($self, $sql, $point) = @_;

	$self->attach($point);
	$self->start($sql);
	$self->wait_for_event($point);
	return;
}

=pod

=item $client->release($point)

Detach the injection point at which the backend waits, and let it go on.

=back

=cut

sub release
{
	my ($self, $point) = @_;

	$self->detach($point);
	$self->_monitor->query("SELECT injection_points_wakeup('$point')");
	return;
}

1;
