"""./pgstack bench on real servers.  One install stands for both stock and patched.

It is the debug build, unless PGSTACK_TEST_INSTALL has the prefix of another patched install.
"""

import json
import os
import sys
from pathlib import Path

import pytest

from bench import __main__ as command
from bench import installs, plots
from bench.workloads import query
from pgstack import build, host
from pgstack.process import Failure
from pgstack.stack import Stack


@pytest.fixture(scope="module")
def prefix():
    host.builder()  # cached, so it must not be created while a test has replaced PGSTACK_CACHE
    if given := os.environ.get("PGSTACK_TEST_INSTALL"):
        return Path(given)
    stack = Stack()
    stack.prepare()
    return build.Build(stack, build.patched(stack), "debug").install()


@pytest.fixture
def run_bench(prefix, folder, tmp_path, monkeypatch):
    """Writes `files` where the server's user cannot read them, runs one round, and returns the results."""
    pair = [installs.Install(label, prefix) for label in (installs.STOCK, installs.PATCHED)]
    monkeypatch.setattr(installs, "build", lambda *_: (pair, prefix / "bin" / "pgbench"))
    monkeypatch.setattr(query, "REPEAT_FOR", 0)
    monkeypatch.setattr(os, "sync", lambda: None)
    monkeypatch.setenv("PGSTACK_CACHE", str(folder))
    monkeypatch.chdir(tmp_path)

    def run(args, files=None, draw=False):
        for name, text in (files or {}).items():
            Path(name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
            Path(name).chmod(0o600)
        if not draw:
            monkeypatch.setattr(plots, "draw", lambda *_: None)
        monkeypatch.setattr(sys, "argv", ["bench", *args, "--rounds=1", "--output=results"])
        assert command.main() == 0
        return read_results()

    return run


def read_results():
    return {one["case"]: one for one in json.loads(Path("results/results.json").read_bytes())["results"]}


DUMP = """--
-- PostgreSQL database dump
--
\\restrict key
SELECT pg_catalog.set_config('search_path', '', false);
CREATE DATABASE shop;
\\unrestrict key
\\connect shop
CREATE TABLE public.t (id integer PRIMARY KEY, label text);
ALTER TABLE public.t OWNER TO alice;
COPY public.t (id, label) FROM stdin;
1\tit's; not SQL
2\t\\N
\\.
"""
SEED = """\\copy t FROM 'rows.csv' (FORMAT csv, HEADER)
ALTER SYSTEM SET work_mem = '7MB';
ALTER SYSTEM SET port = 1;
BEGIN;
INSERT INTO t SELECT n, 'x' FROM generate_series(4, 5000) n;
CREATE FUNCTION is_odd(integer) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RETURN $1 % 2 = 1; END $$;
"""
READS = """SET enable_hashagg = off;
TABLE t;
SELECT count(*) FROM t WHERE is_odd(id) AND label LIKE '%x';
SELECT WHERE current_setting('work_mem') = '7MB' AND NOT current_setting('enable_hashagg')::boolean;
SELECT clock_timestamp();
COPY t TO STDOUT;
"""
# The primary key is violated unless every run starts from the loaded data.
WRITES = """BEGIN; INSERT INTO t VALUES (0); COMMIT;
VACUUM t;
SELECT FROM t WHERE current_setting('enable_hashagg')::boolean;
"""
SCRIPT = """\\set id random(1, 100)
DELETE FROM t WHERE id = :id;
SELECT label FROM t
    WHERE id <> :id;
"""


def test_user_workload(run_bench, capsys):
    odd_name = "w|$\\x$ 'é'.sql"
    files = {"dump.sql": DUMP, "-seed.sql": SEED, "rows.csv": "id,label\n3,c\n"}
    files |= {odd_name: WRITES, "reads.sql": READS, "a@b": SCRIPT}
    args = ["--setup", "dump.sql", "./-seed.sql", "--query", odd_name, "reads.sql", "--script", "a@b"]
    results = run_bench(args, files, draw=True)

    assert list(results) == [f"query/{odd_name}", "query/reads.sql", "query/query-mean", "script/a@b"]
    metrics = [metric["name"] for metric in results["query/reads.sql"]["metrics"]]
    assert metrics == ["time", "line 2", "line 3", "line 4", "line 5", "line 6"]
    output = capsys.readouterr().out
    for expected in (
        f"{odd_name}:3: 5,001 rows, equal",
        "reads.sql:2: 5,000 rows, equal",
        "is_odd(integer)",
        "reads.sql:4: 1 row, equal",
        "reads.sql:5: 1 row, not compared",
        "reads.sql:6: 5,000 rows, equal",
        "a@b:3: 4,999 rows, equal",
        "| w\\|$",
    ):
        assert expected in output


def test_different_answers_fail_after_the_results_are_written(run_bench):
    with pytest.raises(Failure, match=r"different answers for a\.sql"):
        run_bench(["--query", "a.sql"], {"a.sql": "SELECT 1;\nSELECT current_setting('data_directory');"})
    assert read_results()["query/a.sql"]["review"]["lines"] == [
        "a.sql:1: 1 row, equal on every install",
        "a.sql:2: DIFFERENT ANSWERS: 1 row on stock, 1 row on patched",
    ]


@pytest.mark.parametrize(
    ("option", "text", "expected"),
    [
        ("setup", "SELECT 1;\n\nTABLE missing;", r'bad\.sql:3: ERROR:  relation "missing"'),
        ("query", "SELECT 1;\nSELECT 'éé',\n  missing,\n 2;", r'bad\.sql:3: column "missing"'),
        ("script", "\\set a 1\nSELECT :a;\nSELECT 1 / (:a - 1);", r"(?s)bad\.sql:3: .*division by zero"),
        ("script", "SELECT 1;\n\\set a nonsense(\n", r"bad\.sql:2: "),
    ],
)
def test_sql_error_names_its_file_and_line(run_bench, option, text, expected):
    with pytest.raises(Failure, match=expected):
        run_bench(
            ["--query", "good.sql", f"--{option}", "bad.sql"], {"good.sql": "SELECT 1", "bad.sql": text}
        )


def test_application_suite_runs(run_bench):
    results = run_bench(["application", "--rows=20k"])
    mean = results.pop("application/application-mean")
    assert mean["workload"] == list(results)
    assert results["application/bulk-snapshot"]["digest"].startswith("10000 ")


def test_functions_suite_runs(run_bench):
    results = run_bench(["functions", "--rows=20k"])
    kind_means = results.pop("functions/functions-mean")["workload"]
    assert kind_means == [name for name in results if name.endswith("-mean")]
    assert all(len(results[name]["workload"]) >= 4 for name in kind_means)
    assert all(one["digest"] for name, one in results.items() if name not in kind_means)
