
# Copyright (c) 2027, PostgreSQL Global Development Group

# A scope whose values, conditions and aggregates are calls from Oracle::Topic.
# Unless alias t is a topic's table, it behaves as Oracle::Expr does.  It adds
# these fields:
#
#   topic              the name of the topic
#   collation          is applied to the text arguments, if it is set
#   invalid_arguments  'column' or 'constant': where a call gets an extreme value

package Oracle::FunctionExpr;

use strict;
use warnings FATAL => 'all';

use parent 'Oracle::Expr';

use Oracle::Locale;
use Oracle::Random;
use Oracle::Topic;
use Oracle::Types;

# These fail under a nondeterministic collation.
my $deterministic_only = qr/~|ILIKE|SIMILAR|regex|starts_with|\^@/;

sub has_topic_table
{
	my ($self) = @_;
	return $self->{tables}{t} && $self->{tables}{t}{topic};
}

sub make_profile
{
	my ($self, $column) = @_;
	return { %{ $self->SUPER::make_profile($column) }, non_ascii => 15 };
}

# A call of the topic, for which $is_suitable is true if it is given.
sub draw_call
{
	my ($self, $is_suitable) = @_;
	return draw_item(grep { !$is_suitable || $is_suitable->($_) }
		  Oracle::Topic::get_calls($self->{topic}));
}

sub _is_nondeterministic
{
	my ($self) = @_;
	return ($self->{collation} // '') =~ /caseless/;
}

# A column, or the result of a call that is nested at most $depth deep.
sub _make_variable
{
	my ($self, $type, $depth) = @_;
	my $nested =
		 $depth > 0
	  && !$self->_is_nondeterministic
	  && draw_boolean(25)
	  && $self->draw_call(sub { $_[0]{type} eq $type });

	return $self->copy_with(invalid_arguments => undef)
	  ->format_call($nested, $depth - 1)
	  if $nested;

	my $column = $self->draw_column($type)
	  or return $self->make_constant($type);

	# Under a nondeterministic collation, a search of a long string takes minutes.
	return
	  $column->{long} && $type eq 'phrase' && $self->_is_nondeterministic
	  ? "left($column->{sql}, 12)"
	  : $column->{sql};
}

sub _make_invalid_argument
{
	my ($self, $type) = @_;
	return $self->{invalid_arguments} eq 'column'
	  ? "t.invalid_$type"
	  : format_literal($type, draw_value($type, { extreme => 100 }));
}

# Without the cast, ANY would take an InitPlan for a set of rows.
sub _make_constant_argument
{
	my ($self, $type) = @_;
	my $constant = $self->make_constant($type);

	return $constant =~ /^\(SELECT/
	  ? "${constant}::" . get_sql_type($type)
	  : $constant;
}

# The indexes of the arguments of $call that can be given an extreme value.  The
# planner would evaluate a call whose only argument is a constant.
sub _find_fallible_arguments
{
	my ($self, $call) = @_;
	my @types = @{ $call->{argument_types} };

	return if !$self->{invalid_arguments};
	return if $self->{invalid_arguments} eq 'constant' && @types == 1;
	return grep { has_extreme_values($types[$_]) } 0 .. $#types;
}

# The SQL for $call, with at least one argument that is not constant.
sub format_call
{
	my ($self, $call, $depth) = @_;
	my @types = @{ $call->{argument_types} };
	my $invalid_index = draw_item($self->_find_fallible_arguments($call))
	  // -1;
	my @indexes = grep { $_ != $invalid_index } 0 .. $#types;
	my ($variable_index) =
	  draw_boolean(85)
	  ? ((grep { !is_usually_constant($types[$_]) } @indexes), @indexes)
	  : draw_item(@indexes);
	my @arguments;

	foreach my $index (0 .. $#types)
	{
		my $type = $types[$index];
		my $argument =
			$index == $invalid_index ? $self->_make_invalid_argument($type)
		  : $index == $variable_index
		  || draw_boolean(25) ? $self->_make_variable($type, $depth)
		  : $self->_make_constant_argument($type);

		push @arguments,
		  $self->{collation} && $type eq 'phrase'
		  ? "($argument COLLATE $self->{collation})"
		  : $argument;
	}

	my $sql = $call->{template} =~ s/\@table/$self->{topic}_arguments/gr;
	return '(' . $sql =~ s/<\w+>/shift @arguments/ger . ')';
}

# Returns a call, and the scope in which to format it.
sub choose_call
{
	my ($self) = @_;
	my $scope = $self->copy_with(small_operands => 1);

	$scope->{invalid_arguments} //= draw_item(qw(column column constant))
	  if $self->{allow_overflow} && draw_boolean(35);

	my $call = $scope->draw_call($scope->{invalid_arguments}
		  && sub { $scope->_find_fallible_arguments($_[0]) });
	my @collations = @Oracle::Locale::deterministic_collations;

	push @collations, @Oracle::Locale::nondeterministic_collations
	  if $call->{template} !~ $deterministic_only
	  || $self->{allow_overflow}
	  || ($self->{invalid_arguments} // '') eq 'constant';
	$scope->{collation} = draw_item(@collations) if draw_boolean(65);
	return $call, $scope;
}

# Returns the SQL and the type of a call.
sub make_typed_value
{
	my ($self) = @_;
	my ($call, $scope) = $self->choose_call;

	return $scope->format_call($call, 2), $call->{type};
}

sub make_any_value
{
	my ($self, $depth) = @_;

	return $self->SUPER::make_any_value($depth)
	  if !$self->has_topic_table || draw_boolean(5);
	return ($self->make_typed_value)[0];
}

# An InitPlan for the result of $sql on some row, so that an equality has matches.
sub _make_sample
{
	my ($self, $sql) = @_;
	return
	  sprintf '(SELECT %s FROM %s_arguments t WHERE t.is_valid '
	  . 'AND t.id > %d AND %s IS NOT NULL LIMIT 1)',
	  $sql, $self->{topic}, draw_integer(0, 150), $sql;
}

sub make_test
{
	my ($self, $depth) = @_;

	return $self->SUPER::make_test($depth) unless $self->has_topic_table;

	my ($call, $scope) = $self->choose_call;
	my ($sql, $type) = ($scope->format_call($call, 1), $call->{type});
	my $make_constant = sub { $scope->make_constant($type) };

	return draw_item('', '', 'NOT ') . $sql if $type eq 'bool';
	return "$sql " . call_weighted(
		5 => sub {
			draw_item('=', '<>', '<', '>=', 'IS DISTINCT FROM') . ' '
			  . $make_constant->();
		},
		5 =>
		  sub { draw_item(qw(= <> < >=)) . ' ' . $self->_make_sample($sql) },
		get_sql_type($type) =~ /\[/ ? 0 : 1,
		sub {
			draw_item('IN', 'NOT IN') . ' ('
			  . join(', ', draw_list(2, 12, $make_constant)) . ')';
		},
		1 => sub { draw_item('IS NULL', 'IS NOT NULL') });
}

sub make_aggregates
{
	my ($self) = @_;

	return $self->SUPER::make_aggregates unless $self->has_topic_table;

	my ($sql, $type) = $self->make_typed_value;
	return $self->make_aggregate_calls(get_sql_type($type), $sql);
}

1;
