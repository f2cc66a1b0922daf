"""The commands and their options."""

import json
import signal
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ocelot_lsp import api
from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.base.files import check_writable, write_atomically
from ocelot_lsp.cli import options, setup
from ocelot_lsp.cli.display import complain, progress_bar, show_report
from ocelot_lsp.cli.experiment import experiment
from ocelot_lsp.cli.invariants import invariants
from ocelot_lsp.cli.jobs import jobs_for
from ocelot_lsp.cli.legacy import convert, legacy_among
from ocelot_lsp.cli.paths import paths as list_paths
from ocelot_lsp.output.report import to_json
from ocelot_lsp.project.tuning import parse_assignment

FILE_FAILED, BAD_USAGE, TRIPPED = 1, 2, 3


@click.group(help="Unit tests for C. Compiler and linker flags go after `--`.")
@click.version_option(package_name="ocelot-lsp", message="ocelot %(version)s", help="Show the version.")
def app() -> None:
    pass


@app.command("list")
@options.file
@options.as_json
@options.flags
def list_command(flags: list[str], file: Path, as_json: bool) -> None:
    """List the functions of a file, with their signatures."""
    functions = api.list_functions(file, flags=flags)
    if as_json:
        print(json.dumps([asdict(function) for function in functions], indent=2))
    for function in () if as_json else functions:
        print(f"{file}:{function.line}: {function.signature}")


@app.command()
@options.paths
@options.functions
@options.ranges
@click.option("--assume", multiple=True, metavar="EXPR", help="A precondition in C, as in 'lo <= hi'.")
@click.option("--stub", multiple=True, metavar="NAME", help="Stub a library function.")
@click.option("--allow", multiple=True, metavar="NAME", help="Let a call such as unlink really happen.")
@options.link
@click.option("--criterion", "criteria", multiple=True, metavar="NAME", help="Also cover: mcdc, boundaries, paths.")
@click.option("--returns", multiple=True, metavar="RESULT", help="Also find an input with this result, as in '< 0'.")
@options.examples
@click.option("--strategy", metavar="NAME", help="How to search. Default: auto.")
@options.search
@click.option("--seed", type=int, metavar="N", help="The same seed gives the same file. Default: 0.")
@click.option("--time", type=float, metavar="SECONDS", help="Cap each function's search.")
@click.option("--max-evaluations", type=int, metavar="N", help="Cap the calls of each function's search.")
@click.option("--thorough", is_flag=True, help="Spend ten times the usual work.")
@click.option("--fail-on-findings", is_flag=True, help="Exit with 3 if there are any.")
@click.option("--skeleton", is_flag=True, help="Write inputs and calls, and no assertions.")
@click.option("--inline", is_flag=True, help="Put the tests into the source, under an #ifdef.")
@click.option("--line", type=int, metavar="N", help="Add one test that reaches this line of the function.")
@click.option("--no-remembered", is_flag=True, help="Ignore the ranges file, SOURCE.ocelot.")
@click.option("-o", "--output", type=options.PATH, metavar="TEST.c", help="Default: tests/test_STEM.c.")
@click.option("--template", type=options.PATH, metavar="FILE.j2", help="Your own Jinja template for the tests.")
@click.option("--report", type=options.PATH, metavar="FILE.json", help="Also write a report.")
@options.flags
def generate(
    flags: list[str],
    /,
    paths: Sequence[Path],
    functions: Sequence[str],
    search: Sequence[str],
    report: Path | None,
    fail_on_findings: bool,
    no_remembered: bool,
    **given: Any,
) -> None:
    """Write Check tests for C files, or folders of them. This compiles and runs the code."""
    is_for_one_source = any(given[name] for name in ("output", "ranges", "assume", "stub"))
    given |= {"flags": flags, "search": dict(map(parse_assignment, search)), "remembered": not no_remembered}
    if legacy := legacy_among(paths, functions, flags):
        jobs, given = {legacy.config.source: [legacy.config.function]}, legacy.under(given)
    else:
        jobs = jobs_for(paths, functions, flags)
    if len(jobs) > 1 and is_for_one_source:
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
                made = api.generate(source, names, observer=observer, **given)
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
        sys.exit(FILE_FAILED)
    if fail_on_findings and any(each.findings for made in reports for each in made.functions):
        sys.exit(TRIPPED)


for command in experiment, convert, invariants, list_paths, setup.doctor, setup.clion:
    app.add_command(command)


@app.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)
def serve() -> None:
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
