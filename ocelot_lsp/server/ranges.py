"""The commands that show, check and store a function's ranges."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.inputs.range_fit import RangeError
from ocelot_lsp.inputs.ranges import key_of, root_of
from ocelot_lsp.inputs.ranges_file import RangesFile
from ocelot_lsp.inputs.ranges_renaming import renamed
from ocelot_lsp.inputs.rows import Row
from ocelot_lsp.pipeline.function_list import FunctionInfo
from ocelot_lsp.project.sources import ranges_file_of
from ocelot_lsp.server.forms import Given
from ocelot_lsp.server.notices import Notice
from ocelot_lsp.server.ranges_edits import change_ranges_file, unsaved_ranges
from ocelot_lsp.server.renames import new_names
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.uris import real

_MAX_EXAMPLES = 3
_MAX_BLANKS = 40  # lines that are filled in for one function; completion offers the rest


async def describe_inputs(session: Session, source: Path, name: str, given: Given) -> dict[str, object]:
    """Describe a function's inputs, as the answer to `ocelot.describeInputs`."""
    function, file = await session.dialogs.function(source, name), session.documents.ranges_file(source)
    remembered = {entry.path: entry.value for entry in file.ranges(name)}
    if given:
        session.forms.checked(source, name, given, Given.stored_in(file, name))
    else:
        file.check(name)
        given = Given.stored_in(file, name)
        session.forms.opened(source, name, given)
    ranges, preconditions = given.ranges or {}, list(given.preconditions or ())
    described = await session.dialogs.describe(source, name, given.texts, {name: preconditions})
    faults = {path: described.range_faults.get(f"{path}={value}") for path, value in ranges.items() if value}
    stale = {path: (ranges[path], fault) for path, fault in faults.items() if fault and fault.is_stale}
    keys = set(map(key_of, ranges))
    if left := {path: value for path, value in remembered.items() if key_of(path) not in keys}:
        others = await session.dialogs.describe(source, name, Given(left, None).texts, {name: preconditions})
        tried = ((path, value, others.range_faults.get(f"{path}={value}")) for path, value in left.items())
        stale |= {path: (value, fault) for path, value, fault in tried if fault and fault.is_stale}

    rows, paths = list(described.rows), {key_of(path): path for path in faults if path not in stale}
    shown, parameters = {key_of(row.path) for row in rows}, {parameter.name for parameter in function.parameters}
    for path in (path for key, path in paths.items() if key not in shown):  # a bad range has no type to show
        rows.append(Row(path, "", "parameter" if root_of(path) in parameters else "global", 0, "", ()))
    inputs = []
    for row in rows:
        path = paths.get(key_of(row.path), "")
        entered = {"range": ranges[path] if path else "", "error": _range_error(faults.get(path), row)}
        inputs.append(asdict(row) | entered | {"path": path or row.path})
    return {
        "function": name,
        "signature": function.signature,
        "rangesUri": session.documents.uri_of(file.path, source),
        "inputs": inputs,
        "assume": [
            {"text": text, "error": _precondition_error(described.precondition_faults.get(text))}
            for text in preconditions
        ],
        "stale": [
            {"path": path, "range": value, "reason": fault.why, "renamedTo": _renamed_paths(file, function, path)}
            for path, (value, fault) in stale.items()
        ],
    }


def _range_error(fault: RangeError | None, row: Row) -> str | None:
    """Word a fault for a form, in which a field holds only the right side of a range."""
    if not fault:
        return None
    examples = [text for text in row.suggestions if "," not in text][:_MAX_EXAMPLES]
    if not fault.is_malformed:
        advice = ""
    elif "NULL" in examples:
        advice = ' Type nonnull or NULL, or for characters a string such as "abc".'
    else:
        own = f" Here you could type {' or '.join(examples)}." if examples else ""
        advice = f" Type one value, a list such as 1,2,4, or two bounds such as 0..9.{own}"
    return f"Bad range: {fault.why_in_form or fault.why}{advice}"


def _precondition_error(fault: RangeError | None) -> str | None:
    return f"Bad precondition: {fault.why}" if fault else None


