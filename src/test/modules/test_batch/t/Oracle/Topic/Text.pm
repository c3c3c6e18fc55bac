
# Copyright (c) 2027, PostgreSQL Global Development Group

# Case conversion, LIKE and other string functions.  See Oracle::Topic.

package Oracle::Topic::Text;

use strict;
use warnings FATAL => 'all';

use Oracle::Locale;
use Oracle::Random;
use Oracle::Types;

my @ascii_words = (
	qw(ab Abc ABC list LIST Istanbul Strasse STRASSE kiss KISS file 2024 a@b.c),
	qw(x_1 50% /a/b12));

# Each is equal to another word under some case folding or collation.
my @non_ascii_words = (
	'Is', "Stra\x{df}e",
	"STRA\x{1e9e}E", "\x{130}stanbul",
	"l\x{131}st", "L\x{130}ST",
	"li\x{307}st", "\x{212a}i\x{17f}s",
	"\x{fb01}le", "\x{c4}bc",
	"\x{e4}b", "caf\x{e9}",
	"CAF\x{c9}", "cafe\x{301}",
	"\x{3a3}\x{39f}\x{3a3}", "\x{3c3}\x{3bf}\x{3c2}",
	"\x{416}\x{436}", "\x{1c5}\x{23a}",
	"\x{b5}\x{ff}", "a\x{a0}\x{663}",
	"\x{3042}\x{ff21}b", "\x{1f418}");

