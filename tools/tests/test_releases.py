"""The choice between two listed releases, 1.1 and 1.0, with a mock of the Debian mirror."""

import os
import shutil
import signal

import pytest
from checkouts import MAIN, check_saved, finish, next_release, stall_git, write_tarball

from pgstack import debian

pytestmark = pytest.mark.skipif(not debian.KEYRING.exists(), reason="needs Debian's archive keyring")

WARNING = "this is PostgreSQL 1.0.  It lacks 1.1, which has security fixes."
# The patches apply to it with other line numbers and blob ids.  Line 15 differs from 1.0's.
NEWER = next_release({"src/main.c": "new first line\n" + MAIN.replace("line 15\n", "fixed\n")})
DEBIAN_TABLE = '[debian]\npackage = "postgresql-1"\nsuites = ["sid", "forky"]\n'
# Serves the directory mirror/SUITE.  A file there named fail-COMMAND makes that command fail.
APT_GET = """echo "$*" >> {root}/apt-calls
test "$1" = indextargets && echo file:///mirror/debian/ && exit
suite={root}/mirror/$(cut -d ' ' -f 4 list)
test -d $suite || {{ echo "E: The repository does not have a Release file." >&2; exit 100; }}
for failure in update download-only; do
  case "$*" in *$failure*) test -e $suite/fail-$failure && echo "E: Failed to fetch" >&2 && exit 100;; esac
done
case "$*" in
  *--print-uris*) for file in $suite/*.bz2; do echo "'file://$file' ${{file##*/}} 1 SHA256:0"; done;;
  *--download-only*) cp $suite/*.bz2 .;;
esac"""


class Sources:
    """The release URLs and the mirror.  At first the URLs have only 1.0, and the mirror has no suite."""

    def __init__(self, root, older_tarball):
        self.root = root
        self.tarballs = {"1.1": write_tarball(root / "1.1.tar.bz2", NEWER), "1.0": older_tarball}

    def configure_checkout(self, checkout):
        checkout.pin_releases(self.tarballs)
        checkout.replace("upstream.toml", "1.1.tar.bz2", "published.tar.bz2")
        checkout.write("upstream.toml", checkout.read("upstream.toml") + DEBIAN_TABLE)
        checkout.commit_outer()
        checkout.put_on_path("apt-get", APT_GET.format(root=self.root))
        return checkout

    def publish_newer(self):
        shutil.copy(self.tarballs["1.1"], self.root / "published.tar.bz2")

    def add_to_mirror(self, suite, version, failing_command=None):
        directory = self.root / "mirror" / suite
        directory.mkdir(parents=True)
        tarball = self.tarballs.get(version, self.tarballs["1.1"])
        shutil.copy(tarball, directory / f"postgresql-1_{version}.orig.tar.bz2")
        if failing_command:
            (directory / f"fail-{failing_command}").touch()

    def count_apt_calls(self):
        log = self.root / "apt-calls"
        return len(log.read_text().splitlines()) if log.exists() else 0


@pytest.fixture
def sources(origin, folder):
    return Sources(folder, origin.root.parent / "1.0.tar.bz2")


@pytest.fixture
def clone(clone, sources):
    return sources.configure_checkout(clone)


@pytest.fixture
def tree(tree, sources):
    """Prepared on 1.0 before upstream.toml listed 1.1."""
    return sources.configure_checkout(tree)


def test_newest_is_preferred_to_the_mirror(clone, sources):
    sources.publish_newer()
    sources.add_to_mirror("sid", "1.0")
    assert "Warning" not in clone.pgstack("prepare").stderr + clone.pgstack("status").stderr
    assert clone.get_release() == "1.1"


def test_newest_comes_from_any_suite(clone, sources):
    sources.add_to_mirror("sid", "1.0")
    sources.add_to_mirror("forky", "1.1")
    clone.pgstack("prepare")
    assert clone.get_release() == "1.1"


def test_older_is_used_if_the_mirror_offers_only_that(clone, sources):
    sources.add_to_mirror("forky", "1.0")
    message = clone.pgstack("prepare").stderr
    assert "the mirror offers only 1.0" in message
    assert WARNING in message
    assert clone.get_release() == "1.0"

    call_count = sources.count_apt_calls()
    sources.publish_newer()
    for command in ("status", "build"):
        assert WARNING in clone.pgstack(command).stderr
    assert (clone.get_release(), sources.count_apt_calls()) == ("1.0", call_count)


@pytest.mark.parametrize(
    "suites",
    [
        [],
        [("sid", "1.2")],
        [("sid", "1.1", "download-only"), ("forky", "1.0")],
        [("sid", "1.1", "update"), ("forky", "1.0")],
    ],
)
def test_failed_download_does_not_select_the_cached_older_release(tree, sources, suites):
    for suite in suites:
        sources.add_to_mirror(*suite)
    tree.write("../cache/downloads/lock", "")
    shutil.copy(sources.tarballs["1.0"], sources.root / "cache/downloads/postgresql-1.0.tar.bz2")
    for command in ("prepare", "build"):
        message = tree.refused(command)
        assert "could not get PostgreSQL 1.1" in message
        assert "--release 1.0" in message


