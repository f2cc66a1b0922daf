"""What one generation was asked to do, and the things that all its steps use."""

from concurrent.futures import Executor
from dataclasses import dataclass, field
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
    ranges: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    stub: tuple[str, ...] = ()
    standing_stubs: tuple[str, ...] = ()  # from the settings or the test file, so the source need not call them
    allow: tuple[str, ...] = ()
    link: tuple[Path, ...] = ()
    seed: int = 0
    seconds: float | None = None
    evaluations: int | None = None
    skeleton: bool = False
    template: Path | None = None
    tuning: Tuning = field(default_factory=Tuning)
    criteria: tuple[str, ...] = ()
    returns: tuple[str, ...] = ()
    line: int | None = None  # of the source: only one test is wanted, which reaches it
    remembered: bool = True  # whether the ranges file holds for the functions that were asked for
    refreshed: tuple[str, ...] = ()  # their old tests no longer build; only their remembered ranges are meant for them
    checks_faults: bool = False  # findings and mutants, which take the climber's help
    thorough: bool = False
    sequences: bool = False  # whether tests may be sequences of calls
    constructors: bool = False  # and whether they may make objects with functions from all over the project
    examples: tuple[Path, ...] = ()

    @property
    def effort(self) -> int:
        return 10 if self.thorough else 1

    def reads_ranges_file_for(self, function: str) -> bool:
        return self.remembered or function in self.refreshed


@dataclass(frozen=True)
class Tools:
    scratch: Path
    pool: Executor
    observer: Stoppable
    workspace: Workspace
