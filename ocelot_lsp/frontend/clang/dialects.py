"""Has libclang 18 parse what gcc, or a newer clang, accepts. It gets a copy in which every byte keeps its offset."""

import re
from collections.abc import Sequence

from ocelot_lsp.base.files import decode
from ocelot_lsp.frontend.clang.bindings import Parsed
from ocelot_lsp.frontend.clang.tgmath import TGMATH, with_chosen_functions
from ocelot_lsp.frontend.lexemes import LITERAL
from ocelot_lsp.frontend.oversize import MAX_BRACKETS
from ocelot_lsp.frontend.preprocess import Preprocessed

_COMMON = (
    *("-x", "c", "-undef", "-nostdinc", "-ferror-limit=0", "-Wno-everything"),
    f"-fbracket-depth={MAX_BRACKETS}",
    "-fno-builtin",  # or an undeclared function would get clang's idea of its type
)
# The source's own would turn warnings into errors. The operator `_Pragma`, which no preprocessor leaves, stays for us.
_DIAGNOSTIC_PRAGMA = re.compile(rb"#pragma[ \t]+(?:GCC|clang)[ \t]+diagnostic\b[^\n]*")
_GCC_FLOATS = {
    "_Float32": "float",
    "_Float64": "double",
    "_Float32x": "double",
    "_Float64x": "long double",
    "_Float128": "long double",
}
_GCC_BUILTINS = (
    "-D__malloc__(...)=__malloc__",
    "-D_OcAtoQ=volatile",  # the masks of _Atomic, as a qualifier and with a type
    "-D_OcAtoT=volatile __typeof__",
    "-D__builtin_va_arg_pack()=0",
    "-D__builtin_va_arg_pack_len()=0",
)
# What libclang 18 lacks of C23.
_C23 = ("-D__builtin_c23_va_start(list,...)=__builtin_va_start(list,0)", "-Dconstexpr=const")
_C23_KEYWORDS_IN_C17 = (
    *("-Dbool=_Bool", "-Dtrue=((_Bool)1)", "-Dfalse=((_Bool)0)", "-Dnullptr=((void *)0)", "-Dtypeof=__typeof__"),
    *("-Dalignas=_Alignas", "-Dalignof=_Alignof", "-Dstatic_assert=_Static_assert", "-Dthread_local=_Thread_local"),
)
# Apart, and each starting with a literal, they are found many times faster.
_GCC_ONLY = (
    re.compile(rb"_Atomic(?=\s*(\()?)"),
    *(re.compile(rb"%b(?<=[\d.].)(?:32|64|128)x?\b" % letter) for letter in (b"f", b"F")),
)
# A storage class in a compound literal, as in `(static const int[]){1, 2}`.
_IN_COMPOUND_LITERAL = re.compile(
    rb"%b|\((?:\s*(?:const|volatile)\b)*(?:\s*(?:static|constexpr|register|thread_local|_Thread_local)\b)+"
    % LITERAL.encode()
)
_STORAGE_CLASS = re.compile(rb"static|constexpr|register|thread_local|_Thread_local")
_BIT_BUILTIN = re.compile(rb"__builtin_(?:stdc_\w+|(?:clz|ctz|clrsb|ffs|parity|popcount)g\b)")
_UNSIGNED_TYPES = tuple(f"unsigned {name}" for name in ("char", "short", "int", "long", "long long"))


def parsed_by_libclang(preprocessed: Preprocessed, options: Sequence[str]) -> Parsed:
    text = _DIAGNOSTIC_PRAGMA.sub(lambda pragma: b" " * len(pragma[0]), preprocessed.text)
    standard = preprocessed.standard
    shims: list[str] = []
    if not preprocessed.by_clang:
        typedefs = {decode(name) for name in re.findall(rb"typedef [\w ]+ (_Float\d+x?);", text)}
        shims = [f"-D{name}={plain}" for name, plain in _GCC_FLOATS.items() if name not in typedefs]
        shims += _GCC_BUILTINS
        for pattern in _GCC_ONLY:
            text = pattern.sub(_mask, text)
    shims += _C23 if standard.endswith("2x") else ()
    declarations = "".join(map(_declarations_of, sorted({decode(name) for name in _BIT_BUILTIN.findall(text)})))
    words = [*_COMMON, f"-std={standard}", *shims, *options]
    if TGMATH in text:
        text = with_chosen_functions(text, lambda masked: Parsed(masked, words, declarations=declarations))

    def count_errors(parsed: Parsed) -> int:
        return sum(not preprocessed.mark_at(offset).system for offset, _ in parsed.errors())

    best = Parsed(text, words, declarations=declarations)
    retries = [(words, True)]
    if standard.endswith("2x"):  # in its C23 mode gcc still takes old-style definitions, and libclang does not
        retries.append(([*words, f"-std={standard.replace('2x', '17')}", *_C23_KEYWORDS_IN_C17], False))
    for other_words, only_if_masked in retries:
        if not (errors := count_errors(best)):
            break
        masked = _IN_COMPOUND_LITERAL.sub(_without_storage_class, text)
        if masked != text or not only_if_masked:
            other = Parsed(masked, other_words, declarations=declarations)
            best, worse = (other, best) if count_errors(other) < errors else (best, other)
            worse.dispose()
    return best


def _mask(match: re.Match[bytes]) -> bytes:
    if match[0] == b"_Atomic":
        return b"_OcAtoT" if match[1] else b"_OcAtoQ"
    is_suffix = re.search(
        rb"(?<![\w.])(0[xX][\w.]*[pP][-+]?\d+|\d*\.\d*([eE][-+]?\d+)?|\d+[eE][-+]?\d+)$",
        match.string[match.start() - 80 : match.start()],
    )
    return b"".ljust(len(match[0])) if is_suffix else match[0]


def _without_storage_class(match: re.Match[bytes]) -> bytes:
    if not match[0].startswith(b"("):
        return match[0]
    return _STORAGE_CLASS.sub(lambda word: b" " * len(word[0]), match[0])


def _declarations_of(name: str) -> str:
    """Declare one of the type-generic builtins behind `<stdbit.h>`, for each type that it takes."""
    if name.endswith(("bit_floor", "bit_ceil", "rotate_left", "rotate_right")):
        return "".join(f"__attribute__((overloadable)) {each} {name}({each}, ...);\n" for each in _UNSIGNED_TYPES)
    result = "unsigned" if name.startswith("__builtin_stdc_") else "int"
    return f"{'_Bool' if name.endswith('single_bit') else result} {name}(unsigned long long, ...);\n"
