"""Samples, and the statistics drawn from them."""

import collections
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from .installs import STOCK
from .model import Metric, Point, Review, Sample


def percentile(values: Sequence[float], percent: float) -> float:
    """By nearest rank, so always one of the values."""
    return sorted(values)[max(math.ceil(len(values) * percent / 100), 1) - 1]


def spread(values: Sequence[float]) -> float:
    """Half the range, as a fraction of the median."""
    median = statistics.median(values)
    return (max(values) - min(values)) / 2 / median if median else 0.0


@dataclass
class Result:
    point: Point
    # For each metric and install, a value from each round.
    samples: dict[Metric, dict[str, list[float]]] = field(default_factory=dict)
    digest: str | None = None
    review: Review | None = None
    # For each install, the server's settings that are not at their defaults.
    settings: dict[str, dict[str, str]] = field(default_factory=dict)
    # For a geometric mean, the names of its cases.
    mean_of: Sequence[str] = ()

    def add(self, label: str, sample: Sample) -> None:
        for metric, value in sample.items():
            self.samples.setdefault(metric, {}).setdefault(label, []).append(value)

    @property
    def main(self) -> Metric:
        return next(iter(self.samples))

    @property
    def labels(self) -> list[str]:
        return list(self.samples[self.main])

    def median(self, metric: Metric, label: str) -> float:
        return statistics.median(self.samples[metric][label])

    def ratio(self, metric: Metric, label: str) -> float | None:
        """Of the medians, turned so that above 1 is better than stock."""
        return _gain(metric, self.median(metric, STOCK), self.median(metric, label))

    def round_ratios(self, metric: Metric, label: str) -> list[float]:
        pairs = zip(self.samples[metric][STOCK], self.samples[metric][label], strict=True)
        return [gain for pair in pairs if (gain := _gain(metric, *pair))]


def _gain(metric: Metric, stock: float, other: float) -> float | None:
    if not (metric.better and stock and other):
        return None
    return other / stock if metric.better == "higher" else stock / other


def add_shares(results: Sequence[Result]) -> None:
    """Give each rate that asks for it as a percentage of another case's, on the same install."""
    by_name = {(result.point.name, result.point.size): result for result in results}
    for result in results:
        point = result.point
        if whole := by_name.get((f"{point.suite.name}/{point.case.share_of}", point.size)):
            result.samples[Metric(f"share of {whole.point.case.name}", "%", None)] = {
                label: [100 * value / whole.median(whole.main, label) for value in values]
                for label, values in result.samples[result.main].items()
            }


def _mean(group: str, members: Sequence[Result]) -> Result:
    first = members[0]
    case = replace(first.point.case, name=f"{group}-mean", title=f"Geometric mean of {len(members)}")
    mean = Result(replace(first.point, case=case), mean_of=[member.point.name for member in members])
    for label in first.labels:
        for values in zip(*(member.samples[first.main][label] for member in members), strict=True):
            mean.add(label, {first.main: statistics.geometric_mean(values)})
    return mean


def _insert_means(results: list[Result], name: str, members: Sequence[Result], count: int) -> list[Result]:
    """Insert and return the mean of `members` at each size that has `count` of them, after the largest."""
    by_size: dict[float, list[Result]] = {}
    for member in members:
        by_size.setdefault(member.point.size, []).append(member)
    means = [_mean(name, found) for found in by_size.values() if len(found) == count]
    if means:
        index = results.index(by_size[max(by_size)][-1]) + 1
        results[index:index] = means
    return means


def with_means(results: Sequence[Result]) -> list[Result]:
    """Follow each group with its geometric mean, round by round, at each size where all its cases ran."""
    extended = list(results)
    for suite in {result.point.suite.name: result.point.suite for result in results}.values():
        suite_results = [result for result in results if result.point.suite.name == suite.name]
        case_counts = collections.Counter(case.group for case in suite.cases if case.group)
        means = []
        for group, case_count in case_counts.items():
            members = [result for result in suite_results if result.point.case.group == group]
            means += _insert_means(extended, group, members, case_count)
        if suite.has_overall_mean:
            _insert_means(extended, suite.name, means, len(case_counts))
    return extended
