"""Searches for faults, shrinks an input for each, and keeps those that a legal input causes."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.harness.outcome import Blame, ExitKind, Fault, Outcome
from ocelot_lsp.inputs.invariants.model import InputClass, Pattern
from ocelot_lsp.inputs.scope import VARIADIC
from ocelot_lsp.inputs.slots import Complexity, Home, Input, Role
from ocelot_lsp.inputs.stubs import FAILING_ALLOCATION, Stub
from ocelot_lsp.inputs.summary import summary_of
from ocelot_lsp.inputs.values import objects_of
from ocelot_lsp.search.engine import Context
from ocelot_lsp.suite.call_log import register_reads
from ocelot_lsp.suite.cases import Case, Chosen
from ocelot_lsp.suite.legality import Judgement, Legality, is_well_formed, roomy
from ocelot_lsp.suite.observe import observe, with_zeroed_memory
from ocelot_lsp.suite.revalue import revalue
from ocelot_lsp.suite.safe_ranges import SafeRanges
from ocelot_lsp.suite.shorten import shorten
from ocelot_lsp.suite.shrinker import Shrinker

_SEARCHES = ((True, 1_500_000), (False, 2_500_000))  # whether the values stay plain, and the work
_LONGER = 4  # times that, for call sequences and for invariants
_MAX_JUDGED = 16
_MAX_STARVED = 12  # inputs on which each allocation is made to fail in turn
_MAX_OF_A_KIND = 3  # that come to nothing or to a caution, after which that kind is left alone
_MAX_NUMBERS = 12  # that are brought down one by one
_SECONDS = 10
_SEEN_BY_CHECKS = (
    Fault.DIVISION,
    Fault.INDEX,
    Fault.OVERFLOW,
    Fault.SHIFT,
    Fault.SIGN_SHIFT,
    Fault.CONVERSION,
    Fault.WRAP,
)


@dataclass(frozen=True, eq=False)
class Finding:
    fault: Fault
    line: int
    input: str
    verdict: Judgement
    case: Case | None  # the test that fails; a caution has none, nor a fault that no test can show
    detail: str = ""  # what the code does, if the kind of fault does not say enough
    ranges: tuple[str, ...] = ()  # that would rule it out


@dataclass
class Faults:
    findings: list[Finding] = field(default_factory=list)
    patterns: list[Pattern] = field(default_factory=list)  # one input for each set of broken invariants
    classes: Counter[InputClass] = field(default_factory=Counter)  # of all calls that were checked

    def is_shown_by(self, case: Case) -> bool:
        """Say whether the case fails an assertion that is a finding. No passing test may expect that."""
        blame = case.outcome.blame
        if not blame or blame.fault is not Fault.ASSERTION:
            return False
        return any((f.fault, f.line) == (blame.fault, blame.line) and not f.verdict.doubt for f in self.findings)

    def __add__(self, other: "Faults") -> "Faults":
        known = {pattern.broken for pattern in self.patterns}
        patterns = [*self.patterns, *(pattern for pattern in other.patterns if pattern.broken not in known)]
        return Faults(self.findings + other.findings, patterns, self.classes + other.classes)


class CrashTriage:
    def __init__(self, context: Context, source: Path) -> None:
        self._context = context
        self.runner, self.scope = context.runner, context.plan.scope
        self._source = source
        self._start = context.runner.start(context.plan.layout)
        self._shown_by: dict[Finding, tuple[Input, Outcome]] = {}
        self._deadline = time.monotonic() + _SECONDS
        self._file = Path(self.scope.unit.preprocessed.mark_at(self.scope.function.body.start).file).name

    def run(self, unstable: Sequence[Input] = ()) -> Faults:
        """`unstable` are the inputs of tests whose results vary."""
        if VARIADIC in self.scope.frame[1]:
            return Faults()
        with self.runner.seeking_faults():
            caught = list(self._search(self._context.effort))
            classes = Counter(dict(zip(InputClass, self.runner.classes, strict=True)))
            breaking = [pair for pair in caught if pair[1].blame and pair[1].blame.fault is Fault.INVARIANT]
            findings = self._findings([pair for pair in caught if pair not in breaking], unstable)
            patterns = self._patterns(breaking)
            return Faults(self._with_ranges(findings), [], classes) + patterns

    def _with_ranges(self, findings: list[Finding]) -> list[Finding]:
        """Add the ranges that rule each fault out. The work for that is limited, and the cautions get what is left."""
        if self.runner.api_model:
            return findings
        safe, ranges = SafeRanges(self._context), {}
        for finding in sorted(findings, key=lambda each: bool(each.verdict.doubt)):
            if finding in self._shown_by and (finding.fault in _SEEN_BY_CHECKS or not finding.verdict.doubt):
                ranges[finding] = safe.against(*self._shown_by[finding])
        return [replace(finding, ranges=ranges.get(finding, ())) for finding in findings]

    def _findings(self, caught: list[tuple[Input, Outcome]], unstable: Sequence[Input]) -> list[Finding]:
        suspects = [pair for pair in self._context.archive.suspects if not pair[0].has_made_objects]
        unstable, effort = [given for given in unstable if not given.has_made_objects], self._context.effort
        found: dict[tuple[Fault, int], Finding] = {}
        settled: set[Blame | None] = set()
        fruitless: list[Fault] = []
        for given, outcome in caught[: _MAX_JUDGED * effort]:
            fault = outcome.blame.fault if outcome.blame else Fault.NONE
            is_misuse = fault not in _SEEN_BY_CHECKS and given.has_made_objects  # most likely, of their interface
            if is_misuse or outcome.blame in settled or fruitless.count(fault) >= _MAX_OF_A_KIND * effort:
                continue
            smallest = self._smallest(given)
            finding = self.judged(*smallest)
            if finding and ((key := (finding.fault, finding.line)) not in found or found[key].verdict.doubt):
                found[key], self._shown_by[finding] = finding, smallest
            if finding and not finding.verdict.doubt:
                settled.add(outcome.blame)
            else:
                fruitless.append(fault)
        unseen = (self.judged(given, Outcome(ending)) for given, ending in suspects if ending is ExitKind.MEMORY)
        wavering = [*unstable, *(given for given, ending in suspects if ending is ExitKind.UNSTABLE)]
        uninitialised = map(self._uninitialised, () if self.runner.api_model else wavering)
        for finding in filter(None, (*unseen, next(filter(None, uninitialised), None))):
            found.setdefault((finding.fault, finding.line), finding)
        return sorted(found.values(), key=lambda finding: (finding.line, finding.fault))

    def _patterns(self, caught: list[tuple[Input, Outcome]]) -> Faults:
        """Find one input for each pattern of broken invariants.

        A pattern that only adds to a smaller one of its class is left out.
        """
        faults, reported = Faults(), set[object]()
        inputs = {outcome.blame.site: given for given, outcome in reversed(caught) if outcome.blame}
        for violations in sorted(inputs, key=lambda mask: (mask.bit_count(), mask)):
            pattern = self.scope.examples.pattern_of(violations)
            if any(each.kind is pattern.kind and set(each.broken) < set(pattern.broken) for each in faults.patterns):
                continue
            given = self._smallest(inputs[violations])[0]
            if (
                not self.is_legal(given)
                or self.runner.strict.replay_with_trace(given)[0].ending is not ExitKind.RETURNED
            ):
                continue
            faults.patterns.append(pattern := replace(pattern, input=self.summary(given)))
            if pattern.kind is InputClass.FAULT_REVEALING and reported.isdisjoint(pattern.broken):
                reported.update(pattern.broken)
                case, line = replace(self.failing_case(given), pattern=pattern), pattern.broken[0].line
                faults.findings.append(
                    Finding(Fault.INVARIANT, line, pattern.input, Judgement(), case, pattern.sentence)
                )
        return faults

    def is_legal(self, given: Input) -> bool:
        return is_well_formed(given)

    def more_seeds(self, start: Input) -> list[Input]:
        return []

    def summary(self, given: Input) -> str:
        return summary_of(given, self.runner.initial(given.layout))

    def failing_case(self, given: Input) -> Case:
        objects = objects_of(given, self.runner.initial(given.layout), lambda _: True)
        return Case(
            objects,
            Outcome(ExitKind.RETURNED),
            0,
            (),
            (),
            self.runner.strict.replay_with_trace(given)[2],
            frozenset(),
            (),
            reads=register_reads(given, self.scope, self.runner, list(objects)),
        )

    def _search(self, effort: int) -> Iterator[tuple[Input, Outcome]]:
        """Yield inputs that have faults. The search has often been near a fault already, or at it."""
        runner, archive, budget, start = self.runner, self._context.archive, self._context.budget, self._start
        known = (*(entry.input for entry in archive.entries), *archive.near_misses)
        seeds = [
            start,
            *self.more_seeds(start),
            *filter(is_well_formed, (roomy(given.carried_to(start)) for given in known)),
        ]
        runner.restart(seeds)
        ran = zip(seeds, runner.run(seeds, careful=True), strict=True)
        yield from {o.blame: (g, o) for g, o in ran if o.blame and o.blame.fault is not Fault.OTHER}.values()
        yield from self._with_failing_allocations(seeds[:_MAX_STARVED])
        for plain, work in _SEARCHES:
            times = _LONGER if runner.api_model or self.scope.examples.checked else 1
            end = runner.work + int(work * effort * times * self._context.share.for_checking)
            while runner.work < end and not budget.is_capped:
                limits = end - runner.work, budget.evaluations_left, budget.seconds_left
                if not (hit := runner.climb(start.layout, *limits, plain=plain, complexity=Complexity.ORDINARY)):
                    break
                yield hit

    def _with_failing_allocations(self, seeds: Sequence[Input]) -> Iterator[tuple[Input, Outcome]]:
        """Make each allocation fail in turn.

        The climber has no branch to aim at where the code uses an allocation without checking it.
        """
        slots = self._start.layout.slots
        for index in (index for index, slot in enumerate(slots) if slot.path == FAILING_ALLOCATION):
            inputs = [seed.changed({index: n}) for n in range(int(slots[index].high), 0, -1) for seed in seeds]
            ran = zip(inputs, self.runner.run(inputs), strict=True)
            yield from {o.blame: (g, o) for g, o in ran if o.blame and o.blame.fault is Fault.NULL}.values()

    def _smallest(self, given: Input) -> tuple[Input, Outcome]:
        outcome = self.runner.run([given], careful=True)[0]
        shrinker = Shrinker(self.runner, given, outcome, 0, self._deadline, lambda each: each.blame == outcome.blame)
        if outcome.blame:
            self.shrink(shrinker)
        return shrinker.best, outcome

    def shrink(self, shrinker: Shrinker) -> None:
        rooms = {slot: shrinker.best[slot] for slot in shrinker.active(Role.ROOM)}
        shorten(shrinker)
        revalue(shrinker)
        for slot in shrinker.settle({slot: self._start[slot] for slot in shrinker.active(Role.VALUE)})[:_MAX_NUMBERS]:
            if not shrinker.slots[slot].is_float:
                shrinker.descend(slot)
        if shrinker.outcome.blame and shrinker.outcome.blame.fault is Fault.OVERRUN:
            shrinker.attempt([rooms])

    def judged(self, given: Input, outcome: Outcome) -> Finding | None:
        """Return the finding or the caution that an input shows, if any.

        The strict worker has the last word on a finding. For a caution the fast one's will do.
        """
        judge, blame = Legality(self.scope, self.runner, given, outcome.blame), outcome.blame
        summary, verdict = self.summary(given), None
        if blame and blame.fault is not Fault.MEMORY:
            if not (verdict := judge.verdict(blame.fault, blame.line, blame.region)):
                return None
            if verdict.doubt and blame.fault in _SEEN_BY_CHECKS and Path(blame.file).name == self._file:
                return Finding(blame.fault, blame.line, summary, verdict, None)
        if blame and verdict and blame.fault is Fault.LEAK:
            case = observe(Chosen(given, outcome, 0), self.scope, self.runner, self._source)
            line = self.line_among(self.runner.lines_in_fast([blame.site - 1]))
            return Finding(Fault.LEAK, line, summary, verdict, case) if case else None
        replayed, places, _ = self.runner.strict.replay_with_trace(given)
        if not replayed.blame or replayed.blame.fault is Fault.OTHER:
            return None
        fault, line = replayed.blame.fault, self.line_among(places)
        if not (blame and verdict and blame.fault is fault):
            verdict = judge.verdict(fault, line, replayed.blame.region)
        if not verdict:
            return None
        line = self._loop_around(line) if fault is Fault.HANG else line
        has_test = not verdict.doubt and fault is not Fault.DANGLING  # no sanitizer would fail that one
        return Finding(fault, line, summary, verdict, self.failing_case(given) if has_test else None)

    def line_among(self, places: Sequence[tuple[str, int]]) -> int:
        return next((line for file, line in places if file == self._file), self.scope.function.goals[0].line)

    def _loop_around(self, line: int) -> int:
        """Return the line of the loop around a line, since it is chance where in a loop a run is stopped."""
        line_of = self.scope.unit.preprocessed.line_of
        loops = (node for node in self.scope.function.body.walk() if node.kind in (Is.WHILE, Is.DO, Is.FOR))
        return max((line_of(n.start) for n in loops if line_of(n.start) <= line <= line_of(n.end)), default=line)

    def _uninitialised(self, given: Input) -> Finding | None:
        if not is_well_formed(given) or not (case := with_zeroed_memory(given, self.scope, self.runner, self._source)):
            return None
        nodes = list(self.scope.function.body.walk())
        unset = {node.value for node in nodes if node.kind is Is.DECLARE and not node.children}
        uses = [
            node
            for node in (*(goal.subject for goal in self.scope.function.goals[1:]), *nodes)
            if (node.kind is Is.RETURN or node.is_comparison)
            and any(part.kind is Is.LOCAL and part.value in unset for part in node.walk())
        ]
        use = next((node for node in uses if node.kind is Is.RETURN), uses[0] if uses else self.scope.function.body)
        line, summary = self.scope.unit.preprocessed.line_of(use.start), self.summary(given)
        stubs = [self.scope.stubs[name] for name in self.scope.externals if name in self.scope.stubs]
        stubs += self._context.plan.callbacks.stubs
        if lax := next((stub for stub in stubs if _may_fill_less(stub)), None):
            doubt = f"the stub of {lax.name} may fill less than the real one"
            return Finding(Fault.UNINITIALISED, line, summary, Judgement(doubt), None)
        if variable := self._changed_global(given):
            doubt = f"it may need a certain {variable}, which the program may never make"
            return Finding(Fault.UNINITIALISED, line, summary, Judgement(doubt), None)
        return Finding(Fault.UNINITIALISED, line, summary, Judgement(), case)

    def _changed_global(self, given: Input) -> str:
        """Return the name of one of the source's variables that the input changes, if there is one."""
        start, regions = self.runner.start(given.layout).words, given.layout.regions
        for index, slots in given.active().items():
            is_variable = regions[index].home is Home.GLOBAL and regions[index].name in self.scope.unit.variables
            if is_variable and any(given.words[slot] != start[slot] for slot in slots):
                return regions[index].name
        return ""


def _may_fill_less(stub: Stub) -> bool:
    """Say whether a stub may leave part of an output unset.

    A stub fills no more than its reply says, and nothing through a pointer to a pointer.
    """
    return any(output.form != "value" or output.type.is_address for output in stub.outputs)
