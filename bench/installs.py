"""The installs to compare."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pgstack import build as builds
from pgstack.process import say
from pgstack.series import Series
from pgstack.stack import Stack

STOCK = "stock"
PATCHED = "patched"


@dataclass(frozen=True)
class Install:
    label: str
    prefix: Path
    # The git tree that it was built from, if we built it.
    tree: str | None = None


def build(steps: Series | None, others: Sequence[Install]) -> tuple[list[Install], Path]:
    """Returns the installs, stock first, and the pgbench that drives them all."""
    stack = Stack()
    stack.prepare()

    def install(label: str, source: builds.Source) -> Install:
        return Install(label, builds.Build(stack, source).install(), source.tree)

    stock, patched = install(STOCK, builds.stock(stack)), install(PATCHED, builds.patched(stack))
    ours = [patched]
    if steps:
        if stack.unsaved():
            say("The steps are made from patches/, so they leave out your unsaved work.")
        numbers = range(1, len(steps.patches) + 1)
        ours = [install(f"{steps.name}/{n}", builds.one_series(stack, steps.name, n)) for n in numbers]
    return [stock, *ours, *others], patched.prefix / "bin" / "pgbench"
