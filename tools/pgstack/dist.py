"""./pgstack dist: a source tarball, and a Debian package."""

import re
import shutil
import tempfile
import time
from pathlib import Path

from . import host, series, upstream
from .build import Source
from .files import ROOT, output_folder, write_atomically
from .git import NOBODY
from .install import StagedBuild, files_under
from .process import Failure, Runner, say
from .stack import Stack

KINDS = ("source", "deb")
CONTROL = """\
Package: {package}
Version: {version}
Architecture: {architecture}
Maintainer: {maintainer}
Installed-Size: {size}
Depends: {depends}
Section: database
Priority: optional
Description: PostgreSQL {release} with the pgstack patches
 The server, clients, contrib and PGXS, {jit} JIT compilation, in
 {prefix}.  It creates no cluster, user or service.
"""


def _version(stack: Stack, source: Source) -> str:
    """Sorts by release, then by the time of the project's last commit."""
    release = re.sub(r"(?<=\d)(?=[a-z])", "~", stack.get_pin().version, count=1)
    committed = int(stack.outer.show("HEAD", "%ct")) if stack.outer.resolve("HEAD") else 0
    return f"{release}+pgstack.{time.strftime('%Y%m%d%H%M%S', time.gmtime(committed))}.{source.tree[:8]}"


def _source(stack: Stack, source: Source, version: str, folder: Path) -> Path:
    name = f"postgresql-{version.replace('~', '')}"
    say(f"==> Packing {name}")
    # A commit, as its fixed date makes the tarball reproducible.
    commit = series.commit(stack.git, source.tree, name, *NOBODY)
    archive = ["archive", "--format=tar.gz", f"--prefix={name}/", f"--add-file={ROOT / 'LICENSE'}", commit]
    tarball = folder / f"{name}.tar.gz"
    write_atomically(tarball, stack.git.raw("-c", "tar.umask=022", *archive))
    return tarball


def _is_program(path: Path) -> bool:
    with path.open("rb") as file:
        return not path.is_symlink() and file.read(4) == b"\x7fELF"


def _dependencies(scratch: Path, installed: Path) -> str:
    """dpkg-shlibdeps wants a source package around it.  It leaves out the libraries that we ship."""
    (scratch / "debian/control").touch()
    programs = filter(_is_program, (installed / name for name in files_under(installed)))
    # The loader may prefer a compiler's own libstdc++, which no package has.
    multiarch = Runner().output(["dpkg-architecture", "--query", "DEB_HOST_MULTIARCH"]).decode().strip()
    command = [
        "dpkg-shlibdeps",
        "-O",
        f"-l{installed / 'lib'}",
        f"-l/usr/lib/{multiarch}",
        *map(str, programs),
    ]
    return Runner().within(scratch).output(command).decode().strip().partition("=")[2]


def _deb(stack: Stack, source: Source, version: str, folder: Path) -> Path:
    release, user = stack.get_pin().version, stack.for_user().env
    package = f"pgstack-postgresql-{upstream.major(release)}"
    build = StagedBuild(stack, source, Path("/opt") / package)
    with build.lock(), tempfile.TemporaryDirectory(dir=host.work_dir()) as name:
        scratch = Path(name)
        root = scratch / "debian" / package
        installed = root / build.prefix.relative_to("/")
        shutil.copytree(build.stage(), installed, symlinks=True)
        licences = [(build.source / "COPYRIGHT").read_bytes(), (ROOT / "LICENSE").read_bytes()]
        write_atomically(root / "usr/share/doc" / package / "copyright", b"\n".join(licences))
        (root / "DEBIAN").mkdir()

        say(f"==> Packing {package}")
        version += "+llvm" * build.llvm
        architecture = Runner().output(["dpkg", "--print-architecture"]).decode().strip()
        control = CONTROL.format(
            package=package,
            version=version,
            architecture=architecture,
            maintainer=f"{user['GIT_AUTHOR_NAME']} <{user['GIT_AUTHOR_EMAIL']}>",
            size=sum((root / file).lstat().st_size for file in files_under(root)) // 1024,
            depends=_dependencies(scratch, installed),
            release=release,
            jit="with" if build.llvm else "without",
            prefix=build.prefix,
        )
        (root / "DEBIAN/control").write_text(control, encoding="utf-8")
        Runner().output(["chmod", "-R", "u=rwX,go=rX,a-s", root])
        Runner().output(["dpkg-deb", "--root-owner-group", "--build", root, scratch / "package.deb"])
        deb = folder / f"{package}_{version}_{architecture}.deb"
        write_atomically(deb, (scratch / "package.deb").read_bytes())
    return deb


def run(stack: Stack, source: Source, kinds: list[str], output: Path | None) -> None:
    folder = output_folder(output, "")
    if "deb" in kinds:
        if not shutil.which("dpkg"):
            raise Failure("a .deb can be made only where there is dpkg; ./pgstack dist source works anywhere")
        host.require(host.DEB)
    if stack.unsaved():
        say("This includes your unsaved work.")
    version = _version(stack, source)
    for kind in kinds:
        print((_deb if kind == "deb" else _source)(stack, source, version, folder), flush=True)
