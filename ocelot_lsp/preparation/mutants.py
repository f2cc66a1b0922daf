"""Which targets get mutants, and how those stand in the report."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

from ocelot_lsp.base.errors import working_on
from ocelot_lsp.base.files import readable
from ocelot_lsp.frontend.mutants import Mutant, mutants_of
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.inputs import libc
from ocelot_lsp.output.report import Mutation, Survivor
from ocelot_lsp.preparation.helpers import leading_to
from ocelot_lsp.testcase.model import MeasuredTest

_MAX_MUTANTS, _MAX_WHEN_THOROUGH = 250, 2000  # of one function; each takes time to compile
_MAX_WITH_HELPERS = 2000
_MAX_COPIED = 200  # functions that are compiled again for one target; with more, its helpers get no mutants
_PRINTING = frozenset().union(*libc.PRINTS.values())


def with_mutants(unit: Unit, targets: Collection[str], text: bytes, logged: Collection[str], *, thorough: bool) -> Unit:
    """Return the unit with mutants for the targets that can have them, in their own code and their helpers'.

    The fast worker does not see what is printed, and passes variadic arguments to the original alone.
    """
    lines, changed = readable(text).replace("\r\n", "\n").split("\n"), {}
    most = _MAX_WHEN_THOROUGH if thorough else _MAX_MUTANTS

    @cache
    def mutants_in(name: str) -> tuple[Mutant, ...]:
        with working_on(name):
            return mutants_of(unit.functions[name].body, unit.preprocessed, lines, most, logged)

    for function in (unit.functions[name] for name in targets):
        prints = _PRINTING.intersection(unit.externals_of(unit.reach([function.name])))
        if function.error or function.signature.is_variadic or prints:
            continue
        mutants, helpers = list(mutants_in(function.name)), []
        for name in function.owned_helpers:
            if len(mutants) + len(mutants_in(name)) <= _MAX_WITH_HELPERS:
                mutants += (replace(mutant, helper=name) for mutant in mutants_in(name))
                helpers.append(name)
        copied = leading_to(unit, function.name, helpers)
        if len(copied) > _MAX_COPIED:
            mutants, copied = list(mutants_in(function.name)), ()
        changed[function.name] = replace(function, mutants=tuple(mutants), copied=copied)
    return replace(unit, functions=unit.functions | changed)


def mutation_report(mutants: Sequence[Mutant], tests: Sequence[MeasuredTest], wording: Wording) -> Mutation | None:
    """Return None if there are no mutants, or if a test is none of those that the search tried on them."""
    killed = 0
    for test in tests:
        if test.kills is None:
            return None
        killed |= test.kills
    alive = [mutant for number, mutant in enumerate(mutants) if not killed >> number & 1]
    survivors = tuple(Survivor(wording.line_of(mutant.node), wording.mutant(mutant)) for mutant in alive)
    return Mutation(len(mutants), len(mutants) - len(alive), survivors) if mutants else None
