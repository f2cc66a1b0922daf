"""libclang's types to `CType`."""

import re
from dataclasses import replace

from ocelot_lsp.frontend.clang.bindings import Cursor, Parsed, Type, children, fields, lib, name_of, text_of
from ocelot_lsp.frontend.ctype import POINTER_SIZE, VOID, CType, Field, Kind, Record
from ocelot_lsp.frontend.preprocess import Preprocessed

_VOID, _BOOL, _POINTER, _RECORD, _ENUM, _TYPEDEF, _ELABORATED, _ATOMIC = 2, 3, 101, 105, 106, 107, 119, 177
_UNSIGNED, _SIGNED, _FLOATS = range(4, 13), range(13, 21), range(21, 24)
_NO_PROTOTYPE, _PROTOTYPE, _ARRAYS = 110, 111, (112, 114, 115)
_UNION_DECL, _ENUMERATOR_DECL, _FUNCTION_DECL, _PARAMETER_DECL = 3, 7, 8, 10
_DECLARATORS = (6, 9, _PARAMETER_DECL)  # fields and variables too
_SIZELESS = (1, 25, 26)  # libclang traps when asked for the size of a built-in function or a placeholder
_QUALIFIERS = re.compile(r"\b(const|volatile|restrict) ")


class TypeReader:
    def __init__(self, parsed: Parsed, preprocessed: Preprocessed) -> None:
        self._parsed = parsed
        self._preprocessed = preprocessed
        self._known: dict[int, CType] = {}
        self._spellings: dict[str, str] = {}  # of each record that a test can name
        self._pending: dict[str, tuple[Type, Cursor]] = {}

    def of(self, cursor: Cursor) -> CType:
        ctype = self.read(lib.getCursorType(cursor))
        return _with_parameter_names(ctype, cursor) if cursor.kind in _DECLARATORS else ctype

    def read(self, raw: Type) -> CType:
        if raw.handle not in self._known:
            canonical = lib.getCanonicalType(raw)
            ctype = self._unqualified(raw, canonical)
            if lib.isConstQualifiedType(canonical):
                ctype = ctype.qualified(const=True)
            if lib.isVolatileQualifiedType(canonical) or canonical.kind == _ATOMIC:
                ctype = replace(ctype, volatile=True)
            self._known[raw.handle] = replace(ctype, restrict=True) if lib.isRestrictQualifiedType(raw) else ctype
        return self._known[raw.handle]

    def record_key(self, declaration: Cursor) -> str:
        return self.of(declaration).key

    def records(self) -> dict[str, Record]:
        """Every complete record that the types read so far lead to."""
        records: dict[str, Record] = {}
        while unread := [key for key in self._pending if key not in records]:
            for key in unread:
                raw, declaration = self._pending[key]
                mark = self._preprocessed.mark_at(self._parsed.offset(declaration))
                members = tuple(filter(None, (self._field(cursor, key) for cursor in fields(raw))))
                records[key] = Record(members, declaration.kind == _UNION_DECL, mark.system, in_source=not mark.depth)
        return records

    def _field(self, cursor: Cursor, owner: str) -> Field | None:
        name, width = name_of(cursor), lib.getFieldDeclBitWidth(cursor)
        if width >= 0 and not name:
            return None
        name, ctype = "" if "(" in name else name, self.of(cursor)
        if not name and self._is_declared_volatile(lib.getTypeDeclaration(lib.getCursorType(cursor))):
            ctype = replace(ctype, volatile=True)
        if name and owner in self._spellings:
            ctype = self._named_through(ctype, f"(({self._spellings[owner]} *)0)->{name}")
        return Field(name, ctype, lib.Cursor_getOffsetOfField(cursor), max(width, 0))

    def _is_declared_volatile(self, record: Cursor) -> bool:
        """clang drops the qualifiers of an anonymous struct or union, which gcc obeys."""
        text, (start, end) = self._preprocessed.text, self._parsed.extent(record)
        first = max(text.rfind(mark, 0, start) for mark in (b";", b"{")) + 1
        return bool(re.search(rb"volatile|_Atomic", text[first:start] + text[end : text.find(b";", end)]))

    def _named_through(self, ctype: CType, expression: str) -> CType:
        """Return the type with a spelling.

        A struct that has no name of its own can still be spelled, from an expression that leads to it.
        """
        if ctype.is_address and not ctype.inner.nameable:
            return replace(ctype, target=self._named_through(ctype.inner, f"*{expression}"))
        if ctype.kind is not Kind.RECORD or ctype.name or ctype.const:
            return ctype
        return replace(ctype, name=self._spellings.setdefault(ctype.key, f"__typeof__({expression})"))

    def _unqualified(self, raw: Type, canonical: Type) -> CType:
        kind = raw.kind
        if kind == _ELABORATED:
            return self.read(lib.Type_getNamedType(raw))
        if kind == _TYPEDEF:
            return self._typedef(lib.getTypeDeclaration(raw))
        if kind == _ATOMIC:
            return self.read(lib.Type_getValueType(raw))
        if kind == _POINTER:
            return CType(Kind.POINTER, size=POINTER_SIZE, target=self.read(lib.getPointeeType(raw)))
        if kind in (_PROTOTYPE, _NO_PROTOTYPE):
            return self._function(raw)
        if kind in _ARRAYS:
            element, count = self.read(lib.getArrayElementType(raw)), lib.getArraySize(raw)
            size = element.size * max(count, 0)
            return CType(
                Kind.ARRAY, size=size, const=element.const, target=element, count=count if count >= 0 else None
            )
        if kind != canonical.kind:
            return self.read(canonical)
        if kind in (0, _VOID):
            return VOID
        if kind in _SIZELESS:
            return CType(Kind.OTHER, text_of(lib.getTypeSpelling(canonical)))
        size = max(lib.Type_getSizeOf(canonical), 0)
        if kind in (_RECORD, _ENUM):
            return self._tagged(canonical, size)
        name = _QUALIFIERS.sub("", text_of(lib.getTypeSpelling(canonical)))
        if kind in _UNSIGNED or kind in _SIGNED:
            return CType(Kind.INTEGER, name, size, signed=kind in _SIGNED, key=name)
        if kind == _BOOL:
            return CType(Kind.BOOL, name, size, key=name)
        return CType(Kind.FLOAT if kind in _FLOATS else Kind.OTHER, name, size, key=name)

    def _typedef(self, declaration: Cursor) -> CType:
        underlying, name = self.read(lib.getTypedefDeclUnderlyingType(declaration)), name_of(declaration)
        underlying = _with_parameter_names(underlying, declaration)
        # A typedef that hides `const` could not declare a variable for the test to fill in.
        usable = not _is_local(declaration) and not (underlying.const and underlying.nameable)
        usable = usable and not (name.startswith("__") and underlying.is_number)  # as glibc's own __pid_t
        if usable and underlying.kind is Kind.POINTER:
            underlying = self._named_through(underlying, f"({name})0")
        elif usable and underlying.kind is Kind.RECORD:
            self._spellings.setdefault(underlying.key, name)
        return replace(underlying, name=name if usable else underlying.name, typedefs=underlying.typedefs | {name})

    def _function(self, raw: Type) -> CType:
        prototyped = raw.kind == _PROTOTYPE
        count = lib.getNumArgTypes(raw) if prototyped else 0
        return CType(
            Kind.FUNCTION,
            target=self.read(lib.getResultType(raw)),
            parameters=tuple(self.read(lib.getArgType(raw, index)).decayed() for index in range(count)),
            variadic=prototyped and bool(lib.isFunctionTypeVariadic(raw)),
            prototyped=prototyped,
        )

    def _tagged(self, canonical: Type, size: int) -> CType:
        declaration = lib.getTypeDeclaration(canonical)
        spelling = _QUALIFIERS.sub("", text_of(lib.getTypeSpelling(canonical)))
        name = "" if "(" in spelling or _is_local(declaration) else spelling
        if canonical.kind == _ENUM:
            base = self.read(lib.getCanonicalType(lib.getEnumDeclIntegerType(declaration)))
            members = [member for member in children(declaration) if member.kind == _ENUMERATOR_DECL]
            mask = -1 if base.signed else (1 << 8 * size) - 1
            values = tuple((name_of(member), lib.getEnumConstantDeclValue(member) & mask) for member in members)
            return replace(base, name=name or base.name, enumerators=() if _is_local(declaration) else values)
        key = name or f"record at {self._parsed.offset(declaration)}"
        if name:
            self._spellings[key] = name
        if size:
            self._pending.setdefault(key, (canonical, declaration))
        return CType(Kind.RECORD, name, size, max(lib.Type_getAlignOf(canonical), 1), key=key)


def _with_parameter_names(ctype: CType, declaration: Cursor) -> CType:
    if ctype.kind is Kind.POINTER and ctype.inner.kind is Kind.FUNCTION:
        return replace(ctype, target=_with_parameter_names(ctype.inner, declaration))
    if ctype.kind is not Kind.FUNCTION:
        return ctype
    names = tuple(name_of(child) for child in children(declaration) if child.kind == _PARAMETER_DECL)
    return replace(ctype, parameter_names=names) if len(names) == len(ctype.parameters) else ctype


def _is_local(declaration: Cursor) -> bool:
    return bool(lib.getCursorSemanticParent(declaration).kind == _FUNCTION_DECL)
