"""A benchmark's queries as cases."""

from collections.abc import Callable, Iterable, Mapping

from ..model import Case, Dataset
from ..workloads.tpc import Answered
from .data import Benchmark


def create_cases(
    benchmark: Benchmark,
    numbers: Iterable[int],
    create_dataset: Callable[[float], Dataset],
    settings: Mapping[str, str],
) -> list[Case]:
    def create_case(number: int) -> Case:
        def create_workload(scale: float) -> Answered:
            sql, answer = benchmark.get_query(number, scale)
            return Answered(sql, plan=[], settings=settings, answer=answer)

        return Case(
            f"q{number}",
            f"Q{number}",
            create_dataset,
            create_workload,
            benchmark.sweep,
            group=benchmark.name,
            heavy=True,
            needs_duckdb=True,
        )

    return [create_case(number) for number in numbers]
