"""Words for an input, as a test's name has them."""

import re
from collections.abc import Collection, Iterator

from ocelot_lsp.library.program import Argument, Source
from ocelot_lsp.library.writing import values
from ocelot_lsp.output.name_words import words_for_text

_MAX_WORDS = 4
_PAIRS = {b"[]": "brackets", b"{}": "braces", b"()": "parentheses", b'""': "quotes", b"''": "quotes"}
_INNERMOST_GROUP = re.compile(rb'"[^"]*"|\[[^][{}]*\]|\{[^][{}]*\}')


def words_for_input(argument: Argument, known_words: Collection[bytes]) -> Iterator[str]:
    """Yield words for an input: first the briefest, then ever more of its end, where it is apt to be special."""
    if argument.source == Source.NOISE:
        yield f"{argument.size}_random_bytes"
        return
    if argument.run_size:
        yield f"{argument.times}_times_{_spelled(argument.pieces[1], _MAX_WORDS)}"
    wide = values.utf16_of(argument.data)
    data, encoding = (wide[1], f"utf16{wide[0]}_") if wide else (argument.data, "")
    found = (word for word in re.findall(rb"[A-Za-z_]\w+", data) if word in known_words)
    words = "_".join(list(dict.fromkeys(word.decode().lower().strip("_") for word in found))[-_MAX_WORDS:])
    whole = _spelled(data, 6)
    if (enclosed := _enclosed(data)) and "_" not in words:
        yield encoding + enclosed
    elif len(_pieces(data)) <= 6 and not (words and len(whole) > 30):
        yield encoding + (whole or "empty")
    elif words:
        yield encoding + words
    elif not values.is_readable(data):
        yield f"{len(data)}_bytes"
    for count in 2, 4, 6:
        yield f"{encoding}{words or 'input'}_ending_in_{_spelled(data, count)}"
    yield f"{encoding}{len(data)}_bytes_starting_with_{_spelled(b''.join(_pieces(data)[:3]), 3)}"


def _enclosed(data: bytes, depth: int = 0) -> str:
    """Describe a text that stands between a pair of marks, as in "3_items_in_brackets"."""
    marks, inside = _PAIRS.get(data[:1] + data[1:][-1:]), data[1:-1]
    if not marks or depth > 1:
        return ""
    if not inside:
        return f"empty_{marks}"
    flat, count = inside, int(marks != "quotes")
    while count:
        flat, count = _INNERMOST_GROUP.subn(lambda group: b"x" * len(group[0]), flat)
    if marks != "quotes" and b"," in flat:
        return f"{flat.count(b',') + 1}_items_in_{marks}"
    last = inside if marks == "quotes" else inside[flat.rfind(b":") + 1 :]
    words = _enclosed(last, depth + 1) or (_spelled(last, 3) if len(_pieces(last)) <= 3 else "")
    return words and f"{words}_in_{marks}"


def _pieces(data: bytes) -> list[bytes]:
    return re.findall(rb"[A-Za-z0-9]{1,16}|[^\x20-\x7e\t\n\r]{1,4}|.", data, re.DOTALL)


def _spelled(data: bytes, count: int) -> str:
    """Spell out the last pieces of some data. Bytes that are no characters are given in hexadecimal."""
    pieces = _pieces(data)[-count:]
    return "_".join(
        piece.hex() if len(piece) > 1 and not piece.isalnum() else words_for_text(piece) or piece.hex()
        for piece in pieces
    )
