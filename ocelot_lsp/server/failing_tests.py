"""The existing tests that failed when they last ran. Each is a diagnostic on the function that it tests."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types

from ocelot_lsp.output.test_index import FoundTests
from ocelot_lsp.server.function_lists import Listing
from ocelot_lsp.server.text import Lines
from ocelot_lsp.server.uris import real

DIAGNOSTIC_CODE = "failing-test"


@dataclass(frozen=True)
class FailingTest:
    function: str
    test_file: Path
    name: str
    message: str

    def line_in(self, listing: Listing) -> int:
        """Return the function's line, counting from 0, or the first line if the source no longer defines it."""
        function = listing.by_name.get(self.function)
        return max(function.line - 1, 0) if function else 0


class FailingTests:
    """A failure is shown for as long as its function and that function's tests are as they were when it ran."""

    def __init__(self) -> None:
        self._by_source: dict[Path, dict[FailingTest, tuple[str, str]]] = {}

    def record(
        self,
        source: Path,
        listing: Listing,
        tests: Sequence[FoundTests],
        ran: Iterable[tuple[Path, str]],
        failing: Sequence[FailingTest],
    ) -> None:
        """`ran` has the file and the name of each test that ran. What was known of those before is forgotten."""
        outdated = {(real(file), name) for file, name in ran} | {(real(each.test_file), each.name) for each in failing}
        known = self._by_source.get(real(source), {})
        kept = {each: state for each, state in known.items() if (real(each.test_file), each.name) not in outdated}
        self._by_source[real(source)] = kept | {each: _state(each, listing, tests) for each in failing}

    def has_any(self, source: Path) -> bool:
        return bool(self._by_source.get(real(source)))

    def current(self, source: Path, listing: Listing, tests: Sequence[FoundTests]) -> list[FailingTest]:
        known = self._by_source.get(real(source), {})
        return [each for each, state in known.items() if state == _state(each, listing, tests)]


def _state(test: FailingTest, listing: Listing, tests: Sequence[FoundTests]) -> tuple[str, str]:
    code = listing.fingerprint(test.function) if test.function in listing.by_name else ""
    own = (each for each in tests if each.function == test.function and real(each.file) == real(test.test_file))
    return code, next((each.digest for each in own), "")


def failure_diagnostics(failing: Iterable[FailingTest], listing: Listing, lines: Lines) -> Iterator[types.Diagnostic]:
    for test in failing:
        place = lines.code(test.line_in(listing), test.function)
        message = f"{test.name} fails: {test.message.removesuffix('.')}."
        yield types.Diagnostic(place, message, types.DiagnosticSeverity.Error, code=DIAGNOSTIC_CODE, source="ocelot")
