"""What the parts of the lowering need of each other. A statement holds expressions, and a call holds statements."""

from collections.abc import Mapping
from typing import Any, Protocol

from ocelot_lsp.frontend.tree import Node
from ocelot_lsp.frontend.unit import Function, Unit
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.symbolic.logic.terms import Term
from ocelot_lsp.symbolic.lowering.code import Code
from ocelot_lsp.symbolic.lowering.effects import Effects
from ocelot_lsp.symbolic.lowering.numbers import Numbers
from ocelot_lsp.symbolic.lowering.places import Lvalue, Places
from ocelot_lsp.symbolic.lowering.statics import Statics


class CallLowering(Protocol):
    def call(self, node: Node, expressions: Any) -> Term: ...


class Target(Protocol):
    """The parts that all the inlined functions of one target share."""

    plan: Plan
    unit: Unit
    code: Code
    numbers: Numbers
    places: Places
    statics: Statics

    @property
    def calls(self) -> CallLowering: ...
    def effects(self, function: Function) -> Effects: ...


class InlinedCall(Protocol):
    """One function's body, with its own locals."""

    whole: Target
    effects: Effects
    has_goals: bool

    @property
    def true_goals(self) -> Mapping[Node, int]: ...
    def local(self, key: object) -> Lvalue: ...
    def run(self, node: Node) -> None: ...
