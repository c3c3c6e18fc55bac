"""Running the statements of a file in one session, and undoing what they wrote."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

import psycopg
from psycopg.pq import TransactionStatus

from pgstack.process import Failure

from ..target import Target
from .files import Statement

# Autovacuum is off, so this advances only when a client's transaction has written.
NEXT_TRANSACTION_ID = "SELECT pg_catalog.pg_snapshot_xmax(pg_catalog.pg_current_snapshot())"


@contextlib.contextmanager
def isolate_changes(target: Target) -> Iterator[None]:
    """After the block, reset the session, and restore the loaded data if any transaction wrote."""
    transaction_id = target.value(NEXT_TRANSACTION_ID)
    yield
    if target.session.info.transaction_status != TransactionStatus.IDLE:
        target.rows("ROLLBACK")
    target.rows("DISCARD ALL")
    if target.value(NEXT_TRANSACTION_ID) != transaction_id:
        assert target.restore_data
        target.restore_data()


def _get_error_line(error: psycopg.Error, statement: Statement) -> int:
    position = int(error.diag.statement_position or 1)
    return statement.line + statement.sql.count("\n", 0, position - 1)


def run_statements[T](
    target: Target,
    name: str,
    statements: Sequence[Statement],
    execute: Callable[[Statement], T],
    initial_sql: str | None = None,
) -> list[T]:
    """Call `execute` on each statement, after running `initial_sql`.  An SQL error names the file `name`."""
    results = []
    with isolate_changes(target):
        if initial_sql:
            target.rows(initial_sql)
        for statement in statements:
            try:
                results.append(execute(statement))
            except psycopg.Error as error:
                diagnostic = error.diag
                parts = [diagnostic.message_primary or str(error), diagnostic.message_detail]
                message = "\n".join(filter(None, [*parts, diagnostic.message_hint]))
                raise Failure(f"{name}:{_get_error_line(error, statement)}: {message}") from error
    return results
