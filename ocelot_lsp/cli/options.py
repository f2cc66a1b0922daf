"""The arguments and options that several commands have."""

from pathlib import Path

import click

from ocelot_lsp.cli.completion import function_names
from ocelot_lsp.cli.display import show_log
from ocelot_lsp.frameworks.registry import DEFAULT, FRAMEWORKS

PATH = click.Path(readable=False, path_type=Path)  # what is wrong with a file is said when it is read
COUNT = click.IntRange(min=1)

file = click.argument("file", type=PATH, metavar="FILE [-- FLAGS]")
paths = click.argument("paths", type=PATH, nargs=-1, required=True, metavar="PATH... [-- FLAGS]")
functions = click.option(
    "-f", "--function", "functions", multiple=True, metavar="NAME", shell_complete=function_names, help="Default: all."
)
include = click.option("--include", multiple=True, metavar="PATTERN", help="Of a folder or database, only these files.")
exclude = click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave these files out, as in 'vendor/'.")
ranges = click.option("--range", "ranges", multiple=True, metavar="PATH=VALUES", help="Limit an input: 'x=-5..100'.")
search = click.option("--set", "search", multiple=True, metavar="KEY=VALUE", help="A search setting, as in rounds=3.")
link = click.option("--link", type=PATH, multiple=True, metavar="FILE.c", help="Build with another C file.")
examples = click.option(
    "--examples", type=PATH, multiple=True, metavar="FILE.c", help="Your tests or program, to infer invariants from."
)
framework = click.option(
    "--framework", metavar="NAME", help=f"One of {', '.join(FRAMEWORKS)}. Default: the test file's, or {DEFAULT.name}."
)
framework_path = click.option(
    "--framework-path", type=PATH, metavar="FOLDER", help="Where the framework's sources are, if not in the project."
)
assume = click.option("--assume", multiple=True, metavar="EXPR", help="A precondition in C, as in 'lo <= hi'.")
no_remembered = click.option("--no-remembered", is_flag=True, help="Ignore the ranges file, SOURCE.ocelot.")
stub = click.option("--stub", multiple=True, metavar="NAME", help="Stub a function, even one of the same file.")
allow = click.option("--allow", multiple=True, metavar="NAME", help="Let a call such as unlink really happen.")
thorough = click.option("--thorough", is_flag=True, help="Spend ten times the usual work.")
output = click.option("-o", "--output", type=PATH, metavar="TEST.c", help="Default: tests/test_STEM.c.")
report = click.option("--report", type=PATH, metavar="FILE.json", help="Also write a report.")
jobs = click.option("-j", "--jobs", type=COUNT, metavar="N", help="How many at once. Default: one for each core.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
fail_under = click.option(
    "--fail-under", type=click.FloatRange(0, 100), metavar="PERCENT", help="Exit with 3 if fewer branches are covered."
)
verbose = click.option(
    "-v", "--verbose", is_flag=True, expose_value=False, callback=show_log, help="Show times and dropped tests."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
flags = click.pass_obj  # the words after `--`, as the first argument
