"""Sending a statement as an application does: unprepared, with all of its rows going to the client."""

import hashlib
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass

from pgstack.process import Failure

from ..model import Sample, Workload
from ..target import Target
from .query import TIME, repeat_for_trial


@dataclass(frozen=True)
class Answer:
    """The rows that a statement returned, in the server's text format."""

    # The rows returned, or else those written.
    row_count: int
    # Independent of the order of the rows.
    content_digest: str
    order_digest: str


def time_statement(target: Target, sql: str, is_copy: bool) -> float:
    """Returns the milliseconds until the client has all the rows, which it does not decode."""
    started = time.perf_counter()
    with target.session.cursor() as cursor:
        if is_copy:
            with cursor.copy(sql) as copy:
                for _ in copy:
                    pass
        else:
            cursor.execute(sql)
        return 1000 * (time.perf_counter() - started)


def _hash_rows(rows: Iterator[bytes]) -> Answer:
    row_count, content, order = 0, 0, hashlib.blake2b(digest_size=8)
    for row in rows:
        digest = hashlib.blake2b(row, digest_size=8).digest()
        row_count += 1
        content += int.from_bytes(digest)
        order.update(digest)
    return Answer(row_count, f"{content % 2**64:016x}", order.hexdigest())


def fetch_answer(target: Target, sql: str, is_copy: bool) -> Answer:
    with target.session.cursor() as cursor:
        if is_copy:
            with cursor.copy(sql) as copy:
                return _hash_rows(map(bytes, copy))
        result = cursor.execute(sql).pgresult
        assert result is not None
        if not result.ntuples:
            return Answer(result.command_tuples or 0, "", "")
        columns = range(result.nfields)
        rows = ([result.get_value(row, column) for column in columns] for row in range(result.ntuples))
        return _hash_rows(repr(row).encode() for row in rows)


@dataclass(frozen=True)
class ApplicationStatement(Workload):
    """The rows of `sql` must not depend on the plan.  A final ORDER BY must be a total order."""

    sql: str
    # The table that `sql` creates.  Its rows are the answer, and it is dropped after each execution.
    created_table: str | None = None

    @property
    def is_copy(self) -> bool:
        return self.sql.startswith("COPY")

    @property
    def is_ordered(self) -> bool:
        return "ORDER BY" in self.sql.rpartition(")")[2]

    def _drop_created_table(self, target: Target) -> None:
        if self.created_table:
            target.rows(f"DROP TABLE {self.created_table}")

    def check(self, target: Target) -> str:
        answer = fetch_answer(target, self.sql, self.is_copy)
        if self.created_table:
            answer = fetch_answer(target, f"TABLE {self.created_table}", is_copy=False)
        self._drop_created_table(target)
        if not answer.row_count:
            raise Failure("the statement returned no rows, so there is no answer to compare")
        return f"{answer.row_count} {answer.order_digest if self.is_ordered else answer.content_digest}"

    def measure(self, target: Target, seconds: int) -> Sample:
        times = []
        for _ in repeat_for_trial(seconds):
            times.append(time_statement(target, self.sql, self.is_copy))
            self._drop_created_table(target)
        return {TIME: statistics.median(times)}
