"""Reading from a git repository of PostgreSQL, which is never changed."""

import tempfile
from pathlib import Path

from .git import git_in
from .process import Failure, say


def find_commit(clone: Path, ref: str) -> str | None:
    """The commit that `ref` names, if any.  Raises if `clone` is not a repository."""
    # Without a ceiling, git would take any folder inside some other repository for that one.
    git = git_in(clone).with_env(GIT_CEILING_DIRECTORIES=clone.resolve().parent)
    if not clone.is_dir():
        raise Failure(f"{clone} is not a git clone: there is no such folder")
    if (probe := git.runner.attempt(["git", "rev-parse"])).returncode:
        raise Failure(f"{clone} is not a git clone that can be read:\n{probe.stderr.decode().rstrip()}")
    return None if ref.startswith("-") else git.resolve(f"{ref}^{{commit}}")


def resolve(clone: Path, ref: str) -> str:
    """The commit that a ref names."""
    if not (commit := find_commit(clone, ref)):
        raise Failure(f"{clone} has no branch, tag or commit {ref!r}")
    return commit


def list_commits(clone: Path, old_ref: str, new_ref: str, paths: list[str]) -> list[tuple[str, list[str]]]:
    """The commits in old_ref..new_ref that touch `paths`, oldest first: id and subject, and those paths."""
    git, revisions = git_in(clone), f"{resolve(clone, old_ref)}..{resolve(clone, new_ref)}"
    if git("rev-parse", "--is-shallow-repository") == "true":
        raise Failure(f"{clone} is a shallow clone, whose history is incomplete")
    if not paths:
        return []
    options = ["--reverse", "--no-show-signature", "--no-renames", "--name-only", "--abbrev=12"]
    log = git("--literal-pathspecs", "log", *options, "--format=%x00%h %s", revisions, "--", *paths)
    entries = (list(filter(None, entry.splitlines())) for entry in log.split("\0")[1:])
    return [(title, touched) for title, *touched in entries]


def archive(repository: str, commit: str) -> bytes:
    """A commit as a tar file.  `repository` is a path or a URL."""
    command = ["-c", "core.autocrlf=false", "archive", "--format=tar", "--prefix=postgresql/", commit]
    if Path(repository).is_dir():
        resolve(Path(repository), commit)
        return git_in(Path(repository)).raw(*command)
    say(f"==> Fetching commit {commit[:12]} from {repository}")
    with tempfile.TemporaryDirectory(prefix="pgstack-") as scratch:
        git = git_in(Path(scratch))
        git("init", "--quiet", "--bare")
        git("fetch", "--quiet", "--depth=1", "--", repository, commit)
        return git.raw(*command)
