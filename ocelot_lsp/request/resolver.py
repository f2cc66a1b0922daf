"""Checks a caller's options and joins them with the project's settings, which gives a `Request`."""

import math
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.base.files import check_writable, read
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.frameworks.registry import is_part_of_framework, is_test_program
from ocelot_lsp.output.markers import is_own_suite
from ocelot_lsp.output.placement import default_test_file
from ocelot_lsp.project.database import Database, load_database
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import Project, open_project
from ocelot_lsp.project.sources import c_files_in
from ocelot_lsp.request.framework_choice import check_choice
from ocelot_lsp.request.options import Options, StrPath, many
from ocelot_lsp.request.request import DEFAULT_STRATEGY, Environment, Output, Request, Search, Selection

MAX_SOURCE_BYTES = 32 << 20


def request_for(
    source: StrPath,
    options: Options,
    workspace: Workspace,
    *,
    writes: bool = True,
    load: Callable[[Path], Database] = load_database,
) -> Request:
    """Return the request for one source.

    Unless it `writes`, the request is only for searching. `load` reads a compilation database.
    """
    _check_options(options)
    flags = Flags.parse(many(options.get("flags")), Path.cwd())
    project = open_project(
        existing_source(source, workspace), flags, trusted=True, named=options.get("database"), load=load
    )
    framework = options.get("framework") or options.get("default_framework")
    project = project.with_framework(framework, options.get("framework_path"))
    return Request(
        project=project,
        search=_search(project, options, workspace, writes=writes),
        output=_output(project, options, workspace, writes=writes),
        environment=_environment(project, options),
        selection=_selection(project, options, writes=writes),
    )


def request_to_search(source: Path, functions: Sequence[str], **options: Any) -> Request:
    """Return a request that writes nothing. The project's settings hold, apart from its criteria."""
    return request_for(source, cast(Options, {"functions": functions, **options}), Workspace(), writes=False)


def check_limits(seconds: float | None, evaluations: int | None) -> None:
    for what, cap in ("time limit", seconds), ("limit on evaluations", evaluations):
        if cap is not None and not 0 < cap < math.inf:
            raise UsageError(f"The {what} is {cap}. Give a number above 0.")


def _check_options(options: Options) -> None:
    check_limits(options.get("time"), options.get("max_evaluations"))
    line = options.get("line")
    if line is not None and (line < 1 or len(many(options.get("functions"))) != 1):
        raise UsageError("A test for a line needs a line from 1 up, and the one function that holds it. Name both.")
    if line is not None and options.get("replace"):
        raise UsageError("A test for a line joins the other tests, and cannot replace them. Ask for one of the two.")


def _selection(project: Project, options: Options, *, writes: bool) -> Selection:
    settings, line = project.settings, options.get("line")
    existing = many(options.get("existing")) or [project.root / each for each in settings.existing]
    return Selection(
        functions=many(options.get("functions")),
        ranges=many(options.get("ranges")),
        assumptions=many(options.get("assume")),
        remembered=options.get("remembered", True),
        criteria=(many(options.get("criteria")) or settings.criteria) if writes else (),
        returns=many(options.get("returns")),
        line=line,
        existing=() if line else existing_tests(existing),
    )


def _search(project: Project, options: Options, workspace: Workspace, *, writes: bool) -> Search:
    settings, seed, examples = project.settings, options.get("seed"), options.get("examples", ())
    strategy = options.get("strategy") or settings.strategy or DEFAULT_STRATEGY
    tuning = settings.search.changed(options.get("search") or {}, "The search settings")
    evaluations = options.get("max_evaluations") or settings.max_evaluations
    is_partial = tuning.coverage < 1 or options.get("skeleton") or options.get("line")
    is_whole_suite = writes and strategy == DEFAULT_STRATEGY and not is_partial
    checks_faults = is_whole_suite and tuning.faults
    if examples and not checks_faults:
        raise UsageError("Examples need the default strategy with its search for faults, and no skeleton or line.")
    return Search(
        strategy=strategy,
        tuning=tuning,
        seed=(settings.seed or 0) if seed is None else seed,
        seconds=options.get("time") or settings.time,
        evaluations=evaluations,
        thorough=options.get("thorough", False),
        checks_faults=checks_faults,
        helpers=is_whole_suite and not evaluations,
        sequences=is_whole_suite and tuning.sequences and not evaluations,
        constructors=writes and tuning.constructors,
        examples=_examples(examples, project, workspace) if checks_faults else (),
        reuse=options.get("reuse", True),
    )


