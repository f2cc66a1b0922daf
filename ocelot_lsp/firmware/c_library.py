"""Settles the names that both the target's headers and the host's declare.

A function of the target's C library becomes the host's if the two take the same memory. Any other gets a new name, and
so a stub. That also keeps the host's `sleep` or `read` from standing in for a function that firmware calls so.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from ocelot_lsp.base.cache import fetch_object, store_object
from ocelot_lsp.base.files import decode
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.firmware.data_model import ADDRESS_TYPES, DataModel
from ocelot_lsp.firmware.rewriter import Rewriter
from ocelot_lsp.frontend.attributes import without_literals
from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.preprocess import preprocess
from ocelot_lsp.frontend.tokens import declared_names, identifiers
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.unit import External
from ocelot_lsp.inputs import libc
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.toolchain import Compiler

# A test may call the functions of the first six. The others only claim names.
_HEADERS = (
    *("string.h", "stdlib.h", "ctype.h", "math.h", "stdio.h", "assert.h"),
    *("stdint.h", "stddef.h", "stdarg.h", "limits.h", "float.h", "errno.h", "setjmp.h", "signal.h", "time.h"),
    *("unistd.h", "sys/wait.h"),
)
_CALLABLE = frozenset({*_HEADERS[:6], "strings.h", "mathcalls.h"})
STANDARD_HEADERS = frozenset({*_HEADERS, "stdbool.h", "inttypes.h", "types.h"})
_SAME_EVERYWHERE = re.compile(r"u?int(8|16|32|64|ptr|max)_t|(__gnuc_)?va_list")


@dataclass(frozen=True)
class HostLibrary:
    headers: Mapping[str, str]  # by each name that is declared at file scope. A tag is given as "NAME tag"
    macros: Mapping[str, str]


@dataclass
class LibraryUse:
    headers: set[str] = field(default_factory=set)  # of the host, which the copy includes
    hidden: set[str] = field(default_factory=set)  # the source's own names, which those headers must not declare
    undefined: set[str] = field(default_factory=set)  # macros of those headers that would change the source
    renamed: dict[str, str] = field(default_factory=dict)  # types and tags


def host_library(compiler: Compiler) -> HostLibrary:
    key = ["host library", compiler.identity]
    known: HostLibrary | None = fetch_object(key)
    if known:
        return known
    with scratch_folder() as scratch:
        (file := scratch / "headers.c").write_text("".join(f"#include <{name}>\n" for name in _HEADERS))
        read = preprocess(compiler, Flags(), file, file, None)
    starts = [mark.offset for mark in read.marks if mark.depth == 0] + [len(read.text)]
    headers: dict[str, str] = {}
    for start, end in pairwise(starts):
        header = next((mark.header for mark in read.marks if start <= mark.offset < end and mark.header), "")
        headers = dict.fromkeys(declared_names(decode(read.text[start:end])), header.strip("<>")) | headers
    store_object(key, library := HostLibrary(headers, {name: read.macros[name] for name in read.live_macros}))
    return library


def settle_names(rewriter: Rewriter, host: HostLibrary, *, is_linked: bool) -> LibraryUse:
    unit, use = rewriter.unit, LibraryUse()
    typedefs = unit.names - unit.tags - unit.enumerators.keys() - unit.extents.keys()
    new_names: dict[str, str] = {}
    for name in unit.declarations:
        if f"{name} tag" in host.headers:
            use.renamed[f"{name} tag"] = f"target_{name}"
        is_claimed = name in host.headers or name in host.macros
        if name in unit.tags and name not in unit.externals and name not in host.headers:
            continue
        if name in typedefs:
            if _SAME_EVERYWHERE.fullmatch(name):
                _rename_declarations(name, f"ocelot_unused_{name}", rewriter)
            elif is_claimed:  # tests do not spell a number's typedef that starts with two underscores
                use.renamed[name] = f"__target_{name}"
        elif name in unit.names - unit.tags and not (is_linked and name in unit.exported):
            use.hidden |= {name} if is_claimed else set()
        elif is_claimed or libc.defines(name):
            external = unit.externals.get(name)
            is_hosts = external and name in host.headers and _is_same_function(external, rewriter)
            _rename_declarations(name, f"target_{name.lstrip('_')}", rewriter)
            if is_hosts:
                use.headers.add(host.headers[name])
            else:
                new_names[name] = f"target_{name.lstrip('_')}"
    for _, node in rewriter.nodes():
        if node.kind in (Is.FUNCTION, Is.GLOBAL) and node.name in new_names:
            rewriter.replace(node.start, node.end, new_names[node.name])
    use.undefined = identifiers(decode(without_literals(rewriter.text))) & host.macros.keys()
    use.undefined = {name for name in use.undefined if not name.startswith("__")}
    _convert_at_calls(rewriter, {name for name in unit.externals if name in host.headers} - new_names.keys())
    return use


def _rename_declarations(name: str, new: str, rewriter: Rewriter) -> None:
    word = re.compile(rb"(?m)^#.*|\b(?:struct|union|enum)\s+\w+|\b(%b)\b" % re.escape(name.encode()))
    for start, end in rewriter.unit.declarations[name]:
        if found := next((each for each in word.finditer(rewriter.text, start, end) if each[1]), None):
            rewriter.replace(*found.span(), new)


def _is_same_function(external: External, rewriter: Rewriter) -> bool:
    ctype, file = external.signature.type, Path(rewriter.unit.preprocessed.mark_at(external.offset).file)
    if ctype.kind is not Kind.FUNCTION or file.name not in _CALLABLE or external.signature.name == "__assert":
        return False
    is_scanf = "scanf" in external.signature.name and rewriter.model.long_size != DataModel().long_size
    return not is_scanf and all(_is_same_memory(ctype, rewriter.model))


def _is_same_memory(function: CType, model: DataModel) -> Iterator[bool]:
    """Say of the result and of each parameter whether the host's function can take it. A number is converted."""
    for part in (function.inner, *function.parameters):
        target = part
        while target.kind is Kind.POINTER:
            target = target.inner
        if target.kind is Kind.FUNCTION:
            yield model.int_size == DataModel().int_size and all(_is_same_memory(target, model))
        elif target is not part and target.is_number:
            yield model.host_name(target).removeprefix("unsigned ").removeprefix("signed ") in target.key
        else:
            yield target.kind is not Kind.RECORD or part.is_va_list


def _convert_at_calls(rewriter: Rewriter, functions: set[str]) -> None:
    """Give the host's functions the `long` that `%ld` takes, and give their results the target's types."""
    model = rewriter.model
    if model.long_size == DataModel().long_size:
        return
    for call in (node for _, node in rewriter.nodes() if node.callee in functions):
        differs = call.type.is_number and (call.type.typedefs or call.type.key != model.host_name(call.type))
        if differs and rewriter.is_value_used(call):
            rewriter.wrap(call, f"(({model.host_name(call.type)})", ")")
        for argument in call.children[1 + len(rewriter.unit.externals[call.callee].signature.type.parameters) :]:
            if argument.type.key in ("long", "unsigned long") and not argument.type.typedefs & ADDRESS_TYPES:
                rewriter.wrap(argument, f"({argument.type.key})(", ")")
