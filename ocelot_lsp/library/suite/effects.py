"""Finds a test that shows what a function does to its object, where the chosen ones show nothing.

The plainest call that reaches a function's branches often has nothing to do, as when it sorts an empty list.
"""

from collections.abc import Sequence

from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.model.api import Api, Operation, Role
from ocelot_lsp.library.program import (
    NO_LIMIT,
    Argument,
    Program,
    Value,
    complexity,
    joined,
    objects_in,
    without_steps,
)
from ocelot_lsp.library.suite.inspections import Inspectors
from ocelot_lsp.library.suite.scenario import Scenario, Sketch

_TRIALS, _LEAST_TRIALS = 2400, 20  # for all functions, and for one
_BATCH = 40
_MAX_STEPS = 4  # that make the other object


def calls_with_effect(
    executor: Executor, inspectors: Inspectors, chosen: Sequence[Scenario], corpus: Sequence[Program]
) -> list[Program]:
    """Return the idle functions' calls, each on the plainest object of the corpus that it changes."""
    api = executor.api
    effective = {each.anchor.operation for each in chosen if each.sketch.shown and not _has_failed(api, each)}
    idle = {
        each.anchor.operation: each.program[: each.sketch.anchor + 1]
        for each in reversed(chosen)
        if each.anchor.operation not in effective and _should_change(api.operations[each.anchor.operation])
        if each.anchor.arguments[0].value and not (each.otherwise or _has_failed(api, each))
    }
    donors = sorted(
        (each for each in corpus if len(each) <= _MAX_STEPS and each[-1].allowed == NO_LIMIT), key=complexity
    )
    share, found = max(_TRIALS // max(len(idle), 1), _LEAST_TRIALS), []
    for body in idle.values():
        trials = [trial for donor in donors if (trial := _on_object_of(api, donor, body))]
        trials = trials[:: len(trials) // share + 1]
        for start in range(0, len(trials), _BATCH):
            sketches = inspectors.added_to([Sketch(each, len(each) - 1) for each in trials[start : start + _BATCH]])
            showing = [each.program[: each.anchor + 1] for each in sketches if each.shown]
            runs = zip(showing, executor.observe(showing), strict=True)
            operation = api.operations[body[-1].operation]
            if best := next((each for each, run in runs if not run.steps[-1].has_failed(operation)), None):
                found.append(best)
                break
    return found


def _has_failed(api: Api, scenario: Scenario) -> bool:
    return scenario.run.steps[scenario.sketch.anchor].has_failed(api.operations[scenario.anchor.operation])


def _should_change(operation: Operation) -> bool:
    """Say whether a function has nothing to show but its first object."""
    first = next(iter(operation.parameters), None)
    if not first or first.role is not Role.OBJECT or first.releases or (first.type.is_address and first.element.const):
        return False
    has_other_outlet = operation.with_role(Role.OUTPUT, Role.VARIABLE, Role.CALLBACK)
    return (operation.result.role is Role.NOTHING or operation.is_status) and not has_other_outlet


def _on_object_of(api: Api, donor: Program, body: Program) -> Program | None:
    """Return the last call of `body` on the object that the donor has worked on."""
    kind = api.operations[body[-1].operation].parameters[0].object_type
    values = [value for value, own in objects_in(api, donor) if own == kind]
    old: Value | None = body[-1].arguments[0].value
    if not values or not old or any(step.rounds > 1 for step in donor):
        return None
    value = next((each for each in donor[-1].values_used if each in values), values[-1])
    both = joined(donor, body)
    program = without_steps((*both[:-1], both[-1].with_argument(0, Argument.of(value))), [len(donor) + old.step])
    return program if len(program) > len(donor) and program[-1].operation == body[-1].operation else None
