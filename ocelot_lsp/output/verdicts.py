"""How to run a Check program, and how to read its log."""

import re
from dataclasses import dataclass

# Settings of the user's shell that would pick other tests or change how they run.
CHECK_ENVIRONMENT = {
    "CK_FORK": "yes",
    "CK_VERBOSITY": "silent",
    "CK_TIMEOUT_MULTIPLIER": "1",
    "CK_DEFAULT_TIMEOUT": "4",
}
_RESULT = re.compile(r"^(.*?):(-?\d+):([PFE]):([^:\n]*):([^:\n]+):\d+: ", re.MULTILINE)
_STATUSES = {"P": "passed", "F": "failed", "E": "error"}


@dataclass(frozen=True)
class Verdict:
    """What Check says of one test."""

    test: str
    status: str  # "passed", "failed" or "error"
    line: int | None  # the last one that it passed, if that is in the file of tests
    message: str
    case: str = ""


def verdicts_in(log: bytes, file: str) -> list[Verdict]:
    """`file` is the file of tests, as the compiler was given it."""
    results = log.decode(errors="replace").rpartition("\nResults for all suites run:")[0]
    found = list(_RESULT.finditer(results))
    return [
        Verdict(
            each[5], _STATUSES[each[3]], int(each[2]) if each[1] == file else None, results[each.end() : end], each[4]
        )
        for each, end in zip(found, [*(later.start() - 1 for later in found[1:]), len(results)], strict=False)
    ]
