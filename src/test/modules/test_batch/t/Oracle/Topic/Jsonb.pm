
# Copyright (c) 2027, PostgreSQL Global Development Group

# jsonb operators and functions, and casts of their results.  See Oracle::Topic.

package Oracle::Topic::Jsonb;

use strict;
use warnings FATAL => 'all';

use Oracle::Locale;
use Oracle::Random;
use Oracle::Topic::Text;
use Oracle::Types;

# Objects store their keys by length and then bytewise.
my @keys = ('', qw(a b ab kind count price flag note tags nested));
my @scalars = (
	qw(null true false 0 1 1.0 1.50 -7 1e3 0.000 12345678901234567890.5),
	qw("" "ab" "null" "1" "true" "a\"b\\\\c\n"));

sub _make_string
{
	my ($profile) = @_;
	return '"' . Oracle::Topic::Text::draw_word($profile) . '"';
}

sub _format_object
{
	my (%fields) = @_;
	return
	  '{' . join(', ', map { qq{"$_": $fields{$_}} } sort keys %fields) . '}';
}

sub _make_array
{
	my ($profile, $depth) = @_;
	return
		'['
	  . join(', ', draw_list(0, 4, sub { _make_json($profile, $depth - 1) }))
	  . ']';
}

sub _make_json
{
	my ($profile, $depth) = @_;
	my $make_field =
	  sub { draw_item(qw(a b ab)), _make_json($profile, $depth - 1) };

	return call_weighted(
		3 => sub { draw_item(@scalars) },
		2 => sub { _make_string($profile) },
		$depth > 0 ? 2 : 0,
		sub { _make_array($profile, $depth) },
		$depth > 0 ? 4 : 0,
		sub { _format_object(draw_list(0, 3, $make_field)) });
}

# An object whose fields have fixed types, unless they are null or absent.  The
# profile's long is the percentage that need TOAST, and the percentage with more
# than 32 keys, beyond which an entry holds an offset instead of a length.
sub _make_record
{
	my ($number, $profile) = @_;
	my %fields = (
		kind => _make_string($profile),
		count => draw_item($number % 12 - 3, '"' . $number % 12 . '"'),
		price => draw_item($number % 9, "$number.5", '2.50', '-0.004', '1e2'),
		flag => draw_item(qw(true false)),
		note => draw_item(@scalars),
		tags => '['
		  . join(', ', draw_list(0, 3, sub { draw_item(qw("a" "b" "ab" 1)) }))
		  . ']',
		nested => _make_json($profile, 2),
		a => _make_json($profile, 1));

	foreach my $key (sort keys %fields)
	{
		$fields{$key} = 'null' if draw_boolean(6);
		delete $fields{$key} if draw_boolean(15);
	}
	if ($profile->{long})
	{
		$fields{b} = '"' . 'filler ' x 350 . '"'
		  if draw_boolean($profile->{long});
		$fields{"k$_"} = $_ for draw_boolean($profile->{long}) ? 1 .. 70 : ();
		$fields{ draw_encodable('ab', "\x{e9}", "\x{3042}") } = 1;
	}
	return _format_object(%fields);
}

sub _make_document
{
	my ($number, $profile) = @_;
	return draw_boolean(65) ? _make_record(@_) : _make_json($profile, 2);
}

define_types(
	jsonb => {
		ordinary => \&_make_document,
		special => [ @scalars, qw({} [] [[]] [null] {"a":null}) ],
		columns => [
			{ non_ascii => 10 },
			{ long => 3, modifier => ' STORAGE EXTERNAL' }
		]
	},
	json_record => {
		sql_type => 'jsonb',
		ordinary => \&_make_record,
		special => ['{}'],
		extreme => [
			'{"count": "x", "price": "1", "flag": 2, "tags": 1}',
			'{"count": 3000000000, "price": 1e400, "flag": [], "tags": {}}',
			'{"count": 1.5, "price": true, "flag": "maybe", "tags": "a"}'
		],
		columns => [ { non_ascii => 10, long => 3 } ]
	},
	json_array => {
		sql_type => 'jsonb',
		ordinary => sub { _make_array($_[1], 1) },
		extreme => [qw(1 null {})]
	},
	json_fragment => define_list(
		'jsonb',
		[
			qw({} [] 1 1.0 null "a" "ab" [1] ["ab"] [null] [[]] [{}] {"flag":true}),
			qw({"flag":false} {"kind":"ab"} {"kind":null} {"price":2.5} {"tags":[]}),
			qw({"tags":["a"]} {"tags":"a"} {"nested":{}} {"nested":{"a":{}}}),
			qw({"a":null} {"count":1} {"k40":40}),
			'{"tags":["b","a","b"]}',
			'{"flag":true,"tags":[1]}'
		]),
	json_key => {
		sql_type => 'text',
		ordinary => sub { draw_item(@keys) },
		special => [qw(k1 k33 k70 missing 0 -1 Kind)]
	},
	json_index => define_list('int4', [ 0, 0, 1, 2, 5, -1, -2, -2147483648 ]),
	json_path => define_list(
		'text[]',
		[
			map { "{$_}" } '', qw(kind note count tags nested 0 NULL),
			'tags,0', 'tags,-1',
			'tags,+1', 'tags,a',
			'tags," 1"', 'tags,"1 "',
			'tags,""', 'tags,99999999999',
			'nested,a', 'nested,b',
			'nested,0', 'nested,a,b',
			'a,ab', 'kind,0',
			'a,NULL'
		]),
	json_keys => define_list(
		'text[]',
		[
			'{}', '{a}',
			'{a,b}', '{kind,flag}',
			'{NULL}', '{note,NULL}',
			'{missing,tags}', '{{a,kind},{ab,count}}'
		]));

