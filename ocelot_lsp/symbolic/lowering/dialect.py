"""What the user's flags, pragmas and attributes change about C, and the code that the tree does not show."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.unit import Function, Unit
from ocelot_lsp.symbolic.program import Unsupported

_WRAPS = re.compile(r"-f(wrapv|no-strict-overflow)$")
_LOOSE_FLOATS = re.compile(
    r"-(Ofast|f(fast-math|unsafe-math.*|finite-math-only|associative-math|reciprocal-math|no-signed-zeros|approx-func"
    r"|no-honor-.*|rounding-math|fp-model=(?!precise).*|fp-eval-method.*|denormal-fp-math.*)|mrecip.*|mdaz-ftz|mpc\d+)$"
)
# The parser is not told of these, so its types or constants could differ from the compiler's.
_FOREIGN = re.compile(
    r"-(f(unsigned-bitfields|no-signed-bitfields|single-precision-constant|sso-struct.*|(wide-)?exec-charset.*"
    r"|plan9-extensions|openmp.*|openacc|non-call-exceptions|no-strict-float-cast-overflow)"
    r"|m(ms-bitfields|long-double-.*|align-double|x?32|16))$"
)
_HIDDEN = re.compile(
    rb"\b(?:(?:__)?cleanup(?:__)?(?=\s*\(\s*\w+\s*\)\s*[,)])|__builtin_tgmath|_*(?:builtin_)?(?:sig)?setjmp|vfork"
    rb"|(?:get|swap)context|__label__)\b|(?<=[\d.])[fF](?:16|32|64|128)x?\b"
)
_WHOLE_NUMBER = re.compile(rb"\b0[xX][\da-fA-F]+\b(?!\.)|\b[A-Za-z_]\w*\d[fF]\d+\w*")
_LITERAL = re.compile(rb"""^#.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.MULTILINE)
_ACTS = re.compile(rb"\+\+|--|<<=|>>=|(?<![=!<>])=(?!=)|(?<!sizeof)(?<=[\w)\]])\s*\(|\(\s*\{")


@dataclass(frozen=True)
class Dialect:
    wraps: bool = False  # signed overflow is defined
    null_faults: bool = True
    loose_floats: bool = False  # nothing is certain about any floating-point result
    fused_floats: bool = False  # a product may go into a sum without being rounded
    replaceable: frozenset[str] = frozenset()  # weak symbols and aliases, whose definition here may not be the one
    returning_twice: frozenset[str] = frozenset()
    obstacle: str = ""  # why nothing in the file can be proved; it completes "it …"


def dialect_of(unit: Unit, flags: Sequence[str]) -> Dialect:
    text, macros = unit.preprocessed.text, {name: body.strip() for name, body in unit.preprocessed.macros.items()}
    tuned = any(_declarations_with(text, b"optimize", rb"(pragma \w+ |[(,]\s*_*)$"))
    pragmas = re.search(rb"#pragma\s+(STDC\s+FENV|clang\s+fp|float_control)", text) if b"#pragma" in text else None
    environment = any(re.match(r"fe(setround|setenv|updateenv|setmode)$", name) for name in unit.externals)
    environment = environment or any(b"_mm_setcsr" in text[d.start : d.end] for d in unit.definitions.values())
    by_macros = "__FAST_MATH__" in macros or macros.get("__FINITE_MATH_ONLY__", "0") != "0"
    by_macros = by_macros or macros.get("__FLT_EVAL_METHOD__", "0") != "0"
    can_fuse = not macros.keys().isdisjoint(("__FP_FAST_FMA", "__FMA__", "__FMA4__", "__aarch64__"))
    retargeted = any(_declarations_with(text, b"target", rb"(pragma GCC |__attribute__\s*\(\(\s*_*)$"))
    replaceable = (*_declarations_with(text, b"weak"), *_declarations_with(text, b"alias"))
    return Dialect(
        wraps=tuned or any(map(_WRAPS.match, flags)),
        null_faults=not tuned and "-fno-delete-null-pointer-checks" not in flags,
        loose_floats=bool(tuned or pragmas or environment or by_macros or any(map(_LOOSE_FLOATS.match, flags))),
        fused_floats=(can_fuse or retargeted) and "-ffp-contract=off" not in flags,
        replaceable=frozenset().union(*replaceable),
        returning_twice=frozenset().union(*_declarations_with(text, b"returns_twice")),
        obstacle=_obstacle(unit, flags, macros),
    )


def _obstacle(unit: Unit, flags: Sequence[str], macros: dict[str, str]) -> str:
    if flag := next(filter(_FOREIGN.match, flags), ""):
        return f"is built with {flag}"
    if unit.errors:
        return "is in a file that has errors"
    is_big_endian = macros.get("__BYTE_ORDER__") == "__ORDER_BIG_ENDIAN__"
    if is_big_endian or re.search(rb"scalar_storage_order", unit.preprocessed.text):
        return "may store numbers in another byte order"
    return ""


def _declarations_with(text: bytes, word: bytes, before: bytes = rb"(pragma |[(,:\[]\s*_*)$") -> Iterator[set[str]]:
    """The names in each declaration that has the word as an attribute or in a pragma."""
    at = text.find(word)
    while at >= 0:
        if re.search(before, text[max(at - 40, 0) : at]):
            start = text.rfind(b";", 0, at)
            start = min(start, text.rfind(b"}", 0, at)) if text[start + 1 : at].strip().startswith(b"}") else start
            end = re.compile(rb"[;{]|$").search(text, at)
            yield identifiers(text[start + 1 : end.start() if end else None].decode("latin-1"))
        at = text.find(word, at + 1)


def audit(function: Function, unit: Unit, dialect: Dialect) -> None:
    """Raises `Unsupported` if the function may do something that its tree leaves out, or gets wrong."""
    definition = unit.definitions[function.name]
    raw = unit.preprocessed.text[definition.start : definition.end]
    text = _LITERAL.sub(lambda match: b" " * len(match[0]), raw)
    if function.error:
        raise Unsupported("has errors")
    if hidden := _HIDDEN.search(_WHOLE_NUMBER.sub(b" ", text)):
        raise Unsupported(f"uses {hidden[0].decode().strip('_')}")
    nodes = list(function.body.walk())
    if twice := next(
        (node.name for node in nodes if node.kind is Is.FUNCTION and node.name in dialect.returning_twice), ""
    ):
        raise Unsupported(f"calls {twice}, which returns twice")

    # The tree has no bounds of variable-length arrays.
    indexes = {node.end - definition.start for node in nodes if node.kind is Is.INDEX}
    opened = []
    for bracket in re.finditer(rb"[][]", text):
        if bracket[0] == b"[":
            opened.append(bracket.end())
        elif opened and _ACTS.search(text, opened.pop(), bracket.start()) and bracket.end() not in indexes:
            raise Unsupported("has an array whose length has side effects")

    # libclang gives a parameter the type that it was declared with, even where it is really a pointer.
    decayed = {p.offset for p in function.signature.parameters if p.type.kind in (Kind.ARRAY, Kind.FUNCTION)}
    addressed = (node.children[0].without(Is.PARENS) for node in nodes if node.kind is Is.UNARY and node.name == "&")
    is_addressed = any(node.kind is Is.LOCAL and node.value in decayed for node in addressed)
    if is_addressed or (decayed and re.search(rb"typeof|__auto_type|\bauto\b", text)):
        raise Unsupported("takes the type or the address of an array parameter")
