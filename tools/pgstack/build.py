"""Builds.  Each has a folder in the cache, with a copy of the source that the builder can reach."""

import contextlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from . import host, series
from .files import read_if_present
from .git import Git
from .process import Failure, Runner, locked, say
from .stack import Stack

LIBRARIES = ("icu", "libxml", "lz4", "readline", "zlib", "zstd")
WITH_LIBRARIES = [*(f"-D{name}=enabled" for name in LIBRARIES), "-Dssl=openssl", "-Duuid=e2fs"]
TESTED = ["-Dcassert=true", "-Dinjection_points=true", "-Dtap_tests=enabled"]
DEBUG = ["-Doptimization=g", "-Ddebug=true", "-Dwerror=true", *TESTED]
# For builds that are tested once, where compiling costs more than the tests.
PLAIN = ["-Doptimization=0", "-Ddebug=false", "-Dwerror=true", *TESTED]
# gcc warns about LLVM's own C++ headers.
JIT = ["-Dllvm=enabled", "-Dcpp_args=-Wno-error"]
SANITIZE = "-fsanitize=address,undefined"
# The sanitizers make gcc warn falsely.
SANITIZED = f"{SANITIZE} -fno-sanitize-recover=all -Wno-error"
# A report must crash the process, for the tests to notice.  PostgreSQL's programs free little before exit.
ON_REPORT = {
    "ASAN_OPTIONS": "abort_on_error=1:detect_leaks=0:detect_stack_use_after_return=0",
    "UBSAN_OPTIONS": "abort_on_error=1:print_stacktrace=1",
}
CLANG: host.Requirements = {"clang": host.LLVM["clang"]}
# The distribution's compiler: gcc-multilib has no 32-bit libgcc for another that comes first on PATH.
CC_32 = "/usr/bin/cc -m32"
MULTILIB: host.Requirements = {"gcc-multilib": [*CC_32.split(), "-E", "-include", "errno.h", "-"]}
# Meson puts the source file last.  For the other files, ccache has the objects of the debug build.
INSTRUMENTING_CC = """#!/bin/sh
for source; do :; done
case $source in {patterns}) set -- "$@" {flags} ;; esac
exec ccache cc "$@"
"""


@dataclass(frozen=True)
class Flavour:
    options: list[str]
    # What it needs besides a compiler and the libraries.
    needs: tuple[host.Requirements, ...] = (host.TEST,)
    # For building, and for running what was built.
    env: Mapping[str, str] = field(default_factory=dict)
    libraries: bool = True
    # More flags for the C files that differ from upstream's.
    instrument: str = ""


FLAVOURS = {
    "": Flavour(["-Doptimization=2", "-Ddebug=false"], ()),
    "debug": Flavour(DEBUG),
    "docs": Flavour([*DEBUG, "-Ddocs=enabled"], (host.TEST, host.MANUAL)),
    "clang": Flavour(PLAIN, (host.TEST, CLANG), {"CC": "ccache clang"}),
    "exec-backend": Flavour([*DEBUG, "-Dc_args=-DEXEC_BACKEND"]),
    "32bit": Flavour(PLAIN, (host.TEST, MULTILIB), {"CC": f"ccache {CC_32}"}, libraries=False),
    "blocksize": Flavour([*PLAIN, "-Dblocksize=32"]),
    "jit": Flavour([*DEBUG, *JIT], (host.TEST, host.LLVM)),
    "coverage": Flavour([*DEBUG, "-Dc_link_args=--coverage"], instrument="-O0 --coverage"),
    "sanitizers": Flavour([*DEBUG, f"-Dc_link_args={SANITIZE}"], env=ON_REPORT, instrument=SANITIZED),
    "sanitizers-all": Flavour(
        ["-Doptimization=g", *TESTED, f"-Dc_args={SANITIZED}", f"-Dc_link_args={SANITIZE}"], env=ON_REPORT
    ),
    # These are for MakeBuild.  The first has no assertions, as some warnings show only then.
    "make": Flavour(["--enable-tap-tests", "CFLAGS=-O0"]),
    "check-world": Flavour(
        [
            *("--enable-cassert", "--enable-injection-points", "--enable-tap-tests", "CFLAGS=-Og"),
            *("--with-libxml", "--with-lz4", "--with-zstd", "--with-ssl=openssl", "--with-uuid=e2fs"),
        ]
    ),
    "headers": Flavour(["--with-perl", "--with-python", "CFLAGS=-O0"]),
}
# If this variable is 1, every build has LLVM.
WITH_LLVM = "PGSTACK_LLVM"


@dataclass(frozen=True)
class Source:
    """A name, and the git tree to build."""

    name: str
    tree: str


def patched(stack: Stack) -> Source:
    """The root as it is, unsaved edits included."""
    return Source("patched", stack.snapshot())


def stock(stack: Stack) -> Source:
    return Source("stock", stack.git("rev-parse", "upstream^{tree}"))


def one_series(stack: Stack, name: str, length: int | None = None) -> Source:
    """A saved series, or its first patches, on upstream and what the series requires."""
    known = series.read_all()
    series.required_by(name, known)
    part = series.Series(name, known[name].requires, known[name].patches[:length])
    _, tip = series.apply_alone(stack.git, stack.git("rev-parse", "upstream"), part, known)
    label = f"series-{name}" if length is None else f"{name}-{length:04}"
    return Source(label, stack.git("rev-parse", f"{tip}^{{tree}}"))


