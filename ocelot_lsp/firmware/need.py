"""Whether a source needs a host copy. One that does not is included as it stands, and builds without Ocelot."""

import os
import platform
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ocelot_lsp.base.files import decode, encode
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.process import run
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.firmware.assembly import find_assembly
from ocelot_lsp.firmware.c_library import STANDARD_HEADERS
from ocelot_lsp.firmware.data_model import DataModel
from ocelot_lsp.firmware.vendor_words import find_vendor_words
from ocelot_lsp.frontend.edits import Change
from ocelot_lsp.frontend.preprocess import Preprocessed, Unpreprocessable, preprocess
from ocelot_lsp.frontend.tokens import tokenize
from ocelot_lsp.project.project import Project

_NUMBER_AS_POINTER = re.compile(rb"\*\s*\)[\s(]*(0[xX]0*[1-9a-fA-F]|[1-9])")
_INSTALLED = ("/usr/include/", f"/usr/lib/{platform.machine()}-linux-gnu/", "/usr/lib64/")
_ASSEMBLY = re.compile(rb"asm(__)?\b")
_PRIVILEGED = re.compile(r"asm_(cli|sti|hlt|(in|out)[bwl]?|(rd|wr)msr|l[gi]dt|invlpg|wbinvd)(_|$)")  # on x86


def may_need_copy(seen: Preprocessed, stubbed: Collection[str]) -> bool:
    """Rule out most sources for the host by their words alone, which saves a parse."""
    own = b"".join(seen.text[start:end] for start, end in seen.spans(system=False))
    if any(re.search(rb"\b%b\s*\([^;{]*\{" % re.escape(encode(name)), own) for name in stubbed):
        return True
    # The distribution's libraries are for this machine, even if their headers are found through -I.
    spans = (span for span in seen.spans(system=False) if not seen.mark_at(span[0]).file.startswith(_INSTALLED))
    own = b"".join(seen.text[start:end] for start, end in spans)
    if b"volatile" in own or _NUMBER_AS_POINTER.search(own) or _ASSEMBLY.search(own):
        return True
    words = find_vendor_words(own, with_attributes=False)
    return words.masked != own or bool(words.replacements)


def has_foreign_assembly(project: Project, seen: Preprocessed, observer: Observer | None) -> bool:
    """Say whether the source has assembly that this machine cannot assemble, or that a program may not run."""
    found = [each for each in find_assembly(seen.text) if each.is_statement and not seen.mark_at(each.start).system]
    if not found or any(_PRIVILEGED.match(each.name) for each in found):
        return bool(found)
    with scratch_folder() as scratch:
        (scratch / "unit.i").write_bytes(seen.text)
        flags = project.flags.ours.preprocessed.words()
        command = [*project.compiler.command, "-c", "-w", *flags, "unit.i", "-o", os.devnull]
        return run(command, cwd=scratch, observer=observer).status != 0


def has_other_types(seen: Preprocessed, changes: Sequence[Change], model: DataModel) -> bool:
    """Say whether the translation changed the project's own code, or the layout of its structs."""
    spans = list(_own_spans(seen))
    if model.max_alignment and any(b"struct" in seen.text[start:end] for start, end in spans):
        return True
    return any(start <= change.start < end for change in changes[1:] for start, end in spans)


def host_sees_other_code(project: Project, source: Path, file: Path | None, seen: Preprocessed) -> bool:
    """Say whether the host's compiler would take other `#if` arms or values, or would lack a header."""
    try:
        here = preprocess(project.compiler, project.flags, source, file or source, None, project.includers)
    except Unpreprocessable:
        return True
    return _own_tokens(here) != _own_tokens(seen)


def _own_tokens(preprocessed: Preprocessed) -> list[str]:
    return tokenize(decode(b"".join(preprocessed.text[start:end] for start, end in _own_spans(preprocessed))))


def _own_spans(preprocessed: Preprocessed) -> Iterator[tuple[int, int]]:
    """Yield the spans outside the C library's headers, which a project may bring along itself."""
    ends = [mark.offset for mark in preprocessed.marks[1:]] + [len(preprocessed.text)]
    library_depth = 0
    for mark, end in zip(preprocessed.marks, ends, strict=True):
        if mark.depth < library_depth:
            library_depth = 0
        if not library_depth and mark.depth and (mark.system or Path(mark.file).name in STANDARD_HEADERS):
            library_depth = mark.depth
        if not library_depth:
            yield mark.offset, end
