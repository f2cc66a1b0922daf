"""A source that is read and built once, so that its functions can be searched again and again. No test is written."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import read
from ocelot_lsp.base.observer import Observer, Stoppable
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.harness.build import Builder, Program
from ocelot_lsp.harness.driver import write_driver
from ocelot_lsp.harness.linking import Linker
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.pipeline.aims import aims_for
from ocelot_lsp.pipeline.planning import plan_targets
from ocelot_lsp.pipeline.request import Request, Tools
from ocelot_lsp.pipeline.searching import searching
from ocelot_lsp.pipeline.subject import read_subject
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import open_project
from ocelot_lsp.search.engine import Context

_NO_CLOCK = 1e6  # seconds, so that a search with a budget of evaluations is the same on a slow machine


@dataclass(frozen=True)
class Rig:
    request: Request
    program: Program
    plans: Mapping[str, Plan]
    tools: Tools
    wording: Wording

    @contextmanager
    def search(self, function: str, *, seed: int, evaluations: int) -> Iterator[Context]:
        plan, request = (
            self.plans[function],
            replace(self.request, seed=seed, evaluations=evaluations, seconds=_NO_CLOCK),
        )
        with searching(self.program, plan, aims_for(request, plan, 0), request, self.tools, lambda _: None) as context:
            yield context


def request_to_search(
    source: Path,
    functions: Sequence[str],
    *,
    flags: Sequence[str] = (),
    ranges: Sequence[str] = (),
    link: Sequence[Path] = (),
    search: Mapping[str, object] | None = None,
) -> Request:
    """The project's settings hold, apart from its limits and criteria."""
    read(source)  # raises, with the reason
    project = open_project(source.resolve(), Flags.parse(flags, Path.cwd()), trusted=True)
    settings = project.settings
    linked = (file.resolve() for file in (*link, *(project.root / name for name in settings.link)))
    return Request(
        project=project,
        functions=tuple(functions),
        test_file=project.root / settings.tests / project.source.name,  # never written
        ranges=tuple(ranges),
        assumptions=(),
        stub=(),
        standing_stubs=settings.stub,
        allow=settings.allow,
        link=tuple(file for file in linked if file != project.source),
        seed=0,
        seconds=None,
        evaluations=None,
        skeleton=False,
        template=None,
        tuning=settings.search.changed(search or {}, "The search settings"),
    )


@contextmanager
def rig_for(request: Request, observer: Observer) -> Iterator[Rig]:
    with scratch_folder() as scratch, ThreadPoolExecutor(6) as pool:
        tools, templates = Tools(scratch, pool, Stoppable(observer), Workspace()), Templates()
        try:
            linker = Linker(request.project, tools.scratch, templates, tools.observer)
            builder = Builder(request.project, linker, tools.scratch, pool, tools.observer)
            subject = read_subject(request, tools, linker, ())
            planned = plan_targets(request, subject)
            for name, problem in planned.problems.items():
                raise OcelotError(f"Cannot search {name}: {problem}")
            driver = write_driver(subject.unit, list(planned.plans.values()), subject.surroundings, templates)
            builds = builder.start(driver, subject.linkage.files)
            wording = Wording(subject.unit.preprocessed, request.project.source, subject.text)
            yield Rig(request, builder.finish(driver, builds), planned.plans, tools, wording)
        finally:
            tools.observer.stop()
