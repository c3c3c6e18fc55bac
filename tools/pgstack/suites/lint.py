"""The style of our code, and that patches/ agrees with the added files."""

from .. import host, indent
from ..files import ROOT
from ..process import Runner
from . import Run, Suite


def _perl_files(paths: list[str]) -> list[str]:
    return [path for path in paths if path.endswith((".pl", ".pm"))]


def _lint(run: Run) -> None:
    tally, changed, debug = run.tally, run.changed_files(), run.build()
    tally.check("patches", run.stack.check_saved)
    python, here = host.python_tools(), Runner().within(ROOT)
    folders = [name for name in ("tools", "bench", "tests") if (ROOT / name).exists()]
    tally.step("ruff-check", here, [python, "-m", "ruff", "check", *folders])
    tally.step("ruff-format", here, [python, "-m", "ruff", "format", "--diff", *folders])
    tally.step("mypy", here, [python, "-m", "mypy"])

    with debug.lock():
        debug.compile()
        tally.check("pgindent", lambda: indent.check(debug, changed))
        if files := _perl_files([*changed, *map(str, ROOT.glob("tests/**/*"))]):
            profile = "--profile=src/tools/perlcheck/perlcriticrc"
            command = ["perlcritic", "--quiet", "--program-extensions=.pl", profile, *files]
            tally.step("perlcritic", Runner().within(debug.source), command)


SUITES = [Suite("lint", _lint, quick=True)]
