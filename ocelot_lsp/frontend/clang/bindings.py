"""The few libclang calls that Ocelot needs.

The wheel's own Python bindings lack some of them, raise on kinds that they do not know, and walk a tree
several times more slowly than direct calls.
"""

import ctypes
from collections.abc import Iterator, Sequence
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_double, c_int, c_longlong, c_uint, c_ulonglong, c_void_p
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ocelot_lsp.base.files import decode


class Cursor(Structure):
    _fields_ = (("kind", c_int), ("extra", c_int), ("data", c_void_p * 3))


class Type(Structure):
    _fields_ = (("kind", c_int), ("handle", c_void_p), ("unit", c_void_p))


class _String(Structure):
    _fields_ = (("data", c_void_p), ("flags", c_uint))


class _Location(Structure):
    _fields_ = (("data", c_void_p * 2), ("raw", c_uint))


class _Range(Structure):
    _fields_ = (("data", c_void_p * 2), ("begin", c_uint), ("end", c_uint))


class _Token(Structure):
    _fields_ = (("numbers", c_uint * 4), ("data", c_void_p))


class _UnsavedFile(Structure):
    _fields_ = (("name", c_char_p), ("text", c_char_p), ("length", ctypes.c_ulong))


_VISITOR = CFUNCTYPE(c_int, Cursor, Cursor, ctypes.py_object)
_FIELD_VISITOR = CFUNCTYPE(c_int, Cursor, ctypes.py_object)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "disposeTranslationUnit": (None, c_void_p),
    "createIndex": (c_void_p, c_int, c_int),
    "parseTranslationUnit": (c_void_p, c_void_p, c_char_p, c_void_p, c_int, POINTER(_UnsavedFile), c_uint, c_uint),
    "getTranslationUnitCursor": (Cursor, c_void_p),
    "getCursor": (Cursor, c_void_p, _Location),
    "getFile": (c_void_p, c_void_p, c_char_p),
    "getLocationForOffset": (_Location, c_void_p, c_void_p, c_uint),
    "getExpansionLocation": (None, _Location, c_void_p, c_void_p, c_void_p, POINTER(c_uint)),
    "getNumDiagnostics": (c_uint, c_void_p),
    "getDiagnostic": (c_void_p, c_void_p, c_uint),
    "getDiagnosticSeverity": (c_int, c_void_p),
    "getDiagnosticLocation": (_Location, c_void_p),
    "getDiagnosticSpelling": (_String, c_void_p),
    "tokenize": (None, c_void_p, _Range, POINTER(POINTER(_Token)), POINTER(c_uint)),
    "getTokenSpelling": (_String, c_void_p, _Token),
    "getCString": (c_char_p, _String),
    "disposeString": (None, _String),
    "visitChildren": (c_uint, Cursor, _VISITOR, ctypes.py_object),
    "Type_visitFields": (c_uint, Type, _FIELD_VISITOR, ctypes.py_object),
    "getCursorExtent": (_Range, Cursor),
    "getCursorLocation": (_Location, Cursor),
    "getCursorSpelling": (_String, Cursor),
    "Cursor_getMangling": (_String, Cursor),
    "getTypeSpelling": (_String, Type),
    "Cursor_getArgument": (Cursor, Cursor, c_uint),
    "getArgType": (Type, Type, c_uint),
    "getTypeDeclaration": (Cursor, Type),
    "Cursor_getOffsetOfField": (c_longlong, Cursor),
    "getEnumConstantDeclValue": (c_longlong, Cursor),
    "Cursor_Evaluate": (c_void_p, Cursor),
    "EvalResult_getKind": (c_int, c_void_p),
    "EvalResult_isUnsignedInt": (c_uint, c_void_p),
    "EvalResult_getAsUnsigned": (c_ulonglong, c_void_p),
    "EvalResult_getAsLongLong": (c_longlong, c_void_p),
    "EvalResult_getAsDouble": (c_double, c_void_p),
    "EvalResult_dispose": (None, c_void_p),
}
for _result, _argument, _names in (
    (Cursor, Cursor, "getCursorReferenced getCursorDefinition getCursorSemanticParent"),
    (Cursor, Cursor, "Cursor_getVarDeclInitializer"),
    (Type, Cursor, "getCursorType getTypedefDeclUnderlyingType getEnumDeclIntegerType"),
    (c_int, Cursor, "isCursorDefinition Cursor_getNumArguments Cursor_getStorageClass Cursor_isFunctionInlined"),
    (c_int, Cursor, "getCursorBinaryOperatorKind getCursorUnaryOperatorKind getFieldDeclBitWidth Cursor_isNull"),
    (c_int, Cursor, "getCursorLinkage Cursor_isMacroFunctionLike"),
    (Type, Type, "getCanonicalType getPointeeType getArrayElementType getResultType Type_getNamedType"),
    (Type, Type, "Type_getValueType"),
    (c_longlong, Type, "Type_getSizeOf Type_getAlignOf getArraySize"),
    (c_int, Type, "isConstQualifiedType isRestrictQualifiedType isVolatileQualifiedType getNumArgTypes"),
    (c_int, Type, "isFunctionTypeVariadic"),
):
    _SIGNATURES |= dict.fromkeys(_names.split(), (_result, _argument))

_MACRO_BIT = 1 << 31
_ERROR = 3
_KEEP_GOING, _RECORD_MACROS = 0x200, 0x1
_MACRO_DEFINITION = 501
_FILE, _DECLARATIONS = b"unit.c", b"/ocelot-declarations.h"


