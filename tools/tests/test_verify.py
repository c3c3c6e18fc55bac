import pytest


@pytest.fixture
def tree(tree):
    tree.pretend_installed("xmllint", "xsltproc", "xmlcatalog")
    return tree


def test_each_fault_is_laid_to_its_patch_and_check(tree):
    tree.replace("src/main.c", "line 12\n", "BROKEN\n")
    tree.commit("Break the build", "alpha")
    tree.replace("src/main.c", "BROKEN\n", "UNTIDY\n")
    tree.write("src/test/recovery/t/001_a.pl", "BROKEN\n")
    tree.write("doc/src/sgml/postgres.sgml", "BROKEN\n")
    tree.write("doc/src/sgml/stylesheet.xsl", "BROKEN\n")
    tree.commit("Break the rest", "alpha")
    tree.publish()

    result = tree.pgstack("verify", 1)
    assert result.stdout.splitlines() == [
        "alpha/1: passed",
        "alpha/2: failed build",
        "alpha/3: failed pgindent, tests, manual, HTML",
        "beta/1: passed",
        "2 passed, 2 failed",
    ]
    assert "src/main.c is untidy" in result.stderr
    assert "FAILED alpha/3, tests: recovery/001_a" in result.stderr
    assert result.stderr.count("Configuring verify-docs") == 1

    result = tree.pgstack("verify beta alpha/2", 1)
    assert result.stdout == "alpha/2: failed build\nbeta/1: passed before\n1 passed, 1 failed\n"
    assert "Running" not in result.stderr
    assert tree.pgstack("verify beta --again").stdout == "beta/1: passed\n1 passed, 0 failed\n"


def test_a_patch_that_only_meson_can_build(tree):
    tree.write("src/objects", "main.c new.c\n")
    tree.commit("List a file", "beta")
    tree.write("src/new.c", "")
    tree.commit("Add the file", "beta")
    tree.publish()
    result = tree.pgstack("verify beta/2 beta/3", 1)
    assert result.stdout == "beta/2: failed build\nbeta/3: passed\n1 passed, 1 failed\n"
    assert "No rule to make target '../source/src/new.c'" in result.stderr


def test_make_starts_over_for_a_new_folder_or_a_missing_file(tree):
    def configures(patch):
        return "Configuring verify-make" in tree.pgstack(f"verify {patch} --again").stderr

    tree.write("src/new.c", "")
    tree.commit("Add a file", "beta")
    tree.write("src/new/Makefile", "")
    tree.commit("Add a folder", "beta")
    tree.publish()
    assert [configures(f"beta/{number}") for number in (1, 2, 3, 2)] == [True, False, True, True]


def test_a_patch_that_plain_git_am_cannot_apply(tree):
    tree.write("src/windows.bat", "one\r\nthree\r\n")
    tree.write("src/main.c", tree.read("src/main.c") + "BROKEN\n")
    tree.commit("Edit lines that end in CR", "beta")
    tree.publish()
    assert "FAILED beta/2, git am: git am failed" in tree.refused("verify beta/2")


def test_wrong_name(tree):
    said = tree.refused("verify alpha gamma")
    assert "'gamma' matches 0 patches" in said
    assert "Configuring" not in said
