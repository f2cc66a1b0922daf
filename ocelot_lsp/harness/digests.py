"""Batches of runs that are known only by their digests, which two versions of a function can be compared by."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ocelot_lsp.harness.channel import Channel
from ocelot_lsp.harness.outcome import ExitKind, GoalSet
from ocelot_lsp.inputs.slots import Complexity, Layout

_WORDS = 6  # of a `struct oc_digest`
_COMPARED = 4  # the first of them


class Digest(NamedTuple):
    ending: ExitKind
    # For a call: the result, the memory, and the calls and text that leave. For a sequence: the results of the calls
    # before the target's, of that one, and of those after it.
    parts: tuple[int, ...]
    trail: int
    is_novel: bool  # no earlier run has taken some branch so many times


@dataclass(frozen=True)
class Digests:
    words: "array[int]"

    def __len__(self) -> int:
        return len(self.words) // _WORDS

    def __getitem__(self, index: int) -> Digest:
        ending, *parts, trail, is_novel = self.words[index * _WORDS : (index + 1) * _WORDS]
        return Digest(ExitKind(ending), tuple(parts), trail, bool(is_novel))

    def differing_from(self, other: "Digests") -> list[int]:
        end, found = min(len(self.words), len(other.words)), set[int]()
        for column in range(_COMPARED):
            own, others = self.words[column:end:_WORDS], other.words[column:end:_WORDS]
            if own != others:
                found.update(index for index, word in enumerate(own) if word != others[index])
        return sorted(found)

    def novel(self) -> Iterator[int]:
        column = self.words[_WORDS - 1 :: _WORDS]
        return (index for index, is_novel in enumerate(column if 1 in column else ()) if is_novel)


class Digester:
    """Inputs come and go as the bytes of their words, one after the other."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._view, self._names, self._ffi = channel.view, channel.names, channel.ffi

    @property
    def reached(self) -> GoalSet:
        """The goals of the clean runs that the climber has learnt from."""
        return int.from_bytes(self._ffi.buffer(self._view.reached), "little")

    def capacity(self, layout: Layout) -> int:
        return int(min(self._names.OC_MAX_DIGESTS, self._names.OC_VECTOR_WORDS // max(len(layout.slots), 1)))

    def lead(self, layout: Layout, work: int, *, plain: bool, complexity: Complexity) -> tuple[bytes, Digests]:
        """Climb towards the wanted goals, even after they are hit. Return each input that was tried."""
        view = self._view
        view.count, view.plain, view.complexity = self.capacity(layout), plain, complexity
        view.evaluation_limit = view.evaluations + 4 * view.count
        digests = self._ask(layout, self._names.OC_LEAD, work)
        return self._ffi.buffer(view.vectors, 8 * len(layout.slots) * len(digests))[:], digests

    def follow(self, layout: Layout, vectors: bytes, count: int, work: int, *, learn: bool) -> Digests:
        """Run at most `capacity` inputs, as far as the work allows."""
        self._ffi.memmove(self._view.vectors, vectors, len(vectors))
        self._view.count, self._view.learn = count, learn
        return self._ask(layout, self._names.OC_FOLLOW, work)

    def _ask(self, layout: Layout, command: int, work: int) -> Digests:
        view = self._view
        view.work_limit, view.ticks_left = view.work + work, 1 << 30
        count = view.digest_count if self._channel.ask(self._channel.program.fast, layout, command) else 0
        return Digests(array("Q", self._ffi.buffer(view.digests, 8 * _WORDS * count)[:]))
