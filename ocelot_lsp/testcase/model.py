"""One test, be it a single call, a sequence of calls, or a call on constructed objects."""

from collections.abc import Iterator
from dataclasses import dataclass

from ocelot_lsp.frontend.tokens import is_identifier, tokenize
from ocelot_lsp.testcase.statements import Statement, code_of


@dataclass(frozen=True)
class Returns:
    pass


@dataclass(frozen=True)
class Exits:
    status: int


@dataclass(frozen=True)
class Signals:
    signal: str  # its name, as in "SIGABRT"


Outcome = Returns | Exits | Signals


@dataclass(frozen=True)
class Description:
    """The words that a test's name is chosen from."""

    function: str
    result: str  # as in "returns_null"; empty if that would be too long to read
    conditions: tuple[str, ...]  # what leads there, the best first
    title: str = ""  # takes the place of both, as for a finding
    needs_condition: bool = False  # its result alone says too little
    is_ordinary: bool = False  # it is the usual call, which needs no word on what sets it apart
    facts: tuple[str, ...] = ()  # all else that is true of it, as in "when_size_is_3" or "after_push"
    phrases: tuple[str, ...] = ()  # like conditions, but each with its own first word, as in "after_push"
    effect: str = ""  # as in "sets_size", for a test of which there is nothing else to say


@dataclass(frozen=True)
class MeasuredTest:
    """What the report needs to know of a test, be it new or one that the file had."""

    name: str
    hits: int  # a bit for each goal
    trail: int | None  # this and `kills` are None unless the search ran this very test
    kills: int | None


@dataclass(frozen=True)
class TestCase(MeasuredTest):
    description: Description
    comment: tuple[str, ...]
    declarations: tuple[Statement, ...]
    setup: tuple[Statement, ...]
    body: tuple[Statement, ...]  # the calls and the assertions
    cleanup: tuple[Statement, ...]
    outcome: Outcome
    stubs: tuple[str, ...] = ()  # the variables of the callbacks' stubs that it uses
    needs_own_process: bool = False  # it relies on state, or leaves state, that no other test could put back

    @property
    def statements(self) -> Iterator[Statement]:
        yield from (*self.declarations, *self.setup, *self.body, *self.cleanup)

    @property
    def names(self) -> frozenset[str]:
        """The identifiers in its code."""
        return frozenset(word for each in self.statements for word in tokenize(code_of(each)) if is_identifier(word))
