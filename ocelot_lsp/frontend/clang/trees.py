"""libclang's cursors to the typed tree."""

import re
from dataclasses import replace

from ocelot_lsp.frontend.clang.bindings import Cursor, Parsed, children, evaluate, lib, name_of
from ocelot_lsp.frontend.clang.types import TypeReader
from ocelot_lsp.frontend.ctype import VOID, CType, Kind, pointer_to
from ocelot_lsp.frontend.lexemes import LITERAL
from ocelot_lsp.frontend.tree import Is, Node, depends_on_optimiser

_ENUMERATOR, _FUNCTION, _VARIABLE = 7, 8, 9
_UNEXPOSED, _REFERENCE, _STRING, _GENERIC, _SIZEOF, _FIRST_STATEMENT = 100, 101, 109, 122, 136, 200
_NUMBERS = (106, 107, 110)
_STATIC, _NO_LINKAGE = 3, 1
_KINDS = {
    102: Is.MEMBER, 103: Is.CALL, 111: Is.PARENS, 112: Is.UNARY, 113: Is.INDEX, 114: Is.BINARY, 115: Is.ASSIGN,
    116: Is.CHOICE, 117: Is.CAST, 118: Is.LITERAL, 119: Is.INITIALISER, 121: Is.STATEMENTS, 201: Is.LABEL,
    202: Is.BLOCK, 203: Is.CASE, 204: Is.DEFAULT, 205: Is.IF, 206: Is.SWITCH, 207: Is.WHILE, 208: Is.DO, 209: Is.FOR,
    210: Is.GOTO, 211: Is.GOTO, 212: Is.CONTINUE, 213: Is.BREAK, 214: Is.RETURN, 215: Is.ASM, 230: Is.NOTHING,
    231: Is.BLOCK,
}  # fmt: skip
_BINARY = "? .* ->* * / % + - << >> <=> < > <= >= == != & ^ | && || = *= /= %= += -= <<= >>= &= ^= |= ,".split()  # noqa: SIM905
_UNARY = "? x++ x-- ++ -- & * + - ~ ! __real__ __imag__ __extension__".split()  # noqa: SIM905
_ARITY = {Is.PARENS: 1, Is.UNARY: 1, Is.CAST: 1, Is.MEMBER: 1, Is.INDEX: 2, Is.BINARY: 2, Is.ASSIGN: 2}
_FOLDING = (Is.PARENS, Is.UNARY, Is.BINARY, Is.CHOICE, Is.CAST)
_UNEVALUATED = (
    b"__builtin_offsetof",
    b"__builtin_types_compatible_p",
    b"__builtin_constant_p",
    b"__builtin_classify_type",
)
_LASTING_LITERAL = re.compile(rb"\([\w\s]*\b(static|thread_local|_Thread_local)\b")
_FOR_HEAD = re.compile(rf"^#.*|{LITERAL}|[(){{}};]".encode(), re.MULTILINE)


