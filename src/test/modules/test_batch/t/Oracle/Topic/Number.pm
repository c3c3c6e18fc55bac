
# Copyright (c) 2027, PostgreSQL Global Development Group

# Division, rounding, casts and mathematical functions.  See Oracle::Topic.

package Oracle::Topic::Number;

use strict;
use warnings FATAL => 'all';

use Oracle::Random;
use Oracle::Types;

my @non_finite = qw(NaN Infinity -Infinity);

sub _draw_digits
{
	my ($count) = @_;
	my $digits = draw_item([ 0 .. 9 ], [ 0 .. 9 ], [9], [ 0, 0, 5 ]);

	return join '', map { draw_item(@$digits) } 1 .. $count;
}

# A positive number with up to $max_digits before the point.  Many are ties for
# rounding, or next to a power of ten, where the scale of a quotient changes.
sub _make_magnitude
{
	my ($max_digits) = @_;
	my $integer = draw_item(1, 1, 9, draw_integer(1, 9))
	  . _draw_digits(draw_item(0, 0, 1, draw_integer(0, $max_digits - 1)));
	my $fraction =
		_draw_digits(draw_item(0, 1, 2, 2, 2, 4, draw_integer(0, 12)))
	  . draw_item('', '', '5');

	return '0.' . _draw_digits(draw_integer(0, 5)) . draw_integer(1, 9)
	  if draw_boolean(15);
	return $fraction eq '' ? $integer : "$integer.$fraction";
}

sub _make_signed
{
	my ($max_digits) = @_;
	return draw_item('', '', '-') . _make_magnitude($max_digits);
}

