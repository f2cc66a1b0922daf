"""Turns C expressions and strings into the words of a test's name."""

import re
from functools import lru_cache

from ocelot_lsp.frontend.tokens import closing, tokenize, words_in

_MAX_PIECES = 6  # of a string
_MAX_WORDS = 3  # for one operand in a name
_CHARACTERS = dict(
    zip(
        " \t\n\r\0\b\f!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
        "space tab newline return nul backspace form_feed bang quote hash dollar percent ampersand apostrophe"  # noqa: SIM905
        " open_paren close_paren star plus comma minus dot slash colon semicolon less equals greater question at"
        " open_bracket backslash close_bracket caret underscore backtick open_brace bar close_brace tilde".split(),
        strict=True,
    )
)
OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "over", "%": "mod", "&": "and", "|": "or"}
_CAST = re.compile(r"(?<![\w)\]])\([A-Za-z_][\w ]*\**\) ?(?=[\w(])")
_NOISE = frozenset({"const", "unsigned", "signed", "char", "int", "long", "size_t", "void", "struct"})


@lru_cache(maxsize=4096)
def words_for(text: str, prefix: str = "") -> str:
    """Return a few words for a piece of C. Names lose the `prefix` that their library gives them all."""
    words: list[str] = []
    tokens = tokenize(_CAST.sub("", text.removeprefix("a condition in ")))
    if tokens[1:2] == ["("] and closing(tokens, 1) == len(tokens) - 1 and len(tokens) > 4:
        tokens = tokens[:1]  # a call is known by its function
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token.startswith("'"):
            char = token[1:-1].encode().decode("unicode_escape", "ignore")
            words.append(_CHARACTERS.get(char, char))
        elif token == "-" and not before:
            words.append("minus")
        elif (
            (after not in ("->", ".") or (len(token) == 1 and not before))
            and (token not in _NOISE or len(tokens) == 1)
            and (before != "[" or token.isdigit())
        ):
            words.append(_number_in_words(token) if token[0].isdigit() else _without_prefix(token, prefix))
    cleaned = (re.sub(r"[^a-z0-9]+", "_", word.lower()).strip("_") for word in words)
    kept = list(filter(None, cleaned))[:_MAX_WORDS]
    return "_".join(kept[:-1] if len(kept) == _MAX_WORDS and kept[-1] in OPERATORS.values() else kept)


def _number_in_words(number: str) -> str:
    return re.sub(r"\.0*[fFlL]?$", "", number).replace("-", "_minus_")


def _without_prefix(name: str, prefix: str) -> str:
    head, _, rest = name.partition("_")
    return "_".join(words_in(rest)) if prefix and head.lower() == prefix and rest.replace("_", "").isalpha() else name


def words_for_text(text: bytes) -> str:
    """Spell out a short string, as in "a_comma_b". Return nothing for a long one, or one with other bytes."""
    pieces = re.findall(r"[A-Za-z0-9]+|.", text.decode("latin-1"), re.DOTALL)
    words = [piece.lower() if piece.isalnum() else _CHARACTERS.get(piece, "") for piece in pieces]
    is_readable = text.isascii() and all(words) and len(words) <= _MAX_PIECES
    return ("_".join(words) or "empty") if is_readable else ""
