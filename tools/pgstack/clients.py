"""Other projects' Python clients, which are kept apart from the tool's own packages."""

import hashlib
import sys
from pathlib import Path

from . import downloads, host
from .files import ROOT
from .process import Command, Runner

FOLDER = ROOT / "tests" / "clients"
REQUIREMENTS = FOLDER / "requirements.txt"


def _install(scratch: Path, target: Path) -> None:
    pip: Command = [host.python_tools(), "-m", "pip"]
    log = host.log_file("pip-clients")
    Runner().step("Installing the clients", [*pip, "install", "--target", target, "-r", REQUIREMENTS], log)
    source: Command = ["--no-deps", "--no-binary=asyncpg", "--constraint", REQUIREMENTS, "asyncpg"]
    Runner().step("Downloading asyncpg's tests", [*pip, "download", "--dest", scratch, *source], log)
    wanted = ["--strip-components=2", "--wildcards", "*/tests/test_listeners.py"]
    Runner().output(["tar", "--extract", "--file", *scratch.glob("*.tar.gz"), "-C", target, *wanted])


def packages() -> Path:
    """A folder of the pinned packages, and asyncpg's test_listeners.py."""
    digest = hashlib.sha256(REQUIREMENTS.read_bytes() + sys.version.encode()).hexdigest()
    return downloads.once(f"clients-{digest[:8]}", _install)


def python(runner: Runner) -> Runner:
    """Lets the Python of host.python_tools() import the clients."""
    return runner.with_env(PYTHONPATH=f"{packages()}:{FOLDER}")


def job_queue(producers: int, seconds: int) -> Command:
    return [host.python_tools(), FOLDER / "job_queue.py", str(producers), str(seconds)]
