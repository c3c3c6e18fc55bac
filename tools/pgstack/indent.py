"""Running pgindent."""

from . import build
from .build import Build
from .files import ROOT
from .process import Runner
from .stack import Stack


def _pgindent(debug: Build) -> list[str]:
    indent = debug.objects / "src/tools/pg_bsd_indent/pg_bsd_indent"
    return ["perl", "src/tools/pgindent/pgindent", f"--indent={indent}"]


def _c_files(paths: list[str]) -> list[str]:
    return [path for path in paths if path.endswith((".c", ".h"))]


def check(debug: Build, paths: list[str]) -> None:
    if files := _c_files(paths):
        command = [*_pgindent(debug), "--check", "--diff", *files]
        debug.runner.within(debug.source).step("Checking with pgindent", command, debug.log("pgindent"))


def run(stack: Stack) -> None:
    """Run pgindent on the C files that differ from upstream's."""
    debug = Build(stack, build.patched(stack), "debug")
    files = _c_files(stack.changed_files(debug.tree))
    with debug.lock():
        debug.compile()
        if files:
            Runner().within(ROOT).output([*_pgindent(debug), *files])
