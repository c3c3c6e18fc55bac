"""./pgstack test: choosing what to run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import build, host, meson_tests, series, suites
from .process import Failure
from .stack import Stack
from .suites import Run, tool
from .tally import Tally


def _no_such_test(wanted: str) -> Failure:
    choices = ", ".join([*suites.read_all(), *meson_tests.UPSTREAM_DEFAULT, *series.read_all()])
    return Failure(
        f"{wanted!r} names no test; give a test's file, one of meson's suites, or one of {choices}"
    )


def _expand(stack: Stack, tree: str, wanted: str) -> list[str]:
    """The meson suites and tests that an argument stands for.  Most mistakes show here, before any build."""
    if wanted in (all_series := series.read_all()):
        base, tip = series.apply_alone(stack.git, "upstream", all_series[wanted], all_series)
        if names := meson_tests.of_files(stack.changed_files(tip, base)):
            return names
        raise Failure(f"the saved patches of the series {wanted} hold no tests")
    if Path(wanted).is_file():
        names = meson_tests.of_files([str(Path(wanted).resolve())])
    else:
        grep = [
            "git",
            "grep",
            "--quiet",
            "-F",
            "-e",
            f"'{wanted.partition('/')[0]}'",
            tree,
            "--",
            "*meson.build",
        ]
        names = [wanted] if stack.git.runner.succeeds(grep) else []
    if not names:
        raise _no_such_test(wanted)
    return names


def _in_tree(run: Run, names: list[str], world: bool) -> None:
    debug = run.build()
    with debug.lock():
        debug.compile("testprep")
        meson_tests.run(run.tally, debug, names, world)


def run(stack: Stack, source: build.Source, wanted: list[str], world: bool, long: bool) -> int:
    this, known = Run(Tally(), stack, source, long), suites.read_all()
    python_files = [path for path in wanted if path.endswith(".py") and Path(path).is_file()]
    others = [one for one in wanted if one not in (*known, *python_files)]
    names = [name for one in others for name in _expand(stack, source.tree, one)]
    if not wanted:
        names = meson_tests.by_default(this.changed_files())
        wanted = [name for name, suite in known.items() if suite.quick]
    host.require(host.BUILD, host.TEST, host.VENV)

    parts: dict[str, Callable[[], None]] = {}
    if names or world:
        parts["set-up"] = partial(_in_tree, this, names, world)
    parts.update({name: partial(known[name].run, this) for name in wanted if name in known})
    if python_files:
        parts["pytest"] = partial(
            tool.pytest, this.tally, [str(Path(path).resolve()) for path in python_files]
        )
    for name, part in parts.items():
        try:
            part()
        except Failure as failure:
            this.tally.fail(name, str(failure))
    return this.tally.close()
