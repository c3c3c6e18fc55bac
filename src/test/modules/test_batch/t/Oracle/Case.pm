
# Copyright (c) 2027, PostgreSQL Global Development Group

# Settings and clauses that the generators of cases share.  A case is a hash
# of:
#
#   kind         the name of its generator in Oracle::Query
#   topic        the topic whose functions it calls, if any; see Oracle::Topic
#   tables       the schema's tables by name
#   scope_class  Oracle::Expr or a subclass, which makes its expressions
#   style        the fields that all its scopes have
#   setup        statements to run first, in the same transaction
#   ctes         the items of its query's WITH clause
#   query        a statement to run, and then to run under EXPLAIN ANALYZE
#   cursor       the options of DECLARE, if the query is to be a cursor's
#   statements   what to run instead of query, if there is nothing to explain
#   text         the query, without PREPARE or DECLARE
#   unordered    the order of rows can vary, as a hash table is meant to spill
#                or workers are launched.  So there is no LIMIT, notice,
#                deliberate error or aggregate that depends on that order.
#   workers      workers are launched, so EXPLAIN's counts can vary too

package Oracle::Case;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use Oracle::Random;

our @EXPORT = qw(add_cte allow_partial_aggregation disable_plan_types
  force_spill limit_memory make_limit make_order_by make_scope make_where
  mark_unordered prefer_longest_table set_parameters);

sub set_parameters
{
	my ($case, @settings) = @_;
	push @{ $case->{setup} }, map { "SET LOCAL $_" } @settings;
	return;
}

sub disable_plan_types
{
	my ($case, @methods) = @_;
	return set_parameters($case, map { "enable_$_ = off" } @methods);
}

sub make_scope
{
	my ($case, %tables) = @_;
	return $case->{scope_class}->new(%{ $case->{style} }, tables => \%tables);
}

sub limit_memory
{
	my ($case) = @_;

	# Another build can order the ties of a sort that spills differently.
	return if $ENV{PG_TEST_BATCH_REFEREE} && !$case->{unordered};
	return set_parameters(
		$case,
		'hash_mem_multiplier = 1',
		'work_mem = ' . draw_integer(64, draw_item(64, 64, 90, 250)));
}

# Call this before making any scope.
sub mark_unordered
{
	my ($case) = @_;

	$case->{unordered} = 1;
	$case->{style}{$_} = 0 for qw(allow_overflow raise_notices event_id);
	$case->{scope_class} = 'Oracle::Expr'
	  if $case->{scope_class} eq 'Oracle::TimeZoneExpr';
	return;
}

sub prefer_longest_table
{
	my ($case, $table) = @_;
	return draw_boolean(70) ? $case->{tables}{narrow} : $table;
}

# Returns the table to use.
sub force_spill
{
	my ($case, $table) = @_;

	mark_unordered($case);
	limit_memory($case);
	return prefer_longest_table($case, $table);
}

sub make_limit
{
	return
		' LIMIT '
	  . draw_item(1, 3, 10, 100, 400)
	  . draw_item('', '', ' OFFSET 7');
}

# Most columns have few values, so there are ties in every key.
sub make_order_by
{
	my ($scope, $min_count, $max_count) = @_;
	my $key = sub {
		$scope->make_any_value(draw_item(0, 0, 0, 1))
		  . draw_item('', ' DESC')
		  . draw_item('', '', ' NULLS FIRST', ' NULLS LAST');
	};

	return 'ORDER BY ' . join ', ', draw_list($min_count, $max_count, $key);
}

# No worker is launched, so the leader runs the partial plan alone.
sub allow_partial_aggregation
{
	my ($case) = @_;

	set_parameters($case, 'enable_partitionwise_aggregate = on')
	  if draw_boolean(30);
	set_parameters($case, 'max_parallel_workers_per_gather = 4')
	  if draw_boolean(25);
	return;
}


# A WHERE clause with a leading space, or '' if @clauses is empty.
sub make_where
{
	my (@clauses) = @_;
	return @clauses ? ' WHERE ' . join ' AND ', @clauses : '';
}

# Adds $query to the case's WITH clause, and returns its name.  The name
# replaces any "@self" in $query.
sub add_cte
{
	my ($case, $query) = @_;
	my $name = 'cte' . @{ $case->{ctes} };

	push @{ $case->{ctes} },
	  "$name AS MATERIALIZED (" . ($query =~ s/\@self/$name/gr) . ')';
	return $name;
}

1;
