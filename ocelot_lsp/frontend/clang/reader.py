"""Parses preprocessed text, and reads what the wanted functions can reach."""

import re
from collections.abc import Sequence
from pathlib import Path

from ocelot_lsp.base.errors import describe_bug
from ocelot_lsp.base.files import decode
from ocelot_lsp.frontend.attributes import Attributes
from ocelot_lsp.frontend.cfg import build_flow
from ocelot_lsp.frontend.clang.bindings import Cursor, children, lib, name_of, text_of
from ocelot_lsp.frontend.clang.dialects import parsed_by_libclang
from ocelot_lsp.frontend.clang.trees import TreeReader
from ocelot_lsp.frontend.clang.types import TypeReader
from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.preprocess import Preprocessed
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Definition, External, Function, Parameter, Parse, Signature, Variable

_TAGS, _ENUMERATOR, _FUNCTION, _VARIABLE, _TYPEDEF, _COMPOUND = (2, 3, 5), 7, 8, 9, 20, 202
_DECLARING = frozenset({*_TAGS, _ENUMERATOR, _FUNCTION, _VARIABLE, _TYPEDEF})
_RESULT_ATTRIBUTES = (409, 410, 440)  # pure, const, warn_unused_result
_EXTERN, _INTERNAL_LINKAGE = 2, 2