our $CALLS = <<'EOS';
jsonb    <jsonb> -> <json_key>
jsonb    <jsonb> -> <json_index>
jsonb    <json_array> -> <json_index>
jsonb    <json_record> -> 'nested'
jsonb    <json_record> -> 'nested' -> 'a'
jsonb    <jsonb> #> <json_path>
jsonb    (<jsonb>)[<json_key>]
jsonb    (<json_array>)[<json_index>]
jsonb    (<json_record>)['tags'][<json_index>]
jsonb    (<json_record>)['nested'][<json_key>]
jsonb    jsonb_extract_path(<jsonb>, 'nested', <json_key>)
jsonb    <jsonb> || <json_fragment>
jsonb    <json_record> - <json_key>
jsonb    coalesce(nullif(<jsonb> -> <json_key>, 'null'), <json_fragment>)
phrase   <jsonb> ->> <json_key>
phrase   <json_record> ->> <json_key>
phrase   <json_record> ->> 'kind'
phrase   <json_record> ->> 'note'
phrase   <jsonb> ->> <json_index>
phrase   <json_array> ->> <json_index>
phrase   <json_record> -> 'tags' ->> <json_index>
phrase   <jsonb> #>> <json_path>
phrase   <json_record> #>> <json_path>
phrase   jsonb_extract_path_text(<jsonb>, <json_key>)
phrase   (<jsonb> -> <json_key>)::text
phrase   <jsonb>::json ->> <json_key>
phrase   lower(<json_record> ->> 'kind')
phrase   jsonb_typeof(<jsonb>)
phrase   jsonb_typeof(<jsonb> -> <json_key>)
bool     <jsonb> @> <json_fragment>
bool     <json_record> @> <json_fragment>
bool     <json_array> @> <json_fragment>
bool     <jsonb> @> <jsonb>
bool     <json_record> -> 'tags' @> <json_fragment>
bool     <json_fragment> <@ <jsonb>
bool     <jsonb> <@ <json_fragment>
bool     <jsonb> ? <json_key>
bool     <json_record> -> 'tags' ? <json_key>
bool     <jsonb> ?| <json_keys>
bool     <jsonb> ?& <json_keys>
bool     <jsonb> -> <json_key> = 'null'
bool     <jsonb> -> <json_key> IS NULL
bool     <jsonb> ->> <json_key> IS NULL
bool     <json_record> -> 'price' = '2.5'
bool     <json_record> ->> 'price' = '2.50'
bool     <json_record> ->> 'kind' ILIKE '%s%'
bool     <jsonb> @? '$.tags[*] ? (@ == "a")'
bool     (<json_record> -> 'flag')::bool
bool     (<json_record> ->> 'flag')::bool
int4     jsonb_array_length(<json_array>)
int4     jsonb_array_length(nullif(<json_record> -> 'tags', 'null'))
int2     (<json_record> ->> 'count')::int2
int4     (<json_record> ->> 'count')::int4
int8     (<json_record> #>> '{count}')::int8
int2     (<json_record> -> 'price')::int2
int4     (<json_record> -> 'price')::int4
int8     (<json_record>)['price']::int8
numeric  (<json_record> -> 'price')::numeric
numeric  (<json_record> ->> 'price')::numeric
numeric  (<json_record> ->> 'price')::numeric(8, 2)
float4   (<json_record> -> 'price')::float4
float8   (<json_record> -> 'price')::float8
float8   (<json_record> ->> 'price')::float8
EOS

1;
