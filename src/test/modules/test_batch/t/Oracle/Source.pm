
# Copyright (c) 2027, PostgreSQL Global Development Group

# Inputs for aggregates, joins and sorts, other than a plain scan of a table.
#
# Each generator takes a case and a table, and returns a derived table: a hash
# of name, rows and columns as in Oracle::Schema, and the flag derived.  Its
# name is a CTE's, or a subquery in parentheses.  It has the columns id and k.

package Oracle::Source;

use strict;
use warnings FATAL => 'all';

use Oracle::Case;
use Oracle::Random;
use Oracle::Types;

sub _make_table
{
	my ($table, $name, @columns) = @_;
	return {
		name => $name,
		rows => $table->{rows},
		columns => @columns ? \@columns : $table->{columns},
		topic => $table->{topic},
		derived => 1
	};
}

sub _find_column
{
	my ($table, $name) = @_;
	return grep { $_->{name} eq $name } @{ $table->{columns} };
}

# A SELECT of all the columns, with @clauses and sometimes a random filter.
sub _make_select
{
	my ($case, $table, $percent_filtered, @clauses) = @_;

	push @clauses, make_scope($case, t => $table)->make_filter
	  if draw_boolean($percent_filtered);
	return "SELECT * FROM $table->{name} t" . make_where(@clauses);
}

# The key columns and a few others, preferably strings and numerics.  Caseless
# ones are left out, as they must hold no long string: see _make_like().
sub _draw_columns
{
	my ($table) = @_;
	my @columns =
	  grep { $_->{name} !~ /caseless/ && get_family($_->{type}) ne 'filler' }
	  @{ $table->{columns} };

	return grep {
		$_->{key}
		  || draw_boolean($_->{type} =~ /text|char|numeric/ ? 70 : 15)
	} @columns;
}

# A target list for @columns of alias t, in which $percent_computed of those
# that are not keys are replaced by expressions of the same type and collation.
sub _make_projection
{
	my ($case, $table, $percent_computed, @columns) = @_;
	my $scope = make_scope($case, t => $table)->use_small_operands;
	my @targets;

	foreach my $column (@columns)
	{
		my ($name, $type) = @$column{qw(name type)};
		my $value = "t.$name";

		if (!$column->{key} && draw_boolean($percent_computed))
		{
			$value =
			  get_family($type) eq 'string' ? draw_item(
				"substr($value, 2)",
				"$value || 'b'",
				"coalesce($value, 'ab')")
			  : $type eq 'numeric'
			  ? draw_item("$value * 1.0", "$value + t.id", 't.k * 0.25')
			  : $scope->make_value($type, 1);
			$value = "($value)::$type";
		}
		push @targets, "$value AS $name";
	}
	return join ', ', @targets;
}

# Lets tuplestores and sorts spill, but not hash tables, whose order would vary.
# In another build, so could the order of the ties of a sort.
sub _limit_tuplestore_memory
{
	my ($case) = @_;

	set_parameters($case, 'work_mem = 64', 'hash_mem_multiplier = 1000')
	  unless $case->{unordered} || $ENV{PG_TEST_BATCH_REFEREE};
	return;
}

sub _draw_indexed_table
{
	my ($case, $table) = @_;
	return $table->{indexed}
	  ? $table
	  : $case->{tables}{ draw_item(qw(narrow padded)) };
}

sub _make_index_scan
{
	my ($case, $table, $index_only) = @_;

	$table = _draw_indexed_table($case, $table);
	my $draw_key = sub { draw_integer(0, $table->{rows}) };
	my $condition = call_weighted(
		3 => sub { 't.k > ' . draw_integer(-5, $table->{rows} / 2) },
		1 => sub { 't.k BETWEEN 20 AND ' . $draw_key->() },
		2 => sub {
			sprintf "t.k = ANY ('{%s}')", join ',',
			  draw_list(3, 150, $draw_key);
		});
	my $order = draw_item(
		'',
		'',
		' ORDER BY t.k',
		' ORDER BY t.k DESC',
		' ORDER BY t.k DESC');

	disable_plan_types(
		$case,
		qw(seqscan bitmapscan),
		$index_only ? ()     : 'indexonlyscan',
		$order      ? 'sort' : ());
	if ($index_only)
	{
		my @columns = @{ $table->{covered_columns} };
		my $names = join ', ', map { $_->{name} } @columns;

		$table = _make_table($table, "(SELECT $names FROM $table->{name})",
			@columns);
	}
	return _make_table($table,
		'(' . _make_select($case, $table, 35, $condition) . "$order)");
}

sub _make_index_only_scan
{
	my ($case, $table) = @_;
	return _make_index_scan($case, $table, 1);
}

