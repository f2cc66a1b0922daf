"""Puts new tests into a test file. An untouched block is replaced; nothing that the user wrote is changed."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import count

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.output.markers import MAIN, PRELUDE, Block, TestFile, tcase_of
from ocelot_lsp.output.prelude import Prelude

_RUNNER_LINE = re.compile(r"^.*\bsrunner_create\s*\(\s*(\w+)\s*\)", re.MULTILINE)
_ADDING_LINE = re.compile(r"^([ \t]*)suite_add_tcase\s*\(\s*(\w+)\s*,.*;.*\n", re.MULTILINE)


def block_name_for(function: str, staying: Collection[Block]) -> str:
    """Where a function's new tests go: in place of its old ones, or after those that stay."""
    taken = {block.name for block in staying}
    return next(name for number in count(1) if (name := f"{function}-{number}".removesuffix("-1")) not in taken)


def tcases_of(file: TestFile) -> list[str]:
    """The functions that register the blocks' tests."""
    named = ((tcase_of(block.name), block) for block in file.blocks if block.holds_tests)
    return [name for name, block in named if name in identifiers(block.body)]


def merge(
    file: TestFile,
    bodies: Mapping[str, str],
    replaced: Collection[str],
    prelude_for: Callable[[str], Prelude],
    suite_name: str,
    templates: Templates,
) -> TestFile:
    """`bodies` are the new blocks, by name. The untouched blocks of the functions in `replaced` make way for them."""
    if not file.pieces:
        file = replace(file, pieces=(file.new_block(PRELUDE, ""), file.newline, file.new_block(MAIN, "")))
    users = identifiers(
        "".join(p if isinstance(p, str) else p.body for p in file.pieces if isinstance(p, str) or p.edited)
    )
    for block in file.blocks:
        is_spent = block.holds_tests and block.function in replaced and not block.edited and block.name not in bodies
        if is_spent and tcase_of(block.name) not in users:
            file = without_block(file, block)
    for name, body in bodies.items():
        file = with_block(file, file.new_block(name, body))

    tcases = tcases_of(file)
    main = _required(file, MAIN)
    if main.edited:
        file = _swap(
            file, main, _registering(main, [name for name in tcases if file.text.count(name) == 1], file.newline)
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
        text, key = part.text.replace("\n", newline), part.key.replace("\n", newline)
        if part.before_source:
            head += "" if key in head else text
        elif key not in tail:
            tail = text + tail if text.startswith("#undef") else tail + text
    return replace(old, body=head + include + include_end + line_break + tail)
