-- With -C, each transaction connects, listens and leaves.
-- pgbench -n -f listen.sql -C -c 2 -j 2 -T 10
LISTEN channel_1;
