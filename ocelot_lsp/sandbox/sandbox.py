"""Starts a program with a scratch folder, a fixed environment, and no way to reach the rest of the machine."""

import re
import tempfile
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cached_property
from pathlib import Path

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import Child, Finished
from ocelot_lsp.project.environment import library_folders, library_path
from ocelot_lsp.project.project import Project
from ocelot_lsp.sandbox.support import Support, build_support
from ocelot_lsp.sandbox.system_calls import system_calls_of

_OF_THE_SYSTEM = ("/usr", "/lib", "/lib64", "/bin", "/nix/store", "/etc/ld.so.cache", "/etc/ld.so.preload")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_STOPPED = re.compile(r"^ocelot: stopped (.*)$", re.MULTILINE)
_RUN_PATH = re.compile(r"-rpath[,=]([^,]+)")


class ProgramRole(IntEnum):
    """What a confined program is, as in `enum role` of launcher/launcher.h."""

    WORKER = 0
    FORK_SERVER = 1
    SUITE = 2


class Confinement:
    """What the programs of one project may do. `allowed` are the functions that the user lets really happen."""

    def __init__(self, project: Project, allowed: Collection[str], scratch: Path) -> None:
        self.project = project
        self.allowed = allowed
        self.scratch = scratch
        self._lock = threading.Lock()
        self._support: Support | None = None

    def support(self) -> Support:
        """Build the launcher when it is first needed."""
        with self._lock:
            self._support = self._support or build_support(self.project.compiler, self.scratch)
            return self._support

    @cached_property
    def options(self) -> list[str]:
        """The launcher's options that are the same for every program."""
        readable = dict.fromkeys([*_OF_THE_SYSTEM, *_DEVICES, *map(str, self._folders_of_project())])
        return [*(f"-r{path}" for path in readable), *(f"-a{call}" for call in system_calls_of(self.allowed))]

    def _folders_of_project(self) -> Iterator[str | Path]:
        project = self.project
        yield project.root
        yield from project.flags.paths
        yield from library_folders()
        for folders in _RUN_PATH.findall(",".join(project.flags.words())):
            yield from folders.split(":")
        installation = Path(project.compiler.command[0]).resolve().parent.parent  # it has the sanitizers' libraries
        yield from (installation / "lib", installation / "lib64")


class Sandbox:
    """A scratch folder with an empty home. Programs that run in the same one find each other's files."""

    def __init__(self, confinement: Confinement, *more_own: Path) -> None:
        """Ocelot's parts of the program keep their files in `own`, and may also write in `more_own`."""
        self._confinement = confinement
        top = Path(tempfile.mkdtemp(dir=confinement.scratch))
        # The strict worker also runs in the second folder, which shows the results that hold the folder's path.
        self._work, second, home, self.own = top / "work", top / "second/folder", top / "home", top / "own"
        for folder in self._work, second, home, self.own:
            folder.mkdir(parents=True)
        self._options = [f"-w{self._work}", f"-w{second}", f"-w{home}", *(f"-o{own}" for own in (self.own, *more_own))]
        self._environment = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(home),
            "TMPDIR": str(self._work),
            "TEMP": str(self.own),  # Check passes its messages through a file there
            "LC_ALL": "C",
            "TZ": "UTC0",
            **library_path(confinement.project.flags),
        }

    def start(
        self, command: Sequence[str | Path], role: ProgramRole, env: Mapping[str, str], descriptors: Sequence[int] = ()
    ) -> Child:
        """Start a confined program.

        A worker is given `descriptors`. The first is that of its shared memory, which begins with the tally.
        """
        options = [*self._confinement.options, *self._options, f"-r{command[0]}", f"-k{role:d}"]
        if descriptors:
            options.append(f"-t{descriptors[0]}")
        return Child(
            [self._confinement.support().launcher, *options, "--", *command],
            cwd=self._work,
            env={**self._environment, **env},
            inherits=False,
            keep_fds=descriptors,
            piped=not descriptors,
        )

    def run(self, program: Path, env: Mapping[str, str], observer: Observer, seconds: float = 600) -> Finished:
        with self.start([program], ProgramRole.SUITE, env) as child:
            return child.finish(observer=observer, seconds=seconds)


def stopped_calls(errors: str) -> list[str]:
    """Return the calls that were stopped, given what a confined program wrote to stderr."""
    return _STOPPED.findall(errors)
