"""The pieces of templates/call_log.c.j2, of which a test file gets only those that it uses."""

import re
from collections.abc import Collection

from ocelot_lsp.base.templates import Templates
from ocelot_lsp.frameworks.syntax import Syntax
from ocelot_lsp.frontend.origin import READ_REGISTER, WRITE_REGISTER
from ocelot_lsp.testcase.statements import Assert, AssertKind, Fail

CALL_LOG = "ocelot_log"  # the variable
REGISTER_TABLE = "ocelot_registers"
# Each piece defines the name that it has here. It needs only the first piece, and the one in `_NEEDS`.
PIECES = (
    "ocelot_log_call",
    "ocelot_log_signed",
    "ocelot_log_unsigned",
    "ocelot_log_real",
    "ocelot_log_pointer",
    "ocelot_log_object",
    "ocelot_log_bytes",
    "ocelot_log_string",
    "ocelot_log_formatted",
    "record_calls",
    "record_first",
    "ignore_calls",
    "ignore_argument",
    "ANY_POINTER",
    "ocelot_log_take",
    "assert_called",
    "assert_called_times",
    "assert_called_any_time",
    "assert_more_calls",
    "assert_no_more_calls",
    WRITE_REGISTER,
    "assert_written",
    READ_REGISTER,
    "assert_all_read",
    *(f"REGISTER{bits}" for bits in (8, 16, 32, 64)),
    "run_for_calls",
    "assert_longjmp",
)


_NEEDS = {
    "ocelot_log_string": "ocelot_log_bytes",
    "ocelot_log_formatted": "ocelot_log_bytes",
    WRITE_REGISTER: "ocelot_log_call",
    "assert_written": "ocelot_log_take",
    "assert_called": "ocelot_log_take",
    "assert_called_times": "ocelot_log_take",
    "assert_called_any_time": "ocelot_log_take",
}


def pieces_for(used: Collection[str], syntax: Syntax, templates: Templates) -> list[tuple[str, str]]:
    """Return the pieces that code with these names needs, each after the words that show a file to have it."""
    wanted = {name for name in PIECES if name in used}
    wanted |= {_NEEDS[name] for name in wanted & _NEEDS.keys()}
    texts = {name: _text(name, syntax, templates) for name in PIECES if name in wanted}
    return [
        (re.findall(rf"(?:#define|static|void|long)[ a-z*]+{name}\b\(?", text)[0], text) for name, text in texts.items()
    ]


def _text(name: str, syntax: Syntax, templates: Templates) -> str:
    def assert_same_text(actual: str, expected: str) -> str:
        return syntax.assertion(Assert(AssertKind.STRING, actual, expected))

    def assert_same_count(actual: str, expected: str) -> str:
        return syntax.assertion(Assert(AssertKind.UNSIGNED, actual, expected))

    def fail(message: str) -> str:
        return syntax.assertion(Fail(message))

    checks = {"assert_same_text": assert_same_text, "assert_same_count": assert_same_count, "fail": fail}
    return templates.render("call_log.c.j2", piece=name, **checks).strip("\n")
