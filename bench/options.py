"""The command line, checked in full before anything is built."""

import argparse
import fnmatch
import importlib.util
import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from pgstack import host, series
from pgstack.files import ROOT
from pgstack.process import Failure, say

from . import suites
from .installs import PATCHED, STOCK, Install
from .model import Case, Point, Suite
from .user import cases as user_cases
from .user.files import InputError

Chosen = Sequence[tuple[Suite, Case]]


@dataclass(frozen=True)
class Plan:
    args: Sequence[str]
    points: Sequence[Point]
    rounds: int
    seconds: int
    steps: series.Series | None
    compare: Sequence[Install]
    output: Path


class BadOption(argparse.ArgumentTypeError):
    pass


def _positive(text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]*", text):
        raise BadOption(f"{text!r} is not a whole number above 0")
    return int(text)


def _sizes(text: str) -> list[float]:
    """A size that is a whole number is returned as an int."""
    found = [re.fullmatch(r"([0-9]+(?:\.[0-9]+)?)([kM]?)", part.strip()) for part in text.split(",")]
    if not all(found):
        raise BadOption(f"{text!r} is not a list of sizes, such as 10,500,20k,1M")
    sizes = {Fraction(size[1]) * {"": 1, "k": 10**3, "M": 10**6}[size[2]] for size in found if size}
    return [int(size) if size.is_integer() else float(size) for size in sorted(sizes)]


def _install(text: str) -> Install:
    match = re.fullmatch(r"(?s)(?:([\w.+-]+)=)?(.*)", text)
    assert match
    prefix = Path(match[2]).expanduser().resolve()
    for program in ("initdb", "pg_ctl", "postgres"):
        if not os.access(prefix / "bin" / program, os.X_OK):
            raise BadOption(f"{prefix} is not a PostgreSQL install: it has no bin/{program}")
    return Install(match[1] or prefix.name, prefix)


def _parser(sweeps: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./pgstack bench",
        usage="%(prog)s [SUITE or CASE ...] [options]",
        description="Measure stock PostgreSQL against patched.  bench/README.md gives each case's method.",
    )
    add = parser.add_argument
    add("patterns", nargs="*", metavar="SUITE or CASE", help="such as scan, ping-pong or 'tqueue/merge-*'")
    add("--list", action="store_true", help="show the chosen cases and their sizes, and stop")
    add("--full", action="store_true", help="the heavy cases too, and the complete sweeps")
    for name, about in {
        "setup": "files that psql runs once, to create your own data",
        "query": "your own SQL files, each of which is a case",
        "script": "your own pgbench scripts, each of which is a case",
    }.items():
        add(f"--{name}", type=Path, nargs="+", action="extend", default=[], metavar="FILE", help=about)
    for name in sweeps:
        about = f"sizes for the cases that vary their {name}"
        add(f"--{name}", dest=name, type=_sizes, metavar="N,N...", help=about)
    add("--seconds", type=_positive, default=1, metavar="N", help="the length of a trial (default: 1)")
    add("--rounds", type=_positive, default=3, metavar="N", help="trials for each install (default: 3)")
    add("--steps", action="store_true", help="a column for each patch of the chosen suite's series")
    add(
        "--compare",
        type=_install,
        action="append",
        default=[],
        metavar="[LABEL=]PREFIX",
        help="add a column for another install; can be repeated",
    )
    add("--output", type=Path, metavar="DIR", help="where results go (default: bench/results/TIME)")
    return parser


def _choose(known: Chosen, patterns: Sequence[str], full: bool) -> Chosen:
    def matches(pattern: str, suite: Suite, case: Case) -> bool:
        names = [case.name, f"{suite.name}/{case.name}"]
        if full or not case.heavy or all(other.heavy for other in suite.cases):
            names.append(suite.name)
        return bool(fnmatch.filter(names, pattern))

    if not patterns:
        return [(suite, case) for suite, case in known if full or not case.heavy]
    for pattern in patterns:
        if not any(matches(pattern, *one) for one in known):
            raise BadOption(f"no suite or case matches {pattern!r}; --list --full shows them")
    return [one for one in known if any(matches(pattern, *one) for pattern in patterns)]


def has_duckdb() -> bool:
    return importlib.util.find_spec("duckdb") is not None


def _explain_missing_duckdb(chosen: Chosen) -> str:
    """Names the chosen cases that need DuckDB, or their suite if all of its cases do."""
    names = dict.fromkeys(
        suite.name if all(other.needs_duckdb for other in suite.cases) else f"{suite.name}/{case.name}"
        for suite, case in chosen
        if case.needs_duckdb
    )
    version = (ROOT / ".python-version").read_text().strip()
    return (
        f"{', '.join(names)} cannot run on Python {host.PYTHON}, as DuckDB's TPC extensions need "
        f"Python {version}.\nInstall it, for example with `uv python install {version}` or "
        f"`pyenv install {version}`; ./pgstack uses python{version} when that is on PATH."
    )