class TreeReader:
    def __init__(self, parsed: Parsed, text: bytes, types: TypeReader, weak: frozenset[str]) -> None:
        self._parsed = parsed
        self._text = text
        self._types = types
        self._weak = weak
        self.folds = True  # or else a constant expression keeps its parts, and only gets a value
        self._fixed: dict[int, bool] = {}  # by the offset of a `const` variable: whether its value is known
        self.referenced: dict[str, Cursor] = {}  # a declaration of each function and variable with linkage

    def read(self, cursor: Cursor) -> Node:
        start, end = self._parsed.extent(cursor)
        if cursor.kind == _VARIABLE:
            static = lib.Cursor_getStorageClass(cursor) == _STATIC
            value = self.initialiser(cursor)
            kind, name, offset = Is.STATIC if static else Is.DECLARE, name_of(cursor), self._parsed.offset(cursor)
            return Node(kind, start, end, self._types.of(cursor), (value,) if value else (), name, offset)
        if cursor.kind >= _FIRST_STATEMENT:
            return self._statement(cursor, start, end)
        return self._expression(cursor, start, end, self._types.of(cursor))

    def initialiser(self, variable: Cursor) -> Node | None:
        value = lib.Cursor_getVarDeclInitializer(variable)
        return None if lib.Cursor_isNull(value) else self.read(value)

    def _statement(self, cursor: Cursor, start: int, end: int) -> Node:
        kind = _KINDS.get(cursor.kind, Is.BLOCK)
        parts = [] if kind is Is.ASM else list(map(self.read, _code(cursor)))
        name = ""
        if kind is Is.IF and len(parts) == 2:
            parts.append(Node(Is.NOTHING, end, end))
        elif kind is Is.FOR and parts:
            parts = self._for_parts(start, parts)
        elif kind is Is.CASE and self.folds:
            values = zip(parts[:-1], _code(cursor), strict=False)
            parts[:-1] = [Node(Is.CONSTANT, at.start, at.end, at.type, value=evaluate(raw)) for at, raw in values]
        elif kind is Is.LABEL:
            name = name_of(cursor)
        elif kind is Is.GOTO and not parts:
            name = name_of(children(cursor)[0])
        return Node(kind, start, end, children=tuple(parts), name=name)

    def _for_parts(self, start: int, present: list[Node]) -> list[Node]:
        """libclang leaves out the absent parts, so the semicolons must tell which are there."""
        semicolons, depth = [], 0
        for token in _FOR_HEAD.finditer(self._text, start, present[-1].start):
            depth += {b"(": 1, b"{": 1, b")": -1, b"}": -1}.get(token[0], 0)
            if token[0] == b";" and depth == 1:
                semicolons.append(token.start())
        if len(semicolons) != 2:
            return present
        parts = [Node(Is.NOTHING, at, at) for at in (*semicolons, semicolons[1] + 1)]
        for part in present[:-1]:
            parts[sum(part.start > at for at in semicolons)] = part
        return [*parts, present[-1]]

    def _expression(self, cursor: Cursor, start: int, end: int, ctype: CType) -> Node:
        opaque = Node(Is.OTHER, start, end, ctype)
        if cursor.kind == _SIZEOF and not self.folds:
            operand = Node(Is.NOTHING, start, start, self._measured_type(cursor, start, end))
            return replace(self._folded(cursor, opaque), name="sizeof", children=(operand,))
        if cursor.kind in _NUMBERS or cursor.kind == _SIZEOF:
            return self._folded(cursor, opaque)
        if cursor.kind == _STRING:
            return Node(Is.STRING, start, end, ctype, value=_string_bytes(name_of(cursor)))
        if cursor.kind == _REFERENCE:
            return self._reference(cursor, opaque)
        if cursor.kind == _GENERIC:
            return self._generic(cursor, opaque)
        if cursor.kind == _UNEXPOSED:
            return self._unexposed(cursor, opaque)

        kind, parts = _KINDS.get(cursor.kind, Is.OTHER), _code(cursor)
        if kind is Is.LITERAL and _LASTING_LITERAL.match(self._text, start):
            return opaque  # libclang was not shown its storage class, and would have it made anew on each call
        nodes = tuple(map(self.read, parts[-1:] if kind in (Is.CAST, Is.LITERAL) else parts))
        name, key = "", None
        if len(nodes) != _ARITY.get(kind, len(nodes)):
            kind = Is.OTHER
        elif kind in (Is.BINARY, Is.ASSIGN):
            name = _BINARY[lib.getCursorBinaryOperatorKind(cursor)]
            kind = Is.ASSIGN if name == "=" else kind
        elif kind is Is.UNARY:
            name = _UNARY[lib.getCursorUnaryOperatorKind(cursor)]
            kind = Is.PARENS if name == "__extension__" else kind
        elif kind is Is.MEMBER:
            member = lib.getCursorReferenced(cursor)
            name, key = name_of(member), self._types.record_key(lib.getCursorSemanticParent(member))
        node = Node(kind, start, end, ctype, nodes, name, key)

        if kind is Is.CALL and node.callee.startswith("__builtin_"):
            if node.callee.encode() in _UNEVALUATED:
                return self._folded(cursor, opaque)
            return (
                self._folded(cursor, node)
                if all(part.bare.kind in (Is.CONSTANT, Is.STRING) for part in nodes[1:])
                else node
            )
        return self._folded(cursor, node) if kind in _FOLDING and all(part.is_constant for part in nodes) else node

    def _folded(self, cursor: Cursor, node: Node) -> Node:
        folded = _folded(cursor, node)
        if self.folds or folded is node or node.kind not in _FOLDING:
            return folded
        return replace(node, value=folded.value)

    def _measured_type(self, cursor: Cursor, start: int, end: int) -> CType:
        """Return the type in a `sizeof`, as far as it tells whether another machine lays it out otherwise."""
        parts = children(cursor)
        if parts and parts[-1].kind >= _UNEXPOSED and self._parsed.extent(parts[-1])[1] == end:
            return self._types.of(parts[-1])
        if b"*" in self._text[start:end].partition(b"[")[0]:
            return pointer_to(VOID)
        return self._types.of(parts[0]) if parts else VOID

    def _reference(self, cursor: Cursor, node: Node) -> Node:
        target = lib.getCursorReferenced(cursor)
        name = name_of(target)
        if target.kind == _ENUMERATOR:
            is_local = lib.getCursorSemanticParent(lib.getCursorSemanticParent(target)).kind == _FUNCTION
            return replace(self._folded(cursor, node), name="" if is_local else name)
        if target.kind == _FUNCTION or lib.getCursorLinkage(target) > _NO_LINKAGE:
            self.referenced.setdefault(name, target)
            node = replace(node, kind=Is.FUNCTION if target.kind == _FUNCTION else Is.GLOBAL, name=name)
        else:
            node = replace(node, kind=Is.LOCAL, name=name, value=self._parsed.offset(target))
        is_constant = node.type.const and node.type.is_number and target.kind == _VARIABLE
        if not is_constant or (node.kind is Is.GLOBAL and name in self._weak):
            return node
        return self._folded(cursor, node) if self._has_fixed_value(lib.getCursorDefinition(target)) else node

    def _has_fixed_value(self, variable: Cursor) -> bool:
        """Tell whether a `const` variable has the same value in every build.

        libclang would also work out one that comes from a weak constant, or from what an optimiser can see.
        """
        if lib.Cursor_isNull(variable):
            return False
        offset = self._parsed.offset(variable)
        if offset not in self._fixed:
            self._fixed[offset] = False  # its initialiser may name it
            value = self.initialiser(variable)
            if value and value.kind is Is.INITIALISER and len(value.children) == 1:
                value = value.children[0]
            if value and value.is_constant:
                self._fixed[offset] = not depends_on_optimiser(self._text[value.start : value.end])
        return self._fixed[offset]

    def _generic(self, cursor: Cursor, node: Node) -> Node:
        """libclang does not say which arm was chosen. Where the types leave doubt, no arm gets probes."""
        arms = [arm for arm in map(self.read, _code(cursor)[1:]) if arm.type.identity == node.type.identity]
        return replace(node, children=tuple(arms)) if len(arms) == 1 else self._folded(cursor, node)

    def _unexposed(self, cursor: Cursor, node: Node) -> Node:
        parts = _code(cursor)
        if len(parts) == 1 and self._parsed.extent(parts[0]) == (node.start, node.end):
            inner = self.read(parts[0])
            decays = inner.kind is Is.FUNCTION or inner.type.kind in (Kind.ARRAY, Kind.FUNCTION)
            if decays or inner.type.identity == node.type.identity:
                return inner  # a load or a decay, which converts nothing
            cast = replace(node, kind=Is.CAST, children=(inner,))
            return self._folded(cursor, cast) if inner.is_constant else cast
        if len(parts) == 4 and self._parsed.extent(parts[0]) == self._parsed.extent(parts[1]):
            return replace(node, kind=Is.ELVIS, children=(self.read(parts[0]), self.read(parts[3])))
        if self._text.startswith(_UNEVALUATED, node.start):
            return self._folded(cursor, node)
        if self._text.startswith(b"__builtin_va_arg", node.start) and parts:
            return replace(node, kind=Is.VA_ARG, children=(self.read(parts[-1]),))
        if self._text.startswith(b"__builtin_choose_expr", node.start) and len(parts) == 3:
            parts = [parts[1] if evaluate(parts[0]) else parts[2]]
        return replace(node, children=tuple(map(self.read, parts)))


