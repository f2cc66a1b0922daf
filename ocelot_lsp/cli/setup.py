"""The commands that help to set Ocelot up."""

import json
import os
import sys
from pathlib import Path

import click

from ocelot_lsp.base.errors import OcelotError
from ocelot_lsp.base.files import check_writable, read, write_atomically
from ocelot_lsp.cli import options
from ocelot_lsp.cli.display import say
from ocelot_lsp.frameworks.registry import is_test_program
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.sources import c_files_in

_MARKS = {True: "ok", False: "FAILED", None: "skipped"}
_LANGUAGES = {"c": ["*.c", "*.h"], "ocelot-ranges": ["*.ocelot"]}


@click.command()
@click.argument("path", type=options.PATH, default=".", metavar="[PATH] [-- FLAGS]")
@options.framework
@options.framework_path
@options.flags
def doctor(flags: list[str], path: Path, framework: str | None, framework_path: Path | None) -> None:
    """Check the compiler, the sanitizers, the test framework and the project's flags, and say how to fix what fails."""
    from ocelot_lsp.doctor import check_up

    if not path.is_dir():
        read(path)  # raises, with the reason
    failed = False
    sources = [file for file in c_files_in(path) if not is_test_program(read(file))] if path.is_dir() else [path]
    for result in check_up(path, sources, Flags.parse(flags, Path.cwd()), framework, framework_path):
        say(f"{_MARKS[result.passed]:8}{result.subject}: {result.text}")
        failed |= result.passed is False
    sys.exit(int(failed))


@click.command()
@click.argument("folder", type=options.PATH)
def clion(folder: Path) -> None:
    """Write the template that CLion's LSP4IJ plugin imports, with this server's absolute path."""
    path = folder.absolute() / "template.json"
    template = {
        "id": "ocelot",
        "name": "Ocelot",
        "programArgs": {"default": " ".join(map(_quoted, [*_own_command(), "serve"]))},
        "fileTypeMappings": [{"fileType": {"patterns": each}, "languageId": name} for name, each in _LANGUAGES.items()],
    }
    check_writable(path)
    if path.exists() and b'"ocelot"' not in read(path):
        raise OcelotError(f"{path} exists and is not Ocelot's, so it was left alone. Name another folder.")
    write_atomically(path, json.dumps(template, indent=2).encode() + b"\n")
    say(f"Wrote {path}")
    say(f"In CLion, add a language server, and give {path.parent} to 'Import from custom template…'.")


def _own_command() -> list[str]:
    """Return the command that starts this installation of Ocelot.

    An IDE's PATH is not the shell's. -P keeps the project's own Python files off the import path.
    """
    script = Path(sys.argv[0]).absolute()
    is_script = script.name == "ocelot" and os.access(script, os.X_OK)
    return [str(script)] if is_script else [sys.executable, "-P", "-m", "ocelot_lsp"]


def _quoted(word: str) -> str:
    """LSP4IJ splits a command at spaces outside double quotes."""
    if '"' in word:
        raise OcelotError(f"LSP4IJ cannot start {word}, which has a quote in it. Install Ocelot in another folder.")
    return f'"{word}"' if " " in word else word
