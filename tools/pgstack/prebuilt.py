"""Debian's binaries of extensions, which were built for stock, and servers to load them in."""

import re
import shutil
from pathlib import Path

from . import debian, host
from .build import Build, Source
from .process import Failure, Runner
from .stack import Stack

RELEASE = "forky"
EXTENSIONS = ["cron", "hypopg", "pg-hint-plan", "pgvector", "timescaledb"]
PATCHELF: host.Requirements = {"patchelf": ["patchelf", "--version"]}

# Of the structs that we change, these extensions depend on the size of one, PlanState.  Its new pointers can
# share a field that no node sets and one that only JIT does.  The ABI string is then ignored.
_NODES = "src/include/nodes/execnodes.h"
_EDITS = [
    (_NODES, r"\tExecProcBatchMtd ExecProcBatch;.*\n\tstruct BatchState \*batch_state;.*", ""),
    (_NODES, r"const TupleTableSlotOps \*innerops;", r"union { \g<0> ExecProcBatchMtd ExecProcBatch; };"),
    (_NODES, r"struct \w+ \*worker_jit_instrument;", r"union { \g<0> struct BatchState *batch_state; };"),
    ("src/backend/commands/explain.c", r"planstate->worker_jit_instrument", "NULL"),
    ("src/backend/executor/execParallel.c", r"if \(pei->jit_instrumentation\)", "if (false)"),
    ("src/backend/utils/fmgr/dfmgr.c", r"sizeof\(Pg_abi_values\)", "offsetof(Pg_abi_values, abi_extra)"),
]


def has_batch(stack: Stack, source: Source) -> bool:
    return bool(stack.git.resolve(f"{source.tree}:src/backend/executor/batch"))


def accepting(stack: Stack, source: Source) -> Build:
    """A build of the source that loads these binaries even if it has batch.  It is unsafe with others."""
    if not has_batch(stack, source):
        return Build(stack, source, "debug")
    with stack.git.scratch_index() as git:
        git("read-tree", source.tree)
        for path, old, new in _EDITS:
            text, count = re.subn(old, new, git.raw("show", f":{path}").decode())
            if count != 1:
                raise Failure(f"{path} has {count} lines that match {old}; update {__file__}")
            blob = git("hash-object", "-w", "--stdin", stdin=text.encode())
            git("update-index", "--cacheinfo", f"100644,{blob},{path}")
        return Build(stack, Source(f"{source.name}-stock-abi", git("write-tree")), "debug")


def fresh_copy(folder: Path, target: Path) -> Path:
    """A copy that the builder owns."""
    shutil.rmtree(target, ignore_errors=True)
    host.make_builder_dir(target.parent)
    host.builder().output(["cp", "-a", "--reflink=auto", folder, target])
    return target


def install(build: Build) -> Path:
    """A copy of the build's install, with the binaries in it."""
    host.require(PATCHELF)
    files = debian.binaries(["libc6", *(f"postgresql-18-{name}" for name in EXTENSIONS)], RELEASE) / "usr"
    prefix = fresh_copy(build.install(), build.dir / "prebuilt")
    shutil.copytree(files / "lib/postgresql/18/lib", prefix / "lib/postgresql", dirs_exist_ok=True)
    shutil.copytree(files / "share/postgresql/18", prefix / "share/postgresql", dirs_exist_ok=True)
    # They need the C library of their own release.
    loader = next(files.glob("lib/*/ld-linux*"))
    paths = [
        "--set-interpreter",
        str(loader),
        "--force-rpath",
        "--set-rpath",
        f"{loader.parent}:{prefix}/lib",
    ]
    Runner().output(["patchelf", *paths, prefix / "bin/postgres"])
    return prefix
