"""The command line."""

import argparse
import os
import re
import shlex
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from . import (
    build,
    dist,
    export,
    host,
    indent,
    install,
    passthrough,
    rebase,
    sidetree,
    suites,
    testing,
    verify,
)
from .build import Build
from .files import ROOT
from .process import Failure, heeded, listing, say
from .releases import Policy
from .server import KeptServer
from .stack import Stack

Options = argparse.Namespace
# These take the rest of the command line as it is.
VERBATIM = ("git", "exec", "bench")


def _source(options: Options, policy: Policy = Policy.LAST_SELECTED) -> tuple[Stack, build.Source]:
    stack = Stack()
    if options.series is None and options.at is None:
        stack.prepare(options.release, policy)
        return stack, build.stock(stack) if getattr(options, "stock", False) else build.patched(stack)
    stack.prepare_saved(options.release)
    if options.series is not None:
        return stack, build.one_series(stack, options.series)
    return stack, build.at_patch(stack, options.at)


def _install(options: Options) -> Path:
    return Build(*_source(options), "debug" if options.debug else "").install()


def do_run(options: Options) -> int:
    """build and start a server, and open psql on it; arguments after -- go to psql"""
    prefix = _install(options)
    server = KeptServer(options.stock)
    with server.borrowed(prefix):
        return server.client().interactive([prefix / "bin" / "psql", *options.rest])


def do_start(options: Options) -> int:
    """build and start that server, and leave it running"""
    KeptServer(options.stock).leave_running(_install(options))
    say(f'To use it:  eval "$(./pgstack env{" --stock" if options.stock else ""})"; psql')
    return 0


def do_stop(options: Options) -> int:
    """stop that server; its data is kept"""
    server = KeptServer(options.stock)
    with server.lock():
        say(f"The {server.dir.name} server {'has stopped' if server.stop() else 'is not running'}.")
    KeptServer(not options.stock).announce()
    return 0


def do_env(options: Options) -> int:
    """print the shell variables that lead to that server and its programs"""
    server = KeptServer(options.stock)
    if not server.data.exists():
        raise Failure(f"there is no server yet; run ./pgstack start{' --stock' if options.stock else ''}")
    print(f'export PATH={shlex.quote(str(server.program("psql").parent))}:"$PATH"')
    for name, value in {**server.variables(), "PGDATA": str(server.data)}.items():
        print(f"export {name}={shlex.quote(value)}")
    return 0


def do_build(options: Options) -> int:
    """build an install with contrib and headers, and print its prefix"""
    print(_install(options))
    return 0


def do_test(options: Options) -> int:
    """run tests, with assertions and injection points on"""
    return testing.run(*_source(options), options.suites, options.world, options.long)


def do_bench(options: Options) -> int:
    """measure stock against patched; see bench --help, and add --llvm for the JIT cases"""
    python = host.python_tools()
    path = os.pathsep.join([str(ROOT / "tools"), str(ROOT)])
    os.execve(python, [str(python), "-m", "bench", *options.rest], {**os.environ, "PYTHONPATH": path})


def do_prepare(options: Options) -> int:
    """unpack PostgreSQL at the root and apply the patches, or bring the tree up to date"""
    Stack().prepare(options.release, Policy.NEWEST, options.set_aside)
    return 0


def do_git(options: Options) -> int:
    """run git on the stack: a commit for upstream, then one for each patch"""
    return passthrough.run_command(Stack(), ["git", *options.rest])


def do_exec(options: Options) -> int:
    """run any command with git pointed at the stack"""
    if not options.rest:
        raise Failure("exec needs a command, as in ./pgstack exec git grep SetLatch")
    return passthrough.run_command(Stack(), options.rest)


def do_indent(options: Options) -> int:
    """run pgindent on the C files that the stack changes"""
    stack, _ = _source(options)
    indent.run(stack)
    return 0


def do_save(options: Options) -> int:
    """write the stack's commits to patches/"""
    Stack().save()
    return 0


