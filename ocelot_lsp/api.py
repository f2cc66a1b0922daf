"""`list_functions` and `generate`: the one way in, for the command line, the server and Python programs."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ocelot_lsp.base.errors import OcelotError, UsageError
from ocelot_lsp.base.files import check_writable, read
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.output.placement import default_test_file
from ocelot_lsp.output.report import Report
from ocelot_lsp.pipeline import listing
from ocelot_lsp.pipeline.generation import run_generation
from ocelot_lsp.pipeline.listing import FunctionInfo
from ocelot_lsp.pipeline.request import Request
from ocelot_lsp.pipeline.strategies import DEFAULT, strategy_named
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import Project, open_project

DEFAULT_SEED = 0

StrPath = str | os.PathLike[str]


def list_functions(
    source: StrPath, *, flags: Sequence[str] = (), observer: Observer | None = None, workspace: Workspace | None = None
) -> list[FunctionInfo]:
    """The functions that `source` defines, as far as it can be parsed. No code of the project runs."""
    workspace = workspace or Workspace()
    path = _existing(source, workspace)
    project = open_project(path, Flags.parse(_many(flags), Path.cwd()), trusted=False)
    return listing.list_functions(project, workspace.read(path) or b"", observer)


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
    strategy: str | None = None,
    search: Mapping[str, bool | float | str] | None = None,
    seed: int | None = None,
    time: float | None = None,
    max_evaluations: int | None = None,
    thorough: bool = False,
    skeleton: bool = False,
    inline: bool = False,
    line: int | None = None,
    remembered: bool = True,
    template: StrPath | None = None,
    observer: Observer | None = None,
    workspace: Workspace | None = None,
) -> Report:
    """Write Check tests for `functions`, or for all of the source's. This compiles and runs the source.

    Each argument means what the command-line option of its name does. Raises `OcelotError`, having changed no file.
    """
    for what, cap in ("time limit", time), ("limit on evaluations", max_evaluations):
        if cap is not None and not 0 < cap < math.inf:
            raise UsageError(f"The {what} is {cap}. Give a number above 0.")
    workspace = workspace or Workspace()
    project = open_project(_existing(source, workspace), Flags.parse(_many(flags), Path.cwd()), trusted=True)
    settings, root = project.settings, project.root
    strategy = strategy or settings.strategy or DEFAULT
    chosen, tuning = strategy_named(strategy), settings.search.changed(search or {}, "The search settings")
    if line is not None and (line < 1 or len(_many(functions)) != 1):
        raise UsageError("A test for a line needs a line from 1 up, and the one function that holds it. Name both.")
    test_file = _test_file(project, output, workspace, inline=inline)
    check_writable(test_file)
    linked = (_existing(file, Workspace()) for file in (*_many(link), *(str(root / name) for name in settings.link)))
    checks_faults = strategy == DEFAULT and tuning.faults and tuning.coverage == 1 and not (skeleton or line)
    if examples and not checks_faults:
        raise UsageError("Examples need the default strategy with its search for faults, and no skeleton or line.")
    request = Request(
        project=project,
        functions=_many(functions),
        test_file=test_file,
        ranges=_many(ranges),
        assumptions=_many(assume),
        stub=_many(stub),
        standing_stubs=settings.stub,
        allow=(*_many(allow), *settings.allow),
        link=tuple(file for file in linked if file != project.source),
        seed=next(given for given in (seed, settings.seed, DEFAULT_SEED) if given is not None),
        seconds=time or settings.time,
        evaluations=max_evaluations or settings.max_evaluations,
        skeleton=skeleton,
        template=Path(template) if template else root / settings.template if settings.template else None,
        criteria=_many(criteria) or settings.criteria,
        returns=_many(returns),
        tuning=tuning,
        line=line,
        remembered=remembered,
        checks_faults=checks_faults,
        sequences=checks_faults and tuning.sequences and not (max_evaluations or settings.max_evaluations),
        constructors=tuning.constructors,
        examples=_examples(examples, project, workspace) if checks_faults else (),
        thorough=thorough,
    )
    try:
        return run_generation(request, chosen, observer or Observer(), workspace)
    except OSError as error:
        raise OcelotError(f"{error}. Check the free space and the permissions of the temporary folder.") from error


def _test_file(project: Project, output: StrPath | None, workspace: Workspace, *, inline: bool) -> Path:
    if not output:
        return project.source if inline else default_test_file(project, workspace)
    path = Path(os.path.abspath(output))  # noqa: PTH100
    if inline:
        raise UsageError(f"Inline tests go into their source, and not into {path}. Ask for one of the two.")
    if path.resolve() == project.source:
        raise UsageError(f"The tests cannot be written over their source, {path}. Name another file, or use --inline.")
    return path


def _examples(given: Sequence[StrPath], project: Project, workspace: Workspace) -> tuple[Path, ...]:
    """Of the project's, those that call something that the source seems to define."""
    standing = [_existing(project.root / name, Workspace()) for name in project.settings.examples]
    if standing and not given:
        defined = set(re.findall(rb"(\w+)\s*\([^;{}]*\)\s*\{", workspace.read(project.source) or b""))
        defined -= {b"if", b"for", b"while", b"switch", b"main"}
        return tuple(file for file in standing if defined.intersection(re.findall(rb"(\w+)\s*\(", read(file))))
    return tuple(_existing(file, Workspace()) for file in _many(given))


def _many(values: StrPath | Sequence[StrPath]) -> tuple[str, ...]:
    """One string stands for a list of one, and not for its characters."""
    return (str(values),) if isinstance(values, str | os.PathLike) else tuple(map(str, values))


def _existing(source: StrPath, workspace: Workspace) -> Path:
    path = Path(source).resolve()
    text = workspace.read(path)
    if text is None:
        read(Path(source))  # raises, with the reason
    if text and b"\0" in text[:4096]:
        raise OcelotError(f"{source} is binary, or UTF-16, which compilers do not read. Give a C file, saved as UTF-8.")
    return path
