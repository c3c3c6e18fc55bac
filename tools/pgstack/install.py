"""./pgstack install: a PostgreSQL that needs neither the checkout nor the cache."""

import os
import shutil
from pathlib import Path

from . import host
from .build import Build, Source, is_plain
from .files import read_if_present, require_writable, write_atomically
from .process import Failure, Runner, listing, say
from .stack import Stack

# In a prefix, lists the files that we put there.
MANIFEST = "share/pgstack-files"


class StagedBuild(Build):
    """Configured for a prefix that the builder need not be able to write."""

    def __init__(self, stack: Stack, source: Source, prefix: Path) -> None:
        super().__init__(stack, Source("staged", source.tree))
        self.prefix = prefix
        self.compilers = self.dir / "compilers"

    @property
    def runner(self) -> Runner:
        """Meson would write "ccache cc" into PGXS, so here ccache goes by the compilers' names."""
        runner = super().runner
        path = f"{self.compilers}{os.pathsep}{runner.env['PATH']}"
        return runner.with_env(PATH=path, CC=runner.env.get("CC", "cc"), CXX=runner.env.get("CXX", "c++"))

    def copy_source(self) -> None:
        super().copy_source()
        self.compilers.mkdir(exist_ok=True)
        for name in ("cc", "c++"):
            (self.compilers / name).unlink(missing_ok=True)
            if ccache := shutil.which("ccache", path=host.builder().env["PATH"]):
                (self.compilers / name).symlink_to(ccache)

    def stage(self) -> Path:
        """Returns a folder that holds what belongs in the prefix.  The caller holds the lock."""
        self.compile()
        staging = self.dir / "staging"
        shutil.rmtree(staging, ignore_errors=True)
        self.meson_install(f"--destdir={staging}")
        return staging / self.prefix.relative_to("/")


def files_under(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def _ours(prefix: Path) -> set[str]:
    return set(read_if_present(prefix / MANIFEST).splitlines())


def _refuse_overwriting(prefix: Path, names: list[str]) -> None:
    if taken := [name for name in sorted(set(names) - _ours(prefix)) if os.path.lexists(prefix / name)]:
        raise Failure(f"{prefix} holds files that ./pgstack install did not put there:\n{listing(taken)}")


def checked_prefix(wanted: Path) -> Path:
    prefix = Path(os.path.normpath(wanted.expanduser().absolute()))
    if not is_plain(prefix):
        raise Failure(f"PGXS cannot work in {prefix}; use only letters, digits and / . + @ _ - in the path")
    require_writable(prefix)
    _refuse_overwriting(prefix, ["bin/postgres", "bin/psql", "bin/pg_config"])
    return prefix


def copy(staged: Path, prefix: Path) -> None:
    """Files are replaced, never rewritten, as a running server may have them mapped."""
    names, before = files_under(staged), _ours(prefix)
    _refuse_overwriting(prefix, names)
    write_atomically(prefix / MANIFEST, "\n".join([*sorted({*names, *before}), ""]).encode())
    for name in names:
        partial = prefix / f"{name}.partial"
        partial.parent.mkdir(parents=True, exist_ok=True)
        partial.unlink(missing_ok=True)
        shutil.copy(staged / name, partial, follow_symlinks=False)
        partial.replace(prefix / name)
    for name in before.difference(names):
        (prefix / name).unlink(missing_ok=True)
    write_atomically(prefix / MANIFEST, "\n".join([*names, ""]).encode())


def run(stack: Stack, source: Source, prefix: Path) -> None:
    build = StagedBuild(stack, source, prefix)
    with build.lock():
        staged = build.stage()
        say(f"==> Copying to {prefix}")
        copy(staged, prefix)
    print(prefix)
