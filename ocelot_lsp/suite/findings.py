"""Hunts for faults, shrinks an input for each, and keeps those that a legal input causes."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.harness.outcome import Blame, Ending, Fault, Outcome
from ocelot_lsp.inputs.scene import VARIADIC
from ocelot_lsp.inputs.slots import Input, Oddness, Role
from ocelot_lsp.inputs.summary import summary_of
from ocelot_lsp.inputs.values import objects_of
from ocelot_lsp.search.engine import Context
from ocelot_lsp.suite.cases import Case
from ocelot_lsp.suite.choose import Chosen
from ocelot_lsp.suite.legality import Judge, Verdict, is_well_formed, roomy
from ocelot_lsp.suite.observe import observe, with_zeroed_memory
from ocelot_lsp.suite.revalue import revalue
from ocelot_lsp.suite.shorten import shorten
from ocelot_lsp.suite.shrinker import Shrinker

_HUNTS = ((True, 1_500_000), (False, 2_500_000))  # whether the values stay plain, and the work
_MOST_JUDGED = 16
_MOST_OF_A_KIND = 3  # that come to nothing or to a caution, after which that kind is left alone
_MOST_NUMBERS = 12  # that are brought down one by one
_SECONDS = 10
_SEEN_BY_CHECKS = (Fault.DIVISION, Fault.INDEX, Fault.OVERFLOW, Fault.SHIFT, Fault.SIGN_SHIFT, Fault.CONVERSION)


@dataclass(frozen=True, eq=False)
class Finding:
    fault: Fault
    line: int
    input: str
    verdict: Verdict
    case: Case | None  # the test that fails; a caution has none
    detail: str = ""  # what the code does, if the kind of fault does not say enough
    number: int = 1  # among those of its kind and line


def find_faults(context: Context, unstable: Sequence[Input], source: Path, effort: int) -> list[Finding]:
    """`unstable` are the inputs of tests whose results vary."""
    if VARIADIC in context.plan.scene.frame[1]:
        return []
    with context.runner.hunting():
        return _Inquiry(context, source).run(unstable, effort)


class _Inquiry:
    def __init__(self, context: Context, source: Path) -> None:
        self._context = context
        self._runner, self._scene = context.runner, context.plan.scene
        self._source = source
        self._start = context.runner.start(context.plan.layout)
        self._deadline = time.monotonic() + _SECONDS
        self._file = Path(self._scene.unit.preprocessed.mark_at(self._scene.function.body.start).file).name

    def run(self, unstable: Sequence[Input], effort: int) -> list[Finding]:
        suspects = self._context.archive.suspects
        found: dict[tuple[Fault, int], Finding] = {}
        settled: set[Blame | None] = set()
        fruitless: list[Fault] = []
        for given, outcome in list(self._hunt(effort))[: _MOST_JUDGED * effort]:
            fault = outcome.blame.fault if outcome.blame else Fault.NONE
            if outcome.blame in settled or fruitless.count(fault) >= _MOST_OF_A_KIND * effort:
                continue
            finding = self._judged(*self._smallest(given, outcome))
            if finding and ((key := (finding.fault, finding.line)) not in found or not finding.verdict.doubt):
                found[key] = finding if key not in found or found[key].verdict.doubt else found[key]
            if finding and not finding.verdict.doubt:
                settled.add(outcome.blame)
            else:
                fruitless.append(fault)
        unseen = (self._judged(given, Outcome(ending)) for given, ending in suspects if ending is Ending.MEMORY)
        wavering = map(self._uninitialised, [*unstable, *(g for g, ending in suspects if ending is Ending.UNSTABLE)])
        for finding in filter(None, (*unseen, next(filter(None, wavering), None))):
            found.setdefault((finding.fault, finding.line), finding)
        return sorted(found.values(), key=lambda finding: (finding.line, finding.fault))

    def _hunt(self, effort: int) -> Iterator[tuple[Input, Outcome]]:
        """The search has often been near a fault already, or at it."""
        runner, archive, budget, start = self._runner, self._context.archive, self._context.budget, self._start
        known = (*(entry.input for entry in archive.entries), *archive.near_misses)
        seeds = [start, *filter(is_well_formed, (roomy(given.carried_to(start)) for given in known))]
        runner.restart(seeds)
        ran = zip(seeds, runner.run(seeds, careful=True), strict=True)
        yield from {o.blame: (g, o) for g, o in ran if o.blame and o.blame.fault is not Fault.OTHER}.values()
        for plain, work in _HUNTS:
            end = runner.work + work * effort
            while runner.work < end and not budget.is_capped:
                limits = end - runner.work, budget.evaluations_left, budget.seconds_left
                if not (hit := runner.climb(start.layout, *limits, plain=plain, oddness=Oddness.ORDINARY)):
                    break
                yield hit

    def _smallest(self, given: Input, outcome: Outcome) -> tuple[Input, Outcome]:
        outcome = self._runner.run([given], careful=True)[0]
        shrinker = Shrinker(self._runner, given, outcome, 0, self._deadline, lambda each: each.blame == outcome.blame)
        if outcome.blame:
            rooms = {slot: given[slot] for slot in shrinker.active(Role.ROOM)}
            shorten(shrinker)
            revalue(shrinker)
            numbers = shrinker.active(Role.VALUE)
            for slot in shrinker.settle({slot: self._start[slot] for slot in numbers})[:_MOST_NUMBERS]:
                if not shrinker.slots[slot].is_float:
                    shrinker.descend(slot)
            if outcome.blame.fault is Fault.OVERRUN:
                shrinker.attempt([rooms])
        return shrinker.best, outcome

    def _judged(self, given: Input, outcome: Outcome) -> Finding | None:
        """The strict worker has the last word on a finding. For a caution the fast one's will do."""
        judge, blame = Judge(self._scene, self._runner, given, outcome.blame), outcome.blame
        summary = summary_of(given, self._runner.initial(given.layout))
        verdict = None
        if blame and blame.fault is not Fault.MEMORY:
            if not (verdict := judge.verdict(blame.fault, blame.line, blame.region)):
                return None
            if verdict.doubt and blame.fault in _SEEN_BY_CHECKS and Path(blame.file).name == self._file:
                return Finding(blame.fault, blame.line, summary, verdict, None)
        if blame and verdict and blame.fault is Fault.LEAK:
            case = observe(Chosen(given, outcome, 0), self._scene, self._runner, self._source)
            line = self._line(self._runner.lines_in_fast([blame.site - 1]))
            return Finding(Fault.LEAK, line, summary, verdict, case) if case else None
        replayed, places, freed = self._runner.inquest(given)
        if not replayed.blame or replayed.blame.fault is Fault.OTHER:
            return None
        fault, line = replayed.blame.fault, self._line(places)
        if not (blame and verdict and blame.fault is fault):
            verdict = judge.verdict(fault, line, replayed.blame.region)
        if not verdict:
            return None
        objects = objects_of(given, self._runner.initial(given.layout), lambda _: True)
        case = Case(objects, Outcome(Ending.RETURNED), 0, (), (), freed, frozenset(), ())
        line = self._loop_around(line) if fault is Fault.HANG else line
        return Finding(fault, line, summary, verdict, None if verdict.doubt else case)

    def _line(self, places: Sequence[tuple[str, int]]) -> int:
        return next((line for file, line in places if file == self._file), self._scene.function.goals[0].line)

    def _loop_around(self, line: int) -> int:
        """Where in a loop a run is stopped is chance."""
        line_of = self._scene.unit.preprocessed.line_of
        loops = (node for node in self._scene.function.body.walk() if node.kind in (Is.WHILE, Is.DO, Is.FOR))
        return max((line_of(n.start) for n in loops if line_of(n.start) <= line <= line_of(n.end)), default=line)

    def _uninitialised(self, given: Input) -> Finding | None:
        if not is_well_formed(given) or not (
            case := with_zeroed_memory(given, self._scene, self._runner, self._source)
        ):
            return None
        nodes = list(self._scene.function.body.walk())
        unset = {node.value for node in nodes if node.kind is Is.DECLARE and not node.children}
        uses = [
            node
            for node in (*(goal.subject for goal in self._scene.function.goals[1:]), *nodes)
            if (node.kind is Is.RETURN or node.is_comparison)
            and any(part.kind is Is.LOCAL and part.value in unset for part in node.walk())
        ]
        use = next((node for node in uses if node.kind is Is.RETURN), uses[0] if uses else self._scene.function.body)
        line, summary = self._scene.unit.preprocessed.line_of(use.start), summary_of(given, self._start)
        return Finding(Fault.UNINITIALISED, line, summary, Verdict(), case)
