"""Respells the target's basic types and literals as those of the host that have the same size."""

import re
from collections.abc import Iterator, Mapping

from ocelot_lsp.firmware.data_model import DataModel
from ocelot_lsp.frontend.tokens import Token, located_tokens

_SPECIFIERS = frozenset({"signed", "__signed__", "unsigned", "short", "int", "long", "char", "double", "__int128"})
_QUALIFIERS = frozenset({"const", "volatile", "static", "extern", "register", "inline"})
_INTEGER = re.compile(r"(0[xX][\da-fA-F]+|0[bB][01]+|\d+)([uUlL]*)")
_REAL = re.compile(r"((?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?|0[xX][\da-fA-F.]+[pP][-+]?\d+)([lL]?)")


def respellings(text: str, model: DataModel, renamed: Mapping[str, str]) -> Iterator[tuple[Token, str]]:
    """Yield each token that changes, with its new text. `renamed` has a tag as "NAME tag"."""
    run: list[Token] = []
    previous = ""
    for token in (*located_tokens(text), Token("", len(text), len(text))):
        if token.text in _SPECIFIERS:
            run.append(token)
        elif token.text not in _QUALIFIERS:
            if run and (name := _type_name([each.text for each in run], model)):
                yield run[0], name
                yield from ((each, "") for each in run[1:])
            run = []
            key = f"{token.text} tag" if previous in ("struct", "union", "enum") else token.text
            new = renamed.get(key) or _literal(token.text, model)
            if new != token.text:
                yield token, new
        previous = token.text


def respelled(text: str, model: DataModel, renamed: Mapping[str, str]) -> str:
    for token, new in sorted(respellings(text, model, renamed), key=lambda pair: -pair[0].start):
        text = text[: token.start] + new + text[token.end :]
    return text


def integer_literal(digits: str, size: int, *, signed: bool) -> str:
    """Give digits the suffix that makes them act on the host as a number of the target's type does.

    The host promotes a variable of 16 bits to its own `int`, so such a literal has to be an `int` too.
    """
    return digits + {4: "" if signed else "U", 8: "L" if signed else "UL"}.get(size, "")


def _type_name(words: list[str], model: DataModel) -> str:
    """Return the host's name for a type, or nothing if it keeps its own."""
    if "double" in words:
        size = model.long_double_size if "long" in words else model.double_size
        name = {4: "float", 8: "double"}.get(size, "")
        return "" if words == [name] else name
    if not {"char", "short", "__int128"}.isdisjoint(words) or model.long_size == 8:
        return ""
    size = (model.int_size, model.long_size, 8)[min(words.count("long"), 2)]
    if size == 4 and "long" not in words:
        return ""
    return f"{'u' if 'unsigned' in words else ''}int{8 * size}_t"


def _literal(text: str, model: DataModel) -> str:
    if not (text[:1].isdigit() or text[:1] == "."):
        return text
    if real := _REAL.fullmatch(text):
        size = model.long_double_size if real[2] else model.double_size
        return real[1] + {4: "f", 8: ""}.get(size, real[2])
    integer = _INTEGER.fullmatch(text)
    if not integer or model.long_size == 8 or not integer[2]:
        return text
    digits, suffix = integer[1], integer[2].lower()
    value = int(digits, 8 if re.fullmatch(r"0[0-7]+", digits) else 16 if digits[:2].lower() == "0x" else 0)
    for size in (model.int_size, model.long_size)[suffix.count("l") :]:
        if "u" not in suffix and value < 1 << 8 * size - 1:
            return integer_literal(digits, size, signed=True)
        if ("u" in suffix or digits[0] == "0") and value < 1 << 8 * size:
            new = integer_literal(digits, size, signed=False)
            return text if new.lower() == text.lower() else new
    return text
