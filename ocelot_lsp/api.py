"""The functions of the Python API. The server has private twins of them, for an editor's buffers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, cast

from ocelot_lsp.base.errors import UsageError
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.scratch import scratch_folder
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.caching.report_cache import recall, remember
from ocelot_lsp.output.comparison_report import Comparison, Side
from ocelot_lsp.output.report import Report, require_tests
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.project import open_project
from ocelot_lsp.request.library_request import LibraryRequest, library_request
from ocelot_lsp.request.moved_sources import orphans_of, take_suite_along
from ocelot_lsp.request.options import ComparisonOptions, LibraryOptions, Options, PublicOptions, StrPath, many
from ocelot_lsp.request.resolver import existing_source, request_for

if TYPE_CHECKING:
    from ocelot_lsp.comparison.baseline import Baseline
    from ocelot_lsp.pipeline.function_list import FunctionInfo
    from ocelot_lsp.pipeline.library_search import Cluster


def list_functions(
    source: StrPath, *, flags: Sequence[str] = (), observer: Observer | None = None
) -> list["FunctionInfo"]:
    """Return the functions that `source` defines, as far as it can be parsed. No code of the project runs."""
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
    observer: Observer | None = None,
    **options: Unpack[PublicOptions],
) -> Report:
    """Write tests for `functions`, or for all of the source's. This compiles and runs the source.

    Each keyword means what the command-line option of its name does. Raises `OcelotError`, having changed no file.
    Existing tests that fail raise nothing: they stay as they are, and are the report's `failures`.
    """
    for name in sorted(options.keys() - PublicOptions.__optional_keys__):
        raise TypeError(f"generate() got an unexpected keyword argument '{name}'")
    report = generate_in(
        Workspace(), source, cast(Options, {"functions": functions, **options}), observer or Observer()
    )
    require_tests(report)
    return report


def generate_in(workspace: Workspace, source: StrPath, options: Options, observer: Observer) -> Report:
    request = request_for(source, options, workspace)
    if not options.get("output"):
        request = take_suite_along(request, workspace, orphans_of(request.project, workspace))
    if not (report := recall(request, workspace)):
        from ocelot_lsp.pipeline.generation import run_generation

        generated = run_generation(request, observer, workspace)
        remember(request, generated, workspace)
        report = generated.report
    return report


def compare(
    source: StrPath,
    functions: Sequence[str] = (),
    *,
    old: StrPath | None = None,
    since: str | None = None,
    write: Side | None = None,
    observer: Observer | None = None,
    **options: Unpack[ComparisonOptions],
) -> Comparison:
    """Compare `functions`, or all of the source's, with those of the file `old` or of the commit `since`.

    This compiles and runs both versions. With `write`, each difference becomes a test that expects that one's result.
    """
    for name in sorted(options.keys() - ComparisonOptions.__optional_keys__):
        raise TypeError(f"compare() got an unexpected keyword argument '{name}'")
    with baseline_of(old, since) as baseline:
        asked = cast(Options, {"functions": functions, **options})
        return compare_in(Workspace(), source, baseline, write, asked, observer or Observer())


@contextmanager
def baseline_of(old: StrPath | None, since: str | None) -> Iterator["Baseline"]:
    from ocelot_lsp.comparison.baseline import Commit, OtherFile

    if (old is None) == (since is None):
        raise UsageError("Name the old version in one way: as a file (--with), or as a commit (--since).")
    with scratch_folder() as scratch:
        yield Commit(since or "", scratch) if old is None else OtherFile(Path(old))


def compare_in(
    workspace: Workspace,
    source: StrPath,
    baseline: "Baseline",
    write: Side | None,
    options: Options,
    observer: Observer,
) -> Comparison:
    from ocelot_lsp.pipeline.comparison import run_comparison

    if write not in (None, "old", "new"):
        raise UsageError(f"A test can expect the 'old' result or the 'new' one, and not '{write}'.")
    request = request_for(source, options, workspace, writes=bool(write))
    request = request.with_search(constructors=request.search.tuning.constructors)
    return run_comparison(request, baseline, write, observer, workspace)


def generate_for_api(
    headers: StrPath | Sequence[StrPath],
    sources: StrPath | Sequence[StrPath],
    *,
    observer: Observer | None = None,
    **options: Unpack[LibraryOptions],
) -> list[Report]:
    """Write tests for the library that has these public headers and these C files. This compiles and runs it.

    Returns a report for each file with code, after one for the first header, which has the notes and the failures.
    """
    for name in sorted(options.keys() - LibraryOptions.__optional_keys__):
        raise TypeError(f"generate_for_api() got an unexpected keyword argument '{name}'")
    request = library_request(many(headers), [Path(each) for each in many(sources)], options)
    return generate_for_api_in(Workspace(), request, observer or Observer())


def generate_for_api_in(
    workspace: Workspace, request: LibraryRequest, observer: Observer, cluster: "Cluster | None" = None
) -> list[Report]:
    from ocelot_lsp.pipeline.library_generation import generate_for_library

    return generate_for_library(request, observer, workspace, cluster)
