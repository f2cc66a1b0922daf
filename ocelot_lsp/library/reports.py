"""The reports of a generation for an API: one for each file with code, and one for the first header."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ocelot_lsp.library.code.sources import LibraryCode
from ocelot_lsp.library.model.api import Api
from ocelot_lsp.library.program import text_of, without_clean_up
from ocelot_lsp.library.suite.findings import Finding
from ocelot_lsp.library.suite_files import SuiteFiles
from ocelot_lsp.output.report import FindingReport, FunctionReport, GoalReport, Mutation, Report, Survivor
from ocelot_lsp.output.test_index import tests_in
from ocelot_lsp.request.library_request import LibraryRequest

_MAX_CALLERS = 8
_NOT_REACHED = "no public call reached it"


@dataclass
class Outcome:
    """What the steps of a generation have found out."""

    covered: int = 0  # the goals that the tests in the files reach, and those of the project's own
    searched: int = 0  # those that the search has reached
    stop: str = ""
    reached_mutants: Collection[int] = ()
    killed_mutants: Collection[int] = ()
    findings: Sequence[tuple[Finding, str]] = ()  # each with the name of its test
    notes: list[str] = field(default_factory=list)


class Reporter:
    def __init__(
        self, request: LibraryRequest, code: LibraryCode, api: Api, files: SuiteFiles, outcome: Outcome
    ) -> None:
        self._request = request
        self._code = code
        self._api = api
        self._files = files
        self._outcome = outcome
        self._failures = [failure for file in files.files for failure in file.failures()]
        self._tests = defaultdict(list)
        for file in files.files:
            for found in tests_in(file.path, file.draft.file.text) if any(file.draft.tests()) else ():
                self._tests[found.function].append(found)
        self._new = Counter(test.description.function for file in files.files for test in file.new.values())
        self._reach = {name: code.flows.reach(name) for name in self._tests}

    def reports(self) -> list[Report]:
        code, header = self._code, self._request.headers[0]
        goals: dict[tuple[str, str], list[int]] = defaultdict(list)
        for at, goal in enumerate(code.goals):
            if goal.kind:
                goals[goal.file, goal.function].append(at)
        mutations = self._mutations()
        by_file: dict[Path, list[FunctionReport]] = {header: []}
        for (file, name), own in goals.items():
            report = self._function(name, own)
            by_file.setdefault(Path(file).resolve(), []).append(replace(report, mutation=mutations.get((file, name))))
        defined = {each.name for listed in by_file.values() for each in listed if not each.is_internal}
        for name, declaration in code.headers.declarations.items():
            if name not in defined and (name in self._api.index or name in self._api.skipped):
                by_file.setdefault(declaration.header, []).append(self._function(name, []))
        self._add_findings(by_file)
        return list(self._as_reports(by_file))

    def _as_reports(self, by_file: Mapping[Path, Sequence[FunctionReport]]) -> Iterator[Report]:
        first, findings = self._files.first_file(), self._files.findings
        has_findings = findings is not None and any(findings.draft.tests())
        headers = {source.path: source.headers for source in self._code.sources}
        for at, (path, functions) in enumerate(by_file.items()):
            yield Report(
                path,
                first.path,
                first.form.build_commands().line(first.path),
                self._request.project.root,
                tuple(functions),
                headers=headers.get(path) or frozenset().union(*headers.values()),
                notes=() if at else tuple(self._outcome.notes),
                findings_file=findings.path if findings and has_findings else None,
                findings_build=findings.form.build_commands().line(findings.path) if findings and has_findings else "",
                failures=() if at else tuple(self._failures),
            )

    def _function(self, name: str, goals: Sequence[int]) -> FunctionReport:
        outcome, qualified = self._outcome, self._code.functions_of_goals[goals[0]] if goals else name
        is_public = qualified in self._api.index or qualified in self._api.skipped
        is_entered = bool(goals and outcome.covered >> goals[0] & 1)
        found = self._tests[name] if is_public else []
        callers = [caller for caller, reach in self._reach.items() if qualified in reach and caller != name]
        report = FunctionReport(
            name,
            tests=sum(len(each.tests) for each in found),
            goals=tuple(self._goal(at, is_entered=is_entered) for at in goals),
            stop=outcome.stop,
            search_seconds=0.0,
            test_line=found[0].tests[0].line if found else None,
            test_file=str(found[0].file) if found else "",
            new_tests=self._new[name] if is_public else 0,
            failing_tests=sum(is_public and failure.function == name for failure in self._failures),
            covered_by=tuple(callers[:_MAX_CALLERS]) if is_entered and not found else (),
            is_internal=not is_public,
        )
        if found or is_entered:
            return report
        return replace(report, problem=self._why_untested(name) if is_public else _NOT_REACHED)

    def _why_untested(self, name: str) -> str:
        if reason := self._api.skipped.get(name):
            return reason
        if self._request.functions and name not in self._request.functions:
            return "it was not asked for"
        if self._failures:
            return "no test is added while an existing one fails"
        made = {
            kind for operation in self._api.operations if operation.is_searched for _, kind in operation.objects_given
        }
        for parameter in self._api.named(name).parameters:
            if parameter.object_type and parameter.object_type not in made and not parameter.nullable:
                return f"no public function makes the {parameter.object_type} that it takes"
        return "no program called it soundly, and with something to check that is the same in every run"

    def _goal(self, at: int, *, is_entered: bool) -> GoalReport:
        goal, outcome = self._code.goals[at], self._outcome
        if outcome.covered >> at & 1:
            return GoalReport(goal.line, goal.kind, goal.text, "covered")
        reason = "no program of public calls was found for it" if is_entered else _NOT_REACHED
        if outcome.searched >> at & 1:
            reason = "a program reached it, but gave no sound and steady test"
        return GoalReport(goal.line, goal.kind, goal.text, "open", reason)

    def _mutations(self) -> dict[tuple[str, str], Mutation]:
        tried: dict[tuple[str, str], list[int]] = defaultdict(list)
        for at in sorted(self._outcome.reached_mutants):
            tried[self._code.mutants[at].file, self._code.mutants[at].function].append(at)
        mutations = {}
        for key, own in tried.items():
            alive = [self._code.mutants[at] for at in own if at not in self._outcome.killed_mutants]
            mutations[key] = Mutation(
                len(own), len(own) - len(alive), tuple(Survivor(each.line, each.text) for each in alive)
            )
        return mutations

    def _add_findings(self, by_file: Mapping[Path, list[FunctionReport]]) -> None:
        """Give each finding to the function that holds its line, or else to the public one that it was found in."""
        for finding, test in self._outcome.findings:
            called = self._api.operations[without_clean_up(finding.program)[-1].operation].name
            functions = by_file.get(finding.file, []) if finding.file else []
            above = [each for each in functions if each.goals and each.goals[0].line <= finding.line]
            owner = max(above, key=lambda each: each.goals[0].line, default=None)
            line = finding.line
            if not owner:
                functions, owner = next((own, each) for own in by_file.values() for each in own if each.name == called)
                line = owner.goals[0].line if owner.goals else self._code.headers.declarations[called].line
            text = text_of(self._api, finding.program)
            report = FindingReport(
                finding.kind, line, finding.message, text, test, f"{finding.kind} in {called}", (), (), False, called
            )
            functions[functions.index(owner)] = replace(owner, findings=(*owner.findings, report))
