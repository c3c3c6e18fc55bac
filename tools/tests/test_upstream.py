import re
import shlex

from checkouts import MAIN, UPSTREAM, write_tarball


def test_named_tarball_is_used_and_checked(clone, origin, folder):
    clone.replace("upstream.toml", "1.0.tar.bz2", "gone.tar.bz2")
    message = clone.refused("prepare")
    assert "gone.tar.bz2" in message
    assert "PGSTACK_TARBALL" in message

    clone.env["PGSTACK_TARBALL"] = str(write_tarball(folder / "wrong.tar.bz2", {"configure": ""}))
    assert "wrong checksum" in clone.refused("prepare")
    assert not clone.has("configure")

    clone.env["PGSTACK_TARBALL"] = str(origin.root.parent / "1.0.tar.bz2")
    clone.pgstack("prepare")
    assert clone.has("configure")


def test_download_with_wrong_checksum_is_not_kept(clone, folder):
    clone.pin("1.0", write_tarball(folder / "upstream.tar.bz2", UPSTREAM))
    write_tarball(folder / "upstream.tar.bz2", {"configure": ""})
    assert "wrong checksum" in clone.refused("prepare")
    assert not list(folder.glob("cache/downloads/*.bz2"))


def test_damaged_cached_tarball_is_replaced(clone, origin):
    clone.write("../cache/downloads/postgresql-1.0.tar.bz2", "damaged")
    assert "downloading it again" in clone.pgstack("prepare").stderr
    cached = clone.root.parent / "cache/downloads/postgresql-1.0.tar.bz2"
    assert cached.read_bytes() == (origin.root.parent / "1.0.tar.bz2").read_bytes()


def test_new_release_that_the_patches_fit(tree, folder):
    files = UPSTREAM | {"src/main.c": "new first line\n" + MAIN, "src/fresh.c": "fresh\n"}
    del files["src/pl/plpgsql/src/sql/a.sql"]
    tree.pin("1.1", write_tarball(folder / "1.1.tar.bz2", files))
    tree.pgstack("save")
    assert tree.read("src/main.c").startswith("new first line\n")
    assert tree.has("src/fresh.c")
    assert not tree.has("src/pl")
    assert tree.git("status --porcelain") == " M upstream.toml\n"


def test_new_release_with_a_conflict(tree, colleague, folder):
    files = UPSTREAM | {"src/main.c": MAIN.replace("line 5\n", "fixed\n"), "src/fresh.c": "fresh\n"}
    tree.pin("1.1", write_tarball(folder / "1.1.tar.bz2", files))
    advice = re.search(r"run (.*), then ./pgstack save", tree.refused("prepare"))[1]
    assert shlex.split(advice)[:3] == ["./pgstack", "git", "rebase"]
    tree.run(advice, 1)
    tree.write(".git/pgstack-rebase/src/main.c", MAIN.replace("line 5\n", "fixed alpha\n"))
    tree.stack("add src/main.c")
    tree.stack("rebase --continue")
    assert "run ./pgstack save" in tree.refused("prepare")
    tree.publish()
    assert "-fixed\n+fixed alpha\n" in tree.patches()["alpha/0001-Add-alpha.patch"]
    assert "src/fresh.c" not in tree.git("ls-files")
    assert tree.subjects() == ["Add alpha", "Add beta"]

    colleague.pull(tree)
    colleague.pgstack("prepare")
    assert colleague.stack("rev-parse HEAD upstream") == tree.stack("rev-parse HEAD upstream")
    assert colleague.read("src/main.c") == tree.read("src/main.c")
    assert colleague.git("status --porcelain") == ""
