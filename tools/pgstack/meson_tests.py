"""Running the tests that are in PostgreSQL's tree, through meson."""

import json
import os
import re
from collections.abc import Iterable, Mapping

from .build import Build
from .process import Failure, excerpt, listing, say
from .tally import Tally

UPSTREAM_DEFAULT = ["regress", "isolation"]
# Multiplies meson's time limits, which an instrumented build on a busy machine can exceed.
PATIENCE = 5
TEST_FILE = re.compile(
    r"(?P<suite>[^/]+)/(src/)?(t/(?P<tap>[^/]+)\.pl|sql/[^/]+\.sql|specs/[^/]+\.(?P<spec>spec))$"
)

Result = Mapping[str, str]


def of_files(paths: Iterable[str]) -> list[str]:
    """Meson's names for the tests that run these files."""
    matches = filter(None, map(TEST_FILE.search, paths))
    return sorted({f"{m['suite']}/{m['tap'] or ('isolation' if m['spec'] else 'regress')}" for m in matches})


def by_default(changed: Iterable[str]) -> list[str]:
    """Upstream's main suites, and the tests among the changed files."""
    return [*UPSTREAM_DEFAULT, *of_files(changed)]


def switches() -> dict[str, str]:
    """Upstream's own variables for its tests, as the user has set them."""
    return {key: value for key, value in os.environ.items() if key.startswith("PG_TEST_")}


def _stop_strays(debug: Build) -> None:
    """Stop the servers that an interrupted or crashed test left behind."""
    for pid_file in (debug.objects / "testrun").rglob("postmaster.pid"):
        pg_ctl = debug.objects / "src/bin/pg_ctl/pg_ctl"
        runner = debug.runner.with_env(LD_LIBRARY_PATH=debug.objects / "src/interfaces/libpq")
        if runner.succeeds([pg_ctl, "stop", "--mode=immediate", "-D", pid_file.parent]):
            say(f"Stopped a test server that was left in {pid_file.parent}")
        pid_file.unlink(missing_ok=True)  # by the next run, its number may be another process's


def _known_tests(debug: Build) -> list[str]:
    tests = json.loads(debug.runner.output(["meson", "introspect", "--tests", "build"]))
    return [test["name"] for test in tests if "/" in test["name"] and "-running/" not in test["name"]]


def _explain(debug: Build, name: str, result: Result) -> str:
    folder = debug.objects / "testrun" / name
    diffs = folder / "regression.diffs"
    text = (
        diffs.read_text(errors="replace")
        if diffs.exists()
        else result.get("stderr") or result.get("stdout", "")
    )
    return f"\n{listing(text.splitlines(), 60)}\nIts logs are in {folder}"


def execute(debug: Build, names: list[str], env: Mapping[str, str]) -> dict[str, Result]:
    """Run tests, and return meson's report of each."""
    meson = ["meson", "test", "-C", "build", "--no-rebuild", f"--timeout-multiplier={PATIENCE}"]
    logs = debug.objects / "meson-logs"
    _stop_strays(debug)
    debug.runner.step("Installing for the tests", [*meson, "--suite=setup"], debug.log("test-setup"))
    # Whether meson adds the test set-up's name to the file's depends on its version.
    for results in logs.glob("pgstack*.json"):
        results.unlink()
    runner = debug.runner.with_env(**{**switches(), **env})
    try:
        command = [*meson, "--logbase=pgstack", *names]
        runner.logged(f"Running {len(names)} of PostgreSQL's test programs", command, debug.log("test"))
    finally:
        _stop_strays(debug)

    lines = [line for results in logs.glob("pgstack*.json") for line in results.read_bytes().splitlines()]
    return {re.split("[ :]", result["name"])[-1]: result for result in map(json.loads, lines)}


def count(tally: Tally, debug: Build, name: str, result: Result | None) -> None:
    label = f"{name} on {debug.name}"
    if not result:
        tally.fail(label, f"it did not run:\n{excerpt(debug.log('test'))}")
    elif result["result"] == "OK":
        tally.passed += 1
    elif result["result"] == "SKIP":
        tally.skipped += 1
    else:
        tally.fail(label, _explain(debug, name, result))


def _select(wanted: Iterable[str], debug: Build) -> list[str]:
    known, selected = _known_tests(debug), set()
    for one in wanted:
        if not (names := [name for name in known if one in (name, name.partition("/")[0])]):
            raise Failure(f"{one!r} names no test of the {debug.name} build")
        selected.update(names)
    return sorted(selected)


def run(tally: Tally, debug: Build, wanted: list[str], world: bool = False, **env: str) -> None:
    """The caller holds the lock, and has compiled "testprep"."""
    names = _select(wanted, debug)
    if names or world:
        names = _known_tests(debug) if world else names
        results = execute(debug, names, env)
        for name in names:
            count(tally, debug, name, results.get(name))
