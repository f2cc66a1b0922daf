"""The differences that a comparison found, for a code review: as SARIF, and as a short summary in Markdown."""

import os
import re
from collections.abc import Sequence

from ocelot_lsp.base.text import printable
from ocelot_lsp.ci.sarif import Result, sarif_of
from ocelot_lsp.output.comparison_report import Comparison, totals
from ocelot_lsp.output.report import common_root

_MAX_LISTED = 30  # of each kind, so that the summary fits a comment
_LONGEST = 400  # characters of one entry


def to_sarif(comparisons: Sequence[Comparison]) -> str:
    results = []
    for comparison, function in ((each, function) for each in comparisons for function in each.functions):
        for kind, level, found in (
            ("changed-behaviour", "warning", function.difference),
            ("mended", "note", function.mended),
        ):
            if found:
                text = f"Since {comparison.baseline}, {found}."
                results.append(Result(kind, level, text, comparison.source, found.line, function.name, kind))
    return sarif_of(results, common_root(comparisons), "changes")


def to_markdown(comparisons: Sequence[Comparison]) -> str:
    root, sections = common_root(comparisons), dict[str, list[str]](Differs=[], Mended=[], Undecided=[])
    for comparison, function in ((each, function) for each in comparisons for function in each.functions):
        file = os.path.relpath(comparison.source, root)
        for heading, found in ("Differs", function.difference), ("Mended", function.mended):
            sections[heading] += [f"{_code(f'{file}:{found.line}')}: {_code(str(found))}"] if found else []
        if function.verdict == "undecided":
            sections["Undecided"].append(f"{_code(function.name)}: {_code(function.summary.partition(': ')[2])}")
    lines = ["## Changes of behaviour", "", f"{totals(comparisons)}."]
    for heading, entries in sections.items():
        if entries:
            rest = [f"and {len(entries) - _MAX_LISTED} more"] if len(entries) > _MAX_LISTED else []
            lines += ["", f"### {heading}", "", *(f"- {entry}" for entry in (*entries[:_MAX_LISTED], *rest))]
    return "\n".join(lines) + "\n"


def _code(text: str) -> str:
    """Quote a text so that nothing in it is markup."""
    text = printable(text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]} … {text[-_LONGEST // 2 :]}")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
