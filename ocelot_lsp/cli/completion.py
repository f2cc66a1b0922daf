"""`ocelot completion`, and the completion of function names."""

from contextlib import suppress
from pathlib import Path

import click

from ocelot_lsp import api
from ocelot_lsp.base.errors import OcelotError

_MAX_FILES = 4


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and function names in a shell."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    print(completer(context.find_root().command, {}, "ocelot", "_OCELOT_COMPLETE").source())


def function_names(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    """Complete the name of a function from the C files on the line so far."""
    given = (*(context.params.get("paths") or ()), context.params.get("file") or "", *context.args)
    names: list[str] = []
    for file in [path for path in map(Path, given) if path.suffix in (".c", ".h")][:_MAX_FILES]:
        with suppress(OcelotError):
            names += (function.name for function in api.list_functions(file))
    return [name for name in dict.fromkeys(names) if name.startswith(typed)]
