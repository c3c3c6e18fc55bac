"""SQLsmith's random queries, none of which may break a build with assertions unless it breaks stock too."""

import itertools
import re
import subprocess
from collections.abc import Callable
from functools import partial

from .. import host, throwaway
from ..build import Build
from ..files import ROOT
from ..process import Failure, Runner, say
from . import Run, Suite

SQLSMITH: host.Requirements = {"sqlsmith": ["sqlsmith", "--version"]}
READY = b"Generating indexes"
SETTINGS = {
    "lc_messages": "C",
    "log_line_prefix": "",
    "log_min_error_statement": "panic",
    "min_parallel_index_scan_size": "0",
    "min_parallel_table_scan_size": "0",
    "parallel_setup_cost": "0",
    "parallel_tuple_cost": "0",
    "temp_file_limit": "1GB",
    "work_mem": "64kB",
}
# The server's log is the record: each statement as it begins, and any harm that it does.
QUERY = r"^LOG:  statement: (?!BEGIN;|ROLLBACK;|set )(.*(?:\n\t.*)*)"
HARM = (
    r"^(?:TRAP: |PANIC: |LOG: .* was terminated by signal |LOG: .* exited with exit code (?!1$)"
    r"|WARNING:  (?:resource was not closed|problem in |detected write past)).*"
)


def _session(build: Build, settings: dict[str, str], work: Callable[[Runner], object]) -> str:
    """Work on a new server, as a role with no rights to files or programs.  Returns the server's log."""
    prefix = build.install()
    with build.lock():
        with throwaway.server(f"sqlsmith-{build.name}", prefix, {**SETTINGS, **settings}) as server:
            client = server.client().with_env(PATH=f"{prefix / 'bin'}:{server.client().env['PATH']}")
            schema = (ROOT / "tests/sqlsmith/schema.sql").read_bytes()
            client.output(["psql", "-X", "--set=ON_ERROR_STOP=1"], schema)
            work(client.with_env(PGUSER="smith"))
        return server.log.read_text(errors="replace")


def _harmful(log: str) -> dict[str, str]:
    """The queries that did harm, each with the first sign of it."""
    found: dict[str, str] = {}
    query = ""
    for match in re.finditer(f"{QUERY}|{HARM}", log, re.MULTILINE):
        if match[1]:
            query = match[1].replace("\n\t", "\n")
        else:
            found.setdefault(query, match[0])
    return found


def _harms_stock(run: Run, query: str) -> bool:
    script = f"SET statement_timeout = '10s'; BEGIN; {query}; ROLLBACK;".encode()
    return bool(_harmful(_session(run.stock(), {}, lambda smith: smith.attempt(["psql", "-X"], script))))


def _generate(smith: Runner, seed: int, seconds: int) -> None:
    command = ["sqlsmith", "--exclude-catalog", f"--seed={seed}", f"--target=host={smith.env['PGHOST']}"]
    with smith.spawn(command, stderr=subprocess.PIPE) as child:
        try:
            # The time starts once it has read the catalogs, which is slow on a busy machine.
            early = itertools.takewhile(lambda line: READY not in line, child.stderr or [])
            said = b"".join(early) + child.communicate(timeout=seconds)[1]
            raise Failure(f"sqlsmith stopped early:\n{said.decode(errors='replace')}")
        except subprocess.TimeoutExpired:
            pass
        finally:
            child.terminate()


def _sqlsmith(run: Run) -> None:
    host.require(SQLSMITH)
    queries, errors = 0, 0
    seeds, seconds = (12, 300) if run.long else (1, 60)
    for seed in range(1, seeds + 1):
        say(f"==> Running sqlsmith for {seconds} seconds, with seed {seed} of {seeds}")
        work = partial(_generate, seed=seed, seconds=seconds)
        log = _session(run.build(), {"debug_batch_execution": "eager"}, work)
        # Each query has a transaction of its own.
        if not (count := log.count("LOG:  statement: BEGIN;")):
            raise Failure("sqlsmith ran no query in that time")
        queries, errors = queries + count, errors + log.count("\nERROR:  ")
        for number, (query, harm) in enumerate(_harmful(log).items(), 1):
            kept = host.log_file(f"sqlsmith-{seed}-{number}").with_suffix(".sql")
            kept.write_text(f"-- {harm}\n{query};\n")
            if not _harms_stock(run, query):
                raise Failure(f"{harm}\nStock survives the query, which is in {kept}")
            say(f"The query in {kept} harms stock too: {harm}")
        run.tally.passed += 1
    print(f"sqlsmith: {queries:,} queries ({errors:,} errors); no crash or failed assertion that stock lacks")


SUITES = [Suite("sqlsmith", _sqlsmith)]
