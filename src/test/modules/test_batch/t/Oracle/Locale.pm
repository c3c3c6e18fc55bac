
# Copyright (c) 2027, PostgreSQL Global Development Group

# The characters, collations and locales that all servers under test support.
# They depend on the server encoding, the builds and the host.

package Oracle::Locale;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use Oracle::Random;

our @EXPORT = qw(draw_encodable);

# probe_servers() adds to these.
our @deterministic_collations = ('"C"');
our @nondeterministic_collations;
our @time_locales = ('C');
my %is_encodable;

# Among them are letters whose other case has a different length in bytes or
# characters, is ASCII, or depends on the language or on the position in a word.
my @characters = map { chr } 0xA0, 0xB5, 0xC4, 0xC9, 0xDF, 0xE4, 0xE9, 0xFF,
  0x130, 0x131, 0x17F, 0x1C5, 0x23A, 0x301, 0x307, 0x39F, 0x3A3, 0x3BF, 0x3C2,
  0x3C3, 0x416, 0x436, 0x663, 0x1E9E, 0x212A, 0x3042, 0xFB01, 0xFF21, 0x1F418;

my @libc_locales = qw(C.utf8 de_DE.utf8 en_US.utf8 tr_TR.utf8);
my %collation_definitions = (
	builtin => "provider = builtin, locale = 'C.UTF-8'",
	builtin_c => "provider = builtin, locale = 'C'",
	builtin_full => "provider = builtin, locale = 'PG_UNICODE_FAST'",
	icu => "provider = icu, locale = 'und'",
	icu_de => "provider = icu, locale = 'de'",
	icu_tr => "provider = icu, locale = 'tr'",
	caseless =>
	  "provider = icu, locale = '\@colStrength=primary', deterministic = false",
	caseless_tr =>
	  "provider = icu, locale = 'tr\@colStrength=secondary', deterministic = false",
	map { ('libc_' . lc s/[._].*//r, "provider = libc, locale = '$_'") }
	  @libc_locales);

# Returns the @items for which $make_sql's statement succeeds on all @$nodes.
sub _filter_supported
{
	my ($nodes, $make_sql, @items) = @_;

	foreach my $node (@$nodes)
	{
		my $script = join '',
		  map { $make_sql->($_) . ";\n\\echo failed :ERROR\n" } @items;
		my (undef, $stdout) =
		  $node->psql('oracle', $script, on_error_stop => 0);
		my @failed = $stdout =~ /^failed (\w+)/mg;

		die "could not probe @items: $stdout" if @failed != @items;
		@items = @items[ grep { $failed[$_] eq 'false' } 0 .. $#items ];
	}
	return @items;
}

# Also creates the collations.
sub probe_servers
{
	my (@nodes) = @_;
	my @collations = _filter_supported(
		\@nodes,
		sub { "CREATE COLLATION $_[0] ($collation_definitions{$_[0]})" },
		sort keys %collation_definitions);

	push @deterministic_collations, grep    { !/caseless/ } @collations;
	push @nondeterministic_collations, grep { /caseless/ } @collations;
	push @time_locales,
	  _filter_supported(
		\@nodes,
		sub { "SET lc_time = '$_[0]' \\; SELECT to_char(now(), 'TMMonth')" },
		@libc_locales);
	$is_encodable{$_} = 1
	  for _filter_supported(\@nodes,
		sub { sprintf q{SELECT length(U&'\\+%06X')}, ord $_[0] },
		@characters);
	return;
}

# The @strings that the server encoding can represent.
sub filter_encodable
{
	my (@strings) = @_;
	return grep {
		!grep { !$is_encodable{$_} }
		  /[^[:ascii:]]/g
	} @strings;
}

# One of @strings, of which at least one must be ASCII.
sub draw_encodable
{
	my (@strings) = @_;
	my $string = draw_item(@strings);

	$string = draw_item(@strings) until filter_encodable($string);
	return $string;
}

1;
