
# Copyright (c) 2027, PostgreSQL Global Development Group

# Random tables.  Each is built in steps, so that its rows have several
# layouts and states.
#
# A table is a hash of name, rows, columns, and the flags partitioned, indexed,
# secured (it has a row security policy) and all_visible (no case may modify
# it).  An indexed table has covered_columns, for index-only scans.  If padding
# is set, each row has that many more bytes, in a column that is not listed.
#
# A column is a hash of name, type and the profile of its values (see
# Oracle::Types), or get_value, which maps an id to a value.  The key columns are
# id, which numbers the rows; k, which refers to other tables' ids, and takes its
# values from k_values if the table has that list; and, except in the tables of
# Oracle::TopicTable, the timestamptz created_at.

package Oracle::Schema;

use strict;
use warnings FATAL => 'all';

use Oracle::Expr;
use Oracle::FallbackExpr;
use Oracle::Random;
use Oracle::Setting;
use Oracle::TopicTable;
use Oracle::Types;

# What all schemas share.  An enum is hashed by OID, so it must outlive them
# for groups to come out in one order.  Odd OIDs are not in sort order.
# no_kernel() stands for any function that only the interpreter can evaluate.
our $COMMON = q{
CREATE TYPE mood AS ENUM ('sad', 'glad', 'wild');
ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad';
ALTER TYPE mood ADD VALUE 'tense' BEFORE 'wild';
CREATE ROLE regress_reader IN ROLE pg_read_all_data;
CREATE FUNCTION no_kernel(value anyelement) RETURNS anyelement
  LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1 AS 'BEGIN RETURN value; END';
CREATE FUNCTION logged(tag int, id int) RETURNS bool
  LANGUAGE plpgsql PARALLEL RESTRICTED COST 1 AS $$
BEGIN
  IF id % 23 = 0 THEN RAISE NOTICE 'call % on row %', tag, id; END IF;
  RETURN id % 7 <> 0;
END $$;
CREATE FUNCTION logged_immutable(tag int, id int) RETURNS bool
  LANGUAGE plpgsql IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE COST 0.5 AS $$
BEGIN
  RETURN public.logged(tag, id);
END $$;
} . $Oracle::FallbackExpr::FUNCTIONS . $Oracle::Setting::FUNCTIONS;

# Where 64-bit integers, their sums or their products overflow, and where a
# numeric needs another of its base-10000 digits.
my @limits = qw(9223372036854775807 4611686018427387904 1000000000000000000
  92233720368547758 10000000000000000 1000000000000 3037000500 100000000);

sub _make_column
{
	my ($table, $type) = @_;
	my $column = {
		name => $type . '_' . ++$table->{serial},
		type => $type,
		declared => $type,
		spread => draw_item(3, 8, 8, 40, 40, 900),
		nulls => draw_boolean($table->{nullable})
		? draw_item(1, 10, 10, 50)
		: 0,
		special => draw_item(0, 1, 3, 15),
		extreme => draw_item(0, 0, 0.3, 3)
	};

	if ($type =~ /^(numeric|varchar|bpchar)$/ && draw_boolean(35))
	{
		$column->{declared} =
			$type eq 'numeric' ? 'numeric(15, ' . draw_item(0, 2, 2, 6) . ')'
		  : $type eq 'varchar' ? 'varchar(30)'
		  :                      'char(24)';
		$column->{special} = $column->{extreme} = 0;
	}
	elsif ($type eq 'numeric' && draw_boolean(50))
	{
		$column->{limit} = draw_item(@limits);
		$column->{exponent} = -draw_item(0, 0, 2, 4, draw_integer(1, 20));
	}
	if (get_family($type) eq 'string')
	{
		$column->{declared} .= ' STORAGE ' . draw_item(qw(EXTERNAL MAIN))
		  if draw_boolean(30);
		$column->{declared} .=
		  ' COLLATE ' . draw_item(@Oracle::Expr::collations)
		  if draw_boolean(30);
	}

	# See Oracle::Expr::_make_like().
	if ($column->{declared} =~ /caseless/)
	{
		$column->{name} .= '_caseless';
		$column->{special} = 0;
	}
	return $column;
}

sub _format_declarations
{
	return join ', ', map { "$_->{name} $_->{declared}" } @_;
}

