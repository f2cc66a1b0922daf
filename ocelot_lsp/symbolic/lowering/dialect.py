"""What the user's flags, pragmas and attributes change about C, and the code that the tree does not show."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.lexemes import LITERAL
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.unit import Function, Unit
from ocelot_lsp.project.project import Project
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
_PRETTY_FUNCTION = re.compile(rb"\b__PRETTY_FUNCTION__\b")
_OF_ASSERTION = re.compile(rb",\s*\d+\s*,\s*(__extension__\s+)?__PRETTY_FUNCTION__\s*\)")
_WHOLE_NUMBER = re.compile(rb"\b0[xX][\da-fA-F]+\b(?!\.)|\b[A-Za-z_]\w*\d[fF]\d+\w*")
_LITERAL = re.compile(f"^#.*|{LITERAL}".encode(), re.MULTILINE)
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


def dialect_of(unit: Unit, project: Project) -> Dialect:
    words = (*project.compiler.command[1:], *project.flags.words())
    flags = [flag for word in words for flag in word.removeprefix("-Wp,").split(",")]  # gcc compiles with these too
    text, macros = unit.preprocessed.text, {name: body.strip() for name, body in unit.preprocessed.macros.items()}
    tuned = _has_word(text, b"optimize", rb"(pragma \w+ |[(,]\s*_*)$")
    pragmas = re.search(rb"#pragma\s+(STDC\s+FENV|clang\s+fp|float_control)", text) if b"#pragma" in text else None
    environment = any(re.match(r"fe(setround|setenv|updateenv|setmode)$", name) for name in unit.externals)
    environment = environment or any(b"_mm_setcsr" in text[d.start : d.end] for d in unit.definitions.values())
    by_macros = "__FAST_MATH__" in macros or macros.get("__FINITE_MATH_ONLY__", "0") != "0"
    by_macros = by_macros or macros.get("__FLT_EVAL_METHOD__", "0") != "0"
    can_fuse = not macros.keys().isdisjoint(("__FP_FAST_FMA", "__FMA__", "__FMA4__", "__aarch64__"))
    retargeted = _has_word(text, b"target", rb"(pragma GCC |__attribute__\s*\(\(\s*_*)$")
    return Dialect(
        wraps=tuned or any(map(_WRAPS.match, flags)),
        null_faults=not tuned and "-fno-delete-null-pointer-checks" not in flags,
        loose_floats=bool(tuned or pragmas or environment or by_macros or any(map(_LOOSE_FLOATS.match, flags))),
        fused_floats=(can_fuse or retargeted) and "-ffp-contract=off" not in flags,
        replaceable=unit.weak | unit.aliases,
        returning_twice=unit.returning_twice,
        obstacle="is for a target whose types are not known"
        if project.target and not project.target.is_known
        else _obstacle(unit, flags, macros),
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


def _has_word(text: bytes, word: bytes, before: bytes) -> bool:
    """Say whether the word stands after what `before` matches, as in an attribute or a pragma."""
    return any(re.search(before, text[max(found.start() - 40, 0) : found.start()]) for found in re.finditer(word, text))


def audit(function: Function, unit: Unit, dialect: Dialect) -> None:
    """Raise `Unsupported` if the function may do something that its tree leaves out, or gets wrong."""
    definition = unit.definitions[function.name]
    raw = unit.preprocessed.text[definition.start : definition.end]
    text = _LITERAL.sub(lambda match: b" " * len(match[0]), raw)
    if function.error:
        raise Unsupported("has errors")
    if (origin := unit.preprocessed.origin) and function.name in origin.inexact:
        raise Unsupported(origin.inexact[function.name])
    if hidden := _HIDDEN.search(_WHOLE_NUMBER.sub(b" ", text)):
        raise Unsupported(f"uses {hidden[0].decode().strip('_')}")
    if _PRETTY_FUNCTION.search(_OF_ASSERTION.sub(b"", text)):
        raise Unsupported("uses __PRETTY_FUNCTION__, which each compiler spells in its own way")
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
