"""From a caller's options and the project's settings to a checked `Request`."""

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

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
from ocelot_lsp.request.request import DEFAULT_STRATEGY, Request

StrPath = str | os.PathLike[str]

MAX_SOURCE_BYTES = 32 << 20
_DEFAULT_SEED = 0


@dataclass(frozen=True, kw_only=True)
class Options:
    """As `api.generate` takes them."""

    functions: Sequence[str] = ()
    output: StrPath | None = None
    flags: Sequence[str] = ()
    ranges: Sequence[str] = ()
    assume: Sequence[str] = ()
    stub: Sequence[str] = ()
    allow: Sequence[str] = ()
    link: Sequence[StrPath] = ()
    criteria: Sequence[str] = ()
    returns: Sequence[str] = ()
    examples: Sequence[StrPath] = ()
    existing: Sequence[StrPath] = ()
    strategy: str | None = None
    search: Mapping[str, bool | float | str] | None = None
    seed: int | None = None
    time: float | None = None
    max_evaluations: int | None = None
    thorough: bool = False
    accept: bool = False
    replace: bool = False
    skeleton: bool = False
    inline: bool = False
    line: int | None = None
    remembered: bool = True
    reuse: bool = True
    framework: str | None = None
    default_framework: str | None = None  # the editor's setting, which gives way to the framework of a test file
    framework_path: StrPath | None = None
    template: StrPath | None = None
    database: Path | None = None  # in place of the project's own
    load: Callable[[Path], Database] = field(default=load_database)


def request_for(source: StrPath, options: Options, workspace: Workspace, *, writes: bool = True) -> Request:
    """Unless it `writes`, the request is only for searching."""
    for what, cap in ("time limit", options.time), ("limit on evaluations", options.max_evaluations):
        if cap is not None and not 0 < cap < math.inf:
            raise UsageError(f"The {what} is {cap}. Give a number above 0.")
    given = Flags.parse(many(options.flags), Path.cwd())
    project = open_project(
        existing_source(source, workspace), given, trusted=True, named=options.database, load=options.load
    )
    project = project.with_framework(options.framework or options.default_framework, options.framework_path)
    settings, root, line = project.settings, project.root, options.line
    strategy = options.strategy or settings.strategy or DEFAULT_STRATEGY
    tuning = settings.search.changed(options.search or {}, "The search settings")
    if line is not None and (line < 1 or len(many(options.functions)) != 1):
        raise UsageError("A test for a line needs a line from 1 up, and the one function that holds it. Name both.")
    if line is not None and options.replace:
        raise UsageError("A test for a line joins the other tests, and cannot replace them. Ask for one of the two.")
    test_file = _test_file(project, options, workspace)
    template = Path(options.template).absolute() if options.template else None
    if settings.template and not template:
        template = root / settings.template
    notes: list[str] = []
    if writes:
        check_writable(test_file)
        notes = check_choice(project, options.framework, test_file, template, workspace)
    linked = (
        existing_source(file, Workspace())
        for file in (*many(options.link), *(str(root / name) for name in settings.link))
    )
    is_default = writes and strategy == DEFAULT_STRATEGY
    checks_faults = is_default and tuning.faults and tuning.coverage == 1 and not (options.skeleton or line)
    if options.examples and not checks_faults:
        raise UsageError("Examples need the default strategy with its search for faults, and no skeleton or line.")
    evaluations = options.max_evaluations or settings.max_evaluations
    return Request(
        project=project,
        functions=many(options.functions),
        test_file=test_file,
        strategy=strategy,
        ranges=many(options.ranges),
        assumptions=many(options.assume),
        stub=many(options.stub),
        standing_stubs=settings.stub,
        allow=(*many(options.allow), *settings.allow),
        link=tuple(file for file in linked if file != project.source),
        seed=next(seed for seed in (options.seed, settings.seed, _DEFAULT_SEED) if seed is not None),
        seconds=options.time or settings.time,
        evaluations=evaluations,
        accept=options.accept,
        replace=options.replace,
        skeleton=options.skeleton,
        template=template,
        notes=tuple(notes),
        criteria=(many(options.criteria) or settings.criteria) if writes else (),
        returns=many(options.returns),
        tuning=tuning,
        line=line,
        remembered=options.remembered,
        checks_faults=checks_faults,
        sequences=checks_faults and tuning.sequences and not evaluations,
        constructors=writes and tuning.constructors,
        examples=_examples(options.examples, project, workspace) if checks_faults else (),
        existing=() if line else _existing_tests(many(options.existing) or [root / each for each in settings.existing]),
        thorough=options.thorough,
        reuse=options.reuse,
    )


def request_to_search(source: Path, functions: Sequence[str], **options: Any) -> Request:
    """The project's settings hold, apart from its limits and criteria."""
    return request_for(source, Options(functions=functions, **options), Workspace(), writes=False)


def many(values: StrPath | Sequence[StrPath]) -> tuple[str, ...]:
    """One string stands for a list of one, and not for its characters."""
    return (str(values),) if isinstance(values, str | os.PathLike) else tuple(map(str, values))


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
    if not options.output:
        return project.source if options.inline else default_test_file(project, workspace)
    path = Path(os.path.abspath(options.output))  # noqa: PTH100
    if options.inline:
        raise UsageError(f"Inline tests go into their source, and not into {path}. Ask for one of the two.")
    if path.resolve() == project.source:
        raise UsageError(f"The tests cannot be written over their source, {path}. Name another file, or use --inline.")
    return path


def _examples(given: Sequence[StrPath], project: Project, workspace: Workspace) -> tuple[Path, ...]:
    """Of the project's, those that call something that the source seems to define."""
    standing = [existing_source(project.root / name, Workspace()) for name in project.settings.examples]
    if standing and not given:
        defined = set(re.findall(rb"(\w+)\s*\([^;{}]*\)\s*\{", workspace.read(project.source) or b""))
        defined -= {b"if", b"for", b"while", b"switch", b"main"}
        return tuple(file for file in standing if defined.intersection(re.findall(rb"(\w+)\s*\(", read(file))))
    return tuple(existing_source(file, Workspace()) for file in many(given))


def _existing_tests(paths: Sequence[StrPath]) -> tuple[Path, ...]:
    """A folder stands for the test programs in it, and Ocelot's own suites do not count."""
    files: list[Path] = []
    for path in map(Path, paths):
        found = [file for file in c_files_in(path) if is_test_program(read(file))] if path.is_dir() else [path]
        files += (existing_source(file, Workspace()) for file in found if not is_part_of_framework(file))
    return tuple(file for file in dict.fromkeys(files) if not is_own_suite(read(file)))
