"""The settings of the search: the `[search]` table of `ocelot.toml`, and `--set KEY=VALUE`."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.project.table_fields import checked, count, one_of, positive, setting, share, switch

Value = bool | int | float | str


def _turns(default: str) -> Any:
    turn = r"(climber|values|symbolic|predicates):[1-9]\d{0,8}"
    words = "a list such as 'climber:50,symbolic:200', of climber, values, symbolic and predicates"
    return setting(
        default, words, lambda value: type(value) is str and bool(re.fullmatch(rf"{turn}(, *{turn})*", value))
    )


@dataclass(frozen=True)
class Tuning:
    coverage: float = share(1.0)  # of the branches, at which a search stops
    minimise: bool = switch(True)
    optimiser: str = one_of("ga", "avm", "memetic")  # what LIPS aims at each goal
    budget: str = one_of("dynamic", "fixed")  # how a strategy that takes one goal at a time shares it out
    population: int = count(50, 2, 2000)
    crossover: float = share(0.9)
    mutation: float | None = share(None)  # for each variable; by default one divided by their number
    epsilon: float | None = positive()  # the precision of a real number; by default it depends on its range
    # The next two count work in what takes about a millisecond.
    turns: str = _turns("climber:8,values:100,climber:50,symbolic:200,predicates:100")  # each engine, with its slice
    reasoning: float | None = positive()  # for all engines but the climber; by default it depends on the run
    faults: bool = switch(True)  # whether the default strategy also looks for findings, and tries mutants
    sequences: bool = switch(True)  # and whether it builds objects through their module's own functions
    constructors: bool = switch(True)  # whether a state or an opaque object comes from the project's own functions
    rounds: int = count(2, 1, 100)  # of a loop, in a path
    sharing: str = one_of("both", "resume", "skip", "nothing")

    def changed(self, values: Mapping[str, object], origin: str) -> "Tuning":
        return replace(self, **checked(values, Tuning, origin, "search setting"))


def parse_assignment(text: str) -> tuple[str, Value]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise UsageError(f"The search setting '{text}' has no value. Write it as in population=100.")
    for kind in int, float:
        with suppress(ValueError):
            return key, kind(value)
    return key, {"true": True, "false": False}.get(value, value)
