"""Other projects' extensions give the results in their own tests that they give on stock."""

import difflib
import os
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from .. import debian, host, prebuilt, tap, throwaway
from ..build import Build
from ..files import ROOT
from ..process import Failure, excerpt, listing, say
from ..tally import Tally
from . import Run, Suite

# Its sources are for PostgreSQL 17; tests/extensions/release18.sed carries them over.
RELEASE = "trixie"
BUILT = ["pgvector", "pg-cron", "hypopg"]
# This holds a copy of one release's planner, so only its tests are of use.
HINT_PLAN = "pg-hint-plan-17"
SETTINGS = {
    "shared_preload_libraries": "pg_cron,pg_stat_statements",
    "cron.launch_active_jobs": "off",
    # Plans must not depend on when it runs.
    "autovacuum": "off",
}

# What each test printed, by its name.
Outputs = dict[str, str]


def _build(build: Build) -> Path:
    """A copy of the build's install, with the extensions built against it."""
    prefix = prebuilt.fresh_copy(build.install(), build.dir / "extensions" / "install")
    for package in BUILT:
        folder = prebuilt.fresh_copy(debian.source(package, RELEASE), prefix.parent / package)
        runner = build.runner.within(folder)
        script = (ROOT / "tests/extensions/release18.sed").read_bytes()
        runner.output(["sed", "--in-place", "--file=-", *folder.rglob("*.c")], script)
        make = ["make", f"-j{os.cpu_count()}", f"PG_CONFIG={prefix}/bin/pg_config", "install"]
        runner.step(f"Building {package} for {build.name}", make, build.log(package))
    return prefix


def _outputs(label: str, prefix: Path, packages: Sequence[str], settings: Mapping[str, str]) -> Outputs:
    outputs: Outputs = {}
    with throwaway.server(label, prefix, {**SETTINGS, **settings}) as server:
        for package in packages:
            folder = prebuilt.fresh_copy(debian.source(package, RELEASE), server.dir / package)
            runner = host.builder().with_env(**server.variables()).within(folder)
            log = host.log_file(f"{label}-{package}")
            make = ["make", f"PG_CONFIG={prefix}/bin/pg_config", "installcheck"]
            runner.logged(f"Running the tests of {package} on {label}", make, log)
            report = log.read_text()
            tests = re.findall(r"(?m)^(ok|not ok) \d+ +- (\S+)", report)
            passed = sum(outcome == "ok" for outcome, _ in tests)
            # Two servers that could not load the extension would agree too.
            if not passed or "test process" in report:
                raise Failure(f"the tests of {package} could not run on {label}:\n{excerpt(log)}")
            say(f"    {passed} of {len(tests)} match their expected files")
            outputs |= {
                f"{package}/{name}": (folder / f"results/{name}.out").read_text() for _, name in tests
            }
    return outputs


def _same(stock: str, ours: str) -> None:
    if diff := list(difflib.unified_diff(stock.splitlines(), ours.splitlines(), "stock", lineterm="")):
        raise Failure(f"its output is not stock's:\n{listing(diff, 40)}")


def compare(
    tally: Tally, packages: Sequence[str], stock: Path, others: Mapping[str, tuple[Path, Mapping[str, str]]]
) -> None:
    """Run the packages' tests on stock's install, and on each other with its settings."""
    expected = _outputs(f"stock-{stock.name}", stock, packages, {})
    for label, (prefix, settings) in others.items():
        found = _outputs(label, prefix, packages, settings)
        for name, output in expected.items():
            tally.check(f"{label}/{name}", partial(_same, output, found.get(name, "")))


def _extensions(run: Run) -> None:
    def modes(label: str, prefix: Path) -> dict[str, tuple[Path, Mapping[str, str]]]:
        eager = {f"{label}-eager": (prefix, {"debug_batch_execution": "eager"})}
        return {label: (prefix, {}), **(eager if prebuilt.has_batch(run.stack, run.source) else {})}

    built = _build(run.build())
    compare(run.tally, BUILT, _build(run.stock()), modes("built", built))
    tap.prove(run.tally, run.build(), "cron", INSTALLS=built)

    accepting = prebuilt.install(prebuilt.accepting(run.stack, run.source))
    compare(run.tally, [HINT_PLAN], prebuilt.install(run.stock()), modes("prebuilt", accepting))


SUITES = [Suite("extensions", _extensions)]
