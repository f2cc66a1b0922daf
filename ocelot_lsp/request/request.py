"""What one generation was asked to do."""

from dataclasses import dataclass, field
from pathlib import Path

from ocelot_lsp.project.project import Project
from ocelot_lsp.project.tuning import Tuning

DEFAULT_STRATEGY = "auto"


@dataclass(frozen=True)
class Request:
    project: Project
    functions: tuple[str, ...]  # empty for all of the source's
    test_file: Path
    strategy: str = DEFAULT_STRATEGY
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
    accept: bool = False  # the existing tests that fail get the new values
    replace: bool = False  # the unedited tests make way for new ones
    checks_faults: bool = False  # findings and mutants, which take the climber's help
    thorough: bool = False
    sequences: bool = False  # whether tests may be sequences of calls
    constructors: bool = False  # and whether they may make objects with functions from all over the project
    examples: tuple[Path, ...] = ()
    existing: tuple[Path, ...] = ()  # the project's own tests: what they cover needs no other
    notes: tuple[str, ...] = ()  # for the user, about the options
    # These two change no result, so they are no part of its key.
    reuse: bool = field(default=True, repr=False)
    threads: int | None = field(default=None, repr=False)  # searches at once; by default one for each core

    @property
    def effort(self) -> int:
        return 10 if self.thorough else 1
