"""Another PostgreSQL than the pinned one.  Each kind gives the pin that would name it, and its tarball."""

import re
import tarfile
import tempfile
from dataclasses import replace
from pathlib import Path, PurePosixPath

from . import clones, upstream
from .process import Failure, say
from .upstream import Pin

RELEASE = r"\d+(\.\d+|beta\d+|rc\d+)"
RELEASE_URL = "https://ftp.postgresql.org/pub/source/v{0}/postgresql-{0}.tar.bz2"


def _version_in(tarball: Path, origin: str) -> str:
    try:
        with tarfile.open(tarball) as members:
            for member in members:
                if PurePosixPath(member.name).parts[1:] == ("configure",):
                    file = members.extractfile(member)
                    if found := file and re.search(rb"(?m)^PACKAGE_VERSION='(\d[\w.]*)'", file.read()):
                        return found[1].decode()
    except tarfile.TarError, EOFError, OSError:
        raise Failure(f"{origin} is not a tarball, or is damaged") from None
    raise Failure(
        f"{origin} is not PostgreSQL's source: its top folder has no configure that gives a version"
    )


def _release_pin(version: str, sha256: str) -> Pin:
    """A release is looked for where the newest pinned one is."""
    old = upstream.read_pins()[0]
    beside = old.url.endswith(f"{old.version}.tar.bz2")
    url = old.url.replace(old.version, version) if beside else RELEASE_URL.format(version)
    package, suites = f"postgresql-{upstream.major(version)}", old.debian_suites
    if suites and package != old.debian_package:
        suites = list(dict.fromkeys([*suites, "stable"]))
    return Pin(version, sha256, url, package, suites)


def _release(version: str, sha256: str) -> tuple[Pin, Path | None]:
    """No tarball is returned for a release that upstream.toml lists, as the stack may hold it already."""
    listed = next((pin for pin in upstream.read_pins() if pin.version == version and pin.sha256), None)
    if listed and sha256 in ("", listed.sha256):
        return listed, None
    pin = _release_pin(version, sha256)
    with tempfile.TemporaryDirectory(prefix="pgstack-") as scratch:
        advice = "If you have its tarball, give that to ./pgstack rebase."
        tarball = upstream.download(pin, Path(scratch) / "tarball", advice)
        if (found := _version_in(tarball, pin.url)) != version:
            raise Failure(f"{pin.url} holds PostgreSQL {found}, not {version}")
        pin = replace(pin, sha256=upstream.checked_sum(tarball, pin, pin.url))
        say(f"Its sha256 is {pin.sha256}")
        return pin, upstream.keep(tarball, pin.sha256)


def _tarball(path: Path, sha256: str) -> tuple[Pin, Path]:
    pin = _release_pin(_version_in(path, str(path)), sha256)
    pin = replace(pin, sha256=upstream.checked_sum(path, pin, str(path)))
    if path.name != f"postgresql-{pin.version}.tar.bz2" or not re.fullmatch(RELEASE, pin.version):
        pin = replace(pin, url=path.resolve().as_uri())
    return pin, upstream.keep(path, pin.sha256)


def in_clone(clone: Path, ref: str) -> tuple[Pin, Path]:
    commit, repository = clones.resolve(clone, ref), str(clone.resolve())
    tarball = upstream.archive(repository, commit)
    pin = _release_pin(_version_in(tarball, f"{ref} in {clone}"), "")
    return replace(pin, url=repository, commit=commit), tarball


def find(target: str, clone: Path | None, sha256: str) -> tuple[Pin, Path | None]:
    is_ref = not (Path(target).is_file() or re.fullmatch(RELEASE, target))
    if clone and (clones.find_commit(clone, target) or is_ref):
        if sha256:
            raise Failure("--sha256 is for a release or a tarball, not for a ref")
        return in_clone(clone, target)
    if Path(target).is_file():
        return _tarball(Path(target), sha256)
    if re.fullmatch(RELEASE, target):
        return _release(target, sha256)
    raise Failure(f"{target!r} is neither a file nor a release such as 18.7; for a ref, add --clone PATH")
