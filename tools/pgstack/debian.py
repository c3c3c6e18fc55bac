"""Packages of any Debian release, from the machine's own mirror, through a private source list and state."""

import re
import shutil
from pathlib import Path

from . import downloads, host
from .process import Failure, Runner, say

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def _apt_get(kind: str, suite: str, directory: Path, *command: str) -> str:
    if not (shutil.which("apt-get") and KEYRING.exists()):
        raise Failure("Debian's packages are available on Debian only")
    runner = Runner().within(directory).with_env(LC_ALL="C")
    targets = runner.output(["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"])
    # Debian's cloud images name a file that lists the mirrors.
    mirrors = [uri for uri in targets.decode().split() if re.search(r"/debian(\.list)?/?$", uri)]
    if not mirrors:
        raise Failure("apt is configured with no Debian mirror")

    for name in ("lists/partial", "cache/archives/partial", "parts"):
        (directory / name).mkdir(parents=True, exist_ok=True)
    settings = {
        "Etc::SourceList": "list",
        "Etc::SourceParts": "parts",
        "State::Lists": "lists",
        "Cache": "cache",
    }
    apt = ["apt-get", *(f"-oDir::{key}={directory / value}" for key, value in settings.items())]
    (directory / "list").write_text(f"{kind} [signed-by={KEYRING}] {mirrors[0]} {suite} main\n")
    # By default, a mirror that cannot be reached is only a warning, and then seems to have no packages.
    runner.output([*apt, "-oAPT::Update::Error-Mode=any", "update"])
    return runner.output([*apt, *command]).decode()


def list_upstream_versions(package: str, suite: str, state_directory: Path) -> list[str]:
    """The versions of a source package's .tar.bz2.  Empty if the mirror lacks the suite or the package."""
    try:
        uris = _apt_get("deb-src", suite, state_directory, "source", "--print-uris", package)
    except Failure as failure:
        if re.search("does not have a Release file|Unable to find a source package", str(failure)):
            return []
        raise
    return re.findall(rf" {re.escape(package)}_(\S+)\.orig\.tar\.bz2 ", uris)


def download_source(package: str, suite: str, directory: Path) -> None:
    """Put a source package's files in a directory, where apt also keeps its state."""
    _apt_get("deb-src", suite, directory, "source", "--download-only", package)


def source(package: str, suite: str) -> Path:
    """A source package in the cache, with Debian's patches applied."""

    def unpack(scratch: Path, target: Path) -> None:
        host.require(host.DEB)
        say(f"==> Downloading the source of {package} from Debian {suite}")
        download_source(package, suite, scratch)
        Runner().output(["dpkg-source", "--extract", *scratch.glob("*.dsc"), target])

    return downloads.once(f"debian/{suite}/{package}", unpack)


def binaries(packages: list[str], suite: str) -> Path:
    """The files of some binary packages, in the cache.  Nothing is installed."""

    def unpack(scratch: Path, target: Path) -> None:
        say(f"==> Downloading {', '.join(packages)} from Debian {suite}")
        _apt_get("deb", suite, scratch, "download", *(f"{package}/{suite}" for package in packages))
        for deb in scratch.glob("*.deb"):
            Runner().output(["dpkg-deb", "--extract", deb, target])

    return downloads.once(f"debian/{suite}/{'+'.join(packages)}", unpack)
