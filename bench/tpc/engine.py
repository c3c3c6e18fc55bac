"""DuckDB, which supplies the queries and computes the reference answers.

Only the *_reference programs import this, as DuckDB's threads would take the signals that servers.py blocks.
"""

from importlib import metadata
from pathlib import Path

import duckdb  # type: ignore[import-not-found, unused-ignore]  # not installed on every Python

type Database = duckdb.DuckDBPyConnection


def open_database(extension: str, directory: Path) -> Database:
    """An in-memory database that has loaded `extension` from its package, and spills to `directory`."""
    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "temp_directory": str(directory),
    }
    database = duckdb.connect(config=config)
    files = metadata.files(f"duckdb-extension-{extension}") or []
    database.load_extension(next(str(file.locate()) for file in files if file.suffix == ".duckdb_extension"))
    database.execute("SET enable_progress_bar = false")
    return database


def get_queries(database: Database, extension: str) -> dict[int, str]:
    rows = database.execute(f"FROM {extension}_queries()").fetchall()
    return {number: text.strip().removesuffix(";") for number, text in rows}


def compute_answer(database: Database, sql: str) -> list[list[str]]:
    return [
        ["" if value is None else str(value) for value in row] for row in database.execute(sql).fetchall()
    ]
