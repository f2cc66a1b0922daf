"""The names of the classic strategies. They need NumPy, which is slow to import, so one is loaded when it is named."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from ocelot_lsp.search.engine import Strategy

_MODULES = {
    "random": "uniform",
    "avm": "avm",
    "avm+": "avm_plus",
    "ga": "ga",
    "memetic": "memetic",
    "lips": "lips",
    "mosa": "mosa",
    "dynamosa": "dynamosa",
}
CLASSIC_NAMES = tuple(_MODULES)


def classic_strategy(name: str) -> Strategy:
    return strategy_for(import_module(f"{__package__}.{_MODULES[name]}").search)


def strategy_for(method: Callable[[Any], object]) -> Strategy:
    """Make a strategy of a function that takes a `Problem`, be it one of these or another package's."""
    from ocelot_lsp.search.classic.problem import solve

    return lambda context: solve(method, context)
