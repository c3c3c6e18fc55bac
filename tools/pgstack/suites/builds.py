"""The tests in PostgreSQL's tree, on other builds and with other settings."""

import os
import re
from functools import partial
from pathlib import Path

from .. import meson_tests
from ..build import Build
from ..process import Failure
from . import Run, Suite

# Checks a model, and runs nothing that we build.
MODEL_TEST = "test_notify/012_model"
JIT_THRESHOLDS = ["jit_above_cost", "jit_inline_above_cost", "jit_optimize_above_cost"]


def our_tests(run: Run) -> list[str]:
    return [name for name in meson_tests.of_files(run.changed_files()) if name != MODEL_TEST]


def usual_tests(run: Run) -> list[str]:
    return [*meson_tests.UPSTREAM_DEFAULT, *our_tests(run)]


def _test(run: Run, build: Build, names: list[str], *settings: str, world: bool = False) -> None:
    options = [os.environ.get("PG_TEST_INITDB_EXTRA_OPTS", ""), *(f"-c {one}" for one in settings)]
    env = {"PG_TEST_INITDB_EXTRA_OPTS": " ".join(options).strip()} if settings else {}
    with build.lock():
        build.compile("testprep")
        meson_tests.run(run.tally, build, names, world, **env)


def _other_build(flavour: str, run: Run) -> None:
    _test(run, run.build(flavour), usual_tests(run))


def _clang(run: Run) -> None:
    """A warning fails the build.  Without --long, only the files that the stack changes are compiled."""
    if run.long:
        _other_build("clang", run)
        return
    build = run.build("clang")
    with build.lock():
        build.configure()
        run.tally.step("clang", build.runner, ["ninja", "-C", "build", "-k0", *build.changed_objects()])


def _sanitizers(run: Run) -> None:
    """Without --long, only the files that the stack changes are instrumented."""
    _other_build("sanitizers-all" if run.long else "sanitizers", run)


def _world(run: Run) -> None:
    _test(run, run.build(), [], world=True)


def _jit(run: Run) -> None:
    _test(run, run.build("jit"), usual_tests(run), *(f"{name}=0" for name in JIT_THRESHOLDS))


def _eager(run: Run) -> None:
    """Upstream's tables are mostly too small to be batched by default."""
    if "src/include/executor/batch.h" not in run.changed_files():
        run.tally.skipped += 1
        return
    failures = len(run.tally.failed)
    for mode in ("eager", "off"):
        _test(run, run.build(), meson_tests.UPSTREAM_DEFAULT, f"debug_batch_execution={mode}")
        if len(run.tally.failed) > failures:
            return  # the next run would overwrite the logs


def _unexpected_output(build: Build, name: str) -> dict[str, bytes]:
    """Of the last run, each output file that is not as upstream expects."""
    diffs = build.objects / "testrun" / name / "regression.diffs"
    paths = re.findall(rb"(?m)^diff .* (\S+/results/\S+)$", diffs.read_bytes()) if diffs.exists() else []
    return {path.name: path.read_bytes() for path in (Path(os.fsdecode(one)) for one in paths)}


def _compare_with_stock(ours: Build, stock: Build, name: str) -> None:
    with stock.lock():
        stock.compile("testprep")
        meson_tests.execute(stock, [name], {})
        theirs = _unexpected_output(stock, name)
    if differing := [
        file for file, text in _unexpected_output(ours, name).items() if text != theirs.get(file)
    ]:
        folders = " and ".join(str(one.objects / "testrun" / name / "results") for one in (ours, stock))
        raise Failure(f"{', '.join(differing)} differ between {folders}")


def _blocksize(run: Run) -> None:
    """--long adds upstream's tests, which assume 8 kB: output that is not as expected must match stock's."""
    ours, stock = run.build("blocksize"), run.stock("blocksize")
    upstream = [f"{name}/{name}" for name in meson_tests.UPSTREAM_DEFAULT if run.long]
    names = [*upstream, *our_tests(run)]
    with ours.lock():
        ours.compile("testprep")
        results = meson_tests.execute(ours, names, {})
        for name in names:
            finished = name in results and results[name]["result"] != "TIMEOUT"
            if name in upstream and finished and _unexpected_output(ours, name):
                run.tally.check(f"{name} on {ours.name}", partial(_compare_with_stock, ours, stock, name))
            else:
                meson_tests.count(run.tally, ours, name, results.get(name))


SUITES = [
    Suite("world", _world),
    Suite("eager", _eager),
    Suite("clang", _clang),
    Suite("sanitizers", _sanitizers),
    Suite("jit", _jit),
    Suite("blocksize", _blocksize),
    *(Suite(name, partial(_other_build, name)) for name in ("32bit", "exec-backend")),
]
