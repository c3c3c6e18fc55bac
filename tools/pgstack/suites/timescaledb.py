"""TimescaleDB, which puts its own nodes above and below ours, gives stock's answers."""

from .. import prebuilt, tap
from . import Run, Suite


def _timescaledb(run: Run) -> None:
    ours = prebuilt.accepting(run.stack, run.source)
    tap.prove(
        run.tally, ours, "timescaledb", STOCK=prebuilt.install(run.stock()), INSTALLS=prebuilt.install(ours)
    )


SUITES = [Suite("timescaledb", _timescaledb)]
