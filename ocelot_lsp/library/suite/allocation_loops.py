"""Turns a program in which one allocation fails into a test in which each fails in turn.

A test for one of them would break whenever the library came to allocate once more or once less.
"""

from collections.abc import Sequence
from dataclasses import replace

from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.execution.observations import Ending
from ocelot_lsp.library.model.api import RESULT
from ocelot_lsp.library.model.helper_operations import LIVE_ALLOCATIONS
from ocelot_lsp.library.program import NO_LIMIT, Program, Purpose, Step
from ocelot_lsp.library.suite.checks import observed
from ocelot_lsp.library.suite.scenario import Scenario, Sketch

_FIRST_BATCH = 8
_MAX_WORK = 150_000_000  # of all the runs of one test, which has to end within a framework's few seconds


def allowing(program: Program, count: int) -> Program:
    return (*program[:-1], program[-1]._replace(allowed=count))


def allocation_loops(executor: Executor, programs: Sequence[Program], suspects: list[Program]) -> list[Scenario]:
    """Return a scenario for each program that fails cleanly at every point. Those that do not join `suspects`."""
    distinct = dict.fromkeys(allowing(program, NO_LIMIT) for program in programs)
    return [loop for program in distinct if (loop := _loop(executor, program, suspects))]


def _loop(executor: Executor, program: Program, suspects: list[Program]) -> Scenario | None:
    anchor, goals, work, clean_ups, results = len(program) - 1, 0, 0, set(), set()
    count_blocks = Step(executor.api.index[LIVE_ALLOCATIONS], (), Purpose.CLEAN_UP)
    leftovers, start, is_done = set(), 0, False
    while not is_done:
        attempts = [allowing(program, count) for count in range(start, 2 * start + _FIRST_BATCH)]
        completed = executor.complete(attempts)
        runs = executor.observe([(*each, count_blocks) for each, _ in completed])
        for attempt, (whole, ending), run in zip(attempts, completed, runs, strict=True):
            if ending is not Ending.RETURNED or not run.is_sound or (work := work + run.work) > _MAX_WORK:
                suspects += [attempt] if ending.is_fault else []
                return None
            goals |= run.goals
            leftovers.add(run.steps[-1].sights[RESULT].number)
            if is_done := not run.steps[anchor].has_allocation_failed:
                break
            clean_ups.add(whole[len(program) :])
            results.add(run.steps[anchor].sights.get(RESULT))
        start += len(attempts)
    failing, passing = observed(executor, [Sketch(allowing(program, 0), anchor), Sketch(program, anchor)])
    if not (failing and passing) or len(clean_ups) != 1:
        return None
    checks = [{slot: check for slot, check in own.items() if slot == RESULT} for own in failing.checks]
    if len(results) > 1:  # the library gets round some of the failures
        checks[anchor] = {}
    passing = replace(
        passing, checks=tuple({slot: check for slot, check in own.items() if slot == RESULT} for own in passing.checks)
    )
    return replace(failing, checks=tuple(checks), otherwise=passing, more_goals=goals, counts_blocks=leftovers == {0})
