"""The machine: where things are kept, who builds, and what must be installed."""

import functools
import hashlib
import os
import pwd
import shutil
import stat
import sys
from collections.abc import Mapping
from pathlib import Path

from .files import ROOT, read_if_present
from .process import Command, Failure, Runner, listing, locked, say

BUILD_USER = "pgstack"

# Each requirement is a Debian package and a command that succeeds if it is met.
Requirements = Mapping[str, Command]

GIT: Requirements = {"git": ["git", "--version"]}
UNPACK: Requirements = {"tar": ["tar", "--version"], "bzip2": ["bzip2", "--help"]}
_HAS_CERTIFICATES = """import os, ssl
found = ssl.get_default_verify_paths()
assert found.cafile or (found.capath and os.listdir(found.capath))"""
DOWNLOAD: Requirements = {"ca-certificates": [sys.executable, "-c", _HAS_CERTIFICATES]}
BUILD: Requirements = {
    "gcc": ["cc", "--version"],
    "libc6-dev": ["cc", "-E", "-include", "stdio.h", "-"],
    "bison": ["bison", "--version"],
    "flex": ["flex", "--version"],
    "perl": ["perl", "-MFindBin", "-MOpcode", "-e1"],
    "meson": ["meson", "--version"],
    "ninja-build": ["ninja", "--version"],
    "ccache": ["ccache", "--version"],
    "pkg-config": ["pkg-config", "--version"],
    "libicu-dev": ["pkg-config", "icu-i18n"],
    "liblz4-dev": ["pkg-config", "liblz4"],
    "libreadline-dev": ["cc", "-E", "-include", "stdio.h", "-include", "readline/readline.h", "-"],
    "libssl-dev": ["pkg-config", "openssl"],
    "libxml2-dev": ["pkg-config", "libxml-2.0"],
    "libzstd-dev": ["pkg-config", "libzstd"],
    "uuid-dev": ["pkg-config", "uuid"],
    "zlib1g-dev": ["pkg-config", "zlib"],
}
TEST: Requirements = {
    "make": ["make", "--version"],
    "perl": ["perl", "-MApp::Prove", "-MTest::More", "-MTime::HiRes", "-e1"],
    "libipc-run-perl": ["perl", "-MIPC::Run", "-e1"],
    "libperl-critic-perl": ["perlcritic", "--version"],
    "spin": ["spin", "-V"],
}
LLVM: Requirements = {
    "g++": ["c++", "--version"],
    "clang": ["clang", "--version"],
    "llvm-dev": ["sh", "-c", 'test -e "$(llvm-config --includedir)/llvm-c/Core.h"'],
}
_IN_CATALOG = ["xmlcatalog", os.environ.get("XML_CATALOG_FILES", "/etc/xml/catalog").partition(" ")[0]]
MANUAL: Requirements = {
    "libxml2-utils": ["xmllint", "--version"],
    "xsltproc": ["xsltproc", "--version"],
    "docbook-xml": [*_IN_CATALOG, "-//OASIS//DTD DocBook XML V4.5//EN"],
    "docbook-xsl": [*_IN_CATALOG, "http://docbook.sourceforge.net/release/xsl/current/xhtml/chunk.xsl"],
}
DEB: Requirements = {"dpkg-dev": ["dpkg-shlibdeps", "--version"]}
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
VENV: Requirements = {f"python{PYTHON}-venv": [sys.executable, "-c", "import ensurepip"]}


def is_root() -> bool:
    return os.geteuid() == 0


def _directory(override: str, for_root: str, xdg: str, in_home: str) -> Path:
    if os.environ.get(override):
        return Path(os.environ[override]).resolve()
    if is_root():
        return Path(for_root) / "pgstack"
    return Path(os.environ.get(xdg) or Path.home() / in_home) / "pgstack"


def cache_dir() -> Path:
    """Downloads and builds, all of which can be made again."""
    return _directory("PGSTACK_CACHE", "/var/cache", "XDG_CACHE_HOME", ".cache")


def checkout_id() -> str:
    return hashlib.sha256(os.fsencode(ROOT)).hexdigest()[:8]


def work_dir() -> Path:
    """This checkout's builds and logs."""
    return cache_dir() / checkout_id()


def data_dir() -> Path:
    """This checkout's databases."""
    return _directory("PGSTACK_DATA", "/var/lib", "XDG_DATA_HOME", ".local/share") / checkout_id()


def log_file(name: str) -> Path:
    return work_dir() / "logs" / f"{name}.log"


