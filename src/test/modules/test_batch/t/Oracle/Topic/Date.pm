
# Copyright (c) 2027, PostgreSQL Global Development Group

# Dates, times, zones and intervals.  See Oracle::Topic.

package Oracle::Topic::Date;

use strict;
use warnings FATAL => 'all';

use Oracle::Random;
use Oracle::Types;
use Time::Local qw(timegm);

# Changes of a zone's offset, in UTC.
my @transitions = (
	[ 'America/New_York', '2024-03-10 07:00:00' ],
	[ 'America/New_York', '2024-11-03 06:00:00' ],
	[ 'America/New_York', '1883-11-18 17:00:00' ],    # from local mean time
	[ 'America/New_York', '2100-03-14 07:00:00' ],    # extrapolated
	[ 'Europe/Berlin', '2024-10-27 01:00:00' ],
	[ 'Europe/Moscow', '2014-10-25 22:00:00' ],      # MSK changes its meaning
	[ 'Pacific/Apia', '2011-12-30 10:00:00' ],       # skips a day
	[ 'America/Sao_Paulo', '2018-11-04 03:00:00' ],  # skips midnight
	[ 'America/Havana', '2024-11-03 05:00:00' ],     # repeats midnight
	[ 'Australia/Lord_Howe', '2024-04-06 15:00:00' ],    # by 30 minutes
	[ 'Asia/Kathmandu', '1985-12-31 18:30:00' ],         # by 15 minutes
	[ 'Africa/Monrovia', '1972-01-07 00:44:30' ],        # by 44.5 minutes
	[ 'UTC', '2000-01-01 00:00:00' ]);    # timestamps change sign

our @ZONES = map { $_->[0] } @transitions;

my @transition_times = map {
	my ($year, $month, $day, $hour, $minute, $second) = $_->[1] =~ /\d+/g;
	timegm($second, $minute, $hour, $day, $month - 1, $year);
} @transitions;

sub _format_time
{
	my ($seconds) = @_;
	my @fields = gmtime $seconds;

	return sprintf '%04d-%02d-%02d %02d:%02d:%02d', $fields[5] + 1900,
	  $fields[4] + 1, @fields[ 3, 2, 1, 0 ];
}

# A time near a transition, whether it is read as UTC or as local time.
sub _make_time
{
	my $offset =
	  draw_item(0, 1, 900, 1800, 1800, 3600, 3600, 86400, 86400 * 11 + 7) *
	  draw_integer(-16, 16);

	return _format_time(draw_item(@transition_times) + $offset)
	  . draw_item('', '', '', '.5', '.999999', '.000001');
}

# Consecutive rows step across each transition, as the rows of a log do.
sub _get_ascending_instant
{
	my ($id) = @_;
	my $transition = $transition_times[ $id / 15 % @transition_times ];
	my $step = 1800 * (1 + 3 * int($id / 200));

	return _format_time($transition + ($id % 15 - 7) * $step) . '+00';
}

sub _make_duration
{
	my @parts = grep { draw_boolean(45) } draw_integer(-14, 14) . ' months',
	  draw_integer(-35, 35) . ' days',
	  draw_item(1, -1, 24, 25, 0.5, 720) . ' hours',
	  draw_item(qw(1 -59.999999 0.000001 90)) . ' seconds';

	return @parts ? "@parts" : '1 day';
}

my @infinities = qw(infinity -infinity);
my @special_times = (
	'0001-01-01 BC', '0001-01-01',
	'0999-12-31 23:59:59.999999', '1970-01-01',
	'2021-01-03', '2024-02-29',
	'2024-01-31', '2024-12-30',
	'10000-01-01');
my @extreme_times = ('4714-11-25 BC', '294276-12-30 23:59:59.999999');
my @interval_units =
  qw(microseconds milliseconds second minute hour day month quarter year decade century millennium);
my @date_fields =
  qw(day week month quarter year decade century millennium dow isodow doy isoyear epoch julian);
my @time_fields = qw(microseconds milliseconds second minute hour hour);
my @format_fields = (
	qw(YYYY YYYY YY Y IYYY IW ID IDDD MM MM DD DD DDD D W WW Q CC J HH24 HH HH12),
	qw(MI SS MS US FF2 SSSS AM p.m. BC Mon MONTH month Dy Day RM TZ tz TZH TZM OF),
	qw(FMMM FMDD FMMonth FMDay FMYYYY DDth YYYYTH "T" "a\"b"),
	'Y,YYY');

sub _make_format
{
	return draw_item('YYYY-MM', 'YYYY-MM-DD', 'YYYY-MM-DD HH24:MI:SS', 'HH24')
	  if draw_boolean(35);
	return join draw_item('-', ' ', ':', '/', ''),
	  draw_list(1, 4, sub { draw_item(@format_fields) });
}

