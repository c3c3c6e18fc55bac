
# Copyright (c) 2027, PostgreSQL Global Development Group

# Regular expressions, on the strings of Oracle::Topic::Text.  See Oracle::Topic.

package Oracle::Topic::Regex;

use strict;
use warnings FATAL => 'all';

use Oracle::Random;
use Oracle::Topic::Text;
use Oracle::Types;

my @classes = (
	qw(. . \d \w \s \S \W [a-z] [A-Z] [0-9] [^a-z] [a-cI] [[:alpha:]]),
	qw([[:upper:]] [[:lower:]] [[:punct:]] [^[:alnum:]] \x69 i I s k),
	'[^ ]');
my @quantifiers = ('+', '+', '*', '?', '{2}', '{1,3}', '{0}', '+?', '*?');
my @constraints = qw(\m \M \y \Y (?=a) (?!b) (?<=s) (?<!a));

# Part of a word, with its ASCII punctuation escaped.
sub _make_literal
{
	my ($profile) = @_;
	my $word = Oracle::Topic::Text::draw_word($profile);

	$word = substr $word, rand length $word, draw_integer(1, 4)
	  if draw_boolean(65);
	return $word =~ s/([.%_])/\\$1/gr;
}

sub _make_sequence
{
	my ($profile, $depth) = @_;
	my $make_group = sub {
		draw_item('(', '(', '(?:')
		  . join('|',
			draw_list(1, 3, sub { _make_sequence($profile, $depth - 1) }))
		  . draw_item(')', ')', ')', ')?', ')+');
	};
	my $make_atom = sub {
		call_weighted(
			5 => sub { _make_literal($profile) },
			1 => sub { _make_literal($profile) . draw_item(@quantifiers) },
			4 => sub { draw_item(@classes) . draw_item('', @quantifiers) },
			0.5 => sub { draw_item(@constraints) },
			$depth > 0 ? 3 : 0, $make_group);
	};

	return join '', draw_list(1, draw_item(1, 2, 2, 3), $make_atom);
}

# A column has more patterns than the server caches, but repeats them.
sub _make_regex
{
	my ($number, $profile) = @_;
	my $make_branch = sub {
		draw_item('', '', '', '', '^')
		  . _make_sequence($profile, 1)
		  . draw_item('', '', '', '', '$');
	};

	return $profile->{patterns}[$number] //=
	  draw_item(('') x 12, '(?i)', '(?c)', '(?n)', '(?x)') . join '|',
	  draw_list(1, draw_item(1, 1, 3), $make_branch);
}

sub _make_similar_pattern
{
	my (undef, $profile) = @_;
	my $shape =
	  draw_item(qw{%L% L% %L %(L|L)% (L|L)% %L_% %[0-9]+% [a-z]+ %L?L*% _+L%},
		'%\\"L\\"%', '%\\"[a-z]+\\" %');

	return $shape =~ s/L/_make_literal($profile)/ger;
}

define_types(
	regex => {
		sql_type => 'text',
		ordinary => \&_make_regex,
		special => [
			'', '^',
			'$', '^$',
			'.*', 'a|',
			'()', '(.)\\1',
			'(a)|b', 'x*',
			'***=a@b.c', '(?q)b.c',
			'(?b)s\\{2\\}', '(?e)a+',
			'\\Aab', 'c\\Z',
			'^(\\w+) (\\w+)', '@(.*)$',
			'(\\d+)', 's(?#comment)s'
		],
		extreme => [ '(', 'a[', 'ab{2,1}', '*a', 'a\\', '\\9', '[[:none:]]' ],
		columns => [ { spread => 36, non_ascii => 10 } ]
	},
	similar_pattern => {
		sql_type => 'text',
		ordinary => \&_make_similar_pattern,
		special => [ '', '%', '%.%', '%^%' ],
		extreme => [ '%(', '%[a', 'a{2,1}' ],
		columns => [ { non_ascii => 10 } ]
	},
	regex_flags => define_list('text', [ '', qw(i i c n) ], [qw(z iz)]),
	replace_flags => define_list('text', [ '', qw(g g gi i gn) ], ['z']),
	replacement =>
	  define_list('text', [ '', qw(X :id \1 [\&] \2\1 \\\\ \q), 'a\\' ]),
	occurrence => define_list('int4', [ 1, 1, 2, 3 ], [-1]));

our $CALLS = <<'EOS';
bool    <phrase> ~ <regex>
bool    <phrase> ~* <regex>
bool    <phrase> !~ <regex>
bool    <phrase> !~* <regex>
bool    <phrase>::varchar ~ <regex>
bool    <padded_phrase> ~ <regex>
bool    <padded_phrase> ~* <regex>
bool    lower(<phrase>) ~ <regex>
bool    <phrase> ~ ANY (ARRAY[<regex>, <regex>])
bool    <phrase> SIMILAR TO <similar_pattern>
bool    <phrase> NOT SIMILAR TO <similar_pattern>
bool    regexp_like(<phrase>, <regex>)
bool    regexp_like(<phrase>, <regex>, <regex_flags>)
phrase  substring(<phrase> FROM <regex>)
phrase  substring(<phrase> SIMILAR <similar_pattern> ESCAPE '\')
phrase  regexp_replace(<phrase>, <regex>, <replacement>)
phrase  regexp_replace(<phrase>, <regex>, <replacement>, <replace_flags>)
phrase  regexp_replace(<phrase>, <regex>, <replacement>, <occurrence>, <occurrence>)
phrase  regexp_substr(<phrase>, <regex>)
phrase  regexp_substr(<phrase>, <regex>, 1, <occurrence>, <regex_flags>)
phrase  (regexp_match(<phrase>, <regex>))[1]
phrase  regexp_match(<phrase>, <regex>, <regex_flags>)::text
phrase  (regexp_split_to_array(<phrase>, <regex>))[<occurrence>]
int4    regexp_count(<phrase>, <regex>)
int4    regexp_instr(<phrase>, <regex>, <occurrence>)
EOS

1;