# The partitions have their columns in orders of their own.
sub _create_table
{
	my ($table) = @_;
	my ($name, @columns) = ($table->{name}, @{ $table->{columns} });
	my $padding =
	  $table->{padding}
	  ? ", padding text DEFAULT repeat('x', $table->{padding})"
	  : '';
	my $create =
	  "CREATE TABLE $name (" . _format_declarations(@columns) . "$padding)";

	return "$create WITH (fillfactor = " . draw_item(100, 100, 70) . ');'
	  unless $table->{partitioned};

	my @bounds = (
		'FOR VALUES FROM (1) TO (100)',
		'FOR VALUES FROM (100) TO ('
		  . draw_integer(101, $table->{rows}) . ')',
		'FOR VALUES FROM (-9) TO (0)',
		'DEFAULT');
	return "$create PARTITION BY RANGE (id);", map {
		(   "CREATE TABLE ${name}_$_ ("
			  . _format_declarations(shuffle_list(@columns)) . ');',
			"ALTER TABLE $name ATTACH PARTITION ${name}_$_ $bounds[$_];")
	} 0 .. $#bounds;
}

sub _load_rows
{
	my ($table, $first, $last) = @_;
	my @columns = @{ $table->{columns} };
	my @lines;

	foreach my $id ($first .. $last)
	{
		push @lines, join "\t",
		  map { defined $_ ? s/\\/\\\\/gr =~ s/\n/\\n/gr : '\\N' }
		  map {
				$_->{name} eq 'id' ? $id
			  : $_->{name} eq 'k'
			  && $table->{k_values} ? $table->{k_values}[ $id - 1 ]
			  : $_->{get_value}     ? $_->{get_value}->($id)
			  : draw_value($_->{type}, $_)
		  } @columns;
	}
	return
		"COPY $table->{name} ("
	  . join(', ', map { $_->{name} } @columns)
	  . ') FROM stdin;', @lines, '\\.';
}

# One change to the table's definition.
sub _alter_table
{
	my ($table) = @_;
	my $alter = "ALTER TABLE $table->{name}";
	my $columns = $table->{columns};

	return call_weighted(
		2 => sub {
			my $dropped = draw_item(grep { !$_->{key} } @$columns);
			@$columns = grep { $_ != $dropped } @$columns;
			"$alter DROP $dropped->{name};";
		},
		3 => sub {
			my $new = _make_column($table, draw_item(@TYPES));
			my $default =
			  format_literal($new->{type}, draw_value($new->{type}, $new));
			push @$columns, $new;
			(   "$alter ADD "
				  . _format_declarations($new)
				  . " DEFAULT $default;",
				"UPDATE $table->{name} SET $new->{name} = NULL WHERE id % 19 = 0;"
			);
		},
		1 => sub {
			push @$columns, _make_column($table, draw_item(@TYPES));
			"$alter ADD " . _format_declarations($columns->[-1]) . ';';
		});
}

sub _add_generated_column
{
	my ($table, $kind) = @_;
	my $column = {
		name => lc "${kind}_k",
		type => 'int8',
		spread => $table->{rows},
		generated => 1
	};

	push @{ $table->{columns} }, $column;
	return "ALTER TABLE $table->{name} ADD $column->{name} int8 "
	  . "GENERATED ALWAYS AS (k::int8 * 2 - id) $kind;";
}

# Some rows are dead, some aborted, and unless the table is all-visible the
# last changes have no hint bits.
sub _modify_rows
{
	my ($table) = @_;
	my $name = $table->{name};
	my $gap = draw_integer(1, $table->{rows});

	return (
		"DELETE FROM $name WHERE id % 29 = 3 OR id BETWEEN $gap AND $gap + "
		  . draw_item(0, int($table->{rows} / 8)) . ';',
		"BEGIN; UPDATE $name SET k = 0 WHERE id % 31 = 4; ROLLBACK;",
		$table->{all_visible}
		  || draw_boolean(50) ? "VACUUM (FREEZE) $name;" : (),
		"ANALYZE $name;",
		$table->{all_visible}
		? ()
		: "UPDATE $name SET k = k + 1 WHERE id % 37 = 5;");
}

sub _create_indexes
{
	my ($table) = @_;
	my $other =
	  draw_item(
		grep { get_family($_->{type}) ne 'string' && !$_->{generated} }
		  @{ $table->{columns} });

	my @covered = grep { $_->{key} || $_ == $other } @{ $table->{columns} };
	my $included = join ', ', grep { $_ ne 'k' } map { $_->{name} } @covered;
	my $brin = 'USING brin (id) WITH (pages_per_range = 2)';

	$table->{covered_columns} = \@covered;
	return map { "CREATE INDEX ON $table->{name} $_;" } '(k)',
	  "(k) INCLUDE ($included)",
	  "($other->{name})",
	  $table->{padding} ? $brin : draw_item('(id)', $brin);
}

