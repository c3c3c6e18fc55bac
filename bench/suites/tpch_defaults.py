"""The 22 queries of TPC-H, with the default settings for planning and execution."""

from ..model import Suite
from .tpch import cases

SUITE = Suite(
    "tpch-defaults",
    series="batch",
    # A query is serial unless it says otherwise.
    cases=cases({"max_parallel_workers_per_gather": "2"}),
    note="Default settings, with parallel query, and JIT in builds with LLVM.  All data in shared_buffers.",
)
