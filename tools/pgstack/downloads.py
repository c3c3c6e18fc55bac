"""Folders in the cache that hold other projects' files."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from . import host
from .process import locked


def once(name: str, fill: Callable[[Path, Path], None]) -> Path:
    """Unless the folder exists, `fill` is given a scratch folder, and the path at which to make it."""
    kept = host.cache_dir() / name
    with locked(kept.with_name(f"{kept.name}.lock"), name):
        if not kept.exists():
            with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
                fill(Path(scratch), Path(scratch) / "made")
                (Path(scratch) / "made").rename(kept)
    return kept
