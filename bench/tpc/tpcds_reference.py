"""python -m bench.tpc.tpcds_reference DIRECTORY SCALE: write TPC-DS's CSV files, and print its reference."""

import json
import sys
from pathlib import Path

from . import engine

# PostgreSQL's semantics, where DuckDB's defaults differ.
SETTINGS = {"integer_division": "true", "default_null_order": "nulls_last_on_asc_first_on_desc"}


def _get_table_schema(database: engine.Database, table: str) -> dict[str, str]:
    columns = database.execute(f"SELECT column_name, column_type, key FROM (DESCRIBE {table})").fetchall()
    return {
        "definition": f"{table} ({', '.join(f'{name} {data_type}' for name, data_type, _ in columns)})",
        "primary_key": ", ".join(name for name, _, key in columns if key == "PRI"),
    }


def main(directory: Path, scale: float) -> None:
    database = engine.open_database("tpcds", directory)
    database.execute("CALL dsdgen(sf = ?, keys = true)", [scale])
    tables = {}
    for (table,) in database.execute("SHOW TABLES").fetchall():
        tables[table] = _get_table_schema(database, table)
        database.table(table).write_csv(f"{directory}/{table}.csv", header=True)
    for name, value in SETTINGS.items():
        database.execute(f"SET {name} = '{value}'")
    queries = {
        number: {"sql": sql, "answer": engine.compute_answer(database, sql)}
        for number, sql in engine.get_queries(database, "tpcds").items()
    }
    json.dump({"tables": tables, "queries": queries}, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
