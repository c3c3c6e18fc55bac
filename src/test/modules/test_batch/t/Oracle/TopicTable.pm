
# Copyright (c) 2027, PostgreSQL Global Development Group

# Describes the table that holds the arguments of a topic's calls.
#
# It is a table as in Oracle::Schema, with the further fields topic and
# invalid_period.  In a row whose id is a multiple of invalid_period, the column
# is_valid is false, and each column invalid_<type> has an extreme value.  No
# other row or column has one.

package Oracle::TopicTable;

use strict;
use warnings FATAL => 'all';

use Oracle::Locale;
use Oracle::Random;
use Oracle::Topic;
use Oracle::Types;

# The types of the arguments, each with 2 if some call takes it more than once,
# and otherwise 1.
sub _count_columns
{
	my ($topic) = @_;
	my %column_counts;

	foreach my $call (Oracle::Topic::get_calls($topic))
	{
		my %seen;

		foreach my $type (@{ $call->{argument_types} })
		{
			$column_counts{$type} //= 1;
			$column_counts{$type} = 2 if $seen{$type}++;
		}
	}
	return %column_counts;
}

sub _make_column
{
	my ($name, $type, %profile) = @_;
	my $column = {
		name => $name,
		type => $type,
		declared => get_sql_type($type),
		spread => draw_item(12, 40, 40, 900),
		nulls => draw_item(0, 2, 10),
		special => draw_item(1, 3, 10),
		%profile
	};

	$column->{declared} .= $column->{modifier} // '';
	$column->{declared} .=
	  ' COLLATE ' . draw_item(@Oracle::Locale::deterministic_collations)
	  if $column->{collated};
	return $column;
}

sub _make_invalid_column
{
	my ($type, $period) = @_;
	my ($valid, $invalid) = ({ spread => 12 }, { extreme => 100 });
	my $get_value =
	  sub { draw_value($type, $_[0] % $period ? $valid : $invalid) };

	return _make_column(
		"invalid_$type", $type,
		extreme => 1,
		get_value => $get_value);
}

sub describe_table
{
	my ($topic, $row_count) = @_;
	my $period = draw_integer(55, 95);
	my %column_counts = _count_columns($topic);
	my @columns = (
		_make_column('id', 'int4', spread => $row_count),
		_make_column('k', 'int4', spread => $row_count),
		_make_column(
			'is_valid', 'bool',
			get_value => sub { $_[0] % $period ? 't' : 'f' }));

	foreach my $type (sort keys %column_counts)
	{
		my @profiles = get_column_profiles($type);

		@profiles = ({}) x $column_counts{$type} unless @profiles;
		push @columns,
		  map { _make_column("${type}_$_", $type, %{ $profiles[$_] }) }
		  0 .. $#profiles;
		push @columns, _make_invalid_column($type, $period)
		  if has_extreme_values($type);
	}
	return {
		name => "${topic}_arguments",
		topic => $topic,
		rows => $row_count,
		invalid_period => $period,
		all_visible => 1,
		columns => [ shuffle_list(@columns) ]
	};
}

1;
