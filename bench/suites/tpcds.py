"""The queries of TPC-DS, on serial plans."""

from ..model import Dataset, Suite
from ..tpc.cases import create_cases
from ..tpc.data import TPCDS

# Each takes stock minutes at the default scale.
EXCLUDED_QUERIES = (1, 4, 6, 11, 30, 74, 81)
QUERIES = [number for number in range(1, 100) if number not in EXCLUDED_QUERIES]
SETTINGS = {"jit": "off", "work_mem": "64MB", "synchronize_seqscans": "off"}


def create_dataset(scale: float) -> Dataset:
    return TPCDS.create_dataset(scale, {"autovacuum": "off"})


SUITE = Suite(
    "tpcds",
    series="batch",
    cases=create_cases(TPCDS, QUERIES, create_dataset, SETTINGS),
    note="Serial plans, JIT off, work_mem 64 MB, all data in shared_buffers.",
)
