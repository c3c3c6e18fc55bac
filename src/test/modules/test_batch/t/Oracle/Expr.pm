
# Copyright (c) 2027, PostgreSQL Global Development Group

# Random expressions over the columns of some tables.
#
# An object is a scope, with these fields:
#
#   tables          the tables by alias
#   allow_overflow  compute with extreme values, divide by zero, narrow by casts
#   small_operands  use no extreme columns or constants
#   columns_only    do no arithmetic or casts, so that nothing fails
#   raise_notices   call functions that raise notices
#   params          collects the types and profiles of $1, $2, ...
#   initplans       some constants are to be subqueries
#   outer           an enclosing query's scope, whose columns serve as constants

package Oracle::Expr;

use strict;
use warnings FATAL => 'all';

use Oracle::Random;
use Oracle::Types;

# The caller adds whichever other collations the server has.
our @collations = ('"C"');

my @comparisons = qw(= <> <> < <= > >=);

# Functions of two arguments that keep the type.
my %binary_functions = (
	number => [ 'greatest(%s, %s)', 'nullif(%s, %s)' ],
	time => [ 'least(%s, %s)', 'nullif(%s, %s)' ],
	string => [ 'concat(reverse(%s), %s)', 'nullif(%s, %s)' ]);

# Other functions by result type, each with its arguments' types.  Oracle::Topic
# has many more, which need tables of their own.
my @units = qw(year quarter month week day hour minute second);
my %functions = (
	text => [
		[ 'substr(%s, %s %% 9, abs(%s %% 7))', qw(text int4 int2) ],
		[ 'substring(%s, 2, 3)', 'text' ],
		[ 'substr(%s, 1, 2)', 'varchar' ]
	],
	int4 => [ [ 'length(%s)', 'text' ], [ '(%s - %s)', qw(date date) ] ],
	float8 => [ [ '(%s)::float8', 'float4' ] ],
	numeric => [
		(map { [ "extract($_ FROM %s)", 'date' ] } @units[ 0 .. 4 ], 'dow'),
		(map { [ "extract($_ FROM %s)", 'timestamp' ] } @units),
		(map { [ "extract($_ FROM %s)", 'timestamptz' ] } @units)
	],
	timestamp => [ map { [ "date_trunc('$_', %s)", 'timestamp' ] } @units ],
	timestamptz =>
	  [ map { [ "date_trunc('$_', %s)", 'timestamptz' ] } @units ]);

sub new
{
	my ($class, %scope) = @_;
	return bless \%scope, $class;
}

sub copy_with
{
	my ($self, %changes) = @_;
	return bless { %$self, %changes }, ref $self;
}

# The scope for the operands of something that can overflow.
sub use_small_operands
{
	my ($self) = @_;
	return $self->copy_with(small_operands => !$self->{allow_overflow});
}

sub _find_candidates
{
	my ($table, $alias, $small_operands, @types) = @_;
	my %requested = map { $_ => 1 } @types ? @types : @TYPES;

	return [
		map { +{ %$_, sql => "$alias.$_->{name}" } }
		  grep {
			$requested{ $_->{type} } && !($small_operands && $_->{extreme})
		  } @{ $table->{columns} }
	];
}

# A column of one of the types, or of any if none is given.  May be undef.
# The candidates are cached in the table, whose columns must be final.
sub draw_column
{
	my ($self, @types) = @_;
	my ($tables, $small_operands) =
	  ($self->{tables}, $self->{small_operands} ? 1 : 0);

	return draw_item(
		map {
			@{
				$tables->{$_}{candidates}{"$_ $small_operands @types"} //=
				  _find_candidates(
					$tables->{$_}, $_, $small_operands, @types)
			}
		} sort keys %$tables);
}

# The profile of constants that are to be used with the given column.
sub make_profile
{
	my ($self, $column) = @_;
	return {
		$column ? %$column{qw(spread limit exponent)} : (spread => 12),
		nulls => 1,
		special => 10,
		extreme => $self->{small_operands} ? 0
		: $self->{allow_overflow} ? 25
		:                           5
	};
}

# Something that is fixed during a scan.
sub make_constant
{
	my ($self, $type, $column) = @_;
	my $profile = $self->make_profile($column);

	if ($self->{params} && draw_boolean(60))
	{
		return '$' . push @{ $self->{params} }, [ $type, $profile ];
	}
	if ($self->{outer} && draw_boolean(60))
	{
		my $outer =
		  $self->{outer}->copy_with(small_operands => $self->{small_operands})
		  ->draw_column($type);
		return $outer->{sql} if $outer;
	}

	my $literal = format_literal($type, draw_value($type, $profile));
	return $literal unless $self->{initplans} && draw_boolean(40);

	# An InitPlan must run only if a row needs it.
	return "(SELECT $literal WHERE logged(0, 23))" if $self->{raise_notices};
	return "(SELECT $literal FROM small WHERE id < 3)"
	  if $self->{allow_overflow} && draw_boolean(30);
	return "(SELECT $literal)";
}

