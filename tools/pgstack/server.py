"""Servers that listen only on a Unix socket, in a folder that no other user can enter."""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from . import host
from .build import STAMP
from .files import read_if_present
from .process import Command, Failure, Runner, excerpt, locked, say, uninterrupted

PORT = "5432"
# The socket's folder is relative to the data directory.
PRIVATE = {
    "listen_addresses": "",
    "unix_socket_directories": "..",
    "unix_socket_permissions": "0700",
    "port": PORT,
}
MAX_SOCKET_PATH = 103


class Server:
    def __init__(self, folder: Path) -> None:
        self.dir = folder
        self.data = folder / "data"
        self.log = folder / "server.log"
        # The install that last started this server.
        self.prefix = folder / "install"

    def program(self, name: str) -> Path:
        return self.prefix.resolve() / "bin" / name

    def variables(self) -> dict[str, str]:
        return {"PGHOST": str(self.dir), "PGPORT": PORT, "PGUSER": "postgres", "PGDATABASE": "postgres"}

    def client(self) -> Runner:
        return host.client().with_env(**self.variables())

    def pid(self) -> int | None:
        """The postmaster's, if one is running."""
        first_line = read_if_present(self.data / "postmaster.pid").partition("\n")[0]
        if not first_line.isdigit():
            return None
        if self.program("pg_ctl").exists():
            running = host.builder().succeeds([self.program("pg_ctl"), "status", "-D", self.data])
        else:  # the cache was wiped under it
            running = host.builder().succeeds(["sh", "-c", 'kill -0 "$0"', first_line])
        return int(first_line) if running else None

    def start(self, prefix: Path, settings: Mapping[str, str] | None = None) -> None:
        if len(os.fsencode(self.dir / f".s.PGSQL.{PORT}")) > MAX_SOCKET_PATH or "," in str(self.dir):
            raise Failure(f"libpq cannot reach a socket in {self.dir}; use a shorter path with no comma")
        host.make_builder_dir(self.dir, 0o700)
        self.prefix.unlink(missing_ok=True)
        self.prefix.symlink_to(prefix)
        (self.dir / STAMP).write_text(read_if_present(prefix / STAMP))
        if not self.data.exists():
            self._initdb(settings or {})
        command: Command = [
            self.program("pg_ctl"),
            "start",
            "--wait",
            "--timeout=600",
            "-D",
            self.data,
            "-l",
            self.log,
        ]
        try:
            with uninterrupted():  # until it has written its pid file, stop() could not find the server
                host.builder().output(command)
        except Failure:
            last = self.log.read_text(errors="replace").splitlines()[-15:] if self.log.exists() else []
            raise Failure("\n  ".join([f"the server did not start; {self.log} ends:", *last])) from None

    def _initdb(self, settings: Mapping[str, str]) -> None:
        partial = self.dir / "data.partial"
        shutil.rmtree(partial, ignore_errors=True)
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        options += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        options += [f"--set={name}={value}" for name, value in {**settings, **PRIVATE}.items()]
        log = host.log_file(f"initdb-{self.dir.name}")
        if host.builder().logged(f"Creating {self.data}", [self.program("initdb"), *options, partial], log):
            raise Failure(f"initdb failed:\n{excerpt(log)}")
        partial.rename(self.data)

    def stop(self) -> bool:
        """Returns whether it was running."""
        pid = self.pid()
        if pid is None:
            return False
        if self.program("pg_ctl").exists():
            host.builder().output([self.program("pg_ctl"), "stop", "--timeout=600", "-D", self.data])
        else:
            host.builder().output(["sh", "-c", 'kill -INT "$0"', str(pid)])
        return True


class KeptServer(Server):
    """The user's server, whose data is kept.  "start" leaves it running; "run" borrows it."""

    def __init__(self, stock: bool) -> None:
        super().__init__(host.data_dir() / ("stock" if stock else "patched"))
        self.stop_command = "./pgstack stop" + (" --stock" if stock else "")
        self.wanted = self.dir / "keep-running"

    def lock(self) -> contextlib.AbstractContextManager[None]:
        return locked(self.dir.with_suffix(".lock"), f"the {self.dir.name} server")

    def _ensure_running(self, prefix: Path) -> None:
        if self.pid() is None:
            self.wanted.unlink(missing_ok=True)
            self.start(prefix)
        elif read_if_present(self.dir / STAMP) != read_if_present(prefix / STAMP):
            say(f"The running server is from another build.  To use this one, first run {self.stop_command}")

    def announce(self) -> None:
        if pid := self.pid():
            say(f"The {self.dir.name} server is running (process {pid}).  Stop it with {self.stop_command}")

    def leave_running(self, prefix: Path) -> None:
        with self.lock():
            try:
                self._ensure_running(prefix)
                self.wanted.touch()
            finally:
                self.announce()

    @contextlib.contextmanager
    def borrowed(self, prefix: Path) -> Iterator[None]:
        """The last borrower stops the server, unless "start" asked for it."""
        self.dir.parent.mkdir(parents=True, exist_ok=True)
        with self.dir.with_suffix(".borrowers").open("a") as borrowers:
            try:
                with self.lock():
                    fcntl.flock(borrowers, fcntl.LOCK_SH)
                    self._ensure_running(prefix)
                yield
            finally:
                with uninterrupted(), self.lock():
                    with contextlib.suppress(BlockingIOError):
                        fcntl.flock(borrowers, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        if not self.wanted.exists():
                            self.stop()
                    fcntl.flock(borrowers, fcntl.LOCK_UN)
                    self.announce()
