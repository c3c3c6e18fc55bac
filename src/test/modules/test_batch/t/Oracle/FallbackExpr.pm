
# Copyright (c) 2027, PostgreSQL Global Development Group

# A scope whose quals and aggregate lists mix expressions that have kernels
# with ones that have none.  It adds a field to Oracle::Expr's:
#
#   event_id  Notices, and errors if allow_overflow is set, are raised on the
#             rows whose ids are near this one, so that their order is tested.
#             If it is 0, no expression has a side effect.

package Oracle::FallbackExpr;

use strict;
use warnings FATAL => 'all';

use parent 'Oracle::Expr';

use Oracle::Random;

# The planner sorts a qual's clauses by cost, and most operators cost 1.  So
# the position of a call in its qual depends on which of these it calls.
my %costs = (first => 0.1, early => 1.5, late => 3.5, last => 1000);

# check_row_<position>() passes pass_percent of the rows.  It raises notices
# near notice_id and an error on error_id.  The aggregate checksum() does too,
# and its result depends on the order of its input.
our $FUNCTIONS = q{
CREATE FUNCTION raise_events(tag int, id int, notice_id int, error_id int)
  RETURNS int LANGUAGE plpgsql PARALLEL SAFE AS $$
BEGIN
  IF id = error_id THEN RAISE 'call % failed on row %', tag, id; END IF;
  RAISE NOTICE 'call % on row %', tag, id;
  RETURN id;
END $$;
CREATE FUNCTION checksum_step(state int, tag int, id int, notice_id int,
  error_id int) RETURNS int LANGUAGE plpgsql STRICT PARALLEL SAFE AS $$
BEGIN
  IF id = error_id OR abs(id - notice_id) < 4 THEN
    id := public.raise_events(tag, id, notice_id, error_id);
  END IF;
  RETURN (state * 31 + id) % 1000003;
END $$;
CREATE AGGREGATE checksum(int, int, int, int)
  (sfunc = checksum_step, stype = int, initcond = 0, parallel = safe);
CREATE FUNCTION xor_step(state int, id int) RETURNS int
  LANGUAGE plpgsql STRICT PARALLEL SAFE AS 'BEGIN RETURN state # id; END';
CREATE AGGREGATE xor_ids(int)
  (sfunc = xor_step, combinefunc = xor_step, stype = int, parallel = safe);
CREATE FUNCTION divide_row(id int, error_id int) RETURNS bool
  LANGUAGE sql STABLE PARALLEL SAFE COST 2.5
  AS 'SELECT 1000 / (id - error_id) <> 1 OFFSET 0';
} . join '', map {
	sprintf q{
CREATE FUNCTION check_row_%s(pass_percent int, tag int, id int, notice_id int,
  error_id int) RETURNS bool LANGUAGE plpgsql %s PARALLEL SAFE COST %s AS $$
BEGIN
  IF id = error_id OR abs(id - notice_id) < 4 THEN
    id := public.raise_events(tag, id, notice_id, error_id);
  END IF;
  RETURN nullif((id * 37 + tag) %% 101, 100) < pass_percent;
END $$;}, $_, $_ eq 'late' ? 'VOLATILE' : 'STABLE', $costs{$_}
} sort keys %costs;

# No row has this id, or one near it.
my $UNUSED_ID = -99;

sub _draw_event_id
{
	my ($self) = @_;
	return $self->{event_id}
	  ? $self->{event_id} + draw_integer(0, 8)
	  : $UNUSED_ID;
}

sub _draw_error_id
{
	my ($self) = @_;
	return $self->{allow_overflow}
	  && draw_boolean(60) ? $self->_draw_event_id : $UNUSED_ID;
}

# The arguments tag, id, notice_id and error_id.
sub _make_event_arguments
{
	my ($self) = @_;
	return join ', ', draw_integer(1, 99), $self->draw_id_column,
	  $self->_draw_event_id, $self->_draw_error_id;
}

sub _make_check_call
{
	my ($self) = @_;
	return sprintf 'check_row_%s(%d, %s)', draw_item(sort keys %costs),
	  draw_item(5, 50, 90, 100, 100), $self->_make_event_arguments;
}

