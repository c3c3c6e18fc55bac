"""What an operator relies on: stored data, faults under load, and growth."""

from .. import host, tap
from . import Run, Suite

PRLIMIT: host.Requirements = {"util-linux": ["prlimit", "--version"]}


def _storage(run: Run) -> None:
    debug = run.build()
    tap.prove(run.tally, debug, "storage", PATCHED=tap.install(debug), STOCK=run.stock().install())


def _faults(run: Run) -> None:
    host.require(PRLIMIT)
    tap.install(debug := run.build())
    tap.prove_together(run.tally, debug, "faults", FAULT_SECONDS="600" if run.long else "10")


def _growth(run: Run) -> None:
    tap.install(debug := run.build())
    tap.prove(run.tally, debug, "growth")


SUITES = [Suite("storage", _storage), Suite("faults", _faults), Suite("growth", _growth)]
