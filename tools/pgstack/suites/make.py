"""The builds with configure and make."""

from .. import host, meson_tests
from ..make import MAKE, MakeBuild
from . import Run, Suite

# The header checks read every header, those that need Perl's, Python's and LLVM's too.
HEADERS: host.Requirements = {
    **host.LLVM,
    "libperl-dev": ["sh", "-c", "echo 'int main(){}' | cc -xc - -o /dev/null -lperl"],
    "python3-dev": ["python3-config", "--includes"],
}
# Each check, and the warning that upstream's own headers draw: ecpg's strings.h, and miscadmin.h as C++20.
HEADER_CHECKS = {"headerscheck": "missing-variable-declarations", "cpluspluscheck": "volatile"}


def _make(run: Run) -> None:
    build = MakeBuild(run.stack, run.source, "make")
    with build.lock():
        run.tally.check("make", build.compile)


def _check_world(run: Run) -> None:
    build = MakeBuild(run.stack, run.source, "check-world")
    with build.lock():
        build.compile()
        runner = build.in_objects.with_env(**meson_tests.switches())
        run.tally.step(build.name, runner, [*MAKE, "--keep-going", "check-world"])


def _headers(run: Run) -> None:
    host.require(HEADERS)
    build = MakeBuild(run.stack, run.source, "headers")
    with build.lock():
        build.configure()
        llvm = build.runner.output(["llvm-config", "--includedir"]).decode().strip()
        for target, warning in HEADER_CHECKS.items():
            command = ["make", "--silent", target, f"EXTRAFLAGS=-Werror -Wno-{warning} -isystem {llvm}"]
            run.tally.step(target, build.in_objects, command)


SUITES = [Suite("make", _make, quick=True), Suite("check-world", _check_world), Suite("headers", _headers)]