sub _create_policy
{
	my ($table) = @_;
	my $rule = Oracle::Expr->new(tables => { $table->{name} => $table });

	return "ALTER TABLE $table->{name} ENABLE ROW LEVEL SECURITY;",
	  "CREATE POLICY p ON $table->{name} USING (id % 3 = 0 OR "
	  . $rule->make_predicate(1) . ');';
}

# Fill in the table's description, and return the SQL that builds it.
sub _build_table
{
	my ($table, @types) = @_;
	my $rows = $table->{rows};

	$table->{nullable} = draw_item(0, 30, 70);
	$table->{$_} = draw_boolean(50) for qw(all_visible secured);

	my @columns = shuffle_list({ name => 'id', spread => $rows },
		{ name => 'k', spread => $rows, nulls => $table->{nullable} / 10 });
	@$_{qw(type declared key)} = ('int4', 'int4', 1) for @columns;
	push @columns,
	  {
		name => 'created_at',
		type => 'timestamptz',
		declared => 'timestamptz',
		key => 1,
		spread => 8
	  };
	@columns =
	  shuffle_list(@columns, map { _make_column($table, $_) } @types);

	# Either all offsets are fixed up to the first NULL, or none is.
	my @varlena = grep { $_->{type} =~ /text|char|numeric|^_/ } @columns;
	my @fixed = grep { $_->{type} !~ /text|char|numeric|^_/ } @columns;
	$table->{columns} =
	  draw_item(\@columns, [ @fixed, @varlena ], [ @varlena, @fixed ]);

	my $half = draw_integer(1, $rows - 1);
	my @sql = (_create_table($table), _load_rows($table, 1, $half));
	push @sql, draw_list(0, 3, sub { _alter_table($table) });
	push @sql, _load_rows($table, $half + 1, $rows);
	push @sql, draw_list(0, 1, sub { _alter_table($table) });

	# Adding a stored column rewrites the rows, which fills in missing values.
	push @sql, _add_generated_column($table, 'STORED') if draw_boolean(10);
	push @sql, _add_generated_column($table, 'VIRTUAL') if draw_boolean(40);
	push @sql, _create_indexes($table) if $table->{indexed};
	push @sql, _create_policy($table) if $table->{secured};
	return @sql, _modify_rows($table);
}

# Join keys that occur 4, 40 or 400 times each, and NULLs.  Over 300 of the 400
# remain after _modify_rows().
sub _make_duplicate_keys
{
	return shuffle_list(
		(map { (3 * $_) x 4 } 1 .. 100),
		(map { (61 * $_) x 40 } 1 .. 3),
		(148) x 400,
		(undef) x 30);
}

# Returns the tables by name, and a script that replaces the schema "oracle".
# $rows is the least size of the tables that most queries read.  Each of @topics
# gets a table, under the topic's name.
sub generate_schema
{
	my ($rows, @topics) = @_;
	my @duplicate_keys = _make_duplicate_keys();
	my %tables = (
		wide => {
			rows => $rows + draw_integer(0, 250),
			indexed => draw_boolean(60)
		},
		parted => {
			rows => $rows + draw_integer(0, 250),
			indexed => draw_boolean(60),
			partitioned => 1
		},
		narrow => { rows => draw_integer(1600, 2400), indexed => 1 },
		padded =>
		  { rows => $rows, indexed => 1, padding => draw_item(700, 1500) },
		matches => {
			rows => scalar @duplicate_keys,
			k_values => \@duplicate_keys,
			padding => 100
		},
		small => { rows => draw_integer(20, 40) });
	my %widths = (
		wide => 15,
		parted => 8,
		narrow => 4,
		padded => 5,
		matches => 3,
		small => 15);
	my @sql = (
		'SET client_min_messages = warning;',
		'DROP SCHEMA IF EXISTS oracle CASCADE;',
		'CREATE SCHEMA oracle;');

	foreach my $name (sort keys %tables)
	{
		my @types = (
			(shuffle_list(@TYPES))[ 0 .. $widths{$name} - 1 ],
			draw_list(0, 2, sub { 'numeric' }),
			draw_list(0, 2, sub { draw_item(@FILLERS) }));

		# Now and then, the bitmap of NULLs is longer than a word.
		push @types,
		  draw_list(45, 55, sub { draw_item(qw(bool int2 int4 text)) })
		  if $name eq 'wide' && draw_boolean(10);
		$tables{$name}{name} = $name;
		push @sql, _build_table($tables{$name}, @types);
	}
	foreach my $topic (@topics)
	{
		my $table = Oracle::TopicTable::describe_table($topic, $rows);

		$tables{$topic} = $table;
		push @sql, _create_table($table), _load_rows($table, 1, $rows),
		  "VACUUM (FREEZE, ANALYZE) $table->{name};";
	}
	return \%tables, join "\n", @sql, '';
}

1;
