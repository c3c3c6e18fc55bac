"""Results as text."""

import itertools
import math
import re
import textwrap
from collections.abc import Sequence

from .model import Metric
from .results import Result, spread

LEGEND = "Medians, ± half the range of the rounds.  A ratio above 1x is better than stock."


def number(value: float) -> str:
    """Three significant digits, or all the whole ones."""
    places = 2 - math.floor(math.log10(float(f"{value:.3g}"))) if value > 0 else 0
    return f"{value:,.{max(places, 0)}f}"


def times(ratio: float | None) -> str:
    if ratio is None:
        return ""
    return f"{ratio:.2f}x" if 0.1 <= ratio < 1 else f"{number(ratio)}x"


def one_line(result: Result) -> str:
    main = result.main
    parts = [f"{label} {number(result.median(main, label))}" for label in result.labels]
    ratios = [times(result.ratio(main, label)) for label in result.labels[1:]]
    return f"{main.name} ({main.unit}): {', '.join(parts)}; {', '.join(ratios)}"


def _figures(result: Result, metric: Metric) -> list[str]:
    cells = []
    for label in result.labels:
        values = result.samples[metric][label]
        error = f" ±{spread(values):.0%}" if len(values) > 1 else ""
        cells.append(number(result.median(metric, label)) + error)
        if label != result.labels[0]:
            ratio = times(result.ratio(metric, label))
            cells.append(f"**{ratio}**" if ratio and metric == result.main else ratio)
    return cells


def _aligned(header: list[str], rows: list[list[str]], text_columns: int) -> list[str]:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * (width - 1) + ("-" if n < text_columns else ":") for n, width in enumerate(widths)]

    def line(row: list[str]) -> str:
        cells = (f"{cell:{'<' if n < text_columns else '>'}{widths[n]}}" for n, cell in enumerate(row))
        return f"| {' | '.join(cells)} |"

    return [line(row) for row in (header, rule, *rows)]


def markdown(results: Sequence[Result]) -> str:
    stock, *others = results[0].labels
    header = ["Case", "Size", "Measure", stock, *(cell for label in others for cell in (label, "ratio"))]
    lines = []
    for suite, group in itertools.groupby(results, lambda result: result.point.suite):
        rows = []
        # A case has the same review at every size.
        reviews = {}
        for result in group:
            if result.review:
                reviews[result.point.name] = result.review
            for metric in result.samples:
                name = re.sub(r"[\\|*`<\[]", r"\\\g<0>", result.point.case.name)
                what = [name, result.point.size_text] if metric == result.main else ["", ""]
                rows.append([*what, f"{metric.name} ({metric.unit})", *_figures(result, metric)])
        lines += [f"### {suite.name}", "", *_aligned(header, rows, 3), "", suite.note, ""]
        for review in reviews.values():
            lines += [textwrap.indent("\n".join(review.lines), " " * 4), ""]
    return "\n".join([*lines, LEGEND, ""])
