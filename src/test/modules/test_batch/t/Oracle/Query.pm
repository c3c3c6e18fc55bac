
# Copyright (c) 2027, PostgreSQL Global Development Group

# Random test cases, as Oracle::Case describes them.  Each generator takes a
# case and a table, and returns a query.

package Oracle::Query;

use strict;
use warnings FATAL => 'all';

use Oracle::Case;
use Oracle::Expr;
use Oracle::FallbackExpr;
use Oracle::FunctionExpr;
use Oracle::Grouping;
use Oracle::GuardedExpr;
use Oracle::Join;
use Oracle::Random;
use Oracle::SettingExpr;
use Oracle::Source;
use Oracle::TimeZoneExpr;
use Oracle::Topic::Date;
use Oracle::Types;

# The scope of $table, or in $percent_derived of the calls of a derived table.
sub _make_input_scope
{
	my ($case, $table, $percent_derived) = @_;
	return make_scope($case,
		t => Oracle::Source::draw_source($case, $table, $percent_derived));
}

# FROM and WHERE for one of the kinds of scan.  The table's alias is t.
sub _make_from_where
{
	my ($case, $scope, $percent_filtered) = @_;
	my $table = $scope->{tables}{t};
	my $from = "$table->{name} t";
	my @clauses = draw_boolean($percent_filtered) ? $scope->make_filter : ();

	# A derived table has chosen its kind of scan.
	return "FROM $from" . make_where(@clauses) if $table->{derived};

	call_weighted(
		14 => sub { disable_plan_types($case, qw(indexscan bitmapscan)) },
		$table->{indexed} ? 4 : 0,
		sub {
			disable_plan_types($case, 'seqscan',
				draw_item(qw(indexscan indexscan bitmapscan)));
			push @clauses,
			  sprintf draw_item('t.k > %d', 't.id > %d',
				'(t.k < 99 OR t.k > %d)'),
			  draw_integer(0, $table->{rows});
		},
		1 => sub {
			disable_plan_types($case, 'seqscan');
			push @clauses,
			  sprintf "t.ctid %s '(%d,%d)' AND t.ctid %s '(%d,%d)'",
			  draw_item('>', '>='), draw_integer(0, 3), draw_integer(0, 30),
			  draw_item('<', '<='), draw_integer(3, 25), draw_integer(0, 30);
		},
		1 => sub {
			$from .= sprintf ' TABLESAMPLE %s (%d) REPEATABLE (%d)',
			  draw_item(qw(SYSTEM BERNOULLI)), draw_item(30, 70, 100),
			  draw_integer(1, 99);
		});
	return "FROM $from" . make_where(@clauses);
}

sub _make_scan
{
	my ($case, $table) = @_;
	my $scope = make_scope($case, t => $table);
	my $targets = call_weighted(
		5 => sub { 't.id' },
		5 => sub { $scope->make_target_list },
		1 => sub { draw_item('t.ctid, t.tableoid::regclass', 'md5(t::text)') }
	);

	return
		"SELECT $targets "
	  . _make_from_where($case, $scope, 95)
	  . (draw_boolean(25) ? make_limit() : '');
}

# Two failing rows, close to each other and to where the scan stops.
sub _make_limit_near_errors
{
	my ($case, $table) = @_;
	my $scope = make_scope($case, t => $table);
	my $limit = draw_integer(5, 450);

	return "SELECT t.id FROM $table->{name} t WHERE " . join(
		' AND ',
		draw_list(
			2, 2,
			sub {
				$scope->make_failing_clause(
					int($limit * 1.1) + draw_integer(-3, 30));
			})) . " LIMIT $limit";
}

# The results of calls on every row.
sub _make_projection
{
	my ($case, $table) = @_;
	my $scope = make_scope($case, t => $table);

	return
		'SELECT '
	  . $scope->make_target_list . ' '
	  . _make_from_where($case, $scope, 25);
}

# The LIMIT stops the scan shortly before a row with extreme arguments, or at it.
# Earlier such rows are filtered out.
sub _make_limit_near_invalid_row
{
	my ($case, $table) = @_;
	my $period = $table->{invalid_period};
	my $period_count = int($table->{rows} / $period) - draw_item(0, 0, 1);
	my $limit = $period_count * ($period - 1) + draw_item(-9, -1, 0, 0, 0, 1);
	my ($value) = make_scope($case, t => $table)
	  ->copy_with(invalid_arguments => 'column')->make_typed_value;
	my $source = "FROM $table->{name} t WHERE (t.is_valid OR t.id >= "
	  . $period_count * $period . ')';

	return draw_item("SELECT $value $source",
		"SELECT t.id $source AND ($value IS NULL OR t.id + 1 > 0)")
	  . " LIMIT $limit";
}

