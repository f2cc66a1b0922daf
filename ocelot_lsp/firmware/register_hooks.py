"""Rewrites each access to a register as a call of the functions that a test defines."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ocelot_lsp.firmware.basic_types import respelled
from ocelot_lsp.firmware.registers import is_update
from ocelot_lsp.firmware.rewriter import Rewriter
from ocelot_lsp.frontend.ctype import Field, Kind
from ocelot_lsp.frontend.origin import READ_REGISTER, WRITE_REGISTER
from ocelot_lsp.frontend.tree import Is, Node

_WORD = 8  # bytes that one access can move
BIT_HELPERS = {"|=": "ocelot_set_bits", "&=": "ocelot_keep_bits"}


@dataclass(frozen=True)
class _Access:
    """How one place is read and written. A bit-field is reached through the word that holds it."""

    type_name: str
    size: int
    address_end: str = ")"  # closes the expression for its address
    shift: int = 0
    width: int = 0
    is_signed: bool = False
    is_number: bool = True

    def value_of(self, word: str) -> tuple[str, str]:
        """Return the text before and after the word that was read, which make it the place's value."""
        if self.width:
            kind = "long" if self.is_signed else "unsigned long"
            left, right = 64 - self.shift - self.width, 64 - self.width
            return f"(({self.type_name})(({kind})({word}", f" << {left}) >> {right}))"
        if self.is_number:
            return f"(({self.type_name}){word}", ")"
        return f"((union {{ unsigned long word; {self.type_name} value; }}){{{word}", "}).value"

    def word_of(self, value: str, old: str) -> str:
        if self.width:
            mask = (1 << self.width) - 1 << self.shift
            return f"({old} & ~{mask:#x}UL) | ((unsigned long){value} << {self.shift} & {mask:#x}UL)"
        if self.is_number:
            return f"(unsigned long){value}"
        return f"((union {{ {self.type_name} value; unsigned long word; }}){{{value}}}).word"


def is_accessed(place: Node, rewriter: Rewriter) -> bool:
    """Say whether the code reads or writes the place, and does not only take its address or one of its members."""
    parent, _ = rewriter.context_of(place)
    is_addressed = parent and parent.kind is Is.UNARY and parent.name == "&"
    return not (is_addressed or (parent and parent.kind is Is.MEMBER and place.type.kind is Kind.RECORD))


def hook_accesses(
    rewriter: Rewriter, registers: Collection[Node], polled: Collection[Node], helpers: Mapping[str, str]
) -> None:
    """`helpers` names the function that does an update, for each operator that has one."""
    for name, place in rewriter.nodes():
        if place not in registers and place not in polled:
            continue
        if not (access := _access_to(place, rewriter)):
            rewriter.problems[name] = "it copies a block of registers at once. Copy them one by one, or stub it."
            continue
        parent, child = rewriter.context_of(place)
        if parent and is_update(parent) and parent.children[0] is child:
            _hook_update(parent, place, access, rewriter, helpers)
        else:
            before, after = access.value_of(f"{READ_REGISTER}((unsigned long)&(")
            rewriter.wrap(place, before, f"{access.address_end}, {access.size}, {place not in registers:d}){after}")
            _drop_bit_field(place, access, rewriter)


def _access_to(place: Node, rewriter: Rewriter) -> _Access | None:
    ctype, model = place.type, rewriter.model
    if member := _bit_field(place, rewriter):
        whole = place.children[0].type
        size = min(member.type.size, (whole.inner if whole.is_address else whole).size)
        unit, shift = divmod(member.bit_offset, 8 * size)
        is_unsigned = not ctype.signed and member.width == 8 * model.int_size
        name = model.host_name(ctype) if is_unsigned or ctype.size > model.int_size else "int"
        return _Access(name, size, f") + {unit * size}", shift, member.width, ctype.signed)
    if ctype.is_integer:
        return _Access(model.host_name(ctype), ctype.size)
    if ctype.kind is Kind.POINTER:
        name = respelled(ctype.qualified(const=False).declare(exactly=True), model, {}) if ctype.nameable else "void *"
        return _Access(name, model.pointer_size)
    if ctype.size > _WORD or not ctype.nameable:
        return None
    name = model.host_name(ctype) if ctype.is_number else ctype.qualified(const=False).declare()
    return _Access(name, ctype.size, is_number=False)


def _bit_field(place: Node, rewriter: Rewriter) -> Field | None:
    record = rewriter.unit.records.get(str(place.value)) if place.kind is Is.MEMBER else None
    return next((each for each in record.fields if each.name == place.name and each.width), None) if record else None


def _drop_bit_field(place: Node, access: _Access, rewriter: Rewriter) -> None:
    """A bit-field has no address, so its struct's is taken."""
    if not access.width:
        return
    base = place.children[0]
    while base.kind is Is.MEMBER and base.end == place.end:  # an anonymous struct has no text of its own
        base = base.children[0]
    rewriter.blank(base.end, place.end, "[0]" if base.type.is_address else "")


def _hook_update(update: Node, place: Node, access: _Access, rewriter: Rewriter, helpers: Mapping[str, str]) -> None:
    size, name = access.size, access.type_name
    _drop_bit_field(place, access, rewriter)
    is_plain = access.is_number and not (access.width or rewriter.is_value_used(update))
    if is_plain and update.name in ("=", *helpers):
        function = helpers.get(update.name, WRITE_REGISTER)
        rewriter.helpers.add(function)
        rewriter.wrap(update, f"{function}((unsigned long)&(", "))")
        rewriter.replace_operator(update, f"), {size}, (unsigned long)({name})(")
        return
    read = f"{READ_REGISTER}(ocelot_at, {size}, 0)"
    needs_old = update.name != "=" or access.width
    start = f"{access.address_end}; unsigned long ocelot_word = {read if needs_old else 0}; {name} ocelot_value"
    start += " = {}{};".format(*access.value_of("ocelot_word")) if update.name != "=" else ";"
    write = f"{WRITE_REGISTER}(ocelot_at, {size}, {access.word_of('ocelot_value', 'ocelot_word')});"
    opening = "__extension__({ unsigned long ocelot_at = (unsigned long)&("
    if update.kind is Is.ASSIGN:
        rewriter.wrap(update, opening, f"); {write} ocelot_value; }})")
        rewriter.replace_operator(update, f"{start} ocelot_value {update.name} (")
        return
    operand = update.children[0]
    step = update.name.replace("x", "ocelot_value") if "x" in update.name else f"{update.name}ocelot_value"
    rewriter.blank(*((operand.end, update.end) if "x" in update.name else (update.start, operand.start)), "")
    rewriter.wrap(update, opening, f"{start} {name} ocelot_result = {step}; {write} ocelot_result; }})")
