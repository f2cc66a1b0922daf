"""Makes a scratch copy of written tests fail if their inputs lie outside the ranges or the preconditions."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from ocelot_lsp.base.templates import Templates
from ocelot_lsp.frameworks.syntax import Syntax
from ocelot_lsp.frontend.snippets import Edit, calls_in, edited, shown
from ocelot_lsp.frontend.tokens import is_identifier
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.ranges import Range
from ocelot_lsp.inputs.slots import NONE, Aim, Number, Region, Slot
from ocelot_lsp.output.written import WrittenDefinition, tests_in
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.statements import Fail

RULED_OUT = "ocelot: outside the ranges"


def checking_ranges(
    body: str,
    plan: Plan,
    preconditions: Sequence[str],
    *,
    callee: re.Pattern[str],
    rename: Callable[[str], str],
    syntax: Syntax,
    templates: Templates,
) -> str:
    """Return a block's text with a check before each call that a test makes of its function.

    The arguments are evaluated twice, which is harmless in a test as Ocelot wrote it.
    """
    scope, tests, paths = plan.scope, tests_in(body), _Paths(plan)
    name = f"ocelot_check_{tests[0].name}"
    limits = sorted(plan.used_ranges, key=lambda limit: limit.text)
    checks = templates.render(
        "range_checks.c.j2",
        name=name,
        parameters=[ctype.decayed().declare(parameter) for parameter, ctype in scope.parameters],
        is_variadic=scope.function.signature.type.variadic or scope.takes_va_list,
        preconditions=preconditions,
        indexes=[
            f"ocelot_at{depth}" for depth in range(1 + max((limit.path.count("[") for limit in limits), default=0))
        ],
        before=[paths.check(limit) for limit in limits if not paths.is_reply(limit)],
        after=[paths.check(limit) for limit in limits if paths.is_reply(limit)],
        failure=syntax.assertion(Fail(RULED_OUT)),
    )
    edits = [Edit(0, 0, rename(checks))]
    for test in tests:
        for call in calls_in(test.tokens, callee):
            arrays = "".join(f"{name}_array({each}, sizeof {each}), " for each in _arrays(test, call.name.start))
            arguments = ", ".join(map(shown, call.arguments))
            edits += (
                Edit(call.name.start, call.name.start, f"({arrays}{name}({arguments}), "),
                Edit(call.end, call.end, ")"),
            )
        edits.append(Edit(test.tokens[-1].start, test.tokens[-1].start, f"{name}_replies();"))
    return edited(body, edits)


def _arrays(test: WrittenDefinition, before: int) -> list[str]:
    """Return the names of the arrays that a test declares."""
    words = [token.text for token in test.tokens if token.start < before]
    declarators = (at for at, pair in enumerate(pairwise(words), 1) if is_identifier(pair[0]) and pair[1] == "[")
    return [words[at - 1] for at in declarators if _ends_in_type(words[: at - 1])]


def _ends_in_type(words: Sequence[str]) -> bool:
    return is_identifier(next(word for word in reversed(words) if word != "*"))


class _Paths:
    """Spells the check of a range as C, with a loop for each `[]` and a guard for each pointer on the way."""

    def __init__(self, plan: Plan) -> None:
        self._layout = plan.layout
        self._slots = {slot.path: slot for slot in plan.layout.slots}
        self._stubs = {region.name for region in plan.layout.regions if region.tallied}

    def is_reply(self, limit: Range) -> bool:
        """Say whether a range is for a stub's reply.

        Only the replies that a stub has given are inputs, so those are checked after the call.
        """
        return limit.path.partition(".")[0] in self._stubs

    def check(self, limit: Range) -> str:
        root, *steps = re.findall(r"\[\d*\]|\.?[^.\[]+", limit.path)
        expression, heads = root, list[str]()
        for step in steps:
            if step == "[]":
                index = f"ocelot_at{len(heads)}"
                heads.append(f"for ({index} = 0; {index} < {self._count(expression)}; {index}++)")
                step = f"[{index}]"
            elif step.startswith("["):
                heads.append(f"if ({step[1:-1]} < {self._count(expression)})")
            expression += step
        if limit.of_length:
            heads.append(f"if ({expression})")
            expression = self._count(expression)
        return f"{' '.join(heads)} OCELOT_REQUIRE({self._condition(limit, expression)});"

    def _condition(self, limit: Range, expression: str) -> str:
        if limit.strings:
            equal = (
                f"!__builtin_strcmp((const char *){expression}, {literals.string(text)})" for text in limit.strings
            )
            return f"(const void *){expression} != 0 && ({' || '.join(equal)})".replace("\n", "")
        if limit.null is not None:
            return f"{expression} {'==' if limit.null else '!='} 0"
        values = [f"(__typeof__(+({expression}))){_literal(value)}" for value in limit.values]
        if limit.is_set:
            return " || ".join(f"{expression} == {value}" for value in values)
        return f"{values[0]} <= {expression} && {expression} <= {values[1]}"

    def _count(self, expression: str) -> str:
        """Return C for the number of elements that an array or a pointer has, which is 0 for NULL."""
        slot = self._slots.get(re.sub(r"\[\w+\]", "[0]", expression))
        if not (slot and slot.choices):
            whole, stub = f"(long)(sizeof {expression} / sizeof {expression}[0])", expression.removesuffix(".reply")
            return f"({stub}.calls < {whole} ? (long){stub}.calls : {whole})" if stub in self._stubs else whole
        return f"({expression} ? (long){self._elements(expression, slot)} : 0)"

    def _elements(self, pointer: str, slot: Slot) -> str:
        region = self._region_of(slot)
        if not region:
            return "1"
        if region.length == NONE:
            return str(region.capacity)
        length = self._layout.slots[region.length].path
        if "#" not in length:  # a parameter or a field holds it, which has the pointer's own indexes
            indexes = iter(re.findall(r"\[\w+\]", pointer))
            return re.sub(r"\[\d+\]", lambda index: next(indexes, index[0]), length)
        if region.terminated:
            return f"OCELOT_TERMINATED({pointer})"
        return f"(OCELOT_ROOM({pointer}) / sizeof {pointer}[0])"

    def _region_of(self, pointer: Slot) -> Region | None:
        own = (choice for choice in pointer.choices if choice.aim is Aim.REGION and not choice.alias)
        return next((self._layout.regions[choice.region] for choice in own), None)


def _literal(value: Number) -> str:
    if isinstance(value, int):
        return f"{value % (1 << 64)}ULL" if value >= 0 else f"({value + 1}LL - 1)"
    return value.hex() if math.isfinite(value) else f"({math.copysign(1, value)} * __builtin_inf())"
