"""A server that lasts for one test."""

import contextlib
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from . import host
from .server import Server


@contextlib.contextmanager
def server(name: str, prefix: Path, settings: Mapping[str, str]) -> Iterator[Server]:
    """Its folder and log are kept until the next that has this name."""
    new = Server(host.work_dir() / "servers" / name)
    new.stop()
    shutil.rmtree(new.dir, ignore_errors=True)
    try:
        new.start(prefix, {"fsync": "off", **settings})
        yield new
    finally:
        new.stop()
        shutil.rmtree(new.data, ignore_errors=True)
