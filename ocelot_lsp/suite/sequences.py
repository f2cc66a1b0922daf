"""Tests that are sequences of an API model's calls: making them short and plain, and reading their results."""

from collections.abc import Iterator, Sequence
from itertools import chain, product

from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.harness.outcome import ExitKind
from ocelot_lsp.harness.runner import Runner
from ocelot_lsp.harness.sequence_code import PlayedCall, SequencePart
from ocelot_lsp.inputs.api_model import ApiModel, ArgumentSource, Operation
from ocelot_lsp.inputs.scope import RESULT, FunctionScope
from ocelot_lsp.inputs.sequence_layout import PREAMBLE, SEQUEL
from ocelot_lsp.inputs.slots import Number, Role, Slot
from ocelot_lsp.inputs.usage import result_place
from ocelot_lsp.suite.assertions import changes_value
from ocelot_lsp.suite.cases import Case, Chosen, Expect, Observation, Where
from ocelot_lsp.suite.preferred_values import candidates
from ocelot_lsp.suite.shorten import shorten
from ocelot_lsp.suite.shrinker import Change, Shrinker

_ROUNDS = 3
_MAX_REPICKED = 8  # steps
_FLAG_WORDS = frozenset({"flags", "options", "opts", "mode"})
_SMALL = (2, 3, 1, 4, 0, 5, 6, 7, 8, -1)


def simplify_sequence(shrinker: Shrinker, api_model: ApiModel) -> None:
    slots, takes_flags = shrinker.slots, _takes_flags(api_model.operations[0])
    for _ in range(_ROUNDS):
        before = shrinker.best.words
        shorten(shrinker)
        shrinker.attempt([{shrinker.regions[SEQUEL].length: 0}])
        while shrinker.attempt(chain(_smaller_objects(shrinker), _with_other_picks(shrinker))):
            pass
        wanted = {
            slot: _preferred(slots[slot], shrinker, takes_flags=takes_flags)
            for slot in shrinker.active(Role.VALUE, Role.TEXT)
        }
        shrinker.attempt([{slot: wanted[slot] for slot in shrinker.active(Role.TEXT)}])  # equal texts change together
        for slot in shrinker.settle(wanted):
            shrinker.attempt({slot: value} for value in _alternatives(slots[slot], shrinker.best[slot], wanted[slot]))
        if shrinker.best.words == before:
            break


def _takes_flags(producer: Operation) -> bool:
    """Say whether a constructor's numbers are options, which are usually off, and not sizes."""
    numbers = producer.taking(ArgumentSource.NUMBER)
    return bool(numbers) and all(_FLAG_WORDS.intersection(words_in(each.name)) for each in numbers)


def _preferred(slot: Slot, shrinker: Shrinker, *, takes_flags: bool) -> Number:
    """Values that differ from step to step show which of them a result came from."""
    field, index = slot.steps[1], int(slot.steps[2])
    if field == "texts":
        return 0 if index % 8 else ord("a") + index // 8
    if field in ("call", "picks"):
        return 0
    needed = shrinker.regions[PREAMBLE].least
    is_producer = slot.element < needed if slot.region == PREAMBLE else not (slot.region or needed)
    if is_producer:
        value = 0 if takes_flags else 2 + index
    else:
        value = slot.element + index if slot.region else 7 + index
    return float(value) + 0.5 if slot.is_float else value


def _alternatives(slot: Slot, current: Number, wanted: Number) -> list[Number]:
    if slot.steps[1] in ("call", "picks"):
        return list(range(int(current)))
    if slot.steps[1] == "numbers" and current in _SMALL:
        return list(_SMALL[: _SMALL.index(int(current))])
    return [*(_SMALL if slot.steps[1] == "numbers" else ()), *candidates(slot, current, wanted, set())]


def _smaller_objects(shrinker: Shrinker) -> Iterator[Change]:
    """Filling an object takes as many steps as it has room, so the two can only shrink together."""
    region, best = shrinker.regions[PREAMBLE], shrinker.best
    count = best.count(region)
    numbers = [slot for slot in region.run[: region.per_element] if shrinker.slots[slot].steps[1] == "numbers"]
    for slot in (slot for slot in numbers if abs(best[slot]) > 2):
        for size in 2, 3:
            if size < abs(best[slot]):
                yield from ({slot: size, region.length: fewer} for fewer in range(region.least, count))


