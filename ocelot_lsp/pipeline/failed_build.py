"""Finds out whose fault it is when the workers do not build: the source's, or that of the probes in some functions."""

from collections.abc import Iterator, Mapping, Sequence

from ocelot_lsp.base.errors import A_BUG, BugInFunctions, OcelotError, describe_bug
from ocelot_lsp.base.observer import stop_if_cancelled
from ocelot_lsp.compilation.blame import compiler_complaint
from ocelot_lsp.harness.driver import write_driver
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.preparation.tools import Tools
from ocelot_lsp.preparation.unit_under_test import UnitUnderTest
from ocelot_lsp.project.project import Project


def cause_of_failed_build(
    plans: Mapping[str, Plan], names: Sequence[str], project: Project, under_test: UnitUnderTest, tools: Tools
) -> OcelotError | None:
    """Return the error to raise after the workers for these functions failed to build, if compiling was the cause."""
    unit = under_test.unit
    if complaint := compiler_complaint(project, unit.preprocessed.text):
        return OcelotError(f"Cannot compile {project.source.name}: {complaint}. Fix that first.")

    def problem_with(some: Sequence[str]) -> str:
        stop_if_cancelled(tools.observer)
        try:
            driver = write_driver(unit, list(plans.values()), under_test.stub_set, tools.templates, only={*some})
        except Exception as error:
            return describe_bug(error)
        if refusal := compiler_complaint(project, driver.text):
            return f"{A_BUG}: the code compiles, but not with Ocelot's probes ({refusal}). Please report it."
        return ""

    def failing_among(some: Sequence[str]) -> Iterator[tuple[str, str]]:
        if not (problem := problem_with(some)):
            return
        if len(some) == 1:
            yield some[0], problem
        else:
            yield from failing_among(some[: len(some) // 2])
            yield from failing_among(some[len(some) // 2 :])

    # A caller fails with the function that it calls, and may build once that one has no probes.
    failing = dict(failing_among(names))
    reached = {name: failing.keys() & unit.reach([name]) for name in failing}
    innermost = {name: why for name, why in failing.items() if all(name in reached[other] for other in reached[name])}
    return BugInFunctions(innermost) if innermost else None
