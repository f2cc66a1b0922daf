"""Decides what a comparison looks at: the fields that both versions have, and nothing private."""

from collections.abc import Callable, Sequence

from ocelot_lsp.comparison.counterparts import Counterparts, fits
from ocelot_lsp.frontend.ctype import BYTE, CType, Kind
from ocelot_lsp.inputs.capacities import is_growing_capacity
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.slots import Home, Look, Region
from ocelot_lsp.inputs.stubs import FAILING_ALLOCATION
from ocelot_lsp.inputs.views import HIDDEN, Part, View, ViewKind, Views


class ViewMaker:
    def __init__(self, own: Plan, other: Plan, types: Counterparts, is_private: Callable[[CType, CType], bool]) -> None:
        self._plans = own, other
        self._types = types
        self._is_private = is_private
        self._pairs = [(View(ViewKind.NOTHING), View(ViewKind.NOTHING))]
        self._known: dict[tuple[str, str], int] = {}

    def tables(self, of_regions: Sequence[int]) -> tuple[Views, Views]:
        has_errno = any(plan.scope.uses_errno and not plan.scope.reads_errno_only_for_messages for plan in self._plans)
        own, other = (Views(tuple(pair[at] for pair in self._pairs), tuple(of_regions), has_errno) for at in range(2))
        return own, other

    def of_region(self, own: Region, other: Region, *, is_frame: bool) -> int:
        if is_frame:
            return self._of(*(plan.scope.function.signature.result for plan in self._plans))
        is_fixed = own.type.const and other.type.const and own.type.is_number
        is_ours = own.tallied or own.name == FAILING_ALLOCATION or own.home in (Home.STREAM, Home.STDIN)
        if is_fixed or is_ours or own.look is Look.OPAQUE:
            return HIDDEN
        is_raw = own.type.is_byte and own.look is not Look.TEXT
        return self._of(BYTE, BYTE) if is_raw else self._of(own.type, other.type)

    def _of(self, own: CType, other: CType) -> int:
        """Return the index of the view for a value that has these two types."""
        if (key := (own.identity, other.identity)) not in self._known:
            self._known[key] = index = len(self._pairs)
            self._pairs.append(self._pairs[HIDDEN])  # a type may point to itself
            self._pairs[index] = self._views(own, other)
        return self._known[key]

    def _views(self, own: CType, other: CType) -> tuple[View, View]:
        kinds, inner = (_kind_of(own), _kind_of(other)), HIDDEN
        if not (fits(own, other) or own.kind is other.kind is Kind.FLOAT):
            return self._pairs[HIDDEN]
        if own.kind is Kind.RECORD:
            return self._records(own, other)
        if own.is_address and not own.inner.is_stream:
            inner = self._of(own.inner, other.inner)
        if kinds[0] is not kinds[1] and ViewKind.CHARACTER in kinds:
            kinds = _kind_of(own, is_text=False), _kind_of(other, is_text=False)
        return View(kinds[0], own, inner), View(kinds[1], other, inner)

    def _records(self, own: CType, other: CType) -> tuple[View, View]:
        self._types.pair(own, other)
        scope, fields = self._plans[0].scope, self._types.fields(own, other)
        if not fields or self._is_private(own, other):
            return self._pairs[HIDDEN]
        record = scope.unit.records.get(own.key)
        if record and record.is_union:
            is_flat = own.size == other.size and all(a.type.kind is not Kind.RECORD for a, _ in fields)
            return (View(ViewKind.WORDS, own), View(ViewKind.WORDS, other)) if is_flat else self._pairs[HIDDEN]
        parts = []
        for mine, theirs in fields:
            is_capacity = any(is_growing_capacity(mine.name, p.scope.unit, p.scope.function.name) for p in self._plans)
            if not (is_capacity or (record and record.system and mine.name.startswith("__"))):
                view = self._of(mine.type, theirs.type)
                parts.append([Part(mine.name, view, each.bit_offset, each.width) for each in (mine, theirs)])
        own_parts, other_parts = (tuple(pair[side] for pair in parts) for side in range(2))
        if not parts:
            return self._pairs[HIDDEN]
        return View(ViewKind.RECORD, own, parts=own_parts), View(ViewKind.RECORD, other, parts=other_parts)


def _kind_of(ctype: CType, *, is_text: bool = True) -> ViewKind:
    if ctype.kind is Kind.POINTER:
        return ViewKind.FUNCTION if ctype.inner.kind is Kind.FUNCTION else ViewKind.POINTER
    if ctype.is_integer:
        if ctype.key == "char" and is_text:
            return ViewKind.CHARACTER
        return ViewKind.SIGNED if ctype.signed else ViewKind.UNSIGNED
    kinds = {Kind.FLOAT: ViewKind.REAL, Kind.ARRAY: ViewKind.ARRAY, Kind.OTHER: ViewKind.WORDS}
    return kinds.get(ctype.kind, ViewKind.NOTHING)
