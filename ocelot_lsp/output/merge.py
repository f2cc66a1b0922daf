"""Puts blocks of tests into a test file, and keeps its prelude and its `main` in step with them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.firmware import host_copy
from ocelot_lsp.frameworks.syntax import Registration, Syntax
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.output.markers import MAIN, PRELUDE, MarkedBlock, TestFile
from ocelot_lsp.output.prelude import Prelude
from ocelot_lsp.output.written import definitions_in, tests_in


@dataclass(frozen=True)
class SuiteFrame:
    """What is known of a suite's `main` apart from its tests."""

    syntax: Syntax
    suite_name: str  # as a C string
    entry_point: str = "main"

    def main(self, entries: Sequence[str], templates: Templates, *, resets_state: bool) -> str:
        fields = {"suite": self.suite_name, "entry_point": self.entry_point, "resets_state": resets_state}
        return templates.render_suite(self.syntax.template, "main", **fields, **self.syntax.main_fields(entries))


def is_vacant(block: MarkedBlock) -> bool:
    """Say whether all the tests of an unedited block are gone, and all its helpers."""
    return not block.edited and not any(each.is_test or each.is_helper for each in definitions_in(block.body))


def entries_in(block: MarkedBlock, syntax: Syntax) -> list[str]:
    return syntax.entries(block.name, block.body, [test.name for test in tests_in(block.body)])


def entries_of(file: TestFile, syntax: Syntax) -> list[str]:
    """Return the names by which a `main` runs the tests of all blocks."""
    return [entry for block in file.blocks if block.holds_tests for entry in entries_in(block, syntax)]


def unregistered_entries(file: TestFile, syntax: Syntax) -> list[str]:
    """Return the entries that `main` does not name.

    An entry that stands in a comment is one that the user has turned off.
    """
    others = (piece for piece in file.pieces if isinstance(piece, str) or piece.edited or not piece.holds_tests)
    words = [(piece, identifiers(piece if isinstance(piece, str) else piece.body)) for piece in others]
    return [
        entry
        for block in file.blocks
        if block.holds_tests
        for entry in entries_in(block, syntax)
        if not any(entry in own for piece, own in words if piece is not block)
    ]


def without_entry_lines(text: str, entries: Iterable[str], syntax: Syntax) -> str:
    for entry in entries:
        text = syntax.entry_line(entry).sub("", text)
    return text


def with_entry_lines(text: str, entries: Sequence[str], place: Registration, newline: str) -> str:
    lines = "".join(place.pattern.replace("{}", entry) for entry in entries).replace("\n", newline)
    return text[: place.at] + lines + text[place.at :]


def without_registrations(file: TestFile, entries: Sequence[str], syntax: Syntax) -> TestFile:
    """Remove the lines that register these entries from the user's own text."""
    pieces = (without_entry_lines(each, entries, syntax) if isinstance(each, str) else each for each in file.pieces)
    return replace(file, pieces=tuple(pieces))


