"""What a suite is made of."""

import abc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from .target import Target


@dataclass(frozen=True)
class Metric:
    name: str
    unit: str
    # None for a figure that explains the others, and has no ratio.
    better: Literal["higher", "lower"] | None


# One trial's figures.  The first is the one that is plotted.
Sample = dict[Metric, float]


@dataclass(frozen=True)
class Review:
    """What was found by running a workload untimed on all installs."""

    # Printed under the suite's table.
    lines: Sequence[str]
    # The installs returned different answers.  The run continues, and fails after printing its results.
    has_mismatch: bool


class Workload(abc.ABC):
    @abc.abstractmethod
    def measure(self, target: Target, seconds: int) -> Sample:
        """One trial.  Raises Failure if the server did not do all the work."""

    def check(self, target: Target) -> str | None:
        """Run the work untimed, and return a digest of its rows, which all installs must agree on."""
        return None

    def review(self, targets: Sequence[Target]) -> Review | None:
        """Called before any case of the dataset is timed.  `targets` has stock first."""
        return None


@dataclass(frozen=True)
class Dataset:
    """A server's contents and settings.  Cases with equal datasets share one load."""

    name: str
    # Statements, and functions that do what a statement cannot.
    sql: Sequence[str | Callable[[Target], None]] = ()
    pgbench_scale: int = 0
    settings: Mapping[str, str] = field(default_factory=dict)
    # Size shared_buffers to hold every table and index, and fill it.
    prewarm: bool = False
    # Keep a copy of the loaded data, for Target.restore_data.
    restorable: bool = False


@dataclass(frozen=True)
class Sweep:
    """The sizes at which a case runs.  `option` names the command-line option that replaces them."""

    option: str
    default: Sequence[float]
    full: Sequence[int] = ()
    # For the summary plot, which otherwise shows the largest.
    featured: Sequence[int] = ()
    least: float = 1
    # How to print a size, if not as a count of the option's name.
    pattern: str | None = None
    # Sizes need not be integers.
    fractional: bool = False


@dataclass(frozen=True)
class Case:
    """`data` and `workload` are functions of the size, which is 0 if there is no sweep.

    The size is an int, unless the sweep is fractional.
    """

    name: str
    title: str
    data: Callable[[Any], Dataset]
    workload: Callable[[Any], Workload]
    sweep: Sweep | None = None
    # Also report the rate as a percentage of this other case's.
    share_of: str | None = None
    # Also report the geometric mean of the suite's cases that have this group.
    group: str | None = None
    # Run only when named, or with --full.
    heavy: bool = False
    # Left out unless every install can compile with LLVM.
    needs_jit: bool = False
    # Left out unless DuckDB is installed, which tools/requirements.txt does only on some versions of Python.
    needs_duckdb: bool = False


@dataclass(frozen=True)
class Suite:
    name: str
    series: str
    cases: Sequence[Case]
    # Printed under the suite's table.
    note: str
    # Also report the geometric mean of the groups' means, in which each group has the same weight.
    has_overall_mean: bool = False


@dataclass(frozen=True)
class Point:
    """A case at one size."""

    suite: Suite
    case: Case
    size: float

    @property
    def name(self) -> str:
        return f"{self.suite.name}/{self.case.name}"

    @property
    def size_text(self) -> str:
        if not self.case.sweep:
            return ""
        if self.case.sweep.pattern:
            return self.case.sweep.pattern.format(f"{self.size:,}")
        unit = self.case.sweep.option
        return f"{self.size:,} {unit.removesuffix('s') if self.size == 1 else unit}"

    def __str__(self) -> str:
        return f"{self.name}, {self.size_text}" if self.case.sweep else self.name
