
# Copyright (c) 2027, PostgreSQL Global Development Group

# Backends and parallel workers are cancelled and terminated.

use strict;
use warnings FATAL => 'all';

use Load;
use NotifyClient;
use Test::More;

my $load = Load->new;
my $striker = NotifyClient->new($load->node);

# This runs alongside the clients, and mostly picks those that are at work.  The
# first of each role lives on, so that its memory can be watched.
$striker->query(
	q{
CREATE PROCEDURE strike() LANGUAGE plpgsql AS $$
BEGIN
  FOR i IN 1 .. 10 LOOP
    PERFORM pg_sleep(random() * 0.004), pg_stat_clear_snapshot();
    CONTINUE WHEN random() < 0.7;
    PERFORM CASE WHEN random() < 0.4 AND
                      (application_name !~ '0' OR leader_pid IS NOT NULL)
                 THEN pg_terminate_backend(pid) ELSE pg_cancel_backend(pid) END
      FROM victims
      WHERE random() < CASE WHEN state <> 'active' THEN 0.05
                            WHEN application_name ~ 'reader' THEN 0.1 ELSE 1 END
      LIMIT 1;
  END LOOP;
END $$});

sub strike
{
	$striker->start('CALL strike()');
	return sub { $striker->finish };
}

$load->run(
	strike => \&strike,
	every => 20,
	errors => [
		qr/^writer: ERROR: canceling statement/,
		qr/^reader: ERROR: canceling statement/,
		qr/^subscriber: ERROR: canceling statement/,
		qr/^writer: FATAL: terminating connection/,
		qr/^listener: FATAL: terminating connection/,
		qr/^reader: FATAL: terminating connection/,
		qr/^reader: ERROR: terminating background worker/,
	],
	tolerated => [
		qr/^listener: ERROR: (canceling statement|terminating background)/,
		qr/ERROR: parallel worker failed to initialize/,

		# A backend that cannot write to its client leaves without a word.
		qr/connection lost/,
	],

	# A victim may have gone, and a listener's BEGIN may be cancelled.
	log =>
	  qr/not a PostgreSQL backend|could not send signal|no transaction in progress/
);

done_testing();
