
# Copyright (c) 2027, PostgreSQL Global Development Group

# Batching changes nothing that can be observed.  Each round makes a random
# schema and random queries, runs them without batching and then with it, and
# compares the outcomes.  These variables change the run:
#
#   PG_TEST_BATCH_SEED      the first round's seed; each round adds one
#   PG_TEST_BATCH_ROUNDS    the number of rounds
#   PG_TEST_BATCH_CASES     the number of cases in a round; only in the first
#                           250 are plans and statistics compared too
#   PG_TEST_BATCH_TOPICS    "all", or a list such as "text,regex": generate only
#                           cases that call the functions of these topics (see
#                           Oracle::Topic), as every third case does by default
#   PG_TEST_BATCH_ENCODING  the server encoding, by default UTF8
#   PG_TEST_BATCH_REFEREE   the prefix of another installation, such as one
#                           without batching, to take the expected results
#                           from; it must agree with this one on assertions,
#                           which change where hash tables spill
#
# Only a referee can show a change in a function that the interpreter calls too.
#
# The queries that were compared are listed in oracle_compared.sql, beside the
# logs.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use Encode qw(encode_utf8);
use Oracle::Cluster;
use Oracle::Compare;
use Oracle::Locale;
use Oracle::Query;
use Oracle::Schema;
use Oracle::Topic;
use Oracle::Transcript;
use PostgreSQL::Test::Utils;
use Test::More;

my $first_seed = $ENV{PG_TEST_BATCH_SEED} // 1;
my $rounds = $ENV{PG_TEST_BATCH_ROUNDS} // 3;
my $encoding = $ENV{PG_TEST_BATCH_ENCODING} // 'UTF8';
my $inspected_per_round = 250;
my $cases_per_round = $ENV{PG_TEST_BATCH_CASES} // 300;
my $referee = $ENV{PG_TEST_BATCH_REFEREE};
my $only_topics = $ENV{PG_TEST_BATCH_TOPICS};
my @topics =
  $only_topics && $only_topics ne 'all'
  ? split(/,/, $only_topics)
  : @Oracle::Topic::NAMES;

sub write_file
{
	my ($name, $text) = @_;
	my $file = "$PostgreSQL::Test::Utils::log_path/$name";

	unlink $file;
	append_to_file($file, encode_utf8($text));
	return $file;
}

my ($reference, %runs) = Oracle::Cluster::start_runs($encoding);
my @nodes = ($runs{off}{node}, $referee ? $reference->{node} : ());

$_->safe_psql('oracle', $Oracle::Schema::COMMON) for @nodes;

# The runs to compare with the reference.  Against a referee the modes
# alternate, since a new query finds more than an old one in another mode.
sub get_trials
{
	my ($seed) = @_;
	my @modes = qw(off eager on eager on eager);

	return @runs{ $referee ? $modes[ $seed % @modes ] : qw(eager on) };
}

# Use the letters and collations that this encoding and these builds have.
Oracle::Locale::probe_servers(@nodes);
Oracle::Topic::exclude_calls(qr/casefold/) if $encoding ne 'UTF8';
push @Oracle::Types::letters,
  Oracle::Locale::filter_encodable(map { chr } 0xE9,
	0xDF, 0x416, 0x3042, 0x1F418);
push @Oracle::Expr::collations,
  grep { /^(builtin|icu|caseless)$/ }
  @Oracle::Locale::deterministic_collations,
  @Oracle::Locale::nondeterministic_collations;

# Every run starts from new tables, as queries set hint bits and change rows.
sub collect_outcomes
{
	my ($run, $schema, $queries) = @_;
	my ($status, undef, $errors) = Oracle::Transcript::run_psql($run->{node},
		$schema, $run->{settings}, '--set' => 'ON_ERROR_STOP=1');

	die "could not load $schema: $errors" if $status;
	return Oracle::Transcript::run_script($run->{node}, $queries,
		$run->{settings}, $run->{options});
}

# For each thing that should be common, how often it happened and could have.
my %event_counts;
my %modes_run;