define_types(
	instant => {
		sql_type => 'timestamptz',
		ordinary => sub { _make_time() . '+00' },
		special => [ @infinities, @infinities, @special_times ],
		extreme => \@extreme_times,
		columns => [ {}, { get_value => \&_get_ascending_instant } ]
	},
	finite_instant => {
		sql_type => 'timestamptz',
		ordinary => sub { _make_time() . '+00' },
		special => \@special_times,
		extreme => [ @infinities, @extreme_times ]
	},
	local_time => {
		sql_type => 'timestamp',
		ordinary => \&_make_time,
		special => [ @infinities, @infinities, @special_times ],
		extreme => \@extreme_times
	},
	day => {
		sql_type => 'date',
		ordinary => sub { substr _make_time(), 0, 10 },
		special => [ @infinities, @special_times ],
		extreme => [ '4714-11-24 BC', '5874897-12-31' ]
	},
	duration => {
		sql_type => 'interval',
		ordinary => \&_make_duration,
		special =>
		  [ '0', '1 month', '30 days', '720 hours', '1 day -24 hours' ],
		extreme => [
			@infinities,
			'178000000 years',
			'2147483647 days',
			'2562047788 hours'
		]
	},
	unbounded_duration => {
		sql_type => 'interval',
		ordinary => \&_make_duration,
		special => ['infinity'],
		extreme => ['-infinity']
	},
	stride => define_list(
		'interval',
		[
			'1 hour',
			'15 minutes',
			'1 day',
			'7 days',
			'1.5 seconds',
			'1 day -1 hour'
		],
		[ '0', '-1 hour', '1 month', 'infinity' ]),
	factor =>
	  define_list('float8', [ 2, -1, 0.5, 7, 0.1, 1.75 ], [qw(0 NaN 1e300)]),
	trunc_unit => define_list(
		'text',
		[ @interval_units, qw(hour day day week week month DAY Hours mon) ],
		[ '', qw(fortnight dow timezone) ]),
	interval_unit =>
	  define_list('text', \@interval_units, [qw(dow fortnight)]),
	time_field => define_list(
		'text',
		[ @date_fields, @time_fields, qw(YEAR mins) ],
		[ '', qw(fortnight now) ]),
	zone => define_list(
		'text',
		[ @ZONES, qw(europe/berlin UTC+3 -05:30 EST5EDT) ],
		[ '', qw(Mars/Olympus UTC+999) ]),
	zone_abbreviation =>
	  define_list('text', [qw(EST EST IST IST CST MSK cet)], [qw(SAT XYZ)]),
	time_format => {
		sql_type => 'text',
		ordinary => \&_make_format,
		special => [ '', 'FX', '"', 'YYYY-MM-DD ' x 20 ]
	},
	localized_format => define_list(
		'text', [ qw(TMMonth TMMON TMDay TMdy), 'TMDAY DD TMmonth' ]),
	date_string => define_list(
		'text',
		[
			qw(01/02/2024 12/11/2011 03.10.2024 2011-12-30 20240229),
			'Nov 3 2024'
		],
		[ '', qw(2023-02-29 13/13/2024 soon) ]),
	iso_string => {
		sql_type => 'text',
		ordinary => sub { substr _make_time(), 0, 19 },
		extreme => [ '2024-13-01 00:00:00', '2024-02-30 25:00:00', 'soon' ]
	},
	year =>
	  define_list('int4', [ 2024, 2011, 1900, 1, -44 ], [ 0, 2147483647 ]),
	month => define_list('int4', [ 1 .. 12 ], [ 0, 13 ]),
	epoch => {
		sql_type => 'float8',
		ordinary => sub {
			draw_item(@transition_times) +
			  draw_item(0, -1, 0.5, 3600, -0.0000005);
		},
		special => [ 0, @infinities ],
		extreme => [qw(NaN 1e18)]
	});

