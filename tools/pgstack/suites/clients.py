"""asyncpg's tests of listeners, and a job queue, directly and through PgBouncer."""

import contextlib
import subprocess
from collections.abc import Iterator

from .. import clients, host, throwaway
from ..process import Command, Failure, Runner
from ..server import PORT, Server
from . import Run, Suite

PGBOUNCER = "/usr/sbin/pgbouncer"
POOL_PORT = "6432"


@contextlib.contextmanager
def _pgbouncer(server: Server) -> Iterator[Runner]:
    """Pools sessions, on a socket beside the server's."""
    config = server.dir / "pgbouncer.ini"
    config.write_text(
        f"[databases]\npostgres = host={server.dir} port={PORT} user=postgres\n"
        f"[pgbouncer]\nunix_socket_dir = {server.dir}\nlisten_port = {POOL_PORT}\n"
        "auth_type = any\npool_mode = session\ndefault_pool_size = 50\n"
        # asyncpg's tests set this, to its default.
        "ignore_startup_parameters = client_min_messages\n"
        "log_connections = 0\nlog_disconnections = 0\nlog_stats = 0\n"
    )
    with host.builder().spawn([PGBOUNCER, config], stderr=subprocess.PIPE) as child:
        try:
            assert child.stderr
            if not any(b"process up" in line for line in child.stderr):
                raise Failure(f"PgBouncer did not start with {config}")
            yield server.client().with_env(PGPORT=POOL_PORT)
        finally:
            child.terminate()


def _clients(run: Run) -> None:
    def check(route: str, runner: Runner, *plugins: str) -> None:
        runner = clients.python(runner).within(clients.packages())
        pytest: Command = [host.python_tools(), "-m", "pytest", "-v", *plugins, "test_listeners.py"]
        run.tally.step(f"asyncpg-{route}", runner, pytest)
        run.tally.step(f"pgqueuer-{route}", runner, clients.job_queue(16, 120 if run.long else 5))

    host.require({"pgbouncer": [PGBOUNCER, "--version"]})
    with throwaway.server("clients", run.build().install(), {}) as server:
        check("direct", server.client())
        with _pgbouncer(server) as pooled:
            check("pgbouncer", pooled, "-p", "backend_pid")


SUITES = [Suite("clients", _clients)]
