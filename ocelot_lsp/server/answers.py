"""Which findings and invariants the ranges file has answered. Taking an answer out of it brings them back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ocelot_lsp.inputs.ranges import key_of, sides_of
from ocelot_lsp.inputs.ranges_file import RangesFile
from ocelot_lsp.output.report import FindingReport, InvariantReport


def ranges_in(file: RangesFile, function: str) -> dict[str, str]:
    """Return a function's ranges, by their keys."""
    return {key_of(entry.path): _squeezed(entry.value) for entry in file.ranges(function)}


def unanswered(
    findings: Sequence[FindingReport],
    invariants: Sequence[InvariantReport],
    file: RangesFile,
    function: str,
    searched: Mapping[str, str],
) -> tuple[list[FindingReport], list[InvariantReport]]:
    """Return what is left to show. `searched` are the ranges within which these were found.

    A finding stops offering a range for an input that has since got another, which the offer would overwrite.
    """
    if not (findings or invariants):
        return [], []
    dismissed = {_squeezed(mark.value) for mark in file.marks("dismiss")}
    rejected = {_squeezed(mark.value) for mark in file.marks("reject") if mark.function == function}
    ranges, left = ranges_in(file, function), []
    for finding in findings:
        offered = {key_of(path): _squeezed(value) for path, value in map(sides_of, finding.ranges)}
        is_ruled_out = bool(offered) and offered.items() <= ranges.items()
        is_rejected = not rejected.isdisjoint(map(_squeezed, finding.invariants))
        if not (is_ruled_out or is_rejected or _squeezed(finding.dismissal) in dismissed):
            is_outdated = any(ranges.get(key) not in (searched.get(key), value) for key, value in offered.items())
            left.append(replace(finding, ranges=()) if is_outdated else finding)
    return left, [each for each in invariants if _squeezed(each.text) not in rejected]


def _squeezed(text: str) -> str:
    return "".join(text.split())
