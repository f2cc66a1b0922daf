"""The command, which gathers the others, and what becomes of an error."""

import json
import signal
import sys
from dataclasses import asdict
from pathlib import Path

import click

from ocelot_lsp import api
from ocelot_lsp.base.errors import OcelotError, describe_bug
from ocelot_lsp.cli import options, setup
from ocelot_lsp.cli.compare import compare
from ocelot_lsp.cli.completion import completion
from ocelot_lsp.cli.display import complain
from ocelot_lsp.cli.experiment import experiment
from ocelot_lsp.cli.generate import generate
from ocelot_lsp.cli.init import init
from ocelot_lsp.cli.invariants import invariants
from ocelot_lsp.cli.library import model
from ocelot_lsp.cli.paths import paths as list_paths
from ocelot_lsp.cli.properties import convert
from ocelot_lsp.cli.status import FILE_FAILED, status_of
from ocelot_lsp.cli.suites import fragment, host_copy, run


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


for command in (
    init,
    generate,
    compare,
    model,
    run,
    fragment,
    host_copy,
    experiment,
    convert,
    invariants,
    list_paths,
    setup.doctor,
    setup.clion,
    completion,
):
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
        sys.exit(status_of(error))
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        complain(describe_bug(error))
        sys.exit(FILE_FAILED)
