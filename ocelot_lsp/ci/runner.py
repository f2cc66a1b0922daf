"""`ocelot run`: builds and runs suites, side by side."""

import os
import re
import time
from collections.abc import Collection, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.base.errors import Cancelled, OcelotError
from ocelot_lsp.base.observer import Observer, Stoppable
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.ci.coverage import Coverage, gcov_for
from ocelot_lsp.ci.suite_builder import Compilation, SuiteBuilder
from ocelot_lsp.ci.suites import Suite
from ocelot_lsp.frameworks.framework import Framework, Selection
from ocelot_lsp.frameworks.results import Verdict
from ocelot_lsp.output.findings_file import SANITIZERS
from ocelot_lsp.output.written import tests_in
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.sandbox.sandbox import Confinement, Sandbox

_DIAGNOSIS = re.compile(r"^SUMMARY: \w+Sanitizer: .*|^.*: runtime error: .*", re.MULTILINE)
# A test may expect an exit status of 1, which is also the sanitizers' own.
_SANITIZER_OPTIONS = {"ASAN_OPTIONS": "exitcode=99:allocator_may_return_null=1", "UBSAN_OPTIONS": "exitcode=99"}


@dataclass(frozen=True)
class Ran:
    suite: Suite
    verdicts: Sequence[Verdict] = ()
    seconds: float = 0
    errors: str = ""  # what it wrote to stderr
    problem: str = ""  # why it did not run
    allowed: Collection[str] = ()  # the calls that really happened

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.status != "passed"]

    @property
    def diagnoses(self) -> list[str]:
        """The sanitizers', in a line each."""
        return list(dict.fromkeys(_DIAGNOSIS.findall(self.errors)))


def run_suites(
    suites: Sequence[Suite], jobs: int, observer: Observer, coverage: Coverage | None, *, sanitize: bool
) -> Generator[Ran, None, None]:
    """Run the suites, and yield their results in order. At the end, `coverage` holds what they reached together."""
    gcov = gcov_for(suites[0].project.compiler) if coverage else []
    options = list(SANITIZERS) if sanitize else []
    if coverage:
        options += "--coverage", "-O0", "-U_FORTIFY_SOURCE"
    with scratch_folder() as scratch, ThreadPoolExecutor(jobs) as pool:
        builder, support = SuiteBuilder(scratch, options, stoppable := Stoppable(observer)), []
        if coverage:
            support = [builder.objects / "flush.c"]
            support[0].write_text(builder.templates.render("flush_coverage.c.j2"))
        try:
            for done, ran in enumerate(pool.map(lambda suite: _run(suite, builder, support, stoppable), suites), 1):
                observer.progress(f"{done} of {len(suites)}; {ran.suite.path.name}", done / len(suites))
                yield ran
        finally:
            stoppable.stop()
            pool.shutdown(cancel_futures=True)
        if coverage:
            coverage.collect(gcov, builder.objects, suites)


def _run(suite: Suite, builder: SuiteBuilder, support: Sequence[Path], observer: Observer) -> Ran:
    try:
        confinement = Confinement(suite.project, suite.allowed(), builder.scratch)
        more = [builder.compiled(Compilation(file, Flags()), suite.project.compiler) for file in support]
        more.append(confinement.support().object)
        parts = builder.parts(suite)
        program = builder.linked(parts, more)
        env = {name: f"{own}:{os.environ.get(name, '')}" for name, own in _SANITIZER_OPTIONS.items()}
        sandbox, started = Sandbox(confinement, builder.objects), time.monotonic()  # gcov's counts go beside them
        runs = [
            parts.framework.run(program, str(suite.path), sandbox, {**env, **selection}, observer)
            for selection in _selections(suite, parts.framework)
        ]
    except Cancelled:
        raise
    except OcelotError as error:
        return Ran(suite, problem=str(error))
    verdicts = [verdict for ran in runs for verdict in ran.verdicts]
    errors = "".join(ran.process.errors for ran in runs)
    problem = next((ran.problem for ran in runs if ran.problem), "")
    return Ran(suite, verdicts, time.monotonic() - started, errors, problem, confinement.allowed)


def _selections(suite: Suite, framework: Framework) -> list[Selection]:
    """Return the runs that together cover the tests that were asked for."""
    if suite.functions is None:
        return [{}]
    selections: list[Selection] = []
    for block in suite.form().existing.blocks:
        if block.function in suite.functions and (tests := [test.name for test in tests_in(block.body)]):
            selections += (
                each for each in framework.selections(block.name, block.body, tests) if each not in selections
            )
    return selections
