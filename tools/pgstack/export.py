"""./pgstack export: a series as mails for pgsql-hackers."""

import re
import tempfile
import textwrap
from pathlib import Path

from . import gains, series, sidetree, targets
from .files import output_folder, write_atomically
from .process import Failure, say
from .series import Series
from .sidetree import Job
from .stack import Stack

# format-patch takes the letter from the description of a branch.
BRANCH = "pgstack-export"


def _author(stack: Stack) -> tuple[str, str, str]:
    """The user's name and address, and the time."""
    asked = stack.outer.runner.attempt(["git", "-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT"])
    if not (found := re.fullmatch(r"(.+) <(.+)> (.+)\n", asked.stdout.decode())):
        raise Failure("the mails need an author; set user.name and user.email with git config")
    return found[1], found[2], found[3]


def _letter(name: str) -> str:
    """The subject, a blank line, and the text."""
    path = series.PATCHES / name / "cover-letter.txt"
    try:
        found = re.fullmatch(r"Subject: *(\S.*\n\n(?s:.*\S.*))", path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise Failure(f"cannot read the cover letter, {path}: {error}") from None
    if not found:
        raise Failure(f"{path} must hold a Subject: line, a blank line, and the text")
    return found[1].rstrip()


def _require_unused(folder: Path, version: str) -> None:
    if any(folder.glob(f"v{version}-*.patch")):
        raise Failure(f"{folder} already holds v{version}; remove it, or give another -v or --output")


def _left_out(stack: Stack, applied: list[Series], picks: dict[str, str]) -> set[str]:
    """The commits that series.toml keeps from the mailing list."""
    subjects = {commit: stack.git.show(commit, "%s") for commit in picks}
    left_out = set()
    for one in applied:
        own = [commit for commit, path in picks.items() if path in map(one.path_of, one.patches)]
        for subject in one.not_exported:
            if not (matches := {commit for commit in own if subjects[commit] == subject}):
                raise Failure(f"{series.INDEX}: [{one.name}] has no patch with the subject {subject!r}")
            left_out |= matches
    return left_out


def start(
    stack: Stack,
    name: str,
    version: str,
    onto: tuple[Path, str] | None,
    results: list[Path],
    output: Path | None,
) -> int:
    stack.require_no_rebase()
    known = series.read_all()
    applied = [*series.required_by(name, known), known[name]]
    _author(stack)
    folder = output_folder(output, f"{name}-v{version}")
    _require_unused(folder, version)
    target = targets.in_clone(*onto) if onto else None
    stack.prepare_saved()

    with stack.lock():
        stack.require_no_rebase()
        git, pinned = stack.git, stack.get_pin()
        base = git("rev-parse", "upstream")
        tip = series.apply(git, base, applied, "to upstream alone", trailers=True)
        picks = sidetree.picks_of(git, base, tip, applied)
        own = list(picks)[len(picks) - len(known[name].patches) :]
        left_out = _left_out(stack, applied, picks)
        if left_out.issuperset(own):
            raise Failure(f"the series {name} has no patch to export")
        _letter(name)
        for commit in filter(left_out.__contains__, list(picks)):
            say(f"Leaving out {picks.pop(commit)}")
        runs = gains.find(name, [git.show(commit, "%T") for commit in own], results)

        pin = target[0] if target else pinned
        where = f"PostgreSQL {pin.version}" + (f" at commit {pin.commit[:12]}" if pin.commit else "")
        under = [one.name for one in applied[:-1]]
        details = {
            "series": name,
            "version": version,
            "folder": str(folder),
            "base": where + (f", on top of the series {' and '.join(under)}" if under else ""),
            "subjects": [git.show(commit, "%s") for commit in own],
            "runs": [str(run.file) for run in runs],
        }
        if left_out:
            where += ", with some patches left out"
        job = Job("export", picks, stack.import_upstream(*target) if target else base, where, details)
        return sidetree.start(stack, job, finish)


def _description(stack: Stack, job: Job, subjects: list[str]) -> str:
    name, saved = job.details["series"], job.details["subjects"]
    parts = [_letter(name)]
    runs = [gains.read(Path(file), name) for file in job.details["runs"]]
    if not runs:
        say(f"The letter has no table of gains; ./pgstack bench {name} --steps measures them.")
    elif not set(subjects) <= set(saved):
        say("The letter has no table of gains, as the patches are no longer those that were measured.")
    else:
        parts.append(gains.section(runs, list(map(saved.index, subjects)), stack.get_pin().version))
    parts.append(textwrap.fill(f"The patches apply to {job.details['base']}.", gains.WIDTH))
    return "\n\n\n".join(parts)


def finish(stack: Stack, job: Job, head: str) -> None:
    git, (author, email, now) = stack.git, _author(stack)
    name, version, folder = job.details["series"], job.details["version"], Path(job.details["folder"])
    _require_unused(folder, version)
    commits = git.commits(job.onto, head)
    first = [commit for commit in commits if name in series.TRAILER.findall(git.show(commit, "%B"))][:1]
    if not first:
        raise Failure(f"no patch of {name} is left to export")
    own = commits[commits.index(first[0]) :]
    base = tip = git("rev-parse", f"{own[0]}^")
    for commit in own:
        message = series.TRAILER.sub("", git.show(commit, "%B")).strip() + "\n"
        tip = series.commit(git, git.show(commit, "%T"), message, author, email, tip, now)

    description = _description(stack, job, [git.show(commit, "%s") for commit in own])
    git("branch", "--force", BRANCH, tip)
    with tempfile.TemporaryDirectory(prefix="pgstack-") as scratch:
        git.signed(author, email, now)(
            *("-c", f"branch.{BRANCH}.description={description}", "format-patch"),
            *("--cover-letter", "--cover-from-description=subject", f"--reroll-count={version}"),
            *("--abbrev=12", "--output-directory", scratch, f"{base}..{BRANCH}"),
        )
        for file in sorted(Path(scratch).iterdir()):
            write_atomically(folder / file.name, file.read_bytes())
            print(folder / file.name)
    git("branch", "--delete", "--force", BRANCH)