def _load() -> Any:
    spec = find_spec("clang")
    folders = spec.submodule_search_locations if spec else None
    library = ctypes.CDLL(
        str(next(path for folder in folders or () for path in Path(folder).glob("native/libclang.*")))
    )
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, f"clang_{name}")
        function.restype, function.argtypes = result, arguments
        setattr(library, name, function)
    return library


lib = _load()
_INDEX = lib.createIndex(0, 0)


@_VISITOR  # type: ignore[untyped-decorator]
def _collect(cursor: Cursor, _parent: Cursor, found: list[Cursor]) -> int:
    found.append(cursor)
    return 1


@_FIELD_VISITOR  # type: ignore[untyped-decorator]
def _collect_field(cursor: Cursor, found: list[Cursor]) -> int:
    found.append(cursor)
    return 1


def children(cursor: Cursor) -> list[Cursor]:
    found: list[Cursor] = []
    lib.visitChildren(cursor, _collect, found)
    return found


def fields(record: Type) -> list[Cursor]:
    found: list[Cursor] = []
    lib.Type_visitFields(record, _collect_field, found)
    return found


def text_of(string: _String) -> str:
    text: bytes = lib.getCString(string) or b""
    lib.disposeString(string)
    return decode(text)


def name_of(cursor: Cursor) -> str:
    return text_of(lib.getCursorSpelling(cursor))


def evaluate(cursor: Cursor) -> int | float | None:
    result = lib.Cursor_Evaluate(cursor)
    if not result:
        return None
    value: int | float | None = None
    if (kind := lib.EvalResult_getKind(result)) == 1:
        unsigned = lib.EvalResult_isUnsignedInt(result)
        value = lib.EvalResult_getAsUnsigned(result) if unsigned else lib.EvalResult_getAsLongLong(result)
    elif kind == 2:
        value = lib.EvalResult_getAsDouble(result)
    lib.EvalResult_dispose(result)
    return value


class Parsed:
    """One parse. Its cursors must not be used after `dispose`."""

    def __init__(self, text: bytes, options: Sequence[str], mode: int = _KEEP_GOING, declarations: str = "") -> None:
        """The `declarations` are read before the text, and their offsets lie beyond its end."""
        options = [*options, "-include", _DECLARATIONS.decode()] if declarations else options
        words = (c_char_p * len(options))(*(option.encode() for option in options))
        files = (_UnsavedFile * 2)(
            _UnsavedFile(_FILE, text, len(text)), _UnsavedFile(_DECLARATIONS, declarations.encode(), len(declarations))
        )
        self._unit = lib.parseTranslationUnit(_INDEX, _FILE, words, len(options), files, len(files), mode)
        if not self._unit:
            raise RuntimeError("libclang gave no result")
        self._base: int = lib.getLocationForOffset(self._unit, lib.getFile(self._unit, _FILE), 0).raw
        self.root: Cursor = lib.getTranslationUnitCursor(self._unit)

    def dispose(self) -> None:
        lib.disposeTranslationUnit(self._unit)

    def _offset(self, location: _Location) -> int:
        if not location.raw & _MACRO_BIT:
            return max(int(location.raw) - self._base, 0)
        offset = c_uint()
        lib.getExpansionLocation(location, None, None, None, offset)
        return offset.value

    def offset(self, cursor: Cursor) -> int:
        return self._offset(lib.getCursorLocation(cursor))

    def cursor_at(self, offset: int) -> Cursor:
        """Return the innermost cursor around an offset."""
        cursor: Cursor = lib.getCursor(
            self._unit, lib.getLocationForOffset(self._unit, lib.getFile(self._unit, _FILE), offset)
        )
        return cursor

    def extent(self, cursor: Cursor) -> tuple[int, int]:
        extent = lib.getCursorExtent(cursor)
        if (extent.begin | extent.end) & _MACRO_BIT:
            return self._offset(_Location(extent.data, extent.begin)), self._offset(_Location(extent.data, extent.end))
        return max(extent.begin - self._base, 0), max(extent.end - self._base, 0)

    def tokens(self, cursor: Cursor) -> list[str]:
        tokens, count = POINTER(_Token)(), c_uint()
        lib.tokenize(self._unit, lib.getCursorExtent(cursor), tokens, count)
        return [text_of(lib.getTokenSpelling(self._unit, tokens[index])) for index in range(count.value)]

    def errors(self) -> Iterator[tuple[int, str]]:
        for index in range(lib.getNumDiagnostics(self._unit)):
            diagnostic = lib.getDiagnostic(self._unit, index)
            if lib.getDiagnosticSeverity(diagnostic) >= _ERROR:
                yield (
                    self._offset(lib.getDiagnosticLocation(diagnostic)),
                    text_of(lib.getDiagnosticSpelling(diagnostic)),
                )


def predefined_macros(options: Sequence[str]) -> dict[str, str]:
    """Return no macros if libclang refuses the options."""
    try:
        parsed = Parsed(b"", ["-x", "c", "-nostdinc", *options], _RECORD_MACROS)
    except RuntimeError:
        return {}
    macros = (each for each in children(parsed.root) if each.kind == _MACRO_DEFINITION)
    plain = (each for each in macros if not lib.Cursor_isMacroFunctionLike(each))
    return {name_of(each): " ".join(parsed.tokens(each)[1:]) for each in plain}
