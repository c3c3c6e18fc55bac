import re
import shutil

import pytest
from checkouts import ADDED, ADDED_TEXT, MAIN, UPSTREAM, next_release, upstream_clone, write_tarball

SIDE = ".git/pgstack-rebase/"
MERGES = next_release({"src/main.c": "new first line\n" + MAIN.replace("line 7\n", "near alpha\n")})
CONFLICTS = next_release(
    {"src/main.c": MAIN.replace("line 5\n", "fixed\n").replace("line 30\n", "too\n"), ".gitignore": "*.new\n"}
)


def test_release_that_merges(tree, colleague, origin, folder):
    tree.replace("upstream.toml", origin.root.parent.as_uri(), folder.as_uri())
    write_tarball(folder / "1.1.tar.bz2", MERGES)
    assert "wrong checksum" in tree.refused(f"rebase 1.1 --sha256 {'0' * 64}")
    tree.pgstack("rebase 1.1")
    assert tree.list_releases() == ["1.1"]  # the patches no longer apply to 1.0
    assert "alpha\nline 6\nnear alpha\n" in tree.read("src/main.c")
    assert " near alpha\n" in tree.patches()["alpha/0001-Add-alpha.patch"]
    tree.pgstack("status")
    assert "already" in tree.pgstack("rebase 1.1").stderr

    tree.commit_outer()
    colleague.pull(tree)
    colleague.pgstack("prepare")
    assert colleague.stack("rev-parse HEAD") == tree.stack("rev-parse HEAD")


def test_tarball_with_conflicts(tree, folder):
    tree.stack("commit --amend -m 'Add beta' -m '#define stays' --trailer Series:beta")
    tree.publish()
    write_tarball(folder / "it's $new.tar.bz2", CONFLICTS)
    said = tree.refused('rebase "../it\'s $new.tar.bz2"')
    assert "patches/alpha/0001-Add-alpha.patch conflicts with PostgreSQL 1.1, in:\n  src/main.c\n" in said
    assert "./pgstack rebase --continue" in tree.refused("save")
    tree.stack("add src/main.c")
    assert "0001-Add-alpha.patch conflicts" in tree.refused("rebase --continue")

    resolved = CONFLICTS["src/main.c"].replace("fixed\n", "fixed alpha\n")
    tree.write(SIDE + "src/main.c", resolved)
    tree.stack("add src/main.c")
    assert "0001-Add-beta.patch conflicts" in tree.refused("rebase --continue")
    assert tree.git("status --porcelain") == ""

    resolved = resolved.replace("too\n", "beta too\n")
    tree.write(SIDE + "src/main.c", resolved)
    tree.stack("add src/main.c")
    tree.replace("patches/beta/0001-Add-beta.patch", "Add beta", "Pulled meanwhile")
    assert "has changed since the rebase began" in tree.refused("rebase --continue")
    tree.git("checkout patches")
    tree.pgstack("rebase --continue")
    assert tree.read("src/main.c") == resolved
    assert "#define stays" in tree.patches()["beta/0001-Add-beta.patch"]
    assert 'version = "1.1"' in tree.read("upstream.toml")
    tree.pgstack("status")


def test_abort_then_skip(tree, folder):
    before = tree.stack("rev-parse HEAD upstream")
    write_tarball(folder / "new.tar.bz2", CONFLICTS)
    tree.refused("rebase ../new.tar.bz2")
    tree.write(SIDE + "src/main.c", "half done\n")
    branch = tree.pgstack("rebase --abort").stderr.split()[-1]
    assert tree.stack(f"show {branch}:src/main.c") == "half done\n"
    assert tree.stack("rev-parse HEAD upstream") == before
    assert tree.git("status --porcelain") == ""
    tree.pgstack("save")
    assert "*.new" not in tree.read(".git/info/exclude")

    tree.refused("rebase ../new.tar.bz2")
    tree.refused("rebase --skip")
    assert "./pgstack rebase --continue" in tree.pgstack("git rebase --skip").stderr
    assert tree.stack("rev-parse stack upstream") == before
    assert "0001-Add-beta.patch" in tree.pgstack("rebase --continue").stderr
    assert tree.patches() == {}


