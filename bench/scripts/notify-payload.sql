-- pgbench -n -f notify-payload.sql -D payload=hello -c 8 -j 2 -T 10
NOTIFY channel_1, ':payload';
