"""Tests inside a test file that a person wrote. Outside its blocks, Ocelot adds only the lines that register them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.compilation.build_commands import BuildCommands
from ocelot_lsp.frameworks.framework import Framework
from ocelot_lsp.frameworks.registry import framework_of
from ocelot_lsp.frameworks.syntax import Registration, Syntax
from ocelot_lsp.frontend.c_text import indent_of
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.output.forms import Form, PreludeFor
from ocelot_lsp.output.markers import MAIN, PRELUDE, SUPPORT, MarkedBlock, TestFile, begin_marker, split_blocks
from ocelot_lsp.output.merge import (
    entries_in,
    entries_of,
    is_vacant,
    unregistered_entries,
    with_block,
    with_entry_lines,
    without_block,
    without_registrations,
)
from ocelot_lsp.project.flags import Flags

INCLUDE = re.compile(r'^\ufeff?[ \t]*(#[ \t]*include[ \t]*["<]([^">\n]+)[">])', re.MULTILINE)
_WARNING = "#pragma GCC diagnostic"


def is_handwritten(text: str) -> bool:
    """Say whether the text holds tests of a framework, and is not a file of Ocelot's."""
    is_ours = begin_marker(PRELUDE) in text or begin_marker(MAIN) in text
    return not is_ours and bool(framework_of(text))


class Handwritten(Form):
    # The scratch build has a main of its own, so the user's tests, and what only they need, are not linked.
    validator_flags = Flags((("-Wl,--wrap=main",),))
    has_set_up = False

    def __init__(self, framework: Framework, path: Path, text: str) -> None:
        project, existing = framework.project, split_blocks(text, path)
        own = "".join(piece for piece in existing.pieces if isinstance(piece, str))
        includes = (found[1] for found in INCLUDE.finditer(own) if Path(found[2]).name == project.source.name)
        super().__init__(framework, path, replace(existing, indent=indent_of(own)), next(includes, ""))
        self._registration(text)

    @property
    def flags(self) -> Flags:
        """What this file needs beyond the source's flags."""
        own = self.project.flags_for(self.path.resolve()).harmless.items if self.project.database else ()
        folder = self.project.source.parent
        beside = [] if folder == self.path.resolve().parent else [("-iquote", str(folder))]
        return Flags(tuple(flag for flag in (*own, *beside) if flag not in self.project.flags.items))

    def build_commands(self, files: Sequence[Path]) -> BuildCommands:
        linked = tuple(files) if self.include else (self.project.source, *files)
        return BuildCommands(self.project, self.framework, linked, self.flags)

    def merged(self, blocks: Sequence[MarkedBlock], prelude_for: PreludeFor, templates: Templates) -> TestFile:
        file = self.existing
        for block in blocks:
            has_place = any(other.function == block.function for other in file.blocks)
            file = with_block(file, block) if has_place else self._above_suite(file, block)
        for block in filter(is_vacant, blocks):
            file = _retired(file, block, self.syntax)
        remaining = entries_of(file, self.syntax)
        gone = [entry for entry in entries_of(self.existing, self.syntax) if entry not in remaining]
        file = without_registrations(file, gone, self.syntax)
        if entries := unregistered_entries(file, self.syntax):
            text = with_entry_lines(file.text, entries, self._registration(file.text), file.newline)
            file = self._with_text(file, text)
        return self._supported(file, prelude_for)

    def runnable(self, file: TestFile, templates: Templates) -> str:
        main = self.frame.main(entries_of(file, self.syntax), Templates(), resets_state=False)
        return file.text + templates.render("validation_main.c.j2", main=main)

    def _registration(self, text: str) -> Registration:
        try:
            return self.syntax.registration(text, self.project.source.stem)
        except ValueError as lack:
            raise OcelotError(
                f"{self.path} has no {lack}, so new tests could not be registered. Add one, or write to another file."
            ) from None

    def _with_text(self, file: TestFile, text: str) -> TestFile:
        return replace(file, pieces=split_blocks(text, self.path).pieces)

    def _above_suite(self, file: TestFile, block: MarkedBlock) -> TestFile:
        text, newline = file.text, file.newline
        at = self._registration(text).start
        for other in file.blocks:  # markers are comments, and look like the function's own
            if (start := text.index(other.text)) < at <= start + len(other.text):
                at = len(text) - len(text[start + len(other.text) :].removeprefix(newline))
        gap = "" if text.endswith("\n", 0, at) else newline
        return self._with_text(file, text[:at] + gap + block.text + newline + text[at:])

    def _supported(self, file: TestFile, prelude_for: PreludeFor) -> TestFile:
        """Return the file with the headers and helpers that the blocks use and that it lacks."""
        old, tests = file.find(SUPPORT), [block for block in file.blocks if block.holds_tests]
        if not tests:
            return file
        above = file.text[: file.text.index(tests[0].text)]
        present = above.replace(old.text, "") if old and not old.edited else above
        parts = prelude_for("".join(block.body for block in tests)).parts
        wanted = (part for part in parts if not part.before_source or part.key.startswith(_WARNING))
        own_header = f"#include {self.syntax.headers[-1]}"  # the file has it, perhaps through another
        body = "".join(part.text for part in wanted if not part.is_in(present) and part.key != own_header)
        if old and old.edited:
            return with_block(file, replace(old, body=old.body + file.in_own_style(body)))
        if not body:
            return without_block(file, old) if old else file
        new, at = file.new_block(SUPPORT, body), file.pieces.index(tests[0])
        if old:
            return with_block(file, new)
        return replace(file, pieces=(*file.pieces[:at], new, file.newline, *file.pieces[at:]))


def _retired(file: TestFile, block: MarkedBlock, syntax: Syntax) -> TestFile:
    """Remove the block and the line that registers it, unless the user's text needs it in another way."""
    entries = entries_in(block, syntax)
    smaller = without_registrations(without_block(file, block), entries, syntax)
    return smaller if identifiers(smaller.text).isdisjoint(entries) else file
