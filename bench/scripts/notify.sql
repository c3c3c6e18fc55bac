-- pgbench -n -f notify.sql -c 64 -j 2 -T 10
NOTIFY channel_1;
