"""./pgstack rebase: moving the stack, and then the pin, to another PostgreSQL."""

import dataclasses
import os
import re
from pathlib import Path

from . import clones, releases, series, sidetree, targets, upstream
from .process import Failure, listing, say, uninterrupted
from .releases import Policy, Selection
from .sidetree import Job
from .stack import SAVED, Stack
from .upstream import Pin


def _require_saved(stack: Stack) -> None:
    changes = [f"edited: {path}" for path in stack.edited_files()]
    if stack.head() != stack.git.resolve(SAVED):
        changes.append("the stack's commits differ from patches/")
    if changes:
        raise Failure(f"first commit this with ./pgstack git, and run ./pgstack save:\n{listing(changes)}")


def _get_ref(pin: Pin) -> str:
    """The pinned commit, or the release's tag, such as REL_18_7 or REL_19_BETA1."""
    return pin.commit or "REL_" + re.sub(r"\.|(?=beta|rc)", "_", pin.version).upper()


def _print_upstream_commits(stack: Stack, old: Pin, new: Pin, clone: Path | None) -> None:
    """A patch can apply cleanly and still be wrong after upstream changes the code around it."""
    location = str(clone or os.environ.get("PGSTACK_CLONE") or (old.url if old.commit else ""))
    if not location:
        say("To list upstream's commits that touch patched files, give --clone PATH or set PGSTACK_CLONE.")
        return
    paths = stack.git.paths("diff", "--name-only", "--no-renames", "upstream", "HEAD")
    try:
        repository = Path.from_uri(location) if location.startswith("file:") else Path(location)
        commits = clones.list_commits(repository, _get_ref(old), _get_ref(new), paths)
    except (Failure, ValueError) as error:
        say(f"Cannot list upstream's commits that touch patched files: {error}")
        return
    say(f"==> Upstream commits in {_get_ref(old)}..{_get_ref(new)} that touch patched files: {len(commits)}")
    for title, touched in commits:
        print(f"{title}\n{listing(touched, len(touched))}", flush=True)


def _list_digests() -> list[str]:
    return [pin.digest for pin in upstream.read_pins()]


def start(stack: Stack, wanted: str, clone: Path | None, sha256: str | None) -> int:
    stack.require_no_rebase()
    pin, tarball = targets.find(wanted, clone, sha256 or "")
    stack.prepare(policy=Policy.CURRENT)
    with stack.lock():
        stack.require_no_rebase()
        _require_saved(stack)
        old = stack.get_pin()
        if pin.digest == old.digest:
            say(f"The stack is on that PostgreSQL {pin.version} already.")
            return 0
        _print_upstream_commits(stack, old, pin, clone)
        picks = sidetree.picks_of(stack.git, "upstream", "HEAD", list(series.read_all().values()))
        details = {"pin": dataclasses.asdict(pin), "old": stack.head(), "listed": _list_digests()}
        job = Job("rebase", picks, stack.import_upstream(pin, tarball), f"PostgreSQL {pin.version}", details)
        return sidetree.start(stack, job, finish)


def _require_unchanged(stack: Stack, job: Job) -> None:
    """The result must not overwrite what was edited or pulled while the rebase stood at a conflict."""
    if edited := stack.edited_files():
        raise Failure(f"these have changed at the root since the rebase began:\n{listing(edited)}")
    described = stack.apply_series(stack.git("rev-parse", "upstream"), series.read_all())
    if _list_digests() != job.details.get("listed") or not described == stack.head() == job.details["old"]:
        raise Failure("patches/ or upstream.toml has changed since the rebase began")


def _filter_older_releases(stack: Stack, new: Pin, found: dict[str, series.Series]) -> list[Pin]:
    """The releases that stay listed below `new`: its earlier minor releases, while the patches apply."""
    kept = []
    for pin in upstream.read_pins():
        if pin.digest == new.digest:
            continue
        is_earlier_minor = upstream.major(pin.version) == upstream.major(new.version) and (
            upstream.get_sort_key(pin.version) < upstream.get_sort_key(new.version)
        )
        if new.commit or pin.commit or not is_earlier_minor:
            say(f"Removing the earlier pin of PostgreSQL {pin.version} from upstream.toml.")
        elif error := stack.find_apply_error(pin, found):
            say(f"Removing {pin.version} from upstream.toml, because {error}")
        else:
            kept.append(pin)
    return kept


def finish(stack: Stack, job: Job, head: str) -> None:
    pin = Pin(**job.details["pin"])
    found, tip = stack.as_series(job.onto, head)
    if not job.finishing:
        _require_unchanged(stack, job)
    older = _filter_older_releases(stack, pin, found)
    stale = stack.find_stale_files(job.details["old"], tip, job.onto)
    with uninterrupted():
        dataclasses.replace(job, finishing=True).store(stack)
        stack.update_root(stale, tip)
        upstream.write_pins([pin, *older])
        stack.write_out(found, tip, job.onto)
        releases.write_selection(stack.selection_file, Selection(pin, is_explicit=True))
    say(f"The stack is on {job.where}.  Commit upstream.toml with it, after ./pgstack test --world.")
    if pin.url.startswith(("/", "file:")):
        say(f"upstream.toml names {pin.url}; change its url to one that others can reach.")
