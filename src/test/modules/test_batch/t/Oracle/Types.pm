
# Copyright (c) 2027, PostgreSQL Global Development Group

# The data types under test, and their values, as input strings.
#
# A type has three kinds of value.  Ordinary ones are numbered, and the same
# number tends to give equal values in related types, so that comparisons and
# joins find matches.  Special ones are unusual but safe to compute with.
# Extreme ones are likely to overflow, or to be rejected as arguments.

package Oracle::Types;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use Oracle::Random;

our @EXPORT =
  qw(@TYPES @FILLERS define_list define_types draw_value format_literal
  get_column_profiles get_family get_narrower_types get_related_types
  get_sql_type has_extreme_values is_usually_constant);

our @TYPES = qw(int2 int4 int8 float4 float8 numeric bool date timestamp
  timestamptz uuid mood text varchar bpchar);

# No expression uses these.  They vary the sizes and alignments in a row.
our @FILLERS = qw(interval macaddr tid _int8);

# The caller adds whichever other letters the server's encoding has.
our @letters = ('z');

my @moods = qw(sad calm glad tense wild);
my @words = qw(ab abc Abc bca cab abab special requests forest green);

sub _make_fraction
{
	my ($n) = @_;
	return ($n - 3)
	  . draw_item('', '', '.0', '.00', '.5', '.1', '.07', '.33333');
}

# The digits are close to the profile's limit, and the point is among them.
sub _make_near_limit
{
	my ($n, $profile) = @_;
	my $digits = $profile->{limit} + $n - int($profile->{spread} / 2);
	my $exponent =
	  $profile->{exponent} - (draw_boolean(5) ? draw_integer(1, 5) : 0);

	return draw_item('', '', '-') . "${digits}e$exponent";
}

# The days cross a change to daylight saving time.
sub _make_date
{
	my ($n) = @_;
	return sprintf '%d-%02d-%02d', 2024 - int($n / 280),
	  3 + int($n / 28) % 10, 1 + ($n + 7) % 28;
}

sub _make_timestamp
{
	my ($n) = @_;
	return _make_date($n) . draw_item('', '', ' 02:30', ' 23:59:59.999999');
}

sub _make_string
{
	my ($n) = @_;
	my @parts = ($words[ $n % @words ]);

	push @parts, $letters[ $n % @letters ] if $n % 3 == 0;
	push @parts, " $words[$n / @words % @words]" if $n >= @words;
	push @parts, $n if $n >= 100;
	return join '', @parts, draw_boolean(10) ? ' ' : '';
}

my @float_special = qw(NaN Infinity -Infinity -0 0 16777216 16777217 1e-3);
my @timestamp_special = (
	qw(infinity -infinity 2000-01-01),
	'1999-12-31 23:59:59.999999',
	'0001-01-01 BC');
my @timestamp_extreme = ('4714-11-25 BC', '294276-12-30 23:59:59.999999');

# The last four need a long header, are compressed, or are stored out of line.
my @string_special = (
	'', ' ', 'ab  ', ' ab', 'AB', 'a%b', 'a_b', 'a\\b', "a'b",
	'abcdefgh', 'abcdefghi', 'abcdefghijklmnopq',
	'a' x 126, 'a' x 127, 'abc' x 900,
	join('', 'ab', map { sprintf '%x', $_**3 * 7919 % 1000003 } 1 .. 600));

