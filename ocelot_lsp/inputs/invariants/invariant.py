"""A likely invariant of a function: something that held whenever the user's examples called it."""

from collections.abc import Callable
from dataclasses import dataclass

from ocelot_lsp.inputs.invariants.variables import Measure, TracedVariable

ENTRY = -1
CONVINCING = 0.9899  # 99%, less rounding: the confidence from which inputs are classed by an invariant


@dataclass(frozen=True)
class Invariant:
    """`left sign factor * right[0] operator right[1] + constant`, of which the parts may be missing; or a set."""

    exit: int  # which return statement it holds at, counting from 0, or ENTRY
    line: int
    confidence: float
    left: TracedVariable
    sign: str
    right: tuple[TracedVariable, ...] = ()
    constant: float = 0
    factor: float = 1
    operator: str = "+"
    options: tuple[float, ...] = ()

    @property
    def text(self) -> str:
        def named(variable: TracedVariable) -> str:
            is_old = self.exit != ENTRY and variable.can_change and not variable.is_new
            return f"old({variable.text})" if is_old else variable.text

        return self.spelled(named)

    @property
    def precondition(self) -> str:
        """The invariant as `assume:` takes it, or nothing if C cannot say it."""
        variables = (self.left, *self.right)
        if self.exit != ENTRY or any(each.measure is Measure.SORTED for each in variables):
            return ""
        through = dict.fromkeys(
            each.root for each in variables if each.field or each.measure.name in ("POINTEE", "LENGTH")
        )
        return " || ".join(
            [*(f"!{root}" for root in through), self.text.replace("NULL", "0").replace("strlen", "__builtin_strlen")]
        )

    def spelled(self, name: Callable[[TracedVariable], str]) -> str:
        left = name(self.left)
        if self.options:
            return " || ".join(f"{left} == {_number(option)}" for option in self.options)
        if self.left.measure is Measure.IS_SET and not self.right and left[0] == "(":
            return left[1:-1] if self.constant else left[1:-1].replace("!=", "==")
        if self.left.measure is Measure.SORTED:
            return left
        right = f" {self.operator} ".join(map(name, self.right))
        if self.factor == -1:
            right = f"-{right}"
        elif self.factor != 1:
            right = f"{_number(self.factor)} * {right}"
        offset = ""
        if self.constant:
            offset = f" {'-' if self.constant < 0 else '+'} {_number(abs(self.constant))}"
        return f"{left} {self.sign} {right + offset if self.right else _number(self.constant)}"


def _number(value: float) -> str:
    return str(int(value)) if value == int(value) else repr(value)
