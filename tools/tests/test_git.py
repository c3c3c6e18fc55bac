import pytest
from checkouts import ADDED, MAIN

SIDE = ".git/pgstack-rebase"


@pytest.fixture
def conflict(tree):
    """A rebase that has stopped: it drops alpha, on which the last commit builds."""
    tree.replace("src/main.c", "alpha\n", "gamma\n")
    tree.commit("Gamma")
    assert SIDE in tree.refused("git rebase --onto upstream HEAD~2")
    return tree


def resolve(tree):
    tree.write(f"{SIDE}/src/main.c", MAIN + "resolved\n")
    tree.stack("add src/main.c")


def test_exec_points_git_at_the_stack(clone):
    assert clone.pgstack("exec git grep -l 'line 40'").stdout == "src/main.c\n"
    clone.run("git grep 'line 40'", 1)
    clone.pgstack("exec sh -c 'exit 7'", 7)
    assert clone.run("sh -c 'cd src; ../pgstack git ls-files other.c'").stdout == "other.c\n"


def test_identity_is_supplied_until_the_user_has_one(tree):
    assert tree.stack("var GIT_COMMITTER_IDENT").startswith("pgstack <")
    tree.git("config --global user.name Later")
    assert tree.stack("var GIT_AUTHOR_IDENT").startswith("Later <")


@pytest.mark.parametrize(
    "command",
    [
        "git clean -fdx",
        "git -c a.b=c clean -f -X",
        "git stash -a",
        "git stash push --all",
        "exec git clean -xf",
    ],
)
def test_commands_that_would_take_our_files_are_refused(tree, command):
    assert "the project's own files" in tree.refused(command)
    assert tree.git("status --porcelain") == ""


def test_plain_clean_takes_only_new_sources(tree):
    tree.write("src/new.c", "")
    tree.write("notes.txt", "")
    tree.stack("clean -fd")
    assert tree.git("status --porcelain") == "?? notes.txt\n"


def test_autosquash_never_rewinds_the_root(tree):
    tree.write(ADDED, "fixed\n")
    tree.stack("commit -a --fixup HEAD~1")
    tree.stack(f"""rebase -i --autosquash --exec 'grep -q beta "{tree.root}/src/main.c"' upstream""")
    assert tree.subjects() == ["Add alpha", "Add beta"]
    tree.pgstack("save")
    assert "+fixed\n" in tree.patches()["alpha/0001-Add-alpha.patch"]


def test_rebase_needs_edits_committed(tree):
    tree.write("src/other.c", "mine\n")
    assert "src/other.c" in tree.refused("git rebase upstream")
    assert tree.read("src/other.c") == "mine\n"


def test_conflict_then_continue(conflict):
    assert "<<<<<<<" in conflict.read(f"{SIDE}/src/main.c")
    assert "<<<<<<<" not in conflict.read("src/main.c")
    assert conflict.git("status --porcelain") == ""
    assert "rebase is under way" in conflict.pgstack("status", 1).stdout
    assert "rebase is under way" in conflict.refused("save")
    resolve(conflict)
    conflict.run("touch -d 2001-01-01 src/main.c")
    conflict.stack("rebase --continue")
    assert conflict.read("src/main.c") == MAIN + "resolved\n"
    assert conflict.subjects() == ["Add beta", "Gamma"]
    assert not conflict.has(SIDE)


def test_conflict_then_abort(conflict):
    conflict.stack("rebase --abort")
    assert conflict.subjects() == ["Add alpha", "Add beta", "Gamma"]
    assert conflict.stack("status --porcelain") == ""
    assert not conflict.has(SIDE)


@pytest.mark.parametrize(("ending", "commits"), [("--continue", 2), ("--abort", 3)])
def test_edits_made_at_the_root_meanwhile_are_kept(conflict, ending, commits):
    resolve(conflict)
    before = conflict.read("src/main.c")
    conflict.write("src/main.c", "mine\n")
    assert "Move those edits" in conflict.refused("git rebase --continue")
    assert conflict.read("src/main.c") == "mine\n"
    conflict.write("src/main.c", before)
    conflict.stack(f"rebase {ending}")
    assert len(conflict.subjects()) == commits


def test_new_file_in_the_side_tree_is_not_discarded(conflict):
    resolve(conflict)
    conflict.write(f"{SIDE}/src/forgotten.c", "mine\n")
    assert "src/forgotten.c" in conflict.refused("git rebase --continue")
    conflict.commit("Forgotten")
    conflict.stack("rebase --continue")
    assert conflict.read("src/forgotten.c") == "mine\n"
