"""The series in patches/, and turning patch files into commits and back.

In the stack, a "Series:" trailer says which series a commit belongs to.  Patch files carry none.
"""

import contextlib
import itertools
import os
import re
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from .files import ROOT, read_toml, write_atomically
from .git import Git
from .process import Failure

PATCHES = ROOT / "patches"
INDEX = PATCHES / "series.toml"
FIXED_DATE = "Mon, 17 Sep 2001 00:00:00 +0000"
TRAILER = re.compile(r"^Series: *(\S+) *$\n?", re.MULTILINE | re.IGNORECASE)
# "git am" takes such a line for the end of the message.
PATCH_BREAK = re.compile(r"^(---\s*$|--- \S|diff -|Index: )", re.MULTILINE)


@dataclass(frozen=True)
class Patch:
    name: str
    text: bytes


@dataclass(frozen=True)
class Series:
    name: str
    requires: list[str]
    patches: list[Patch]
    # The subjects of the patches that "export" leaves out.
    not_exported: list[str] = field(default_factory=list)
    # Must each patch apply without the others?
    independent: bool = False

    def path_of(self, patch: Patch) -> str:
        return f"patches/{self.name}/{patch.name}"


def read_all() -> dict[str, Series]:
    """The saved series, in the order in which they are stacked."""
    found: dict[str, Series] = {}
    for name, entry in read_toml(INDEX).items():
        if not re.fullmatch(r"[a-z][a-z0-9_-]*", name) or not isinstance(entry, dict):
            raise Failure(f"{INDEX}: {name!r} is not a series; write a lower-case [name]")
        requires, not_exported = entry.pop("requires", []), entry.pop("not_exported", [])
        independent = entry.pop("independent", False)
        if entry or (type(requires), type(not_exported), type(independent)) != (list, list, bool):
            raise Failure(
                f'{INDEX}: [{name}] takes only requires = ["series", ...], not_exported = ["subject", ...]'
                " and independent = true"
            )
        for other in requires:
            if not isinstance(other, str) or other not in found:
                raise Failure(f"{INDEX}: [{name}] requires {other!r}, which must be listed above it")
        files = sorted((PATCHES / name).glob("*.patch"))
        patches = [Patch(file.name, file.read_bytes()) for file in files]
        found[name] = Series(name, requires, patches, not_exported, independent)
    for file in PATCHES.glob("*/*.patch"):
        if file.parent.name not in found:
            raise Failure(f"{file.parent} holds patches, but {INDEX} has no [{file.parent.name}]")
    return found


def required_by(name: str, known: dict[str, Series]) -> list[Series]:
    """All that must be applied under a series, in order."""
    if name not in known:
        raise Failure(f"there is no series {name!r}; there are {', '.join(known)}")
    needed = set(known[name].requires)
    for other in reversed(known.values()):
        if other.name in needed:
            needed.update(other.requires)
    return [other for other in known.values() if other.name in needed]


def find_patch(wanted: str, known: dict[str, Series]) -> tuple[str, int]:
    """`wanted` is SERIES/NUMBER, a patch's path, or a part of its name that no other has."""
    wanted = re.sub(r"^(.*/)?patches/", "", wanted)
    wanted = re.sub(r"/(\d+)$", lambda number: f"/{int(number[1]):04}-", wanted)
    patches = {
        f"{one.name}/{patch.name}": (one.name, number)
        for one in known.values()
        for number, patch in enumerate(one.patches, 1)
    }
    matches = [path for path in patches if wanted in path]
    if len(matches) != 1:
        raise Failure(f"{wanted!r} matches {len(matches)} patches; write SERIES/NUMBER, such as notify/1")
    return patches[matches[0]]


def apply(git: Git, base: str, series: list[Series], where: str, trailers: bool = False) -> str:
    """Commit the series on top of `base` as "git am" would, touching no work tree.  Returns the tip."""
    with git.scratch_index() as git, tempfile.TemporaryDirectory() as scratch:
        message_file, diff_file = Path(scratch) / "message", Path(scratch) / "diff"
        git("read-tree", base)
        for one in series:
            for patch in one.patches:
                try:
                    info = git("mailinfo", message_file, diff_file, stdin=patch.text)
                    git("apply", "--cached", "--whitespace=nowarn", diff_file)
                except Failure as failure:
                    detail = str(failure).partition("\n")[2]
                    raise Failure(f"{one.path_of(patch)} does not apply {where}:\n{detail}") from None
                header = dict(line.partition(": ")[::2] for line in info.splitlines())
                if not all(header.get(key) for key in ("Author", "Email", "Subject")):
                    raise Failure(f"{one.path_of(patch)} lacks a From: or Subject: line")
                body = TRAILER.sub("", os.fsdecode(message_file.read_bytes())).strip()
                parts = [header["Subject"], body, f"Series: {one.name}" if trailers else ""]
                message = "\n\n".join(filter(None, parts)) + "\n"
                base = commit(git, git("write-tree"), message, header["Author"], header["Email"], base)
    return base


