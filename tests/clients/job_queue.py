"""Run jobs through pgqueuer, on the server that PGHOST names, and print how many ran in a second.

Usage: job_queue.py PRODUCERS SECONDS

The workers have no timers, so only a notification can wake them.  This fails unless every job ran
exactly once, and every worker was notified exactly once of each.
"""

import asyncio
import collections
import sys
import time
from datetime import timedelta

import asyncpg
import uvloop
from pgqueuer import AsyncpgDriver, Queries, QueueManager

WORKERS = 4
NEVER = timedelta(days=1)
# How long any one wait may last.
PATIENCE = 180


class Queue:
    def __init__(self):
        self.sent = []
        self.ran = []
        # For each worker's connection, how many inserts it was notified of.
        self.heard = {}
        self.changed = asyncio.Event()

    async def start_worker(self):
        def notified(connection, pid, channel, payload):
            self.heard[connection] += '"insert"' in payload
            self.changed.set()

        connection = await asyncpg.connect()
        self.heard[connection] = 0
        worker = QueueManager(Queries(AsyncpgDriver(connection)))
        worker.min_dequeue_poll_interval = NEVER
        # A health check's queries would fetch a notification whose wakeup was lost.
        worker.listener.health_check_interval = NEVER
        await connection.add_listener(worker.channel, notified)

        @worker.entrypoint("job")
        async def job(job):
            self.ran.append(job.id)
            self.changed.set()

        timers = {"dequeue_timeout": NEVER, "heartbeat_timeout": NEVER, "log_aggregation_interval": NEVER}
        return worker, asyncio.create_task(worker.run(**timers))

    async def send(self, producer):
        ids = await producer.enqueue("job", None)
        self.sent += ids

    async def send_until(self, producer, deadline):
        while time.monotonic() < deadline:
            await self.send(producer)

    async def caught_up(self):
        while min(len(self.ran), *self.heard.values()) < len(self.sent):
            self.changed.clear()
            try:
                await asyncio.wait_for(self.changed.wait(), PATIENCE)
            except TimeoutError:
                sys.exit(f"{len(self.sent)} sent, {len(self.ran)} ran, notified of {[*self.heard.values()]}")


async def main(count, seconds):
    producers = [Queries(AsyncpgDriver(await asyncpg.connect())) for _ in range(count)]
    first, queue = producers[0], Queue()
    await first.install()
    workers = [await queue.start_worker() for _ in range(WORKERS)]

    # One at a time, so that each job finds the workers with nothing to do.  This also warms up.
    for number in range(max(count, 30)):
        await queue.send(producers[number % count])
        await queue.caught_up()

    before, started = len(queue.sent), time.monotonic()
    await asyncio.gather(*(queue.send_until(producer, started + seconds) for producer in producers))
    await queue.caught_up()
    rate = (len(queue.sent) - before) / (time.monotonic() - started)

    for worker, task in workers:
        worker.shutdown.set()
        await asyncio.wait_for(task, PATIENCE)
    logged = await first.driver.fetch("SELECT job_id FROM pgqueuer_log WHERE status = 'successful'")
    once = collections.Counter(queue.sent)
    assert collections.Counter(queue.ran) == once, "a job ran twice"
    assert collections.Counter(row["job_id"] for row in logged) == once, "a job was not logged once"
    assert set(queue.heard.values()) == {len(queue.sent)}, "a notification came twice"
    await first.uninstall()
    print(f"{rate:.1f} jobs a second; {len(queue.sent)} in all")


uvloop.run(main(*map(int, sys.argv[1:])))
