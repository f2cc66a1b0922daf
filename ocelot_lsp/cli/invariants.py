"""`ocelot invariants`."""

import json
import tempfile
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ocelot_lsp import api
from ocelot_lsp.cli.display import progress_bar, say
from ocelot_lsp.output.report import Model


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    XML = "xml"


def invariants(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE [-- FLAGS]", help="A C file.", readable=False)],
    examples: Annotated[
        list[Path] | None, typer.Option(metavar="FILE.c", help="Your tests or program. Default: as in ocelot.toml.")
    ] = None,
    function: Annotated[
        list[str] | None, typer.Option("--function", "-f", metavar="NAME", help="A function. Default: all.")
    ] = None,
    link: Annotated[list[Path] | None, typer.Option(metavar="FILE.c", help="Build with another C file.")] = None,
    reject: Annotated[str | None, typer.Option(metavar="TEXT", help="With one -f: never use this one again.")] = None,
    adopt: Annotated[str | None, typer.Option(metavar="TEXT", help="With one -f: make this a precondition.")] = None,
    form: Annotated[Format, typer.Option("--format", help="How to print them.")] = Format.TEXT,
) -> None:
    """List the invariants that your examples suggest, and inputs that break them. This compiles and runs the code."""
    from ocelot_lsp.pipeline.models import settle

    with tempfile.TemporaryDirectory(prefix="ocelot-") as scratch, progress_bar() as observer:
        options: dict[str, Any] = {"flags": context.obj, "examples": examples or (), "link": link or ()}
        report = api.generate(file, function or (), output=Path(scratch, "test.c"), observer=observer, **options)
    models = {each.name: each.model for each in report.functions if each.model}
    if done := settle(report.source, models, function or (), reject=reject, adopt=adopt):
        say(done)
    elif form is Format.JSON:
        print(json.dumps({name: asdict(model) for name, model in models.items()}, indent=2))
    elif form is Format.XML:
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

    def text(value: object) -> str:
        return "".join(char if char.isprintable() else "?" for char in str(value))

    root = ElementTree.Element("invariants")
    for name, model in models.items():
        element = ElementTree.SubElement(
            root, "function", {"name": name} | {k: str(n) for k, n in model.classes.items()}
        )
        for tag, items, body in ("invariant", model.invariants, "text"), ("pattern", model.patterns, "explanation"):
            for fields in ({key: text(value) for key, value in asdict(item).items()} for item in items):
                content = fields.pop(body)
                ElementTree.SubElement(element, tag, fields).text = content
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode")
