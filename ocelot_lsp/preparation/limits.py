"""The functions that are too large to search. They are refused before anything is built."""

from functools import cache

from ocelot_lsp.base.errors import Untestable
from ocelot_lsp.frontend.unit import Unit

MAX_LEVELS = 2048  # of statements and expressions within each other; each `else if` is one
MAX_GOALS = 16_384  # the workers have room for twice as many


class Limits:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._excess = cache(self._excess_of)

    def check(self, target: str) -> None:
        """Raise an error if the target is too large. What it calls counts too, since that gets probes as well."""
        for name in self._unit.reach([target]):
            if name in self._unit.functions and (excess := self._excess(name)):
                raise Untestable(f"{'it' if name == target else name} {excess}. Split that function.")

    def _excess_of(self, name: str) -> str:
        function, levels = self._unit.functions[name], 0
        if len(function.goals) > MAX_GOALS:
            return f"has {len(function.goals):,} goals, and the limit is {MAX_GOALS:,}"
        nodes = [function.body]
        while nodes := [child for node in nodes for child in node.children]:
            levels += 1
        return f"is nested {levels:,} levels deep, and the limit is {MAX_LEVELS:,}" if levels > MAX_LEVELS else ""
