"""What is known of each source's tests: where they stand, what they covered, and which of them failed."""

import asyncio
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ocelot_lsp.base.cache import cache_folder
from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import write_atomically
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.inputs.ranges_file import RangesFile
from ocelot_lsp.output.report import FindingReport, FunctionReport, InvariantReport, Report
from ocelot_lsp.output.test_index import FoundTests, digest, sources_tested_by, test_files_of, tests_in
from ocelot_lsp.pipeline.function_list import FunctionInfo
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import open_project
from ocelot_lsp.results.line_report import NOT_SOUGHT
from ocelot_lsp.server.answers import ranges_in, unanswered
from ocelot_lsp.server.documents import Document, Documents
from ocelot_lsp.server.function_lists import Listing, Listings, span_of
from ocelot_lsp.server.headers import HeaderDigests, have_changed
from ocelot_lsp.server.uris import real

BRANCHES = ("true", "false", "case", "default")  # the kinds of goal that count as such
_FORMAT = 2  # of the files in the cache


@dataclass(frozen=True)
class ShownGoal:
    line: int  # counting from 1
    kind: str
    text: str
    status: str
    reason: str


@dataclass(frozen=True)
class FunctionCoverage:
    stale: bool
    goals: tuple[ShownGoal, ...]  # with the lines that they have now
    findings: tuple[FindingReport, ...]  # and cautions
    invariants: tuple[InvariantReport, ...]


@dataclass(frozen=True)
class Failure:
    """A test that did not pass. It is forgotten once its function's tests change."""

    tests: str  # their digest
    name: str
    below: int  # how many lines below the test's first
    message: str


@dataclass(frozen=True)
class _Record:
    """One generation for one function."""

    fingerprint: str
    test_file: str
    tests: str  # their digest
    span: tuple[int, int]
    goals: tuple[ShownGoal, ...]
    findings: tuple[FindingReport, ...]
    invariants: tuple[InvariantReport, ...]
    callers: dict[str, str] = field(default_factory=dict)  # whose tests reach it, each with the digest of those
    suites: dict[str, str] = field(default_factory=dict)  # the files of an API that reach it, each with its digest
    headers: HeaderDigests = field(default_factory=dict)
    ranges: dict[str, str] = field(default_factory=dict)  # that the ranges file had for it, by their keys

    def _moved(self, line: int, first_line: int) -> int:
        """Return where a line is once the function starts at `first_line`. One outside the function stays."""
        first, last = self.span
        return line + first_line - first if first < line <= last + 1 else line

    def coverage_of(self, function: FunctionInfo, file: RangesFile, *, stale: bool) -> FunctionCoverage:
        """Return the results at the function's present place, without those that the ranges file has answered."""
        first_line = span_of(function)[0]
        findings, invariants = unanswered(self.findings, self.invariants, file, function.name, self.ranges)
        findings = [replace(each, line=self._moved(each.line, first_line)) for each in findings]
        invariants = [replace(each, line=each.line + first_line - self.span[0]) for each in invariants]
        return FunctionCoverage(stale, self.goals_at(first_line), tuple(findings), tuple(invariants))

    def goals_at(self, first_line: int) -> tuple[ShownGoal, ...]:
        """Return the goals as they are once the function starts on another line. A reason may name a line of it too."""
        by = first_line - self.span[0]

        def moved(found: re.Match[str]) -> str:
            return str(self._moved(int(found[0]), first_line))

        return tuple(
            replace(goal, line=max(goal.line + by, 1), reason=re.sub(r"(?<=\bline )\d+", moved, goal.reason))
            for goal in self.goals
        )


_PARTS = {"goals": ShownGoal, "findings": FindingReport, "invariants": InvariantReport}