my %types = (
	int2 => {
		family => 'number',
		ordinary => sub { $_[0] % 30 - 3 },
		special => [qw(0 -1 1)],
		extreme => [qw(32767 -32768 -32767 182)]
	},
	int4 => {
		family => 'number',
		narrower => ['int2'],
		ordinary => sub { $_[0] - 3 },
		special => [qw(0 -1 1)],
		extreme => [qw(2147483647 -2147483648 32768 -32769 46341 16777217)]
	},
	int8 => {
		family => 'number',
		narrower => [qw(int2 int4)],
		ordinary => sub { $_[0] - 3 },
		special => [qw(0 -1 65536)],
		extreme => [
			qw(9223372036854775807 -9223372036854775808 2147483648
			  -2147483649 4294967296 3037000500 9007199254740993)
		]
	},
	float4 => {
		family => 'number',
		ordinary => \&_make_fraction,
		special => \@float_special,
		extreme => [qw(3.4028235e38 -3.4028235e38 1e-45 1e-30 1e20)]
	},
	float8 => {
		family => 'number',
		narrower => [qw(float4 int2 int4 int8 numeric)],
		ordinary => \&_make_fraction,
		special => [ @float_special, qw(1e16 -1e16 9007199254740992) ],
		extreme => [qw(1.7976931348623157e308 -1.7e308 5e-324 1e-200 1e160)]
	},
	numeric => {
		family => 'number',
		narrower => [qw(int2 int4 int8)],
		ordinary =>
		  sub { $_[1]{limit} ? _make_near_limit(@_) : _make_fraction(@_) },
		special => [
			qw(NaN Infinity -Infinity 0 0.000 9999 10000 0.0001 0.00001
			  99999999.9999 999999999999999999 9223372036854775807
			  -9223372036854775808 9223372036854775808 92233720368547758.07
			  3037000500 1e19 1e-18 1e-19 1.000000000000000000000)
		],
		extreme => [
			qw(1e400 -1e-400 1e-64 170141183460469231731687303715884105727
			  -99999999999999999999999999999999999999),
			'1234' x 1100
		]
	},
	bool => {
		family => 'bool',
		ordinary => sub { $_[0] % 2 ? 't' : 'f' }
	},
	date => {
		family => 'time',
		ordinary => \&_make_date,
		special => [qw(infinity -infinity 2000-01-01 1999-12-31)],
		extreme => [
			'4714-11-24 BC', '5874897-12-31', '294276-12-31', '294277-01-01'
		]
	},
	timestamp => {
		family => 'time',
		narrower => ['date'],
		ordinary => \&_make_timestamp,
		special => \@timestamp_special,
		extreme => \@timestamp_extreme
	},
	timestamptz => {
		family => 'time',
		narrower => [qw(date timestamp)],
		ordinary => \&_make_timestamp,
		special => \@timestamp_special,
		extreme => \@timestamp_extreme
	},
	uuid => {
		family => 'uuid',
		ordinary => sub {
			sprintf '%02x%014x%02x%014x', $_[0] % 3 * 127, $_[0] % 2,
			  $_[0] * 37 % 256, $_[0];
		},
		special => [ '0' x 32, 'f' x 32, '8' . '0' x 31 ]
	},
	mood => {
		family => 'mood',
		ordinary => sub { $moods[ $_[0] % @moods ] }
	},
	interval => { family => 'filler', ordinary => sub { "$_[0] days" } },
	macaddr =>
	  { family => 'filler', ordinary => sub { sprintf '%012x', $_[0] } },
	tid => { family => 'filler', ordinary => sub { "($_[0],1)" } },
	_int8 => {
		family => 'filler',
		ordinary => sub { '{' . join(',', 1 .. $_[0] % 16) . '}' }
	},
	map {
		$_ => {
			family => 'string',
			narrower => $_ eq 'text' ? [qw(varchar bpchar)] : [],
			ordinary => \&_make_string,
			special => \@string_special
		}
	} qw(text varchar bpchar));

# Adds types for the arguments of functions, which are not in @TYPES.  Besides
# its values, a definition can have:
#
#   sql_type          the SQL type, if the name is that of a subset of its values
#   columns           the profiles of its columns in a topic's table
#   usually_constant  applications pass a constant, as they do for a unit
sub define_types
{
	my (%definitions) = @_;

	foreach my $name (sort keys %definitions)
	{
		die "type \"$name\" is already defined" if $types{$name};
		$types{$name} = { family => $name, %{ $definitions{$name} } };
	}
	return;
}

# The definition of a type whose values are listed.  $extreme is optional.
sub define_list
{
	my ($sql_type, $ordinary, $extreme) = @_;
	return {
		sql_type => $sql_type,
		usually_constant => 1,
		ordinary => sub { draw_item(@$ordinary) },
		extreme => $extreme
	};
}

sub get_sql_type
{
	my ($type) = @_;
	return $types{$type}{sql_type} // $type;
}

sub get_column_profiles
{
	my ($type) = @_;
	return @{ $types{$type}{columns} // [] };
}

sub is_usually_constant
{
	my ($type) = @_;
	return $types{$type}{usually_constant};
}

sub has_extreme_values
{
	my ($type) = @_;
	return defined $types{$type}{extreme};
}

sub get_family
{
	my ($type) = @_;
	return $types{$type}{family};
}

# The types that can be compared with this one, itself included.
sub get_related_types
{
	my ($type) = @_;
	return grep { get_family($_) eq get_family($type) } @TYPES;
}

# The types that are implicitly cast to this one.
sub get_narrower_types
{
	my ($type) = @_;
	return @{ $types{$type}{narrower} // [] };
}

# A value, or undef for NULL.  The profile says how many ordinary values there
# are (spread), and gives percentages of the others (nulls, special, extreme).
# Ordinary numerics can be moved away from zero (limit, exponent).
sub draw_value
{
	my ($type, $profile) = @_;
	my $value;

	return $value if $profile->{nulls} && draw_boolean($profile->{nulls});
	foreach my $kind (qw(special extreme))
	{
		return draw_item(@{ $types{$type}{$kind} })
		  if $profile->{$kind}
		  && $types{$type}{$kind}
		  && draw_boolean($profile->{$kind});
	}
	return $types{$type}{ordinary}->(int rand $profile->{spread}, $profile);
}

sub format_literal
{
	my ($type, $value) = @_;

	return
	  (defined $value ? "'" . ($value =~ s/'/''/gr) . "'" : 'NULL') . '::'
	  . get_sql_type($type);
}

1;
