"""Drops a test with objects if one that was added against a mutant does all that it does, and more."""

from collections.abc import Sequence
from dataclasses import replace

from ocelot_lsp.inputs.slots import Look
from ocelot_lsp.suite.cases import Case


def without_redundant(cases: Sequence[Case]) -> list[Case]:
    """The other test takes over its purpose. Tests of numbers or text stay, since their values are the plainer."""
    left = list(cases)
    for case in cases:
        heirs = (at for at, other in enumerate(left) if other.catches and _replaces(other, case))
        if not case.catches and _has_objects(case) and (at := next(heirs, None)) is not None:
            left[at] = replace(left[at], purpose=case.purpose, catches=())
            left = [each for each in left if each is not case]
    return left


def _has_objects(case: Case) -> bool:
    has_text = any(each.region.look is Look.TEXT for each in case.objects.values())
    return bool(case.calls) or (case.is_intricate and (case.purpose == 1 or not has_text))


def _replaces(other: Case, case: Case) -> bool:
    is_alike = bool(other.calls) == bool(case.calls) and other.outcome.ends_like(case.outcome)
    return is_alike and not (case.outcome.hits & ~other.outcome.hits or case.kills & ~other.kills)
