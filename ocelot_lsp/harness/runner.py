"""Runs one target quickly, in the fast worker: in batches, or climbing by itself."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.frontend.ctype import Kind
from ocelot_lsp.harness.channel import Channel
from ocelot_lsp.harness.digests import Digester
from ocelot_lsp.harness.outcome import ExitKind, GoalSet, Outcome, members
from ocelot_lsp.harness.questions import Question, asking
from ocelot_lsp.harness.replays import Replays
from ocelot_lsp.harness.sequence_code import PlayedCall, call_of
from ocelot_lsp.harness.worker_build import Workers
from ocelot_lsp.inputs.api_model import ApiModel
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.slots import Complexity, Home, Input, Layout

MAX_CELLS = 60
BEHIND_RESULT = -1  # in place of a region: the block that the result points to


class Cell(NamedTuple):
    """Bytes of a region that a test asserts."""

    region: int
    offset: int
    size: int
    tolerance: float = -1  # of a real, 0 or more
    is_for_null: bool = False  # of a pointer, the test asserts only that it is not NULL


class Runner:
    def __init__(
        self,
        program: Workers,
        scope: FunctionScope,
        *,
        seed: int,
        observer: Observer,
        in_sequence: bool = False,
    ) -> None:
        """Start the workers. With `in_sequence`, the inputs are call sequences of the scope's API model."""
        self._channel = channel = Channel(program, scope, observer, in_sequence=in_sequence)
        self._program = program
        self._function = scope.function
        self.own_goals = scope.function.own_goal_set
        self._view, self._names, self._ffi = channel.view, channel.names, channel.ffi
        self._view.seed, self._view.cell_count = seed, -1
        self.ran_out_of_time = False  # a step that uses it was cut short by the clock
        self._initial: dict[Layout, Input] = {}
        self._starts: dict[Layout, Input] = {}
        self.strict = Replays(channel, scope.function)
        self.digester = Digester(channel)
        self.elsewhere = Replays(channel, scope.function, program.elsewhere) if program.elsewhere else None

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self._channel.close()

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
        return self._channel.keeps_dying

    @property
    def deaths(self) -> int:
        return self._channel.deaths

    @property
    def has_mutants(self) -> bool:
        return self._channel.target in self._program.driver.mutants

    @property
    def api_model(self) -> ApiModel | None:
        """The model whose call sequences it plays, if it plays any."""
        return self._channel.api_model

    @property
    def classes(self) -> list[int]:
        """How many calls, while faults were hunted, broke no invariant, one at entry, one at exit, and both."""
        return list(self._view.classes)

    @property
    def timed_out(self) -> bool:
        """Whether any run was ended for taking too many steps."""
        return bool(self._view.timed_out)

    def spoiled(self, goal: int) -> ExitKind:
        """Return how the last bad run that reached the goal ended, or RETURNED if there was none."""
        return ExitKind(self._view.spoiled[goal])

    def initial(self, layout: Layout) -> Input:
        """Return the blank input, with the values that the globals start with, whatever their ranges."""
        if layout not in self._initial:
            while self._channel.ask(self._program.fast, layout, self._names.OC_NEAREST) is None:
                pass
            words = layout.blank.words[:]
            for index in (i for region in layout.regions if region.home is Home.GLOBAL for i in region.slots):
                words[index] = self._view.layout.slots[index].start
            self._initial[layout] = Input(layout, words)
        return self._initial[layout]

    def start(self, layout: Layout) -> Input:
        """Return the simplest input within the ranges."""
        if layout not in self._starts:
            initial, slots = self.initial(layout), layout.slots
            own = (index for region in layout.regions if region.home is Home.GLOBAL for index in region.slots)
            outside = (index for index in own if not slots[index].allows(initial[index]))
            self._starts[layout] = initial.changed({index: slots[index].simplest for index in outside})
        return self._starts[layout]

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
            self._channel.put(batch)
            self._view.careful, self._view.learn = careful, learn
            self._try(mutants)
            answered = self._channel.ask(self._program.fast, layout, self._names.OC_BATCH)
            outcomes += (
                self._channel.outcome(index) if answered else Outcome(ExitKind.CRASHED) for index in range(len(batch))
            )
        self._try(0)
        return outcomes

    def first_accepted(
        self, inputs: Sequence[Input], accepts: Callable[[Outcome], bool], mutants: int = 0
    ) -> tuple[Input, Outcome] | None:
        """Return the first input whose careful run is acceptable.

        The second look makes each object again and releases it, so with producers only a promising run gets one.
        """
        self._view.checks_once = looks_later = bool(inputs[0].layout.producers) and not self._view.seeks_faults
        outcomes = self.run(inputs, careful=True, mutants=mutants)
        self._view.checks_once = False
        for given, outcome in zip(inputs, outcomes, strict=True):
            if accepts(outcome) and not (looks_later and self.run([given], careful=True)[0].ending != outcome.ending):
                return given, outcome
        return None

    @property
    def project_root(self) -> Path:
        return self._program.confinement.project.root

    def trips(self, given: Input, cells: Sequence[Cell], questions: Sequence[Question], mutants: int) -> list[int]:
        """Return the mutants that differ from the original in each cell.

        Four more sets follow: for the answers, for the call log, for errno and the heap, and for how the call ends.
        """
        self._view.cells, self._view.cell_count = list(cells), len(cells)
        with asking(self._channel, questions):
            kills = self.run([given], mutants=mutants)[0].kills
        self._view.cell_count = -1
        tripped = {mutant: self._view.trips[mutant] for mutant in members(kills)}
        bits = (*range(len(cells)), *range(self._names.OC_TRIP_ANSWERS, self._names.OC_TRIP_ENDING + 1))
        return [sum(1 << mutant for mutant, mask in tripped.items() if mask >> bit & 1) for bit in bits]

    def restart(self, seeds: Sequence[Input]) -> None:
        """Have the climber forget all but these inputs, and look for no goal."""
        self._channel.reload(self._program.fast)
        self.want(0, 0)
        self.run(seeds, learn=True)

    @contextmanager
    def seeking_faults(self) -> Iterator[None]:
        """Search for faults.

        Within this, `climb` hands over each new fault, a careful run looks for leaks, and a replay has `frames`.
        """
        self._view.seeks_faults = True
        try:
            yield
        finally:
            self._view.seeks_faults = False

    @contextmanager
    def seeking_success(self) -> Iterator[None]:
        """Within this, `climb` hands over a successful call, and any other run `is_failure`.

        A successful call has no NULL or empty argument. It returns neither NULL, false nor a negative number. If it
        returns nothing, it changes something.
        """
        result, names = self._function.signature.result, self._names
        if result.kind is Kind.POINTER or result.is_truth:
            self._view.success = names.OC_SUCCESS_NOT_ZERO
        elif result.is_integer and result.signed:
            self._view.success = names.OC_SUCCESS_NOT_NEGATIVE
        else:
            self._view.success = names.OC_SUCCESS_ANY if result.size else names.OC_SUCCESS_EFFECT
        try:
            yield
        finally:
            self._view.success = names.OC_SUCCESS_NOT_SOUGHT

    @contextmanager
    def with_larger(self, region: int, elements: int) -> Iterator[None]:
        """Give the region more elements than its length says, for as long as the block lasts."""
        self._view.larger_region, self._view.more_elements = region, elements
        try:
            yield
        finally:
            self._view.more_elements = 0

    def ends_within(self, given: Input, steps: int) -> bool:
        self._view.more_steps = steps
        outcome = self.run([given])[0]
        self._view.more_steps = 0
        return outcome.ending is not ExitKind.ENDLESS

    def replayers(self, least: int) -> Iterator[tuple[Replays, int]]:
        """Yield each strict worker and variant that has to agree before a result is asserted."""
        yield from ((self.strict, variant) for variant in self.strict.variants(least))
        if self.elsewhere:
            yield self.elsewhere, 0

    def calls_of(
        self, sequence: Input, variant: int | None, strict: Replays | None = None
    ) -> tuple[Outcome, tuple[PlayedCall, ...]]:
        """Play a sequence as far as it gets, and return its calls. With no variant, the fast worker plays it."""
        assert self._channel.api_model
        if variant is None:
            self.run([sequence])
        else:
            (strict or self.strict).begin(sequence, variant, pause=False)
        records = self._view.calls[0 : min(max(self._view.call_count, 0), len(self._view.calls))]
        return self._channel.outcome(0), tuple(
            call_of(record, self._channel.api_model, self._ffi) for record in records
        )

    def lines_in_fast(self, addresses: Sequence[int]) -> list[tuple[str, int]]:
        return self._channel.lines_at(self._program.fast, addresses)

    def _try(self, mutants: int) -> None:
        self._view.mutating = bool(mutants)
        if mutants:
            self._ffi.memmove(self._view.mutants, mutants.to_bytes(size := len(self._view.mutants), "little"), size)

    def measure(self, layout: Layout, vectors: bytes, count: int) -> tuple[list[tuple[int, GoalSet]], bytearray]:
        """Return, for each of `count` vectors, its ending and its hits; and their branch distances, as long doubles."""
        view, ffi, goals, row = self._view, self._ffi, len(self._function.goals), 8 * len(layout.slots)
        most = min(self._names.OC_MAX_BATCH, self._names.OC_MAX_GAPS // goals, 8 * len(view.vectors) // max(row, 1))
        endings, distances = [], bytearray()
        for first in range(0, count, most):
            view.count = size = min(most, count - first)
            view.careful, view.learn, view.measure = False, False, True
            ffi.memmove(view.vectors, vectors[first * row :], size * row)
            if self._channel.ask(self._program.fast, layout, self._names.OC_BATCH):
                endings += [(raw.ending, self._channel.hits(raw)) for raw in view.outcomes[0:size]]
            else:
                endings += [(ExitKind.CRASHED, 0)] * size
                view.gaps[0 : size * goals] = [math.inf] * (size * goals)
            distances += ffi.buffer(view.gaps, size * goals * ffi.sizeof("long double"))
        view.measure = False
        return endings, distances

    def want(self, any_run: GoalSet, returning_run: GoalSet) -> None:
        """Tell the climber which goals to report."""
        wanted = bytearray(len(self._function.all_goals))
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
        complexity: Complexity,
        mutants: int = 0,
    ) -> tuple[Input, Outcome] | None:
        """Search natively until a wanted goal is hit or one of the `mutants` killed, or this much more is spent."""
        view = self._view
        view.complexity, view.ticks_left = complexity, min(int(seconds * self._names.OC_TICKS_A_SECOND) + 1, 1 << 30)
        view.work_limit, view.evaluation_limit, view.plain = view.work + work, view.evaluations + evaluations, plain
        self._try(mutants)
        answered = self._channel.ask(
            self._program.fast, layout, self._names.OC_KILL_MUTANTS if mutants else self._names.OC_CLIMB
        )
        found = (self._channel.take(layout, 0), self._channel.outcome(0)) if answered and view.count else None
        self._try(0)
        return found

    def nearest(self, layout: Layout) -> list[Input]:
        """Return the climber's best inputs for the open goals."""
        answered = self._channel.ask(self._program.fast, layout, self._names.OC_NEAREST)
        return [self._channel.take(layout, index) for index in range(self._view.count if answered else 0)]
