"""Boundary states as goals: a counter of the object at zero or at its limit, and an index that wraps around."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.goals import BoundaryState, Goal, GoalKind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function, Unit
from ocelot_lsp.inputs.api_model import ApiModel, ArgumentSource, OperationRole, fields_of, members_in

_MAX_VARIABLES = 3  # `struct oc_turn` has room for one more
_LIMIT = re.compile(r"(?i)\w*(cap|max|size|limit|len|slots)\w*")
_AMOUNT = re.compile(r"(?i)n|\w*(count|len|size|used|fill|num|top)\w*")


def with_states(function: Function, api_model: ApiModel, unit: Unit) -> Function:
    goals = list(function.goals)
    for state in _states(api_model, unit) if api_model.target.taking(ArgumentSource.OBJECT) else ():
        goals.append(Goal(len(goals), GoalKind.STATE, goals[0].line, Node(Is.NOTHING, 0, 0), detail=state))
    return replace(function, flow=replace(function.flow, goals=tuple(goals)))


def _states(api_model: ApiModel, unit: Unit) -> Iterator[BoundaryState]:
    record = unit.records.get(api_model.type.key)
    if not record or api_model.target.role is OperationRole.RELEASES:
        return
    changes: dict[str, list[Node]] = {}
    for member, change in members_in(api_model, unit, [each.name for each in api_model.having(OperationRole.CHANGES)]):
        changes.setdefault(member.name, []).extend([change] if change else [])
    integers = [field.name for field in record.fields if field.type.kind is Kind.INTEGER and field.name]
    limits = [name for name in integers if not changes.get(name) and _LIMIT.fullmatch(name)]
    sizes = [field.type.count for field in record.fields if field.type.kind is Kind.ARRAY and field.type.count]
    candidates: list[str | int] = [*limits, *sizes]
    limit = next(iter(candidates), None)
    used, written = (fields_of(api_model, unit, [api_model.target.name], written=each) for each in (False, True))
    moving = [name for name in integers if name in used and any(map(_steps, changes.get(name, ())))]
    for number, name in enumerate(moving[:_MAX_VARIABLES]):
        if any(map(_wraps, changes[name])) and not _AMOUNT.fullmatch(name):
            if name in written:
                yield BoundaryState(name, number, None, f"{name} wraps around", f"{name}_wraps_around")
            elif limit:
                yield BoundaryState(name, number, limit, f"{name} is at its end", f"{name}_is_last", below=1)
            continue
        is_amount = bool(_AMOUNT.fullmatch(name))
        yield BoundaryState(name, number, 0, f"{name} is 0", "empty" if is_amount else f"{name}_is_0")
        if limit:
            yield BoundaryState(
                name, number, limit, f"{name} is {limit}", "full" if is_amount else f"{name}_is_{limit}"
            )


def _steps(change: Node) -> bool:
    return change.name != "=" or any(node.kind is Is.BINARY and node.name in "+-" for node in change.walk())


def _wraps(change: Node) -> bool:
    value = change.children[-1].bare
    by_operator = change.name in ("%=", "&=") or (value.kind is Is.BINARY and value.name in ("%", "&"))
    return by_operator or (change.name == "=" and (value.kind is Is.CHOICE or value.value == 0))
