"""A path's condition as a C expression over the inputs: the conditions that it takes, with assignments put in.

It is for people to read, and nothing is decided by it. Lvalues that are spelt differently are taken to be different
objects, and a variable keeps its name where a call may have changed it, or where its value would be long.
"""

import operator
from collections.abc import Sequence
from typing import NamedTuple

from ocelot_lsp.frontend.ctype import CType, Kind
from ocelot_lsp.frontend.goals import Goal, GoalKind
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.frontend.wording import Wording

_LEVELS = (",", "?", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs.split()}
_PREFIX, _PRIMARY = len(_LEVELS), len(_LEVELS) + 1
_OPPOSITES = {"<": ">=", ">=": "<", ">": "<=", "<=": ">", "==": "!=", "!=": "=="}
_FOLDED = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_LONGEST_VALUE = 60  # characters


class _Text(NamedTuple):
    text: str
    level: int = _PRIMARY
    number: int | None = None

    def at(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"


def condition_of(function: Function, trail: Sequence[int], wording: Wording) -> str:
    """`trail` has the branches that the path takes, in order."""
    reader, blocks, at = _Reader(function, wording), function.flow.blocks, function.flow.blocks[0].edges[0].to
    parts = []
    for goal in trail:
        for _ in blocks:
            for step in blocks[at].steps:
                reader.perform(step)
            if len(blocks[at].edges) != 1:
                break
            at = blocks[at].edges[0].to
        parts.append(reader.decide(function.goals[goal]))
        at = next((edge.to for edge in blocks[at].edges if edge.goal == goal), at)
    distinct = list(dict.fromkeys(parts))
    precedence = _PRECEDENCE["&&"] if len(distinct) > 1 else 0
    return " && ".join(part.at(precedence) for part in distinct) or "1"


def _number(value: int) -> _Text:
    return _Text(str(value), _PREFIX if value < 0 else _PRIMARY, value)


def _joined(left: _Text, sign: str, right: _Text, ctype: CType | None = None) -> _Text:
    if ctype and ctype.is_integer and sign in _FOLDED and left.number is not None and right.number is not None:
        low, high = ctype.limits()
        if low <= (value := _FOLDED[sign](left.number, right.number)) <= high:
            return _number(value)
    if sign == "+" and 0 in (left.number, right.number):
        return right if left.number == 0 else left
    level = _PRECEDENCE[sign]
    return _Text(f"{left.at(level)} {sign} {right.at(level + 1)}", level)


def _cast(value: _Text, source: CType, target: CType, *, written: bool = False) -> _Text:
    """Spell a conversion. A conversion that cannot change the value needs no cast."""
    if not (source.is_number and target.is_number) or source.identity == target.identity:
        return _Text(f"({target.declare()}){value.at(_PREFIX)}", _PREFIX) if written else value
    if target.is_integer and source.is_integer:
        low, high = (value.number,) * 2 if value.number is not None else source.limits()
        if target.limits()[0] <= low and high <= target.limits()[1] and (not written or value.number is not None):
            return value
    return _Text(f"({target.qualified(const=False).declare()}){value.at(_PREFIX)}", _PREFIX)


class _Reader:
    def __init__(self, function: Function, wording: Wording) -> None:
        self._function = function
        self._wording = wording
        self._stored: dict[object, _Text] = {}  # a local by its offset, and anything else by its text
        self._done: dict[Node, _Text] = {}  # the values of the steps that have been performed
        self._outcomes: dict[Node, bool] = {}

    def perform(self, step: Node) -> None:
        if step.kind is Is.DECLARE:
            self._stored.pop(step.value, None)
            if step.children and (step.type.is_number or step.type.kind is Kind.POINTER):
                self._store(step.value, self.value(step.children[0]))
        elif step.kind is Is.CALL:
            self._done.pop(step, None)
            self._done[step] = self.value(step)
            for node in (node for node in step.walk() if node.kind is Is.UNARY and node.name == "&"):
                self._stored.pop(self._key(node.children[0]), None)
        elif step.kind in (Is.ASSIGN, Is.UNARY):
            target, old = step.children[0], self.value(step.children[0])
            new = self.value(step.children[1]) if step.kind is Is.ASSIGN else _number(1)
            if step.name != "=":
                sign = step.name[:-1] if step.kind is Is.ASSIGN else step.name[-1]
                new = _joined(old, sign, new, target.type)
                if target.type.is_integer and target.type.size < 4 and new.number is None:
                    new = _Text(f"({target.type.declare()}){new.at(_PREFIX)}", _PREFIX)
            self._store(self._key(target), new)
            self._done[step] = old if step.name[0] == "x" else new

    def decide(self, goal: Goal) -> _Text:
        node = goal.subject
        if goal.kind in (GoalKind.CASE, GoalKind.DEFAULT):
            return self._arm(goal)
        self._outcomes[node] = holds = goal.kind is GoalKind.TRUE
        if holds:
            return self.value(node)
        if node.is_comparison and (node.children[0].type.kind is not Kind.FLOAT or node.name in ("==", "!=")):
            return _joined(self.value(node.children[0]), _OPPOSITES[node.name], self.value(node.children[1]))
        return _Text(f"!{self.value(node).at(_PREFIX)}", _PREFIX)

    def _arm(self, goal: Goal) -> _Text:
        value, is_case = self.value(goal.subject), goal.kind is GoalKind.CASE
        others = (each for each in self._function.goals if each.subject is goal.subject and each.kind is GoalKind.CASE)
        tests = []
        for low, high in (label for arm in ([goal] if is_case else others) for label in arm.labels):
            first, last = self.value(low), self.value(high)
            within = _joined(_joined(value, ">=", first), "&&", _joined(value, "<=", last))
            outside = _Text(f"!{within.at(_PREFIX)}", _PREFIX)
            if low is high:
                tests.append(_joined(value, "==" if is_case else "!=", first))
            else:
                tests.append(within if is_case else outside)
        sign = "||" if is_case else "&&"
        level = _PRECEDENCE[sign] if tests[1:] else tests[0].level
        return _Text(f" {sign} ".join(test.at(level) for test in tests), level)

    def _store(self, key: object, value: _Text) -> None:
        self._stored.pop(key, None)
        if len(value.text) <= _LONGEST_VALUE:
            self._stored[key] = value

    def _key(self, lvalue: Node) -> object:
        lvalue = lvalue.without(Is.PARENS)
        return lvalue.value if lvalue.kind is Is.LOCAL else self._composed(lvalue).text

    def value(self, node: Node) -> _Text:
        node = node.without(Is.PARENS)
        if node in self._done:
            return self._done[node]
        if node.kind in (Is.LOCAL, Is.GLOBAL, Is.MEMBER, Is.INDEX) or (node.kind is Is.UNARY and node.name == "*"):
            return self._stored.get(self._key(node)) or self._composed(node)
        return self._composed(node)

    def _composed(self, node: Node) -> _Text:
        parts = node.children
        match node.kind:
            case Is.LOCAL | Is.GLOBAL | Is.FUNCTION:
                return _Text(node.name)
            case Is.MEMBER:
                base = self.value(parts[0]) if parts[0].type.is_address else self._composed(parts[0].without(Is.PARENS))
                arrow = "->" if parts[0].type.is_address else "."
                return _Text(f"{base.at(_PRIMARY)}{arrow}{node.name}") if node.name else base
            case Is.INDEX:
                return _Text(f"{self.value(parts[0]).at(_PRIMARY)}[{self.value(parts[1]).text}]")
            case Is.CALL:
                arguments = ", ".join(self.value(part).at(1) for part in parts[1:])
                return _Text(f"{self.value(parts[0]).at(_PRIMARY)}({arguments})")
            case Is.UNARY:
                inner = self._composed(parts[0].without(Is.PARENS)) if node.name == "&" else self.value(parts[0])
                would_merge = inner.text[0] == node.name  # as `- -x` would into `--x`
                return _Text(node.name + inner.at(_PREFIX + 1 if would_merge else _PREFIX), _PREFIX)
            case Is.CAST:
                return _cast(self.value(parts[0]), parts[0].type, node.type, written=node.start < parts[0].start)
            case Is.BINARY if node.name == ",":
                return self.value(parts[1])
            case Is.BINARY if node.name in ("&&", "||") and (truth := self._truth(node)) is not None:
                return _number(int(truth))
            case Is.BINARY:
                return _joined(self.value(parts[0]), node.name, self.value(parts[1]), node.type)
            case Is.CHOICE if (truth := self._truth(parts[0])) is not None:
                return self.value(parts[1] if truth else parts[2])
        text = self._wording.quote(node)
        is_plain = node.kind is Is.STRING or not set(" -~") & set(text.strip("'"))
        if is_plain:
            return _Text(text, _PRIMARY, _whole(node, text))
        return _Text(text, 0 if " " in text else _PREFIX, _whole(node, text))

    def _truth(self, node: Node) -> bool | None:
        """Return a condition's truth as the path has decided it, or None."""
        node = node.without(Is.PARENS)
        if node.kind is Is.UNARY and node.name == "!":
            return None if (inner := self._truth(node.children[0])) is None else not inner
        if node.kind is Is.BINARY and node.name in ("&&", "||"):
            left = self._truth(node.children[0])
            return self._truth(node.children[1]) if left == (node.name == "&&") else left
        return self._truth(node.children[0]) if node.kind is Is.CAST else self._outcomes.get(node)


def _whole(node: Node, text: str) -> int | None:
    """Return the value of an integer constant, unless it has a name to keep."""
    return node.value if node.kind is Is.CONSTANT and isinstance(node.value, int) and text[-1].isdigit() else None
