import os
import re
import signal

import pytest
from checkouts import ADDED, ADDED_TEXT, MAIN, finish, read_until, stall_git

PATCHED = MAIN.replace("line 5\n", "alpha\n").replace("line 30\n", "beta\n")


def assert_prepared(checkout):
    assert checkout.read("src/main.c") == PATCHED
    assert checkout.read(ADDED) == ADDED_TEXT
    assert checkout.read("src/windows.bat") == "one\r\ntwo\r\n"
    assert os.access(checkout.root / "configure", os.X_OK)
    assert checkout.git("status --porcelain") == ""
    assert checkout.stack("status --porcelain") == ""


def publish_change(colleague):
    colleague.replace("src/main.c", "line 15\n", "pulled\n")
    colleague.write(ADDED, "pulled\n")
    colleague.write("src/new.c", "pulled\n")
    colleague.commit("Extend alpha", "alpha")
    colleague.publish()


def test_fresh_clone(clone):
    assert "not prepared" in clone.pgstack("status").stdout
    assert "1.0 with 2 patches" in clone.pgstack("prepare").stderr
    assert_prepared(clone)
    assert clone.subjects() == ["Add alpha", "Add beta"]
    assert clone.read("README.md") == "ours\n"
    assert not clone.has(".github")


def test_repeating_touches_nothing(tree):
    before = (tree.root / "src/main.c").stat().st_mtime_ns
    assert tree.pgstack("prepare").stderr == ""
    assert (tree.root / "src/main.c").stat().st_mtime_ns == before


def test_build_products_are_ignored_and_new_sources_are_not(tree):
    for path in ("src/main.o", "build-debug/log", "src/new.c"):
        tree.write(path, "")
    assert tree.git("status --porcelain") == tree.stack("status --porcelain") == "?? src/new.c\n"


def test_autocrlf_changes_no_byte(clone, folder):
    (folder / "attributes").write_text("* text=auto\n")
    clone.git("config --global core.autocrlf true")
    clone.git("config --global apply.whitespace fix")
    clone.git(f"config --global core.attributesFile {folder}/attributes")
    clone.git("rm -r --quiet .")
    clone.git("checkout HEAD -- .")
    clone.pgstack("save")
    assert_prepared(clone)


def test_a_hooks_index_is_left_alone(clone):
    clone.run(f"env GIT_INDEX_FILE='{clone.root}/.git/index' ./pgstack prepare")
    assert_prepared(clone)


def test_pull_is_no_edit_and_keeps_unrelated_edits(tree, colleague):
    publish_change(colleague)
    tree.pull(colleague)
    tree.pgstack("status")
    tree.write("src/other.c", "mine\n")
    tree.pgstack("prepare")
    assert tree.read("src/main.c") == PATCHED.replace("line 15\n", "pulled\n")
    assert tree.subjects() == ["Add alpha", "Extend alpha", "Add beta"]
    assert tree.stack("status --porcelain") == " M src/other.c\n"


@pytest.mark.parametrize("committed", [False, True])
def test_unsaved_work_in_the_way_is_refused_or_set_aside(tree, colleague, committed):
    publish_change(colleague)
    tree.replace("src/main.c", "line 40\n", "mine\n")
    if committed:
        tree.commit("Mine")
    tree.pull(colleague)
    assert "--set-aside" in tree.refused("prepare")
    assert "--set-aside" in tree.refused("save")
    assert "mine" in tree.read("src/main.c")

    branch = re.search(r"unsaved-\S+", tree.pgstack("prepare --set-aside").stderr)[0]
    assert tree.read("src/main.c") == colleague.read("src/main.c")
    assert "mine" in tree.stack(f"show {branch}:src/main.c")
    tree.pgstack("status")


def test_first_prepare_overwrites_nothing(clone):
    clone.write("configure", "mine\n")
    assert "configure" in clone.refused("prepare")
    assert clone.read("configure") == "mine\n"


def test_after_outer_clean(tree):
    tree.write("src/new.c", "mine\n")
    tree.commit("Mine")
    tree.git("clean -fdx")
    assert not tree.has("src/main.c")
    assert "edited" not in tree.pgstack("status", 1).stdout
    tree.pgstack("prepare")
    assert tree.read("src/main.c") == PATCHED
    assert tree.read("src/new.c") == "mine\n"
    assert tree.stack("status --porcelain") == ""


@pytest.mark.parametrize(
    ("step", "number", "status"),
    [
        ("init", signal.SIGTERM, 143),
        ("add", signal.SIGKILL, -9),
        ("checkout-index", signal.SIGINT, 130),
        ("--reset", signal.SIGKILL, -9),
    ],
)
def test_interrupted(clone, step, number, status):
    env = dict(clone.env)
    pipe = stall_git(clone, step)
    child = clone.spawn("./pgstack prepare")
    pipe.read_text()
    os.killpg(child.pid, number)
    finish(child, status)
    clone.env = env
    clone.pgstack("prepare")
    assert_prepared(clone)


def test_nohup_outlives_the_terminal(clone):
    pipe = stall_git(clone, "checkout-index")
    child = clone.spawn("nohup ./pgstack prepare")
    pipe.read_text()
    with pipe.open("w") as answer:
        os.killpg(child.pid, signal.SIGHUP)
        answer.write("\n")
    finish(child)
    assert_prepared(clone)


def test_two_at_once(clone):
    pipe = stall_git(clone, "checkout-index")
    first = clone.spawn("./pgstack prepare")
    pipe.read_text()
    second = clone.spawn("./pgstack prepare")
    read_until(second.stderr, "Waiting for another pgstack run")
    pipe.write_text("\n")
    finish(first)
    finish(second)
    assert_prepared(clone)


def test_patch_that_does_not_apply(tree):
    tree.replace("patches/beta/0001-Add-beta.patch", " line 29\n", " no such line\n")
    message = tree.refused("prepare")
    assert "patches/beta/0001-Add-beta.patch does not apply" in message
    assert "src/main.c" in message
    assert tree.read("src/main.c") == PATCHED


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("cp README.md src/main.c", "edited: src/main.c"),
        ("cp README.md src/new.c", "edited: src/new.c"),
        (f"rm {ADDED}", f"edited: {ADDED}"),
        ("./pgstack git rm src/other.c", "edited: src/other.c"),
        ("./pgstack git commit --amend -m Reworded", "commits differ"),
        ("sh -c 'cp README.md src/main.c; ./pgstack git stash'", "stash"),
    ],
)
def test_status_reports_unsaved_work_and_prepare_keeps_it(tree, command, line):
    tree.run(command)
    tree.pgstack("prepare")
    assert line in tree.pgstack("status", 1).stdout
