
# Copyright (c) 2027, PostgreSQL Global Development Group

# A backend is killed, and the server goes through crash recovery.

use strict;
use warnings FATAL => 'all';

use Load;
use Test::More;

my $load = Load->new('restart_after_crash = on');

# Only the postmaster lives on.  New backends inherit its memory.
my @inherited;

sub strike
{
	my $pid = $load->victim("backend_type = 'client backend'") or return;

	kill('KILL', $pid) or die "could not kill backend $pid: $!";
	$load->wait_for_restart;
	push @inherited,
	  $load->query(
		'SELECT used_bytes FROM pg_backend_memory_contexts WHERE level = 1');
	return;
}

$load->run(
	strike => \&strike,
	every => 150,
	errors =>
	  [ map { qr/^$_: connection lost/ } qw(writer listener reader subscriber) ],
	log => qr/terminated by signal 9/);

# Stock's gains 1.4kB with each restart.
cmp_ok($inherited[-1] - $inherited[0],
	'<=', 1536 * @inherited, 'the postmaster grows no more than in stock');

done_testing();
