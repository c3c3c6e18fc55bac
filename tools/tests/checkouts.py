"""A made-up upstream, and checkouts of this project that are pinned to it."""

import hashlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import time
import tomllib
from pathlib import Path

REAL_ROOT = Path(__file__).resolve().parents[2]
# Only a hang gets this far.
PATIENCE = 1800

MESON_BUILD = """project('postgresql')
check = find_program('src/check.sh')
custom_target('compile', input: 'src/main.c', output: 'main', command: [check, '@INPUT@'],
              capture: true, build_by_default: true)
run_target('testprep', command: ['true'])
install_data('src/main.c', 'src/other.c', install_dir: 'share')
install_data('src/check.sh', install_dir: 'bin', rename: 'postgres')
built = configure_file(input: 'src/built.in', output: 'built', configuration: {
  'prefix': get_option('prefix'), 'llvm': get_option('llvm').enabled().to_string()})
install_data(built, install_dir: 'share')
subdir('doc/src/sgml')
test('tmp_install', find_program('true'), suite: 'setup')
foreach one : [
  ['regress', 'regress', 'src/test/regress/sql/a.sql'],
  ['isolation', 'isolation', 'src/test/isolation/specs/a.spec'],
  ['recovery', '001_a', 'src/test/recovery/t/001_a.pl'],
  ['recovery', '002_b', 'src/test/recovery/t/002_b.pl'],
  ['plpgsql', 'regress', 'src/pl/plpgsql/src/sql/a.sql'],
]
  test(one[0] + '/' + one[1], check, args: files(one[2]), suite: one[0])
endforeach
add_test_setup('tmp_install', is_default: true)
"""
FEATURES = ("icu", "libxml", "lz4", "readline", "zlib", "zstd", "tap_tests", "llvm", "docs")
OPTIONS = dict.fromkeys(FEATURES, "feature") | {"ssl": "string", "uuid": "string"}
OPTIONS |= {"cassert": "boolean", "injection_points": "boolean"}
# Stands in for the compiler and for each test.  A word in the file decides the outcome.
CHECK = """#!/bin/sh
if grep -q BROKEN "$1"; then echo "error: ${1##*/} is broken" >&2; exit 1; fi
if grep -q SKIP "$1"; then exit 77; fi
"""
MANUAL = """custom_target('xml', input: 'postgres.sgml', output: 'postgres-full.xml',
              command: [check, '@INPUT@'], capture: true)
alias_target('html', custom_target('pages', input: 'stylesheet.xsl', output: 'pages',
             command: [check, '@INPUT@'], capture: true))
"""
# make builds the files that src/objects lists.  Its check-world fails if the series beta is there.
CONFIGURE = """#!/bin/sh
PACKAGE_VERSION='1.0'
echo 'world-bin: $(addprefix ../source/src/,$(shell cat ../source/src/objects))' >Makefile
echo "check-world: ; echo $*" '$$PG_TEST_EXTRA; ! grep beta ../source/src/main.c' >>Makefile
"""
PGINDENT = """for (grep { -f } @ARGV) { die "$_ is untidy\\n" if `cat $_` =~ /UNTIDY/ }\n"""
MAIN = "".join(f"line {number}\n" for number in range(1, 41))
UPSTREAM = {
    ".gitattributes": "*.c whitespace=trailing-space\n",
    ".github/SECURITY.md": "upstream's\n",
    ".gitignore": "*.o\n",
    "COPYRIGHT": "upstream's copyright\n",
    "README.md": "upstream's\n",
    "doc/src/sgml/meson.build": MANUAL,
    "doc/src/sgml/postgres.sgml": "",
    "doc/src/sgml/stylesheet.xsl": "",
    "src/built.in": "@prefix@ llvm=@llvm@",
    "src/tools/pgindent/pgindent": PGINDENT,
    "configure": CONFIGURE,
    "meson.build": MESON_BUILD,
    "meson_options.txt": "".join(f"option('{name}', type: '{kind}')\n" for name, kind in OPTIONS.items()),
    "src/check.sh": CHECK,
    "src/main.c": MAIN,
    "src/objects": "main.c\n",
    "src/other.c": "other\n",
    "src/windows.bat": "one\r\ntwo\r\n",
    "src/pl/plpgsql/src/sql/a.sql": "",
    "src/test/isolation/specs/a.spec": "",
    "src/test/recovery/t/001_a.pl": "",
    "src/test/recovery/t/002_b.pl": "",
    "src/test/regress/sql/a.sql": "",
}
ADDED = "src/test/added.out"
ADDED_TEXT = " column \n--------\n \n\n"


def write_tarball(path, files):
    with tarfile.open(path, "w:bz2") as tarball:
        for name, text in files.items():
            member = tarfile.TarInfo(f"postgresql/{name}")
            member.size, member.mode = len(text), 0o755 if text.startswith("#!") else 0o644
            tarball.addfile(member, io.BytesIO(text.encode()))
    return path


