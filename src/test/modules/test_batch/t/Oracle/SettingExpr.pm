
# Copyright (c) 2027, PostgreSQL Global Development Group

# A scope for the topic "date", in which some expressions change a parameter in
# mid-query and others depend on it.  It adds these fields to those of
# Oracle::FunctionExpr:
#
#   parameter        one of @PARAMETERS
#   setter_location  where it is changed: 'filter', 'aggregate' or 'target'

package Oracle::SettingExpr;

use strict;
use warnings FATAL => 'all';

use parent 'Oracle::FunctionExpr';

use Oracle::Locale;
use Oracle::Random;
use Oracle::Setting;
use Oracle::Topic::Date;

# Each parameter's values, and what the calls that depend on it match.
my %parameters = (
	TimeZone => [ \@Oracle::Topic::Date::ZONES, qr/instant>|timestamptz/ ],
	DateStyle => [
		[ 'ISO, MDY', 'German', 'SQL, DMY', 'Postgres, MDY' ],
		qr/(instant|time|day)>(::text| \|\|)|concat|<date_string>/
	],
	IntervalStyle => [
		[qw(postgres iso_8601 sql_standard postgres_verbose)],
		qr/duration>::text|concat/
	],
	lc_time => [ \@Oracle::Locale::time_locales, qr/<localized_format>/ ],
	timezone_abbreviations =>
	  [ [qw(Default Australia India)], qr/<zone_abbreviation>/ ]);

our @PARAMETERS = sort keys %parameters;

sub draw_call
{
	my ($self, $is_suitable) = @_;
	my $dependent = $parameters{ $self->{parameter} }[1];

	return $self->SUPER::draw_call($is_suitable
		  // sub { $_[0]{template} =~ $dependent });
}

# A call that changes the parameter if setter_location is $location, and
# otherwise usually an empty list.
sub _make_setter
{
	my ($self, $location) = @_;

	return if $self->{setter_location} ne $location && draw_boolean(70);
	return Oracle::Setting::make_setter_call($self->draw_id_column,
		$self->{parameter},
		shuffle_list(@{ $parameters{ $self->{parameter} }[0] }));
}

sub make_filter
{
	my ($self) = @_;
	return join ' AND ',
	  shuffle_list($self->_make_setter('filter'), $self->make_predicate(0));
}

# Equal expressions can have different results on either side of the setter.
sub make_target_list
{
	my ($self) = @_;
	my $targets = $self->SUPER::make_target_list;

	return join ', ', draw_boolean(50) ? $targets : (),
	  $self->_make_setter('target'), $targets;
}

sub make_aggregate_list
{
	my ($self) = @_;
	return join ', ',
	  shuffle_list($self->SUPER::make_aggregate_list,
		map { "count($_)" } $self->_make_setter('aggregate'));
}

1;
