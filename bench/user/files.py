"""Validating the user's files and splitting them into statements.  No server is needed."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pglast import ast, parser

# psql commands that affect only its output, or only other psql commands.
IGNORED_COMMAND = re.compile(
    r"\\(?:[agCHtx]|gx|q?echo|warn|pset|timing|(?:un)?restrict|set\s+(?:ON_ERROR_STOP|ECHO|QUIET|VERBOSITY))"
    r"(?:\s[^\\]*)?"
)
EXPLAIN_ANALYZE = re.compile(r"EXPLAIN\s*(?:\([^()]*\bANALY[SZ]E\b[^()]*\)|ANALY[SZ]E(?:\s+VERBOSE)?)", re.I)
# A pgbench meta-command, with its continuation lines.
META_COMMAND = re.compile(r"(?:^[ \t]*\\[a-z]|\\[ag]set\b)(?:.*\\\n)*.*", re.MULTILINE | re.IGNORECASE)
LINE_MARKER = re.compile(r"/\* line (\d+) \*/")
SESSION_STATEMENTS = (
    ast.DeallocateStmt,
    ast.DiscardStmt,
    ast.LoadStmt,
    ast.PrepareStmt,
    ast.TransactionStmt,
    ast.VariableSetStmt,
    ast.VariableShowStmt,
)
EXPLAINABLE_STATEMENTS = (
    ast.CreateTableAsStmt,
    ast.DeleteStmt,
    ast.ExecuteStmt,
    ast.InsertStmt,
    ast.MergeStmt,
    ast.SelectStmt,
    ast.UpdateStmt,
)
UNSUPPORTED_SIGNATURES = {
    (b"PGDMP",): "is a pg_dump archive; convert it to SQL with pg_restore --file",
    (b"\x1f\x8b",): "is compressed with gzip; decompress it",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "is encoded in UTF-16; save it as UTF-8",
}
HEADER_BYTES = 4096


class InputError(Exception):
    """A file cannot be used.  The message names it."""


@dataclass(frozen=True)
class Statement:
    sql: str
    # The line of the file on which `sql` starts.
    line: int
    is_copy: bool = False
    # False for SET, BEGIN and the like, which get no time of their own in the report.
    is_measured: bool = True
    is_explainable: bool = False
    has_order_by: bool = False


def get_display_name(path: Path) -> str:
    """The path on one line, with control characters and undecodable bytes escaped."""
    text = os.fsencode(path).decode(errors="backslashreplace")
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _read_bytes(path: Path, size: int = -1) -> bytes:
    """Returns up to `size` bytes of the file.  Raises InputError if they are not text."""
    name = get_display_name(path)
    try:
        with path.open("rb") as file:
            content = file.read(size)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    for signatures, problem in UNSUPPORTED_SIGNATURES.items():
        if content.startswith(signatures):
            raise InputError(f"{name} {problem}")
    if b"\0" in content:
        raise InputError(f"{name} contains a NUL byte; expected SQL text in UTF-8")
    return content


def _read_text(path: Path) -> str:
    content = _read_bytes(path).removeprefix(codecs.BOM_UTF8)
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        problem = f"byte {content[error.start]:#04x} is not valid UTF-8; save the file as UTF-8"
        raise InputError(f"{get_display_name(path)}:{line}: {problem}") from None


def validate_setup_file(path: Path) -> None:
    """Reads only the header: psql interprets the file, which can be a dump of any size."""
    name = get_display_name(path)
    if path.exists() and not path.is_file():
        raise InputError(f"{name} is not a regular file")
    if not _read_bytes(path, HEADER_BYTES):
        raise InputError(f"{name} is empty")


def _get_error_index(error: parser.ParseError, text: str) -> int:
    index: int | None = error.args[1]
    return len(text.rstrip()) if index is None else index


def _convert_error(error: parser.ParseError, name: str, text: str, first_line: int) -> InputError:
    line = first_line + text.count("\n", 0, _get_error_index(error, text))
    # The message of an unterminated string quotes the rest of the file.
    return InputError(f"{name}:{line}: {error.args[0].splitlines()[0][:200]}")


def _split_at_psql_commands(name: str, text: str) -> Iterator[tuple[str, int]]:
    """Yields the SQL between backslash commands, with its first line.  Such a command ends a statement."""
    line = 1
    while True:
        try:
            parser.split(text)
            break
        except parser.ParseError as error:
            index = _get_error_index(error, text)
            if not text.startswith("\\", index):
                raise _convert_error(error, name, text, line) from None
        yield text[:index], line
        line += text.count("\n", 0, index) + 1
        command, _, text = text[index:].partition("\n")
        if not IGNORED_COMMAND.fullmatch(command):
            problem = f"the psql command {command.split()[0]} is supported only in a --setup file"
            raise InputError(f"{name}:{line - 1}: {problem}")
    yield text, line


def _create_statement(name: str, sql: str, line: int) -> Statement:
    node = parser.parse_sql(sql)[0].stmt
    if isinstance(node, ast.ExplainStmt) and (prefix := EXPLAIN_ANALYZE.match(sql)):
        return _create_statement(name, sql[prefix.end() :], line + prefix[0].count("\n"))
    if isinstance(node, ast.CopyStmt) and node.is_from and not node.filename:
        raise InputError(f"{name}:{line}: COPY FROM STDIN is supported only in a --setup file")
    query = node.query if isinstance(node, ast.CopyStmt) else node
    return Statement(
        sql,
        line,
        is_copy=isinstance(node, ast.CopyStmt) and not node.filename,
        is_measured=not isinstance(node, SESSION_STATEMENTS),
        is_explainable=isinstance(node, EXPLAINABLE_STATEMENTS),
        has_order_by=isinstance(query, ast.SelectStmt) and bool(query.sortClause),
    )


def parse_statements(name: str, text: str) -> list[Statement]:
    """Split `text` with PostgreSQL's grammar.  An InputError gives `name` and the line."""
    statements = []
    for sql, line in _split_at_psql_commands(name, text):
        try:
            spans = parser.split(sql, only_slices=True)
        except parser.ParseError as error:
            raise _convert_error(error, name, sql, line) from None
        previous_start = 0
        for span in spans:
            assert isinstance(span, slice)
            line += sql.count("\n", previous_start, span.start)
            previous_start = span.start
            statements.append(_create_statement(name, sql[span], line))
    return statements


