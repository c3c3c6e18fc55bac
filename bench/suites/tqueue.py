"""The queues that carry rows from parallel workers to their leader."""

from dataclasses import replace

from ..model import Case, Dataset, Suite, Sweep
from ..sql import numbers
from ..tpc.data import TPCH
from ..workloads.query import Query, SlowlyRead
from ..workloads.tpc import Answered

SETTINGS = {
    "jit": "off",
    "autovacuum": "off",
    "synchronize_seqscans": "off",
    "parallel_setup_cost": "0",
    "parallel_tuple_cost": "0",
    "cpu_tuple_cost": "1",
    "min_parallel_table_scan_size": "0",
    "min_parallel_index_scan_size": "0",
}
BY_INDEX = {"enable_seqscan": "off", "enable_bitmapscan": "off", "enable_sort": "off"}
# The rows that share a key.  At 56 bytes each, a worker's share is far above 64 kB, and below work_mem.
RUN = 50_000


def table(name: str, columns: str, rows: int, index: str = "") -> Dataset:
    source = f"SELECT {columns} FROM {numbers(rows)}"
    sql = [
        f"CREATE UNLOGGED TABLE {name} WITH (parallel_workers = 8) AS {source}",
        *([index] if index else []),
        f"VACUUM (FREEZE, ANALYZE) {name}",
    ]
    return Dataset(f"{rows:,} rows into {name}", sql, settings=SETTINGS, prewarm=True)


def ties(rows: int) -> Dataset:
    return table("ties", f"n / {RUN} AS key, n, md5(n::text) AS note", rows, "CREATE INDEX ON ties (key)")


def narrow(rows: int) -> Dataset:
    return table("narrow", "n, n % 1000 AS class", rows, "CREATE UNIQUE INDEX ON narrow (n)")


def small(_: int) -> Dataset:
    return table("small", "n, repeat(md5(n::text), 4) AS note", 5000)


def shipments(scale: float) -> Dataset:
    more = [
        "CREATE INDEX ON lineitem (l_shipmode)",
        # It has no combine function, so the rows cross the queues before they are summed.
        "CREATE AGGREGATE public.sum(integer) (SFUNC = int4_sum, STYPE = bigint, PARALLEL = SAFE)",
    ]
    return TPCH.create_dataset(scale, SETTINGS, more, tables=["orders", "lineitem"])


def q12(scale: float) -> Query:
    sql, answer = TPCH.get_query(12, scale)
    plan = ["GroupAggregate", "Gather Merge", "Nested Loop", "Parallel Index Scan"]
    off = {f"enable_{method}": "off" for method in ("hashagg", "hashjoin", "mergejoin")}
    settings = {**BY_INDEX, **off, "search_path": "public, pg_catalog"}
    return Answered(sql, plan, workers=4, settings=settings, answer=answer)


def padded(width: int) -> Query:
    """CASE keeps the constant below the Gather."""
    sql = f"SELECT n, CASE WHEN n > 0 THEN repeat('x', {width}) END FROM narrow"
    return replace(GATHER, sql=sql, plan=[*GATHER.plan, "CASE"], leader_scans=False)


TIES = Query(
    "SELECT key, n, note FROM ties WHERE md5(note) > '1' ORDER BY key",
    ["Gather Merge", "Parallel Index Scan"],
    workers=4,
    discard=True,
    ordered_by="key",
    settings=BY_INDEX,
)
GATHER = Query("SELECT * FROM narrow", ["Gather\n", "Parallel Seq Scan"], workers=1, discard=True)
UNIQUE = Query(
    "SELECT n FROM narrow ORDER BY n",
    ["Gather Merge", "Parallel Index Only Scan"],
    workers=1,
    discard=True,
    ordered_by="n",
    settings=BY_INDEX,
)
AGGREGATE = Query("SELECT sum(class) FROM narrow", ["Gather\n", "Partial Aggregate"], workers=2)
TINY = Query("SELECT * FROM small WHERE n = 42", GATHER.plan, workers=2)
WIDE = Query("SELECT repeat(note, 800) FROM small", [*GATHER.plan, "repeat("], workers=1, discard=True)
LIMIT = Query("SELECT class FROM narrow WHERE class = 7 LIMIT 10", ["Limit", *GATHER.plan], workers=2)
SLOW = SlowlyRead("SELECT repeat(note, 16) FROM small", WIDE.plan, workers=2)