def _environment(project: Project, options: Options) -> Environment:
    named: tuple[StrPath, ...] = (*many(options.get("link")), *(project.root / name for name in project.settings.link))
    linked = (existing_source(file, Workspace()) for file in named)
    return Environment(
        stub=many(options.get("stub")),
        isolate=bool(options.get("isolate")),
        standing_stubs=project.settings.stub,
        allow=(*many(options.get("allow")), *project.settings.allow),
        link=tuple(file for file in linked if file != project.source),
    )


def _output(project: Project, options: Options, workspace: Workspace, *, writes: bool) -> Output:
    test_file, template, notes = _test_file(project, options, workspace), None, []
    if given := options.get("template"):
        template = Path(given).absolute()
    elif project.settings.template:
        template = project.root / project.settings.template
    if writes:
        check_writable(test_file)
        notes = check_choice(project, options.get("framework"), test_file, template, workspace)
    return Output(
        test_file=test_file,
        template=template,
        skeleton=options.get("skeleton", False),
        accept=options.get("accept", False),
        accepted=None if (accepted := options.get("accepted")) is None else frozenset(accepted),
        replace=options.get("replace", False),
        notes=tuple(notes),
    )


def existing_source(source: StrPath, workspace: Workspace) -> Path:
    path = Path(source).resolve()
    text = workspace.read(path)
    if text is None:
        read(Path(source))  # raises, with the reason
    if text and b"\0" in text[:4096]:
        raise OcelotError(f"{source} is binary, or UTF-16, which compilers do not read. Give a C file, saved as UTF-8.")
    if text and len(text) > MAX_SOURCE_BYTES:
        raise OcelotError(f"{source} has {len(text) >> 20} MB, and the limit is {MAX_SOURCE_BYTES >> 20}. Split it.")
    return path


def _test_file(project: Project, options: Options, workspace: Workspace) -> Path:
    if not (output := options.get("output")):
        return project.source if options.get("inline") else default_test_file(project, workspace)
    path = Path(os.path.abspath(output))  # noqa: PTH100
    if options.get("inline"):
        raise UsageError(f"Inline tests go into their source, and not into {path}. Ask for one of the two.")
    if path.resolve() == project.source:
        raise UsageError(f"The tests cannot be written over their source, {path}. Name another file, or use --inline.")
    return path


def _examples(given: Sequence[StrPath], project: Project, workspace: Workspace) -> tuple[Path, ...]:
    """Return the given examples, or else those of the project's that call something that the source seems to define."""
    standing = [existing_source(project.root / name, Workspace()) for name in project.settings.examples]
    if standing and not given:
        defined = set(re.findall(rb"(\w+)\s*\([^;{}]*\)\s*\{", workspace.read(project.source) or b""))
        defined -= {b"if", b"for", b"while", b"switch", b"main"}
        return tuple(file for file in standing if defined.intersection(re.findall(rb"(\w+)\s*\(", read(file))))
    return tuple(existing_source(file, Workspace()) for file in many(given))


def existing_tests(paths: Sequence[StrPath]) -> tuple[Path, ...]:
    """Return the files of the user's tests.

    A folder stands for the test programs in it, and Ocelot's own suites do not count.
    """
    files: list[Path] = []
    for path in map(Path, paths):
        found = [file for file in c_files_in(path) if is_test_program(read(file))] if path.is_dir() else [path]
        files += (existing_source(file, Workspace()) for file in found if not is_part_of_framework(file))
    return tuple(file for file in dict.fromkeys(files) if not is_own_suite(read(file)))
