"""A source that is read and built once, so that its functions can be searched again and again."""

import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.observer import Observer, Stoppable
from ocelot_lsp.base.templates import Templates
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.harness.build import Builder, Program
from ocelot_lsp.harness.driver import write_driver
from ocelot_lsp.harness.linking import Linker
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.pipeline.planning import plan_targets
from ocelot_lsp.pipeline.request import Request, Tools
from ocelot_lsp.pipeline.subject import read_subject


@dataclass(frozen=True)
class Rig:
    program: Program
    plans: Mapping[str, Plan]
    tools: Tools


@contextmanager
def rig_for(request: Request, observer: Observer) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="ocelot-") as scratch, ThreadPoolExecutor(6) as pool:
        tools, templates = Tools(Path(scratch), pool, Stoppable(observer), Workspace()), Templates()
        try:
            linker = Linker(request.project, tools.scratch, templates, tools.observer)
            builder = Builder(request.project, linker, tools.scratch, pool, tools.observer)
            subject = read_subject(request, tools, linker, ())
            planned = plan_targets(request, subject)
            for name, problem in planned.problems.items():
                raise OcelotError(f"Cannot search {name}: {problem}")
            driver = write_driver(subject.unit, list(planned.plans.values()), subject.surroundings, templates)
            builds = builder.start(driver, subject.linkage.files, by_clang=subject.unit.preprocessed.by_clang)
            yield Rig(builder.finish(driver, builds), planned.plans, tools)
        finally:
            tools.observer.stop()
