"""`ocelot invariants`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ocelot_lsp import api
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.base.text import printable
from ocelot_lsp.cli import options
from ocelot_lsp.cli.display import progress_bar, say
from ocelot_lsp.output.report import Model


@click.command()
@options.file
@options.examples
@options.functions
@options.link
@click.option("--reject", metavar="TEXT", help="With one -f: never use this one again.")
@click.option("--adopt", metavar="TEXT", help="With one -f: make this a precondition.")
@click.option("--format", "form", type=click.Choice(["text", "json", "xml"]), default="text", help="Default: text.")
@options.flags
def invariants(
    flags: list[str],
    /,
    file: Path,
    functions: Sequence[str],
    reject: str | None,
    adopt: str | None,
    form: str,
    **given: Any,
) -> None:
    """List the invariants that your examples suggest, and inputs that break them. This compiles and runs the code."""
    from ocelot_lsp.results.invariant_report import settle

    with scratch_folder() as scratch, progress_bar() as observer:
        report = api.generate(file, functions, output=scratch / "test.c", flags=flags, observer=observer, **given)
    models = {each.name: each.model for each in report.functions if each.model}
    if done := settle(report.source, models, functions, reject=reject, adopt=adopt):
        say(done)
    elif form == "json":
        print(json.dumps({name: asdict(model) for name, model in models.items()}, indent=2))
    elif form == "xml":
        print(_as_xml(models))
    else:
        for name, model in models.items():
            _show(name, model)


def _show(name: str, model: Model) -> None:
    say(f"{name}: " + ", ".join(f"{count:,} {kind}" for kind, count in model.classes.items()) + " calls")
    for each in model.invariants:
        say(f"  {each.confidence:6.1%}  {'on entry' if each.at == 'entry' else f'at line {each.line}'}: {each.text}")
    for pattern in model.patterns:
        say(f"  {pattern.kind}: with {pattern.input}, {pattern.explanation}")


def _as_xml(models: dict[str, Model]) -> str:
    from xml.etree import ElementTree

    root = ElementTree.Element("invariants")
    for name, model in models.items():
        element = ElementTree.SubElement(
            root, "function", {"name": name} | {k: str(n) for k, n in model.classes.items()}
        )
        for tag, items, body in ("invariant", model.invariants, "text"), ("pattern", model.patterns, "explanation"):
            for fields in ({key: printable(str(value)) for key, value in asdict(item).items()} for item in items):
                content = fields.pop(body)
                ElementTree.SubElement(element, tag, fields).text = content
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode")
