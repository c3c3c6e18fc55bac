"""A throwaway server for each install, all holding the same data."""

import contextlib
import functools
import os
import shutil
import signal
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import psycopg

from pgstack import host
from pgstack.process import Failure, say
from pgstack.server import Server

from .installs import Install
from .model import Dataset
from .target import Target

LOADING = {"fsync": "off", "maintenance_work_mem": "512MB", "autovacuum": "off"}
OUR_RELATIONS = "FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')"
SPARE_BUFFERS_MB = 128
SNAPSHOT = "snapshot"


def _folder() -> Path:
    return host.work_dir() / "bench"


def _copy_directory(source: Path, destination: Path) -> None:
    host.builder().output(["cp", "-a", "--reflink=auto", source, destination])


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put signals off, since one that arrives while a server starts or stops could leave it running."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def remove_all() -> None:
    """Stop this checkout's benchmark servers, even those of a run that was killed, and delete their data."""
    with _uninterrupted(), contextlib.ExitStack() as steps:
        steps.callback(shutil.rmtree, _folder(), ignore_errors=True)
        for folder in _folder().glob("*"):
            steps.callback(Server(folder).stop)


@contextlib.contextmanager
def blamed(target: Target, doing: object) -> Iterator[None]:
    """Say which install failed at what, and keep its log, which would go with its data."""
    try:
        yield
    except (Failure, psycopg.Error, ConnectionError) as error:
        message = f"{doing} failed on {target.label}: {error}"
        if target.server.log.exists():
            kept = host.log_file("bench-server")
            shutil.copyfile(target.server.log, kept)
            message += f"\nThe server's log is {kept}"
        raise Failure(message) from error


class Fleet:
    def __init__(self, installs: Sequence[Install], pgbench: Path) -> None:
        self.installs = {install.label: install for install in installs}
        self.targets = [
            Target(install.label, Server(_folder() / f"bench{number}"), pgbench)
            for number, install in enumerate(installs)
        ]
        self.versions: dict[str, str] = {}
        self.has_jit: dict[str, bool] = {}
        # Installs that can read each other's data directories.
        self._families: dict[object, list[Target]] = {}

    def _start(self, target: Target, settings: Mapping[str, str] | None = None) -> None:
        if settings is not None:
            lines = "".join(f"{name} = '{value}'\n" for name, value in settings.items())
            # postgresql.auto.conf is left to a dataset's own ALTER SYSTEM.
            defaults = (target.server.dir / "empty" / "postgresql.conf").read_text()
            (target.server.data / "postgresql.conf").write_text(defaults + lines)
        with _uninterrupted():
            target.server.start(self.installs[target.label].prefix)

    def _stop(self, target: Target) -> None:
        target.close()
        with _uninterrupted():
            target.server.stop()

    def initialise(self) -> None:
        host.make_builder_dir(_folder(), 0o700)
        for target in self.targets:
            with blamed(target, "Starting a server"):
                self._start(target)
                self.versions[target.label] = target.value("SELECT version()")
                self.has_jit[target.label] = target.value("SELECT pg_jit_available()")
                family = target.rows("SELECT pg_control_version, catalog_version_no FROM pg_control_system()")
                self._families.setdefault(family[0], []).append(target)
                self._stop(target)
                target.server.data.rename(target.server.dir / "empty")

    def _load(self, target: Target, data: Dataset) -> int:
        """Returns the size of the data in megabytes."""
        _copy_directory(target.server.dir / "empty", target.server.data)
        target.database = target.server.variables()["PGDATABASE"]
        self._start(target, LOADING)
        if data.pgbench_scale:
            target.server.client().output([target.pgbench, "--initialize", f"--scale={data.pgbench_scale}"])
        if data.prewarm:
            target.rows("CREATE EXTENSION pg_prewarm")
        for step in data.sql:
            if isinstance(step, str):
                target.rows(step)
            else:
                step(target)
        size = target.value(f"SELECT coalesce(sum(pg_relation_size(oid)), 0) {OUR_RELATIONS}")
        self._stop(target)
        return int(size) >> 20

    def _restore_data(self, target: Target, snapshot: Path, settings: Mapping[str, str]) -> None:
        self._stop(target)
        shutil.rmtree(target.server.data)
        _copy_directory(snapshot, target.server.data)
        os.sync()
        self._start(target, settings)

    @contextlib.contextmanager
    def serving(self, data: Dataset) -> Iterator[None]:
        say(f"==> Loading {data.name}")
        settings = dict(data.settings)
        for first, *others in self._families.values():
            with blamed(first, f"Loading {data.name}"):
                megabytes = self._load(first, data)
            for other in others:
                _copy_directory(first.server.data, other.server.data)
                other.database = first.database
            if data.restorable:
                snapshot = first.server.dir / SNAPSHOT
                _copy_directory(first.server.data, snapshot)
                for target in (first, *others):
                    target.restore_data = functools.partial(self._restore_data, target, snapshot, settings)
            if data.prewarm:
                settings["shared_buffers"] = f"{megabytes + SPARE_BUFFERS_MB}MB"
        os.sync()  # or the kernel would write the copies out during the trials
        for target in self.targets:
            with blamed(target, "Starting a server"):
                self._start(target, settings)
                if data.prewarm:
                    target.rows(f"SELECT pg_prewarm(oid) {OUR_RELATIONS}")
        yield
        for target in self.targets:
            self._stop(target)
            target.restore_data = None
            shutil.rmtree(target.server.data)
            shutil.rmtree(target.server.dir / SNAPSHOT, ignore_errors=True)


@contextlib.contextmanager
def fleet(installs: Sequence[Install], pgbench: Path) -> Iterator[Fleet]:
    """However the run ends, no server or data is left."""
    servers = Fleet(installs, pgbench)
    try:
        servers.initialise()
        yield servers
    finally:
        remove_all()
        for target in servers.targets:
            target.close()
