"""Says in the words of a test's name what holds when a goal is covered, as in "size_below_4"."""

import re

from ocelot_lsp.frontend.goals import BoundaryState, Goal, GoalKind, Vector, Wanted
from ocelot_lsp.frontend.origin import REGISTER_HOOKS
from ocelot_lsp.frontend.tokens import words_in
from ocelot_lsp.frontend.tree import Is, Node
from ocelot_lsp.frontend.unit import Function
from ocelot_lsp.output.name_words import OPERATORS, words_for, words_for_text
from ocelot_lsp.output.speller import Speller

_RELATIONS = {
    "<": ("below", "at_least"),
    ">": ("above", "at_most"),
    "<=": ("at_most", "above"),
    ">=": ("at_least", "below"),
    "==": ("is", "is_not"),
    "!=": ("is_not", "is"),
}
_OPERATOR = re.compile(r"(?<=[\w)\]]) ([-+*/%&|]) (?=[\w(])(?![^\[(]*[\])])")  # but none in an index or a call
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_COMPARES_TEXT = re.compile(r"(__builtin_)?(strn?(case)?cmp|memcmp)")
_SHORTEST_PREFIX = 3
_MAX_LABELS = 3
_LONGEST_SUBJECT = 20
_ASKING = frozenset({"has", "can", "contains", "should", "needs", "empty", "full", "valid"})


