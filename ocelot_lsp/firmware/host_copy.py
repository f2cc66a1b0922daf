"""Decides whether a file needs a host copy, and puts the copy together."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ocelot_lsp.base.cache import fetch_object, store_object
from ocelot_lsp.base.files import decode, encode
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.firmware import need
from ocelot_lsp.firmware.c_library import host_library
from ocelot_lsp.firmware.data_model import DataModel
from ocelot_lsp.firmware.macros import definitions_for_tests
from ocelot_lsp.firmware.target_text import preprocessor_for
from ocelot_lsp.firmware.translation import Task, Translation, translate
from ocelot_lsp.frontend.edits import Change
from ocelot_lsp.frontend.origin import Origin
from ocelot_lsp.frontend.parse import type_options
from ocelot_lsp.frontend.preprocess import Preprocessed, preprocess, preprocessor_output, read_output
from ocelot_lsp.project.dependencies import read_by_compiler
from ocelot_lsp.project.project import Project

FILE_NAME, MACRO = "host_copy.c", "OCELOT_HOST_COPY"  # a test file includes the one if the other is defined
CHOICE = re.compile(rf"#\s*ifdef\s+{MACRO}\b")  # the line with which it chooses
FIRST_LINE = b"/* A host copy, made by Ocelot. Do not edit or commit it. */\n"


@dataclass(frozen=True)
class HostCopy:
    text: bytes  # a C file for the host's compiler
    preprocessed: Preprocessed
    touches_hardware: bool  # it has registers or assembly
    is_needed: bool  # or else the source as it stands does the same


@dataclass(frozen=True)
class HostCopier:
    project: Project
    observer: Observer | None = None
    reads_any_value: bool = False  # even to set or clear a register's bits, where one telling old value serves a test

    def target_view(self, source: Path, file: Path | None = None) -> Preprocessed:
        """Preprocess a file of the project as its own build does. `file` may stand in for it."""
        compiler, flags = preprocessor_for(self.project, source, self.observer)
        includers = self.project.includers if source == self.project.source else ()
        return preprocess(compiler, flags, source, file or source, self.observer, includers)

    def copy_if_needed(
        self, source: Path, seen: Preprocessed, stubbed: Collection[str] = (), *, file: Path | None = None
    ) -> HostCopy | None:
        """`seen` is the target's view of the source, or of the `file` that stands in for it."""
        if not self._has_target:
            return self._copy_for_host(seen, stubbed, is_linked=False) if need.may_need_copy(seen, stubbed) else None
        copy = self.copy(seen, stubbed)
        return copy if copy.is_needed or need.host_sees_other_code(self.project, source, file, seen) else None

    def _copy_for_host(self, seen: Preprocessed, stubbed: Collection[str], *, is_linked: bool) -> HostCopy | None:
        """Most such sources turn out to need no copy, and then none is put together."""
        key = self._key(seen, stubbed, is_linked=is_linked)
        if fetch_object(["no", *key]):
            return None
        known: HostCopy | None = fetch_object(key)
        if known:
            return known if (known.touches_hardware if is_linked else known.is_needed) else None
        done = translate(task := self._task(seen, stubbed, is_linked=is_linked), self.observer)
        if not (done.touches_hardware if is_linked else done.must_be_copied):
            store_object(["no", *key], value=True)
            return None
        store_object(key, copy := self._assembled(task, done))
        return copy

    def linked_copy(self, source: Path) -> HostCopy | None:
        """Return the copy of a file that tests are linked with, or None if the file will do as it stands."""
        if self._has_target:
            return self.copy(self.target_view(source), (), is_linked=True)
        compiler, flags = preprocessor_for(self.project, source, self.observer)
        read = read_by_compiler(compiler, flags.ours.compiling, source, observer=self.observer)
        key = "needs no copy", compiler.identity, *flags.words(), read.digest if read else ""
        if not read or fetch_object(key):
            return None
        seen = self.target_view(source)
        if need.may_need_copy(seen, ()) and (copy := self._copy_for_host(seen, (), is_linked=True)):
            return copy
        store_object(key, value=True)
        return None

    @property
    def _has_target(self) -> bool:
        return bool(self.project.target and self.project.target.is_known)

    def copy(self, seen: Preprocessed, stubbed: Collection[str], *, is_linked: bool = False) -> HostCopy:
        known: HostCopy | None = fetch_object(key := self._key(seen, stubbed, is_linked=is_linked))
        if known:
            return known
        task = self._task(seen, stubbed, is_linked=is_linked)
        store_object(key, copy := self._assembled(task, translate(task, self.observer)))
        return copy

    def _key(self, seen: Preprocessed, stubbed: Collection[str], *, is_linked: bool) -> list[str | bytes]:
        project, named = self.project, _named_in(seen, stubbed)
        build = repr((seen.macros, named, is_linked, self.reads_any_value, project.target, project.flags))
        return ["host copy", seen.text, build, project.compiler.identity]

    def _task(self, seen: Preprocessed, stubbed: Collection[str], *, is_linked: bool) -> Task:
        project, stubbed, options = self.project, _named_in(seen, stubbed), tuple(type_options(self.project.flags))
        if project.target and self._has_target:
            model = DataModel.of(seen.macros, is_packed="-fpack-struct" in project.target.type_flags)
            task = Task(seen, model, host_library(project.compiler), options, stubbed, True, is_linked)
        else:
            is_foreign = need.has_foreign_assembly(project, seen, self.observer)
            task = Task(seen, DataModel(), None, options, stubbed, is_foreign, is_linked)
        return replace(task, reads_any_value=self.reads_any_value)

    def _assembled(self, task: Task, done: Translation) -> HostCopy:
        seen, rewriter, project = task.source, done.rewriter, self.project
        macros = definitions_for_tests(seen, task.host, task.model, done.library.renamed)
        fields = {"task": task, "done": done, "macros": macros}
        head, tail = (encode(Templates().render("host_copy.c.j2", part=part, **fields)) for part in ("head", "tail"))
        body, expanded_head = rewriter.apply(), head
        if task.host:
            with scratch_folder() as scratch:
                (file := scratch / FILE_NAME).write_bytes(head)
                output = preprocessor_output(project.compiler, project.flags, file, file, self.observer)
                expanded_head = output.replace(os.fsencode(f"{scratch}/"), b"")
        preprocessed = read_output(expanded_head + body + tail)
        start = len(read_output(expanded_head).text)
        changes = (Change(0, 0, 0, start), *rewriter.changes(start))
        origin = Origin(seen, changes, rewriter.inexact, rewriter.problems, tuple(done.host_sizes), done.stubbed)
        if task.host:
            preprocessed = replace(preprocessed, own_macros=preprocessed.own_macros - task.host.macros.keys())
        else:
            preprocessed = replace(seen, text=preprocessed.text, marks=preprocessed.marks)
            body = b"".join(_with_includes(read_output(body), seen))
        is_needed = done.must_be_copied or (bool(task.host) and need.has_other_types(seen, changes, task.model))
        return HostCopy(
            FIRST_LINE + head + body + tail, replace(preprocessed, origin=origin), done.touches_hardware, is_needed
        )


