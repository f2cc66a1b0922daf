"""Puts blocks of tests into a test file, and keeps its prelude and its `main` in step with them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.output.markers import MAIN, PRELUDE, Block, TestFile, tcase_of
from ocelot_lsp.output.prelude import Prelude
from ocelot_lsp.output.written import definitions_in

_RUNNER_LINE = re.compile(r"^.*\bsrunner_create\s*\(\s*(\w+)\s*\)", re.MULTILINE)
_ADDING_LINE = re.compile(r"^([ \t]*)suite_add_tcase\s*\(\s*(\w+)\s*,.*;.*\n", re.MULTILINE)


def is_vacant(block: Block) -> bool:
    """Say whether all the tests of an unedited block are gone, and all its helpers."""
    return not block.edited and not any(each.is_test or each.is_helper for each in definitions_in(block.body))


def is_unregistered(tcase: str, file: TestFile) -> bool:
    return len(re.findall(rf"\b{re.escape(tcase)}\b", file.text)) == 1


def tcases_of(file: TestFile) -> list[str]:
    """The functions that register the blocks' tests."""
    named = ((tcase_of(block.name), block) for block in file.blocks if block.holds_tests)
    return [name for name, block in named if name in identifiers(block.body)]


def merge(
    file: TestFile,
    blocks: Sequence[Block],
    prelude_for: Callable[[str], Prelude],
    suite_name: str,
    templates: Templates,
) -> TestFile:
    """Each of `blocks` takes the place of its namesake or is added. A vacant one goes, unless the user refers to it."""
    if not file.pieces:
        file = replace(file, pieces=(file.new_block(PRELUDE, ""), file.newline, file.new_block(MAIN, "")))
    users = identifiers(
        "".join(p if isinstance(p, str) else p.body for p in file.pieces if isinstance(p, str) or p.edited)
    )
    for block in blocks:
        file = with_block(file, block)
        if is_vacant(block) and tcase_of(block.name) not in users:
            file = without_block(file, block)

    tcases = tcases_of(file)
    main = _required(file, MAIN)
    if main.edited:
        file = _swap(
            file, main, _registering(main, [name for name in tcases if is_unregistered(name, file)], file.newline)
        )
    else:
        file = _swap(file, main, file.new_block(MAIN, templates.render_suite("main", suite=suite_name, tcases=tcases)))

    old = _required(file, PRELUDE)
    prelude = prelude_for(_swap(file, old, replace(old, body="")).text)
    if old.edited:
        return _swap(file, old, _completed(old, prelude, file.newline))
    return _swap(file, old, file.new_block(PRELUDE, templates.render_suite("prelude", prelude=prelude)))


def _required(file: TestFile, name: str) -> Block:
    return next(block for block in file.blocks if block.name == name)


def _swap(file: TestFile, old: Block, new: Block) -> TestFile:
    return replace(file, pieces=tuple(new if piece is old else piece for piece in file.pieces))


def without_block(file: TestFile, block: Block) -> TestFile:
    at = file.pieces.index(block)
    blank_line_follows = file.pieces[at + 1 : at + 2] == (file.newline,)
    return replace(file, pieces=file.pieces[:at] + file.pieces[at + 1 + blank_line_follows :])


def with_block(file: TestFile, new: Block) -> TestFile:
    if old := file.find(new.name):
        return _swap(file, old, new)
    if siblings := [block for block in file.blocks if block.function == new.function]:
        at = file.pieces.index(siblings[-1]) + 1
        return replace(file, pieces=(*file.pieces[:at], file.newline, new, *file.pieces[at:]))
    at = file.pieces.index(_required(file, MAIN))
    return replace(file, pieces=(*file.pieces[:at], new, file.newline, *file.pieces[at:]))


def _registering(main: Block, tcases: list[str], newline: str) -> Block:
    """Add a line for each of `tcases` to a `main` that the user has edited."""
    if not tcases:
        return main
    if adding := list(_ADDING_LINE.finditer(main.body)):
        at, indent, suite = adding[0].start(), adding[0][1], adding[0][2]
    elif runner := _RUNNER_LINE.search(main.body):
        at, indent, suite = runner.start(), "    ", runner[1]
    else:
        raise OcelotError(
            f"The edited main() has no suite_add_tcase line beside which to register {tcases[0]}(). Add one."
        )
    lines = "".join(f"{indent}suite_add_tcase({suite}, {name}());{newline}" for name in tcases)
    return replace(main, body=main.body[:at] + lines + main.body[at:])


def _completed(old: Block, prelude: Prelude, newline: str) -> Block:
    """Add what an edited prelude lacks, on the side of the source where it belongs."""
    if prelude.include not in old.body:
        raise OcelotError(f"The edited prelude no longer has the line {prelude.include}. Restore it.")
    head, include, include_end, line_break, tail = "", "", "", "", old.body  # inline, the source is above all of it
    if prelude.include:
        head, include, tail = old.body.partition(prelude.include)
        include_end, line_break, tail = tail.partition("\n")
    for part in prelude.parts:
        text = part.text.replace("\n", newline)
        if part.before_source:
            head += "" if part.is_in(head) else text
        elif not part.is_in(tail):
            tail = text + tail if text.startswith("#undef") else tail + text
    return replace(old, body=head + include + include_end + line_break + tail)
