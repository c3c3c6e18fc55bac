-- pgbench -n -f notify-random.sql -D channels=1000 -c 8 -j 2 -T 10
\set number random(1, :channels)
NOTIFY channel_:number;
