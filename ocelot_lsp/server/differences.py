"""What differs from git's version of a source: the functions that were edited, and the inputs that show it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from lsprotocol import types

from ocelot_lsp.frontend.tokens import tokenize
from ocelot_lsp.output.comparison_report import Comparison, DifferenceReport
from ocelot_lsp.server.function_lists import Listing, span_of
from ocelot_lsp.server.text import Lines, split_lines
from ocelot_lsp.server.uris import real

DIAGNOSTIC_CODE = "changed-behaviour"


@dataclass(frozen=True)
class _Found:
    difference: DifferenceReport
    holder: str  # the function that its line is in
    offset: int  # of that line, from the holder's first
    state: tuple[str, ...]


class Differences:
    """A difference is shown for as long as its function, and the one that holds its line, are as they were."""

    def __init__(self) -> None:
        self._by_source: dict[Path, dict[str, _Found]] = {}

    def record(self, comparison: Comparison, listing: Listing) -> None:
        known = self._by_source.setdefault(real(comparison.source), {})
        for function in comparison.functions:
            known.pop(function.name, None)
        spans = {each.name: span_of(each) for each in listing.functions}
        for name, difference in comparison.differences:
            holder = next((each for each, (first, last) in spans.items() if first < difference.line <= last + 1), name)
            if holder in spans and not difference.test:
                known[name] = _Found(
                    difference, holder, difference.line - spans[holder][0], _state(listing, name, holder)
                )

    def has_any(self, source: Path) -> bool:
        return bool(self._by_source.get(real(source)))

    def current(self, source: Path, listing: Listing) -> Iterator[tuple[str, DifferenceReport]]:
        """Yield each function's difference, with the line that it has now."""
        for name, found in self._by_source.get(real(source), {}).items():
            if found.state == _state(listing, name, found.holder):
                yield name, replace(found.difference, line=span_of(listing.by_name[found.holder])[0] + found.offset)


def _state(listing: Listing, *names: str) -> tuple[str, ...]:
    return tuple(listing.fingerprint(name) if name in listing.by_name else "" for name in names)


def difference_diagnostics(found: Iterator[tuple[str, DifferenceReport]], lines: Lines) -> Iterator[types.Diagnostic]:
    for _, difference in found:
        place, message = lines.code(difference.line - 1), f"Differs from HEAD: {difference}."
        yield types.Diagnostic(place, message, types.DiagnosticSeverity.Warning, code=DIAGNOSTIC_CODE, source="ocelot")


def edited_functions(listing: Listing, committed: str) -> set[str]:
    """Return the functions that the committed text names, and does not hold as they are now. No compiler runs."""
    if committed == listing.text:
        return set()
    tokens, lines = tokenize(committed), split_lines(listing.text)
    names, code = set(tokens), " ".join(tokens)
    spans = ((each.name, *span_of(each)) for each in listing.functions if each.name in names)
    return {name for name, first, last in spans if " ".join(tokenize("\n".join(lines[first : last + 1]))) not in code}
