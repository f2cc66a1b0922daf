"""The arguments that the user's own programs pass to a function, from which its search starts too."""

import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.inputs.buffer_bounds import is_length
from ocelot_lsp.inputs.slots import NONE, Aim, Input, Number

Seed = tuple[tuple[str, Number | bytes], ...]  # one call's numbers and strings, by the names of the parameters

_MAX_SEEDS = 256  # of one function
_HEAD = struct.Struct("<iiq")  # the function, the parameter, and a number or a size; as in runtime/programs/seeds.c
_REAL = struct.Struct("<d")
_END_OF_CALL = -1


def recording(function: Function, number: int) -> str:
    """Return the C with which a function hands over its arguments. `number` stands for it in the records."""
    calls, parameters = [], function.signature.parameters
    for at, (parameter, following) in enumerate(zip_longest(parameters, parameters[1:])):
        name, ctype = parameter.name, parameter.type.decayed()
        if name and ctype.is_number:
            calls.append(f"ocelot_seed_{'real' if ctype.kind is Kind.FLOAT else 'integer'}({number}, {at}, {name});")
        elif name and ctype.kind is Kind.POINTER and ctype.inner.const:
            has_length = following and following.type.is_integer and is_length(following.name)
            if has_length and (ctype.inner.is_byte or ctype.inner.kind is Kind.VOID):
                calls.append(f"ocelot_seed_bytes({number}, {at}, {name}, {following.name});")
            elif ctype.inner.key == "char":
                calls.append(f"ocelot_seed_string({number}, {at}, {name});")
    return " ".join([*calls, f"ocelot_seed_call({number});"]) if calls else ""


def seeds_in(records: bytes, functions: Sequence[Function]) -> dict[str, list[Seed]]:
    """Read the records. Each function stands at the place that was its number."""
    seeds: dict[str, dict[Seed, None]] = defaultdict(dict)
    arguments: list[tuple[str, Number | bytes]] = []
    at = 0
    while at < len(records):
        number, position, word = _HEAD.unpack_from(records, at)
        function, at = functions[number], at + _HEAD.size
        if position == _END_OF_CALL:
            seeds[function.name][tuple(arguments)] = None
            arguments = []
            continue
        parameter = function.signature.parameters[position]
        if parameter.type.is_address:
            arguments.append((parameter.name, records[at : at + word]))
            at += word
        elif parameter.type.kind is Kind.FLOAT:
            arguments.append((parameter.name, _REAL.unpack_from(records, at - _REAL.size)[0]))
        else:
            arguments.append((parameter.name, word if parameter.type.signed else word % (1 << 64)))
    return {name: list(own)[:_MAX_SEEDS] for name, own in seeds.items()}


def joined_seeds(*sources: Mapping[str, Sequence[Seed]]) -> dict[str, list[Seed]]:
    names = dict.fromkeys(name for source in sources for name in source)
    return {name: [seed for source in sources for seed in source.get(name, ())] for name in names}


def longest_text(seeds: Sequence[Seed]) -> int:
    return max((len(value) for seed in seeds for _, value in seed if isinstance(value, bytes)), default=0)


def inputs_from(seeds: Sequence[Seed], start: Input) -> Iterator[Input]:
    """Yield an input for each seed. What the layout or the ranges have no room for stays as it is in `start`."""
    layout = start.layout
    arguments = {layout.slots[index].path: index for index in layout.regions[0].slots}
    for seed in seeds:
        values: dict[int, Number] = {}
        for name, value in seed:
            if name in arguments and not isinstance(value, bytes):
                values.setdefault(arguments[name], value)
            elif name in arguments and isinstance(value, bytes):
                values |= _text_at(arguments[name], value, start)
        yield start.changed({slot: value for slot, value in values.items() if layout.slots[slot].allows(value)})


def _text_at(pointer: int, text: bytes, start: Input) -> dict[int, Number]:
    layout = start.layout
    for number, choice in enumerate(layout.slots[pointer].choices):
        region = layout.regions[choice.region]
        if choice.aim is Aim.REGION and region.stride == region.per_element == 1:
            values: dict[int, Number] = {pointer: number}
            for slot, byte in zip(region.run, text, strict=False):
                values[slot] = byte if layout.slots[slot].allows(byte) else byte - 256
            return values | ({} if region.length == NONE else {region.length: min(len(text), region.capacity)})
    return {}