def at_patch(stack: Stack, wanted: str) -> Source:
    return one_series(stack, *series.find_patch(wanted, series.read_all()))


def is_plain(path: Path) -> bool:
    """Can PostgreSQL's makefiles and scripts take this path?"""
    return bool(re.fullmatch(r"[\w/.+@-]+", str(path)))


class Build:
    def __init__(self, stack: Stack, source: Source, flavour: str = "") -> None:
        self.stack = stack
        self.tree = source.tree
        self.flavour = FLAVOURS[flavour]
        self.llvm = os.environ.get(WITH_LLVM) == "1"
        self.name = "-".join(filter(None, [source.name, flavour, "llvm" * self.llvm]))
        self.dir = host.work_dir() / self.name
        self.source = self.dir / "source"
        self.objects = self.dir / "build"
        self.prefix = self.dir / "install"
        self.env = {**self.flavour.env, **({"CC": str(self.dir / "cc")} if self.flavour.instrument else {})}

    @property
    def runner(self) -> Runner:
        # Paths relative to the build's own folder let every build and every checkout share ccache's results.
        return host.builder().with_env(CCACHE_BASEDIR=self.dir, **self.env).within(self.dir)

    def log(self, step: str) -> Path:
        return host.log_file(f"{self.name}-{step}")

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        if not is_plain(self.dir):
            raise Failure(f"PostgreSQL cannot be built under {self.dir}; set PGSTACK_CACHE to a plainer path")
        with locked(host.work_dir() / f"{self.name}.lock", f"the {self.name} build"):
            yield

    def copy_source(self) -> None:
        """Make our copy of the source match the tree, touching only the files that differ."""
        host.require(host.BUILD, *self.flavour.needs, host.LLVM if self.llvm else {})
        host.make_builder_dir(self.dir)
        self.source.mkdir(exist_ok=True)
        index = self.dir / "index"
        index.with_suffix(".lock").unlink(missing_ok=True)
        git = Git(self.stack.git.runner.within(self.source))
        git = git.with_env(GIT_WORK_TREE=self.source, GIT_INDEX_FILE=index)
        # The change of owner below must not make files look modified.
        git(
            "-c",
            "core.checkStat=minimal",
            "-c",
            "core.trustCtime=false",
            "read-tree",
            "--reset",
            "-u",
            self.tree,
        )
        if ids := self.runner.ids:
            Runner().output(["chown", "-R", "-h", f"{ids[0]}:{ids[1]}", self.source])

    def _options(self) -> list[str]:
        libraries = WITH_LIBRARIES if self.flavour.libraries else ["-Dssl=none"]
        common = [f"--prefix={self.prefix}", "--auto-features=disabled", "--libdir=lib"]
        return [*common, *libraries, *self.flavour.options, *(JIT if self.llvm else [])]

    def configuration(self) -> str:
        env = {**os.environ, **self.env}
        compiler = [f"{name}={env.get(name, '')}" for name in ("CC", "CFLAGS", "CPPFLAGS", "LDFLAGS")]
        return "\n".join([*self._options(), *compiler, *self.flavour.instrument.split()])

    def _changed_sources(self) -> list[str]:
        """How the path of each changed C file ends when it is compiled; x.in.c becomes x.c."""
        changed = self.stack.changed_files(self.tree)
        return [path.replace(".in.c", ".c") for path in changed if path.endswith(".c")]

    def changed_objects(self) -> list[str]:
        """Ninja's targets for those files, once the build is configured."""
        commands = json.loads((self.objects / "compile_commands.json").read_bytes())
        sources = tuple(self._changed_sources())
        return [command["output"] for command in commands if command["file"].endswith(sources)]

    def configure(self) -> None:
        """The caller holds the lock."""
        self.copy_source()
        if flags := self.flavour.instrument:
            patterns = "|".join(f"*{path}" for path in self._changed_sources()) or "''"
            Path(self.env["CC"]).write_text(INSTRUMENTING_CC.format(patterns=patterns, flags=flags))
            Path(self.env["CC"]).chmod(0o755)
        stamp = self.objects / "pgstack-configuration"
        if read_if_present(stamp) != self.configuration():
            shutil.rmtree(self.objects, ignore_errors=True)
            setup = ["meson", "setup", "build", "source", *self._options()]
            self.runner.step(f"Configuring {self.name}", setup, self.log("setup"))
            stamp.write_text(self.configuration())

    def compile(self, *targets: str) -> None:
        """The caller holds the lock."""
        self.configure()
        ninja = ["ninja", "-C", "build", "all", *targets]
        self.runner.step(f"Building {self.name}", ninja, self.log("build"))

    def meson_install(self, *options: str) -> None:
        command = ["meson", "install", "-C", "build", "--no-rebuild", *options]
        self.runner.step(f"Installing {self.name}", command, self.log("install"))

    def install(self) -> Path:
        with self.lock():
            stamp = self.prefix / STAMP
            wanted = f"{self.tree}\n{self.configuration()}"
            if read_if_present(stamp) == wanted:
                say(f"==> The {self.name} build is up to date")
                return self.prefix
            self.compile()
            stamp.unlink(missing_ok=True)
            self.meson_install()
            stamp.write_text(wanted)
        return self.prefix


# In an install, says what it was built from.
STAMP = "pgstack-build"
