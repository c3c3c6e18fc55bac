"""How many of the lines that the stack adds to the C code, tests aside, its tests run."""

import json
import os
import re
from collections import Counter

from .. import meson_tests
from ..build import Build
from ..process import Failure, say
from . import Run, Suite
from .builds import usual_tests

LEAST = 0.95

# A path from the top of the tree, and a line's number.
Line = tuple[str, int]


def _added_lines(run: Run) -> set[Line]:
    paths = ["*.c", "*.h", ":!src/test"]
    diff = run.stack.git("diff-tree", "-r", "--unified=0", "upstream", run.source.tree, "--", *paths)
    added: set[Line] = set()
    for path, hunks in re.findall(r"(?ms)^\+\+\+ b/(\S+)(.*?)(?=^diff |\Z)", diff):
        for first, length in re.findall(r"(?m)^@@ \S+ \+(\d+),?(\d*)", hunks):
            added.update((path, int(first) + offset) for offset in range(int(length or 1)))
    return added


def _times_run(build: Build, wanted: set[Line]) -> Counter[Line]:
    """Holds only the lines that have code.  A line may be compiled into many objects."""
    gcov = ["gcov", "--json-format", "--stdout", *build.changed_objects()]
    times: Counter[Line] = Counter()
    for report in build.runner.within(build.objects).output(gcov).splitlines():
        for file in json.loads(report)["files"]:
            path = os.path.relpath(build.objects / file["file"], build.source)
            for line in file["lines"]:
                if (path, line["line_number"]) in wanted:
                    times[path, line["line_number"]] += line["count"]
    return times


def _judge(build: Build, times: Counter[Line]) -> None:
    if not times:
        raise Failure("gcov knows none of the added lines")
    missed, log = sorted(line for line, count in times.items() if not count), build.log("uncovered")
    with log.open("w") as out:
        for path, number in missed:
            text = (build.source / path).read_text(errors="replace").split("\n")[number - 1]
            print(f"{path}:{number}: {text.strip()}", file=out)
    covered = len(times) - len(missed)
    share = covered / len(times)
    say(f"The tests ran {covered} of {len(times)} added lines, {share:.1%}; the rest are in {log}")
    if share < LEAST:
        raise Failure(f"that is less than {LEAST:.0%}")


def _coverage(run: Run) -> None:
    build = run.build("coverage")
    with build.lock():
        build.compile("testprep")
        for counts in build.objects.rglob("*.gcda"):
            counts.unlink()
        meson_tests.run(run.tally, build, usual_tests(run))
        _judge(build, _times_run(build, _added_lines(run)))
        run.tally.passed += 1


SUITES = [Suite("coverage", _coverage)]