def apply_alone(git: Git, upstream: str, one: Series, known: dict[str, Series]) -> tuple[str, str]:
    """Apply a series on upstream and what it requires.  Returns the commit under it, and its tip."""
    base = apply(git, upstream, required_by(one.name, known), f"under {one.name}")
    where = "to " + " and ".join(["upstream", *one.requires]) + " alone"
    for patch in one.patches[1:] if one.independent else []:
        apply(git, base, [replace(one, patches=[patch])], f"{where}, without the patches before it")
    return base, apply(git, base, [one], where)


def check_applies(git: Git, upstream: str, known: dict[str, Series]) -> None:
    """Raise unless each series applies to `upstream` alone, and all apply together."""
    for one in known.values():
        apply_alone(git, upstream, one, known)
    apply(git, upstream, list(known.values()), "in the stack")


def commit(
    git: Git,
    tree: str,
    message: str,
    author: str,
    email: str,
    parent: str | None = None,
    date: str = FIXED_DATE,
) -> str:
    """A commit whose id depends only on the arguments."""
    parents = ["-p", parent] if parent else []
    return git.signed(author, email, date)("commit-tree", *parents, tree, stdin=os.fsencode(message))


def format_patches(git: Git, base: str, tip: str) -> list[Patch]:
    with tempfile.TemporaryDirectory() as scratch:
        options = [
            "--zero-commit",
            "--no-signature",
            "--no-numbered",
            "--no-renames",
            "--abbrev=12",
            "--always",
        ]
        git("format-patch", *options, "--output-directory", scratch, f"{base}..{tip}")
        return [Patch(file.name, file.read_bytes()) for file in sorted(Path(scratch).iterdir())]


def from_commits(git: Git, upstream: str, tip: str, known: dict[str, Series]) -> dict[str, Series]:
    """The stack's commits as series, each rewritten against what it requires.

    A series' files thus stay the same when an unrelated series changes.
    """
    found = {name: replace(one, patches=[]) for name, one in known.items()}
    if git("rev-list", "--merges", f"{upstream}..{tip}"):
        raise Failure("the stack holds a merge commit; flatten it with ./pgstack git rebase upstream")
    messages = git.paths("log", "--reverse", "--format=%B", f"{upstream}..{tip}")
    name = next(iter(found), "")
    for message, patch in zip(messages, format_patches(git, upstream, tip), strict=True):
        subject = message.partition("\n")[0]
        if re.match(r"(fixup|squash|amend)! ", subject):
            raise Failure(f"{subject!r} is not folded yet; run ./pgstack git rebase -i --autosquash upstream")
        if b"\ndiff --git " not in patch.text:
            raise Failure(f"the commit {subject!r} changes nothing; drop it")
        if PATCH_BREAK.search(message):
            raise Failure(f"git am would cut the message of {subject!r} at its --- or diff line; indent that")
        name = (TRAILER.findall(message) or [name])[-1]
        if name not in found:
            raise Failure(f"the commit {subject!r} is in the series {name!r}; add [{name}] to {INDEX}")
        number = len(found[name].patches) + 1
        found[name].patches.append(Patch(f"{number:04}{patch.name[4:]}", patch.text))
    for name, one in found.items():
        try:
            patches = format_patches(git, *apply_alone(git, upstream, one, found))
        except Failure as failure:
            advice = f"Keep its hunks apart from other series', or list those under requires in {INDEX}"
            raise Failure(f"{failure}\n{advice}") from None
        found[name] = replace(one, patches=patches)
    return found


def keep_unedited(
    git: Git, upstream: str, found: dict[str, Series], saved: dict[str, Series]
) -> dict[str, Series]:
    """`found`, with the text from `saved` for each patch where the two texts make the same commit.

    A patch's blob ids, line numbers and hunk headings depend on the release, and on the patches below it.
    """
    saved_texts: dict[str, list[bytes]] = {}
    for one in saved.values():
        for patch in one.patches:
            saved_texts.setdefault(patch.name.partition("-")[2], []).append(patch.text)

    def choose_text(one: Series, patch: Patch, parent: str, expected_commit: str) -> Patch:
        candidates = saved_texts.get(patch.name.partition("-")[2], [])
        for text in [] if patch.text in candidates else candidates:
            candidate = replace(patch, text=text)
            with contextlib.suppress(Failure):
                if apply(git, parent, [replace(one, patches=[candidate])], "") == expected_commit:
                    return candidate
        return patch

    kept = dict(found)
    for name, one in found.items():
        if one.patches != saved[name].patches:
            base, tip = apply_alone(git, upstream, one, found)
            steps = zip(one.patches, itertools.pairwise([base, *git.commits(base, tip)]), strict=True)
            kept[name] = replace(one, patches=[choose_text(one, patch, *commits) for patch, commits in steps])
    return kept


def write(one: Series) -> None:
    folder = PATCHES / one.name
    for patch in one.patches:
        write_atomically(folder / patch.name, patch.text)
    for file in folder.glob("*.patch"):
        if file.name not in {patch.name for patch in one.patches}:
            file.unlink()
