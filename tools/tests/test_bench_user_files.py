"""Reading the files of --setup, --query and --script, and judging their answers.  No server is needed."""

import gzip
import os
from pathlib import Path

import pytest

from bench import options
from bench.user import files
from bench.user.review import compare_answers, describe_batching
from bench.user.setup import find_dump_roles
from bench.workloads.statement import Answer


@pytest.fixture(autouse=True)
def _change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_file(content, name="a.sql"):
    path = Path(name)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


QUERY_FILE = """-- Größe; it's a comment
SET work_mem = '8MB';
\\echo it's starting
/* nested /* ; */ */ SELECT 'a;😀', '\\' AS "b;";;
DO $body$ BEGIN PERFORM 1; END $body$;
CREATE FUNCTION f() RETURNS integer BEGIN ATOMIC SELECT 1; END; TABLE t \\gx
SELECT 3 -- with no semicolon"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_query_file_is_split_into_statements(encoding, newline):
    statements = files.read_query_file(write_file(QUERY_FILE.replace("\n", newline).encode(encoding)))
    assert [(one.line, one.sql.strip(), one.is_measured, one.is_explainable) for one in statements] == [
        (2, "SET work_mem = '8MB'", False, False),
        (4, """SELECT 'a;😀', '\\' AS "b;\"""", True, True),
        (5, "DO $body$ BEGIN PERFORM 1; END $body$", True, False),
        (6, "CREATE FUNCTION f() RETURNS integer BEGIN ATOMIC SELECT 1; END", True, False),
        (6, "TABLE t", True, True),
        (7, "SELECT 3 -- with no semicolon", True, True),
    ]


@pytest.mark.parametrize("prefix", ["EXPLAIN ANALYZE", "explain (buffers,\nanalyze)"])
def test_explain_analyze_is_replaced_by_its_statement(prefix):
    (statement,) = files.read_query_file(write_file(f"{prefix} SELECT 1 ORDER BY 1"))
    assert statement.sql.strip() == "SELECT 1 ORDER BY 1"
    assert (statement.line, statement.has_order_by) == (1 + prefix.count("\n"), True)


@pytest.mark.parametrize(
    ("option", "content", "expected"),
    [
        ("query", "SELECT 'ééé';\n\\timing\nSELECT 1\nFORM t;", 'a.sql:4: syntax error at or near "t"'),
        ("query", "SELECT 1;\nSELECT 1 FROM\n\n", "a.sql:2: syntax error at end of input"),
        ("query", "SELECT 1;\n\nSELECT (1 \\g\nSELECT 2;", "a.sql:3: syntax error at end of input"),
        ("query", "\nSELECT 'open;\nSELECT 2;", "a.sql:2: unterminated quoted string"),
        ("query", "SELECT 1;\n\\i other.sql\n", "a.sql:2: the psql command \\i is supported only"),
        ("query", "SELECT 1 \\gexec", "a.sql:1: the psql command \\gexec"),
        ("query", "\nCOPY t FROM STDIN;", "a.sql:2: COPY FROM STDIN"),
        ("query", "-- nothing\nSET jit = off;", "a.sql contains no query"),
        ("query", b"SELECT 1;\nSELECT 'caf\xe9';", "a.sql:2: byte 0xe9 is not valid UTF-8"),
        ("query", b"SELECT 1;\0SELECT 2;", "a.sql contains a NUL byte"),
        ("script", "\\set a 1\n", "a.sql contains no SQL statement"),
        ("script", "\\set a \\\n 1\nSELECT 'open;", "a.sql:3: unterminated quoted string"),
        ("setup", "", "a.sql is empty"),
        ("setup", "SELECT 1".encode("utf-16"), "a.sql is encoded in UTF-16"),
        ("setup", b"PGDMP\1\20\0", "a.sql is a pg_dump archive"),
        ("setup", gzip.compress(b"SELECT 1", mtime=0), "a.sql is compressed"),
        *((option, None, "cannot read a.sql: No such file") for option in ("setup", "query", "script")),
    ],
)
def test_bad_file_is_rejected_with_the_options(option, content, expected, capsys):
    write_file("SELECT 1", "valid.sql")
    if content is not None:
        write_file(content)
    with pytest.raises(SystemExit) as stop:
        options.parse(["--query", "valid.sql", f"--{option}", "a.sql"])
    assert stop.value.code == 2
    assert expected in capsys.readouterr().err


