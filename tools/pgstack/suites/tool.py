"""The tests of this tool and of the benchmarks."""

from xml.etree import ElementTree

from .. import host
from ..files import ROOT
from ..process import Command, Runner, excerpt, say
from ..tally import Tally
from . import Suite


def pytest(tally: Tally, paths: list[str]) -> None:
    report, log = host.log_file("pytest").with_suffix(".xml"), host.log_file("pytest")
    report.unlink(missing_ok=True)
    command: Command = [host.python_tools(), "-m", "pytest", "-q", f"--junitxml={report}", *paths]
    status = Runner().within(ROOT).logged("Testing the tool", command, log)
    if status not in (0, 1) or not report.exists():
        tally.fail("tool", "\n" + excerpt(log))
        return
    for case in ElementTree.parse(report).iter("testcase"):
        problems = [*case.iter("failure"), *case.iter("error")]
        if problems:
            tally.fail(f"tool/{case.get('name')}", f"\n{problems[0].text}")
        elif (skipped := case.find("skipped")) is not None:
            say(f"Skipped tool/{case.get('name')}: {skipped.get('message')}")
            tally.skipped += 1
        else:
            tally.passed += 1


SUITES = [Suite("tool", lambda run: pytest(run.tally, []), quick=True)]
