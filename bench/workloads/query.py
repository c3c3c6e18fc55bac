"""Timing one query, serial or parallel."""

import re
import statistics
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pgstack.process import Failure

from ..model import Metric, Sample, Workload
from ..target import Target

TIME = Metric("time", "ms", "lower")
SERIAL_TIME = Metric("time of the serial plan", "ms", "lower")
PEAK_MEMORY = Metric("peak memory", "MB", "lower")
CORES = Metric("CPU use", "cores", None)

# More rows than any query returns.
ALL_ROWS = 10**15
# A query is repeated for this part of --seconds.
REPEAT_FOR = 0.25


def repeat_for_trial(seconds: int) -> Iterator[None]:
    """Yields once, and again until REPEAT_FOR of `seconds` has elapsed."""
    deadline = time.perf_counter() + seconds * REPEAT_FOR
    yield
    while time.perf_counter() < deadline:
        yield


def digest_query(sql: str, ordered_by: str | None = None) -> str:
    """The LIMIT keeps the aggregates above any Gather, so that every row passes through its queues."""
    order = f"hash_record_extended(ROW(q.{ordered_by}), row_number() OVER ())" if ordered_by else "0"
    rows = f"SELECT * FROM ({sql}) unlimited LIMIT {ALL_ROWS}"
    hashes = f"SELECT hash_record_extended(q, 0) AS content, {order} AS place FROM ({rows}) q"
    return f"SELECT concat_ws(' ', count(*), bit_xor(place), sum(content)) FROM ({hashes}) hashes"


@dataclass(frozen=True)
class Query(Workload):
    sql: str
    # Must appear, in this order, in the output of EXPLAIN VERBOSE.
    plan: Sequence[str]
    workers: int = 0
    leader_scans: bool = True
    # Skip all the rows with OFFSET, so that none goes to the client.
    discard: bool = False
    # A column whose order is part of the result.
    ordered_by: str | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    # Queries that must return true once this one has run.
    requires: Sequence[str] = ()

    @property
    def _timed(self) -> str:
        return f"{self.sql} OFFSET {ALL_ROWS}" if self.discard else self.sql

    def _prepare(self, target: Target, sql: str, workers: int) -> str:
        """Returns the plan."""
        target.rows("DISCARD ALL")
        for name, value in {"max_parallel_workers_per_gather": workers, **self.settings}.items():
            target.rows(f"SELECT set_config('{name}', '{value}', false)")
        target.rows(f"PREPARE query AS {sql}")
        plan = _explain(target, "VERBOSE")
        # Only now that the plan is cached: the planner sees no gain in one worker without the leader.
        target.rows(f"SET parallel_leader_participation = {self.leader_scans}")
        return plan

    def _assert_plan(self, plan: str, *more: str) -> None:
        for wanted in (self.plan, more):
            if not re.search(".*".join(map(re.escape, wanted)), plan, re.DOTALL):
                raise Failure(f"the plan should have {', then '.join(map(repr, wanted))}, but it is\n{plan}")

    def _digest(self, target: Target) -> str:
        self._assert_plan(self._prepare(target, digest_query(self.sql, self.ordered_by), self.workers))
        return str(target.value("EXECUTE query"))

    def check(self, target: Target) -> str:
        digest = self._digest(target)
        if self.workers:
            self._prepare(target, self._timed, self.workers)
            self._assert_plan(_explain(target, "VERBOSE, ANALYZE, TIMING OFF"), f"Launched: {self.workers}")
        for condition in self.requires:
            if not target.value(condition):
                raise Failure(f"this should be true, and is not: {condition}")
        return digest

    def _execute(self, target: Target) -> None:
        target.session.execute("EXECUTE query")

    def _repeat(self, target: Target, seconds: int) -> list[float]:
        times = []
        for _ in repeat_for_trial(seconds):
            started = time.perf_counter()
            self._execute(target)
            times.append(time.perf_counter() - started)
        return times

    def measure(self, target: Target, seconds: int) -> Sample:
        self._assert_plan(self._prepare(target, self._timed, self.workers))
        cpu = target.cpu_seconds()
        times = self._repeat(target, seconds)
        sample = {TIME: 1000 * statistics.median(times)}
        if self.workers:
            sample[CORES] = (target.cpu_seconds() - cpu) / sum(times)
            self._prepare(target, self._timed, 0)
            sample[SERIAL_TIME] = 1000 * statistics.median(self._repeat(target, seconds))
        return sample


@dataclass(frozen=True)
class SlowlyRead(Query):
    """The client pauses for a millisecond after every so many rows."""

    pause_every: int = 20

    def _execute(self, target: Target) -> None:
        for number, _ in enumerate(target.session.cursor().stream("EXECUTE query"), 1):
            if number % self.pause_every == 0:
                time.sleep(0.001)


@dataclass(frozen=True)
class QueryWithMemory(Query):
    """Also reports the peak resident memory of a new backend that runs the query."""

    def measure(self, target: Target, seconds: int) -> Sample:
        target.close()
        sample = super().measure(target, seconds)
        return {**sample, PEAK_MEMORY: target.get_peak_memory_mb()}


def _explain(target: Target, options: str) -> str:
    lines = target.rows(f"EXPLAIN ({options}, COSTS OFF) EXECUTE query")
    return "\n".join(line.partition(" (actual ")[0] for (line,) in lines)
