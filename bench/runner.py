"""The order of the trials."""

import time
from collections.abc import Mapping, Sequence

from pgstack.process import Failure, listing, say

from . import table
from .model import Dataset, Point
from .results import Result, add_shares, with_means
from .servers import Fleet, blamed
from .target import Target

CHANGED_SETTINGS = """SELECT name, current_setting(name) FROM pg_settings
    WHERE source = 'configuration file' AND setting IS DISTINCT FROM boot_val"""


def measure(targets: Sequence[Target], result: Result, rounds: int, seconds: int, warm: bool) -> None:
    point = result.point
    workload = point.case.workload(point.size)
    digests = {}
    for target in targets:
        with blamed(target, point):
            digests[target.label] = result.digest = workload.check(target)
            if result.digest is None and not warm:
                workload.measure(target, 1)
    if len(set(digests.values())) > 1:
        found = listing([f"{label}: {digest}" for label, digest in digests.items()])
        raise Failure(f"{point}: the installs return different rows.  Their counts and digests are\n{found}")
    for number in range(rounds):
        for target in reversed(targets) if number % 2 else targets:
            with blamed(target, point):
                result.add(target.label, workload.measure(target, seconds))


def _by_dataset(results: Sequence[Result]) -> list[tuple[Dataset, list[Result]]]:
    needs = [(result.point.case.data(result.point.size), result) for result in results]
    datasets = [data for data, _ in needs]
    distinct = [data for number, data in enumerate(datasets) if data not in datasets[:number]]
    return [(data, [result for needed, result in needs if needed == data]) for data in distinct]


def runnable(points: Sequence[Point], has_jit: Mapping[str, bool]) -> Sequence[Point]:
    lacking = ", ".join(label for label, has in has_jit.items() if not has)
    left_out = sorted({point.name for point in points if lacking and point.case.needs_jit})
    kept = [point for point in points if point.name not in left_out]
    if left_out:
        message = f"{', '.join(left_out)} cannot run, as LLVM is not built into {lacking}"
        if not kept:
            raise Failure(message)
        say(message)
    return kept


def run(fleet: Fleet, points: Sequence[Point], rounds: int, seconds: int) -> list[Result]:
    results = [Result(point) for point in runnable(points, fleet.has_jit)]
    started, done = time.monotonic(), 0
    for data, group in _by_dataset(results):
        with fleet.serving(data):
            settings = {target.label: dict(target.rows(CHANGED_SETTINGS)) for target in fleet.targets}
            for result in group:
                result.review = result.point.case.workload(result.point.size).review(fleet.targets)
            previous = None
            for result in group:
                done += 1
                minutes, rest = divmod(int(time.monotonic() - started), 60)
                say(f"[{done}/{len(results)} {minutes}:{rest:02}] {result.point}")
                result.settings = settings
                measure(fleet.targets, result, rounds, seconds, warm=result.point.case is previous)
                previous = result.point.case
                say(f"    {table.one_line(result)}")
    add_shares(results)
    return with_means(results)
