"""C tokens: splitting text into them, and joining them as a person would."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ocelot_lsp.frontend.lexemes import COMMENT, DIRECTIVE, LITERAL

_TOKEN = re.compile(
    rf"{COMMENT}|(?:u8|[LuU])?(?:{LITERAL})"
    r"|\.?\d(?:[eEpP][-+]|[\w.])*|[\w$]+|\.\.\.|->|\+\+|--|&&|\|\||##|(?:<<|>>|[-+*/%&|^<>=!])=?|\\\r?\n|\S",
    re.DOTALL,
)
_DIRECTIVE = re.compile(DIRECTIVE, re.MULTILINE)
_WORD = re.compile(r"[^\W\d][\w$]*")
_ENDS_OPERAND = re.compile(r"""[\w$)\]'".]$|^(\+\+|--)$""")
_TYPE_WORDS = frozenset(
    {"void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "const", "volatile"}
)


def tokenize(text: str) -> list[str]:
    """Split C into tokens, without its comments and directives."""
    found = _TOKEN.findall(_DIRECTIVE.sub("", text) if "\n" in text else text)
    return [token for token in found if not token.startswith(("/*", "//", "\\"))]


class Token(NamedTuple):
    text: str
    start: int
    end: int


def located_tokens(text: str) -> list[Token]:
    """Return the tokens with their offsets, without comments and directives."""
    found = _TOKEN.finditer(_DIRECTIVE.sub(lambda directive: " " * len(directive[0]), text))
    return [Token(each[0], *each.span()) for each in found if not each[0].startswith(("/*", "//", "\\"))]


def squeezed(text: str) -> str:
    """Return the text without all that a formatter may change.

    That is white space outside literals, the star that starts a line of a comment, and where a string is split.
    """
    pieces: list[str] = []
    for token in _TOKEN.findall(text):
        if token.startswith("/*"):
            pieces.append(re.sub(r"\s", "", re.sub(r"\n\s*\*(?!/)", "", token)))
        elif token.startswith("//"):
            pieces.append("".join(token.split()))
        elif token.startswith('"') and pieces and pieces[-1].endswith('"'):
            pieces[-1] = pieces[-1][:-1] + token[1:]
        elif not token.startswith("\\"):
            pieces.append(token)
    return "".join(pieces)


def is_identifier(token: str) -> bool:
    return bool(_WORD.fullmatch(token))


def identifiers(text: str) -> set[str]:
    """Every word that could be a name, in comments and strings too."""
    return set(_WORD.findall(text))


def words_in(name: str) -> list[str]:
    """Return the words of a name in `snake_case` or `camelCase`, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def closing(tokens: Sequence[str], start: int) -> int | None:
    """Return the index of the parenthesis that closes the one at `start`."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += {"(": 1, ")": -1}.get(tokens[index], 0)
        if depth == 0:
            return index
    return None


def split_arguments(tokens: Sequence[str], most: int | None = None) -> list[list[str]]:
    """Split tokens at their outermost commas. The last of `most` takes the rest."""
    arguments: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += {"(": 1, ")": -1}.get(token, 0)
        if token == "," and depth == 0 and len(arguments) != most:
            arguments.append([])
        else:
            arguments[-1].append(token)
    return arguments


def unwrapped(tokens: Sequence[str]) -> Sequence[str]:
    """Return the tokens without any parentheses around the whole."""
    while tokens and tokens[0] == "(" and closing(tokens, 0) == len(tokens) - 1:
        tokens = tokens[1:-1]
    return tokens


def join(tokens: Sequence[str], *, declaration: bool = False) -> str:
    """Join tokens into one line of C. In a declaration, `*` is a pointer."""
    text, previous, glued, after_type = "", "", True, False
    for token in tokens:
        after_operand = bool(_ENDS_OPERAND.search(previous)) and not after_type
        postfix = after_operand and token in ("(", "[", "++", "--")
        if not (glued or postfix or token in (")", "]", ",", ";", ".", "->") or (token == "[" and after_type)):
            text += " "
        text += token
        prefix = token in ("*", "&", "-", "+", "++", "--") and (declaration or not after_operand)
        cast = token == ")" and not declaration and (after_type or previous == "*")
        glued = prefix or cast or token in ("(", "[", ".", "->", "!", "~")
        previous, after_type = token, cast or token in _TYPE_WORDS
    return text


def declared_names(text: str) -> set[str]:
    """Return the identifiers outside parentheses and braces, and the enumerators. A tag is given as "NAME tag"."""
    names, depth, in_enum, previous = set(), 0, False, ["", ""]
    for token in tokenize(text):
        if token in ("(", "{"):
            in_enum = in_enum or (token == "{" and "enum" in previous)
            depth += 1
        elif token in (")", "}"):
            in_enum = in_enum and token != "}"
            depth -= 1
        elif (depth == 0 or in_enum or (depth == 1 and previous == ["(", "*"])) and is_identifier(token):
            names.add(f"{token} tag" if previous[1] in ("struct", "union", "enum") else token)
        previous = [previous[1], token]
    return names
