
# Copyright (c) 2027, PostgreSQL Global Development Group

# A scope in which some expressions change TimeZone in mid-query and others
# depend on it.  It adds a field to Oracle::Expr's:
#
#   zone_setter  where TimeZone is changed: 'filter', 'aggregate', 'target',
#                'join', or 'none' if only statements change it

package Oracle::TimeZoneExpr;

use strict;
use warnings FATAL => 'all';

use parent 'Oracle::Expr';

use Oracle::Random;
use Oracle::Setting;

our @ZONES = qw(UTC America/New_York Asia/Kolkata);

# A call that changes TimeZone if zone_setter is $location, and otherwise
# usually an empty list.
sub _make_setter
{
	my ($self, $location, $id) = @_;

	return if $self->{zone_setter} eq 'none';
	return if $self->{zone_setter} ne $location && draw_boolean(80);
	return Oracle::Setting::make_setter_call($id // $self->draw_id_column,
		'TimeZone', @ZONES);
}

# A number that depends on TimeZone.
sub _make_zone_value
{
	my ($self) = @_;
	my $time = $self->use_small_operands->make_value('timestamptz', 0);

	return draw_item(
		("extract(hour FROM $time)") x 2,
		"extract(day FROM $time)",
		"extract(hour FROM date_trunc('day', $time) AT TIME ZONE 'UTC')",
		"extract(hour FROM (${time})::timestamp)",
		"CASE WHEN $time >= date '2024-03-11' THEN 9 ELSE 0 END",
		"CASE WHEN $time < timestamp '2024-03-10 03:00' THEN 9 ELSE 0 END");
}

sub make_any_value
{
	my ($self, $depth) = @_;
	return draw_boolean(50)
	  ? $self->_make_zone_value
	  : $self->SUPER::make_any_value($depth);
}

sub make_filter
{
	my ($self) = @_;
	return join ' AND ',
	  shuffle_list(
		$self->_make_setter('filter'),
		$self->_make_zone_value . ' > ' . draw_integer(0, 8),
		draw_list(0, 1, sub { $self->make_predicate(0) }));
}

sub make_join_qual
{
	my ($self) = @_;
	my $id_sum = join ' + ', map { "$_.id" } sort keys %{ $self->{tables} };

	return join ' AND ',
	  shuffle_list(
		$self->_make_setter('join', $id_sum),
		$self->_make_zone_value . " >= ($id_sum) % 7");
}

sub make_target_list
{
	my ($self) = @_;
	return join ', ',
	  shuffle_list($self->_make_setter('target'),
		draw_list(1, 2, sub { $self->_make_zone_value }));
}

sub make_aggregate_list
{
	my ($self) = @_;
	return join ', ',
	  shuffle_list(
		(   map { draw_item("count($_)", "count(*) FILTER (WHERE $_)") }
			  $self->_make_setter('aggregate')),
		draw_list(1, 2, sub { 'sum(' . $self->_make_zone_value . ')' }));
}

1;