# The B-tree on k gives exact pages with few rows, and the BRIN index on id
# gives lossy pages.
sub _make_bitmap_scan
{
	my ($case) = @_;
	my $table = $case->{tables}{padded};
	my $first_id = draw_integer(1, $table->{rows});
	my $exact = 't.k < ' . draw_integer(20, $table->{rows} / 3);
	my $lossy =
	  "t.id BETWEEN $first_id AND " . ($first_id + draw_integer(5, 200));

	disable_plan_types($case, qw(seqscan indexscan));
	return _make_table(
		$table,
		'('
		  . _make_select($case, $table, 35,
			draw_item($exact, $lossy, ("($exact OR $lossy)") x 2))
		  . ')');
}

sub _make_padded_scan
{
	my ($case) = @_;
	my $table = $case->{tables}{padded};

	return _make_table($table, $table->{name});
}

# A second reader may run after the first, before it, or interleaved with it.
sub _make_cte_scan
{
	my ($case, $table) = @_;
	my $name = add_cte($case, _make_select($case, $table, 50));
	my $offset = draw_integer(0, $table->{rows});

	_limit_tuplestore_memory($case) if draw_boolean(35);
	return _make_table(
		$table,
		draw_item(
			($name) x 4,
			"(SELECT * FROM $name UNION ALL SELECT * FROM $name)",
			"(SELECT * FROM $name WHERE id <> (SELECT count(*) FROM $name))",
			"(SELECT * FROM $name WHERE id NOT IN (SELECT id FROM $name OFFSET $offset LIMIT 3))",
			"(SELECT * FROM $name t WHERE id % 150 <> 9 OR EXISTS (SELECT FROM $name OFFSET t.id + 40))"
		));
}

# Reading ahead of the LIMIT would divide by zero.
sub _make_recursive_cte_scan
{
	my ($case, $table) = @_;
	my $row_count = draw_integer(5, 600);
	my $name = add_cte($case,
		"SELECT 1 AS id, 1 AS k UNION ALL SELECT id + 1, id * 7 % 500 + 0 / (id - $row_count) FROM \@self"
	);

	return _make_table(
		$table,
		"(SELECT * FROM $name LIMIT $row_count)",
		map { _find_column($table, $_) } qw(id k));
}

sub _make_function_scan
{
	my ($case, $table) = @_;
	my $row_count = $table->{rows};

	_limit_tuplestore_memory($case) if draw_boolean(25);
	if (draw_boolean(50))
	{
		my $function = draw_item(
			"generate_series(1, $row_count) f (id)",
			"generate_series($row_count, 1, -1) f (id)",
			"generate_series(0.5, $row_count) WITH ORDINALITY f (n, id)",
			"ROWS FROM (generate_series(1, $row_count), generate_series(1, 99)) f (n, id)"
		);

		return _make_table(
			$table,
			"(SELECT id::int4, id::int4 * 7 % $row_count AS k FROM $function)",
			map { _find_column($table, $_) } qw(id k));
	}

	my @columns = grep { $_->{name} ne 'id' } _draw_columns($table);
	my $names = join ', ', map { $_->{name} } @columns;
	my $arrays = join ', ',
	  map { "ARRAY(SELECT $_->{name} FROM $table->{name} t)" } @columns;

	return _make_table(
		$table,
		"(SELECT id::int4, $names FROM unnest($arrays) WITH ORDINALITY f ($names, id))",
		_find_column($table, 'id'),
		@columns);
}

# The id is the last key of a sort that may spill, where ties have no order.
sub _make_sort
{
	my ($case, $table) = @_;
	my $order = make_order_by(make_scope($case, t => $table), 1, 3);

	if (draw_boolean(25))
	{
		_limit_tuplestore_memory($case);
		$order .= ', t.id';
	}
	return _make_table($table,
		'(' . _make_select($case, $table, 25) . " $order)");
}

# A Sort of one column stores Datums instead of tuples.  If that column is not
# the id, then id and k are constants, which are of no use as join keys.
sub _make_datum_sort
{
	my ($case, $table) = @_;
	my @keys = map { _find_column($table, $_) } qw(id k);
	my $column =
		 $case->{kind} !~ /join/
	  && draw_boolean(60)
	  && draw_item(grep { !$_->{key} } _draw_columns($table));
	my $name = $column ? $column->{name} : 'id';
	my $targets = $column ? "$name, 1 AS id, 1 AS k" : 'id, id AS k';
	my $direction = draw_item('', ' DESC');

	disable_plan_types($case, 'indexscan');
	return _make_table(
		$table,
		"(SELECT $targets FROM (SELECT $name FROM $table->{name} t ORDER BY 1$direction) t)",
		@keys,
		$column || ());
}

