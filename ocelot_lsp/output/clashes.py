"""Names of the source that the framework, or a header that a test file includes, claims as well."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import astuple, dataclass
from pathlib import Path

from ocelot_lsp.base.cache import cached
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import decode
from ocelot_lsp.base.process import run
from ocelot_lsp.frameworks.framework import Framework
from ocelot_lsp.frameworks.syntax import Syntax
from ocelot_lsp.frontend.lexemes import COMMENT, LITERAL
from ocelot_lsp.frontend.tokens import declared_names, identifiers
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.output.call_log_helpers import PIECES
from ocelot_lsp.output.hidden_headers import Header, headers_in

PREFIX = "src_"
# A test file includes a header only if it uses one of these names.
HEADERS = {
    "errno.h": re.compile(r"errno"),
    "float.h": re.compile(r"(FLT|L?DBL)_(MIN|MAX|EPSILON)"),
    "limits.h": re.compile(r"U?(SHRT|INT|LONG|LLONG)_M(IN|AX)"),
    "math.h": re.compile(r"isnan|fabsl|signbit|NAN|INFINITY"),
    "setjmp.h": re.compile(r"jmp_buf|setjmp"),
    "signal.h": re.compile(r"SIGABRT"),
    "stdarg.h": re.compile(r"va_start"),
    "stdint.h": re.compile(r"SIZE_MAX|U?INT\d+_M(IN|AX)|REGISTER\d+"),
    "stdio.h": re.compile(r"FILE|fputs|sprintf|fclose|stdout|stderr"),
    "stdlib.h": re.compile(r"free|[mc]alloc|realloc|abort|EXIT_SUCCESS"),
    "string.h": re.compile(r"memcpy|memset|strcpy"),
    "unistd.h": re.compile(r"dup2?"),
}
# What the helpers call their own variables and functions.
HELPER_NAMES = frozenset(
    "main heap_copy freed_later stream_of contents_of feed_stdin start_capture end_capture"  # noqa: SIM905
    " keep_open stream_captures failing_allocation allocations_made leaves_memory REGISTER_READS WRITE_REGISTER".split()
).union(PIECES)
_CODE = re.compile(rf"{COMMENT}|{LITERAL}|(\.|->)?\b([^\W\d]\w*)", re.DOTALL)


@dataclass(frozen=True)
class ReservedNames:
    syntax: Syntax
    macros: frozenset[str]
    names: frozenset[str]  # what is declared at file scope
    words: frozenset[str]  # every identifier, any of which a macro of the source would spoil
    headers: Mapping[str, Header]  # all that declare these, by name


@dataclass(frozen=True)
class Renaming:
    names: Mapping[str, str]
    fields: Mapping[str, str]  # renamed only as members, by the macro that redirects a function of that name
    undefined: frozenset[str]  # macros of the source that the test file has to undefine

    def apply(self, code: str) -> str:
        def renamed(match: re.Match[str]) -> str:
            new = self.names.get(match[2]) or (self.fields.get(match[2]) if match[1] else None)
            return (match[1] or "") + new if new else match[0]

        return _CODE.sub(renamed, code) if self.names or self.fields else code


def reserved_names_of(framework: Framework, scratch: Path) -> ReservedNames:
    compiler, syntax, flags = framework.project.compiler, framework.syntax, framework.flags.compiling
    standard = (f"<{header}>" for header in (*HEADERS, *syntax.own_process_headers))
    includes = "".join(f"#include {header}\n" for header in (*syntax.headers, *standard))

    def make() -> bytes:
        (file := scratch / f"{framework.name}-names.c").write_text(includes)
        result = run([*compiler.command, "-E", "-dD", "-dI", "-D_GNU_SOURCE", *flags.words(), file])
        if result.status:
            raise OcelotError(f"{framework.title}'s header cannot be used: {result.complaint}. Reinstall it.")
        headers = {name: astuple(header) for name, header in headers_in(decode(result.output)).items()}
        text = re.sub(r"(?m)^#include.*", "", decode(result.output))
        words = identifiers(re.sub(r'(?m)^# \d.*|"[^"\n]*"|\b\d\w*', "", text))
        return json.dumps(
            [re.findall(r"(?m)^#define (\w+)", text), sorted(declared_names(text)), sorted(words), headers]
        ).encode()

    *found, headers = json.loads(
        cached(["reserved words and headers", compiler.identity, *flags.words(), includes], make)
    )
    macros, names, words = map(frozenset, found)
    by_name = {name: Header(path, tuple(needs)) for name, (path, needs) in headers.items()}
    return ReservedNames(syntax, macros, names, words, by_name)


def renaming_for(
    unit: Unit, reserved: ReservedNames, redirected_by_name: frozenset[str], helper_words: set[str]
) -> Renaming:
    preprocessed = unit.preprocessed

    def among(claimed: Collection[str]) -> set[str]:
        return {name for name in unit.names if (name in claimed and name not in unit.tags) or f"{name} tag" in claimed}

    clashing = {name for name in among(reserved.names) | unit.names & reserved.macros if not name.startswith("__")}
    if clashing:  # where a system header that the source includes declares the name, the two already agree
        system = decode(b"".join(preprocessed.text[start:end] for start, end in preprocessed.spans(system=True)))
        if not clashing.isdisjoint(identifiers(system)):
            declared = declared_names(system)
            clashing = {name for name in clashing if name not in declared and f"{name} tag" not in declared}
    own_names = HELPER_NAMES | reserved.syntax.own_names
    clashing |= unit.names & own_names
    spoiling = preprocessed.own_macros & (reserved.words | own_names | reserved.syntax.frame_words | helper_words)
    return Renaming(
        names={name: PREFIX + name for name in sorted(clashing - preprocessed.own_macros)},
        fields={name: f"stub_{name}" for name in redirected_by_name},
        undefined=frozenset(name for name in spoiling if not re.match(r"_[_A-Z]|NDEBUG$|NULL$", name)),
    )
