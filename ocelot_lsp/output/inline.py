"""Tests inside their own source, under an `#ifdef`.

They stand at its end. What a test file has above its `#include` of the source, such as the macros that turn calls to
stubs or rename `main`, stands in a head at the top, under the same `#ifdef`.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.base.files import decode
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.compilation.build_commands import BuildCommands
from ocelot_lsp.frameworks.registry import framework_for
from ocelot_lsp.frontend.c_text import indent_of, masked
from ocelot_lsp.output.forms import Form, PreludeFor
from ocelot_lsp.output.inline_guards import guarded, inline_tests_in, without_inline_tests
from ocelot_lsp.output.markers import HEAD, MarkedBlock, TestFile, require_frame, split_blocks
from ocelot_lsp.output.merge import merge
from ocelot_lsp.output.prelude import Part, Prelude, heading_for
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import Project
from ocelot_lsp.project.sources import INLINE_GUARD

_BANNER = re.compile(r"\ufeff?(?:\s*(?:/\*(?:(?!\*/).)*\*/[ \t]*\r?\n|(?://[^\n]*\n)+)[ \t]*\r?\n)?", re.DOTALL)


class Inline(Form):
    def __init__(self, project: Project, data: bytes) -> None:
        source = project.source
        if source.suffix == ".h":
            raise UsageError(f"{source.name} is a header, which cannot hold a main(). Write its tests to a test file.")
        self._text = text = decode(data)
        existing = split_blocks(text, source)
        self._tests, self._head = guarded(text), guarded(text, HEAD)
        framework = framework_for(project, inline_tests_in(text))
        super().__init__(framework, source, replace(existing, indent=indent_of(without_inline_tests(text))), "")
        for block in existing.blocks:
            around = self._head if block.name == HEAD else self._tests
            if not around or block.text not in text[around.inside]:
                raise OcelotError(
                    f"{source}:{existing.line_of(block)}: this block is outside the #ifdef {INLINE_GUARD}… of the"
                    " inline tests. Restore that, or remove the block."
                )
        if self._tests:
            require_frame(existing, source)
        named = INLINE_GUARD + re.sub(r"\W", "_", source.stem, flags=re.ASCII).upper()
        self._guard = next((each.guard for each in (self._tests, self._head) if each), named)

    def build_commands(self, files: Sequence[Path]) -> BuildCommands:
        return BuildCommands(self.project, self.framework, tuple(files), Flags((("-D", self._guard),)))

    def heading(self, build_commands: BuildCommands) -> list[str]:
        return heading_for("Tests for this file", build_commands.comment(self.path), build_commands.needs_project)

    def merged(self, blocks: Sequence[MarkedBlock], prelude_for: PreludeFor, templates: Templates) -> TestFile:
        above: list[Part] = []

        def below(rest: str) -> Prelude:
            prelude = prelude_for(rest)
            above[:] = (part for part in prelude.parts if part.before_source)
            return replace(prelude, parts=[part for part in prelude.parts if not part.before_source])

        text, old, newline = self._text, self._tests, self.existing.newline
        pieces = split_blocks(text[old.inside], self.path).pieces if old else ()
        tests = merge(replace(self.existing, pieces=pieces), blocks, below, self.frame, templates).text
        if not old:
            text = self._at_end(text, self._under_guard(tests))
        elif masked(text[old.end :]).strip():  # they have to see the code that was added below them
            whole = text[old.start : old.inside.start] + tests + text[old.inside.stop : old.end]
            text = self._at_end(text[: old.start] + text[old.end :].removeprefix(newline), whole)
        else:
            text = text[: old.inside.start] + tests + text[old.inside.stop :]
        return replace(self.existing, pieces=split_blocks(self._with_head(text, above), self.path).pieces)

    def moved_by(self, file: TestFile) -> tuple[str, int]:
        """Return the old text with the head of `file`, and by how many lines that moves the source's own code."""
        text, new = self._without_head(self._text), guarded(file.text, HEAD)
        if self._head and new:
            text = self._text[: self._head.start] + file.text[new.start : new.end] + self._text[self._head.end :]
        elif new:
            text = self._at_top(text, file.text[new.start : new.end])
        return text, text.count("\n") - self._text.count("\n")

    def _with_head(self, text: str, parts: Sequence[Part]) -> str:
        file, old = self.existing, self.existing.find(HEAD)
        if old and old.edited:
            lacking = "".join(part.text for part in parts if not part.is_in(old.body))
            return text.replace(old.text, replace(old, body=old.body + lacking.replace("\n", file.newline)).text)
        new = file.new_block(HEAD, "".join(part.text for part in parts)).text
        if not old:
            return self._at_top(text, self._under_guard(new)) if parts else text
        bare = self._without_head(text)
        return bare if not parts and bare != text else text.replace(old.text, new)

    def _without_head(self, text: str) -> str:
        """Remove the head block, if it stands as it was written."""
        old = self.existing.find(HEAD)
        return text.replace(self._under_guard(old.text) + self.existing.newline, "") if old else text

    def _under_guard(self, text: str) -> str:
        newline = self.existing.newline
        return f"#ifdef {self._guard}{newline}{text}#endif /* {self._guard} */{newline}"

    def _at_top(self, text: str, added: str) -> str:
        """Add text at the top, below a first comment that stands by itself, as a licence does."""
        at = next(_BANNER.finditer(text)).end()
        return text[:at] + added + self.existing.newline + text[at:]

    def _at_end(self, text: str, added: str) -> str:
        """Add text at the end, after one empty line."""
        ending = text[len(text.rstrip("\r\n")) :].count("\n")
        return text + self.existing.newline * max(2 - ending, 0) + added
