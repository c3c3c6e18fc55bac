
# Copyright (c) 2027, PostgreSQL Global Development Group

# Arrays, networks, ranges and hashed subqueries.  See Oracle::Topic.

package Oracle::Topic::Container;

use strict;
use warnings FATAL => 'all';

use Oracle::Random;
use Oracle::Topic::Text;
use Oracle::Types;

# Some arrays have NULLs, two dimensions or another lower bound than 1.  The
# profile's long is the percentage that need TOAST.
sub _make_array
{
	my ($profile, $make_element) = @_;
	my $length = draw_item(1, 1, 2, 2, 3, 4, 9);
	my $percent_null = draw_item(0, 0, 0, 25);
	my $make_row = sub {
		join ',',
		  map { draw_boolean($percent_null) ? 'NULL' : $make_element->() }
		  1 .. $length;
	};

	return call_weighted(
		85 => sub { '{' . $make_row->() . '}' },
		8 => sub { '{{' . $make_row->() . '},{' . $make_row->() . '}}' },
		5 => sub { '[-1:' . ($length - 2) . ']={' . $make_row->() . '}' },
		$profile->{long} // 0,
		sub { '{' . '7,' x 600 . $make_row->() . '}' });
}

sub _draw_element
{
	return draw_integer(-2, 9);
}

sub _make_address
{
	return sprintf '10.%d.%d.%d%s', draw_item(0, 64, 127, 128),
	  draw_item(0, 1),
	  draw_item(0, 1, 255), draw_item('', '', '', '/8', '/10', '/24', '/31')
	  if draw_boolean(80);
	return sprintf '2001:db8:%x::%x%s', draw_item(0, 0x8000), draw_item(0, 1),
	  draw_item('', '/32', '/33', '/127');
}

# $format_bound maps integers to bounds, in ascending order.
sub _make_range
{
	my ($format_bound) = @_;
	my $lower = _draw_element();
	my @bounds = map { draw_boolean(8) ? '' : $format_bound->($_) } $lower,
	  $lower + draw_item(0, 1, 2, 5);

	return
		draw_item('[', '[', '(')
	  . join(',', @bounds)
	  . draw_item(')', ')', ']');
}

sub _format_day
{
	my ($number) = @_;
	return sprintf '2024-03-%02d', $number + 7;
}

my @special_ranges = ('empty', '(,)');
my @infinite_ranges = (@special_ranges, '[-infinity,infinity]');

define_types(
	element => {
		sql_type => 'int4',
		usually_constant => 1,
		ordinary => \&_draw_element,
		extreme => [qw(2147483647 -2147483648)],
		columns => [ { nulls => 0 }, { nulls => 10 } ]
	},
	fraction => define_list('numeric', [qw(0 1 1.0 1.50 1.5 2 2.5 7.00 NaN)]),
	float_element => define_list('float8', [qw(0 -0 1 1.5 2 NaN Infinity)]),
	word => {
		sql_type => 'text',
		usually_constant => 1,
		ordinary => sub { Oracle::Topic::Text::draw_word($_[1]) },
		columns => [ { non_ascii => 10, nulls => 5 } ]
	},
	dimension => define_list('int4', [ 0, 1, 1, 1, 2, 3 ]),
	integer_array => {
		sql_type => 'int4[]',
		ordinary => sub { _make_array($_[1], \&_draw_element) },
		special => [qw({} {} {NULL} {{{1}}})],
		columns =>
		  [ { long => 2 }, { long => 2, modifier => ' STORAGE EXTERNAL' } ]
	},
	flat_array => {
		sql_type => 'int4[]',
		ordinary =>
		  sub { '{' . join(',', draw_list(0, 4, \&_draw_element)) . '}' },
		special => [ '{NULL,1}', '[0:1]={1,2}' ],
		extreme => ['{{1,2},{3,4}}']
	},
	word_array => {
		sql_type => 'text[]',
		ordinary => sub {
			my (undef, $profile) = @_;
			_make_array($profile,
				sub { Oracle::Topic::Text::draw_word($profile) });
		},
		special => [qw({} {NULL} {""} {"NULL"})],
		columns => [ { non_ascii => 10, long => 1 } ]
	},
	fraction_array => {
		sql_type => 'numeric[]',
		ordinary => sub {
			_make_array($_[1],
				sub { draw_value('fraction', { spread => 1 }) });
		}
	},
	inet => {
		ordinary => \&_make_address,
		special => [qw(0.0.0.0/0 ::/0 255.255.255.255 ::ffff:10.0.0.1)]
	},
	cidr => define_list(
		'cidr',
		[
			qw(10.0.0.0/8 10.0.0.0/9 10.64.0.0/10 10.64.1.0/24 10.0.0.0/31
			  10.0.0.1/32 0.0.0.0/0 2001:db8::/32 2001:db8::/33)
		]),
	mask_length => define_list('int4', [ -1, 0, 8, 10, 24, 32 ], [ -2, 129 ]),
	int4range => {
		ordinary => sub {
			_make_range(sub { $_[0] });
		},
		special => \@special_ranges
	},
	numrange => {
		ordinary => sub {
			_make_range(sub { $_[0] . draw_item('', '.0') });
		},
		special => [ @infinite_ranges, '[1.5,NaN]' ]
	},
	daterange => {
		ordinary => sub { _make_range(\&_format_day) },
		special => \@infinite_ranges
	},
	tstzrange => {
		ordinary => sub { _make_range(\&_format_day) },
		special => \@infinite_ranges
	},
	march_day => {
		sql_type => 'date',
		ordinary => sub { _format_day(_draw_element()) },
		special => [qw(infinity -infinity)]
	});

