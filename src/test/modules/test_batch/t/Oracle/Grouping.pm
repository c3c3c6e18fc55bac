
# Copyright (c) 2027, PostgreSQL Global Development Group

# ROLLUP, CUBE and GROUPING SETS.

package Oracle::Grouping;

use strict;
use warnings FATAL => 'all';

use Oracle::Random;

# Sets can be empty, repeated or nested.  Each of @positions is in at least one.
sub _make_explicit_sets
{
	my (@positions) = @_;
	my $make_subset = sub {
		'(' . join(', ', grep { draw_boolean(50) } @positions) . ')';
	};
	my @sets = (
		draw_boolean(50) ? @positions : '(' . join(', ', @positions) . ')',
		draw_list(1, 3, $make_subset),
		draw_boolean(15) ? 'ROLLUP (' . draw_item(@positions) . ')' : ());

	return 'GROUPING SETS (' . join(', ', shuffle_list(@sets)) . ')';
}

# What follows GROUP BY, if the keys are the first $key_count output columns.
sub make_grouping_sets
{
	my ($key_count) = @_;
	my @positions = shuffle_list(1 .. $key_count);
	my @common = @positions > 1 && draw_boolean(25) ? shift @positions : ();
	my $list = join ', ', @positions;

	return draw_item('', '', '', 'DISTINCT ') . join ', ', @common,
	  call_weighted(
		3 => sub { "ROLLUP ($list)" },
		2 => sub { "CUBE ($list)" },
		1 => sub { "ROLLUP (($list))" },
		3 => sub { _make_explicit_sets(@positions) });
}

# A call of grouping() on some of @keys, or an empty list.  Its arguments can
# have no subqueries or conflicting collations.
sub make_grouping_call
{
	my (@keys) = @_;

	@keys = grep { !/SELECT|COLLATE/ } @keys;
	return @keys ? 'grouping(' . join(', ', shuffle_list(@keys)) . ')' : ();
}

1;
