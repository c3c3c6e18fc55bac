
# Copyright (c) 2027, PostgreSQL Global Development Group

# Generators of cases that join tables.  Each takes a case and a table, and
# returns a query.
#
# A join under construction is a hash of from (its FROM item), clauses (of its
# WHERE) and tables (those that it outputs, by alias).

package Oracle::Join;

use strict;
use warnings FATAL => 'all';

use Oracle::Case;
use Oracle::Random;
use Oracle::Source;
use Oracle::TimeZoneExpr;
use Oracle::Types;

# An equality between columns of two scopes.
sub _make_equality
{
	my ($left, $right) = @_;
	my $one = $left->use_small_operands->draw_column;
	my $other = $right->use_small_operands->draw_column(
		draw_boolean(70) ? $one->{type} : get_related_types($one->{type}));

	return $other
	  ? "$one->{sql} = $other->{sql}"
	  : _make_equality($left, $right);
}


# A FROM item for $table, with a filter in $percent_filtered of the calls.
sub _make_from_item
{
	my ($case, $alias, $table, $percent_filtered) = @_;

	return "$table->{name} $alias" unless draw_boolean($percent_filtered);
	return
		"(SELECT * FROM $table->{name} $alias WHERE "
	  . make_scope($case, $alias => $table)->make_filter
	  . ") $alias";
}

sub _start_join
{
	my ($case, $table) = @_;
	return {
		from =>
		  _make_from_item($case, t => $table, $table->{derived} ? 20 : 40),
		clauses => [],
		tables => { t => $table }
	};
}

# Joins $table to $join, by a random type of join.  A semijoin or antijoin
# outputs only one side, which can be either.
sub _add_table
{
	my ($case, $join, $alias, $table, $condition) = @_;
	my $type = draw_item(qw(INNER INNER INNER LEFT RIGHT FULL SEMI ANTI));
	my $item = _make_from_item($case, $alias, $table, 30);
	my %tables = (%{ $join->{tables} }, $alias => $table);
	my $exists = $type eq 'ANTI' ? 'NOT EXISTS' : 'EXISTS';

	$condition .= ' AND ' . make_scope($case, %tables)->make_join_qual
	  if draw_boolean($case->{scope_class} eq 'Oracle::Expr' ? 25 : 60);

	if ($type !~ /SEMI|ANTI/)
	{
		$join->{from} .= " $type JOIN $item ON $condition";
		$join->{tables} = \%tables;
	}
	elsif (draw_boolean(70))
	{
		push @{ $join->{clauses} },
		  "$exists (SELECT FROM $item WHERE $condition)";
	}
	else
	{
		my $where = make_where(@{ $join->{clauses} }, $condition);

		$join->{clauses} = ["$exists (SELECT FROM $join->{from}$where)"];
		$join->{from} = $item;
		$join->{tables} = { $alias => $table };
	}
	return;
}

# Returns FROM and WHERE, and the scope of the join's result.
sub _finish_join
{
	my ($case, $join) = @_;
	return "FROM $join->{from}" . make_where(@{ $join->{clauses} }),
	  make_scope($case, %{ $join->{tables} });
}

# Joins two tables, on a random equality if $condition is undef.  Returns as
# _finish_join() does.
sub _join_two_tables
{
	my ($case, $table, $other, $condition, $percent_two_keys) = @_;
	my @scopes =
	  (make_scope($case, t => $table), make_scope($case, u => $other));
	my $join = _start_join($case, $table);

	$condition //= _make_equality(@scopes);
	$condition .= ' AND ' . _make_equality(@scopes)
	  if draw_boolean($percent_two_keys);
	_add_table($case, $join, u => $other, $condition);
	return _finish_join($case, $join);
}

# The planner hashes the side that it estimates to be smaller, and estimates
# that this filter, which passes all rows, passes 0.5% of them.
sub _underestimate_rows
{
	my ($table) = @_;
	return { %$table,
		name => "(SELECT * FROM $table->{name} WHERE id + 0 = id)" };
}

# Stacks one to three hash joins on $table, and returns the join.  One of them
# may have hundreds of matches for a row.  The others have at most four, which
# bounds the size of the result.
sub _stack_hash_joins
{
	my ($case, $table, $must_use_matches) = @_;
	my $join = _start_join($case, $table);
	my @aliases = qw(u v w) [ 0 .. draw_item(0, 0, 0, 1, 1, 2) ];
	my $matches_alias =
	  $must_use_matches || draw_boolean(70) ? draw_item(@aliases) : '';

	disable_plan_types($case, qw(mergejoin nestloop));
	set_parameters($case, 'join_collapse_limit = 1') if draw_boolean(70);
	foreach my $alias (@aliases)
	{
		my $scope = make_scope($case, %{ $join->{tables} });
		my $key =
		  draw_item(sort keys %{ $join->{tables} }) . draw_item('.id', '.k');
		my ($other, $modulus, $inner_key) =
		  $alias eq $matches_alias
		  ? ('matches', draw_item('', ' % 600', ' % 300'), 'k')
		  : $alias eq 'u' ? ('small', draw_item(' % 10', ' % 20'), 'id % 10')
		  :                 ('small', ' % 40', 'id');
		my $condition =
		  $scope->make_join_key("$key$modulus") . " = $alias.$inner_key";

		# Only a column that is used takes up memory in the hash table.
		$condition .= " AND length($alias.padding) <> $key"
		  if $other eq 'matches' && $case->{unordered};
		$other = $case->{tables}{$other};
		_add_table($case, $join, $alias,
			draw_boolean(75) ? _underestimate_rows($other) : $other,
			$condition);
	}
	push @{ $join->{clauses} },
	  make_scope($case, %{ $join->{tables} })->make_join_qual
	  if draw_boolean(25);
	return $join;
}

