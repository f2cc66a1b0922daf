"""Turns each statement of inline assembly into the call of a function, for which the tests then have a stub."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ocelot_lsp.base.files import decode
from ocelot_lsp.firmware.rewriter import Rewriter
from ocelot_lsp.frontend.attributes import without_literals
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.edits import as_spaces
from ocelot_lsp.frontend.lexemes import STRING
from ocelot_lsp.frontend.tokens import is_identifier
from ocelot_lsp.frontend.tree import Is, Node

_KEYWORD = re.compile(rb"\b(?:__asm__|__asm|asm)\b(?:\s|(?:__)?(?:volatile|inline|goto)(?:__)?)*\(")
_STRING = re.compile(rf"(?m)^#.*|({STRING})".encode())
_MAX_WORDS = 3  # of an instruction, in its stub's name


@dataclass(frozen=True)
class Operand:
    start: int  # of its expression, with the parentheses
    end: int
    is_output: bool
    is_input: bool


@dataclass(frozen=True)
class Assembly:
    start: int
    end: int
    template: str
    operands: tuple[Operand, ...]
    is_statement: bool  # and not the assembler's name for a symbol, or a definition outside any function

    @property
    def name(self) -> str:
        """A name for its stub, from the first instruction: `asm_cpsid_i`."""
        lines = (re.sub(r"^\s*(\w+:)?", "", line) for line in re.split(r"\\n|;", self.template.replace("\\t", " ")))
        first = next((line for line in lines if line[:1].strip() != "." and line.strip()), "")
        words = re.findall(r"[A-Za-z]\w*", re.sub(r"%\w*(\[\w+\])?|\b\d\w*", "", first))
        return "_".join(["asm", *words[:_MAX_WORDS]]).lower() if words else "asm_statement"


def find_assembly(text: bytes) -> list[Assembly]:
    code = without_literals(text)
    return [_read(keyword, code, text) for keyword in _KEYWORD.finditer(code)]


def _read(keyword: re.Match[bytes], code: bytes, text: bytes) -> Assembly:
    depth, section, start, previous = 1, 0, 0, keyword.end()
    template_end, operands, end = 0, [], len(code)
    for mark in re.compile(rb"[():]").finditer(code, keyword.end()):
        if mark[0] == b"(":
            depth += 1
            start = mark.start() if depth == 2 else start
        elif mark[0] == b")" and (depth := depth - 1) == 1:
            is_output = section == 1
            operands.append(Operand(start, mark.end(), is_output, not is_output or b"+" in text[previous:start]))
            previous = mark.end()
        elif depth <= 1:
            template_end, section, previous = template_end or mark.start(), section + 1, mark.end()
            if depth == 0:
                end = mark.end()
                break
    template = b"".join(found[1][1:-1] for found in _STRING.finditer(text, keyword.end(), template_end) if found[1])
    return Assembly(keyword.start(), end, decode(template), tuple(operands), _is_statement(code, keyword.start()))


def _is_statement(code: bytes, offset: int) -> bool:
    if code.count(b"{", 0, offset) == code.count(b"}", 0, offset):
        return False
    before = code[max(offset - 4000, 0) : offset].rstrip()
    return before.endswith((b";", b"{", b"}", b":", b")")) or bool(re.search(rb"\b(else|do)$", before[-8:]))


def masked(text: bytes, found: Sequence[Assembly]) -> bytes:
    """Leave only the operands of each statement, joined by commas, so that any parser gives their types."""
    result = bytearray(text)
    for each in found:
        for number, (start, end) in enumerate(_gaps(each)):
            result[start:end] = as_spaces(text[start:end])
            if 0 < number < len(each.operands):
                result[end - 1 if result[start] == ord("\n") else start] = ord(",")
    return bytes(result)


def _gaps(assembly: Assembly) -> Iterator[tuple[int, int]]:
    """Yield the spans before, between and after the operands."""
    starts = (assembly.start, *(operand.end for operand in assembly.operands))
    return zip(starts, (*(operand.start for operand in assembly.operands), assembly.end), strict=True)


def replace_assembly(found: Sequence[Assembly], rewriter: Rewriter, *, is_linked: bool) -> set[Node]:
    """Make the edits, and return the operands that are only written. A linked file's stubs do nothing."""
    nodes = {(node.start, node.end): node for _, node in rewriter.nodes() if node.kind is Is.PARENS}
    names: dict[tuple[str, str], str] = {}
    outputs = set[Node]()
    for each in found:
        operands = [nodes.get((operand.start, operand.end)) for operand in each.operands]
        if not each.is_statement or rewriter.is_replaced(each.start) or not all(operands):
            continue
        pairs = [(operand, node) for operand, node in zip(each.operands, operands, strict=True) if node]
        outputs.update(node for operand, node in pairs if operand.is_output)
        if not each.template.strip() and all(operand.is_input for operand in each.operands):
            continue  # a barrier to the optimiser, which does nothing
        head, pieces = _call_of(pairs, rewriter)
        if (each.template, head) not in names:
            taken = sum(re.fullmatch(rf"{each.name}(_\d+)?", name) is not None for name in names.values())
            name = names[each.template, head] = f"{each.name}_{taken + 1}" if taken else each.name
            declaration = head.replace("@", name)
            if is_linked:
                body = "{}" if head.startswith("void @") else "{ return 0; }"
                rewriter.declarations.append(f"static {declaration} {body}")
            else:
                rewriter.declarations.append(f"{declaration};")
        for (start, end), piece in zip(_gaps(each), pieces, strict=True):
            rewriter.blank(start, end, piece.replace("@", names[each.template, head]))
    for keyword in re.finditer(rb"\bregister\b", without_literals(rewriter.text)) if outputs else ():
        rewriter.replace(*keyword.span(), "")  # an output needs an address
    return outputs