class ConditionWords:
    def __init__(self, function: Function, speller: Speller) -> None:
        self._wording = speller.wording
        self._parameters = {parameter.name for parameter in function.signature.parameters}
        self._functions = speller.unit.definitions.keys() | {
            name for name, each in speller.unit.externals.items() if not each.system and name not in REGISTER_HOOKS
        }
        head, _, rest = function.name.partition("_")
        self._prefix = head.lower() if rest and len(head) >= _SHORTEST_PREFIX else ""

    def means_something_to_caller(self, goal: Goal) -> bool:
        """Say whether a goal is about the arguments or the state, and not only about the function's own variables."""
        if not goal.is_branch or self._about_text(goal):
            return True
        if self.of(goal).endswith(("_is_set", "_is_not_null", "_succeeds", "_fails")):  # these give no cause
            return False
        is_about_state = any(node.kind in (Is.MEMBER, Is.GLOBAL, Is.CALL) for node in goal.subject.walk())
        return self._names_parameter(goal) or (is_about_state and not goal.helper)

    def of(self, goal: Goal) -> str:
        node = goal.subject
        if isinstance(goal.detail, BoundaryState):
            return goal.detail.name
        if isinstance(goal.detail, Wanted):
            return f"result_{_RELATIONS[goal.detail.operator][0]}_{self._words(goal.detail.text.partition(' ')[2])}"
        if isinstance(goal.detail, Vector):  # it is known by the condition that settled it
            values = zip(goal.detail.conditions, goal.detail.values, strict=True)
            last, value = [pair for pair in values if pair[1] is not None][-1]
            return self.of(Goal(goal.id, GoalKind.TRUE if value else GoalKind.FALSE, goal.line, last))
        if goal.kind is GoalKind.BOUNDARY:
            return self._related(node.children, ("is", "just_above", "just_below")[goal.detail])
        if goal.kind is GoalKind.ENTRY:
            return ""
        if about_text := self._about_text(goal):
            return about_text
        said = self._of_branch(goal)
        is_elsewhere = said and goal.helper and not self._names_parameter(goal)
        return f"{said}_in_{goal.helper.lstrip('_')}" if is_elsewhere else said

    def _names_parameter(self, goal: Goal) -> bool:
        return any(node.kind is Is.LOCAL and node.name in self._parameters for node in goal.subject.walk())

    def _of_branch(self, goal: Goal) -> str:
        quote, node, holds = self._wording.quote, goal.subject, goal.kind is GoalKind.TRUE
        is_switch = goal.kind in (GoalKind.CASE, GoalKind.DEFAULT)
        masked = node.bare.children[0] if node.bare.name == "&" and is_switch and "&" in quote(node) else node
        if not (subject := self._words(quote(masked))):
            return ""
        if len(goal.labels) > 1 and goal.kind is GoalKind.CASE:
            names = [self._words(quote(low)) for low, _ in goal.labels]
            return (
                f"{subject}_is_{'_or_'.join(names)}" if len(names) <= _MAX_LABELS else f"{subject}_is_like_{names[0]}"
            )
        if is_switch:
            return f"{subject}_is_{'other' if goal.kind is GoalKind.DEFAULT else self._words(quote(goal.labels[0][0]))}"
        if node.is_comparison and node.name in quote(node):
            sides, operator = node.children, node.name
            if sides[0].bare.kind is Is.CONSTANT:
                sides, operator = sides[::-1], _MIRRORED.get(operator, operator)
            if_true, if_false = _RELATIONS[operator]
            return self._related(sides, if_true if holds else if_false)
        if node.kind is Is.BINARY and node.name == "&" and "&" in quote(node):
            return self._related(node.children, "has" if holds else "lacks")
        if (
            node.bare.callee
            and quote(node).startswith(node.bare.callee)
            and (said := self._of_predicate(node.bare, holds=holds))
        ):
            return said
        if node.type.is_address:
            return f"{subject}_is_{'set' if holds else 'null'}"
        return subject if holds else f"not_{subject}"

    def _of_predicate(self, call: Node, *, holds: bool) -> str:
        """Turn `list_is_empty(queue)` into "queue_is_empty", and a false `try_push(…)` into "try_push_fails"."""
        words = words_in(call.callee)
        if "is" not in words and call.type.is_truth and call.callee in self._functions and _ASKING.isdisjoint(words):
            return f"{self._words(call.callee)}_{'succeeds' if holds else 'fails'}"
        if "is" not in words[:-1] or len(call.children) != 2:
            return ""
        subject = self._words(self._wording.quote(call.children[1]))
        return "_".join([subject, "is" if holds else "is_not", *words[words.index("is") + 1 :]]) if subject else ""

    def _about_text(self, goal: Goal) -> str:
        """Return the words for a comparison with a string, or for a character where its place would say little."""
        node, holds = goal.subject.bare, goal.kind is GoalKind.TRUE
        compared = node
        if goal.kind in (GoalKind.TRUE, GoalKind.FALSE) and node.name in ("==", "!=") and node.is_comparison:
            compared, constant = sorted(
                (side.bare for side in node.children), key=lambda side: side.kind is Is.CONSTANT
            )
            is_equal = holds == (node.name == "==")
        elif goal.kind is GoalKind.CASE and len(goal.labels) == 1:
            constant, is_equal = goal.labels[0][0], True
        else:
            constant, is_equal = None, not holds
        if _COMPARES_TEXT.fullmatch(compared.callee) and goal.kind is not GoalKind.DEFAULT:
            sides = sorted((side.bare for side in compared.children[1:3]), key=lambda side: side.kind is Is.STRING)
            if isinstance(sides[1].value, bytes) and (word := words_for_text(sides[1].value)):
                is_named = sides[0].kind in (Is.LOCAL, Is.MEMBER) and not goal.helper
                return f"{sides[0].name if is_named else 'text'}_{'is' if is_equal else 'is_not'}_{word}".lower()
        text = self._wording.quote(constant) if constant else ""
        is_unreadable = goal.helper or len(self._wording.quote(compared)) > _LONGEST_SUBJECT
        return (
            f"text_has_{self._words(text)}"
            if is_unreadable and is_equal and text.startswith("'") and text != r"'\0'"
            else ""
        )

    def _related(self, sides: tuple[Node, ...], relation: str) -> str:
        """Put a comparison into words. Return nothing if a side is a formula, of which a few words would mislead."""
        texts = [self._quoted(side) for side in sides]
        if any(len(_OPERATOR.findall(text)) > 1 for text in texts):
            return ""
        left, right = (self._words(_OPERATOR.sub(lambda sign: f" {OPERATORS[sign[1]]} ", text)) for text in texts)
        if left == right:  # the same field of two objects
            left, right = (self._words(re.sub(r"->|\.", " ", text)) for text in texts)
        return "_".join(filter(None, (left, relation, right)))

    def _quoted(self, side: Node) -> str:
        """Inside a macro, a plain number may be quoted as another macro of the same value, which would mislead."""
        text = self._wording.quote(side)
        is_literal = side.kind is Is.CONSTANT and not (side.name or self._wording.macro_of(side))
        is_misquoted = is_literal and side.value in (0, 1) and text.isupper() and side.type.is_integer
        return str(side.value) if is_misquoted else text

    def _words(self, text: str) -> str:
        return words_for(text, self._prefix)
