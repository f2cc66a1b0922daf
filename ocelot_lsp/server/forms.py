"""What each open range form was shown, so that submitting it undoes nothing that was stored meanwhile."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.inputs.ranges import key_of
from ocelot_lsp.inputs.ranges_file import RangesFile
from ocelot_lsp.server.uris import real


@dataclass(frozen=True)
class Given:
    """The ranges and preconditions of a request. None is not the same as none."""

    ranges: Mapping[str, str] | None
    preconditions: Sequence[str] | None

    @staticmethod
    def of(ranges: Mapping[str, str] | None, preconditions: Sequence[str] | None) -> "Given":
        """Take ranges and preconditions, each on one line as the ranges file holds it."""
        return Given(
            None if ranges is None else {_one_line(path): _one_line(value) for path, value in ranges.items()},
            None if preconditions is None else [line for line in map(_one_line, preconditions) if line],
        )

    @staticmethod
    def stored_in(file: RangesFile, function: str) -> "Given":
        ranges = {entry.path: entry.value for entry in file.ranges(function)}
        return Given(ranges, [entry.value for entry in file.preconditions(function)])

    def __bool__(self) -> bool:
        return self.ranges is not None or self.preconditions is not None

    @property
    def texts(self) -> list[str]:
        return [f"{path}={value}" for path, value in (self.ranges or {}).items() if value]

    def value_of(self, path: str) -> str:
        return next((value for own, value in (self.ranges or {}).items() if key_of(own) == key_of(path)), "")


def _one_line(text: str) -> str:
    return re.sub(r"[\r\n]+", " ", text).strip()


class Forms:
    def __init__(self) -> None:
        self._shown: dict[tuple[Path, str], Given] = {}

    def opened(self, source: Path, function: str, stored: Given) -> None:
        self._shown[real(source), function] = stored

    def checked(self, source: Path, function: str, draft: Given, stored: Given) -> None:
        """Note that a form has been checked.

        A form that is older than this server has seen no more than the entries that it still holds.
        """
        ranges = {path: value for path, value in (stored.ranges or {}).items() if draft.value_of(path) == value}
        preconditions = [text for text in stored.preconditions or () if text in (draft.preconditions or ())]
        self._shown.setdefault((real(source), function), Given(ranges, preconditions))

    def submitted(self, source: Path, function: str, given: Given, stored: Given) -> Given:
        """Return what the user has changed in the form, applied to what is `stored` now."""
        shown = self._shown.get((real(source), function))
        if shown is None:
            return given
        ranges, preconditions = given.ranges, given.preconditions
        if ranges is not None:
            edited = {path: value for path, value in ranges.items() if value != shown.value_of(path)}
            untouched = {path: stored.value_of(path) for path in ranges if path not in edited}
            named = {key_of(path) for path in ranges}
            added = {
                path: value
                for path, value in (stored.ranges or {}).items()
                if key_of(path) not in named and value != shown.value_of(path)
            }
            ranges = {**ranges, **untouched, **added}
        if preconditions is not None:
            before, now = shown.preconditions or (), stored.preconditions or ()
            kept = [text for text in preconditions if text in now or text not in before]
            preconditions = [*kept, *(text for text in now if text not in before and text not in kept)]
        return Given(ranges, preconditions)

    def stored(self, source: Path, function: str) -> None:
        self._shown.pop((real(source), function), None)
