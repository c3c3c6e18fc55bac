"""The made-up upstream is a meson project, so these run the real meson and ninja."""

import re
from pathlib import Path

import pytest
from checkouts import MAIN


def installed_main(tree, options=""):
    prefix = Path(tree.pgstack(f"build {options}").stdout.splitlines()[-1])
    return (prefix / "share/main.c").read_text()


def test_build_follows_unsaved_edits(tree):
    assert installed_main(tree) == tree.read("src/main.c")
    assert "up to date" in tree.pgstack("build").stderr
    tree.replace("src/main.c", "line 1\n", "LINE 1\n")
    assert installed_main(tree) == tree.read("src/main.c")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--stock", MAIN),
        ("--series beta", MAIN.replace("line 30\n", "beta\n")),
        ("--at alpha/1", MAIN.replace("line 5\n", "alpha\n")),
    ],
    ids=["stock", "series", "at"],
)
def test_build_of_a_part(tree, options, expected):
    assert installed_main(tree, options) == expected
    assert tree.stack("status --porcelain") == ""


def test_failed_build_shows_the_error_and_still_counts(tree):
    tree.write("src/main.c", "BROKEN\n")
    result = tree.pgstack("test regress", 1)
    assert "error: main.c is broken" in result.stderr
    assert Path(re.search(r"The whole log is (.*)", result.stderr)[1]).exists()
    assert result.stdout == "0 passed, 1 failed\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("test regres", "'regres' names no test"),
        ("test no/such.py", "names no test"),
        ("test README.md", "names no test"),
        ("test alpha", "hold no tests"),
        ("build --series gamma", "there are alpha, beta"),
        ("build --at Add", "matches 2 patches"),
    ],
)
def test_wrong_name_is_refused_before_any_build(tree, command, message):
    said = tree.refused(command)
    assert message in said
    assert "Configuring" not in said


def test_selection_and_closing_line(tree):
    tree.write("src/test/recovery/t/002_b.pl", "BROKEN\n")
    tree.write("src/test/isolation/specs/a.spec", "SKIP\n")
    files = "src/test/regress/sql/a.sql src/pl/plpgsql/src/sql/a.sql"
    assert tree.pgstack(f"test regress recovery/001_a {files}").stdout == "3 passed, 0 failed\n"

    result = tree.pgstack("test beta", 1)
    assert result.stdout == "0 passed, 1 failed\n"
    assert "FAILED recovery/002_b" in result.stderr
    assert "002_b.pl is broken" in result.stderr

    result = tree.pgstack("test regress --world", 1)
    assert result.stdout == "3 passed, 1 failed\n"
    assert "1 skipped" in result.stderr
