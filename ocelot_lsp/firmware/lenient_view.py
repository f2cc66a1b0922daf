"""The target's view of a text that is being typed. Nothing runs that the repository names."""

from dataclasses import replace

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.firmware.target_text import preprocessor_for
from ocelot_lsp.firmware.vendor_words import find_vendor_words
from ocelot_lsp.frontend.preprocess import Preprocessed, preprocess_leniently
from ocelot_lsp.project.project import Project


def lenient_view(project: Project, text: bytes, observer: Observer | None) -> Preprocessed:
    compiler, flags = preprocessor_for(project, project.source, observer)
    with scratch_folder() as scratch:
        return preprocess_leniently(compiler, flags, project.source, text, scratch, observer, project.includers)


def readable_by_host(seen: Preprocessed) -> Preprocessed:
    """Blank the vendor's keywords, which would hide a function from the parser."""
    text = bytearray(seen.text)
    for start, end in seen.spans(system=False):
        own = find_vendor_words(seen.text[start:end], with_attributes=False).masked
        text[start:end] = own
    return replace(seen, text=bytes(text))
