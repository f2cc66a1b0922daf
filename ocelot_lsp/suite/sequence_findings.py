"""Faults that an API model's own calls lead to. Its states are real, so only its arguments can be illegal."""

from itertools import product

from ocelot_lsp.frontend.goals import GoalKind
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.harness.outcome import ExitKind, Fault, Outcome
from ocelot_lsp.harness.sequence_code import PlayedCall, SequencePart
from ocelot_lsp.inputs.api_model import ArgumentSource, OperationRole
from ocelot_lsp.inputs.sequence_layout import PREAMBLE
from ocelot_lsp.inputs.slots import Input
from ocelot_lsp.suite.assertions import is_precondition
from ocelot_lsp.suite.cases import Case
from ocelot_lsp.suite.findings import CrashTriage, Finding
from ocelot_lsp.suite.legality import CALLERS_MAY_PREVENT, Judgement, has_only_known_callers
from ocelot_lsp.suite.sequences import simplify_sequence
from ocelot_lsp.suite.shrinker import Shrinker

_LEFT_TO_PLAIN_INPUTS = (Fault.OTHER, Fault.NULL, Fault.HANG, Fault.SIGN_SHIFT, Fault.CONVERSION)


class SequenceTriage(CrashTriage):
    def shrink(self, shrinker: Shrinker) -> None:
        assert self.runner.api_model
        simplify_sequence(shrinker, self.runner.api_model)

    def more_seeds(self, start: Input) -> list[Input]:
        """Return the smallest objects, and each call once with numbers just below their sizes."""
        assert self.scope.api_model
        slots, preamble, seeds = start.layout.slots, start.layout.regions[PREAMBLE], []
        numbers = [at for at, slot in enumerate(slots) if slot.steps[1] == "numbers" and slot.element < 2]
        calls = [at for at in preamble.slots if slots[at].steps[:2] == (1, "call")]
        for size, call in product(
            (2, 1, 3), range(len(self.scope.api_model.having(OperationRole.CHANGES)) * preamble.least)
        ):
            first_step = preamble.slots[: preamble.per_element]
            values = {at: size if at in first_step else size - 1 for at in numbers}
            seeds.append(start.changed(values | {preamble.length: 2, calls[0]: call}))
        return seeds

    def summary(self, given: Input) -> str:
        calls = self.runner.calls_of(given, None)[1]
        return "; ".join(
            _spelled(call)
            for call in calls
            if call.part in (SequencePart.PREAMBLE, SequencePart.BODY) or not call.is_done
        )

    def failing_case(self, given: Input) -> Case:
        calls = self.runner.calls_of(given, None)[1]
        return Case({}, Outcome(ExitKind.RETURNED), 0, (), (), frozenset(), frozenset(), (), calls=calls)

    def is_legal(self, given: Input) -> bool:
        """Say whether a program could make these calls.

        A negative size or count builds no object that a program has.
        """
        made = (call for call in self.runner.calls_of(given, None)[1] if call.operation.role is OperationRole.MAKES)
        return not any(not isinstance(value, bytes) and value < 0 for call in made for value in call.values)

    def judged(self, given: Input, outcome: Outcome) -> Finding | None:
        blame, case, api_model = outcome.blame, self.failing_case(given), self.scope.api_model
        if not (blame and api_model and self.is_legal(given)) or blame.fault in _LEFT_TO_PLAIN_INPUTS:
            return None
        if blame.fault is Fault.LEAK:
            fault, line = Fault.LEAK, self.line_among(self.runner.lines_in_fast([blame.site - 1]))
            is_own = api_model.having(OperationRole.RELEASES) and (
                self._holds(line) or api_model.target.role is OperationRole.RELEASES
            )
            return Finding(fault, line, self.summary(given), Judgement(), case) if is_own else None
        replayed, places, _ = self.runner.strict.replay_with_trace(given)
        fault, line = replayed.blame.fault if replayed.blame else Fault.OTHER, self.line_among(places)
        if fault in _LEFT_TO_PLAIN_INPUTS or case.calls[-1].operation != api_model.target:
            return None
        if fault is Fault.ASSERTION and is_precondition(self.scope, line):
            return None
        is_of_lifetime = fault in (Fault.USE_AFTER_FREE, Fault.DOUBLE_FREE)
        if not is_of_lifetime and has_only_known_callers(self.scope):
            return Finding(fault, line, self.summary(given), CALLERS_MAY_PREVENT, None)
        if is_of_lifetime or fault is Fault.ASSERTION or self._checks_numbers():
            return Finding(fault, line, self.summary(given), Judgement(), case)
        return Finding(
            fault, line, self.summary(given), Judgement("it checks nothing, so its callers may have to"), None
        )

    def _holds(self, line: int) -> bool:
        body, line_of = self.scope.function.body, self.scope.unit.preprocessed.line_of
        return line_of(body.start) <= line <= line_of(body.end)

    def _checks_numbers(self) -> bool:
        unit = self.scope.unit
        functions = (unit.functions[name] for name in unit.reach([self.scope.function.name]) if name in unit.functions)
        subjects = (goal.subject for each in functions for goal in each.goals if goal.kind is GoalKind.TRUE)
        comparisons = (node for node in subjects if node.is_comparison and node.children[0].type.is_number)
        return any(node.name not in ("==", "!=") or node.children[1].kind is not Is.CONSTANT for node in comparisons)


def _spelled(call: PlayedCall) -> str:
    """Spell a call, with the objects called object1, object2 and so on."""
    parts = []
    for argument, value in zip(call.operation.arguments, call.values, strict=True):
        if argument.source in (ArgumentSource.OUTPUT, ArgumentSource.BUFFER):
            parts.append(argument.name)
        elif argument.source in (ArgumentSource.OBJECT, ArgumentSource.STORAGE):
            parts.append(f"object{value!r}" if value else "NULL")
        else:
            parts.append(f'"{repr(value)[2:-1]}"' if isinstance(value, bytes) else repr(value))
    is_result = call.made and not call.operation.taking(ArgumentSource.STORAGE)
    text = f"{call.operation.name}({', '.join(parts)})"
    return f"object{call.made} = {text}" if is_result else text
