"""Findings as SARIF 2.1.0. A finding is a warning, and a caution is a note."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from urllib.parse import quote

from ocelot_lsp.base.cache import digest
from ocelot_lsp.base.text import printable
from ocelot_lsp.output.report import FindingReport, Report, common_root

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "%SRCROOT%"


def to_sarif(reports: Sequence[Report]) -> str:
    root = common_root(reports)
    found = [
        (report, function.name, finding)
        for report in reports
        for function in report.functions
        for finding in (*function.findings, *function.cautions)
    ]
    kinds, seen = sorted({finding.kind for _, _, finding in found}), Counter[str]()

    def result(report: Report, function: str, finding: FindingReport) -> dict[str, object]:
        path = quote(os.fsencode(os.path.relpath(report.source, root)))
        seen[mark := digest(path, function, finding.dismissal)] += 1
        text = f"In {function}, with {finding.input}, {finding.message}."
        if finding.test:
            text += f" The test {finding.test} shows it."
        place = {"artifactLocation": {"uri": path, "uriBaseId": _ROOT}, "region": {"startLine": max(finding.line, 1)}}
        return {
            "ruleId": finding.kind,
            "ruleIndex": kinds.index(finding.kind),
            "level": "note" if finding.is_caution else "warning",
            "message": {"text": _plain(text)},
            "locations": [{"physicalLocation": place, "logicalLocations": [{"name": function, "kind": "function"}]}],
            "partialFingerprints": {"ocelotCode/v1": f"{mark}:{seen[mark]}"},  # it holds while the code moves
        }

    rules = [{"id": kind, "shortDescription": {"text": kind.replace("-", " ").capitalize()}} for kind in kinds]
    run = {
        "tool": {"driver": {"name": "Ocelot", "version": version("ocelot-lsp"), "rules": rules}},
        "originalUriBaseIds": {_ROOT: {"uri": root.as_uri().rstrip("/") + "/" if root.parent != root else "file:///"}},
        "results": [result(*each) for each in found],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _plain(text: str) -> str:
    """Escape a text for SARIF.

    In a message, braces mark a placeholder, and brackets before a parenthesis make a link.
    """
    return printable(text).replace("{", "{{").replace("}", "}}").replace("](", "] (")
