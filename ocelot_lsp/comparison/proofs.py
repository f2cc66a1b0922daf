"""Checks that a proof about bytes speaks of the same values in both versions, and then tries it."""

from collections.abc import Iterator

from ocelot_lsp.comparison.builds import Build
from ocelot_lsp.comparison.counterparts import have_same_bytes, parameter_order
from ocelot_lsp.comparison.survey import Survey
from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.file_state import variables_of
from ocelot_lsp.symbolic.equivalence import is_equivalent
from ocelot_lsp.symbolic.solver.child import Solver


def is_proved(name: str, old: Build, new: Build, survey: Survey, solver: Solver) -> bool:
    units = old.under_test.unit, new.under_test.unit
    before, after = (unit.functions[name].signature for unit in units)
    order, records = parameter_order(before, after), (units[0].records, units[1].records)
    pairs = [(before.result, after.result)]
    pairs += (
        (each.type.decayed(), after.parameters[at].type.decayed())
        for each, at in zip(before.parameters, order, strict=True)
    )
    if not all(have_same_bytes(*pair, records, set()) for pair in pairs):
        return False
    if not all(map(survey.is_same, {tag for unit in units for tag in _casts_in(unit, name)})):
        return False
    used = variables_of(units[0], [name]) & variables_of(units[1], [name])
    known = (each for each in used if all(each in unit.variables or each in unit.externals for unit in units))
    versions = [(build.plans[name], build.request.project) for build in (old, new)]
    variables, effort = list(filter(survey.is_same, known)), new.request.search.effort
    return is_equivalent(versions[0], versions[1], order, variables, solver, new.tools.observer, effort)


def _casts_in(unit: Unit, function: str) -> Iterator[str]:
    """Yield the names of the structs that the function casts pointers to, which no signature shows."""
    for node in (node for tree in unit.trees(unit.reach([function])) for node in tree.walk()):
        if node.kind is Is.CAST and _record_behind(node.type) != _record_behind(node.children[0].type):
            yield from filter(None, [_record_behind(node.type)])


def _record_behind(ctype: CType) -> str:
    while ctype.is_address:
        ctype = ctype.inner
    return ctype.name.rpartition(" ")[2] if ctype.kind is Kind.RECORD else ""