class Results:
    def __init__(self, documents: Documents, listings: Listings) -> None:
        self._documents = documents
        self._listings = listings
        self._records: dict[Path, dict[str, _Record]] = {}  # by source, as all of these are
        self._usual_files: dict[Path, asyncio.Future[list[Path]]] = {}
        self._tested: dict[Path, tuple[list[str], asyncio.Future[list[Path]]]] = {}  # by test file
        self._failures: dict[Path, dict[tuple[Path, str], Failure]] = {}

    async def tests(self, source: Path) -> list[FoundTests]:
        file = real(source)
        if file not in self._usual_files:
            self._usual_files[file] = self._listings.beside(lambda _: _usual_files(file))
        usual = await asyncio.shield(self._usual_files[file])
        recorded = (Path(record.test_file) for record in self._records_of(file).values() if record.test_file)
        opened = (path for path, (_, job) in self._tested.items() if job.done() and file in _answer(job))
        others = dict.fromkeys(map(real, (*usual, *recorded, *opened)))
        return [
            each for path in (source, *(other for other in others if other != file)) for each in self._tests_in(path)
        ]

    async def sources_of(self, document: Document) -> list[Path]:
        """Return what a test file tests. They are looked for again when its includes change."""
        includes = re.findall(r"(?m)^\s*#\s*include.*", document.text)
        if self._tested.get(document.file, (None,))[0] != includes:
            job = self._listings.beside(lambda _: sources_tested_by(document.file, document.text))
            self._tested[document.file] = includes, job
        return await asyncio.shield(self._tested[document.file][1])

    def has_records(self, source: Path) -> bool:
        return bool(self._records_of(real(source)))

    def coverage(self, source: Path, listing: Listing, tests: Sequence[FoundTests]) -> dict[str, FunctionCoverage]:
        coverage, records = {}, self._records_of(real(source))
        digests = {(str(real(found.file)), found.function): found.digest for found in tests}
        ranges_file, outdated = self._documents.ranges_file(source), dict[tuple[object, ...], bool]()
        for name, record in records.items():
            if not (function := listing.by_name.get(name)):
                continue
            if record.suites:
                suites = {path: self._digest_of(Path(path)) for path in record.suites}
                is_shown, are_tests_same = any(suites.values()), suites == record.suites
            else:
                own = digests.get((record.test_file, name), "")
                callers = {caller: digests.get((record.test_file, caller)) for caller in record.callers}
                has_only_findings = not (record.tests or record.callers)
                is_shown = bool(own) or any(callers.values()) or has_only_findings
                are_tests_same = (own, callers) == (record.tests, record.callers)
            if is_shown:
                if (headers := tuple(record.headers.items())) not in outdated:  # most functions have the same
                    outdated[headers] = have_changed(record.headers, self._documents)
                stale = outdated[headers] or not are_tests_same or record.fingerprint != listing.fingerprint(name)
                coverage[name] = record.coverage_of(function, ranges_file, stale=stale)
        return coverage

    def with_findings(self, source: Path) -> set[str]:
        return {name for name, record in self._records_of(real(source)).items() if record.findings}

    def record(self, report: Report, listing: Listing, headers: HeaderDigests) -> None:
        """`listing` is of the text that the report speaks of."""
        records, test_file = self._records_of(report.source), real(report.test_file)
        written = {found.function: found.digest for found in self._tests_in(test_file)}
        ranges_file = self._documents.ranges_file(report.source)
        for function in report.functions:
            name, findings = function.name, (*function.findings, *function.cautions)
            if not (listed := listing.by_name.get(name)):
                continue
            bare = _Record(listing.fingerprint(name), str(test_file), "", span_of(listed), (), findings, ())
            bare = replace(bare, headers=headers, ranges=ranges_in(ranges_file, name))
            callers = {caller: written[caller] for caller in function.covered_by if caller in written}
            if function.goals and (name in written or callers):
                goals = _shown(function)
                invariants = function.model.invariants if function.model else ()
                new = replace(bare, tests=written.get(name, ""), goals=goals, invariants=invariants, callers=callers)
                records[name] = _with_older_reasons(new, records.get(name))
            elif findings:
                records[name] = bare
            elif name in records and not records[name].tests:
                del records[name]
        self._usual_files.pop(report.source, None)
        _save(report.source, records)

    def record_of_api(self, report: Report, listing: Listing, headers: HeaderDigests, suites: Sequence[Path]) -> None:
        """Note what an API's tests cover in one source. A function that has tests of its own keeps their record."""
        records, digests = self._records_of(report.source), {str(path): self._digest_of(path) for path in suites}
        for function in report.functions:
            name, listed = function.name, listing.by_name.get(function.name)
            if listed and digests and not (name in records and records[name].tests):
                goals = _shown(function)
                fingerprint, span = listing.fingerprint(name), span_of(listed)
                records[name] = _Record(
                    fingerprint, "", "", span, goals, function.findings, (), suites=digests, headers=headers
                )
        self._usual_files.pop(report.source, None)
        _save(report.source, records)

    def _digest_of(self, suite: Path) -> str:
        """Return a digest of a file's tests, or nothing if it has none."""
        tests = self._tests_in(suite)
        return digest("".join(found.digest for found in tests)) if tests else ""

    def forget(self, path: Path) -> None:
        """Forget what was looked up for a file that has been closed."""
        self._usual_files.pop(real(path), None)
        self._tested.pop(real(path), None)

    def ran(self, source: Path, found: FoundTests, name: str, failure: Failure | None) -> None:
        failures = self._failures.setdefault(real(source), {})
        failures.pop((real(found.file), name), None)
        if failure:
            failures[real(found.file), name] = failure

    def failures(self) -> Iterator[tuple[Path, int, Failure]]:
        """Yield each failure with its file, and the line that it has there now, counting from 1."""
        for (file, name), failure in (each for own in self._failures.values() for each in own.items()):
            tests = (test for found in self._tests_in(file) if found.digest == failure.tests for test in found.tests)
            yield from ((file, test.line + failure.below, failure) for test in tests if test.name == name)

    def _tests_in(self, path: Path) -> tuple[FoundTests, ...]:
        try:
            return tests_in(path, self._documents.current(path).text)
        except OcelotError:
            return ()

    def _records_of(self, source: Path) -> dict[str, _Record]:
        if source not in self._records:
            self._records[source] = _load(source)
        return self._records[source]


