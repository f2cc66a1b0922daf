"""Numbers the goals and the mutants of one source, and puts the runtime's probes into its text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ocelot_lsp.frontend.edits import Edits, is_fragile
from ocelot_lsp.frontend.goals import Goal, GoalKind
from ocelot_lsp.frontend.mutants import Change, Mutant, mutants_of
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function, Unit
from ocelot_lsp.frontend.wording import Wording
from ocelot_lsp.harness.instrument import fixed_parts
from ocelot_lsp.harness.schemata import switch_each

FIRST = "ocelot_first"  # the enumerator that holds the number of the file's first goal, or of its first mutant
_FAILS_ASSERTION = "__assert_fail"
# A test should notice these. Another constant or boundary often changes only how the library is tuned.
_CHANGES = (Change.OPERATOR, Change.REMOVAL, Change.ARGUMENT)
_TUNING = re.compile(
    r"\b(?!\w*(?:MAX|LIMIT))[A-Z_0-9]*(?:(?:BL(?:OC)?K|BUF(?:FER)?|CHUNK|INIT\w*)_?SIZE|CAPACITY|GROWTH)\b"
)
_MAX_MUTANTS = 400  # of one function


@dataclass(frozen=True)
class GoalSite:
    function: str
    file: str
    line: int
    kind: str  # as in the report; empty for one that only guides the search
    text: str
    position: int = 0  # among the outcomes of its condition or switch
    outcomes: int = 1
    constant: int = 0  # of a case


@dataclass(frozen=True)
class MutantSite:
    function: str
    file: str
    line: int
    text: str
    is_operator: bool
    is_harmless: bool = False  # it changes a size that only tunes the library, so no test should notice it


def in_assertions(nodes: Sequence[Node]) -> set[Node]:
    """Return the nodes that belong to an `assert`, which states what cannot happen."""
    found: set[Node] = set()
    for node in nodes:
        if node.kind in (Is.IF, Is.CHOICE) and node.children[2].bare.callee == _FAILS_ASSERTION:
            found.update(node.walk())
    return found


class Prober:
    def __init__(self, unit: Unit, wording: Wording) -> None:
        self._preprocessed = unit.preprocessed
        self._wording = wording
        self.probed = Edits(unit.preprocessed.text)
        self.mutated = Edits(unit.preprocessed.text)
        self.goals: list[GoalSite] = []
        self.mutants: list[MutantSite] = []

    def add(self, function: Function, nodes: Sequence[Node], asserted: set[Node]) -> None:
        text = self._preprocessed.text
        fixed = asserted | {part for node in nodes for head in fixed_parts(node, text) for part in head.walk()}
        self._add_probes(function, nodes, fixed)
        self._count_rounds([node for node in nodes if node not in fixed])
        self._add_mutants(function, fixed)

    def _file_of(self, node: Node) -> str:
        return self._preprocessed.mark_at(node.start).file

    def _number(self, function: Function, goals: Sequence[Goal]) -> Iterator[str]:
        """Give the outcomes of one condition or switch consecutive numbers."""
        for position, goal in enumerate(goals):
            constant = int(goal.labels[0][0].value or 0) if goal.labels else 0
            place = function.name, self._file_of(goal.subject), goal.line
            yield f"{FIRST} + {len(self.goals)}"
            self.goals.append(
                GoalSite(*place, goal.kind.value, self._wording.goal(goal), position, len(goals), constant)
            )

    def _add_probes(self, function: Function, nodes: Sequence[Node], fixed: set[Node]) -> None:
        (entry,) = self._number(function, function.goals[:1])
        self.probed.wrap(function.body, f"{{ ocelot_hit({entry}); ", "}")
        conditions: dict[Node, list[Goal]] = defaultdict(list)
        switches: dict[Node, list[Goal]] = defaultdict(list)
        for goal in function.goals[1:]:
            (conditions if goal.kind in (GoalKind.TRUE, GoalKind.FALSE) else switches)[goal.subject].append(goal)
        values = {node.children[0] for node in nodes if node.kind is Is.ELVIS}  # a probe would lose such a value
        for node in nodes:
            if node in fixed:
                continue
            if node in switches:
                self._switch(node, switches[node], list(self._number(function, switches[node])))
            if node in conditions and node not in values:
                when_true, _ = self._number(function, conditions[node])
                self._condition(node, when_true)
            elif node.kind is Is.LABEL:  # it may start a loop, or be where a computed goto leads
                start = node.children[0].start
                self.probed.replace(start, start, f"if (ocelot_hit({FIRST} + {len(self.goals)}), 0) ; else ")
                self.goals.append(GoalSite(function.name, self._file_of(node), 0, "", ""))

    def _condition(self, node: Node, goal: str) -> None:
        if not (node.is_comparison and _can_split(node)):
            self.probed.wrap(node, f"ocelot_branch({goal}, (", ") ? 1 : 0)")
            return
        left, right = f"ocelot_left{node.start}_{node.end}", f"ocelot_right{node.start}_{node.end}"
        operands = f"{right}, {left}" if node.children[0].kind is Is.CONSTANT else f"{left}, {right}"
        call = f"ocelot_compare({goal}, {left} {node.name} {right}, {operands})"
        self.probed.wrap(node, f"__extension__({{ __auto_type {left} = +(", f"); {call}; }})")
        self.probed.replace_operator(node, f"); __auto_type {right} = +(")

    def _switch(self, subject: Node, goals: Sequence[Goal], numbers: Sequence[str]) -> None:
        value, arms = f"ocelot_value{subject.start}", []
        for goal, number in zip(goals, numbers, strict=True):
            labels = [f"case {_label(low)} ... {_label(high)}:" for low, high in goal.labels]
            if goal.kind is GoalKind.DEFAULT:
                labels = ["default:"]
            arms.append(f"{' '.join(labels)} ocelot_case({number}, {value}); break;")
        after = f"); switch ({value}) {{ {' '.join(arms)} }} {value}; }})"
        self.probed.wrap(subject, f"__extension__({{ __auto_type {value} = +(", after)

    def _count_rounds(self, nodes: Sequence[Node]) -> None:
        """Count each round of a loop as work, so that a mutant which makes it endless is soon stopped."""
        for node in nodes:
            if node.kind is Is.GOTO:
                self.mutated.replace(node.start, node.start, "if (ocelot_step(), 0) ; else ")
            elif node.kind in (Is.WHILE, Is.DO, Is.FOR) and (condition := node.loop_condition).value != 0:
                if condition.kind is Is.NOTHING:
                    self.mutated.replace(condition.start, condition.start, "ocelot_step(), 1")
                else:
                    self.mutated.wrap(condition, "(ocelot_step(), ", ")")

    def _add_mutants(self, function: Function, fixed: set[Node]) -> None:
        lines = self._wording.lines_of(self._file_of(function.body))
        found = mutants_of(function.body, self._preprocessed, lines, _MAX_MUTANTS, ())
        numbered: list[tuple[int, Mutant]] = []
        for mutant in found:
            is_harmless = mutant.change is Change.CONSTANT and self._is_tuning(mutant.node, lines)
            if (is_harmless or mutant.change in _CHANGES) and mutant.node not in fixed and not is_fragile(mutant.node):
                numbered.append((len(self.mutants), mutant))
                place = function.name, self._file_of(mutant.node), self._wording.line_of(mutant.node)
                is_operator = mutant.change is Change.OPERATOR
                self.mutants.append(MutantSite(*place, self._wording.mutant(mutant), is_operator, is_harmless))
        switch_each(numbered, self.mutated)

    def _is_tuning(self, constant: Node, lines: Sequence[str]) -> bool:
        line = self._wording.line_of(constant)
        is_possible = any(map(_TUNING.search, lines[line - 1 : line]))
        return is_possible and bool(_TUNING.fullmatch(self._wording.macro_of(constant) or ""))


def _label(constant: Node) -> str:
    return f"{int(constant.value or 0) % (1 << 64)}UL"  # a case converts it back to the switch's type


def _can_split(comparison: Node) -> bool:
    """Say whether both operands are integers that can go through temporaries, in either order."""
    sides = comparison.children
    if not all(side.type.is_integer and side.type.size <= 8 for side in sides) or is_fragile(comparison):
        return False
    has_constant = any(side.kind is Is.CONSTANT for side in sides)
    return has_constant or not any(node.kind is Is.CALL for node in comparison.walk())
