"""The 22 queries of TPC-H, on serial plans."""

from collections.abc import Mapping

from ..model import Case, Dataset, Suite
from ..tpc.cases import create_cases
from ..tpc.data import TPCH


def tables(scale: float) -> Dataset:
    return TPCH.create_dataset(
        scale, {"autovacuum": "off"}, ["CREATE INDEX ON lineitem (l_partkey, l_suppkey)"]
    )


def cases(settings: Mapping[str, str]) -> list[Case]:
    return create_cases(TPCH, range(1, 23), tables, settings)


SUITE = Suite(
    "tpch",
    series="batch",
    cases=cases({"jit": "off", "work_mem": "256MB", "synchronize_seqscans": "off"}),
    note="Serial plans, JIT off, work_mem 256 MB, all data in shared_buffers.",
)
