"""Which calls of stubs a function's tests check, and which of them in order."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ocelot_lsp.frontend.tokens import squeezed, words_in
from ocelot_lsp.inputs.plan import Plan
from ocelot_lsp.inputs.ranges_file import IGNORE, UNORDERED, RangesFile
from ocelot_lsp.inputs.stubs import Stub
from ocelot_lsp.output.evaluation_order import THROUGH_POINTER, in_unspecified_order
from ocelot_lsp.output.markers import TestFile

_LOGGING = re.compile(r"(sys)?log(ger|f)?|trace|debug|dbg|print[fk]|warn(ing)?")


@dataclass(frozen=True)
class CallRules:
    stubs: Mapping[str, Stub]  # all that it can call, by the names of their C functions
    without_log: frozenset[str] = frozenset()  # the test file has a version of these that only counts its calls
    ignored: frozenset[str] = frozenset()
    unordered: frozenset[str] = frozenset()

    def is_in_log(self, stub: Stub) -> bool:
        return stub.is_logged and stub.function not in self.without_log

    def is_ignored(self, stub: Stub) -> bool:
        return not self.ignored.isdisjoint((stub.name, stub.pointer))

    def is_ordered(self, stub: Stub) -> bool:
        is_logging = any(map(_LOGGING.fullmatch, words_in(stub.pointer or stub.name)))
        return not is_logging and self.unordered.isdisjoint((stub.name, stub.pointer))


def call_rules_for(plan: Plan, existing: TestFile, ranges_file: RangesFile) -> CallRules:
    def marked(word: str) -> frozenset[str]:
        marks = (mark for mark in ranges_file.marks(word) if mark.function == plan.scope.function.name)
        return frozenset(name for mark in marks for name in mark.names)

    edited = squeezed("".join(block.body for block in existing.blocks if block.edited and not block.holds_tests))
    without_log = frozenset(stub.function for stub in plan.scope.stubs.values() if _lacks_log(stub, edited))
    stubs = {stub.function: stub for stub in (*plan.scope.stubs.values(), *plan.callbacks.stubs) if stub.state}
    stubs |= {spy.function: spy for spy in plan.scope.stub_set.spies.values()}
    callees = {THROUGH_POINTER if stub.pointer else stub.name for stub in stubs.values() if stub.is_logged}
    unspecified = in_unspecified_order(plan.scope, callees) if callees else set()
    unordered = {
        stub.name for stub in stubs.values() if (THROUGH_POINTER if stub.pointer else stub.name) in unspecified
    }
    return CallRules(stubs, without_log, marked(IGNORE), marked(UNORDERED) | unordered)


def _lacks_log(stub: Stub, edited: str) -> bool:
    """Say whether the edited part of the file, which stays as it is, defines the stub without its logging."""
    _, state, definition = edited.partition(f"}}{stub.state};")
    return bool(stub.state and state) and "ocelot_log_call(" not in definition.partition("}")[0]
