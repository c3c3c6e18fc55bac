
# Copyright (c) 2027, PostgreSQL Global Development Group

# The catalog of built-in functions and operators under test.
#
# A topic is a module in Oracle/Topic.  It defines the types of its arguments
# (see Oracle::Types), and lists its calls in $CALLS, one a line:
#
#   phrase  split_part(<phrase>, <delimiter>, <field_number>)
#
# The first word is the type of the result, and the rest is a template, in which
# each <type> stands for an argument.  A call should succeed on the ordinary and
# special values of its arguments' types.  Values on which it may fail are
# "extreme", so a function with a restricted domain needs a type for it.
#
# Each topic has a table, with columns for all those types.  In a template,
# @table is its name, and t is its alias.

package Oracle::Topic;

use strict;
use warnings FATAL => 'all';

use Oracle::Topic::Container;
use Oracle::Topic::Date;
use Oracle::Topic::Jsonb;
use Oracle::Topic::Number;
use Oracle::Topic::Regex;
use Oracle::Topic::Text;

# Returns a hash of type, template and argument_types for each line of $text.
sub _parse_calls
{
	my ($text) = @_;

	return map {
		my ($type, $template) = split ' ', $_, 2;
		+{
			type => $type,
			template => $template,
			argument_types => [ $template =~ /<(\w+)>/g ]
		};
	} grep { /\S/ } split /\n/, $text;
}

my %calls = (
	container => [ _parse_calls($Oracle::Topic::Container::CALLS) ],
	date => [ _parse_calls($Oracle::Topic::Date::CALLS) ],
	jsonb => [ _parse_calls($Oracle::Topic::Jsonb::CALLS) ],
	number => [ _parse_calls($Oracle::Topic::Number::CALLS) ],
	regex => [ _parse_calls($Oracle::Topic::Regex::CALLS) ],
	text => [ _parse_calls($Oracle::Topic::Text::CALLS) ]);

our @NAMES = sort keys %calls;

# Removes the calls whose templates match $pattern.
sub exclude_calls
{
	my ($pattern) = @_;

	@$_ = grep { $_->{template} !~ $pattern } @$_ for values %calls;
	return;
}

sub get_calls
{
	my ($topic) = @_;
	return @{ $calls{$topic} // die "unknown topic \"$topic\"" };
}

1;
