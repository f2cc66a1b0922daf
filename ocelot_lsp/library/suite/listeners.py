"""Registers the callbacks that a test's last call would call, since they show what it has understood."""

from collections.abc import Sequence

from ocelot_lsp.library.execution.executor import Executor
from ocelot_lsp.library.execution.observations import Run
from ocelot_lsp.library.model.api import CALLS, Duty, Operation, Role
from ocelot_lsp.library.program import NO_LIMIT, Argument, Program, Step, arguments_of, objects_in, with_inserted
from ocelot_lsp.library.suite.rewriting import Wanted, with_sound_attempts

_MAX_TRIED = 24  # setters in one program
_MAX_KEPT = 2


def _listener_of(setter: Operation) -> str:
    """Return the callback that a function registers with an object, if it does nothing else."""
    roles = [each.role for each in setter.parameters]
    callback = setter.parameters[1].callback if roles == [Role.OBJECT, Role.CALLBACK] else None
    is_listener = callback and callback.duty is Duty.LISTEN and callback.type.inner.name == "void"
    return callback.name if callback and is_listener and setter.is_searched else ""


def with_listeners(executor: Executor, wanted: Sequence[Wanted]) -> list[Program]:
    """Return each program with a few more callbacks, if its last call then still reaches these goals."""
    api = executor.api
    setters = {name: at for at, each in reversed(list(enumerate(api.operations))) if (name := _listener_of(each))}
    programs = [program for program, _ in wanted]

    def registering(program: Program, names: Sequence[str]) -> Program:
        value = program[-1].values_used[0]
        kind = dict(objects_in(api, program)).get(value)
        steps = [
            Step(setters[name], (Argument.of(value), Argument()))
            for name in names
            if api.operations[setters[name]].parameters[0].object_type == kind
        ]
        return with_inserted(program, value.step + 1, steps[:_MAX_TRIED])

    def heard(program: Program, run: Run) -> list[str]:
        calls = run.steps[-1].sights.get(CALLS) if len(run.steps) == len(program) else None
        names = (line.partition(b" ")[0].decode() for line in reversed(calls.data.splitlines())) if calls else ()
        return [name for name in dict.fromkeys(names) if name in setters]

    places = [
        at
        for at, program in enumerate(programs)
        if setters and program[-1].values_used and program[-1].allowed == NO_LIMIT
        if any(arguments_of(api, program[-1:], Role.INPUT))
    ]
    trials = [registering(programs[at], list(setters)) for at in places]
    choices = {at: heard(trial, run) for at, trial, run in zip(places, trials, executor.observe(trials), strict=True)}
    for kept in range(_MAX_KEPT, 0, -1):  # one of them may lead the library another way
        attempts = {}
        for at, names in choices.items():
            present = {step.operation for step in programs[at]}
            if new := [name for name in names[:kept] if setters[name] not in present]:
                attempts[at] = registering(programs[at], new)
        programs = with_sound_attempts(executor, programs, attempts, [goals for _, goals in wanted])
        choices = {at: names for at, names in choices.items() if programs[at] != attempts.get(at)}
    return programs
