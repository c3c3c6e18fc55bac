"""Scans and aggregates over a narrow table."""

from collections.abc import Callable
from dataclasses import replace

from ..model import Case, Dataset, Suite, Sweep
from ..sql import numbers, partitioned
from ..workloads.pgbench import Pgbench, Transactions
from ..workloads.query import Query, QueryWithMemory

SETTINGS = {
    "jit": "off",
    "autovacuum": "off",
    "synchronize_seqscans": "off",
    "max_parallel_workers_per_gather": "0",
}
MILLION = 1_000_000
ROWS = Sweep("rows", [MILLION, 10 * MILLION], [MILLION, 5 * MILLION, 10 * MILLION])
LARGEST = Sweep("rows", [10 * MILLION])
FREEZE = "VACUUM (FREEZE, ANALYZE) t"
FILTERS = {
    "count": ("count(*)", ""),
    "pass-all": ("Filter passes all", " WHERE a > 0"),
    "pass-none": ("Filter passes none", " WHERE a < 0"),
}
SUM = Query("SELECT sum(a) FROM t WHERE c < 3 AND b < 900", ["Aggregate", "Seq Scan"])
GROUPS = Query("SELECT b, count(*), sum(a) FROM t GROUP BY b", ["HashAggregate", "Seq Scan"])
JIT = {"jit": "on", "jit_above_cost": "0"}
BITMAP = Query(
    SUM.sql,
    ["Aggregate", "Bitmap Heap Scan"],
    settings={"enable_seqscan": "off", "enable_indexscan": "off", "work_mem": "64MB"},
)
OUTGROWN = "SELECT pg_relation_size('t') > pg_size_bytes(current_setting('shared_buffers'))"


def create(name: str, rows: int, partitions: int = 0) -> str:
    columns = f"{name} (a integer, b integer, c integer, d integer)"
    table = partitioned(columns, "a", partitions) if partitions else f"CREATE UNLOGGED TABLE {columns}"
    # CREATE TABLE AS would leave empty pages at the end, which are never all-visible.
    return f"{table}; INSERT INTO {name} SELECT n, n % 1000, n % 7, -n FROM {numbers(rows)}"


def state(frozen: bool) -> str:
    return "all-visible" if frozen else "not all-visible"


def cached(rows: int, frozen: bool = True) -> Dataset:
    # Reading the table sets its hint bits.
    settle = [FREEZE] if frozen else ["SELECT count(*) FROM t", "ANALYZE t"]
    sql = ["CREATE EXTENSION pg_visibility", create("t", rows), *settle]
    return Dataset(f"{rows:,} rows, {state(frozen)}", sql, settings=SETTINGS, prewarm=True)


def uncached(rows: int) -> Dataset:
    return replace(cached(rows), name=f"{rows:,} rows, with the default shared_buffers", prewarm=False)


def indexed(rows: int) -> Dataset:
    sql = [create("t", rows), "CREATE INDEX ON t (c)", FREEZE]
    return replace(cached(rows), name=f"{rows:,} rows, with an index", sql=sql)


def in_partitions(rows: int) -> Dataset:
    return replace(cached(rows), name=f"{rows:,} rows, in partitions", sql=[create("t", rows, 16), FREEZE])


def count(name: str, frozen: bool) -> Case:
    title, where = FILTERS[name]
    pages = "pg_relation_size('t') / current_setting('block_size')::integer" if frozen else "0"
    visibility = f"SELECT all_visible = {pages} FROM pg_visibility_map_summary('t')"
    query = Query(f"SELECT count(*) FROM t{where}", ["Aggregate", "Seq Scan"], requires=[visibility])
    return Case(
        name if frozen else f"{name}-unvacuumed",
        f"{title}, {state(frozen)}",
        lambda rows: cached(rows, frozen),
        lambda _: query,
        ROWS,
    )


def aggregation(name: str, title: str, query: Query) -> list[Case]:
    """The query on a cached table, and then in other circumstances."""
    plain = Case(name, title, cached, lambda _: query, LARGEST)

    def variant(suffix: str, how: str, data: Callable[[int], Dataset], changed: Query) -> Case:
        return Case(f"{name}-{suffix}", f"{title}, {how}", data, lambda _: changed, LARGEST, heavy=True)

    parallel = replace(query, plan=["Gather", "Partial", "Parallel Seq Scan"], workers=2)
    return [
        plain,
        variant("uncached", "larger than shared_buffers", uncached, replace(query, requires=[OUTGROWN])),
        variant("parallel", "2 workers and leader", cached, parallel),
        replace(variant("jit", "JIT on", cached, replace(query, settings=JIT)), needs_jit=True),
        variant("partitioned", "16 partitions", in_partitions, replace(query, plan=["Aggregate", "Append"])),
    ]


