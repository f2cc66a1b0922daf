"""What a library's public headers offer: functions, function-like macros, constants and structs."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import encode, read, readable
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.frontend.ctype import CType, Kind, Record
from ocelot_lsp.frontend.macros import Macros
from ocelot_lsp.frontend.parse import parse
from ocelot_lsp.frontend.preprocess import Preprocessed, preprocess
from ocelot_lsp.frontend.tokens import closing, identifiers, is_identifier, split_arguments, unwrapped
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.unit import Signature, Unit
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import Project

MACRO_PREFIX = "ocelot_macro_"  # of the function that stands for a macro while its types are read
_CONSTANT_PREFIX = "ocelot_constant_"
_MAX_COMMENT_LINES = 60
_DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)", re.MULTILINE)
_IN_CONSTANT = re.compile(r"[-+*/~|&^()]|<<|>>|\w+|'.+'")
# Such a switch turns on the library's own checks of its callers, which show misuse that would not crash.
_CHECK_SWITCH = re.compile(
    r"^[ \t]*#[ \t]*if(?:def[ \t]+|[ \t]+defined[ \t(]*)(\w+)[ \t)]*\r?\n"
    r"(?:[ \t]*(?:#[ \t]*include.*)?\r?\n)*[ \t]*#[ \t]*define[ \t]+\w+\([^)]*\)[ \t]+assert[ \t]*\(",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Constant:
    name: str
    value: int


@dataclass(frozen=True)
class Declaration:
    signature: Signature
    header: Path
    line: int
    is_macro: bool = False
    is_inline: bool = False
    comment: str = ""  # the one just above it, on one line


@dataclass(frozen=True)
class PublicHeaders:
    declarations: Mapping[str, Declaration]  # in the order of the headers
    constants: Mapping[str, int]
    groups: Mapping[str, tuple[Constant, ...]]  # for each constant: those that are defined together with it
    check_switches: tuple[str, ...]
    unit: Unit

    @property
    def records(self) -> Mapping[str, Record]:
        """The structs whose members a caller can see."""
        return self.unit.records


def read_headers(project: Project, headers: Sequence[Path], scratch: Path, observer: Observer) -> PublicHeaders:
    file = scratch / "headers.c"
    includes = Flags(tuple(("-include", str(header)) for header in headers))

    def unit_of(text: str, wanted: Sequence[str]) -> Unit:
        file.write_bytes(encode(text))
        flags = project.flags + includes
        return parse(lambda: preprocess(project.compiler, flags, headers[0], file, observer), flags, wanted, observer)

    words = sorted(identifiers("".join(readable(read(header)) for header in headers)))
    first = unit_of("", words)
    if first.errors:
        raise OcelotError(f"{first.errors[0]}. Name the headers in the order in which a program includes them.")
    files = dict.fromkeys(Path(mark.file) for mark in first.preprocessed.marks if not mark.system and mark.depth)
    texts = {path.resolve(): readable(read(path)) for path in files if path.is_file()}
    macros = Macros(first.preprocessed.macros)
    functions = dict(_functions(first, headers))
    stand_ins = dict(_macro_stand_ins(texts, headers, first.preprocessed, macros, functions))
    names = [name for name in sorted(first.preprocessed.own_macros) if _may_be_constant(name, macros)]
    lines = [*stand_ins.values(), *(f"long long {_CONSTANT_PREFIX}{name} = {name};" for name in names)]
    wanted = [*(MACRO_PREFIX + name for name in stand_ins), *(_CONSTANT_PREFIX + name for name in names)]
    unit = unit_of("\n".join(lines) + "\n", [*words, *wanted])

    declarations = dict(_functions(unit, headers)) | dict(_macros(unit, stand_ins, texts, headers))
    constants = dict(unit.enumerators)
    for name, variable in unit.variables.items():
        value = variable.initialiser
        if name.startswith(_CONSTANT_PREFIX) and value and value.kind is Is.CONSTANT and isinstance(value.value, int):
            constants[name.removeprefix(_CONSTANT_PREFIX)] = value.value
    in_order = sorted(declarations.items(), key=lambda pair: (headers.index(pair[1].header), pair[1].line))
    in_order = [(name, replace(each, comment=_comment_above(texts[each.header], each.line))) for name, each in in_order]
    switches = {name for text in texts.values() for name in _CHECK_SWITCH.findall(text)}
    return PublicHeaders(dict(in_order), constants, _groups(texts, unit, constants), tuple(sorted(switches)), unit)


def _functions(unit: Unit, headers: Sequence[Path]) -> Iterator[tuple[str, Declaration]]:
    preprocessed = unit.preprocessed
    found = [(each.signature, each.offset, False) for each in unit.externals.values()]
    found += ((each.signature, unit.definitions[name].name_offset, True) for name, each in unit.functions.items())
    for signature, offset, is_inline in found:
        header = Path(preprocessed.mark_at(offset).file).resolve()
        if signature.type.kind is Kind.FUNCTION and header in headers:
            yield signature.name, Declaration(signature, header, preprocessed.line_of(offset), is_inline=is_inline)


def _comment_above(text: str, line: int) -> str:
    above = "\n".join(text.split("\n")[max(line - _MAX_COMMENT_LINES, 0) : line - 1])
    comment, is_closed, rest = above.rpartition("/*")[2].partition("*/")
    return " ".join(comment.replace("*", " ").split()) if is_closed and ";" not in rest else ""


def _may_be_constant(name: str, macros: Macros) -> bool:
    if macros.takes_arguments(name) or name.startswith("_"):
        return False
    tokens = macros.expand([name])
    has_number = any(token[0].isdigit() or token[0] == "'" for token in tokens)
    return has_number and all(map(_IN_CONSTANT.fullmatch, tokens)) and tokens.count("(") == tokens.count(")")


def _macro_stand_ins(
    texts: Mapping[Path, str],
    headers: Sequence[Path],
    preprocessed: Preprocessed,
    macros: Macros,
    functions: Mapping[str, Declaration],
) -> Iterator[tuple[str, str]]:
    """Yield a function for each macro that hands all its arguments on to public functions, which gives their types."""
    for name in dict.fromkeys(name for header in headers for name in _DEFINITION.findall(texts.get(header, ""))):
        if name in functions or name not in preprocessed.own_macros or not macros.takes_arguments(name):
            continue
        parameters = macros.parameters(name)
        call = f"{name}({', '.join(parameters)})"
        tokens = macros.expand([name, "(", *" , ".join(parameters).split(), ")"])
        types = _types_of_arguments(tokens, functions)
        is_expression = not {"{", ";", "=", "#"}.intersection([*tokens, *macros.body(name)])
        if is_expression and functions.keys() & tokens and all(each in types for each in parameters):
            listed = ", ".join(types[each].declare(each) for each in parameters) or "void"
            yield name, f"void {MACRO_PREFIX}{name}({listed}) {{ {call}; }}"


def _types_of_arguments(tokens: Sequence[str], functions: Mapping[str, Declaration]) -> dict[str, CType]:
    types: dict[str, CType] = {}
    for at, token in enumerate(tokens[:-1]):
        end = closing(tokens, at + 1) if token in functions and tokens[at + 1] == "(" else None
        if end is None:
            continue
        parameters = functions[token].signature.type.parameters
        for ctype, argument in zip(parameters, split_arguments(tokens[at + 2 : end]), strict=False):
            is_whole = len(unwrapped(argument)) == 1
            if is_whole or (ctype.is_integer and functions.keys().isdisjoint(argument)):
                types = dict.fromkeys(filter(is_identifier, argument), ctype) | types
    return types


def _macros(
    unit: Unit, stand_ins: Mapping[str, str], texts: Mapping[Path, str], headers: Sequence[Path]
) -> Iterator[tuple[str, Declaration]]:
    for header in headers:
        for found in _DEFINITION.finditer(text := texts.get(header, "")):
            function = unit.functions.get(MACRO_PREFIX + found[1]) if found[1] in stand_ins else None
            if function and not function.error and len(function.body.children) == 1:
                ctype = replace(function.signature.type, target=function.body.children[0].type)
                signature = Signature(found[1], ctype, function.signature.parameters)
                yield found[1], Declaration(signature, header, text.count("\n", 0, found.end()) + 1, is_macro=True)


def _groups(texts: Mapping[Path, str], unit: Unit, constants: Mapping[str, int]) -> dict[str, tuple[Constant, ...]]:
    """Group the macros that stand in one paragraph, and the enumerators of one enum."""
    together: dict[object, list[str]] = defaultdict(list)
    for path, text in texts.items():
        for number, paragraph in enumerate(re.split(r"\n[ \t\r]*\n", text)):
            together[path, number] = [name for name in _DEFINITION.findall(paragraph) if name in constants]
    for name in unit.enumerators:
        together[unit.preprocessed.text.rfind(b"{", 0, unit.declarations[name][0][0])].append(name)
    groups = (tuple(Constant(name, constants[name]) for name in dict.fromkeys(each)) for each in together.values())
    return {constant.name: group for group in groups for constant in group}
