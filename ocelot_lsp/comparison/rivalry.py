"""The two versions climb side by side, and each runs every input that the other tries."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain

from ocelot_lsp.comparison.confirmation import confirmed_call
from ocelot_lsp.comparison.pairing import Pairing
from ocelot_lsp.comparison.sequence_confirmation import confirmed_sequence
from ocelot_lsp.comparison.shrinking import Symptom, smallest, symptom_of
from ocelot_lsp.comparison.versions import Difference, Version
from ocelot_lsp.harness.digests import Digests
from ocelot_lsp.harness.outcome import GoalSet
from ocelot_lsp.inputs.slots import Complexity, Input

_TURN_WORK = 1_000_000
_SEED_WORK = 30_000_000
_SLOWDOWN = 8  # times the leader's work, after which the follower leaves the rest of a batch
_MAX_REFUSALS = 10  # of one symptom, after which only a run that did something new is replayed for it
_MAX_NOVEL_REFUSALS = 40


class Rivalry:
    """It ends with the first difference of the function's own. Others are noted on the way."""

    def __init__(self, old: Version, new: Version, aims: tuple[GoalSet, GoalSet], helper: Executor) -> None:
        """`aims` are the goals of each version's changed code. The `helper` drives the old version."""
        self.old = old
        self.new = new
        self.found: Difference | None = None
        self.others: dict[tuple[str, bool], Difference] = {}  # by function, and whether it is mended
        self.tried = 0
        self.novel: list[Input] = []  # of the pairing that was last searched
        self._aims = aims
        self._helper = helper
        self._refusals = Counter[Symptom]()
        self._refused: set[tuple[Symptom, int, int]] = set()
        self._settled: set[Symptom] = set()

    @property
    def work(self) -> int:
        return self.old.runner.work + self.new.runner.work

    @property
    def reached(self) -> tuple[GoalSet, GoalSet]:
        return self.old.runner.digester.reached, self.new.runner.digester.reached

    def start_afresh(self) -> None:
        """Forget what holds only for the pairing that was last searched."""
        self.novel = []
        self._refusals.clear()

    def try_inputs(self, inputs: Iterable[Input], pairing: Pairing) -> None:
        pending, size = list(inputs), self.new.runner.digester.capacity(pairing.new)
        for batch in (pending[at : at + size] for at in range(0, len(pending), size) if not self.found):
            vectors = b"".join(each.words.tobytes() for each in batch)
            old = self.old.runner.digester.follow(pairing.old, vectors, len(batch), _SEED_WORK, learn=True)
            new = self.new.runner.digester.follow(pairing.new, vectors, len(batch), _SEED_WORK, learn=True)
            self._compare(vectors, old, new, pairing)

    def take_turn(self, pairing: Pairing, *, old_leads: bool, plain: bool, complexity: Complexity) -> None:
        """The new version always leads. The old one may lead too."""
        for version, aims, reached in zip((self.old, self.new), self._aims, self.reached, strict=True):
            every = (1 << len(version.plan.scope.function.all_goals)) - 1
            version.runner.want(every & (aims | ~reached), 0)
        old, new, patience = self.old.runner.digester, self.new.runner.digester, _SLOWDOWN * _TURN_WORK
        lead = partial(old.lead, pairing.old, _TURN_WORK, plain=plain, complexity=complexity)
        leading = self._helper.submit(lead) if old_leads else None
        of_new, new_led = new.lead(pairing.new, _TURN_WORK, plain=plain, complexity=complexity)
        following = self._helper.submit(old.follow, pairing.old, of_new, len(new_led), patience, learn=True)
        turns = []
        if leading:
            of_old, old_led = leading.result()
            turns.append((of_old, old_led, new.follow(pairing.new, of_old, len(old_led), patience, learn=True)))
        for turn in (of_new, following.result(), new_led), *turns:
            self._compare(*turn, pairing)

    def replay(self, inputs: Sequence[Input], pairing: Pairing) -> None:
        """Compare inputs whose digests agree. A replay also sees stack overruns, and variables of one version alone."""
        for given in inputs:
            if not self.found and (difference := self._confirmed(given, pairing, is_suspect=False)):
                self._note(difference)

    def _compare(self, vectors: bytes, old: Digests, new: Digests, pairing: Pairing) -> None:
        size, count = 8 * len(pairing.new.slots), min(len(old), len(new))

        def input_at(index: int) -> Input:
            return Input(pairing.new, array("Q", vectors[index * size : (index + 1) * size]))

        self.tried += count
        self.novel += (input_at(index) for index in sorted({*chain(old.novel(), new.novel())}) if index < count)
        for index in old.differing_from(new):
            before, after = old[index], new[index]
            if self.found or not (symptom := symptom_of(before, after)) or symptom in self._settled:
                continue
            case, refusals = (symptom, before.trail, after.trail), self._refusals[symptom]
            is_novel = before.is_novel or after.is_novel
            is_due = refusals < _MAX_REFUSALS // 2 or (refusals < _MAX_REFUSALS and case not in self._refused)
            if is_due or (is_novel and refusals < _MAX_NOVEL_REFUSALS):
                self._refused.add(case)
                self._examine(input_at(index), symptom, pairing)

    def _examine(self, given: Input, symptom: Symptom, pairing: Pairing) -> None:
        if not (first := self._confirmed(given, pairing)):
            self._refusals[symptom] += 1
            return
        small = self._confirmed(smallest(given, symptom, pairing, self.old.runner, self.new.runner), pairing)
        self._note(small if small and (small.function, small.is_mended) == (first.function, first.is_mended) else first)
        self._settled.add(symptom)

    def _confirmed(self, given: Input, pairing: Pairing, *, is_suspect: bool = True) -> Difference | None:
        if self.new.runner.api_model:
            return confirmed_sequence(given, pairing, self.old, self.new)
        return confirmed_call(given, pairing, self.old, self.new, is_suspect=is_suspect)

    def _note(self, difference: Difference) -> None:
        if difference.function == self.new.plan.scope.function.name and not difference.is_mended:
            self.found = difference
        else:
            self.others.setdefault((difference.function, difference.is_mended), difference)
