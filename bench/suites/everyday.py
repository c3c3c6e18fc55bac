"""Everyday filters and aggregates, over a wide table with text, NULLs and numerics."""

from ..model import Case, Dataset, Suite, Sweep
from ..sql import numbers
from ..workloads.query import Query
from .scan import MILLION, SETTINGS


def draw(salt: int, below: int) -> str:
    """A number that looks random, and is the same on every install."""
    return f"((hashint4extended(n, {salt}) & 2147483647) % {below})::integer"


def one_of(salt: int, words: str) -> str:
    choices = words.split()
    return f"('{{{','.join(choices)}}}'::text[])[1 + {draw(salt, len(choices))}]"


CUSTOMER_COUNT = 20_000
COLUMNS = {
    "email text": f"'user' || {draw(1, 200_000)} || '@' || {one_of(2, 'example.com example.org mail.test')}",
    "id bigint": "n",
    "token uuid": "md5(n::text)::uuid",
    "customer integer": draw(3, CUSTOMER_COUNT),
    "status varchar(12)": one_of(4, "new paid paid shipped shipped shipped returned cancelled"),
    "country char(2)": one_of(5, "US US US DE DE FR GB JP BR IN CA NULL"),
    "coupon text": f"CASE WHEN {draw(6, 5)} = 0 THEN 'SAVE' || {draw(7, 40)} END",
    "placed timestamptz": "timestamptz '2024-01-01 UTC' + " + f"{draw(8, 730 * 86400)} * interval '1 s'",
    "shipped date": f"CASE WHEN {draw(9, 4)} > 0 THEN date '2024-01-01' + {draw(10, 730)} END",
    "note text": f"CASE WHEN {draw(11, 3)} > 0 THEN concat_ws(' ', left(md5(n::text), {draw(12, 32)}),"
    f" {one_of(13, 'urgent fragile gift repeat bulk')}, 'order, to be left at the door') END",
    "quantity smallint": f"1 + {draw(14, 20)}",
    "price numeric(10, 2)": f"{draw(15, 50_000)} / 100.0",
    "discount numeric(4, 2)": f"nullif({draw(16, 6)}, 0) * 0.05",
    "weight float8": f"nullif({draw(17, 5000)}, 0) / 97.0",
    "express boolean": f"{draw(18, 10)} = 0",
    "barcode numeric": "1e40 + n",
}


def sales(rows: int) -> Dataset:
    sql = [
        f"CREATE UNLOGGED TABLE sales ({', '.join(COLUMNS)})",
        f"INSERT INTO sales SELECT {', '.join(COLUMNS.values())} FROM {numbers(rows)}",
        "VACUUM (FREEZE, ANALYZE) sales",
    ]
    return Dataset(f"{rows:,} sales", sql, settings=SETTINGS, prewarm=True)


def case(name: str, title: str, targets: str, rest: str, group: str | None = "everyday") -> Case:
    plan = ["HashAggregate", "Seq Scan"] if "GROUP BY" in rest else ["Seq Scan"]
    query = Query(f"SELECT {targets} FROM sales {rest}", plan, settings={"work_mem": "64MB"})
    return Case(name, title, sales, lambda _: query, Sweep("rows", [MILLION], least=10_000), group=group)


NET = "quantity * price * (1 - coalesce(discount, 0))"
IN_2025 = "placed >= '2025-01-01 UTC' AND placed < '2026-01-01 UTC'"
SPILLING_JOIN = Query(
    "SELECT max(a.note), max(b.note) FROM sales a JOIN sales b ON a.id = b.id + 1 WHERE b.express",
    ["Hash Join"],
    settings={"work_mem": "1MB", "enable_mergejoin": "off"},
)

CASES = [
    case("text-equal", "Text equality", "count(*)", "WHERE status = 'returned'"),
    case("like", "LIKE", "count(*)", "WHERE note LIKE '%urgent%' AND email LIKE '%.org'"),
    case("in-list", "IN and a boolean", "avg(weight)", "WHERE country IN ('DE', 'FR', 'GB') AND NOT express"),
    case("nulls", "NULL tests", "count(*), count(note)", "WHERE shipped IS NULL OR coupon IS NOT NULL"),
    case("find-rows", "A few whole rows", "*", "WHERE customer = 4242 OR token = md5('77')::uuid"),
    case("revenue", "Numeric arithmetic in a time range", f"sum({NET})", f"WHERE {IN_2025}"),
    case(
        "statistics",
        "Statistics of several columns",
        "min(price), max(price), avg(quantity), stddev(weight), max(shipped), bool_or(express)",
        "",
    ),
    case(
        "conditional",
        "FILTER and CASE",
        "count(*) FILTER (WHERE express), sum(CASE WHEN status = 'paid' THEN price ELSE 0 END)",
        "WHERE price BETWEEN 10 AND 400",
    ),
    case("by-text", "Grouped by two text keys", "country, status, count(*), sum(price)", "GROUP BY 1, 2"),
    case("by-customer", "20,000 groups", "customer, sum(quantity), max(placed)", "GROUP BY 1"),
    Case(
        "join-spill",
        "A hash join that spills",
        sales,
        lambda _: SPILLING_JOIN,
        Sweep("rows", [MILLION], least=10_000),
        heavy=True,
    ),
    case("no-kernel", "Filter with no kernel", "count(*)", "WHERE hashint8(id) > 0", group=None),
    case(
        "part-kernel",
        "Filter that passes all, then one with no kernel",
        "count(*)",
        "WHERE id > 0 AND hashint8(id) > 0",
        group=None,
    ),
    case("undecided", "Every row left to the interpreter", "count(*)", "WHERE barcode + 1 > 0", group=None),
]

SUITE = Suite(
    "everyday", series="batch", cases=CASES, note="Serial plans, JIT off, all data in shared_buffers."
)
