"""The stack: a second git repository over the root, with a commit for upstream and one for each patch.

Its refs are the tag "upstream", HEAD, and SAVED: the commit that patches/ described when the
two last agreed.  Work is unsaved if HEAD is not SAVED, or if a file differs both from HEAD and from
what the outer repository has committed.
"""

import contextlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from . import host, releases, series, upstream
from .files import ROOT, read_if_present, write_atomically
from .git import NOBODY, Files, Git, git_in, nul_separated
from .process import Failure, Runner, listing, locked, say
from .releases import Policy, Selection

SAVED = "refs/pgstack/saved"
IMPORTS = "refs/pgstack/upstream"
SOURCE_FOLDERS = ("src", "contrib", "doc")
# Upstream's files that would replace ours.  The first two become the repositories' private rules.
LEFT_OUT = (".gitignore", ".gitattributes", ".github", "README.md")
BEGIN, END = "# BEGIN pgstack\n", "# END pgstack\n"


class Stack:
    def __init__(self) -> None:
        host.require(host.GIT)
        self.outer = git_in(ROOT)
        if not (ROOT / ".git").exists():
            raise Failure(
                f"{ROOT} is not a git clone; clone the project, or run git init and commit it there"
            )
        self.dir = Path(self.outer("rev-parse", "--absolute-git-dir")) / "pgstack"
        self.side_tree = self.dir.with_name("pgstack-rebase")
        # What the side tree is for, if it is not for the user's own "git rebase".
        self.job_file = self.dir / "job.json"
        self.selection_file = self.dir / "release.json"
        self.git = self.plain_git(ROOT).with_env(GIT_DIR=self.dir, GIT_WORK_TREE=ROOT)

    @staticmethod
    def plain_git(folder: Path) -> Git:
        """Git without the user's configuration."""
        return git_in(folder).with_env(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")

    def for_user(self) -> Runner:
        """For the user's commands: unlike ours, they get the user's configuration and identity."""
        identity = {}
        for key, fallback in zip(("name", "email"), NOBODY, strict=True):
            configured = os.fsdecode(self.outer.runner.attempt(["git", "config", f"user.{key}"]).stdout)
            for role in ("AUTHOR", "COMMITTER"):
                identity[f"GIT_{role}_{key.upper()}"] = configured.strip() or fallback
        return Runner({**identity, **self.outer.runner.env})

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        with locked(self.dir.with_name("pgstack.lock"), "this source tree"):
            yield

    def head(self) -> str | None:
        return self.git.resolve("HEAD") if self.dir.exists() else None

    def changed_files(self, tree: str, base: str = "upstream") -> list[str]:
        return self.git.paths("diff", "--name-only", "--diff-filter=d", base, tree)

    def snapshot(self) -> str:
        """The root as it is now, as a git tree."""
        with self.git.scratch_index(self.dir / "index") as git:
            git("add", "--all")
            return git("write-tree")

    def added_files(self) -> Files:
        theirs = self.git.files("upstream")
        return {path: blob for path, blob in self.git.files("HEAD").items() if path not in theirs}

    def edited_files(self) -> list[str]:
        """Files that differ from the tip, but for the missing ones that prepare brings back."""
        differing = self.git.paths("diff-tree", "-r", "--name-only", "HEAD", self.snapshot())
        return sorted(set(differing) - self._missing())

    def _missing(self) -> set[str]:
        """What an outer "git clean -x" took: files that only the stack tracks, gone without "git rm"."""
        gone = set(self.git.paths("ls-files", "--deleted"))
        return gone and (gone & self.git.files("HEAD").keys()) - set(self.outer.paths("ls-files"))

    def unsaved(self) -> list[str]:
        """A line for each piece of work that exists only in this checkout."""
        if not self.head():
            return []
        work, committed = self.git.files(self.snapshot()), self.outer.files(self.outer.resolve("HEAD"))
        theirs = self.git.files("upstream")
        found = [
            f"edited: {path}"
            for path in self.edited_files()
            if path in theirs or work.get(path) != committed.get(path)
        ]
        if self.head() != self.git.resolve(SAVED):
            found.append("the stack's commits differ from patches/")
        if self.git.resolve("refs/stash"):
            found.append("the stack has a stash")
        if self.side_tree.exists():
            found.append(f"a rebase is under way in {self.side_tree}")
        return found

    def prepare_saved(self, version: str | None = None) -> None:
        """For commands that work from patches/."""
        self.prepare(version)
        if self.unsaved():
            say("This uses patches/, so it leaves out your unsaved work.")

    def rebase_command(self) -> str:
        """The command that started the rebase in the side tree, and so can end it."""
        job = read_if_present(self.job_file)
        return f"./pgstack {json.loads(job)['command'] if job else 'git rebase'}"

    def require_no_rebase(self) -> None:
        if self.side_tree.exists():
            raise Failure(f"a rebase is under way; run {self.rebase_command()} --continue or --abort")

    def _find_import(self, pin: upstream.Pin) -> str | None:
        """The commit that import_upstream() made for this release, if any."""
        found = self.git.resolve(f"{IMPORTS}/{pin.digest}") if self.dir.exists() else None
        return found if found and self._rules_of(found, ".gitattributes").exists() else None

    def _is_local(self, pin: upstream.Pin) -> bool:
        return bool(self._find_import(pin) or upstream.find_local_tarball(pin))

    def find_pin(self) -> upstream.Pin | None:
        """The release that the stack is on, if it is prepared and upstream.toml lists that release."""
        imports = ((pin, self._find_import(pin)) for pin in upstream.read_pins())
        return next((pin for pin, base in imports if base and self._stands_on(base)), None)

    def get_pin(self) -> upstream.Pin:
        if pin := self.find_pin():
            return pin
        raise Failure("the stack's first commit is not a release that upstream.toml lists")

    def warn_if_outdated(self) -> None:
        if pin := self.find_pin():
            releases.warn_if_outdated(upstream.read_pins(), pin)
        elif self.head():
            say("Warning: upstream.toml no longer lists the stack's release.  Run ./pgstack prepare.")

    def prepare(
        self, version: str | None = None, policy: Policy = Policy.LAST_SELECTED, set_aside: bool = False
    ) -> None:
        """Bring the root in line with patches/, on the release `version`, or else as `policy` says."""
        with self.lock():
            if not set_aside:
                self._resume_release_change()
            self._prepare(self._select_release(version, policy), set_aside)
            self.warn_if_outdated()

    def _resume_release_change(self) -> None:
        """After an interruption, the root has files of both releases, which would look like edits."""
        stored = releases.read_selection(self.selection_file, upstream.read_pins())
        if stored and self._find_import(stored.pin) != self.git.resolve("upstream"):
            self._prepare(stored)

    def _select_release(self, version: str | None, policy: Policy) -> Selection:
        pins = upstream.read_pins()
        if version is not None:
            return Selection(releases.find_release(pins, version), is_explicit=True)
        stored = releases.read_selection(self.selection_file, pins)
        if policy is Policy.CURRENT and (pin := self.find_pin()):
            return stored if stored and stored.pin == pin else Selection(pin, is_provisional=pin != pins[0])
        return releases.select_release(pins, None if policy is Policy.NEWEST else stored, self._is_local)

    def _prepare(self, selection: Selection, set_aside: bool = False) -> None:
        pin = selection.pin
        known = series.read_all()
        base = self.import_upstream(pin)
        old, saved, old_pin = self.head(), self.git.resolve(SAVED), self.find_pin()
        advice_to_stay = ""
        if old_pin and old_pin != pin:
            advice_to_stay = f"\nOr keep the present release, with --release {old_pin.version}."
        try:
            tip = self.apply_series(base, known)
        except Failure as failure:
            if not old or base == self.git.resolve("upstream"):
                raise
            rebase = f"./pgstack git rebase --onto {base[:12]} upstream, then "
            todo = "" if self._stands_on(base) else rebase
            raise Failure(
                f"{failure}\nTo move the stack to PostgreSQL {pin.version}, run {todo}./pgstack save."
                + advice_to_stay
            ) from None

        if set_aside and old:
            self._set_aside(old)
        elif old and tip == saved:
            releases.write_selection(self.selection_file, selection)
            self.restore_missing()
            return
        elif old and (self.side_tree.exists() or old not in (saved, tip)) and not self._saved_as(old, tip):
            raise Failure(
                "patches/ or the release has changed, but the stack has commits that are not saved.\n"
                f"./pgstack prepare --set-aside keeps them on a branch, to cherry-pick from.{advice_to_stay}"
            )

        count = sum(len(one.patches) for one in known.values())
        say(f"==> Preparing PostgreSQL {pin.version} with {count} patches")
        try:
            stale = self.find_stale_files(self.snapshot() if set_aside and old else old, tip, base)
        except Failure as failure:
            raise Failure(f"{failure}{advice_to_stay}") from None
        releases.write_selection(self.selection_file, selection)
        self._write_rules(base)
        self.update_root(stale, tip)
        self._move_to(tip, base)

    def _stands_on(self, base: str) -> bool:
        return self.git.runner.succeeds(["git", "merge-base", "--is-ancestor", base, "HEAD"])

    def _saved_as(self, old: str, tip: str) -> bool:
        """Did an interrupted save already write `old` out, as the patches that make `tip`?"""
        return not self.side_tree.exists() and read_if_present(self.dir / "saving") == f"{old} {tip}"

    def _move_to(self, tip: str, base: str) -> None:
        self.git("read-tree", "--reset", tip)
        updates = f"update HEAD {tip}\nupdate {SAVED} {tip}\nupdate refs/tags/upstream {base}\n"
        self.git("update-ref", "--stdin", stdin=updates.encode())
        self.refresh_index()

    def _set_aside(self, old: str) -> None:
        self.require_no_rebase()
        tree = self.snapshot()
        if tree != self.git("rev-parse", f"{old}^{{tree}}"):
            old = series.commit(self.git, tree, "Uncommitted edits\n", *NOBODY, old)
        branch = time.strftime(f"unsaved-%Y%m%d-{old[:8]}")
        self.git("branch", "--force", branch, old)
        say(f"==> The stack and your edits are kept on its branch {branch}")

    def _create(self) -> None:
        partial = self.dir.with_name("pgstack.partial")
        shutil.rmtree(partial, ignore_errors=True)
        git = self.git.with_env(GIT_DIR=partial)
        git("init", "--quiet", "--template=", "--initial-branch=stack")
        git("config", "--unset", "core.worktree")  # so that the checkout can be moved
        settings = {"core.autocrlf": "false", "apply.whitespace": "nowarn"}
        settings |= {"core.excludesFile": os.devnull, "core.attributesFile": os.devnull}
        for key, value in settings.items():
            git("config", key, value)
        partial.rename(self.dir)

    def _rules_of(self, base: str, name: str) -> Path:
        return self.dir / "rules" / f"{base}{name}"

    def import_upstream(self, pin: upstream.Pin, tarball: Path | None = None) -> str:
        """A commit that holds this PostgreSQL.  The caller holds the lock."""
        if not self.dir.exists():
            self._create()
        if found := self._find_import(pin):
            return found
        host.require(host.UNPACK)
        tarball = tarball or upstream.fetch(pin)
        say(f"==> Unpacking PostgreSQL {pin.version}")
        scratch = self.dir / "unpack"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        Runner().output(["tar", "-xf", tarball, "--no-same-owner", "--strip-components=1", "-C", scratch])
        with Git(self.git.runner.within(scratch)).with_env(GIT_WORK_TREE=scratch).scratch_index() as git:
            # One pack: thousands of loose objects are slow to write, and set off git's automatic gc.
            git("-c", "core.bigFileThreshold=1", "-c", "pack.compression=1", "add", "--force", "--all")
            git("rm", "--quiet", "-r", "--cached", "--ignore-unmatch", "--", *LEFT_OUT)
            tree = git("write-tree")
        found = series.commit(self.git, tree, f"PostgreSQL {pin.version}\n", *NOBODY)
        for name in LEFT_OUT[:2]:
            write_atomically(self._rules_of(found, name), read_if_present(scratch / name).encode())
        shutil.rmtree(scratch)
        self.git("update-ref", f"{IMPORTS}/{pin.digest}", found)
        return found

    def _write_rules(self, base: str) -> None:
        """Make each repository blind to the other's files.  Files that we add are visible to both."""
        products = self._rules_of(base, ".gitignore").read_text() + "/build*/\n"
        top_level = "/*\n" + "".join(f"!/{folder}\n" for folder in SOURCE_FOLDERS)
        write_atomically(self.dir / "info" / "exclude", (top_level + products).encode())
        attributes = self._rules_of(base, ".gitattributes").read_text()
        write_atomically(self.dir / "info" / "attributes", attributes.encode())

        exclude = Path(self.outer("rev-parse", "--path-format=absolute", "--git-path", "info/exclude"))
        users = re.sub(f"(?s){BEGIN}.*{END}", "", read_if_present(exclude)).rstrip("\n")
        theirs = "".join("/" + re.sub(r"[][*?\\]", r"\\\g<0>", path) + "\n" for path in self.git.files(base))
        write_atomically(exclude, f"{users}\n{BEGIN}{theirs}{products}{END}".encode())

    def find_stale_files(self, old_tree: str | None, new_tree: str, base: str) -> list[str]:
        """The files to update for the root to go from one tree to another.  Raises if any has edits."""
        old, new, theirs = (self.git.files(tree) for tree in (old_tree, new_tree, base))
        work = self._files_at_root(old.keys() | new.keys())
        stale, conflicts = [], []
        for path in sorted(old.keys() | new.keys()):
            if work.get(path) == new.get(path):
                continue
            if work.get(path) in (old.get(path), None):
                stale.append(path)
            elif old.get(path) != new.get(path) and path in theirs:
                conflicts.append(path)  # edits to the files that we add were merged by the outer git
        if conflicts:
            advice = (
                "./pgstack prepare --set-aside keeps them on a branch." if old_tree else "Move them away."
            )
            raise Failure(
                f"these files have edits that the update would overwrite:\n{listing(conflicts)}\n{advice}"
            )
        return stale

    def update_root(self, stale: list[str], new_tree: str) -> None:
        """Write or remove what find_stale_files() returned.  The two are safe to interrupt and run again."""
        new = self.git.files(new_tree)
        for path in stale:
            if path not in new:
                (ROOT / path).unlink()
                with contextlib.suppress(OSError):
                    os.removedirs((ROOT / path).parent)
        self._check_out(new_tree, [path for path in stale if path in new])

    def _files_at_root(self, paths: set[str]) -> Files:
        with self.git.scratch_index(self.dir / "index") as git:
            git("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_separated(paths))
            return git.files(git("write-tree"))

    def _check_out(self, tree: str, paths: list[str]) -> None:
        """Write files so that none is ever seen half-written, which would look like an edit."""
        with self.git.scratch_index() as git, tempfile.TemporaryDirectory(dir=self.dir) as scratch:
            git("read-tree", tree)
            git("checkout-index", f"--prefix={scratch}/", "-z", "--stdin", stdin=nul_separated(paths))
            for path in paths:
                (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(Path(scratch) / path, ROOT / path)

    def restore_missing(self) -> None:
        if missing := sorted(self._missing()):
            say(f"==> Restoring {len(missing)} missing files")
            self._check_out("HEAD", missing)
            self.refresh_index()

    def refresh_index(self) -> None:
        self.git.runner.attempt(["git", "update-index", "-q", "--refresh"])

    def save(self) -> None:
        """Write the stack's commits to patches/."""
        with self.lock():
            self._resume_release_change()
            selection = self._select_release(None, Policy.CURRENT)
            base = self.import_upstream(selection.pin)
            # Once the stack is rebased onto a new release, patches/ is behind it and may not apply.
            if base == self.git.resolve("upstream") or not self._stands_on(base):
                self._prepare(selection)
            self.require_no_rebase()
            if edited := self.edited_files():
                raise Failure(f"commit these edits first, with ./pgstack git commit:\n{listing(edited)}")
            pin = self.get_pin()
            old, saved = self.git("rev-parse", "HEAD"), series.read_all()
            found, tip = self.as_series(base, old)
            kept = series.keep_unedited(self.git, base, found, saved)
            # With its old line numbers, a hunk could match elsewhere once the other series are applied.
            with contextlib.suppress(Failure):
                if kept != found and self.apply_series(base, kept) == tip:
                    found = kept
            if found != saved:
                self._check_other_releases(pin, found)
            write_atomically(self.dir / "saving", f"{old} {tip}".encode())
            if base != self.git.resolve("upstream"):
                self.selection_file.unlink(missing_ok=True)
            self.write_out(found, tip, base)

    def apply_series(self, base: str, known: dict[str, series.Series]) -> str:
        return series.apply(self.git, base, list(known.values()), "in the stack", trailers=True)

    def as_series(self, base: str, head: str) -> tuple[dict[str, series.Series], str]:
        """The series that these commits make, checked, and the commit that those describe."""
        found = series.from_commits(self.git, base, head, series.read_all())
        tip = self.apply_series(base, found)
        if differing := self.git.paths("diff", "--name-only", head, tip):
            raise Failure(f"the series give another result when applied in order:\n{listing(differing)}")
        return found, tip

    def find_apply_error(self, pin: upstream.Pin, known: dict[str, series.Series]) -> str | None:
        """Why the series do not apply to `pin`, if so.  Uses no network.  The caller holds the lock."""
        if not self._is_local(pin):
            say(
                f"The patches were not checked against PostgreSQL {pin.version}, whose tarball is not cached."
            )
            return None
        base = self.import_upstream(pin, upstream.find_local_tarball(pin))
        try:
            series.check_applies(self.git, base, known)
        except Failure as failure:
            return f"on PostgreSQL {pin.version}, {failure}"
        return None

    def _check_other_releases(self, current: upstream.Pin, known: dict[str, series.Series]) -> None:
        for pin in upstream.read_pins():
            if pin != current and (error := self.find_apply_error(pin, known)):
                raise Failure(
                    f"{error}\nMove the hunk to lines that are the same in {current.version} and "
                    f"{pin.version}, or remove one of the two from upstream.toml."
                )

    def write_out(self, found: dict[str, series.Series], tip: str, base: str) -> None:
        """The root holds `tip` already."""
        for one in found.values():
            series.write(one)
        self._write_rules(base)
        self._move_to(tip, base)
        self.outer("add", "--intent-to-add", "--", "patches", *self.added_files())
        adopted = self.git.files(base).keys() & self.outer.paths("ls-files", "--", *SOURCE_FOLDERS)
        self.outer("update-index", "--force-remove", "-z", "--stdin", stdin=nul_separated(adopted))
        counts = ", ".join(f"{one.name} {len(one.patches)}" for one in found.values())
        say(f"Saved ({counts}).  Now commit patches/ and the added files with git.")

    def check_saved(self) -> None:
        """Raise unless the series apply to each local release, and add exactly the files that are tracked."""
        known, base = series.read_all(), self.git("rev-parse", "upstream")
        series.check_applies(self.git, base, known)
        with self.lock():
            self._check_other_releases(self.get_pin(), known)
        theirs = self.git.files(base)
        patched = {path: blob for path, blob in self.git.files(SAVED).items() if path not in theirs}
        tracked = set(self.outer.paths("ls-files", "--", *SOURCE_FOLDERS))
        work = self._files_at_root(tracked)
        wrong = [
            path
            for path in sorted(tracked | patched.keys())
            if path in theirs or (work.get(path) if path in tracked else None) != patched.get(path)
        ]
        if wrong:
            raise Failure(f"patches/ and the tracked files disagree; run ./pgstack save:\n{listing(wrong)}")
