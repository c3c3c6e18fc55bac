"""Parallel plans whose first row is all that is wanted."""

from collections.abc import Callable
from dataclasses import replace

from ..model import Case, Dataset, Suite
from ..sql import numbers, partitioned
from ..workloads.query import Query
from . import tqueue

ROWS = 10_000_000
# A hundred rows in a row match, 1% of the way in.
MATCH = ROWS // 100 // 100
COSTLY = f"md5((n / 100)::text) = md5('{MATCH}')"
CHEAP = f"n / 100 = {MATCH}"
BY_SEQ_SCAN = {"enable_indexscan": "off", "enable_indexonlyscan": "off", "enable_bitmapscan": "off"}


def plain(_: int) -> Dataset:
    return tqueue.narrow(ROWS)


def in_partitions(_: int) -> Dataset:
    sql = [
        partitioned("narrow (n integer, class integer)", "n", 4, "WITH (parallel_workers = 8)"),
        f"INSERT INTO narrow SELECT n, n % 1000 FROM {numbers(ROWS)}",
        "VACUUM (FREEZE, ANALYZE) narrow",
    ]
    return replace(plain(0), name=f"{ROWS:,} rows into partitions of narrow", sql=sql)


def first(condition: str) -> Query:
    """Any of the matches may come first, so they all give the same row."""
    sql = f"SELECT n / 100 FROM narrow WHERE {condition} LIMIT 1"
    return Query(sql, ["Limit", *tqueue.GATHER.plan], settings=BY_SEQ_SCAN)


def case(name: str, title: str, query: Query, data: Callable[[int], Dataset] = plain) -> Case:
    return Case(
        name, title, data, lambda workers: replace(query, workers=workers), tqueue.WORKERS, heavy=True
    )


FIRST = first(COSTLY)
EXISTS = replace(
    FIRST, sql=f"SELECT EXISTS (SELECT FROM narrow WHERE {COSTLY})", plan=["InitPlan", *tqueue.GATHER.plan]
)

CASES = [
    replace(
        case("first-match", "LIMIT 1, leader scanning", FIRST),
        sweep=replace(tqueue.WORKERS, default=[2]),
        heavy=False,
    ),
    case("first-match-no-leader", "LIMIT 1, leader not scanning", replace(FIRST, leader_scans=False)),
    case("first-match-cheap", "LIMIT 1 with a cheap filter", first(CHEAP)),
    case(
        "first-match-partitioned",
        "LIMIT 1 over 4 partitions",
        replace(FIRST, plan=[*FIRST.plan[:2], "Append"]),
        in_partitions,
    ),
    case("exists", "EXISTS", EXISTS),
]

SUITE = Suite("limit", series="limit", cases=CASES, note=tqueue.SUITE.note)
