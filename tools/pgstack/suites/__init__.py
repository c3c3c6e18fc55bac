"""The named suites of ./pgstack test.  Each module here lists its own in SUITES."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

from ..build import Build, Source, stock
from ..stack import Stack
from ..tally import Tally


@dataclass(frozen=True)
class Run:
    """What a suite is to test, and where it counts its results."""

    tally: Tally
    stack: Stack
    source: Source
    # Whether to take the full time over tests that can last as long as one likes.
    long: bool

    def build(self, flavour: str = "debug") -> Build:
        return Build(self.stack, self.source, flavour)

    def stock(self, flavour: str = "debug") -> Build:
        return Build(self.stack, stock(self.stack), flavour)

    def changed_files(self) -> list[str]:
        return self.stack.changed_files(self.source.tree)


@dataclass(frozen=True)
class Suite:
    name: str
    # Counts results in the tally.  A Failure that it raises counts as one more.
    run: Callable[[Run], None]
    # Quick suites run by default.
    quick: bool = False


def read_all() -> dict[str, Suite]:
    modules = [
        importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    ]
    return {suite.name: suite for module in modules for suite in module.SUITES}
