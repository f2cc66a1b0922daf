"""Ranges that a renamed function or parameter has left behind in the ranges file, and where they could go."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from lsprotocol import types

from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.frontend.tokens import identifiers, tokenize
from ocelot_lsp.inputs.ranges import root_of
from ocelot_lsp.inputs.ranges_file import RangesFile
from ocelot_lsp.inputs.ranges_renaming import with_function_renamed, with_parameter_renamed
from ocelot_lsp.pipeline.function_list import FunctionInfo
from ocelot_lsp.server.function_lists import Listing
from ocelot_lsp.server.notices import Notice
from ocelot_lsp.server.ranges_edits import change_ranges_file, unsaved_ranges
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.text import Lines

DIAGNOSTIC_CODE = "ranges-left-behind"
_MAX_CANDIDATES = 3
_SIMILAR = 0.6  # two names that share this much are taken for versions of one


@dataclass(frozen=True)
class Rename:
    function: FunctionInfo  # as it is now
    old: str
    parameter: str | None  # the new name, or None if it is the function that has one
    lines: tuple[int, ...]  # of the ranges file, that are not used for now

    @property
    def title(self) -> str:
        return f"Carry the ranges of {self.old} over to {self.parameter or self.function.name}"

    @property
    def fields(self) -> dict[str, object]:
        """The fields of `ocelot.carryRanges`, but for the source."""
        return {"function": self.function.name, "old": self.old, "parameter": self.parameter}


async def renames_in(session: Session, source: Path) -> list[Rename]:
    """Return the likely new owners of the ranges that name nothing."""
    file = session.documents.ranges_file(source)
    used = {name: line for name, line in file.headings if any(entry.value for entry in file.entries(name))}
    if not used:
        return []
    listing, renames = await session.listings.of(source), list[Rename]()
    for name, line in used.items():
        if function := listing.by_name.get(name):
            renames += await _of_parameters(session, source, file, function)
        else:
            renames += (Rename(each, name, None, (line,)) for each in _successors(name, file, listing, set(used)))
    return renames


def _successors(old: str, file: RangesFile, listing: Listing, taken: set[str]) -> list[FunctionInfo]:
    if re.search(rf"\b{re.escape(old)}\s*\([^;{{}}()]*\)\s*\{{", listing.text):
        return []  # it is still there, behind an #if
    roots = {root_of(entry.path) for entry in file.ranges(old)}

    def likeness(function: FunctionInfo) -> float:
        score = SequenceMatcher(None, old, function.name).ratio()
        if before := file.signature_of(old):
            return score + 1 if _changed_words(before, function.signature) == {old: function.name} else score
        return score + 1 if roots and roots <= {each.name for each in function.parameters} else score

    free = [function for function in listing.functions if function.name not in taken]
    return sorted((each for each in free if likeness(each) >= _SIMILAR), key=likeness, reverse=True)[:_MAX_CANDIDATES]


def new_names(file: RangesFile, function: FunctionInfo, old: str) -> list[str]:
    """Return the parameters that may have been called `old`, going by the signature in the heading's comment."""
    before, current = file.signature_of(function.name), [each.name for each in function.parameters]
    if old in current or (before and old not in identifiers(before)):
        return []
    taken = identifiers(before) | {root_of(entry.path) for entry in file.ranges(function.name)}
    free = [name for name in current if name and name not in taken]
    same_place = _changed_words(before, function.signature).get(old)
    return [same_place] if same_place and same_place in free else free[:_MAX_CANDIDATES]


async def _of_parameters(session: Session, source: Path, file: RangesFile, function: FunctionInfo) -> list[Rename]:
    name, lines = function.name, dict[str, list[int]]()
    entries = [entry for entry in file.entries(name) if entry.value]
    words = {entry: {root_of(entry.path)} if entry.path else identifiers(entry.value) for entry in entries}
    if not any(new_names(file, function, word) for own in words.values() for word in own):
        return []
    try:  # only a parse tells a parameter that is gone from a global
        ranges, preconditions = ([each.text for each in own] for own in (file.ranges(name), file.preconditions(name)))
        described = await session.dialogs.describe(source, name, ranges, {name: preconditions})
    except OcelotError:
        return []
    for entry, own in words.items():
        fault = (described.range_faults if entry.path else described.precondition_faults).get(entry.text)
        for word in sorted(own):
            if fault and fault.is_stale and (entry.path or f"'{word}'" in fault.why):
                lines.setdefault(word, []).append(entry.line)
    return [
        Rename(function, old, new, tuple(own)) for old, own in lines.items() for new in new_names(file, function, old)
    ]


def _changed_words(before: str, after: str) -> dict[str, str]:
    """Return what each word of a signature has become, or nothing if the two differ in their shape."""
    old, new = tokenize(before), tokenize(after)
    return {one: other for one, other in zip(old, new, strict=True) if one != other} if len(old) == len(new) else {}


def rename_diagnostics(renames: Sequence[Rename], lines: Lines) -> Iterator[types.Diagnostic]:
    """Mark each function that could take ranges over. That it is the successor of another is only a guess."""
    for each in {(each.function.name, each.old): each for each in renames}.values():
        name, severity = each.function.name, types.DiagnosticSeverity.Warning
        message = f"The ranges of {each.old} are not used, since {name} has no such parameter."
        if not each.parameter:
            severity = types.DiagnosticSeverity.Information
            message = f"The ranges of {each.old} are not used, since this file has no such function."
        place = lines.code(each.function.line - 1, name)
        advice = "If it was renamed, a quick fix carries them over."
        yield types.Diagnostic(place, f"{message} {advice}", severity, code=DIAGNOSTIC_CODE, source="ocelot")


async def carry_ranges(session: Session, source: Path, name: str, old: str, parameter: str | None) -> None:
    """Rename a function or one of its parameters in the ranges file, as `ocelot.carryRanges` asks."""
    function = await session.dialogs.function(source, name)
    if parameter and parameter not in (each.name for each in function.parameters):
        raise UsageError(f"{name} has no parameter '{parameter}'. Check its name.")

    def renamed(file: RangesFile) -> RangesFile:
        new = (
            with_parameter_renamed(file, name, old, parameter) if parameter else with_function_renamed(file, old, name)
        )
        if new == file:
            raise UsageError(f"{file.path.name} has no ranges of '{old}' to carry over.")
        if len(new.problems) > len(file.problems):
            raise UsageError(f"{parameter or name} has ranges of its own. Join the two in {file.path.name}.")
        return new

    _, warnings = await change_ranges_file(session, source, renamed)
    session.changed.set()
    warnings += unsaved_ranges(session, source, "this change")
    session.editor.tell(Notice.of(f"The ranges of {old} are now those of {parameter or name}.", warnings=warnings))
