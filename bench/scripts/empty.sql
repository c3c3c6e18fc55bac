-- pgbench -n -f empty.sql -c 64 -j 2 -T 10
;
