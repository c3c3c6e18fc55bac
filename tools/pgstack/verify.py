"""./pgstack verify: each patch, on top of only those before it in its series and what that requires."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import host, indent, meson_tests, series
from .build import Build, Source
from .files import write_atomically
from .git import NOBODY
from .make import MakeBuild
from .process import Failure, say
from .stack import Stack
from .tally import Tally


@dataclass(frozen=True)
class Step:
    label: str
    patch: series.Patch
    # The commit under the series, and the patch's own.
    base: str
    commit: str
    # Of the chosen patches in its series.
    last: bool


def _choose(wanted: list[str], known: dict[str, series.Series]) -> set[tuple[str, int]]:
    chosen: set[tuple[str, int]] = set()
    for word in wanted or known:
        if (name := word.removeprefix("patches/").rstrip("/")) in known:
            chosen.update((name, number + 1) for number in range(len(known[name].patches)))
        else:
            chosen.add(series.find_patch(word, known))
    if not chosen:
        raise Failure("there is no saved patch to verify")
    return chosen


def _steps(stack: Stack, wanted: list[str]) -> list[Step]:
    known, steps = series.read_all(), []
    chosen = _choose(wanted, known)
    stack.prepare_saved()
    for one in known.values():
        if numbers := sorted(number for name, number in chosen if name == one.name):
            base, tip = series.apply_alone(stack.git, stack.git("rev-parse", "upstream"), one, known)
            commits = stack.git.commits(base, tip)
            steps += [
                Step(f"{one.name}/{n}", one.patches[n - 1], base, commits[n - 1], n == numbers[-1])
                for n in numbers
            ]
    return steps


def _git_am(stack: Stack, step: Step) -> None:
    """In a repository with git's defaults, and upstream's rules for white space."""
    with tempfile.TemporaryDirectory(prefix="pgstack-") as scratch:
        git, inside = stack.plain_git(Path(scratch)).signed(*NOBODY), Path(scratch) / ".git"
        git("init", "--quiet", "--template=")
        write_atomically(inside / "objects/info/alternates", bytes(stack.dir / "objects") + b"\n")
        write_atomically(inside / "info/attributes", (stack.dir / "info/attributes").read_bytes())
        git("reset", "--quiet", f"{step.commit}^")  # git am checks out the files that it needs
        result = git.runner.attempt(["git", "am"], step.patch.text)
        said = result.stderr.decode(errors="replace").rstrip()
        if result.returncode:
            raise Failure(f"git am failed:\n{said}")
        if differing := git.paths("diff", "--name-only", "HEAD", step.commit):
            raise Failure(f"git am gives other contents for {', '.join(differing)}")
        if said:
            say(f"git am applies it, but warns:\n{said}")


class Verifier:
    """Checks one patch.  All patches share their build folders, so each compiles only what it changes."""

    def __init__(self, stack: Stack, step: Step, world: bool) -> None:
        self.stack, self.step, self.world = stack, step, world
        source = Source("verify", stack.git.show(step.commit, "%T"))
        self.debug, self.with_make = Build(stack, source, "docs"), MakeBuild(stack, source, "make")
        self.changed = stack.changed_files(step.commit, step.base)
        self.compiled = False

    def _compile(self) -> None:
        if not self.compiled:
            self.debug.compile("testprep")
            self.compiled = True

    def _build(self) -> None:
        self._compile()
        with self.with_make.lock():
            self.with_make.compile()

    def _indentation(self) -> None:
        self._compile()
        indent.check(self.debug, self.changed)

    def _tests(self) -> None:
        self._compile()
        # Another patch's files must not stand in for ones that this patch forgets to install.
        shutil.rmtree(self.debug.objects / "tmp_install", ignore_errors=True)
        tally, names = Tally(), meson_tests.by_default(self.changed)
        meson_tests.run(tally, self.debug, names, self.world)
        if tally.failed:
            raise Failure(", ".join(tally.failed))

    def _manual(self, title: str, target: str) -> None:
        self._compile()
        self.debug.runner.step(title, ["ninja", "-C", "build", target], self.debug.log("manual"))

    def checks(self) -> dict[str, Callable[[], None]]:
        checks = {
            "git am": lambda: _git_am(self.stack, self.step),
            "build": self._build,
            "pgindent": self._indentation,
            "all tests" if self.world else "tests": self._tests,
            "manual": lambda: self._manual("Validating the manual", "doc/src/sgml/postgres-full.xml"),
        }
        if self.step.last:
            checks["HTML"] = lambda: self._manual("Building the manual", "html")
        return checks

    def record(self, check: str) -> Path:
        """A file that exists if the check has passed on the same input."""
        facts = [check, self.debug.tree, *self.changed]
        facts += [build.configuration() for build in (self.debug, self.with_make)]
        patch = self.step.patch.text if check == "git am" else b""
        return host.work_dir() / "verified" / hashlib.sha256(ascii(facts).encode() + patch).hexdigest()


def _verify(verifier: Verifier, tally: Tally, again: bool) -> str:
    checks, failed = verifier.checks(), []
    if again:
        for name in checks:
            verifier.record(name).unlink(missing_ok=True)
    due = {name: check for name, check in checks.items() if not verifier.record(name).exists()}
    for name, check in due.items():
        try:
            check()
            write_atomically(verifier.record(name), b"")
        except Failure as failure:
            failed.append(name)
            say(f"FAILED {verifier.step.label}, {name}: {failure}")
            if name == "build":
                break
    if failed:
        tally.failed.append(f"{verifier.step.label}: {', '.join(failed)}")
        return f"failed {', '.join(failed)}"
    tally.passed += 1
    return "passed" if due else "passed before"


def run(stack: Stack, wanted: list[str], world: bool, again: bool) -> int:
    steps, tally = _steps(stack, wanted), Tally()
    host.require(host.BUILD, host.TEST, host.MANUAL)
    for number, step in enumerate(steps, 1):
        say(f"[{number}/{len(steps)}] {step.label}: {stack.git.show(step.commit, '%s')}")
        verifier = Verifier(stack, step, world)
        with verifier.debug.lock():
            print(f"{step.label}: {_verify(verifier, tally, again)}", flush=True)
    return tally.close()
