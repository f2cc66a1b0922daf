"""What the examples show about one function. The main path uses invariants only through this."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ocelot_lsp.frontend.edits import Edits
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.inputs.invariants.invariant import CONVINCING, Invariant
from ocelot_lsp.inputs.invariants.patterns import InputClass, Pattern
from ocelot_lsp.inputs.invariants.probes import trace, write_invariants
from ocelot_lsp.inputs.invariants.variables import TracedVariable

__all__ = ["NO_EXAMPLES", "ExampleModel", "InputClass", "Pattern"]

_MAX_CHECKED = 64  # as OC_MAX_INVARIANTS


@dataclass(frozen=True)
class ExampleModel:
    invariants: tuple[Invariant, ...]
    variables: tuple[TracedVariable, ...] = field(repr=False)  # that those speak of

    @cached_property
    def checked(self) -> list[Invariant]:
        """The invariants that inputs are classed by."""
        convincing = (each for each in self.invariants if each.confidence >= CONVINCING)
        return sorted(convincing, key=lambda each: -each.confidence)[:_MAX_CHECKED]

    def add_probes(self, function: Function, entry_goal: int, edits: Edits) -> None:
        """Have the function hand its variables to the worker whenever it returns."""
        if self.checked:
            trace(function, self.variables, entry_goal, edits)

    def write_to(self, layout: Any) -> None:
        """Put the checked invariants into a `struct oc_layout`."""
        write_invariants(layout, self.checked, self.variables)

    def pattern_of(self, broken: int) -> Pattern:
        """Return the pattern for a worker's mask, which has a bit for each checked invariant."""
        return Pattern(tuple(each for number, each in enumerate(self.checked) if broken >> number & 1))


NO_EXAMPLES = ExampleModel((), ())  # of a function that no example calls
