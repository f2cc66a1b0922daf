"""The strategies that `--strategy` names."""

from ocelot_lsp.base.errors import UsageError, did_you_mean
from ocelot_lsp.search.climber import Climber
from ocelot_lsp.search.engine import Strategy
from ocelot_lsp.search.schedule import in_stages

DEFAULT = "auto"
_STAGED: dict[str, Strategy] = {
    DEFAULT: in_stages(Climber),
    "climber": in_stages(Climber),
}


def strategy_named(name: str) -> Strategy:
    if name not in _STAGED:
        raise UsageError(f"Unknown strategy '{name}'.{did_you_mean(name, _STAGED)} There are: {', '.join(_STAGED)}.")
    return _STAGED[name]
