"""Which targets get mutants, and how those stand in the report."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ocelot_lsp.base.files import readable
from ocelot_lsp.frontend.mutants import Mutant, mutants_of
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.inputs import libc
from ocelot_lsp.output.report import Mutation, Survivor
from ocelot_lsp.testcase.model import MeasuredTest

_MAX_MUTANTS, _MAX_WHEN_THOROUGH = 250, 2000  # of one function; each takes time to compile
_PRINTING = frozenset().union(*libc.PRINTS.values())


def with_mutants(unit: Unit, targets: Collection[str], text: bytes, logged: Collection[str], *, thorough: bool) -> Unit:
    """Return the unit with mutants for the targets that can have them.

    The fast worker does not see what is printed, and passes variadic arguments to the original alone.
    """
    lines, changed = readable(text).replace("\r\n", "\n").split("\n"), {}
    for function in (unit.functions[name] for name in targets):
        signature = function.signature
        is_variadic = signature.type.variadic or any(each.type.is_va_list for each in signature.parameters)
        if not (
            function.error or is_variadic or _PRINTING.intersection(unit.externals_of(unit.reach([function.name])))
        ):
            most = _MAX_WHEN_THOROUGH if thorough else _MAX_MUTANTS
            changed[function.name] = replace(
                function, mutants=mutants_of(function.body, unit.preprocessed, lines, most, logged)
            )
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
