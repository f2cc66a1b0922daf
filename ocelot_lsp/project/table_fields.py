"""Declares the keys of a settings table as dataclass fields, and checks a user's table against them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import field, fields
from typing import Any

from ocelot_lsp.base.errors import UsageError, did_you_mean


def setting(default: Any, words: str, fits: Callable[[Any], bool]) -> Any:
    """Declare a key. `words` complete "Make it …", and `fits` says whether a value is allowed."""
    return field(default=default, metadata={"words": words, "fits": fits})


def text(default: str | None = None) -> Any:
    return setting(default, "a string", lambda value: type(value) is str)


def texts() -> Any:
    return setting((), "a list of strings", lambda value: type(value) is list and all(type(x) is str for x in value))


def switch(default: bool) -> Any:
    return setting(default, "true or false", lambda value: type(value) is bool)


def one_of(*names: str) -> Any:
    return setting(names[0], f"one of {', '.join(names)}", lambda value: value in names)


def share(default: float | None) -> Any:
    return setting(default, "a number from 0 to 1", lambda value: type(value) in (int, float) and 0 <= value <= 1)


def positive() -> Any:
    return setting(None, "a number above 0", lambda value: type(value) in (int, float) and 0 < value < math.inf)


def count(default: int, least: int, most: int) -> Any:
    words = f"a whole number from {least} to {most}"
    return setting(default, words, lambda value: type(value) is int and least <= value <= most)


def checked(table: Mapping[str, object], shape: type, origin: str, noun: str) -> dict[str, Any]:
    """Return the table's values for the dataclass `shape`, or raise an error that starts with `origin`."""
    known = {each.name: each.metadata for each in fields(shape)}
    for key, value in table.items():
        if key not in known:
            hint = did_you_mean(key, known) or f" The keys are {', '.join(known)}."
            raise UsageError(f"{origin}: unknown {noun} '{key}'.{hint}")
        if not known[key]["fits"](value):
            raise UsageError(f"{origin}: '{key}' is {value!r}. Make it {known[key]['words']}.")
    return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}
