"""The message that ends a run. Editors cut a long message off, so whatever the user has to act on comes first."""

from collections.abc import Iterable, Sequence

from lsprotocol import types

from ocelot_lsp.output.report import Report, counted

_MAX_PROBLEMS = 3  # named in the message for a whole file


class Notice:
    """The sentences of one message. It is as severe as the worst of them, and those are shown first."""

    def __init__(self) -> None:
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self.remarks: list[str] = []

    @property
    def severity(self) -> types.MessageType:
        if self.errors:
            return types.MessageType.Error
        return types.MessageType.Warning if self.warnings else types.MessageType.Info

    @property
    def text(self) -> str:
        return " ".join(dict.fromkeys([*self.errors, *self.warnings, *self.remarks]))

    @staticmethod
    def of(*remarks: str, warnings: Iterable[str] = ()) -> "Notice":
        notice = Notice()
        notice.remarks += remarks
        notice.warnings += warnings
        return notice


def failures_in(reports: Sequence[Report]) -> list[str]:
    """Return the sentences about the existing tests that fail."""
    failures = [failure for report in reports for failure in report.failures]
    if not failures:
        return []
    count = "1 test fails" if len(failures) == 1 else f"{len(failures)} tests fail"
    first = failures[0]
    return [
        f"{count}: {first.detail.removesuffix('.')} ({first.test}).",
        "Behaviour has changed. Fix the code, or accept the change with the quick fix on the function.",
    ]


def findings_in(reports: Sequence[Report]) -> list[str]:
    """Return the sentences about the findings. They describe the first, and the diagnostics have them all."""
    found = [(report, each, finding) for report in reports for each in report.functions for finding in each.findings]
    if not found:
        return []
    report, function, finding = found[0]
    action = finding.message.removeprefix("it ").removesuffix(".")
    subject = function.name if finding.message.startswith("it ") else f"in {function.name},"
    place = f"{report.source.name}:{finding.line}"
    sentences = [f"{counted(len(found), 'finding')}: {subject} {action} ({place}), with {finding.input}."]
    if file := next((each.findings_file for each in reports if each.findings_file), None):
        sentences.append(f"The findings' failing tests are in {file.name}.")
    return sentences


def problems_in(report: Report) -> list[str]:
    """Return the sentences about the functions that got no tests."""
    failed = [each for each in report.functions if each.problem]
    rest = ", ".join(each.name for each in failed[_MAX_PROBLEMS:])
    named = [f"No tests for {each.name}: {each.problem}" for each in failed[:_MAX_PROBLEMS]]
    return [*named, f"Nor for {rest}."] if rest else named