sub _make_top_n
{
	my ($case, $table) = @_;
	my $scope = _make_input_scope($case, $table, 70);

	return
		'SELECT t.id '
	  . _make_from_where($case, $scope, 50) . ' '
	  . make_order_by($scope, 1, 3)
	  . (draw_boolean(5) ? ' FETCH FIRST 9 ROWS WITH TIES' : make_limit());
}

# The ids show the order of ties, which is the same on disk too.
sub _make_sort
{
	my ($case, $table) = @_;
	my $scope = make_scope($case, t => prefer_longest_table($case, $table));
	my ($source, $order) =
	  (_make_from_where($case, $scope, 25), make_order_by($scope, 2, 4));

	limit_memory($case) if draw_boolean(20);
	return draw_item(
		("SELECT t.id $source $order") x 3,
		"SELECT array_agg(t.id $order) $source",
		"SELECT t.id, rank() OVER ($order) $source",
		"SELECT t.id FROM (SELECT t.*, t.id / 70 AS part $source "
		  . 'ORDER BY part OFFSET 0) t '
		  . $order =~ s/BY/BY part,/r);
}

sub _make_aggregate
{
	my ($case, $table) = @_;
	my $scope = _make_input_scope($case, $table, 55);

	allow_partial_aggregation($case);
	return
		'SELECT '
	  . $scope->make_aggregate_list . ' '
	  . _make_from_where($case, $scope, 60);
}

sub _make_group
{
	my ($case, $table, @keys) = @_;
	my $scope =
	  _make_input_scope($case, $table, $case->{unordered} ? 20 : 60);

	push @keys,
	  draw_list(
		@keys ? 0 : 1,
		draw_item(1, 2, 3) - @keys,
		sub { $scope->make_any_value(draw_item(0, 0, 0, 1)) });

	# If a sort spills, another build can show another of a group's equal keys.
	my $may_sort = !($case->{unordered} && $ENV{PG_TEST_BATCH_REFEREE});
	my $has_sets = draw_boolean(30) && $may_sort;
	my $grouping =
	  $has_sets
	  ? Oracle::Grouping::make_grouping_sets(scalar @keys)
	  : join ', ', 1 .. @keys;

	push @keys, Oracle::Grouping::make_grouping_call(@keys)
	  if $has_sets && draw_boolean(50);

	allow_partial_aggregation($case);
	disable_plan_types($case,
		draw_boolean(82) || !$may_sort ? 'sort' : 'hashagg');
	return join ' ', 'SELECT',
	  join(', ', @keys, draw_boolean(92) ? $scope->make_aggregate_list : ()),
	  _make_from_where($case, $scope, 40),
	  "GROUP BY $grouping",
	  draw_boolean(10) ? 'HAVING count(*) > 1' : ();
}

sub _make_group_spill
{
	my ($case, $table) = @_;

	return _make_group(
		$case,
		force_spill($case, $table),
		draw_item(
			't.k', 't.id',
			't.k::text', 't.id % ' . draw_integer(100, 1500)));
}

# The tables are all-visible, so that workers do not race to prune pages.
sub _make_parallel_query
{
	my ($case, $table) = @_;
	my $tables = $case->{tables};
	my @all_visible =
	  grep { $_->{all_visible} }
	  @$tables{qw(narrow padded parted small wide)};

	return _make_scan($case, $table) unless @all_visible;

	$case->{workers} = $case->{style}{columns_only} = 1;
	$case->{scope_class} = 'Oracle::Expr';
	mark_unordered($case);
	limit_memory($case) if draw_boolean(50);
	set_parameters(
		$case,
		'max_parallel_workers = 2',
		'max_parallel_workers_per_gather = 2',
		'parallel_tuple_cost = 0',
		'parallel_leader_participation = ' . draw_item(qw(on off off)));
	return Oracle::Join::make_unordered_join($case, draw_item(@all_visible),
		draw_item(@all_visible))
	  if draw_boolean(35);

	my $gather = Oracle::Source::make_gather($case, draw_item(@all_visible));
	my $scope = make_scope($case, t => $gather);
	my $aggregates = join ', ',
	  draw_list(1, 3, sub { $scope->make_commutative_aggregate });

	return call_weighted(
		1 => sub { "SELECT $aggregates FROM $gather->{name} t" },
		1 => sub {
			"SELECT t.k % 9, $aggregates FROM $gather->{name} t GROUP BY 1";
		},
		1 => sub {
			"SELECT t.id FROM $gather->{name} t "
			  . make_order_by($scope, 1, 2)
			  . ', t.id'
			  . make_limit();
		},
		1 => sub {
			Oracle::Join::make_unordered_join($case, $gather,
				$tables->{small});
		});
}

