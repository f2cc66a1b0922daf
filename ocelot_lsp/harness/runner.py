"""Runs one target: quickly in the fast worker, and with the last word in the strict one."""

import math
import os
import tempfile
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from ocelot_lsp.base.errors import Untestable
from ocelot_lsp.base.observer import Observer, stop_if_cancelled
from ocelot_lsp.harness.build import Program
from ocelot_lsp.harness.lines import lines_at
from ocelot_lsp.harness.outcome import Blame, Ending, Fault, GoalSet, Outcome, members
from ocelot_lsp.harness.scripting import Call, call_of, script_key, write_module
from ocelot_lsp.harness.shared import SharedMemory
from ocelot_lsp.harness.sight import PAGE, Sight, Span
from ocelot_lsp.harness.tracing import write_invariants
from ocelot_lsp.harness.unions import without_suspect_pointers
from ocelot_lsp.harness.worker import Worker, WorkerDied
from ocelot_lsp.inputs.scene import Scene
from ocelot_lsp.inputs.slots import Home, Input, Layout, Oddness

_MOST_DEATHS = 20
_DEATH_WORK = 20_000_000  # so that code which keeps killing the worker soon uses up its budget
_REPLAY_WORK = 100_000
VARIANTS_WHEN_UNSTABLE = 12  # a coin flip passes for stable once in 2,000 times
MOST_CELLS = 62


class Cell(NamedTuple):
    """Bytes of a region that a test asserts."""

    region: int
    offset: int
    size: int
    tolerance: float = -1  # of a real, 0 or more


