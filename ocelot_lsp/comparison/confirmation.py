"""Replays one call in both versions under the sanitizers, and says what a test could see to differ."""

import errno
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ocelot_lsp.comparison.calls_out import (
    CallOut,
    Reads,
    agreed_calls,
    calls_out,
    first_different_call,
    have_same_registers,
    register_reads,
)
from ocelot_lsp.comparison.endings import ending_in_words, fault_line, is_fault, says_something
from ocelot_lsp.comparison.pairing import Pairing
from ocelot_lsp.comparison.readings import LIFE, NEW_BLOCK, Reader, Reading, Seen
from ocelot_lsp.comparison.spelling import InputSpeller, spelled_text
from ocelot_lsp.comparison.versions import Difference, Version
from ocelot_lsp.harness.outcome import ExitKind, Outcome
from ocelot_lsp.harness.replays import Replays
from ocelot_lsp.harness.snapshot import EntryKind
from ocelot_lsp.inputs.scope import RESULT
from ocelot_lsp.inputs.slots import Home, Input, Layout
from ocelot_lsp.inputs.values import Object, objects_of
from ocelot_lsp.suite.cases import Where
from ocelot_lsp.suite.observe import passed_objects
from ocelot_lsp.suite.success import without_failing_allocation

_VARIANTS = 3
_FILLED = 2  # a variant in which uninitialised memory is not zero
_UNSTEADY = Seen(object(), "a value that varies from run to run, as uninitialised memory does")
_OUTSIDE = -1  # in place of a region, for errno and what is printed


@dataclass(frozen=True)
class _Run:
    outcome: Outcome
    was_left: bool = False
    before: Reading = field(default_factory=dict)
    after: Reading = field(default_factory=dict)
    calls: list[CallOut] | None = None
    allocations: tuple[int, ...] = ()
    replies: Counter[str] = field(default_factory=Counter)  # how many each stub gave
    objects: dict[int, Object] = field(default_factory=dict)
    reads: Reads = field(default_factory=dict)


def confirmed_call(
    given: Input, pairing: Pairing, old: Version, new: Version, *, is_suspect: bool
) -> Difference | None:
    """`given` is in the new version's layout. It is suspect if its digests differ."""
    files = [os.fsencode(each.project.source.name) for each in (old, new)]
    sides = (old, pairing.for_old(given)), (new, given)
    runs = [_replayed(version, own, version.runner.strict, 0, files) for version, own in sides]
    if not _first_difference(runs[0], runs[1], pairing, new) and not (
        is_suspect
        and _first_difference(runs[0], _replayed(new, given, new.runner.strict, _FILLED, files), pairing, new)
    ):
        return None
    if not all(says_something(run.outcome, *side) for run, side in zip(runs, sides, strict=True)):
        return None
    if twin := without_failing_allocation(given):  # the same allocation has to fail in both
        twins = (old, pairing.for_old(twin)), (new, twin)
        one, other = (_replayed(side, own, side.runner.strict, 0, files) for side, own in twins)
        if one.allocations != other.allocations or is_fault(one.outcome) or is_fault(other.outcome):
            return None
    before, after = (_steady(run, *side, files) for run, side in zip(runs, sides, strict=True))
    if not (before and after and (found := _first_difference(before, after, pairing, new))):
        return None
    (owner, own), run = (sides[0], before) if pairing.has_inputs_of_old_alone else (sides[1], after)
    objects = run.objects or objects_of(own, owner.runner.initial(own.layout), lambda _: True)
    called = before.replies | after.replies if before.objects and after.objects else None
    speller = InputSpeller(own, objects, owner.plan.scope, called)
    place, was, now = found

    def said(value: str | Where) -> str:
        if isinstance(value, Where):
            return speller.pointer_to(value)
        return re.sub(r"&#(\d+)\[(\d+)\]", lambda at: speller.pointer_to(Where(int(at[1]), (int(at[2]),))), value)

    if isinstance(place, Where):
        place = str(place.steps[0]) if place.region == _OUTSIDE else speller.place(place)
    name, line = new.plan.scope.function.name, fault_line(after.outcome, new)
    is_mended = is_fault(before.outcome)
    return Difference(
        name, speller.call, place, said(was), said(now), given, pairing, is_mended, line, after.outcome.hits
    )


