"""The results of suites as JUnit XML."""

import os
from collections.abc import Sequence
from xml.etree import ElementTree

from ocelot_lsp.base.files import decode, read
from ocelot_lsp.base.text import printable
from ocelot_lsp.ci.repository import repository_root
from ocelot_lsp.ci.requirements import requirements_in
from ocelot_lsp.ci.runner import Ran
from ocelot_lsp.frameworks.results import Verdict

_MAX_OUTPUT = 100_000  # characters


def to_junit(results: Sequence[Ran]) -> bytes:
    """Return the results as JUnit XML. A suite that did not run has one test, which is an error."""
    root, everything = ElementTree.Element("testsuites"), []
    for ran in results:
        file = printable(os.path.relpath(ran.suite.path, repository_root(ran.suite.project.root)))
        verdicts = list(ran.verdicts)
        if ran.problem:
            verdicts.append(Verdict("build and run", "error", None, ran.problem))
        everything += verdicts
        suite = ElementTree.SubElement(root, "testsuite", _counts(verdicts), name=file, time=f"{ran.seconds:.3f}")
        requirements = requirements_in(decode(read(ran.suite.path)))
        for verdict in verdicts:
            owner = printable(".".join(filter(None, (ran.suite.path.stem, verdict.case))))
            case = ElementTree.SubElement(suite, "testcase", name=printable(verdict.test), classname=owner, file=file)
            if tags := requirements.get(verdict.test):
                properties = ElementTree.SubElement(case, "properties")
                for tag in tags:
                    ElementTree.SubElement(properties, "property", name="requirement", value=printable(tag))
            if verdict.status != "passed":
                case.attrib |= {"line": str(verdict.line)} if verdict.line else {}
                tag, message = "failure" if verdict.status == "failed" else "error", printable(verdict.message, "\n\t")
                ElementTree.SubElement(case, tag, message=message).text = message
        if ran.failures and ran.errors:
            ElementTree.SubElement(suite, "system-err").text = printable(ran.errors[:_MAX_OUTPUT], "\n\t")
    root.attrib = _counts(everything)
    ElementTree.indent(root)
    text: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return text + b"\n"


def _counts(verdicts: Sequence[Verdict]) -> dict[str, str]:
    statuses = [verdict.status for verdict in verdicts]
    return {
        "tests": str(len(statuses)),
        "failures": str(statuses.count("failed")),
        "errors": str(statuses.count("error")),
    }
