
# Copyright (c) 2027, PostgreSQL Global Development Group

# What Linux knows of a process.

package Process;

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;

# A number from /proc/PID/status, with sizes in bytes.
sub status
{
	my ($pid, $field) = @_;

	slurp_file("/proc/$pid/status") =~ /^$field:\s*(\d+)( kB)?$/m
	  or die "process $pid has no $field";
	return $2 ? $1 * 1024 : $1;
}

sub cpu_ms
{
	my ($pid) = @_;

	return (split ' ', slurp_file("/proc/$pid/schedstat"))[0] / 1e6;
}

1;