def merge(
    file: TestFile,
    blocks: Sequence[MarkedBlock],
    prelude_for: Callable[[str], Prelude],
    frame: SuiteFrame,
    templates: Templates,
) -> TestFile:
    """Return the file with new blocks.

    Each of `blocks` takes the place of its namesake or is added. A vacant one goes, unless the user refers to it.
    """
    if not file.pieces:
        file = replace(file, pieces=(file.new_block(PRELUDE, ""), file.newline, file.new_block(MAIN, "")))
    users = identifiers(
        "".join(p if isinstance(p, str) else p.body for p in file.pieces if isinstance(p, str) or p.edited)
    )
    syntax, before = frame.syntax, entries_of(file, frame.syntax)
    present = {block.name: block for block in file.blocks}
    for block in blocks:
        if present.get(block.name) is not block:
            file = with_block(file, block)
        if is_vacant(block) and users.isdisjoint(entries_in(block, syntax)):
            file = without_block(file, block)

    entries, main, old = entries_of(file, syntax), _required(file, MAIN), _required(file, PRELUDE)

    def prelude_of(file: TestFile) -> Prelude:
        return prelude_for(_swap(file, old, replace(old, body="")).text)

    if main.edited:
        body = without_entry_lines(main.body, {*before} - {*entries}, syntax)
        body = _registering(body, unregistered_entries(file, syntax), syntax, file.newline)
        file = _swap(file, main, replace(main, body=body))
    else:
        resets_state = not syntax.isolates_tests and prelude_of(_swap(file, main, replace(main, body=""))).resets_state
        if old.edited:  # it keeps what it has, and the tests that need more get a process of their own
            resets_state = syntax.set_up_name in identifiers(old.body)
        file = _swap(file, main, file.new_block(MAIN, frame.main(entries, templates, resets_state=resets_state)))

    prelude = prelude_of(file)
    if old.edited:
        return _swap(file, old, _completed(old, prelude, file.newline))
    return _swap(
        file, old, file.new_block(PRELUDE, templates.render_suite(syntax.template, "prelude", prelude=prelude))
    )


def _required(file: TestFile, name: str) -> MarkedBlock:
    return next(block for block in file.blocks if block.name == name)


def _swap(file: TestFile, old: MarkedBlock, new: MarkedBlock) -> TestFile:
    return replace(file, pieces=tuple(new if piece is old else piece for piece in file.pieces))


def without_block(file: TestFile, block: MarkedBlock) -> TestFile:
    at = file.pieces.index(block)
    blank_line_follows = file.pieces[at + 1 : at + 2] == (file.newline,)
    end = at + 2 if blank_line_follows else at + 1
    return replace(file, pieces=file.pieces[:at] + file.pieces[end:])


def with_block(file: TestFile, new: MarkedBlock) -> TestFile:
    if old := file.find(new.name):
        return _swap(file, old, new)
    if siblings := [block for block in file.blocks if block.function == new.function]:
        at = file.pieces.index(siblings[-1]) + 1
        return replace(file, pieces=(*file.pieces[:at], file.newline, new, *file.pieces[at:]))
    at = file.pieces.index(_required(file, MAIN))
    return replace(file, pieces=(*file.pieces[:at], new, file.newline, *file.pieces[at:]))


def _registering(body: str, entries: Sequence[str], syntax: Syntax, newline: str) -> str:
    """Add a line for each entry to a `main` that the user has edited."""
    if not entries:
        return body
    try:
        return with_entry_lines(body, entries, syntax.registration_in_main(body), newline)
    except ValueError as lack:
        raise OcelotError(
            f"The edited main() has no {lack} beside which to register {entries[0]}(). Add one."
        ) from None


def _completed(old: MarkedBlock, prelude: Prelude, newline: str) -> MarkedBlock:
    """Add what an edited prelude lacks, on the side of the source where it belongs."""
    if prelude.include not in old.body:
        raise OcelotError(f"The edited prelude no longer has the line {prelude.include}. Restore it.")
    head, include, include_end, line_break, tail = "", "", "", "", old.body  # inline, the source is above all of it
    if prelude.include:
        head, include, tail = old.body.partition(prelude.include)
        include_end, line_break, tail = tail.partition("\n")
    choice = ""  # the lines that choose the host copy stay next to the source
    if opening := host_copy.CHOICE.search(head):
        head, choice = head[: opening.start()], head[opening.start() :]
        ending, end_of_line, tail = tail.partition("\n")
        line_break += ending + end_of_line
    for part in prelude.parts:
        text = part.text.replace("\n", newline)
        if host_copy.MACRO in part.key:
            if not opening and part.before_source:
                choice = text
            elif not opening:
                line_break += text
        elif part.before_source:
            head += "" if part.is_in(head) else text
        elif not part.is_in(tail):
            tail = text + tail if text.startswith("#undef") else tail + text
    return replace(old, body=head + choice + include + include_end + line_break + tail)
