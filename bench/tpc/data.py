"""Generating a benchmark's files, which are kept in the cache, and loading them."""

import json
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from pgstack import host
from pgstack.files import write_atomically
from pgstack.process import Runner, say

from ..model import Dataset, Sweep
from ..target import Target

# Holds each table's definition and primary key under "tables", and each SQL text and answer under "queries".
REFERENCE = "tables-and-queries.json"


@dataclass(frozen=True)
class Benchmark:
    name: str
    title: str
    # The distributions whose versions determine the files.
    packages: tuple[str, ...]
    default_scale: float

    @property
    def sweep(self) -> Sweep:
        return Sweep("scale", [self.default_scale], least=0.01, pattern="scale {}", fractional=True)

    def get_directory(self, scale: float) -> Path:
        """Has a CSV file for each table, and REFERENCE.  The caller holds the benchmarks' lock."""
        versions = "-".join(map(metadata.version, self.packages))
        directory = host.cache_dir() / f"{self.name}-{versions}" / f"scale-{scale}"
        if not (directory / REFERENCE).exists():
            say(f"==> Generating {self.title}'s data and answers in {directory}")
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir(parents=True)
            module = f"{__package__}.{self.name}_reference"
            reference = Runner().output([sys.executable, "-m", module, directory, str(scale)])
            write_atomically(directory / REFERENCE, reference)
        return directory

    def read_reference(self, scale: float) -> Any:
        return json.loads((self.get_directory(scale) / REFERENCE).read_bytes())

    def get_query(self, number: int, scale: float) -> tuple[str, list[list[str]]]:
        """Returns the SQL text and its answer."""
        query = self.read_reference(scale)["queries"][str(number)]
        return query["sql"], query["answer"]

    def create_dataset(
        self, scale: float, settings: Mapping[str, str], more: Sequence[str] = (), tables: Sequence[str] = ()
    ) -> Dataset:
        """`tables`, by default all, with their primary keys, and whatever the statements in `more` add."""
        steps: list[str | Load] = [Load(self, scale, tuple(tables)), *more, "VACUUM (FREEZE, ANALYZE)"]
        name = f"{self.title} at scale {scale}" + (f" ({', '.join(tables)})" if tables else "")
        return Dataset(name, steps, settings=settings, prewarm=True)


@dataclass(frozen=True)
class Load:
    benchmark: Benchmark
    scale: float
    tables: tuple[str, ...]

    def __call__(self, target: Target) -> None:
        directory = self.benchmark.get_directory(self.scale)
        schemas = self.benchmark.read_reference(self.scale)["tables"]
        for table in self.tables or schemas:
            target.rows(f"CREATE UNLOGGED TABLE {schemas[table]['definition']}")
            copy = rf"\copy {table} FROM '{directory / table}.csv' (FORMAT csv, HEADER)"
            target.server.client().output([target.server.program("psql"), "--no-psqlrc", "--command", copy])
            target.rows(f"ALTER TABLE {table} ADD PRIMARY KEY ({schemas[table]['primary_key']})")


TPCH = Benchmark("tpch", "TPC-H", ("tpchgen-cli", "duckdb-extension-tpch"), default_scale=1)
TPCDS = Benchmark("tpcds", "TPC-DS", ("duckdb-extension-tpcds",), default_scale=0.3)
