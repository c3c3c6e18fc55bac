"""Binaries built for stock work under notify, tqueue or row alone, and scan refuses them."""

from .. import prebuilt, tap
from ..build import Build, one_series
from . import Run, Suite, extensions


def _abi(run: Run) -> None:
    def alone(series: str) -> Build:
        return Build(run.stack, one_series(run.stack, series), "debug")

    debug = run.stock()
    stock = prebuilt.install(debug)
    scan = run.build() if prebuilt.has_batch(run.stack, run.source) else alone("scan")
    tap.prove(run.tally, debug, "abi", STOCK=stock, SCAN=prebuilt.install(scan))

    keeping = {series: prebuilt.install(alone(series)) for series in ("notify", "tqueue", "row")}
    packages = [*extensions.BUILT, extensions.HINT_PLAN]
    extensions.compare(run.tally, packages, stock, {label: (prefix, {}) for label, prefix in keeping.items()})
    for folder in ("cron", "timescaledb"):
        tap.prove(run.tally, debug, folder, STOCK=stock, INSTALLS=" ".join(map(str, keeping.values())))


SUITES = [Suite("abi", _abi)]