def _drop_duckdb_cases(chosen: Chosen, patterns: Sequence[str], full: bool) -> Chosen:
    """Leave out the cases that need DuckDB.  Raises Failure if a pattern selects only such cases."""
    for pattern in patterns:
        if all(case.needs_duckdb for _, case in _choose(chosen, [pattern], full)):
            raise Failure(_explain_missing_duckdb(chosen))
    remaining = [(suite, case) for suite, case in chosen if not case.needs_duckdb]
    if len(remaining) < len(chosen):
        say(f"{_explain_missing_duckdb(chosen)}\nThe other cases will run.")
    return remaining


def _points(chosen: Chosen, given: Mapping[str, Sequence[float]], full: bool) -> list[Point]:
    points = []
    for suite, case in chosen:
        sizes: list[float] = [0]
        if sweep := case.sweep:
            wanted = given.get(sweep.option) or (full and sweep.full) or sweep.default
            sizes = [size for size in wanted if size >= sweep.least]
            if not sizes:
                raise BadOption(f"{suite.name}/{case.name} needs --{sweep.option} of {sweep.least} or more")
            if not sweep.fractional and not all(size.is_integer() for size in sizes):
                raise BadOption(f"{suite.name}/{case.name} needs whole numbers for --{sweep.option}")
        points += [Point(suite, case, size) for size in sizes]
    for name in given.keys() - {case.sweep.option for _, case in chosen if case.sweep}:
        raise BadOption(f"--{name} applies to none of the chosen cases")
    return points


def _steps(chosen: Chosen) -> series.Series:
    names = sorted({suite.series for suite, _ in chosen})
    if len(names) != 1:
        raise BadOption(f"--steps follows one series, so choose one suite; these need {', '.join(names)}")
    found = series.read_all().get(names[0])
    if not found or not found.patches:
        raise BadOption(f"--steps has nothing to show, as patches/{names[0]} holds no patches")
    return found


def _check_labels(others: Sequence[Install]) -> None:
    labels = [STOCK, PATCHED, *(install.label for install in others)]
    for label in labels:
        if labels.count(label) > 1:
            raise BadOption(f"two installs are labelled {label!r}; write --compare LABEL=PREFIX")


def _output(wanted: Path | None) -> Path:
    folder = (wanted or ROOT / "bench" / "results" / time.strftime("%Y%m%d-%H%M%S")).absolute()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise BadOption(f"cannot write results to {folder}: {nearest} is not a writable folder")
    return folder


def _listing(chosen: Chosen, points: Sequence[Point]) -> str:
    lines = []
    for suite, case in chosen:
        sizes = ",".join(str(point.size) for point in points if point.case is case)
        sweep = f"  [--{case.sweep.option} {sizes}]" if case.sweep else ""
        lines.append(f"{suite.name + '/' + case.name:35} {case.title}{sweep}{'  (heavy)' * case.heavy}")
    return "\n".join(lines)


def parse(args: Sequence[str]) -> Plan:
    """Exits on a bad option, and after --help or --list."""
    known = [(suite, case) for suite in suites.find_all() for case in suite.cases]
    sweeps = sorted({case.sweep.option for _, case in known if case.sweep})
    parser = _parser(sweeps)
    options = parser.parse_intermixed_args(args)
    try:
        if options.setup and not (options.query or options.script):
            raise BadOption("--setup needs --query or --script")
        user_suites = user_cases.create_suites(options.setup, options.query, options.script)
        chosen = _choose(known, options.patterns, options.full) if options.patterns or not user_suites else []
        if not options.list and not has_duckdb():
            chosen = _drop_duckdb_cases(chosen, options.patterns, options.full)
        chosen = [*chosen, *((suite, case) for suite in user_suites for case in suite.cases)]
        given = {name: sizes for name in sweeps if (sizes := getattr(options, name))}
        points = _points(chosen, given, options.full)
        if options.list:
            print(_listing(chosen, points))
            parser.exit()
        _check_labels(options.compare)
        steps = _steps(chosen) if options.steps else None
        output = _output(options.output)
    except BadOption as error:
        parser.error(str(error))
    except InputError as error:
        parser.exit(2, f"pgstack: {error}\n")
    return Plan(args, points, options.rounds, options.seconds, steps, options.compare, output)
