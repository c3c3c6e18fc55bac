
# Copyright (c) 2027, PostgreSQL Global Development Group

# Decides whether two outcomes of a case (see Oracle::Transcript) agree.

package Oracle::Compare;

use strict;
use warnings FATAL => 'all';

# Only these properties are compared.  The others, such as "Batched Rows",
# "Undecided Rows" and "Not Batched", may differ or be absent on any node.
my $exact_property = qr/^(Node\ Type|Relation\ Name|Actual\ (Rows|Loops)
  |Rows\ Removed\ by\ .*|Index\ Searches)$/x;

# Did a hash aggregate or a hash join go to disk?
sub has_spilled
{
	my ($outcome) = @_;
	return
	  scalar
	  grep { ($_->{'HashAgg Batches'} // $_->{'Hash Batches'} // 1) > 1 }
	  @{ $outcome->{nodes} };
}

# Only another build can order the ties of a sort that spills differently.
sub _can_vary_order
{
	my ($outcome) = @_;
	return 1 if has_spilled($outcome);
	return 0 unless $ENV{PG_TEST_BATCH_REFEREE};
	return scalar grep { ($_->{'Sort Space Type'} // '') eq 'Disk' }
	  @{ $outcome->{nodes} };
}

sub _format_counts
{
	my ($node) = @_;
	return join ', ', map { "$_: $node->{$_}" }
	  grep { $_ =~ $exact_property } sort keys %$node;
}

sub _format_part
{
	my ($outcome, $part, $unordered) = @_;
	my $content = $outcome->{$part};

	return join '', map { _format_counts($_) . "\n" } @$content
	  if $part eq 'nodes';
	return $content unless $unordered;
	return join '', sort split /^/, $content if $part eq 'rows';

	# The order of the rows decides which of two data exceptions comes first.
	return $content =~ s/^(ERROR:  22).*/$1/msr;
}

# Describes the first difference, or returns the empty string.
sub find_difference
{
	my ($case, $expected, $got) = @_;

	# If the plan shows that nothing spilled after all, the order must hold.
	my $unordered =
	  @{ $expected->{nodes} }
	  ? _can_vary_order($expected)
	  : $case->{unordered};

	foreach my $part (qw(messages rows nodes statistics))
	{
		next if $expected->{$part} eq $got->{$part};

		my @sides = map { _format_part($_, $part, $unordered) } $expected,
		  $got;
		next if $sides[0] eq $sides[1];

		my $i = 0;
		@sides = map { [ split /^/ ] } @sides;
		$i++ while ($sides[0][$i] // "\0") eq ($sides[1][$i] // "\0");
		return
		  sprintf
		  "%s differ at number %d\nexpected: %.500s\n     got: %.500s",
		  $part, $i + 1,
		  map { ($_->[$i] // '(no more)') =~ s/\n\z//r } @sides;
	}
	return '';
}

1;