# A clause that has no kernel.
sub _make_fallback_clause
{
	my ($self) = @_;
	my ($id, $error_id) = ($self->draw_id_column, $self->_draw_error_id);

	return call_weighted(
		14 => sub { $self->_make_check_call },
		1 => sub { "divide_row($id, $error_id)" },
		1 => sub { "no_kernel($id) % 5 <> 0" },

		# With the case's seed, the result depends on the order of the calls.
		$self->{event_id} ? 2 : 0,
		sub { 'random() < 0.8' },
		2 => sub {
			"no_kernel($id) % 99 "
			  . draw_item('IN', 'NOT IN')
			  . ' (SELECT id FROM small OFFSET 0)';
		},
		1 => sub { '(SELECT ' . $self->_make_check_call . ')' },
		1 =>
		  sub { "(SELECT true UNION ALL SELECT true WHERE $id = $error_id)" }
	);
}

# A clause that has kernels, and costs from one to five operators.
sub _make_kernel_clause
{
	my ($self) = @_;
	my $id = $self->draw_id_column;

	return call_weighted(
		2 => sub { "$id <> " . $self->_draw_event_id },
		3 => sub {
			"$id % "
			  . draw_item(2, 9, 50)
			  . draw_item(' <> 1', ' <> 1', ' = 1');
		},
		2 => sub { "($id * 3 + 1) % 11 + 1 > " . draw_integer(1, 9) },
		3 => sub { $self->make_predicate(0) },
		1 => sub { "$id % 99 NOT IN (SELECT id FROM small OFFSET 0)" },
		$self->{allow_overflow} ? 3 : 0,
		sub { $self->make_failing_clause($self->_draw_event_id) });
}

sub make_filter
{
	my ($self) = @_;
	return join ' AND ',
	  shuffle_list(
		draw_list(
			1, draw_item(1, 1, 2), sub { $self->_make_fallback_clause }),
		draw_list(1, 3, sub { $self->_make_kernel_clause }));
}

# A clause on one table would be pushed below the join.  The OR prevents that.
sub make_join_qual
{
	my ($self) = @_;
	my $id_sum = join ' + ', map { "$_.id" } sort keys %{ $self->{tables} };

	return join ' AND ',
	  map { "($_ OR $id_sum = 7)" } shuffle_list($self->_make_fallback_clause,
		draw_list(0, 2, sub { $self->_make_kernel_clause }));
}

sub make_join_key
{
	my ($self, $key) = @_;

	return $key unless $self->{allow_overflow};
	return sprintf '(%s + 0 / (%s - %d))', $key, $self->draw_id_column,
	  $self->_draw_error_id;
}

sub make_target_list
{
	my ($self) = @_;
	return join ', ',
	  shuffle_list($self->SUPER::make_target_list,
		draw_list(0, 1, sub { $self->_make_fallback_clause }));
}

# An aggregate call that has a kernel, and fails near event_id if errors are
# allowed.  A float sum overflows on its second large input, avg on its first.
sub _make_failing_aggregate
{
	my ($self) = @_;
	my ($id, $error_id) = ($self->draw_id_column, $self->_draw_error_id);
	my $choice = "CASE WHEN $id BETWEEN $error_id AND $error_id + 30 THEN";

	return draw_item(
		"sum(1000 / ($id - $error_id))",
		"max($choice $id ELSE 0 END + 2147483647)",
		"sum($choice 1e308::float8 ELSE 0.1::float8 END)",
		"sum($choice 3e38::float4 ELSE 0.1::float4 END)",
		"avg($choice 1e200::float8 ELSE 0.1::float8 END)");
}

# An aggregate call that lacks a kernel for its function, argument or FILTER.
sub _make_fallback_aggregate
{
	my ($self) = @_;
	my ($id, $column) = ($self->draw_id_column, $self->draw_column->{sql});

	return call_weighted(
		$self->{event_id} ? 5 : 0,
		sub { 'checksum(' . $self->_make_event_arguments . ')' },
		$self->{event_id} ? 3 : 0,
		sub {
			draw_item(
				"md5(array_agg($column)::text)",
				"md5(string_agg(${id}::text, ','))",
				"md5(array_agg($id ORDER BY $column)::text)");
		},
		2 => sub {
			draw_item(
				"count(DISTINCT $column)",
				"sum($id ORDER BY $column)",
				"xor_ids($id)");
		},
		2 => sub { 'sum((' . $self->_make_fallback_clause . ')::int)' },
		2 => sub { "sum($id) FILTER (WHERE " . $self->make_filter . ')' });
}

sub make_aggregate_list
{
	my ($self) = @_;
	return join ', ',
	  shuffle_list(
		$self->make_aggregates,
		draw_list(0, 2, sub { $self->_make_failing_aggregate }),
		draw_list(
			draw_item(0, 1, 1),
			2, sub { $self->_make_fallback_aggregate }));
}

1;