def do_status(options: Options) -> int:
    """list unsaved work, and exit with 1 if there is any"""
    stack = Stack()
    for stock in (False, True):
        KeptServer(stock).announce()
    stack.warn_if_outdated()
    if unsaved := stack.unsaved():
        print(f"Unsaved work:\n{listing(unsaved)}\nCommit it with ./pgstack git, then run ./pgstack save.")
        return 1
    print("The stack is saved." if stack.head() else "The tree is not prepared yet, so nothing is unsaved.")
    return 0


def do_export(options: Options) -> int:
    """write a series and its cover letter as mails for pgsql-hackers"""
    if options.resume:
        return sidetree.resume(Stack(), "export", options.resume, export.finish)
    if bool(options.onto) != bool(options.clone):
        raise Failure("--onto REF and --clone PATH, a git clone of PostgreSQL, go together")
    onto = (options.clone, options.onto) if options.onto else None
    return export.start(Stack(), options.name, options.version, onto, options.results, options.output)


def do_rebase(options: Options) -> int:
    """move the stack to another PostgreSQL: a release, a tarball, or a ref in a git clone"""
    if options.resume:
        return sidetree.resume(Stack(), "rebase", options.resume, rebase.finish)
    return rebase.start(Stack(), options.target, options.clone, options.sha256)


def do_verify(options: Options) -> int:
    """check that each patch applies, builds, is indented and passes its tests, and that the manual builds"""
    return verify.run(Stack(), options.patches, options.world, options.again)


def do_install(options: Options) -> int:
    """build an optimised PostgreSQL, with contrib and PGXS, and install it in a folder"""
    prefix = install.checked_prefix(options.prefix)
    install.run(*_source(options, Policy.NEWEST), prefix)
    return 0


def do_dist(options: Options) -> int:
    """make a source tarball, and a .deb that installs beside the distribution's PostgreSQL"""
    kinds = [options.kind] if options.kind else list(dist.KINDS)
    dist.run(*_source(options, Policy.NEWEST), kinds, options.output)
    return 0


