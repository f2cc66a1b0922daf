"""Help while a ranges file is typed: diagnostics, completion and hover, all from its buffer."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from lsprotocol import types

from ocelot_lsp.base.errors import OcelotError, did_you_mean
from ocelot_lsp.inputs.ranges import key_of
from ocelot_lsp.inputs.ranges_file import ASSUME, Entry, RangesFile, code_of, source_of
from ocelot_lsp.inputs.rows import Row
from ocelot_lsp.pipeline.input_description import InputDescription
from ocelot_lsp.server.documents import Document
from ocelot_lsp.server.session import Session
from ocelot_lsp.server.text import Lines
from ocelot_lsp.server.uris import path_of

TRIGGERS = ["=", ",", "[", ">", "."]
_Severity = types.DiagnosticSeverity
_Kind = types.CompletionItemKind
_Offer = tuple[str, str, types.CompletionItemKind]  # the text, and what it is


async def ranges_diagnostics(session: Session, document: Document, source: Path) -> list[types.Diagnostic]:
    file, lines = RangesFile(document.path, document.text), session.editor.lines(document.text)
    found = [_on_line(file, lines, problem.line, problem.message, _Severity.Error) for problem in file.problems]
    try:
        functions = (await session.listings.of(source)).by_name
    except OcelotError as error:
        return [*found, _on_line(file, lines, 0, str(error), _Severity.Warning)]
    for name, line in file.headings:
        comment = file.signature_of(name)
        if name not in functions:
            hint = did_you_mean(name, functions) or " Rename this heading, or remove it with its lines."
            found.append(_on_line(file, lines, line, f"{source.name} defines no '{name}'.{hint}", _Severity.Warning))
        elif comment and functions[name].signature not in comment:
            found.append(_on_line(file, lines, line, f"It is now {functions[name].signature}.", _Severity.Hint))
    for name, line in dict(file.headings).items():
        if name in functions and (entries := [entry for entry in file.entries(name) if entry.value]):
            try:
                found += _faults(file, lines, entries, await _described(session, source, file, name))
            except OcelotError as error:
                found.append(_on_line(file, lines, line, str(error), _Severity.Warning))
    return found


def _faults(
    file: RangesFile, lines: Lines, entries: Sequence[Entry], described: InputDescription
) -> Iterator[types.Diagnostic]:
    for entry in entries:
        fault = (described.range_faults if entry.path else described.precondition_faults).get(entry.text)
        if fault and fault.is_stale:
            yield _on_line(file, lines, entry.line, f"Not used: {fault.why}", _Severity.Warning)
        elif fault:
            value = lines.span(entry.line, entry.start, entry.start + len(entry.value))
            message = f"Bad {'range' if entry.path else 'precondition'}: {fault.why}"
            yield types.Diagnostic(value, message, _Severity.Error, source="ocelot")


def _on_line(file: RangesFile, lines: Lines, line: int, message: str, severity: _Severity) -> types.Diagnostic:
    code = code_of(file.lines[line]).rstrip() if file.lines else ""
    return types.Diagnostic(
        lines.span(line, len(code) - len(code.lstrip()), len(code)), message, severity, source="ocelot"
    )


async def _described(session: Session, source: Path, file: RangesFile, name: str) -> InputDescription:
    """Describe a function's inputs. All the functions that the file has entries for share one parse."""
    names = {name, *(other for other, _ in file.headings if file.entries(other))}
    preconditions = {each: [entry.value for entry in file.preconditions(each)] for each in sorted(names)}
    return await session.dialogs.describe(source, name, [entry.text for entry in file.ranges(name)], preconditions)


def _opened(session: Session, uri: str) -> tuple[RangesFile, Path] | None:
    document = session.documents.at(path_of(uri))
    source = document and source_of(document.path)
    return (RangesFile(document.path, document.text), source) if document and source else None


async def complete(session: Session, params: types.CompletionParams) -> list[types.CompletionItem]:
    if not (opened := _opened(session, params.text_document.uri)):
        return []
    (file, source), line = opened, params.position.line
    lines = session.editor.lines(file.text)
    typed = lines.before(params.position)
    try:
        start, offers = await _offers(session, source, file, line, typed) if code_of(typed) == typed else (0, [])
    except OcelotError:  # the diagnostics say why
        return []
    edited = lines.span(line, start, len(typed))
    space = " " if typed[:start].endswith(("=", ",", ":")) else ""
    return [
        types.CompletionItem(
            text.strip(),
            kind=kind,
            detail=detail,
            sort_text=f"{number:04}",
            text_edit=types.TextEdit(edited, space + text),
        )
        for number, (text, detail, kind) in enumerate(offers)
    ]


async def _offers(session: Session, source: Path, file: RangesFile, line: int, typed: str) -> tuple[int, list[_Offer]]:
    """Return the column from which the typed text is replaced, and with what."""
    indent, name = len(typed) - len(typed.lstrip()), file.function_at(line)
    if typed[indent:].startswith("["):
        closing = "" if "]" in code_of(file.lines[line]) else "]"
        functions = (await session.listings.of(source)).functions
        return indent + 1, [(function.name + closing, function.signature, _Kind.Function) for function in functions]
    if not name:
        return 0, []
    rows = (await _described(session, source, file, name)).rows
    if re.match(r"\s*assume\s*:", typed):
        start = next(re.finditer(r"(?:[^\W\d](?:\w|->|\.)*)?$", typed)).start()
        return start, [(row.path, row.type, _Kind.Variable) for row in rows if not re.search(r"\[\]|[(*]", row.path)]
    if "=" not in typed:
        taken = {key_of(entry.path) for entry in file.ranges(name) if entry.line != line}
        equals = "" if "=" in code_of("".join(file.lines[line : line + 1])) else " = "
        paths = [(row.path + equals, _about(row), _Kind.Variable) for row in rows if key_of(row.path) not in taken]
        return indent, [*paths, (f"{ASSUME} ", "a precondition in C", _Kind.Keyword)]
    path, _, value = typed.partition("=")
    row = next((row for row in rows if key_of(row.path) == key_of(path.strip())), None)
    word = re.split(r",|\.\.", value)[-1].lstrip()
    texts = list(row.suggestions if row else ())
    if word != value.lstrip():  # a later bound or member is one value
        texts = [part for text in texts for part in re.split(r", |\.\.", text) if part not in ("NULL", "nonnull")]
    return len(typed) - len(word), [(text, row.type, _Kind.Value) for text in dict.fromkeys(texts) if row]


async def hover(session: Session, params: types.HoverParams) -> types.Hover | None:
    if not (opened := _opened(session, params.text_document.uri)):
        return None
    (file, source), line = opened, params.position.line
    name = file.function_at(line) or ""
    entry = next((entry for entry in file.entries(name) if entry.line == line and entry.path), None)
    try:
        if (name, line) in file.headings:
            return _plain((await session.dialogs.function(source, name)).signature)
        rows = (await _described(session, source, file, name)).rows if entry else []
    except OcelotError:
        return None
    row = next((row for row in rows if entry and key_of(row.path) == key_of(entry.path)), None)
    return _plain(f"{row.path}\n{_about(row)}\nFor example: {' | '.join(row.suggestions[:8])}") if row else None


def _about(row: Row) -> str:
    kind = f"{row.type} (global)" if row.origin == "global" else row.type
    return f"{kind}: {row.limits}"


def _plain(text: str) -> types.Hover:
    return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, text))