def _named_in(seen: Preprocessed, names: Collection[str]) -> tuple[str, ...]:
    return tuple(sorted(name for name in {*names} if encode(name) in seen.text))


def _with_includes(body: Preprocessed, seen: Preprocessed) -> Iterator[bytes]:
    """Yield the pieces of a text with an `#include` in place of each system header, which a test includes too.

    The text is expanded already, so a macro that names itself must not act on it again.
    """
    bodies = ((name, seen.macros[name]) for name in seen.live_macros)
    recursive = [name for name, body in bodies if body.startswith(" ") and body.endswith(f".{name}")]
    yield encode("".join(f"#define {name} {value}\n" for name, value in seen.feature_macros))
    done = 0
    for outer, mark in zip(body.marks, body.marks[1:], strict=False):
        marker = body.text.rfind(b"#", 0, body.text.rfind(b'"', 0, mark.offset) - len(os.fsencode(mark.file)))
        if mark.system and not outer.system:
            header = next((each.header for each in seen.marks if each.file == mark.file), "")
            lines = [f"#include {header}", *(f"#undef {name}" for name in recursive)] if header else []
            yield body.text[done:marker] + encode("".join(f"{line}\n" for line in lines))
        elif outer.system and not mark.system:
            yield encode(re.sub(r'"[ \d]*$', '"', decode(body.text[marker : mark.offset - 1])) + "\n")
            done = mark.offset
    yield body.text[done:]
