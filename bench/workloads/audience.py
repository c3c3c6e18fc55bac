"""Listeners that take as little as they can of the cores that they share with the server.

psycopg only opens the connections.  After that one thread reads their sockets, and does no more than note
the time and the bytes of each read.  Parsing waits until the trial is over.
"""

import contextlib
import gc
import os
import select
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from pgstack.process import Failure

from ..target import Connection, Target
from . import wire
from .pgbench import PATIENCE

# Just under the size at which malloc turns to mmap.
BLOCK = 120_000
PROBE_INTERVAL = 0.005
LAST = b"last"


@contextlib.contextmanager
def listening(target: Target, channels: Sequence[str]) -> Iterator[list[Connection]]:
    """A connection for each entry of `channels`."""
    with contextlib.ExitStack() as stack:
        stack.callback(_await_exits, target, len(channels))

        def listen(channel: str) -> Connection:
            connection = target.connect()
            stack.callback(connection.close)
            connection.execute(f"LISTEN {channel}")
            return connection

        pool = ThreadPoolExecutor(4)
        try:
            connections = list(pool.map(listen, channels))
        finally:
            pool.shutdown(cancel_futures=True)
        yield connections


def _await_exits(target: Target, connections: int) -> None:
    """Backends that are still exiting would slow the next trial, which is another install's."""
    others = "SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'"
    deadline = time.monotonic() + 10
    while target.value(others) and time.monotonic() < deadline:
        time.sleep(0.02)
    time.sleep(connections * 0.0002)  # a process outlives its row


class Audience:
    """Listeners, and one more connection that sends them probes and other notifications."""

    def __init__(self, listeners: Sequence[Connection], channels: Sequence[str], sender: Connection) -> None:
        self.listeners = listeners
        self._channels = {one.fileno(): channel for one, channel in zip(listeners, channels, strict=True)}
        self._sender = sender.fileno()
        self._blocks: dict[int, list[wire.Block]] = {fd: [] for fd in (*self._channels, self._sender)}
        self._sending = False
        self.poller = select.epoll()
        for fd in self._blocks:
            self.poller.register(fd, select.EPOLLIN)

    def send(self, sql: str) -> None:
        """Start a statement, without waiting for it."""
        message = wire.query(sql)
        self._sending = True
        while message:
            try:
                message = message[os.write(self._sender, message) :]
            except BlockingIOError:
                time.sleep(0.001)

    def _read(self, timeout: float) -> list[tuple[int, int]]:
        """Read once from each connection that is ready, and return the poller's events."""
        blocks, read, clock = self._blocks, os.read, time.perf_counter
        events = self.poller.poll(timeout)
        for fd, _ in events:
            if fd in blocks:
                data = read(fd, BLOCK)
                blocks[fd].append((clock(), data))
                if not data:
                    wire.check(blocks[fd])
                    raise Failure("the server closed a connection")
                if fd == self._sender:
                    self._sending = not self._ends_with(fd, wire.READY)
        return events

    def _ends_with(self, fd: int, ending: bytes) -> bool:
        tail = b""
        for _, data in reversed(self._blocks[fd]):
            tail = data[-len(ending) :] + tail
            if len(tail) >= len(ending):
                break
        return tail.endswith(ending)

    def _read_while(self, unfinished: Callable[[], object]) -> None:
        while unfinished():
            if not self._read(PATIENCE):
                raise Failure(f"notifications are missing: nothing has arrived for {PATIENCE} s")

    def follow(self, source: int, probe: Callable[[], str], seconds: int) -> None:
        """Read until the pipe `source` hangs up.  From the first notification on, send probes too."""
        self.poller.register(source, select.EPOLLHUP)
        ended = (source, select.EPOLLHUP)
        deadline = time.perf_counter() + seconds + PATIENCE
        due = 0.0
        events = self._read(seconds + PATIENCE)
        while ended not in events and (now := time.perf_counter()) < deadline:
            if now >= due and not self._sending:
                self.send(probe())
                due = now + PROBE_INTERVAL
            events = self._read(PROBE_INTERVAL)
        self.poller.unregister(source)

    def await_payload(self, payload: bytes) -> None:
        """Read until every listener's latest notification has this payload, and the sender is done."""
        self._read_while(lambda: self._sending)
        wire.check(self._blocks[self._sender])
        self._blocks[self._sender].clear()
        waiting = list(self._channels)

        def anyone_waiting() -> bool:
            while waiting and self._ends_with(waiting[-1], b"\0" + payload + b"\0"):
                waiting.pop()
            return bool(waiting)

        self._read_while(anyone_waiting)

    def drain(self) -> None:
        """Read all that has been committed.  Delivery is in commit order, so a last one marks the end."""
        self._read_while(lambda: self._sending)
        self.send(";".join(f"NOTIFY {one}, '{LAST.decode()}'" for one in set(self._channels.values())))
        self.await_payload(LAST)

    def received(self) -> Iterator[tuple[str, list[wire.Notification]]]:
        """Each listener's channel, and what it got."""
        for fd, channel in self._channels.items():
            yield channel, [one for one in wire.notifications(self._blocks[fd]) if one[2] != LAST]


@contextlib.contextmanager
def audience(target: Target, channels: Sequence[str]) -> Iterator[Audience]:
    with listening(target, channels) as listeners, contextlib.closing(target.connect()) as sender:
        found = Audience(listeners, channels, sender)
        gc.disable()  # a collection would show as latency
        try:
            yield found
        finally:
            gc.enable()
            found.poller.close()
