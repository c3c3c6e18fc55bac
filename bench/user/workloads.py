"""Timing a --query file or a --script file."""

import contextlib
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from pgstack.process import Failure

from ..model import Metric, Review, Sample, Workload
from ..servers import blamed
from ..target import Target
from ..workloads.pgbench import RATE, Pgbench
from ..workloads.query import TIME, repeat_for_trial
from ..workloads.statement import time_statement
from .files import LINE_MARKER, Statement, parse_statements
from .review import review_statements
from .session import isolate_changes, run_statements

# Both installs draw the same values in each client.
RANDOM_SEED = "--random-seed=1"


@dataclass(frozen=True)
class QueryFile(Workload):
    name: str
    statements: Sequence[Statement] = field(repr=False)

    def review(self, targets: Sequence[Target]) -> Review:
        return review_statements(targets, self.name, self.statements)

    def _time_file(self, target: Target) -> Sample:
        """The time of the whole file, and of each line on which a statement starts if there are several."""

        def execute(statement: Statement) -> float:
            return time_statement(target, statement.sql, statement.is_copy)

        times = run_statements(target, self.name, self.statements, execute)
        by_line: Sample = defaultdict(float)
        for statement, milliseconds in zip(self.statements, times, strict=True):
            if statement.is_measured:
                by_line[Metric(f"line {statement.line}", "ms", "lower")] += milliseconds
        return {TIME: sum(times), **(by_line if len(by_line) > 1 else {})}

    def measure(self, target: Target, seconds: int) -> Sample:
        samples = [self._time_file(target) for _ in repeat_for_trial(seconds)]
        return {metric: statistics.median(sample[metric] for sample in samples) for metric in samples[0]}


def _read_logged_statements(target: Target, offset: int, prefix: str) -> list[str]:
    """The statements that follow `prefix` in the server's log, from byte `offset` on."""
    with target.server.log.open("rb") as log:
        log.seek(offset)
        text = log.read().decode(errors="replace")
    entries = re.findall(rf"^[^\t\n]*?{prefix}(.*(?:\n\t.*)*)", text, re.MULTILINE)
    return [entry.replace("\n\t", "\n") for entry in entries]


@dataclass(frozen=True)
class ScriptFile(Workload):
    name: str
    # From read_script_file().
    text: str = field(repr=False)
    clients: int

    @contextlib.contextmanager
    def _prepare_pgbench(self, target: Target) -> Iterator[Pgbench]:
        """Isolates the changes of the block, and adds the file and line to a Failure of pgbench."""
        path = target.server.dir / "script.sql"
        path.write_text(self.text, encoding="utf-8")
        log_offset = target.server.log.stat().st_size
        with isolate_changes(target):
            try:
                yield Pgbench(str(path), self.clients, options=[RANDOM_SEED])
            except Failure as error:
                failed = _read_logged_statements(target, log_offset, "STATEMENT:  ")
                marker = LINE_MARKER.search(failed[-1]) if failed else None
                location = f"{self.name}:{marker[1]}" if marker else self.name
                message = LINE_MARKER.sub("", str(error)).replace(str(path), self.name)
                raise Failure(f"{location}: {message}") from error

    def review(self, targets: Sequence[Target]) -> Review:
        """Replays one transaction as pgbench sent it to stock, since pgbench discards the rows."""
        stock = targets[0]
        with blamed(stock, "A script"), self._prepare_pgbench(stock) as pgbench:
            log_offset = stock.server.log.stat().st_size
            pgbench.log_one_transaction(stock)
            logged = _read_logged_statements(stock, log_offset, "LOG:  statement: ")
        statements = [
            replace(statement, line=int(marker[1]))
            for sql in logged
            for statement in parse_statements(self.name, sql)
            if (marker := LINE_MARKER.search(statement.sql) or LINE_MARKER.search(sql))
        ]
        if not any(statement.is_measured for statement in statements):
            return Review([f"{self.name}: not compared, because its first transaction ran no query"], False)
        return review_statements(targets, self.name, statements)

    def measure(self, target: Target, seconds: int) -> Sample:
        with self._prepare_pgbench(target) as pgbench:
            return {RATE: pgbench.run(target, seconds).rate}
