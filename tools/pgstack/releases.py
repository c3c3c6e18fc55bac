"""Which of the releases in upstream.toml a checkout is built on."""

import enum
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import upstream
from .files import read_if_present, write_atomically
from .process import Failure, say
from .upstream import Pin


class Policy(enum.Enum):
    """What a command does about the release when it is not given --release."""

    # Keep the release that the stack is on, if upstream.toml still lists it.
    CURRENT = enum.auto()
    # Keep the last selection, until upstream.toml lists another release as the newest.
    LAST_SELECTED = enum.auto()
    # Try to get the newest release, over the network if necessary.
    NEWEST = enum.auto()


@dataclass(frozen=True)
class Selection:
    pin: Pin
    # Given with --release, or as the target of a rebase.  PGSTACK_TARBALL does not override it.
    is_explicit: bool = False
    # Kept under Policy.CURRENT with no attempt to get the newest release, and therefore not stored.
    is_provisional: bool = False


def read_selection(path: Path, pins: list[Pin]) -> Selection | None:
    """The stored selection, unless the newest release has changed or the selected one is not in `pins`."""
    stored = json.loads(read_if_present(path) or "{}")
    if stored.get("newest") != pins[0].digest:
        return None
    return next((Selection(pin, stored["is_explicit"]) for pin in pins if pin.digest == stored["pin"]), None)


def write_selection(path: Path, selection: Selection) -> None:
    if not selection.is_provisional:
        digests = {"pin": selection.pin.digest, "newest": upstream.read_pins()[0].digest}
        write_atomically(path, json.dumps({**digests, "is_explicit": selection.is_explicit}).encode())


def find_release(pins: list[Pin], version: str) -> Pin:
    for pin in pins:
        if pin.version == version:
            return pin
    listed = ", ".join(pin.version for pin in pins)
    raise Failure(f"--release {version!r} is not in {upstream.PIN_FILE}, which lists {listed}")


def select_release(pins: list[Pin], previous: Selection | None, is_local: Callable[[Pin], bool]) -> Selection:
    """The release to use without --release.  `is_local` is true of one that needs no download.

    The network is used only if there is no `previous` selection to keep.
    """
    if previous and previous.is_explicit:
        return previous
    if named := upstream.identify_named_tarball(pins):
        return Selection(named)
    return previous or Selection(_fetch_newest(pins, is_local))


def _fetch_newest(pins: list[Pin], is_local: Callable[[Pin], bool]) -> Pin:
    """Only the Debian mirror's list of versions justifies an older release; a failure or a cache does not."""
    newest, *older = pins
    if is_local(newest):
        return newest
    try:
        upstream.fetch(newest)
    except upstream.DownloadFailure as failure:
        if not older:
            raise
        offered = [pin for pin in older if pin.version in failure.mirror_versions]
        if not offered:
            raise Failure(
                f"{failure}\nTo go without the security fixes of {newest.version}, "
                f"give --release {older[0].version} to prepare, run, install or dist."
            ) from None
        say(str(failure))
        say(f"Of the releases in upstream.toml, the newest on the Debian mirror is {offered[0].version}.")
        return next(pin for pin in older if pin == offered[0] or is_local(pin))
    return newest


def warn_if_outdated(pins: list[Pin], pin: Pin) -> None:
    if pin != pins[0]:
        say(
            f"Warning: this is PostgreSQL {pin.version}.  It lacks {pins[0].version}, which has security "
            f"fixes.\n./pgstack prepare tries to download {pins[0].version}, "
            "unless PGSTACK_TARBALL names the tarball to use."
        )
