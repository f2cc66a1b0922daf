"""What GitHub's code scanning needs to know about a line: its whole region, and its fingerprint."""

import re
from array import array
from collections import Counter
from functools import cached_property

_WINDOW, _FACTOR, _END_OF_FILE = 100, 37, 0xFFFF


class SourceLines:
    def __init__(self, data: bytes) -> None:
        self._lines = re.split(r"\r\n|\r|\n", data.decode(errors="replace"))

    def region(self, number: int) -> dict[str, int]:
        """Return the region from the line's first word to its last. Columns count UTF-16 code units, from 1."""
        number = self._within(number)
        line = self._lines[number - 1].removeprefix("\ufeff").rstrip()
        indent = len(line) - len(line.lstrip())
        return {"startLine": number, "startColumn": indent + 1, "endLine": number, "endColumn": len(_units(line)) + 1}

    def fingerprint(self, number: int) -> str:
        """Return the line's `primaryLocationLineHash`, by which GitHub knows an alert again after its code has moved.

        GitHub's upload action warns about any other value than its own. That is a polynomial hash of the hundred
        characters from the line's start, without blanks, and a count of the lines so far that have that hash.
        """
        return self._fingerprints[self._within(number) - 1]

    @cached_property
    def _fingerprints(self) -> list[str]:
        lines = [_units(re.sub(r"[ \t]", "", line) + "\n") for line in self._lines]
        lines[-1][-1] = _END_OF_FILE
        text = [unit for line in lines for unit in line] + [0] * _WINDOW
        fingerprints, seen, start = [], Counter[int](), 0
        for line in lines:
            value = 0
            for unit in text[start : start + _WINDOW]:
                value = (value * _FACTOR + unit) % 2**64
            seen[value] += 1
            fingerprints.append(f"{value:x}:{seen[value]}")
            start += len(line)
        return fingerprints

    def _within(self, number: int) -> int:
        return min(max(number, 1), len(self._lines))


def _units(text: str) -> list[int]:
    return array("H", text.encode("utf-16"))[1:].tolist()  # after the byte order mark