def _answer(job: asyncio.Future[list[Path]]) -> list[Path]:
    return [] if job.exception() else job.result()


def _usual_files(source: Path) -> list[Path]:
    try:
        return test_files_of(open_project(source, Flags(), trusted=False), Workspace())
    except OcelotError:  # listing its functions tells the user why
        return []


def _with_older_reasons(new: _Record, old: _Record | None) -> _Record:
    """Join a new record with the old one. A run for one line knows nothing new about the goals that it left open."""
    if not old or old.fingerprint != new.fingerprint:
        return new
    known = {(g.line, g.kind, g.text): g for g in old.goals_at(new.span[0]) if g.status != "covered"}
    goals = (known.get((g.line, g.kind, g.text), g) if g.reason == NOT_SOUGHT else g for g in new.goals)
    return replace(new, goals=tuple(goals))


def _store(source: Path) -> Path:
    return cache_folder() / "results" / f"{digest(os.fsdecode(source))}.json"


def _save(source: Path, records: dict[str, _Record]) -> None:
    stored = {"version": _FORMAT, "functions": {name: asdict(record) for name, record in records.items()}}
    with suppress(OcelotError):  # they are then lost with the server, and nothing else is
        write_atomically(_store(source), json.dumps(stored).encode())


def _load(source: Path) -> dict[str, _Record]:
    with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        stored = json.loads(_store(source).read_bytes())
        if stored["version"] == _FORMAT:
            return {
                name: _Record(
                    **record
                    | {"span": tuple(record["span"])}
                    | {key: tuple(kind(**each) for each in record[key]) for key, kind in _PARTS.items()}
                )
                for name, record in stored["functions"].items()
            }
    return {}


def _shown(function: FunctionReport) -> tuple[ShownGoal, ...]:
    """Return the goals to draw. A pair that the user has justified asks for nothing more."""
    return tuple(
        ShownGoal(g.line, g.kind, g.text, g.status, g.reason) for g in function.goals if g.status != "justified"
    )
