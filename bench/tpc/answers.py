"""Comparing the answers of systems that differ in padding, in precision and in the order of ties."""

import itertools
import math
from collections.abc import Iterable, Sequence

Rows = Iterable[Sequence[object]]
# An average or a quotient may be a float on one side.  This still tells cents apart in 10 billion.
TOLERANCE = 1e-13


def _cell(value: object) -> tuple[str, float]:
    text = "" if value is None else str(value).rstrip()
    try:
        return "", float(text)
    except ValueError:
        return f"'{text}'", 0


def _same(one: Sequence[tuple[str, float]], other: Sequence[tuple[str, float]]) -> bool:
    return len(one) == len(other) and all(
        a[0] == b[0] and math.isclose(a[1], b[1], rel_tol=TOLERANCE) for a, b in zip(one, other, strict=True)
    )


def difference(expected: Rows, got: Rows) -> str | None:
    """Describes the first row that differs, once both sides are sorted."""
    sides = (sorted([_cell(value) for value in row] for row in rows) for rows in (expected, got))
    for pair in itertools.zip_longest(*sides, fillvalue=()):
        if not _same(*pair):
            wanted, found = (
                ", ".join(text or str(number) for text, number in row) or "no row" for row in pair
            )
            return f"expected {wanted}, but got {found}"
    return None
