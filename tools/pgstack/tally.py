"""Counting what passed and what failed."""

from collections.abc import Callable
from dataclasses import dataclass, field

from . import host
from .process import Command, Failure, Runner, listing, say


@dataclass
class Tally:
    passed: int = 0
    skipped: int = 0
    failed: list[str] = field(default_factory=list)

    def check(self, name: str, action: Callable[[], object]) -> None:
        try:
            action()
            self.passed += 1
        except Failure as failure:
            self.fail(name, str(failure))

    def step(self, name: str, runner: Runner, command: Command) -> None:
        self.check(name, lambda: runner.step(f"Checking with {name}", command, host.log_file(name)))

    def fail(self, name: str, detail: str) -> None:
        self.failed.append(name)
        say(f"FAILED {name}: {detail}")

    def close(self) -> int:
        if self.failed:
            say(f"Failed:\n{listing(self.failed, 99)}")
        if self.skipped:
            say(f"{self.skipped} skipped")
        print(f"{self.passed} passed, {len(self.failed)} failed")
        return 1 if self.failed else 0
