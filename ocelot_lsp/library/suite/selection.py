"""From the search's programs to the scenarios that become tests."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ocelot_lsp.base.log import log, phase
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.library.code.sources import LibraryCode
from ocelot_lsp.library.execution.executor import LEVELS, Executor
from ocelot_lsp.library.execution.observations import members_of
from ocelot_lsp.library.model.api import RESULT
from ocelot_lsp.library.program import NO_LIMIT, Program, Purpose, complexity, without_clean_up, without_steps
from ocelot_lsp.library.search import Found, Search
from ocelot_lsp.library.suite.allocation_loops import allocation_loops
from ocelot_lsp.library.suite.checks import observed
from ocelot_lsp.library.suite.effects import calls_with_effect
from ocelot_lsp.library.suite.hunting import killers_of
from ocelot_lsp.library.suite.inspections import Inspectors
from ocelot_lsp.library.suite.listeners import with_listeners
from ocelot_lsp.library.suite.mutation import Kills, Mutation
from ocelot_lsp.library.suite.parsed_objects import ParsedObjects
from ocelot_lsp.library.suite.plainer_calls import PlainerCalls
from ocelot_lsp.library.suite.revealing_words import RevealingWord
from ocelot_lsp.library.suite.round_trips import RoundTrips
from ocelot_lsp.library.suite.scenario import Scenario, Sketch
from ocelot_lsp.library.suite.tuning import without_tuned

_COST_OF_TEST = 300  # beside its complexity
# The work for trying mutants on the chosen tests, and on the other programs of the corpus.
_MUTANT_WORK, _CORPUS_WORK = 1_200_000_000, 800_000_000
_SHRINK_WORK = 5_000_000  # for one test
_HUNTS, _HUNTING_WORK = 5, 1_500_000_000
_FEW_MUTANTS = 1000  # with more, only the changed operators are hunted
_TRIES = 8
_ENOUGH_KILLED = 0.9  # of the changed operators; beyond that a further test adds more to read than it is worth
_ALWAYS_ADDED = 12  # tests for mutants
_MAX_CANDIDATES = 1500  # programs that are tried on the mutants that the chosen tests miss
_SUBJECT = "API"


@dataclass(frozen=True)
class Suite:
    scenarios: Sequence[Scenario]
    reached_mutants: Collection[int]
    killed_mutants: Collection[int]
    suspects: Sequence[Program]  # that end in a fault when an allocation fails


class Selection:
    def __init__(
        self,
        executor: Executor,
        code: LibraryCode,
        search: Search,
        wanted: Collection[str],
        observer: Observer,
    ) -> None:
        self._executor = executor
        self._api = api = executor.api
        self._mutants = code.mutants
        self._search = search
        self._observer = observer
        self._anchors = {
            at for at, each in enumerate(api.operations) if each.declaration and each.name in (wanted or [each.name])
        }
        self._corpus = [entry.program for entry in search.entries]
        self._inspectors = Inspectors(executor, self._corpus)
        self._round_trips = RoundTrips(executor, self._corpus)
        self._parsed = ParsedObjects(executor, self._inspectors, self._corpus)
        self._plainer_calls = PlainerCalls(executor, self._anchors)
        self._revealing_word = RevealingWord(executor, self._inspectors, code.words)
        self._suspects: list[Program] = []

    def suite(self, covered: int, *, kills_more: bool) -> Suite:
        """Choose tests for the goals that are not `covered`. With `kills_more`, also for mutants that those miss."""
        goals = (1 << self._search.success_goal(0)) - 1 | sum(
            1 << self._search.success_goal(at) for at in self._anchors
        )
        with phase(_SUBJECT, "choosing tests"):
            scenarios = self._covering(goals & ~covered)
        self._observer.progress("Trying mutants", 0.82)
        mutation = Mutation(self._executor, self._mutants, _MUTANT_WORK)
        with phase(_SUBJECT, "trying mutants"):
            kills = mutation.kills(scenarios, _TRIES)
            if kills_more and scenarios:
                kills |= self._killers(mutation, scenarios)
        with phase(_SUBJECT, "observing tests"):
            needed: dict[Sketch, set[int]] = defaultdict(set)
            for scenario, own in kills.items():
                needed[scenario.sketch] |= own.inspections
            sketches = [_pruned(each, needed[each.sketch]) for each in kills if not each.otherwise]
            final = self._final(list(dict.fromkeys(sketches)))
        final = without_tuned(self._executor, self._mutants, final)
        final += (each for each in scenarios if each.otherwise)
        return Suite(final, mutation.reached, mutation.killed, self._suspects)

    def _final(self, sketches: Sequence[Sketch]) -> list[Scenario]:
        """Observe the sketches in all ways. An inspection that only now proves unsteady is taken out."""
        scenarios, again = [], []
        for scenario in filter(None, observed(self._executor, sketches)):
            program = scenario.sketch.program
            idle = [
                at for at, step in enumerate(program) if step.purpose == Purpose.INSPECTION and not scenario.checks[at]
            ]
            if idle:
                again.append(scenario.sketch._replace(program=without_steps(program, idle)))
            else:
                scenarios.append(scenario)
        return scenarios + list(filter(None, observed(self._executor, again)))

    def _covering(self, goals: int) -> list[Scenario]:
        """Cover the goals with few programs, each made as plain as its own goals allow."""
        left = [each for each in self._search.found if without_clean_up(each.program)[-1].operation in self._anchors]
        scenarios: list[Scenario] = []
        open_goals = goals
        for is_last_pass in False, True:  # the second is for the goals of those that turn out to be unsteady
            chosen = _cover(left, open_goals)
            plain = [without_clean_up(found.program) for found, _ in chosen]
            if not is_last_pass:
                features = ([goal * LEVELS for goal in members_of(own)] for _, own in chosen)
                plain = self._plain(list(zip(plain, features, strict=True)), _SHRINK_WORK)
            new = self._scenarios([each for each in plain if each[-1].allowed == NO_LIMIT], is_final=True)
            new += allocation_loops(
                self._executor, [each for each in plain if each[-1].allowed != NO_LIMIT], self._suspects
            )
            for scenario in new:
                open_goals &= ~scenario.goals
            scenarios += new
        scenarios = self._without_redundant(scenarios, goals)
        calls = calls_with_effect(self._executor, self._inspectors, scenarios, self._corpus)
        effective = self._scenarios(self._parsed.rewritten([(program, 0) for program in calls]), is_final=True)
        effective = [each for each in effective if each.sketch.shown]
        for scenario in effective:
            goals &= ~self._own_goals(scenario)
        return effective + self._without_redundant(scenarios, goals)

    def _plain(self, wanted: Sequence[tuple[Program, Sequence[int]]], work: int) -> list[Program]:
        """Return each program as plain and as telling as it can be, while its last call has these features."""
        goals = [sum({1 << feature // LEVELS for feature in features}) for _, features in wanted]
        programs = self._with_plain_calls([program for program, _ in wanted], goals)
        programs = self._executor.shrink(
            [(program, own) for program, (_, own) in zip(programs, wanted, strict=True)], work
        )
        programs = with_listeners(self._executor, list(zip(programs, goals, strict=True)))
        return self._revealing_word.added_to(list(zip(programs, goals, strict=True)))

    def _with_plain_calls(self, programs: Sequence[Program], goals: Sequence[int]) -> list[Program]:
        programs = self._plainer_calls.rewritten(list(zip(programs, goals, strict=True)))
        return self._parsed.rewritten(list(zip(programs, goals, strict=True)))

    def _scenarios(self, programs: Sequence[Program], *, is_final: bool) -> list[Scenario]:
        sketches = [
            Sketch(program, len(program) - 1)
            for program in dict.fromkeys(programs)
            if not self._parsed.is_tangled(program)
        ]
        sketches = self._round_trips.added_to(sketches)
        scenarios = observed(self._executor, self._inspectors.added_to(sketches), is_final=is_final)
        bare = [sketch for sketch, scenario in zip(sketches, scenarios, strict=True) if not scenario]
        scenarios += observed(self._executor, bare, is_final=is_final)
        return [each for each in scenarios if each and (any(each.checks) or self._releases(each))]

    def _releases(self, scenario: Scenario) -> bool:
        """Such a call has nothing to show, but a leak check or a crash would notice if it broke."""
        return any(each.releases for each in self._api.operations[scenario.anchor.operation].parameters)

    def _own_goals(self, scenario: Scenario) -> int:
        """Return the goals that a test reaches without its inspections.

        Only its anchor counts as a tested function, and only if the test can see something of it.
        """
        goals = scenario.more_goals
        for step, result in zip(scenario.program, scenario.run.steps, strict=True):
            goals |= result.goals if step.purpose != Purpose.INSPECTION else 0
        own = 1 << self._search.success_goal(scenario.anchor.operation)
        is_success = scenario.run.steps[scenario.sketch.anchor].goals & own
        is_tested = is_success and (self._releases(scenario) or any(scenario.checks[scenario.sketch.anchor :]))
        return goals & (1 << self._search.success_goal(0)) - 1 | (own if is_tested else 0)

    def _without_redundant(self, scenarios: list[Scenario], goals: int) -> list[Scenario]:
        """Drop the tests whose goals the others reach, the most complex first."""
        ordered = sorted(scenarios, key=lambda each: -complexity(each.sketch.program[: each.sketch.anchor + 1]))
        own = [self._own_goals(each) & goals for each in ordered]
        later = [0] * (len(ordered) + 1)
        for at in reversed(range(len(ordered))):
            later[at] = later[at + 1] | own[at]
        kept, earlier = [], 0
        for at, scenario in enumerate(ordered):
            if own[at] & ~(earlier | later[at + 1]):
                kept.append(scenario)
                earlier |= own[at]
        return kept[::-1]

    def _killers(self, mutation: Mutation, chosen: Sequence[Scenario]) -> dict[Scenario, Kills]:
        """Return further tests for the mutants that the chosen ones miss: from the corpus, and then from hunts."""
        lacking = mutation.lacking(_ENOUGH_KILLED)
        unnoticed = mutation.unnoticed_functions({self._api.operations[at].name for at in self._anchors})
        mutation.add_work(_CORPUS_WORK)
        kills = mutation.kills(self._unused_programs(chosen), 2 * _TRIES)
        for _ in range(_HUNTS):
            has_few = len(self._mutants) < _FEW_MUTANTS
            hunts_operators = mutation.lacking(_ENOUGH_KILLED) > 0
            survivors = [
                at
                for at in mutation.survivors
                if has_few or at in unnoticed or (hunts_operators and self._mutants[at].is_operator)
            ]
            mutation.aims = killers_of(survivors, [*chosen, *kills], self._executor, self._search, _HUNTING_WORK)
            hunted = [each for each in mutation.aims if each[-1].operation in self._anchors and each[-1].rounds == 1]
            mutation.add_work(_CORPUS_WORK // 8)
            plain = self._with_plain_calls(hunted, [0] * len(hunted))
            mutation.aims |= {new: mutation.aims[old] for old, new in zip(hunted, plain, strict=True)}
            for programs in plain, [each for each in hunted if each not in plain]:
                kills |= mutation.kills(self._candidates(programs), _TRIES)
            if not hunted:
                break
        added: dict[Scenario, Kills] = {}
        for scenario, own in sorted(kills.items(), key=lambda pair: (-pair[1].operators, -len(pair[1].mutants))):
            is_wanted = (lacking > 0 and own.operators) or (own.mutants and len(added) < _ALWAYS_ADDED)
            noticed = {unnoticed[at] for at in own.mutants if at in unnoticed}
            if noticed or (is_wanted and len(added) < len(chosen) + _ALWAYS_ADDED):
                added[scenario] = own
                unnoticed = {at: name for at, name in unnoticed.items() if name not in noticed}
                lacking -= own.operators
            else:
                mutation.killed -= own.mutants
        log.info("%s: %d tests for mutants; %s", _SUBJECT, len(added), mutation.score)
        return added

    def _unused_programs(self, chosen: Sequence[Scenario]) -> list[Scenario]:
        known = {each.sketch.program[: each.sketch.anchor + 1] for each in chosen}
        entries = [
            entry
            for entry in sorted(self._search.entries, key=lambda entry: complexity(entry.program))
            if entry.program not in known and entry.program[-1].operation in self._anchors
            if entry.program[-1].allowed == NO_LIMIT and entry.program[-1].rounds == 1
        ]
        wanted = [(entry.program, entry.features) for entry in entries[:: len(entries) // _MAX_CANDIDATES + 1]]
        return self._candidates(self._plain(wanted, _SHRINK_WORK // 10))

    def _candidates(self, programs: Sequence[Program]) -> list[Scenario]:
        """A mutant alone is no reason for a test that builds its objects piece by piece where others parse them."""
        return self._scenarios([each for each in programs if not self._parsed.is_pieced(each)], is_final=False)


def _cover(candidates: Sequence[Found], goals: int) -> list[tuple[Found, int]]:
    """Choose greedily by new goals for their cost. Return each choice with the goals that it was chosen for."""

    def score(found: Found) -> float:
        cost = _COST_OF_TEST + complexity(without_clean_up(found.program))
        return -(found.goals & goals).bit_count() / cost**2

    queue = [(score(found), at) for at, found in enumerate(candidates)]
    heapq.heapify(queue)
    chosen = []
    while queue:
        old, at = heapq.heappop(queue)
        if (new := score(candidates[at])) == old and new:
            chosen.append((candidates[at], candidates[at].goals & goals))
            goals &= ~candidates[at].goals
        elif new:
            heapq.heappush(queue, (new, at))
    return chosen


def _pruned(scenario: Scenario, needed: Collection[int]) -> Sketch:
    """Return the sketch with only the inspections that it needs. A test that checks nothing else keeps its first."""
    sketch = scenario.sketch
    inspections = [at for at, step in enumerate(sketch.program) if step.purpose == Purpose.INSPECTION]
    checked = [at for at in inspections if RESULT in scenario.checks[at]]
    kept = [at for at in checked if at in sketch.shown or at in needed]
    if not kept and not scenario.checks[sketch.anchor] and not sketch.round_trip:
        kept = checked[:1]
    return sketch._replace(
        program=without_steps(sketch.program, {*inspections} - {*kept}),
        shown=frozenset(),
        is_changing=bool(sketch.shown),
    )
