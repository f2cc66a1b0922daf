"""Matches the parameters, types and fields of two versions. Names count, and positions and offsets do not."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property

from ocelot_lsp.base.errors import Untestable
from ocelot_lsp.frontend.ctype import CType, Field, Kind, Record, array_of, pointer_to
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.unit import Signature, Unit


def fits(one: CType, other: CType, *, exactly: bool = False) -> bool:
    """Say whether a value of one type can stand for one of the other. Behind a pointer, a number must fit `exactly`."""
    if one.is_integer and other.is_integer and not exactly:
        return one.size == other.size or max(one.size, other.size) <= 8
    if one.kind is not other.kind or one.count != other.count:
        return False
    if one.kind is Kind.FUNCTION:
        pairs = zip((one.inner, *one.parameters), (other.inner, *other.parameters), strict=False)
        return len(one.parameters) == len(other.parameters) and all(fits(*pair, exactly=True) for pair in pairs)
    if one.is_address:
        return fits(one.inner, other.inner, exactly=True)
    return one.kind is Kind.RECORD or (one.size == other.size and (one.is_byte or one.signed == other.signed))


def parameter_order(old: Signature, new: Signature) -> list[int]:
    """Return the new position of each old parameter. Raises `Untestable`, with the reason, if they do not match."""
    before, after = ([parameter.name for parameter in each.parameters] for each in (old, new))
    renamed = [position for position, name in enumerate(after) if name not in before or not name]
    if len(before) != len(after) or old.type.variadic != new.type.variadic:
        raise Untestable(f"its parameters were ({_listed(old)}), and are now ({_listed(new)})")
    is_in_place = all(a == b or (a not in after and b not in before) for a, b in zip(before, after, strict=True))
    if not is_in_place and len(renamed) > 1:
        raise Untestable(f"its parameters have both moved and been renamed, from ({_listed(old)}) to ({_listed(new)})")
    order = [after.index(name) if name and name in after else renamed.pop(0) for name in before]
    for parameter, position in zip(old.parameters, order, strict=True):
        now = new.parameters[position]
        if not fits(parameter.type.decayed(), now.type.decayed()):
            raise Untestable(
                f"its parameter {parameter.type.declare(parameter.name)} is now {now.type.declare(now.name)}"
            )
    if not (fits(old.result, new.result) or old.result.kind is new.result.kind is Kind.FLOAT):
        raise Untestable(f"it returned {old.result.declare()}, and now returns {new.result.declare()}")
    return order


def _listed(signature: Signature) -> str:
    return signature.type.parameter_list(each.type.declare(each.name) for each in signature.parameters)


def have_same_signature(old: Signature, new: Signature) -> bool:
    """Say whether one line of C calls both in the same way."""
    try:
        return parameter_order(old, new) == list(range(len(old.parameters))) and fits(old.type, new.type)
    except Untestable:
        return False


def have_same_bytes(one: CType, other: CType, records: tuple[Mapping[str, Record], ...], seen: set[str]) -> bool:
    """Say whether the two types, and all that they point to, are laid out alike."""
    if not fits(one, other, exactly=True) or (one.size, one.signed) != (other.size, other.signed):
        return False
    if one.is_address:
        return have_same_bytes(one.inner, other.inner, records, seen)
    if one.kind is not Kind.RECORD or f"{one.key} {other.key}" in seen or not one.size:
        return True
    seen.add(f"{one.key} {other.key}")
    own, others = records[0][one.key].fields, records[1][other.key].fields
    return len(own) == len(others) and all(
        (a.name, a.bit_offset, a.width) == (b.name, b.bit_offset, b.width)
        and have_same_bytes(a.type, b.type, records, seen)
        for a, b in zip(own, others, strict=True)
    )


class Counterparts:
    """Finds, for the types of one version, those of the other."""

    def __init__(self, units: tuple[Unit, Unit], records: tuple[Mapping[str, Record], Mapping[str, Record]]) -> None:
        self._units = units
        self._records = records
        self._known: dict[str, CType] = {}
        self._orders: dict[str, list[int]] = {}
        self._reshaped: dict[str, bool] = {}

    def pair(self, own: CType, other: CType, order: list[int] | None = None) -> None:
        """Take note that two types stand in the same place. `order` has the other position of each field."""
        pending = [(own, other)]
        self._orders |= {own.key: order} if order else {}
        for one, another in pending:
            if one.is_address and another.is_address:
                pending.append((one.inner, another.inner))
            elif one.kind is another.kind is Kind.RECORD and one.key not in self._known:
                self._known[one.key] = another
                pending += ((a.type, b.type) for a, b in self.fields(one, another))

    def of(self, ctype: CType) -> CType:
        """Return the other version's type. A number stays as it is, and so does a struct that the other lacks."""
        if ctype.kind is Kind.ARRAY:
            return array_of(self.of(ctype.inner), ctype.count)
        if ctype.kind is Kind.POINTER:
            return pointer_to(self.of(ctype.inner))
        if ctype.kind is Kind.RECORD and ctype.key not in self._known and ctype.name in self._by_name:
            self.pair(ctype, self._by_name[ctype.name])
        return self._known.get(ctype.key, ctype) if ctype.kind is Kind.RECORD else ctype

    @cached_property
    def _by_name(self) -> dict[str, CType]:
        unit, found = self._units[1], {}
        for ctype in (node.type for function in unit.functions.values() for node in function.body.walk()):
            core = ctype.inner if ctype.is_address else ctype
            if core.kind is Kind.RECORD and core.name:
                found[core.name] = core
        return found

    def fields(self, own: CType, other: CType) -> list[tuple[Field, Field]]:
        """Return the fields that both have. Those of Ocelot's own structs match by position if their names do not."""
        mine, theirs = (records.get(each.key) for records, each in zip(self._records, (own, other), strict=True))
        if not (mine and theirs):
            return []
        if order := self._orders.get(own.key):
            moved = [(field, theirs.fields[at]) for field, at in zip(mine.fields, order, strict=False)]
            return moved + list(zip(mine.fields[len(order) :], theirs.fields[len(order) :], strict=False))
        if own.key not in self._units[0].records and len(mine.fields) == len(theirs.fields):
            return list(zip(mine.fields, theirs.fields, strict=True))
        named = dict(_numbered(theirs))
        return [(field, named[name]) for name, field in _numbered(mine) if name in named]

    def is_reshaped(self, own: CType, other: CType) -> bool:
        """Say whether a value is kept in another form: one version uses a field that the other has no match for."""
        if own.kind is other.kind is Kind.ARRAY:
            return own.count != other.count or self.is_reshaped(own.inner, other.inner)
        if not (own.kind is other.kind is Kind.RECORD):
            return not fits(own, other)
        if own.key not in self._reshaped:
            pairs = [pair for pair in self.fields(own, other) if not self.is_reshaped(pair[0].type, pair[1].type)]
            self._reshaped[own.key] = bool(own.size) != bool(other.size) or any(
                self._used[side].get(ctype.key, set()) - {pair[side].name for pair in pairs}
                for side, ctype in enumerate((own, other))
            )
        return self._reshaped[own.key]

    @cached_property
    def _used(self) -> list[dict[str, set[str]]]:
        """For each version, the fields of each struct that its code names."""
        found: list[dict[str, set[str]]] = [{}, {}]
        for used, unit in zip(found, self._units, strict=True):
            for node in (node for function in unit.functions.values() for node in function.body.walk()):
                record = unit.records.get(str(node.value)) if node.kind is Is.MEMBER else None
                if record and any(field.name == node.name for field in record.fields):
                    used.setdefault(str(node.value), set()).add(node.name)
        return found


def _numbered(record: Record) -> Iterator[tuple[tuple[str, int], Field]]:
    """Yield each field under its name. A number tells the anonymous ones apart."""
    seen = Counter[str]()
    for field in record.fields:
        seen[field.name] += 1
        yield (field.name, seen[field.name]), field
