"""Pieces of SQL for building datasets."""

# The only changes to the defaults for a dataset that is measured at default settings.
DETERMINISTIC_SETTINGS = {"autovacuum": "off", "synchronize_seqscans": "off"}


def numbers(rows: int) -> str:
    """A FROM item whose column n counts from 1.  generate_series in FROM would first store them all."""
    return f"(SELECT generate_series(1, {rows}) AS n) numbers"


def partitioned(definition: str, key: str, count: int, storage: str = "") -> str:
    """Create the table "name (columns)", with unlogged hash partitions."""
    name = definition.split()[0]
    parts = (
        f"CREATE UNLOGGED TABLE {name}_{n} PARTITION OF {name}"
        f" FOR VALUES WITH (MODULUS {count}, REMAINDER {n}) {storage}"
        for n in range(count)
    )
    return "; ".join([f"CREATE TABLE {definition} PARTITION BY HASH ({key})", *parts])
