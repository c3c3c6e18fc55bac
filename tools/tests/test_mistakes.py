import shutil
import sys

import pytest

from pgstack.process import excerpt

SERIES, PIN = "patches/series.toml", "upstream.toml"


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (SERIES, "[beta]", "[beta", "line 2"),
        (SERIES, "[beta]", "", "has no [beta]"),
        (SERIES, "[beta]", "[Beta]", "lower-case"),
        (SERIES, "[beta]", '[beta]\nrequires = "alpha"', "takes only requires"),
        (SERIES, "[beta]", '[beta]\nrequire = ["alpha"]', "takes only requires"),
        (SERIES, "[beta]", '[beta]\nrequires = [["alpha"]]', "listed above"),
        (SERIES, "[alpha]", '[alpha]\nrequires = ["beta"]', "listed above"),
        (PIN, '"1.0"', "1.0", 'version = "..."'),
        (PIN, "url", "address", 'url = "..."'),
        (PIN, 'sha256 = "', 'sha256 = "0', "64 hexadecimal digits"),
        (PIN, "[[release]]", 'debian = "sid"\n[[release]]', "[debian] takes"),
        (PIN, "[[release]]", "[release]", "needs a [[release]] table"),
        (PIN, '"1.0"', '"latest"', "'latest' is not a version"),
        (
            PIN,
            "[[release]]",
            f'[[release]]\nversion = "0.9"\nsha256 = "{"0" * 64}"\nurl = ""\n[[release]]',
            "1.0 follows 0.9",
        ),
    ],
)
def test_mistake_in_a_settings_file(tree, path, old, new, message):
    tree.replace(path, old, new)
    said = tree.refused("prepare")
    assert path in said
    assert message in said


def test_not_a_clone(clone):
    shutil.rmtree(clone.root / ".git")
    assert "not a git clone" in clone.refused("prepare")


def test_python_too_old(clone):
    clone.write(".python-version", "3.99\n")
    assert "needs Python 3.99" in clone.refused("status")


@pytest.mark.parametrize("name", ["python3", f"python3.{sys.version_info.minor}"])
@pytest.mark.parametrize("is_shim", [False, True])
def test_later_python_is_found(tree, folder, name, is_shim):
    shim_check = "test -e .python-version && exit 127\n" if is_shim else ""
    tree.put_on_path(name, f'{shim_check}exec {sys.executable} "$@"')
    (folder / "bin/dirname").symlink_to(shutil.which("dirname"))
    tree.env["PATH"] = str(folder / "bin")
    tree.write(".python-version", f"3.{sys.version_info.minor - 1}\n")
    assert "usage: ./pgstack" in tree.pgstack("--help").stdout


def test_missing_requirements_are_named_where_there_is_no_apt(tree, folder):
    tree.put_on_path("python3", f'exec {sys.executable} "$@"')
    for name in ("git", "dirname", "bison"):
        tree.put_on_path(name, f'PATH="{tree.env["PATH"]}" exec {shutil.which(name)} "$@"')
    tree.env["PATH"] = str(folder / "bin")
    named = tree.refused("test regress").split()
    assert {"flex", "meson", "libicu-dev", "libipc-run-perl"} <= set(named)
    assert "bison" not in named


def test_missing_requirements_are_installed_with_apt(tree, folder):
    tree.put_on_path("flex", f"test -e {folder}/apt-calls")
    tree.put_on_path("sudo", 'test "$1" = -n || exec "$@"')
    tree.put_on_path("apt-get", f'echo "$*" >> {folder}/apt-calls')
    tree.pgstack("build")
    update, install = (folder / "apt-calls").read_text().splitlines()
    assert update.endswith(" update")
    assert install.endswith(" install --no-install-recommends flex")


@pytest.mark.parametrize("error", ["FAILED: a.o", "a.c:1: error: no", "E: no such package", "not ok 3 - a"])
def test_excerpt_starts_at_the_first_error(tmp_path, error):
    log = tmp_path / "log"
    log.write_bytes(b"noise \xff -Werror\n" * 100 + f"{error}\ncause\n".encode() + b"FAILED: later\n" * 100)
    assert excerpt(log, 2) == f"  {error}\n  cause"


def test_excerpt_is_otherwise_the_end(tmp_path):
    log = tmp_path / "log"
    log.write_text("one\ntwo\nthree\n")
    assert excerpt(log, 2) == "  two\n  three"
