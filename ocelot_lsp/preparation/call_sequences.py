"""Call sequences: which targets get them, and the search for them, which goes before the one that fills in structs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.api_model import Module, confirmed, module_of
from ocelot_lsp.inputs.slots import Oddness
from ocelot_lsp.inputs.states import with_states
from ocelot_lsp.search.climber import Climber
from ocelot_lsp.search.engine import Context, Turn
from ocelot_lsp.search.schedule import TURN_WORK

_PATIENCE = 16  # turns without a new goal


def modules_for(
    unit: Unit, targets: Sequence[str], text: bytes, with_bodies: Callable[[list[str]], Unit]
) -> tuple[Unit, dict[str, Module]]:
    """`with_bodies` parses again, and also reads these functions."""
    guessed = {name: module for name in targets if (module := module_of(name, unit))}
    if unread := sorted(
        {each.name for module in guessed.values() for each in module.operations} - unit.functions.keys()
    ):
        unit = with_bodies(unread)
    return unit, {name: module for name, guess in guessed.items() if (module := confirmed(guess, unit, text))}


def with_state_goals(unit: Unit, modules: Mapping[str, Module]) -> Unit:
    changed = {name: with_states(unit.functions[name], module, unit) for name, module in modules.items()}
    return replace(unit, functions=unit.functions | changed)


def search_scripts(context: Context) -> None:
    archive, climber, idle = context.archive, Climber(context), 0
    while archive.open and idle < _PATIENCE * context.effort and not context.budget.spent:
        covered = archive.covered
        climber.take(Turn(context.plan.layout, TURN_WORK, idle % 4 < 3, Oddness.ORDINARY))
        idle = idle + 1 if archive.covered == covered else 0
        context.report()
