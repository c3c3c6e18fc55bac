
# Copyright (c) 2027, PostgreSQL Global Development Group

# The queue's files cannot be written, or not even read.

use strict;
use warnings FATAL => 'all';

use Load;
use Test::More;

my $load = Load->new;
my $directory = $load->node->data_dir . '/pg_notify';

sub set_modes
{
	my ($of_directory, $of_files) = @_;

	chmod($of_directory, $directory) or die "could not chmod: $!";
	chmod($of_files, $_) or $!{ENOENT} or die "could not chmod: $!"
	  for glob "$directory/*";
	return;
}

sub strike
{
	return if rand() < 0.4;

	set_modes(rand() < 0.8 ? 0500 : 0, 0400);
	return sub { set_modes(0700, 0600) };
}

# A listener that cannot read has to be disconnected, as it would miss something.
$load->run(
	strike => \&strike,
	every => 20,
	errors => [qr/^writer: ERROR: could not access status of transaction/],
	tolerated => [
		qr/^subscriber: ERROR: could not access status of transaction/,
		qr/^(listener|subscriber): FATAL: could not access status of transaction/,
		qr/^(writer|subscriber): ERROR: could not open directory "pg_notify"/,
	]);

done_testing();
