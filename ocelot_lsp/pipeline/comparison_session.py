"""The steps of a comparison, from the two parsed versions to the verdicts and the tests."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import replace

from ocelot_lsp.base.errors import Cancelled, OcelotError
from ocelot_lsp.base.log import phase
from ocelot_lsp.base.machine import has_solver, without_solver
from ocelot_lsp.comparison.baseline import Baseline
from ocelot_lsp.comparison.builds import Build
from ocelot_lsp.comparison.closure import Closures
from ocelot_lsp.comparison.keeping import write_tests
from ocelot_lsp.comparison.seeding import seeds_from_tests
from ocelot_lsp.comparison.survey import Survey
from ocelot_lsp.comparison.verdicts import Verdicts
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.api_model import ApiModel, Operation
from ocelot_lsp.output.comparison_report import Comparison, Side
from ocelot_lsp.preparation.source_reader import SourceReader
from ocelot_lsp.preparation.unit_under_test import targets_in
from ocelot_lsp.symbolic.solver.child import Solver
from ocelot_lsp.validation.destination import Destination


class Session:
    def __init__(
        self, old: SourceReader, new: SourceReader, baseline: Baseline, destination: Destination | None
    ) -> None:
        self._readers = old, new
        self._old, self._old_tools, self._new, self._tools = old.request, old.tools, new.request, new.tools
        self._baseline = baseline
        self._destination = destination

    def run(self, reading: Sequence[Future[Unit]], comparison: Comparison, write: Side | None) -> Comparison:
        """The readers are already `reading` the old version and the new one."""
        with phase(comparison.source.name, "reading both versions"):
            survey = self._survey(reading)
            verdicts = Verdicts(survey, self._names(survey), are_named=bool(self._new.selection.functions))
            in_doubt = verdicts.in_doubt
        if not in_doubt:
            return replace(comparison, functions=tuple(verdicts.reports()))
        with phase(comparison.source.name, "planning the inputs"):
            old, new = self._builds(survey, in_doubt)
        with closing(Solver()) as solver:
            if left := verdicts.prove(old, new, solver):
                with phase(comparison.source.name, "building"):
                    self._build(old, new, survey, left)
                verdicts.search(left, solver)
        functions = verdicts.reports()
        might_help = not has_solver() and any(each.verdict == "undecided" for each in functions)
        lacking = [without_solver("functions that it might decide stay undecided")] if might_help else []
        comparison = replace(comparison, functions=tuple(functions), notes=(*comparison.notes, *new.notes, *lacking))
        if not (write and self._destination and comparison.differences):
            return comparison
        found = {name: verdicts.found[name] for name, _ in comparison.differences}
        tests, notes = write_tests(found, write, old, new, self._destination)
        for at, each in enumerate(functions):
            if each.difference and each.name in tests:
                functions[at] = replace(each, difference=replace(each.difference, test=tests[each.name]))
        test_file = self._new.output.test_file if tests else None
        return replace(comparison, functions=tuple(functions), notes=(*comparison.notes, *notes), test_file=test_file)

    @contextmanager
    def _in_old_version(self) -> Iterator[None]:
        try:
            yield
        except Cancelled:
            raise
        except OcelotError as error:
            old, new = self._baseline.moved(self._old, self._new)
            message = str(error).replace(f"{old}/", f"{new}/")
            raise OcelotError(f"In the old version ({self._baseline.name}): {message}") from None

    def _survey(self, reading: Sequence[Future[Unit]]) -> Survey:
        new = reading[1].result()
        with self._in_old_version():
            old = reading[0].result()
            if old.errors and not old.signatures:
                raise OcelotError(f"{old.errors[0]}.")
        moved = self._baseline.moved(self._old, self._new)
        closures = Closures(old, self._old, self._old_tools, moved), Closures(new, self._new, self._tools, None)
        return Survey(old, new, self._readers[1].text, closures)

    def _names(self, survey: Survey) -> list[str]:
        asked = self._new.selection.functions
        removed = [name for name in survey.old.signatures if name not in survey.new.signatures and name != "main"]
        if asked and {*asked} <= {*removed}:
            return list(asked)
        kept = replace(self._new.selection, functions=tuple(name for name in asked if name not in removed))
        names = targets_in(replace(self._new, selection=kept), survey.new)
        names += ["main"] if not asked and survey.is_in_both("main") else []
        return [*names, *(name for name in removed if not asked or name in asked)]

    def _builds(self, survey: Survey, names: Sequence[str]) -> tuple[Build, Build]:
        models = {name: model for name in names if (model := survey.model_of(name))}
        old_models = {name: survey.old_model(model) for name, model in models.items()}
        old = self._old_tools.pool.submit(Build, self._readers[0], names, old_models)
        form = self._destination.form if self._destination else None
        tested = [block.function for block in form.existing.blocks if block.holds_tests] if form else []
        new = Build(self._readers[1], names, models, tested)
        with self._in_old_version():
            return old.result(), new

    def _build(self, old: Build, new: Build, survey: Survey, names: Sequence[str]) -> None:
        """Both play the same sequences, within the ranges of the new version."""
        self._tools.observer.progress("Building", 0.3)
        for build in old, new:
            build.keep_only(names)
        for name in names:
            model = new.plans[name].scope.api_model
            old.set_model(name, model and _without_field_ranges(survey.old_model(model)))
        building = [build.tools.pool.submit(build.compile) for build in (old, new)]
        seeds = seeds_from_tests(new, names)
        building[1].result()
        with self._in_old_version():
            building[0].result()
        new.plans |= {name: replace(new.plans[name], seeds=tuple(own)) for name, own in seeds.items()}


def _without_field_ranges(model: ApiModel) -> ApiModel:
    """The old version may lack the fields. A sequence in which the new one leaves out a call then shows nothing."""

    def freed(operation: Operation) -> Operation:
        return replace(operation, ranges=replace(operation.ranges, fields=()))

    operations, getters = tuple(map(freed, model.operations)), tuple(map(freed, model.getters))
    return replace(model, operations=operations, target=freed(model.target), getters=getters)
