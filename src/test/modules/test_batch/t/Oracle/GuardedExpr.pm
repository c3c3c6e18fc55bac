
# Copyright (c) 2027, PostgreSQL Global Development Group

# A scope whose calls would fail if they were evaluated where the interpreter
# does not reach them: on the rows that have extreme values, or with an extreme
# constant on any row.

package Oracle::GuardedExpr;

use strict;
use warnings FATAL => 'all';

use parent 'Oracle::FunctionExpr';

use Oracle::Random;

# Returns a scope that makes failing calls, and a condition that is false on
# the rows where they fail.  The planner keeps a bare column first in a qual.
sub _choose_guard
{
	my ($self) = @_;
	my $source = draw_item(qw(column column constant));
	my $scope = $self->copy_with(invalid_arguments => $source);

	return bless($scope, 'Oracle::FunctionExpr'),
	  $source eq 'column' ? 't.is_valid' : 't.id < 0';
}

sub make_typed_value
{
	my ($self) = @_;
	my ($scope, $guard) = $self->_choose_guard;
	my ($sql, $type) = $scope->make_typed_value;

	return draw_item(
		"CASE WHEN $guard THEN $sql END",
		"CASE WHEN NOT $guard THEN NULL ELSE $sql END"), $type;
}

sub make_test
{
	my ($self, $depth) = @_;

	return $self->SUPER::make_test($depth) unless $self->has_topic_table;

	my ($scope, $guard) = $self->_choose_guard;
	my $test = $scope->make_test($depth);

	return "CASE WHEN $guard THEN $test ELSE t.id % 3 > 0 END"
	  if $scope->{invalid_arguments} eq 'constant';
	return draw_item(
		"$guard AND $test",
		"NOT $guard OR $test",
		"CASE WHEN $guard THEN $test END",
		"coalesce(nullif($guard, true), $test)");
}

sub make_aggregates
{
	my ($self) = @_;

	return $self->SUPER::make_aggregates
	  if !$self->has_topic_table || draw_boolean(60);

	my ($scope, $guard) = $self->_choose_guard;
	return
		'count('
	  . ($scope->make_typed_value)[0]
	  . ") FILTER (WHERE $guard)";
}

1;
