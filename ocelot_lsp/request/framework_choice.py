"""Checks the framework that a run is going to write against the file, the template and the project's own tests."""

import os
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.base.files import decode, read
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.frameworks.framework import Framework
from ocelot_lsp.frameworks.registry import DEFAULT, FRAMEWORKS, framework_for, framework_of, is_part_of_framework
from ocelot_lsp.output.inline_guards import inline_tests_in
from ocelot_lsp.output.markers import is_own_suite
from ocelot_lsp.output.placement import folders_of_tests
from ocelot_lsp.project.project import Project
from ocelot_lsp.project.settings import FILE_NAME
from ocelot_lsp.project.sources import c_files_in

_MAX_FILES = 50  # that are read to see what the project uses


def check_choice(
    project: Project, asked: str | None, test_file: Path, template: Path | None, workspace: Workspace
) -> list[str]:
    """Raise an error if the choices contradict each other, and return what the user should know."""
    text = decode(workspace.read(test_file) or b"")
    if test_file == project.source:
        text = inline_tests_in(text)
    chosen, wanted = framework_for(project, text), framework_for(project)
    if chosen.syntax.is_cpp or (asked and wanted.syntax.is_cpp):
        raise UsageError(
            f"Tests for {wanted.title} are C++, and cannot include a C source."
            " Test the library through its header with --api, or choose another framework."
        )
    if asked and chosen.name != asked:
        raise UsageError(
            f"{test_file} holds tests for {chosen.title}, and cannot take any for {wanted.title}."
            " Write to another file, or leave the framework out."
        )
    if template and template.is_file():
        _check_template(template, chosen)
    used = None if text.strip() or project.settings.framework else _used_by_project(project)
    if not used or used is DEFAULT:
        return []
    return [
        f"The project's own tests use {used.title}. To write those, remove {test_file.name} and pass"
        f' --framework {used.name}, or set framework = "{used.name}" in {FILE_NAME}.'
    ]


def _check_template(template: Path, chosen: Framework) -> None:
    text = decode(read(template))
    for other in FRAMEWORKS.values():
        if other.syntax.template in text and chosen.syntax.template not in text:
            raise UsageError(
                f"{template} is a template for {other.title}, and these tests are for {chosen.title}."
                f" Have it extend {chosen.syntax.template}, or do without it."
            )


def _used_by_project(project: Project) -> type[Framework] | None:
    folders = dict.fromkeys([*folders_of_tests(project), project.root / "test"])
    return framework_of_own_tests(project, (file for folder in folders for file in c_files_in(folder)))


def framework_of_own_tests(project: Project, files: Iterable[Path]) -> type[Framework] | None:
    """Return the framework of the project's test tool, or else the one that most of these files use.

    Ocelot's own suites do not count.
    """
    if tooled := next((each for each in FRAMEWORKS.values() if each(project).folder_of_tests), None):
        return tooled
    readable = (file for file in files if not is_part_of_framework(file) and os.access(file, os.R_OK))
    texts = (file.read_bytes() for file in islice(readable, _MAX_FILES))
    uses = Counter(filter(None, (framework_of(decode(data)) for data in texts if not is_own_suite(data))))
    return uses.most_common(1)[0][0] if uses else None