define_types(
	decimal => {
		sql_type => 'numeric',
		ordinary => sub { _make_signed($_[1]{digits} // 6) },
		special => [
			@non_finite,
			qw(0 0.000 -0.5 2.5 9999.99995 1e-19 1e19 999999999999999999.5
			  9223372036854775807 -9223372036854775808 92233720368547758.07)
		],
		extreme => [qw(1e400 -1e-400)],
		columns =>
		  [ {}, { digits => 19 }, { modifier => '(14, 2)', special => 0 } ]
	},
	small_decimal => {
		sql_type => 'numeric',
		ordinary => sub { _make_signed(3) },
		special => [qw(0 0.00 0.5 -0.5 1.5 2.5 -32768.4 32767.49)],
		extreme => [
			@non_finite, qw(32767.5 2147483647.5 9223372036854775807.5 1e400)
		]
	},
	divisor => {
		sql_type => 'numeric',
		ordinary => sub { _make_signed(6) },
		special => [ @non_finite, qw(1 -1 3 7 100 10000 0.0001 1e-15 1e18) ],
		extreme => [qw(0 0.00)]
	},
	positive_decimal => {
		sql_type => 'numeric',
		ordinary => sub { _make_magnitude(4) },
		special => [qw(NaN Infinity 1 1.00 4 100)],
		extreme => [qw(0 -1 -Infinity)]
	},
	double => {
		sql_type => 'float8',
		ordinary => sub { _make_signed(6) },
		special => [
			@non_finite,
			qw(0 -0 0.5 -0.5 2.5 0.49999999999999994 0.30000000000000004 1e15
			  1e-5 123456789012345.6 4503599627370497)
		],
		extreme => [qw(1.7976931348623157e308 5e-324 1e-200)]
	},
	small_double => {
		sql_type => 'float8',
		ordinary => sub { _make_signed(2) },
		special => [qw(0 -0 0.5 -0.5 1.5 2.5)],
		extreme => [
			@non_finite, qw(32767.5 2147483647.5 9223372036854775808 -1e300)
		]
	},
	positive_double => {
		sql_type => 'float8',
		ordinary => sub { _make_magnitude(4) },
		special => [qw(NaN Infinity 1 2 10)],
		extreme => [qw(0 -0 -1 -Infinity)]
	},
	whole_number => {
		sql_type => 'int4',
		ordinary => sub { $_[0] - 5 },
		special => [qw(0 -1 32767)],
		extreme => [qw(-2147483648 2147483647)]
	},
	whole_divisor =>
	  define_list('int4', [ -7, -1, 1, 2, 3, 10, 100, 3600 ], [0]),
	exponent => define_list('int4', [ 0, 1, 2, 2, 3 ], [ -1, 100000 ]),
	scale => define_list(
		'int4',
		[ 0, 1, 2, 2, 3, 4, 5, 9, 18, 25, -1, -2, -4, -19 ]),
	integer_string => {
		sql_type => 'text',
		ordinary => sub { $_[0] - 5 },
		special => [ ' 12 ', qw(+7 -0 007 1_000 0x1F 0b11 -32768) ],
		extreme =>
		  [ '', '1 2', qw(- 1.5 x 1_ 32768 2147483648 9223372036854775808) ]
	},
	decimal_string => {
		sql_type => 'text',
		ordinary => sub { _make_signed(6) },
		special => [ ' 1.50 ', qw(NaN nan .5 5. +1e3 1E-2 -0 -0.00) ],
		extreme => [ '', qw(. 1e 1.2.3 x -inf 1e999 1e9999999) ]
	});

our $CALLS = <<'EOS';
decimal  <decimal> / <divisor>
decimal  <decimal> / <whole_divisor>
decimal  <whole_number> / <divisor>
decimal  <decimal> / nullif(<decimal>, 0)
decimal  <decimal> % <divisor>
decimal  mod(<decimal>, <whole_divisor>)
decimal  div(<decimal>, <divisor>)
decimal  <decimal> * <decimal>
decimal  <decimal> + <decimal>
decimal  <decimal> - 'NaN'
decimal  round(<decimal>)
decimal  round(<decimal>, <scale>)
decimal  round(<decimal> / <divisor>, 2)
decimal  round(100.0 * <whole_number> / <whole_divisor>, <scale>)
decimal  trunc(<decimal>)
decimal  trunc(<decimal>, <scale>)
decimal  floor(<decimal>)
decimal  floor(<decimal> / 50) * 50
decimal  ceil(<decimal>)
decimal  ceiling(<decimal>)
decimal  abs(<decimal>)
decimal  sign(<decimal>)
decimal  trim_scale(<decimal>)
decimal  sqrt(<positive_decimal>)
decimal  ln(<positive_decimal>)
decimal  log(<positive_decimal>)
decimal  power(<small_decimal>, <exponent>)
decimal  nullif(<decimal>, <decimal>)
decimal  nullif(<decimal>, 'NaN')
decimal  greatest(<decimal>, <decimal>)
decimal  least(<decimal>, <whole_number>, <decimal>)
decimal  greatest(<small_decimal>, round(<small_decimal>, <scale>), 1.0, 1.00)
decimal  <small_decimal>::numeric(8, 2)
decimal  <small_decimal>::numeric(6)
decimal  <small_decimal>::numeric(4, -2)
decimal  <double>::numeric
decimal  <double>::float4::numeric
decimal  round(<double>::numeric, <scale>)
decimal  <small_double>::numeric(8, 3)
decimal  <whole_number>::numeric(9, 2)
decimal  <decimal_string>::numeric
decimal  <decimal_string>::numeric(12, 2)
decimal  <integer_string>::numeric
int2     <small_decimal>::int2
int4     <small_decimal>::int4
int8     <small_decimal>::int8
int2     <small_double>::int2
int4     <small_double>::int4
int8     <small_double>::int8
int4     <small_double>::float4::int4
int2     <integer_string>::int2
int4     <integer_string>::int4
int8     <integer_string>::int8
int4     mod(<whole_number>, <whole_divisor>)
int4     gcd(<whole_number>, <whole_number>)
int4     nullif(<whole_number>, <whole_number>)
int4     greatest(<whole_number>, <whole_number>, NULL)
int8     least(<whole_number>::int8, <whole_number>)
int4     <whole_number> & <whole_number> | 1 << <exponent>
int4     scale(<decimal> / <divisor>)
int4     width_bucket(<small_decimal>, -10, 100, 7)
int4     width_bucket(<small_double>, -10, 100, 7)
double   <decimal>::float8
float4   <small_decimal>::float4
double   <decimal_string>::float8
double   round(<double>)
double   trunc(<double>)
double   floor(<double>)
double   ceil(<double>)
double   sign(<double>)
double   abs(<double>)
double   cbrt(<double>)
double   atan2(<double>, <double>)
double   radians(<double>)
double   sin(<small_double>)
double   cos(<small_double>)
double   exp(<small_double>)
double   sqrt(<positive_double>)
double   ln(<positive_double>)
double   log(<positive_double>)
double   power(<double>, <exponent>)
double   <positive_double> ^ (<small_double> / 16)
double   <double> / <positive_double>
double   nullif(<double>, <double>)
double   greatest(<double>, <double>)
double   least(<double>, <double>, 0)
phrase   <decimal>::text
phrase   <double>::text
phrase   <whole_number>::text
phrase   to_char(<decimal>, 'FM999G990D00')
bool     <decimal> = 'NaN'
bool     <decimal> <> 'NaN'
bool     <decimal> < 'Infinity'
bool     <decimal> IN (1, 'NaN', '-Infinity')
bool     <decimal> > <double>
bool     <decimal> IS DISTINCT FROM <decimal>
bool     <double> IS NOT DISTINCT FROM <double>
bool     <whole_number> IS DISTINCT FROM <whole_number>
bool     <whole_number> IS NOT DISTINCT FROM <small_decimal>
EOS

1;