my @source_types = (
	'Index Scan',
	'Index Only Scan',
	'CTE Scan',
	'Function Scan',
	'Subquery Scan',
	'Result',
	'Gather',
	'Sort');

sub count_event
{
	my ($event, $happened) = @_;

	$event_counts{$event}[0] += $happened ? 1 : 0;
	$event_counts{$event}[1]++;
	return;
}

sub is_top_n_sort
{
	my ($plan) = @_;
	return ($plan->{'Sort Method'} // '') eq 'top-N heapsort';
}

sub get_filtered_scans
{
	my ($outcome) = @_;
	return
	  grep { $_->{'Relation Name'} && $_->{Filter} } @{ $outcome->{nodes} };
}

sub is_selective
{
	my ($plan) = @_;
	return $plan->{'Actual Rows'} > 0
	  && $plan->{'Rows Removed by Filter'} > 0;
}

# Returns "<type> inputs" if $plan has one of @source_types and returns
# at least 10 rows a loop to a node that can consume batches.
sub get_source_name
{
	my ($plan) = @_;
	my ($type, $parent) = @$plan{ 'Node Type', 'parent' };

	return unless grep { $_ eq $type } @source_types;
	return if $plan->{'Actual Rows'} < 10 || is_top_n_sort($plan);
	return if !$parent || $plan->{'Parent Relationship'} !~ /Outer|Subquery/;

	# A Subquery Scan only passes batches on.
	$parent = $parent->{parent} if $parent->{'Node Type'} eq 'Subquery Scan';
	return
	  unless $parent
	  && ( $parent->{'Node Type'} eq 'Hash Join'
		|| ($parent->{Strategy} // '') =~ /Plain|Hashed/
		|| is_top_n_sort($parent));
	return "$type inputs";
}

sub count_topic_events
{
	my ($case, $outcome, $error) = @_;
	my ($topic, $style) = @$case{qw(topic style)};

	count_event("$topic cases succeed", !$error);
	count_event('topic cases are valid SQL',
		!$error || $error !~ /^ERROR:  42/);
	count_event(
		'topic cases raise a data exception',
		$error && $error =~ /^ERROR:  22/);
	count_event('topic cases that guard failing calls succeed', !$error)
	  if $case->{scope_class} eq 'Oracle::GuardedExpr';
	count_event('topic cases with a LIMIT near a failing row succeed',
		!$error)
	  if $case->{kind} =~ /limit/;
	count_event('topic cases that change a parameter succeed', !$error)
	  if $style->{parameter};
	return if $error;

	count_event(
		"$topic cases return a value other than NULL or 0",
		scalar grep { !/^(\(null\)|0|)$/ } split /[|\n]/,
		$outcome->{rows}, 50);
	count_event("$topic filters pass some rows and reject others",
		is_selective($_))
	  for get_filtered_scans($outcome);
	return;
}

sub count_case_events
{
	my ($case, $outcome) = @_;
	my ($error) = $outcome->{messages} =~ /^(ERROR:.*)/m;

	return count_topic_events($case, $outcome, $error) if $case->{topic};

	count_event('cases succeed', !$error);
	count_event('cases raise a data exception',
		$error && $error =~ /^ERROR:  22/);
	count_event('cases meant to spill do',
		Oracle::Compare::has_spilled($outcome))
	  if $case->{kind} =~ /spill/ && $case->{inspected};
	count_event('filters pass some rows and reject others', is_selective($_))
	  for get_filtered_scans($outcome);
	count_event('cases raise a notice and then an error',
		scalar $outcome->{messages} =~ /^NOTICE:.*^ERROR:/ms);
	return unless @{ $outcome->{nodes} };

	my %sources =
	  map { $_ => 1 } map { get_source_name($_) } @{ $outcome->{nodes} };
	count_event("plans have $_ inputs", $sources{"$_ inputs"})
	  for @source_types;

	my $strategies = join ' ',
	  map { $_->{Strategy} // () } @{ $outcome->{nodes} };
	count_event(
		'plans have hashed grouping sets',
		$case->{text} =~ /ROLLUP|CUBE|GROUPING SETS/
		  && $strategies =~ /Hashed|Mixed/ ? 1 : 0);
	count_event('plans have sorted grouping', scalar $strategies =~ /Sorted/);
	count_event(
		'plans have a hashed subquery',
		scalar grep { ($_->{Filter} // '') =~ /hashed SubPlan/ }
		  @{ $outcome->{nodes} });
	return;
}

sub count_batching_events
{
	my ($mode, $case, $outcome) = @_;
	my $plans = $case->{topic} ? "$case->{topic} plans" : 'plans';

	$modes_run{$mode} = 1;
	count_event("$plans have a batched node when $mode",
		scalar grep { $_->{'Batched Rows'} } @{ $outcome->{nodes} })
	  if @{ $outcome->{nodes} };
	return if $case->{topic};

	foreach my $plan (grep { $_->{'Actual Loops'} } @{ $outcome->{nodes} })
	{
		count_event("$_ are batched when $mode", $plan->{'Batched Rows'})
		  for get_source_name($plan);

		my $type = $plan->{'Node Type'};
		my $event =
			$type eq 'Aggregate' ? lc "$plan->{Strategy} aggregates"
		  : is_top_n_sort($plan) ? 'top-N sorts'
		  : $type eq 'Hash Join' ? 'hash joins'
		  : $type =~ /Scan/ && $plan->{Filter} ? lc "${type}s with filters"
		  :                                      next;

		count_event(
			"$event are batched when $mode",
			($plan->{'Batched Rows'} // 0) > 0);
		count_event(
			"nodes leave rows undecided when $mode",
			($plan->{'Undecided Rows'} // 0) > 0);
		count_event(
			"nodes are not batched when $mode",
			!(($plan->{'Batched Rows'} // 0) > 0));
	}
	return;
}

# Returns whether all runs agreed.  If not, the round's files are kept.
sub run_round
{
	my ($seed) = @_;
	my @trials = get_trials($seed);

	# Unless it is eager, a scan starts to batch only after 500 rows.
	my $rows = (grep { $_->{name} eq 'on' } @trials) ? 600 : 200;

	srand $seed;
	my ($tables, $definition) =
	  Oracle::Schema::generate_schema($rows, @topics);
	my @cases = map {
		Oracle::Query::generate_case($tables,
			  $only_topics ? $topics[ $_ % @topics ]
			: $_ % 3 == 0  ? $topics[ $_ / 3 % @topics ]
			:                undef)
	} 1 .. $cases_per_round;

	$cases[$_]{inspected} = $_ < $inspected_per_round && !$cases[$_]{workers}
	  for 0 .. $#cases;

	my $schema = write_file("oracle_${seed}_schema.sql", $definition);
	my $queries = write_file("oracle_${seed}_queries.sql",
		Oracle::Transcript::make_script(@cases));
	my @expected = collect_outcomes($reference, $schema, $queries);

	die
	  "seed $seed: $reference->{name} stopped in case $#expected of $queries"
	  if @expected != @cases;
	count_case_events($cases[$_], $expected[$_]) for 0 .. $#cases;
	count_batching_events('off', $cases[$_], $expected[$_])
	  for $referee ? () : 0 .. $#cases;

	foreach my $run (@trials)
	{
		my @got = collect_outcomes($run, $schema, $queries);
		my $report = '';

		foreach my $i (0 .. $#cases)
		{
			my $difference =
			  Oracle::Compare::find_difference($cases[$i], $expected[$i],
				$got[$i])
			  or next;

			$report =
				"PG_TEST_BATCH_SEED=$seed PG_TEST_BATCH_ENCODING=$encoding "
			  . "PG_TEST_BATCH_CASES=$cases_per_round"
			  . ($only_topics ? " PG_TEST_BATCH_TOPICS=$only_topics" : '')
			  . ($referee     ? " PG_TEST_BATCH_REFEREE=$referee\n"  : "\n")
			  . "schema: $schema\ncase $i of $queries:\n"
			  . encode_utf8(join ";\n",
				Oracle::Transcript::get_statements($cases[$i]), '')
			  . $difference;
			last;
		}
		if (!ok(!$report,
				"seed $seed: $run->{name} agrees with $reference->{name}"))
		{
			diag $report;
			return 0;
		}
		count_batching_events($run->{name}, $cases[$_], $got[$_])
		  for 0 .. $#cases;
	}
	unlink map { ($_, "$_.stdout", "$_.stderr") } $schema, $queries;
	append_to_file(
		"$PostgreSQL::Test::Utils::log_path/oracle_compared.sql",
		encode_utf8(join '', map { "$_->{text};\n" } @cases));
	return 1;
}

foreach my $seed ($first_seed .. $first_seed + $rounds - 1)
{
	next if run_round($seed);
	done_testing();
	exit;
}

# Agreement proves little unless the queries did some work, and in batches.
note "$event_counts{$_}[0] of $event_counts{$_}[1] $_"
  for sort keys %event_counts;
my @floors = (
	[ 75, 'cases succeed' ],
	[ 1, 'cases raise a data exception' ],
	[ 0.5, 'cases raise a notice and then an error' ],
	(map { [ 0.3, "plans have $_ inputs" ] } @source_types),
	[ 0.5, 'plans have hashed grouping sets' ],
	[ 1, 'plans have sorted grouping' ],
	[ 0.5, 'plans have a hashed subquery' ],
	[ 15, 'cases meant to spill do' ],
	[ 45, 'filters pass some rows and reject others' ],
	[ 100, 'nodes are not batched when off' ],
	[ 40, 'seq scans with filters are batched when eager' ],
	[ 20, 'bitmap heap scans with filters are batched when eager' ],
	[ 20, 'tid range scans with filters are batched when eager' ],
	[ 20, 'sample scans with filters are batched when eager' ],
	[ 35, 'plain aggregates are batched when eager' ],
	[ 40, 'hashed aggregates are batched when eager' ],
	[ 35, 'hash joins are batched when eager' ],
	[ 50, 'top-N sorts are batched when eager' ],
	[ 2, 'nodes leave rows undecided when eager' ],
	[ 15, 'seq scans with filters are batched when on' ],
	[ 10, 'plain aggregates are batched when on' ],
	[ 10, 'hashed aggregates are batched when on' ]);

# Nodes that pass batches to their parents.  Gather does so only with workers,
# and the plans of such cases are not inspected.
my @source_floors = (
	[ 30, 'Index Scan inputs are batched when eager' ],
	[ 30, 'Index Only Scan inputs are batched when eager' ],
	[ 30, 'CTE Scan inputs are batched when eager' ],
	[ 30, 'Function Scan inputs are batched when eager' ],
	[ 30, 'Subquery Scan inputs are batched when eager' ],
	[ 30, 'Result inputs are batched when eager' ],
	[ 30, 'Sort inputs are batched when eager' ]);

my @topic_floors = (
	[ 99, 'topic cases are valid SQL' ],
	[ 1, 'topic cases raise a data exception' ],
	[ 70, 'topic cases that guard failing calls succeed' ],
	[ 50, 'topic cases with a LIMIT near a failing row succeed' ],
	(   map  { [ 50, 'topic cases that change a parameter succeed' ] }
		grep { $_ eq 'date' } @topics),
	map {
		(   [ 65, "$_ cases succeed" ],
			[ 65, "$_ cases return a value other than NULL or 0" ],
			[ 35, "$_ filters pass some rows and reject others" ],
			[ 40, "$_ plans have a batched node when eager" ])
	} @topics);

foreach
  my $floor (@topic_floors, $only_topics ? () : (@floors, @source_floors))
{
	my ($percent, $event) = @$floor;
	my ($happened, $possible) = @{ $event_counts{$event} // [ 0, 1 ] };

	next if $event =~ /when (\w+)$/ && !$modes_run{$1};
	cmp_ok(100 * $happened / $possible,
		'>=', $percent, "at least $percent% of $event");
}

done_testing();