def _call_of(pairs: Sequence[tuple[Operand, Node]], rewriter: Rewriter) -> tuple[str, list[str]]:
    """Return the stub's declarator, and the text for each gap between the operands. `@` stands for the stub's name.

    A single output is the result. Several are written through pointers.
    """
    outputs = [node for operand, node in pairs if operand.is_output]
    result = outputs[0] if len(outputs) == 1 and outputs[0].type.kind in (Kind.INTEGER, Kind.POINTER) else None
    parameters: list[str] = []
    pieces, pending = [], "" if result else "@("

    def type_of(node: Node) -> str:
        return f"{rewriter.model.host_name(node.type)} " if node.type.is_number else "const volatile void *"

    def add_parameter(type_name: str, node: Node) -> str:
        """Return what separates its argument from the one before."""
        name = node.bare.name.strip("_") if node.bare.kind in (Is.LOCAL, Is.GLOBAL, Is.MEMBER) else ""
        is_taken = any(re.search(rf"\b{name}$", each) for each in parameters)
        parameters.append(type_name + (name if is_identifier(name) and not is_taken else f"operand{len(parameters)}"))
        return ", " if len(parameters) > 1 else ""

    for operand, node in pairs:
        if node is result:
            pieces.append(pending)
            pending = " = @("
            if operand.is_input:
                pending += add_parameter(type_of(node), node) + rewriter.source_of(node)
            continue
        if operand.is_output and operand.is_input and node.type.is_number:
            pending += add_parameter(type_of(node), node) + rewriter.source_of(node)
        if operand.is_output:
            pending += add_parameter(type_of(node) + "*" if node.type.is_number else "void *", node) + "(void *)&"
        else:
            pending += add_parameter(type_of(node), node) + ("&" if node.type.kind is Kind.RECORD else "")
        pieces.append(pending)
        pending = ""
    returned = "void " if not result else type_of(result).replace("const volatile ", "")
    return f"{returned}@({', '.join(parameters) or 'void'})", [*pieces, pending + ")"]
