"""The static functions that several new tests call, and which stand in the block of the first of them."""

from collections.abc import Iterable, Sequence
from textwrap import indent

from ocelot_lsp.frameworks.syntax import Syntax
from ocelot_lsp.library.writing.variables import Namer
from ocelot_lsp.testcase.lines import line_of
from ocelot_lsp.testcase.statements import Statement


class SharedFunctions:
    def __init__(self, namer: Namer, syntax: Syntax, taken: set[str]) -> None:
        """`taken` are the names that the test files have. Those of new functions are added."""
        self._namer = namer
        self.syntax = syntax
        self._taken = taken
        self.texts: dict[str, str] = {}  # by name; each calls only those before it

    def new_name(self, wishes: list[str]) -> str:
        self._taken.add(name := self._namer.unique(wishes, self._taken))
        return name

    def define(self, name: str, head: str, declarations: Sequence[Statement], statements: Iterable[Statement]) -> None:
        paragraphs = [
            "\n".join(indent(line_of(each, self.syntax.assertion_in_helper), "    ") for each in own)
            for own in (declarations, statements)
        ]
        self.texts[name] = f"static {head}\n{{\n" + "\n\n".join(filter(None, paragraphs)) + "\n}"
