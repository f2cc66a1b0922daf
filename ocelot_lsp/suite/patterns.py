"""Eclat's classes of input (Pacheco and Ernst, ECOOP 2005), by the invariants that an input breaks."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from ocelot_lsp.harness.outcome import members
from ocelot_lsp.inputs.invariants import ENTRY, Invariant


class Class(Enum):
    """In the order of `classes` in runtime/protocol.h."""

    NORMAL = "normal"
    NEW = "new"
    FAULT_REVEALING = "fault-revealing"
    ILLEGAL = "illegal"


@dataclass(frozen=True)
class Pattern:
    broken: tuple[Invariant, ...]
    input: str = ""

    @staticmethod
    def of(violations: int, invariants: Sequence[Invariant]) -> "Pattern":
        return Pattern(tuple(invariants[number] for number in members(violations)))

    @property
    def at_entry(self) -> list[Invariant]:
        return [each for each in self.broken if each.exit == ENTRY]

    @property
    def at_exit(self) -> list[Invariant]:
        return [each for each in self.broken if each.exit != ENTRY]

    @property
    def kind(self) -> Class:
        return list(Class)[bool(self.at_entry) + 2 * bool(self.at_exit)]

    @property
    def confidence(self) -> float:
        return max(each.confidence for each in self.at_exit or self.at_entry)

    @property
    def sentence(self) -> str:
        """Completes "it …"."""
        before, after = (" and ".join(each.text for each in own) for own in (self.at_entry, self.at_exit))
        return {
            Class.NEW: f"is called without {before}, unlike in the examples, and copes",
            Class.ILLEGAL: f"is called without {before}, unlike in the examples, and then breaks {after}",
        }.get(self.kind, f"breaks {after}, which held in the examples")