def _open_to_all(path: Path) -> bool:
    return all(part.is_dir() and part.stat().st_mode & stat.S_IXOTH for part in (path, *path.parents))


def client() -> Runner:
    """The invoking user, without the PG* variables that would point a program at some other server."""
    return Runner({name: value for name, value in os.environ.items() if not name.startswith("PG")})


def _toolchain() -> Runner:
    """The invoking user, with only the programs that the builder can reach."""
    if not is_root():
        return client()
    reachable = [entry for entry in os.get_exec_path() if entry and _open_to_all(Path(entry))]
    return client().with_env(PATH=os.pathsep.join(reachable))


@functools.cache
def builder() -> Runner:
    """Who builds and runs servers.  PostgreSQL refuses root, so root gets an account for that."""
    runner = _toolchain().with_env(CCACHE_DIR=cache_dir() / "ccache", CCACHE_NOHASHDIR="1").within(Path("/"))
    if not is_root():
        return runner
    home = cache_dir() / "home"
    with locked(cache_dir() / "host.lock", "the package manager"):
        if not runner.succeeds(["id", BUILD_USER]):
            say(f"==> Creating the system user {BUILD_USER}, since PostgreSQL does not run as root")
            options = ["--system", "--no-create-home", "--home-dir", str(home), "--shell", "/bin/false"]
            runner.output([shutil.which("useradd") or "/usr/sbin/useradd", *options, BUILD_USER])
    account = pwd.getpwnam(BUILD_USER)
    runner = runner.with_env(HOME=home, USER=BUILD_USER, LOGNAME=BUILD_USER, TMPDIR="/tmp", LC_ALL="C.UTF-8")
    runner = Runner(runner.env, (account.pw_uid, account.pw_gid), runner.cwd)
    for directory in (home, cache_dir() / "ccache"):
        _give(directory, runner, 0o755)
    return runner


def _give(directory: Path, runner: Runner, mode: int) -> None:
    directory.mkdir(mode, parents=True, exist_ok=True)
    if runner.ids:
        os.chown(directory, *runner.ids)
        if not runner.succeeds(["test", "-w", directory]):
            raise Failure(
                f"the user {BUILD_USER} cannot reach {directory}; "
                "set PGSTACK_CACHE and PGSTACK_DATA to folders that other users can enter"
            )


def make_builder_dir(directory: Path, mode: int = 0o755) -> None:
    _give(directory, builder(), mode)


def require(*groups: Requirements) -> None:
    """Install what is missing on Debian and Ubuntu; name it elsewhere."""
    runner = _toolchain()

    def find_missing() -> list[str]:
        return sorted(
            {name for group in groups for name, probe in group.items() if not runner.succeeds(probe)}
        )

    if not find_missing():
        return
    with locked(cache_dir() / "host.lock", "the package manager"):
        missing = find_missing()
        if missing and shutil.which("apt-get") and (is_root() or shutil.which("sudo")):
            _install(missing)
            missing = find_missing()
    if missing:
        raise Failure(f"please install these, named here as Debian names them:\n{listing(missing, 99)}")


def _install(packages: list[str]) -> None:
    sudo = [] if is_root() else ["sudo"]
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-o", "DPkg::Lock::Timeout=600", "-y"]
    runner = Runner()
    if sudo and not runner.succeeds(["sudo", "-n", "true"]):
        say(f"==> sudo is needed to install {' '.join(packages)}")
        if runner.interactive(["sudo", "-v"]):
            return
    # One unreachable third-party source fails the update, but need not stop the install.
    runner.logged("Updating the package lists", [*apt, "update"], log_file("apt-update"))
    install = [*apt, "install", "--no-install-recommends", *packages]
    runner.step(f"Installing {' '.join(packages)}", install, log_file("apt-install"))


def python_tools() -> Path:
    """The Python of a virtual environment that holds tools/requirements.txt."""
    requirements = ROOT / "tools" / "requirements.txt"
    wanted = requirements.read_text() + sys.version
    venv = cache_dir() / f"venv-{hashlib.sha256(wanted.encode()).hexdigest()[:8]}"
    python = venv / "bin" / "python"
    with locked(cache_dir() / "venv.lock", "the Python tools"):
        if read_if_present(venv / "complete") != wanted:
            require(VENV, DOWNLOAD)
            Runner().output([sys.executable, "-m", "venv", "--clear", venv])
            install: Command = [python, "-m", "pip", "install", "-r", requirements]
            Runner().step("Installing the Python tools", install, log_file("pip"))
            (venv / "complete").write_text(wanted)
    return python
