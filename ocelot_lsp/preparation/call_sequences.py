"""Call sequences: which targets get them, and the search for them, which goes before the one that fills in structs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from ocelot_lsp.base.errors import working_on
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.api_model import ApiModel, api_model_of, confirmed
from ocelot_lsp.inputs.slots import Complexity
from ocelot_lsp.inputs.states import with_states
from ocelot_lsp.search.climber import Climber
from ocelot_lsp.search.engine import Context, TimeSlice
from ocelot_lsp.search.schedule import TURN_WORK

T = TypeVar("T")

_PATIENCE, _LEAST_PATIENCE = 16, 4  # turns without a new goal
_PATIENCE_WITH_FIELD_RANGES = 64  # no distance leads to an object within them, so only chance finds one


def api_models_for(
    unit: Unit, targets: Sequence[str], text: bytes, with_bodies: Callable[[list[str]], Unit]
) -> tuple[Unit, dict[str, ApiModel]]:
    """`with_bodies` parses again, and also reads these functions."""
    guessed = _for_each(targets, unit, lambda name: api_model_of(name, unit))
    if unread := sorted(
        {each.name for api_model in guessed.values() for each in api_model.operations} - unit.functions.keys()
    ):
        unit = with_bodies(unread)
    return unit, _for_each(guessed, unit, lambda name: confirmed(guessed[name], unit, text))


def with_state_goals(unit: Unit, api_models: Mapping[str, ApiModel]) -> Unit:
    changed = _for_each(api_models, unit, lambda name: with_states(unit.functions[name], api_models[name], unit))
    return replace(unit, functions=unit.functions | changed)


def _for_each(names: Iterable[str], unit: Unit, work: Callable[[str], T | None]) -> dict[str, T]:
    """Return the results for those functions that have one, and have no error."""
    results = {}
    for name in names:
        with working_on(name):
            if not unit.functions[name].error and (result := work(name)):
                results[name] = result
    return results


def search_sequences(context: Context) -> None:
    archive, climber, idle = context.archive, Climber(context), 0
    api_model = context.plan.scope.api_model
    patience = max(_PATIENCE * context.share.for_climbing(), _LEAST_PATIENCE)
    if api_model and api_model.target.ranges.fields:
        patience = _PATIENCE_WITH_FIELD_RANGES
    while archive.open and idle < patience * context.effort and not context.budget.spent:
        covered = archive.covered
        climber.take(TimeSlice(context.plan.layout, TURN_WORK, idle % 4 < 3, Complexity.ORDINARY))
        idle = idle + 1 if archive.covered == covered else 0
        context.report()
