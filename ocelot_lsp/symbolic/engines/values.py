"""The value analysis as an engine. It needs no solver."""

import math
from collections.abc import Iterator
from functools import partial

from ocelot_lsp.symbolic.engines.analyses import Analyses
from ocelot_lsp.symbolic.explanations import by_bounds
from ocelot_lsp.symbolic.logic.arithmetic import from_float, mask
from ocelot_lsp.symbolic.program import Program
from ocelot_lsp.symbolic.slots import Slots
from ocelot_lsp.symbolic.values.analysis import ValueFacts, analyse
from ocelot_lsp.symbolic.values.bounds import Floats, Ints
from ocelot_lsp.symbolic.values.knowledge import Knowledge

_WORKS = (30_000, 300_000)  # the first is enough for all but very long functions


def values(analyses: Analyses) -> Iterator[bool]:
    for work in _WORKS:
        programs = [(program, limited) for program, limited in analyses.programs() if program not in analyses.findings]
        for program, limited in programs:
            if findings := analyses.attempt(work, partial(analyse, program)):
                analyses.findings[program] = findings
                _prove(analyses, program, findings, work, limited=limited)
        yield True
    if analyses.open_goals() and (slots := analyses.slots()):
        findings = analyses.attempt(_WORKS[-1], partial(analyse, slots.program))
        for goal in analyses.open_goals():
            if findings and goal in findings.reached and analyses.is_open(goal):
                _try_inputs(analyses, slots, findings.reached[goal])
                yield False


def _prove(analyses: Analyses, program: Program, findings: ValueFacts, work: int, *, limited: bool) -> None:
    if dead := sorted(program.goals - findings.reached.keys()):
        careless = None if limited else analyses.attempt(work, partial(analyse, program, defined=False))
        reasons = {
            goal: by_bounds(
                analyses.function.goals[goal], findings, needs_fault=bool(careless and goal in careless.reached)
            )
            for goal in dead
        }
        analyses.prove(reasons, limited=limited)


def _try_inputs(analyses: Analyses, slots: Slots, knowledge: Knowledge) -> None:
    """Try inputs within the bounds that the analysis found.

    What the way to a goal says of each input is necessary. Often it is enough.
    """
    known = {symbol: bounds for symbol, bounds in knowledge.symbols().items() if slots.is_slot(symbol)}
    start, inputs = analyses.start, []
    for choice in range(3):
        model = {symbol: _samples(bounds, symbol.width)[choice] for symbol, bounds in known.items()}
        given = slots.input(start, model)
        refused = (symbol.data for symbol in model if not slots.layout.slots[symbol.data].allows(given[symbol.data]))
        inputs.append(given.changed({index: start[index] for index in refused}))
    analyses.replay(inputs)


def _samples(bounds: Ints | Floats, width: int) -> list[int]:
    """Return the value nearest to zero, and the two ends."""
    if isinstance(bounds, Floats):
        numbers = [min(max(0.0, bounds.low), bounds.high), bounds.low, bounds.high]
        return [from_float(number if bounds.has_numbers else math.nan, width) for number in numbers]
    numbers = [min(max(0, bounds.least), bounds.most), bounds.least, bounds.most]
    return [int(number) & mask(width) & ~bounds.zeros | bounds.ones for number in numbers]
