"""`list_functions` and `generate`: the Python API. The server has private twins of them, for an editor's buffers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.caching.report_cache import recall, remember
from ocelot_lsp.output.report import Report, require_tests
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import open_project
from ocelot_lsp.request.options import Options, StrPath, existing_source, many, request_for

if TYPE_CHECKING:
    from ocelot_lsp.pipeline.function_list import FunctionInfo


def list_functions(
    source: StrPath, *, flags: Sequence[str] = (), observer: Observer | None = None
) -> list["FunctionInfo"]:
    """The functions that `source` defines, as far as it can be parsed. No code of the project runs."""
    return list_functions_in(Workspace(), source, flags, observer)


def list_functions_in(
    workspace: Workspace, source: StrPath, flags: Sequence[str], observer: Observer | None
) -> list["FunctionInfo"]:
    from ocelot_lsp.pipeline import function_list

    path = existing_source(source, workspace)
    project = open_project(path, Flags.parse(many(flags), Path.cwd()), trusted=False)
    return function_list.list_functions(project, workspace.read(path) or b"", observer)


def generate(
    source: StrPath,
    functions: Sequence[str] = (),
    *,
    output: StrPath | None = None,
    flags: Sequence[str] = (),
    ranges: Sequence[str] = (),
    assume: Sequence[str] = (),
    stub: Sequence[str] = (),
    allow: Sequence[str] = (),
    link: Sequence[StrPath] = (),
    criteria: Sequence[str] = (),
    returns: Sequence[str] = (),
    examples: Sequence[StrPath] = (),
    existing: Sequence[StrPath] = (),
    strategy: str | None = None,
    search: Mapping[str, bool | float | str] | None = None,
    seed: int | None = None,
    time: float | None = None,
    max_evaluations: int | None = None,
    thorough: bool = False,
    accept: bool = False,
    replace: bool = False,
    skeleton: bool = False,
    inline: bool = False,
    line: int | None = None,
    remembered: bool = True,
    reuse: bool = True,
    framework: str | None = None,
    framework_path: StrPath | None = None,
    template: StrPath | None = None,
    observer: Observer | None = None,
) -> Report:
    """Write tests for `functions`, or for all of the source's. This compiles and runs the source.

    Each argument means what the command-line option of its name does. Raises `OcelotError`, having changed no file.
    Existing tests that fail raise nothing: they stay as they are, and are the report's `failures`.
    """
    options = Options(
        functions=functions,
        output=output,
        flags=flags,
        ranges=ranges,
        assume=assume,
        stub=stub,
        allow=allow,
        link=link,
        criteria=criteria,
        returns=returns,
        examples=examples,
        existing=existing,
        strategy=strategy,
        search=search,
        seed=seed,
        time=time,
        max_evaluations=max_evaluations,
        thorough=thorough,
        accept=accept,
        replace=replace,
        skeleton=skeleton,
        inline=inline,
        line=line,
        remembered=remembered,
        reuse=reuse,
        framework=framework,
        framework_path=framework_path,
        template=template,
    )
    report = generate_in(Workspace(), source, options, observer or Observer())
    require_tests(report)
    return report


def generate_in(workspace: Workspace, source: StrPath, options: Options, observer: Observer) -> Report:
    request = request_for(source, options, workspace)
    if not (report := recall(request, workspace)):
        from ocelot_lsp.pipeline.generation import run_generation

        generated = run_generation(request, observer, workspace)
        remember(request, generated, workspace)
        report = generated.report
    return report