sub _make_arithmetic
{
	my ($self, $type, $depth) = @_;
	my $scope = $self->use_small_operands;
	my $left = $scope->make_value($type, $depth);

	if ($type eq 'date')
	{
		return
			"($left "
		  . draw_item('+', '-') . ' '
		  . $scope->make_value('int4', 0) . ')';
	}
	return
	  "($left + interval '"
	  . draw_item('1 day', '-36 hours', '1 month') . "')"
	  if get_family($type) eq 'time';

	my $other = draw_item($type, $type, get_narrower_types($type));
	my $right =
	  draw_boolean(50)
	  ? $scope->make_value($other, $depth)
	  : $scope->make_constant($other);
	my $divide = $type =~ /float/ ? '/' : draw_item('/', '%');

	return '(' . call_weighted(
		8 => sub {
			join draw_item(' + ', ' - ', ' * '), shuffle_list($left, $right);
		},
		2 => sub {
			"$left $divide "
			  . ($self->{allow_overflow} ? $right : "nullif($right, 0)");
		},
		1 => sub { draw_item('-', 'abs') . "($left)" }) . ')';
}

sub _make_cast
{
	my ($self, $type, $depth) = @_;
	my @types =
	  $self->{allow_overflow}
	  ? get_related_types($type)
	  : get_narrower_types($type);
	my $from = @types && $self->use_small_operands->draw_column(@types);

	return $self->make_value($type, 0) unless $from;
	return
		'('
	  . $self->use_small_operands->make_value($from->{type}, $depth)
	  . ")::$type";
}

sub _make_function_call
{
	my ($self, $type, $depth) = @_;
	my ($call, @types) = @{ draw_item(@{ $functions{$type} }) };

	return sprintf $call,
	  map { $self->use_small_operands->make_value($_, $depth) } @types;
}

sub _make_case
{
	my ($self, $type, $depth) = @_;
	my $subject = draw_boolean(25) && $self->draw_column;
	my $arm = sub {
		draw_boolean(70)
		  ? $self->make_value($type, $depth)
		  : $self->make_constant($type);
	};
	my $when = sub {
		$subject
		  ? $self->make_constant($subject->{type}, $subject)
		  : $self->make_predicate($depth);
	};

	return join ' ', 'CASE', $subject ? $subject->{sql} : (),
	  draw_list(1, 2, sub { 'WHEN ' . $when->() . ' THEN ' . $arm->() }),
	  draw_boolean(75) ? 'ELSE ' . $arm->() : (), 'END';
}

# An expression of the type, nested at most $depth deep.
sub make_value
{
	my ($self, $type, $depth) = @_;
	my $family = get_family($type);

	if ($depth-- <= 0 || $self->{columns_only} || draw_boolean(35))
	{
		my $column = $self->draw_column($type);
		return $column ? $column->{sql} : $self->make_constant($type);
	}
	return $self->make_predicate($depth)
	  if $type eq 'bool' && draw_boolean(60);

	my $operands =
	  sub { ($self->make_value($type, $depth), $self->make_constant($type)) };
	return call_weighted(
		{ number => 12, time => 4 }->{$family} // 0,
		sub { $self->_make_arithmetic($type, $depth) },
		3 => sub { $self->_make_cast($type, $depth) },
		3 => sub { $self->_make_case($type, $depth) },
		$functions{$type} ? 5 : 0,
		sub { $self->_make_function_call($type, $depth) },
		2 => sub { 'coalesce(' . join(', ', $operands->()) . ')' },
		1 => sub { 'no_kernel(' . $self->make_value($type, $depth) . ')' },
		$binary_functions{$family} ? 1 : 0,
		sub {
			sprintf(draw_item(@{ $binary_functions{$family} }), $operands->())
			  . "::$type";
		});
}

sub _make_comparison
{
	my ($self, $column, $left, $depth) = @_;
	my $type = $column->{type};

	# Comparing a numeric with a float converts it, which can overflow.
	$type = draw_item(get_related_types($type)) if draw_boolean(30);
	$type = $column->{type}
	  if !$self->{allow_overflow}
	  && "$type $column->{type}" =~ /float. numeric|numeric float/;

	my $right =
	  draw_boolean(25)
	  ? $self->make_value($type, $depth)
	  : $self->make_constant($type, $column);
	my $operator =
		draw_boolean(4)
	  ? draw_item('IS DISTINCT FROM', 'IS NOT DISTINCT FROM')
	  : draw_item(@comparisons);
	return join " $operator ",
	  draw_boolean(80) ? ($left, $right) : ($right, $left);
}

