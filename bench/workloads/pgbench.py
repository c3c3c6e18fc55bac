"""Running pgbench."""

import contextlib
import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pgstack.process import Failure

from ..model import Metric, Sample, Workload
from ..target import Target
from .query import digest_query

SCRIPTS = Path(__file__).resolve().parents[1] / "scripts"
RATE = Metric("transactions", "1/s", "higher")
# How long a server may take, beyond what was asked of it, before it is taken to be stuck.
PATIENCE = 120


@dataclass(frozen=True)
class Report:
    transactions: int
    # Without the time to connect.
    seconds: float

    @property
    def rate(self) -> float:
        return self.transactions / self.seconds


def parse_report(output: str) -> Report:
    count = re.search(r"^number of transactions actually processed: (\d+)", output, re.MULTILINE)
    rate = re.search(r"^tps = ([\d.]+)", output, re.MULTILINE)
    if not (count and rate and float(rate[1]) > 0):
        raise Failure(f"pgbench finished no transaction; try a higher --seconds.  It said:\n{output}")
    return Report(int(count[1]), int(count[1]) / float(rate[1]))


def _check_exit_status(status: int, stderr: bytes) -> None:
    if status:
        raise Failure(f"pgbench stopped:\n{stderr.decode(errors='replace').rstrip()[-2000:]}")


@dataclass(frozen=True)
class Running:
    child: subprocess.Popen[bytes]
    seconds: int

    def fileno(self) -> int:
        """A pipe that hangs up when pgbench ends."""
        assert self.child.stdout
        return self.child.stdout.fileno()

    def report(self) -> Report:
        try:
            out, err = self.child.communicate(timeout=self.seconds + PATIENCE)
        except subprocess.TimeoutExpired:
            raise Failure(f"pgbench is still running {PATIENCE} s after its time was up") from None
        _check_exit_status(self.child.returncode, err)
        return parse_report(out.decode(errors="replace"))


@dataclass(frozen=True)
class Pgbench:
    # A .sql file, whose path is relative to scripts/, or else one of pgbench's built-in scripts.
    script: str
    clients: int
    variables: Mapping[str, object] = field(default_factory=dict)
    options: Sequence[str] = ()

    def _create_command(self, target: Target, clients: int, *more: str) -> list[str]:
        return [
            str(target.pgbench),
            "--no-vacuum",
            f"--file={SCRIPTS / self.script}" if self.script.endswith(".sql") else f"--builtin={self.script}",
            f"--client={clients}",
            f"--jobs={min(clients, len(os.sched_getaffinity(0)))}",
            *(f"--define={name}={value}" for name, value in self.variables.items()),
            *self.options,
            *more,
        ]

    @contextlib.contextmanager
    def start(self, target: Target, seconds: int, *more: str) -> Iterator[Running]:
        command = self._create_command(target, self.clients, f"--time={seconds}", *more)
        runner = target.create_client_runner()
        with runner.spawn(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            try:
                yield Running(child, seconds)
            finally:
                child.kill()

    def run(self, target: Target, seconds: int, *more: str) -> Report:
        with self.start(target, seconds, *more) as running:
            return running.report()

    def log_one_transaction(self, target: Target) -> None:
        """Run the script once, with its statements going to the server's log."""
        runner = target.create_client_runner().with_env(PGOPTIONS="-c log_statement=all")
        result = runner.attempt(self._create_command(target, 1, "--transactions=1"))
        _check_exit_status(result.returncode, result.stderr)


@dataclass(frozen=True)
class Transactions(Workload):
    load: Pgbench
    # Runs before each trial.
    reset: str | None = None
    # A query for the rows that the script reads, which pgbench itself ignores.
    reads: str | None = None

    def check(self, target: Target) -> str | None:
        return str(target.value(digest_query(self.reads))) if self.reads else None

    def measure(self, target: Target, seconds: int) -> Sample:
        if self.reset:
            target.rows(self.reset)
        return {RATE: self.load.run(target, seconds).rate}
