"""The pinned releases of PostgreSQL, and getting their tarballs."""

import contextlib
import hashlib
import http.client
import itertools
import json
import os
import re
import shutil
import tempfile
import urllib.request
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import clones, debian, host
from .files import ROOT, read_toml, write_atomically
from .process import Failure, listing, locked, say

PIN_FILE = ROOT / "upstream.toml"


@dataclass(frozen=True)
class Pin:
    """Either a tarball's sha256 and address, or a commit and its repository's."""

    version: str
    sha256: str
    url: str
    debian_package: str
    debian_suites: list[str]
    commit: str = ""

    @property
    def digest(self) -> str:
        return self.commit or self.sha256


class DownloadFailure(Failure):
    """`mirror_versions` is all that the Debian mirror offers, or empty if any request to it failed."""

    def __init__(self, message: str, mirror_versions: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.mirror_versions = mirror_versions


def major(version: str) -> str:
    return re.split(r"\D", version)[0]


def get_sort_key(version: str) -> tuple[int, int, str]:
    """Orders 18.9 before 18.10, and that before 19beta1, 19rc1 and 19.0."""
    minor = re.match(r"\d+\.(\d+)", version)
    return int(major(version)), int(minor[1]) if minor else -1, version


def _parse_pin(release: dict[str, Any], debian_table: dict[str, Any]) -> Pin:
    digest, digits = ("commit", 40) if "commit" in release else ("sha256", 64)
    for key in ("version", digest, "url"):
        if not isinstance(release.get(key), str):
            raise Failure(f'{PIN_FILE}: each [[release]] needs a line {key} = "..."')
    if not re.fullmatch(r"[0-9][\w.]*", release["version"]):
        raise Failure(f"{PIN_FILE}: version {release['version']!r} is not a version such as 18.7")
    if not re.fullmatch(f"[0-9a-fA-F]{{{digits}}}", release[digest]):
        raise Failure(f"{PIN_FILE}: {digest} of {release['version']} must be {digits} hexadecimal digits")
    sha256, commit = (release[key].lower() if key == digest else "" for key in ("sha256", "commit"))
    package, suites = debian_table.get("package", ""), debian_table.get("suites", [])
    return Pin(release["version"], sha256, release["url"], package, suites, commit)


def read_pins() -> list[Pin]:
    """The releases in upstream.toml, newest first.  There is at least one."""
    document = read_toml(PIN_FILE)
    releases, debian_table = document.get("release"), document.get("debian", {})
    if not releases or not isinstance(releases, list) or not all(isinstance(one, dict) for one in releases):
        raise Failure(f"{PIN_FILE} needs a [[release]] table with version, sha256 and url for each release")
    if not isinstance(debian_table, dict) or not isinstance(debian_table.get("suites", []), list):
        raise Failure(f'{PIN_FILE}: [debian] takes package = "..." and suites = ["...", ...]')
    pins = [_parse_pin(release, debian_table) for release in releases]
    for above, below in itertools.pairwise(pin.version for pin in pins):
        if get_sort_key(above) <= get_sort_key(below):
            raise Failure(
                f"{PIN_FILE} must list each release once, newest first, but {below} follows {above}"
            )
    return pins


def write_pins(pins: list[Pin]) -> None:
    def format_keys(**values: object) -> str:
        return "".join(f"{key} = {json.dumps(v, ensure_ascii=False)}\n" for key, v in values.items() if v)

    sections = ["# The releases that the patches apply to, newest first.\n"]
    for pin in pins:
        keys = format_keys(version=pin.version, sha256=pin.sha256, commit=pin.commit, url=pin.url)
        sections.append(f"[[release]]\n{keys}")
    if pins[0].debian_suites:
        sections.append(
            "# Debian's source package holds the same file.  It is tried when the URL is out of reach.\n"
            "[debian]\n" + format_keys(package=pins[0].debian_package, suites=pins[0].debian_suites)
        )
    write_atomically(PIN_FILE, "\n".join(sections).encode())


def _compute_sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def checked_sum(path: Path, pin: Pin, origin: str) -> str:
    """A file's sha256, which must be the pin's if that has one yet."""
    try:
        found = _compute_sha256(path)
    except OSError as error:
        raise Failure(f"cannot read {origin}: {error.strerror}") from error
    if pin.sha256 and found != pin.sha256:
        raise Failure(f"wrong checksum: {origin} has sha256 {found}, but {pin.version}'s is {pin.sha256}")
    return found


def _from_url(pin: Pin, scratch: Path) -> Path:
    target = scratch / "download"
    try:
        with urllib.request.urlopen(pin.url, timeout=10) as response, target.open("wb") as out:
            shutil.copyfileobj(response, out)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Failure(f"{pin.url}: {error}") from error
    checked_sum(target, pin, pin.url)
    return target


def _from_debian(pin: Pin, scratch: Path) -> Path:
    name = f"Debian's source package {pin.debian_package}"
    offered: list[str] = []
    errors = []
    for suite in pin.debian_suites:
        try:
            versions = debian.list_upstream_versions(pin.debian_package, suite, scratch)
            if pin.version in versions:
                debian.download_source(pin.debian_package, suite, scratch)
                tarball = scratch / f"{pin.debian_package}_{pin.version}.orig.tar.bz2"
                checked_sum(tarball, pin, tarball.name)
                return tarball
            offered += versions
        except Failure as failure:
            errors.append(f"{suite}: {str(failure).splitlines()[-1]}")
    if errors:
        raise Failure(f"{name}: {'; '.join(errors)}")
    available = f"only {', '.join(dict.fromkeys(offered))}" if offered else "no version of it"
    raise DownloadFailure(f"{name}: the mirror offers {available}", offered)


def _downloads() -> Path:
    return host.cache_dir() / "downloads"


def keep(tarball: Path, sha256: str) -> Path:
    """Put a tarball in the cache, without displacing another that claims the same version."""
    kept = _downloads() / sha256
    with locked(_downloads() / "lock", "the download folder"):
        write_atomically(kept, tarball.read_bytes())
    return kept


def download(pin: Pin, target: Path, advice: str) -> Path:
    host.require(host.DOWNLOAD)
    say(f"==> Downloading PostgreSQL {pin.version}")
    problems = []
    mirror_versions: Sequence[str] = ()
    sources: list[Callable[[Pin, Path], Path]] = (
        [_from_url, _from_debian] if pin.debian_suites else [_from_url]
    )
    for source in sources:
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            try:
                return source(pin, Path(scratch)).replace(target)
            except Failure as failure:
                problems.append(str(failure))
                if isinstance(failure, DownloadFailure):
                    mirror_versions = failure.mirror_versions
    message = f"could not get PostgreSQL {pin.version}:\n{listing(problems)}\n{advice}"
    raise DownloadFailure(message, mirror_versions)


def archive(repository: str, commit: str) -> Path:
    """A commit as a tarball in the cache."""
    cached = _downloads() / f"{commit}.tar"
    with locked(_downloads() / "lock", "the download folder"):
        if not cached.exists():
            write_atomically(cached, clones.archive(repository, commit))
    return cached


def identify_named_tarball(pins: list[Pin]) -> Pin | None:
    """The release whose checksum the file in PGSTACK_TARBALL has.  fetch() reports a file that has none's."""
    if named := os.environ.get("PGSTACK_TARBALL"):
        with contextlib.suppress(OSError):
            sha256 = _compute_sha256(Path(named))
            return next((pin for pin in pins if pin.sha256 == sha256), None)
    return None


def _get_cache_paths(pin: Pin) -> tuple[Path, Path]:
    """Where keep() and fetch() store the tarball."""
    return _downloads() / pin.digest, _downloads() / f"postgresql-{pin.version}.tar.bz2"


def find_local_tarball(pin: Pin) -> Path | None:
    """The file in PGSTACK_TARBALL or the cached copy, if it has the pin's checksum."""
    if identify_named_tarball([pin]):
        return Path(os.environ["PGSTACK_TARBALL"]).resolve()
    cached = filter(Path.exists, _get_cache_paths(pin))
    return next((path for path in cached if _compute_sha256(path) == pin.sha256), None)


def fetch(pin: Pin) -> Path:
    """The tarball, checked against the pin: the user's file, our cached copy, or a download."""
    if pin.commit:
        try:
            return archive(os.environ.get("PGSTACK_CLONE") or pin.url, pin.commit)
        except Failure as failure:
            raise Failure(f"{failure}\nSet PGSTACK_CLONE to a clone that has the pinned commit.") from None
    if (named := os.environ.get("PGSTACK_TARBALL")) and not identify_named_tarball(read_pins()):
        checked_sum(Path(named), pin, named)  # raises, with the cause

    _, target = _get_cache_paths(pin)
    with locked(_downloads() / "lock", "the download folder"):
        if tarball := find_local_tarball(pin):
            return tarball
        if target.exists():
            say(f"{target} has the wrong checksum; downloading it again")
        return download(pin, target, "Set PGSTACK_TARBALL to a copy of the tarball, if you have one.")