class Runner:
    def __init__(
        self,
        program: Program,
        scene: Scene,
        scratch: Path,
        *,
        seed: int,
        allowed_effects: int,
        observer: Observer,
        scripted: bool = False,
    ) -> None:
        """If `scripted`, its inputs are scripts of the scene's module."""
        function = scene.function
        self._scene = scene
        self._module = scene.module if scripted else None
        self._target = script_key(function.name) if scripted else function.name
        self._program = program
        self._function = function
        self._observer = observer
        self._folder = Path(tempfile.mkdtemp(dir=scratch))
        self._memory = SharedMemory()
        self._view, self._names, self._ffi = self._memory.view, self._memory.names, self._memory.ffi
        self._view.seed, self._view.allowed_effects, self._view.cell_count = seed, allowed_effects, -1
        self._workers: dict[Path, Worker] = {}
        self._loaded: set[Path] = set()
        self._layout: Layout | None = None
        self._initial: dict[Layout, Input] = {}
        self._deaths = 0
        self._hit_bytes = len(function.goals) // 8 + 1

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers.values():
            worker.close()
        self._memory.close()

    @property
    def work(self) -> int:
        """Done so far, in units of about one probe."""
        return int(self._view.work)

    @property
    def evaluations(self) -> int:
        return int(self._view.evaluations)

    @property
    def progress_at(self) -> int:
        """The work done when the climber last reached something new or came markedly nearer to a goal."""
        return int(self._view.progress_at)

    @property
    def keeps_dying(self) -> bool:
        """Whether the code under test has killed the worker so often that searching on is futile."""
        return self._deaths > _MOST_DEATHS

    @property
    def deaths(self) -> int:
        return self._deaths

    @property
    def has_mutants(self) -> bool:
        return self._target in self._program.driver.mutants

    @property
    def plays_scripts(self) -> bool:
        return bool(self._module)

    @property
    def classes(self) -> list[int]:
        """How many calls, while faults were hunted, broke no invariant, one at entry, one at exit, and both."""
        return list(self._view.classes)

    @property
    def timed_out(self) -> bool:
        """Whether any run was ended for taking too many steps."""
        return bool(self._view.timed_out)

    def spoiled(self, goal: int) -> Ending:
        """How the last bad run that reached the goal ended, or RETURNED if there was none."""
        return Ending(self._view.spoiled[goal])

    def initial(self, layout: Layout) -> Input:
        """The blank input, with the values that the globals start with, whatever their ranges."""
        if layout not in self._initial:
            while self._ask(self._program.fast, layout, self._names.OC_NEAREST) is None:
                pass
            words = layout.blank.words[:]
            for index in (i for region in layout.regions if region.home is Home.GLOBAL for i in region.slots):
                words[index] = self._view.layout.slots[index].start
            self._initial[layout] = Input(layout, words)
        return self._initial[layout]

    def start(self, layout: Layout) -> Input:
        """The simplest input within the ranges."""
        initial = self.initial(layout)
        return initial.changed({i: slot.simplest for i, slot in enumerate(layout.slots) if not slot.allows(initial[i])})

    def run(
        self, inputs: Sequence[Input], *, careful: bool = False, learn: bool = False, mutants: int = 0
    ) -> list[Outcome]:
        """`careful` adds a second look for memory errors, and the hashes. `learn` gives the inputs to the climber.

        Each outcome says which of the `mutants` it kills.
        """
        layout = inputs[0].layout
        size = min(self._names.OC_MAX_BATCH, self._names.OC_VECTOR_WORDS // max(len(layout.slots), 1))
        outcomes: list[Outcome] = []
        for batch in (inputs[at : at + size] for at in range(0, len(inputs), size)):
            self._put(batch)
            self._view.careful, self._view.learn = careful, learn
            self._try(mutants)
            answered = self._ask(self._program.fast, layout, self._names.OC_BATCH)
            outcomes += (self._outcome(index) if answered else Outcome(Ending.CRASHED) for index in range(len(batch)))
        self._try(0)
        return outcomes

    def trips(self, given: Input, cells: Sequence[Cell], mutants: int) -> list[int]:
        """The mutants that differ from the original in each cell; then in errno or the heap; then in how they end."""
        self._view.cells, self._view.cell_count = list(cells), len(cells)
        kills = self.run([given], mutants=mutants)[0].kills
        self._view.cell_count = -1
        tripped = {mutant: self._view.trips[mutant] for mutant in members(kills)}
        bits = (*range(len(cells)), self._names.OC_TRIP_REST, self._names.OC_TRIP_ENDING)
        return [sum(1 << mutant for mutant, mask in tripped.items() if mask >> bit & 1) for bit in bits]

    def restart(self, seeds: Sequence[Input]) -> None:
        """The climber forgets all but these inputs, and looks for no goal."""
        self._loaded.discard(self._program.fast)
        self.want(0, 0)
        self.run(seeds, learn=True)

    @contextmanager
    def hunting(self) -> Iterator[None]:
        """Within this, `climb` hands over each new fault, a careful run looks for leaks, and a replay has `frames`."""
        self._view.hunting = True
        try:
            yield
        finally:
            self._view.hunting = False

    def ends_within(self, given: Input, steps: int) -> bool:
        self._view.more_steps = steps
        outcome = self.run([given])[0]
        self._view.more_steps = 0
        return outcome.ending is not Ending.ENDLESS

    def inquest(self, given: Input) -> tuple[Outcome, list[tuple[str, int]], frozenset[int]]:
        """One replay: also the files and lines that led to its fault, and the regions that it freed."""
        self._view.frames[0] = 0
        self._begin_replay(given, 0, pause=False)
        regions = (index for index in given.active() if not given.layout.regions[index].maker)
        freed = frozenset(index for index in regions if self._view.sight.regions[index].freed)
        frames = list(takewhile(bool, self._view.frames))
        return self._outcome(0), lines_at(self._program.strict, frames, self._observer), freed

    def calls_of(self, script: Input, variant: int | None) -> tuple[Outcome, tuple[Call, ...]]:
        """As far as it gets: in a replay, or with no variant in the fast worker."""
        assert self._module
        if variant is None:
            self.run([script])
        else:
            self._begin_replay(script, variant, pause=False)
        turns = self._view.turns[0 : min(max(self._view.turn_count, 0), len(self._view.turns))]
        return self._outcome(0), tuple(call_of(turn, self._module, self._ffi) for turn in turns)

    def lines_in_fast(self, addresses: Sequence[int]) -> list[tuple[str, int]]:
        return lines_at(self._program.fast, addresses, self._observer)

    def _try(self, mutants: int) -> None:
        self._view.mutating = bool(mutants)
        if mutants:
            self._ffi.memmove(self._view.mutants, mutants.to_bytes(size := len(self._view.mutants), "little"), size)

    def measure(self, layout: Layout, vectors: bytes, count: int) -> tuple[list[tuple[int, GoalSet]], bytearray]:
        """For each of `count` vectors, its ending and its hits; and their branch distances, as long doubles."""
        view, ffi, goals, row = self._view, self._ffi, len(self._function.goals), 8 * len(layout.slots)
        most = min(self._names.OC_MAX_BATCH, self._names.OC_MAX_GAPS // goals, 8 * len(view.vectors) // max(row, 1))
        endings, distances = [], bytearray()
        for first in range(0, count, most):
            view.count = size = min(most, count - first)
            view.careful, view.learn, view.measure = False, False, True
            ffi.memmove(view.vectors, vectors[first * row :], size * row)
            if self._ask(self._program.fast, layout, self._names.OC_BATCH):
                endings += [(raw.ending, self._hits(raw)) for raw in view.outcomes[0:size]]
            else:
                endings += [(Ending.CRASHED, 0)] * size
                view.gaps[0 : size * goals] = [math.inf] * (size * goals)
            distances += ffi.buffer(view.gaps, size * goals * ffi.sizeof("long double"))
        view.measure = False
        return endings, distances

    def want(self, any_run: GoalSet, returning_run: GoalSet) -> None:
        """Tell the climber which goals to report."""
        wanted = bytearray(len(self._function.goals))
        for goals, want in (returning_run, self._names.OC_WANT_RETURN), (any_run, self._names.OC_WANT_ANY):
            for goal in members(goals):
                wanted[goal] = want
        self._ffi.memmove(self._view.wanted, wanted, len(wanted))

    def climb(
        self,
        layout: Layout,
        work: int,
        evaluations: int,
        seconds: float,
        *,
        plain: bool,
        oddness: Oddness,
        mutants: int = 0,
    ) -> tuple[Input, Outcome] | None:
        """Search natively until a wanted goal is hit or one of the `mutants` killed, or this much more is spent."""
        view = self._view
        view.oddness, view.ticks_left = oddness, min(int(seconds * self._names.OC_TICKS_A_SECOND) + 1, 1 << 30)
        view.work_limit, view.evaluation_limit, view.plain = view.work + work, view.evaluations + evaluations, plain
        self._try(mutants)
        answered = self._ask(self._program.fast, layout, self._names.OC_HUNT if mutants else self._names.OC_CLIMB)
        found = (self._take(layout, 0), self._outcome(0)) if answered and view.count else None
        self._try(0)
        return found

    def nearest(self, layout: Layout) -> list[Input]:
        """The climber's best inputs for the open goals."""
        answered = self._ask(self._program.fast, layout, self._names.OC_NEAREST)
        return [self._take(layout, index) for index in range(self._view.count if answered else 0)]

    def replay(self, given: Input) -> Outcome:
        """Under the sanitizers, in varied surroundings. The hits are those that every variant made."""
        outcomes: list[Outcome] = []
        for variant in self.variants(2, wary_of_makers=False):
            self._begin_replay(given, variant, pause=False)
            outcomes.append(self._outcome(0))
            if not outcomes[-1].ending.is_clean:
                return outcomes[-1]
        if len(outcomes) == 2 and outcomes[0].hits != outcomes[1].hits:
            self._begin_replay(given, 2, pause=False)
            outcomes.append(self._outcome(0))
        outcome = self.agreed(outcomes)
        for twin in without_suspect_pointers(given, self._function.goals, outcome.hits):
            self._begin_replay(twin, 0, pause=False)
            if self._outcome(0).ending.is_clean and self._outcome(0).hits != outcomes[0].hits:
                return replace(outcome, ending=Ending.UNSTABLE)
        return outcome

    def left_after_release(self, given: Input) -> list[int] | None:
        """The sizes of the call's blocks that outlive its made objects. None if releasing those goes wrong."""
        self._begin_replay(given, 0, pause=False)
        blocks = self._view.sight.blocks[0 : self._view.sight.block_count]
        return [block.size for block in blocks if not block.freed] if self._outcome(0).ending.is_clean else None

    def variants(self, least: int, *, wary_of_makers: bool = True) -> Iterator[int]:
        """Variants to replay in: more of them once a replay has read the clock or drawn a random number.

        A constructor that seeds a hash does so for every input, and seldom changes a result.
        """
        yield from range(least)
        if self._view.sight.unstable_calls > (0 if wary_of_makers else self._view.sight.unstable_in_making):
            yield from range(least, VARIANTS_WHEN_UNSTABLE)

    def agreed(self, outcomes: Sequence[Outcome]) -> Outcome:
        first, hits = outcomes[0], outcomes[0].hits
        for outcome in outcomes:
            hits &= outcome.hits
        # The even variants differ only in the fill of uninitialised memory, unless the clock or chance is involved.
        wanders = any(outcome.hits != first.hits for outcome in outcomes[::2]) and not self._view.sight.unstable_calls
        if wanders or not all(outcome.ends_like(first) for outcome in outcomes):
            return replace(first, ending=Ending.UNSTABLE)
        return replace(first, hits=hits)

    @contextmanager
    def watch(
        self, given: Input, variant: int, rounding: int = 0, *, only_fill: bool = False
    ) -> Iterator[tuple[Outcome, Sight | None]]:
        """Replay, and look at the memory that the call left. There is none to see after a bad ending.

        With a `rounding` of 1 or -1, floating-point results are rounded up or down.
        """
        self._view.only_fill = only_fill
        paused = self._begin_replay(given, variant, pause=True, rounding=rounding)
        self._view.only_fill = False
        outcome = self._outcome(0)
        yield outcome, self._sight(given) if paused else None
        if paused:
            self._ask(self._program.strict, given.layout, self._names.OC_RELEASE)

    def _begin_replay(self, given: Input, variant: int, *, pause: bool, rounding: int = 0) -> bool:
        self._put([given])
        self._view.variant, self._view.careful, self._view.rounding = variant, pause, rounding
        self._view.work += _REPLAY_WORK
        answer = self._ask(self._program.strict, given.layout, self._names.OC_REPLAY)
        if answer is None:
            self._view.outcomes[0].ending = Ending.CRASHED
        return bool(answer == self._names.OC_PAUSED)

    def _sight(self, given: Input) -> Sight:
        sight, symbols = self._view.sight, self._program.driver.symbols

        def peek(address: int) -> bytes | None:
            self._view.address = address
            answered = self._ask(self._program.strict, given.layout, self._names.OC_PEEK)
            return bytes(self._ffi.buffer(self._view.page)) if answered and self._view.count == PAGE else None

        return Sight(
            peek,
            regions={index: _span(sight.regions[index]) for index in given.active()},
            blocks=[_span(sight.blocks[index]) for index in range(sight.block_count)],
            symbols={
                sight.symbols[symbols[name]]: name
                for name in given.layout.symbols
                if symbols[name] < len(sight.symbols)
            },
            printed=(_span(sight.printed[0]), _span(sight.printed[1])),
            stack=range(sight.stack_low, sight.stack_high),
            error=sight.error,
        )

    def _ask(self, program: Path, layout: Layout, command: int) -> int | None:
        """The answer, or None if the worker died. Another is then started when one is needed."""
        stop_if_cancelled(self._observer)
        if layout is not self._layout:
            self._memory.write_layout(layout, self._program.driver, self._target, len(self._function.goals))
            write_module(self._view.layout, self._module)
            is_made_up = self._scene.module and not self._module  # it may break what its module keeps true
            write_invariants(self._view.layout, () if is_made_up else self._scene.checked, self._scene.variables)
            self._layout, self._loaded = layout, set()
        for each in {self._program.fast, self._program.strict} - self._workers.keys():
            self._workers[each] = Worker(
                each, self._memory.descriptor, self._folder, self._program.environment, self._observer
            )
        try:
            if program not in self._loaded:
                self._workers[program].ask(self._names.OC_LOAD, lambda: self.work)
                self._loaded.add(program)
            return self._workers[program].ask(command, lambda: self.work)
        except WorkerDied:
            self._bury(program)
            return None

    def _bury(self, program: Path) -> None:
        self._workers.pop(program).close()
        self._deaths += 1
        if self._deaths > 3 * _MOST_DEATHS or (self._deaths > 2 and program not in self._loaded):
            cause = (
                "keeps killing the process that runs it" if program in self._loaded else "fails before main() starts"
            )
            raise Untestable(f"the code {cause}. Check its constructors and libraries, or stub what it calls.")
        self._layout = None  # the worker may have scribbled over the table too
        self._view.seed = (self._view.seed + 1) % (1 << 64)
        self._view.work += _DEATH_WORK

    def _put(self, inputs: Sequence[Input]) -> None:
        data = b"".join(given.words.tobytes() for given in inputs)
        self._ffi.memmove(self._view.vectors, data, len(data))
        self._view.count = len(inputs)

    def _take(self, layout: Layout, index: int) -> Input:
        size = len(layout.slots)
        return Input(layout, array("Q", self._ffi.buffer(self._view.vectors + index * size, 8 * size)[:]))

    def _outcome(self, index: int) -> Outcome:
        raw = self._view.outcomes[index]
        ending, blame = Ending(raw.ending), None
        if raw.fault:
            blame = Blame(Fault(raw.fault), raw.site, os.fsdecode(self._ffi.string(raw.file)), raw.line, raw.region)
        kills = int.from_bytes(self._ffi.buffer(raw.kills), "little") if self._view.mutating and ending.is_clean else 0
        return Outcome(ending, raw.status, self._hits(raw), raw.state, raw.changes, raw.trail, blame, kills)

    def _hits(self, raw: Any) -> GoalSet:
        return int.from_bytes(self._ffi.buffer(raw.hits, self._hit_bytes)[:], "little")


def _span(raw: Any) -> Span:
    return Span(raw.address, raw.size, bool(raw.freed), raw.before, raw.text, raw.text_size)
