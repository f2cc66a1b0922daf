"""Tells an error in the user's code from a limit of Ocelot's, by asking the user's own compiler."""

from ocelot_lsp.base.process import run
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.compilation.options import AS_PREPROCESSED
from ocelot_lsp.frontend.preprocess import Preprocessed
from ocelot_lsp.project.project import Project


def compiler_complaint(project: Project, text: bytes) -> str:
    """Return the first error that the project's compiler finds in preprocessed text, or nothing if it compiles."""
    arguments = ["-S", *project.flags.ours.preprocessed.words(), *AS_PREPROCESSED, "unit.c"]
    with scratch_folder() as scratch:
        (scratch / "unit.c").write_bytes(text)
        result = run([*project.compiler.command, *arguments], cwd=scratch)
    return result.complaint if result.status else ""


def advice_on_parse_error(project: Project, preprocessed: Preprocessed) -> str:
    """Return the sentence that follows an error of libclang's."""
    if compiler_complaint(project, preprocessed.text):
        return "Fix that first."
    return f"{project.compiler.name} accepts this code, so it is a limit of Ocelot's parser and no fault of yours."
