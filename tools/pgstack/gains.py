"""What each patch gains, as plain text, from the results of ./pgstack bench --steps."""

import json
import textwrap
from dataclasses import dataclass
from pathlib import Path

from .files import ROOT
from .process import Failure, say

WIDTH = 72
CASES_ACROSS = 7


@dataclass(frozen=True)
class Case:
    what: str
    stock: str
    # Against stock, after each patch.
    ratios: list[float | None]


@dataclass(frozen=True)
class Run:
    file: Path
    finished: str
    method: str
    # What each step was built from.
    trees: list[str]
    cases: list[Case]


def read(path: Path, series: str) -> Run:
    file = path / "results.json" if path.is_dir() else path
    try:
        record = json.loads(file.read_bytes())
        steps = [label for label in record["installs"] if label.startswith(f"{series}/")]
        cases = []
        for result in record["results"]:
            metric = result["metrics"][0]
            sizes = [f"{name}={size}" for name, size in result["size"].items()]
            what = f"{', '.join([result['case'], *sizes])}: {result['title']}"
            median = metric["installs"]["stock"]["median"]
            figure = f"{median:,.0f}" if median >= 100 else f"{median:.3g}"
            ratios = [metric["installs"][label]["ratio"] for label in steps]
            cases.append(Case(what, f"{metric['name']} ({metric['unit']}) {figure}", ratios))
        hardware = record["hardware"]
        method = f"medians of {record['rounds']} rounds on {hardware['processor']}, {hardware['cores']} cores"
        trees = [record["installs"][label]["tree"] for label in steps]
        return Run(file.resolve(), record["finished"], method, trees, cases)
    except OSError as error:
        raise Failure(f"cannot read {file}: {error.strerror}") from None
    except ValueError, LookupError, TypeError, AttributeError:
        raise Failure(f"{file} is not the results.json of ./pgstack bench") from None


def find(series: str, trees: list[str], named: list[Path]) -> list[Run]:
    """The runs that the user named, or else those in bench/results that measured exactly these trees."""
    runs = [read(path, series) for path in named]
    for path, run in zip(named, runs, strict=True):
        if len(run.trees) != len(trees):
            raise Failure(f"{path} has {len(run.trees)} steps of {series}, which has {len(trees)} patches")
        if run.trees != trees:
            say(f"The patches have changed since {path} was measured.")
    for path in [] if named else ROOT.glob("bench/results/*/results.json"):
        try:
            if (run := read(path, series)).trees == trees:
                runs.append(run)
        except Failure as failure:
            say(f"Passing over a file: {failure}")
    return sorted(runs, key=lambda run: run.finished)


def section(runs: list[Run], steps: list[int], version: str) -> str:
    """`steps` has each exported patch's position in the saved series, from 0.  A later run of a case wins."""
    latest = {case.what: (case, run.method) for run in runs for case in run.cases}
    cases = [case for case, _ in latest.values()]
    methods = "; ".join(dict.fromkeys(method for _, method in latest.values()))
    about = (
        f"Speed against unpatched PostgreSQL {version}, with the series applied up to each patch.  "
        f"Above 1x is better.  The figures are {methods}."
    )
    lines = ["What each patch gains", "---------------------", "", textwrap.fill(about, WIDTH)]
    for first in range(0, len(cases), CASES_ACROSS):
        block = dict(zip("ABCDEFG", cases[first : first + CASES_ACROSS], strict=False))
        lines.append("")
        for letter, case in block.items():
            text = f"{case.what.rstrip('.')}.  Unpatched: {case.stock}."
            lines.append(
                textwrap.fill(text, WIDTH, initial_indent=f"  {letter}  ", subsequent_indent=" " * 5)
            )
        lines += ["", "  patch" + "".join(f"{letter:>9}" for letter in block)]
        for number, step in enumerate(steps, 1):
            ratios = (case.ratios[step] for case in block.values())
            lines.append(f"  {number:04} " + "".join(f"{r:8.2f}x" if r else f"{'-':>9}" for r in ratios))
    return "\n".join(lines)
