"""Puts probes into preprocessed text, by byte offset. A probe never changes what the code does."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ocelot_lsp.base.files import decode
from ocelot_lsp.frontend.ctype import CType, Kind, pointer_to, struct_of
from ocelot_lsp.frontend.edits import FRAGILE, Edits, is_fragile
from ocelot_lsp.frontend.goals import Decision, Goal, GoalKind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function, Unit
from ocelot_lsp.harness.fault_probes import probe_edge, probe_returned_addresses
from ocelot_lsp.harness.schemata import prototypes_of_copies, renamed_copy, switch_mutants
from ocelot_lsp.inputs import libc
from ocelot_lsp.inputs.invariants.model import ExampleModel

_TESTS = {"==": "EQUAL", "!=": "EQUAL", "<": "LESS", ">=": "LESS", "<=": "AT_MOST", ">": "AT_MOST"}
_OPENMP_LOOP = re.compile(rb"#pragma omp [^\n]*(for|simd|loop|distribute)[^\n]*\n(\s*#[^\n]*\n)*\s*$")
# Calls of code without probes are charged this much work, roughly by how long they take.
_CALL_WORK = (
    (re.compile(r"log|warn|^v?errx?$|error"), 600),
    (re.compile(r"printf|scanf|puts"), 100),
    (re.compile(r"^(str|mem|__|is|to)"), 3),
)
_LIBC_CALL_WORK, _LIBRARY_CALL_WORK = 12, 60


@dataclass(frozen=True)
class CaseTable:
    name: str
    labels: tuple[tuple[int, int, int], ...]  # the least value, the greatest, and the goal


@dataclass(frozen=True)
class DecisionTable:
    name: str
    vectors: tuple[tuple[int, int], ...]  # as `struct ocelot_vector`
    goals: tuple[int, ...]  # for each bit of a vector, the goal of that outcome of that condition, or -1


@dataclass(frozen=True)
class Instrumented:
    text: bytes
    first_goal: dict[str, int]  # of each function: its own goal ids count from here
    goal_count: int
    tables: tuple[CaseTable, ...]
    decisions: tuple[DecisionTable, ...]


def instrument(
    unit: Unit,
    probed: Sequence[str],
    *,
    kept: Collection[str] | None = None,
    redirected: Collection[str] = (),
    variadic_types: Sequence[CType] = (),
    targets: Mapping[str, ExampleModel] | None = None,
    at_entry: Mapping[str, str] | None = None,
) -> Instrumented:
    """Functions that are not `kept` lose their bodies, since compiling takes most of a run's time.

    The `targets` also get the probes for faults, and those for the invariants of their examples. `at_entry` has more
    statements for the start of some functions.
    """
    editor = _Editor(unit, variadic_types)
    first_goal = {}
    for name in probed:
        if name in unit.functions and not unit.functions[name].error:
            first_goal[name] = editor.goal_count
            if at_entry and name in at_entry:
                editor.wrap(unit.functions[name].body, f"{{ {at_entry[name]} ", "}")
            if targets and name in targets:
                targets[name].add_probes(unit.functions[name], first_goal[name], editor)
            editor.probe(unit.functions[name], for_faults=name in (targets or {}))
    for node in (node for tree in unit.trees(probed) for node in tree.walk()):
        if node.kind is Is.FUNCTION and node.name in redirected:
            editor.redirect(node)
    for name, definition in unit.definitions.items():
        if kept is not None and name not in kept and definition.body_start < definition.end:
            editor.blank(definition.body_start, definition.end, "{ __builtin_trap(); }")
    return Instrumented(editor.apply(), first_goal, editor.goal_count, tuple(editor.tables), tuple(editor.decisions))


def mutated_copy(unit: Unit, name: str, *, redirected: Collection[str], variadic_types: Sequence[CType]) -> bytes:
    """Copy a function and those that hold its mutants. A copy has only the probes that end a loop and count work."""
    target, copies = unit.functions[name], []
    for function in (unit.functions[each] for each in (name, *target.copied)):
        editor, nodes = _Editor(unit, variadic_types), list(function.body.walk())
        editor.wrap(function.body, "{ ocelot_step(); ", "}")
        for node in nodes:
            if node.kind in (Is.WHILE, Is.DO, Is.FOR):
                editor.count_rounds(node)
        switch_mutants(target, function.name, editor)
        for node in nodes:
            if node.kind is Is.FUNCTION and node.name in redirected:
                editor.redirect(node)
            elif node.kind not in (Is.WHILE, Is.DO, Is.FOR):
                editor.bookkeeping(node, 0)
        copies.append(renamed_copy(target, function, unit.definitions[function.name], editor))
    return prototypes_of_copies(target) + b"".join(copies)


class _Editor(Edits):
    def __init__(self, unit: Unit, variadic_types: Sequence[CType]) -> None:
        super().__init__(unit.preprocessed.text)
        self._unit = unit
        cell = struct_of("", [("", ctype) for ctype in variadic_types])[1]
        self._variadic: Mapping[str, tuple[int, int]] = {
            member.type.identity: (index, member.bit_offset // 8) for index, member in enumerate(cell.fields)
        }
        self._addressed: set[object] = set()
        self.tables: list[CaseTable] = []
        self.decisions: list[DecisionTable] = []
        self._boundaries: dict[Node, list[tuple[int, int]]] = defaultdict(list)  # each one's goal and offset
        self.goal_count = 0

    def redirect(self, name: Node) -> None:
        self.replace(name.start, name.end, f"(*({pointer_to(name.type).declare()})ocelot_stub_{name.name})")

    def count_rounds(self, loop: Node) -> None:
        condition = loop.loop_condition
        if condition.kind is Is.NOTHING:
            self.replace(condition.start, condition.start, "ocelot_step(), 1")
        else:
            self.wrap(condition, "(ocelot_step(), ", ")")

    def probe(self, function: Function, *, for_faults: bool) -> None:
        base, nodes = self.goal_count, list(function.body.walk())
        self.goal_count += len(function.goals)
        self._addressed = {n.children[0].bare.value for n in nodes if n.kind is Is.UNARY and n.name == "&"}
        joined = [decision for decision in function.flow.decisions if len(decision.conditions) > 1 and decision.vectors]
        words = "".join(f"unsigned long ocelot_seen_{min(decision.vectors)}; " for decision in joined)
        self.wrap(function.body, f"{{ {words}ocelot_enter({base}); ", "}")
        constant = {part for node in nodes for head in fixed_parts(node, self.text) for part in head.walk()}
        switches: dict[Node, list[Goal]] = defaultdict(list)
        decided = set()
        for goal in function.goals:
            if goal.kind is GoalKind.TRUE and goal.subject not in constant:
                decided.add(goal.subject)
            elif goal.kind in (GoalKind.CASE, GoalKind.DEFAULT):
                switches[goal.subject].append(goal)
            elif goal.kind is GoalKind.BOUNDARY and isinstance(goal.detail, int):
                self._boundaries[goal.subject].append((base + goal.id, goal.detail))
        true_goal = {goal.subject: base + goal.id for goal in function.goals if goal.kind is GoalKind.TRUE}
        for decision in (decision for decision in joined if decision.root not in constant):
            self._decision(decision, base, true_goal)
        probe_returned_addresses(function, self)
        values = {node.children[0] for node in nodes if node.kind is Is.ELVIS}
        for node in (node for node in nodes if node not in constant):
            if node in switches:
                self._switch(node, switches[node], base)
            if node in decided:
                (self._value if node in values else self._condition)(node, true_goal[node])
            elif node.is_comparison and self._can_split(node):
                self._comparison(node, self.goal_count)  # not a goal, but it guides the search
                self.goal_count += 2
            self.bookkeeping(node, base)
            if for_faults and probe_edge(node, self.goal_count, self):
                self.goal_count += 1

    def bookkeeping(self, node: Node, entry: int) -> None:
        """Steps, so that every loop can be ended; the work of library calls; variadic arguments."""
        if node.kind in (Is.WHILE, Is.DO, Is.FOR):
            condition = node.loop_condition
            if condition.kind is Is.NOTHING or _may_skip_probes(condition):
                self.count_rounds(node)
        elif node.kind is Is.GOTO:
            self.replace(node.start, node.start, "if (ocelot_step(), 0) ; else ")
        elif node.kind is Is.VA_ARG and node.type.identity in self._variadic:
            original = decode(self.text[node.start : node.end])
            index, offset = self._variadic[node.type.identity]
            cell = f"void *ocelot_cell = ocelot_va_arg({index}, {offset});"
            self.wrap(node, f"__extension__({{ {cell} ocelot_cell ? *(__typeof__({original}) *)ocelot_cell : ", "; })")
        elif node.callee == "__builtin_va_start":
            self.wrap(node, f"(ocelot_va_start({entry}), ", ")")
        elif node.callee == "__builtin_va_end":
            self.wrap(node, "(ocelot_va_end(), ", ")")
        elif node.callee in self._unit.externals and not FRAGILE.fullmatch(node.callee):
            self.wrap(node, f"(ocelot_spend({_work_of(node)}), ", ")")

    def _condition(self, node: Node, goal: int) -> None:
        if node.is_comparison and self._can_split(node):
            self._comparison(node, goal)
        elif (
            _measure(node.type)
            and not node.is_comparison
            and node.type.kind is not Kind.POINTER
            and not is_fragile(node)
        ):
            value = f"ocelot_{goal}"
            call = f"ocelot_{_measure(node.type)}({goal}, {value} != 0, OCELOT_EQUAL, {value}, 0)"
            self.wrap(node, f"__extension__({{ __auto_type {value} = +(", f"); {call}; }})")
        else:
            self.wrap(node, "((", f") ? ocelot_truth({goal}, 1) : ocelot_truth({goal}, 0))")

    def _decision(self, decision: Decision, base: int, true_goal: Mapping[Node, int]) -> None:
        """Probe a decision. Each condition sets a bit as it is evaluated, and the bits then say which vector it was."""
        seen, table = f"ocelot_seen_{min(decision.vectors)}", f"ocelot_vectors_{base + min(decision.vectors)}"
        vectors = tuple((_seen_in(vector.values), base + goal) for goal, vector in decision.vectors.items())
        goals = (true_goal[node] + side if node in true_goal else -1 for node in decision.conditions for side in (0, 1))
        self.decisions.append(DecisionTable(table, vectors, tuple(goals)))
        self.wrap(
            decision.root, f"({seen} = 0, ocelot_decided(", f", &{seen}, {table}, {len(vectors)}, {table}_goals))"
        )
        for at, node in enumerate(decision.conditions):
            self.wrap(node, "((", f") ? ({seen} |= 1UL << {2 * at}, 1) : ({seen} |= 2UL << {2 * at}, 0))")

    def _value(self, node: Node, goal: int) -> None:
        """Probe the left side of `a ?: b`, which is a condition and a value at once."""
        if is_fragile(node):
            return
        value, promote = f"ocelot_{goal}", "+" if node.type.is_integer else ""
        self.wrap(
            node,
            f"__extension__({{ __auto_type {value} = {promote}(",
            f"); ocelot_truth({goal}, !!{value}); {value}; }})",
        )

    def _can_split(self, comparison: Node) -> bool:
        """Say whether both operands can go through temporaries."""
        left, right = comparison.children
        if left.type.is_address or right.type.is_address:  # a null pointer constant in a temporary would be an int
            if comparison.name in ("==", "!=") or not (left.type.is_address and right.type.is_address):
                return False
        elif not (_measure(left.type) and _measure(right.type)):
            return False
        return not (is_fragile(comparison) or self._order_matters(left, right) or self._order_matters(right, left))

    def _order_matters(self, acting: Node, other: Node) -> bool:
        """Compilers may read a plain variable before or after a call on the other side, which may change it."""
        variable = other.bare
        exposed = variable.kind is Is.GLOBAL or (variable.kind is Is.LOCAL and variable.value in self._addressed)
        return exposed and any(node.kind is Is.CALL for node in acting.walk())

    def _comparison(self, node: Node, goal: int) -> None:
        left = node.children[0]
        a, b = f"ocelot_{goal}", f"ocelot_{goal + 1}"
        promote, common = ("", "unsigned long") if left.type.is_address else ("+", f"__typeof__({a} + {b})")
        probe = "unsigned" if left.type.is_address else _measure(left.type)
        call = f"ocelot_{probe}({goal}, {a} {node.name} {b}, OCELOT_{_TESTS[node.name]}, ({common}){a}, ({common}){b})"
        for boundary, offset in self._boundaries.get(node, ()):
            added = f" + (unsigned long){offset}" if offset else ""
            words = f"({common}){a}", f"({common}){b}{added}"
            hit = f"{words[0]} == {words[1]} && {a} {('==', '>', '<')[offset]} {b}"  # and not by wrapping round
            call = f"{aim_probe(boundary, hit, '==', left.type, *words)}; {call}"
        self.wrap(node, f"__extension__({{ __auto_type {a} = {promote}(", f"); {call}; }})")
        self.replace_operator(node, f"); __auto_type {b} = {promote}(")

    def _switch(self, subject: Node, goals: list[Goal], base: int) -> None:
        labels = tuple(
            (int(low.value or 0) & (1 << 64) - 1, int(high.value or 0) & (1 << 64) - 1, base + goal.id)
            for goal in goals
            for low, high in goal.labels
        )
        otherwise = base + next(goal.id for goal in goals if goal.kind is GoalKind.DEFAULT)
        table, value = f"ocelot_cases_{otherwise}", f"ocelot_{otherwise}"
        self.tables.append(CaseTable(table, labels))
        call = f"ocelot_switch({otherwise}, {value}, {subject.type.signed:d}, {table}, {len(labels)})"
        self.wrap(subject, f"__extension__({{ __auto_type {value} = +(", f"); {call}; {value}; }})")


def fixed_parts(node: Node, text: bytes) -> Sequence[Node]:
    """Return the parts of a node that the language does not let us change."""
    if node.kind is Is.FOR and _OPENMP_LOOP.search(text[max(node.start - 300, 0) : node.start]):
        return node.children[:3]
    return node.children if node.kind is Is.STATIC else ()


def aim_probe(goal: int, hit: str, operator: str, ctype: CType, left: str, right: str) -> str:
    """Return the call that notes a goal of a criterion."""
    if ctype.kind is Kind.FLOAT:
        return f"ocelot_aim_real({goal}, {hit}, OCELOT_{_TESTS[operator]}, {left}, {right})"
    operands = f"(unsigned long)({left}), (unsigned long)({right})"
    return f"ocelot_aim({goal}, {hit}, OCELOT_{_TESTS[operator]}, {ctype.signed:d}, {operands})"


def _work_of(call: Node) -> int:
    known = (work for pattern, work in _CALL_WORK if call.type.kind is not Kind.FLOAT and pattern.search(call.callee))
    return next(known, _LIBC_CALL_WORK if libc.defines(call.callee) else _LIBRARY_CALL_WORK)


def _measure(ctype: CType) -> str:
    """Return which probe takes the distance between two values of this type, if any can."""
    if ctype.kind is Kind.FLOAT:
        return "real"
    if not ctype.is_integer:
        return ""
    return "signed" if ctype.signed else "unsigned"


def _may_skip_probes(condition: Node) -> bool:
    """Say whether a loop with this condition could go round without passing a probe."""
    node = condition.bare
    while node.kind in (Is.BINARY, Is.UNARY, Is.CALL) and (
        node.name in ("||", "!") or node.callee == "__builtin_expect"
    ):
        node = node.children[1 if node.kind is Is.CALL else 0].bare
    return node.kind in (Is.CONSTANT, Is.STRING) and not (node is condition and node.value == 0)


def _seen_in(values: Sequence[bool | None]) -> int:
    """Return the `seen` of a `struct ocelot_vector` for these outcomes of a decision's conditions."""
    return sum((1 if value else 2) << 2 * at for at, value in enumerate(values) if value is not None)
