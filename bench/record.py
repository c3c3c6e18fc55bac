"""Results as JSON, with all that is needed to judge or repeat them."""

import dataclasses
import datetime
import json
import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path

from pgstack.files import ROOT
from pgstack.process import Runner

from .options import Plan
from .results import Result, spread
from .servers import Fleet


def _hardware() -> dict[str, object]:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return {
        "processor": model[1] if model else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "memory_mb": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20,
        "system": platform.platform(),
    }


def _result(result: Result) -> dict[str, object]:
    point = result.point
    return {
        "case": point.name,
        "title": point.case.title,
        "size": {point.case.sweep.option: point.size} if point.case.sweep else {},
        "workload": result.mean_of or repr(point.case.workload(point.size)),
        "settings": result.settings,
        "digest": result.digest,
        "review": dataclasses.asdict(result.review) if result.review else None,
        "metrics": [
            {
                **dataclasses.asdict(metric),
                "installs": {
                    label: {
                        "samples": values,
                        "median": result.median(metric, label),
                        "spread": spread(values),
                        "ratio": result.ratio(metric, label),
                    }
                    for label, values in installs.items()
                },
            }
            for metric, installs in result.samples.items()
        ],
    }


def write(plan: Plan, fleet: Fleet, results: Sequence[Result], elapsed: float) -> None:
    commit = Runner(cwd=ROOT).attempt(["git", "describe", "--always", "--dirty"]).stdout.decode().strip()
    record = {
        "finished": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "elapsed_seconds": round(elapsed),
        "arguments": plan.args,
        "rounds": plan.rounds,
        "seconds": plan.seconds,
        "commit": commit,
        "hardware": _hardware(),
        "installs": {
            label: {"version": fleet.versions[label], "tree": install.tree, "jit": fleet.has_jit[label]}
            for label, install in fleet.installs.items()
        },
        "results": [_result(result) for result in results],
    }
    (plan.output / "results.json").write_text(json.dumps(record, indent=1) + "\n")