@pytest.mark.parametrize("command", ["prepare", "install ../prefix", "dist source"])
def test_commands_that_try_for_the_newest_again(tree, sources, command):
    sources.add_to_mirror("sid", "1.0")
    assert WARNING in tree.pgstack(command).stderr
    sources.publish_newer()
    assert "Warning" not in tree.pgstack(command).stderr
    assert tree.get_release() == "1.1"


def test_release_option(tree, sources):
    sources.publish_newer()
    assert "which lists 1.1, 1.0" in tree.refused("prepare --release 1.2")
    assert "postgresql-1.1+" in tree.pgstack("dist source").stdout
    result = tree.pgstack("dist source --release 1.0")
    assert "postgresql-1.0+" in result.stdout
    assert WARNING in result.stderr
    assert WARNING in tree.pgstack("build").stderr
    tree.pgstack("prepare")
    assert tree.get_release() == "1.1"


def test_named_tarball_selects_its_release_unless_the_option_is_given(clone, sources):
    sources.publish_newer()
    clone.env["PGSTACK_TARBALL"] = str(sources.tarballs["1.0"])
    assert WARNING in clone.pgstack("prepare").stderr
    clone.pgstack("prepare --release 1.1")
    clone.pgstack("build")
    assert clone.get_release() == "1.1"


def test_pull_then_prepare_moves_up_and_keeps_edits(colleague, tree, sources):
    sources.publish_newer()
    colleague.write("src/other.c", "mine\n")
    colleague.pull(tree)
    assert WARNING in colleague.pgstack("status", 1).stderr
    colleague.pgstack("prepare")
    assert colleague.read("src/main.c").startswith("new first line\n")
    assert colleague.stack("status --porcelain") == " M src/other.c\n"
    assert colleague.git("status --porcelain") == ""


@pytest.mark.parametrize("is_committed", [False, True])
def test_unsaved_work_can_be_saved_before_moving_up(tree, sources, is_committed):
    sources.publish_newer()
    tree.replace("src/main.c", "line 40\n", "mine\n")
    if is_committed:
        tree.commit("Mine")
    assert "--release 1.0" in tree.refused("prepare")
    if not is_committed:
        tree.commit("Mine")
    tree.pgstack("save")
    assert tree.get_release() == "1.0"
    tree.pgstack("build")
    assert tree.get_release() == "1.1"
    assert "mine" in tree.read("src/main.c")


def test_interrupted_change_of_release_is_completed_first(tree, sources):
    sources.publish_newer()
    environment = dict(tree.env)
    pipe = stall_git(tree, "--reset")
    child = tree.spawn("./pgstack prepare")
    pipe.read_text()
    os.killpg(child.pid, signal.SIGKILL)
    finish(child, -signal.SIGKILL)
    (sources.root / "bin/git").unlink()
    tree.env = environment
    tree.pgstack("prepare --release 1.0")
    assert tree.get_release() == "1.0"
    tree.pgstack("status")


@pytest.mark.parametrize(("first", "second"), [("1.1", "1.0"), ("1.0", "1.1")])
def test_saving_changes_only_the_edited_patch(tree, sources, first, second):
    sources.publish_newer()
    tree.pgstack(f"prepare --release {first}")
    tree.replace("src/main.c", "beta\n", "edited beta\n")
    tree.stack("commit -a --amend --no-edit")
    tree.pgstack("save")
    assert tree.git("status --porcelain") == " M patches/beta/0001-Add-beta.patch\n"
    check_saved(tree, 0)
    tree.commit_outer()

    tree.pgstack(f"prepare --release {second}")
    tree.pgstack("save")
    assert tree.git("status --porcelain") == ""
    assert "edited beta" in tree.read("src/main.c")
    tree.pgstack("status")
    check_saved(tree, 0)


def test_edit_must_apply_to_the_other_local_releases(clone, sources):
    sources.publish_newer()
    clone.pgstack("prepare")
    clone.replace("src/main.c", "fixed\n", "only on 1.1\n")
    clone.commit("Depend on the fix")
    assert "not checked against PostgreSQL 1.0" in clone.pgstack("save").stderr

    shutil.copy(sources.tarballs["1.0"], sources.root / "cache/downloads/postgresql-1.0.tar.bz2")
    expected = "on PostgreSQL 1.0, patches/beta/0002-Depend-on-the-fix.patch does not apply"
    assert expected in check_saved(clone, 1)
    saved_patches = clone.patches()
    clone.stack("commit --amend -m 'Depend on the fix' -m 'With a reason.'")
    assert expected in clone.refused("save")
    assert clone.patches() == saved_patches
