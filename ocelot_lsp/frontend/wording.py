"""Says a span of preprocessed text in the words of the source: `len < MIN_FRAME`, not `len < (4)`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ocelot_lsp.base.files import readable
from ocelot_lsp.frontend.constant_macros import macro_behind
from ocelot_lsp.frontend.goals import BoundaryState, Goal, GoalKind, Vector, Wanted
from ocelot_lsp.frontend.macros import Macros
from ocelot_lsp.frontend.mutants import Change, Mutant
from ocelot_lsp.frontend.preprocess import Preprocessed
from ocelot_lsp.frontend.tokens import is_identifier, join, tokenize, unwrapped
from ocelot_lsp.frontend.tree import Is, Node

_LINES_AHEAD = 6  # a macro's arguments can run past the line that its expansion is put on
_LONGEST = 60  # characters; a longer expansion says less than the macro's name does
_LABELS_SHOWN = 3
_LONGEST_LINE = 4000  # characters; tracing each span back through a longer line would take quadratic time


class LineOf(NamedTuple):
    goal: Goal


# A sentence whose expressions and goals are yet to be put in the source's words. It outlasts a move of its function.
Phrase = tuple[str | Node | Goal | LineOf, ...]


class Wording:
    def __init__(self, preprocessed: Preprocessed, source: Path, text: bytes) -> None:
        self._origin = preprocessed.origin
        self._preprocessed = preprocessed = self._origin.source if self._origin else preprocessed
        self._lines = {str(source): _lines_of(text)}
        self.macros = Macros(preprocessed.macros)
        self._expand = cache(self.macros.expand)
        self._quote = cache(self._find)
        self.macro_of = cache(self._macro_of)

    def quote(self, node: Node) -> str:
        return self._quote(*self._span(node.start, node.end), False)

    def _span(self, start: int, end: int) -> tuple[int, int]:
        return self._origin.span(start, end) if self._origin else (start, end)

    def _macro_of(self, constant: Node) -> str | None:
        """Return the macro that this very constant was written as."""
        if self._origin:
            start, end = self._span(constant.start, constant.end)
            if start == end:
                return None
            constant = replace(constant, start=start, end=end)
        first = self._preprocessed.line_of(constant.start)
        lines = self.lines_of(self._preprocessed.mark_at(constant.start).file)[first - 1 : first + _LINES_AHEAD]
        return macro_behind(constant, self._preprocessed, self.macros, lines)

    def say(self, phrase: Phrase) -> str:
        return "".join(map(self._said, phrase))

    def _said(self, part: str | Node | Goal | LineOf) -> str:
        if isinstance(part, LineOf):
            return str(part.goal.line)
        if isinstance(part, str):
            return part
        return self.quote(part) if isinstance(part, Node) else self.goal(part)

    def line_of(self, node: Node) -> int:
        return self._preprocessed.line_of(self._span(node.start, node.end)[0])

    def declaration(self, start: int, end: int) -> str:
        return self._quote(*self._span(start, end), True)

    def goal(self, goal: Goal) -> str:
        """Return what holds when the goal is covered: "len < 4 is false"."""
        if goal.kind is GoalKind.ENTRY:
            return f"{goal.helper or 'the function'} is called"
        if isinstance(goal.detail, BoundaryState):
            return goal.detail.text
        if isinstance(goal.detail, Wanted):
            return f"the result is {goal.detail.text.removeprefix('== ')}"
        if isinstance(goal.detail, Vector):
            values = zip(goal.detail.conditions, goal.detail.values, strict=True)
            return ", ".join(
                f"{self.quote(node)} is {str(value).lower()}" for node, value in values if value is not None
            )
        if goal.kind is GoalKind.BOUNDARY:
            left, right = map(self.quote, goal.subject.children)
            return f"{left} {('equals', 'is just above', 'is just below')[goal.detail]} {right}"
        subject = self.quote(goal.subject)
        if goal.kind is GoalKind.DEFAULT:
            return f"{subject} takes the default"
        if goal.kind is GoalKind.CASE:
            labels = [" ... ".join(dict.fromkeys(map(self.quote, label))) for label in goal.labels[:_LABELS_SHOWN]]
            if len(goal.labels) > _LABELS_SHOWN:
                labels.append("the like")
            return f"{subject} is {' or '.join(labels)}"
        return f"{subject} is {goal.kind.value}"

    def mutant(self, mutant: Mutant) -> str:
        """Describe a mutant, as in "a + b becomes a - b"."""
        node, text = mutant.node, self.quote(mutant.node)
        if mutant.change is Change.CONSTANT:
            place = f" in {_shortened(self.quote(mutant.within))}" if mutant.within else ""
            if isinstance(node.value, float) and node.value:
                return f"{_shortened(text)} is doubled{place}"
            is_decimal = re.fullmatch(r"0|-?[1-9]\d*", text)
            return f"{text} becomes {int(text) + 1}{place}" if is_decimal else f"{_shortened(text)} grows by 1{place}"
        if mutant.change is Change.STRING:
            return f"{_shortened(text)} becomes another string"
        if mutant.within and mutant.change in (Change.SWAP, Change.ARGUMENT):
            callee = _shortened(self.quote(mutant.within.children[0]))
            if mutant.other:
                return (
                    f"{_shortened(text)} and {_shortened(self.quote(mutant.other))} are swapped in the call of {callee}"
                )
            return (
                f"{_shortened(text)} {'becomes NULL' if node.type.is_address else 'grows by 1'} in the call of {callee}"
            )
        if mutant.change is Change.REMOVAL:
            return f"{_shortened(text)} is left out"
        left, right = (_shortened(self._operand(side)) for side in node.children)
        if len(left + right) < _LONGEST // 2:
            return f"{left} {node.name} {right} becomes {left} {mutant.operator} {right}"
        return f"{node.name} becomes {mutant.operator} in {left} {node.name} {right}"

    def _operand(self, node: Node) -> str:
        text, inner = self.quote(node), node.without(Is.CAST)
        return f"({text})" if inner.kind is Is.PARENS and " " in text else text

    def _find(self, start: int, end: int, declaration: bool) -> str:
        expanded = list(unwrapped(tokenize(readable(self._preprocessed.text[start:end]))))
        first, last = self._preprocessed.line_of(start), self._preprocessed.line_of(end)
        lines = self.lines_of(self._preprocessed.mark_at(start).file)
        own_line = len(tokenize("\n".join(lines[first - 1 : first]) + "\n"))
        written = tuple(tokenize("\n".join(lines[first - 1 : last + _LINES_AHEAD]) + "\n"))
        if found := next(self._matches(written, expanded), None):
            return join(unwrapped(found), declaration=declaration)
        text = join(self._tidy(expanded, written[:own_line]), declaration=declaration)
        macro = next((token for token in written[:own_line] if self._makes(token)), None)
        if declaration or not macro:
            return text
        return f"a condition in {macro}" if len(text) > _LONGEST or "__" in text else text

    def lines_of(self, name: str) -> list[str]:
        if name not in self._lines:
            self._lines[name] = _lines_of(Path(name).read_bytes()) if Path(name).is_file() else []
        return self._lines[name]

    def _makes(self, token: str) -> bool:
        return token in self.macros and self.macros.takes_arguments(token)

    def _matches(self, written: tuple[str, ...], expanded: list[str]) -> Iterator[Sequence[str]]:
        """Yield the runs of written tokens that expand to `expanded`."""
        for start in range(len(written)):
            at, done = start, 0
            while at < len(written):
                end = self.macros.use_end(written, at)
                piece = self._expand(written[at:end]) if written[at] in self.macros else [written[at]]
                if at == start and unwrapped(piece) == expanded:
                    piece = expanded
                if piece != expanded[done : done + len(piece)] or (at == start and not piece):
                    break
                at, done = end, done + len(piece)
                if done == len(expanded):
                    yield written[start:at]
                    break

    def _tidy(self, tokens: list[str], written: Sequence[str]) -> list[str]:
        """Tidy text from inside a macro: put back the names of constants, and drop the guarding parentheses."""
        names = list(dict.fromkeys(token for token in written if token in self.macros))
        for name in names:
            names += [
                token for token in dict.fromkeys(self.macros.body(name)) if token in self.macros and token not in names
            ]
        constants = {name: self._expand((name,)) for name in names if not self.macros.takes_arguments(name)}
        ordered = sorted(
            ((body, name) for name, body in constants.items() if body not in ([], ["0"], ["1"])),
            key=lambda pair: -len(pair[0]),
        )
        result: list[str] = []
        at = 0
        while at < len(tokens):
            body, name = next(((b, n) for b, n in ordered if tokens[at : at + len(b)] == b), ([tokens[at]], tokens[at]))
            result.append(name)
            at += len(body)
            _drop_parentheses(result, tokens[at : at + 1])
        return result


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST // 2 else f"{text[: _LONGEST // 2 - 3].rstrip()}..."


def _lines_of(text: bytes) -> list[str]:
    """Split a text into lines as a compiler does, for which a form feed ends none.

    A very long line is given as empty, so its code is quoted as the preprocessor left it.
    """
    return [line if len(line) <= _LONGEST_LINE else "" for line in re.split(r"\r\n?|\n", readable(text))]


def _drop_parentheses(tokens: list[str], following: list[str]) -> None:
    """Unwrap `(a)` or `(a->b)` at the end of `tokens`, unless it is a call's argument or a cast."""
    if tokens[-1] != ")" or any(token == "(" or token[0].isalnum() or token[0] == "_" for token in following):
        return
    start = len(tokens) - 2
    while start >= 0 and (tokens[start] in (".", "->") or tokens[start][-1].isalnum() or tokens[start][-1] in "_'"):
        start -= 1
    inside = tokens[start + 1 : -1]
    is_call = start > 0 and (is_identifier(tokens[start - 1]) or tokens[start - 1] in (")", "]"))
    if start >= 0 and tokens[start] == "(" and not is_call and (len(inside) == 1 or inside[1:2] in (["."], ["->"])):
        tokens[start:] = inside
