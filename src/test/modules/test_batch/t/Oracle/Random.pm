
# Copyright (c) 2027, PostgreSQL Global Development Group

# Random choices.  They depend on srand() alone, as long as no caller lets the
# order of a hash decide what it asks for.

package Oracle::Random;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';

our @EXPORT =
  qw(draw_integer draw_boolean call_weighted draw_item draw_list shuffle_list);

sub draw_integer
{
	my ($low, $high) = @_;
	return $low + int(rand($high - $low + 1));
}

sub draw_boolean
{
	my ($percent) = @_;
	return rand(100) < $percent ? 1 : 0;
}

sub draw_item
{
	return $_[ rand @_ ];
}

# Given pairs of a weight and a function, call one of the functions.
sub call_weighted
{
	my @pairs = @_;
	my $total = 0;

	$total += $pairs[ 2 * $_ ] for 0 .. $#pairs / 2;
	my $point = rand $total;
	while (my ($weight, $function) = splice @pairs, 0, 2)
	{
		return $function->() if ($point -= $weight) < 0;
	}
	die 'nothing to choose from';
}

# The results of between $low and $high calls.
sub draw_list
{
	my ($low, $high, $function) = @_;
	return map { $function->() } 1 .. draw_integer($low, $high);
}

sub shuffle_list
{
	my @left = @_;
	return map { splice @left, rand @left, 1 } 1 .. @left;
}

1;
