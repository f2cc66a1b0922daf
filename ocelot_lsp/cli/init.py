"""`ocelot init`."""

import shlex
import shutil
import sys
from pathlib import Path

import click

from ocelot_lsp.ci.build_systems import BUILD_SYSTEMS
from ocelot_lsp.cli import options
from ocelot_lsp.cli.display import complain, near, say
from ocelot_lsp.cli.status import FILE_FAILED


@click.command()
@click.argument("folder", type=options.PATH, default=".")
@click.option("--build-system", type=click.Choice(list(BUILD_SYSTEMS)), help="For a project that has several.")
@click.option("--framework", metavar="NAME", help="check, cmocka or unity. Default: the project's own, or check.")
def init(folder: Path, build_system: str | None, framework: str | None) -> None:
    """Set a project up: get its compilation database, and write ocelot.toml. This may run CMake or Meson."""
    from ocelot_lsp.ci.initialization import initialize

    done = initialize(folder, build_system, framework, say)
    system = done.system
    steps = [] if done.root == Path.cwd() else [f"cd {shlex.quote(near(done.root))}"]
    if system and done.line_to_run:
        if done.failure:
            complain(f"{system.title} could not configure the project. Fix that, and run the steps below. It said:")
            for line in done.failure.splitlines():
                say(f"  {line}")
        elif not shutil.which(system.tool):
            steps.append(system.installation)
        steps.append(f"{done.line_to_run}    # records the flags of each file")
    if done.build_line:
        steps.append(f"{done.build_line}    # in case the build generates headers")
    steps += "ocelot generate .    # or name one file", "ocelot run"
    if system:
        steps.append(f"ocelot fragment {system.fragment}    # adds the tests to your own build")
    say("")
    say("Next:")
    for step in steps:
        say(f"    {step}")
    sys.exit(FILE_FAILED if done.failure else 0)
