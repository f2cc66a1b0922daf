"""The settings of the search: the `[search]` table of `ocelot.toml`, and `--set KEY=VALUE`."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any

from ocelot_lsp.base.errors import UsageError, did_you_mean

Value = bool | int | float | str


def _setting(default: Value | None, words: str, fits: Callable[[Any], bool]) -> Any:
    """`words` complete "Make it …"."""
    return field(default=default, metadata={"words": words, "fits": fits})


def _share(default: float | None) -> Any:
    return _setting(default, "a number from 0 to 1", lambda value: type(value) in (int, float) and 0 <= value <= 1)


def _positive(default: float | None) -> Any:
    return _setting(default, "a number above 0", lambda value: type(value) in (int, float) and 0 < value < math.inf)


def _count(default: int, least: int, most: int) -> Any:
    words = f"a whole number from {least} to {most}"
    return _setting(default, words, lambda value: type(value) is int and least <= value <= most)


def _one_of(*names: str) -> Any:
    return _setting(names[0], f"one of {', '.join(names)}", lambda value: value in names)


def _switch(default: bool) -> Any:
    return _setting(default, "true or false", lambda value: type(value) is bool)


def _turns(default: str) -> Any:
    turn = r"(climber|values|symbolic|predicates):[1-9]\d{0,8}"
    words = "a list such as 'climber:50,symbolic:200', of climber, values, symbolic and predicates"
    return _setting(
        default, words, lambda value: type(value) is str and bool(re.fullmatch(rf"{turn}(, *{turn})*", value))
    )


@dataclass(frozen=True)
class Tuning:
    coverage: float = _share(1.0)  # of the branches, at which a search stops
    minimise: bool = _switch(True)
    optimiser: str = _one_of("ga", "avm", "memetic")  # what LIPS aims at each goal
    budget: str = _one_of("dynamic", "fixed")  # how a strategy that takes one goal at a time shares it out
    population: int = _count(50, 2, 2000)
    crossover: float = _share(0.9)
    mutation: float | None = _share(None)  # for each variable; by default one divided by their number
    epsilon: float | None = _positive(None)  # the precision of a real number; by default it depends on its range
    # The next two count work in what takes about a millisecond.
    turns: str = _turns("climber:8,values:100,climber:50,symbolic:200,predicates:100")  # each engine, with its slice
    reasoning: float | None = _positive(None)  # for all engines but the climber; by default it depends on the run
    faults: bool = _switch(True)  # whether the default strategy also looks for findings, and tries mutants
    sequences: bool = _switch(True)  # and whether it builds objects through their module's own functions
    constructors: bool = _switch(True)  # whether a state or an opaque object comes from the project's own functions
    rounds: int = _count(2, 1, 100)  # of a loop, in a path
    sharing: str = _one_of("both", "resume", "skip", "nothing")

    def changed(self, values: Mapping[str, object], origin: str) -> "Tuning":
        known = {each.name: each.metadata for each in fields(self)}
        for key, value in values.items():
            if key not in known:
                hint = did_you_mean(key, known) or f" The keys are {', '.join(known)}."
                raise UsageError(f"{origin}: unknown search setting '{key}'.{hint}")
            if not known[key]["fits"](value):
                raise UsageError(f"{origin}: '{key}' is {value!r}. Make it {known[key]['words']}.")
        return replace(self, **values)  # type: ignore[arg-type]


def parse_assignment(text: str) -> tuple[str, Value]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise UsageError(f"The search setting '{text}' has no value. Write it as in population=100.")
    for kind in int, float:
        with suppress(ValueError):
            return key, kind(value)
    return key, {"true": True, "false": False}.get(value, value)
