
# Copyright (c) 2027, PostgreSQL Global Development Group

# The queue is too small for how far the slow listener falls behind.  It is
# larger than the ring, so it is in files by the time that it is full.

use strict;
use warnings FATAL => 'all';

use Load;
use Test::More;

Load->new('max_notify_queue_pages = 160')->run(
	errors => [qr/^writer: ERROR: too many notifications in the NOTIFY queue/],
	tolerated => [qr/^subscriber: ERROR: too many notifications/],
	log => qr/NOTIFY queue is \d+% full/);

done_testing();
