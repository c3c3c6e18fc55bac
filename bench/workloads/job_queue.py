"""A real job queue, built on NOTIFY."""

from dataclasses import dataclass

from pgstack import clients

from ..model import Metric, Sample, Workload
from ..target import Target

JOBS = Metric("jobs", "1/s", "higher")


@dataclass(frozen=True)
class JobQueue(Workload):
    producers: int

    def measure(self, target: Target, seconds: int) -> Sample:
        report = clients.python(target.server.client()).output(clients.job_queue(self.producers, seconds))
        return {JOBS: float(report.split()[0])}
