"""The suites that build or run in other ways, on the made-up upstream."""

import re
from pathlib import Path

from checkouts import next_release, write_tarball

# Stands in for pg_regress.  Its output is the test's file, and is never as expected.
DIFFERS = """#!/bin/sh
case $1 in *test/regress*) ;; *) exit 0 ;; esac
folder=$PWD/testrun/regress/regress
mkdir -p $folder/results
cp "$1" $folder/results/a.out
echo "diff -U3 expected/a.out $folder/results/a.out" >$folder/regression.diffs
exit 1
"""
PROGRAM = """int main(int argc, char **argv)
{
    if (argc > 1)
        return 1;
%s    return 0;
}
"""


def move_to(tree, folder, changes):
    tree.pgstack(f"rebase {write_tarball(folder / 'next.tar.bz2', next_release(changes))}")


def test_world(tree):
    tree.write("src/test/recovery/t/001_a.pl", "BROKEN\n")
    assert tree.pgstack("test world", 1).stdout == "4 passed, 1 failed\n"
    assert tree.pgstack("test world --series alpha").stdout == "5 passed, 0 failed\n"


def test_check_world(tree):
    tree.env["PG_TEST_EXTRA"] = "ssl"
    said = tree.refused("test check-world")
    assert re.search("--enable-cassert --enable-injection-points .* ssl\n", said)
    assert tree.pgstack("test check-world --series alpha").stdout == "1 passed, 0 failed\n"


def test_eager_adds_to_the_users_settings(tree):
    assert "1 skipped" in tree.pgstack("test eager").stderr
    tree.write("src/include/executor/batch.h", "")
    tree.env["PG_TEST_INITDB_EXTRA_OPTS"] = "-k"
    refusal = 'test "$PG_TEST_INITDB_EXTRA_OPTS" != "-k -c debug_batch_execution=off"\n'
    tree.write("src/check.sh", tree.read("src/check.sh") + refusal)
    assert tree.pgstack("test eager", 1).stdout == "2 passed, 2 failed\n"


def test_blocksize_accepts_only_stocks_differences(tree, folder):
    options = tree.read("meson_options.txt") + "option('blocksize', type: 'string')\n"
    move_to(tree, folder, {"src/check.sh": DIFFERS, "meson_options.txt": options})
    assert tree.pgstack("test blocksize --long").stdout == "3 passed, 0 failed\n"
    tree.write("src/test/regress/sql/a.sql", "not as on stock\n")
    assert "a.out differ between" in tree.refused("test blocksize --long")


def test_coverage_counts_only_added_code(tree, folder):
    test = "add_languages('c')\ntest('recovery/002_b', executable('program', 'src/program.c'), suite: 'c')\n"
    build = tree.read("meson.build").replace("  ['recovery', '002_b', 'src/test/recovery/t/002_b.pl'],\n", "")
    move_to(tree, folder, {"meson.build": build + test, "src/program.c": PROGRAM % ""})
    tree.write("src/program.c", PROGRAM % "    /* no code */\n    argc++;\n")
    assert "1 of 1 added lines" in tree.pgstack("test coverage").stderr

    tree.write("src/program.c", PROGRAM % "    if (argc > 2)\n        return 2;\n")
    said = tree.refused("test coverage")
    assert "1 of 2 added lines, 50.0%" in said
    assert Path(re.search("the rest are in (.*)", said)[1]).read_text() == "src/program.c:6: return 2;\n"
