"""What all the ways of making a program plainer have in common."""

from collections.abc import Mapping, Sequence

from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.execution.observations import Ending
from ocelot_lsp.library.program import Program

Wanted = tuple[Program, int]  # with the goals that its last call has to reach


def with_sound_attempts(
    executor: Executor, programs: Sequence[Program], attempts: Mapping[int, Program], goals: Sequence[int]
) -> list[Program]:
    """Put each attempt in the place of its program, if it is sound and its last call still reaches that one's goals."""
    completed = executor.complete(list(attempts.values()))
    runs, result = executor.observe([program for program, _ in completed]), list(programs)
    for (at, attempt), (_, ending), run in zip(attempts.items(), completed, runs, strict=True):
        if ending is Ending.RETURNED and not goals[at] & ~run.steps[len(attempt) - 1].goals:
            result[at] = attempt
    return result