# OFFSET 0 keeps a filter or a projection above $query.
sub _make_projection_over
{
	my ($case, $table, $query, @clauses) = @_;
	my @columns = _draw_columns($table);

	return _make_table(
		$table,
		'(SELECT '
		  . _make_projection($case, $table, 60, @columns)
		  . " FROM ($query) t"
		  . make_where(@clauses)
		  . draw_item(')', ' OFFSET 0)'),
		@columns);
}

sub _make_subquery_scan
{
	my ($case, $table) = @_;
	return _make_projection_over(
		$case, $table,
		_make_select($case, $table, 30) . ' OFFSET 0',
		draw_boolean(65) ? make_scope($case, t => $table)->make_filter : ());
}

# A one-time filter, or a projection over an Append.
sub _make_result
{
	my ($case, $table) = @_;
	my $condition = draw_item(
		'(SELECT true)',
		"now() > '2000-01-01'",
		'(SELECT count(*) FROM small) > 25');

	return _make_table($table,
		'(' . _make_select($case, $table, 30, $condition) . ')')
	  if draw_boolean(50);

	my $union = join ' UNION ALL ',
	  draw_list(2, 2, sub { _make_select($case, $table, 40) });
	my $result = _make_projection_over($case, $table, $union);

	$result->{name} =~ s/( OFFSET 0)?\)$/ OFFSET 0)/;
	return $result;
}

sub _make_values
{
	my ($table, @columns) = @_;
	my $make_row = sub {
		'(' . join(
			', ',
			map {
				format_literal($_->{type},
					$_->{name} eq 'id'
					? draw_integer(1, $table->{rows})
					: draw_value($_->{type}, $_))
			} @columns) . ')';
	};

	return 'VALUES ' . join ', ', draw_list(2, 12, $make_row);
}

# The branches give a column in different forms: stored, computed or constant.
sub _make_union
{
	my ($case, $table) = @_;
	my @columns = _draw_columns($table);
	my $make_branch = sub {
		my ($percent_computed, $join) = @_;
		'SELECT '
		  . _make_projection($case, $table, $percent_computed, @columns)
		  . ' FROM ('
		  . _make_select($case, $table, 25)
		  . ") t$join";
	};
	my @branches = (
		$make_branch->(0, ''),
		draw_list(
			1, 2,
			sub {
				call_weighted(
					3 => sub { $make_branch->(80, '') },
					1 => sub {
						$make_branch->(30,
							' JOIN small u ON t.k % 50 = u.id');
					},
					1 => sub { _make_values($table, @columns) });
			}));
	my $union = join ' UNION ALL ', shuffle_list(@branches);
	my $names = join ', ', map { $_->{name} } @columns;

	return _make_table($table, "(SELECT * FROM ($union) t ($names))",
		@columns);
}

# Workers are launched only if the case has raised max_parallel_workers.  If
# operators cost nothing, the planner has no reason to aggregate below Gather.
sub make_gather
{
	my ($case, $table) = @_;

	set_parameters(
		$case,
		'max_parallel_workers_per_gather = 2',
		'parallel_tuple_cost = 0',
		'cpu_operator_cost = 0');
	disable_plan_types($case, qw(gathermerge indexscan bitmapscan));

	# The fence keeps joins above the Gather too.
	return _make_table($table,
		'(' . _make_select($case, $table, 40) . draw_item(')', ' OFFSET 0)'));
}

my @generators = map { ($_->[1]) x $_->[0] } (
	[ 5, \&_make_index_scan ],
	[ 5, \&_make_index_only_scan ],
	[ 3, \&_make_bitmap_scan ],
	[ 2, \&_make_padded_scan ],
	[ 5, \&_make_cte_scan ],
	[ 1, \&_make_recursive_cte_scan ],
	[ 5, \&_make_function_scan ],
	[ 3, \&_make_sort ],
	[ 2, \&_make_datum_sort ],
	[ 3, \&_make_subquery_scan ],
	[ 3, \&_make_result ],
	[ 4, \&_make_union ],
	[ 3, \&make_gather ]);

# Returns a derived table in $percent of the calls, and otherwise $table.
sub draw_source
{
	my ($case, $table, $percent) = @_;

	return $table unless draw_boolean($percent);

	# A topic's calls need all the columns of its table.
	return draw_item(\&_make_cte_scan, \&_make_sort, \&make_gather)
	  ->($case, $table)
	  if $table->{topic};

	$table = draw_item(@generators)->($case, $table);

	# Some have a second node between the source and its consumer.
	return $table unless draw_boolean(12);
	return draw_item(\&_make_cte_scan, \&_make_subquery_scan, \&_make_result)
	  ->($case, $table);
}

1;
