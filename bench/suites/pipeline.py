"""Plans in which batches must pass from node to node, or past a function that has no kernel."""

from dataclasses import replace

from ..model import Case, Dataset, Suite, Sweep
from ..sql import numbers
from ..workloads.query import Query
from .everyday import CUSTOMER_COUNT, draw, sales
from .scan import MILLION

# These call cheap C functions, as an extension's would, and their OIDs can never have a kernel.
USER_DEFINED_FUNCTIONS = [
    """CREATE FUNCTION is_finite(timestamptz) RETURNS boolean
        LANGUAGE internal IMMUTABLE STRICT AS 'timestamp_finite'""",
    """CREATE FUNCTION xor_step(integer, integer) RETURNS integer
        LANGUAGE internal IMMUTABLE STRICT AS 'int4xor'""",
    "CREATE AGGREGATE checksum(integer) (SFUNC = xor_step, STYPE = integer)",
]


def create_dataset(row_count: int) -> Dataset:
    base = sales(row_count)
    sql = [
        *base.sql,
        *USER_DEFINED_FUNCTIONS,
        "CREATE INDEX ON sales (id)",
        "CREATE INDEX ON sales (placed) INCLUDE (quantity, price)",
        f"""CREATE UNLOGGED TABLE segments AS
            SELECT n % {CUSTOMER_COUNT} AS customer, {draw(1, 50)} AS segment
            FROM {numbers(4 * CUSTOMER_COUNT)}""",
        "VACUUM (FREEZE, ANALYZE) segments",
    ]
    return replace(base, name=f"{base.name}, with indexes", sql=sql)


def create_case(name: str, title: str, sql: str, plan: list[str], **settings: str) -> Case:
    """`sql` may refer to {quarter}, which is a quarter of the number of rows."""

    def create_query(row_count: int) -> Query:
        return Query(sql.format(quarter=row_count // 4), plan, settings={"work_mem": "64MB", **settings})

    return Case(
        name, title, create_dataset, create_query, Sweep("rows", [MILLION], least=100_000), heavy=True
    )


GROUPED = "SELECT status, count(*), sum(price){} FROM sales WHERE {} GROUP BY 1"
# The planner keeps clauses of equal cost in their written order.
FILTER = "quantity > 2 AND price < 450"
BY_INDEX = {"enable_seqscan": "off", "enable_bitmapscan": "off"}

CASES = [
    create_case(
        "all-kernels", "A filtered, grouped aggregate", GROUPED.format("", FILTER), ["HashAggregate"]
    ),
    create_case(
        "extra-clause-first",
        "A clause with no kernel, before the others",
        GROUPED.format("", f"is_finite(placed) AND {FILTER}"),
        ["HashAggregate", "Filter", "is_finite", "quantity", "price"],
    ),
    create_case(
        "extra-clause-last",
        "A clause with no kernel, after the others",
        GROUPED.format("", f"{FILTER} AND is_finite(placed)"),
        ["HashAggregate", "Filter", "quantity", "price", "is_finite"],
    ),
    create_case(
        "extra-aggregate",
        "One more aggregate, with no kernel",
        GROUPED.format(", checksum(customer)", FILTER),
        ["HashAggregate"],
    ),
    create_case(
        "index-range",
        "Aggregates over an index range",
        "SELECT count(*), sum(price), avg(quantity) FROM sales WHERE id > {quarter} AND id <= 2 * {quarter}",
        ["Aggregate", "Index Scan"],
        **BY_INDEX,
    ),
    create_case(
        "index-only-range",
        "Aggregates over an index-only range",
        """SELECT count(*), sum(price), avg(quantity) FROM sales
            WHERE placed >= '2025-01-01 UTC' AND placed < '2025-07-02 12:00 UTC'""",
        ["Aggregate", "Index Only Scan"],
        **BY_INDEX,
    ),
    create_case(
        "cte-twice",
        "Aggregates over a CTE that is read twice",
        """WITH kept AS (SELECT status, quantity, price FROM sales WHERE NOT express)
            SELECT status, count(*), sum(quantity) FROM kept
            WHERE price > (SELECT avg(price) FROM kept) GROUP BY 1""",
        ["HashAggregate", "CTE Scan", "CTE Scan"],
    ),
    create_case(
        "join-four-matches",
        "A hash join with four matches a row, grouped",
        "SELECT segment, count(*), sum(price) FROM sales JOIN segments USING (customer) GROUP BY 1",
        ["HashAggregate", "Hash Join", "Seq Scan on public.sales", "Hash", "Seq Scan on public.segments"],
    ),
]

SUITE = Suite(
    "pipeline",
    series="batch",
    cases=CASES,
    note="Serial plans, JIT off, work_mem 64 MB, all data in shared_buffers.",
)
