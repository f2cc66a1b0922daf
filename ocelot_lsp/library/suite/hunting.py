"""Searches for calls that kill the mutants which the chosen tests reach and miss."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from ocelot_lsp.base.cache import digest
from ocelot_lsp.library.execution.build import Build
from ocelot_lsp.library.execution.executor import Executor, Hunt
from ocelot_lsp.library.execution.observations import Check
from ocelot_lsp.library.model.api import CALLS, RESULT, STDERR, STDOUT, Operation, Role
from ocelot_lsp.library.program import Program, Purpose
from ocelot_lsp.library.search import Search
from ocelot_lsp.library.suite.checks import is_tuned
from ocelot_lsp.library.suite.scenario import Scenario

_STARTS = 3  # tests around which one mutant is hunted
_MAX_MUTANTS = 24  # of one hunt
_MOST_WORK = 1_500_000  # for one mutant around one test


def killers_of(
    mutants: Collection[int], scenarios: Sequence[Scenario], executor: Executor, search: Search, work: int
) -> dict[Program, int]:
    """Return programs, each with a mutant that it kills. `work` is what the whole hunt may take."""
    starts = [each for each in sorted(scenarios, key=lambda each: each.run.work) if not each.otherwise]
    around: dict[Scenario, list[int]] = defaultdict(list)
    for mutant in sorted(mutants):
        reaching = [each for each in starts if each.reached_mutants[mutant]]
        for scenario in reaching[:: len(reaching) // _STARTS + 1]:
            around[scenario].append(mutant)
    share = min(work // max(sum(map(len, around.values())), 1), _MOST_WORK)
    hunts: list[Hunt] = []
    for scenario, own in around.items():
        body = scenario.program[: scenario.sketch.anchor + 1]
        inspections = tuple(step for step in scenario.program if step.purpose == Purpose.INSPECTION)
        for start in range(0, len(own), _MAX_MUTANTS):
            part, seed = (
                own[start : start + _MAX_MUTANTS],
                int(digest(f"{search.seed} {len(scenarios)} {len(hunts)}")[:15], 16),
            )
            hunts.append(Hunt(seed, share * len(part), 4 * scenario.run.work + 100_000, body, inspections, part))
    encoders = {each.anchor.operation for each in scenarios if each.sketch.round_trip}
    checks = [_usual_checks(each, is_encoder=at in encoders) for at, each in enumerate(executor.api.operations)]
    executor.add(search.entries, build=Build.MUTANTS)
    return {program: mutant for mutant, program in executor.hunt(hunts, checks, search.weights()).items()}


def _usual_checks(operation: Operation, *, is_encoder: bool) -> dict[int, Check]:
    """Return about what a test would check of a call. The test's own checks decide later."""
    checks = dict.fromkeys((CALLS, STDOUT, STDERR), Check.EXACT)
    checks[RESULT] = Check.NOT_ZERO if is_tuned(operation) else Check.EXACT
    for slot in operation.with_role(Role.INPUT, Role.OUTPUT, Role.LENGTH, Role.VARIABLE):
        checks[slot] = Check.AT_MOST if is_encoder else Check.EXACT
    return checks
