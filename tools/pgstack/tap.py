"""Running the TAP tests in tests/, which need more than one build or a program from elsewhere."""

import re
import shutil
from pathlib import Path

from . import host, meson_tests
from .build import STAMP, Build
from .files import ROOT, read_if_present
from .process import Command, Runner, excerpt, say
from .tally import Tally


def install(debug: Build) -> Path:
    """Install a build that has TAP tests enabled, with its test modules."""
    prefix = debug.install()
    with debug.lock():
        # This writes over libraries in place, which would crash the servers of another run.
        stamp, wanted = prefix / f"{STAMP}-tests", (prefix / STAMP).read_text()
        if read_if_present(stamp) != wanted:
            debug.compile("testprep", "install-test-files")
            stamp.write_text(wanted)
    return prefix


def runner(debug: Build, scratch: Path) -> Runner:
    """Runs a TAP test against an installed build, with its files in a new, empty folder."""
    shutil.rmtree(scratch, ignore_errors=True)
    host.make_builder_dir(scratch)
    modules = [debug.source / "src/test/perl", *debug.source.glob("src/test/modules/*/t")]
    return debug.runner.within(scratch).with_env(
        **meson_tests.switches(),
        PATH=f"{debug.prefix / 'bin'}:{debug.runner.env['PATH']}",
        PERL5LIB=":".join(map(str, modules)),
        PG_REGRESS=debug.objects / "src/test/regress/pg_regress",
        TESTDATADIR=scratch / "data",
        TESTLOGDIR=scratch / "log",
        enable_injection_points="yes",
    )


def _copy(debug: Build, folder: str) -> Path:
    """Put tests/FOLDER and the modules of tests/lib where the builder can reach them."""
    copy = debug.dir / "tests" / folder
    shutil.rmtree(copy, ignore_errors=True)
    for name in ("lib", folder):
        shutil.copytree(ROOT / "tests" / name, copy, dirs_exist_ok=True)
    return copy


def _prove(tally: Tally, name: str, in_scratch: Runner, tests: list[Path]) -> None:
    """Run tests side by side, and show the figures that they note as "result: ..."."""
    command: Command = ["prove", "--verbose", f"--jobs={len(tests)}", "-I", tests[0].parent, *tests]
    log, logs = host.log_file(name), Path(in_scratch.env["TESTLOGDIR"])
    if in_scratch.logged(f"Checking with {name}", command, log):
        # A test that dies says why only in its own log.
        died = [path for path in logs.glob("regress_log_*") if b"no plan was declared" in path.read_bytes()]
        details = [excerpt(log), *(excerpt(path, 8) for path in died)]
        tally.fail(name, "\n".join(["", *details, f"Its logs are in {logs}"]))
    else:
        tally.passed += 1
    for result in re.findall(r"(?m)^# result: (.*)", log.read_text(errors="replace")):
        say(f"    {result}")


def prove(tally: Tally, debug: Build, folder: str, **env: str | Path) -> None:
    """Run each test in tests/FOLDER against an installed build."""
    for test in sorted(_copy(debug, folder).glob("*.pl")):
        _prove(tally, f"{folder}/{test.stem}", runner(debug, test.with_suffix("")).with_env(**env), [test])


def prove_together(tally: Tally, debug: Build, folder: str, **env: str | Path) -> None:
    """The same, but all at once, for tests that last a given time."""
    copy = _copy(debug, folder)
    _prove(tally, folder, runner(debug, copy / "scratch").with_env(**env), sorted(copy.glob("*.pl")))
