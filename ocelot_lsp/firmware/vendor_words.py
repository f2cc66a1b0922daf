"""Takes out the words that only a cross compiler knows, such as `__interrupt`, `@ 0x21` and section attributes."""

import re
from dataclasses import dataclass

from ocelot_lsp.base.files import decode
from ocelot_lsp.frontend.attributes import without_literals
from ocelot_lsp.frontend.edits import as_spaces

_KEYWORDS = (
    "interrupt irq fiq swi no_init noinit flash farflash hugeflash memx eeprom far near huge tiny io ext_io root"
    " ramfunc monitor task noreturn intrinsic nested arm thumb persistent xdata idata pdata reentrant weak packed"
)
_KEYWORD = re.compile(
    rf"\b(?:__(?:{_KEYWORDS.replace(' ', '|')}|flash[1-5])|PROGMEM|EEMEM)\b".encode()
    + rb"(?!\s*[;,=)\[.])(?:(?<=__interrupt)\s*\([^()]*\))?"
)
_PLACEMENT = re.compile(rb"(\w+)\s*(?:\[[^\]]*\]\s*)*(@[^;,={]*)|\)\s*(@[^;{]*)")
_ATTRIBUTE_LIST = re.compile(rb"__attribute(?:__)?\s*\(\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\s*\)")
_ATTRIBUTES = (
    "signal interrupt interrupt_handler isr naked progmem OS_main OS_task io io_low address long_call short_call pcs"
    " target critical reentrant wakeup noinit persistent cmse_nonsecure_entry cmse_nonsecure_call at zero_init"
    " externally_visible far near"
)
_ATTRIBUTE = re.compile(
    rf"(?<=[(,])\s*(?:__)?({_ATTRIBUTES.replace(' ', '|')}|section)(?:__)?".encode()
    + rb"\s*(\((?:[^()]|\([^()]*\))*\))?(?=\s*[,)])"
)
_RECORD_WORD = re.compile(rb"[ \t]+(?:struct|union)\b")
_PACKED = b"__packed"
PARSER_OPTIONS = ("-D__packed=__attribute__((packed))",)  # it stays in the masked text, since it changes sizes


@dataclass(frozen=True)
class VendorWords:
    masked: bytes  # the text with spaces in their place, so that every other byte keeps its offset
    replacements: tuple[tuple[int, int, str], ...]  # the GNU spelling of those that matter on the host too
    placed: frozenset[str]  # the variables that `@` puts at a number's address


def find_vendor_words(text: bytes, *, with_attributes: bool = True) -> VendorWords:
    code, masked = without_literals(text), bytearray(text)
    replacements, placed = [], set()

    def blank(start: int, end: int) -> None:
        masked[start:end] = as_spaces(text[start:end])

    for word in _KEYWORD.finditer(code):
        blank(*word.span())
        if word[0] == b"__weak":
            replacements.append((*word.span(), "__attribute__((weak))"))
        elif word[0] == _PACKED and (start := _place_of_packed(word, code)):
            if start > word.start():  # it changes places with `struct`, after which GNU C wants it
                masked[word.start() : start] = (
                    text[word.end() : start + len(_PACKED)].strip().ljust(start - word.start())
                )
            masked[start : start + len(_PACKED)] = _PACKED
            replacements.append((start, start + len(_PACKED), "__attribute__((packed))"))
    for placement in _PLACEMENT.finditer(code) if b"@" in code else ():
        start, end = placement.span(2 if placement[2] else 3)
        blank(start, end)
        if placement[1] and b'"' not in text[start:end]:
            placed.add(decode(placement[1]))
    for listed in _ATTRIBUTE_LIST.finditer(code) if with_attributes else ():
        for attribute in _ATTRIBUTE.finditer(code, *listed.span()):
            # A section whose name is an identifier may be a table that the code walks.
            if attribute[1] != b"section" or b"." in text[slice(*attribute.span())]:
                blank(*attribute.span())
    return VendorWords(bytes(masked), tuple(replacements), frozenset(placed))


def _place_of_packed(word: re.Match[bytes], code: bytes) -> int | None:
    """Return the offset at which `__packed` stands after `struct` or `union`, or None if it is about no such type."""
    if record := _RECORD_WORD.match(code, word.end()):
        return record.end() - len(_PACKED)
    return word.start() if re.search(rb"\b(struct|union)\s*$", code[max(word.start() - 16, 0) : word.start()]) else None
