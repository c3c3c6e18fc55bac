import contextlib
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("checkouts")

from checkouts import (  # noqa: E402
    ADDED,
    ADDED_TEXT,
    REAL_ROOT,
    UPSTREAM,
    Checkout,
    bare_environment,
    write_tarball,
)


@contextlib.contextmanager
def _reachable_folder():
    """Unlike pytest's tmp_path, the user who builds for root can enter it, and a socket's path fits."""
    with tempfile.TemporaryDirectory(prefix="pgstack-", dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture(scope="session", autouse=True)
def _interruptible():
    """A shell's background job ignores SIGINT, and would hand that down to the commands that we interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def folder():
    with _reachable_folder() as path:
        yield path


@pytest.fixture(scope="session")
def origin():
    """The project with two series of a patch each, prepared and committed.  Tests leave it as it is."""
    with _reachable_folder() as folder:
        project = Checkout(folder / "origin", bare_environment(folder))
        shutil.copytree(REAL_ROOT / "tools/pgstack", project.root / "tools/pgstack")
        for name in (
            "pgstack",
            "tools/main.py",
            ".python-version",
            ".gitignore",
            ".gitattributes",
            "LICENSE",
        ):
            shutil.copy(REAL_ROOT / name, project.root / name)
        project.write("README.md", "ours\n")
        project.write("patches/series.toml", "[alpha]\n[beta]\n")
        project.pin("1.0", write_tarball(folder / "1.0.tar.bz2", UPSTREAM))
        project.git("init --initial-branch=main")
        project.pgstack("prepare")
        project.replace("src/main.c", "line 5\n", "alpha\n")
        project.write(ADDED, ADDED_TEXT)
        project.commit("Add alpha", "alpha")
        project.replace("src/main.c", "line 30\n", "beta\n")
        project.write("src/test/recovery/t/002_b.pl", "beta\n")
        project.commit("Add beta", "beta")
        project.publish()
        yield project


@pytest.fixture
def clone(origin, folder):
    """A fresh clone.  Like every checkout here, its path has a space."""
    Checkout(folder, bare_environment(folder)).git(f"clone {origin.root} 'a clone'")
    return Checkout(folder / "a clone", bare_environment(folder))


def _copy(origin, root):
    shutil.copytree(origin.root, root)
    return Checkout(root, bare_environment(root.parent))


@pytest.fixture
def tree(origin, folder):
    """A prepared checkout."""
    return _copy(origin, folder / "my tree")


@pytest.fixture
def colleague(origin, folder):
    """Another, to pull from."""
    return _copy(origin, folder / "their tree")
