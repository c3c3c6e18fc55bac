"""Running programs: failures, progress and locks."""

import contextlib
import fcntl
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]

_held_locks: list[int] = []


class Failure(Exception):
    """Stops the command.  The message tells the user the cause and what to do."""


def say(message: str) -> None:
    """Talk on stderr; stdout is for results."""
    print(message, file=sys.stderr, flush=True)


def listing(items: Sequence[str], most: int = 20) -> str:
    lines = [f"  {item}" for item in items[:most]]
    if len(items) > most:
        lines.append(f"  and {len(items) - most} more")
    return "\n".join(lines)


def excerpt(log: Path, lines: int = 40) -> str:
    """The part of a log that matters: from its first error, or else its end."""
    text = log.read_text(errors="replace").splitlines()
    for number, line in enumerate(text):
        if re.search(r"^FAILED: |\berror: |^E: |^Traceback|^not ok ", line):
            text = text[number : number + lines]
            break
    return "\n".join("  " + line[:240] for line in text[-lines:])


@dataclass(frozen=True)
class Runner:
    """Runs programs as one user, in one environment."""

    env: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))
    ids: tuple[int, int] | None = None
    cwd: Path | None = None

    def with_env(self, **extra: str | Path) -> Runner:
        return Runner({**self.env, **{name: str(value) for name, value in extra.items()}}, self.ids, self.cwd)

    def within(self, cwd: Path) -> Runner:
        return Runner(self.env, self.ids, cwd)

    def spawn(self, command: Command, **options: Any) -> subprocess.Popen[bytes]:
        if self.ids:
            options.update(user=self.ids[0], group=self.ids[1], extra_groups=[])
        try:
            return subprocess.Popen(command, env=self.env, cwd=self.cwd, **options)
        except OSError as error:
            raise Failure(f"cannot run {command[0]}: {error.strerror}") from error

    def attempt(self, command: Command, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        pipe = subprocess.PIPE
        with _reaped(self.spawn(command, stdin=pipe, stdout=pipe, stderr=pipe)) as child:
            out, err = child.communicate(stdin)
        return subprocess.CompletedProcess(command, child.returncode, out, err)

    def succeeds(self, command: Command) -> bool:
        try:
            return self.attempt(command).returncode == 0
        except Failure:
            return False

    def output(self, command: Command, stdin: bytes = b"") -> bytes:
        result = self.attempt(command, stdin)
        if result.returncode:
            detail = (result.stderr or result.stdout).decode(errors="replace").rstrip()
            raise Failure(f"{shlex.join(map(str, command))[:200]} failed:\n{detail}")
        return result.stdout

    def interactive(self, command: Command) -> int:
        """Hand the terminal to a program, Ctrl-C included, and return its exit status."""
        with _reaped(self.spawn(command)) as child:
            while True:
                with contextlib.suppress(KeyboardInterrupt):
                    status = child.wait()
                    return status if status >= 0 else 128 - status

    def logged(self, title: str, command: Command, log: Path) -> int:
        """Run a long step, showing its progress, and return its exit status."""
        say(f"==> {title}")
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("wb") as out:
            # The step inherits our locks, so that it keeps a second run out even if we are killed.
            child = self.spawn(
                command, stdin=subprocess.DEVNULL, stdout=out, stderr=out, pass_fds=_held_locks
            )
        with _reaped(child):
            _show_progress(child, log)
        return child.returncode

    def step(self, title: str, command: Command, log: Path) -> None:
        if self.logged(title, command, log):
            raise Failure(f"{title} failed:\n{excerpt(log)}\nThe whole log is {log}")


@contextlib.contextmanager
def _reaped(child: subprocess.Popen[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    try:
        yield child
    finally:
        if child.poll() is None:
            child.terminate()
            child.wait()


def _show_progress(child: subprocess.Popen[bytes], log: Path) -> None:
    terminal = sys.stderr.isatty()
    started = time.monotonic()
    while True:
        try:
            child.wait(0.5 if terminal else 20)
            break
        except subprocess.TimeoutExpired:
            latest = log.read_bytes()[-2000:].decode(errors="replace").strip().rpartition("\n")[2]
            line = f"    {time.monotonic() - started:4.0f}s {' '.join(latest.split())}"
            line = line[: shutil.get_terminal_size().columns - 1]
            print(f"\r\033[K{line}" if terminal else line + "\n", end="", file=sys.stderr, flush=True)
    if terminal:
        print("\r\033[K", end="", file=sys.stderr, flush=True)


def heeded(*numbers: signal.Signals) -> list[signal.Signals]:
    """Leave out the signals that our caller had us ignore, as nohup does."""
    return [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off the signals that end a run until the block is over."""
    caught: list[int] = []
    numbers = heeded(signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    before = {number: signal.signal(number, lambda number, _: caught.append(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


@contextlib.contextmanager
def locked(path: Path, what: str) -> Iterator[None]:
    """Take turns with other runs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"==> Waiting for another pgstack run, which is using {what}")
            fcntl.flock(file, fcntl.LOCK_EX)
        _held_locks.append(file.fileno())
        try:
            yield
        finally:
            _held_locks.remove(file.fileno())
