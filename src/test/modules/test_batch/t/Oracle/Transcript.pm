
# Copyright (c) 2027, PostgreSQL Global Development Group

# Runs cases through one psql, and collects what can be observed of each.
#
# The outcome of a case is a hash of:
#
#   rows        the output.  Floats are printed in full, so two that differ in
#               any bit look different, unless both are NaN.
#   messages    notices and errors, with their SQLSTATEs
#
# and, if the case is marked "inspected", which more than doubles its cost:
#
#   statistics  the scans and tuples counted for each table and index
#   nodes       a hash of EXPLAIN ANALYZE's properties for each plan node, with
#               the key "parent" added

package Oracle::Transcript;

use strict;
use warnings FATAL => 'all';

use IPC::Run;

my $prologue = q{\set VERBOSITY verbose
\set SHOW_CONTEXT never
\pset null (null)
SELECT array_agg(oid ORDER BY relname) AS relations FROM pg_class
  WHERE relnamespace = 'oracle'::regnamespace \gset
};

my $statistics = q{SELECT r::regclass, pg_stat_get_xact_numscans(r),
  pg_stat_get_xact_tuples_returned(r), pg_stat_get_xact_tuples_fetched(r)
  FROM unnest(:'relations'::oid[]) r WHERE pg_stat_get_xact_numscans(r) > 0};

# The statements of a case, as one would run them by hand.
sub get_statements
{
	my ($case) = @_;
	return 'BEGIN', @{ $case->{setup} },
	  $case->{query} // @{ $case->{statements} };
}

# Statements that are joined by \; take a single round trip.
sub _format_plain_case
{
	my ($case) = @_;
	return
	  join("\\;\n", get_statements($case), 'COMMIT')
	  . ";\n\\if :ERROR\nROLLBACK;\n\\endif\n";
}

# An index scan that has read ahead of an error can have marked more entries as
# dead, which later scans do not count.  REINDEX makes the runs alike again.
sub _format_inspected_case
{
	my ($case) = @_;
	my $explain =
	  $case->{query}
	  ? 'EXPLAIN (ANALYZE, FORMAT YAML, COSTS OFF, TIMING OFF, '
	  . "BUFFERS OFF :options) $case->{query};\n"
	  : '';

	return
		"SELECT FROM pg_stat_force_next_flush();\n"
	  . join("\\;\n", get_statements($case))
	  . ";\n\\if :ERROR\nROLLBACK;\nREINDEX SCHEMA oracle;\nBEGIN;\n"
	  . "\\else\n\\echo \@part\n$statistics;\n\\echo \@part\n"
	  . "$explain\\endif\nCOMMIT;\n";
}

# A psql script.  The variable "options" adds to EXPLAIN's options.
sub make_script
{
	my (@cases) = @_;
	my $script = $prologue;

	foreach my $number (0 .. $#cases)
	{
		my $case = $cases[$number];

		$script .= "\\echo \@case $number\n\\warn \@case $number\n"
		  . (
			$case->{inspected}
			? _format_inspected_case($case)
			: _format_plain_case($case));
	}
	return $script;
}

# A node's own properties come before those of its children, which are
# indented further.
sub _parse_plan
{
	my ($yaml) = @_;
	my (undef, @texts) = split /^(?=[ -]*Node Type: )/m, $yaml;
	my (@nodes, @ancestors);

	foreach my $text (@texts)
	{
		my $node = { $text =~ /^[ -]*(\w[\w ]*): "?(.*?)"?$/mg };

		$node->{indent} = index $text, 'Node Type';
		pop @ancestors
		  while @ancestors && $ancestors[-1]{indent} >= $node->{indent};
		$node->{parent} = $ancestors[-1];
		push @ancestors, $node;
		push @nodes, $node;
	}
	return \@nodes;
}

# Run a file, and return psql's exit status, stdout and stderr.
sub run_psql
{
	my ($node, $file, $settings, @arguments) = @_;
	my ($stdout, $stderr) = ("$file.stdout", "$file.stderr");

	local %ENV = (%ENV, PGCLIENTENCODING => 'UTF8', PGOPTIONS => $settings);
	IPC::Run::run(
		[
			'psql', '-XAtq', @arguments,
			'--dbname' => $node->connstr('oracle'),
			'--file' => $file
		],
		'>' => $stdout,
		'2>' => $stderr);
	return $?, map { PostgreSQL::Test::Utils::slurp_file($_) } $stdout,
	  $stderr;
}

# The outcomes of a script's cases.  If the server crashes, they end with that
# of the case that it was running.
sub run_script
{
	my ($node, $file, $settings, $options) = @_;
	my (undef, $stdout, $stderr) =
	  run_psql($node, $file, $settings, '--set' => "options=$options");

	$stderr =~ s/^LOCATION: .*\n//mg;
	$stderr =~ s/^psql:\Q$file\E:\d+: //mg;

	my (undef, @outputs) = split /^\@case \d+\n/m, $stdout, -1;
	my ($early, @messages) = split /^\@case \d+\n/m, $stderr, -1;
	die "could not start $file: $early" if $early;

	return map {
		my ($rows, $counters, $plan) = split /^\@part\n/m, $outputs[$_], -1;
		+{
			rows => $rows // '',
			messages => $messages[$_],
			statistics => $counters // '',
			nodes => _parse_plan($plan // '')
		};
	} 0 .. $#outputs;
}

1;
