
# Copyright (c) 2027, PostgreSQL Global Development Group

# Comparing a load with ten times that load.

package Growth;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use Test::More;

our @EXPORT = qw(tenfold);

# Call a function with a size, and with ten times that.  It returns a hash:
#
# linear: counts that may grow as the size does
# flat: counts that may not grow
# cpu_ms: which is only shown
#
# Hash tables and memory contexts grow by doubling, so memory may be
# up to twice what is needed.  Other counts get a fifth to spare.
sub tenfold
{
	my ($name, $size, $measure) = @_;
	my ($small, $large) = map { $measure->($_) } $size, $size * 10;
	my %factor = (linear => 10, flat => 1);
	my @shown;

	local $Test::Builder::Level = $Test::Builder::Level + 1;

	for my $kind (sort keys %factor)
	{
		for my $what (sort keys %{ $small->{$kind} })
		{
			my ($before, $after) = map { $_->{$kind}{$what} } $small, $large;
			my $spare = $what =~ /memory/ ? 2 : 1.2;

			ok( $before > 0 && $after <= $before * $factor{$kind} * $spare,
				"$name: $what is $kind, from $before to $after");
			push @shown, sprintf('%s %.1fx', $what, $after / $before)
			  if $before > 0;
		}
	}
	note "result: $name, $size to ${size}0: ", join(', ', @shown),
	  sprintf('; CPU %.0f to %.0f ms', $small->{cpu_ms}, $large->{cpu_ms});
	return;
}

1;
