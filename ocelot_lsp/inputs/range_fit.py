"""Tries ranges on a function, and tells each that is wrong from each that only names no input of it any more."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ocelot_lsp.base.errors import did_you_mean
from ocelot_lsp.frontend.tree import Is
from ocelot_lsp.inputs.constants import Constants
from ocelot_lsp.inputs.plan import Plan, plan
from ocelot_lsp.inputs.ranges import BadRange, Range, constants_in, parse_range, root_of, sides_of, spelled
from ocelot_lsp.inputs.scope import FunctionScope
from ocelot_lsp.inputs.slots import Store
from ocelot_lsp.inputs.table import without_call

_MAX_LISTED = 8


@dataclass(frozen=True)
class RangeError:
    """Why a range or a precondition cannot be used."""

    why: str
    is_stale: bool = False  # it speaks of something that the function does not have
    why_in_form: str = ""  # if a form words it differently
    is_malformed: bool = False

    @staticmethod
    def of(error: BadRange) -> "RangeError":
        return RangeError(error.why, why_in_form=error.why_in_form, is_malformed=error.is_malformed)


def fit(scope: FunctionScope, texts: Sequence[str], constants: Constants) -> tuple[Plan, dict[str, RangeError]]:
    """Return the plan with those of the ranges that can be used, and the faults of the others."""
    parameters = scope.function.signature.parameters
    constants.prepare((each, parameters) for text in texts for each in constants_in(text))
    faults: dict[str, RangeError] = {}
    ranges: dict[str, Range] = {}
    for text in texts:
        try:
            ranges[text] = parse_range(text, constants, parameters)
        except BadRange as error:
            faults[text] = RangeError.of(error)
    while True:
        try:
            made = plan(replace(scope, ranges=tuple(ranges.values())))
        except BadRange as error:
            if not ranges.pop(error.text, None):
                raise
            faults[error.text] = RangeError.of(error)
            continue
        unused = [text for text, limit in ranges.items() if limit not in made.used_ranges]
        if not unused:
            break
        for text in unused:  # and plan again, since even these have shaped the layout
            faults[text] = RangeError(names_nothing(text, [made]), is_stale=True)
            del ranges[text]
    roots = {name for name, _ in scope.parameters} | {node.name for node in scope.usage.nodes(Is.GLOBAL)}
    roots |= {region.name for region in made.layout.regions if region.tallied}
    for text, fault in faults.items():  # a parameter may have taken the enumerators of its range with it
        if not fault.is_stale and root_of(sides_of(text)[0]) not in {*roots, ""}:
            faults[text] = RangeError(names_nothing(text, [made]), is_stale=True)
    return made, faults


def names_nothing(text: str, plans: Sequence[Plan]) -> str:
    """Return why a range that none of the plans used is of no use."""
    slots = (
        slot for each in plans for slot in each.layout.slots if slot.store is not Store.NOTHING and "#" not in slot.path
    )
    known = list(
        dict.fromkeys(spelled(without_call(slot.path), every=every) for slot in slots for every in (False, True))
    )
    asked = sides_of(text)[0]
    owner = plans[0].scope.function.name if len(plans) == 1 else "these functions"
    if asked.endswith(")"):
        return f"{asked} is not the length of a string or buffer of {owner}. Name a pointer that has one."
    listed = f" Its inputs are {', '.join(known[:_MAX_LISTED])}." if known else " It has no inputs."
    return f"'{asked}' is not an input of {owner}.{did_you_mean(asked, known) or listed}"
