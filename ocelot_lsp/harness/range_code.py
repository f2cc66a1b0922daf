"""The C with which a driver keeps calls within their ranges. `inputs/call_ranges.py` says which ranges those are."""

from collections.abc import Iterator, Mapping, Sequence

from ocelot_lsp.inputs.allowed import Allowed, FieldRange, TextRange
from ocelot_lsp.inputs.call_ranges import ranges_of_made_objects
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.slots import Number, Steps

_LONG_MAX = (1 << 63) - 1


def literal(value: Number) -> str:
    if isinstance(value, float):
        return value.hex().replace("inf", "__builtin_inf()")
    if value < 0:
        return f"({value + 1}L - 1)"  # the least long has no literal
    return f"{value}L" if value <= _LONG_MAX else f"{value}UL"


def condition_of(field: FieldRange, arguments: Mapping[str, str]) -> str:
    """Write the condition that the field is within its range, or that a pointer on the way to it is NULL."""
    value = (field.root if field.is_global else f"({arguments[field.root]})") + _path(field.steps)
    absent = []
    for hop in field.hops:
        absent.append(f"!{value}")
        value = f"(*(__typeof__({hop.type}) *){value}){_path(hop.steps)}"
    return " || ".join([*absent, _holds(f"!!{value}" if field.is_pointer else value, field.allowed)])


def conditions_on_made_objects(plan: Plan, arguments: Sequence[tuple[str, int]]) -> list[str]:
    """Write the conditions for a plain call. `arguments` has the type and offset of each one in the frame."""
    values = {
        name: f"*({ctype} *)(ocelot_frame + {offset})"
        for (name, _), (ctype, offset) in zip(plan.scope.parameters, arguments, strict=True)
    }
    return [condition_of(field, values) for field in ranges_of_made_objects(plan)]


def fitted(number: str, allowed: Allowed) -> str:
    """Write an expression that maps a small number into the range. Near numbers stay near, which guides the search."""
    size = f"(long)({number} < 0 ? -{number} : {number})"
    if allowed.members:
        members = ", ".join(map(literal, allowed.members))
        kind = "double" if isinstance(allowed.low, float) else "long"
        return f"({kind}[]){{{members}}}[{size} % {len(allowed.members)}]"
    low, high = literal(allowed.low), literal(allowed.high)
    if isinstance(allowed.low, float):
        return f"{number} < {low} ? {low} : {number} > {high} ? {high} : {number}"
    offset = f"{size} % {literal(min(allowed.high - allowed.low + 1, _LONG_MAX))}"
    mapped = f"{low} + {offset}" if abs(allowed.low) <= abs(allowed.high) else f"{high} - {offset}"
    return f"{_holds(f'(__int128){number}', allowed)} ? {number} : {mapped}"


def fitted_text(text: str, allowed: TextRange) -> Iterator[str]:
    """Write the statements that give a string an allowed length, and then allowed characters."""
    yield f"{{ long ocelot_length = __builtin_strlen({text}), ocelot_wanted = ocelot_length;"
    if allowed.length:
        yield f"ocelot_wanted = {fitted('ocelot_length', allowed.length)};"
    yield f"for (; ocelot_length < ocelot_wanted; ocelot_length++) {text}[ocelot_length] = 'a';"
    yield f"{text}[ocelot_wanted] = 0;"
    for index, characters in allowed.characters.items():
        yield f"if (ocelot_wanted > {index}) {text}[{index}] = {fitted(f'{text}[{index}]', characters)};"
    yield "}"


def _holds(value: str, allowed: Allowed) -> str:
    if allowed.members:
        return "(" + " || ".join(f"{value} == {literal(member)}" for member in allowed.members) + ")"
    return f"({value} >= {literal(allowed.low)} && {value} <= {literal(allowed.high)})"


def _path(steps: Steps) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
