"""The strategies that `--strategy` names."""

from collections.abc import Callable
from functools import partial

from ocelot_lsp.base.errors import OcelotError, UsageError, did_you_mean
from ocelot_lsp.request.request import DEFAULT_STRATEGY
from ocelot_lsp.search.cascade import cascade
from ocelot_lsp.search.classic.registry import CLASSIC_NAMES, classic_strategy, strategy_for
from ocelot_lsp.search.climber import Climber
from ocelot_lsp.search.engine import Context, Strategy
from ocelot_lsp.search.schedule import in_stages
from ocelot_lsp.symbolic.engines.cooperation import Cooperative

ENTRY_POINTS = "ocelot.strategies"
_STAGED: dict[str, Callable[[], Strategy]] = {
    DEFAULT_STRATEGY: Cooperative,
    "climber": partial(in_stages, Climber),
    **{name: partial(Cooperative, name) for name in ("values", "symbolic", "predicates")},
}
_CASCADES = {"cascade": "random,mosa,avm+"}
BUILT_IN = (*_STAGED, *CLASSIC_NAMES, *_CASCADES)


def strategy_named(name: str) -> Strategy:
    """Several names, with commas between them, make a cascade."""
    if len(names := _CASCADES.get(name, name).split(",")) > 1:
        return cascade(*(strategy_named(each.strip()) for each in names))
    if name in _STAGED:
        return _STAGED[name]()
    if name in CLASSIC_NAMES:
        return classic_strategy(name)
    return _from_another_package(name)


def is_built_in(name: str) -> bool:
    """Another package's strategy can change without Ocelot knowing, so its results are not reused."""
    return all(each.strip() in BUILT_IN for each in name.split(","))


def _from_another_package(name: str) -> Strategy:
    from importlib.metadata import entry_points

    offered = entry_points(group=ENTRY_POINTS)
    if name not in offered.names:
        known = [*BUILT_IN, *sorted(offered.names)]
        raise UsageError(f"Unknown strategy '{name}'.{did_you_mean(name, known)} There are: {', '.join(known)}.")

    def search(context: Context) -> None:
        try:
            strategy_for(offered[name].load())(context)
        except OcelotError:
            raise
        except Exception as error:
            raise OcelotError(
                f"The strategy '{name}' ({offered[name].value}) failed: {error!r}. Fix that package."
            ) from error

    return search
