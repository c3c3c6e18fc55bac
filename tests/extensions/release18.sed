# The sources were written for PostgreSQL 17, and do not compile against stock 18 without these.
s/vacuum_delay_point()/vacuum_delay_point(false)/
s/\([a-z]*->tupdesc\)->attrs\[0\]\./TupleDescAttr(\1, 0)->/
s/\(PortalRun(.*isTopLevel,\) true,/\1/
s/int16\(\s*btstrategy;\)/CompareType\1/
