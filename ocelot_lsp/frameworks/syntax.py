"""How a framework's tests are written, and how such text is read again after a person has edited it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from ocelot_lsp.frontend.snippets import CallText
from ocelot_lsp.frontend.tokens import Token
from ocelot_lsp.testcase.lines import line_of
from ocelot_lsp.testcase.model import Exits, Signals, TestCase
from ocelot_lsp.testcase.statements import Assert, AssertKind, Fail, Statement


@dataclass(frozen=True)
class RenderedTest:
    """What a template is given for one test. The manual names these fields. A line may hold newlines."""

    name: str
    comment: list[str]
    opening: list[str]  # what the framework needs first
    declarations: list[str]
    statements: list[str]  # the rest of the set-up
    body: list[str]
    cleanup: list[str]
    exit_status: int | None
    signal: str | None
    names: frozenset[str]  # all that its code mentions


class Head(NamedTuple):
    """The start of a test's definition."""

    name: str
    body: int  # the index of its opening brace among the tokens
    closer: str = ""  # the word that may follow its closing brace


class Macro(NamedTuple):
    """What an assertion macro compares, and the positions of its arguments."""

    kind: AssertKind
    values: tuple[int, ...]  # the expression that is checked, and then the expected value if it has one
    bound: int | None = None
    size: int = 0


class ExpectedEnding(NamedTuple):
    is_exit: bool
    value: Sequence[Token]  # the status, or the signal


@dataclass(frozen=True)
class Registration:
    """Where a person's own code runs its tests. The places are offsets into the file's text."""

    start: int  # above that code and its comment, which is where new tests go
    at: int  # where a line can be added
    pattern: str  # of such a line, with "{}" for the entry and with its line end; empty if none is needed


class Syntax(ABC):
    """An entry is what `main` names: a test, or a function that registers a block's tests."""

    template: ClassVar[str]
    suffix: ClassVar[str] = ".c"  # of its files
    headers: ClassVar[tuple[str, ...]]  # as an #include spells them; the framework's own comes last
    marks: ClassVar[re.Pattern[str]]  # code that shows a file to be the framework's
    macros: ClassVar[Mapping[str, Macro]]
    first_word: ClassVar[str]  # of a test's definition
    test_prefix: ClassVar[str] = ""
    set_up_name: ClassVar[str] = ""  # of the function that `main` has to name for it to run before each test
    own_names: ClassVar[frozenset[str]] = frozenset()  # that its files define, and so the source must not
    local_names: ClassVar[frozenset[str]] = frozenset()  # of the variables with which it registers tests
    frame_words: ClassVar[frozenset[str]] = frozenset()  # its other words, which a macro of the source would spoil
    included_headers: ClassVar[tuple[str, ...]] = ()  # the standard ones that come with `headers`
    own_process_headers: ClassVar[tuple[str, ...]] = ()  # for a test that has to start a process itself
    registers_in_block: ClassVar[bool] = False  # each block has a function that registers its tests
    isolates_tests: ClassVar[bool] = False  # it runs each test in a process of its own

    @property
    def is_cpp(self) -> bool:
        """Whether its tests are C++. Those can be written only for an API, since they cannot include a C source."""
        return self.suffix != ".c"

    def rendered(self, test: TestCase) -> RenderedTest:
        def lines(statements: Sequence[Statement]) -> list[str]:
            return [line_of(each, self.assertion) for each in statements]

        return RenderedTest(
            test.name,
            list(test.comment),
            self.opening(test),
            lines(test.declarations),
            lines(test.setup),
            lines(self.body_of(test)),
            lines(test.cleanup),
            exit_status=test.outcome.status if isinstance(test.outcome, Exits) else None,
            signal=test.outcome.signal if isinstance(test.outcome, Signals) else None,
            names=test.names,
        )

    def opening(self, test: TestCase) -> list[str]:
        return []

    def body_of(self, test: TestCase) -> Sequence[Statement]:
        return test.body

    @abstractmethod
    def assertion(self, statement: Assert | Fail) -> str:
        """Return the call of a macro, without its semicolon."""

    def assertion_in_helper(self, statement: Assert | Fail) -> str:
        return self.assertion(statement)

    def block_fields(self, block: str) -> dict[str, str]:
        """Return what the template needs for a block of tests, beyond the tests."""
        return {}

    def main_fields(self, entries: Sequence[str]) -> dict[str, object]:
        return {"entries": entries}

    def exit_status(self, status: int) -> str:
        """Spell the status with which a test is expected to exit."""
        return str(status)

    @abstractmethod
    def entries(self, block: str, body: str, tests: Sequence[str]) -> list[str]:
        """Return the entries of the block of this name, which defines these tests."""

    @abstractmethod
    def entry_line(self, entry: str) -> re.Pattern[str]:
        """Match a line that does nothing but register the entry."""

    @abstractmethod
    def registration(self, text: str, stem: str) -> Registration:
        """Find where a hand-written file for the source `stem` takes entries. Raises ValueError with what it lacks."""

    def registration_in_main(self, body: str) -> Registration:
        """Find where Ocelot's own `main` takes entries, once the user has edited it."""
        return self.registration(body, "")

    @abstractmethod
    def head_at(self, tokens: Sequence[Token], at: int) -> Head | None:
        """Return the head of the test that starts with this `first_word`, if one does."""

    def is_registrar(self, tokens: Sequence[Token]) -> bool:
        """Say whether a definition inside a block registers that block's tests."""
        return False

    def registered(self, tokens: Sequence[Token]) -> list[tuple[str, CallText]]:
        """Return each call among the tokens that registers a test inside its block, with the test's name."""
        return []

    @abstractmethod
    def expected_ending(self, test: str, tokens: Sequence[Token]) -> ExpectedEnding | None:
        """Return how the test is expected to end, unless it is to return. The tokens are those of its block."""
