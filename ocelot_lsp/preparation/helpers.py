"""Gives each public target its helpers: the static functions that it reaches, and that are tested through it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ocelot_lsp.frontend.unit import Function, Helper, Unit
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.preparation.limits import MAX_GOALS
from ocelot_lsp.request.request import Request

_MAX_GOALS_OF_HELPERS = 3000  # of one function, the nearest first. In an amalgamation each function reaches them all


def in_order_of_preference(functions: Iterable[Function], last: Collection[str] = ()) -> list[Function]:
    """Sort functions by how well they suit the tests of a helper that they share. Fewer parameters are better."""
    return sorted(functions, key=lambda function: (function.name in last, len(function.signature.parameters)))


def with_helpers(unit: Unit, targets: Sequence[str]) -> Unit:
    """Return the unit with the helpers of its public targets. The first that calls a helper is its owner."""
    changed, owned = {}, set[str]()
    for function in in_order_of_preference(unit.functions[name] for name in targets):
        if (name := function.name) not in unit.exported or function.error:
            continue
        helpers, first, called = [], len(function.goals), set(called_by(unit, name))
        for other in unit.reach([name]):
            if not _is_helper(unit, other):
                continue
            branches = [goal for goal in unit.functions[other].goals if goal.is_branch]
            if first + len(branches) >= min(len(function.goals) + _MAX_GOALS_OF_HELPERS, MAX_GOALS):
                break
            goals = tuple(replace(goal, id=first + goal.id, helper=other) for goal in branches)
            helpers.append(Helper(other, goals, is_owned=other in called and other not in owned))
            first += len(goals)
        owned.update(helper.name for helper in helpers if helper.is_owned)
        changed[name] = replace(function, helpers=tuple(helpers))
    return replace(unit, functions=unit.functions | changed)


def spared_helpers(plans: Mapping[str, Plan], request: Request) -> frozenset[str]:
    """Return the helpers that get tests only for what their callers leave open.

    A function that the user has named, or has given ranges or preconditions, is not one of them.
    """
    if request.selection.functions and not request.selection.are_changed:
        return frozenset()
    helpers = helpers_of(plans.values())
    return frozenset(name for name in helpers if name not in plans or not _is_limited(plans[name]))


def helpers_of(plans: Iterable[Plan]) -> set[str]:
    return {helper.name for plan in plans for helper in plan.scope.function.helpers}


def _is_limited(plan: Plan) -> bool:
    return bool(plan.used_ranges or plan.scope.assumption)


def called_by(unit: Unit, name: str) -> list[str]:
    """Return a function and all that it calls by name, as far as a copy of them with mutants can be made."""
    found, seen = [name], {name}
    for caller in found:
        for callee in unit.functions[caller].body.callees:
            if callee not in seen and _can_be_copied(unit, callee):
                seen.add(callee)
                found.append(callee)
    return [name] if name in unit.weak else found


def leading_to(unit: Unit, name: str, helpers: Collection[str]) -> tuple[str, ...]:
    """Return the functions that lie on the way from one function to these helpers, and the helpers themselves."""
    leading = unit.leading_to(helpers)
    return tuple(each for each in called_by(unit, name)[1:] if each in leading) if helpers else ()


def _is_helper(unit: Unit, name: str) -> bool:
    is_static_function = name in unit.signatures and name in unit.functions and name not in unit.exported
    return is_static_function and not unit.functions[name].error


def _can_be_copied(unit: Unit, name: str) -> bool:
    function = unit.functions.get(name)
    if not function or name not in unit.signatures:
        return False
    return not (function.error or function.signature.is_variadic or name in unit.weak or name in unit.aliases)
