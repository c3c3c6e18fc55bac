"""Timing a query of TPC-H or TPC-DS, and checking its answer."""

import hashlib
from dataclasses import dataclass, field

from pgstack.process import Failure

from ..target import Target
from ..tpc.answers import Rows, difference
from .query import Query


@dataclass(frozen=True)
class Answered(Query):
    # The results describe a workload by its repr, and the text of the TPC's queries is not ours to publish.
    sql: str = field(repr=False)
    answer: Rows = field(default=(), repr=False)

    def _digest(self, target: Target) -> str:
        plan = self._prepare(target, self.sql, self.workers)
        self._assert_plan(plan)
        rows = target.rows("EXECUTE query")
        if problem := difference(self.answer, rows):
            raise Failure(f"the answer is wrong: {problem}")
        lines = [repr(row) for row in rows]
        if "Gather" in plan:  # ties come in any order
            lines.sort()
        return f"{len(rows)} {hashlib.sha256(''.join(lines).encode()).hexdigest()[:16]}"
