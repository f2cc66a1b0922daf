"""Storage for the variables that nothing defines.

A test cannot assign to an `extern const`, nor place the two ends of a table that a linker script lays out. So a macro
makes the source reach those through a pointer, and the test file defines a plain variable under the old name.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from ocelot_lsp.frontend.ctype import CType, Kind, array_of, pointer_to
from ocelot_lsp.frontend.lexemes import STRING
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.stubs import Stub, Way

_ELEMENTS = 64  # of an array whose declaration gives no size
_START, _END = re.compile(r"(?i)start|begin|first"), ("end", "stop", "limit", "last")


def variable_stubs(unit: Unit, names: Collection[str]) -> dict[str, Stub]:
    stubs = {}
    for start, end in _tables(unit, names):
        ctype = pointer_to(_element(unit.externals[start].signature.type))
        for name in start, end:
            signature = replace(unit.externals[name].signature, type=ctype)
            stubs[name] = Stub(signature, Way.VARIABLE, indirection=2, table=(start, end))
    for name in (name for name in names if name not in stubs):
        signature = unit.externals[name].signature
        ctype = signature.type
        if ctype.kind is Kind.ARRAY and ctype.count is None:
            ctype = array_of(ctype.inner, _ELEMENTS)
        is_borrowed = ctype.const and _can_go_through_pointer(unit, name)
        ctype = ctype.qualified(const=False) if is_borrowed else ctype
        stubs[name] = Stub(replace(signature, type=ctype), Way.VARIABLE, indirection=int(is_borrowed))
    return stubs


def defined_by_linker(unit: Unit, symbols: Collection[str]) -> set[str]:
    """Return the symbols that need no definition.

    The linker itself defines `__start_NAME` and `__stop_NAME` for a section that the source puts entries in.
    """
    sections = {symbol: section_of(symbol) for symbol in symbols}
    return {symbol for symbol, name in sections.items() if name and has_section(unit.preprocessed.text, name)}


def section_of(symbol: str) -> str:
    found = re.fullmatch(r"__(?:start|stop)_(\w+)", symbol)
    return found[1] if found else ""


def has_section(text: bytes, name: str) -> bool:
    """Say whether the text puts something into the named section.

    The name may be put together from several string literals.
    """
    arguments = re.findall(rb'section_*\s*\(((?:\s*"[^"]*")+)', text)
    return any(re.sub(rb'[\s"]', b"", each) == name.encode() for each in arguments)


def _element(ctype: CType) -> CType:
    return ctype.inner if ctype.kind is Kind.ARRAY else ctype


def _tables(unit: Unit, names: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield the pairs such as `_cmds_start` and `_cmds_end`, or `_sdata` and `_edata`."""
    usable = {name.lower(): name for name in names if _is_only_an_address(unit, name)}
    for lowered, start in list(usable.items()):
        spellings = [_START.sub(word, lowered) for word in _END] + [re.sub(r"^(_+)s", r"\1e", lowered)]
        end = next((usable[each] for each in spellings if each != lowered and each in usable), None)
        if end and len({_element(unit.externals[name].signature.type).identity for name in (start, end)}) == 1:
            yield start, end


def _is_only_an_address(unit: Unit, name: str) -> bool:
    """It is an array of no size, or the code never does more than take its address."""
    ctype = unit.externals[name].signature.type
    if not (_element(ctype).size and _can_go_through_pointer(unit, name)):
        return False
    if ctype.kind is Kind.ARRAY:
        return not ctype.count
    nodes = [node for tree in unit.trees(unit.functions) for node in tree.walk()]
    addressed = {node.children[0].without(Is.PARENS) for node in nodes if node.kind is Is.UNARY and node.name == "&"}
    return all(node in addressed for node in nodes if node.kind is Is.GLOBAL and node.name == name)


def _can_go_through_pointer(unit: Unit, name: str) -> bool:
    """No macro will do if a static initialiser needs the address, or if a member or a tag has the same name."""
    text, bodies = unit.preprocessed.text, unit.definitions.values()
    for found in re.finditer(rf"(?m)^#.*|{STRING}|\b({re.escape(name)})\b".encode(), text):
        if not found[1]:
            continue
        at = found.start()
        starts = [each.body_start for each in bodies if each.body_start <= at < each.end]
        before = text[max([text.rfind(b";", 0, at), *starts, 0]) : at]
        if re.search(rb"(\.|->|\b(struct|union|enum))\s*$", before):
            return False
        if starts and re.search(rb"\bstatic\b", before):
            return False
        if not starts and not re.search(rb"(\bextern\b|^;\s*\})[^=]*$", before):  # the brace ends its struct
            return False
    return unit.externals[name].declared
