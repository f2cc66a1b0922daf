"""Checks the objects that an editor sends. Nothing is coerced, and no field is ignored."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError, did_you_mean
from ocelot_lsp.server.uris import path_of, why_unreachable


class BadArgument(OcelotError):
    """The editor's request has the wrong shape."""


class Fields:
    """A JSON object with known fields. A field that is null counts as absent."""

    def __init__(self, owner: str, given: object, known: Sequence[str]) -> None:
        self._owner = owner
        fields = _as_object(given)
        if fields is None:
            raise BadArgument(f"{owner} takes one object, with the fields {', '.join(known)}.")
        self._fields = {name: value for name, value in fields.items() if value is not None}
        for name in fields:
            if name not in known:
                hint = did_you_mean(name, known) or f" The fields are {', '.join(known)}."
                raise BadArgument(f"{owner} has no field '{name}'.{hint}")

    def text(self, name: str) -> str:
        value = self._fields.get(name)
        if not isinstance(value, str) or not value:
            raise self._wrong(name, "a string that is not empty")
        return value

    def path(self, name: str) -> Path:
        if path := path_of(self.text(name)):
            return path
        if self.text(name).startswith("file:"):
            raise BadArgument(why_unreachable(self.text(name)))
        raise self._wrong(name, "the file: URI of a C file. A buffer that has no name must be saved first")

    def switch(self, name: str, *, default: bool = False) -> bool:
        value = self._fields.get(name, default)
        if not isinstance(value, bool):
            raise self._wrong(name, "true or false")
        return value

    def optional_text(self, name: str, *, may_be_empty: bool = False) -> str | None:
        return None if name not in self._fields or (may_be_empty and self._fields[name] == "") else self.text(name)

    def optional_path(self, name: str) -> Path | None:
        return self.path(name) if name in self._fields else None

    def whole(self, name: str, *, least: int | None = None) -> int | None:
        value = self._fields.get(name)
        if value is None or (type(value) is int and (least is None or value >= least)):
            return value
        raise self._wrong(name, "a whole number" if least is None else f"a whole number from {least} up")

    def seconds(self, name: str) -> float | None:
        value = self._fields.get(name)
        if value is None or (isinstance(value, int | float) and not isinstance(value, bool) and value > 0):
            return value
        raise self._wrong(name, "a number above 0")

    def texts(self, name: str, example: Mapping[str, str]) -> dict[str, str] | None:
        if name not in self._fields:
            return None
        values = _as_object(self._fields[name])
        if values is None or not all(isinstance(value, str) for value in values.values()):
            raise self._wrong(name, f"an object of strings, as in {json.dumps(example)}")
        return {key: str(value) for key, value in values.items()}

    def text_list(self, name: str) -> list[str] | None:
        values = [] if self._fields.get(name) == {} else self._fields.get(name)
        if values is None or (isinstance(values, list) and all(isinstance(value, str) for value in values)):
            return values
        raise self._wrong(name, "a list of strings")

    def objects(self, name: str, known: Sequence[str]) -> list["Fields"]:
        if not isinstance(values := self._fields.get(name), list):
            raise self._wrong(name, "a list of objects")
        return [Fields(f"{self._owner}: each of '{name}'", value, known) for value in values]

    def raw(self, name: str) -> object:
        """Return a field unchecked, to be passed on to what checks it."""
        return self._fields.get(name)

    def _wrong(self, name: str, wanted: str) -> BadArgument:
        found = json.dumps(self._fields[name], ensure_ascii=False) if name in self._fields else "missing"
        return BadArgument(f"{self._owner}: '{name}' is {found}. Make it {wanted}.")


def _as_object(value: object) -> dict[str, object] | None:
    if value == []:  # Lua has one empty table, and sends it as a list
        return {}
    return value if isinstance(value, dict) else None
