"""Workloads that send notifications, and account for every one."""

import collections
import contextlib
import random
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pgstack.process import Failure

from ..model import Metric, Sample, Workload
from ..results import percentile
from ..target import Target
from .audience import audience, listening
from .pgbench import RATE, Pgbench, Report
from .query import TIME
from .wire import Notification

ROUND_TRIPS = Metric("round trips", "1/s", "higher")
WORST = Metric("worst round trip", "ms", "lower")
MEDIAN = Metric("median delivery", "ms", "lower")
TAIL = Metric("99th percentile", "ms", "lower")

CHANNEL = "channel_1"
PROBE = b"probe"


def numbered(count: int) -> list[str]:
    return [f"channel_{number}" for number in range(1, count + 1)]


def _latency(delays: Sequence[float]) -> Sample:
    return {MEDIAN: 1000 * percentile(delays, 50), TAIL: 1000 * percentile(delays, 99)}


class Probes:
    """Plain NOTIFY statements whose payloads lead back to the times at which they were sent."""

    def __init__(self, channels: Sequence[str], length: int = 0) -> None:
        self._channels = sorted(set(channels))
        self._length = length
        self._random = random.Random(0)
        self.sent: dict[bytes, float] = {}
        self.counts: collections.Counter[str] = collections.Counter()

    def next(self) -> str:
        channel = self._random.choice(self._channels)
        payload = (PROBE + b"%d" % len(self.sent)).ljust(self._length)
        self.counts[channel] += 1
        self.sent[payload] = time.perf_counter()
        return f"NOTIFY {channel}, '{payload.decode()}'"


@dataclass(frozen=True)
class Deliveries:
    # When the first and the last of pgbench's notifications were read.
    first: float
    last: float
    # Of the probes that were sent before then.
    probes: int
    delays: list[float]


def account(
    received: Iterable[tuple[str, list[Notification]]], sent: int, payload: bytes, probes: Probes
) -> Deliveries:
    """Raise Failure unless each listener got just what was sent on its channel."""
    counts: dict[str, int] = {}
    ends: list[float] = []
    probed: list[tuple[float, float]] = []
    for channel, notifications in received:
        if {one[1] for one in notifications} - {channel.encode()}:
            raise Failure(f"a listener on {channel} got another channel's notification")
        times = [when for when, _, text in notifications if text == payload]
        others = [(probes.sent.get(text), when) for when, _, text in notifications if text != payload]
        known = [(start, when) for start, when in others if start is not None]
        if not len(others) == len(known) == probes.counts[channel]:
            raise Failure(f"a listener on {channel} lost a probe, or got a payload that was never sent")
        if counts.setdefault(channel, len(times)) != len(times):
            raise Failure(f"one listener on {channel} got {counts[channel]:,}, and another {len(times):,}")
        ends += times[:1] + times[-1:]
        probed += known
    if sum(counts.values()) != sent:
        raise Failure(f"{sent:,} notifications were sent, but {sum(counts.values()):,} arrived")
    last = max(ends)
    under_load = [(start, when) for start, when in probed if start <= last] or probed
    delays = [when - start for start, when in under_load]
    return Deliveries(min(ends), last, len({start for start, _ in under_load}), delays)


@dataclass(frozen=True)
class Notifiers(Workload):
    """pgbench sends one notification in each transaction, and the listeners read as fast as they can."""

    load: Pgbench
    listeners: int = 1
    channel_each: bool = False
    payload_bytes: int = 0
    # Whether the script is a bare NOTIFY, so that a probe is the same work and counts towards the rate.
    bare: bool = True
    reset: str | None = None
    # Another load to run meanwhile, and the name of its rate.
    beside: tuple[Pgbench, Metric] | None = None

    def measure(self, target: Target, seconds: int) -> Sample:
        if self.reset:
            target.rows(self.reset)
        channels = numbered(self.listeners) if self.channel_each else [CHANNEL] * self.listeners
        payload = "x" * self.payload_bytes
        define = [f"--define=payload={payload}"] if payload else []
        probes = Probes(channels, self.payload_bytes)
        with audience(target, channels) as listeners, contextlib.ExitStack() as stack:
            other = self.beside and stack.enter_context(self.beside[0].start(target, seconds))
            running = stack.enter_context(self.load.start(target, seconds, *define))
            listeners.follow(running.fileno(), probes.next, seconds)
            listeners.drain()
            report = running.report()
            extra = {self.beside[1]: other.report().rate} if self.beside and other else {}
        got = account(listeners.received(), report.transactions, payload.encode(), probes)
        if not got.delays:
            raise Failure("no notification arrived until pgbench had ended")
        count = report.transactions + (got.probes if self.bare else 0)
        return {RATE: count / max(report.seconds, got.last - got.first), **extra, **_latency(got.delays)}


