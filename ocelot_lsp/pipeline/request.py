"""What one generation was asked to do, and the things that all its steps use."""

from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.observer import Stoppable
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.project.project import Project
from ocelot_lsp.project.tuning import Tuning


@dataclass(frozen=True)
class Request:
    project: Project
    functions: tuple[str, ...]  # empty for all of the source's
    test_file: Path
    ranges: tuple[str, ...]
    assumptions: tuple[str, ...]
    stub: tuple[str, ...]
    standing_stubs: tuple[str, ...]  # from the settings or the test file, so the source need not call them
    allow: tuple[str, ...]
    link: tuple[Path, ...]
    seed: int
    seconds: float | None
    evaluations: int | None
    skeleton: bool
    template: Path | None
    tuning: Tuning
    criteria: tuple[str, ...] = ()
    returns: tuple[str, ...] = ()
    line: int | None = None  # of the source: only one test is wanted, which reaches it
    refreshed: tuple[
        str, ...
    ] = ()  # functions whose old tests no longer build; no range or assumption is meant for them


@dataclass(frozen=True)
class Tools:
    scratch: Path
    pool: Executor
    observer: Stoppable
    workspace: Workspace
