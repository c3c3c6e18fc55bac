
# Copyright (c) 2027, PostgreSQL Global Development Group

# A NotifyClient that does not wait, so that one process can drive many.

package Session;

use strict;
use warnings FATAL => 'all';

use parent 'NotifyClient';

use PostgreSQL::Test::Utils;
use Time::HiRes qw(usleep);

# Connect, waiting for recovery to end if need be.
sub new
{
	my ($class, @arguments) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;
	my $self;

	until ($self = eval { $class->SUPER::new(@arguments) })
	{
		die "could not connect: $@" if time > $deadline;
		usleep(50_000);
	}
	return $self;
}

sub handle { return $_[0]->{socket}; }
sub is_busy { return defined $_[0]->{then}; }

# Send a query.  If it succeeds, advance() passes its rows to the function.
sub ask
{
	my ($self, $sql, $then) = @_;

	$self->{then} = $then // sub { };
	$self->{rows} = [];

	# If the backend has gone, reading will tell.
	eval { $self->start($sql) };
	return;
}

sub _has_message
{
	my ($self) = @_;

	return length $self->{input} >= 5
	  && length $self->{input} > unpack('xN', $self->{input});
}

# Handle what has arrived on a readable socket.  Returns whether it is still
# open, and the errors that ended a query or the session.
sub advance
{
	my ($self) = @_;
	my @errors;

	sysread($self->{socket}, $self->{input}, 262144, length $self->{input})
	  or return (0, delete $self->{error} // 'connection lost');

	while ($self->_has_message)
	{
		next if $self->_next_message ne 'Z';

		my $then = delete $self->{then};

		if ($self->{error}) { push @errors, delete $self->{error}; }
		else { $then->(join("\n", @{ $self->{rows} })); }
	}
	return (1, @errors);
}

1;
