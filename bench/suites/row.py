"""Work that is done a row at a time: deforming, numeric arithmetic and sorts."""

from ..model import Case, Suite, Sweep
from ..workloads.query import ALL_ROWS, Query
from .everyday import NET, sales
from .scan import MILLION

# The LIMIT keeps batches from reaching the aggregate.
SINGLY = f"(SELECT quantity, price, discount FROM sales LIMIT {ALL_ROWS}) s"
SORTED = "SELECT status, country, customer, email, placed, price FROM sales ORDER BY "


def case(name: str, title: str, sql: str, plan: str, work_mem: str = "256MB") -> Case:
    query = Query(sql, [plan], discard=True, settings={"work_mem": work_mem, "enable_hashagg": "off"})
    return Case(name, title, sales, lambda _: query, Sweep("rows", [MILLION], least=10_000), heavy=True)


CASES = [
    case("deform", "The last of 16 columns", "SELECT barcode FROM sales", "Seq Scan"),
    case("numerics", "Numeric arithmetic", f"SELECT max({NET}) FROM {SINGLY}", "Limit"),
    case("sort-ties", "Sorted on keys with few values", SORTED + "status, country, customer", "Sort"),
    case("sort-spill", "The same on disk", SORTED + "status, country, customer", "Sort", "4MB"),
    case("sort-text", "A key with few values, then text", SORTED + "status, email", "Sort"),
    case("sort-unique", "Sorted on a key with no ties", SORTED + "placed, email", "Sort"),
    case("count-distinct", "count(DISTINCT) of text", "SELECT count(DISTINCT coupon) FROM sales", "Sort"),
]

SUITE = Suite("row", series="row", cases=CASES, note="Serial plans, JIT off, all data in shared_buffers.")