# Nine or more constants are looked up in a hash table.
sub _make_membership_test
{
	my ($self, $column, $left) = @_;
	my $type = $column->{type};
	my $scope =
	  draw_boolean(70)
	  ? $self->copy_with(map { $_ => undef } qw(params outer initplans))
	  : $self;
	my $list = join ', ',
	  draw_list(
		1,
		draw_item(3, 6, 20),
		sub { $scope->make_constant($type, $column) });

	return "$left " . draw_item('IN', 'IN', 'NOT IN') . " ($list)"
	  if draw_boolean(55);

	my $array = draw_item(
		("ARRAY[$list]") x 8,
		"ARRAY[$list, NULL]",
		"ARRAY[[$list], [$list]]",
		"'{}'", 'NULL');
	$array = "(SELECT ${array}::$type\[])"
	  if $self->{initplans} && draw_boolean(50);
	return join ' ', $left, draw_item(@comparisons),
	  draw_item('ANY', 'ANY', 'ALL'),
	  "(${array}::$type\[])";
}

sub _make_like
{
	my ($self, $column, $left) = @_;
	my $word = draw_value('text', { spread => $column->{spread} });
	my $piece = sub { substr $word, rand length $word, draw_integer(1, 3) };
	my $pattern = call_weighted(
		3 => sub { substr($word, 0, draw_integer(1, 4)) . '%' },
		3 => sub { '%' . substr($word, -draw_integer(1, 2)) },
		5 => sub { join '%', '', draw_list(1, 3, $piece), '' },
		2 => sub { substr($word, 0, 2) . '%' . substr($word, -2) },
		1 => sub { $word },
		1 => sub {
			'%'
			  . draw_item(@Oracle::Types::letters)
			  . draw_item('', '%', '_%');
		},
		2 => sub {
			draw_item('', '%', '%%', '_b%', '%a_', 'a\\%b', '%\\_%', '% ');
		},
		$self->{allow_overflow} ? 2 : 0,
		sub { 'ab%\\' });

	$pattern = format_literal('text', $pattern);
	$pattern = "(SELECT $pattern)" if $self->{initplans} && draw_boolean(50);
	$pattern = $self->make_constant('text', $column) if draw_boolean(8);

	# Under a nondeterministic collation, LIKE takes minutes on a long string.
	# Only the columns that are declared with one are sure to hold none.
	$left = "left($left, 9)"
	  if "$left $pattern" =~ /caseless/ && $left !~ /^[\w.]+_caseless$/;
	return join ' ', $left, draw_boolean(30)      ? 'NOT'   : (),
	  $self->{allow_overflow} && draw_boolean(20) ? 'ILIKE' : 'LIKE',
	  $pattern;
}

# A boolean expression that is not built from other conditions.
sub make_test
{
	my ($self, $depth) = @_;
	my $column = $self->draw_column;
	my $type = $column->{type};
	my $string = get_family($type) eq 'string';
	my $left =
	  draw_boolean(60)
	  ? $column->{sql}
	  : $self->make_value($type, $depth + 1);
	my $bound = sub { $self->make_constant($type, $column) };

	$left = "($left COLLATE " . draw_item(@collations) . ')'
	  if $string && draw_boolean(10);
	return call_weighted(
		10 => sub { $self->_make_comparison($column, $left, $depth) },
		3 => sub { $self->_make_membership_test($column, $left) },
		1 => sub {
			"$left BETWEEN SYMMETRIC " . join ' AND ',
			  draw_list(2, 2, $bound);
		},
		2 => sub { "$left IS " . draw_item('NULL', 'NOT NULL', 'NOT NULL') },
		$string ? 10 : 0,
		sub { $self->_make_like($column, $left) },
		$type eq 'bool' ? 15 : 0,
		sub { $left });
}

# The id column of one of the tables.
sub draw_id_column
{
	my ($self) = @_;
	return draw_item(sort keys %{ $self->{tables} }) . '.id';
}

# A clause that fails on one row, with one of several errors.
sub make_failing_clause
{
	my ($self, $row) = @_;
	my $id = $self->draw_id_column;

	return draw_item(
		"(1000 / ($id - $row) < 2000)",
		"(CASE WHEN $id = $row THEN $id ELSE 0 END + 2147483647 > 0)",
		"(1e308::float8 * CASE $id WHEN $row THEN 2 ELSE 1 END > 0)",
		"(($id - $row)::numeric % ($id - $row) = 0)");
}

