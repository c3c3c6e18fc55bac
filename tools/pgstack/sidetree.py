"""The linked work tree in which commits are replayed, so that the root can stay at the stack's tip.

"rebase" and "export" each run a job there, which can stop at a conflict and be taken up by a later run.
"""

import dataclasses
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .files import write_atomically
from .git import NOBODY, Git
from .process import Failure, listing, say
from .series import Series
from .stack import Stack

ACTIONS = {
    "continue": "go on, once a conflict is resolved",
    "skip": "go on without the patch that conflicts",
    "abort": "give up, leaving all as it was",
}


@dataclass
class Job:
    command: str
    # The commits to replay, in order, and the patch file that each came from.
    picks: dict[str, str]
    onto: str
    # How messages name `onto`.
    where: str
    # What the command needs in order to finish.
    details: dict[str, Any]
    # The command has begun to change the checkout, and must be completed.
    finishing: bool = False

    def store(self, stack: Stack) -> None:
        write_atomically(stack.job_file, json.dumps(dataclasses.asdict(self)).encode())


# Gets the last of the replayed commits.
Finish = Callable[[Stack, Job, str], None]


def picks_of(git: Git, base: str, tip: str, applied: list[Series]) -> dict[str, str]:
    paths = [one.path_of(patch) for one in applied for patch in one.patches]
    return dict(zip(git.commits(base, tip), paths, strict=True))


def create(stack: Stack, start: str, job: Job | None = None) -> None:
    partial = stack.side_tree.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    stack.job_file.unlink(missing_ok=True)
    stack.git("worktree", "prune")
    stack.git("worktree", "add", "--quiet", "--force", "--detach", partial, start)
    if job:
        job.store(stack)
    stack.git("worktree", "move", partial, stack.side_tree)


def remove(stack: Stack) -> None:
    stack.git("worktree", "remove", "--force", stack.side_tree)
    stack.job_file.unlink(missing_ok=True)


def has_job(stack: Stack) -> bool:
    return stack.side_tree.exists() and stack.job_file.exists()


def is_rebasing(side: Git) -> bool:
    state = Path(side("rev-parse", "--absolute-git-dir"))
    return (state / "rebase-merge").exists() or (state / "rebase-apply").exists()


def _side(stack: Stack) -> Git:
    return stack.plain_git(stack.side_tree).signed(*NOBODY).with_env(GIT_EDITOR="true")


def _unmerged(side: Git) -> list[str]:
    return side.paths("diff", "--name-only", "--diff-filter=U")


def _conflict(stack: Stack, job: Job, files: list[str]) -> Failure:
    side = _side(stack)
    stopped = side.resolve("REBASE_HEAD") or "HEAD"
    return Failure(
        f"{job.picks.get(stopped) or side.show(stopped, '%s')} conflicts with {job.where}, in:\n"
        f"{listing(files, 99)}\n"
        f"Edit the files in {stack.side_tree}, and mark each with ./pgstack git add FILE.\n"
        f"Then run ./pgstack {job.command} --continue; or --skip to drop the patch, or --abort."
    )


def _git_rebase(stack: Stack, job: Job, side: Git, *args: str) -> None:
    try:
        side("rebase", *args)
    except Failure as failure:
        if files := _unmerged(side):
            raise _conflict(stack, job, files) from None
        raise Failure(f"{failure}\nThen run ./pgstack {job.command} --continue, or --abort.") from None


def _commit_resolution(stack: Stack, job: Job, side: Git) -> None:
    staged = side.paths("diff", "--cached", "--name-only")
    markers = ["git", "grep", "--cached", "-l", "-E", "^(<{7,}|>{7,}) ", "--", *staged]
    marked = side.runner.attempt(markers).stdout.decode().splitlines() if staged else []
    if files := sorted({*side.paths("diff", "--name-only"), *marked}):
        raise _conflict(stack, job, files)
    if staged and side.resolve("REBASE_HEAD"):
        # Left to itself, git would drop the lines of the message that start with "#".
        side("commit", "--quiet", "--cleanup=verbatim", "--reuse-message=REBASE_HEAD")


def _replay(stack: Stack, job: Job, skip: bool) -> str:
    side = _side(stack)
    if is_rebasing(side):
        if not skip:
            _commit_resolution(stack, job, side)
        _git_rebase(stack, job, side, "--skip" if skip else "--continue")
    elif job.picks and side("rev-parse", "HEAD") == list(job.picks)[-1]:
        todo = stack.dir / "todo"
        todo.write_text("".join(f"pick {commit}\n" for commit in job.picks))
        side = side.with_env(GIT_SEQUENCE_EDITOR='cp "$PGSTACK_TODO"', PGSTACK_TODO=todo)
        _git_rebase(stack, job, side, "--interactive", "--empty=drop", "--onto", job.onto, "upstream")
    if left := side.paths("status", "--porcelain"):
        raise Failure(f"commit or remove these in {stack.side_tree}, then --continue:\n{listing(left)}")
    return side("rev-parse", "HEAD")


def _carry_out(stack: Stack, job: Job, finish: Finish, skip: bool = False) -> int:
    tip = _replay(stack, job, skip)
    try:
        finish(stack, job, tip)
    except Failure as failure:
        raise Failure(
            f"{failure}\nThe result so far is in {stack.side_tree}, where ./pgstack git now works.\n"
            f"Run ./pgstack {job.command} --continue to try again, or --abort."
        ) from None
    kept = {stack.git.show(commit, "%s") for commit in stack.git.commits(job.onto, tip)}
    if dropped := [path for commit, path in job.picks.items() if stack.git.show(commit, "%s") not in kept]:
        say(f"Dropped, as skipped or already in {job.where}:\n{listing(dropped, 99)}")
    remove(stack)
    return 0


def start(stack: Stack, job: Job, finish: Finish) -> int:
    """The caller holds the lock, and has seen that no rebase is under way."""
    say(f"==> Carrying {len(job.picks)} patches onto {job.where}")
    create(stack, [job.onto, *job.picks][-1], job)
    return _carry_out(stack, job, finish)


def _abort(stack: Stack, job: Job) -> int:
    if job.finishing:
        raise Failure(f"the checkout is partly updated; run ./pgstack {job.command} --continue")
    side = _side(stack)
    with side.scratch_index() as git:
        git("read-tree", "HEAD")
        git("add", "--all")
        work = git("commit-tree", "-p", "HEAD", "-m", "The files at the abort", git("write-tree"))
    branch = f"aborted-{job.command}-{work[:8]}"
    stack.git("branch", "--force", branch, work)
    remove(stack)
    say(f"Nothing has changed.  What was resolved so far is on the stack's branch {branch}")
    return 0


def resume(stack: Stack, command: str, action: str, finish: Finish) -> int:
    with stack.lock():
        job = Job(**json.loads(stack.job_file.read_text())) if has_job(stack) else None
        if not job or job.command != command:
            stack.require_no_rebase()
            raise Failure(f"no {command} is under way")
        return _abort(stack, job) if action == "abort" else _carry_out(stack, job, finish, action == "skip")
