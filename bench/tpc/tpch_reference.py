"""python -m bench.tpc.tpch_reference DIRECTORY SCALE: write TPC-H's CSV files, and print its reference."""

import json
import subprocess
import sys
from pathlib import Path

from . import engine
from . import tpch_schema as schema
from .answers import difference

# DuckDB's stored answers come from a generator that fills these columns with other random text.
RANDOM_TEXT = ("_address", "_comment")
FILTERS_ON_RANDOM_TEXT = 13


def _generate_tables(directory: Path, scale: float) -> engine.Database:
    generator = Path(sys.executable).with_name("tpchgen-cli")
    command = [str(generator), "csv", f"--scale-factor={scale}", f"--output-dir={directory}"]
    subprocess.run(command, stdout=sys.stderr, check=True)
    database = engine.open_database("tpch", directory)
    for table in schema.COLUMNS:
        database.execute(f"CREATE TABLE {schema.definition(table)}")
        database.execute(
            f"INSERT INTO {table} FROM read_csv(?, all_varchar = true)", [f"{directory}/{table}.csv"]
        )
    return database


def _differs_from_stored(rows: list[list[str]], stored: str) -> str | None:
    header, *lines = (line.split("|") for line in stored.splitlines())
    kept = [place for place, name in enumerate(header) if not name.endswith(RANDOM_TEXT)]
    expected, got = ([[row[place] for place in kept] for row in side] for side in (lines, rows))
    return difference(expected, got)


def main(directory: Path, scale: float) -> None:
    database = _generate_tables(directory, scale)
    known = "SELECT query_nr, answer FROM tpch_answers() WHERE scale_factor = ?"
    stored = dict(database.execute(known, [scale]).fetchall())
    found = {}
    for number, sql in engine.get_queries(database, "tpch").items():
        if number == 11 and scale > 1:  # its threshold is a share of the stock, and must shrink as that grows
            sql = sql.replace("0.0001000000", f"{0.0001 / scale:.10f}")
        rows = engine.compute_answer(database, sql)
        comparable = number in stored and number != FILTERS_ON_RANDOM_TEXT
        if comparable and (problem := _differs_from_stored(rows, stored[number])):
            sys.exit(f"the generated data does not give the stored answer to Q{number}: {problem}")
        found[number] = {"sql": sql, "answer": rows}
    tables = {
        table: {"definition": schema.definition(table), "primary_key": schema.primary_key(table)}
        for table in schema.COLUMNS
    }
    json.dump({"tables": tables, "queries": found}, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