# A scan that is restarted with new parameters, perhaps before its end.
sub _make_correlated_query
{
	my ($case, $table) = @_;
	my $scope = _make_input_scope($case, $table, 30);
	my $outer = make_scope($case, o => $case->{tables}{small});
	my $source =
	  _make_from_where($case, $scope->copy_with(outer => $outer), 100)
	  . ' AND t.k <> o.id';
	my $subquery = call_weighted(
		2 =>
		  sub { '(SELECT row(' . $scope->make_aggregate_list . ") $source)" },
		1 => sub { "EXISTS (SELECT $source OFFSET 0)" },
		1 => sub { "ARRAY(SELECT t.id $source" . make_limit() . ')' },
		1 => sub { "ARRAY(SELECT t.id $source ORDER BY t.k LIMIT 3)" },
		1 => sub {
			"ARRAY(SELECT count(*) $source GROUP BY "
			  . $scope->draw_column->{sql} . ')';
		});

	return "SELECT o.id, $subquery FROM small o WHERE o.id <= 6";
}

sub _make_cursor
{
	my ($case, $table) = @_;
	my $scope = make_scope($case, t => $table);
	my $update =
	  !$table->{all_visible} && !$table->{partitioned} && draw_boolean(30);
	my @moves = ('FETCH %d', 'FETCH %d', 'MOVE %d0');

	push @moves, 'FETCH BACKWARD %d', 'FETCH ABSOLUTE %d',
	  'FETCH RELATIVE -%d', 'MOVE ABSOLUTE -%d'
	  unless $update;
	$case->{cursor} = $update ? 'NO SCROLL' : 'SCROLL';
	$case->{statements} = [
		draw_list(
			3, 9,
			sub {
				sprintf draw_item(@moves) . ' FROM c',
				  draw_integer(1, $update ? 3 : 60);
			}),
		$update
		? ( "UPDATE $table->{name} SET k = k WHERE CURRENT OF c RETURNING id",
			'FETCH 3 FROM c')
		: ()
	];
	return
		'SELECT t.id, '
	  . $scope->make_target_list . ' '
	  . _make_from_where($case, $scope, 90);
}

# Leave the query some rows that are its own transaction's, or that have just
# been committed or aborted.
sub _modify_rows
{
	my ($case, $table) = @_;
	my $name = $table->{name};
	my $columns = join ', ',
	  map { $_->{name} } grep { !$_->{generated} } @{ $table->{columns} };
	my $where =
		'WHERE '
	  . Oracle::Expr->new(tables => { t => $table })->make_filter
	  . ' AND t.id % 53 = '
	  . draw_integer(0, 52);

	push @{ $case->{setup} }, 'SAVEPOINT s',
	  draw_item(
		"UPDATE $name t SET k = k + 1 $where",
		"DELETE FROM $name t $where",
		"INSERT INTO $name ($columns) SELECT $columns FROM $name t $where",
		"SELECT t.id FROM $name t $where FOR SHARE"),
	  draw_item(
		'RELEASE s',
		'ROLLBACK TO s',
		'COMMIT AND CHAIN',
		'ROLLBACK AND CHAIN');
	return;
}

# Run the query from a generic plan, after a run with other parameters.
sub _prepare_query
{
	my ($case, @params) = @_;
	my $execute = sub {
		'EXECUTE q('
		  . join(', ',
			map { format_literal($_->[0], draw_value(@$_)) } @params)
		  . ')';
	};

	set_parameters($case, 'plan_cache_mode = force_generic_plan');
	push @{ $case->{setup} }, 'DEALLOCATE ALL',
		'PREPARE q('
	  . join(', ', map { get_sql_type($_->[0]) } @params)
	  . ") AS $case->{query}";
	push @{ $case->{setup} }, $execute->() unless $case->{unordered};
	$case->{query} = $execute->();
	return;
}

my @kinds = map { ($_) x $_->[0] } (
	[ 64, scan => \&_make_scan ],
	[ 6, limit_near_errors => \&_make_limit_near_errors ],
	[ 44, top => \&_make_top_n ],
	[ 14, sort => \&_make_sort ],
	[ 84, aggregate => \&_make_aggregate ],
	[ 68, group => \&_make_group ],
	[ 8, group_spill => \&_make_group_spill ],
	[ 24, join => \&Oracle::Join::make_join ],
	[ 52, stacked_join => \&Oracle::Join::make_stacked_join ],
	[ 6, rescanned_join => \&Oracle::Join::make_rescanned_join ],
	[ 10, join_cursor => \&Oracle::Join::make_join_cursor ],
	[ 7, join_spill => \&Oracle::Join::make_join_spill ],
	[ 6, stacked_join_spill => \&Oracle::Join::make_stacked_join_spill ],
	[ 3, workers => \&_make_parallel_query ],
	[ 10, correlated => \&_make_correlated_query ],
	[ 12, cursor => \&_make_cursor ]);

