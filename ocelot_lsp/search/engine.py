"""What an engine is. It sees slots and their bounds, and never a C type."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.inputs.slots import Layout, Oddness
from ocelot_lsp.search.archive import Archive
from ocelot_lsp.search.budget import Budget


@dataclass(frozen=True)
class Turn:
    layout: Layout
    work: int  # to spend, roughly
    plain: bool  # keep to values that a person would write
    oddness: Oddness  # the most that an input may have


class Engine(Protocol):
    def take(self, turn: Turn) -> None:
        """Search for the archive's open goals, from where the last turn stopped, and offer it what is found."""


EngineMaker = Callable[[Runner, Archive, Budget], Engine]
