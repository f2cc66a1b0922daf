"""The driver's C for each producer (see runtime/common/producers.c)."""

from dataclasses import dataclass

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.producers import Passed, Producer, Routine, choice_field, prefix_of


@dataclass(frozen=True)
class ProducerCode:
    declarations: list[str]
    making: list[str]
    watching: list[str]
    releasing: list[str]


def code_of(producer: Producer, unit: Unit) -> ProducerCode:
    offsets = {field.name: field.bit_offset // 8 for field in producer.setup[1].fields}

    def field(name: str, ctype: CType) -> str:
        return f"*({_plain(ctype)} *)(ocelot_setup + {offsets[name]})"

    def call(routine: Routine, prefix: str = "") -> str:
        words: list[str] = []
        for each in routine.arguments:
            if each.what is Passed.NUMBER:
                words.append(field(prefix + each.name, each.type))
            elif each.what is Passed.TEXT:
                words.append(f"(ocelot_setup + {offsets[prefix + each.name]})")
            elif each.what is Passed.TEXT_LENGTH:
                words.append(f"__builtin_strlen({words[-1]})")
            else:
                words.append({Passed.OBJECT: "ocelot_object", Passed.OWNER: "ocelot_owner"}.get(each.what, "NULL"))
        if routine.part:
            at = len(words) - len(routine.part.arguments)
            words[at:] = [f"ocelot_own_{routine.part.symbol}({', '.join(words[at:])})"]
        if not routine.expansion:
            return f"ocelot_own_{routine.symbol}({', '.join(words)})"
        named = "".join(f"__auto_type ocelot_{at} = {word}; " for at, word in enumerate(words))
        return f"({{ {named}{routine.expansion}; }})"

    if producer.constructor:
        making = [f"{'' if producer.is_stored else 'ocelot_object = (void *)'}{call(producer.constructor)};"]
    else:
        assert producer.owner
        member = next(each for each in unit.records[producer.owner.type.key].fields if each.name == producer.part)
        making = [f"ocelot_object = *(void **)((char *)ocelot_owner + {member.bit_offset // 8});"]
    making.append("if (!ocelot_object) ocelot_reject();")
    for step in producer.steps:
        chosen = f"*(int *)(ocelot_setup + {offsets[choice_field(step)]})"
        making += (
            f"if ({chosen} == {arm}) {call(modifier, prefix_of(step, modifier))};"
            for arm, modifier in enumerate(producer.modifiers, 1)
        )
    return ProducerCode(
        [declaration_of(routine) for routine in producer.routines if not routine.expansion],
        making,
        [f"{field(getter.name, getter.result)} = {call(getter)};" for getter in producer.getters],
        [f"{call(producer.release)};"] if producer.release else [],
    )


def inspection_code(routine: Routine) -> str:
    """Return the C that calls a printer, a getter or a destructor, and hands its answer to the runtime."""
    call, result = f"ocelot_own_{routine.symbol}(ocelot_object)", routine.result
    if result.kind is not Kind.POINTER:
        return f"ocelot_answer_number({call});" if result.is_integer else f"{call};"
    release = "" if result.inner.const else " ocelot_free(ocelot_text);"
    return f"char *ocelot_text = {call}; ocelot_answer_text(ocelot_text);{release}"


def declaration_of(routine: Routine) -> str:
    """Declare a routine under a name of its own, since the source may or may not declare it."""
    types = [_plain(each.type) for each in routine.arguments]
    if routine.part:
        types[len(types) - len(routine.part.arguments) :] = ["void *"]
    listed = ", ".join(types) or "void"
    return f'extern {_plain(routine.result)} ocelot_own_{routine.symbol}({listed}) __asm__("{routine.symbol}");'


def _plain(ctype: CType) -> str:
    return "void *" if ctype.kind is Kind.POINTER else ctype.key
