"""The expected calls in a written test: finding them, and putting in the arguments that the code passes instead."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ocelot_lsp.frontend.lexemes import LITERAL
from ocelot_lsp.frontend.snippets import CallText, Edit, calls_in, in_place_of, shown, split_at
from ocelot_lsp.frontend.tokens import Token
from ocelot_lsp.output.register_names import hexadecimal
from ocelot_lsp.output.report import ChangeReport
from ocelot_lsp.output.written import WrittenDefinition
from ocelot_lsp.testcase import literals

_ASSERTION = re.compile(r"assert_called(_times|_any_time)?")
_WRITTEN = "assert_written"
_ARGUMENT = re.compile(rf"(?:\(|, )([^=]+)=({LITERAL}|[^,)]*)")  # in a line of templates/call_log.c.j2
_LABEL = re.compile(r"\*?(\w+)(?:->|\.)?(.*)")  # a parameter, and the field of it if any
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?")


@dataclass(frozen=True)
class ExpectedCall:
    assertion: CallText
    call: CallText  # of the stub

    def reporting(self, body: str, number: int) -> Edit:
        """Return the edit that makes the assertion record a wrong call under `number`, and go on."""
        name, arguments = self.assertion.name.text, self.assertion.arguments
        times = shown(arguments[0]) if name == "assert_called_times" else "1"
        in_order = int(name != "assert_called_any_time")
        call = f"WRITE_REGISTER({', '.join(map(shown, arguments))})" if name == _WRITTEN else shown(arguments[-1])
        text = f"ocelot_report_calls({number}, {times}, {in_order}, {call})"
        return in_place_of(body, self.assertion.name.start, self.assertion.end, text)

    def change(self, body: str, recorded: str) -> tuple[ChangeReport, tuple[Edit, ...]] | None:
        """Return what differs, with the edits that accept it, or None unless each new value can be written in place."""
        actual, expected = (dict(_ARGUMENT.findall(line)) for line in bytes.fromhex(recorded).decode().split("\n"))
        parameters = list(dict.fromkeys(_LABEL.findall(label)[0][0] for label in expected))
        changed = [label for label in expected if not _matches(actual.get(label, ""), expected[label])]
        if self.call.name.text in (_WRITTEN, "WRITE_REGISTER"):
            return self._changed_write(body, actual["value"]) if changed == ["value"] else None
        if not changed or len(parameters) != len(self.call.arguments):
            return None
        edits, olds = [], []
        for label in changed:
            parameter, field = _LABEL.findall(label)[0]
            argument = self.call.arguments[parameters.index(parameter)]
            tokens = argument if label == parameter else _value_of_field(argument, field)
            old = " ".join(body[tokens[0].start : tokens[-1].end].split()) if tokens else ""
            if not (old and (new := _respelled(old, actual.get(label, ""), expected[label]))):
                return None
            olds.append(old)
            edits.append(Edit(tokens[0].start, tokens[-1].end, new))
        expression = f"{self.call.name.text}'s {', '.join(changed)}"
        return ChangeReport(expression, ", ".join(olds), ", ".join(edit.text for edit in edits)), tuple(edits)

    def _changed_write(self, body: str, value: str) -> tuple[ChangeReport, tuple[Edit, ...]]:
        place, tokens = self.call.arguments[0], self.call.arguments[-1]
        edit = Edit(tokens[0].start, tokens[-1].end, hexadecimal(int(value, 0)))
        old = " ".join(body[edit.start : edit.end].split())
        return ChangeReport(f"the write to {body[place[0].start : place[-1].end]}", old, edit.text), (edit,)


def _value_of_field(literal: Sequence[Token], field: str) -> Sequence[Token]:
    """Return what a compound literal gives a field by name, or with no field its one value."""
    start = next((at for at, token in enumerate(literal) if token.text == "{"), len(literal))
    for item in split_at(literal[start + 1 : -1], ","):
        *name, value = split_at(item, "=")
        if "".join(token.text for part in name for token in part).lstrip(".") == field:
            return value
    return ()


def expected_calls_of(test: WrittenDefinition) -> list[ExpectedCall]:
    assertions = (each for each in calls_in(test.tokens, _ASSERTION) if each.arguments)
    inside = ((each, calls_in(each.arguments[-1], re.compile(r"\w+"))) for each in assertions)
    writes = (ExpectedCall(each, each) for each in calls_in(test.tokens, re.compile(_WRITTEN)) if each.arguments)
    return [*(ExpectedCall(assertion, calls[0]) for assertion, calls in inside if calls), *writes]


def _matches(actual: str, expected: str) -> bool:
    return actual == expected or (expected == "ANY_POINTER" and actual.startswith("0x"))


def _respelled(text: str, actual: str, expected: str) -> str:
    """Return the C for a logged value in the style of the old argument, or nothing if there is no sure way."""
    if _NUMBER.fullmatch(actual):
        return _number(text, actual)
    if actual == "NULL":
        return actual
    if not (actual.startswith('"') and expected.startswith('"')):
        return ""
    if text.startswith('"'):
        return "" if "%" in actual else re.sub(r"\n\s*", " ", literals.string(_bytes(actual)))  # it may be a format
    start, brace, items = text.partition("{")
    has_one_item_for_each_byte = brace and items.count(",") + 1 == len(_bytes(expected))
    listed = ", ".join(f"0x{byte:02X}" for byte in _bytes(actual)) or "0"
    return f"{start}{{{listed}}}" if has_one_item_for_each_byte else ""


def _number(old: str, actual: str) -> str:
    if not actual.isdigit():
        return actual
    if old.lower().startswith("0x"):
        return f"0x{int(actual):X}"
    if re.fullmatch(r"0[0-7]+", old):
        return f"0{int(actual):o}"
    return literals.character(int(actual)) if old.startswith("'") and int(actual) < 127 else actual


def _bytes(logged: str) -> bytes:
    return logged[1:-1].encode().decode("unicode_escape").encode("latin-1")
