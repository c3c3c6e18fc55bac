
# Copyright (c) 2027, PostgreSQL Global Development Group

# Calls that change a configuration parameter in mid-query.

package Oracle::Setting;

use strict;
use warnings FATAL => 'all';

use Oracle::Random;

# set_parameter_<position>() changes a parameter on one id in each period, and
# returns true.  Its cost determines its position in a qual.
my %costs = (first => 0.1, middle => 2.5, last => 1000);
our $FUNCTIONS = join '', map {
	sprintf q{
CREATE FUNCTION set_parameter_%s(name text, choices text[], id int, period int)
  RETURNS bool LANGUAGE plpgsql COST %s AS $$
BEGIN
  RETURN CASE WHEN id %% period = 1 THEN
    set_config(name, choices[id / period %% cardinality(choices) + 1], true) <> ''
    ELSE true END;
END $$;}, $_, $costs{$_}
} sort keys %costs;

# A call that cycles parameter $name through @values, as the int4 expression
# $id increases.
sub make_setter_call
{
	my ($id, $name, @values) = @_;
	return sprintf "set_parameter_%s('%s', '{%s}', %s, %d)",
	  draw_item(sort keys %costs), $name, join(',', map { qq{"$_"} } @values),
	  $id, draw_item(5, 37, 37, 190);
}

1;