def _matching(pattern: str, what: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise argparse.ArgumentTypeError(f"{text!r} is not {what}")
        return text.lower()

    return check


def _add_resumable(command: argparse.ArgumentParser, name: str, metavar: str, about: str) -> None:
    """Either the argument that starts the command, or a way on from a conflict."""
    either = command.add_mutually_exclusive_group(required=True)
    either.add_argument(name, nargs="?", metavar=metavar, help=about)
    for action, effect in sidetree.ACTIONS.items():
        either.add_argument(f"--{action}", dest="resume", action="store_const", const=action, help=effect)
    command.add_argument(
        "--clone", type=Path, metavar="PATH", help="a git clone of PostgreSQL, which has REF"
    )


def _add_export(command: argparse.ArgumentParser) -> None:
    _add_resumable(command, "name", "SERIES", "a series in patches/")
    add = command.add_argument
    number = _matching("[1-9][0-9]*", "a whole number above 0")
    add("-v", dest="version", type=number, default="1", metavar="N", help="the version (default: 1)")
    add("--onto", metavar="REF", help="first carry the series onto this ref, such as master")
    add(
        "--results",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="results of bench --steps; can be repeated (default: those of these patches in bench/results)",
    )
    add("--output", type=Path, metavar="DIR", help="where the files go (default: dist/SERIES-vN)")


def _add_rebase(command: argparse.ArgumentParser) -> None:
    _add_resumable(command, "target", "RELEASE, TARBALL or REF", "such as 18.8, or with --clone, master")
    sha256 = _matching("[0-9a-fA-F]{64}", "64 hexadecimal digits")
    command.add_argument(
        "--sha256", type=sha256, metavar="SUM", help="the checksum that the tarball must have"
    )


def _add_verify(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("patches", nargs="*", metavar="SERIES or PATCH", help="such as scan or notify/3 (default: all)")
    add("--world", action="store_true", help="run all of upstream's suites at each patch")
    add("--again", action="store_true", help="repeat the checks that have passed before")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./pgstack", description="PostgreSQL with this project's patches.")
    parser.set_defaults(series=None, at=None, release=None, llvm=False)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(action: Callable[[Options], int]) -> argparse.ArgumentParser:
        name = action.__name__.removeprefix("do_")
        command = commands.add_parser(name, help=action.__doc__, description=action.__doc__)
        command.set_defaults(action=action)
        return command

    served = [add(action) for action in (do_run, do_start, do_stop, do_env)]
    test, _, builds = add(do_test), add(do_bench), add(do_build)
    prepare = add(do_prepare)
    for action in (do_git, do_exec, do_indent, do_save, do_status):
        add(action)
    _add_export(add(do_export))
    _add_rebase(add(do_rebase))
    verifies, installs, dists = add(do_verify), add(do_install), add(do_dist)
    _add_verify(verifies)
    installs.add_argument("prefix", type=Path, metavar="PREFIX", help="such as /opt/postgresql")
    dists.add_argument("kind", nargs="?", choices=dist.KINDS, help="only this one")
    dists.add_argument("--output", type=Path, metavar="DIR", help="where the files go (default: dist)")
    for command in (*served[:2], builds, test, verifies, installs, dists):
        command.add_argument("--llvm", action="store_true", help="with JIT compilation")
    for command in (*served[:2], builds, test, prepare, installs, dists):
        command.add_argument(
            "--release", metavar="VERSION", help="use this release of those in upstream.toml"
        )

    for command in served:
        command.add_argument("--stock", action="store_true", help="unpatched PostgreSQL, with its own data")
    for command in (*served[:2], builds):
        command.add_argument("--debug", action="store_true", help="with assertions and debug information")
    for command in (builds, test):
        which = command.add_mutually_exclusive_group()
        if command is builds:
            which.add_argument("--stock", action="store_true", help="no patches")
        which.add_argument("--series", metavar="NAME", help="one series, with those that it requires")
        which.add_argument("--at", metavar="PATCH", help="one series up to a patch, such as notify/3")
    test.add_argument(
        "suites",
        nargs="*",
        metavar="SUITE or FILE",
        help=f"a series, a suite or test of meson's, a test's file, or one of {', '.join(suites.read_all())}",
    )
    test.add_argument("--world", action="store_true", help="add all of upstream's suites")
    test.add_argument(
        "--long", action="store_true", help="give the suites that can go on and on their full time"
    )
    prepare.add_argument("--set-aside", action="store_true", help="first move unsaved work to a branch")
    return parser


def _parse(args: list[str]) -> Options:
    rest: list[str] = []
    if args and args[0] in VERBATIM:
        args, rest = args[:1], args[2:] if args[1:2] == ["--"] else args[1:]
        if args == ["bench"] and "--llvm" in rest:
            return _parser().parse_args(
                args, Options(rest=[arg for arg in rest if arg != "--llvm"], llvm=True)
            )
    elif args[:1] == ["run"] and "--" in args:
        args, rest = args[: args.index("--")], args[args.index("--") + 1 :]
    return _parser().parse_args(args or ["--help"], Options(rest=rest))


def guarded(action: Callable[[], int]) -> int:
    """Run a command, so that a failure is a message and a signal still stops our servers."""
    for number in heeded(signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    if host.is_root():
        os.umask(0o022)  # the builder must be able to enter the folders that we make
    try:
        return action()
    except (Failure, OSError) as failure:
        say(f"pgstack: {failure}")
        return 1
    except KeyboardInterrupt:
        say("pgstack: interrupted; run the command again to carry on")
        return 130


def main() -> int:
    options = _parse(sys.argv[1:])
    if options.llvm:
        os.environ[build.WITH_LLVM] = "1"  # which reaches the benchmarks' builds too
    return guarded(lambda: int(options.action(options)))
