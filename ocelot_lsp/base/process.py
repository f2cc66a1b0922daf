"""Child processes that never share our stdin or stdout and never outlive their call."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer, stop_if_cancelled
from ocelot_lsp.base.scratch import note_group

POLL_SECONDS = 0.05  # how soon a waiting call notices cancellation

# These variables are meant for the user's own runs, and would pick other tests or report them in another way.
_OF_TEST_RUNS = ("CK_", "CMOCKA_")


@dataclass(frozen=True)
class Finished:
    status: int
    output: bytes
    errors: str

    @property
    def complaint(self) -> str:
        """The first line of the error stream that says what went wrong."""
        lines = self.errors.strip().splitlines() or [f"exit status {self.status}"]
        telling = re.compile(r"error\b|undefined (reference|symbol)|cannot find|multiple definition")
        return next((line for line in lines if telling.search(line)), lines[-1]).strip()


class Child:
    """A started program, in a process group of its own. Leaving the `with` block ends the group.

    `cwd` is a scratch folder. Unless it `inherits` Ocelot's environment, `env` is all that it gets.
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        keep_fds: Sequence[int] = (),
        piped: bool = True,
        inherits: bool = True,
    ) -> None:
        self._name = Path(command[0]).name
        temporary = {"TMPDIR": str(cwd)} if cwd else {}  # a compiler that is killed leaves its files behind
        inherited = {
            name: value for name, value in os.environ.items() if inherits and not name.startswith(_OF_TEST_RUNS)
        }
        stream = subprocess.PIPE if piped else subprocess.DEVNULL
        try:
            self._process = subprocess.Popen(
                command,
                cwd=cwd,
                env={**inherited, "LC_ALL": "C", **temporary, **(env or {})},  # we read the tools' messages
                stdin=stream,
                stdout=stream,
                stderr=stream,
                pass_fds=keep_fds,
                start_new_session=True,
            )
        except OSError as error:
            raise OcelotError(f"Cannot run {command[0]}: {error.strerror}. Check that it is installed.") from None
        self._is_noted = True
        note_group(self._process.pid, running=True)

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def close(self, *, after: float = 0) -> None:
        """`after` is how many seconds it has to end by itself."""
        if after:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(after)
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        if self._is_noted:
            self._is_noted = False
            note_group(self._process.pid, running=False)
        self._process.__exit__(None, None, None)

    def finish(self, data: bytes = b"", *, observer: Observer | None = None, seconds: float = 600) -> Finished:
        """Send `data`, and wait for the end."""
        deadline = time.monotonic() + seconds
        if self._process.stdin:
            with suppress(BrokenPipeError), self._process.stdin as stdin:
                stdin.write(data)
            self._process.stdin = None
        while time.monotonic() < deadline:
            stop_if_cancelled(observer)
            with suppress(subprocess.TimeoutExpired):
                output, errors = self._process.communicate(timeout=POLL_SECONDS)
                return Finished(self._process.returncode, output, errors.decode(errors="replace"))
        raise OcelotError(f"{self._name} gave no answer in {seconds:.0f} s, and was stopped.")


def cores() -> int:
    return len(os.sched_getaffinity(0))


def resident_bytes() -> int:
    """Return the memory that this process holds now."""
    return int(Path("/proc/self/statm").read_bytes().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def start_own_module(name: str, *arguments: str, env: Mapping[str, str] | None = None) -> tuple[Child, socket.socket]:
    """Start a module of Ocelot's, and return it with a socket to it. Its first argument is the number of its end."""
    path = os.pathsep.join(filter(None, (os.environ.get("PYTHONPATH"), str(Path(__file__).parents[2]))))
    ours, theirs = socket.socketpair()
    with theirs:
        # -P keeps the user's working folder, which may hold Python files of any name, off the import path.
        command = [sys.executable, "-P", "-m", name, str(theirs.fileno()), *arguments]
        return Child(command, env={"PYTHONPATH": path, **(env or {})}, keep_fds=[theirs.fileno()], piped=False), ours


def run(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    observer: Observer | None = None,
    seconds: float = 600,
) -> Finished:
    with Child(command, cwd=cwd, env=env) as child:
        return child.finish(observer=observer, seconds=seconds)