def next_release(changes, version="1.1"):
    return UPSTREAM | {"configure": UPSTREAM["configure"].replace("1.0", version)} | changes


def upstream_clone(folder, files):
    """A git repository whose master holds these files."""
    clone = Checkout(folder / "postgres clone", bare_environment(folder))
    for name, text in files.items():
        clone.write(name, text)
        (clone.root / name).chmod(0o755 if text.startswith("#!") else 0o644)
    clone.git("init --initial-branch=master")
    clone.commit_outer()
    return clone


def stall_git(checkout, word):
    """Make the git command that has this word say so through a pipe, and wait for an answer."""
    pipe = checkout.root.parent / "pipe"
    os.mkfifo(pipe)
    stall = f'case "$*" in *{word}*) echo > {pipe}; read answer < {pipe};; esac'
    checkout.put_on_path("git", f'{stall}\nexec {shutil.which("git")} "$@"')
    return pipe


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def read_until(stream, text):
    assert any(text in line for line in iter(stream.readline, "")), f"it ended without saying {text!r}"


def finish(child, status=0):
    out, err = child.communicate(timeout=PATIENCE)
    assert child.returncode == status, out + err
    assert "Traceback" not in err, err
    return subprocess.CompletedProcess(child.args, status, out, err)


CHECK_SAVED = """import sys; sys.path.insert(0, "tools")
from pgstack import cli, stack
sys.exit(cli.guarded(stack.Stack().check_saved))"""


def check_saved(checkout, status):
    return checkout.run(f"{sys.executable} -c '{CHECK_SAVED}'", status).stderr


class Checkout:
    """Commands are written as in a shell.  Each must exit with `status`."""

    def __init__(self, root, env):
        self.root = root
        self.env = dict(env)

    def spawn(self, command):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            shlex.split(command), cwd=self.root, env=self.env, text=True, start_new_session=True, **pipes
        )

    def run(self, command, status=0):
        return finish(self.spawn(command), status)

    def pgstack(self, command, status=0):
        return self.run(f"./pgstack {command}", status)

    def refused(self, command):
        """Returns the message."""
        return self.pgstack(command, 1).stderr

    def git(self, command):
        return self.run(f"git {command}").stdout

    def stack(self, command):
        return self.pgstack(f"git {command}").stdout

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text.encode())

    def replace(self, path, old, new):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new, 1))

    def has(self, path):
        return (self.root / path).exists()

    def commit(self, subject, series=None):
        self.stack("add --all")
        self.stack(f"commit -m '{subject}'" + (f" --trailer Series:{series}" if series else ""))

    def publish(self):
        self.pgstack("save")
        self.commit_outer()

    def commit_outer(self):
        self.git("add --all")
        self.git("-c user.name=Outer -c user.email=outer@example.org commit -m Update")

    def pull(self, other):
        self.git(f"pull --ff-only {shlex.quote(str(other.root))} main")

    def subjects(self):
        return self.stack("log --reverse --format=%s upstream..").splitlines()

    def patches(self):
        folder = self.root / "patches"
        return {str(file.relative_to(folder)): file.read_text() for file in sorted(folder.glob("*/*.patch"))}

    def pin(self, version, tarball):
        self.pin_releases({version: tarball})

    def pin_releases(self, tarballs):
        """`tarballs` maps each version, newest first, to the file that is its URL."""
        tables = []
        for version, tarball in tarballs.items():
            sha256 = hashlib.sha256(tarball.read_bytes()).hexdigest()
            tables.append(
                f'[[release]]\nversion = "{version}"\nsha256 = "{sha256}"\nurl = "{tarball.as_uri()}"\n'
            )
        self.write("upstream.toml", "".join(tables))

    def list_releases(self):
        return [release["version"] for release in tomllib.loads(self.read("upstream.toml"))["release"]]

    def get_release(self):
        """The version that is unpacked at the root."""
        return re.search("PACKAGE_VERSION='(.*)'", self.read("configure"))[1]

    def pretend_installed(self, *programs):
        """The made-up upstream never runs these, so a test need not install them."""
        for name in programs:
            self.put_on_path(name, "exit 0")

    def put_on_path(self, name, script):
        folder = self.root.parent / "bin"
        folder.mkdir(exist_ok=True)
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        for path in (folder, folder / name):
            path.chmod(0o755)
        self.env["PATH"] = f"{folder}{os.pathsep}{self.env['PATH']}"


def bare_environment(folder):
    """No git identity or configuration, and none of the user's own pgstack folders."""
    env = {key: value for key, value in os.environ.items() if not re.match("GIT_|PG|XDG_|EMAIL$", key)}
    env |= {"GIT_CONFIG_GLOBAL": str(folder / "gitconfig"), "GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true"}
    return env | {"PGSTACK_CACHE": str(folder / "cache"), "PGSTACK_DATA": str(folder / "data")}
