"""Builds and runs tests that are already written, as the editor has them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer, Stoppable
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.harness.linking import Linker
from ocelot_lsp.output.handwritten import Handwritten
from ocelot_lsp.output.provisions import provisions_of
from ocelot_lsp.output.trial import Trial, Verdict
from ocelot_lsp.pipeline.destination import form_of
from ocelot_lsp.pipeline.finding import FoundTest
from ocelot_lsp.pipeline.neighbours import with_provisions_of
from ocelot_lsp.pipeline.request import Request, Tools
from ocelot_lsp.pipeline.subject import read_subject
from ocelot_lsp.project.project import Project
from ocelot_lsp.project.toolchain import check_flags


def run_tests(
    project: Project, path: Path, tests: Sequence[FoundTest], observer: Observer, workspace: Workspace
) -> list[Verdict]:
    """A verdict for each of `tests`, which stand in the file at `path`. Check runs the whole of a test's block."""
    form, templates = form_of(project, path, workspace.read(path)), Templates()
    blocks = [block for block in form.existing.blocks if block.holds_tests]
    settings, tested = project.settings, [block.function for block in blocks]
    request = Request(
        project=project,
        functions=tuple(dict.fromkeys(test.block.partition("-")[0] for test in tests)),
        test_file=path,
        standing_stubs=settings.stub,
        allow=tuple(name for block in blocks for name in provisions_of(block).allow),
        link=tuple(file for name in settings.link if (file := (project.root / name).resolve()) != project.source),
        remembered=False,
        constructors=type(form) is not Handwritten,
    )
    with scratch_folder() as scratch, ThreadPoolExecutor(1) as pool:
        tools = Tools(scratch, pool, Stoppable(observer), workspace)
        observer.progress(f"Building {path.name}", 0.1)
        linker = Linker(project, tools.scratch, templates, observer)
        subject = read_subject(with_provisions_of(blocks, request), tools, linker, tested)
        recipe = form.recipe(subject.linkage.files)
        trial = Trial(
            form,
            recipe,
            check=check_flags(),
            others=linker.others,
            source=subject.file,
            templates=templates,
            scratch=tools.scratch,
            observer=observer,
        )
        if failure := trial.build(form.existing):
            raise OcelotError(f"The tests do not build: {failure.complaint}. Mend that, or generate them again.")
        verdicts: dict[str, Verdict] = {}
        wanted = list(dict.fromkeys(test.block for test in tests))
        for done, block in enumerate(wanted):
            observer.progress(f"Running {block}", 0.5 + 0.5 * done / len(wanted))
            for verdict in trial.run(block):  # a loop test has several, of which a bad one counts
                if verdict.test not in verdicts or verdicts[verdict.test].status == "passed":
                    verdicts[verdict.test] = verdict
    missing = Verdict("", "error", None, "It did not run. Add it to the test case of its block.")
    return [verdicts.get(test.name) or replace(missing, test=test.name) for test in tests]
