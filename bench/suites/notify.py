"""LISTEN and NOTIFY."""

from ..model import Case, Dataset, Metric, Suite, Sweep
from ..workloads.job_queue import JobQueue
from ..workloads.notify import ManyChannels, Notifiers, OneTransaction, PingPong, Unread
from ..workloads.pgbench import Pgbench, Transactions

EVENTS = "CREATE TABLE events (client integer, note text)"
RESET = "TRUNCATE events"
CHURN = (
    Pgbench("listen.sql", 2, options=["--connect"]),
    Metric("listeners that came and left", "1/s", "higher"),
)
READERS = Pgbench("select-only", 16), Metric("reads", "1/s", "higher")

DOUBLING = [1, 2, 4, 8, 16, 32, 64, 128]
CLIENTS = Sweep("clients", [1, 8, 64, 128], DOUBLING, featured=[1, 64])
FEW_CLIENTS = Sweep("clients", [8])


def server(connections: int) -> Dataset:
    settings = {"max_connections": str(max(connections, 1000) + 100)}
    return Dataset("the tables for notify", [EVENTS], pgbench_scale=5, settings=settings)


CASES = [
    Case(
        "ping-pong",
        "Ping-pong beside idle channels",
        server,
        PingPong,
        Sweep("listeners", [0, 10, 100, 1000], [*range(0, 101, 10), 1000], [0, 100, 1000], least=0),
    ),
    Case(
        "watched",
        "Ping-pong with listeners on its channels",
        lambda n: server(2 * n),
        lambda n: PingPong(n, watched=True),
        Sweep("listeners", [20, 40, 200]),
        heavy=True,
    ),
    Case(
        "bare",
        "NOTIFY, a listener that reads",
        server,
        lambda n: Notifiers(Pgbench("notify.sql", n)),
        CLIENTS,
    ),
    Case(
        "bare-unread",
        "NOTIFY, a listener that never reads",
        server,
        lambda n: Unread(Pgbench("notify.sql", n)),
        Sweep("clients", [1, 64, 128], DOUBLING, featured=[64]),
    ),
    Case(
        "insert-notify",
        "INSERT and NOTIFY",
        server,
        lambda n: Notifiers(Pgbench("insert-notify.sql", n), bare=False, reset=RESET),
        Sweep("clients", [1, 64]),
        share_of="insert",
    ),
    Case(
        "insert",
        "INSERT alone",
        server,
        lambda n: Transactions(Pgbench("insert.sql", n), reset=RESET),
        Sweep("clients", [64], [1, 64]),
    ),
    Case(
        "empty",
        "An empty statement",
        server,
        lambda n: Transactions(Pgbench("empty.sql", n)),
        Sweep("clients", [1, 64], featured=[64]),
    ),
    Case(
        "channel-each",
        "A channel for each listener",
        server,
        lambda n: Notifiers(Pgbench("notify-random.sql", 8, {"channels": n}), n, channel_each=True),
        Sweep("listeners", [1000], [10, 100, 1000]),
    ),
    Case(
        "fan-out",
        "One channel for all listeners",
        server,
        lambda n: Notifiers(Pgbench("notify.sql", 8), n),
        Sweep("listeners", [100], [10, 100, 300, 1000], featured=[100]),
    ),
    Case(
        "large-payload",
        "Payloads of 7,900 bytes",
        server,
        lambda n: Notifiers(Pgbench("notify-payload.sql", n), payload_bytes=7900),
        FEW_CLIENTS,
    ),
    Case(
        "one-transaction",
        "100,000 notifications in one transaction",
        server,
        lambda _: OneTransaction(100_000),
    ),
    Case(
        "churn",
        "NOTIFY while listeners come and go",
        server,
        lambda n: Notifiers(Pgbench("notify.sql", n), beside=CHURN),
        FEW_CLIENTS,
    ),
    Case(
        "beside-reads",
        "NOTIFY beside a heavy read load",
        server,
        lambda n: Notifiers(Pgbench("notify.sql", n), beside=READERS),
        FEW_CLIENTS,
    ),
    Case(
        "listen",
        "LISTEN on many channels",
        lambda _: server(1),
        ManyChannels,
        Sweep("channels", [3000, 30_000]),
    ),
    Case("job-queue", "Jobs through pgqueuer", server, JobQueue, Sweep("clients", [1, 16, 64]), heavy=True),
]

SUITE = Suite(
    "notify",
    series="notify",
    cases=CASES,
    note="fsync is on.  Except in bare-unread, a rate counts until the last notification is received.",
)
