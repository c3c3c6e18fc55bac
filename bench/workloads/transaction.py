"""Timing a statement that needs others before or after it, in a transaction that is rolled back."""

import contextlib
import hashlib
import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pgstack.process import Failure

from ..model import Sample, Workload
from ..target import Target
from .query import TIME, repeat_for_trial
from .statement import fetch_answer, time_statement


@dataclass(frozen=True)
class Transaction(Workload):
    """The rows of each statement are compared in any order, and must not depend on the plan."""

    # Not timed.
    setup: Sequence[str]
    # "{number}" is replaced by the number of the execution, from 1.
    sql: str
    # The executions are sent in one message, so that round trips do not dominate the time.
    execution_count: int = 1
    # Runs after `sql`, untimed.  Its rows are part of the answer.
    verification_query: str | None = None
    # A regular expression that must match in the output of EXPLAIN for `sql`.
    expected_plan: str | None = None

    def _list_executions(self) -> list[str]:
        return [self.sql.replace("{number}", str(number + 1)) for number in range(self.execution_count)]

    @contextlib.contextmanager
    def _begin_transaction(self, target: Target) -> Iterator[None]:
        with target.session.transaction(force_rollback=True):
            # A rollback does not remove prepared statements.
            for statement in ("DEALLOCATE ALL", *self.setup):
                target.rows(statement)
            yield

    def check(self, target: Target) -> str:
        statements = self._list_executions()
        if self.verification_query:
            statements.append(self.verification_query)
        with self._begin_transaction(target):
            if self.expected_plan:
                plan = "\n".join(line for (line,) in target.rows(f"EXPLAIN (COSTS OFF) {statements[0]}"))
                if not re.search(self.expected_plan, plan):
                    raise Failure(f"the plan should match {self.expected_plan!r}, but it is\n{plan}")
            answers = [fetch_answer(target, statement, is_copy=False) for statement in statements]
        if not all(answer.row_count for answer in answers):
            raise Failure("a statement returned no rows, so there is no answer to compare")
        digest = hashlib.blake2b(
            " ".join(answer.content_digest for answer in answers).encode(), digest_size=8
        )
        return f"{sum(answer.row_count for answer in answers)} {digest.hexdigest()}"

    def measure(self, target: Target, seconds: int) -> Sample:
        sql = ";".join(self._list_executions())
        times = []
        for _ in repeat_for_trial(seconds):
            with self._begin_transaction(target):
                times.append(time_statement(target, sql, is_copy=False))
        return {TIME: statistics.median(times)}
