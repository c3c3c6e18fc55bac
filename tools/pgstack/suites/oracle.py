"""Generated queries, whose outcomes must be stock's.  The generator is scan's own differential test."""

import hashlib
import itertools
import os
import shutil
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from .. import host, tap
from ..build import Build
from ..files import write_atomically
from ..process import Failure, listing, say
from . import Run, Suite

TEST = "src/test/modules/test_batch/t/003_oracle.pl"
ENCODINGS = ["UTF8", "LATIN1", "EUC_JP"]
GOAL = 1_000_000


@dataclass(frozen=True)
class Job:
    """One run of the test, on servers of its own.  Each round has the next seed."""

    encoding: str
    seed: int
    rounds: int
    cases: int

    def __str__(self) -> str:
        return f"{self.encoding}, seeds {self.seed} to {self.seed + self.rounds - 1}"


def _jobs(first_seed: int, rounds: int, cases: int) -> Iterable[Job]:
    for encoding, seed in zip(itertools.cycle(ENCODINGS), itertools.count(first_seed, rounds)):
        yield Job(encoding, seed, rounds, cases)


@dataclass(frozen=True)
class Oracle:
    patched: Build
    stock: Build
    # Whether a job that has passed on the same builds counts without another run.
    resumes: bool

    def _record(self, job: Job) -> Path:
        facts = [job, *((build.tree, build.configuration()) for build in (self.patched, self.stock))]
        return host.work_dir() / "compared" / hashlib.sha256(ascii(facts).encode()).hexdigest()

    def _run(self, job: Job) -> list[bytes]:
        scratch = self.patched.dir / "oracle" / str(job.seed)
        runner = tap.runner(self.patched, scratch).with_env(
            PG_TEST_BATCH_REFEREE=self.stock.prefix,
            PG_TEST_BATCH_ENCODING=job.encoding,
            PG_TEST_BATCH_SEED=str(job.seed),
            PG_TEST_BATCH_ROUNDS=str(job.rounds),
            PG_TEST_BATCH_CASES=str(job.cases),
        )
        result = runner.attempt(["perl", self.patched.source / TEST])
        if result.returncode:
            said = result.stderr.decode(errors="replace").splitlines()
            raise Failure(f"{job}:\n{listing(said, 60)}\nIts logs are in {scratch / 'log'}")
        queries = (scratch / "log/oracle_compared.sql").read_bytes().splitlines()
        shutil.rmtree(scratch)
        return queries

    def _digests(self, job: Job) -> list[str]:
        """One for each query that the job compared."""
        record = self._record(job)
        if not (self.resumes and record.exists()):
            digests = [hashlib.sha256(query).hexdigest()[:16] for query in self._run(job)]
            write_atomically(record, "\n".join(digests).encode())
        return record.read_text().split()

    def compare(self, run: Run, jobs: Iterable[Job]) -> None:
        """Run jobs on all cores, until one fails, none is left or enough queries have been compared."""
        self.patched.install()
        self.stock.install()
        if not (self.patched.source / TEST).exists():
            raise Failure("the oracle is part of the series batch, which this build lacks")
        say(f"==> Comparing {self.patched.name} with {self.stock.name}")
        cores, waiting, failed, total = os.cpu_count() or 1, iter(jobs), False, 0
        distinct: set[str] = set()
        running: dict[Future[list[str]], Job] = {}
        with self.patched.lock(), ThreadPoolExecutor(cores) as pool:
            while True:
                free = 0 if failed or len(distinct) >= GOAL else cores - len(running)
                running |= {pool.submit(self._digests, job): job for job in itertools.islice(waiting, free)}
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    job = running.pop(future)
                    try:
                        digests = future.result()
                    except Failure as failure:
                        run.tally.fail("oracle", str(failure))
                        failed = True
                        continue
                    run.tally.passed += 1
                    total += len(digests)
                    distinct.update(digests)
                    say(f"    {job}: no difference; {len(distinct):,} distinct queries so far")
        print(f"oracle: {total:,} queries, {len(distinct):,} distinct, agree with {self.stock.name}")


def _oracle(run: Run) -> None:
    """Both sides have assertions or neither, as they change where hash tables spill."""
    failures = len(run.tally.failed)
    short = itertools.islice(_jobs(101, rounds=3, cases=500), len(ENCODINGS))
    Oracle(run.build(), run.stock(), resumes=False).compare(run, short)
    if run.long and len(run.tally.failed) == failures:
        Oracle(run.build(""), run.stock(""), resumes=True).compare(run, _jobs(1001, rounds=12, cases=2500))


SUITES = [Suite("oracle", _oracle)]
