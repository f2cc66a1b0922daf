"""Eclat's classes of input (Pacheco and Ernst, ECOOP 2005), by the invariants that an input breaks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum

from ocelot_lsp.inputs.invariants.assertions import invariant_statements
from ocelot_lsp.inputs.invariants.invariant import ENTRY, Invariant
from ocelot_lsp.testcase.statements import Statement


class InputClass(Enum):
    """The classes stand in the order of `enum oc_call_class` in runtime/protocol.h."""

    NORMAL = "normal"
    NEW = "new"
    FAULT_REVEALING = "fault-revealing"
    ILLEGAL = "illegal"


@dataclass(frozen=True)
class Pattern:
    broken: tuple[Invariant, ...]
    input: str = ""

    def statements(
        self, arguments: Mapping[str, str], result: str, fresh_name: Callable[[str], str]
    ) -> tuple[list[Statement], list[Statement]]:
        """Return what a test needs before its call and after it, to assert the broken invariants."""
        return invariant_statements(self.broken, arguments, result, fresh_name)

    @property
    def at_entry(self) -> list[Invariant]:
        return [each for each in self.broken if each.exit == ENTRY]

    @property
    def at_exit(self) -> list[Invariant]:
        return [each for each in self.broken if each.exit != ENTRY]

    @property
    def kind(self) -> InputClass:
        if self.at_entry:
            return InputClass.ILLEGAL if self.at_exit else InputClass.NEW
        return InputClass.FAULT_REVEALING if self.at_exit else InputClass.NORMAL

    @property
    def confidence(self) -> float:
        return max(each.confidence for each in self.at_exit or self.at_entry)

    @property
    def sentence(self) -> str:
        """Completes "it …"."""
        before, after = (" and ".join(each.text for each in own) for own in (self.at_entry, self.at_exit))
        return {
            InputClass.NEW: f"is called without {before}, unlike in the examples, and copes",
            InputClass.ILLEGAL: f"is called without {before}, unlike in the examples, and then breaks {after}",
        }.get(self.kind, f"breaks {after}, which held in the examples")