@dataclass(frozen=True)
class Unread(Workload):
    """The listener does not read its socket until pgbench has ended."""

    load: Pgbench

    def measure(self, target: Target, seconds: int) -> Sample:
        with audience(target, [CHANNEL]) as listener:
            report = self.load.run(target, seconds)
            listener.drain()
        account(listener.received(), report.transactions, b"", Probes([CHANNEL]))
        return {RATE: report.rate}


@dataclass(frozen=True)
class PingPong(Workload):
    listeners: int
    # Whether that many listen on each player's channel, and not on idle ones.
    watched: bool = False

    def _play(self, target: Target, seconds: int, option: str) -> Report:
        players = Pgbench("ping-pong.sql", 2, {"listening": "false"}, ["--jobs=1", "--log"])
        if not self.watched:
            with listening(target, numbered(self.listeners)):
                return players.run(target, seconds, option)
        channels = ["player_0", "player_1"] * self.listeners
        with audience(target, channels) as watchers, players.start(target, seconds, option) as running:
            watchers.follow(running.fileno(), lambda: "SELECT", seconds)
            return running.report()

    def measure(self, target: Target, seconds: int) -> Sample:
        with tempfile.TemporaryDirectory() as folder:
            report = self._play(target, seconds, f"--log-prefix={folder}/log")
            lines = [line.split() for log in Path(folder).iterdir() for line in log.read_text().splitlines()]
        # Both clients see the same round trips.  The first includes LISTEN.
        trips = [int(line[2]) / 1e6 for line in lines if line[0] == "0"]
        # pgbench ends quietly if its time is up while both clients wait.
        if len(trips) < 2 or sum(trips) < report.seconds / 2:
            raise Failure(f"a notification was lost, or took most of the trial, after {len(trips):,} trips")
        return {ROUND_TRIPS: len(trips) / report.seconds, WORST: 1000 * max(trips[1:])}


@dataclass(frozen=True)
class OneTransaction(Workload):
    notifications: int

    def measure(self, target: Target, seconds: int) -> Sample:
        numbers = f"generate_series(1, {self.notifications}) n"
        with audience(target, [CHANNEL]) as listener:
            started = time.perf_counter()
            listener.send(f"SELECT count(pg_notify('{CHANNEL}', n::text)) FROM {numbers}")
            listener.await_payload(b"%d" % self.notifications)
        ((_, got),) = listener.received()
        if [payload for _, _, payload in got] != [b"%d" % (n + 1) for n in range(self.notifications)]:
            raise Failure(f"{self.notifications:,} were sent in order, but the {len(got):,} that came differ")
        delays = [when - started for when, _, _ in got]
        return {TIME: 1000 * delays[-1], **_latency(delays)}


@dataclass(frozen=True)
class ManyChannels(Workload):
    """One connection listens on all the channels in one transaction, and is then sent probes."""

    channels: int
    probes: int = 200

    def measure(self, target: Target, seconds: int) -> Sample:
        channels = numbered(self.channels)
        probes = Probes(channels)
        statements = ";".join(f"LISTEN {channel}" for channel in channels).encode()
        with audience(target, [CHANNEL]) as listener:
            connection = listener.listeners[0].pgconn
            started = time.perf_counter()
            outcome = connection.exec_(statements)
            elapsed = time.perf_counter() - started
            if outcome.error_message:
                raise Failure(outcome.error_message.decode(errors="replace"))
            for _ in range(self.probes):
                listener.send(probes.next())
                listener.await_payload(next(reversed(probes.sent)))
        ((_, got),) = listener.received()
        if [payload for _, _, payload in got] != list(probes.sent):
            raise Failure(f"{self.probes} notifications were sent, but the {len(got)} that came differ")
        return {TIME: 1000 * elapsed, **_latency([when - probes.sent[text] for when, _, text in got])}
