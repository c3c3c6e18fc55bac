"""Results as pictures."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .results import Result
from .table import times

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RATIO_TICKS = [0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]
MAX_STEM_BYTES = 200


def _figure(width: float, height: float) -> Figure:
    # Imported late: it is slow, and it starts threads that would take the signals that servers.py puts off.
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), dpi=130, layout="constrained")


def _colour(column: int) -> str:
    return f"C{column - 1}" if column else "dimgrey"


def _featured(sweep: Sequence[Result]) -> Sequence[Result]:
    declared = sweep[0].point.case.sweep
    return [result for result in sweep if declared and result.point.size in declared.featured] or sweep[-1:]


def _bars(axes: Axes, results: Sequence[Result]) -> None:
    labels = results[0].labels[1:]
    thickness = 0.75 / len(labels)
    ends = [1.0]
    for (row, result), (column, label) in itertools.product(enumerate(results), enumerate(labels)):
        ratio = result.ratio(result.main, label) or 1
        reach = [ratio, *result.round_ratios(result.main, label)]
        y = row + (column - (len(labels) - 1) / 2) * thickness
        axes.barh(y, ratio - 1, thickness, 1, color=_colour(column + 1), label=None if row else label)
        axes.hlines(y, min(reach), max(reach), color="black", linewidth=0.8)
        place = (max(1, *reach), y)
        axes.annotate(times(ratio), place, xytext=(4, 0), textcoords="offset points", va="center", size=9)
        ends += reach

    names = [", ".join(filter(None, [one.point.case.title, one.point.size_text])) for one in results]
    axes.set_yticks(range(len(results)), names, size=9, parse_math=False)
    axes.set_ylim(len(results) - 0.4, -0.6)
    axes.set_xscale("log")
    axes.minorticks_off()
    most = max(1.8, *ends)
    ticks = RATIO_TICKS if most > 4 else [0.1, 0.25, 0.5, 0.8, 1, 1.25, 1.5, 2, 3, 4]
    axes.set_xticks(ticks, [f"{tick:g}x" for tick in ticks], size=9)
    axes.set_xlim(min(0.8, *ends) * 0.95, most**1.17)
    axes.axvline(1, color="black", linewidth=1)
    axes.grid(axis="x", alpha=0.3)
    axes.set_axisbelow(True)
    axes.set_title(results[0].point.suite.name, loc="left", weight="bold")


def _summary(results: Sequence[Result]) -> Figure:
    suites = [list(group) for _, group in itertools.groupby(results, lambda result: result.point.suite.name)]
    columns = len(results[0].labels) - 1
    figure = _figure(10, 0.6 + 0.7 * len(suites) + len(results) * (0.08 + 0.15 * columns))
    grid = figure.add_gridspec(len(suites), height_ratios=[len(suite) for suite in suites])
    for row, suite in enumerate(suites):
        _bars(figure.add_subplot(grid[row]), suite)
    if columns > 1:
        handles = figure.axes[0].get_legend_handles_labels()
        figure.legend(*handles, loc="outside upper right", ncols=min(columns, 6))
    figure.supxlabel("Speed over stock, on a log scale.  Lines span the rounds.", size=10)
    return figure


def _lines(sweep: Sequence[Result]) -> Figure:
    case = sweep[0].point.case
    assert case.sweep
    metrics = [metric for metric in sweep[0].samples if metric.better]
    figure = _figure(1.5 + 4 * len(metrics), 4)
    figure.suptitle(case.title, parse_math=False)
    # The sizes are spaced evenly, since a sweep may hold both 0 and 1,000.
    places = range(len(sweep))
    for number, metric in enumerate(metrics, 1):
        axes = figure.add_subplot(1, len(metrics), number)
        for column, label in enumerate(sweep[0].labels):
            samples = [result.samples[metric][label] for result in sweep]
            medians = [result.median(metric, label) for result in sweep]
            axes.plot(places, medians, marker="o", color=_colour(column), label=label)
            low, high = [min(one) for one in samples], [max(one) for one in samples]
            axes.fill_between(places, low, high, color=_colour(column), alpha=0.15, linewidth=0)
        if axes.dataLim.ymax > 30 * axes.dataLim.ymin > 0:
            axes.set_yscale("log")
        else:
            axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter("{x:,.10g}")
        axes.set_xticks(places, [f"{result.point.size:,}" for result in sweep], size=8)
        axes.set_xlabel(case.sweep.option)
        axes.set_ylabel(f"{metric.name} ({metric.unit}); {metric.better} is better")
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    return figure


def draw(results: Sequence[Result], output_directory: Path) -> None:
    sweeps = [list(group) for _, group in itertools.groupby(results, lambda result: result.point.name)]
    featured = [result for sweep in sweeps for result in _featured(sweep)]
    _summary(featured).savefig(output_directory / "summary.png")
    for sweep in sweeps:
        if len(sweep) > 1:
            # The name of a user's case is a path, and can exceed the limit for a file name.
            stem = sweep[0].point.name.replace("/", "-").encode()[-MAX_STEM_BYTES:].decode(errors="ignore")
            _lines(sweep).savefig(output_directory / f"{stem}.png")
