"""Running the user's git, or any command, against the stack.

The root must stay at the stack's tip, or the outer repository would see our files as deleted.  So
a rebase happens in a linked work tree, and while it is under way commands go there.
"""

import re
from pathlib import Path

from . import sidetree
from .files import ROOT
from .git import Git
from .process import Failure, Runner, listing, say
from .stack import Stack

# Options of git itself that take a separate value.
_WITH_VALUE = ("-c", "-C", "--namespace", "--config-env")


def _subcommand(args: list[str]) -> tuple[str, list[str]]:
    position = 0
    while position < len(args) and args[position].startswith("-"):
        position += 2 if args[position] in _WITH_VALUE else 1
    return (args[position], args[position + 1 :]) if position < len(args) else ("", [])


def _refuse_destructive(name: str, args: list[str]) -> None:
    pattern = {"clean": r"-[a-zA-Z]*[xX].*", "stash": r"-[a-zA-Z]*a[a-zA-Z]*|--al?l?"}.get(name)
    for arg in args:
        if pattern and re.fullmatch(pattern, arg):
            raise Failure(f"git {name} {arg} would take the project's own files, which the stack ignores")


def _in_side_tree(stack: Stack) -> Runner:
    runner = stack.for_user()
    return runner if Path.cwd().is_relative_to(stack.side_tree) else runner.within(stack.side_tree)


def run_command(stack: Stack, command: list[str]) -> int:
    if not stack.head():
        stack.prepare()
    name, args = _subcommand(command[1:]) if Path(command[0]).name == "git" else ("", [])
    _refuse_destructive(name, args)
    if name == "rebase" and sidetree.has_job(stack):
        status = _in_side_tree(stack).interactive(command)
        say(f"To end what it began, run {stack.rebase_command()} --continue (or --abort).")
        return status
    if name == "rebase":
        with stack.lock():
            return _rebase(stack, command)
    if stack.side_tree.exists():
        return _in_side_tree(stack).interactive(command)
    runner = stack.for_user().with_env(GIT_DIR=stack.dir, GIT_WORK_TREE=ROOT)
    return (runner if Path.cwd().is_relative_to(ROOT) else runner.within(ROOT)).interactive(command)


def _open_side_tree(stack: Stack) -> None:
    stack.restore_missing()
    if edited := stack.edited_files():
        advice = "commit these edits before rebasing (or, after a git pull, run ./pgstack prepare)"
        raise Failure(f"{advice}:\n{listing(edited)}")
    sidetree.create(stack, "HEAD")


def _rebase(stack: Stack, command: list[str]) -> int:
    resumed = stack.side_tree.exists()
    if not resumed:
        _open_side_tree(stack)
    side = Git(_in_side_tree(stack))
    # Git may have finished its part earlier, when the root could not follow yet.
    only_ours = resumed and not sidetree.is_rebasing(side) and command[-1] in ("--continue", "--abort")
    status = 0 if only_ours else side.runner.interactive(command)

    again = "then run ./pgstack git rebase --continue (or --abort)."
    if sidetree.is_rebasing(side):
        say(f"The rebase has stopped.  Edit the files in {stack.side_tree}, where ./pgstack git now works,")
        say(again)
        return status
    if command[-1] != "--abort":
        if left := side.paths("status", "--porcelain"):
            raise Failure(f"commit or remove these in {stack.side_tree}:\n{listing(left)}\n{again}")
        stack.refresh_index()
        try:
            stack.git("reset", "--quiet", "--keep", side("rev-parse", "HEAD"))
        except Failure as failure:
            raise Failure(f"{failure}\nMove those edits out of {ROOT}, {again}") from None
    sidetree.remove(stack)
    return status
