"""Says inputs and values in one line of something close to C, as in `index_of_max({1, 1}, 2)`."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from ocelot_lsp.frontend.ctype import CHAR, CType, Kind
from ocelot_lsp.frontend.origin import READ_REGISTER
from ocelot_lsp.harness.sequence_code import PlayedCall
from ocelot_lsp.inputs.api_model import ArgumentSource
from ocelot_lsp.inputs.producers import Routine, choice_field, prefix_of
from ocelot_lsp.inputs.scope import VARIADIC, FunctionScope
from ocelot_lsp.inputs.slots import NONE, Aim, Choice, Home, Input, Look, Steps
from ocelot_lsp.inputs.summary import number_text
from ocelot_lsp.inputs.values import Leaf, Object, Value
from ocelot_lsp.suite.cases import THROUGH, Where
from ocelot_lsp.testcase import literals

_LONGEST_RUN = 6  # of equal elements that are written out


def spelled_number(value: Value, ctype: CType) -> str:
    if isinstance(value, int):
        named = next((name for name, number in ctype.enumerators if number == value), "")
        return named or (literals.character(value) if ctype.key == CHAR.key else str(value))
    return number_text(value, ctype.size) if isinstance(value, float) else literals.real(value, ctype)


def spelled_text(data: bytes) -> str:
    if len(data) > 4 * _LONGEST_RUN and len(set(data)) == 1:
        return f"{literals.character(data[0])} {len(data)} times"
    return literals.string(data).replace('"\n    "', "")


def _accessors(steps: Steps) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)


def _listed(values: Sequence[str]) -> str:
    parts, at = [], 0
    for value, equal in groupby(values):
        count = len(list(equal))
        parts += [f"[{at} ... {at + count - 1}] = {value}"] if count > _LONGEST_RUN else [value] * count
        at += count
    return f"{{{', '.join(parts)}}}"


class InputSpeller:
    """Spelling the call gives each object of the input a name, which `place` then uses."""

    def __init__(
        self, given: Input, objects: dict[int, Object], scope: FunctionScope, called: Counter[str] | None
    ) -> None:
        """`called` says how often each stub's replies were used, by the name of their variable, if that is known."""
        self._given = given
        self._objects = objects
        self._names: dict[int, str] = {}  # the pointer to each object, or the variable that it is
        self._function = scope.function.name
        calls = [self._call(number, scope) for number in range(objects[0].count)]
        settings = [text for index in list(objects)[1:] for text in self._settings(index, called)]
        self.call = "; ".join(calls) + (f" with {', '.join(settings)}" if settings else "")

    def _call(self, number: int, scope: FunctionScope) -> str:
        leaves = [leaf for leaf in self._objects[0].leaves if leaf.steps[0] == number]
        passed = [
            self._whole([each for each in leaves if each.steps[1] == name], 2, name) for name, _ in scope.parameters
        ]
        passed += (self._leaf(each, "argument") for each in leaves if each.steps[1] == VARIADIC)
        return f"{self._function}({', '.join(passed)})"

    def _settings(self, index: int, called: Counter[str] | None) -> list[str]:
        own = self._objects[index]
        if own.region.home is Home.STDIN:
            return [f"stdin = {self._content(own, 'stdin')}"] if own.count else []
        if own.region.home is not Home.GLOBAL:
            return []
        self._names[index] = name = own.region.name
        if not own.region.tallied:
            paths = [(name + _accessors(leaf.steps[1:]), leaf) for leaf in own.leaves]
            return [f"{path} = {self._leaf(leaf, path)}" for path, leaf in paths]
        stub = name.removesuffix("_stub").removeprefix("ocelot_").removeprefix(f"{self._function}_")
        if called is None:
            used = [leaf for leaf in own.leaves if not _is_zero(leaf)]
        else:
            used = [leaf for leaf in own.leaves if int(leaf.steps[2]) < called[name]]
        if name == f"{READ_REGISTER}_stub":
            values = (leaf for leaf in used if leaf.steps[3] == "result")
            return [f"read {int(leaf.steps[2]) + 1} = 0x{leaf.value:X}" for leaf in values]
        said = [(f"{stub}#{int(leaf.steps[2]) + 1}{_accessors(leaf.steps[3:])}", leaf) for leaf in used]
        return [f"{path.removesuffix('.result')} = {self._leaf(leaf, path)}" for path, leaf in said]

    def _whole(self, leaves: Sequence[Leaf], skipped: int, name: str) -> str:
        """Spell one value from its leaves, whose first steps lead to it. A struct leaves out what is zero."""
        if len(leaves) == 1 and len(leaves[0].steps) == skipped:
            return self._leaf(leaves[0], name)
        parts = []
        for leaf in (leaf for leaf in leaves if not _is_zero(leaf)):
            path = _accessors(leaf.steps[skipped:])
            parts.append(f"{path} = {self._leaf(leaf, _tidy(name + path))}")
        return f"{{{', '.join(parts) or 0}}}"

    def _leaf(self, leaf: Leaf, name: str) -> str:
        if not isinstance(leaf.value, Choice):
            return spelled_number(leaf.value, leaf.type)
        if (index := leaf.value.region) == NONE:
            return leaf.value.symbol.removeprefix(f"{self._function}_") or "NULL"
        if index in self._names:
            text = self._names[index]
        else:
            self._names[index] = name
            text = self._content(self._objects[index], name)
        return f"{text} + {leaf.position}" if leaf.position else text

    def _content(self, own: Object, name: str) -> str:
        region = own.region
        if region.producer:
            return self._made(own)
        if not own.leaves and not (region.terminated or region.home is not Home.FRESH):
            return name if own.extent else "{}"
        if region.look is Look.TEXT and region.stride == 1:
            return spelled_text(bytes(int(leaf.value) & 0xFF for leaf in own.leaves if isinstance(leaf.value, int)))
        elements = {key: list(leaves) for key, leaves in groupby(own.leaves, lambda leaf: leaf.steps[0])}
        if region.look in (Look.OBJECT, Look.FLEXIBLE):
            return "&" + self._whole(elements.get(0, []), 1, f"{name}[0]")
        return _listed([self._whole(elements.get(at, []), 1, f"{name}[{at}]") for at in range(own.count)])

    def _made(self, own: Object) -> str:
        """Spell the calls that make an object, with the numbers and the strings that they get."""
        producer, leaves = own.region.producer, self._objects[own.region.setup].leaves
        assert producer
        values = {name: list(each) for name, each in groupby(leaves, lambda leaf: str(leaf.steps[1]))}

        def call(routine: Routine, prefix: str) -> str:
            passed = (values[prefix + each.name] for each in routine.arguments if prefix + each.name in values)
            return f"{routine.name}({', '.join(map(_argument_of_setup, passed))})"

        calls = [call(producer.constructor, "") if producer.constructor else producer.name]
        for step in producer.steps:
            if (chosen := values[choice_field(step)][0].value) and isinstance(chosen, int):
                calls.append(call(modifier := producer.modifiers[chosen - 1], prefix_of(step, modifier)))
        return " then ".join(calls)

    def place(self, where: Where) -> str:
        """Name a value that the call has left. The last result itself has no name."""
        steps = [step for step in where.steps if step != THROUGH]
        notes = [str(steps.pop())[1:]] if steps and str(steps[-1]).startswith("#") else []
        region = self._given.layout.regions[where.region]
        if where.region == 0:
            number = int(steps[0]) + 1
            text = "result" + ("" if number == self._objects[0].count else str(number)) + _accessors(tuple(steps[2:]))
        elif where.region in self._given.layout.setups:
            return f"{steps[1]}({self._names.get(self._given.layout.setups[where.region], '')})"
        else:
            text = self._names.get(where.region, region.name) + _accessors(tuple(steps[region.home is Home.GLOBAL :]))
        is_single = where.region == 0 or region.look is Look.OBJECT
        text = f"*{text.removesuffix('[0]')}" if is_single and text.count("[") == 1 and text.endswith("[0]") else text
        text = _tidy(text) if notes in ([], ["life"]) else f"{notes[0]} of {_tidy(text)}"
        return "" if text == "result" else text

    def pointer_to(self, where: Where) -> str:
        text = self.place(where) or "result"
        if where.steps[-1:] == (THROUGH,):
            return text
        return text[1:] if text.startswith("*") else text.removesuffix("[0]") if text.endswith("[0]") else f"&{text}"


