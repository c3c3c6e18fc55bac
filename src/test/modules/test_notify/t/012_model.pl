
# Copyright (c) 2027, PostgreSQL Global Development Group

# Check the model in wakeup.pml with spin, and that each mutation breaks it.

use strict;
use warnings FATAL => 'all';

use Cwd qw(abs_path);
use File::Copy;
use PostgreSQL::Test::Utils;
use Test::More;

# spin turns the model into a C program, and compiles that with gcc.
for my $program ([ 'spin', '-V' ], [ 'gcc', '--version' ])
{
	plan skip_all => "this test needs $program->[0]"
	  unless eval { run_log($program) };
}

my $model = abs_path('wakeup.pml');
my $home = abs_path('.');
my $scratch = PostgreSQL::Test::Utils::tempdir;

sub check
{
	my (@options) = @_;

	copy($model, "$scratch/wakeup.pml") or die "could not copy $model: $!";
	chdir $scratch or die "could not enter $scratch: $!";
	my ($stdout, $stderr) =
	  run_command([ 'spin', @options, '-run', '-w22', 'wakeup.pml' ]);
	chdir $home or die "could not enter $home: $!";

	return "$stdout\n$stderr";
}

my $result = check();
like($result, qr/errors: 0$/m, 'the model has no counterexample');
unlike($result, qr/Search not completed|too small/, '... in a full search');

for my $mutation (
	qw(NO_GENERATION SKIP_STAGED WAKE_WITH_CAS IDLE_BEFORE_FLUSH NO_SIGNAL
	NO_OWN_DOUBT SWEEP_KEEPS_GENERATION PAUSE_BEFORE_FLUSH))
{
	like(
		check("-D$mutation"),
		qr/assertion violated/,
		"$mutation gives a counterexample");
}

done_testing();