def _with_other_picks(shrinker: Shrinker) -> Iterator[Change]:
    """Yield changes of the objects that the target picks.

    Without a step that makes an object, the target has to pick from fewer.
    """
    region, best = shrinker.regions[PREAMBLE], shrinker.best
    count, per = best.count(region), region.per_element
    picks = [slot for slot in shrinker.regions[0].slots if shrinker.slots[slot].steps[1] == "picks"]
    for at in range(count if 1 < count <= _MAX_REPICKED else 0):
        shifted = {to: best[to + per] for to in region.run[at * per : (count - 1) * per]} | {region.length: count - 1}
        for values in product(*([best[slot]] if best[slot] > 3 else range(3) for slot in picks)):
            yield shifted | dict(zip(picks, values, strict=True))


def observe_sequence(chosen: Chosen, scope: FunctionScope, runner: Runner, mutants: int) -> Case | None:
    """Return the case for a sequence, or None unless the replays agree on every result that the test would assert."""
    readings = [runner.calls_of(chosen.input, variant) for variant in range(3)]
    if runner.elsewhere:
        readings.append(runner.calls_of(chosen.input, 0, runner.elsewhere))
    outcome, calls = runner.strict.agreed([outcome for outcome, _ in readings]), readings[0][1]
    asserted = {
        repr([call for call in own if call.part in (SequencePart.BODY, SequencePart.OBSERVING)]) for _, own in readings
    }
    if outcome.ending is not ExitKind.RETURNED or len(asserted) > 1:
        return None
    body, result = next(call for call in calls if call.part is SequencePart.BODY), scope.function.signature.result
    constants, checks = scope.usage.constants_into(result_place(scope.function.name)), []
    if result.is_number:
        checks = [Observation(Where(0, (0, RESULT)), Expect.NUMBER, body.result, result, constants)]
    elif result.kind is Kind.POINTER and not (body.result or body.made):
        checks = [Observation(Where(0, (0, RESULT)), Expect.NULL)]
    elif result.kind is Kind.POINTER:
        checks = [Observation(Where(0, (0, RESULT)), Expect.NOT_NULL)]
    if not _has_state_beyond_objects(calls, scope):
        calls = _without_unused_objects(calls)
    kills = runner.run([chosen.input], mutants=mutants)[0].kills
    return Case({}, outcome, chosen.purpose, tuple(checks), (), frozenset(), frozenset(), (), kills, calls=calls)


def _without_unused_objects(calls: Sequence[PlayedCall]) -> tuple[PlayedCall, ...]:
    """Leave out the calls on objects that neither the target nor a call after it comes to see."""

    def objects_of(call: PlayedCall) -> set[int | float | bytes]:
        arguments = zip(call.operation.arguments, call.values, strict=True)
        return {call.made, *(value for argument, value in arguments if argument.source is ArgumentSource.OBJECT)} - {0}

    seen = [call for call in calls if call.part in (SequencePart.BODY, SequencePart.OBSERVING)]
    used = {each for call in seen for each in objects_of(call)}
    for _ in calls:
        used = used.union(*(objects_of(call) for call in calls if objects_of(call) & used))
    return tuple(call for call in calls if call in seen or objects_of(call) & used)


def _has_state_beyond_objects(calls: Sequence[PlayedCall], scope: FunctionScope) -> bool:
    before = scope.unit.reach(call.operation.name for call in calls if call.part is SequencePart.PREAMBLE)
    changes = (node for tree in scope.unit.trees(before) for node in tree.walk() if changes_value(node))
    return any(not node.type.const for node in scope.usage.nodes(Is.STATIC)) or any(
        node.children[0].without(Is.PARENS, Is.CAST, Is.MEMBER, Is.INDEX, Is.UNARY).kind is Is.GLOBAL
        for node in changes
    )