# A boolean expression, in parentheses.
sub make_predicate
{
	my ($self, $depth) = @_;
	my $nested = $depth > 0 ? 1 : 0;
	my $operand = sub { $self->make_predicate($depth - 1) };

	return '(' . call_weighted(
		20 => sub { $self->make_test($depth - 1) },
		3 * $nested,
		sub { join ' AND ', draw_list(2, 2, $operand) },
		6 * $nested,
		sub { join ' OR ', draw_list(2, 3, $operand) },
		2 * $nested,
		sub { 'NOT ' . $operand->() },
		2 * $nested,
		sub {
			join ' ', $operand->(), draw_item('IS', 'IS NOT'),
			  draw_item(qw(TRUE FALSE UNKNOWN));
		},
		0.5 => sub { 'no_kernel(' . $self->draw_id_column . ') % 4 <> 0' },
		$self->{allow_overflow} ? 6 : 0,
		sub { $self->make_failing_clause(draw_integer(1, 700)) },
		$self->{raise_notices} ? 8 : 0,
		sub {
			sprintf '%s(%d, %s)', draw_item(qw(logged logged_immutable)),
			  draw_integer(1, 99), $self->draw_id_column;
		}) . ')';
}

# The clauses of a WHERE.
sub make_filter
{
	my ($self) = @_;
	return join ' AND ',
	  draw_list(
		1,
		draw_item(1, 1, 2, 3),
		sub { $self->make_predicate(draw_item(0, 1, 1, 2)) });
}

# An expression of the type of some column.
sub make_any_value
{
	my ($self, $depth) = @_;
	return $self->make_value($self->draw_column->{type}, $depth);
}

# A clause to add to a join's condition.
sub make_join_qual
{
	my ($self) = @_;
	return $self->make_predicate(1);
}

# An expression that equals the int4 expression $key, unless it fails.
sub make_join_key
{
	my ($self, $key) = @_;
	return $key;
}

sub make_target_list
{
	my ($self) = @_;
	return join ', ',
	  draw_list(1, 3, sub { $self->make_any_value(draw_item(0, 0, 2)) });
}

sub make_aggregate_list
{
	my ($self) = @_;
	return join ', ', draw_list(1, 3, sub { $self->make_aggregates });
}

sub make_aggregates
{
	my ($self) = @_;
	my $type =
	  (draw_boolean(50) && $self->draw_column(get_related_types('int4'))
		  || $self->draw_column)->{type};
	my $scope = $type =~ /float/ ? $self->use_small_operands : $self;

	return $self->make_aggregate_calls($type,
		$scope->make_value($type, draw_item(0, 0, 1, 2)));
}

# Aggregate calls on $argument, of SQL type $type.  They may share a state.
sub make_aggregate_calls
{
	my ($self, $type, $argument) = @_;
	my @calls = ('count(*)', 'count(%s)');

	push @calls, 'min(%s)', 'max(%s)' unless $type =~ /bool|uuid|jsonb|range/;
	push @calls, 'bool_and(%s)', 'bool_or(%s)', 'every(%s)'
	  if $type eq 'bool';
	push @calls, ('sum(%s)', 'avg(%s)') x 3,
	  draw_item(map { "$_(%s)" } qw(var_pop var_samp stddev stddev_pop))
	  if grep { $_ eq $type } get_related_types('int4');
	push @calls, ('sum(%s)', 'avg(%s)') x 2 if $type eq 'interval';
	@calls = (
		('count(DISTINCT %s)') x 3,
		'any_value(%s)',
		$type =~ /\[/ ? () : ('array_agg(%s)', 'array_agg(DISTINCT %s)'),
		'mode() WITHIN GROUP (ORDER BY %s)',
		$type =~ /^int\d$/ ? ('bit_xor(%s)', 'regr_sxx(1, %s)') : ()
	) if draw_boolean(7);

	return draw_list(
		1, 3,
		sub {
			(draw_item(@calls) =~ s/%s/$argument/r)
			  . (
				draw_boolean(20)
				? ' FILTER (WHERE ' . $self->make_predicate(1) . ')'
				: '');
		});
}

# An aggregate call whose result does not depend on the order of the rows.
sub make_commutative_aggregate
{
	my ($self) = @_;
	my $number = $self->draw_column(qw(int2 int4 int8 numeric))->{sql};

	return draw_item(
		'count(*)', 'count(' . $self->draw_column->{sql} . ')',
		"sum($number)", "avg($number)");
}

1;
