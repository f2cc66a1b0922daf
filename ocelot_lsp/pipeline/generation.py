"""One generation, from the source to the written test file."""

import sys
import time
from concurrent.futures import wait
from dataclasses import replace
from importlib import import_module

from ocelot_lsp.base.errors import BugInFile, BugInFunctions, OcelotError, describe_bug
from ocelot_lsp.base.observer import Observer
from ocelot_lsp.base.workspace import Workspace
from ocelot_lsp.caching.report_cache import Generated
from ocelot_lsp.exploration.strategies import is_built_in, strategy_named
from ocelot_lsp.frameworks.registry import framework_used_by
from ocelot_lsp.harness.shared import protocol
from ocelot_lsp.harness.worker_build import Builder
from ocelot_lsp.output.clashes import reserved_names_of
from ocelot_lsp.output.handwritten import Handwritten
from ocelot_lsp.pipeline.culprits import culprit_of
from ocelot_lsp.pipeline.groundwork import lay_groundwork, open_destination
from ocelot_lsp.preparation.tools import Tools, tools_for
from ocelot_lsp.project.dependencies import Snapshot, libraries_of
from ocelot_lsp.project.flags import Flags
from ocelot_lsp.project.unused_macros import without_unused_macros
from ocelot_lsp.request.request import Request
from ocelot_lsp.validation.destination import Drafted, Moved

_ATTEMPTS = 6  # it starts again when the file changed meanwhile, or its code moves
_BISECTIONS = 3  # each takes several runs, and a bug that strikes more functions may strike them all


def run_generation(request: Request, observer: Observer, workspace: Workspace) -> Generated:
    """Generate the tests that the request asks for.

    If no function gets a test, nothing is written, and the report says why.
    """
    strategy_named(request.search.strategy)
    for _ in range(_ATTEMPTS):
        try:
            if generated := _attempt_around_bugs(request, observer, workspace):
                return generated
        except Moved as moved:
            workspace = Drafted(workspace, request.output.test_file, moved)
            if line := request.selection.line:
                request = replace(request, selection=replace(request.selection, line=line + moved.lines))
        except OSError as error:
            raise OcelotError(f"{error}. Check the free space and the permissions of the temporary folder.") from error
    raise OcelotError(f"{request.output.test_file} kept changing during the run, and was left alone. Try again.")


def _attempt_around_bugs(request: Request, observer: Observer, workspace: Workspace) -> Generated | None:
    """Start again without each function that Ocelot fails on. The searches that are done come from the cache."""
    bisections = 0
    while True:
        try:
            with tools_for(request, observer, workspace) as tools:
                return _attempt(request, tools)
        except BugInFunctions as bug:
            if bug.problems.keys() <= request.selection.set_aside.keys():
                raise
            request = request.setting_aside(bug.problems)
        except Exception as error:
            is_expected = isinstance(error, OcelotError | OSError | Moved) and not isinstance(error, BugInFile)
            if is_expected or sys.flags.dev_mode or (bisections := bisections + 1) > _BISECTIONS:
                raise
            if not (culprit := culprit_of(error, _attempt, request, observer, workspace)):
                raise
            request = request.setting_aside({culprit: describe_bug(error)})


def _attempt(request: Request, tools: Tools) -> Generated | None:
    """Generate once. Return None if the test file changed meanwhile."""
    project, started = request.project, time.time_ns()
    destination, request = open_destination(request, tools)
    form = destination.form
    framework_flags = form.framework.flags  # to say at once if it is missing
    tools.observer.progress(f"Reading {project.source.name}", 0.0)
    reserved = tools.pool.submit(reserved_names_of, form.framework, tools.scratch)
    builder = Builder(tools.confinement, tools.linker, tools.pool, tools.observer)
    tools.pool.submit(protocol)
    tools.pool.submit(import_module, "ocelot_lsp.pipeline.production")
    # The build line needs this. It runs the preprocessor, and leaves its answer in the cache.
    macros = tools.pool.submit(without_unused_macros, project.flags, [project.main_file], project.compiler)
    groundwork = lay_groundwork(request, form, tools)
    wait([macros])
    source = groundwork.source
    from ocelot_lsp.pipeline.production import Production

    production = Production(request, tools, destination, groundwork.under_test, source, reserved.result())
    if not (report := production.run(groundwork.planned, groundwork.seeds, builder)):
        return None
    is_repeatable = (
        is_built_in(request.search.strategy) and production.is_repeatable and not isinstance(form, Handwritten)
    )
    read = None
    if is_repeatable:
        read = production.source_snapshot + _other_files_read(request, framework_flags, tools)
    is_fresh = read and read.is_older_than(started) and tools.workspace.read(project.source) == source.text
    return Generated(report, read if is_fresh else None)


def _other_files_read(request: Request, framework: Flags, tools: Tools) -> Snapshot:
    project, others = request.project, tools.linker.others
    for file in (*request.search.examples, *request.selection.existing):
        used = framework_used_by([file], project)
        others.inputs_of(file, project.flags_for(file) + (used.flags if used else framework))
    settings = filter(None, (request.output.template, project.database.path if project.database else None))
    return Snapshot.of([*libraries_of(project.flags), *settings]) + others.consulted