my @topic_kinds = map { ($_) x $_->[0] } (
	[ 18, scan => \&_make_scan ],
	[ 22, projection => \&_make_projection ],
	[ 7, limit_near_invalid_row => \&_make_limit_near_invalid_row ],
	[ 4, top => \&_make_top_n ],
	[ 17, aggregate => \&_make_aggregate ],
	[ 24, group => \&_make_group ],
	[ 3, join => \&Oracle::Join::make_join ],
	[ 2, correlated => \&_make_correlated_query ],
	[ 3, cursor => \&_make_cursor ]);

# Makes some of a topic's cases guard failing calls, or change a parameter.
sub _choose_topic_scope_class
{
	my ($case) = @_;
	my $style = $case->{style};

	return 'Oracle::FunctionExpr' if $case->{kind} =~ /limit/;
	return call_weighted(
		80 => sub { 'Oracle::FunctionExpr' },
		20 => sub {
			$style->{allow_overflow} = 0;
			'Oracle::GuardedExpr';
		},
		$case->{topic} eq 'date' && $case->{kind} ne 'join' ? 45 : 0,
		sub {
			$style->{parameter} = draw_item(@Oracle::SettingExpr::PARAMETERS);
			$style->{setter_location} = draw_item('filter',
				($case->{kind} =~ /aggregate|group/ ? 'aggregate' : 'target')
				  x 2);
			'Oracle::SettingExpr';
		});
}

# Makes some cases mix in expressions that have no kernel, or change TimeZone.
sub _choose_scope_class
{
	my ($case, $table) = @_;
	my $style = $case->{style};

	return call_weighted(
		71 => sub { 'Oracle::Expr' },
		22 => sub {
			$style->{event_id} = draw_integer(1, $table->{rows} - 10);
			$style->{allow_overflow} = draw_boolean(35);
			push @{ $case->{setup} }, 'SELECT setseed(0.5)';
			'Oracle::FallbackExpr';
		},
		7 => sub {
			$style->{zone_setter} = draw_item('filter',
				  $case->{kind} =~ /join/ ? qw(join join target aggregate)
				: $case->{kind} =~ /aggregate|group/ ? 'aggregate'
				:                                      'target');
			'Oracle::TimeZoneExpr';
		});
}

# If $topic is defined, the case calls its functions.
sub generate_case
{
	my ($tables, $topic) = @_;
	my (undef, $kind, $generator) =
	  @{ draw_item($topic ? @topic_kinds : @kinds) };
	my $table =
	  $tables->{ $topic // draw_item(qw(wide wide wide wide parted narrow)) };
	my @zones =
		$topic
	  ? @Oracle::Topic::Date::ZONES
	  : qw(America/New_York Asia/Kolkata);
	my $params = $kind !~ /cursor/ && draw_boolean(15) ? [] : undef;
	my $case = {
		kind => $kind,
		topic => $topic,
		tables => $tables,
		setup => [],
		ctes => [],
		style => {
			allow_overflow => draw_boolean(22),
			raise_notices => draw_boolean(8),
			initplans => draw_boolean(10),
			params => $params,
			topic => $topic
		}
	};

	_modify_rows($case, $table) if !$table->{all_visible} && draw_boolean(12);
	set_parameters($case, 'ROLE regress_reader')
	  if $table->{secured} && $kind ne 'cursor' && draw_boolean(20);
	set_parameters($case, "TimeZone = '" . draw_item(@zones) . "'")
	  if draw_boolean($topic && $topic eq 'date' ? 100 : 30);
	$case->{scope_class} =
	  $topic
	  ? _choose_topic_scope_class($case)
	  : _choose_scope_class($case, $table);
	$case->{text} = $generator->($case, $table);
	$case->{text} =
	  'WITH RECURSIVE ' . join(', ', @{ $case->{ctes} }) . " $case->{text}"
	  if @{ $case->{ctes} };

	if ($case->{cursor})
	{
		unshift @{ $case->{statements} },
		  "DECLARE c $case->{cursor} CURSOR FOR $case->{text}";
	}
	else
	{
		$case->{query} = $case->{text};
	}
	_prepare_query($case, @$params) if $params && @$params;
	return $case;
}

1;
