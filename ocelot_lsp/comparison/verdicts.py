"""Gives each function of a source its verdict, at the least cost: by reading, by proof, or by a search."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from ocelot_lsp.base.errors import Untestable
from ocelot_lsp.base.log import phase
from ocelot_lsp.base.process import cores
from ocelot_lsp.comparison.aims import ChangedCode
from ocelot_lsp.comparison.builds import Build
from ocelot_lsp.comparison.counterparts import parameter_order
from ocelot_lsp.comparison.function_search import FunctionSearch, Searched, coverage_of
from ocelot_lsp.comparison.proofs import is_proved
from ocelot_lsp.comparison.survey import Survey
from ocelot_lsp.comparison.versions import Difference
from ocelot_lsp.output.comparison_report import UNCHANGED, DifferenceReport, FunctionComparison
from ocelot_lsp.symbolic.solver.child import Solver


class Verdicts:
    def __init__(self, survey: Survey, names: Sequence[str], *, are_named: bool) -> None:
        """A static function that the user has not named differs only if that shows through its callers."""
        self._survey = survey
        self._names = names
        self._are_named = are_named
        self._problems = {name: problem for name in names if (problem := _problem_of(name, survey))}
        self._proofs: dict[str, str] = {}
        self._searched: dict[str, Searched] = {}
        self._builds: tuple[Build, ...] = ()
        self.found: dict[str, tuple[str, Difference]] = {}  # each function's, with the function whose search found it

    @property
    def in_doubt(self) -> list[str]:
        """The functions that reading does not settle, and those others whose proofs would settle some."""
        survey, names = self._survey, [name for name in self._names if name not in self._problems]
        setters = [each for name in names for each in survey.setters_of(name)]
        doubtful = [name for name in names if not survey.is_same(name) or survey.setters_of(name)]
        return list(dict.fromkeys([*doubtful, *(name for name in setters if not _problem_of(name, survey))]))

    def prove(self, old: Build, new: Build, solver: Solver) -> list[str]:
        """Try the proofs, and return the functions that are left to search."""
        self._builds = old, new
        self._problems |= {name: f"in the old version, {problem}" for name, problem in old.problems.items()}
        self._problems |= new.problems
        planned = [name for name in new.plans if name in old.plans]
        for name in (name for name in planned if not self._survey.is_same(name)):
            new.tools.observer.progress(f"Proving {name}", 0.2)
            with phase(name, "proving"):
                if is_proved(name, old, new, self._survey, solver):
                    is_limited = new.plans[name].used_ranges or new.plans[name].scope.assumption
                    self._proofs[name] = f"proved for every input{' within its limits' if is_limited else ''}"
        left = (name for name in planned if name in self._names and not self._is_equivalent(name))
        return [name for name in left if self._has_changed(name) or new.plans[name].scope.api_model]

    def search(self, names: Sequence[str], solver: Solver) -> None:
        old, new = self._builds

        def search(name: str) -> None:
            new.tools.observer.progress(f"Comparing {name}", 0.4 + 0.6 * len(self._searched) / len(names))
            with phase(name, "searching for a difference"):
                searcher = FunctionSearch(name, old, new, self._survey.shared_variables(name), solver)
                self._searched[name] = searcher.run(has_changed=self._has_changed(name))

        _side_by_side(search, names, new)
        for name in names:
            for difference in (each for each in self._searched[name].differences if not each.is_mended):
                if difference.function == name or difference.function not in self.found:
                    self.found[difference.function] = name, difference

    def _has_changed(self, name: str) -> bool:
        return not (self._survey.is_same(name) or name in self._proofs)

    def _unproved_setters(self, name: str) -> list[str]:
        return [each for each in self._survey.setters_of(name) if each not in self._proofs]

    def _is_equivalent(self, name: str) -> bool:
        return not (self._has_changed(name) or self._unproved_setters(name))

    def reports(self) -> list[FunctionComparison]:
        """A difference that shows only in a later call belongs to that function, even if it was not asked for."""
        return [self._report(name) for name in dict.fromkeys([*self._names, *self.found])]

    def _report(self, name: str) -> FunctionComparison:
        if name not in self.found and name not in self._searched:
            if problem := self._problems.get(name):
                return FunctionComparison(name, "undecided", problem)
            if self._is_equivalent(name):
                return FunctionComparison(name, "equivalent", self._proofs.get(name, UNCHANGED))
        report = FunctionComparison(name, "undecided")
        if not self._has_changed(name):
            report = replace(report, reason=f"{', '.join(self._unproved_setters(name))} changed, and sets its state")
        if searched := self._searched.get(name):
            functions = (build.plans[name].scope.function for build in self._builds)
            old, new = map(coverage_of, functions, searched.reached)
            mended = next((each for each in searched.differences if each.is_mended and each.function == name), None)
            report = replace(report, inputs=searched.inputs, old_coverage=old, new_coverage=new)
            report = replace(
                report, reason=searched.obstacle or report.reason, mended=self._said(name, mended) if mended else None
            )
        if name not in self.found:
            return report
        difference, callers = self._said(*self.found[name]), self._survey.callers_of(name)
        if callers and not self._are_named and self.found.keys().isdisjoint(callers):
            return replace(report, reason=f"it is static, and none of its callers shows this: {difference}")
        return replace(report, verdict="differs", reason="", difference=difference)

    def _said(self, searched: str, difference: Difference) -> DifferenceReport:
        old, new = (build.under_test.unit for build in self._builds)
        names = [
            difference.function,
            *([] if self._has_changed(difference.function) else self._unproved_setters(difference.function)),
        ]
        name = next((each for each in reversed(names) if each in new.functions and each in new.signatures), searched)
        hits = difference.hits if name == searched else -1
        line = difference.fault_line or ChangedCode(new.functions[name], new, old).line_for(hits)
        return DifferenceReport(difference.call, difference.place, difference.old, difference.new, line)


def _problem_of(name: str, survey: Survey) -> str:
    if name not in survey.old.signatures:
        return "it is new"
    if name not in survey.new.signatures:
        return "it has been removed"
    for words, unit in ("in the old version, ", survey.old), ("", survey.new):
        if error := unit.functions[name].error:
            return words + error
    try:
        parameter_order(survey.old.signatures[name], survey.new.signatures[name])
    except Untestable as problem:
        return str(problem)
    return ""


def _side_by_side(work: Callable[[str], None], names: Iterable[str], build: Build) -> None:
    with ThreadPoolExecutor(cores()) as pool:
        try:
            list(pool.map(work, names))
        except BaseException:
            build.tools.observer.stop()
            pool.shutdown(cancel_futures=True)
            raise
