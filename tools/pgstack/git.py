"""A git repository, driven through its plumbing."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .process import Runner

# The variables that point git at a repository.
LOCATION = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
# The name and address on commits that are nobody's.
NOBODY = ("pgstack", "pgstack@localhost")
# Path to "mode blob-id".
Files = dict[str, str]


def nul_separated(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def git_in(folder: Path) -> Git:
    """The repository there, though "pgstack exec", or a hook that runs us, has pointed git elsewhere."""
    return Git(Runner({key: value for key, value in os.environ.items() if key not in LOCATION}, cwd=folder))


@dataclass(frozen=True)
class Git:
    runner: Runner

    def signed(self, name: str, email: str, date: str = "") -> Git:
        """With an author and committer."""
        identity = {"NAME": name, "EMAIL": email, "DATE": date}
        roles = ("AUTHOR", "COMMITTER")
        return self.with_env(**{f"GIT_{role}_{key}": identity[key] for role in roles for key in identity})

    def with_env(self, **extra: str | Path) -> Git:
        return Git(self.runner.with_env(**extra))

    def raw(self, *args: str | Path, stdin: bytes = b"") -> bytes:
        return self.runner.output(["git", *args], stdin)

    def __call__(self, *args: str | Path, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).strip()

    def paths(self, command: str, *args: str) -> list[str]:
        return os.fsdecode(self.raw(command, "-z", *args)).split("\0")[:-1]

    def resolve(self, name: str) -> str | None:
        result = self.runner.attempt(["git", "rev-parse", "--quiet", "--verify", name])
        return result.stdout.decode().strip() if result.returncode == 0 else None

    def commits(self, base: str, tip: str) -> list[str]:
        """Oldest first."""
        return self("rev-list", "--reverse", f"{base}..{tip}").split()

    def show(self, commit: str, placeholder: str) -> str:
        return self("show", "--no-patch", f"--format={placeholder}", commit)

    def files(self, tree: str | None) -> Files:
        entries = (entry.split("\t", 1) for entry in (self.paths("ls-tree", "-r", tree) if tree else []))
        return {path: about.replace(" blob ", " ") for about, path in entries}

    @contextlib.contextmanager
    def scratch_index(self, start: Path | None = None) -> Iterator[Git]:
        """This repository with an index of its own: empty, or a copy of `start`."""
        with tempfile.TemporaryDirectory(prefix="pgstack-") as scratch:
            index = Path(scratch) / "index"
            if start and start.exists():
                shutil.copy2(start, index)  # git compares the index's mtime with its entries'
            yield self.with_env(GIT_INDEX_FILE=index)
