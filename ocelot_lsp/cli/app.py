"""The commands and their options."""

import json
import signal
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from ocelot_lsp import api
from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.base.files import check_writable, write_atomically
from ocelot_lsp.cli import setup
from ocelot_lsp.cli.display import complain, progress_bar, show_report
from ocelot_lsp.cli.experiment import experiment
from ocelot_lsp.cli.invariants import invariants
from ocelot_lsp.cli.jobs import jobs_for
from ocelot_lsp.cli.legacy import convert, legacy_among
from ocelot_lsp.cli.paths import paths as list_paths
from ocelot_lsp.output.report import to_json
from ocelot_lsp.project.tuning import parse_assignment

FILE_FAILED, BAD_USAGE, TRIPPED = 1, 2, 3

app = typer.Typer(
    help="Unit tests for C. Compiler and linker flags go after `--`.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"ocelot {version('ocelot-lsp')}")
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


@app.command("list")
def list_command(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE [-- FLAGS]", help="A C file.", readable=False)],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the functions of a file, with their signatures."""
    functions = api.list_functions(file, flags=context.obj)
    if as_json:
        print(json.dumps([asdict(function) for function in functions], indent=2))
    for function in () if as_json else functions:
        print(f"{file}:{function.line}: {function.signature}")


@app.command()
def generate(
    context: typer.Context,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH... [-- FLAGS]", help="C files, or folders of them.", readable=False)
    ],
    function: Annotated[
        list[str] | None, typer.Option("--function", "-f", metavar="NAME", help="A function to test. Default: all.")
    ] = None,
    ranges: Annotated[
        list[str] | None, typer.Option("--range", metavar="PATH=VALUES", help="Limit an input, as in 'x=-5..100'.")
    ] = None,
    assume: Annotated[
        list[str] | None, typer.Option(metavar="EXPR", help="A precondition in C, as in 'lo <= hi'.")
    ] = None,
    stub: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Stub a library function.")] = None,
    allow: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Let a call such as unlink really happen.")
    ] = None,
    link: Annotated[list[Path] | None, typer.Option(metavar="FILE.c", help="Build with another C file.")] = None,
    criteria: Annotated[
        list[str] | None,
        typer.Option("--criterion", metavar="NAME", help="What to cover besides branches: mcdc, boundaries, paths."),
    ] = None,
    returns: Annotated[
        list[str] | None, typer.Option(metavar="RESULT", help="Also find an input with this result, as in '< 0'.")
    ] = None,
    examples: Annotated[
        list[Path] | None, typer.Option(metavar="FILE.c", help="Your tests or program, to infer invariants from.")
    ] = None,
    strategy: Annotated[str | None, typer.Option(metavar="NAME", help="How to search. Default: auto.")] = None,
    search: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A search setting, as in coverage=0.8.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The same seed gives the same file. Default: 0.")
    ] = None,
    time: Annotated[float | None, typer.Option(metavar="SECONDS", help="Cap each function's search.")] = None,
    max_evaluations: Annotated[
        int | None, typer.Option(metavar="N", help="Cap the calls of each function's search.")
    ] = None,
    thorough: Annotated[bool, typer.Option("--thorough", help="Spend ten times the usual work.")] = False,
    fail_on_findings: Annotated[bool, typer.Option("--fail-on-findings", help="Exit with 3 if there are any.")] = False,
    skeleton: Annotated[bool, typer.Option("--skeleton", help="Write inputs and calls, and no assertions.")] = False,
    inline: Annotated[bool, typer.Option("--inline", help="Put the tests into the source, under an #ifdef.")] = False,
    line: Annotated[
        int | None, typer.Option(metavar="N", help="Add one test that reaches this line of the function.")
    ] = None,
    no_remembered: Annotated[
        bool, typer.Option("--no-remembered", help="Ignore the ranges file, SOURCE.ocelot.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="TEST.c", help="Default: tests/test_STEM.c.")
    ] = None,
    template: Annotated[
        Path | None, typer.Option(metavar="FILE.j2", help="Your own Jinja template for the tests.")
    ] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.json", help="Also write a report.")] = None,
) -> None:
    """Write Check tests. This compiles and runs the code."""
    options: dict[str, Any] = {
        "output": output,
        "flags": context.obj,
        "ranges": ranges or (),
        "assume": assume or (),
        "stub": stub or (),
        "allow": allow or (),
        "link": link or (),
        "criteria": criteria or (),
        "returns": returns or (),
        "examples": examples or (),
        "strategy": strategy,
        "search": dict(map(parse_assignment, search or ())),
        "seed": seed,
        "time": time,
        "max_evaluations": max_evaluations,
        "thorough": thorough,
        "skeleton": skeleton,
        "inline": inline,
        "line": line,
        "remembered": not no_remembered,
        "template": template,
    }
    if legacy := legacy_among(paths, function or (), context.obj):
        jobs, options = {legacy.config.source: [legacy.config.function]}, legacy.under(options)
    else:
        jobs = jobs_for(paths, function or [], context.obj)
    if len(jobs) > 1 and (output or ranges or assume or stub):
        raise UsageError(
            f"-o, --range, --assume and --stub are for one source, and there are {len(jobs)}. Run each apart."
        )
    if report:
        if report.suffix in (".c", ".h"):
            raise UsageError(f"The report is JSON, and would replace the C file {report}. Name a .json file.")
        check_writable(report.absolute())
    reports = []
    for source, names in jobs.items():
        try:
            with progress_bar() as observer:
                made = api.generate(source, names, observer=observer, **options)
        except UsageError:
            raise
        except OcelotError as error:
            complain(error)
        else:
            show_report(made)
            reports.append(made)
    if report and reports:
        write_atomically(report, to_json(reports).encode())
    if len(reports) < len(jobs):
        raise typer.Exit(FILE_FAILED)
    if fail_on_findings and any(each.findings for made in reports for each in made.functions):
        raise typer.Exit(TRIPPED)


app.command()(experiment)
app.command()(convert)
app.command()(invariants)
app.command("paths")(list_paths)
app.command()(setup.doctor)
app.command()(setup.clion)


@app.command()
def serve(_stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = False) -> None:
    """Run the language server on stdin and stdout."""
    from ocelot_lsp.server.app import serve_stdio  # pygls takes a second to import

    serve_stdio()


def main() -> None:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that scratch files are removed
    try:
        app(words[:split], prog_name="ocelot", obj=words[split + 1 :])
    except OcelotError as error:
        complain(error)
        sys.exit(BAD_USAGE if isinstance(error, UsageError) else FILE_FAILED)
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        complain(f"a bug in Ocelot: {error!r}. Please report it, with what PYTHONDEVMODE=1 makes this command print.")
        sys.exit(FILE_FAILED)
