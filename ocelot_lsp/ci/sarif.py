"""Findings as SARIF 2.1.0. A finding is a warning, and a caution is a note."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from ocelot_lsp.base.cache import digest
from ocelot_lsp.base.text import printable
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.ci.repository import repository_root
from ocelot_lsp.ci.sarif_lines import SourceLines
from ocelot_lsp.ci.sarif_rules import rule_for
from ocelot_lsp.output.report import Report, common_root

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "%SRCROOT%"


class Result(NamedTuple):
    kind: str
    level: str
    text: str
    source: Path
    line: int
    function: str
    identity: str  # the same while the code moves


def to_sarif(reports: Sequence[Report]) -> str:
    results = []
    for report, function in ((each, function) for each in reports for function in each.functions):
        for each in (*function.findings, *function.cautions):
            text = f"In {function.name}, with {each.input}, {each.message}."
            text += f" The test {each.test} shows it." if each.test else ""
            level = "note" if each.is_caution else "warning"
            results.append(Result(each.kind, level, text, report.source, each.line, function.name, each.dismissal))
    return sarif_of(results, common_root(reports), "findings")


def sarif_of(results: Sequence[Result], project_root: Path, category: str) -> str:
    """Return a SARIF log. On GitHub, an upload replaces only the alerts of its own `category`."""
    root = repository_root(project_root)
    lines = {source: SourceLines(Workspace().read(source) or b"") for source in {each.source for each in results}}
    kinds, seen = sorted({each.kind for each in results}), Counter[str]()

    def entry(result: Result) -> dict[str, object]:
        path = quote(os.fsencode(os.path.relpath(result.source, root)))
        seen[mark := digest(path, result.function, result.identity)] += 1
        place = {
            "artifactLocation": {"uri": path, "uriBaseId": _ROOT},
            "region": lines[result.source].region(result.line),
        }
        function = {"name": result.function, "kind": "function"}
        return {
            "ruleId": result.kind,
            "ruleIndex": kinds.index(result.kind),
            "level": result.level,
            "message": {"text": _plain(result.text)},
            "locations": [{"physicalLocation": place, "logicalLocations": [function]}],
            "partialFingerprints": {
                "primaryLocationLineHash": lines[result.source].fingerprint(result.line),
                "ocelotCode/v1": f"{mark}:{seen[mark]}",
            },
        }

    run = {
        "tool": {"driver": {"name": "Ocelot", "version": version("ocelot-lsp"), "rules": list(map(rule_for, kinds))}},
        "automationDetails": {"id": f"ocelot/{category}/"},
        "columnKind": "utf16CodeUnits",
        "originalUriBaseIds": {_ROOT: {"uri": root.as_uri().rstrip("/") + "/" if root.parent != root else "file:///"}},
        "results": list(map(entry, results)),
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _plain(text: str) -> str:
    """Escape a text for SARIF.

    In a message, braces mark a placeholder, and brackets before a parenthesis make a link.
    """
    return printable(text).replace("{", "{{").replace("}", "}}").replace("](", "] (")
