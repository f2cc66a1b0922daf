"""Replays a sequence of calls in both versions, and finds the first call whose result differs."""

from collections.abc import Iterator

from ocelot_lsp.comparison.endings import ending_in_words, fault_line, is_fault, says_something
from ocelot_lsp.comparison.pairing import Pairing
from ocelot_lsp.comparison.spelling import spelled_number, spelled_sequence, spelled_text
from ocelot_lsp.comparison.versions import Difference, Version
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.harness.outcome import Outcome
from ocelot_lsp.harness.sequence_code import PlayedCall
from ocelot_lsp.inputs.api_model import ArgumentSource
from ocelot_lsp.inputs.slots import Input

_VARIANTS = 3
_Played = tuple[Outcome, tuple[PlayedCall, ...]]


def confirmed_sequence(given: Input, pairing: Pairing, old: Version, new: Version) -> Difference | None:
    found: dict[tuple[object, ...], Difference | None] = {}
    for variant in range(_VARIANTS):
        played = old.runner.calls_of(pairing.for_old(given), variant), new.runner.calls_of(given, variant)
        if not (each := _first_difference(given, pairing, played, new)):
            return None
        found[each.call, each.place, each.old] = each  # the new result may vary, if the old one does not
    sides = (old, pairing.for_old(given)), (new, given)
    is_real = all(says_something(run[0], *side) for run, side in zip(played, sides, strict=True) if is_fault(run[0]))
    return next(iter(found.values())) if len(found) == 1 and is_real else None


def _first_difference(
    given: Input, pairing: Pairing, played: tuple[_Played, _Played], version: Version
) -> Difference | None:
    (was, before), (now, after) = played
    for at, (old, new) in enumerate(zip(before, after, strict=False)):
        if old.operation.name != new.operation.name or not (old.is_done or new.is_done):
            return None
        if old.is_done and new.is_done:
            pairs = zip(_results(old), _results(new), strict=True)
            found = next(((place, a, b) for (place, a), (_, b) in pairs if a != b), None)
        elif is_fault(now if old.is_done else was):
            found = "", _ending(old, was), _ending(new, now)
        else:
            return None
        if found:
            call, line = spelled_sequence((after if new.is_done else before)[: at + 1]), fault_line(now, version)
            line = 0 if new.is_done else line
            return Difference(new.operation.name, call, *found, given, pairing, not old.is_done, line, now.hits, at)
    return None


def _ending(call: PlayedCall, outcome: Outcome) -> str:
    return next(_results(call))[1] if call.is_done else ending_in_words(outcome)


def _results(call: PlayedCall) -> Iterator[tuple[str, str]]:
    """Yield the result and then the outputs, each with its name."""
    result = call.operation.signature.result
    if isinstance(call.result, bytes):
        yield "", spelled_text(call.result)
    elif result.kind is Kind.POINTER:
        yield "", "not NULL" if call.result or call.made else "NULL"
    else:
        yield "", "it returns" if call.result is None else spelled_number(call.result, result)
    for argument, value in zip(call.operation.arguments, call.values, strict=True):
        if argument.source is ArgumentSource.OUTPUT and not isinstance(value, bytes):
            yield f"*{argument.name}", spelled_number(value, argument.type.inner)
        elif argument.source is ArgumentSource.BUFFER and isinstance(value, bytes):
            is_text = argument.type.inner.key == "char"
            yield argument.name, spelled_text(value.partition(b"\0")[0] if is_text else value.rstrip(b"\0"))