our $CALLS = <<'EOS';
instant     date_trunc(<trunc_unit>, <instant>)
instant     date_trunc(<trunc_unit>, <instant>, <zone>)
instant     date_trunc('day', <instant>, <zone_abbreviation>)
instant     date_trunc('hour', <instant>)
instant     date_trunc('day', <instant>)
instant     date_trunc('week', <instant>)
instant     date_trunc('month', <instant>)
instant     date_trunc('month', <day>)
local_time  date_trunc(<trunc_unit>, <local_time>)
local_time  date_trunc('day', <instant> AT TIME ZONE <zone>)
duration    date_trunc(<interval_unit>, <duration>)
instant     date_bin(<stride>, <instant>, <finite_instant>)
instant     date_bin('1 hour', <instant>, '2000-01-01')
local_time  date_bin(<stride>, <local_time>, '2024-03-10 02:30')
local_time  <instant> AT TIME ZONE <zone>
local_time  <instant> AT TIME ZONE <zone_abbreviation>
local_time  <instant> AT TIME ZONE interval '-3:30'
local_time  <instant> AT LOCAL
instant     <local_time> AT TIME ZONE <zone>
instant     <local_time> AT TIME ZONE <zone_abbreviation>
instant     <instant> AT TIME ZONE <zone> AT TIME ZONE <zone>
local_time  <instant>::timestamp
instant     <local_time>::timestamptz
instant     <day>::timestamptz
instant     <instant>::timestamptz(0)
day         <instant>::date
day         <local_time>::date
day         (<instant> AT TIME ZONE <zone>)::date
instant     <instant> + <duration>
instant     <instant> - <duration>
instant     <finite_instant> + <unbounded_duration>
instant     date_add(<instant>, <duration>, <zone>)
local_time  <local_time> + <duration>
local_time  <local_time> - <duration>
local_time  <day> + <duration>
day         <day> + <month>
duration    <finite_instant> - <finite_instant>
duration    age(<finite_instant>, <finite_instant>)
duration    <duration> + <duration>
duration    <duration> - <duration>
duration    <duration> * <factor>
duration    <duration> / <factor>
duration    -<duration>
duration    <duration>
duration    justify_hours(<duration>)
duration    justify_interval(<duration>)
duration    greatest(<duration>, <duration>)
duration    make_interval(days => <month>, secs => <factor>)
unbounded_duration  <unbounded_duration>
unbounded_duration  <instant> - <finite_instant>
unbounded_duration  <local_time> - '2024-03-10 02:30'
unbounded_duration  age(<local_time>, '2024-01-31')
day         make_date(<year>, <month>, <month>)
local_time  make_timestamp(<year>, <month>, 10, 2, 30, 0.5)
instant     make_timestamptz(<year>, <month>, 10, 2, 30, 0, <zone_abbreviation>)
instant     to_timestamp(<epoch>)
instant     to_timestamp(<iso_string>, 'YYYY-MM-DD HH24:MI:SS')
day         to_date(<iso_string>, 'YYYY-MM-DD')
instant     <iso_string>::timestamptz
instant     (<iso_string> || ' ' || <zone_abbreviation>)::timestamptz
day         <date_string>::date
local_time  <date_string>::timestamp
phrase      to_char(<instant>, <time_format>)
phrase      to_char(<instant>, 'YYYY-MM-DD')
phrase      to_char(<instant>, 'HH24:MI TZ OF')
phrase      to_char(<local_time>, <time_format>)
phrase      to_char(<day>, <time_format>)
phrase      to_char(<instant> AT TIME ZONE <zone>, <time_format>)
phrase      to_char(<instant>, <localized_format>)
phrase      to_char(<local_time>, <localized_format>)
phrase      to_char(<duration>, 'MM DD HH24:MI:SS.US')
phrase      <instant>::text
phrase      <local_time>::text
phrase      <day>::text
phrase      <day> || '/'
phrase      <duration>::text
phrase      <instant>::time::text
phrase      concat(<instant>, <duration>)
float8      date_part(<time_field>, <instant>)
float8      date_part(<time_field>, <local_time>)
float8      date_part(<time_field>, <day>)
float8      date_part(<interval_unit>, <unbounded_duration>)
float8      date_part('epoch', <instant>)
float8      date_part('timezone', <instant>)
numeric     pg_catalog.extract(<time_field>, <instant>)
numeric     pg_catalog.extract(<time_field>, <local_time>)
numeric     pg_catalog.extract(<interval_unit>, <unbounded_duration>)
numeric     extract(hour FROM <instant>)
numeric     extract(dow FROM <instant>)
numeric     extract(isodow FROM <instant>)
numeric     extract(week FROM <instant>)
numeric     extract(epoch FROM <instant>)
numeric     extract(second FROM <instant>)
numeric     extract(timezone_minute FROM <instant>)
numeric     extract(epoch FROM <local_time>)
numeric     extract(doy FROM <local_time>)
numeric     extract(isoyear FROM <local_time>)
numeric     extract(epoch FROM <day>)
numeric     extract(week FROM <day>)
numeric     extract(century FROM <day>)
numeric     extract(julian FROM <day>)
numeric     extract(epoch FROM <unbounded_duration>)
numeric     extract(epoch FROM <instant> - <finite_instant>)
numeric     floor(extract(epoch FROM <instant>) / 3600) * 3600
bool        isfinite(<instant>)
bool        <instant> < <local_time>
bool        <instant> >= <day>
bool        <duration> < <duration>
bool        <duration> = <duration>
bool        <instant> - <finite_instant> > <duration>
bool        (<finite_instant>, <duration>) OVERLAPS (<finite_instant>, <duration>)
EOS

1;