def test_files_replace_the_default_suites_and_share_a_dataset():
    for name in ("a.sql", "b.sql"):
        write_file("SELECT 1", name)
    points = options.parse(["--query", "a.sql", "b.sql", "a.sql", "--script", "a.sql", "--clients=2"]).points
    assert list(map(str, points)) == ["query/a.sql", "query/b.sql", "script/a.sql, 2 clients"]
    assert all(point.case.data(point.size) is points[0].case.data(0) for point in points)
    points = options.parse(["tiny-rescans", "--query", "a.sql"]).points
    assert list(map(str, points)) == ["scan/tiny-rescans", "query/a.sql"]


def test_display_name_is_printable():
    assert files.get_display_name(Path(os.fsdecode(b"caf\xc3\xa9 \xff\n.sql"))) == "café \\xff\\n.sql"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_script_statements_are_marked_with_their_lines(newline):
    script = """\\set id random(1, \\
    10)
-- it's a comment;
SELECT{4} ';', E'\\n' FROM t WHERE id = :id \\gset
\\if :id > 5
  (SELECT{6} 1) \\; UPDATE{6} t SET a = 1;
\\endif
:variable;
END{9};""".replace("\n", newline)
    path = write_file(script.format(*[""] * 10).encode("utf-8-sig"))
    assert files.read_script_file(path) == script.format(*(f"/* line {line} */" for line in range(10)))


def test_roles_are_found_only_in_a_dump():
    statements = """ALTER TABLE public.t OWNER TO alice;
GRANT SELECT ON TABLE public.t TO "Read ""Only" WITH GRANT OPTION;
ALTER DEFAULT PRIVILEGES FOR ROLE bob GRANT SELECT ON TABLES TO carol;
CREATE POLICY p ON public.t TO dave, erin USING (true);
COMMENT ON TABLE public.t IS 'sent TO nobody';
"""
    assert find_dump_roles(write_file(statements)) == set()
    roles = find_dump_roles(write_file(f"--\r\n-- PostgreSQL database dump\r\n--\r\n{statements}"))
    assert roles == {"alice", '"Read ""Only"', "bob", "carol", "dave", "erin"}


@pytest.mark.parametrize(
    ("stock", "patched", "has_order_by", "expected"),
    [
        ("a1", "a1", True, "equal on every install"),
        ("a1", "a2", False, "equal on every install"),
        ("a1", "a2", True, "in another order"),
        ("a1 c1", "b1 c2", False, "equal only without parallel workers"),
        ("a1 c1 e1", "b1 d1", False, "not compared"),
        ("a1 a1 a2", "b1 b1", False, "DIFFERENT ANSWERS"),
    ],
)
def test_answers_are_compared(stock, patched, has_order_by, expected):
    """Each word is one run's digests of the content and the order."""

    def get_answer(label, run):
        words = {"stock": stock, "patched": patched}[label].split()
        return Answer(2, *words[["first", "serial", "second"].index(run)])

    description, differs = compare_answers(["stock", "patched"], has_order_by, get_answer)
    assert expected in description
    assert differs == (expected == "DIFFERENT ANSWERS")


def test_batching_is_described_for_the_nodes_that_ran():
    def create_node(node_type, properties, *children):
        return {"Node Type": node_type, "Actual Loops": 1, **properties, "Plans": children}

    scan = create_node("Seq Scan", {"Relation Name": "t", "Batched Rows": 5000, "Undecided Rows": 2})
    unused = create_node("Seq Scan", {"Actual Loops": 0, "Not Batched": "too few rows"})
    aggregate = create_node("Aggregate", {"Partial Mode": "Partial", "Not Batched": "subplan"}, scan, unused)
    assert list(describe_batching(create_node("Gather", {}, aggregate))) == [
        "Partial Aggregate: not batched: subplan",
        "Seq Scan on t: 5,000 rows batched, 2 undecided",
    ]
