"""Loading the user's --setup files with psql."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pgstack import host
from pgstack.process import Failure, excerpt
from pgstack.server import PRIVATE

from ..model import Dataset
from ..sql import DETERMINISTIC_SETTINGS
from ..target import Target
from .files import HEADER_BYTES, get_display_name

DUMP_HEADER = b"-- PostgreSQL database dump"
IDENTIFIER = rb'(?:"(?:[^"]|"")+"|\w+)'
# The statements in which pg_dump names roles, and the roles in such a statement.
ROLE_STATEMENT = re.compile(rb"ALTER .* OWNER TO |ALTER DEFAULT PRIVILEGES |GRANT |REVOKE |CREATE POLICY ")
ROLE_LIST = re.compile(rb" (?:TO|FROM|FOR ROLE) (%b(?:, %b)*)" % (IDENTIFIER, IDENTIFIER))
PSQL_ERROR = re.compile(r"^psql:.*?:\d+: (?:ERROR|FATAL|error):.*(?:\n(?!psql:).*)*", re.MULTILINE)


def find_dump_roles(path: Path) -> set[str]:
    """The roles, as SQL identifiers, that pg_dump's output refers to.  Empty for any other file."""
    roles = set()
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES).splitlines()[:3]
        file.seek(0)
        for line in file if DUMP_HEADER in header else ():
            if ROLE_STATEMENT.match(line):
                for role_list in ROLE_LIST.findall(line):
                    roles.update(re.findall(IDENTIFIER, role_list))
    return {role.decode(errors="replace") for role in roles}


def _create_missing_roles(target: Target, path: Path) -> None:
    for role in sorted(find_dump_roles(path) - {"PUBLIC"}):
        if target.session.execute("SELECT 1 WHERE to_regrole(%s) IS NULL", [role]).fetchone():
            target.rows(f"CREATE ROLE {role}")


@dataclass(frozen=True)
class SetupFile:
    """Runs a file in a psql session of its own, as the invoking user and in the current directory."""

    path: Path

    def __call__(self, target: Target) -> None:
        _create_missing_roles(target, self.path)
        database_file = target.server.dir / "database-name"
        psql = target.create_client_runner().with_env(PGCLIENTENCODING="UTF8", LC_ALL="C")
        command = [
            str(target.server.program("psql")),
            *("--no-psqlrc", "--no-password", "--quiet", "--set=ON_ERROR_STOP=on", f"--output={os.devnull}"),
            f"--file={self.path.absolute()}",
            f"--set=database_file={database_file}",
            r"--command=\out :database_file",
            r"--command=\qecho -n :DBNAME",
            # At exit, psql would silently roll back a transaction that the file left open.
            "--command=COMMIT",
        ]
        name, log = get_display_name(self.path), host.log_file("bench-setup")
        if psql.logged(f"Running {name}", command, log):
            errors = PSQL_ERROR.findall(log.read_text(errors="replace"))
            detail = errors[-1].removeprefix("psql:").rstrip() if errors else f"{name}:\n{excerpt(log)}"
            raise Failure(detail)
        # The file may have used \connect.
        target.close()
        target.database = database_file.read_text(encoding="utf-8")


def create_dataset(paths: Sequence[Path]) -> Dataset:
    # ALTER SYSTEM applies to the trials, but must not open a TCP port, or move the socket or the log.
    resets = [f"ALTER SYSTEM RESET {name}" for name in (*PRIVATE, "logging_collector", "log_destination")]
    return Dataset(
        ", ".join(map(get_display_name, paths)) or "an empty database",
        [*map(SetupFile, paths), *resets, "VACUUM (FREEZE, ANALYZE)"],
        settings=DETERMINISTIC_SETTINGS,
        restorable=True,
    )