def _is_zero(leaf: Leaf) -> bool:
    return leaf.value in (0, Choice(Aim.NULL))


def _tidy(path: str) -> str:
    return re.sub(r"\[0\]\.", "->", path)


def _argument_of_setup(leaves: Sequence[Leaf]) -> str:
    values = [leaf.value for leaf in leaves if not isinstance(leaf.value, Choice)]
    if len(leaves[0].steps) == 2:
        return spelled_number(values[0], leaves[0].type)
    return spelled_text(bytes(map(int, values)).partition(b"\0")[0])


def spelled_sequence(calls: Sequence[PlayedCall]) -> str:
    """Spell calls one after the other. Their objects are `a`, `b` and so on."""
    said = []
    for call in calls:
        passed = []
        for argument, value in zip(call.operation.arguments, call.values, strict=True):
            if argument.source in (ArgumentSource.OBJECT, ArgumentSource.STORAGE):
                passed.append(_object(value) if value or argument.source is ArgumentSource.OBJECT else argument.name)
            elif argument.source in (ArgumentSource.OUTPUT, ArgumentSource.BUFFER):
                passed.append(("&" if argument.source is ArgumentSource.OUTPUT else "") + argument.name)
            else:
                passed.append(spelled_text(value) if isinstance(value, bytes) else spelled_number(value, argument.type))
        is_kept = call.made and call.operation.signature.result.kind is Kind.POINTER and call is not calls[-1]
        said.append(f"{f'{_object(call.made)} = ' if is_kept else ''}{call.operation.name}({', '.join(passed)})")
    runs = ((text, len(list(equal))) for text, equal in groupby(said[:-1]))
    return "; ".join([*(text if count == 1 else f"{text} {count} times" for text, count in runs), said[-1]])


def _object(serial: object) -> str:
    return chr(ord("a") + (serial - 1) % 26) if isinstance(serial, int) and serial else "NULL"
