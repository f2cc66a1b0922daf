"""Runs of one input in the strict worker, which has the last word."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from ocelot_lsp.base.files import decode
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.harness.channel import Channel
from ocelot_lsp.harness.outcome import ExitKind, Outcome
from ocelot_lsp.harness.questions import Question, answers_in, asking
from ocelot_lsp.harness.snapshot import PAGE, EntryKind, LogEntry, MemorySnapshot, Span
from ocelot_lsp.harness.unions import without_suspect_pointers
from ocelot_lsp.inputs.slots import Home, Input

_REPLAY_WORK = 100_000
VARIANTS_WHEN_UNSTABLE = 12  # a coin flip passes for stable once in 2,000 times


class Replays:
    def __init__(self, channel: Channel, function: Function, worker: Path | None = None) -> None:
        self._channel = channel
        self._function = function
        self._program = channel.program
        self._worker = worker or channel.program.strict
        self._view, self._names, self._ffi = channel.view, channel.names, channel.ffi

    def replay(self, given: Input) -> Outcome:
        """Run an input under the sanitizers, in varied surroundings. The hits are those that every variant made."""
        outcomes: list[Outcome] = []
        for variant in self.variants(2, wary_of_producers=False):
            self.begin(given, variant, pause=False)
            outcomes.append(self._channel.outcome(0))
            if not outcomes[-1].ending.is_clean:
                return outcomes[-1]
        if len(outcomes) == 2 and outcomes[0].hits != outcomes[1].hits:
            self.begin(given, 2, pause=False)
            outcomes.append(self._channel.outcome(0))
        outcome = self.agreed(outcomes)
        for twin in without_suspect_pointers(given, self._function.all_goals, outcome.hits):
            self.begin(twin, 0, pause=False)
            if self._channel.outcome(0).ending.is_clean and self._channel.outcome(0).hits != outcomes[0].hits:
                return replace(outcome, ending=ExitKind.UNSTABLE)
        return outcome

    def replay_with_trace(self, given: Input) -> tuple[Outcome, list[tuple[str, int]], frozenset[int]]:
        """Replay an input once.

        Return its outcome, the files and lines that led to its fault, and the regions that it freed.
        """
        self._view.frames[0] = 0
        self.begin(given, 0, pause=False)
        regions = (index for index in given.active() if not given.layout.regions[index].producer)
        freed = frozenset(index for index in regions if self._view.snapshot.regions[index].freed)
        frames = list(takewhile(bool, self._view.frames))
        return self._channel.outcome(0), self._channel.lines_at(self._worker, frames), freed

    def left_after_release(self, given: Input) -> list[int] | None:
        """Return the sizes of the call's blocks that outlive its made objects. None if releasing those goes wrong."""
        self.begin(given, 0, pause=False)
        blocks = self._view.snapshot.blocks[0 : self._view.snapshot.block_count]
        return [block.size for block in blocks if not block.freed] if self._channel.outcome(0).ending.is_clean else None

    def taken_along(self, given: Input) -> set[int]:
        """After `left_after_release`, return the input's objects that went with another, or that the call freed."""
        spans, regions = self._view.snapshot.regions, given.layout.regions
        made = {index for index in given.active() if regions[index].producer and not spans[index].was_released}
        return made | {index for index in given.active() if regions[index].home is Home.FRESH and spans[index].freed}

    def answers(
        self, given: Input, questions: Sequence[Question], variant: int, *, skips_call: bool = False
    ) -> dict[Question, int | bytes]:
        """Return what printers and getters say after the call, or instead of it. There is nothing if they go wrong."""
        if not questions:
            return {}
        with asking(self._channel, questions):
            self._view.skips_call = skips_call
            self.begin(given, variant, pause=False)
            self._view.skips_call = False
        return answers_in(self._channel, questions) if self._channel.outcome(0).ending is ExitKind.RETURNED else {}

    def can_release(self, given: Input, release: Question) -> bool:
        """Say whether all goes well if this call of a destructor comes before those for the input's own objects."""
        with asking(self._channel, [release]):
            self.begin(given, 0, pause=False)
        snapshot = self._view.snapshot
        fresh = (index for index in given.active() if not given.layout.regions[index].producer)
        return self._channel.outcome(0).ending is ExitKind.RETURNED and not any(
            snapshot.regions[index].freed for index in fresh
        )

    def variants(self, least: int, *, wary_of_producers: bool = True) -> Iterator[int]:
        """Variants to replay in: more of them once a replay has read the clock or drawn a random number.

        A constructor that seeds a hash does so for every input, and seldom changes a result.
        """
        yield from range(least)
        if self._view.snapshot.unstable_calls > (0 if wary_of_producers else self._view.snapshot.unstable_in_making):
            yield from range(least, VARIANTS_WHEN_UNSTABLE)

    def agreed(self, outcomes: Sequence[Outcome]) -> Outcome:
        first, hits = outcomes[0], outcomes[0].hits
        for outcome in outcomes:
            hits &= outcome.hits
        # The even variants differ only in the fill of uninitialised memory, unless the clock or chance is involved.
        wanders = (
            any(outcome.hits != first.hits for outcome in outcomes[::2]) and not self._view.snapshot.unstable_calls
        )
        if wanders or not all(outcome.ends_like(first) for outcome in outcomes):
            return replace(first, ending=ExitKind.UNSTABLE)
        return replace(first, hits=hits)

    @contextmanager
    def watch(
        self, given: Input, variant: int, rounding: int = 0, *, only_fill: bool = False
    ) -> Iterator[tuple[Outcome, MemorySnapshot | None]]:
        """Replay, and look at the memory that the call left. There is none to see after a bad ending.

        With a `rounding` of 1 or -1, floating-point results are rounded up or down.
        """
        self._view.only_fill = only_fill
        paused = self.begin(given, variant, pause=True, rounding=rounding)
        self._view.only_fill = False
        outcome = self._channel.outcome(0)
        yield outcome, self._snapshot(given) if paused else None
        if paused:
            self._channel.ask(self._worker, given.layout, self._names.OC_RELEASE)

    def logged(self, given: Input) -> MemorySnapshot:
        """Replay an input for its log, which is there even after a bad ending. The memory cannot be read."""
        with self.watch(given, 0) as (_, snapshot):
            return snapshot or self._snapshot(given)

    def begin(self, given: Input, variant: int, *, pause: bool, rounding: int = 0) -> bool:
        self._channel.put([given])
        self._view.variant, self._view.careful, self._view.rounding = variant, pause, rounding
        self._view.work += _REPLAY_WORK
        answer = self._channel.ask(self._worker, given.layout, self._names.OC_REPLAY)
        if answer is None:
            self._view.outcomes[0].ending = ExitKind.CRASHED
        return bool(answer == self._names.OC_PAUSED)

    def _snapshot(self, given: Input) -> MemorySnapshot:
        snapshot, symbols = self._view.snapshot, self._program.driver.symbols

        def peek(address: int) -> bytes | None:
            self._view.address = address
            answered = self._channel.ask(self._worker, given.layout, self._names.OC_PEEK)
            return bytes(self._ffi.buffer(self._view.page)) if answered and self._view.count == PAGE else None

        return MemorySnapshot(
            peek,
            regions={index: _span(snapshot.regions[index]) for index in given.active()},
            blocks=[_span(snapshot.blocks[index]) for index in range(snapshot.block_count)],
            symbols={
                snapshot.symbols[symbols[name]]: name
                for name in given.layout.symbols
                if symbols[name] < len(snapshot.symbols)
            },
            printed=(_span(snapshot.printed[0]), _span(snapshot.printed[1])),
            stack=range(snapshot.stack_low, snapshot.stack_high),
            error=snapshot.error,
            log=[self._entry(raw) for raw in snapshot.entries[0 : snapshot.entry_count]],
            call_count=snapshot.call_count,
            was_left=bool(snapshot.was_left),
            jump_buffer=snapshot.jump_buffer,
        )

    def _entry(self, raw: Any) -> LogEntry:
        label = decode(self._ffi.string(raw.label))
        return LogEntry(EntryKind(raw.kind), label, raw.word, self._ffi.buffer(raw.bytes)[: raw.size])


def _span(raw: Any) -> Span:
    return Span(raw.address, raw.size, bool(raw.freed), raw.before, raw.text, raw.text_size)