TIED_ROW_COUNT = 500_000
TIED_ROWS = Sweep("rows", [TIED_ROW_COUNT], [500_000, 2_000_000], least=10_000)
ROW_COUNT = 10_000_000
ROWS = Sweep("rows", [ROW_COUNT], least=10_000)
SWEPT_ROWS = replace(ROWS, full=[1_000_000, 5_000_000, 10_000_000])
WORKERS = Sweep("workers", [1, 2, 4], [1, 2, 3, 4, 6])
WIDTHS = Sweep("width", [8, 64, 512, 4096], [8, 32, 128, 512, 2048, 8192], pattern="{} bytes")
WORK_MEM = Sweep(
    "work-mem", [64, 512, 4096], [64, 256, 1024, 4096, 16384], least=64, pattern="work_mem {} kB"
)

CASES = [
    Case("merge-ties", "Gather Merge on ties, 4 workers and leader", ties, lambda _: TIES, TIED_ROWS),
    Case(
        "merge-ties-2",
        "Gather Merge on ties, 2 workers",
        ties,
        lambda _: replace(TIES, workers=2, leader_scans=False),
        TIED_ROWS,
    ),
    Case("gather", "Gather, 1 worker", narrow, lambda _: replace(GATHER, leader_scans=False), SWEPT_ROWS),
    Case(
        "gather-2",
        "Gather, 2 workers",
        narrow,
        lambda _: replace(GATHER, workers=2, leader_scans=False),
        ROWS,
    ),
    Case("gather-leader", "Gather, 1 worker and leader", narrow, lambda _: GATHER, ROWS),
    Case("merge-unique", "Gather Merge on a unique key", narrow, lambda _: UNIQUE, ROWS),
    Case("partial-aggregate", "Partial aggregate", narrow, lambda _: AGGREGATE, ROWS),
    Case("limit-10", "LIMIT 10 over Gather", narrow, lambda _: LIMIT, ROWS),
    Case("tiny-result", "One row through Gather", small, lambda _: TINY),
    Case("wide-rows", "Rows of 100 kB through Gather", small, lambda _: replace(WIDE, leader_scans=False)),
    Case("slow-client", "Gather to a slow client", small, lambda _: SLOW),
    Case("gather-width", "Gather, 1 worker", lambda _: narrow(1_000_000), padded, WIDTHS, heavy=True),
    Case(
        "gather-workers",
        "Gather",
        lambda _: narrow(ROW_COUNT),
        lambda workers: replace(GATHER, workers=workers, leader_scans=False),
        WORKERS,
        heavy=True,
    ),
    Case(
        "merge-workers",
        "Gather Merge on ties",
        lambda _: ties(TIED_ROW_COUNT),
        lambda workers: replace(TIES, workers=workers),
        WORKERS,
        heavy=True,
    ),
    Case(
        "merge-work-mem",
        "Gather Merge on ties, 4 workers and leader",
        lambda _: ties(TIED_ROW_COUNT),
        lambda kilobytes: replace(TIES, settings={**BY_INDEX, "work_mem": f"{kilobytes}kB"}),
        WORK_MEM,
        heavy=True,
    ),
    Case(
        "merge-q12",
        "TPC-H Q12 under Gather Merge, 4 workers and leader",
        shipments,
        q12,
        TPCH.sweep,
        needs_duckdb=True,
        heavy=True,
    ),
]

SUITE = Suite(
    "tqueue",
    series="tqueue",
    cases=CASES,
    note="To get these plans, the parallel costs and size thresholds are 0, and cpu_tuple_cost is 1.",
)