def read_query_file(path: Path) -> Sequence[Statement]:
    name = get_display_name(path)
    statements = parse_statements(name, _read_text(path))
    if not any(statement.is_measured for statement in statements):
        raise InputError(f"{name} contains no query.  Each --query file runs in a session of its own")
    return statements


def read_script_file(path: Path) -> str:
    """Returns the pgbench script with a LINE_MARKER after the first word of each SQL statement.

    pgbench reports no line for an SQL error, and sends the markers to the server, which logs them.
    """
    name, text = get_display_name(path), _read_text(path)
    # Variables make the script invalid for the grammar, but not for the lexer.
    sql = META_COMMAND.sub(lambda match: ";".ljust(len(match[0])), text.replace("\\\r\n", " \\\n"))
    try:
        tokens = [token for token in parser.scan(sql) if not token.name.endswith("_COMMENT")]
    except parser.ParseError as error:
        raise _convert_error(error, name, text, 1) from None
    parts, start, line, is_first_word = [], 0, 1, True
    for token in tokens:
        end = token.end + 1
        word = sql[token.start : end]
        if is_first_word and word.isidentifier() and not sql.endswith(":", 0, token.start):
            line += text.count("\n", start, end)
            parts += [text[start:end], f"/* line {line} */"]
            start, is_first_word = end, False
        is_first_word |= word == ";"
    if not parts:
        raise InputError(f"{name} contains no SQL statement")
    return "".join([*parts, text[start:]])