def _renamed_paths(file: RangesFile, function: FunctionInfo, path: str) -> list[str]:
    return [renamed(path, root_of(path), name) for name in new_names(file, function, root_of(path))]


async def remember(session: Session, source: Path, name: str, given: Given) -> list[str]:
    """Store what is given, if all of it is valid. Returns warnings for the user."""
    function, file = await session.dialogs.function(source, name), session.documents.ranges_file(source)
    file.check(name)
    given = session.forms.submitted(source, name, given, Given.stored_in(file, name))
    old = [entry.value for entry in file.preconditions(name)]
    preconditions = old if given.preconditions is None else list(given.preconditions)
    described = await session.dialogs.describe(source, name, given.texts, {name: preconditions})
    for text, fault in described.range_faults.items():
        raise UsageError(f"Bad range '{text}': {fault.why}")
    for text, fault in described.precondition_faults.items() if given.preconditions else ():
        raise UsageError(f"Bad precondition '{text}': {fault.why}")
    entries = file.ranges(name) if given.ranges is not None else []
    before = await session.dialogs.describe(source, name, [entry.text for entry in entries], {name: preconditions})
    stale = {text for text, fault in before.range_faults.items() if fault.is_stale}
    values = {entry.path: "" for entry in entries if entry.text not in stale} | dict(given.ranges or {})

    def stored(file: RangesFile) -> RangesFile:
        if not (given.texts or preconditions or file.entries(name)):
            return file
        return file.with_headings({name: function.signature}).with_values(name, values, preconditions)

    new, warnings = await change_ranges_file(session, source, stored)
    session.forms.stored(source, name)
    return warnings if new.text == file.text else [*warnings, *unsaved_ranges(session, source, "what you entered")]


async def pick_function(session: Session, source: Path) -> dict[str, object]:
    """Let the user pick a function.

    The ranges file is the list to pick from: it has a heading for each function, and an action on each heading.
    """
    functions = (await session.listings.of(source)).functions
    if not functions:
        raise OcelotError(f"{source.name} defines no function to test.")
    signatures = {function.name: function.signature for function in functions}
    file, notes = await _fill_in(session, source, lambda file: file.with_headings(signatures))
    advice = "Move to a function, and choose 'Generate TC for' it from its lens or the code actions."
    return await _open(session, source, file, file.headings[0][1], Notice.of(advice, warnings=notes))


async def edit_ranges(session: Session, source: Path, name: str) -> dict[str, object]:
    function = await session.dialogs.function(source, name)
    rows = (await session.dialogs.describe(source, name, (), {name: []})).rows
    shallowest = sorted(rows, key=lambda row: row.depth)[:_MAX_BLANKS]
    comments = {row.path: f"{row.type}: {row.limits}" for row in rows if row in shallowest}
    comments[""] = "a precondition in C, such as lo <= hi"
    file, notes = await _fill_in(
        session, source, lambda file: file.with_headings({name: function.signature}).with_blanks(name, comments)
    )
    advice = f"Fill in any ranges, as in 0..100, then choose 'Generate TC for {name}' from its lens or the actions."
    return await _open(session, source, file, file.entries(name)[0].line, Notice.of(advice, warnings=notes))


def remove_unused_files(session: Session) -> None:
    """Remove each ranges file that the server made only to be looked at, unless the user has saved to it."""
    for path, data in session.blank_files.items():
        if path.is_file() and path.read_bytes() == data:
            path.unlink()


async def _fill_in(
    session: Session, source: Path, change: Callable[[RangesFile], RangesFile]
) -> tuple[RangesFile, list[str]]:
    path = ranges_file_of(real(source))
    was_blank = not path.exists() or (path.is_file() and path.read_bytes() == session.blank_files.get(path))
    file, notes = await change_ranges_file(session, source, change)
    if was_blank and not session.documents.holding(path):
        session.blank_files[path] = file.data
    return file, notes


async def _open(session: Session, source: Path, file: RangesFile, line: int, notice: Notice) -> dict[str, object]:
    uri = session.documents.uri_of(file.path, source)
    if not await session.editor.show(uri, line):
        notice.remarks.insert(0, f"Open {file.path}.")
    session.editor.tell(notice)
    return {"rangesUri": uri, "line": line}