def small(_: int) -> Dataset:
    sql = [create("t", 100_000), create("tiny", 3), "VACUUM (FREEZE, ANALYZE) t, tiny"]
    settings = {**SETTINGS, "synchronous_commit": "off"}
    return Dataset("the small tables for scan", sql, pgbench_scale=5, settings=settings, prewarm=True)


def rescans(subquery: str) -> Query:
    return Query(f"SELECT sum(({subquery})) FROM t AS driver", ["SubPlan", "Seq Scan"])


def create_parameter_tables(_: int) -> Dataset:
    sql = [
        partitioned("parts (id integer)", "id", 16),
        f"INSERT INTO parts SELECT n % 200 + 1 FROM {numbers(32_000)}",
        f"CREATE UNLOGGED TABLE keys AS SELECT n, n % 20 + 1 AS id, 'k' || n AS label FROM {numbers(200)}",
        "VACUUM (FREEZE, ANALYZE) parts, keys",
    ]
    return Dataset("the tables for large parameters", sql, settings=SETTINGS, prewarm=True)


def create_parameter_case(name: str, title: str, table: str, condition: str, scan_count: int) -> Case:
    """`condition` has an InitPlan, and refers to the number of the scan as g."""
    subquery = f"SELECT count(*) FROM {table} WHERE {condition}"
    sql = f"SELECT sum(({subquery})) FROM generate_series(1, {scan_count}) g"
    query = QueryWithMemory(sql, ["SubPlan", "InitPlan", "Seq Scan"])
    return Case(name, title, create_parameter_tables, lambda _: query)


SELECT_ONLY = Transactions(Pgbench("select-only", 4), reads="TABLE pgbench_accounts")
TPC_B = Transactions(Pgbench("tpcb-like", 4), reset="VACUUM pgbench_branches, pgbench_tellers")
LIMIT_1 = Transactions(Pgbench("limit-1.sql", 4, options=["--protocol=prepared"]), reads="TABLE t LIMIT 1")

CASES = [
    *(count(name, frozen) for frozen in (True, False) for name in FILTERS),
    *aggregation("sum", "sum with a filter", SUM),
    Case("sum-bitmap", "sum with a filter, bitmap scan", indexed, lambda _: BITMAP, LARGEST, heavy=True),
    *aggregation("groups", "1,000 groups", GROUPS),
    Case("select-only", "pgbench select-only", small, lambda _: SELECT_ONLY),
    # After select-only, which needs the installs' accounts to be equal.
    Case("tpc-b", "pgbench TPC-B", small, lambda _: TPC_B),
    Case("limit-1", "LIMIT 1", small, lambda _: LIMIT_1),
    Case(
        "limit-1-rescans",
        "Rescans that stop at the first row",
        small,
        lambda _: rescans("SELECT b FROM t WHERE a <= driver.a LIMIT 1"),
    ),
    Case(
        "tiny-rescans",
        "Rescans of a three-row table",
        small,
        lambda _: rescans("SELECT b FROM tiny WHERE a = driver.c"),
    ),
    create_parameter_case(
        "array-partitions",
        "An array of a million, over 16 partitions",
        "parts",
        "id + g = ANY (ARRAY(SELECT generate_series(1, 1000000)))",
        scan_count=2,
    ),
    create_parameter_case(
        "array-rescans",
        "Rescans with an unchanged array",
        "keys",
        "n <> g AND id = ANY (ARRAY(SELECT generate_series(1, 200000)))",
        scan_count=200,
    ),
    create_parameter_case(
        "text-rescans",
        "Rescans with an unchanged 10 MB text",
        "keys",
        "n <> g AND label <> (SELECT repeat('x', 10000000))",
        scan_count=200,
    ),
]

SUITE = Suite(
    "scan",
    series="batch",
    cases=CASES,
    note="Serial plans, JIT off and all data in shared_buffers, unless the case's name says otherwise.",
)
