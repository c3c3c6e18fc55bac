"""A running server, as a workload sees it."""

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psycopg

from pgstack.process import Runner
from pgstack.server import Server

Connection = psycopg.Connection[tuple[Any, ...]]


class Target:
    def __init__(self, label: str, server: Server, pgbench: Path) -> None:
        self.label = label
        self.server = server
        self.pgbench = pgbench
        self.database = server.variables()["PGDATABASE"]
        # While a restorable dataset is served, restarts the server on a copy of the data as it was loaded.
        self.restore_data: Callable[[], None] | None = None

    def create_client_runner(self) -> Runner:
        return self.server.client().with_env(PGDATABASE=self.database)

    def connect(self) -> Connection:
        names = self.server.variables()
        return psycopg.connect(
            host=names["PGHOST"],
            port=names["PGPORT"],
            user=names["PGUSER"],
            dbname=self.database,
            autocommit=True,
            prepare_threshold=None,
        )

    @functools.cached_property
    def session(self) -> Connection:
        """Lasts from trial to trial, since a new backend takes a page fault for each buffer it touches."""
        return self.connect()

    def close(self) -> None:
        if session := self.__dict__.pop("session", None):
            session.close()

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        cursor = self.session.execute(sql)
        return cursor.fetchall() if cursor.description else []

    def value(self, sql: str) -> Any:
        return self.rows(sql)[0][0]

    def get_peak_memory_mb(self) -> float:
        """The peak resident set size of the session's backend, with the shared memory that it has touched."""
        status = Path(f"/proc/{self.session.info.backend_pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) / 1024

    def cpu_seconds(self) -> float:
        """Used so far by the session's backend and by server processes that have ended, such as workers."""

        def status(pid: int | str) -> list[str]:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()

        backend = status(self.session.info.backend_pid)
        postmaster = status(backend[1])
        return sum(map(int, backend[11:13] + postmaster[13:15])) / os.sysconf("SC_CLK_TCK")
