"""Tests inside a Check file that a person wrote. Outside its blocks, Ocelot adds only the lines that register them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.compilation.build_commands import BuildCommands
from ocelot_lsp.frontend.c_text import indent_of, masked
from ocelot_lsp.frontend.tokens import identifiers
from ocelot_lsp.output.forms import Form, PreludeFor
from ocelot_lsp.output.markers import MAIN, PRELUDE, SUPPORT, Block, TestFile, begin_marker, split_blocks, tcase_of
from ocelot_lsp.output.merge import is_unregistered, is_vacant, tcases_of, with_block, without_block
from ocelot_lsp.output.registering import SuiteFunction, suite_function
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import Project

INCLUDE = re.compile(r'^\ufeff?[ \t]*(#[ \t]*include[ \t]*["<]([^">\n]+)[">])', re.MULTILINE)
_USES_CHECK = re.compile(r"\b(START_TEST|suite_create)\s*\(")
_WARNING = "#pragma GCC diagnostic"


def is_handwritten(text: str) -> bool:
    """Whether it is a Check file, and not one of Ocelot's."""
    is_ours = begin_marker(PRELUDE) in text or begin_marker(MAIN) in text
    return not is_ours and bool(_USES_CHECK.search(text) and _USES_CHECK.search(masked(text)))


class Handwritten(Form):
    # The scratch build has a main of its own, so the user's tests, and what only they need, are not linked.
    validator_flags = Flags((("-Wl,--wrap=main",),))

    def __init__(self, project: Project, path: Path, text: str) -> None:
        existing = split_blocks(text, path)
        own = "".join(piece for piece in existing.pieces if isinstance(piece, str))
        includes = (found[1] for found in INCLUDE.finditer(own) if Path(found[2]).name == project.source.name)
        super().__init__(project, path, replace(existing, indent=indent_of(own)), next(includes, ""))
        self._suite_function(text)

    @property
    def flags(self) -> Flags:
        """What this file needs beyond the source's flags."""
        own = self.project.flags_for(self.path.resolve()).harmless.items if self.project.database else ()
        folder = self.project.source.parent
        beside = [("-iquote", str(folder))] * (folder != self.path.resolve().parent)
        return Flags(tuple(flag for flag in (*own, *beside) if flag not in self.project.flags.items))

    def build_commands(self, files: Sequence[Path]) -> BuildCommands:
        return BuildCommands(self.project, (*[self.project.source] * (not self.include), *files), self.flags)

    def merged(self, blocks: Sequence[Block], prelude_for: PreludeFor, templates: Templates) -> TestFile:
        file = self.existing
        for block in blocks:
            has_place = any(other.function == block.function for other in file.blocks)
            file = with_block(file, block) if has_place else self._above_suite(file, block)
        for block in filter(is_vacant, blocks):
            file = _retired(file, block)
        for tcase in tcases_of(file):
            if is_unregistered(tcase, file):
                text = file.text
                place = self._suite_function(text)
                file = self._with_text(file, text[: place.at] + place.statement(tcase, file.newline) + text[place.at :])
        return self._supported(file, prelude_for)

    def runnable(self, file: TestFile, templates: Templates) -> str:
        main = templates.render("check.c.j2", part="main", suite=self.suite_name, tcases=tcases_of(file))
        return file.text + templates.render("trial_main.c.j2", main=main)

    def _suite_function(self, text: str) -> SuiteFunction:
        if found := suite_function(text, self.project.source.stem):
            return found
        raise OcelotError(
            f"{self.path} has no function that calls suite_create or suite_add_tcase, so new tests could not be"
            " registered. Add one, or write to another file."
        )

    def _with_text(self, file: TestFile, text: str) -> TestFile:
        return replace(file, pieces=split_blocks(text, self.path).pieces)

    def _above_suite(self, file: TestFile, block: Block) -> TestFile:
        text, newline = file.text, file.newline
        at = self._suite_function(text).start
        for other in file.blocks:  # markers are comments, and look like the function's own
            if (start := text.index(other.text)) < at <= start + len(other.text):
                at = start + len(other.text) + len(newline) * text.startswith(newline, start + len(other.text))
        gap = newline * (not text.endswith("\n", 0, at))
        return self._with_text(file, text[:at] + gap + block.text + newline + text[at:])

    def _supported(self, file: TestFile, prelude_for: PreludeFor) -> TestFile:
        """With the headers and helpers that the blocks use and the file lacks."""
        old, tests = file.find(SUPPORT), [block for block in file.blocks if block.holds_tests]
        if not tests:
            return file
        above = file.text[: file.text.index(tests[0].text)]
        present = above.replace(old.text, "") if old and not old.edited else above
        parts = prelude_for("".join(block.body for block in tests)).parts
        wanted = (part for part in parts if not part.before_source or part.key.startswith(_WARNING))
        body = "".join(part.text for part in wanted if not part.is_in(present) and "<check.h>" not in part.key)
        if old and old.edited:
            return with_block(file, replace(old, body=old.body + file.in_own_style(body)))
        if not body:
            return without_block(file, old) if old else file
        new, at = file.new_block(SUPPORT, body), file.pieces.index(tests[0])
        if old:
            return with_block(file, new)
        return replace(file, pieces=(*file.pieces[:at], new, file.newline, *file.pieces[at:]))


def _retired(file: TestFile, block: Block) -> TestFile:
    """Without the block and the line that registers it, unless the user's text needs it in another way."""
    tcase = tcase_of(block.name)
    line = re.compile(rf"^[ \t]*suite_add_tcase\([^,\n]+, {re.escape(tcase)}\(\)\);\r?\n", re.MULTILINE)
    pieces = without_block(file, block).pieces
    smaller = replace(file, pieces=tuple(line.sub("", piece) if isinstance(piece, str) else piece for piece in pieces))
    return file if tcase in identifiers(smaller.text) else smaller
