"""The suites made of the user's files."""

from collections.abc import Sequence
from pathlib import Path

from ..model import Case, Dataset, Suite, Sweep
from . import files
from .setup import create_dataset
from .workloads import QueryFile, ScriptFile

NOTE = "Default settings, except those that the files change.  Planning and sending the rows are timed."
CLIENTS = Sweep("clients", [1])
MAX_TITLE_LENGTH = 50


def _create_title(name: str) -> str:
    return name if len(name) <= MAX_TITLE_LENGTH else f"...{name[-MAX_TITLE_LENGTH:]}"


def _create_query_case(path: Path, dataset: Dataset, group: str | None) -> Case:
    name = files.get_display_name(path)
    workload = QueryFile(name, files.read_query_file(path))
    return Case(name, _create_title(name), lambda _: dataset, lambda _: workload, group=group)


def _create_script_case(path: Path, dataset: Dataset) -> Case:
    name, text = files.get_display_name(path), files.read_script_file(path)
    return Case(
        name, _create_title(name), lambda _: dataset, lambda clients: ScriptFile(name, text, clients), CLIENTS
    )


def create_suites(
    setup_paths: Sequence[Path], query_paths: Sequence[Path], script_paths: Sequence[Path]
) -> list[Suite]:
    """All the cases share one dataset.  Raises InputError for a file that cannot be used."""
    for path in setup_paths:
        files.validate_setup_file(path)
    dataset = create_dataset(setup_paths)
    group = "query" if len(set(query_paths)) > 1 else None
    cases = {
        "query": [_create_query_case(path, dataset, group) for path in dict.fromkeys(query_paths)],
        "script": [_create_script_case(path, dataset) for path in dict.fromkeys(script_paths)],
    }
    return [Suite(name, "batch", members, NOTE) for name, members in cases.items() if members]
