"""An input in one line, for a person to read."""

import json
import re

from ocelot_lsp.base.text import shortened_list
from ocelot_lsp.frontend.float32 import to_float32
from ocelot_lsp.frontend.lexemes import STRING
from ocelot_lsp.inputs.ranges import spelled
from ocelot_lsp.inputs.slots import NONE, Aim, Home, Input, Look, Number, Store

_MAX_SHOWN = 12
_POOLED = re.compile(rf"{STRING}|(?:struct |union |record at )?(\w+)#\d+")  # a string is passed over


def summary_of(given: Input, initial: Input, most: int = _MAX_SHOWN) -> str:
    """Describe an input, as in `len = 3, text = "ab", p->next = NULL`.

    Beyond the arguments, what is as in `initial` is left out.
    """
    layout, parts, active = given.layout, [], given.active()
    for index, numbers in active.items():
        region = layout.regions[index]
        if index in layout.setups:
            continue
        stored = [number for number in numbers if layout.slots[number].store is not Store.NOTHING]
        if region.look is Look.TEXT and region.stride == 1 and region.home is Home.FRESH:
            text = bytes(int(given[number]) & 0xFF for number in stored).decode("latin-1")
            parts += [
                f"{spelled(region.path, every=False)} = {json.dumps(text).replace(chr(92) + 'u00', chr(92) + 'x')}"
            ]
            continue
        for number in (number for number in stored if index == 0 or given.words[number] != initial.words[number]):
            is_unused_length = index and layout.slots[number].sizes not in (NONE, *active)
            if not is_unused_length and (value := _value(given, number)):
                path = layout.slots[number].path
                parts.append(f"{path if region.capacity > 1 else spelled(path, every=False)} = {value}")
    return _with_plain_names(shortened_list(parts, most)) or "the simplest input"


def _with_plain_names(text: str) -> str:
    """Call the objects from a pool `node1`, `node2` and so on, in the order in which they appear."""
    numbers: dict[str, int] = {}

    def named(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        stem = "object" if found[1].isdecimal() else found[1]
        return f"{stem}{numbers.setdefault(found[0], len(numbers) + 1)}"

    return _POOLED.sub(named, text)


def _value(given: Input, number: int) -> str:
    slot = given.layout.slots[number]
    if not slot.choices:
        return number_text(given[number], slot.type.size)
    choice = given.choice(number)
    if choice.region == NONE:
        return choice.symbol or ("NULL" if choice.aim is Aim.NULL else "")
    path, producer = (region := given.layout.regions[choice.region]).path, region.producer
    if producer:
        return f"a new one from {producer.name}"
    return "" if path == slot.path else spelled(path, every=False)


def number_text(value: Number, size: int) -> str:
    """Spell a number. A float gets the fewest digits that tell it from its neighbours."""
    if isinstance(value, float) and size == 4:
        value = next(
            (short for digits in range(1, 10) if to_float32(short := float(f"{value:.{digits}g}")) == value), value
        )
    return repr(value).replace("inf", "INFINITY").replace("nan", "NAN")
