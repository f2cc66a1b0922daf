"""What `--criterion` and `--returns` ask for: the goals that they add to each function."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ocelot_lsp.base.errors import UsageError, did_you_mean, working_on
from ocelot_lsp.frontend.criteria import with_goals
from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.goals import Wanted
from ocelot_lsp.frontend.unit import Unit
from ocelot_lsp.inputs.constants import Constants
from ocelot_lsp.request.request import Request

CRITERIA = ("branches", "mcdc", "boundaries", "paths")


def with_criteria(unit: Unit, targets: Sequence[str], request: Request) -> Unit:
    for name in request.selection.criteria:
        if name not in CRITERIA:
            hint = did_you_mean(name, CRITERIA) or f" There are: {', '.join(CRITERIA)}."
            raise UsageError(f"Unknown criterion '{name}'.{hint}")
    if not request.selection.returns and {"branches", "paths"}.issuperset(request.selection.criteria):
        return unit
    functions = [unit.functions[name] for name in targets]
    constants = Constants(unit, request.project.flags)
    wanted = [_parse(text, constants) for text in request.selection.returns]
    for each in wanted:
        if all(misfits := [_misfit(each, function.signature.result) for function in functions]):
            raise UsageError(f"Bad wanted result '{each.text}': {functions[0].name} {misfits[0]}")
    changed = {}
    for function in (function for function in functions if not function.error):
        with working_on(function.name):
            fitting = [each for each in wanted if not _misfit(each, function.signature.result)]
            changed[function.name] = with_goals(function, unit.preprocessed, request.selection.criteria, fitting)
    return replace(unit, functions=unit.functions | changed)


def _parse(text: str, constants: Constants) -> Wanted:
    match = re.fullmatch(r"\s*(==|!=|<=?|>=?|)\s*(.*?)\s*", text, re.DOTALL)
    assert match
    operator, constant = match[1] or "==", " ".join(match[2].split())
    try:
        value = None if constant == "NULL" else constants.evaluate(constant).value
        return Wanted(operator, value, f"{operator} {constant}")
    except ValueError as error:
        raise UsageError(f"Bad wanted result '{text}': {error}. Write it as in '< 0' or '== NULL'.") from None


def _misfit(wanted: Wanted, result: CType) -> str:
    """Return why a function with this type of result cannot have it."""
    if result.kind is Kind.POINTER:
        fits = not wanted.value and wanted.operator in ("==", "!=")
        return "" if fits else "returns a pointer. Ask for '== NULL' or '!= NULL'."
    if not result.is_number or wanted.value is None:
        return f"returns {result.declare()}. Ask for a value of that type, or leave --returns out."
    if result.kind is Kind.FLOAT:
        return ""
    low, high = result.limits(min(8 * result.size, 64))
    wraps = wanted.value == -1 and wanted.operator in ("==", "!=") and result.size >= 4  # as in (size_t)-1
    fits = isinstance(wanted.value, int) and (low <= wanted.value <= high or wraps)
    return "" if fits else f"returns {result.declare()}. Give a whole number from {low} to {high}."