class Reader:
    def __init__(self, preprocessed: Preprocessed, options: Sequence[str]) -> None:
        self.preprocessed = preprocessed
        self.parsed = parsed_by_libclang(preprocessed, options)
        self.types = TypeReader(self.parsed, preprocessed)
        self.errors = [(at, message) for at, message in self.parsed.errors() if not preprocessed.mark_at(at).system]
        self.definitions: dict[str, Definition] = {}
        self.cursors: dict[str, Cursor] = {}  # of the functions and variables that the unit defines
        self.declarations: list[Cursor] = []  # of those that it only declares
        self.declared_at: dict[str, list[tuple[int, int]]] = {}
        self.names: set[str] = set()
        self.tags: set[str] = set()
        self.enumerators: dict[str, int] = {}
        declarations: list[tuple[int, Cursor]] = []
        for cursor in children(self.parsed.root):
            mark = preprocessed.mark_at(offset := self.parsed.offset(cursor))
            if offset > len(preprocessed.text):  # one of Ocelot's own declarations
                continue
            if not mark.system:
                self.index(cursor, in_source=mark.depth == 0)
            if cursor.kind in (_FUNCTION, _VARIABLE):
                declarations.append((offset, cursor))
        self.attributes = Attributes(
            preprocessed.text,
            lambda: {offset: name_of(cursor) for offset, cursor in declarations},
            lambda: {self.parsed.extent(cursor)[1] for _, cursor in declarations if cursor.kind == _FUNCTION},
        )
        self.weak = self.attributes.weak()
        self.trees = TreeReader(self.parsed, preprocessed.text, self.types, self.weak)

    def index(self, cursor: Cursor, *, in_source: bool = False) -> None:
        if cursor.kind not in _DECLARING:
            return
        name, (start, end) = name_of(cursor), self.parsed.extent(cursor)
        self.declared_at.setdefault(name, []).append((start, end))
        if cursor.kind == _FUNCTION and lib.isCursorDefinition(cursor):
            body = _body(parts := children(cursor))
            inline_only = lib.Cursor_isFunctionInlined(cursor) and lib.getCursorLinkage(cursor) != _INTERNAL_LINKAGE
            offsets = start, self.parsed.offset(cursor), self.parsed.extent(body)[0] if body else end, end
            marked = any(child.kind in _RESULT_ATTRIBUTES for child in parts)
            self.definitions[name] = Definition(name, *offsets, in_source, bool(inline_only), marked)
            self.cursors[name] = cursor
            self.names.add(name)
        elif cursor.kind == _VARIABLE and (lib.Cursor_getStorageClass(cursor) != _EXTERN or _initialised(cursor)):
            self.names.add(name)
            if name not in self.cursors or _initialised(cursor):
                self.cursors[name] = cursor
        elif cursor.kind in (_FUNCTION, _VARIABLE):
            self.declarations.append(cursor)
        elif cursor.kind == _ENUMERATOR:
            self.enumerators[name] = lib.getEnumConstantDeclValue(cursor)
        elif cursor.kind == _TYPEDEF:
            self.names.add(name)
        elif cursor.kind in _TAGS and lib.isCursorDefinition(cursor):
            self.tags.add(name)
            for member in children(cursor):
                self.index(member)

    def read_unfolded(self) -> Parse:
        self.trees.folds = False
        return self.read([name for name in self.cursors if self.is_wanted_alone(name)])

    def read(self, wanted: Sequence[str] | None) -> Parse:
        """`wanted` is None for all of the source's own functions."""
        own = [name for name, definition in self.definitions.items() if definition.in_source]
        roots = own if wanted is None else list(wanted)
        always = self.always_linked() if roots else frozenset()
        functions: dict[str, Function] = {}
        variables: dict[str, Variable] = {}
        pending = [name for name in (*roots, *sorted(always)) if name in self.cursors]
        while pending:
            name = pending.pop()
            if name not in functions and name not in variables:
                mentions = self.mentions(name)
                pending += sorted(mentions)
                if name in self.definitions:
                    functions[name] = self.function(name, mentions)
                else:
                    cursor = self.cursors[name]
                    variables[name] = Variable(name, self.types.of(cursor), self.trees.initialiser(cursor), mentions)
        if asked := set(roots) - self.cursors.keys():
            self.trees.referenced |= {
                name: cursor for cursor in self.declarations if (name := name_of(cursor)) in asked
            }
        externals = (self.external(name, at) for name, at in self.trees.referenced.items() if name not in self.cursors)
        return Parse(
            definitions=self.definitions,
            extents={name: self.parsed.extent(cursor) for name, cursor in self.cursors.items()},
            declarations=self.declared_at,
            signatures={name: self.signature(name, self.cursors[name]) for name in own},
            functions=functions,
            variables=variables,
            externals={external.signature.name: external for external in externals if external},
            always_linked=always,
            names=frozenset(self.names | self.tags | self.enumerators.keys()),
            tags=frozenset(self.tags - self.names - self.enumerators.keys()),
            exported=frozenset(
                name for name, at in self.cursors.items() if lib.getCursorLinkage(at) != _INTERNAL_LINKAGE
            ),
            weak=self.weak,
            aliases=frozenset(self.attributes.having("alias", "weakref")),
            returning_twice=frozenset(self.attributes.having("returns_twice")),
            enumerators=self.enumerators,
            errors=tuple(self.describe(at, message) for at, message in self.errors),
            records=self.types.records(),
        )

    def is_wanted_alone(self, name: str) -> bool:
        """Say whether a function or a variable matters even if no other code of this unit names it."""
        cursor = self.cursors[name]
        is_inline = name in self.definitions and self.definitions[name].inline_only
        is_exported = lib.getCursorLinkage(cursor) != _INTERNAL_LINKAGE and not is_inline
        return is_exported or self.preprocessed.mark_at(self.parsed.offset(cursor)).depth == 0

    def mentions(self, name: str) -> frozenset[str]:
        """Found by words and not by the tree, which misses attributes, array sizes and code with errors."""
        start, end = self.parsed.extent(self.cursors[name])
        text = re.sub(rb"(?m)^#.*|(?:->|\.)\s*\w+", b"", self.preprocessed.text[start:end])
        return frozenset(identifiers(decode(text)) & self.cursors.keys() - {name})

    def always_linked(self) -> frozenset[str]:
        """AddressSanitizer keeps every variable, and so every function that an initialiser names."""
        text, defined = self.preprocessed.text, self.definitions
        variables = ((name, cursor) for name, cursor in self.cursors.items() if name not in defined)
        tables = {
            name for name, cursor in variables if _initialised(cursor) and not _only_numbers(self.types.of(cursor))
        }
        attribute = re.compile(rb"__attribute__\s*\(\([^;{]*(con|de)structor[^;{]*")
        marked = {word for match in attribute.finditer(text) for word in identifiers(decode(match[0]))}
        return frozenset(tables | marked & defined.keys())

    def function(self, name: str, mentions: frozenset[str]) -> Function:
        cursor, definition = self.cursors[name], self.definitions[name]
        inside = (self.describe(at, message) for at, message in self.errors if definition.start <= at <= definition.end)
        raw, error = _body(children(cursor)), next(inside, "")
        empty = Node(Is.BLOCK, definition.end, definition.end)
        try:
            body = self.trees.read(raw) if raw else empty
            flow = build_flow(body, self.preprocessed.line_of)
        except Exception as bug:
            body, flow, error = empty, build_flow(empty, self.preprocessed.line_of), error or describe_bug(bug)
        return Function(self.signature(name, cursor), body, flow, mentions, error)

    def signature(self, name: str, cursor: Cursor) -> Signature:
        parameters = []
        for index in range(max(lib.Cursor_getNumArguments(cursor), 0)):
            raw = lib.Cursor_getArgument(cursor, index)
            extent = self.parsed.extent(raw)
            parameters.append(Parameter(name_of(raw), self.types.of(raw), self.parsed.offset(raw), *extent))
        return Signature(name, self.types.of(cursor), tuple(parameters))

    def external(self, name: str, cursor: Cursor) -> External | None:
        if name.startswith(("__builtin_", "__atomic_", "__sync_")) or not lib.Cursor_isNull(
            lib.getCursorDefinition(cursor)
        ):
            return None
        signature, offset = self.signature(name, cursor), self.parsed.offset(cursor)
        start, end = self.parsed.extent(cursor)
        head = self.preprocessed.text[start : self.preprocessed.text.find(b";", end)]
        inside_function = any(
            definition.body_start < offset < definition.end for definition in self.definitions.values()
        )
        return External(
            signature,
            symbol=text_of(lib.Cursor_getMangling(cursor)) or name,
            offset=offset,
            system=self.preprocessed.mark_at(offset).system,
            declared=not inside_function,
            returns=signature.type.kind is not Kind.FUNCTION or not re.search(rb"[nN]oreturn", head),
        )

    def describe(self, offset: int, message: str) -> str:
        return f"{Path(self.preprocessed.mark_at(offset).file).name}:{self.preprocessed.line_of(offset)}: {message}"


def _body(parts: list[Cursor]) -> Cursor | None:
    return next((child for child in reversed(parts) if child.kind == _COMPOUND), None)


def _only_numbers(ctype: CType) -> bool:
    return _only_numbers(ctype.inner) if ctype.kind is Kind.ARRAY else ctype.is_number


def _initialised(variable: Cursor) -> bool:
    return not lib.Cursor_isNull(lib.Cursor_getVarDeclInitializer(variable))
