"""Reads the text log that a Check program writes.

Its XML log would not do: it drops all but ASCII from a message, and is malformed if a file's name has an ampersand.
"""

import re
from collections.abc import Iterator
from typing import Literal

from ocelot_lsp.frameworks.results import Verdict, stop_message

_RESULT = re.compile(r"^(.*?):(-?\d+):([PFE]):([^:\n]*):([^:\n]+):\d+: ", re.MULTILINE)
_STATUSES: dict[str, Literal["passed", "failed", "error"]] = {"P": "passed", "F": "failed", "E": "error"}
_EARLY_EXIT = re.compile(r"Early exit with return value (-?\d+)")


def verdicts_in(log: str, file: str, stopped: Iterator[str]) -> Iterator[Verdict]:
    """`file` is the suite's source as the compiler was given it. `stopped` are the calls that the sandbox stopped."""
    results = log.rpartition("\nResults for all suites run:")[0]
    found = list(_RESULT.finditer(results))
    for each, end in zip(found, [*(later.start() - 1 for later in found[1:]), len(results)], strict=False):
        message = results[each.end() : end]
        if "(Bad system call)" in message:
            message = stop_message(next(stopped, "a system call"))
        exited = _EARLY_EXIT.search(message)
        yield Verdict(
            each[5],
            _STATUSES[each[3]],
            int(each[2]) if each[1] == file else None,
            message,
            each[4],
            is_assertion=message.startswith("Assertion '"),
            exit_status=int(exited[1]) % 256 if exited else None,
            has_returned=bool(re.search(r"return value 0$| returned$", message)),
        )