# The planner turns a bare IN in a qual into a join, and hashes it elsewhere.
our $CALLS = <<'EOS';
bool     <element> = ANY (<integer_array>)
bool     3 = ANY (<integer_array>)
bool     <element> <> ALL (<integer_array>)
bool     <element> < ANY (<integer_array>)
bool     <element>::int8 >= ALL (<integer_array>)
bool     <word> = ANY (<word_array>)
bool     'ab' = ANY (<word_array>)
bool     <phrase> = ANY (<word_array>)
bool     <word> <> ALL (<word_array>)
bool     <fraction> = ANY (<fraction_array>)
bool     <integer_array> && <integer_array>
bool     <integer_array> @> <integer_array>
bool     <integer_array> @> ARRAY[<element>]
bool     <integer_array> <@ <integer_array>
bool     <integer_array> = <integer_array>
bool     <integer_array>::int8[] && <flat_array>::int8[]
bool     <word_array> && <word_array>
bool     <word_array> && ARRAY[<phrase>, 'list']
bool     <word_array> @> ARRAY[<word>]
bool     <word_array> <@ <word_array>
bool     <fraction_array> && <fraction_array>
bool     <fraction_array> @> ARRAY[<fraction>]
int4     (<integer_array>)[<element>]
int4     (<integer_array>)[1]
int4     (<integer_array>)[<dimension>][<dimension>]
word     (<word_array>)[<dimension>]
numeric  (<fraction_array>)[<dimension>]
int4     cardinality(<integer_array>)
int4     cardinality(<word_array>)
int4     array_length(<integer_array>, <dimension>)
int4     array_lower(<integer_array>, <dimension>)
int4     array_upper(<word_array>, <dimension>)
int4     array_ndims(<integer_array>)
int4     array_position(<flat_array>, <element>)
word     array_to_string(<word_array>, ',')
integer_array  (<integer_array>)[<dimension>:<element>]
integer_array  <flat_array> || <element>
integer_array  array_remove(<flat_array>, <element>)
integer_array  <integer_array>
bool     <inet> << <cidr>
bool     <inet> <<= <cidr>
bool     <inet> << <inet>
bool     <cidr> >> <inet>
bool     <inet> >>= <inet>
bool     <inet> && <inet>
bool     <inet> < <inet>
bool     <inet> = <inet>
inet     <inet>
inet     set_masklen(<inet>, <mask_length>)
inet     network(set_masklen(<inet>, <mask_length>))::inet
inet     broadcast(<inet>)
int4     masklen(<inet>)
int4     family(<inet>)
word     host(<inet>)
bool     <int4range> @> <element>
bool     <element> <@ <int4range>
bool     <int4range> @> <int4range>
bool     <int4range> && <int4range>
bool     <int4range> << <int4range>
bool     <int4range> -|- <int4range>
bool     <numrange> @> <fraction>
bool     <numrange> && <numrange>
bool     <daterange> @> <march_day>
bool     <daterange> && <daterange>
bool     <daterange> <@ <daterange>
bool     <tstzrange> @> <march_day>::timestamptz
bool     <tstzrange> && <tstzrange>
bool     isempty(<int4range>)
bool     upper_inf(<daterange>)
bool     lower_inc(<numrange>)
int4     lower(<int4range>)
numeric  upper(<numrange>)
march_day  upper(<daterange>)
int4range  <int4range> * <int4range>
int4range  int4range(<element>, 10, '[]')
bool     <element> NOT IN (SELECT <element> FROM @table t WHERE t.id % 70 = 1)
bool     <element> NOT IN (SELECT t.element_0 FROM @table t WHERE t.id < 6)
bool     <element> NOT IN (SELECT t.k FROM @table t WHERE t.id < 0)
bool     <element> NOT IN (SELECT NULL::int4 FROM @table t WHERE t.id < 3)
bool     <element>::int8 NOT IN (SELECT t.id::int2 FROM @table t WHERE t.id % 3 = 0)
bool     <word> NOT IN (SELECT t.word_0 FROM @table t WHERE t.id < 7)
bool     (<element>, <dimension>) NOT IN (SELECT t.element_1, t.dimension_0 FROM @table t WHERE t.id < 15)
bool     (<element> IN (SELECT t.element_1 FROM @table t WHERE t.id < 9)) IS NOT FALSE
bool     (<element> IN (SELECT nullif(t.id, 2) FROM @table t WHERE t.id < 6)) IS UNKNOWN
bool     <element> IN (SELECT t.id FROM @table t WHERE t.id % 2 = 0) OR t.id < 9
bool     <phrase> IN (SELECT t.word_0 FROM @table t WHERE t.id < 9) OR t.id < 9
bool     <fraction> IN (SELECT t.fraction_0 FROM @table t WHERE t.id < 4) OR t.id < 9
bool     <float_element> IN (SELECT t.float_element_0 FROM @table t WHERE t.id < 4) OR t.id < 9
bool     (<element>, <word>) IN (SELECT t.element_1, t.word_0 FROM @table t WHERE t.id < 60) OR t.id < 9
bool     t.id < 9 OR <element> IN (SELECT 9 / <element> FROM @table t WHERE t.id < 0)
EOS

1;
