"""Builds with configure and make."""

import os
import shutil
from pathlib import Path

from . import host
from .build import Build
from .files import read_if_present
from .process import Runner

MAKE = ["make", f"-j{os.cpu_count()}", "--output-sync", "COPT=-Werror"]


class MakeBuild(Build):
    """The flavour's options are for configure."""

    @property
    def in_objects(self) -> Runner:
        return self.runner.within(self.objects)

    def _options(self) -> list[str]:
        return [*self.flavour.options, "--enable-depend", f"CC=ccache {os.environ.get('CC', 'cc')}"]

    def _can_follow(self, earlier: str) -> bool:
        """make does not notice that a file is gone, and only configure adds folders to the build."""
        git = self.stack.git
        if not git.resolve(f"{earlier}^{{tree}}"):
            return False
        diff = ["diff-tree", "-r", "--name-only", earlier, self.tree]
        return not (
            git.paths(*diff, "--diff-filter=D")
            or git.paths(*diff, "--diff-filter=A", "--", "*/Makefile")
            or git.paths(*diff, "--", "configure")
        )

    def configure(self) -> None:
        """The caller holds the lock."""
        self.copy_source()
        stamp = self.objects / "pgstack-configuration"
        earlier, _, configuration = read_if_present(stamp).partition("\n")
        if configuration != self.configuration() or not self._can_follow(earlier):
            shutil.rmtree(self.objects, ignore_errors=True)
            host.make_builder_dir(self.objects)
            command = ["../source/configure", *self._options()]
            self.in_objects.step(f"Configuring {self.name}", command, self.log("configure"))
        stamp.write_text(f"{self.tree}\n{self.configuration()}")

    def compile(self, *targets: str) -> None:
        """With our test modules, which make leaves out of the world.  The caller holds the lock."""
        self.configure()
        log = self.log("build")
        self.in_objects.step(f"Building {self.name}", [*MAKE, "world-bin", *targets], log)
        for path in self.stack.changed_files(self.tree):
            if Path(path).match("src/test/modules/*/Makefile"):
                module = Path(path).parent
                self.in_objects.step(f"Building {module.name}", [*MAKE, "-C", module], log)
