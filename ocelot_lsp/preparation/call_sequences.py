"""Call sequences: which targets get them, and the search for them, which goes before the one that fills in structs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.api_model import ApiModel, api_model_of, confirmed
from ocelot_lsp.inputs.slots import Complexity
from ocelot_lsp.inputs.states import with_states
from ocelot_lsp.search.climber import Climber
from ocelot_lsp.search.engine import Context, TimeSlice
from ocelot_lsp.search.schedule import TURN_WORK

_PATIENCE, _LEAST_PATIENCE = 16, 4  # turns without a new goal
_PATIENCE_WITH_FIELD_RANGES = 64  # no distance leads to an object within them, so only chance finds one


def api_models_for(
    unit: Unit, targets: Sequence[str], text: bytes, with_bodies: Callable[[list[str]], Unit]
) -> tuple[Unit, dict[str, ApiModel]]:
    """`with_bodies` parses again, and also reads these functions."""
    guessed = {name: api_model for name in targets if (api_model := api_model_of(name, unit))}
    if unread := sorted(
        {each.name for api_model in guessed.values() for each in api_model.operations} - unit.functions.keys()
    ):
        unit = with_bodies(unread)
    return unit, {name: api_model for name, guess in guessed.items() if (api_model := confirmed(guess, unit, text))}


def with_state_goals(unit: Unit, api_models: Mapping[str, ApiModel]) -> Unit:
    changed = {name: with_states(unit.functions[name], api_model, unit) for name, api_model in api_models.items()}
    return replace(unit, functions=unit.functions | changed)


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
