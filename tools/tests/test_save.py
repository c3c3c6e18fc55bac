import pytest
from checkouts import ADDED, ADDED_TEXT, UPSTREAM, Checkout, check_saved


def git_am(tree, *series):
    """Returns a plain repository of upstream, with these series applied."""
    plain = Checkout(tree.root.parent / "-".join(series), tree.env)
    for path, text in UPSTREAM.items():
        plain.write(path, text)
    plain.git("init")
    plain.commit_outer()
    files = [
        f"'{tree.root}/patches/{path}'" for name in series for path in tree.patches() if path.startswith(name)
    ]
    plain.git(f"-c user.name=A -c user.email=a@example.org am {' '.join(files)}")
    return plain


def test_output_is_stable(tree):
    before = tree.patches()
    tree.git("config --global format.signature Signed")
    tree.git("config --global diff.noprefix true")
    tree.stack("rebase --force-rebase --reset-author-date upstream")
    tree.pgstack("save")
    assert tree.git("status --porcelain") == ""

    tree.replace("src/main.c", "line 1\n", "one\nmore\n")
    tree.commit("Shift the lines under beta", "alpha")
    tree.pgstack("save")
    assert before.items() < tree.patches().items()
    tree.pgstack("status")


def test_edit_leaves_later_patches_of_its_series_unchanged(tree):
    tree.replace("src/main.c", "line 15\n", "later\n")
    tree.commit("Change a later line", "alpha")
    tree.publish()
    tree.replace("src/main.c", "alpha\n", "alpha\nlonger\n")
    tree.stack("commit -a --fixup HEAD~2")
    tree.stack("rebase -i --autosquash upstream")
    tree.pgstack("save")
    assert tree.git("status --porcelain") == " M patches/alpha/0001-Add-alpha.patch\n"
    assert git_am(tree, "alpha", "beta").read("src/main.c") == tree.read("src/main.c")


def test_line_numbers_are_updated_if_the_old_ones_match_other_lines(tree):
    block = "".join(f"repeated {number}\n" for number in range(7))
    changed_block = block.replace("repeated 3", "changed")
    for prefix in ("", block):
        tree.write("src/other.c", f"first\n{prefix}{block}last\n")
        tree.commit("Add blocks")
        tree.write("src/other.c", f"first\n{prefix}{changed_block}last\n")
        tree.commit("Change the last block")
        tree.pgstack("save")
        tree.stack("reset --hard HEAD~2")
    assert git_am(tree, "beta").read("src/other.c") == f"first\n{block}{changed_block}last\n"


def test_plain_git_am(tree):
    alpha, beta = git_am(tree, "alpha"), git_am(tree, "beta")
    assert alpha.read(ADDED) == ADDED_TEXT
    assert "beta" not in alpha.read("src/main.c")
    assert "alpha" not in beta.read("src/main.c")
    assert beta.git("log -1 --format=%B").strip() == "Add beta"
    assert git_am(tree, "alpha", "beta").read("src/main.c") == tree.read("src/main.c")


def test_series_must_apply_alone_or_say_what_it_requires(tree):
    before = tree.patches()
    tree.replace("src/main.c", "alpha\n", "gamma\n")
    tree.commit("Build on alpha", "gamma")
    assert "add [gamma]" in tree.refused("save")
    tree.write("patches/series.toml", "[alpha]\n[beta]\n[gamma]\n")
    assert "gamma/0001-Build-on-alpha.patch does not apply to upstream alone" in tree.refused("save")
    assert tree.patches() == before

    tree.replace("patches/series.toml", "[gamma]\n", '[gamma]\nrequires = ["alpha"]\n')
    tree.pgstack("save")
    assert "gamma" in git_am(tree, "alpha", "gamma").read("src/main.c")


def test_each_patch_of_an_independent_series_must_apply_alone(tree):
    tree.replace("src/main.c", "alpha\n", "changed\n")
    tree.commit("Build on the first patch", "alpha")
    tree.replace("patches/series.toml", "[alpha]\n", "[alpha]\nindependent = true\n")
    error = tree.refused("save")
    assert "Build-on-the-first-patch.patch does not apply to upstream alone, without the patches" in error

    tree.replace("patches/series.toml", "independent = true", "independent = false")
    tree.pgstack("save")


def test_commits_are_grouped_by_trailer(tree):
    tree.write("src/other.c", "second\n")
    tree.commit("Second", "alpha")
    tree.write("src/other.c", "third\n")
    tree.commit("Third, which follows its parent")
    assert "alpha 3, beta 1" in tree.pgstack("save").stderr
    assert tree.subjects() == ["Add alpha", "Second", "Third, which follows its parent", "Add beta"]
    assert "Series:" not in "".join(tree.patches().values())


def test_message_and_author_survive(tree):
    message = "Déjà vu: " + "a long subject " * 7 + "indeed\n\nWhy.\n\nDiscussion: elsewhere\n"
    tree.git("config user.name 'Zoë Ångström'")
    tree.git("config user.email zoe@example.org")
    tree.write("src/other.c", "changed\n")
    tree.stack(f"commit -am '{message}'")
    tree.pgstack("save")
    assert tree.stack("log -1 --format='%an %ae%n%B'").startswith(f"Zoë Ångström zoe@example.org\n{message}")


def test_added_and_removed_files_reach_other_checkouts(tree, colleague):
    tree.write("patches/alpha/cover-letter.txt", "Why.\n")
    tree.stack("rebase --onto upstream HEAD~1")
    tree.write("contrib/new/new.bin", "\0\1\2")
    tree.stack("rm src/other.c")
    tree.commit("Swap files")
    tree.pgstack("save")
    assert list(tree.patches()) == ["beta/0001-Add-beta.patch", "beta/0002-Swap-files.patch"]
    assert tree.has("patches/alpha/cover-letter.txt")
    tree.git("-c user.name=A -c user.email=a@example.org commit -am Update")
    assert tree.git("ls-files src contrib") == "contrib/new/new.bin\n"

    colleague.pull(tree)
    colleague.pgstack("prepare")
    assert colleague.read("contrib/new/new.bin") == "\0\1\2"
    assert not colleague.has(ADDED)
    assert not colleague.has("src/other.c")
    check_saved(colleague, 0)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("add --all", "commit these edits first"),
        ("commit -a --fixup HEAD", "--autosquash"),
        ("commit --allow-empty -m Nothing", "changes nothing"),
        ("commit -am 'Table\n\n---\nlost'", "would cut the message"),
    ],
)
def test_unfinished_work_is_refused(tree, command, message):
    if "--allow-empty" not in command:
        tree.write("src/other.c", "changed\n")
    tree.stack(command)
    assert message in tree.refused("save")
    assert tree.git("status --porcelain") == ""


@pytest.mark.parametrize(
    ("command", "path"),
    [
        (f"cp README.md {ADDED}", ADDED),
        (f"git rm --cached {ADDED}", ADDED),
        ("git add --force src/other.c", "src/other.c"),
    ],
)
def test_check_saved_finds_that_the_two_forms_disagree(tree, command, path):
    tree.run(command)
    assert path in check_saved(tree, 1)


def test_check_saved_finds_a_missing_requirement(tree):
    tree.write("patches/series.toml", '[alpha]\n[beta]\nrequires = ["alpha"]\n')
    tree.write(ADDED, "beta\n")
    tree.commit("Build on alpha")
    tree.pgstack("save")
    check_saved(tree, 0)
    tree.write("patches/series.toml", "[alpha]\n[beta]\n")
    assert "does not apply to upstream alone" in check_saved(tree, 1)
