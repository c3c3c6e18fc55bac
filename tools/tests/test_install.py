import shutil
import tarfile
from pathlib import Path

import pytest
from checkouts import ADDED


def test_install_and_update(tree, folder):
    prefix = folder / "prefix"
    tree.write("../prefix/share/other.c", "mine\n")
    assert "did not put there:\n  share/other.c" in tree.refused("install ../prefix")
    (prefix / "share/other.c").rename(prefix / "share/mine")
    assert tree.pgstack("install ../prefix").stdout == f"{prefix}\n"
    assert (prefix / "share/built").read_text() == f"{prefix} llvm=false"
    tree.run(f"{prefix}/bin/postgres README.md")

    tree.replace("src/main.c", "alpha\n", "newer\n")
    tree.replace("meson.build", ", 'src/other.c'", "")
    tree.pgstack(f"install {prefix}")
    shutil.rmtree(folder / "cache")
    assert (prefix / "share/main.c").read_text() == tree.read("src/main.c")
    assert not (prefix / "share/other.c").exists()
    assert (prefix / "share/mine").read_text() == "mine\n"


def test_bad_prefixes_are_refused_before_any_build(tree, folder):
    tree.write("../theirs/bin/postgres", "theirs\n")
    for prefix, message in {
        "../theirs": "did not put there",
        "../theirs/bin/postgres/x": "not a writable folder",
        "'../a b'": "PGXS cannot work",
    }.items():
        said = tree.refused(f"install {prefix}")
        assert message in said
        assert "Configuring" not in said


def test_source_tarball(tree):
    tarball = Path(tree.pgstack("dist source").stdout.strip())
    top = tarball.name.removesuffix(".tar.gz")
    assert top.startswith("postgresql-1.0+pgstack.")
    with tarfile.open(tarball) as members:
        for name in ("src/main.c", "src/windows.bat", ADDED, "LICENSE"):
            assert members.extractfile(f"{top}/{name}").read().decode() == tree.read(name)
        assert members.getmember(f"{top}/configure").mode == 0o755
        assert f"{top}/pgstack" not in members.getnames()
    assert tree.git("status --porcelain") == ""


@pytest.mark.skipif(not shutil.which("dpkg"), reason="needs dpkg")
def test_deb_with_llvm(tree, folder):
    tree.pretend_installed("clang")
    tree.write("../include/llvm-c/Core.h", "")
    tree.put_on_path("llvm-config", f"echo {folder}/include")
    shutil.copy(shutil.which("true"), tree.root / "src/other.c")
    deb = tree.pgstack("dist deb --llvm --output ../out").stdout.strip()
    assert tree.run(f"dpkg-deb --field {deb} Package").stdout == "pgstack-postgresql-1\n"
    assert tree.run(f"dpkg-deb --field {deb} Depends").stdout.startswith("libc6")
    tree.run(f"dpkg-deb --extract {deb} ../root")
    assert tree.read("../root/opt/pgstack-postgresql-1/share/built") == "/opt/pgstack-postgresql-1 llvm=true"
    outside = [path for path in folder.glob("root/**/*") if path.is_file() and "root/opt/" not in str(path)]
    assert outside == [folder / "root/usr/share/doc/pgstack-postgresql-1/copyright"]
