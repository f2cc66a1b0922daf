"""What one generation was asked to do, once the options are checked and joined with the project's settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ocelot_lsp.project.project import Project
from ocelot_lsp.project.tuning import Tuning
from ocelot_lsp.search.shares import Share

DEFAULT_STRATEGY = "auto"


@dataclass(frozen=True, kw_only=True)
class Selection:
    functions: tuple[str, ...] = ()  # empty for all of the source's
    are_changed: bool = False  # a comparison with a commit chose these functions, and not the user
    ranges: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    remembered: bool = True  # whether the ranges file holds for the functions that were asked for
    criteria: tuple[str, ...] = ()
    returns: tuple[str, ...] = ()
    line: int | None = None  # of the source: only one test is wanted, which reaches it
    existing: tuple[Path, ...] = ()  # the project's own tests: what they cover needs no other
    set_aside: Mapping[str, str] = field(default_factory=dict, hash=False)  # those that Ocelot has failed on, and how


@dataclass(frozen=True, kw_only=True)
class Search:
    strategy: str = DEFAULT_STRATEGY
    tuning: Tuning = field(default_factory=Tuning)
    seed: int = 0
    seconds: float | None = None
    evaluations: int | None = None
    thorough: bool = False
    checks_faults: bool = False  # findings and mutants, which take the climber's help
    helpers: bool = False  # whether a public function is also tested for its static helpers
    sequences: bool = False  # whether tests may be sequences of calls
    constructors: bool = False  # and whether they may make objects with functions from all over the project
    examples: tuple[Path, ...] = ()
    share: Share = field(default_factory=Share)
    reuse: bool = field(default=True, repr=False)  # it changes no result, so it is no part of its key

    @property
    def effort(self) -> int:
        return 10 if self.thorough else 1


@dataclass(frozen=True, kw_only=True)
class Environment:
    stub: tuple[str, ...] = ()
    standing_stubs: tuple[str, ...] = ()  # from the settings or the test file, so the source need not call them
    isolate: bool = False  # every function of the project that a target calls gets a stub
    allow: tuple[str, ...] = ()
    link: tuple[Path, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Output:
    test_file: Path
    template: Path | None = None
    skeleton: bool = False
    accept: bool = False  # the existing tests that fail get the new values
    accepted: frozenset[str] | None = None  # only these of them do
    replace: bool = False  # the unedited tests make way for new ones
    notes: tuple[str, ...] = ()  # for the user, about these choices


@dataclass(frozen=True, kw_only=True)
class Request:
    project: Project
    selection: Selection = field(default_factory=Selection)
    search: Search = field(default_factory=Search)
    environment: Environment = field(default_factory=Environment)
    output: Output

    @property
    def follows_helpers(self) -> bool:
        """Whether a public function's goals include the branches of the static functions that it reaches."""
        return self.search.helpers and not (self.selection.line or self.output.skeleton)

    def setting_aside(self, problems: Mapping[str, str]) -> "Request":
        return replace(self, selection=replace(self.selection, set_aside={**problems, **self.selection.set_aside}))

    def with_search(self, **changes: Any) -> "Request":
        return replace(self, search=replace(self.search, **changes))
