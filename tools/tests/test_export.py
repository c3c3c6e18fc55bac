import json
from pathlib import Path

import pytest
from checkouts import ADDED, ADDED_TEXT, MAIN, UPSTREAM, next_release, upstream_clone

LETTER = "patches/alpha/cover-letter.txt"
CLONE = "--clone '../postgres clone'"


@pytest.fixture
def tree(tree):
    tree.git("config user.name 'Zoë O'\"'\"'Hacker'")
    tree.git("config user.email zoe@example.org")
    for name in ("alpha", "beta"):
        tree.write(f"patches/{name}/cover-letter.txt", f"Subject: All about {name}\n\nIt costs $(nothing).\n")
    tree.commit_outer()
    return tree


def exported(tree, options):
    return [Path(line) for line in tree.pgstack(f"export {options}").stdout.splitlines()]


def send(files, receiver):
    receiver.run(f"git -c user.name=R -c user.email=r@example.org am {' '.join(repr(str(f)) for f in files)}")


def write_results(tree, name, trees, ratios, finished):
    installs = {f"alpha/{n}": {"tree": one} for n, one in enumerate(trees, 1)}
    figures = {label: {"ratio": ratio} for label, ratio in zip(installs, ratios, strict=True)}
    metric = {"name": "rate", "unit": "1/s", "installs": {"stock": {"median": 1234.5}, **figures}}
    record = {
        "finished": finished,
        "rounds": 3,
        "hardware": {"processor": "Abacus", "cores": 2},
        "installs": {"stock": {}, **installs},
        "results": [{"case": "alpha/bare", "title": "Bare", "size": {"clients": 8}, "metrics": [metric]}],
    }
    tree.write(f"bench/results/{name}/results.json", json.dumps(record))


def test_mails_apply_and_are_the_users(tree, folder):
    letter, patch = exported(tree, "alpha -v 3")
    assert (letter.name, patch.name) == ("v3-0000-cover-letter.patch", "v3-0001-Add-alpha.patch")
    text = letter.read_text()
    assert "Subject: [PATCH v3 0/1] All about alpha\n" in text
    assert "It costs $(nothing).\n\n\nThe patches apply to PostgreSQL 1.0." in text
    assert "<zoe@example.org>" in text
    assert "Sep 2001" not in text + patch.read_text()

    receiver = upstream_clone(folder, UPSTREAM)
    send([patch], receiver)
    assert receiver.git("log -1 '--format=%an|%B'").strip() == "Zoë O'Hacker|Add alpha"
    assert receiver.read(ADDED) == ADDED_TEXT
    assert tree.git("status --porcelain") == ""
    tree.pgstack("status")

    letter.write_text("edited")
    assert "already holds v3" in tree.refused("export alpha -v 3")
    assert letter.read_text() == "edited"


def test_a_patch_is_left_out_of_the_mails_and_the_gains(tree, folder):
    for subject, line in (("Change the ABI", 12), ("Go faster", 14)):
        tree.replace("src/main.c", f"line {line}\n", f"{subject}\n")
        tree.commit(subject, "alpha")
    tree.replace("patches/series.toml", "[alpha]", '[alpha]\nnot_exported = ["Change the ABI"]')
    tree.publish()
    trees = tree.stack("log --reverse --format=%T upstream..HEAD^").split()
    write_results(tree, "old", trees, [7, 7, 7], "2001")
    write_results(tree, "new", trees, [1, 2, 31.5], "2002")
    write_results(tree, "other-patches", ["a", "b", "c"], [9, 9, 9], "2003")

    letter, *patches = exported(tree, "alpha")
    assert [patch.name for patch in patches] == ["v1-0001-Add-alpha.patch", "v1-0002-Go-faster.patch"]
    assert "  A  alpha/bare, clients=8: Bare.  Unpatched: rate (1/s) 1,234.\n" in letter.read_text()
    assert "  patch        A\n  0001     1.00x\n  0002    31.50x\n" in letter.read_text()
    receiver = upstream_clone(folder, UPSTREAM)
    send(patches, receiver)
    assert "line 12\nline 13\nGo faster\n" in receiver.read("src/main.c")

    result = tree.pgstack("export alpha --results bench/results/other-patches --output '../my mails'")
    assert "have changed since" in result.stderr
    assert "9.00x" in (folder / "my mails/v1-0000-cover-letter.patch").read_text()


def test_onto_a_ref_with_a_conflict_in_a_required_series(tree, folder):
    tree.replace("patches/series.toml", "[beta]", '[beta]\nrequires = ["alpha"]')
    tree.publish()
    master = upstream_clone(folder, next_release({"src/main.c": MAIN.replace("line 5\n", "fixed\n")}))
    said = tree.refused(f"export beta --onto master {CLONE}")
    assert "patches/alpha/0001-Add-alpha.patch conflicts with PostgreSQL 1.1" in said
    assert "./pgstack export --continue" in tree.refused("rebase --continue")

    tree.write(".git/pgstack-rebase/src/main.c", MAIN.replace("line 5\n", "fixed alpha\n"))
    tree.stack("add src/main.c")
    letter, patch = exported(tree, "--continue")
    commit = master.git("rev-parse HEAD")[:12]
    assert f"1.1 at commit {commit}, on top of the series alpha." in " ".join(letter.read_text().split())
    send([patch], master)
    assert "beta\n" in master.read("src/main.c")
    assert tree.git("status --porcelain") == ""
    tree.pgstack("status")


def test_mistakes(tree, folder):
    upstream_clone(folder, UPSTREAM)
    write_results(tree, "two", ["a", "b"], [1, 1], "2001")
    for options, message in {
        "gamma": "there are alpha, beta",
        "alpha --onto master": "go together",
        f"alpha --onto nowhere {CLONE}": "no branch, tag or commit 'nowhere'",
        "alpha --onto main --clone patches": "patches is not a git clone",
        "alpha --results README.md": "is not the results.json",
        "alpha --results bench/results/two": "has 2 steps of alpha",
        "alpha --output README.md/mails": "not a writable folder",
        "--abort": "no export is under way",
    }.items():
        assert message in tree.refused(f"export {options}")
    assert "above 0" in tree.pgstack("export alpha -v 0", 2).stderr
    tree.write(LETTER, "No subject\n")
    assert "must hold a Subject: line" in tree.refused("export alpha")
    tree.replace("patches/series.toml", "[alpha]", '[alpha]\nnot_exported = ["Add beta"]')
    assert "[alpha] has no patch with the subject 'Add beta'" in tree.refused("export alpha")
    tree.git("config --unset user.email")
    assert "user.email" in tree.refused("export alpha")
    assert not list(tree.root.glob("dist/*/*"))
