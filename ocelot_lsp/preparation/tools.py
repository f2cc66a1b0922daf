"""The things that all steps of one run use."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.observer import Director, Observer, Stoppable
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.compilation.linker import Linker
from ocelot_lsp.frontend.parsers import keeping_parsers
from ocelot_lsp.request.request import Request
from ocelot_lsp.sandbox.sandbox import Confinement

_THREADS = 6  # each only waits for a compiler


@dataclass(frozen=True)
class Tools:
    scratch: Path
    pool: Executor
    observer: Stoppable
    workspace: Workspace
    templates: Templates
    linker: Linker
    confinement: Confinement
    director: Director | None  # the observer, if the run has its process to itself


@contextmanager
def tools_for(request: Request, observer: Observer, workspace: Workspace) -> Iterator[Tools]:
    """Leaving the block ends what still runs beside it."""
    with scratch_folder() as scratch, keeping_parsers(), ThreadPoolExecutor(_THREADS) as pool:
        stoppable, templates = Stoppable(observer), Templates(request.output.template)
        linker = Linker(request.project, scratch, templates, stoppable)
        confinement = Confinement(request.project, request.environment.allow, scratch)
        try:
            director = observer if isinstance(observer, Director) else None
            yield Tools(scratch, pool, stoppable, workspace, templates, linker, confinement, director)
        finally:
            stoppable.stop()