def _replayed(version: Version, given: Input, strict: Replays, variant: int, files: Sequence[bytes]) -> _Run:
    with strict.watch(given, variant) as (outcome, snapshot):
        if not snapshot or outcome.ending is not ExitKind.RETURNED:
            return _Run(outcome)
        reader, views = Reader(given, snapshot), given.layout.views
        after = reader.after()
        if views and views.has_errno:
            after[Where(_OUTSIDE, ("errno",))] = Seen(
                snapshot.error, errno.errorcode.get(snapshot.error, str(snapshot.error))
            )
        for name, span in zip(("stdout", "stderr"), snapshot.printed, strict=True):
            after[Where(_OUTSIDE, (name,))] = Seen(text := snapshot.text_of(span), spelled_text(text))
        for where, seen in list(after.items()):
            if isinstance(seen.key, bytes) and any(file in seen.key for file in files):
                del after[where]
        called = Counter(entry.label for entry in snapshot.log if entry.kind is EntryKind.CALL)
        return _Run(
            outcome,
            snapshot.was_left,
            reader.before(),
            after,
            calls_out(snapshot, given, version, files),
            tuple(block.size for block in snapshot.blocks),
            Counter({stub.state: called[name] for name, stub in version.rules.stubs.items()}),
            passed_objects(given, version.runner, snapshot),
            register_reads(snapshot, given, version),
        )


def _steady(first: _Run, version: Version, given: Input, files: Sequence[bytes]) -> _Run | None:
    """Replay in other surroundings, and mark what they change. Return None if they change how the run ends."""
    replayers = list(version.runner.replayers(_VARIANTS))[1:]
    runs = [first, *(_replayed(version, given, strict, variant, files) for strict, variant in replayers)]
    if not all(run.outcome.ends_like(first.outcome) for run in runs):
        return None
    after = {
        where: seen if all(where in run.after and run.after[where].key == seen.key for run in runs) else _UNSTEADY
        for where, seen in first.after.items()
    }
    threads = {"pthread_create", "thrd_create"}.intersection(version.plan.scope.externals)
    return replace(first, after=after, calls=None if threads else agreed_calls([run.calls or [] for run in runs]))


def _first_difference(
    old: _Run, new: _Run, pairing: Pairing, version: Version
) -> tuple[Where | str, Where | str, Where | str] | None:
    """Return a place, and what each version has there."""
    if (is_fault(old.outcome) and is_fault(new.outcome)) or not have_same_registers(old.reads, new.reads):
        return None
    if not old.outcome.ends_like(new.outcome) or old.was_left != new.was_left:
        return "", _ending(old), _ending(new)
    if any(
        new.before.get(where, seen).key != seen.key for where, seen in old.before.items() if _is_made(where, pairing)
    ):
        return None  # the calls that made the input differ already
    before, after = _with_untouched(old, new, pairing.old), _with_untouched(new, old, pairing.new)
    moved = _moved_regions(before, after)
    for where, seen in before.items():
        now = after.get(where)
        if not now or now.key == seen.key or seen is _UNSTEADY or (now is _UNSTEADY and seen.is_spare):
            continue
        is_chance = now is _UNSTEADY and version.runner.elsewhere
        if not (is_chance or moved & {each.region for each in (where, seen.key, now.key) if isinstance(each, Where)}):
            return where, seen.text, now.text
    return first_different_call(old.calls, new.calls) if old.calls is not None and new.calls is not None else None


def _is_made(where: Where, pairing: Pairing) -> bool:
    return where.region in pairing.new.setups or bool(pairing.new.regions[where.region].producer)


def _with_untouched(run: _Run, other: _Run, layout: Layout) -> Reading:
    """Add the variables that only the other version uses. This one leaves them as they were."""
    unused = {where: seen for where, seen in other.before.items() if layout.regions[where.region].home is Home.FRESH}
    present = {where.region for where in (*run.before, *run.after)}
    return run.after | {where: seen for where, seen in unused.items() if where.region not in present}


def _moved_regions(old: Reading, new: Reading) -> set[int]:
    """Return the regions that one version still points to, where the other has moved them to a new block."""
    found = set()
    for one, other in (old, new), (new, old):
        for where, seen in one.items():
            if isinstance(seen.key, Where) and where in other and other[where].key == NEW_BLOCK:
                life = other.get(Where(seen.key.region, (LIFE,)))
                found |= {seen.key.region} if life and life.key else set()
    return found


def _ending(run: _Run) -> str | Where:
    results = [seen for where, seen in run.after.items() if where.region == 0 and where.steps[1:] == (RESULT,)]
    if results and not run.was_left:
        return results[-1].text
    return ending_in_words(run.outcome, was_left=run.was_left)