def _code(cursor: Cursor) -> list[Cursor]:
    """Return the children that are expressions, statements or variables."""
    return [child for child in children(cursor) if _UNEXPOSED <= child.kind < 300 or child.kind == _VARIABLE]


def _folded(cursor: Cursor, node: Node) -> Node:
    """Return one CONSTANT in place of `node`, if it has a constant value."""
    value: int | float | None = None
    if node.type.is_number and not _is_out_of_range(node):
        value = evaluate(cursor)
    elif node.type.kind is Kind.POINTER and node.kind in (Is.CAST, Is.PARENS) and node.children[0].value == 0:
        value = 0
    if value is None:
        return node
    is_wrapper = node.kind in (Is.CAST, Is.PARENS) and node.children[0].value == value
    return Node(
        Is.CONSTANT, node.start, node.end, node.type, name=node.children[0].name if is_wrapper else "", value=value
    )


def _is_out_of_range(node: Node) -> bool:
    """Say whether the node casts a real to an integer that is too small for it.

    That is undefined, though libclang gives it a value.
    """
    if node.kind is not Is.CAST or not node.type.is_integer or node.type.kind is Kind.BOOL:
        return False
    low, high = node.type.limits()
    return isinstance(value := node.children[0].value, float) and not low - 1 < value < high + 1


def _string_bytes(literal: str) -> bytes:
    """libclang spells a string with ASCII and octal escapes only."""
    if not literal.startswith(('"', 'u8"')):
        return b""
    return literal.partition('"')[2][:-1].encode().decode("unicode_escape").encode("latin-1")