# The profile's non_ascii is the percentage of words that are not ASCII.
sub draw_word
{
	my ($profile) = @_;
	return draw_boolean($profile->{non_ascii} // 0)
	  ? draw_encodable(@non_ascii_words)
	  : draw_item(@ascii_words);
}

# The profile's long is the percentage of values that need TOAST.  Others cross
# the widths of SIMD registers, and the limit of a one-byte header.
sub _make_phrase
{
	my (undef, $profile) = @_;
	my $draw_word = sub { draw_word($profile) };
	my $separator =
	  draw_item(' ', ' ', ' ', ', ', '-', $profile->{long} ? "\n" : '');
	my $phrase = join $separator,
	  draw_list(1, draw_item(1, 2, 4), $draw_word);

	return $phrase unless $profile->{long};
	return $phrase . ' filler' x 350 . $draw_word->()
	  if draw_boolean($profile->{long});
	return '.' x draw_item(0, 0, draw_integer(1, 70), draw_integer(110, 130))
	  . $phrase;
}

sub _make_fragment
{
	my (undef, $profile) = @_;
	my $word = draw_word($profile);

	return draw_boolean(40)
	  ? $word
	  : substr $word, rand length $word, draw_integer(1, 3);
}

sub _make_like_pattern
{
	my $shape = draw_item(('%F%') x 5,
		qw(F% F% %F %F F %F%F% F%F _F% %F_ %F_% %_F%% %F__F% ___% %_));

	return $shape =~ s/F/_make_fragment(@_) =~ s{([%_])}{\\$1}gr/ger;
}

define_types(
	phrase => {
		sql_type => 'text',
		ordinary => \&_make_phrase,
		special => [
			'', ' ', '  ab  ', 'I', 'i', 'a\\b',
			"a'b", 'aaaa', ',,', 'ababab', '@[`{'
		],
		columns => [
			{},
			{ non_ascii => 40 },
			{ non_ascii => 3, collated => 1 },
			{ non_ascii => 3, long => 2 },
			{ non_ascii => 10, long => 2, modifier => ' STORAGE EXTERNAL' }
		]
	},
	padded_phrase => {
		sql_type => 'bpchar',
		ordinary => sub { _make_phrase(@_) . ' ' x draw_integer(0, 3) },
		columns => [ { non_ascii => 10 } ]
	},
	fragment => {
		sql_type => 'text',
		usually_constant => 1,
		ordinary => \&_make_fragment,
		special => [ '', ' ', 'aa', 'aba' ],
		columns => [ { non_ascii => 15 } ]
	},
	delimiter =>
	  define_list('text', [ ' ', ' ', ', ', qw(- @ / . ab s), '' ]),
	like_pattern => {
		sql_type => 'text',
		ordinary => \&_make_like_pattern,
		special =>
		  [ '', '%', '%%', '_', '%\\\\%', '%\\a%', '% ', '%I%', '%i%' ],
		extreme => [ '%\\', '_\\', '%a\\' ],
		columns => [ { non_ascii => 15 } ]
	},
	escape_character => define_list('text', [ '\\', '!', '' ], ['ab']),
	character_offset => define_list(
		'int4', [ -9, -2, -1, 0, 1, 1, 2, 3, 5, 8, 40, -2147483647 ]),
	character_count =>
	  define_list('int4', [ 0, 1, 2, 3, 3, 7, 20 ], [ -1, -2147483648 ]),
	field_number => define_list('int4', [ 1, 1, 2, 2, 3, 9, -1, -2 ], [0]));

our $CALLS = <<'EOS';
bool    <phrase> ILIKE <like_pattern>
bool    <phrase> NOT ILIKE <like_pattern>
bool    <phrase>::varchar ILIKE <like_pattern>
bool    <phrase> ILIKE '%' || <fragment> || '%'
bool    <phrase> ILIKE <like_pattern> ESCAPE <escape_character>
bool    <phrase> ILIKE ANY (ARRAY[<like_pattern>, <like_pattern>])
bool    <padded_phrase> ILIKE <like_pattern>
bool    <phrase> LIKE <like_pattern>
bool    <phrase> NOT LIKE <like_pattern>
bool    <phrase> LIKE <like_pattern> ESCAPE <escape_character>
bool    <padded_phrase> LIKE <like_pattern>
bool    lower(<phrase>) LIKE <like_pattern>
bool    lower(<phrase>) LIKE lower(<like_pattern>)
bool    lower(<phrase>) NOT LIKE lower(<like_pattern>)
bool    upper(<phrase>) LIKE upper(<like_pattern>)
bool    lower(<phrase>) = lower(<phrase>)
bool    starts_with(<phrase>, <fragment>)
bool    <phrase> ^@ <fragment>
phrase  lower(<phrase>)
phrase  upper(<phrase>)
phrase  lower(<padded_phrase>)
phrase  initcap(<phrase>)
phrase  casefold(<phrase>)
phrase  split_part(<phrase>, <delimiter>, <field_number>)
phrase  split_part(<phrase>, <fragment>, <field_number>)
phrase  left(<phrase>, <character_offset>)
phrase  right(<phrase>, <character_offset>)
phrase  substr(<phrase>, <character_offset>)
phrase  substr(<phrase>, <character_offset>, <character_count>)
phrase  substring(<phrase> FROM <character_offset> FOR <character_count>)
phrase  trim(<phrase>)
phrase  ltrim(<phrase>)
phrase  rtrim(<phrase>)
phrase  btrim(<phrase>, <fragment>)
phrase  ltrim(<phrase>, <fragment>)
phrase  rtrim(<phrase>, <fragment>)
phrase  replace(<phrase>, <fragment>, <fragment>)
phrase  replace(<phrase>, <delimiter>, '')
phrase  translate(<phrase>, <fragment>, <fragment>)
phrase  <phrase> || <phrase>
phrase  <phrase> || <delimiter> || <character_offset>
phrase  <padded_phrase> || <fragment>
phrase  concat(<phrase>, <character_offset>, <padded_phrase>)
phrase  concat_ws(<delimiter>, <phrase>, <fragment>, <character_count>)
phrase  md5(<phrase>)
phrase  reverse(<phrase>)
phrase  repeat(<fragment>, <character_count>)
phrase  lpad(<phrase>, <character_count>, <fragment>)
phrase  rpad(<phrase>, <character_count>)
phrase  <phrase>::varchar(5)
phrase  nullif(<phrase>, <phrase>)
phrase  greatest(<phrase>, <phrase>)
phrase  (string_to_array(<phrase>, <delimiter>))[<field_number>]
int4    position(<fragment> IN <phrase>)
int4    strpos(<phrase>, <fragment>)
int4    strpos(lower(<phrase>), lower(<fragment>))
int4    length(<phrase>)
int4    length(<padded_phrase>)
int4    octet_length(<phrase>)
int4    ascii(<phrase>)
EOS

1;
