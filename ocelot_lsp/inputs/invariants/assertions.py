"""Asserts invariants in a test, in terms of that test's own arguments."""

import re
from collections.abc import Callable, Mapping, Sequence

from ocelot_lsp.inputs.invariants.invariant import Invariant
from ocelot_lsp.inputs.invariants.variables import RESULT, Measure, TracedVariable
from ocelot_lsp.testcase.statements import Assert, AssertKind, Declare, ForLoop, Statement


def invariant_statements(
    claims: Sequence[Invariant], arguments: Mapping[str, str], result: str, fresh: Callable[[str], str]
) -> tuple[list[Statement], list[Statement]]:
    """Return the statements before the call, which keep old values, and those after it."""
    before: list[Statement] = []
    after: list[Statement] = []
    known = {**arguments, RESULT: result}

    def spelled(variable: TracedVariable) -> str:
        root, count = known.get(variable.root, variable.root), known.get(variable.count, "")
        root = root if re.fullmatch(r'&?[\w.]+|".*"', root) else f"({root})"
        text = variable.spelled(root, count)
        if variable.measure is Measure.SORTED:
            name = fresh("sorted")
            loop = ForLoop(f"for (long i = 1; i < {count}; i++)", f"{name} &= {root}[i - 1] <= {root}[i]")
            (after if variable.is_new else before).extend([Declare(f"int {name}", "1"), loop])
            return name
        if variable.is_new or not variable.can_change:
            return text
        name = fresh("old_" + "_".join(re.findall(r"\w+", variable.text)[-1:]))
        before.append(Declare(f"{variable.type} {name}", text))
        return name

    for claim in claims:
        condition = claim.spelled(spelled)
        after.append(Assert(AssertKind.TRUE, condition))
    return before, after
