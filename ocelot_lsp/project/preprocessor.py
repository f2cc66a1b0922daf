"""Runs `cc -E` within limits, since a few lines of macros can expand to more than any machine holds."""

import re
from collections.abc import Sequence
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import Finished, run
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.project.toolchain import Compiler

MAX_MEGABYTES = 48  # of output, and of messages
MAX_SECONDS = 8  # of processor time, so a busy machine gives the same answer
MAX_GIGABYTES = 2  # of memory

# A limit that is lower already stays. The shell counts memory in kilobytes, and files in blocks of 512 bytes.
_LIMITED = (
    f"{{ ulimit -c 0; ulimit -t {MAX_SECONDS}; ulimit -v {MAX_GIGABYTES << 20}; ulimit -f {MAX_MEGABYTES << 11}; }}"
    ' 2>/dev/null; exec "$@" >"$TMPDIR/output" 2>"$TMPDIR/errors"'
)
_OUT_OF_MEMORY = re.compile(r"out of memory|memory exhausted|bad_alloc|ran out of source locations")
_KILLED = re.compile(r"Killed signal|time limit exceeded|unable to execute command: Killed")


class RunawayExpansion(OcelotError):
    def __init__(self, source: Path, excess: str) -> None:
        super().__init__(
            f"Cannot preprocess {source.name}: it {excess}, which is the limit."
            " Look for a macro or an #include that multiplies itself, or split the file."
        )


def run_preprocessor(compiler: Compiler, options: Sequence[str], file: Path, observer: Observer | None) -> Finished:
    """Preprocess a file. Raise an error if that passes a limit, and leave other failures to the caller."""
    command = ["/bin/sh", "-c", _LIMITED, "sh", *compiler.command, "-E", "-w", *options, "-x", "c", str(file)]
    with scratch_folder() as scratch:
        status = run(command, env={"TMPDIR": str(scratch)}, observer=observer).status
        output, errors = (scratch / "output").read_bytes(), (scratch / "errors").read_bytes()
    result = Finished(status, output, errors.decode(errors="replace"))
    if max(len(output), len(errors)) >= MAX_MEGABYTES << 20:
        raise RunawayExpansion(file, f"expands to over {MAX_MEGABYTES} MB")
    if status and _OUT_OF_MEMORY.search(result.errors):
        raise RunawayExpansion(file, f"takes over {MAX_GIGABYTES} GB of memory")
    if status < 0 or (status and _KILLED.search(result.errors)):
        raise RunawayExpansion(file, f"takes over {MAX_SECONDS} s")
    return result