def test_ref_that_has_taken_a_patch(tree, clone, folder):
    files = next_release({"src/main.c": MAIN.replace("line 5\n", "alpha\n"), ADDED: ADDED_TEXT})
    master = upstream_clone(folder, files)
    said = tree.pgstack("rebase master --clone '../postgres clone'").stderr
    assert "already in PostgreSQL 1.1:\n  patches/alpha/0001-Add-alpha.patch\n" in said
    assert f'commit = "{master.git("rev-parse HEAD").strip()}"' in tree.read("upstream.toml")
    assert tree.subjects() == ["Add beta"]
    tree.commit_outer()
    assert ADDED not in tree.git("ls-files")

    clone.pull(tree)
    shutil.rmtree(folder / "cache")
    moved = master.root.rename(folder / "moved")
    assert "PGSTACK_CLONE" in clone.refused("prepare")
    clone.env["PGSTACK_CLONE"] = moved.as_uri()
    clone.pgstack("prepare")
    assert clone.stack("rev-parse HEAD") == tree.stack("rev-parse HEAD")


def test_earlier_minor_releases_stay_listed_while_the_patches_apply(tree, folder):
    for version, expected in {"1.9": ["1.9", "1.0"], "1.10": ["1.10", "1.9", "1.0"], "2.0": ["2.0"]}.items():
        files = next_release({"src/main.c": "new first line\n" + MAIN}, version)
        tree.pgstack(f"rebase {write_tarball(folder / f'{version}.tar.bz2', files)}")
        assert tree.list_releases() == expected
    assert "@@ -3,7 +3,7 @@" in tree.patches()["alpha/0001-Add-alpha.patch"]


def test_listed_release_must_have_the_listed_checksum(tree, origin, folder):
    newer = write_tarball(folder / "1.1.tar.bz2", MERGES)
    tree.pin_releases({"1.1": newer, "1.0": origin.root.parent / "1.0.tar.bz2"})
    write_tarball(newer, CONFLICTS)
    assert "wrong checksum" in tree.refused("rebase 1.1")


@pytest.fixture
def history(folder):
    """A clone with the tags REL_1_0 and REL_1_1.  One commit between them touches a patched file."""
    repository = upstream_clone(folder, UPSTREAM)
    repository.git("tag REL_1_0")
    for subject, path in {"Fix main": "src/main.c", "Stamp 1.1": "configure"}.items():
        repository.write(path, MERGES[path])
        repository.git(f"-c user.name=A -c user.email=a@example.org commit -am '{subject}'")
    repository.git("tag REL_1_1")
    write_tarball(folder / "new.tar.bz2", MERGES)
    return repository


@pytest.mark.parametrize(
    "command",
    [
        "./pgstack rebase master --clone '../postgres clone'",
        "./pgstack rebase ../new.tar.bz2 --clone '../postgres clone'",
        "env 'PGSTACK_CLONE=../postgres clone' ./pgstack rebase ../new.tar.bz2",
    ],
)
def test_upstream_commits_that_touch_patched_files_are_listed(tree, history, command):
    assert tree.run(command).stdout == f"{history.git('rev-parse HEAD~1')[:12]} Fix main\n  src/main.c\n"


def test_upstream_commits_come_from_the_pinned_clone(tree, history):
    assert tree.pgstack("rebase REL_1_0 --clone '../postgres clone'").stdout == ""
    history.git("tag --delete REL_1_0")
    assert tree.pgstack("rebase ../new.tar.bz2").stdout.endswith(" Fix main\n  src/main.c\n")


def test_rebase_completes_if_the_clone_lacks_a_tag(tree, history):
    history.git("tag --delete REL_1_0")
    message = tree.pgstack("rebase master --clone '../postgres clone'").stderr
    assert re.search("Cannot list upstream's commits .* 'REL_1_0'", message)
    assert tree.get_release() == "1.1"


def test_mistakes(tree, folder):
    write_tarball(folder / "other.tar.bz2", {"README": ""})
    write_tarball(folder / "new.tar.bz2", MERGES)
    tree.write("src/other.c", "mine\n")
    for options, message in {
        "master": "add --clone PATH",
        "9.9": "could not get PostgreSQL 9.9",
        "README.md": "not a tarball",
        "../other.tar.bz2": "not PostgreSQL's source",
        "master --clone ../nowhere": "no such folder",
        "../new.tar.bz2": "edited: src/other.c",
        "--continue": "no rebase is under way",
    }.items():
        assert message in tree.refused(f"rebase {options}")
    assert tree.read("src/other.c") == "mine\n"
    assert tree.git("status --porcelain") == ""