# A query that outputs, aggregates or sorts the rows of $source.
sub _make_consumer
{
	my ($case, $source, $scope) = @_;

	allow_partial_aggregation($case);
	return call_weighted(
		4 => sub {
			'SELECT ' . $scope->make_target_list . " $source" . make_limit();
		},
		2 => sub { 'SELECT ' . $scope->make_any_value(0) . " $source" },
		1 => sub {
			'SELECT '
			  . $scope->draw_id_column
			  . " $source "
			  . make_order_by($scope, 1, 2)
			  . make_limit();
		},
		4 => sub { 'SELECT ' . $scope->make_aggregate_list . " $source" },
		4 => sub {
			join ' ', 'SELECT', $scope->make_any_value(0) . ',',
			  $scope->make_aggregate_list, "$source GROUP BY 1";
		});
}

# A query whose set of rows does not depend on the order of those of $source.
sub _make_unordered_consumer
{
	my ($source, $scope) = @_;
	my $target =
	  draw_boolean(50)
	  ? sub { $scope->make_any_value(0) }
	  : sub { $scope->make_commutative_aggregate };

	return 'SELECT ' . join(', ', draw_list(3, 5, $target)) . " $source";
}

sub make_join
{
	my ($case, $table) = @_;
	my $method = draw_item(qw(hashjoin hashjoin hashjoin mergejoin nestloop));
	my @other =
	  $method eq 'nestloop' || draw_boolean(65)
	  ? ($case->{tables}{small}, draw_boolean(30) ? 't.k % 50 = u.id' : undef)
	  : ($case->{tables}{ draw_item(qw(wide parted narrow)) }, 't.k = u.id');

	disable_plan_types($case,
		grep { $_ ne $method } qw(hashjoin mergejoin nestloop));
	return _make_consumer(
		$case,
		_join_two_tables(
			$case, $table, @other, $method eq 'mergejoin' ? 40 : 10));
}

sub make_stacked_join
{
	my ($case, $table) = @_;
	my $join = _stack_hash_joins($case,
		Oracle::Source::draw_source($case, $table, 80));

	return _make_consumer($case, _finish_join($case, $join));
}

# The parameter is in either input, so that the hash table is rebuilt or
# reused, or above both.  A LIMIT may end a scan among a row's matches.
sub make_rescanned_join
{
	my ($case, $table) = @_;
	my $join = _stack_hash_joins($case,
		Oracle::Source::draw_source($case, $table, 30));
	my @ids = map { "$_.id" } sort keys %{ $join->{tables} };

	push @{ $join->{clauses} }, sprintf '(%s) %% 5 IS DISTINCT FROM o.id',
	  draw_item(@ids, join ' + ', @ids);
	my ($source, $scope) = _finish_join($case, $join);
	my $subquery =
	  draw_boolean(50)
	  ? '(SELECT row(' . $scope->make_aggregate_list . ") $source)"
	  : 'ARRAY(SELECT row('
	  . $scope->make_target_list
	  . ") $source"
	  . make_limit() . ')';

	return "SELECT o.id, $subquery FROM small o WHERE o.id <= 4";
}

# The notice after each FETCH shows which FETCH raised the query's own notices.
sub make_join_cursor
{
	my ($case, $table) = @_;

	if (draw_boolean(50))
	{
		$case->{scope_class} = 'Oracle::TimeZoneExpr';
		$case->{style}{zone_setter} = 'none';
	}

	my $join = _stack_hash_joins($case,
		Oracle::Source::draw_source($case, $table, 30), 1);
	my ($source, $scope) = _finish_join($case, $join);

	$case->{cursor} = draw_item('NO SCROLL', 'NO SCROLL', 'SCROLL');
	$case->{statements} = [
		draw_list(
			3, 7,
			sub {
				(   draw_item(
						'FETCH 1',
						'FETCH 3',
						'FETCH 30',
						'FETCH 150',
						'MOVE 550')
					  . ' FROM c',
					'SELECT logged(0, 0)',
					"SET LOCAL TimeZone = '"
					  . draw_item(@Oracle::TimeZoneExpr::ZONES) . "'");
			})
	];
	return 'SELECT ' . $scope->make_target_list . " $source";
}

# A hash join in which anything from few rows to most have a match.
sub make_unordered_join
{
	my ($case, $table, $other) = @_;
	my $condition = draw_item(
		't.k = u.id',
		't.id = u.k',
		't.k * 7 = u.id',
		't.k = u.k + 500',
		't.k::text = u.id::text');

	disable_plan_types($case, qw(mergejoin nestloop));
	return _make_unordered_consumer(
		_join_two_tables($case, $table, $other, $condition, 10));
}

sub make_join_spill
{
	my ($case, $table) = @_;

	set_parameters($case, 'max_parallel_workers_per_gather = 1')
	  if draw_boolean(30);
	return make_unordered_join(
		$case,
		force_spill($case, $table),
		$case->{tables}{narrow});
}

# If the table "matches" is on the outer side, its most common keys make the
# join use skew buckets.
sub make_stacked_join_spill
{
	my ($case, $table) = @_;

	$table = force_spill($case, $table);
	return make_unordered_join($case,
		@{ $case->{tables} }{qw(narrow matches)})
	  if draw_boolean(25);

	my $join = _stack_hash_joins($case,
		Oracle::Source::draw_source($case, $table, 30), 1);
	return _make_unordered_consumer(_finish_join($case, $join));
}

1;
