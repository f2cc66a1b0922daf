"""The statements of a test that make an object with the project's own functions."""

from collections.abc import Sequence

from ocelot_lsp.frontend.ctype import pointer_to
from ocelot_lsp.inputs.producers import Passed, Producer, Routine, choice_field, prefix_of
from ocelot_lsp.inputs.values import Leaf
from ocelot_lsp.output.speller import Speller
from ocelot_lsp.testcase import literals
from ocelot_lsp.testcase.statements import Call, Declare


def producer_statements(
    producer: Producer, name: str, owner: str, setup: Sequence[Leaf], speller: Speller
) -> tuple[Declare, list[Call]]:
    """Return the object's declaration, and the calls that follow it. `owner` is the address of its owner."""
    address = f"&{name}" if producer.is_stored else name
    fixed = {Passed.OBJECT: address, Passed.OWNER: owner, Passed.NULL: "NULL"}

    def values(field: str) -> list[int | float]:
        return [leaf.value for leaf in setup if leaf.steps[1] == field and isinstance(leaf.value, int | float)]

    def call(routine: Routine, prefix: str = "") -> str:
        words, text = [], b""
        for each in routine.arguments:
            if each.what is Passed.NUMBER:
                leaf = next(leaf for leaf in setup if leaf.steps[1] == prefix + each.name)
                value = values(prefix + each.name)[0]
                if each.is_character and isinstance(value, int):
                    words.append(literals.character(value))
                else:
                    words.append(speller.number(value, each.type, leaf.constants, flags=leaf.is_flags))
            elif each.what is Passed.TEXT:
                words.append(literals.string(text := bytes(map(int, values(prefix + each.name))).partition(b"\0")[0]))
            else:
                words.append(fixed.get(each.what, str(len(text))))
        if routine.part:
            at = len(words) - len(routine.part.arguments)
            words[at:] = [f"{routine.part.name}({', '.join(words[at:])})"]
        return f"{routine.name}({', '.join(words)})"

    chosen = ((step, int(values(choice_field(step))[0])) for step in producer.steps)
    modifiers = ((step, producer.modifiers[arm - 1]) for step, arm in chosen if arm)
    calls = [Call(call(modifier, prefix_of(step, modifier))) for step, modifier in modifiers]
    if producer.constructor and producer.is_stored:
        return Declare(producer.type.declare(name), "{0}"), [Call(call(producer.constructor)), *calls]
    part = f"{owner[1:]}.{producer.part}" if owner.startswith("&") else f"{owner}->{producer.part}"
    value = call(producer.constructor) if producer.constructor else part
    return Declare(pointer_to(producer.type).declare(name), value), calls
